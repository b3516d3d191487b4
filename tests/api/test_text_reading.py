"""Text files that people and other programs made, exported into tables."""

import gzip
import json
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from cluster.postgres import SYSTEM_USER, Postgres
from cluster.process import Scratch, install, run
from support.docs import run_page

HEADER = "id,name,price,day"
CLEAN = f"{HEADER}\n1,Zoë,1234.50,2024-01-31\n2,Ann Lee,-0.25,2024-02-01\n3,,,\n"
ROWS = [
    (1, "Zoë", Decimal("1234.50"), date(2024, 1, 31)),
    (2, "Ann Lee", Decimal("-0.25"), date(2024, 2, 1)),
    (3, None, None, None),
]
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2024-01-31", first).replace("2024-02-01", second)


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "semicolons": SEMICOLONS,
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Prices,,,\n,,,\n" + CLEAN,
    "comments": "# Exported: 2024-03-01\n# Source: shop, east\n" + CLEAN,
    "header case and padding": CLEAN.replace(HEADER, "ID , Name,PRICE ,Day"),
    "space after delimiter": CLEAN.replace(",", ", ").replace("Ann Lee", '"Ann Lee"'),
    "space before bare fields": CLEAN.replace(",", ", ").replace(" Ann Lee", '"Ann Lee"'),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in rows": CLEAN.replace("\n", ",\n").replace("day,", "day"),
    "quoted": '"id","name","price","day"\n"1","Zoë","1234.50","2024-01-31"\n2,Ann Lee,-0.25,2024-02-01\n"3",,"",""\n',
    "decimal comma": SEMICOLONS.replace("1234.50", "1.234,50").replace("0.25", "0,25"),
    "thousands": CLEAN.replace("1234.50", '"1,234.50"'),
    "day first": dated("31/01/2024", "01/02/2024"),
    "month first": dated("1/31/2024", "2/1/2024"),
    "points": dated("31.01.2024", "01.02.2024"),
    "year first": dated("2024/01/31", "2024/2/1"),
    "month names": dated("31 Jan 2024", '"February 1, 2024"'),
}


@pytest.fixture
def load(service, db, lake):
    """load(content, ...) exports a file into an emptied table, and gives its rows, or the error if `fails`."""
    db.execute("CREATE TABLE t (id int, name text, price numeric(9,2), day date)")

    def export(content, name="in.csv", table="t", fails=False, **request):
        lake.write(name, content if isinstance(content, bytes) else content.encode())
        db.execute(f"TRUNCATE {table}")
        if fails:
            detail = service.failed_export(table=table, source=name, **request)
            assert db.value(f"SELECT count(*) FROM {table}") == 0
            return detail
        service.run_export(table=table, source=name, **request)
        return db.rows(f"SELECT * FROM {table} ORDER BY 1")

    return export


@pytest.fixture
def create(service, db, lake):
    """create(content, ...) exports a file into a new table, and gives its types and its rows."""

    def export(content, name="in.csv", **request):
        lake.write(name, content if isinstance(content, bytes) else content.encode())
        db.execute("DROP TABLE IF EXISTS made")
        service.run_export(table="made", source=name, create_table=True, **request)
        types = db.rows(
            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
            " WHERE attrelid = 'made'::regclass AND attnum > 0 ORDER BY attnum"
        )
        return [name for (name,) in types], db.rows("SELECT * FROM made ORDER BY 1")

    return export


@pytest.mark.parametrize("name", SAVED)
def test_csv_as_people_save_it(load, create, name):
    assert load(SAVED[name]) == ROWS
    assert create(SAVED[name]) == (["integer", "text", "numeric(18,2)", "date"], ROWS)


@pytest.mark.parametrize("name", ["utf-16", "quoted"])
def test_a_spreadsheets_text_file_is_known_by_its_header(load, create, name):
    assert load(SAVED[name], "Book1.txt") == ROWS
    assert create(SAVED[name], "Book1.txt")[1] == ROWS


