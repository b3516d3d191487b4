"""What can be measured, and in which order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

FULL_ROWS = 6_000_000
CONNECTIONS = 2
TABLES = ("lineitem", "events", "wide")
# These stand in the place of a table, for a part of lineitem in MariaDB.
IN_MARIADB = ("mariadb", "odbc")
COLUMNAR = ("parquet", "orc")
NATIVE_PEERS = ("duckdb", "adbc", "connectorx")
PARQUET_PEERS = (*NATIVE_PEERS, "spark")

_LOG_READERS = {"postgresql": "pg_recvlogical", "binlog": "mariadb-binlog"}

# The tools that show what the database or HDFS alone allows.
FLOORS = ("drain", *_LOG_READERS.values(), "psql", "load-data", "curl")

_AREAS = {
    "Change capture": {"capture"},
    "MariaDB and ODBC": {*IN_MARIADB},
    "Direct mode": {"direct"},
    "Hive": {"hive"},
    "HBase": {"hbase"},
    "Streams": {"stream"},
    "S3": {"s3", "twin"},
    "YARN": {"yarn"},
}


@dataclass(frozen=True)
class Case:
    action: str  # import, export, upload, download, refresh or serve
    table: str
    format: str
    store: str
    tool: str
    variant: str = ""

    @property
    def words(self) -> list[str]:
        words = [self.action, self.table, self.format, self.store, self.tool, self.variant]
        return [word for word in words if word]

    def __str__(self) -> str:
        return " ".join(self.words)

    @property
    def area(self) -> str:
        """The cases of one area take turns, and are compared."""
        return next((area for area, words in _AREAS.items() if words & set(self.words)), "PostgreSQL and HDFS")

    @property
    def is_ladle(self) -> bool:
        return self.tool.startswith("ladle")

    @property
    def rounds(self) -> int:
        once = (
            self.variant == "tenth"
            or self.table == "partitions"
            or self.action == "serve"
            or not (self.is_ladle or self.tool in FLOORS)
        )
        return 1 if once else 2 if self.action in ("export", "hbase") else 3

    @property
    def floor(self) -> "Case | None":
        """What this case is first of all compared with."""
        if not self.is_ladle or self.table == "sample" or self.action == "serve":
            return None
        if self.variant in ("tenth", "idle", "idle-unchecked", "yarn", "twin"):
            return None
        if self.store == "s3":
            return replace(self, store="hdfs", variant="twin")
        if self.action == "hive":
            return replace(self, variant="unregistered") if self.table == "lineitem" and not self.variant else None
        if self.action == "hbase":
            return self.by("curl")
        if self.action == "capture":
            return Case("capture", self.table, "", "", _LOG_READERS[self.table])
        if self.action == "refresh":
            return replace(self, action="import", variant="")
        if self.action == "import":
            return Case("import", self.table, "", "", "drain", "direct" if self.variant == "direct" else "")
        loader = "load-data" if self.table in IN_MARIADB else "psql"
        return Case("export", self.table, "", "", loader) if self.action == "export" else self.by("curl")

    def by(self, tool: str) -> "Case":
        return replace(self, tool=tool)


def all_cases() -> Iterator[Case]:
    for tool in ("ladle", "ladle-cli"):
        yield Case("import", "sample", "avro", "local", tool)
    for table in TABLES:
        yield from _imports(table)
    yield Case("export", "lineitem", "", "", "psql")
    for file_format in ("avro", *COLUMNAR):
        yield Case("export", "lineitem", file_format, "local", "ladle")
    for tool in ("ladle", "ladle-nonatomic", "sqoop", "sqoop-direct"):
        yield Case("export", "lineitem", "text", "hdfs", tool)
    yield from _direct()
    yield from _in_mariadb()
    for table, variant in (("lineitem", "unregistered"), ("lineitem", ""), ("partitions", "")):
        yield Case("hive", table, "parquet", "local", "ladle", variant)
    for tool in ("curl", "ladle", "sqoop"):
        yield Case("hbase", "lineitem", "", "", tool)
    for log, reader in _LOG_READERS.items():
        yield Case("capture", log, "avro", "local", "ladle")
        for tool in (reader, "debezium"):
            yield Case("capture", log, "", "", tool)
    for action in ("upload", "download"):
        for tool in ("curl", "ladle"):
            yield Case(action, "lineitem", "", "hdfs", tool)
    for variant in ("idle", "append", "recent", "scattered", "idle-unchecked", "append-unchecked"):
        yield Case("refresh", "lineitem", "avro", "local", "ladle", variant)
    for variant in ("status", "crowd", "history", "soak"):
        yield Case("serve", "", "", "", "ladle", variant)
    for variant in ("json", "lines"):
        yield Case("serve", "stream", "parquet", "local", "ladle", variant)
    for table in ("sample", "lineitem"):
        yield Case("import", table, "avro", "hdfs", "ladle", "yarn")


def _imports(table: str) -> Iterator[Case]:
    yield Case("import", table, "", "", "drain")
    for file_format in ("avro", *COLUMNAR):
        yield Case("import", table, file_format, "local", "ladle")
        yield Case("import", table, file_format, "local", "ladle", "tenth")
    for tool in (*PARQUET_PEERS, "duckdb-rewrite"):
        yield Case("import", table, "parquet", "local", tool)
    yield Case("import", table, "orc", "local", "spark")
    if table == "lineitem":
        yield Case("import", table, "avro", "local", "ladle-cli")
        for file_format in ("csv", "text"):
            yield Case("import", table, file_format, "local", "ladle")
        for tool in ("ladle", "sqoop", "spark"):
            yield Case("import", table, "avro", "hdfs", tool)
        yield Case("import", table, "avro", "hdfs", "ladle", "twin")
        for variant in ("", "append"):
            yield Case("import", table, "avro", "s3", "ladle", variant)
        for tool in ("ladle", "sqoop", "sqoop-direct"):
            yield Case("import", table, "text", "hdfs", tool)


def _direct() -> Iterator[Case]:
    for table in ("lineitem", "wide"):
        yield Case("import", table, "", "", "drain", "direct")
        yield Case("import", table, "avro", "local", "ladle", "direct")
        for tool in ("ladle", *NATIVE_PEERS):
            yield Case("import", table, "parquet", "local", tool, "direct")


def _in_mariadb() -> Iterator[Case]:
    for table in IN_MARIADB:
        yield Case("import", table, "", "", "drain")
        yield Case("import", table, "avro", "local", "ladle")
    yield Case("export", "mariadb", "", "", "load-data")
    yield Case("export", "mariadb", "avro", "local", "ladle")
    for tool in ("ladle", "sqoop"):
        yield Case("import", "mariadb", "avro", "hdfs", tool)
        yield Case("export", "mariadb", "text", "hdfs", tool)


def is_picked(words: Sequence[str], own: Iterable[str]) -> bool:
    """Whether every word is among `own`, where "a,b" is either."""
    return all(set(word.split(",")) & set(own) for word in words)


def _is_named(words: Sequence[str], case: Case) -> bool:
    return is_picked(words, ["standard", *case.words])


def borrowed(words: Sequence[str]) -> list[Case]:
    """Those of Ladle's cases that run only as the floor of another, and so without their own comparisons."""
    return [case for case in pick(words) if case.floor and not _is_named(words, case)]


def pick(words: Sequence[str]) -> list[Case]:
    """The cases that have the words, and their floors."""
    picked = [case for case in all_cases() if _is_named(words, case)]
    wanted = {*picked, *(case.floor for case in picked)}
    return [case for case in all_cases() if case in wanted]


def schedule(cases: Sequence[Case]) -> Iterator[tuple[Case, bool]]:
    """Each run, and whether it is the last of its case.

    Ladle and its floor take turns, so that a slow spell of the machine hits both. Peers come last, since a JVM that
    stays around goes on compiling and collecting.
    """
    groups: dict[object, list[Case]] = {}
    for case in cases:
        if case.is_ladle or case.tool in FLOORS:
            # Each refresh changes the table in its own way, and is checked before the next kind of change.
            groups.setdefault(case if case.action == "refresh" else (case.area, case.action, case.table), []).append(
                case
            )
    for group in groups.values():
        for number in range(1, max(case.rounds for case in group) + 1):
            yield from ((case, number == case.rounds) for case in group if number <= case.rounds)
    peers = [case for case in cases if not case.is_ladle and case.tool not in FLOORS]
    yield from ((case, True) for case in sorted(peers, key=lambda case: case.tool == "spark"))
