-- The open transactions that may yet commit a low value of a column of type $1, and the lowest times
-- that they and later ones can give. Any may use its start as now(); nextval takes a lock.
WITH locks AS (
    SELECT * FROM pg_catalog.pg_locks
), writers AS (
    SELECT l.virtualxid AS id, a.xact_start AS start
    FROM locks l LEFT JOIN pg_catalog.pg_stat_activity a USING (pid)
    WHERE l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock' AND l.pid <> pg_backend_pid()
      AND (a.pid IS NULL OR (a.datname = current_database() AND a.usesysid IS NOT NULL))
      AND a.application_name IS DISTINCT FROM 'ladle, only looking'
      AND ($1 <> 'number' OR l.pid IN (SELECT pid FROM locks WHERE mode = 'RowExclusiveLock'))
    UNION ALL
    SELECT transactionid::text, NULL FROM locks WHERE locktype = 'transactionid' AND pid IS NULL
), moments (name, moment) AS (
    -- A transaction takes its time a little before it takes its lock.
    SELECT 'clock', now() - interval '1 s'
    UNION ALL
    SELECT 'writers_clock', least(min(start), now()) - interval '1 s'
    FROM writers HAVING count(start) = count(*)
), wall_clocks AS (
    -- Without a zone, a column may hold UTC, or local time that is about to be set back.
    SELECT *, least(moment::timestamp, moment AT TIME ZONE 'UTC',
                    (moment + interval '3 h')::timestamp - interval '3 h') AS wall
    FROM moments
)
SELECT json_build_object(
    'writers', (SELECT coalesce(json_agg(id ORDER BY id), '[]') FROM writers),
    'clocks', (SELECT json_object_agg(name, CASE $1 WHEN 'instant' THEN moment::text
                                                    WHEN 'wall' THEN wall::text END)
               FROM wall_clocks))
