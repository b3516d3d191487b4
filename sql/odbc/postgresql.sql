-- See generic.sql.

-- name: setup
SELECT pg_catalog.set_config(name, setting, false)
FROM (VALUES ('client_encoding', 'UTF8'), ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'),
             ('extra_float_digits', '3'), ('standard_conforming_strings', 'on'), ('cursor_tuple_fraction', '1'),
             ('lock_timeout', '@1s')) AS settings (name, setting)

-- name: read_only
SET default_transaction_read_only = on

-- name: reading
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY

-- name: guard
SET TRANSACTION READ ONLY;
SET standard_conforming_strings = on;
SET client_encoding = 'UTF8'

-- name: all_rows
SET row_security = off

-- name: session
SELECT pg_catalog.pg_backend_pid()

-- name: waiter
SELECT pid FROM pg_catalog.pg_locks
WHERE CASE WHEN NOT granted AND locktype <> 'advisory' THEN @1 = ANY (pg_catalog.pg_blocking_pids(pid)) END

-- name: databases
SELECT datname FROM pg_catalog.pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 1

-- name: schemas
SELECT nspname FROM pg_catalog.pg_namespace

-- name: default_schema
SELECT coalesce(current_schema(), 'public')

-- name: tables
SELECT n.nspname, c.relname,
       CASE WHEN c.relispartition THEN 'partition' WHEN c.relkind = 'r' THEN 'table'
            WHEN c.relkind = 'p' THEN 'partitioned_table' WHEN c.relkind = 'v' THEN 'view'
            WHEN c.relkind = 'm' THEN 'materialized_view' ELSE 'foreign_table' END,
       CASE WHEN c.reltuples >= 0 AND c.relkind <> 'v' THEN c.reltuples::int8 END,
       CASE WHEN c.relkind IN ('r', 'm') THEN CASE WHEN $2 = '*' THEN c.relpages * 8192::int8
                                                   ELSE pg_catalog.pg_relation_size(c.oid) END END,
       (c.relkind IN ('r', 'p') AND NOT c.relispartition)::int, pg_catalog.pg_table_is_visible(c.oid)::int
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
  AND (n.nspname = $1 OR $1 = '*' AND (n.nspname !~ '^(pg_|information_schema$)' OR $2 <> '*'))
  AND ($2 = '*' OR strpos(lower($2), lower(c.relname::text COLLATE "default")) > 0)
ORDER BY 1, 2

-- name: columns
SELECT a.attname,
       (WITH RECURSIVE base (id, modifier, brackets, depth) AS (
            SELECT a.atttypid, a.atttypmod, ''::text, 0
            UNION ALL
            SELECT d.typbasetype, d.typtypmod, CASE WHEN d.oid = t.oid THEN brackets ELSE '[]' END, depth + 1
            FROM base JOIN pg_catalog.pg_type t ON t.oid = id
                 JOIN pg_catalog.pg_type d ON d.oid = CASE WHEN t.typtype = 'd' THEN t.oid ELSE t.typelem END
            WHERE d.typtype = 'd')
        SELECT pg_catalog.format_type(id, modifier) || brackets FROM base ORDER BY depth DESC LIMIT 1),
       a.attnotnull::int,
       (SELECT array_position(conkey, a.attnum) FROM pg_catalog.pg_constraint
        WHERE conrelid = a.attrelid AND contype = 'p'),
       CASE WHEN a.attgenerated <> '' THEN 'computed'
            WHEN pg_catalog.pg_get_serial_sequence($3, a.attname) IS NOT NULL THEN 'identity'
            WHEN a.atthasdef THEN 'default' END,
       NULL, pg_catalog.col_description(a.attrelid, a.attnum)
FROM pg_catalog.pg_attribute a
WHERE a.attrelid = pg_catalog.to_regclass($3) AND a.attnum > 0 AND NOT a.attisdropped

-- name: obstacle
SELECT 'deleting its rows would change those of ' || conrelid::regclass FROM pg_catalog.pg_constraint
WHERE @3 = 1 AND confrelid = pg_catalog.to_regclass(quote_ident($1) || '.' || quote_ident($2))
  AND confdeltype IN ('c', 'n', 'd') AND conrelid <> confrelid

-- name: coordinating
-- So that the snapshot is taken after the locks.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED READ ONLY

-- name: moment
SELECT pg_catalog.pg_export_snapshot()

-- name: joining
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET TRANSACTION SNAPSHOT $1

-- name: loading
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = 0;
SET CONSTRAINTS ALL IMMEDIATE

-- name: taking_turn
SELECT pg_catalog.pg_advisory_xact_lock(1281451116, CAST($1 AS regclass)::oid::int4)

