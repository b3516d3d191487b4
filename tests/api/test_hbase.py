"""Imports into a real HBase through its REST gateway, and exports back."""

import itertools
import json

import pytest
from hypothesis import given, settings

from cluster.process import wait_until
from cluster.proxy import Proxy
from cluster.sqoop import Sqoop, connect_flags
from support.binary import run_ladle
from support.docs import requests_of
from support.random_tables import assert_same_tables, every_type, random_tables

pytestmark = pytest.mark.slow

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def shared_table(hbase):
    """Creating a table takes seconds, so most tests each take one of its families."""
    hbase.create("shared", *(f"f{number}" for number in range(1, 50)), versions=3)
    return "shared"


class Family:
    def __init__(self, hbase, table):
        self.hbase, self.table, self.name = hbase, table, f"f{next(_numbers)}"

    def options(self, **more):
        return {"table": self.table, "family": self.name, **more}

    def rows(self):
        """Without the cell that marks those of a refresh."""
        rows = self.hbase.rows(self.table, self.name)
        return {
            key: {name.split(":", 1)[1]: value for name, value in row.items() if not name.endswith(":_ladle")}
            for key, row in rows.items()
        }

    def put(self, rows):
        named = {key: {f"{self.name}:{name}": value for name, value in row.items()} for key, row in rows.items()}
        self.hbase.put(self.table, named)


@pytest.fixture
def family(hbase, shared_table):
    return Family(hbase, shared_table)


@pytest.fixture
def gateway(hbase, cleanup):
    return cleanup.enter_context(Proxy(hbase.port))


@pytest.fixture
def service(service_options, start_service, gateway, hbase):
    service_options["connections"] |= {
        "hb": {"url": f"hbase://127.0.0.1:{gateway.port}", "writable": True},
    }
    return start_service(**service_options)


def load(service, family, table="t", hbase=None, **request):
    return service.run_import(connection="db", table=table, hbase=family.options(**hbase or {}), **request)


def refusal(service, family, table="t", hbase=None, **request):
    return service.failed_import(connection="db", table=table, hbase=family.options(**hbase or {}), **request)


def unload(service, family, table="copy", hbase=None, **request):
    return service.run_export(connection="db", table=table, hbase=family.options(**hbase or {}), **request)


def test_a_table_is_created_on_request_and_has_sqoops_cells(service, db, hbase, lake):
    db.execute("""
        CREATE TABLE version (id int PRIMARY KEY, "näme: x" text, f float8, at timestamp, b bytea, n numeric(9, 2));
        INSERT INTO version VALUES (1, 'Ann', 1e10, '2024-02-29 13:14:15', '\\xdead00', 1.5),
            (2, '', NULL, NULL, NULL, NULL)
    """)
    request = {"connection": "db", "table": "version", "hbase": {"family": "cf"}}
    assert "no table default:version" in service.failed_import(**request)

    request["hbase"]["create_table"] = True
    plan = service.post("/imports?dry_run=true", request).ok()
    assert plan["tables"][0]["target"] == "hbase:default:version/cf"
    assert "version" not in {table["name"] for table in service.get("/tables?connection=hb").ok()["tables"]}

    assert service.run_import(**request)["rows"] == 2
    cells = {
        "cf:näme: x": "Ann",
        "cf:f": "1.0E10",
        "cf:at": "2024-02-29 13:14:15.0",
        "cf:b": "de ad 00",
        "cf:n": "1.50",
    }
    assert hbase.rows("default:version") == {"1": cells, "2": {"cf:näme: x": ""}}
    assert lake.tree() == []

    request["hbase"]["family"] = "second"
    service.run_import(**request, columns=["id", "n"])
    assert hbase.rows("default:version")["1"] == {**cells, "second:n": "1.50"}
    assert "version" in {table["name"] for table in service.get("/tables?connection=hb").ok()["tables"]}
    assert {"name": "default"} in service.get("/databases?connection=hb").ok()["databases"]


def round_trip(service, db, family, table):
    table.create(db)
    db.execute(f"DROP TABLE IF EXISTS copy; ALTER TABLE {quoted(table.name)} ADD row_key serial")
    load(service, family, quoted(table.name), {"row_key": "row_key"}, mode="replace")
    db.execute(f"CREATE TABLE copy (LIKE {quoted(table.name)})")
    unload(service, family, hbase={"row_key": "row_key"})
    assert_same_tables(db, table.name, "copy")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def test_every_type_comes_back(service, db, family):
    round_trip(service, db, family, every_type())


