-- The columns of the primary keys of the tables @2 in the schema $1.
SELECT column_name, table_name
FROM information_schema.statistics
WHERE table_schema = $1 AND table_name IN (@2) AND index_name = 'PRIMARY'
ORDER BY seq_in_index
