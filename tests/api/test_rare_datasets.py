"""Directories and files that are sound but uncommon."""

import datetime as dt
import json

import pyarrow as pa
import pytest

from support.avro_files import record, written_by_fastavro
from support.columnar import written_by_pyarrow


def test_a_sequencefile_keeps_numbers_of_any_length(service, db, lake):
    db.execute("""CREATE TABLE t (n numeric); CREATE TABLE copy (LIKE t);
                  INSERT INTO t VALUES (0), (-0.050), (1e50), (-1e50 - 0.5), (1e-50), (NULL)""")
    request = {"table": "t", "format": "sequencefile", "types": "sqoop", "mode": "replace"}
    service.run_import(**request)
    service.run_export(table="copy", source="t")
    assert db.rows("SELECT n::text FROM copy ORDER BY 1") == db.rows("SELECT n::text FROM t ORDER BY 1")

    before = lake.files("t")
    db.execute("INSERT INTO t VALUES ('NaN')")
    assert '"NaN"' in service.failed_import(**request)
    assert lake.files("t") == before


def sqoop_parquet(millis):
    """Sqoop writes a date as a long, and its JDBC type in the Avro schema."""
    schema = {"type": "record", "name": "t", "fields": [{"name": "d", "type": ["null", "long"], "sqlType": "91"}]}
    table = pa.table({"d": [millis]}, metadata={"parquet.avro.schema": json.dumps(schema)})
    return written_by_pyarrow(table, "parquet")


def test_sqoops_parquet_dates_need_their_zone(service, db, lake):
    db.execute("CREATE TABLE t (d date)")
    lake.write("in/a.parquet", sqoop_parquet(int(dt.datetime(2024, 2, 28, 15, tzinfo=dt.UTC).timestamp()) * 1000))
    assert "text.time_zone" in service.failed_export(table="t", source="in", text={"time_zone": "UTC"})
    service.run_export(table="t", source="in", text={"time_zone": "Asia/Tokyo"})
    assert db.rows("TABLE t") == [(dt.date(2024, 2, 29),)]


@pytest.mark.parametrize("file_format", ["avro", "parquet", "csv"])
def test_an_empty_table_still_shows_its_columns(service, db, file_format):
    db.execute("CREATE TABLE t (id int, p int)")
    service.run_import(table="t", target_dir="plain", format=file_format)
    service.run_import(table="t", target_dir="parted", format=file_format, partition_by=["p"])
    service.run_import(source="parted", target_dir="converted")
    for path in ("plain", "parted", "converted"):
        preview = service.get(f"/files/{path}?preview=5").ok()
        assert ([column["name"] for column in preview["columns"]], preview["rows"]) == (["id", "p"], [])


def test_a_column_that_is_a_list_in_only_one_file_becomes_text(service, lake):
    lake.write("in/a.avro", written_by_fastavro(record(v="int"), [{"v": 1}]))
    lake.write("in/b.avro", written_by_fastavro(record(v={"type": "array", "items": "int"}), [{"v": [2, 3]}]))
    service.run_import(source="in", target_dir="out")
    assert lake.avro_rows("out") == [{"v": "1"}, {"v": "{2,3}"}]


def test_repeated_names_in_a_header_keep_their_columns(service, lake):
    lake.write("in.csv", "a,a_3,a,a\n1,2,3,4\n")
    service.run_import(source="in.csv", target_dir="out", source_text={"header": True})
    assert [list(row.values()) for row in lake.avro_rows("out")] == [[1, 2, 3, 4]]


def test_a_file_cannot_be_replaced_by_a_directory(service, lake):
    lake.write("out", "mine")
    assert "directory" in service.failed_import(query="SELECT 1 AS id", target_dir="out", mode="replace")
    assert lake.files() == {"out": b"mine"}
