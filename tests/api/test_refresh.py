"""What all refresh methods share: merging, audit trails, drift and the position."""

import pytest

from support.binary import run_ladle
from support.docs import run_page

DIFF = {"method": "diff"}
APPEND = {"method": "append", "column": "k"}


@pytest.fixture
def table(db):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, g int, v text)")
    db.execute("INSERT INTO t SELECT k, k % 3, md5(k::text) FROM generate_series(1, 30) k")


def refresh(service, incremental=DIFF, **more):
    (report,) = service.run_import(table="t", incremental=incremental, **more)["tables"]
    return report["refresh"]


def refusal(service, incremental=DIFF, **more):
    return service.failed_import(table="t", incremental=incremental, **more)


def rows(lake, path="t"):
    return sorted(tuple(row.values()) for row in lake.avro_rows(path))


def assert_exports_the_table(service, db):
    db.execute("DROP TABLE IF EXISTS copy; CREATE TABLE copy (LIKE t)")
    service.run_export(source="t", table="copy")
    assert sorted(db.rows("SELECT copy::text FROM copy")) == sorted(db.rows("SELECT t::text FROM t"))


@pytest.mark.concurrent
def test_only_files_with_changed_keys_are_rewritten(service, db, any_lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v text)")
    db.execute("INSERT INTO t SELECT 2 * k, md5(k::text) FROM generate_series(1, 20000) k; ANALYZE t")
    options = {"parallelism": 4, "max_file_bytes": 400_000}
    refresh(service, **options)
    before = any_lake.parts("t")
    assert len(before) == 4
    db.execute("UPDATE t SET v = 'new' WHERE k = 10; DELETE FROM t WHERE k = 12; INSERT INTO t VALUES (39001, 'in')")
    assert refresh(service, **options) == {"changes": 3, "deletes": 1, "files_rewritten": 1, "reloaded": False}
    assert set(before) - set(any_lake.parts("t")) == {before[0]}
    assert rows(any_lake) == db.rows("SELECT * FROM t ORDER BY k")
    assert any_lake.manifest("t")["rows"] == 20000

    tree = any_lake.tree()
    assert refresh(service, **options)["changes"] == 0
    assert (any_lake.tree(), any_lake.list()) == (tree, ["t"])


@pytest.mark.parametrize("format", ["avro", "parquet", "orc", "csv", "text", "jsonl", "sequencefile"])
def test_every_format_merges_by_a_composite_key(service, db, format):
    db.execute("""
        CREATE TABLE t (a text, b date, c numeric(9, 2), s smallint, at timestamptz, f float8, x bytea, u uuid,
                        PRIMARY KEY (a, b, c));
        INSERT INTO t SELECT 'k' || n % 4, date '2024-01-01' + n % 5, n / 8.0, nullif(n % 3, 0),
                             timestamptz '2024-01-01 00:00:00.123456Z', n / 7.0, '\\x00ff', md5(n::text)::uuid
        FROM generate_series(1, 40) n""")
    refresh(service, format=format)
    db.execute("UPDATE t SET s = 7 WHERE a = 'k1'; DELETE FROM t WHERE c > 4; UPDATE t SET a = 'z' WHERE c = 1")
    assert refresh(service, format=format)["files_rewritten"] == 1
    assert_exports_the_table(service, db)


@pytest.mark.parametrize("key", [["k"], ["g", "k"]])
def test_rows_move_between_partitions(service, db, table, key):
    options = {"incremental": {**DIFF, "key": key}, "partition_by": ["g"]}
    refresh(service, **options)
    db.execute("UPDATE t SET g = 5 WHERE k = 3; UPDATE t SET g = NULL WHERE k = 6; DELETE FROM t WHERE g = 1")
    assert refresh(service, **options)["files_rewritten"] == 2
    assert_exports_the_table(service, db)


def test_an_audit_trail(service, db, lake, table):
    trail = {**DIFF, "merge": False}
    refresh(service, trail)
    db.execute("UPDATE t SET v = 'new' WHERE k = 1; DELETE FROM t WHERE k = 2; INSERT INTO t VALUES (31, 0, 'in')")
    refresh(service, trail)
    changes = sorted((row["_position"], row["k"], row["_op"]) for row in lake.avro_rows("t"))
    assert changes == [*((1, k, "insert") for k in range(1, 31)), (2, 1, "update"), (2, 2, "delete"), (2, 31, "insert")]

    db.execute("ALTER TABLE t ADD w int DEFAULT 5")
    refresh(service, trail)
    latest = [(row["_op"], row["w"]) for row in lake.avro_rows("t") if row["_position"] == 3]
    assert latest == [("truncate", None), *[("insert", 5)] * 30]
    assert [row["w"] for row in lake.avro_rows("t") if row["_position"] < 3] == [None] * 33


@pytest.mark.parametrize("keyed", [True, False])
def test_small_files_do_not_pile_up(service, db, lake, keyed):
    db.execute(f"CREATE TABLE t (k serial {'PRIMARY KEY' if keyed else ''})")
    for _ in range(12):
        db.execute("INSERT INTO t DEFAULT VALUES")
        refresh(service, APPEND)
        assert len(lake.parts("t")) <= 9
    assert rows(lake) == [(k,) for k in range(1, 13)]


@pytest.mark.parametrize("incremental", [DIFF, APPEND], ids=["diff", "append"])
def test_drift_is_carried(service, db, lake, table, incremental):
    refresh(service, incremental)
    (purged,) = db.rows("DELETE FROM t WHERE k = 1 RETURNING *")
    kept = [(*purged, None)] if incremental is APPEND else []
    for change in ("ADD w int DEFAULT 5", "ALTER k TYPE bigint, ALTER g TYPE numeric(12, 2)"):
        db.execute(f"ALTER TABLE t {change}")
        assert refresh(service, incremental)["reloaded"]
        assert rows(lake) == kept + db.rows("SELECT * FROM t ORDER BY k")
    assert refresh(service, incremental)["changes"] == 0