def test_a_header_of_a_text_file_is_not_loaded_as_a_row(load, db):
    db.execute("CREATE TABLE u (name text, city text)")
    assert load("Staff\n\nName\tCity\nAnn\tOslo\n", "in.txt", "u") == [("Ann", "Oslo")]
    content = "Name\tTown\nAnn\tOslo\n"
    assert "may be a header" in load(content, "in.txt", "u", fails=True)
    assert load(content, "in.txt", "u", format="csv", column_map={"Town": "city"}) == [("Ann", "Oslo")]
    assert len(load(content, "in.txt", "u", text={"header": False})) == 2


def test_listed_columns_do_not_cost_the_row_taken_for_a_header(service, load, db):
    db.execute("CREATE TABLE u (name text, city text)")
    content, columns = "Ann,Oslo\nBo,Rome\n", ["name", "city"]
    assert "text.header" in load(content, table="u", fails=True, columns=columns)
    assert "text.header" in service.failed_export(table="made", source="in.csv", create_table=True, columns=columns)
    assert len(load(content, table="u", columns=columns, text={"header": False})) == 2


@pytest.mark.parametrize("content", ["Full name\nDoe, Jane\nRoe, Al\n", "name,note\nal,x,y,z\nbo,x,y,w\n"])
def test_a_short_header_is_not_taken_for_a_title(service, lake, create, content):
    lake.write("in.csv", content.encode())
    assert "text.skip_lines" in service.failed_export(table="made", source="in.csv", create_table=True)
    assert create("Prices\n" + CLEAN)[1] == ROWS


def test_other_spellings(load, db):
    db.execute("CREATE TABLE u (n numeric(9,2), at timestamp, clock time)")
    rows = load("n;at;clock\n(12,5);1/31/2024 1:05 PM;12:30 am\n\u22121 000;20240131;1:02:03 PM\n7-;;\n", table="u")
    assert rows == [
        (-1000, datetime(2024, 1, 31), time(13, 2, 3)),
        (Decimal("-12.5"), datetime(2024, 1, 31, 13, 5), time(0, 30)),
        (-7, None, None),
    ]


@pytest.mark.parametrize(
    ("content", "option", "answer", "expected"),
    [
        ("id,day\n1,01/02/2024\n", "date_order", "mdy", date(2024, 1, 2)),
        ("id,day\n1,17-DEC-80\n", "two_digit_years_from", 1950, date(1980, 12, 17)),
        ("id;price\n1;1.230\n", "decimal_mark", ",", 1230),
        ('id,price\n1,"1,230"\n', "decimal_mark", ".", 1230),
        ("id,name\n1,Zoë\n".encode("cp1252"), "encoding", "windows-1252", "Zoë"),
        ("id,price\n1,null\n", "null", "null", None),
        ("id,name\n1,\\N\n", "null", "", "\\N"),
        ("id\n\n1\n", "blank_rows", "skip", None),
    ],
)
def test_what_is_ambiguous_names_its_option(load, content, option, answer, expected):
    detail = load(content, fails=True)
    assert "in.csv, line 2" in detail
    assert f"text.{option}" in detail
    (row,) = load(content, text={option: answer})
    assert next((value for value in row[1:] if value is not None), None) == expected


@pytest.mark.parametrize("declared", ["numeric", "numeric(50,2)", "money"])
def test_numbers_that_the_server_reads_are_spelled_like_others(load, db, declared):
    db.execute(f"CREATE TABLE u (id int, n {declared})")
    load('id;n\n1;12,50\n2;2.500\n3;""\n', table="u")
    assert db.rows("SELECT n::numeric FROM u ORDER BY id") == [(Decimal("12.5"),), (2500,), (None,)]
    assert "text.decimal_mark" in load("id;n\n1;2.500\n", table="u", fails=True)
    assert "text.decimal_mark" in load("id;n\n1;2.5\n", table="u", fails=True, text={"decimal_mark": ","})
    assert "text.null" in load("id,n\n1,NA\n", table="u", fails=True)


