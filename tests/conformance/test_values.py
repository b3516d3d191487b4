"""The types that all databases have arrive exactly, and go back exactly."""

import random
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from support.sites import held

VALUES = {
    "smallint": [-32768, 32767, 0],
    "int": [-(2**31), 2**31 - 1, 0],
    "{bigint}": [-(2**63), 2**63 - 1, 2**53 + 1],
    "{double}": [0.1 + 0.2, -1.7976931348623157e308, 2.2250738585072014e-308, 1e21],
    "{varchar}(40)": ["Zoë 漢字 🥄", "\\N", "NULL", "a\tb\nc\r\n\\'\"\x1a", " padded ", "007"],
    "{text}": ["é" * 100_000, "x" * 8191 + "🥄" * 9000, "short"],
    "{blob}": [bytes(range(256)), b"\0" * 70_001, b"\\N"],
    "{date}": [date(1000, 1, 1), date(1582, 10, 4), date(2024, 2, 29), date(9999, 12, 31)],
    "{timestamp}": [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 3, 10, 2, 30, 0, 1), datetime.max],
}
BOUNDED = {"decimal(31,10)": [Decimal("9" * 21 + "." + "9" * 10), Decimal("-0.0000000001"), Decimal("1.2800000000")]}


@pytest.fixture
def every_type(site):
    """Makes the table t and the empty table copy, and gives the rows of t."""
    values = {**VALUES, **(BOUNDED if "bounds" in site.traits else {})}
    columns = ", ".join(f"c{i} {declared}" for i, declared in enumerate(values))
    rows = [(n, *(each[n] if n < len(each) else None for each in values.values())) for n in range(7)]
    site.create("t", f"id int NOT NULL PRIMARY KEY, {columns}", rows)
    site.create("copy", f"id int NOT NULL PRIMARY KEY, {columns}")
    return rows


def assert_same(rows, expected):
    """Value by value, so that a failure is short. Oracle's dates have a time."""
    assert len(rows) == len(expected)
    for row, wanted in zip(rows, expected, strict=True):
        for i, (value, right) in enumerate(zip(row, wanted, strict=True)):
            if type(right) is date and isinstance(value, datetime):
                right = datetime.combine(right, datetime.min.time())
            same = value == right
            assert same, f"column {i} of row {row[0]} is {value!r:.80}, not {right!r:.80}"


def test_s37_values_arrive_whole(service, site, lake, every_type):
    service.run_import(table=site.name("t"), target_dir="out", verify=True)
    assert_same(held(lake, "out"), every_type)
    assert service.post("/verifications?wait", {"table": site.name("t"), "source": "out"}).ok()


@pytest.mark.parametrize("options", [{"format": "parquet"}, {"format": "csv"}, {"types": "string"}], ids=str)
def test_values_go_back(service, site, every_type, options):
    expected = site.rows("SELECT * FROM {t} ORDER BY id")
    service.run_import(table=site.name("t"), target_dir="out", **options)
    for mode in ("insert", "update"):
        service.run_export(table=site.name("copy"), source="out", mode=mode)
        assert_same(site.rows("SELECT * FROM {copy} ORDER BY id"), expected)


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_values_stay_in_their_rows_across_blocks(service, site, lake, key):
    """Drivers move rows in arrays, and may differ from Ladle on where an element is."""
    draw = random.Random(1)
    makers = {
        "smallint": lambda: draw.randrange(-(2**15), 2**15),
        "int": lambda: draw.randrange(-(2**31), 2**31),
        "{bigint}": lambda: draw.randrange(-(2**63), 2**63),
        "{single}": lambda: struct.unpack("f", struct.pack("f", draw.uniform(-1e4, 1e4)))[0],
        "{double}": draw.random,
        "{varchar}(9)": lambda: "é" * draw.randrange(1, 10),
        "{blob}": lambda: draw.randbytes(draw.randrange(1, 30)),
        "{date}": lambda: date(1970, 1, 1) + timedelta(draw.randrange(40_000)),
        "{timestamp}": lambda: datetime(1970, 1, 1) + timedelta(microseconds=draw.randrange(2**51)),
    }
    rows = [(n, *(make() if draw.random() < 0.9 else None for make in makers.values())) for n in range(2500)]
    columns = f"id int NOT NULL {key}, " + ", ".join(f"c{i} {declared}" for i, declared in enumerate(makers))
    service.run_import(table=site.create("t", columns, rows), target_dir="out")
    assert_same(held(lake, "out"), rows)
    service.run_export(table=site.create("copy", columns), source="out")
    assert_same(site.rows("SELECT * FROM {copy} ORDER BY id"), site.rows("SELECT * FROM {t} ORDER BY id"))


def test_a_created_table_holds_the_values(service, site, lake, every_type):
    service.run_import(table=site.name("t"), target_dir="out")
    table, quoted = site.own_quoted("made")
    service.run_export(table=table, source="out", create_table=True, key="id")
    assert_same(site.rows(f"SELECT * FROM {quoted} ORDER BY 1"), site.rows("SELECT * FROM {t} ORDER BY id"))
    assert [name.lower() for name in service.get(f"/tables/{table}").ok()["primary_key"]] == ["id"]


@pytest.mark.needs("empty")
def test_empty_is_not_null(service, site, lake):
    rows = [(1, "", "", b""), (2, None, None, None)]
    table = site.create("t", "id int, s {varchar}(5), t {text}, b {blob}", rows)
    service.run_import(table=table, target_dir="out")
    service.run_export(table=table, source="out", mode="replace")
    assert held(lake, "out") == site.rows("SELECT * FROM {t} ORDER BY id") == rows


@pytest.mark.needs("bounds")
def test_no_value_is_rounded_or_cut(service, site, lake):
    coarse = site.dialect.timestamp.replace("6", "0")
    table = site.create("t", f"id int, s {{varchar}}(3), d decimal(5,2), n smallint, moment {coarse}, since {{date}}")
    for column, value in [
        ("s", "four"),
        ("s", "abc "),
        ("d", "1.239"),
        ("d", "1000"),
        ("n", "1.5"),
        ("n", "100000000000000000000000000000000000000000"),
        ("moment", "2024-01-01 00:00:00.6"),
        ("since", "2023-02-29"),
    ]:
        lake.write("in.csv", f'id,{column}\n1,"{value}"\n')
        problem = service.failed_export(table=table, source="in.csv")
        assert f'"{column}"' in problem.lower() and "line 2" in problem
    assert site.rows("SELECT * FROM {t}") == []

    lake.write("in.csv", "id,s,d,moment\n1,four,1.239,2024-01-01 00:00:00.6\n2,ééé,1.230,2024-01-01 00:00:01.0\n")
    service.run_export(table=table, source="in.csv", allow_loss=True)
    assert site.rows("SELECT s, d, moment FROM {t} ORDER BY id") == [
        (None, Decimal("1.23"), datetime(2024, 1, 1)),
        ("ééé", Decimal("1.23"), datetime(2024, 1, 1, 0, 0, 1)),
    ]
