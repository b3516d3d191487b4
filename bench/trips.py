"""The round trips: a shape goes from a database into a store and back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

SHAPES = ("ordinary", "narrow", "columns", "nulls", "arrays", "huge")

_TEXT_CODECS = ("none", "gzip", "zstd", "bzip2", "snappy", "deflate")
# The default first.
_CODECS = {
    "avro": ("snappy", "deflate", "zstd", "bzip2", "none"),
    "parquet": ("snappy", "zstd", "gzip", "none"),
    "orc": ("snappy", "zstd", "zlib", "none"),
    "csv": _TEXT_CODECS,
    "text": _TEXT_CODECS[:2],
    "jsonl": _TEXT_CODECS[:2],
    "sequencefile": ("snappy", "lz4", "deflate", "none"),
}


@dataclass(frozen=True)
class Trip:
    shape: str
    format: str = "avro"
    codec: str = "snappy"
    source: str = "postgresql"
    store: str = "local"
    times: float = 1  # the shape's usual size
    far: str = ""  # "database" or "store": which is 20 ms away
    direct: bool = False
    into: str = ""  # the format that the files are converted to on the way

    @property
    def words(self) -> list[str]:
        """What sets it apart from the default."""
        words = [
            self.shape,
            f"x{self.times:g}" if self.times != 1 else "",
            self.format,
            self.codec if self.codec != _CODECS[self.format][0] else "",
            f"to-{self.into}" if self.into else "",
            self.source if self.source != "postgresql" else "",
            self.store,
            f"far-{self.far}" if self.far else "",
            "direct" if self.direct else "",
        ]
        return [word for word in words if word]

    @property
    def directions(self) -> tuple[str, ...]:
        """Those that are timed. An export takes one table, and is the same whatever path the import took."""
        if self.into:
            return ("convert",)
        return ("import",) if self.direct or self.shape == "tables" else ("import", "export")

    @property
    def is_tiny(self) -> bool:
        return self.shape in ("tiny", "tables")

    @property
    def rounds(self) -> int:
        return 1 if self.times > 1 or (self.shape == "tables" and self.store != "local") else 2

    def name(self, direction: str) -> str:
        return " ".join([direction, *self.words])

    def as_format(self, file_format: str) -> "Trip":
        return replace(self, format=file_format, codec=_CODECS[file_format][0])


def all_trips() -> Iterator[Trip]:
    for shape in SHAPES:
        yield from map(Trip(shape).as_format, _CODECS)
        yield Trip(shape, direct=True)
        yield Trip(shape, times=10)
    yield from (Trip("tiny"), Trip("tables"), Trip("tables", "parquet"), Trip("tables", times=10))
    for file_format, codecs in _CODECS.items():
        yield from (Trip("ordinary", file_format, codec) for codec in codecs[1:])
    for first, second in (("csv", "parquet"), ("jsonl", "parquet"), ("parquet", "csv")):
        yield Trip("ordinary", into=second).as_format(first)
    for store in ("hdfs", "s3"):
        yield from (Trip(shape, store=store) for shape in ("tiny", "ordinary", "huge"))
        yield Trip("tables", store=store, times=0.1)
    for far, store in (("database", "local"), ("store", "hdfs")):
        yield from (Trip(shape, store=store, far=far) for shape in ("tiny", "ordinary"))
        yield Trip("tables", store=store, far=far, times=0.1)
    yield from (Trip(shape, source="mariadb") for shape in ("tiny", "tables", *SHAPES) if shape != "arrays")
    yield from (Trip(shape, source="mariadb", far="database") for shape in ("tiny", "ordinary"))
    yield from (Trip(shape, source="odbc", times=0.1) for shape in ("tables", "ordinary", "narrow", "nulls"))
