"""Runs of many small tables, whose time goes to round trips."""

import re

import duckdb
import pytest

COUNT = 24
NAMES = [f"t{number:02}" for number in range(COUNT)]


@pytest.fixture
def tables(db):
    for name in NAMES:
        db.execute(f"CREATE TABLE {name} (k serial PRIMARY KEY, at timestamptz DEFAULT now() - interval '1 h')")
        db.execute(f"INSERT INTO {name} DEFAULT VALUES")


def count(proxy, pattern):
    return sum(bool(re.search(pattern, request)) for request in proxy.requests)


@pytest.mark.parametrize("names", [["*"], NAMES, [f"public.{name}" for name in NAMES]], ids=["glob", "plain", "dotted"])
def test_a_table_costs_the_database_one_round_trip(service, db_proxy, lake, tables, names):
    run = service.run_import(tables=names, parallelism=1)
    assert (run["rows"], lake.list()) == (COUNT, NAMES)
    assert count(db_proxy, rb"COPY") == COUNT
    assert count(db_proxy, rb"") - count(db_proxy, rb"COPY|waiter") < 40


def test_names_in_a_long_list_mean_what_they_do_alone(service, db, lake, tables):
    db.execute("""CREATE SCHEMA other; CREATE TABLE other.t00 AS SELECT 7 AS k;
                  CREATE TABLE other.t01 AS SELECT 8 AS k; CREATE TABLE "other.t01" AS SELECT 9 AS k""")
    service.run_import(tables=[*NAMES[1:], "T00", "other.t00", {"table": "other.t01", "target_dir": "odd"}])
    assert [lake.avro_rows(name)[0]["k"] for name in ("t00", "other.t00", "odd")] == [1, 7, 9]
    assert "the nearest is" in service.failed_import(tables=[*NAMES, "t99"], warehouse_dir="w")


def test_each_error_in_a_batch_stays_with_its_table(service, lake, tables):
    faulty = [
        {"table": "t03", "where": "nothing"},
        {"table": "t04", "columns": ["nowhere"]},
        {"table": "t23", "where": "("},
    ]
    run = service.wait(service.start_import(tables=["*", *faulty], on_error="continue"))
    errors = {table["name"]: table["error"] for table in run["tables"] if table["error"]}
    assert sorted(errors) == ["t03", "t04", "t23"]
    assert '"where": column "nothing"' in errors["t03"] and "nowhere" in errors["t04"] and "pair up" in errors["t23"]
    assert lake.list() == [name for name in NAMES if name not in errors]


@pytest.mark.concurrent
def test_parallelism_bounds_the_connections_and_not_the_uploads(service, db_proxy, hdfs_lake, hdfs_proxy, tables):
    held = hdfs_proxy.stall(rb"op=CREATE", server="datanode")
    last = db_proxy.call(lambda: None, rb"COPY", nth=COUNT)
    run = service.start_import(tables=["*"], parallelism=1)
    last.wait()
    held.release()
    assert service.wait(run)["rows"] == COUNT
    assert count(db_proxy, rb"SET TRANSACTION SNAPSHOT") == 1
    assert hdfs_lake.list() == NAMES


def test_small_files_fit_a_quota_of_two_blocks(service, hdfs, hdfs_lake, tables):
    hdfs.set_quota(hdfs_lake.root, space=2 * 128 << 20)
    assert service.run_import(tables=["t0*"])["rows"] == 10


@pytest.mark.concurrent
@pytest.mark.parametrize(("method", "column"), [("append", "k"), ("lastmodified", "at")])
def test_an_idle_refresh_writes_nothing(service, db, hdfs_lake, hdfs_proxy, tables, method, column):
    request = {"tables": ["t0*"], "incremental": {"method": method, "column": column}}
    service.run_import(**request)
    db.execute("INSERT INTO t07 (at) VALUES (now() - interval '1 min')")
    assert service.run_import(**request)["rows"] == 1
    hdfs_proxy.clear()
    assert service.run_import(**request)["rows"] == 0
    assert count(hdfs_proxy, rb"^GET") > 0 and count(hdfs_proxy, rb"^(PUT|DELETE)") == 0


def test_a_table_that_loses_every_row_stays_readable(service, db, lake, tables, tmp_path):
    request = {"table": "t00", "format": "parquet", "incremental": {"method": "diff"}}
    service.run_import(**request)
    db.execute("DELETE FROM t00")
    service.run_import(**request)
    read = duckdb.sql(f"SELECT * FROM read_parquet('{lake.fetch('t00', tmp_path / 'copy')}/*.parquet')")
    assert (read.columns, read.aggregate("count(*)").fetchall()) == (["k", "at"], [(0,)])

    db.execute("INSERT INTO t00 DEFAULT VALUES")
    assert service.run_import(**request)["rows"] == lake.manifest("t00")["rows"] == 1


def test_a_merge_onto_an_empty_table_keeps_its_format(service, lake, tables):
    service.run_import(table="t00", where="false", target_dir="old", format="jsonl")
    service.run_import(table="t00", target_dir="new")
    assert service.run_import(source="new", merge_onto="old", target_dir="merged")["rows"] == 1
    assert lake.manifest("merged")["format"] == "jsonl"
