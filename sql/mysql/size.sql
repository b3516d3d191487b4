-- The rows, bytes and comments of the tables @2 in the schema $1.
SELECT table_rows, data_length, IF(LENGTH(table_comment), table_comment, NULL), table_name
FROM information_schema.tables
WHERE table_schema = $1 AND table_name IN (@2) AND engine IS NOT NULL
