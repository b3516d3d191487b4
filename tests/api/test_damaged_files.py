"""Files that break their format's rules, or pass a limit: the message names the file and the cause."""

import gzip
import json
import struct
import zlib
from pathlib import PurePath

import lz4.frame
import pyarrow as pa
import pytest

from support.avro_files import container, logical, long, record, sized
from support.columnar import written_by_pyarrow


def avro(kind, data=b"", count=1, **options):
    return container(json.dumps(record(v=kind)), (count, data), **options)


def columnar(file_format, values, old=b"", new=b"", **options):
    """An uncompressed file of the one column v, with the last `old` in it changed to `new`."""
    compression = "none" if file_format == "parquet" else "uncompressed"
    content = written_by_pyarrow(pa.table({"v": values}), file_format, **{"compression": compression, **options})
    assert old in content
    return new.join(content.rsplit(old, 1)) if old else content


def orc_type(kind, precision=0, scale=0):
    """A leaf in an ORC footer, as pyarrow writes it."""
    return bytes([0x08, kind, 0x20, 0, 0x28, precision, 0x30, scale])


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    return pa.array([value])


def text(data):
    return bytes([len(data)]) + data


def sequence_file(value_class=b"t", flags=b"\0\0", codec=b"", records=b""):
    classes = text(b"org.apache.hadoop.io.LongWritable") + text(value_class)
    return b"SEQ\x06" + classes + flags + (codec and text(codec)) + bytes(4) + bytes(range(16)) + records


def sequence_record(value):
    return struct.pack(">iiq", len(value) + 8, 8, 0) + value


SHORT, LONG, DECIMAL = 2, 4, 14
DEFLATE = b"org.apache.hadoop.io.compress.DefaultCodec"
MAP = {"type": "map", "values": "int"}

DAMAGED = {
    "record without fields": (lambda: avro({"type": "record", "name": "x"}), 'a record has no "fields"'),
    "field without name": (lambda: avro({"type": "record", "name": "x", "fields": [{}]}), 'a field has no "name"'),
    "enum of numbers": (lambda: avro({"type": "enum", "name": "e", "symbols": [1]}), '"symbols"'),
    "fixed without size": (lambda: avro({"type": "fixed", "name": "f"}), 'a fixed has no valid "size"'),
    "number in a union": (lambda: avro(["null", 7]), 'something has no "type"'),
    "unknown symbol": (lambda: avro({"type": "enum", "name": "e", "symbols": ["a"]}, long(1)), "damaged"),
    "int past 32 bits": (lambda: avro("int", long(2**40)), "int32 cannot hold"),
    "long past 64 bits": (lambda: avro("long", b"\xff" * 9 + b"\x7f"), "damaged"),
    "half a double": (lambda: avro("double", bytes(4)), "damaged"),
    "half a key": (lambda: avro(MAP, long(1) + long(9) + b"k"), "damaged"),
    "map without end": (lambda: avro(MAP, long(1) + sized(b"k") + long(1)), "damaged"),
    "negative count": (lambda: avro("int", long(1), count=-1), "damaged"),
    "avro block": (lambda: avro("int", b"\xff\xff\xff", codec="deflate"), "deflate"),
    "endless decimal": (lambda: avro(logical("bytes", "decimal", precision=99), sized(b"\x01" * 99999)), "digits"),
    "deep parquet": (lambda: columnar("parquet", nested(101), store_schema=False), "nested deeper than the limit"),
    "deep orc": (lambda: columnar("orc", nested(101)), "nested deeper than the limit"),
    "new orc type": (lambda: columnar("orc", [1], orc_type(LONG), orc_type(99)), "the ORC type 99"),
    "wide orc decimal": (lambda: columnar("orc", [1], orc_type(LONG), orc_type(DECIMAL, 50)), "decimal(50,0)"),
    "orc lzo": (lambda: columnar("orc", [1], b"\x10\x00\x18", b"\x10\x03\x18"), "LZO"),
    "new orc codec": (lambda: columnar("orc", [1], b"\x10\x00\x18", b"\x10\x63\x18"), "compression 99 is not known"),
    "hadoop's own values": (lambda: sequence_file(b"org.apache.hadoop.io.Text"), "org.apache.hadoop.io.Text"),
    "unknown codec": (lambda: sequence_file(flags=b"\1\0", codec=b"com.example.Lzo"), "its codec is com.example.Lzo"),
    "plain blocks": (lambda: sequence_file(flags=b"\0\1"), "header of a SequenceFile"),
    "packed record": (lambda: sequence_file(b"t", b"\1\0", DEFLATE, sequence_record(b"junk")), "damaged"),
    "half a gzip": (lambda: gzip.compress(b"v\n" + b"1\n" * 99)[:-9], "cut short"),
    "open header.csv": (lambda: b'"v\n1\n', "quote"),
    "too many columns": (lambda: b",".join([b"1"] * 40000) + b"\n", "columns"),
}


