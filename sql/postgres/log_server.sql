-- What the method log needs of the server, and how the slot $1 and the publication $2 stand.
SELECT json_build_object(
    'wal_level', current_setting('wal_level'),
    'standby', pg_catalog.pg_is_in_recovery(),
    'role', quote_ident(current_user),
    'replicates', (SELECT rolreplication OR rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user)
                  -- Hosted servers grant it through a role of their own.
                  OR EXISTS (SELECT FROM pg_catalog.pg_roles
                             WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE')),
    'creates', pg_catalog.has_database_privilege(current_database(), 'CREATE'),
    'database', quote_ident(current_database()),
    'slot', (SELECT json_build_object('confirmed', confirmed_flush_lsn,
                                      'lost', wal_status = 'lost' OR restart_lsn IS NULL)
             FROM pg_catalog.pg_replication_slots WHERE slot_name = $1 AND database = current_database()),
    'starting', EXISTS (SELECT FROM pg_catalog.pg_replication_slots WHERE starts_with(slot_name, $1 || '_new')),
    'publication', (SELECT json_build_object(
                        'whole', pubinsert AND pubupdate AND pubdelete AND pubtruncate,
                        'tables', (SELECT json_object_agg(prrelid, prrelid::regclass::text)
                                   FROM pg_catalog.pg_publication_rel WHERE prpubid = p.oid))
                    FROM pg_catalog.pg_publication p WHERE pubname = $2))
