-- See generic.sql.

-- name: setup
SET time_zone = '+00:00', lock_wait_timeout = @1, net_write_timeout = 3600,
    sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'

-- name: read_only
SET SESSION TRANSACTION READ ONLY

-- name: reading
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT

-- name: row_limit
SET sql_select_limit = @1

-- name: has_loops
SELECT CONNECTION_ID() FROM DUAL WHERE VERSION() LIKE '%MariaDB%' AND VERSION() NOT RLIKE '^(5|10[.][0-2])[.]'

-- name: loop
BEGIN NOT ATOMIC FOR ladle_row IN (@1) DO SELECT @2; END FOR; END

-- name: result_bytes
SELECT SUM(@2) FROM (@1) AS ladle_row

-- name: hex
HEX(@1)

-- name: interrupt
KILL QUERY @1

-- name: session
SELECT CONNECTION_ID()

-- name: waiter
SELECT w.requesting_trx_id FROM information_schema.innodb_lock_waits w
JOIN information_schema.innodb_trx t ON t.trx_id = w.blocking_trx_id WHERE t.trx_mysql_thread_id = @1

-- name: probing
SET lock_wait_timeout = 1

-- name: databases
SELECT schema_name FROM information_schema.schemata ORDER BY 1

-- name: schemas
SELECT schema_name FROM information_schema.schemata

-- name: default_schema
SELECT DATABASE()

-- name: tables
SELECT table_schema, table_name, IF(table_type LIKE '%VIEW', 'view', 'table'), table_rows, data_length,
       table_type NOT LIKE '%VIEW', table_schema <=> DATABASE()
FROM information_schema.tables
WHERE table_type <> 'SEQUENCE' AND ($1 = '*' OR table_schema = $1)
  AND ($1 <> '*' OR table_schema <=> DATABASE() OR DATABASE() IS NULL OR LOCATE(table_schema, $2) > 0)
  AND ($2 = '*' OR LOCATE(LOWER(table_name), LOWER($2)) > 0)
ORDER BY 1, 2

-- name: columns
SELECT c.column_name, c.column_type, c.is_nullable = 'NO',
       (SELECT k.seq_in_index FROM information_schema.statistics k
        WHERE k.table_schema = $1 AND k.table_name = $2 AND k.index_name = 'PRIMARY' AND k.column_name = c.column_name),
       CASE WHEN c.extra LIKE '%VIRTUAL GENERATED%' OR c.extra LIKE '%STORED GENERATED%' THEN 'computed'
            WHEN c.extra LIKE '%auto_increment%' THEN 'identity' WHEN c.column_default <> 'NULL' THEN 'default' END,
       NULL, c.column_comment
FROM information_schema.columns c WHERE c.table_schema = $1 AND c.table_name = $2 ORDER BY c.ordinal_position

-- name: obstacle
SELECT CONCAT('its engine, ', t.engine, ', cannot roll back')
FROM information_schema.tables t JOIN information_schema.engines e USING (engine)
WHERE t.table_schema = $1 AND t.table_name = $2 AND e.transactions <> 'YES'
UNION ALL
SELECT CONCAT('deleting its rows would change those of ', constraint_schema, '.', table_name)
FROM information_schema.referential_constraints
WHERE @3 = 1 AND unique_constraint_schema = $1 AND referenced_table_name = $2
  AND delete_rule NOT IN ('RESTRICT', 'NO ACTION') AND (constraint_schema <> $1 OR table_name <> $2)

-- name: row_by_row
-- Some releases let a trigger's statement use up the rest of an array.
SELECT 1 FROM information_schema.triggers WHERE event_object_schema = $1 AND event_object_table = $2

-- name: no_arrays
-- MySQL takes none, and the driver's imitation fails when a statement runs a second array.
SELECT 1 FROM DUAL WHERE VERSION() NOT LIKE '%MariaDB%'

-- name: array_errors
-- The driver reports success for an array that has failed with the SQLSTATE 01000.
SELECT @@error_count

-- name: savepoint
SAVEPOINT ladle_attempt

-- name: undo
ROLLBACK TO ladle_attempt

-- name: clock
SELECT CAST(UTC_TIMESTAMP(6) AS CHAR), CAST(CONVERT_TZ(UTC_TIMESTAMP(6), '+00:00', @@global.time_zone) AS CHAR)

-- name: writers
-- The server answers from a cache, which is fresh if it shows this very query. A transaction's age is left
-- out, since its first statement may have waited for a table before it began.
SELECT IF(trx_mysql_thread_id = CONNECTION_ID(), IF(LOCATE($1, trx_query), $1, NULL),
          CONCAT(trx_mysql_thread_id, ' ', trx_started)), NULL
FROM information_schema.innodb_trx

-- name: blind
SELECT 'a replica does not show its primary''s open transactions' FROM DUAL WHERE @@global.read_only

-- name: next_number
SELECT auto_increment FROM information_schema.tables
WHERE table_schema = $1 AND table_name = $2 AND VERSION() LIKE '%MariaDB%'

-- name: shadow_objects
SELECT CONCAT('DROP TRIGGER ', $3, '.', trigger_name), 1 FROM information_schema.triggers
WHERE event_object_schema = $1 AND LOCATE($2, trigger_name) = 1
UNION ALL
SELECT CONCAT('DROP TABLE ', $3, '.', table_name), 1 FROM information_schema.tables
WHERE table_schema = $1 AND LOCATE($2, table_name) = 1

-- name: shadow_patience
SET lock_wait_timeout = @1

-- name: shadow_key
@2 AS @1

-- name: shadow_install
CREATE TABLE @2 (ladle_entry bigint AUTO_INCREMENT PRIMARY KEY, ladle_change int) ENGINE = InnoDB
    SELECT @4 FROM @1 WHERE false;
CREATE TRIGGER @2_i AFTER INSERT ON @1 FOR EACH ROW INSERT @5 VALUES (1, @7);
CREATE TRIGGER @2_u AFTER UPDATE ON @1 FOR EACH ROW INSERT @5 VALUES (-1, @6), (1, @7);
CREATE TRIGGER @2_d AFTER DELETE ON @1 FOR EACH ROW INSERT @5 VALUES (-1, @6);

-- name: shadow_obstacle
SELECT 'a foreign key changes its rows by ON UPDATE CASCADE or SET NULL, which fires no trigger'
FROM information_schema.referential_constraints
WHERE constraint_schema = $1 AND table_name = $2 AND (update_rule IN ('CASCADE', 'SET NULL') OR delete_rule = 'SET NULL')
UNION ALL
SELECT CONCAT('its engine, ', t.engine, ', has no transactions')
FROM information_schema.tables t JOIN information_schema.engines e USING (engine)
WHERE t.table_schema = $1 AND t.table_name = $2 AND e.transactions <> 'YES'

-- name: integer
CAST(@1 AS SIGNED)

-- name: exactly
HEX(@1)
