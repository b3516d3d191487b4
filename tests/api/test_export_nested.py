"""Exports to PostgreSQL, natively and through ODBC: what the server would change within the text of a value."""

import random

import pytest

from cluster import odbc

TYPES = r"""
CREATE DOMAIN price AS numeric(5,2); CREATE DOMAIN net_price AS price;
CREATE DOMAIN prices AS numeric(5,2)[]; CREATE DOMAIN codes AS varchar(2)[];
CREATE TYPE item AS (gone int, amount numeric(5,2), code varchar(2), at timestamp(0));
ALTER TYPE item DROP ATTRIBUTE gone;
CREATE TYPE basket AS (note text, items item[], cost money);
CREATE TYPE band AS RANGE (subtype = price, multirange_type_name = bands)
"""

# The column's type, a value that it holds, one that it would change, and what allow_loss makes of that.
CASES = [
    ("name", "é" * 31, "é" * 32, None),
    ('"char"', "\\377", "\\abc", None),
    ("money", "$1.25", "$1.255", None),
    ("timetz(1)", "01:02:03.4+00", "01:02:03.44+00", "01:02:03.4+00"),
    ("interval", "00:00:00.000001", "0.0000011 s", "00:00:00.000001"),
    ("interval day to second(1)", "1 day 00:00:00.2", "00:00:00.25", "00:00:00.3"),
    ("interval(0)", "01:30:00", "1400 ms", "00:00:01"),
    ("interval", "6 mons", "0.1 years", "1 mon"),
    ("interval minute to second(0)", "00:01:02", "1:02.4", "00:01:02"),
    ("interval minute to second", "01:02:00", "1:02", None),
    ("interval minute", "01:00:00", "60", None),
    ("interval(2)", "1 mon", "0.1 years", "1 mon"),
    ("interval(3)", "00:00:01", "1.0000001 s", "00:00:01"),
    ("timetz(6)", "24:00:00+02", "10:00:00.1234567+02", "10:00:00.123457+02"),
    ("timetz", "10:00:00-02", "2020-01-01 10:00+02", None),
    ("oid[][]", "{{4294967295}}", "{{-1}}", None),
    ("interval hour to minute", "01:02:00", "01:02:03", "01:02:00"),
    ("interval year[]", '{"2 years"}', '{"1 year 2 mons"}', '{"1 year"}'),
    ("numeric(5,2)[][]", "{{1.25,NULL,NaN}}", "{{1e-3}}", "{{0.00}}"),
    ("net_price[][]", "{{1.25}}", "{{1.255}}", "{{1.26}}"),
    ('"char"[][]', '{{a,NULL},{",","\\\\377"}}', "{{a,bc}}", None),
    ("name[][]", "[0:1]={a," + "x" * 63 + "}", '{"' + "x," * 32 + '"}', None),
    ("varchar(2)[][]", '{{éé,NULL,"a "}}', '{{"ab "}}', None),
    ("time(1)[][]", "{{01:02:03.4}}", "{{01:02:03.44}}", "{{01:02:03.4}}"),
    ("date[][]", "{{2020-01-01,infinity}}", '{{"2020-01-01 10:00"}}', "{{2020-01-01}}"),
    ("real[][]", "{{0.1,NaN,-Infinity,2.7779999e+09}}", "{{0.123456789012}}", "{{0.12345679}}"),
    ("prices[]", '{"{1.25,2.50}"}', '{"{1.255}"}', '{"{1.26}"}'),
    ("codes[][]", '{"{ab,cd}"}', r'{"{\"ab \"}"}', None),
    ("item", '(1.25,"""a","2020-01-01 00:00:01")', "(1.255,,)", "(1.26,,)"),
    ("item", '(,"a ",)', "(,ab ,)", None),
    ("item", "(,,infinity)", '(,,"2020-01-01 00:00:00.7")', '(,,"2020-01-01 00:00:01")'),
    ("item", '(,"),",)', '(,,"2020-01-01 00:00:00+02")', None),
    ("item[]", '{"(1.25,],)",NULL}', '{"(1.255,,)"}', '{"(1.26,,)"}'),
    ("basket", '("1.255,(","{""(1.25,ab,)""}",$1.25)', '(,"{""(1.255,,)""}",)', '(,"{""(1.26,,)""}",)'),
    ("basket", "(,{},)", '(,,"12,50")', None),
    ("basket", '(,,"$1,250.00")', '(,,"0,125")', None),
    ("basket", "(,,$0.50)", "(,,$.505)", None),
    ("band", "empty", "(1,1.255]", "(1.00,1.26]"),
    ("bands", "{[1.25,2.00),(3.00,)}", "{[1,2), [3,4.001)}", "{[1.00,2.00),[3.00,4.00)}"),
    ("tsrange", '(,"294276-12-31 23:59:59")', '[,"2020-01-01 00:00:00.0000001")', '(,"2020-01-01 00:00:00")'),
]


