-- See generic.sql.

-- name: setup
SET NOCOUNT OFF;
SET XACT_ABORT OFF;
SET ANSI_WARNINGS ON;
SET QUOTED_IDENTIFIER ON;
SET TEXTSIZE 2147483647;
SET LOCK_TIMEOUT @1000

-- name: has_snapshots
SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1

-- name: snapshot
SET TRANSACTION ISOLATION LEVEL SNAPSHOT

-- name: locking
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE

-- name: session
SELECT @@SPID

-- name: waiter
-- Without the right to it, this view fails, where sys.dm_exec_requests would show nobody.
SELECT session_id FROM sys.dm_os_waiting_tasks WHERE blocking_session_id = @1 AND session_id <> @1

-- name: databases
SELECT name FROM sys.databases WHERE HAS_DBACCESS(name) = 1 ORDER BY name

-- name: schemas
SELECT name FROM sys.schemas

-- name: default_schema
SELECT COALESCE(SCHEMA_NAME(), 'dbo')

-- name: tables
SELECT s.name, o.name, CASE o.type WHEN 'U' THEN 'table' ELSE 'view' END,
       (SELECT SUM(p.rows) FROM sys.partitions p WHERE p.object_id = o.object_id AND p.index_id < 2),
       (SELECT SUM(a.used_pages) * 8192 FROM sys.partitions p
        JOIN sys.allocation_units a ON a.container_id = p.partition_id
        WHERE p.object_id = o.object_id AND p.index_id < 2),
       CASE o.type WHEN 'U' THEN 1 ELSE 0 END,
       CASE WHEN OBJECT_ID(QUOTENAME(o.name)) = o.object_id THEN 1 ELSE 0 END
FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 AND ($1 = '*' OR s.name = $1)
  AND ($2 = '*' OR CHARINDEX(UPPER(o.name), UPPER($2)) > 0)
ORDER BY 1, 2

-- name: columns
-- Not a graph's hidden columns, which cannot be read, nor those whose values are in a column set.
SELECT c.name,
       t.name + CASE
           WHEN t.name IN ('decimal', 'numeric') THEN CONCAT('(', c.[precision], ',', c.scale, ')')
           WHEN t.name IN ('time', 'datetime2', 'datetimeoffset') THEN CONCAT('(', c.scale, ')')
           WHEN t.name NOT LIKE '%char' AND t.name NOT LIKE '%binary' THEN ''
           WHEN c.max_length = -1 THEN '(max)'
           ELSE CONCAT('(', c.max_length / CASE WHEN t.name LIKE 'n%' THEN 2 ELSE 1 END, ')') END,
       CASE c.is_nullable WHEN 1 THEN 0 ELSE 1 END,
       (SELECT k.key_ordinal FROM sys.indexes i
        JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
        WHERE i.object_id = c.object_id AND i.is_primary_key = 1 AND k.column_id = c.column_id),
       CASE WHEN COLUMNPROPERTY(c.object_id, c.name, 'IsHidden') = 1 THEN 'period'
            WHEN c.is_computed = 1 OR t.name = 'timestamp'
                 OR COLUMNPROPERTY(c.object_id, c.name, 'GeneratedAlwaysType') > 0 THEN 'computed'
            WHEN c.is_identity = 1 THEN 'identity' WHEN c.default_object_id <> 0 THEN 'default' END,
       CASE WHEN t.name IN ('char', 'varchar', 'text') AND c.collation_name NOT LIKE '%UTF8'
            THEN CONCAT('CP', CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int)) END,
       (SELECT CAST(p.value AS nvarchar(4000)) FROM sys.extended_properties p
        WHERE p.class = 1 AND p.major_id = c.object_id AND p.minor_id = c.column_id AND p.name = 'MS_Description')
FROM sys.columns c
CROSS APPLY (SELECT COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)) AS name) t
WHERE c.object_id = OBJECT_ID($3)
  AND (COALESCE(COLUMNPROPERTY(c.object_id, c.name, 'IsHidden'), 0) = 0
       OR COLUMNPROPERTY(c.object_id, c.name, 'GeneratedAlwaysType') > 0)
  AND (c.is_sparse = 0 OR NOT EXISTS (SELECT 1 FROM sys.columns s WHERE s.object_id = c.object_id AND s.is_column_set = 1))
ORDER BY c.column_id

-- name: obstacle
SELECT 'deleting its rows would change those of ' + OBJECT_NAME(parent_object_id) FROM sys.foreign_keys
WHERE @3 = 1 AND referenced_object_id = OBJECT_ID(QUOTENAME($1) + '.' + QUOTENAME($2))
  AND delete_referential_action <> 0 AND is_disabled = 0 AND parent_object_id <> referenced_object_id

-- name: savepoint
-- Reading a table starts the implicit transaction, which SAVE does not.
IF @@TRANCOUNT = 0 SELECT TOP 0 1 FROM sys.objects;
SAVE TRANSACTION ladle_attempt

-- name: undo
ROLLBACK TRANSACTION ladle_attempt

-- name: merge_missing
MERGE INTO @1 WITH (HOLDLOCK) AS t USING (VALUES (1)) AS s (ladle_one) ON @4
WHEN NOT MATCHED THEN INSERT (@2) VALUES (@3);

-- name: identity_on
SET IDENTITY_INSERT @1 ON

-- name: identity_off
SET IDENTITY_INSERT @1 OFF

-- name: clock
SELECT SYSUTCDATETIME(), SYSDATETIME()

-- name: writers
SELECT transaction_id, DATEDIFF(second, transaction_begin_time, GETDATE()) + 1
FROM sys.dm_tran_active_transactions WHERE transaction_type <> 2 AND transaction_type <> 3 AND name <> 'worktable'

-- name: blind
SELECT 'a replica does not show its primary''s open transactions'
WHERE DATABASEPROPERTYEX(DB_NAME(), 'Updateability') <> 'READ_WRITE'

-- name: next_number
SELECT COALESCE(CAST(last_value AS decimal(38)) + 1, CAST(seed_value AS decimal(38))) FROM sys.identity_columns
WHERE object_id = OBJECT_ID($3) AND name = $4

-- name: shadow_objects
SELECT 'DROP ' + CASE o.type WHEN 'U' THEN 'TABLE ' ELSE 'TRIGGER ' END + QUOTENAME($1) + '.' + o.name,
       CASE WHEN t.is_disabled = 1 THEN 0 ELSE 1 END
FROM sys.objects o LEFT JOIN sys.triggers t ON t.object_id = o.object_id
WHERE o.schema_id = SCHEMA_ID($1) AND o.type IN ('TR', 'U') AND CHARINDEX($2, o.name) = 1
ORDER BY o.type

-- name: shadow_patience
SET LOCK_TIMEOUT @1000

-- name: shadow_key
@2 AS @1

-- name: shadow_install
-- The key keeps its collation this way, and by the UNION loses its IDENTITY.
SELECT @4 INTO @2 FROM @1 WHERE 1 = 0 UNION ALL SELECT @4 FROM @1 WHERE 1 = 0;
ALTER TABLE @2 ADD ladle_entry bigint IDENTITY PRIMARY KEY, ladle_change int;
CREATE TRIGGER @2_all ON @1 AFTER INSERT, UPDATE, DELETE AS BEGIN
    SET NOCOUNT ON;
    INSERT @5 SELECT -1, @6 FROM deleted AS OLD UNION ALL SELECT 1, @7 FROM inserted AS NEW;
END;

-- name: integer
CAST(@1 AS bigint)

-- name: exactly
CAST(@1 AS varbinary(8000))
