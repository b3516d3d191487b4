-- Whether the table $1, and each that inherits from it, has both triggers of the shadow $2 enabled.
-- Adding or dropping a partition fires none, so their number must be what it was.
WITH RECURSIVE family AS (
    SELECT $1::regclass::oid AS oid
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid
)
SELECT json_build_object(
    'whole', bool_and((SELECT count(*) = 2 FROM pg_catalog.pg_trigger
                       WHERE tgrelid = family.oid AND tgname::text IN ($2::text, $2::text || '_all')
                         AND tgenabled IN ('A', 'O'))),
    'members', count(*),
    -- Disabling a trigger and enabling it again leaves a new version of its row.
    'version', md5(string_agg((SELECT string_agg(concat(oid, ' ', xmin), ' ' ORDER BY oid) FROM pg_catalog.pg_trigger
                               WHERE tgrelid = family.oid AND tgname::text IN ($2::text, $2::text || '_all')),
                              ' ' ORDER BY family.oid)),
    'types', (SELECT json_object_agg(attname, format_type(atttypid, atttypmod))
              FROM pg_catalog.pg_attribute WHERE attrelid = $1::regclass AND attnum > 0))
FROM family
