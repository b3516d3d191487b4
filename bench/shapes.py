"""Tables of shapes that nothing was tuned for, in SQL that PostgreSQL and MariaDB both take."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .cases import FULL_ROWS

# A column's type, and its value in row i. A database spells the words in braces; see Source.words.
Column = tuple[str, str]

_ID: Column = ("integer", "i")
_ORDINARY: Mapping[str, Column] = {
    "id": _ID,
    "account": ("bigint", "i * 2654435761 % 4000000007"),
    "amount": ("numeric(12,2)", "i * 7919 % 1000003 / 100.0"),
    "weight": ("double precision", "sqrt(i)"),
    "due": ("date", "DATE '2020-01-01' + {interval}(i * 31 % 2000){days}"),
    "seen": ("{timestamp}", "TIMESTAMP '2024-01-01 00:00:00' + {interval}(i * 37){seconds}"),
    "paid": ("boolean", "i % 3 = 0"),
    "city": ("varchar(20)", "concat('Zürich ', i * 13 % 400)"),
    "code": ("varchar(32)", "md5(concat(i))"),
    "remark": ("text", "repeat('lorem ipsum ', CAST(i % 7 AS integer))"),
}


@dataclass(frozen=True)
class Shape:
    """Its tables all have the same columns and rows."""

    rows: int
    columns: Mapping[str, Column] = field(default_factory=lambda: _ORDINARY)
    tables: int = 1


def _cycle(count: int, *kinds: Column) -> dict[str, Column]:
    """An id and then each kind in turn, with the column's number for #."""
    return {"id": _ID} | {
        f"c{number}": (kinds[number % len(kinds)][0], kinds[number % len(kinds)][1].replace("#", str(number)))
        for number in range(1, count)
    }


def _array(element: str, longest: int) -> str:
    return f"ARRAY(SELECT {element} FROM generate_series(1, 1 + i % {longest}) n)"


def shape(name: str, lineitem_rows: int, times: float, most_columns: int) -> Shape:
    """`times` multiplies its rows, or its tables if it has several."""

    def part(divisor: int) -> int:
        return max(int(lineitem_rows * times / divisor), 1)

    match name:
        case "tiny":
            return Shape(10)
        case "tables":
            return Shape(10, tables=max(part(3000), 2))
        case "ordinary":
            return Shape(part(10))
        case "narrow":
            return Shape(part(2), {"id": _ID})
        case "columns":
            kinds = [
                ("integer", "(i + #) * 7919 % 1000003"),
                ("smallint", "(i * #) % 100"),
                ("boolean", "(i + #) % 3 = 0"),
                ("varchar(3)", "concat((i + #) % 1000)"),
            ]
            return Shape(part(1000), _cycle(min(1500, most_columns), *kinds))
        case "nulls":
            filled = (_ORDINARY[column] for column in ("account", "amount", "weight", "due", "code"))
            sparse = ((kind, f"CASE WHEN (i + #) % 47 = 0 THEN {value} END") for kind, value in filled)
            return Shape(part(20), _cycle(100, *sparse))
        case "arrays":
            return Shape(
                part(50),
                {
                    "id": _ID,
                    "counts": ("integer[]", _array("nullif(i * n % 9973, 7)", 40)),
                    "vector": ("real[]", _array("sqrt(i + n)", 32)),
                    "tags": ("text[]", _array("concat('tag ', i * n % 500)", 8)),
                },
            )
        case "huge":
            # A megabyte that Snappy cannot shrink, 50 times.
            value = f"repeat({{megabyte}}, {max(50 * lineitem_rows // FULL_ROWS, 1)})"
            columns = {
                "id": _ID,
                "document": ("{long_text}", f"CASE WHEN i % 2 = 0 THEN {value} END"),
                "image": ("{long_binary}", f"CASE WHEN i % 2 = 1 THEN {value}{{as_binary}} END"),
            }
            return Shape(int(4 * times), columns)
    raise ValueError(f"no shape is named {name}")
