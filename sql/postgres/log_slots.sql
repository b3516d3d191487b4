-- Ladle's replication slots in all databases, and the WAL that each holds back. That of a first run is temporary.
SELECT coalesce(json_agg(json_build_object(
    'name', substring(slot_name FROM '^ladle_[0-9a-f]+'),
    'database', database,
    'active', active,
    'lost', restart_lsn IS NULL OR coalesce(to_jsonb(s)->>'wal_status' = 'lost', false),
    'retained_bytes', greatest(present - restart_lsn, 0),
    'pending_bytes', greatest(present - confirmed_flush_lsn, 0)) ORDER BY slot_name), '[]')
FROM pg_catalog.pg_replication_slots s,
     (SELECT CASE WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_last_wal_replay_lsn()
                  ELSE pg_catalog.pg_current_wal_insert_lsn() END) AS wal(present)
WHERE slot_name ~ '^ladle_[0-9a-f]+(_new[0-9]+)?$' AND plugin = 'pgoutput'