@settings(max_examples=10)
@given(table=random_tables(odd_names=True))
def test_random_tables_come_back(service, db, family, table):
    round_trip(service, db, family, table)


AWKWARD_KEYS = ["a*", "a", "ab", "schema", "scanner", "a/b", "a,b", "%41", "é €", "..", "x?y#z", "+"]


def test_a_rerun_removes_the_cells_of_nulls_and_replace_removes_rows(service, db, family):
    db.execute("CREATE TABLE t (k text PRIMARY KEY, a text, b text)")
    db.insert("t", [(key, "first", "") for key in AWKWARD_KEYS])
    load(service, family)
    db.execute("UPDATE t SET a = 'second'")
    load(service, family)
    family.put({"a": {"foreign": "kept"}})

    db.execute("UPDATE t SET a = NULL WHERE k <> 'ab'; UPDATE t SET b = NULL WHERE k = 'schema'")
    load(service, family)
    expected = {key: {"b": ""} for key in AWKWARD_KEYS}
    expected |= {"ab": {"a": "second", "b": ""}, "schema": {"k": "schema"}, "a": {"b": "", "foreign": "kept"}}
    assert family.rows() == expected

    assert "has rows" in refusal(service, family, mode="create")
    db.execute("DELETE FROM t WHERE k NOT IN ('a', 'ab')")
    load(service, family)
    assert family.rows() == expected
    load(service, family, mode="replace")
    assert family.rows() == {"a": {"b": ""}, "ab": expected["ab"]}


def test_composite_keys_come_back_even_with_the_separator_in_them(service, db, family):
    db.execute("""
        CREATE TABLE t (a text, n int, b text, v text, PRIMARY KEY (a, n, b));
        CREATE TABLE copy (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES ('x', 1, 'y', 'plain'), ('x_1', 2, 'y', 'blurred'), ('', 3, '', NULL)
    """)
    load(service, family)
    assert family.rows() == {
        "x_1_y": {"v": "plain"},
        "x_1_2_y": {"a": "x_1", "n": "2", "b": "y", "v": "blurred"},
        "_3_": {"a": "", "n": "3", "b": ""},
    }
    unload(service, family)
    assert_same_tables(db, "t", "copy")

    db.execute("INSERT INTO t VALUES ('x', 1, '2_y', 'rival')")
    assert '"x_1_2_y" belongs to another row' in refusal(service, family, where="v = 'rival'")
    assert family.rows()["x_1_2_y"]["v"] == "blurred"
    assert "row key is not unique: 1 of" in refusal(service, family, mode="replace")


def test_rows_that_can_have_no_key_of_their_own_stop_the_run(service, db, family):
    db.execute("CREATE TABLE t (k text, v int); INSERT INTO t VALUES ('a', 1), ('a', 2), (NULL, 3), ('', 4)")
    assert "no primary key" in refusal(service, family)
    key = {"row_key": "k"}
    assert "not unique" in refusal(service, family, hbase=key, where="v < 3")
    assert "which a row key cannot hold" in refusal(service, family, hbase=key, where="v = 3", allow_loss=True)
    assert "1 to 32767 bytes" in refusal(service, family, hbase=key, where="v = 4")
    assert "does not go" in refusal(service, family, hbase=key, format="avro")
    assert "no name for an HBase table" in refusal(service, family, hbase={"table": "a/schema"})
    assert "no column family" in refusal(service, family, hbase={**key, "family": "absent"})


def test_an_export_names_what_does_not_fit(service, db, family):
    db.execute("CREATE TABLE copy (n int, s text, amount int, PRIMARY KEY (n, s))")
    family.put({"1_a_b": {"total": "5"}, "2_c": {"total": "six"}, "3_d": {"extra": "x"}, "4": {"total": "7"}})
    request = {"connection": "db", "table": "copy", "hbase": family.options(), "column_map": {"total": "amount"}}
    error = service.failed_export(**request)
    assert '"six"' in error
    assert 'the row "2_c"' in error
    assert db.rows("TABLE copy") == []

    run = service.run_export(**request, max_errors=3)
    assert run["tables"][0]["rejected"] == 3
    assert db.rows("TABLE copy") == [(1, "a_b", 5)]
    service.run_export(**request, max_errors=2, ignore_columns=["extra"], mode="replace")
    assert db.rows("SELECT * FROM copy ORDER BY n") == [(1, "a_b", 5), (3, "d", None)]