-- name: savepoint
SAVEPOINT ladle_attempt

-- name: undo
ROLLBACK TO ladle_attempt

-- name: release
RELEASE ladle_attempt

-- name: insert_missing
INSERT INTO @1 (@2) OVERRIDING SYSTEM VALUE SELECT @3 WHERE NOT EXISTS (SELECT FROM @1 t WHERE @4)

-- name: advance
SELECT pg_catalog.setval(seqrelid, highest)
FROM pg_catalog.pg_sequence, (SELECT max(@2) AS highest FROM @1) t
WHERE seqrelid = CAST(pg_catalog.pg_get_serial_sequence($1, $3) AS regclass) AND highest <= seqmax
  AND highest > coalesce(pg_catalog.pg_sequence_last_value(seqrelid), seqstart - 1)

-- name: clock
SELECT (now() AT TIME ZONE 'UTC')::text, least(now()::timestamp, (now() + interval '3 h')::timestamp - interval '3 h')::text

-- name: writers
WITH locks AS (SELECT * FROM pg_catalog.pg_locks)
SELECT l.virtualxid, ceil(extract(epoch FROM now() - a.xact_start))::int8
FROM locks l LEFT JOIN pg_catalog.pg_stat_activity a USING (pid)
WHERE l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock' AND l.pid <> pg_backend_pid()
  AND (a.pid IS NULL OR (a.datname = current_database() AND a.usesysid IS NOT NULL))
  AND ($2 <> 'number' OR l.pid IN (SELECT pid FROM locks WHERE mode = 'RowExclusiveLock'))
UNION ALL
SELECT virtualtransaction, NULL FROM locks WHERE locktype = 'transactionid' AND pid IS NULL

-- name: blind
SELECT 'a standby does not show its primary''s open transactions' WHERE pg_is_in_recovery()

-- name: doubt
SELECT 'the sequence ' || seqrelid::regclass || ' does not count up one value at a time' FROM pg_catalog.pg_sequence
WHERE seqrelid = CAST(pg_catalog.pg_get_serial_sequence($3, $4) AS regclass)
  AND (seqcache > 1 OR seqincrement <> 1 OR seqcycle)

-- name: next_number
SELECT pg_catalog.pg_sequence_last_value(seqrelid) + 1 FROM pg_catalog.pg_sequence
WHERE seqrelid = CAST(pg_catalog.pg_get_serial_sequence($3, $4) AS regclass)
  AND has_sequence_privilege(seqrelid, 'SELECT, USAGE')

-- name: shadow_objects
SELECT dropping, works FROM (
    SELECT 'DROP TRIGGER ' || tgname || ' ON ' || tgrelid::regclass, (tgenabled = 'A')::int, 1
    FROM pg_catalog.pg_trigger g JOIN pg_catalog.pg_class c ON c.oid = tgrelid
    WHERE tgname = $2 AND relnamespace = CAST($3 AS regnamespace) AND tgparentid = 0
    UNION ALL
    SELECT 'DROP FUNCTION ' || oid::regprocedure, 0, 2 FROM pg_catalog.pg_proc
    WHERE proname = $2 AND pronamespace = CAST($3 AS regnamespace)
    UNION ALL
    SELECT 'DROP TABLE ' || oid::regclass, 1, 3 FROM pg_catalog.pg_class
    WHERE relname IN ($2, $2 || '_round') AND relnamespace = CAST($3 AS regnamespace)) objects (dropping, works, turn)
ORDER BY turn

-- name: shadow_patience
SET lock_timeout = '@1s'

-- name: shadow_install
CREATE TABLE @2 (ladle_entry bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ladle_change int, @4);
CREATE FUNCTION @2() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $9;
REVOKE ALL ON FUNCTION @2() FROM PUBLIC;
CREATE TRIGGER @3 AFTER INSERT OR UPDATE OR DELETE ON @1 FOR EACH ROW EXECUTE PROCEDURE @2();
ALTER TABLE @1 ENABLE ALWAYS TRIGGER @3;

-- name: shadow_body
BEGIN
    IF TG_OP <> 'INSERT' THEN INSERT @1 VALUES (-1, @2); END IF;
    IF TG_OP <> 'DELETE' THEN INSERT @1 VALUES (1, @3); END IF;
    RETURN NULL;
END

-- name: shadow_obstacle
SELECT 'the tables that inherit from it would not have its triggers' FROM pg_catalog.pg_class
WHERE oid = pg_catalog.to_regclass(quote_ident($1) || '.' || quote_ident($2)) AND relkind = 'r' AND relhassubclass

-- name: integer
CAST(@1 AS bigint)

-- name: exactly
CAST(@1 AS text) COLLATE "C"
