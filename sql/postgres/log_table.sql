-- How the table $1, or each of its partitions, is logged under the publication $2.
WITH RECURSIVE family(member, joined) AS (
    SELECT $1::regclass::oid, ''
    UNION
    SELECT inhrelid, version
    FROM family, LATERAL (SELECT inhrelid, xmin::text AS version FROM pg_catalog.pg_inherits
                          WHERE inhparent = member OFFSET 0) i
), publication AS (
    SELECT oid, xmin::text AS version, pubviaroot, to_jsonb(p)->>'pubgencols' AS generated
    FROM pg_catalog.pg_publication p WHERE pubname = $2
), members AS (
    SELECT c.*, joined, r.oid AS entry,
           coalesce(to_jsonb(r)->>'prqual', to_jsonb(r)->>'prattrs') IS NOT NULL AS narrowed
    FROM family
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relkind, relpersistence, relreplident, relowner,
                               relfilenode, relispartition
                        FROM pg_catalog.pg_class WHERE oid = member OFFSET 0) c
    LEFT JOIN pg_catalog.pg_publication_rel r ON prrelid = member AND prpubid = (SELECT oid FROM publication)
), keys AS (
    SELECT indrelid, indisprimary, indisreplident, json_agg(attname) AS columns, array_agg(attnum) AS numbers,
           -- A constraint outlasts REINDEX CONCURRENTLY, which replaces its index.
           coalesce((SELECT oid FROM pg_catalog.pg_constraint
                     WHERE conrelid = indrelid AND conindid = indexrelid AND contype IN ('p', 'u')), indexrelid) AS id
    FROM members m
    JOIN pg_catalog.pg_index ON indrelid = m.oid
    JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
    WHERE indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    GROUP BY indexrelid, indrelid, indisprimary, indisreplident
    HAVING bool_and(attnotnull)
)
SELECT json_build_object(
    'table', $1::regclass::oid::bigint,
    'inherited', bool_or(joined <> '' AND NOT relispartition),
    'narrowed', bool_or(narrowed OR relispartition AND (SELECT pubviaroot FROM publication)),
    'keys', (SELECT json_object_agg(id, columns) FROM keys WHERE indrelid = $1::regclass),
    'types', (SELECT json_object_agg(attname, atttypid::bigint) FROM pg_catalog.pg_attribute
              WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped),
    -- It differs if a member has left the table or the publication, even for a moment.
    'layout', md5(concat((SELECT oid || ' ' || version FROM publication),
                         string_agg(concat(':', m.oid, ' ', joined, ' ', coalesce(entry, relfilenode)), '' ORDER BY m.oid))),
    'members', coalesce(json_agg(json_build_object(
        'oid', m.oid::bigint,
        'name', format('%s.%I', relnamespace::regnamespace, relname),
        'logged', relkind = 'r' AND relpersistence = 'p',
        'owned', pg_has_role(relowner, 'USAGE'),
        'full', relreplident = 'f',
        'identity', identity.columns,
        -- Whether its identity has a generated column that the publication does not send, where that matters.
        'unsent', current_setting('server_version_num')::int >= 180000 AND EXISTS (
            SELECT FROM pg_catalog.pg_attribute
            WHERE attrelid = m.oid AND NOT attisdropped AND (relreplident = 'f' OR attnum = ANY (identity.numbers))
              AND (attgenerated = 'v' OR attgenerated = 's' AND (SELECT generated FROM publication) <> 's')),
        'published', CASE WHEN entry IS NOT NULL THEN true
                          ELSE EXISTS (SELECT FROM pg_catalog.pg_get_publication_tables($2) t WHERE t.relid = m.oid
                                       AND EXISTS (SELECT FROM publication)) END)
        ORDER BY m.oid) FILTER (WHERE relkind <> 'p'), '[]'))
FROM members m
LEFT JOIN keys identity ON indrelid = m.oid
                       AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)
