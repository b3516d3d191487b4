"""Runs the picked cases and prints their results. Exits with 1 if one fails; a missed target is no failure."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .binlog import check_binlog, run_binlog
from .captures import check_capture, run_capture
from .cases import FLOORS, FULL_ROWS, IN_MARIADB, Case, all_cases, borrowed, is_picked, pick, schedule
from .exports import check_export, run_export
from .hbase import check_hbase, run_hbase
from .hive import check_hive, run_hive
from .imports import Unavailable, check_import, run_import
from .mariadb import check_mariadb, run_mariadb
from .measure import Usage, best
from .plot import plot
from .refreshes import check_refresh, run_refresh
from .report import Row, Table, render, setting, without_result, write_into
from .serving import run_serving
from .site import Site
from .targets import Result, targets
from .transfers import check_transfer, run_download, run_upload
from .travel import travel
from .trips import Trip, all_trips

# How to do each action once, and how to check what it left, which gives its bytes.
_ACTIONS: dict[str, tuple[Callable[[Site, Case], Usage], Callable[[Site, Case], int | None]]] = {
    "import": (run_import, check_import),
    "export": (run_export, check_export),
    "upload": (run_upload, check_transfer),
    "download": (run_download, check_transfer),
    "refresh": (run_refresh, check_refresh),
    "capture": (run_capture, check_capture),
    "hive": (run_hive, check_hive),
    "hbase": (run_hbase, check_hbase),
    # Every reply is checked as it comes.
    "serve": (run_serving, lambda site, case: None),
}
# These go by the case's table, whatever its action.
_TABLES = {**dict.fromkeys(IN_MARIADB, (run_mariadb, check_mariadb)), "binlog": (run_binlog, check_binlog)}

_MIN_ROWS = 3000
_FAILED = "it failed"


def _absence(name: str, error: Exception) -> list[str]:
    print(f"no result   {name}: {str(error)[-3000:]}", flush=True)
    return without_result(str(error) if isinstance(error, Unavailable) else _FAILED)


def _run_cases(site: Site, cases: Sequence[Case]) -> Table:
    usages: dict[Case, list[Usage]] = {case: [] for case in cases}
    results: dict[Case, Result] = {}
    table: dict[str, list[str]] = {}
    for case, is_last in schedule(cases):
        if str(case) in table:
            continue
        run, check = _TABLES.get(case.table) or _ACTIONS[case.action]
        try:
            usages[case].append(run(site, case))
            print(f"{usages[case][-1].wall:8.3f} s  {case}", flush=True)
            if is_last:
                results[case] = Result(**vars(best(usages[case])), size=check(site, case))
        except Exception as error:  # The other cases are still worth their minutes.
            table[str(case)] = _absence(str(case), error)
    aims = list(targets(results))
    for case, result in results.items():
        floor = results.get(case.floor) if case.floor and case.floor.tool in FLOORS else None
        own = [aim for aim in aims if aim.case == case]
        table[str(case)] = Row(str(case), result, result.size, floor.wall if floor else None, targets=own).cells
    return {str(case): table[str(case)] for case in cases}


def _run_trips(site: Site, trips: Sequence[Trip]) -> Table:
    table: dict[str, list[str]] = {}
    for trip in trips:
        try:
            for row in travel(site, trip):
                print(f"{row.usage.wall:8.3f} s  {row.name}, ÷ floor {row.cells[1]} and {row.cells[2]}", flush=True)
                table[row.name] = row.cells
        except Exception as error:
            table |= {name: _absence(name, error) for name in map(trip.name, trip.directions)}
    return table


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="run the cases that have all these words; a,b is either")
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="of lineitem; the other tables follow")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="put the results into this page, and plot them")
    arguments = parser.parse_args()
    names = [*map(str, all_cases()), *(trip.name(way) for trip in all_trips() for way in trip.directions)]
    cases = pick(arguments.words)
    trips = [trip for trip in all_trips() if is_picked(arguments.words, ["trips", *trip.directions, *trip.words])]
    if not cases and not trips:
        parser.error("no case has all those words. The cases are:\n" + "\n".join(names))
    if arguments.rows < _MIN_ROWS:
        parser.error(f"--rows must be at least {_MIN_ROWS}")

    start = time.monotonic()
    table: dict[str, Sequence[str]] = {}
    # Each part ends its servers, so that they do not slow the next.
    for run in (partial(_run_cases, cases=cases), partial(_run_trips, trips=trips)):
        with ExitStack() as stack:
            site = Site(stack, arguments.rows)
            table |= run(site)
            heading = setting(arguments.rows, site.data.postgres.psql("SHOW server_version").split()[0])
    print("", heading, "", render(table), f"The benchmark took {time.monotonic() - start:.0f} s.", sep="\n")
    if arguments.write:
        incomplete = set(map(str, borrowed(arguments.words)))
        complete = {name: cells for name, cells in table.items() if name not in incomplete}
        plot(write_into(arguments.write, heading, complete, names), arguments.write.with_suffix(".png"))
    sys.exit(without_result(_FAILED) in table.values())


if __name__ == "__main__":
    main()
