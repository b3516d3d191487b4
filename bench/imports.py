"""An import by each tool, at the best settings found for it."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import duckdb

from cluster.process import REPOSITORY, install
from cluster.sqoop import connect_flags

from .cases import CONNECTIONS, Case
from .data import Table, direct_mode
from .measure import Usage, measure_command, measure_process
from .service import LADLE
from .site import Site, WrongOutput
from .yarn import run_on_yarn

# JSON holds commas.
TEXT_DELIMITER = "\t"

_SAMPLE_TABLES = ("depts", "emps")
_INSTALLED_EXTENSIONS = "SELECT extension_name FROM duckdb_extensions() WHERE installed"


class Unavailable(Exception):
    """A peer that is not installed, and cannot be."""


def require(*groups: str) -> None:
    for group in groups:
        try:
            install(group)
        except subprocess.CalledProcessError as error:
            raise Unavailable(f"`scripts/install-deps {group}` failed") from error


def target(case: Case) -> str:
    return "-".join(case.words)


def source(site: Site, case: Case) -> Table:
    return site.data.table(case.table, "tenth" if case.variant == "tenth" else "whole")


def run_import(site: Site, case: Case) -> Usage:
    if case.store:
        site.remove(case.store, target(case))
    if case.variant == "yarn":
        return run_on_yarn(site, case, target(case))
    if case.table == "sample":
        return _sample(site, case)
    if case.variant == "direct" and case.is_ladle:
        with direct_mode(partial(site.data.postgres.psql, database=source(site, case).database)):
            return _ladle(site, case, source(site, case))
    return _TOOLS[case.tool](site, case, source(site, case))


def check_import(site: Site, case: Case) -> int | None:
    if case.tool == "drain":
        return None
    if case.table == "sample":
        tables = (site.data.table(name, "sample") for name in _SAMPLE_TABLES)
        return sum(site.check_files(table, case.format, case.store, f"{target(case)}/{table.name}") for table in tables)
    size = site.check_files(source(site, case), case.format, case.store, target(case))
    # Later cases read what Ladle made.
    if case.tool != "ladle":
        site.remove(case.store, target(case))
    return size


def ladle_files(site: Site, table: str, file_format: str, store: str) -> str:
    """The path of Ladle's import of a table, which is made now unless its case has run."""
    case = Case("import", table, file_format, store, "ladle")
    if not site.exists(store, target(case)):
        run_import(site, case)
    return target(case)


def _sample(site: Site, case: Case) -> Usage:
    # Creates the database, if need be.
    site.data.table(_SAMPLE_TABLES[0], "sample")
    if case.tool == "ladle-cli":
        return _command_line(site, "sample", "import-all-tables", "--warehouse-dir", site.lake / target(case))
    request = json.dumps({"tables": ["*"], "warehouse_dir": target(case)})
    return site.call_ladle("/imports?wait", "-d", request, store=case.store, database="sample")


def _drain(site: Site, case: Case, table: Table) -> Usage:
    request = json.dumps({"table": table.name, "target_dir": target(case), "parallelism": CONNECTIONS})
    [plan] = json.loads(site.call_ladle("/imports?dry_run=true", "-d", request, store="local").output)["tables"]
    queries = table.queries([pages.get("from", 0) for pages in plan["ranges"]])
    usage = measure_command([REPOSITORY / "build/drain", table.url, str(CONNECTIONS), *queries])
    if int(usage.output) != table.rows:
        raise WrongOutput(f"the drain read {int(usage.output)} rows of {table.rows}")
    return usage


def _ladle(site: Site, case: Case, table: Table) -> Usage:
    request = {"table": table.name, "target_dir": target(case), "format": case.format, "parallelism": CONNECTIONS}
    if case.format == "text":
        request["text"] = {"delimiter": TEXT_DELIMITER}
    if case.variant == "append":
        request["mode"] = "append"
    return site.call_ladle("/imports?wait", "-d", json.dumps(request), store=case.store, database=table.database)


