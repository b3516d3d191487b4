"""The one table of results, as Markdown."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from .cases import CONNECTIONS
from .measure import MIB, Usage
from .targets import NEAR_THE_FLOOR, Target

HEADER = ("Case", "Seconds", "÷ floor", "CLI ÷ floor", "Own CPU s", "Peak MiB", "Output MiB", "Targets")

_HEADING = "## Results\n"

# From a case's name to the rest of its line.
Table = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Row:
    name: str
    usage: Usage
    size: int | None
    floor: float | None = None  # seconds
    command_line: float | None = None  # seconds
    targets: Sequence[Target] = ()

    @property
    def cells(self) -> list[str]:
        ratios = (wall / self.floor if wall and self.floor else None for wall in (self.usage.wall, self.command_line))
        return [
            f"{self.usage.wall:.3f}",
            *("" if ratio is None else _bold(f"{ratio:.2f}", ratio > NEAR_THE_FLOOR) for ratio in ratios),
            f"{self.usage.cpu:.2f}",
            f"{self.usage.memory:.0f}",
            "" if self.size is None else f"{self.size / MIB:.1f}",
            "; ".join(map(_target, self.targets)),
        ]


def without_result(reason: str) -> list[str]:
    return [*[""] * (len(HEADER) - 2), f"No result: {reason}"]


def setting(rows: int, postgres_version: str) -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip("\t: ")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{date.today()}, {len(os.sched_getaffinity(0))} cores ({processor or os.uname().machine}), {memory:.0f} GiB, "
        f"PostgreSQL {postgres_version}, {rows:,} rows in `lineitem`, {CONNECTIONS} connections."
    )


def render(table: Table) -> str:
    lines = [list(HEADER), *([name, *cells] for name, cells in table.items())]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:-1]), "---"])
    padded = ([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), last] for name, *numbers, last in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in padded)


def write_into(page: Path, heading: str, table: Table, order: Iterable[str]) -> Table:
    """Replaces those rows of the page's results, and keeps the others. Returns them all."""
    text, _, old = page.read_text().partition(_HEADING)
    lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in old.splitlines() if line.startswith("|"))
    rows = {**{name: cells for name, *cells in lines if len(cells) == len(HEADER) - 1}, **table}
    merged = {name: rows[name] for name in order if name in rows}
    page.write_text(f"{text}{_HEADING}\n{heading}\n\n{render(merged)}")
    return merged


def _bold(text: str, missed: bool) -> str:
    return f"**{text}**" if missed else text


def _target(aim: Target) -> str:
    limit = f"({'≥' if aim.at_least else '≤'} {aim.limit:g})"
    if aim.value is None:
        return f"{aim.what} not measured {limit}"
    return _bold(f"{aim.what} {aim.value:.{2 if aim.value < 10 else 0}f}{aim.unit} {limit}", aim.missed)
