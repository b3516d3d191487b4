"""Imports that make and keep up a table in a real Hive, and exports from its tables."""

import shutil

import pytest

from cluster.postgres import Postgres
from cluster.proxy import Proxy

pytestmark = pytest.mark.slow


@pytest.fixture
def items(db):
    db.execute("""CREATE TABLE items (id int PRIMARY KEY, name text, shelf int, changed timestamptz DEFAULT now());
                  INSERT INTO items VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', NULL)""")
    return "SELECT id, name, shelf FROM items"


@pytest.fixture
def hive_proxy(hive, service_options):
    """Name it before `service`."""
    with Proxy(hive.server.port) as proxy:
        url = hive.url.replace(f":{hive.server.port}/", f":{proxy.port}/")
        service_options["connections"]["hive"] = {**hive.settings, "url": url}
        yield proxy


def registered(service, **request):
    return service.run_import(**{"table": "items", "hive": {}, **request})["tables"][0]["hive"]


def assert_same_rows(db, hive, query):
    assert sorted(hive.rows(query), key=str) == sorted(db.rows(query), key=str)


def test_a_new_table_is_external_with_comments_and_a_row_count(service, db, lake, hive, items):
    db.execute("COMMENT ON TABLE items IS 'What''s in ${stock}; é'; COMMENT ON COLUMN items.name IS 'as labelled'")
    assert registered(service)["created"]
    assert_same_rows(db, hive, items)
    assert ("name", "string", "as labelled") in hive.rows("DESCRIBE items")
    properties = hive.properties("items")
    assert (properties["EXTERNAL"], properties["numRows"]) == ("TRUE", "3")
    assert properties["comment"] == "What's in ${stock}; é"
    hive.execute("DROP TABLE items")
    assert lake.parts("items")[0].endswith(".parquet")


def test_a_new_table_takes_no_query(hive_proxy, service, hive, items):
    registered(service)
    assert not any(b"SELECT" in request for request in hive_proxy.requests)


def test_without_a_connection_the_script_makes_the_table(start_service, service_options, db, lake, hive, items):
    del service_options["connections"]["hive"]
    run = start_service(**service_options).run_import(table="items", hive={}, format="text", partition_by=["name"])
    assert "_hive.sql" in run["warnings"][0]
    hive.execute(*lake.read("items/_hive.sql").decode().split(";\n")[:-1])
    assert_same_rows(db, hive, items)


def test_partitions_come_and_go(service, db, hive, items):
    db.execute("UPDATE items SET name = 'a/b=c 100% é''' WHERE id = 1")
    request = {"partition_by": ["shelf", "name"], "mode": "replace"}
    assert registered(service, **request)["partitions_added"] == 3
    assert_same_rows(db, hive, items)
    assert registered(service, **request)["partitions_added"] == 0
    described = hive.rows("DESCRIBE FORMATTED items PARTITION (shelf=2, name='b')")
    assert ["", "numRows", "1"] in [[str(cell).strip() for cell in row] for row in described]

    hive.execute(f"ALTER TABLE items ADD PARTITION (shelf=9, name='z') LOCATION '{hive.server.directory}/elsewhere'")
    db.execute("UPDATE items SET shelf = 5")
    report = registered(service, **request)
    assert (report["partitions_added"], report["partitions_dropped"]) == (3, 3)
    assert len(hive.rows("SHOW PARTITIONS items")) == 4
    assert_same_rows(db, hive, items)


def test_many_partitions_take_few_statements(hive_proxy, service, db, hive):
    db.execute("CREATE TABLE items AS SELECT g AS id, g AS shelf FROM generate_series(1, 300) g")
    statements = hive_proxy.call(lambda: None, rb"ExecuteStatement", times=None)
    assert registered(service, partition_by=["shelf"])["partitions_added"] == 300
    assert statements.fired < 10
    assert hive.rows("SELECT id FROM items WHERE shelf = 277") == [(277,)]

    request = {"table": "copy", "create_table": True, "mode": "replace"}
    assert service.run_export(**request, hive={"table": "items", "read": "files"})["rows"] == 300
    hive.execute(f"ALTER TABLE items PARTITION (shelf=7) SET LOCATION 'file://{hive.server.directory}/nothing'")
    assert service.run_export(**request, hive={"table": "items"})["rows"] == 299


@pytest.mark.parametrize("format", ["parquet", "orc", "avro", "text"])
def test_columns_are_added_and_widened(service, db, hive, items, format):
    request = {"format": format, "incremental": {"method": "diff"}, "partition_by": ["name"]}
    registered(service, **request)
    db.execute('ALTER TABLE items ADD "Price" numeric(5,2) DEFAULT 1.25, ALTER shelf TYPE bigint')
    db.execute("UPDATE items SET shelf = 5000000000 WHERE id = 1")
    assert registered(service, **request)["columns_added"] == ["price"]
    assert_same_rows(db, hive, items)
    assert hive.rows("SELECT price FROM items") == [("1.25",)] * 3


