"""Mistakes in an import: the message names the cause, and the store stays as it was."""

import json

import pytest

from support.avro_files import record, written_by_fastavro

TABLE = {"table": "t", "target_dir": "out"}
NOWHERE = {"time_zone": "Mars/Olympus"}

MISTAKES = [
    ([], "JSON object"),
    ({**TABLE, "columns": "id"}, "a list of one or more names"),
    ({**TABLE, "columns": [1]}, "a list of one or more names"),
    ({"tables": [1]}, "names or objects"),
    ({"tables": [{"tabel": "t"}]}, "tables[0].tabel"),
    ({"tables": [{"where": "true"}]}, '"tables"[0]'),
    ({**TABLE, "text": "x"}, "an object"),
    ({**TABLE, "column_types": {"id": 1}}, "whose values are strings"),
    ({**TABLE, "column_types": {"id": "decimal(39,0)"}}, "decimal(39,0)"),
    ({**TABLE, "column_types": {"id": "list<int32>"}}, "list<int32>"),
    ({**TABLE, "types": "oracle"}, '"types"'),
    ({**TABLE, "warehouse_dir": "w"}, "warehouse_dir"),
    ({**TABLE, "exclude_tables": ["u"]}, '"exclude_tables" goes with "tables"'),
    ({**TABLE, "target_dir": "d/" * 3000}, "bytes long"),
    *(
        ({**TABLE, "format": name, "types": "sqoop", "text": NOWHERE}, "Mars/Olympus")
        for name in ("avro", "sequencefile")
    ),
    ({**TABLE, "format": "csv", "text": {"encoding": "latin1"}}, "text.encoding"),
    ({"query": 'SELECT 1 AS "a,b"', "target_dir": "out", "format": "text", "text": {"header": True}}, '"a,b"'),
    ({"tables": [{"table": "t", "target_dir": "out"}, {"table": "u", "target_dir": "out"}]}, "would share"),
    ({"tables": [{"table": "t", "target_dir": "out"}, {"table": "u", "target_dir": "out/u"}]}, "out/u"),
    ({"source": "in.csv", "target_dir": "out", "columns": ["a", "A"]}, "twice"),
    ({"source": "in.csv", "target_dir": "out", "source_text": {"skip_lines": 9}}, "no file with columns"),
    ({"source": "odd.csv", "target_dir": "out", "source_text": {"encoding": "windows-1252"}}, "is not windows-1252"),
    ({"source": "odd.csv", "target_dir": "out", "source_text": {"header": True}}, "encoding"),
    ({"source": "in.csv", "target_dir": "out", "source_text": {"max_record_bytes": 1024}}, "max_record_bytes"),
    ({"source": "deep", "target_dir": "out"}, "directories deep"),
    ({"source": "twice.jsonl", "target_dir": "out"}, "line 1"),
]


def test_the_message_names_the_cause(service, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, '東京' AS s; CREATE TABLE u AS TABLE t")
    lake.write("in.csv", f"a,b\n1,2\n3,{'x' * 2000}\n")
    lake.write("odd.csv", b"a,\x81\n1,2\n")
    lake.write("twice.jsonl", '{"a":1,}\n')
    lake.write("deep/" + "k=1/" * 70 + "a.csv", "a\n1\n")
    before = lake.tree()
    replies = ((request, cause, service.post("/imports?wait", request)) for request, cause in MISTAKES)
    wrong = [
        f"{request}: {reply.status} {reply.json.get('detail')}"
        for request, cause, reply in replies
        if not 400 <= reply.status < 500 or cause not in reply.problem()
    ]
    assert not wrong, "\n".join(wrong)
    assert lake.tree() == before


@pytest.mark.parametrize(
    ("value", "wanted", "kept"),
    [
        ("0.5::float8", "float", 0.5),
        ("0.5::float4", "double", 0.5),
        ("7::int8", "decimal(3)", 7),
        ("'\\x000102030405060708090a0b0c0d0e0f'::bytea", "string", "\\x000102030405060708090a0b0c0d0e0f"),
    ],
)
def test_a_retyped_value_that_fits_is_kept(service, lake, value, wanted, kept):
    service.run_import(query=f"SELECT {value} AS v", target_dir="out", column_types={"v": wanted})
    assert lake.avro_rows("out") == [{"v": kept}]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        ("0.123456789012::float8", "float"),
        ("1e-60::float8", "decimal(9,2)"),
        ("'12345.678'::text", "decimal(4,2)"),
        ("'1e'::text", "decimal(4,2)"),
        ("'2024-01-01 00:00:00+01:x'::text", "timestamptz"),
        ("'9999999-01-01'::text", "date"),
        ("'{infinity}'::text", "list<date>"),
        ("'[{}]'::text", "list<int32>"),
    ],
)
def test_a_retyped_value_that_would_change_is_refused(service, lake, value, wanted):
    message = service.failed_import(query=f"SELECT {value} AS v", target_dir="out", column_types={"v": wanted})
    assert '"v"' in message and "allow_loss" in message
    assert lake.list() == []


def test_a_long_key_is_cut_between_characters(service, db):
    db.execute("CREATE TABLE t (k text PRIMARY KEY, n numeric(3))")
    db.execute("INSERT INTO t VALUES ('a' || repeat('東', 300), 'NaN')")
    assert "東..." in service.failed_import(table="t")


def test_rows_are_not_added_to_files_that_are_laid_out_differently(service, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 2 AS p")
    service.run_import(table="t", target_dir="hive", types="hive")
    lake.write("foreign/p=1/a.avro", written_by_fastavro(record(id=["null", "int"]), [{"id": 1}]))
    before = lake.files()
    assert "type profile hive" in service.failed_import(table="t", target_dir="hive", mode="append")
    assert "partitioned differently" in service.failed_import(table="t", target_dir="foreign", mode="append")
    assert lake.files() == before


def test_a_manifest_cannot_name_a_file_outside_its_directory(service, lake):
    service.run_import(query="SELECT 1 AS id", target_dir="in")
    manifest = lake.manifest("in")
    manifest["files"][0]["name"] = "../in/" + manifest["files"][0]["name"]
    lake.write("in/_manifest.json", json.dumps(manifest))
    assert "_manifest.json" in service.failed_import(source="in", target_dir="out")
