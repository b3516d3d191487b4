"""Draining a database's log of a third as many changes as lineitem has rows: 2,000,000 at full scale.

Half are inserts, three eighths updates and an eighth deletes, in transactions of 1,000. Ladle merges them into the
files of the table, which had a quarter as many rows. The other tools throw them away.
"""

import functools
import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cluster.java import compile_java, jdk_tool
from cluster.postgres import Postgres

from .cases import CONNECTIONS, Case
from .data import Table
from .measure import Usage, measure_command
from .site import Site, WrongOutput
from .verify import digest

_SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "8GB", "autovacuum": "off"}
_TARGET = "captured"
_REQUEST = {"table": "orders", "parallelism": CONNECTIONS, "incremental": {"method": "log"}}
_TABLE = """CREATE TABLE orders (id bigint PRIMARY KEY, customer integer, quantity integer, price numeric(12,2),
    placed date, updated_at timestamptz, status text, note text)"""
_INSERT = """INSERT INTO orders SELECT g, g * 7919 % 100000, g % 50, g % 100000 / 100.0,
    date '2020-01-01' + (g % 1500)::int, timestamptz '2024-01-01' + g * interval '1 s', 'open', md5(g::text)
    FROM generate_series({}::int8, {}) g;"""


@dataclass(frozen=True)
class _Backlog:
    server: Postgres
    capture: str
    changes: int
    end: str

    def rewind(self) -> None:
        """Puts the capture's slot back before the changes."""
        self.server.psql(f"""
            SELECT pg_drop_replication_slot('{self.capture}');
            SELECT pg_copy_logical_replication_slot('kept', '{self.capture}')""")


def _refresh(site: Site, url: str, target: str) -> Usage:
    body = json.dumps({**_REQUEST, "target_dir": target})
    return site.call_ladle("/imports?wait", "-d", body, store="local", url=url)


def loaded_rows(site: Site) -> int:
    """Those of the table before the changes, which are four times as many."""
    return 2000 * max(site.data.rows // 24_000, 1)


def start_capture(site: Site, url: str, target: str) -> str:
    """Loads the table, and keeps a copy of its files. Returns the run."""
    usage = _refresh(site, url, target)
    shutil.copytree(site.lake / target, site.directory / target)
    return usage.output


def capture(site: Site, url: str, target: str) -> Usage:
    """From the files that start_capture() kept."""
    site.remove("local", target)
    shutil.copytree(site.directory / target, site.lake / target)
    usage = _refresh(site, url, target)
    if json.loads(usage.output)["tables"][0]["refresh"]["reloaded"]:
        raise WrongOutput("the table was read, and not the log")
    return usage


def change_script(loaded: int, insert: str) -> str:
    """The script of all changes. `insert` has a place for its first id and its last."""
    script = []
    for old in range(0, loaded, 2000):
        new = loaded + 2 * old
        script += [insert.format(new + part + 1, new + part + 1000) for part in range(0, 4000, 1000)]
        for first in (old, new, new + 2000):
            script.append(f"UPDATE orders SET status = 'paid' WHERE id > {first} AND id <= {first + 1000};")
        script.append(f"DELETE FROM orders WHERE id > {old + 1000} AND id <= {old + 2000};")
    return "\n".join(script)


@functools.cache
def _backlog(site: Site) -> _Backlog:
    server, loaded = site.keep(Postgres(_SETTINGS)), loaded_rows(site)
    server.psql(f"{_TABLE}; {_INSERT.format(1, loaded)} CHECKPOINT")
    slot = json.loads(start_capture(site, server.url(), _TARGET))["tables"][0]["capture"]
    server.psql(f"SELECT pg_copy_logical_replication_slot('{slot}', 'kept');\n{change_script(loaded, _INSERT)}")
    return _Backlog(server, slot, 4 * loaded, server.psql("CHECKPOINT; SELECT pg_current_wal_lsn()"))


def run_debezium(directory: Path, changes: int, connector: Mapping[str, str | int]) -> Usage:
    """Its time is from the first record to the last, without the start of the JVM."""
    properties = {
        "name": "bench",
        "topic.prefix": "bench",
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "tombstones.on.delete": "false",
        "max.batch.size": 8192,
        "max.queue.size": 65536,
        "poll.interval.ms": 10,
        **connector,
    }
    file = directory / "debezium.properties"
    file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    jars = compile_java(Path(__file__).with_name("CountChanges.java"), "debezium")
    options = ["-XX:+UseParallelGC", "-Xmx2g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars]
    usage = measure_command(["timeout", "600", jdk_tool("java"), *options, "CountChanges", file, str(changes)])
    return replace(usage, wall=float(usage.output.split()[-1]))


def run_capture(site: Site, case: Case) -> Usage:
    backlog = _backlog(site)
    server = backlog.server
    backlog.rewind()
    if case.is_ladle:
        return capture(site, server.url(), _TARGET)
    if case.tool == "debezium":
        connector: dict[str, str | int] = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": server.host,
            "database.port": str(server.port),
            "database.user": server.user,
            "database.password": server.password,
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "slot.name": backlog.capture,
            "publication.name": backlog.capture,
            "publication.autocreate.mode": "disabled",
            "snapshot.mode": "no_data",
            "offset.mismatch.strategy": "trust_slot",
        }
        return run_debezium(site.directory, backlog.changes, connector)
    options = ["-o", "proto_version=1", "-o", f"publication_names={backlog.capture}", "-o", "binary=true"]
    stream = ["--start", "--no-loop", "-S", backlog.capture, "-E", backlog.end, "-F", "0", "-f", "/dev/null"]
    return measure_command([server.bin / "pg_recvlogical", "-d", server.url(), *stream, *options])


def check_capture(site: Site, case: Case) -> int | None:
    if not case.is_ladle:
        return None
    server = _backlog(site).server
    columns = dict(line.split("|") for line in server.psql("SELECT * FROM orders \\gdesc").splitlines())
    with tempfile.NamedTemporaryFile() as file:
        server.psql(f"\\copy orders TO '{file.name}' (FORMAT csv, HEADER)")
        table = Table("postgres", "orders", server.url(), columns, 0, *digest([Path(file.name)], "csv", columns))
    return site.check_files(table, case.format, case.store, _TARGET)