def test_lost_requests_and_replies_lose_no_row(service, db, family, gateway):
    db.execute("""
        CREATE TABLE t AS SELECT g AS id, md5(g::text) AS v, NULLIF(g % 3, 0) AS n FROM generate_series(1, 12000) g;
        ALTER TABLE t ADD PRIMARY KEY (id); CREATE TABLE copy (LIKE t INCLUDING ALL)
    """)
    faults = [gateway.cut(rb"PUT /\S+/rows", sent=20_000), gateway.cut(rb"PUT /\S+/rows", nth=3, after=True)]
    assert load(service, family, parallelism=2)["rows"] == 12000
    faults += [gateway.cut(rb"GET /\S+/scanner/", nth=nth, after=True) for nth in (2, 5)]
    faults += [gateway.cut(rb"GET /\S+/scanner/", nth=8, received=300)]
    assert unload(service, family)["rows"] == 12000
    for fault in faults:
        fault.wait()
    assert_same_tables(db, "t", "copy")


def test_a_killed_import_is_finished_by_the_next_start(service, db, family, gateway):
    db.execute("CREATE TABLE t AS SELECT g AS id, 'v' AS v FROM generate_series(1, 9000) g")
    fault = gateway.cut(rb"PUT /\S+/rows", nth=2, call=service.kill)
    run = service.start_import(connection="db", table="t", hbase=family.options(row_key="id"), parallelism=1)
    fault.wait()
    service.restart()
    assert service.wait(run)["state"] == "succeeded"
    assert len(family.rows()) == 9000


@pytest.mark.parametrize("method", ["diff", "trigger", "log"])
def test_refreshes_converge_after_a_delivery_that_failed_halfway(service, db, family, gateway, lake, method):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    if method == "trigger":
        service.post("/triggers/install", {"connection": "db", "table": "t"}).ok()
    incremental = {"method": method}
    load(service, family, incremental=incremental)

    db.execute("INSERT INTO t VALUES (4, 'd'); UPDATE t SET v = 'changed' WHERE id = 1; DELETE FROM t WHERE id = 2")
    fault = gateway.cut(rb"PUT /\S+/rows ", after=True, call=service.kill)
    run = service.start_import(connection="db", table="t", hbase=family.options(), incremental=incremental)
    fault.wait()
    db.execute(
        "DELETE FROM t WHERE id = 4; UPDATE t SET v = CASE id WHEN 1 THEN 'a' END; INSERT INTO t VALUES (2, 'b')"
    )
    service.restart()
    assert service.wait(run)["state"] == "succeeded"
    assert family.rows() == {"1": {"v": "a"}, "2": {"v": "b"}, "3": {"id": "3"}}
    assert all(lake.read(path).count(b"\n") == 1 for path in lake.tree() if "part-" in path), "only headers stay"
    assert load(service, family, incremental=incremental)["rows"] == 0

    db.execute("TRUNCATE t; INSERT INTO t VALUES (5, 'e')")
    load(service, family, incremental=incremental)
    assert family.rows() == {"5": {"v": "e"}}


def test_the_log_gives_whole_rows_and_follows_a_filter(service, db, family):
    db.execute("""
        CREATE TABLE t (id int PRIMARY KEY, n int, body text); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t SELECT g, 0, repeat('z', 50000) FROM generate_series(1, 3) g
    """)
    request = {"incremental": {"method": "log"}, "where": "n < 5"}
    load(service, family, **request)
    db.execute("UPDATE t SET n = 1; UPDATE t SET id = 4 WHERE id = 2; UPDATE t SET n = 9 WHERE id = 3")
    load(service, family, **request)
    assert family.rows() == {key: {"n": "1", "body": "z" * 50000} for key in "14"}


def test_the_next_refresh_finishes_a_replace_that_was_cancelled(service, db, family, gateway):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')")
    family.put({"stale": {"v": "x"}})
    request = {"connection": "db", "table": "t", "hbase": family.options(), "incremental": {"method": "diff"}}
    fault = gateway.stall(rb"PUT /\S+/rows ")
    run = service.start_import(**request, mode="replace")
    fault.wait()
    service.post(f"{run}/cancel").ok(202)
    assert service.wait(run)["state"] == "cancelled"
    gateway.clear()
    service.run_import(**request)
    assert family.rows() == {"1": {"v": "a"}}


