"""The benchmark's databases, which are generated once for each size and kept."""

import base64
import fcntl
import hashlib
import hmac
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cluster.postgres import SYSTEM_USER, Postgres
from cluster.process import REPOSITORY

from .cases import CONNECTIONS
from .verify import Columns, digest

_SCRIPT = Path(__file__).with_name("tables.sql").read_text()
SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "8GB", "wal_level": "replica", "autovacuum": "off"}


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    url: str
    columns: Columns
    pages: int
    rows: int
    hash: int

    def ranges(self, starts: Sequence[int] = ()) -> list[str]:
        """Conditions on ctid that begin at these pages; by default, one for each connection."""
        starts = starts or [self.pages * part // CONNECTIONS for part in range(CONNECTIONS)]
        ends = [f" AND ctid < '({start},0)'" for start in starts[1:]]
        return [f"ctid >= '({start},0)'{end}" for start, end in zip(starts, [*ends, ""], strict=True)]

    def queries(self, starts: Sequence[int] = ()) -> list[str]:
        return [f"SELECT * FROM {self.name} WHERE {condition}" for condition in self.ranges(starts)]


class Data:
    """A server with the databases "whole", "tenth" and "sample". lineitem has `rows` rows in the first."""

    def __init__(self, stack: ExitStack, rows: int) -> None:
        self.rows = rows
        self.directory = _kept_directory() / f"{rows}-{hashlib.sha256(_SCRIPT.encode()).hexdigest()[:8]}"
        self.directory.mkdir(exist_ok=True)
        # A second run of this size waits for the first.
        fcntl.flock(stack.enter_context((self.directory / "lock").open("w")), fcntl.LOCK_EX)
        if SYSTEM_USER:
            shutil.chown(self.directory, SYSTEM_USER)
        self.postgres = stack.enter_context(Postgres(SETTINGS, data=self.directory / "postgres"))
        stack.callback(self.postgres.stop)
        # A killed run may have left its logins cheap.
        self._set_password(self.postgres.password)
        self._scripts = {
            "whole": f"\\set rows {rows}\n{_SCRIPT}",
            "tenth": f"\\set rows {rows // 10}\n{_SCRIPT}",
            "sample": "".join(path.read_text() for path in sorted((REPOSITORY / "sql/sample").glob("*.sql"))),
        }

    def table(self, name: str, database: str = "whole") -> Table:
        kept = self.directory / f"{database}.{name}.json"
        if not kept.exists():
            self._create(database)
            kept.write_text(json.dumps(self._describe(database, name)))
        return Table(database, name, self.postgres.url(database), *json.loads(kept.read_text()))

    @contextmanager
    def cheap_logins(self) -> Iterator[None]:
        """Stores the password with one round of SCRAM instead of 4,096, which are half the cost of a small import."""
        salt, password = b"benchmark", self.postgres.password
        salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
        client_key, server_key = (hmac.digest(salted, text, "sha256") for text in (b"Client Key", b"Server Key"))
        parts = (base64.b64encode(part).decode() for part in (salt, hashlib.sha256(client_key).digest(), server_key))
        self._set_password("SCRAM-SHA-256$1:{}${}:{}".format(*parts))
        try:
            yield
        finally:
            self._set_password(password)

    def changing_table(self, name: str) -> Table:
        """As it is now."""
        return Table("whole", name, self.postgres.url("whole"), *self._describe("whole", name))

    def fingerprint(self, table: str, database: str = "whole") -> str:
        """Equal for tables that hold the same rows."""
        return self.postgres.psql(f"SELECT count(*), sum(hash_record_extended(t, 0)) FROM {table} t", database)

    def _set_password(self, password: str) -> None:
        self.postgres.psql(f"ALTER ROLE CURRENT_USER PASSWORD '{password}'")

    def _create(self, database: str) -> None:
        psql = self.postgres.psql
        if not psql(f"SELECT 1 FROM pg_database WHERE datname = '{database}'"):
            print(f"Generating the database {database} in {self.directory}", flush=True)
            psql("DROP DATABASE IF EXISTS unfinished; CREATE DATABASE unfinished")
            psql(self._scripts[database], "unfinished")
            psql(f"ALTER DATABASE unfinished RENAME TO {database}; CHECKPOINT")

    def _describe(self, database: str, name: str) -> tuple[Columns, int, int, int]:
        def psql(script: str) -> str:
            return self.postgres.psql(script, database)

        columns = dict(line.split("|") for line in psql(f"SELECT * FROM {name} \\gdesc").splitlines())
        pages = int(psql(f"SELECT pg_relation_size('{name}') / current_setting('block_size')::int"))
        with tempfile.NamedTemporaryFile() as file:
            psql(f"\\copy {name} TO '{file.name}' (FORMAT csv, HEADER)")
            return columns, pages, *digest([Path(file.name)], "csv", columns)


@contextmanager
def direct_mode(psql: Callable[[str], str]) -> Iterator[None]:
    """Sets it up in the database where `psql` runs scripts."""
    psql(f"\\set role {Postgres.user}\n{(REPOSITORY / 'sql/setup/direct.sql').read_text()}")
    try:
        yield
    finally:
        psql("DROP SCHEMA ladle CASCADE")


def _kept_directory() -> Path:
    # Not in the cache: when root runs this, the server's user cannot enter that.
    directory = Path(f"/var/tmp/ladle-bench-{os.geteuid()}")
    directory.mkdir(mode=0o711, exist_ok=True)
    if directory.lstat().st_uid != os.geteuid():
        raise SystemExit(f"cannot keep data in {directory}: it belongs to another user. Remove it.")
    return directory
