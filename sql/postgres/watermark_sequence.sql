-- A query for the next number of the sequence whose storage is $1, if the role may see it.
SELECT to_json(CASE
    WHEN NOT has_schema_privilege(relnamespace, 'USAGE') THEN NULL
    WHEN has_sequence_privilege(oid, 'SELECT')
        THEN format('SELECT last_value::numeric + is_called::int FROM %s', oid::regclass)
    WHEN has_sequence_privilege(oid, 'USAGE')
        THEN format('SELECT pg_catalog.pg_sequence_last_value(%s)::numeric + 1', oid) END)
FROM pg_catalog.pg_class
-- The index on the storage starts with the tablespace.
WHERE relkind = 'S' AND relfilenode = $1::oid
  AND reltablespace = ANY (ARRAY(SELECT oid FROM pg_catalog.pg_tablespace) || 0::oid)