def test_a_family_that_was_emptied_is_loaded_again(service, db, family, hbase):
    db.execute("CREATE TABLE t (id serial PRIMARY KEY, v text); INSERT INTO t (v) VALUES ('a')")
    incremental = {"method": "append", "column": "id"}
    load(service, family, incremental=incremental)
    db.execute("INSERT INTO t (v) VALUES ('b')")
    assert load(service, family, incremental=incremental)["rows"] == 1
    for key in "12":
        assert hbase.call("DELETE", f"/{family.table}/{key}/{family.name}")[0] == 200
    load(service, family, incremental=incremental)
    assert family.rows() == {"1": {"v": "a"}, "2": {"v": "b"}}


TWO_ROWS = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"
DIFF = {"method": "diff"}


def test_a_refresh_that_removes_rows_has_its_family_to_itself(service, db, family):
    db.execute(f"{TWO_ROWS}; CREATE TABLE other (LIKE t INCLUDING ALL); INSERT INTO other VALUES (3, 'c')")
    load(service, family, "other")
    assert "has rows, and no position" in refusal(service, family, incremental=DIFF)
    assert list(family.rows()) == ["3"]

    load(service, family, incremental=DIFF, mode="replace")
    for incremental in (DIFF, {"method": "append", "column": "id"}):
        assert "no longer fits" in refusal(service, family, "other", incremental=incremental)
    assert list(family.rows()) == ["1", "2"]

    db.execute("DELETE FROM t")
    load(service, family, incremental=DIFF, mode="replace")
    assert family.rows() == {}


@pytest.mark.parametrize("incremental", [DIFF, {"method": "log"}, {"method": "append", "column": "id"}])
def test_a_plain_replace_drops_the_position(service, db, family, incremental):
    db.execute(TWO_ROWS)
    load(service, family, incremental=incremental)
    load(service, family, mode="replace", where="id = 1")
    if incremental["method"] == "append":
        load(service, family, incremental=incremental)
    else:
        assert "has rows, and no position" in refusal(service, family, incremental=incremental)
        load(service, family, incremental=incremental, mode="replace")
    assert family.rows() == {"1": {"v": "a"}, "2": {"v": "b"}}


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_plain_import_into_an_emptied_family_drops_the_position(service, db, hbase, family, mode):
    incremental = {"method": "append", "column": "id"}
    db.execute(TWO_ROWS)
    load(service, family, incremental=incremental)
    for key in family.rows():
        hbase.call("DELETE", f"/{family.table}/{key}/{family.name}")
    load(service, family, mode=mode, where="id = 1")
    load(service, family, incremental=incremental)
    assert family.rows() == {"1": {"v": "a"}, "2": {"v": "b"}}


@pytest.mark.parametrize("method", ["diff", "trigger", "log"])
def test_a_reload_removes_only_the_rows_of_its_table(service, db, family, method):
    db.execute(TWO_ROWS)
    if method == "trigger":
        service.post("/triggers/install", {"connection": "db", "table": "t"}).ok()
    incremental = {"method": method}
    load(service, family, incremental=incremental, mode="replace")
    family.put({"9": {"v": "theirs"}, "1": {"note": "theirs"}})
    db.execute("TRUNCATE t; ALTER TABLE t ADD n int; INSERT INTO t VALUES (1, 'new')")
    assert load(service, family, incremental=incremental)["tables"][0]["refresh"]["reloaded"]
    assert family.rows() == {"1": {"v": "new", "note": "theirs"}, "9": {"v": "theirs"}}

    load(service, family, incremental=incremental, mode="replace")
    assert family.hbase.rows(family.table, family.name) == {
        "1": {f"{family.name}:v": "new", f"{family.name}:_ladle": ""}
    }


