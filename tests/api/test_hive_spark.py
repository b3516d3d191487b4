"""A hive2:// connection to Spark's Thrift Server."""

import pytest

from cluster.spark_thrift import SparkThrift
from support.hive import HiveDatabase

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def spark_server():
    with SparkThrift() as server:
        yield server


@pytest.fixture
def hive(spark_server):
    with HiveDatabase(spark_server) as database:
        yield database


@pytest.fixture
def items(db):
    db.execute(r"""CREATE TABLE items (id int PRIMARY KEY, name text, shelf int);
                   INSERT INTO items VALUES (1, E'a\nb\001', 1), (2, NULL, 2), (3, 'c', NULL)""")
    return "SELECT id, name, shelf FROM items ORDER BY id"


def test_queries_and_the_catalog(service, hive):
    def query(sql):
        return service.post("/queries", {"connection": "hive", "sql": sql, "timeout_seconds": 0})

    values = "SELECT 1Y, CAST(0.1 AS float), 1.50BD, date '1000-01-01', unhex('00FF'), array(1, 2), NULL"
    assert query(values).ok()["rows"] == [[1, 0.1, "1.50", "1000-01-01", "\\x00ff", "[1,2]", None]]
    assert "nowhere" in query("SELECT * FROM nowhere").problem(404)
    query("CREATE VIEW v AS SELECT 1 AS n").ok()
    listed = service.get("/tables", params={"connection": "hive", "schema": hive.name}).ok()["tables"]
    assert [(table["name"], table["kind"]) for table in listed] == [("v", "view")]


@pytest.mark.parametrize(
    "fields",
    [{"format": "parquet", "partition_by": ["shelf"]}, {"format": "orc"}, {"format": "avro"}, {"format": "text"}],
    ids=lambda fields: fields["format"],
)
def test_a_table_is_made_kept_up_and_exported(service, db, hive, items, fields):
    request = {"table": "items", "hive": {}, "mode": "replace", **fields}
    assert service.run_import(**request)["tables"][0]["hive"]["created"]
    db.execute("ALTER TABLE items ADD grade int DEFAULT 7; UPDATE items SET shelf = 5 WHERE id = 2")
    assert service.run_import(**request)["tables"][0]["hive"]["columns_added"] == ["grade"]
    assert hive.rows(items) == db.rows(items)
    service.run_export(table="copy", create_table=True, hive={"table": "items", "read": "files"})
    assert db.rows(items.replace("items", "copy")) == db.rows(items)


def test_what_spark_cannot_do_is_refused_before_rows_move(service, lake, hive, items):
    assert "is to Spark" in service.failed_import(table="items", hive={"managed": True})
    dated = {"query": "SELECT current_date AS day", "format": "avro", "hive": {"table": "dated"}}
    assert "dates before 1582" in service.failed_import(**dated)
    hive.execute(f"CREATE EXTERNAL TABLE items (id smallint) STORED AS PARQUET LOCATION '{lake.root}/items'")
    assert 'column "id" is smallint' in service.failed_import(table="items", hive={}, mode="append")
    assert not lake.exists("items/_manifest.json")


def test_timestamps_pass_only_where_spark_does_not_shift_them(start_service, service_options, db, lake, hive):
    utc = {**hive.settings, "url": f"{hive.url}?spark.sql.session.timeZone=UTC"}
    service_options["connections"]["utc"] = utc
    service = start_service(**service_options)
    db.execute("CREATE TABLE t AS SELECT timestamp '2024-03-10 02:30' AS at")
    request = {"connection": "db", "table": "t"}
    assert "session is in the zone America/Los_Angeles" in service.failed_import(**request, hive={"connection": "hive"})
    assert "JVM is in the zone" in service.failed_import(**request, hive={"connection": "utc"}, format="orc")
    assert not lake.exists("t")

    service.run_import(**request, hive={"connection": "utc"})
    copy = {"connection": "db", "table": "copy", "create_table": True, "mode": "replace"}
    for read in ("files", "query"):
        assert "would shift" in service.failed_export(**copy, hive={"connection": "hive", "table": "t", "read": read})
        service.run_export(**copy, hive={"connection": "utc", "table": "t", "read": read})
        assert db.rows("TABLE copy") == db.rows("TABLE t")

    request = {"connection": "hive", "table": "t", "target_dir": "out"}
    assert "would shift" in service.failed_import(**request)
    service.run_import(**request, column_types={"at": "string"})
    assert lake.avro_rows("out") == [{"at": "2024-03-09 18:30:00"}]
