"""The method log on PostgreSQL: what arrives in the files."""

import pytest
from hypothesis import given, settings

from cluster.postgres import Postgres
from support.binlog import LOG, TRAIL, refresh, trail_of
from support.pg_types import TYPES
from support.plain import fastavro_rows
from support.random_tables import every_type, quote, random_tables

LARGE = """CREATE TABLE t (k int PRIMARY KEY, n int, body text);
    ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
    INSERT INTO t VALUES (1, 0, repeat('z', 50000)), (2, 0, repeat('y', 50000))"""


def assert_current(db, lake, query="SELECT * FROM t", directory="t"):
    assert sorted(lake.avro_rows(directory), key=repr) == sorted(db.dicts(query), key=repr)


def test_inserts_updates_deletes_and_key_changes_arrive(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t SELECT g, g FROM generate_series(1, 5) g")
    assert refresh(service, reloaded=True)["rows"] == 5
    db.execute("""UPDATE t SET v = 'x' WHERE k = 1; UPDATE t SET v = NULL WHERE k = 1; DELETE FROM t WHERE k = 2;
        UPDATE t SET k = 30 WHERE k = 3; INSERT INTO t VALUES (3, 'again'), (6, 'gone'); DELETE FROM t WHERE k = 6""")
    db.execute("BEGIN; DELETE FROM t; ROLLBACK")
    db.execute("BEGIN; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; INSERT INTO t VALUES (7, 'kept'); COMMIT")
    counts = refresh(service)["tables"][0]["refresh"]
    assert (counts["changes"], counts["deletes"]) == (6, 2)
    assert_current(db, lake)
    assert refresh(service)["rows"] == 0


def through_the_log(service, db, lake, table, **request):
    """An audit trail shows what the log itself gave, and what had to be read from the table."""
    request = {"table": table.name, "target_dir": "out", "incremental": TRAIL, **request}
    table.create_empty(db, table.name)
    service.run_import(**request, mode="replace")
    db.insert(f"public.{quote(table.name)}", table.rows)
    db.execute(f"BEGIN; CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE public.{quote(table.name)}")
    db.execute(f"DELETE FROM public.{quote(table.name)}; INSERT INTO public.{quote(table.name)} TABLE kept; COMMIT")
    service.run_import(**request)
    rows = sorted(fastavro_rows(map(lake.read, lake.parts("out"))), key=lambda row: row[-1])[: len(table.rows)]
    assert [row[-3:-1] for row in rows] == [(None, "insert")] * len(table.rows)
    table.assert_rows(db, [row[:-3] for row in rows])


def has_binary_form(pg_type):
    return pg_type.kind != "string" or pg_type.sql in ("text", "text[]")


@pytest.mark.parametrize("keep", [has_binary_form, bool], ids=["binary", "text"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_a_value_is_the_same_by_log_as_by_import(service, db, lake, keep, zone):
    db.execute(f"ALTER DATABASE {db.name} SET timezone = '{zone}'; SET timezone = '{zone}'")
    through_the_log(service, db, lake, every_type(keep))


def test_the_string_profile_has_the_servers_text(service, db, lake):
    table = every_type()
    table.create_empty(db, table.name)
    request = {"table": table.name, "incremental": LOG, "types": "string"}
    service.run_import(**request)
    db.insert(table.name, table.rows)
    assert not service.run_import(**request)["tables"][0]["refresh"]["reloaded"]
    service.run_import(table=table.name, types="string", target_dir="imported")
    assert sorted(lake.avro_rows(table.name), key=repr) == sorted(lake.avro_rows("imported"), key=repr)


@pytest.mark.slow
@settings(max_examples=12)
@given(table=random_tables())
def test_random_tables(service, db, lake, table):
    through_the_log(service, db, lake, table)
    for capture in service.get("/captures").ok()["captures"]:
        service.delete(f"/captures/{capture['name']}").ok(204)


@pytest.mark.slow
def test_release_13_sends_text(old_postgres, new_db, start_service, lake):
    db = new_db(old_postgres)
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})
    through_the_log(service, db, lake, every_type(lambda pg_type: pg_type in (TYPES["int8"], TYPES["text"])))


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_an_unchanged_large_value_stays(service, db, lake, identity):
    db.execute(f"{LARGE}; ALTER TABLE t REPLICA IDENTITY {identity}")
    refresh(service, reloaded=True)
    db.execute("UPDATE t SET n = 1; UPDATE t SET k = 3 WHERE k = 2")
    refresh(service)
    assert_current(db, lake)
    db.execute("UPDATE t SET body = NULL WHERE k = 1; UPDATE t SET n = 2")
    refresh(service)
    assert_current(db, lake)


@pytest.mark.parametrize(("identity", "early"), [("DEFAULT", (None, "body")), ("FULL", ("z" * 50000, None))], ids="DF")
def test_an_audit_trail_tells_unchanged_from_null(service, db, lake, identity, early):
    db.execute(f"{LARGE}; DELETE FROM t WHERE k = 2; ALTER TABLE t REPLICA IDENTITY {identity}")
    refresh(service, reloaded=True, incremental=TRAIL)
    db.execute("UPDATE t SET n = 1; UPDATE t SET n = 2")
    refresh(service, incremental=TRAIL)
    db.execute("UPDATE t SET body = NULL; UPDATE t SET k = 2; TRUNCATE t; INSERT INTO t VALUES (3, 3, 'c')")
    refresh(service, incremental=TRAIL)
    assert trail_of(lake, "k", "n", "body", "_missing") == [
        ("upsert", 1, 0, "z" * 50000, None),
        ("update", 1, 1, *early),
        ("update", 1, 2, "z" * 50000, None),
        ("update", 1, 2, None, None),
        ("delete", 1, 2 if identity == "FULL" else None, None, None),
        ("insert", 2, 2, None, None),
        ("truncate", None, None, None, None),
        ("insert", 3, 3, "c", None),
    ]


def test_a_table_without_a_key_has_an_audit_trail(service, db, lake):
    db.execute("CREATE TABLE t (v int); ALTER TABLE t REPLICA IDENTITY FULL")
    assert "no primary key" in service.failed_import(table="t", incremental=LOG)
    refresh(service, reloaded=True, incremental=TRAIL)
    db.execute("INSERT INTO t VALUES (1); UPDATE t SET v = 2; DELETE FROM t")
    refresh(service, incremental=TRAIL)
    assert trail_of(lake, "v") == [("insert", 1), ("delete", 1), ("insert", 2), ("delete", 2)]


def test_where_columns_and_generated_columns(service, db, lake):
    db.execute("""CREATE TABLE t (a text, b bytea, n int, twice int GENERATED ALWAYS AS (n * 2) STORED, secret text,
        PRIMARY KEY (b, a));
        INSERT INTO t (a, b, n) SELECT 'it''s\\' || g, '\\x00ff', g FROM generate_series(1, 3000) g""")
    request = {"where": "n % 2 = 0", "columns": ["twice", "b", "a"]}
    refresh(service, reloaded=True, **request)
    db.execute("UPDATE t SET n = n + 1 WHERE n > 10")
    refresh(service, **request)
    assert_current(db, lake, "SELECT twice, b, a FROM t WHERE n % 2 = 0")


def test_truncate(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE u (LIKE t); INSERT INTO t VALUES (1), (2)")
    refresh(service, reloaded=True)
    db.execute("INSERT INTO t VALUES (3); TRUNCATE u, t; INSERT INTO t VALUES (2)")
    assert refresh(service, reloaded=True)["warnings"] == []
    db.execute("INSERT INTO t VALUES (4)")
    refresh(service)
    assert_current(db, lake)


def test_partitioned_tables(service, db, lake):
    db.execute("""CREATE TABLE t (k int PRIMARY KEY, v text) PARTITION BY RANGE (k);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (v text, k int NOT NULL); ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
        INSERT INTO t VALUES (1, 'a'), (2, 'b'), (11, 'c')""")
    refresh(service, reloaded=True)
    for statements, reloaded in [
        ("UPDATE t SET k = 12 WHERE k = 1; UPDATE high SET v = 'd' WHERE k = 11", False),
        ("TRUNCATE low", True),
        ("CREATE TABLE top AS SELECT * FROM t LIMIT 0; INSERT INTO top VALUES (21, 'e'); ALTER TABLE top ALTER k "
         "SET NOT NULL; ALTER TABLE t ATTACH PARTITION top FOR VALUES FROM (20) TO (30)", True),
        ("INSERT INTO t VALUES (22, 'f')", False),
        ("ALTER TABLE t DETACH PARTITION high", True),
        ("DELETE FROM t WHERE k = 21", False),
    ]:  # fmt: skip
        db.execute(statements)
        refresh(service, reloaded)
        assert_current(db, lake)


def test_columns_that_are_added_altered_and_renamed(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, qty int); INSERT INTO t VALUES (1, 10)")
    refresh(service, reloaded=True)
    for statements, reloaded in [
        ("INSERT INTO t VALUES (2, 20); ALTER TABLE t ADD c text DEFAULT 'old'; INSERT INTO t VALUES (3, 30)", True),
        ("UPDATE t SET c = 'new' WHERE k = 3", False),
        ("INSERT INTO t VALUES (4, 40); ALTER TABLE t ALTER qty TYPE int USING qty + 1", True),
        ("ALTER TABLE t ADD brief int; UPDATE t SET brief = 1, qty = 0 WHERE k = 1; ALTER TABLE t DROP brief", False),
    ]:
        db.execute(statements)
        refresh(service, reloaded)
        assert_current(db, lake)
    db.execute("ALTER TABLE t RENAME qty TO units; INSERT INTO t VALUES (5, 50)")
    assert '"qty", which was dropped, renamed' in service.failed_import(table="t", incremental=LOG)
    refresh(service, reloaded=True, mode="replace")
    assert_current(db, lake)


def test_a_value_that_does_not_fit_stops_the_run_until_it_is_gone(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v int[])")
    refresh(service, reloaded=True)
    db.execute("INSERT INTO t VALUES (1, '{{1},{2}}')")
    assert "k=1" in service.failed_import(table="t", incremental=LOG)
    db.execute("UPDATE t SET v = '{1}'")
    refresh(service)
    assert_current(db, lake)
    db.execute("UPDATE t SET v = '[2:2]={1}'")
    assert refresh(service, allow_loss=True)["tables"][0]["changed_values"] == {"v": 1}


@pytest.mark.parametrize("options", [{"format": "parquet"}, {"format": "csv", "partition_by": ["v"]}], ids=str)
def test_other_formats_and_partitions(service, db, lake, options):
    db.execute(f"{LARGE}; ALTER TABLE t RENAME n TO v")
    refresh(service, reloaded=True, **options)
    db.execute("UPDATE t SET v = 1 WHERE k = 1; INSERT INTO t VALUES (3, 1, 'c'); DELETE FROM t WHERE k = 2")
    refresh(service, **options)
    service.run_import(source="t", target_dir="copy", format="avro")
    rows = sorted((row["k"], row["v"], len(row["body"])) for row in lake.avro_rows("copy"))
    assert rows == [
        (1, 1, 50000),
        (3, 1, 1),
    ]


def test_a_commit_that_is_in_the_log_and_not_yet_visible_comes_next_time(cleanup, new_db, start_service, lake):
    """A commit that waits for a synchronous standby is in the WAL before later ones, and is visible after them."""
    server = cleanup.enter_context(Postgres({"synchronous_standby_names": "absent", "synchronous_commit": "local"}))
    db = new_db(server)
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})
    db.execute("CREATE TABLE t (k int PRIMARY KEY)")
    refresh(service, reloaded=True, incremental=TRAIL)
    slow = db.connect().pgconn
    slow.send_query(b"SET synchronous_commit = on; INSERT INTO t VALUES (1)")
    db.wait_for("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
    db.execute("INSERT INTO t VALUES (2)")
    for _ in range(2):
        refresh(service, incremental=TRAIL)
        assert trail_of(lake, "k") == [("insert", 2)]
    db.execute("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
    db.wait_for("SELECT count(*) = 2 FROM t")
    db.execute("SET synchronous_commit = off; INSERT INTO t VALUES (3)")
    refresh(service, incremental=TRAIL)
    assert trail_of(lake, "k") == [("insert", 2), ("insert", 1), ("insert", 3)]


def test_a_key_that_was_not_unique_for_a_time_loses_no_row(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'first')")
    db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    refresh(service, reloaded=True)
    db.execute("REINDEX TABLE CONCURRENTLY t")
    db.execute("CREATE UNIQUE INDEX ON t (v, k)")
    refresh(service)
    db.execute("""ALTER TABLE t DROP CONSTRAINT t_pkey; INSERT INTO t VALUES (1, 'twin');
        DELETE FROM t WHERE v = 'twin'; ALTER TABLE t ADD PRIMARY KEY (k)""")
    refresh(service, reloaded=True)
    assert_current(db, lake)
    refresh(service)


def test_a_prepared_transaction_arrives_when_it_commits(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY)")
    refresh(service, reloaded=True)
    db.execute("BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'p'")
    assert refresh(service)["rows"] == 0
    db.execute("COMMIT PREPARED 'p'")
    refresh(service)
    assert lake.avro_rows("t") == [{"k": 1}]


@pytest.mark.slow
def test_a_transaction_larger_than_memory(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v text)")
    refresh(service, reloaded=True, format="parquet")
    before = service.peak_memory()
    db.execute("""INSERT INTO t SELECT g, repeat('x', 1500) FROM generate_series(1, 200000) g;
        UPDATE t SET v = 'y' WHERE k % 2 = 0; DELETE FROM t WHERE k % 4 = 0""")
    counts = refresh(service, format="parquet")["tables"][0]["refresh"]
    assert (counts["changes"], counts["deletes"]) == (200_000, 50_000)
    assert service.peak_memory() - before < 200 << 20 or "asan" in str(service.command[0])
    assert service.post("/verifications?wait", {"table": "t", "source": "t"}).ok()["state"] == "succeeded"