@pytest.mark.parametrize(
    ("request_", "complaint"),
    [
        ({"incremental": {"method": "append", "column": "id"}}, 'whose "id" differs'),
        ({"incremental": {"method": "lastmodified", "column": "at"}}, 'whose "id" differs'),
        ({"incremental": DIFF}, "not the only one with its key"),
        ({"where": "id <> 1 OR NOT EXISTS (SELECT FROM t WHERE id = 3)"}, 'whose "id" differs'),
    ],
    ids=["append", "lastmodified", "diff", "where"],
)
def test_a_later_run_does_not_give_a_row_key_to_another_row(service, db, family, request_, complaint):
    db.execute(f"{TWO_ROWS}; ALTER TABLE t ADD at timestamptz DEFAULT now()")
    request = {"hbase": {"row_key": "v"}, **request_}
    load(service, family, **request)
    db.execute("UPDATE t SET at = now() WHERE id = 2")
    load(service, family, **request)
    db.execute("INSERT INTO t VALUES (3, 'a')")
    assert complaint in refusal(service, family, **request)
    assert family.rows()["a"]["id"] == "1"

    db.execute("DELETE FROM t WHERE id = 1")
    load(service, family, **request, mode="replace")
    assert {key: row["id"] for key, row in family.rows().items()} == {"a": "3", "b": "2"}


def test_each_gateway_of_the_command_line_has_its_own_position(db, family, hbase, gateway, tmp_path):
    db.execute(TWO_ROWS)
    flags = ["--connect", db.url, "--table", "t", "--hbase-table", family.table, "--column-family", family.name]
    flags += ["--incremental", "append", "--check-column", "id", "--json"]
    urls = [hbase.url, f"hbase://127.0.0.1:{gateway.port}", hbase.url]
    runs = [run_ladle("import", *flags, "--hbase-connect", url, cwd=tmp_path) for url in urls]
    assert [json.loads(run.stdout)["rows"] for run in runs] == [2, 2, 0]


@pytest.mark.parametrize("incremental", [DIFF, {"method": "append", "column": "id"}], ids=["diff", "append"])
def test_old_rows_get_the_values_of_a_new_column(service, db, family, incremental):
    db.execute(TWO_ROWS)
    load(service, family, incremental=incremental)
    db.execute("ALTER TABLE t ADD n int DEFAULT 7")
    load(service, family, incremental=incremental)
    assert family.rows() == {"1": {"v": "a", "n": "7"}, "2": {"v": "b", "n": "7"}}


def test_saved_jobs(service, db, family):
    db.execute(TWO_ROWS)
    request = {"connection": "db", "table": "t", "hbase": family.options()}
    service.put("/jobs/yearly", {"import": request, "schedule": "@yearly"}).ok(201)

    request["incremental"] = {"method": "log"}
    service.put("/jobs/live", {"import": request, "schedule": {"continuous": True, "flush_seconds": 1}}).ok(201)
    wait_until(lambda: list(family.rows()) == ["1", "2"], "the first run")
    db.execute("DELETE FROM t WHERE id = 1")
    wait_until(lambda: list(family.rows()) == ["2"], "the next run")
    service.post("/jobs/live/pause").ok()
    wait_until(lambda: service.delete("/jobs/live").status == 204, "the last run to end")
    assert db.rows("SELECT FROM pg_replication_slots WHERE database = current_database()") == []


def test_files_give_the_cells_and_the_key_of_their_table(service, db, family):
    db.execute(f"{TWO_ROWS}; ALTER TABLE t ADD b bytea DEFAULT '\\x00ff', ADD l int[] DEFAULT '{{1,NULL}}'")
    load(service, family)
    expected = family.rows()
    for name in ("avro", "parquet", "csv"):
        service.run_import(connection="db", table="t", target_dir=name, format=name)
        family.put({"1": {"v": "other"}, "9": {"v": "other"}})
        service.run_import(source=name, hbase=family.options(), mode="replace")
        assert family.rows() == expected


def test_large_cells_and_keys(service, db, family):
    db.execute("""
        CREATE TABLE t (k text PRIMARY KEY, v text); CREATE TABLE copy (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES ('a', repeat('x', 9000000)), (repeat('é', 16383) || 'z', 'the longest key')
    """)
    load(service, family)
    unload(service, family)
    assert_same_tables(db, "t", "copy")

    db.execute("INSERT INTO t VALUES ('b', repeat('x', 11000000))")
    assert f'"{family.name}:v" of the row "b" has 11000000 bytes' in refusal(service, family, where="k = 'b'")


