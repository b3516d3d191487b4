-- What a load must know of the table whose quoted name is $1.
WITH RECURSIVE target AS (
    SELECT * FROM pg_catalog.pg_class WHERE oid = $1::pg_catalog.regclass
), family AS (
    SELECT oid FROM target
    UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid
), foreign_keys AS (
    SELECT k.*, k.conrelid IN (TABLE family) AS from_here, k.confrelid IN (TABLE family) AS to_here
    FROM pg_catalog.pg_constraint k
    WHERE k.contype = 'f' AND k.conparentid = 0
      AND (k.conrelid IN (TABLE family) OR k.confrelid IN (TABLE family))
)
SELECT json_build_object(
    'oid', t.oid::bigint,
    'name', t.relname,
    'row_security', row_security_active(t.oid),
    -- COPY goes past rules, and refuses row security and most views.
    'takes_copy', t.relkind IN ('r', 'p', 'f') AND NOT t.relhasrules
                  AND NOT row_security_active(t.oid),
    -- For inserts, those of foreign keys included. Their refusals may name no line of the COPY.
    'has_triggers', EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid IN (TABLE family) AND tgtype & 4 > 0),
    'inherited', t.relkind = 'r' AND (SELECT count(*) FROM family) > 1,
    'may_insert', has_any_column_privilege(t.oid, 'INSERT'),
    'may_update', has_any_column_privilege(t.oid, 'UPDATE'),
    'may_delete', has_table_privilege(t.oid, 'DELETE'),
    'money_has_point', strpos(0::money::text, ',') = 0,
    -- Dates, timestamps, and their ranges and multiranges, which older servers lack: whether each has a zone.
    'date_types', (
        SELECT json_object_agg(type, rngsubtype = 1184)
        FROM pg_catalog.pg_range r,
             unnest(ARRAY[rngsubtype::text, rngtypid::text, to_json(r) ->> 'rngmultitypid']) type
        WHERE rngsubtype IN (1082, 1114, 1184) AND type IS NOT NULL),
    'columns', (
        SELECT json_agg(json_build_object(
            'computed', a.attgenerated <> '',
            'type', format_type(a.atttypid, a.atttypmod),
            -- The sequence that fills it, if that counts up.
            'sequence', s.seqrelid::regclass::text,
            'may_advance', has_sequence_privilege(s.seqrelid, 'UPDATE')
                           AND has_sequence_privilege(s.seqrelid, 'SELECT')
                           AND has_column_privilege(t.oid, a.attnum, 'SELECT')
        ) ORDER BY a.attnum)
        FROM pg_catalog.pg_attribute a
        LEFT JOIN pg_catalog.pg_sequence s
          ON s.seqrelid = pg_get_serial_sequence(t.oid::regclass::text, a.attname)::regclass
         AND s.seqincrement > 0 AND a.atttypid IN (20, 21, 23)
        WHERE a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped),
    'refers_to_itself', EXISTS (SELECT FROM foreign_keys WHERE from_here AND to_here),
    'referenced', EXISTS (SELECT FROM foreign_keys WHERE NOT from_here),
    -- A key by which deleting rows here would change rows that must stay.
    'cascade', (
        SELECT format('%I of %s', conname, conrelid::regclass)
        FROM foreign_keys
        WHERE to_here AND confdeltype IN ('c', 'n', 'd')
          AND EXISTS (SELECT FROM foreign_keys WHERE NOT from_here)
        ORDER BY from_here LIMIT 1),
    'foreign_keys', (
        SELECT json_agg(json_build_object(
            'name', k.conname,
            'to_itself', k.to_here,
            'deferred', CASE WHEN k.condeferred
                             THEN format('%s.%I', k.connamespace::regnamespace, k.conname) END,
            'parent', k.confrelid::regclass::text,
            -- Of a row `s` and a row `p` of the parent.
            'is_set', pairs.is_set,
            'matches', pairs.matches))
        FROM foreign_keys k, LATERAL (
            SELECT string_agg(format('s.%I IS NOT NULL', c.attname), ' AND ') AS is_set,
                   string_agg(format('p.%I = s.%I', p.attname, c.attname), ' AND ') AS matches
            FROM unnest(k.conkey, k.confkey) pair (child, parent)
            JOIN pg_catalog.pg_attribute c ON (c.attrelid, c.attnum) = (k.conrelid, pair.child)
            JOIN pg_catalog.pg_attribute p ON (p.attrelid, p.attnum) = (k.confrelid, pair.parent)
        ) pairs
        WHERE k.conrelid = t.oid))
FROM target t
