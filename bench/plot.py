"""The picture of the results."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .report import Table
from .targets import NEAR_THE_FLOOR
from .trips import Trip, all_trips

_BARS = {
    "import lineitem drain": "Floor: the bare read",
    "import lineitem parquet local ladle": "Ladle: local Parquet",
    "import lineitem parquet local connectorx": "ConnectorX: local Parquet",
    "import lineitem parquet local adbc": "ADBC: local Parquet",
    "import lineitem parquet local spark": "Spark: local Parquet",
    "import lineitem avro hdfs ladle": "Ladle: Avro on HDFS",
    "import lineitem avro hdfs spark": "Spark: Avro on HDFS",
    "import lineitem avro hdfs sqoop": "Sqoop: Avro on HDFS",
}
_COLOURS = {"import": "#0072b2", "export": "#d55e00", "convert": "#009e73"}
_TICKS = (0.25, 0.5, 1, NEAR_THE_FLOOR, 3, 10, 30)


def _peers(axes: Axes, table: Table) -> None:
    cells = {label: table[name] for name, label in _BARS.items() if name in table and table[name][0]}
    colours = [_COLOURS["import"] if label.startswith("Ladle") else "#999999" for label in cells]
    bars = axes.barh(list(cells), [float(row[0]) for row in cells.values()], color=colours)
    axes.bar_label(bars, [f"{float(row[0]):.1f} s, {int(row[4]):,} MiB" for row in cells.values()], padding=4)
    axes.set(title="An import of lineitem", xlabel="seconds")
    axes.margins(x=0.25)


def _group(trip: Trip) -> str:
    if trip.far:
        return f"{trip.far} 20 ms away"
    if trip.source != "postgresql":
        return {"mariadb": "MariaDB", "odbc": "ODBC"}[trip.source]
    if trip.store != "local":
        return trip.store.upper()
    return f"shape: {trip.shape}" if trip == trip.as_format(trip.format) else "other codecs"


def _ratios(axes: Axes, table: Table) -> None:
    groups = list(dict.fromkeys(map(_group, all_trips())))
    for offset, (direction, colour) in enumerate(_COLOURS.items()):
        timed = [(trip, table[name]) for trip in all_trips() if (name := trip.name(direction)) in table]
        points = [
            (float(cell.strip("*")), groups.index(_group(trip)) + (offset - 1) / 5)
            for trip, cells in timed
            for cell in cells[1:3]
            if cell
        ]
        axes.scatter([x for x, _ in points], [y for _, y in points], 14, colour, alpha=0.6, label=direction)
    axes.set(title="Round trips, by the API and the command line", xlabel="time ÷ floor", xscale="log")
    axes.set_xticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
    axes.set_yticks(range(len(groups)), groups)
    axes.margins(y=0.05)
    axes.minorticks_off()
    axes.axvline(1, color="#999999", linewidth=1)
    axes.axvline(NEAR_THE_FLOOR, color="#999999", linewidth=1, linestyle="--")
    axes.legend(loc="upper right", frameon=False)


def plot(table: Table, file: Path) -> None:
    figure = Figure((9, 8.5), layout="constrained")
    for draw, axes in zip((_peers, _ratios), figure.subplots(2, height_ratios=(3, 5)), strict=True):
        draw(axes, table)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=100)
