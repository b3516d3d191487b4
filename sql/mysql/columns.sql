-- The columns of the tables @2 in the schema $1.
SELECT column_name, column_type, is_nullable, collation_name, character_set_name, extra, column_default,
       generation_expression, column_key, IF(LENGTH(column_comment), column_comment, NULL), NULL, table_name
FROM information_schema.columns
WHERE table_schema = $1 AND table_name IN (@2)
ORDER BY ordinal_position
