"""Parquet and ORC files that other programs wrote, exported to PostgreSQL."""

import datetime
import decimal
import json
import os
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pytest

from support.binary import run_ladle
from support.columnar import FORMATS, assert_exports_as, assorted_table, read_arrow, written_by_pyarrow

ASSORTED = assorted_table(2500)
DELTAS = {
    **dict.fromkeys(["id", "tiny", "outliers", "scattered", "falling", "day"], "DELTA_BINARY_PACKED"),
    **dict.fromkeys(["text", "wide"], "DELTA_BYTE_ARRAY"),
    **dict.fromkeys(["word", "bytes"], "DELTA_LENGTH_BYTE_ARRAY"),
}
SPLIT = dict.fromkeys(["id", "falling", "single", "double", "wide"], "BYTE_STREAM_SPLIT")
SMALL = {"row_group_size": 1000, "data_page_size": 700, "write_batch_size": 100}
VARIANTS = {
    "dictionary": ("parquet", {**SMALL, "dictionary_pagesize_limit": 2000, "write_page_checksum": True}),
    "plain-lz4": ("parquet", {"use_dictionary": False, "compression": "lz4", "store_decimal_as_integer": True}),
    "version-2": ("parquet", {**SMALL, "data_page_version": "2.0", "compression": "zstd"}),
    "deltas": ("parquet", {**SMALL, "use_dictionary": False, "column_encoding": DELTAS, "compression": "none"}),
    "split": ("parquet", {"use_dictionary": False, "column_encoding": SPLIT, "compression": "gzip"}),
    "int96": ("parquet", {"use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False}),
    "rle-1": ("orc", {"file_version": "0.11", "compression": "zlib", "dictionary_key_size_threshold": 0.5}),
    "rle-2": (
        "orc",
        {"compression": "lz4", "compression_strategy": "compression", "stripe_size": 1, "batch_size": 700},
    ),
    "dictionaries": ("orc", {"compression": "zstd", "dictionary_key_size_threshold": 1.0}),
    "uncompressed": ("orc", {}),
}
SAMPLES = sorted(
    f"{folder}/{path.name}"
    for folder in FORMATS
    for path in (Path(os.environ.get("LADLE_FORMAT_SAMPLES", "/nonexistent")) / folder).glob("*")
)
each_format = pytest.mark.parametrize("file_format", FORMATS)


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_of_pyarrow(service, db, lake, variant):
    file_format, options = VARIANTS[variant]
    lake.write("in/file", written_by_pyarrow(ASSORTED, file_format, **options))
    assert_exports_as(service, db, "in", ASSORTED)


def test_types_that_only_parquet_has(service, db, lake):
    table = pa.table(
        {
            **{f"u{bits}": pa.array([2**bits - 1], f"uint{bits}") for bits in (8, 16, 32, 64)},
            "half": pa.array([-1.5], pa.float32()).cast(pa.float16()),
            "millis": pa.array([datetime.time(1, 2, 3, 4000)], pa.time32("ms")),
            "instant": pa.array([-1], pa.timestamp("ms", "UTC")),
            "fixed": pa.array([b"abc"], pa.binary(3)),
            "nothing": pa.nulls(1),
        }
    )
    lake.write("in/file", written_by_pyarrow(table, "parquet"))
    service.run_export(table="t", source="in", create_table=True)
    instant = datetime.datetime(1969, 12, 31, 23, 59, 59, 999000, datetime.UTC)
    assert db.rows("TABLE t") == [
        (255, 65535, 2**32 - 1, 2**64 - 1, -1.5, datetime.time(1, 2, 3, 4000), instant, b"abc", None)
    ]


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_files_of_duckdb(service, db, lake, version):
    lake.mkdir("in")
    with duckdb.connect() as connection:
        connection.register("assorted", ASSORTED)
        connection.execute(f"COPY assorted TO '{lake.root}/in/file' (FORMAT parquet, PARQUET_VERSION {version})")
        connection.execute(f"""COPY (SELECT uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' u, '[1.10]'::json j,
            INTERVAL '14 months 3 days 4.5 seconds' i, 'b'::enum('a', 'b') e, date '-infinity' d,
            timestamp 'infinity' ts, time '24:00:00' t) TO '{lake.root}/own' (FORMAT parquet)""")
    assert_exports_as(service, db, "in", ASSORTED)
    db.execute("CREATE TABLE own (u uuid, j json, i interval, e text, d date, ts timestamp, t time)")
    service.run_export(table="own", source="own")
    assert db.value("SELECT own::text FROM own") == (
        '(a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,[1.10],"1 year 2 mons 3 days 00:00:04.5",b,-infinity,infinity,24:00:00)'
    )


@each_format
def test_nanoseconds_stop_the_run_or_arrive_as_text(service, db, lake, file_format):
    table = pa.table({"at": pa.array([0, 1_500_000_001], pa.timestamp("ns"))})
    lake.write("in/file", written_by_pyarrow(table, file_format))
    db.execute("CREATE TABLE t (at timestamp); CREATE TABLE texts (at text)")
    error = service.failed_export(table="t", source="in")
    assert all(part in error for part in ('"at"', "1970-01-01 00:00:01.500000001", "row 2", "allow_loss"))
    service.run_export(table="texts", source="in")
    assert db.rows("TABLE texts ORDER BY 1") == [("1970-01-01 00:00:00",), ("1970-01-01 00:00:01.500000001",)]
    service.run_export(table="t", source="in", allow_loss=True)
    assert db.value("SELECT max(at)::text FROM t") == "1970-01-01 00:00:01.5"


@each_format
def test_the_earliest_timestamps_are_not_taken_for_zero_dates(service, lake, file_format):
    table = pa.table({"at": pa.array([-(2**63) + 10**17], pa.timestamp("us"))})
    lake.write("in/file", written_by_pyarrow(table, file_format))
    error = service.failed_import(source="in", target_dir="out", format="csv")
    assert all(part in error for part in ('"at"', " seconds", "allow_loss"))


@pytest.mark.slow
def test_stripes_are_each_read_once(service, db, any_lake):
    ids = pa.array(range(1_000_000), pa.int32())
    table = pa.table({"id": ids, "s": ids.cast(pa.string())})
    content = written_by_pyarrow(table, "orc", stripe_size=2**20)
    assert pyarrow.orc.ORCFile(pa.BufferReader(content)).nstripes > 4
    any_lake.write("in/file.orc", content)
    db.execute("CREATE UNLOGGED TABLE t (id int, s text)")
    service.run_export(table="t", source="in", parallelism=4)
    assert db.rows("SELECT count(*), count(DISTINCT id) FROM t WHERE s = id::text") == [(10**6, 10**6)]


@each_format
def test_a_group_larger_than_the_read_buffers(service, db, lake, file_format):
    values = [f"{n:04}" * 5000 for n in range(800)]
    table = pa.table({"id": range(800), "a": values, "b": values[::-1]})
    options = {"compression": "none", "use_dictionary": False} if file_format == "parquet" else {}
    lake.write("in/file", written_by_pyarrow(table, file_format, **options))
    service.run_export(table="t", source="in", create_table=True)
    right = "a = repeat(to_char(id, 'FM0000'), 5000) AND b = repeat(to_char(799 - id, 'FM0000'), 5000)"
    assert db.value(f"SELECT count(DISTINCT id) FROM t WHERE {right}") == 800


def acid_delta():
    names = ("operation", "originalTransaction", "bucket", "rowId", "currentTransaction")
    return written_by_pyarrow(pa.table({**{name: [0] for name in names}, "row": [{"id": 1}]}), "orc")


def flipped_page():
    table = pa.table({"id": [0x0102030405060708]})
    content = written_by_pyarrow(table, "parquet", compression="none", write_page_checksum=True)
    return content.replace(bytes(range(8, 0, -1)), bytes(8), 1)


ONE_ROW = pa.table({"id": [1]})
REFUSED = {
    "Hive ACID": acid_delta,
    "Brotli": lambda: written_by_pyarrow(ONE_ROW, "parquet", compression="brotli"),
    "encryption": lambda: b"PARE" + written_by_pyarrow(ONE_ROW, "parquet")[4:-4] + b"PARE",
    "decimal(50,0)": lambda: written_by_pyarrow(
        pa.table({"id": pa.array([decimal.Decimal(1)], pa.decimal256(50, 0))}), "parquet"
    ),
    "checksum": flipped_page,
    "Parquet file does; it may be cut short": lambda: written_by_pyarrow(ONE_ROW, "parquet")[:-9],
    "ORC file does; it may be cut short": lambda: written_by_pyarrow(ONE_ROW, "orc")[:-9],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_file_and_the_cause(service, db, lake, cause):
    lake.write("in/the-file", REFUSED[cause]())
    db.execute("CREATE TABLE t (id text)")
    error = service.failed_export(table="t", source="in")
    assert cause in error
    assert "the-file" in error
    assert db.rows("TABLE t") == []


@each_format
def test_cat_shows_nested_values(tmp_path, file_format):
    (tmp_path / "file").write_bytes(written_by_pyarrow(ASSORTED.select(["id", "points"]).slice(2, 1), file_format))
    shown = run_ladle("cat", tmp_path / "file")
    assert json.loads(shown.stdout) == {"id": 2, "points": {"1": {"x": 2, "tags": ["a"]}, "-2": None}}, shown.stderr


def test_text_that_starts_like_orc_stays_text(service, db, lake):
    lake.write("in/people.csv", b"ORCID,name\n1,a\n")
    db.execute('CREATE TABLE t ("ORCID" int, name text)')
    service.run_export(table="t", source="in")
    assert db.rows("TABLE t") == [(1, "a")]


@pytest.mark.format_samples
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if "demo" in name else name for name in SAMPLES]
)
def test_public_samples(service, db, lake, format_samples, name):
    path = format_samples / name
    lake.write("in/file", path.read_bytes())
    if path.name == "TestOrcFile.testTimestamp.orc":
        # pyarrow cannot read a file whose top type is not a struct.
        error = service.failed_export(table="t", source="in", create_table=True)
        assert '"2003-01-01 00:00:00.000000222" in' in error
    elif path.name == "int96_from_spark.parquet":
        # Two values lie outside of pyarrow's nanoseconds; these are the microseconds that Spark was given.
        service.run_export(table="t", source="in", create_table=True)
        assert db.rows("SELECT (extract(epoch FROM a) * 1e6)::int8 FROM t ORDER BY 1") == [
            *((1704070800000000,), (1704141296123456,), (1735599600000000,), (253402225200000000,)),
            *((9089380393200000000,), (None,)),
        ]
    elif "demo" in path.name:
        # Two million rows are too many for Python's own loops.
        expected = read_arrow(path, "orc")
        service.run_export(table="t", source="in", create_table=True)
        with (
            db.connect() as connection,
            connection.cursor().copy("COPY (TABLE t ORDER BY 1) TO STDOUT CSV HEADER") as rows,
        ):
            text = pa.BufferReader(b"".join(map(bytes, rows)))
        options = pyarrow.csv.ConvertOptions(column_types=expected.schema)
        assert pyarrow.csv.read_csv(text, convert_options=options).equals(expected.sort_by("_col0"))
    else:
        assert_exports_as(service, db, "in", read_arrow(path, path.parent.name))
