"""Refreshes that must be refused, or that meet a fault, and leave the directory as it was."""

import pytest

DIFF = {"method": "diff"}
LOG = {"method": "log"}
TRIGGER = {"method": "trigger"}
APPEND = {"method": "append", "column": "k"}
TABLE = "CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


def test_requests_that_no_method_can_serve(service, db, lake):
    db.execute(f"{TABLE}; CREATE TABLE marked (k int PRIMARY KEY, _op text)")
    query = {"table": None, "query": "TABLE t", "target_dir": "t"}
    for request, words in [
        ({"incremental": {**DIFF, "publication": "p"}}, "only for the method log"),
        ({"incremental": DIFF, "mode": "replace_partitions", "partition_by": ["v"]}, "goes with neither"),
        ({"incremental": LOG, **query}, "not for a query"),
        ({"incremental": TRIGGER, **query}, "not for a query"),
        ({"incremental": {**LOG, "merge": False}, "where": "k > 1"}, "takes neither"),
        ({"incremental": LOG, "where": "k IN (SELECT k FROM marked)"}, "rows come and go"),
        ({"incremental": TRIGGER, "where": "v < current_date::text"}, "rows come and go"),
        ({"incremental": TRIGGER, "where": "age(v::date) < '7 days'"}, "rows come and go"),
        ({"incremental": TRIGGER, "where": "v::date > date 'today' - 7"}, "rows come and go"),
        ({"incremental": {**DIFF, "merge": False}, "table": "marked"}, "needs the names _op"),
    ]:
        assert words in service.failed_import(**{"table": "t", **request}), request
    assert lake.files() == {}


def test_triggers_need_a_key_that_is_never_null(service, db):
    db.execute("CREATE TABLE t (k int UNIQUE)")
    for request, words in [({}, "missing"), ({"table": "t"}, "no primary key"), ({"table": "t", "key": "k"}, "NULL")]:
        assert words in service.post("/triggers/install", request).problem(400)


@pytest.mark.parametrize("incremental", [DIFF, LOG, APPEND], ids=lambda fields: fields["method"])
def test_a_missing_temporary_directory(start_service, service_options, service, db, lake, tmp_path, incremental):
    db.execute(TABLE)
    service.run_import(table="t", incremental=incremental)
    db.execute("INSERT INTO t VALUES (3, 'c')")
    before = lake.files()
    homeless = start_service(**service_options, env={"TMPDIR": str(tmp_path / "gone")})
    assert "TMPDIR" in homeless.failed_import(table="t", incremental=incremental)
    assert lake.files() == before
    assert service.run_import(table="t", incremental=incremental)["rows"] == 1


@pytest.mark.parametrize(("line", "words"), [("x,a", "cannot merge"), ("1,a,more", "part-m-00000")])
def test_another_programs_file_that_does_not_fit_is_not_merged(service, db, lake, line, words):
    db.execute(TABLE)
    lake.write("t/part-m-00000", f"{line}\n")
    before = lake.files()
    assert words in service.failed_import(table="t", format="text", incremental={**APPEND, "last_value": 1})
    assert lake.files() == before


def test_many_rows_at_the_highest_value_arrive_once(service, db):
    db.execute("CREATE TABLE t AS SELECT 1 AS k, generate_series(1, 70000) v")
    assert service.run_import(table="t", incremental=APPEND)["rows"] == 70000
    db.execute("INSERT INTO t VALUES (1, 0)")
    assert [service.run_import(table="t", incremental=APPEND)["rows"] for _ in range(2)] == [1, 0]


def test_captures_name_a_connection_that_does_not_answer(service, db, db_proxy):
    db_proxy.cut(times=None)
    assert [failure["connection"] for failure in service.get("/captures").ok()["errors"]] == ["db"]
