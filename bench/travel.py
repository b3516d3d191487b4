"""Times one round trip by the API and by the command line, in turns with its floors, and checks what came back."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from cluster.process import Command, run
from cluster.proxy import HdfsProxy, Proxy

from .cases import CONNECTIONS
from .data import direct_mode
from .imports import TEXT_DELIMITER
from .measure import Usage, best, measure_command, measure_process
from .plain_copy import plain_copy, plain_read
from .report import Row
from .service import LADLE, serving
from .site import Site, WrongOutput
from .sources import COPY, source
from .trips import Trip

_ROUND_TRIP_SECONDS = 0.020
_INTERFACES = ("api", "cli")
_FORMAT_FLAGS = {"avro": "avrodatafile", "parquet": "parquetfile", "orc": "orcfile", "text": "textfile"}
# From a field of a request to its flag, where their names differ by more than the dashes.
_FLAGS = {"compression": "--compression-codec", "parallelism": "-m"}


def _flags(tool: str, request: Mapping[str, object]) -> list[str]:
    flags = []
    for name, value in request.items():
        if name == "format":
            flags += [f"--as-{_FORMAT_FLAGS.get(str(value), value)}"]
        elif name == "text":
            flags += ["--fields-terminated-by", TEXT_DELIMITER]
        elif name == "direct":
            flags += ["--direct"]
        elif name == "tables":
            flags += ["--tables", "t*"]
        elif (tool, name) == ("export", "source"):
            flags += ["--export-dir", str(value)]
        else:
            flags += [_FLAGS.get(name, f"--{name.replace('_', '-')}"), str(value)]
    return flags


def _side_by_side(*commands: Command) -> Usage:
    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        output, *_ = pool.map(run, commands)
    return Usage(time.perf_counter() - start, 0, 0, output)


class _Journey:
    def __init__(self, stack: ExitStack, site: Site, trip: Trip) -> None:
        self._site, self._trip = site, trip
        self._source = source(site, trip.source)
        self._made = self._source.made(trip.shape, trip.times)
        self._port, self._store_port = self._source.port, None
        if trip.far == "database":
            self._port = stack.enter_context(Proxy(self._port, delay=_ROUND_TRIP_SECONDS)).port
        elif trip.far == "store":
            self._store_port = stack.enter_context(HdfsProxy(site.hdfs, delay=_ROUND_TRIP_SECONDS)).port
        if trip.direct:
            stack.enter_context(direct_mode(partial(self._source.sql, database=self._made.database)))
        # A local copy of what an import writes, for the floors.
        self._ready = site.lake / "ready"
        stack.callback(site.remove, "local", "ready")
        for path in ("floor", *_INTERFACES, *(f"{interface}-converted" for interface in _INTERFACES)):
            stack.callback(site.remove, trip.store, path)
        self._call("api", "import", self._import_request("ready"), "local")

    def rows(self) -> list[Row]:
        trip = self._trip
        if trip.into:
            for interface in _INTERFACES:
                self._import(interface)
        steps = {
            "import": (self._import_floor, self._import),
            "convert": (self._convert_floor, self._convert),
            "export": (self._export_floor, self._export),
        }
        rows = [self._time(direction, *steps[direction]) for direction in trip.directions]
        if "export" not in trip.directions:
            for interface in _INTERFACES:
                # Of many tables, the first and the last stand for all.
                for table in {self._made.tables[0], self._made.tables[-1]}:
                    self._export(interface, table)
        return rows

    def _time(self, direction: str, floor: Callable[[], Usage], ladle: Callable[[str], Usage]) -> Row:
        turns = [(floor(), *map(ladle, _INTERFACES)) for _ in range(self._trip.rounds)]
        lowest, api, cli = map(best, zip(*turns, strict=True))
        size = sum(file.stat().st_size for file in self._ready.rglob("*") if file.is_file())
        return Row(
            self._trip.name(direction),
            Usage(api.wall, api.cpu, max(api.memory, cli.memory)),
            size if direction == "import" else None,
            lowest.wall,
            cli.wall,
        )

    def _call(self, interface: str, tool: str, request: Mapping[str, object], store: str) -> Usage:
        site = self._site
        settings = site.settings(store, self._source.url(self._made, self._port), self._store_port)
        if self._trip.is_tiny:
            # Parallelism would cut each table into files of a few rows. One more connection holds the snapshot.
            settings["LADLE_CONNECTION_DB_MAX_CONNECTIONS"] = str(CONNECTIONS + 1)
        else:
            request = {**request, "parallelism": CONNECTIONS}
        if interface == "api":
            with serving(site.directory / "state", settings) as service:
                return measure_process(service.pid, lambda: service.curl(f"/{tool}s?wait", "-d", json.dumps(request)))
        connection = [] if tool == "import" and "source" in request else ["--connection", "db"]
        command = [str(LADLE), tool, *connection, "--store", "lake", "--json", *_flags(tool, request)]
        home = site.directory / "home"
        home.mkdir()
        try:
            return measure_command(command, env={**settings, "HOME": str(home)}, cwd=home)
        finally:
            shutil.rmtree(home)

    def _import_request(self, path: str) -> dict[str, object]:
        trip = self._trip
        many = self._made.shape.tables > 1
        return {
            **({"tables": ["t*"], "warehouse_dir": path} if many else {"table": "t0", "target_dir": path}),
            **({"text": {"delimiter": TEXT_DELIMITER}} if trip.format == "text" else {}),
            **({"direct": True} if trip.direct else {}),
            "format": trip.format,
            "compression": trip.codec,
        }

    def _expect_all(self, rows: int) -> None:
        if rows != self._made.shape.rows * self._made.shape.tables:
            raise WrongOutput(f"{rows} rows were read of {self._made.shape.tables} times {self._made.shape.rows}")

    def _import_floor(self) -> Usage:
        site, store = self._site, self._trip.store
        site.remove(store, "floor")
        copy = plain_copy(site, self._ready, store, "floor", self._store_port)
        usage = _side_by_side(self._source.drain(self._made, self._port), copy)
        self._expect_all(int(usage.output))
        return usage

    def _import(self, interface: str) -> Usage:
        self._site.remove(self._trip.store, interface)
        usage = self._call(interface, "import", self._import_request(interface), self._trip.store)
        self._expect_all(json.loads(usage.output)["rows"])
        return usage

    def _convert_floor(self) -> Usage:
        """Its time is without the start of Python."""
        options = f"FORMAT {self._trip.into}, PER_THREAD_OUTPUT"
        statement = f"COPY (FROM '{self._ready}/part-*.{self._trip.format}') TO '{self._site.lake}/floor' ({options})"
        script = "import duckdb, sys, timeit; print(timeit.timeit(lambda: duckdb.execute(sys.argv[1]), number=1))"
        self._site.remove("local", "floor")
        return Usage(float(run([sys.executable, "-c", script, statement])), 0, 0)

    def _convert(self, interface: str) -> Usage:
        self._site.remove("local", f"{interface}-converted")
        request = {"source": interface, "target_dir": f"{interface}-converted", "format": self._trip.into}
        return self._call(interface, "import", request, "local")

    def _export_floor(self) -> Usage:
        self._source.empty_copy(self._made)
        commands = [self._source.load(self._made, self._port)]
        if self._trip.store != "local":
            commands += [plain_read(self._site, self._ready, self._trip.store, "floor", self._store_port)]
        return _side_by_side(*commands)

    def _export(self, interface: str, table: str = "t0") -> Usage:
        made = self._made
        path = interface + ("-converted" if self._trip.into else f"/{table}" if made.shape.tables > 1 else "")
        self._source.empty_copy(made)
        usage = self._call(interface, "export", {"table": COPY, "source": path}, self._trip.store)
        if not self._source.holds_the_rows(made):
            raise WrongOutput(f"the rows that came back from {path} differ")
        return usage


def travel(site: Site, trip: Trip) -> Sequence[Row]:
    with ExitStack() as stack:
        return _Journey(stack, site, trip).rows()
