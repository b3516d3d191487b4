"""The changes of captures.py, from MariaDB's binary log."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cluster.mysql import MariaDb

from .captures import capture, change_script, loaded_rows, run_debezium, start_capture
from .cases import Case
from .data import Table
from .measure import Usage, measure_command
from .site import Site
from .verify import digest

_SETTINGS = {"innodb-buffer-pool-size": "1G", "innodb-log-file-size": "1G"}
_DATABASE = "bench"
_TARGET = "captured_binlog"
_COLUMNS = {
    "id": "bigint",
    "customer": "integer",
    "quantity": "integer",
    "price": "numeric(12,2)",
    "placed": "date",
    "updated_at": "timestamp",
    "status": "text",
    "note": "text",
}
_INSERT = """INSERT INTO orders SELECT seq, seq * 7919 % 100000, seq % 50, seq % 100000 / 100,
    DATE '2020-01-01' + INTERVAL seq % 1500 DAY, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL seq SECOND, 'open', MD5(seq)
    FROM seq_{}_to_{};"""


@dataclass(frozen=True)
class _Backlog:
    server: MariaDb
    file: str  # the only one, with the table's definition and the changes
    changes: int


@functools.cache
def _backlog(site: Site) -> _Backlog:
    server, loaded = site.keep(MariaDb(_SETTINGS, binlog=True)), loaded_rows(site)
    columns = ", ".join(f"{name} {kind.replace('timestamp', 'datetime(6)')}" for name, kind in _COLUMNS.items())
    server.sql(f"""RESET MASTER; CREATE DATABASE {_DATABASE}; USE {_DATABASE};
        CREATE TABLE orders ({columns}, PRIMARY KEY (id)); SET sql_log_bin = 0; {_INSERT.format(1, loaded)}""")
    start_capture(site, server.url(_DATABASE), _TARGET)
    status = server.sql(f"{change_script(loaded, _INSERT)} SHOW MASTER STATUS", _DATABASE)
    return _Backlog(server, status.split()[0], 4 * loaded)


def run_binlog(site: Site, case: Case) -> Usage:
    backlog = _backlog(site)
    server = backlog.server
    if case.is_ladle:
        return capture(site, server.url(_DATABASE), _TARGET)
    if case.tool == "debezium":
        connector: dict[str, str | int] = {
            "connector.class": "io.debezium.connector.mariadb.MariaDbConnector",
            "database.hostname": server.host,
            "database.port": str(server.port),
            "database.user": server.user,
            "database.password": server.password,
            "database.server.id": 2,
            "database.ssl.mode": "disable",
            "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
            "include.schema.changes": "false",
            "snapshot.mode": "configuration_based",
            "snapshot.mode.configuration.based.start.stream": "true",
        }
        return run_debezium(site.directory, backlog.changes, connector)
    login = [f"--host={server.host}", f"--port={server.port}", f"--user={server.user}", "--skip-ssl"]
    reading = ["--read-from-remote-server", "--verify-binlog-checksum", "--result-file=/dev/null", backlog.file]
    return measure_command(["mariadb-binlog", "--no-defaults", *login, *reading], env={"MYSQL_PWD": server.password})


def check_binlog(site: Site, case: Case) -> int | None:
    if not case.is_ladle:
        return None
    server = _backlog(site).server
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(",".join(_COLUMNS) + "\n" + server.sql("SELECT * FROM orders", _DATABASE).replace("\t", ","))
        file.flush()
        table = Table(_DATABASE, "orders", "", _COLUMNS, 0, *digest([Path(file.name)], "csv", _COLUMNS))
    return site.check_files(table, case.format, case.store, _TARGET)