def test_a_numeric_keeps_what_no_decimal_holds(load, db):
    db.execute("CREATE TABLE u (id int, n numeric)")
    values = ["NaN", "1.500", "9" * 200 + ".5"]
    load("id,n\n" + "".join(f"{i},{value}\n" for i, value in enumerate(values)), table="u")
    assert db.rows("SELECT n::text FROM u ORDER BY id") == [(value,) for value in values]


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("name;price\n3.1;1.230\n", "decimal_mark"),
        ("name;price\n1,5;1.230\n", "decimal_mark"),
        ("name,day\n13-01-2024,01/02/2024\n", "date_order"),
    ],
)
def test_a_column_of_text_settles_no_spelling(load, content, option):
    assert f"text.{option}" in load(content, fails=True)


def test_data_is_not_taken_for_a_header(service, lake, create):
    lake.write("in.csv", b"1,a\n2,b\n")
    assert "text.header" in service.failed_export(table="made", source="in.csv", create_table=True)
    assert create("1,a\n2,b\n", text={"header": False})[1] == [(1, "a"), (2, "b")]


def test_a_lone_header_is_not_taken_for_a_title(service, lake, create):
    content = "tags\na|b\nc|d\n"
    lake.write("in.csv", content.encode())
    assert "text.skip_lines" in service.failed_export(table="made", source="in.csv", create_table=True)
    assert create(content, text={"delimiter": ","})[1] == [("a|b",), ("c|d",)]
    assert create(content, text={"skip_lines": 1})[1] == [("c", "d")]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        pytest.param("in", "1,a\0,5,null\n", ["line 1", 'column "name"'], id="S17"),
        pytest.param("in", "1,ann,30,null\n2,bob\n", ["line 2 has 2 fields, not 4", '"price"'], id="S18"),
        ("in.csv", f'{HEADER}\n1,"a\nb",1,\n2,b,x,\n', ["line 4", 'column "price" is "x"']),
        ("in.csv", f"{HEADER}\n1,a,1,\n2,b,1.005,\n", ["line 3", 'column "price"']),
        ("in.csv", f"{HEADER}\n1,a,1,\n2,b,,2023-02-29\n", ["line 3", 'column "day"']),
        ("in.csv", f"{HEADER}\n1,a,1,\n2,b,c,,\n3,a,1,\n", ["line 3 has 5 fields"]),
        ("in.csv", f'{HEADER}\n1,a,1,\n2,"b,1,\n3,c,1,\n', ["line 3", "never closed"]),
        ("in.csv", f'{HEADER}\n1,a,1,\n2,"b"c,1,\n', ["line 3", "after a closing quote"]),
        ("in.csv", f"{HEADER}\n1,a,1,45322\n", ["line 2", "format it as a date"]),
        ("in.csv", b"PK\x03\x04rest", ["workbook"]),
        ("in.csv", CLEAN.encode("utf-16-le"), ["UTF-16LE", "text.encoding"]),
        ("in.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], ["gzip"]),
        ("in.jsonl", '{"id":1}\n{"id":2,\n', ["line 2", "JSON"]),
        ("in.jsonl", '{"id":1}\n[2]\n', ["line 2 is not a JSON object"]),
        ("in.jsonl", '{"id":1} 2\n{"id":3}\n', ["line 1"]),
        ("in.jsonl", '{"id":1,"id":2}\n', ['line 1 has the key "id" twice']),
        ("in.jsonl", '{"id":1}\n\n{"id":"x"}\n', ["line 3", 'column "id"']),
        ("in.jsonl", '{"id":1,"name":"\\ud83d"}\n', ["line 1", "surrogate"]),
        ("in.jsonl", '{"id":1,"name":' + "[" * 2000 + "\n", ["line 1", "1000 deep"]),
        ("in.json", '[{"id":1},\n{"id":2}', ["line 2"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_bad_record_is_named(load, name, content, words):
    detail = load(content, name, fails=True)
    assert all(word in detail for word in [name, *words]), detail


def test_bad_records_can_be_set_aside(load):
    rows = load(f'{HEADER}\n1,a,1,\n2,b\n3,"c"d,1,\n4,d,x,\n5,e,1,\n', max_errors=3)
    assert [row[0] for row in rows] == [1, 5]


def test_an_oversized_record_is_refused(load):
    detail = load(f'{HEADER}\n1,a,1,\n2,"' + "x\n" * 5000, fails=True, text={"max_record_bytes": 2000})
    assert "line 3 starts a record of more than 2000 bytes" in detail


@pytest.mark.slow
def test_an_endless_record_is_refused_by_default(load):
    endless = gzip.compress(f'{HEADER}\n1,a,1,\n2,"'.encode()) + gzip.compress(b"x" * 2**20) * 4000
    assert f"line 3 starts a record of more than {128 << 20} bytes" in load(endless, "in.csv.gz", fails=True)


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("000000_0", "1^\\N^\\N^\\N\n2^null^1^\\N\n3^a,b^1^\\N\n", [None, "null", "a,b"]),
        ("000000_0", "1,\\N,\\N,\\N\n", [None]),
        ("data", "1^\\N^1^2024-01-01\n2^null^1^2024-01-01\n", [None, "null"]),
        ("part-m-00000", "1^null^null^null\n2^\\\\N^1^null\n", [None, "\\\\N"]),
        ("data", "1,null,null,null\n2,,,\n", [None, ""]),
    ],
)
def test_hives_and_sqoops_nulls_need_no_options(load, name, content, names):
    assert [row[1] for row in load(content.replace("^", "\x01"), name)] == names


def test_null_in_hive_text_of_unknown_origin_is_asked_about(load):
    assert "text.null" in load("1\x01null\x011\x012024-01-01\n", "data", fails=True)


def test_jsonl_in_its_usual_forms(load):
    objects = [
        {"id": 1, "name": "Zoë", "price": 1234.5, "day": "2024-01-31"},
        {"day": "2024-02-01", "price": "-0.25", "name": "Ann Lee", "id": 2},
        {"id": 3, "name": None},
    ]
    lines = "".join(json.dumps(item) + "\n" for item in objects)
    for content in (
        lines,
        "\ufeff" + lines.replace("\n", "\r\n\r\n"),
        lines.upper().replace("ZO\\U00EB", "Zoë").replace("ANN LEE", "Ann Lee").replace("NULL", "null"),
        json.dumps(objects),
        json.dumps(objects, indent=2),
        "".join(json.dumps(item, indent=1) for item in objects),
    ):
        assert load(content, "in.json") == ROWS
    assert load(lines, "no-suffix") == ROWS


def test_jsonl_keeps_digits_nesting_and_strings(create):
    content = '{"n":123456789012345678901234567890.5,"code":"123","doc":{"a":[1,2]}}\n{"n":1,"doc":"x","late":true}\n'
    types, rows = create(content, "in.jsonl")
    assert types == ["numeric", "text", "json", "boolean"]
    assert rows == [(1, None, "x", True), (Decimal("123456789012345678901234567890.5"), "123", {"a": [1, 2]}, None)]


INFERRED = [
    ("integer", "0", "-2147483648"),
    ("bigint", "1", "2147483648"),
    ("numeric(38,0)", "1", "9223372036854775808"),
    ("numeric(18,3)", "1.500", "-0.125"),
    ("numeric", "1.5", "-0.125"),
    ("double precision", "1.5e300", "NaN"),
    ("boolean", "TRUE", "false"),
    ("time without time zone", "13:14:15", "00:00:00.5"),
    ("timestamp without time zone", "2024-01-31", "2024-01-31T13:14:15.123456"),
    ("timestamp with time zone", "2024-01-31 13:14:15Z", "2024-01-31 13:14:15+05:30"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", ""),
    ("text", "00123", "1"),
    ("text", "+4930123", "1"),
    ("text", "12E3", "1"),
    ("text", "1" * 39, "1"),
    ("text", "0.12345678901234567890", "1e+30"),
    ("text", "1.2.10", "1.2.11"),
    ("text", "yes", "no"),
    ("text", "12:30", "1:0"),
    ("text", "2024-02-30", "2024-01-01"),
    ("text", "2024-01-31 13:14:15.1234567", ""),
    ("text", "2024-01-31 13:14:15Z", "2024-01-31 13:14:15"),
    ("text", "", ""),
]


def test_inferred_types_change_no_value(create):
    expected, *rows = zip(*INFERRED, strict=True)
    header = [f"c{i}" for i in range(len(INFERRED))]
    types, loaded = create("".join(",".join(row) + "\n" for row in [header, *rows]))
    assert types == list(expected)
    for i, (name, *values) in enumerate(INFERRED):
        assert name != "text" or {row[i] or "" for row in loaded} == set(values)


def test_inference_reads_every_row_of_every_file(service, db, lake):
    lake.write("in/a.csv", b"code,n\n" + b"1,1\n" * 100_000 + b"007,1\n")
    lake.write("in/b.csv", b"N,code\n0.5,2\n")
    service.run_export(table="made", source="in", create_table=True)
    assert db.rows("SELECT min(code), min(n), count(*) FROM made") == [("007", Decimal("0.5"), 100_002)]


def test_the_page_on_text_files_runs(service, db, lake):
    db.load_sample()
    run_page("text-files", service)
    assert db.rows("SELECT * FROM prices") == [("00123", Decimal("1234.50"), date(2024, 1, 31))]
    assert b"\x01\\N\x01" in lake.read("emps_hive/part-m-00000")
    assert b"shop.Emp" in lake.read("emps_seq/part-m-00000")
    assert lake.list("depts_lobs/_lob")


@pytest.mark.parametrize(
    ("declared", "form"), [("daterange", "[{},)"), ("datemultirange", "{{[{},)}}"), ("daterange[]", '{{"[{},)"}}')]
)
def test_dates_in_ranges_follow_the_date_order(load, db, declared, form):
    db.execute(f"CREATE TABLE u (id int, r {declared})")
    content = 'id,r\n1,"{}"\n'.format(form.format("01/02/2024").replace('"', '""'))
    assert "text.date_order" in load(content, table="u", fails=True)
    for order, day in [("dmy", "2024-02-01"), ("mdy", "2024-01-02")]:
        load(content, table="u", text={"date_order": order})
        assert db.value("SELECT r::text FROM u") == form.format(day)


@pytest.mark.parametrize(
    ("declared", "form"),
    [
        ("tstzrange", "[{},)"),
        ("tstzmultirange", "{{[{},)}}"),
        ("timestamptz[]", "{{{}}}"),
        ("timestamptz[][]", "{{{{{}}}}}"),
    ],
)
def test_instants_in_ranges_and_arrays_follow_the_time_zone(load, db, declared, form):
    db.execute(f"ALTER DATABASE {db.name} SET TimeZone = 'America/New_York'; CREATE TABLE u (id int, r {declared})")
    for written, text, meant in [
        ("2024-01-31", {}, "2024-01-31 00:00+00"),
        ("31.01.2024 10:00", {"time_zone": "Asia/Tokyo"}, "2024-01-31 10:00+09"),
        ("2024-01-31 10:00-03", {"time_zone": "Asia/Tokyo"}, "2024-01-31 10:00-03"),
    ]:
        load(f"id;r\n1;{form.format(written)}\n", table="u", text=text)
        assert db.value(f"SELECT r = '{form.format(meant)}' FROM u"), written
    skipped = f"id;r\n1;{form.format('2024-03-31 02:30')}\n"
    assert "skipped by the clock" in load(skipped, table="u", text={"time_zone": "Europe/Paris"}, fails=True)


@pytest.mark.parametrize("declared", ["date[]", "timestamp[]", "timestamptz[]"])
def test_arrays_of_dates_as_the_server_prints_them(service, lake, db, declared):
    edges = "{0044-03-15 BC,0001-02-03,12345-06-07,2024-02-01 10:00:00.000001,infinity,-infinity,NULL}"
    db.execute(f"SET TimeZone = 'Asia/Kathmandu'; CREATE TABLE u (id int, r {declared})")
    printed = db.value(f"SELECT '{edges}'::{declared}::text")
    lake.write("in.csv", f"id;r\n1;{printed}\n".encode())
    service.run_export(table="u", source="in.csv")
    assert db.value("SELECT r::text FROM u") == printed


def test_dates_in_a_composite_value_are_not_guessed(load, db):
    db.execute("CREATE TYPE stay AS (first date, nights int); CREATE TABLE u (id int, stay stay)")
    assert "03/04/2024" in load("id;stay\n1;(03/04/2024,2)\n", table="u", fails=True)
    load("id;stay\n1;(2024-04-03,2)\n", table="u")
    assert db.value("SELECT (stay).first FROM u") == date(2024, 4, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("locale", "amount"), [("de_DE", "1.234,50 €"), ("da_DK", "kr. 1.234,50")])
def test_money_on_a_server_with_a_decimal_comma(start_service, new_db, lake, cleanup, monkeypatch, locale, amount):
    install("locales")
    locales = Scratch("locales", SYSTEM_USER)
    cleanup.callback(locales.remove)
    run(["localedef", "-i", locale, "-f", "UTF-8", locales.path / f"{locale}.UTF-8"])
    monkeypatch.setenv("LOCPATH", str(locales.path))
    db = new_db(cleanup.enter_context(Postgres({"lc_monetary": f"{locale}.UTF-8"})))
    monkeypatch.delenv("LOCPATH")
    db.execute("CREATE TABLE u (id int, m money)")
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})

    for value in ("12.50", "1.250", "1,239"):
        lake.write("in.csv", f"id;m\n1;{value}\n".encode())
        assert "money cannot hold" in service.failed_export(table="u", source="in.csv")
    lake.write("in.csv", f"id;m\n1;{amount}\n2;-3\n3;{db.value('SELECT 1::money::text')}\n".encode())
    service.run_export(table="u", source="in.csv")
    assert db.rows("SELECT m::numeric::text FROM u ORDER BY id") == [("1234.50",), ("-3.00",), ("1.00",)]


