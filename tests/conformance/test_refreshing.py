"""Every refresh method but log."""

from datetime import date, datetime

import pytest

from support.sites import held, in_order

STAMPED = "k {serial}, v int, changed {timestamp} DEFAULT {now}"


@pytest.fixture
def refresh(service, site):
    """refresh(method, column, request, **incremental) refreshes `out` from t, and gives the number of changes."""

    def run(method, column=None, request=None, **incremental):
        source = {} if {"query", "table"} & set(request or {}) else {"table": site.name("t")}
        incremental = {"method": method, "column": column, **incremental}
        return service.run_import(**source, **(request or {}), target_dir="out", incremental=incremental)["rows"]

    return run


@pytest.mark.parametrize(
    "method", ["append", "lastmodified", "diff", pytest.param("trigger", marks=pytest.mark.needs("trigger"))]
)
def test_the_lake_follows_the_table(service, site, lake, refresh, method):
    table = site.create("t", STAMPED)
    column = {"append": "k", "lastmodified": "changed"}.get(method)
    steps = [("INSERT INTO {t} (v) VALUES (1)", 1), ("INSERT INTO {t} (v) VALUES (2)", 1)]
    if method != "append":
        steps += [("UPDATE {t} SET v = v + 10, changed = {now}", 2), ("UPDATE {t} SET v = NULL, changed = {now}", 2)]
    if not column:
        steps += [("DELETE FROM {t} WHERE k = 1", 1)]
    if method == "trigger":
        service.post("/triggers/install", {"table": table}).ok()
        steps += [("UPDATE {t} SET k = 9", 2), ("{truncate} {t}", None)]
    assert refresh(method, column) == 0
    for statement, changes in steps:
        site.execute(statement)
        assert changes in (refresh(method, column), None), statement
        assert refresh(method, column) == 0
        assert held(lake, "out", "k", "v") == site.rows("SELECT k, v FROM {t} ORDER BY k"), statement
    if method == "trigger":
        assert service.post("/triggers/remove", {"table": table}).ok()["changed"]


@pytest.mark.needs("writers")
@pytest.mark.parametrize(("method", "column"), [("append", "k"), ("append", "changed"), ("lastmodified", "changed")])
def test_s8_p28_a_late_commit_arrives_once(site, lake, refresh, method, column):
    site.create("t", STAMPED)
    site.insert("{t} (v, changed)", [(1, datetime(2020, 1, 1))])
    assert refresh(method, column) == 1
    late = site.connect()
    site.run(late, "INSERT INTO {t} (v) VALUES (2)")
    site.execute("INSERT INTO {t} (v) VALUES (3)")
    assert [refresh(method, column) for _ in range(3)] == [1, 0, 0]
    site.execute("INSERT INTO {t} (v) VALUES (4)")
    late.commit()
    assert [refresh(method, column) for _ in range(2)] == [2, 0]
    assert held(lake, "out", "v") == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize("types", ["native", "string"])
def test_ties_and_equal_rows_without_a_key(site, lake, refresh, types):
    site.create("t", "since {date}, s {varchar}(5)", [(date(2024, 1, 1), "a"), (date(2024, 1, 2), "a")])
    refresh("append", "SINCE", {"types": types})
    site.insert("{t}", [(date(2024, 1, 2), "a"), (date(2024, 1, 2), "b")])
    assert [refresh("append", "SINCE", {"types": types}) for _ in range(2)] == [2, 0]
    assert held(lake, "out", "s") == [("a",), ("a",), ("a",), ("b",)]


def test_p30_null_and_future_values_hide_no_row(site, lake, refresh):
    rows = [(1, datetime(2025, 1, 1)), (2, None), (3, datetime(2999, 1, 1))]
    site.create("t", "k int NOT NULL PRIMARY KEY, closed {timestamp}", rows)
    assert refresh("lastmodified", "closed") == 3
    site.execute("INSERT INTO {t} VALUES (4, NULL)", "INSERT INTO {t} VALUES (5, {now})")
    assert [refresh("lastmodified", "closed") for _ in range(2)] == [2, 0]
    site.execute("UPDATE {t} SET closed = {now} WHERE k = 2")
    assert refresh("lastmodified", "closed") == 1
    assert held(lake, "out", "k") == [(1,), (2,), (3,), (4,), (5,)]


def test_values_from_the_application_are_warned_of(service, site):
    table = site.create("t", "k int")
    run = service.run_import(table=table, incremental={"method": "append", "column": "k"})
    assert any("overlap" in warning for warning in run["warnings"])


def test_last_value_and_overlap(site, lake, refresh):
    site.create("t", "k {bigint} NOT NULL PRIMARY KEY", [(2**60 + n,) for n in (1, 2, 3, 30)])
    for late in (None, 25):
        site.insert("{t}", [(2**60 + late,)] if late else [])
        refresh("append", "k", last_value=2**60 + 2, overlap=10)
    assert held(lake, "out") == [(2**60 + n,) for n in (3, 25, 30)]


