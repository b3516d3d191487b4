"""Tables come back from the lake as they left."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.pg_types import SPECIAL_VALUES
from support.plain import java_avro_rows
from support.random_tables import assert_same_tables, every_type, random_tables

TEXT_CODECS = ("none", "gzip", "zstd", "bzip2", "snappy", "deflate", "lz4")
CODECS = {
    "avro": ("none", "snappy", "deflate", "zstd", "bzip2"),
    "csv": TEXT_CODECS,
    "text": TEXT_CODECS,
    "jsonl": TEXT_CODECS,
    "parquet": ("none", "snappy", "gzip", "zstd"),
    "orc": ("none", "snappy", "zlib", "zstd"),
    "sequencefile": ("none", "snappy", "deflate", "gzip", "bzip2", "zstd", "lz4"),
}
# Without these, Hadoop's text cannot hold a delimiter or the word for NULL.
OPTIONS = {"text": {"text": {"escape": "\\", "null": "\\N"}}}
# These formats refuse some values of these kinds, unless the column is written as text.
AS_TEXT = {"orc": ("timestamp", "timestamptz"), "sequencefile": ("date", "time", "timestamp", "timestamptz")}


def round_trip(service, db, table, file_format, **options):
    table.create(db)
    options = {**OPTIONS.get(file_format, {}), **options}
    as_text = {column.name: "string" for column in table.columns if column.type.kind in AS_TEXT.get(file_format, ())}
    options["column_types"] = as_text or None
    service.run_import(table=table.name, target_dir="out", mode="replace", format=file_format, **options)
    table.create_empty(db, "the copy")
    service.run_export(table="the copy", source="out")
    assert_same_tables(db, table.name, "the copy")


@pytest.mark.parametrize("file_format", CODECS)
def test_every_type(service, db, file_format):
    table = every_type()
    round_trip(service, db, table, file_format)
    service.run_export(table="the copy", source="out", mode="upsert")
    assert_same_tables(db, table.name, "the copy")
    service.run_export(table="created", source="out", create_table=True)
    assert_same_tables(db, table.name, "created")


@pytest.mark.parametrize(
    "options",
    [{"format": "text"}, {"format": "jsonl"}, {"format": "parquet", "partition_by": ["g"]}],
    ids=["text", "jsonl", "partitioned"],
)
def test_an_empty_table_is_created_from_its_manifest_alone(service, db, options):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, g text)")
    service.run_import(table="t", **options)
    service.run_export(table="created", source="t", create_table=True)
    db.execute("INSERT INTO created VALUES (1, 'a')")
    assert db.dicts("SELECT * FROM created") == [{"k": 1, "g": "a"}]


def test_every_type_of_binary_copy(service, db):
    """One column of the server's text would send the whole table through text COPY."""
    known = ("text", "varchar", "char", "name", "mood", "tags")
    table = every_type(lambda pg_type: pg_type.kind != "string" or pg_type.label.removesuffix("_array") in known)
    round_trip(service, db, table, "avro")
    service.run_export(table="the copy", source="out", mode="upsert")
    assert_same_tables(db, table.name, "the copy")


def test_every_type_as_strings(service, db):
    round_trip(service, db, every_type(), "avro", types="string")


@pytest.mark.parametrize("file_format", CODECS)
@settings(max_examples=12)
@given(table=random_tables(), data=st.data())
def test_random_tables(service, db, file_format, table, data):
    round_trip(service, db, table, file_format, compression=data.draw(st.sampled_from(CODECS[file_format])))


@pytest.mark.slow
@pytest.mark.parametrize("file_format", CODECS)
def test_every_codec(service, db, file_format):
    for codec in CODECS[file_format]:
        round_trip(service, db, every_type(), file_format, compression=codec)


def test_special_values(service, db):
    # Ladle's timestamps end in the year 294247, 30 years before the server's.
    for kind, value in (case for case in SPECIAL_VALUES if not case[1].startswith("294276")):
        db.execute(f"DROP TABLE IF EXISTS t, copy; CREATE TABLE t AS SELECT '{value}'::{kind} v")
        db.execute("CREATE TABLE copy (LIKE t)")
        service.run_import(table="t", target_dir="out", mode="replace", types="string")
        service.run_export(table="copy", source="out")
        assert_same_tables(db, "t", "copy")


HARD_CASES = {
    "s30": ("avro", "ts timestamp PRIMARY KEY", "('2024-01-01 00:00:00.000001'), ('2024-01-01 00:00:00.000002')"),
    "s32": ("parquet", "d date, ts timestamp, tz timestamptz", "('2024-01-01', '2024-01-01', '2024-01-01')"),
    "s35": ("avro", "u uuid PRIMARY KEY, j jsonb, a int[]", """(gen_random_uuid(), '{"k":1}', '{1,NULL}')"""),
    "s38": ("parquet", '"unit price" int, _rev int, const int, "a#" int, "a%" int', "(1, 2, 3, 4, 5)"),
    "s38_avro": ("avro", '"unit price" int, _rev int, const int, "a#" int, "a%" int', "(1, 2, 3, 4, 5)"),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_case(db, service_options, start_service, case):
    file_format, columns, rows = HARD_CASES[case]
    db.execute(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES {rows}; CREATE TABLE copy (LIKE t INCLUDING ALL)")
    start_service(**service_options, env={"TZ": "UTC"}).run_import(table="t", target_dir="out", format=file_format)
    db.execute(f"ALTER DATABASE {db.name} SET timezone = 'America/Chicago'")
    start_service(**service_options, env={"TZ": "America/Chicago"}).run_export(table="copy", source="out")
    assert_same_tables(db, "t", "copy")


def test_large_values(service, db):
    db.execute("""CREATE TABLE t AS SELECT n, repeat('é', 3000000 * n) s, repeat('ab', 3000000)::bytea b
                  FROM generate_series(0, 2) n; CREATE TABLE copy (LIKE t)""")
    service.run_import(table="t", target_dir="out")
    for options in ({}, {"mode": "upsert", "key": "n"}):
        service.run_export(table="copy", source="out", **options)
        assert db.rows("SELECT count(*), count(t.n) FROM copy LEFT JOIN t USING (n, s, b)") == [(3, 3)]


def test_avro_samples(service, db, lake, format_samples):
    samples = sorted((format_samples / "avro").glob("*.avro"))
    assert samples
    for number, (sample, rows) in enumerate(zip(samples, java_avro_rows(samples), strict=True)):
        lake.write(sample.name, sample.read_bytes())
        service.run_export(table=f"t{number}", source=sample.name, create_table=True)
        assert rows and db.rows(f"TABLE t{number}") == rows, sample.name