def test_other_drift_stops_the_run(service, db, lake, table):
    for change, symptom in [("RENAME v TO w", '"v"'), ("ALTER g TYPE smallint", "not wider"), ("DROP g", '"g"')]:
        refresh(service, mode="replace")
        before = lake.files()
        db.execute(f"ALTER TABLE t {change}")
        detail = refusal(service)
        assert symptom in detail
        assert '"mode":"replace"' in detail
        assert lake.files() == before
    refresh(service, mode="replace")
    assert rows(lake) == db.rows("SELECT * FROM t ORDER BY k")


def test_drift_without_a_key(service, db, lake):
    db.execute("CREATE TABLE t (k serial, n int); INSERT INTO t (n) VALUES (1)")
    refresh(service, APPEND)
    db.execute("ALTER TABLE t ALTER n TYPE bigint; INSERT INTO t (n) VALUES (5000000000)")
    refresh(service, APPEND)
    assert rows(lake) == [(1, 1), (2, 5_000_000_000)]
    db.execute("ALTER TABLE t ADD w int DEFAULT 1")
    assert "without a key" in refusal(service, APPEND)


def test_a_position_that_does_not_fit_is_refused(service, db, lake, table):
    service.run_import(table="t")
    assert "no position" in refusal(service)
    refresh(service, mode="replace")
    before = lake.files()
    assert "k > 5" in refusal(service, where="k > 5")
    assert '"method"' in refusal(service, APPEND)
    assert '"key"' in refusal(service, {**DIFF, "key": "v"})
    assert '"keeps"' in refusal(service, {**DIFF, "merge": False})
    assert "format is avro" in refusal(service, format="csv")
    assert "already exists" in refusal(service, mode="create")
    assert lake.files() == before


def test_last_value_continues_another_programs_directory(service, db, lake, table):
    service.run_import(table="t", format="text")
    lake.delete("t/_manifest.json")
    db.execute("UPDATE t SET g = 9 WHERE k = 1; INSERT INTO t VALUES (31, 9, 'in')")
    assert refresh(service, {"method": "append", "column": "g", "last_value": 2}, format="text")["changes"] == 2
    assert_exports_the_table(service, db)


def test_bad_requests(service, db, lake, table):
    db.execute("CREATE TABLE pair (a int, b int, at timestamp, PRIMARY KEY (a, b))")
    assert "must be one of" in refusal(service, {"method": "guess"})
    assert "incremental.column" in refusal(service, {"method": "append"})
    assert "none of" in refusal(service, {**DIFF, "column": "k"})
    assert "incremental.key" in refusal(service, {**DIFF, "key": "kk"})
    assert "unique" in refusal(service, {**APPEND, "key": "g"})
    half_a_key = {"table": "pair", "columns": ["a", "at"], "incremental": {"method": "lastmodified", "column": "at"}}
    assert "no primary key" in service.failed_import(**half_a_key)
    assert lake.tree() == []


def test_an_overtaken_refresh_publishes_nothing(service, db, db_proxy, lake, table):
    refresh(service)
    db.execute("UPDATE t SET v = 'first' WHERE k = 1")
    fault = db_proxy.stall(rb"COPY")
    slow = service.start_import(table="t", incremental=DIFF)
    fault.wait()
    db.execute("UPDATE t SET v = 'second' WHERE k = 1")
    refresh(service)
    fault.release()
    assert "another run changed t" in service.wait(slow)["error"]
    assert rows(lake) == db.rows("SELECT * FROM t ORDER BY k")


def test_cut_uploads_repeat_no_key(service, db, hdfs_lake, hdfs_proxy, table):
    refresh(service, APPEND)
    db.execute("DELETE FROM t WHERE k = 1; INSERT INTO t VALUES (31, 0, 'in')")
    fault = hdfs_proxy.cut(rb"op=CREATE", server="datanode", after=True)
    assert refresh(service, APPEND)["changes"] == fault.fired == 1
    assert [row[0] for row in rows(hdfs_lake)] == list(range(1, 32))


@pytest.mark.parametrize("format", ["avro", "text"])
def test_the_merge_command(service, db, lake, table, format):
    service.run_import(table="t", target_dir="old", format=format)
    db.execute("UPDATE t SET v = 'new' WHERE k < 4; INSERT INTO t VALUES (31, 0, 'new')")
    service.run_import(table="t", where="v = 'new'", target_dir="new", format=format)
    merge = ["merge", "--new-data", "new", "--onto", "old", "--jar-file", "t.jar", "--class-name", "t"]
    done = run_ladle(*merge, "--target-dir", "t", "--merge-key", "k", cwd=lake.root)
    assert done.returncode == 0, done.stderr
    assert lake.manifest("t")["format"] == format
    assert_exports_the_table(service, db)
    assert "repeat" in run_ladle(*merge, "--target-dir", "x", "--merge-key", "v", cwd=lake.root).stderr


def test_merging_files_drops_no_column(service, table):
    service.run_import(table="t", target_dir="old")
    service.run_import(table="t", target_dir="new", columns=["k", "v"])
    assert "more columns" in service.failed_import(source="new", merge_onto="old", target_dir="x")
    assert '"g"' in service.failed_import(source="old", merge_onto="new", target_dir="x")
    assert "merge_onto" in service.failed_import(source="old", merge_key="k", target_dir="x")


def test_the_refreshes_page_runs(service, db, lake, tmp_path):
    db.load_sample()
    run_page("refreshes", service, tmp_path)
    assert rows(lake, "merged") == rows(lake, "emps")