def _command_line(site: Site, database: str, tool: str, *flags: str | Path) -> Usage:
    avro = ["--as-avrodatafile", "--compress", "--compression-codec", "snappy"]
    command = [str(LADLE), tool, *connect_flags(site.data.postgres, database), *avro]
    return measure_command([*command, *flags], env={"HOME": str(site.directory)}, cwd=site.directory)


def _ladle_cli(site: Site, case: Case, table: Table) -> Usage:
    flags = ["--table", table.name, "--target-dir", str(site.lake / target(case)), "-m", str(CONNECTIONS)]
    return _command_line(site, table.database, "import", *flags)


def run_sqoop(site: Site, case: Case, *flags: str, properties: tuple[str, ...] = ()) -> Usage:
    require("java8", "sqoop")
    common = [*connect_flags(site.data.postgres, "whole"), "-m", str(CONNECTIONS)]
    common += ["--fields-terminated-by", TEXT_DELIMITER] if case.format == "text" else []
    common += ["--direct"] if case.tool == "sqoop-direct" else []
    command = site.sqoop.command(case.action, *properties, *common, *flags)
    return measure_command(command, env=site.sqoop.env, cwd=site.sqoop.directory)


def _sqoop(site: Site, case: Case, table: Table) -> Usage:
    avro = ["--as-avrodatafile", "--compression-codec", "snappy"] if case.format == "avro" else []
    flags = ["--table", table.name, "--split-by", next(iter(table.columns)), "--fetch-size", "10000"]
    return run_sqoop(site, case, *flags, "--target-dir", site.hdfs_path(target(case)), *avro)


def _spark(site: Site, case: Case, table: Table) -> Usage:
    require("spark")
    url = site.hadoop_url(case.store, target(case))

    def write(table: Table) -> None:
        # prepareThreshold=-1 makes the driver fetch binary values.
        options = {"fetchsize": "10000", "prepareThreshold": "-1"}
        rows = site.spark.table(site.data.postgres, table.database, table.name, table.ranges(), **options)
        rows.write.save(url, case.format, "overwrite", compression="snappy")

    # Spark is measured warm, and without its start.
    write(site.data.table(table.name, "tenth"))
    return measure_process(site.spark.pid, lambda: write(table))


def _python_peer(site: Site, case: Case, table: Table) -> Usage:
    if case.tool != "duckdb":
        require(case.tool)
    elif ("postgres_scanner",) not in duckdb.execute(_INSTALLED_EXTENSIONS).fetchall():
        raise Unavailable("DuckDB's postgres extension is not installed")
    directory = site.lake / target(case)
    directory.mkdir()
    script = Path(__file__).with_name("python_peers.py")
    # -P keeps the files beside the script from hiding modules of the same name.
    return measure_command(
        [sys.executable, "-P", script, case.tool, table.url, directory, table.name, *table.queries()]
    )


def _duckdb_rewrite(site: Site, case: Case, table: Table) -> Usage:
    """Shows how large DuckDB's Parquet is, even without its postgres extension."""
    files, directory = site.lake / ladle_files(site, table.name, "parquet", "local"), site.lake / target(case)
    directory.mkdir()
    # Ladle may store a uuid as text, which DuckDB would not.
    columns = ", ".join(f"{name}::{kind.replace('jsonb', 'json')} AS {name}" for name, kind in table.columns.items())
    statement = f"COPY (SELECT {columns} FROM '{files}/*.parquet') TO '{directory}/0.parquet' (COMPRESSION snappy)"
    return measure_command([sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", statement])


_TOOLS = {
    "drain": _drain,
    "ladle": _ladle,
    "ladle-cli": _ladle_cli,
    "sqoop": _sqoop,
    "sqoop-direct": _sqoop,
    "spark": _spark,
    "duckdb-rewrite": _duckdb_rewrite,
    **dict.fromkeys(["duckdb", "adbc", "connectorx"], _python_peer),
}