def test_a_scan_that_meets_far_larger_rows_starts_again_with_smaller_pages(service, db, family, gateway):
    db.execute("""
        CREATE TABLE t (k text PRIMARY KEY, v text); CREATE TABLE copy (LIKE t INCLUDING ALL);
        INSERT INTO t SELECT 'a' || g, 'x' FROM generate_series(1, 300) g;
        INSERT INTO t SELECT 'b' || g, repeat('x', 100000) FROM generate_series(1, 100) g
    """)
    load(service, family)
    single_row = gateway.cut(rb"GET /\S+/scanner/\S+\?n=1&")
    unload(service, family)
    single_row.wait()
    assert_same_tables(db, "t", "copy")


def test_a_table_of_several_regions(service, db):
    db.execute("""
        CREATE TABLE t (k text PRIMARY KEY, v text, n int); CREATE TABLE copy (LIKE t INCLUDING ALL);
        INSERT INTO t SELECT head || tail, 'first', 1
        FROM unnest('{2,3,a,e,é,€}'::text[]) head, unnest('{"",0,z,é,€}'::text[]) tail
    """)
    request = {"connection": "db", "hbase": {"table": "divided", "family": "cf"}}
    service.run_import(**request, table="t")
    db.execute("UPDATE t SET v = NULL WHERE k LIKE '%z'; DELETE FROM t WHERE k LIKE '%0'")
    service.run_import(**request, table="t", mode="replace")
    assert service.run_export(**request, table="copy")["rows"] == 24
    assert_same_tables(db, "t", "copy")


def test_a_connection_that_is_not_writable_only_reads(start_service, service_options, db, family, hbase):
    service_options["connections"]["hb"] = {"url": hbase.url}
    service = start_service(**service_options)
    db.execute("CREATE TABLE copy (id int PRIMARY KEY, v text)")
    assert "hb is not writable" in refusal(service, family, "copy")
    family.put({"1": {"v": "a"}})
    assert unload(service, family)["rows"] == 1


def test_sqoops_flags(db, family, hbase, tmp_path):
    db.load_sample()
    db.execute("CREATE TABLE copy (LIKE emps INCLUDING ALL)")
    common = ["--connect", db.url, "--hbase-table", family.table, "--column-family", family.name]
    adds_key = ["-D", "sqoop.hbase.add.row.key=true"]
    done = run_ladle("import", *adds_key, *common, "--hbase-connect", hbase.url, "--table", "emps", "-z", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = family.rows()
    assert len(rows) == 14
    assert rows["7839"]["empno"] == "7839"

    env = {"LADLE_CONNECTION_HB": hbase.url}
    done = run_ladle("export", *common, "--table", "copy", "--json", cwd=tmp_path, env=env)
    assert json.loads(done.stdout)["rows"] == 14
    assert_same_tables(db, "emps", "copy")


def test_the_cells_are_those_that_sqoop_writes(service, db, hbase, shared_table, tmp_path):
    db.execute("""
        CREATE TABLE t (a int, b text, s text, n numeric(9, 2), f float4, d float8, t boolean, day date, at timestamp,
            z timestamptz, bytes bytea, PRIMARY KEY (a, b));
        INSERT INTO t VALUES (1, 'x', 'é, "q"', 1.5, 0.1, 1e21, true, '2024-02-29', '2024-02-29 13:14:15.25',
            '2024-02-29 13:14:15+02', '\\x00ff'), (2, 'y_z', '', -3, NULL, 2, false, NULL, '2001-01-01', NULL, NULL)
    """)
    ours, theirs = Family(hbase, shared_table), Family(hbase, shared_table)
    flags = ["--table", "t", "-m", "1", "--hbase-table", shared_table, "--hbase-row-key", "a,b", "--column-family"]
    Sqoop(tmp_path).run("import", *hbase.client_properties, *connect_flags(db.server, db.name), *flags, theirs.name)
    load(service, ours)
    assert ours.rows() == theirs.rows()

    db.execute("CREATE TABLE copy (LIKE t INCLUDING ALL)")
    unload(service, theirs)
    assert_same_tables(db, "t", "copy")


def test_the_manuals_examples(service, db, hbase):
    db.load_sample()
    db.execute("CREATE TABLE emps_copy (LIKE emps INCLUDING ALL)")
    first, refresh, back = ({**request, "connection": "db"} for request in requests_of("hbase"))
    service.run_import(**first)
    db.execute("UPDATE emps SET comm = NULL")
    service.run_import(**refresh)
    service.run_export(**back)
    assert_same_tables(db, "emps", "emps_copy")
