"""The databases of the round trips: each makes a shape's tables, and says how to read and load them with no Ladle."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cluster import odbc
from cluster.postgres import Postgres
from cluster.process import REPOSITORY, Command

from .cases import CONNECTIONS
from .data import SETTINGS
from .mariadb import STREAMING
from .shapes import Shape, shape
from .site import Site

COPY = "exported"
_MEGABYTE_OF_DIGESTS = 1_000_000 // 32


@dataclass(frozen=True)
class Made:
    """A database that holds a shape."""

    database: str
    shape: Shape

    @property
    def tables(self) -> list[str]:
        return [f"t{number}" for number in range(self.shape.tables)]


class Source(ABC):
    """`port` is the server's, or a proxy's."""

    words: Mapping[str, str]
    most_columns: int
    port: int

    def __init__(self, site: Site) -> None:
        self._site = site
        self._made: dict[str, Made] = {}
        self._fingerprints: dict[str, str] = {}

    def made(self, name: str, times: float) -> Made:
        database = f"{name}_{round(times * 100)}"
        if database not in self._made:
            made = Made(database, shape(name, self._site.data.rows, times, self.most_columns))
            self.sql(f"CREATE DATABASE {database}")
            self._fill(made)
            self._made[database] = made
        return self._made[database]

    def empty_copy(self, made: Made) -> None:
        self.sql(f"DROP TABLE IF EXISTS {COPY}; CREATE TABLE {COPY} ({self._columns(made.shape)})", made.database)

    def holds_the_rows(self, made: Made) -> bool:
        """Whether COPY does."""
        if made.database not in self._fingerprints:
            self._fingerprints[made.database] = self._fingerprint(made, "t0")
        return self._fingerprint(made, COPY) == self._fingerprints[made.database]

    def drain(self, made: Made, port: int) -> Command:
        queries = self._ranges(made) if made.shape.tables == 1 else [f"SELECT * FROM {name}" for name in made.tables]
        connections = str(min(CONNECTIONS, len(queries)))
        return [REPOSITORY / "build/drain", self.url(made, port), connections, *queries]

    def _fill(self, made: Made) -> None:
        values = ", ".join(value for _, value in made.shape.columns.values())
        rows = f"SELECT {values} FROM {{series}}".format(**self.words).replace("ROWS", str(made.shape.rows))
        create = f"CREATE TABLE {{0}} ({self._columns(made.shape)}, PRIMARY KEY (id)); INSERT INTO {{0}} "
        self.sql("".join(f"{create.format(name)}{rows};\n" for name in made.tables), made.database)

    def _columns(self, of: Shape) -> str:
        return ", ".join(f"{name} {kind.format(**self.words)}" for name, (kind, _) in of.columns.items())

    def _dump(self, made: Made) -> Path:
        return self._site.directory / f"{type(self).__name__}-{made.database}.dump"

    @abstractmethod
    def sql(self, script: str, database: str = "") -> str: ...

    @abstractmethod
    def url(self, made: Made, port: int) -> str: ...

    @abstractmethod
    def load(self, made: Made, port: int) -> Command:
        """The database's own client, filling COPY from a ready file."""

    @abstractmethod
    def _fingerprint(self, made: Made, table: str) -> str:
        """Equal for tables that hold the same rows."""

    @abstractmethod
    def _ranges(self, made: Made) -> list[str]:
        """Queries that together read the one table."""


