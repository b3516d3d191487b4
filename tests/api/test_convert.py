"""Imports whose source is files, and the rules for reading a directory."""

import pytest

from support.avro_files import record, written_by_fastavro
from support.docs import requests_of
from support.lake import LocalLake
from support.plain import fastavro_rows
from support.random_tables import every_type

ONE_ROW = written_by_fastavro(record(id="int"), [{"id": 1}])


@pytest.mark.parametrize("name", ["csv", "jsonl", "parquet", "orc"])
def test_every_type_converts_there_and_back(service, db, lake, name):
    # ORC refuses the last second before 1970.
    unheld = "1969-12-31" if name == "orc" else "\0"
    table = every_type(lambda kind: name != "csv" or not kind.is_list, lambda _, text: unheld not in text).create(db)
    service.run_import(table=table.name, target_dir="first")
    service.run_import(source="first", target_dir="other", format=name)
    service.run_import(source="other", target_dir="back")
    table.assert_rows(db, fastavro_rows(map(lake.read, lake.parts("back"))))


def test_instants_in_a_list_follow_the_time_zone(service, lake):
    lake.write("in.csv", "id;seen\n1;{1970-01-01 09:00:01,1970-01-01 00:00:02Z}\n")
    types = {"seen": "list<timestamptz>"}
    service.run_import(source="in.csv", target_dir="out", column_types=types, text={"time_zone": "Asia/Tokyo"})
    assert fastavro_rows(map(lake.read, lake.parts("out"))) == [(1, [1_000_000, 2_000_000])]


def test_untyped_files_get_types_that_change_nothing(service, lake):
    lake.write("in/a.csv", "id;zip;day\n1;00123;01/02/2024\n")
    lake.write("in/b.csv", "ZIP;id\n99;3000000000\n")
    assert "text.date_order" in service.failed_import(source="in", target_dir="out", column_types={"day": "date"})
    service.run_import(source="in", target_dir="out", text={"date_order": "dmy"})
    assert [column["type"] for column in lake.manifest("out")["columns"]] == ["int64", "string", "date"]
    assert fastavro_rows(map(lake.read, lake.parts("out"))) == [(1, "00123", 19754), (3000000000, "99", None)]

    service.run_import(source="in/a.csv", target_dir="strings", types="string")
    assert lake.avro_rows("strings") == [{"id": "1", "zip": "00123", "day": "01/02/2024"}]


def test_text_spells_the_output_when_that_has_delimiters(service, lake):
    lake.write("in.csv", "a,b\nZoë,2\n".encode("latin-1"))
    request = {"source": "in.csv", "target_dir": "out", "format": "csv", "text": {"delimiter": "|"}}
    assert "source_text.encoding" in service.failed_import(**request)
    service.run_import(**request, source_text={"encoding": "latin1"})
    assert lake.read(lake.parts("out")[0]).decode().split() == ["a|b", "Zoë|2"]


def test_small_files_are_merged_in_place(service, any_lake):
    for number in range(5):
        any_lake.write(f"t/{number}.avro", ONE_ROW)
    any_lake.write("t/empty", b"")
    any_lake.write("t/.0.avro.crc", b"hidden")
    service.run_import(source="t", target_dir="t", mode="replace")
    assert len(any_lake.parts("t")) == 1
    assert any_lake.avro_rows("t") == [{"id": 1}] * 5


def test_between_stores_without_a_database(start_service, lake, tmp_path):
    other = LocalLake(tmp_path / "other")
    other.write("a.avro", ONE_ROW)
    service = start_service(connections={}, stores={"lake": lake.settings, "other": other.settings})
    service.run_import(source="a.avro", source_store="other", store="lake", target_dir="out")
    assert lake.avro_rows("out") == [{"id": 1}]


def test_a_directory_must_match_its_manifest(service, db, lake):
    service.run_import(query="SELECT 1 AS id", target_dir="t")
    [part] = lake.parts("t")
    request = {"source": "t", "target_dir": "out"}

    lake.write("t/extra.avro", ONE_ROW)
    assert '"extra.avro" was added' in service.failed_import(**request)
    assert service.run_import(source="t/extra.avro", target_dir="alone")["rows"] == 1
    lake.delete("t/extra.avro")
    lake.write(part, ONE_ROW)
    assert "has another size" in service.failed_import(**request)
    lake.delete(part)
    assert "is missing" in service.failed_import(**request)


def test_bad_sources_are_refused(service, lake):
    lake.write("tables/a/part", ONE_ROW)
    lake.write("acid/delta_0000001_0000001/bucket_00000", ONE_ROW)
    lake.write("good/part", ONE_ROW)
    lake.mkdir("nothing")
    for request, cause in [
        ({"source": "absent"}, "absent"),
        ({"source": "../up"}, '".."'),
        ({"source": "tables"}, "column=value"),
        ({"source": "acid"}, "ACID"),
        ({"source": "nothing"}, "no file"),
        ({"source": "good", "where": "true"}, '"where" does not go with "source"'),
        ({"source": "good", "columns": ["di"]}, 'nearest is "id"'),
        ({"source": "good", "source_format": "xls"}, "xls"),
        ({"table": "t", "source_format": "csv"}, 'goes with "source"'),
    ]:
        assert cause in service.failed_import(**request, target_dir="out")


@pytest.mark.parametrize(("page", "rows"), [("formats", [14, 14]), ("partitions", [14, 5, 5])])
def test_documented_requests(service, db, page, rows):
    db.load_sample()
    service.run_import(table="emps")
    assert [service.run_import(**request)["rows"] for request in requests_of(page)] == rows
