-- The types within the columns of the table whose quoted name is $1, with domains resolved. The key "3.1" is the
-- first part of the third column: a field of a composite, an array's element or a range's bound.
WITH RECURSIVE parts (path, type, modifier) AS (
    SELECT * FROM (
        SELECT (row_number() OVER (ORDER BY attnum))::text, atttypid, atttypmod FROM pg_catalog.pg_attribute
        WHERE attrelid = $1::pg_catalog.regclass AND attnum > 0 AND NOT attisdropped
    ) columns
    -- The common types, which have limits of their own or none.
    WHERE atttypid NOT IN (16, 17, 20, 21, 23, 25, 700, 701, 1042, 1043, 1082, 1083, 1114, 1184, 1700)
    UNION ALL
    SELECT path || part.step, part.type, part.modifier
    FROM parts, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = parts.type OFFSET 0) t, LATERAL (
        SELECT '', t.typbasetype, t.typtypmod WHERE t.typtype = 'd'
        UNION ALL SELECT '.1', t.typelem, parts.modifier WHERE t.typtype = 'b' AND t.typcategory = 'A'
        UNION ALL SELECT '.' || row_number() OVER (ORDER BY attnum), atttypid, atttypmod
                  FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
        -- Older servers have no multiranges.
        UNION ALL SELECT '.1', rngsubtype, -1 FROM pg_catalog.pg_range r
                  WHERE t.typtype IN ('r', 'm') AND t.oid::text IN (rngtypid::text, to_json(r) ->> 'rngmultitypid')
    ) part (step, type, modifier)
)
SELECT coalesce(json_object_agg(path, json_build_object(
    'kind', CASE WHEN t.typcategory = 'A' THEN 'array' WHEN t.typtype = 'c' THEN 'composite'
                 WHEN t.typtype IN ('r', 'm') THEN 'range' END,
    'oid', type::bigint,
    'modifier', modifier,
    'money_scale', scale(0::money::numeric),
    'money_has_point', strpos(0::money::text, ',') = 0)), json_build_object())::text
FROM parts, LATERAL (SELECT typtype, typcategory FROM pg_catalog.pg_type WHERE oid = type OFFSET 0) t
WHERE t.typtype <> 'd'
