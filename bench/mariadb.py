"""MariaDB, by Ladle's own client and through ODBC. Its table is a third of lineitem."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cluster import odbc
from cluster.process import REPOSITORY

from .cases import CONNECTIONS, Case
from .data import Table
from .imports import TEXT_DELIMITER, require, target
from .measure import Usage, measure_command
from .site import Site, WrongOutput
from .verify import digest

_DATABASE = "bench"
_COPY = "exported"
_KEY = ("l_orderkey", "l_linenumber")
# Without these, the driver reads a whole result into memory.
STREAMING: Mapping[str, int] = {"FORWARDONLY": 1, "NO_CACHE": 1}


@dataclass(frozen=True)
class _Loaded:
    table: Table
    file: Path  # its rows, as LOAD DATA reads them


@functools.cache
def _loaded(site: Site) -> _Loaded:
    whole, file = site.data.table("lineitem"), site.directory / "lineitem.tsv"
    rows = f"SELECT * FROM lineitem WHERE l_orderkey <= {whole.rows // 12} ORDER BY {', '.join(_KEY)}"
    site.data.postgres.psql(f"\\copy ({rows}) TO '{file}'", whole.database)
    count, row_hash = digest([file], "text", whole.columns)

    server = site.mariadb
    columns = ", ".join(f"{name} {kind}" for name, kind in whole.columns.items())
    server.sql(f"""CREATE DATABASE {_DATABASE}; USE {_DATABASE};
                   CREATE TABLE lineitem ({columns}, PRIMARY KEY ({", ".join(_KEY)}));
                   LOAD DATA LOCAL INFILE '{file}' INTO TABLE lineitem; ANALYZE TABLE lineitem""")
    return _Loaded(replace(whole, rows=count, hash=row_hash), file)


def _call(site: Site, case: Case, route: str, **request: object) -> Usage:
    server = site.mariadb
    url = odbc.mariadb_url(server, _DATABASE) if case.table == "odbc" else server.url(_DATABASE)
    body = json.dumps({"parallelism": CONNECTIONS, **request})
    return site.call_ladle(route, "-d", body, store=case.store or "local", url=url)


def _compared(key: Sequence[str], sign: str, bound: Sequence[str]) -> str:
    """A bound may have fewer values than the key has columns."""
    if len(bound) == 1:
        return f"{key[0]} {sign} {bound[0]}"
    return f"({key[0]} {sign[0]} {bound[0]} OR {key[0]} = {bound[0]} AND {_compared(key[1:], sign, bound[1:])})"


def _queries(site: Site, case: Case) -> list[str]:
    """Those of Ladle's ranges."""
    reply = _call(site, case, "/imports?dry_run=true", table="lineitem", target_dir=target(case))
    conditions = (
        [_compared(_KEY, sign, bounds[end]) for end, sign in (("from", ">="), ("to", "<")) if end in bounds]
        for bounds in json.loads(reply.output)["tables"][0]["ranges"]
    )
    return [f"SELECT * FROM lineitem WHERE {' AND '.join(both) or 'true'}" for both in conditions]


def _drain(site: Site, case: Case) -> Usage:
    loaded, queries = _loaded(site), _queries(site, case)
    server = site.mariadb
    url = odbc.mariadb_url(server, _DATABASE, port=None, **STREAMING) if case.table == "odbc" else server.url(_DATABASE)
    usage = measure_command([REPOSITORY / "build/drain", url, str(min(CONNECTIONS, len(queries))), *queries])
    if int(usage.output) != loaded.table.rows:
        raise WrongOutput(f"the drain read {int(usage.output)} rows of {loaded.table.rows}")
    return usage


def _sqoop(site: Site, case: Case, *flags: str) -> Usage:
    require("java8", "sqoop")
    server = site.mariadb
    url = server.jdbc_url(_DATABASE).replace("mariadb", "mysql", 1) + "?useSSL=false"
    login = ["--connect", url, "--username", server.user, "--password", server.password, "-m", str(CONNECTIONS)]
    text = ["--fields-terminated-by", TEXT_DELIMITER] if case.format == "text" else []
    command = site.sqoop.command(case.action, *login, *text, *flags)
    return measure_command(command, env=site.sqoop.env, cwd=site.sqoop.directory)


def _import(site: Site, case: Case) -> Usage:
    if case.tool == "drain":
        return _drain(site, case)
    site.remove(case.store, target(case))
    if case.tool == "sqoop":
        avro = ["--as-avrodatafile", "--compression-codec", "snappy"]
        place = ["--target-dir", site.hdfs_path(target(case))]
        return _sqoop(site, case, "--table", "lineitem", "--split-by", _KEY[0], *avro, *place)
    text = {"text": {"delimiter": TEXT_DELIMITER}} if case.format == "text" else {}
    return _call(site, case, "/imports?wait", table="lineitem", target_dir=target(case), format=case.format, **text)


def _export(site: Site, case: Case) -> Usage:
    """Into an empty table with no index."""
    loaded = _loaded(site)
    site.mariadb.sql(f"CREATE OR REPLACE TABLE {_COPY} AS SELECT * FROM lineitem WHERE false", _DATABASE)
    if case.tool == "load-data":
        statement = f"LOAD DATA LOCAL INFILE '{loaded.file}' INTO TABLE {_COPY}"
        return measure_command([*site.mariadb.client(_DATABASE), "-e", statement])
    files = replace(case, action="import", tool="ladle")
    if not site.exists(case.store, target(files)):
        _import(site, files)
    if case.tool == "sqoop":
        return _sqoop(site, case, "--table", _COPY, "--export-dir", site.hdfs_path(target(files)))
    return _call(site, case, "/exports?wait", table=_COPY, source=target(files))


def run_mariadb(site: Site, case: Case) -> Usage:
    _loaded(site)
    return (_import if case.action == "import" else _export)(site, case)


def check_mariadb(site: Site, case: Case) -> int | None:
    loaded = _loaded(site)
    if case.action == "import":
        return site.check_files(loaded.table, case.format, case.store, target(case)) if case.store else None
    fingerprint = f"SELECT count(*), sum(crc32(concat_ws('|', {', '.join(loaded.table.columns)}))) FROM "
    if len({site.mariadb.sql(fingerprint + table, _DATABASE) for table in ("lineitem", _COPY)}) > 1:
        raise WrongOutput("the exported rows differ from those of lineitem")
    return None
