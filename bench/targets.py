"""What Ladle aims for, and whether the results meet it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from .cases import COLUMNAR, IN_MARIADB, NATIVE_PEERS, PARQUET_PEERS, Case
from .measure import Usage

# The aim of every case that has a floor.
NEAR_THE_FLOOR = 1.5

# What counts as "the same" between two measurements.
_SAME = 1.1

# The limit, the unit and whether it is a lower one, for each figure of serving.py and streams.py.
_SERVICE = {
    "requests a second": (10_000, "", True),
    "records a second": (300_000, "", True),
    "peak memory": (256, " MiB", False),
    "99th percentile": (20, " ms", False),
    "memory ÷ after a fifth": (_SAME, "", False),
    "more open files than after a fifth": (0, "", False),
}


@dataclass(frozen=True)
class Result(Usage):
    size: int | None = None


Results = Mapping[Case, Result]


@dataclass(frozen=True)
class Target:
    case: Case
    what: str
    value: float | None  # None if what it is compared with has not run
    limit: float
    unit: str = ""
    at_least: bool = False

    @property
    def missed(self) -> bool:
        return self.value is not None and (self.value < self.limit if self.at_least else self.value > self.limit)


class _Comparison:
    """Makes the targets of one of Ladle's cases."""

    def __init__(self, results: Results, case: Case) -> None:
        self.results, self.case, self.own = results, case, results[case]

    def within(self, limit: float, figure: str, other: Case | None, name: str) -> Target:
        theirs = getattr(self.results[other], figure) if other in self.results and other else None
        what = {"wall": "time", "cpu": "own CPU"}.get(figure, figure)
        return Target(self.case, f"{what} ÷ {name}", getattr(self.own, figure) / theirs if theirs else None, limit)

    def faster(self, limit: float, other: Case) -> Target:
        ratio = self.results[other].wall / self.own.wall if other in self.results else None
        name = other.tool if other.format in ("", self.case.format) else f"{other.tool} ({other.format})"
        return Target(self.case, f"speed ÷ {name}", ratio, limit, at_least=True)

    def latency(self, limit: float) -> Target:
        return Target(self.case, "time", self.own.wall * 1000, limit, " ms")

    def memory(self, limit: float) -> Target:
        return Target(self.case, "peak memory", self.own.memory, limit, " MiB")


def targets(results: Results) -> Iterator[Target]:
    for case in results:
        if not case.is_ladle or case.variant in ("tenth", "twin", "yarn"):
            continue
        compare = _Comparison(results, case)
        if case.table == "sample":
            yield compare.latency(100)
        elif case.action == "capture":
            yield from _capture(compare)
        elif case.variant == "direct":
            yield from _direct(compare)
        elif case.table in IN_MARIADB:
            yield from _in_mariadb(compare)
        elif case.action == "import":
            yield from _columnar_import(compare) if case.format in COLUMNAR else _row_import(compare)
        elif case.action == "export":
            yield from _export(compare)
        elif case.action == "hive":
            yield from _hive(compare)
        elif case.action == "hbase":
            yield from (compare.faster(1, case.by(tool)) for tool in ("sqoop", "curl"))
            yield compare.memory(64)
        elif case.action == "refresh":
            yield from _refresh(compare)
        elif case.action == "serve":
            yield from (Target(case, name, value, *_SERVICE[name]) for name, value in compare.own.figures.items())
        else:
            yield compare.faster(0.9, case.by("curl"))


def _hive(compare: _Comparison) -> Iterator[Target]:
    if compare.case.floor:
        yield compare.within(1.1, "wall", compare.case.floor, "unregistered")
    for name, value in compare.own.figures.items():
        yield Target(compare.case, name, value, 10, "")


def _row_import(compare: _Comparison) -> Iterator[Target]:
    case = compare.case
    if case.tool == "ladle-cli":
        yield compare.within(_SAME, "wall", case.by("ladle"), "the API")
    elif case.store == "local":
        yield compare.within(1.2 if case.format == "avro" else 1.3, "wall", case.floor, "drain")
    elif case.store == "s3":
        if not case.variant:
            yield compare.within(1.15, "wall", case.floor, "WebHDFS")
    elif case.format == "avro":
        yield compare.faster(7, case.by("sqoop"))
        yield compare.faster(3, case.by("spark"))
    else:
        yield compare.faster(3, case.by("sqoop"))
        yield compare.faster(3, case.by("sqoop-direct"))
    yield compare.memory(64)
    if (case.tool, case.format, case.store) == ("ladle", "avro", "local"):
        yield compare.within(_SAME, "memory", replace(case, variant="tenth"), "a tenth of the rows")


def _columnar_import(compare: _Comparison) -> Iterator[Target]:
    case, results = compare.case, compare.results
    parquet = replace(case, format="parquet")
    peers = [case.by(tool) if tool == "spark" else parquet.by(tool) for tool in PARQUET_PEERS]
    leanest = min((peer for peer in peers if peer in results), key=lambda peer: results[peer].cpu, default=None)
    yield compare.within(1.3, "wall", case.floor, "drain")
    yield compare.within(0.6, "cpu", leanest, f"the best peer ({leanest.tool})" if leanest else "the best peer")
    yield from (compare.faster(3 if peer.tool == "spark" else 1, peer) for peer in peers)
    yardstick = case.by("duckdb-rewrite" if case.format == "parquet" else "spark")
    yield compare.within(1.1, "size", yardstick, yardstick.tool)
    yield compare.memory(192)


def _export(compare: _Comparison) -> Iterator[Target]:
    case = compare.case
    if case.format in COLUMNAR:
        yield compare.within(_SAME, "wall", replace(case, format="avro"), "from avro")
    elif case.tool == "ladle":
        yield compare.within(1.15, "wall", case.floor, "psql")
    if case.store == "hdfs":
        yield from (
            compare.faster(5 if case.tool == "ladle" else 8, case.by(tool)) for tool in ("sqoop", "sqoop-direct")
        )
    yield compare.memory(192 if case.format in COLUMNAR else 64)


def _direct(compare: _Comparison) -> Iterator[Target]:
    if compare.case.format == "avro":
        yield compare.within(0.8, "wall", compare.case.floor, "drain")
    else:
        yield from (compare.faster(2, compare.case.by(tool)) for tool in NATIVE_PEERS)


def _in_mariadb(compare: _Comparison) -> Iterator[Target]:
    case = compare.case
    imports = case.action == "import"
    if case.store == "hdfs":
        yield compare.faster(4 if imports else 3, case.by("sqoop"))
    else:
        yield compare.within(1.3 if imports else 1.2, "wall", case.floor, "drain" if imports else "LOAD DATA")
    yield compare.memory(64)


def _capture(compare: _Comparison) -> Iterator[Target]:
    floor = compare.case.floor
    assert floor
    yield compare.within(1.3, "wall", floor, floor.tool)
    yield compare.faster(3, floor.by("debezium"))
    yield compare.memory(256)


def _refresh(compare: _Comparison) -> Iterator[Target]:
    case = compare.case
    change = case.variant.removesuffix("-unchecked")
    if change == "idle":
        yield compare.latency(200)
    else:
        limit = {"append": 0.05, "recent": 0.25, "scattered": 1}[change]
        yield compare.within(limit, "wall", case.floor, "a full import")
    yield compare.memory(256)