@pytest.mark.parametrize("way", ["where", "other key", "query"])
def test_lastmodified_removes_a_row_that_leaves_the_filter(site, lake, refresh, way):
    site.create("t", f"{STAMPED}, code int")
    site.insert("{t} (v, code)", [(1, 1), (1, 2), (1, 3), (1, None)])
    query = site.sql("SELECT k, code, changed FROM {t} a WHERE a.v = 1 AND $CONDITIONS")
    request = {"query": query} if way == "query" else {"where": "v = 1 -- open"}
    for change in [
        "UPDATE {t} SET v = 1",
        "UPDATE {t} SET v = 0, changed = {now} WHERE code = 1",
        "INSERT INTO {t} (v, code) VALUES (0, 2)",
        "UPDATE {t} SET v = 1 - v, changed = {now} WHERE code = 2",
        "UPDATE {t} SET v = NULL, changed = {now} WHERE code = 2 OR code IS NULL",
        "UPDATE {t} SET v = 1, changed = {now} WHERE code = 1",
    ]:
        site.execute(change)
        refresh("lastmodified", "changed", request, key="k" if way == "where" else "code")
        assert held(lake, "out", "k", "code") == in_order(site.rows("SELECT k, code FROM {t} WHERE v = 1")), change


@pytest.mark.parametrize("merge", [False, True])
def test_an_added_column_repeats_no_row_and_brings_none_from_before_last_value(site, lake, refresh, merge):
    site.create("t", STAMPED)
    site.insert("{t} (v)", [(1,), (2,), (3,)])
    refresh("append", "k", merge=merge, last_value=1)
    for number in (4, 5):
        site.execute(f"ALTER TABLE {{t}} ADD more{number} int")
        site.execute(f"INSERT INTO {{t}} (v, more4) VALUES ({number}, {number})")
        refresh("append", "k", merge=merge)
    assert refresh("append", "k", merge=merge) == 0
    assert held(lake, "out", "v", "more4") == [(2, None), (3, None), (4, 4), (5, 5)]


@pytest.mark.parametrize("way", ["join", "subquery"])
@pytest.mark.parametrize("swap", [False, True], ids=["leaves", "swaps"])
def test_lastmodified_stops_when_another_table_decides_over_a_row(service, site, lake, refresh, way, swap):
    table = site.create("t", STAMPED)
    site.create("u", "wanted int", [(1,), (3,)])
    site.insert("{t} (v, changed)", [(v, datetime(2020, 1, v)) for v in (1, 2, 3)])
    source = {
        "join": {"query": site.sql("SELECT k, v, changed FROM {t} a JOIN {u} b ON a.v = b.wanted")},
        "subquery": {"table": table, "where": site.sql("v IN (SELECT wanted FROM {u})")},
    }[way]
    assert refresh("lastmodified", "changed", source, key="k") == 2
    site.execute("INSERT INTO {t} (v) VALUES (3)", "UPDATE {t} SET changed = {now} WHERE v = 3")
    assert [refresh("lastmodified", "changed", source, key="k") for _ in range(2)] == [2, 0]

    site.execute("UPDATE {u} SET wanted = 2 WHERE wanted = 1" if swap else "DELETE FROM {u} WHERE wanted = 1")
    before = lake.files()
    incremental = {"method": "lastmodified", "column": "changed", "key": "k"}
    assert "Use the method diff" in service.failed_import(**source, target_dir="out", incremental=incremental)
    assert lake.files() == before
    assert [refresh("lastmodified", "changed", source, key="k", check=check) for check in (False, True)] == [0, 0]


@pytest.mark.parametrize("method", ["append", "lastmodified"])
def test_a_row_that_appears_below_the_position_is_merged_or_stops_the_run(service, site, lake, refresh, method):
    table = site.create("t", STAMPED)
    site.insert("{t} (v, changed)", [(v, datetime(2020, 1, v)) for v in (2, 3)])
    trail = {"table": table, "incremental": {"method": method, "column": "changed", "merge": False}}
    service.run_import(**trail)
    refresh(method, "changed")
    site.insert("{t} (v, changed)", [(1, datetime(2020, 1, 1))])
    assert "1 rows have appeared" in service.failed_import(**trail)
    assert [refresh(method, "changed") for _ in range(2)] == [3, 0]
    assert held(lake, "out", "v") == [(1,), (2,), (3,)]


def test_an_update_does_not_hide_a_row_below_the_position(service, site, refresh):
    table = site.create("t", STAMPED)
    site.insert("{t} (v, changed)", [(v, datetime(2020, 1, v)) for v in (2, 3)])
    refresh("lastmodified", "changed")
    site.insert("{t} (v, changed)", [(1, datetime(2020, 1, 1))])
    site.execute("UPDATE {t} SET changed = {now} WHERE v = 2")
    incremental = {"method": "lastmodified", "column": "changed"}
    assert "1 rows that the files lack" in service.failed_import(table=table, target_dir="out", incremental=incremental)