@pytest.mark.parametrize(
    ("definition", "complaint"),
    [
        ("EXTERNAL TABLE items (id int) STORED AS PARQUET", "its files are in"),
        ("EXTERNAL TABLE items (id int) STORED AS ORC {location}", "its format is orc"),
        ("EXTERNAL TABLE items (id date) STORED AS PARQUET {location}", 'column "id" is date'),
        ("EXTERNAL TABLE items (name varchar(2)) STORED AS PARQUET {location}", "is varchar(2)"),
        ("EXTERNAL TABLE items (id int, other int) STORED AS PARQUET {location}", 'column "other"'),
        ("EXTERNAL TABLE items (id int) PARTITIONED BY (p int) STORED AS PARQUET {location}", "partitioned by (p int)"),
        ("TABLE items (id int) STORED AS ORC TBLPROPERTIES ('transactional'='true')", "it is managed"),
        ("VIEW items AS SELECT 1 AS id", "it is a view"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_before_rows_move(service, lake, hive, items, definition, complaint):
    hive.execute("CREATE " + definition.format(location=f"LOCATION '{lake.root}/items'"))
    assert complaint in service.failed_import(table="items", hive={}, mode="append")
    assert not lake.exists("items/_manifest.json")


def test_what_to_do_with_a_table_that_exists(service, db, lake, hive, items):
    location = f"LOCATION '{lake.root}/items'"
    hive.execute(f"CREATE EXTERNAL TABLE items (x int) {location} TBLPROPERTIES ('external.table.purge'='true')")
    request = {"table": "items", "mode": "replace"}
    assert "already has" in service.failed_import(**request, hive={"if_exists": "fail"})
    assert "would delete the files" in service.failed_import(**request, hive={"if_exists": "recreate"})
    hive.execute("ALTER TABLE items SET TBLPROPERTIES ('external.table.purge'='false')")
    assert registered(service, **request, hive={"if_exists": "recreate"})["created"]
    assert_same_rows(db, hive, items)
    assert "nowhere" in service.failed_import(**request, hive={"database": "nowhere"})


@pytest.mark.parametrize("method", ["append", "lastmodified", "diff", "trigger"])
def test_s12_a_refresh_keeps_one_row_per_key(service, db, hive, items, method):
    column = {"append": {"column": "id"}, "lastmodified": {"column": "changed"}}.get(method, {})
    if method == "trigger":
        service.post("/triggers/install", {"connection": "db", "table": "items"}).ok()
    registered(service, incremental={"method": method, **column})
    db.execute("INSERT INTO items VALUES (4, 'd', 1)")
    if method != "append":
        db.execute("UPDATE items SET name = 'new', changed = now() WHERE id = 2")
    assert not registered(service, incremental={"method": method, **column})["created"]
    assert_same_rows(db, hive, items)
    assert hive.properties("items")["numRows"] == "4"


def test_a_query_and_many_tables(service, db, hive, items):
    db.execute('CREATE TABLE empty (id int); CREATE TABLE "Items" (id int)')
    assert "would both be" in service.failed_import(tables=["*"], hive={})
    service.run_import(tables=["items", "empty", {"query": "SELECT 7 AS n", "target_dir": "seven"}], hive={})
    service.run_import(query="SELECT 8 AS n", hive={"table": f"{hive.name}.eight"})
    assert [hive.rows(f"SELECT * FROM {table}") for table in ("empty", "seven", "eight")] == [[], [(7,)], [(8,)]]


@pytest.mark.parametrize("partitions", [{}, {"partition_by": ["shelf"]}], ids=["whole", "partitioned"])
def test_a_managed_table_is_merged_from_its_landing_directory(service, db, hive, items, partitions):
    request = {"hive": {"managed": True}, "incremental": {"method": "diff"}, **partitions}
    assert registered(service, **request)["load"] == "overwrite"
    assert registered(service, **request)["load"] == "nothing"
    db.execute("DELETE FROM items WHERE id = 1; UPDATE items SET shelf = 7 WHERE id = 2")
    db.execute("UPDATE items SET name = NULL WHERE id = 3; INSERT INTO items VALUES (4, 'd', 2)")
    assert registered(service, **request)["load"] == "merge"
    assert_same_rows(db, hive, items)
    db.execute("DELETE FROM items WHERE shelf IS NULL")
    assert registered(service, hive={"managed": True}, mode="replace", **partitions)["load"] == "overwrite"
    assert_same_rows(db, hive, items)


def test_rows_are_added_to_a_managed_table_once(hive_proxy, service, db, hive, items):
    hive.execute("CREATE TABLE items (name string, id bigint) STORED AS ORC TBLPROPERTIES ('transactional'='true')")
    hive.execute("INSERT INTO items VALUES ('theirs', 0)")
    request = {"hive": {"managed": True}, "columns": ["id", "name"]}
    assert "did not come from" in service.failed_import(table="items", mode="append", **request)
    registered(service, mode="replace", **request)
    assert registered(service, mode="append", where="id = 1", **request)["load"] == "insert"

    hive_proxy.cut(rb"SET TBLPROPERTIES.*ladle\.run")
    assert registered(service, mode="append", where="id = 2", **request)["load"] == "overwrite"
    assert sorted(hive.rows("SELECT id, name FROM items")) == [(1, "a"), (1, "a"), (2, "b"), (2, "b"), (3, "c")]


def test_a_managed_table_loses_no_rows_unasked(service, lake, hive, items):
    request = {"table": "items", "hive": {"managed": True}, "columns": ["id"], "mode": "append"}
    registered(service, **request)
    hive.execute("INSERT INTO items VALUES (9)")
    assert "was written to" in service.failed_import(**request)
    hive.execute("ALTER TABLE items UNSET TBLPROPERTIES ('ladle.fingerprint')")
    assert "was written to" in service.failed_import(**request)
    shutil.rmtree(f"{lake.root}/items")
    assert "which has gone" in service.failed_import(**request)
    assert sorted(hive.rows("SELECT id FROM items")) == [(1,), (2,), (3,), (9,)]


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("default", "UPDATE items SET id = 9 WHERE id = 3"),
        ("insert_only", "INSERT OVERWRITE TABLE items VALUES (1), (2), (9)"),
    ],
    ids=["update", "overwrite"],
)
def test_a_change_that_keeps_a_managed_tables_row_count_is_not_undone(hive_proxy, service, hive, items, kind, change):
    properties = f"'transactional'='true', 'transactional_properties'='{kind}'"
    hive.execute(f"CREATE TABLE items (id int) STORED AS ORC TBLPROPERTIES ({properties})")
    request = {"table": "items", "hive": {"managed": True}, "columns": ["id"], "mode": "append"}
    registered(service, **request)

    after_the_first_check = hive_proxy.stall(rb"UPDATE STATISTICS")
    run = service.start_import(**request)
    after_the_first_check.wait()
    hive.execute(change)
    after_the_first_check.release()
    assert "was written to" in str(service.wait(run)["error"])
    assert "was written to" in service.failed_import(**request)
    assert sorted(hive.rows("SELECT id FROM items")) == [(1,), (2,), (9,)]
    assert registered(service, **{**request, "mode": "replace"})["load"] == "overwrite"


def test_a_managed_table_that_was_filled_during_the_import_keeps_its_rows(hive_proxy, service, hive, items):
    fault = hive_proxy.cut(rb"CREATE EXTERNAL", call=service.kill)
    run = service.start_import(table="items", columns=["id"], hive={"managed": True})
    fault.wait()
    hive.execute("CREATE TABLE items (id int) STORED AS ORC TBLPROPERTIES ('transactional'='true')")
    hive.execute("INSERT INTO items VALUES (9)")
    assert "did not come from" in str(service.restart().wait(run)["error"])
    assert hive.rows("SELECT id FROM items") == [(9,)]


def test_recreate_drops_no_table_that_is_only_named_like_the_landing_table(service, hive, items):
    request = {"table": "items", "hive": {"managed": True, "if_exists": "recreate"}, "mode": "replace"}
    hive.execute("CREATE TABLE items_landing (theirs int)")
    assert "did not make" in service.failed_import(**request)
    assert hive.columns("items_landing") == {"theirs": "int"}
    hive.execute("DROP TABLE items_landing")
    assert registered(service, **request)["created"] and registered(service, **request, where="false")["created"]


def test_a_restart_registers_what_was_published(hive_proxy, service, db, hive, items):
    fault = hive_proxy.cut(rb"CREATE EXTERNAL", call=service.kill)
    run = service.start_import(table="items", hive={})
    fault.wait()
    assert service.restart().wait(run)["state"] == "succeeded"
    assert_same_rows(db, hive, items)


def test_the_next_run_registers_what_was_published(hive_proxy, service, db, hive, items):
    hive_proxy.cut(rb"CREATE EXTERNAL", times=None)
    assert "the rows are in items" in service.failed_import(table="items", hive={})
    hive_proxy.clear()
    assert "now shows the rows" in service.failed_import(table="items", hive={})
    assert_same_rows(db, hive, items)


def test_a_table_on_hdfs(start_service, service_options, db, hdfs, hdfs_lake, hive, items):
    # This Hive's own file system is the local one, where it would make the directory.
    blind = f"{hive.url};store.lake={hive.server.directory}/not-hdfs"
    service_options["connections"]["blind"] = {**hive.settings, "url": blind}
    service_options["connections"]["hive"] = {
        **hive.settings,
        "url": f"{hive.url};store.lake={hdfs.rpc_url}{hdfs_lake.root}",
    }
    service = start_service(**service_options)
    assert "finds no rows" in service.failed_import(table="items", hive={"connection": "blind"})
    registered(service, mode="replace", hive={"connection": "hive"}, partition_by=["shelf"])
    assert_same_rows(db, hive, items)
    source = {"connection": "hive", "table": "items", "read": "files"}
    assert service.run_export(table="copy", create_table=True, hive=source)["rows"] == 3


def test_an_export_takes_delimiters_and_partitions_from_hive(service, db, lake, hive):
    lake.write("t/day=2024-01-31/000000_0", b"one\\|two|1\nNIL|2\n")
    lake.write("t/day=2024-02-01/000000_0", b"not registered|3\n")
    lake.write("elsewhere/000000_0", b"moved|4\n")
    hive.execute(
        "CREATE EXTERNAL TABLE t (name string, id int) PARTITIONED BY (day date) ROW FORMAT DELIMITED "
        f"FIELDS TERMINATED BY '|' ESCAPED BY '\\\\' NULL DEFINED AS 'NIL' LOCATION '{lake.root}/t'",
        "ALTER TABLE t ADD PARTITION (day='2024-01-31')",
    )
    db.execute("CREATE TABLE copy (day date, id int, name text)")

    def exported(**source):
        service.run_export(table="copy", mode="replace", hive={"table": "t", **source})
        return db.rows("SELECT id, name, day::text FROM copy ORDER BY id")

    january = [(1, "one|two", "2024-01-31"), (2, None, "2024-01-31")]
    assert "none of its partitions" in service.failed_export(table="copy", hive={"table": "t", "read": "files"})
    assert exported() == january
    hive.execute("ALTER TABLE t ADD PARTITION (day='2024-02-01')")
    assert exported(read="files") == [*january, (3, "not registered", "2024-02-01")]
    hive.execute(f"ALTER TABLE t PARTITION (day='2024-02-01') SET LOCATION 'file://{lake.root}/elsewhere'")
    assert exported() == [*january, (4, "moved", "2024-02-01")]
    assert exported(where="id < 3") == january
    assert "no table" in service.failed_export(table="copy", hive={"table": "missing"})


@pytest.mark.parametrize("managed", [False, True])
def test_the_null_of_a_partition_is_exported_by_a_query_as_null(service, db, hive, items, managed):
    db.execute("UPDATE items SET name = NULL WHERE id = 1")
    registered(service, partition_by=["name"], hive={"managed": managed})
    service.run_export(table="copy", create_table=True, hive={"table": "items", "read": "query"})
    assert db.rows("SELECT id, name FROM copy ORDER BY id") == [(1, None), (2, "b"), (3, "c")]


def test_the_null_of_a_partition_is_imported_as_null_or_stops_the_run(service, lake, hive):
    marker = "__HIVE_DEFAULT_PARTITION__"
    lake.write(f"t/s={marker}/v={marker}/c={marker}/000000_0", f"{marker}\n")
    hive.execute(
        f"CREATE EXTERNAL TABLE t (own string) PARTITIONED BY (s string, v varchar(5), c char(30)) "
        f"LOCATION '{lake.root}/t'",
        "MSCK REPAIR TABLE t",
        "CREATE VIEW seen AS SELECT s FROM t",
    )
    request = {"connection": "hive", "target_dir": "out", "mode": "replace"}
    service.run_import(**request, table="t")
    assert lake.avro_rows("out") == [{"own": marker, "s": None, "v": None, "c": None}]
    for source in ({"table": "seen"}, {"query": "SELECT s FROM t"}):
        assert "NULL of a partition column" in service.failed_import(**request, **source)
        service.run_import(**request, **source, allow_loss=["s"])
        assert lake.avro_rows("out") == [{"s": None}]


@pytest.mark.parametrize("managed", [False, True])
def test_the_log_method_keeps_a_table_current(start_service, service_options, new_db, cleanup, hive, managed):
    db = new_db(cleanup.enter_context(Postgres({"wal_level": "logical"})))
    db.execute("CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'a'), (2, 'b')")
    service_options["connections"]["db"] = {"url": db.url, "writable": True}
    service = start_service(**service_options)
    request = {"incremental": {"method": "log"}, "hive": {"managed": managed}}
    registered(service, **request)
    db.execute("DELETE FROM items WHERE id = 1; UPDATE items SET name = 'new'; INSERT INTO items VALUES (3, 'c')")
    registered(service, **request)
    assert_same_rows(db, hive, "SELECT * FROM items")
    service.stop()
    db.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