def test_an_export_names_the_file_and_the_cause(service, db, lake):
    db.execute("CREATE TABLE t (v text); INSERT INTO t VALUES ('kept')")
    wrong = {}
    for name, (content, cause) in DAMAGED.items():
        lake.write(f"{name}/the-file{PurePath(name).suffix}", content())
        reply = service.post("/exports?wait", {"table": "t", "source": name, "mode": "replace"})
        message = reply.json.get("detail", "")
        if not (400 <= reply.status < 500 and cause in message and "the-file" in message):
            wrong[name] = (reply.status, message)
    assert not wrong, "\n".join(map(str, wrong.items()))
    assert db.rows("TABLE t") == [("kept",)]


def unchecked_decimals(digits, precision, scale):
    data = pa.py_buffer(b"".join(number.to_bytes(16, "little", signed=True) for number in digits))
    return pa.Array.from_buffers(pa.decimal128(precision, scale), len(digits), [None, data])


# Each file has a sound row, and then one with a value that its own type cannot hold.
UNFIT = {
    "70000": lambda: columnar("orc", [1, 70000], orc_type(LONG), orc_type(SHORT)),
    "123.45": lambda: columnar("parquet", unchecked_decimals([1, 12345], 4, 2)),
    "more than 38 digits": lambda: columnar("parquet", unchecked_decimals([1, 10**38], 38, 0)),
    "90000.000000000 seconds": lambda: columnar("parquet", pa.array([0, 90_000_000], pa.int32()).view(pa.time32("ms"))),
    f"{10**15}.000000000 seconds": lambda: columnar("parquet", pa.array([0, 10**18], pa.timestamp("ms"))),
}


@pytest.mark.parametrize("shown", UNFIT)
def test_a_value_outside_its_own_type_is_refused_or_counted(service, lake, shown):
    lake.write("in/file", UNFIT[shown]())
    for message in (service.failed_import(source="in", target_dir="out"), service.get("/files/in?preview=5").problem()):
        assert shown in message and '"v"' in message and "row 2" in message
    assert not lake.exists("out")
    assert len(service.get("/files/in?preview=1").ok()["rows"]) == 1

    run = service.run_import(source="in", target_dir="out", allow_loss=True)
    assert run["tables"][0]["changed_values"] == {"v": 1}
    assert [row["v"] is None for row in lake.avro_rows("out")] == [False, True]


def test_a_key_that_is_not_utf8_is_refused(service, lake):
    lake.write("in/file", avro(MAP, long(1) + sized(b"\xe9") + long(7) + long(0)))
    assert "allow_loss" in service.failed_import(source="in", target_dir="out")
    service.run_import(source="in", target_dir="out", allow_loss=True)
    assert json.loads(lake.avro_rows("out")[0]["v"]) == {"\ufffd": 7}


UNION = pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([7, 0]), pa.array(["", "x"])])
SOUND = {
    "orc union": (lambda: columnar("orc", UNION), ["7", '"x"']),
    "parquet nulls": (lambda: columnar("parquet", pa.nulls(2)), [None, None]),
    "avro wrapped type": (lambda: avro({"type": {"type": "int"}}, long(7)), ["7"]),
    "avro block with size": (lambda: avro(MAP, long(-1) + long(3) + sized(b"k") + long(7) + long(0)), ['{"k":7}']),
    "record compression": (
        lambda: sequence_file(b"t", b"\1\0", DEFLATE, sequence_record(zlib.compress(b"\0" + text(b"x")))),
        ["x"],
    ),
    "lz4 frame": (lambda: lz4.frame.compress(b"x\n"), ["x"]),
}


@pytest.mark.parametrize("name", SOUND)
def test_rare_but_sound_files_are_read(service, db, lake, name):
    content, values = SOUND[name]
    lake.write("in/file", content())
    db.execute("CREATE TABLE t (v text)")
    service.run_export(table="t", source="in")
    assert [value for (value,) in db.rows("TABLE t")] == values