@pytest.fixture(params=["native", "odbc"])
def exporter(request, start_service, db, lake):
    url = odbc.postgres_url(db.server, db.name) if request.param == "odbc" else db.url
    return start_service(connections={"db": {"url": url, "writable": True}}, stores={"lake": lake.settings})


def write_values(lake, values):
    quoted = (value.replace('"', '""') for value in values)
    lake.write("in.csv", "k,v\n" + "".join(f'{key},"{value}"\n' for key, value in enumerate(quoted)))


def test_no_part_of_a_value_is_changed_silently(exporter, db, lake):
    db.execute(TYPES)
    for declared, kept, changed, allowed in CASES:
        db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (gone int, k int, v {declared}); ALTER TABLE t DROP gone")
        write_values(lake, [kept, changed])
        assert "line 3" in exporter.failed_export(table="t", source="in.csv"), declared
        run = exporter.run_export(table="t", source="in.csv", allow_loss=True)
        assert run["tables"][0]["changed_values"] == {"v": 1}, declared
        assert db.rows("SELECT v::text FROM t ORDER BY k") == [(kept,), (allowed,)], declared


def test_an_instant_is_not_read_in_the_zone_of_the_server(exporter, db, lake):
    db.execute(f"ALTER DATABASE {db.name} SET TimeZone = 'America/New_York'")
    db.execute("CREATE TYPE event AS (at timestamptz); CREATE TABLE t (k int, v event)")
    write_values(lake, ["(-infinity)", "(2024-01-01 00:00+09)", "(2024-01-01 00:00)"])
    message = exporter.failed_export(table="t", source="in.csv")
    assert "line 4" in message
    assert "instants with an offset" in message


def test_every_real_that_the_server_prints_comes_back(exporter, db, lake):
    db.execute("""CREATE TYPE reading AS (x real); SELECT setseed(0.5);
        CREATE TABLE s AS SELECT k, ROW(10 ^ (6 + 6 * random()))::reading AS v FROM generate_series(1, 3000) k;
        CREATE TABLE t (LIKE s)""")
    write_values(lake, [value for (value,) in db.rows("SELECT v::text FROM s ORDER BY k")])
    exporter.run_export(table="t", source="in.csv")
    assert db.rows("SELECT v::text FROM t ORDER BY k") == db.rows("SELECT v::text FROM s ORDER BY k")


@pytest.mark.parametrize("fields", ["year", "month", "day", "hour", "day to minute", "second(1)"])
def test_intervals_are_refused_just_where_the_server_would_cut_them(exporter, db, lake, fields):
    pick = random.Random(1).choice
    amounts = [[pick([0, 0, 0, 1, -24, 60]) for _ in range(5)] + [pick([0, 0, 0, 60, 0.5, 0.25])] for _ in range(60)]
    values = []
    for style in ["postgres", "postgres_verbose", "sql_standard", "iso_8601"]:
        db.execute(f"SET IntervalStyle = {style}")
        values += [db.value("SELECT make_interval({}, {}, 0, {}, {}, {}, {})::text".format(*row)) for row in amounts]
    db.execute(f"RESET IntervalStyle; CREATE TYPE span AS (length interval {fields}); CREATE TABLE t (k int, v span)")
    write_values(lake, [f'("{value}")' for value in values])
    exporter.run_export(table="t", source="in.csv", max_errors=len(values))

    same = "SELECT '{0}'::interval::text = '{0}'::interval {1}::text"
    kept = {value for value in values if db.value(same.format(value, fields))}
    assert 0 < len(kept) < len(set(values))
    assert {values[key] for (key,) in db.rows("SELECT k FROM t")} == kept