class PostgresSource(Source):
    words = {
        "series": "generate_series(1::bigint, ROWS) i",
        "days": "::integer",
        "seconds": " * interval '1 s'",
        "interval": "",
        "timestamp": "timestamp",
        "long_text": "text",
        "long_binary": "bytea",
        "as_binary": "::bytea",
        "megabyte": f"(SELECT string_agg(md5(n::text), '') FROM generate_series(1, {_MEGABYTE_OF_DIGESTS}) n)",
    }
    most_columns = 1600

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._server = site.keep(Postgres({**SETTINGS, "max_locks_per_transaction": 1024}))
        self.port = self._server.port

    def sql(self, script: str, database: str = "") -> str:
        return self._server.psql(script, database or "postgres")

    def url(self, made: Made, port: int) -> str:
        return self._server.url(made.database, port=port)

    def load(self, made: Made, port: int) -> Command:
        if not self._dump(made).exists():
            self.sql(f"\\copy t0 TO '{self._dump(made)}' (FORMAT binary)", made.database)
        command = f"\\copy {COPY} FROM '{self._dump(made)}' (FORMAT binary)"
        return [self._server.bin / "psql", "-X", "-c", command, self.url(made, port)]

    def _fingerprint(self, made: Made, table: str) -> str:
        return self.sql(f"SELECT count(*), sum(hash_record_extended(t, 0)) FROM {table} t", made.database)

    def _fill(self, made: Made) -> None:
        super()._fill(made)
        self.sql("VACUUM (FREEZE, ANALYZE); CHECKPOINT", made.database)

    def _ranges(self, made: Made) -> list[str]:
        pages = int(self.sql("SELECT relpages FROM pg_class WHERE relname = 't0'", made.database))
        # Huge values leave their table one page.
        column, middle = ("ctid", f"'({pages // 2},0)'") if pages > 1 else ("id", str(made.shape.rows // 2 + 1))
        return [f"SELECT * FROM t0 WHERE {column} {sign} {middle}" for sign in ("<", ">=")]


class MariaDbSource(Source):
    words = {
        "series": "(SELECT seq AS i FROM seq_1_to_ROWS) series",
        "days": " DAY",
        "seconds": " SECOND",
        "interval": "INTERVAL ",
        "timestamp": "datetime(6)",
        "long_text": "longtext",
        "long_binary": "longblob",
        "as_binary": "",
        "megabyte": f"(SELECT group_concat(md5(seq) SEPARATOR '') FROM seq_1_to_{_MEGABYTE_OF_DIGESTS})",
    }
    most_columns = 1000

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._server = site.mariadb
        self.port = self._server.port

    def sql(self, script: str, database: str = "") -> str:
        return self._server.sql(script, database or "mysql")

    def url(self, made: Made, port: int) -> str:
        return self._server.url(made.database, port=port)

    def load(self, made: Made, port: int) -> Command:
        if not self._dump(made).exists():
            self.sql(f"SELECT * FROM t0 INTO OUTFILE '{self._dump(made)}'", made.database)
        server = self._server
        login = [f"-h{server.host}", f"-P{port}", f"-u{server.user}", f"-p{server.password}", "--skip-ssl"]
        statement = f"LOAD DATA LOCAL INFILE '{self._dump(made)}' INTO TABLE {COPY}"
        return ["mariadb", "--no-defaults", "--local-infile", *login, made.database, "-e", statement]

    def _fingerprint(self, made: Made, table: str) -> str:
        values = ", ".join(f"coalesce(crc32({name}), '')" for name in made.shape.columns)
        return self.sql(f"SELECT count(*), sum(crc32(concat_ws('|', {values}))) FROM {table}", made.database)

    def _fill(self, made: Made) -> None:
        super()._fill(made)
        self.sql("ANALYZE TABLE t0", made.database)

    def _ranges(self, made: Made) -> list[str]:
        return [f"SELECT * FROM t0 WHERE id {sign} {made.shape.rows // 2}" for sign in ("<=", ">")]


class OdbcSource(MariaDbSource):
    """MariaDB's driver, on the one connection that Ladle uses."""

    def made(self, name: str, times: float) -> Made:
        return source(self._site, "mariadb").made(name, times)

    def url(self, made: Made, port: int) -> str:
        return odbc.mariadb_url(self._server, made.database, port=port)

    def drain(self, made: Made, port: int) -> Command:
        url = odbc.mariadb_url(self._server, made.database, port=port, **STREAMING)
        return [REPOSITORY / "build/drain", url, "1", *(f"SELECT * FROM {name}" for name in made.tables)]


@functools.cache
def source(site: Site, name: str) -> Source:
    kinds: Mapping[str, type[Source]] = {"postgresql": PostgresSource, "mariadb": MariaDbSource, "odbc": OdbcSource}
    return kinds[name](site)
