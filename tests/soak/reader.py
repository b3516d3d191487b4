"""Reads a directory in any format, without Ladle."""

import bz2
import csv
import gzip
import io
import json
import re
import struct
import zlib
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

from soak.tables import Row

CODECS = {
    "avro": ("snappy", "deflate", "zstd", "bzip2", "none"),
    "parquet": ("snappy", "zstd", "gzip", "none"),
    "orc": ("snappy", "zstd", "zlib", "none"),
    "csv": ("none", "gzip", "bzip2", "zstd"),
    "text": ("none", "gzip"),
    "jsonl": ("none", "gzip", "zstd"),
    "sequencefile": ("none",),
}
# Python's reader cannot tell an empty field from "".
TEXT_OPTIONS = {"csv": {"null": "NULL"}, "text": {"delimiter": "|", "null": "NULL"}}
_UNPACK = {
    "none": bytes,
    "gzip": gzip.decompress,
    "bzip2": bz2.decompress,
    "zstd": lambda data: pa.input_stream(pa.py_buffer(data), compression="zstd").read(),
}


def layout(name, random):
    """The fields of a request that writes this format."""
    text = {"text": TEXT_OPTIONS[name]} if name in TEXT_OPTIONS else {}
    return {"format": name, "compression": random.choice(CODECS[name]), **text}


def read(lake, path):
    """The rows of the files that Hadoop would read, which must be those of the manifest. None without a directory."""
    if not lake.exists(path):
        return None
    manifest = lake.manifest(path)
    files = {part.removeprefix(f"{path}/"): lake.read(part) for part in lake.parts(path) if not part.endswith("/")}
    listed = [file for file in manifest["files"] if not file["name"].startswith("_")]
    sizes = {name: len(data) for name, data in files.items()}
    assert sizes == {file["name"]: file["bytes"] for file in listed}, f"{path} has {sizes}, not {listed}"
    rows = []
    for file in listed:
        data = files[file["name"]]
        assert int(file["checksum"].rpartition(":")[2], 16) == zlib.crc32(data), f"{path}: checksum of {file}"
        partition = dict(re.findall(r"(\w+)=(\w+)/", file["name"]))
        columns = [name for name in (*Row._fields, "changed") if name not in partition]
        rows += [_row({**record, **partition}) for record in _records(manifest, data, columns)]
    assert len(rows) == manifest["rows"], f"{path} has {len(rows)} rows, and its manifest says {manifest['rows']}"
    return rows


def _row(record):
    note = record.get("note")
    numbers = (int(record[name]) for name in ("id", "bucket", "version"))
    return Row(*numbers, Decimal(record["amount"]), None if note == "NULL" else note)


def _records(manifest, data, columns):
    match manifest["format"]:
        case "avro":
            return fastavro.reader(io.BytesIO(data))
        case "parquet":
            return _arrow(pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read(use_threads=False))
        case "orc":
            return _arrow(pyarrow.orc.ORCFile(pa.BufferReader(data)).read())
        case "sequencefile":
            return _sqoop_records(data, columns)
    lines = _UNPACK[manifest["compression"]](data).decode().splitlines()
    match manifest["format"]:
        case "jsonl":
            return [json.loads(line, parse_float=Decimal) for line in lines]
        case "csv":
            return csv.DictReader(lines)
    return [dict(zip(columns, line.split("|"), strict=True)) for line in lines]


def _arrow(table):
    return table.select([name for name in table.column_names if name in Row._fields]).to_pylist()


def _sqoop_records(data, columns):
    stream = io.BytesIO(data)

    def take(pattern):
        return struct.unpack(f">{pattern}", stream.read(struct.calcsize(f">{pattern}")))

    def text():
        [length] = take("b")
        return stream.read(length if length >= 0 else int.from_bytes(stream.read(-112 - length))).decode()

    def decimal():
        scale, _, digits = take("i?q")
        return Decimal(digits).scaleb(-scale)

    readers = {"id": lambda: take("q")[0], "amount": decimal, "note": text, "changed": lambda: take("qi")}
    assert stream.read(4) == b"SEQ\6"
    _classes = text(), text()
    for _ in range(2 * take("??i")[2]):
        text()
    marker = stream.read(16)
    while stream.tell() < len(data):
        if take("i")[0] == -1:
            assert stream.read(16) == marker
            continue
        stream.read(take("i")[0])
        yield {name: None if take("?")[0] else readers.get(name, lambda: take("i")[0])() for name in columns}