def test_money_with_a_currency_sign_is_spelled_like_other_numbers(load, db):
    db.execute("CREATE TABLE u (id int, m money)")
    load("id;m\n1;$12,50\n2;-$1,234.50\n3;($3)\n", table="u")
    assert db.rows("SELECT m::numeric::text FROM u ORDER BY id") == [("12.50",), ("-1234.50",), ("-3.00",)]
    assert "text.decimal_mark" in load("id;m\n1;$1,250\n", table="u", fails=True)
    for value in ("$1.2399", "$1,2,3"):
        assert "money cannot hold" in load(f"id;m\n1;{value}\n", table="u", fails=True)


def test_a_new_table_keeps_each_numbers_own_digits(create, db):
    types, _ = create("id,version,price\n1,1.1,1.5\n2,1.10,2.25\n3,1.2,3.10\n")
    assert types == ["integer", "text", "numeric"]
    rows = db.rows("SELECT version, price::text FROM made ORDER BY id")
    assert rows == [("1.1", "1.5"), ("1.10", "2.25"), ("1.2", "3.10")]


def test_a_title_of_two_cells_is_not_the_header(service, lake, create):
    for title in ("Sales,March\n", "Sales,March,\n\n", "Printed,2024-03-01\n"):
        assert create(title + "id,name,n\n1,a,2\n")[1] == [(1, "a", 2)]
    for content in ("Sales,March\nid,name\n1,a\n", "Staff,March,\nname,city,role\nAnn,Rome,cook\n"):
        lake.write("in.csv", content.encode())
        assert "text.skip_lines" in service.failed_export(table="new", source="in.csv", create_table=True)
        assert len(create(content, text={"skip_lines": 1})[1]) == 1
