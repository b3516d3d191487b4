-- How the column number $2 of the table $1 gets its values. Both are 0 for an expression.
WITH related (id) AS (
    SELECT objid FROM pg_catalog.pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::oid AND refobjsubid = $2::int
      AND classid = 'pg_class'::regclass
    UNION
    SELECT refobjid FROM pg_catalog.pg_depend
    WHERE classid = 'pg_attrdef'::regclass
      AND objid = (SELECT oid FROM pg_catalog.pg_attrdef WHERE adrelid = $1 AND adnum = $2)
), sequences AS (
    SELECT s.* FROM related, LATERAL (SELECT * FROM pg_catalog.pg_sequence WHERE seqrelid = id OFFSET 0) s
)
SELECT json_build_object(
    'assigned', NOT EXISTS (
        SELECT FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
        WHERE a.attrelid = $1 AND a.attnum = $2 AND c.relkind IN ('r', 'p')
          AND NOT a.atthasdef AND a.attidentity = ''
          AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = $1 AND NOT tgisinternal)),
    'numbering', (SELECT json_build_object('type', seqtypid, 'sequence', pg_relation_filenode(seqrelid),
                                           'table', coalesce(pg_relation_filenode($1::oid), $1))
                  FROM sequences ORDER BY seqrelid LIMIT 1),
    'doubt', CASE
        WHEN pg_is_in_recovery() THEN 'a standby does not show its primary''s open transactions'
        ELSE (SELECT format('the sequence %s does not count up one value at a time (CACHE %s, INCREMENT %s%s)',
                            seqrelid::regclass, seqcache, seqincrement, CASE WHEN seqcycle THEN ', CYCLE' END)
              FROM sequences WHERE seqcache > 1 OR seqincrement <> 1 OR seqcycle LIMIT 1) END)
