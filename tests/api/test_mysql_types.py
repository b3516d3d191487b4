"""Every type of MySQL and MariaDB arrives exactly, and goes back exactly."""

import struct
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support.docs import requests_of


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


WIDE = "-" + "9" * 35 + "." + "0123456789" * 3
POINT = struct.pack("<IBIdd", 0, 1, 1, 1.5, -2)

# A column's type: Ladle's type, and each value as SQL and as it must be read.
TYPES = {
    "tinyint(1)": ("int8", {"-128": -128, "0": 0, "4": 4, "127": 127}),
    "tinyint unsigned": ("int16", {"255": 255}),
    "smallint": ("int16", {"-32768": -32768}),
    "smallint unsigned": ("int32", {"65535": 65535}),
    "mediumint": ("int32", {"-8388608": -8388608}),
    "mediumint unsigned": ("int32", {"16777215": 16777215, "8388608": 8388608}),
    "int unsigned": ("int64", {"4294967295": 2**32 - 1, "2147483648": 2**31}),
    "int(8) zerofill": ("int64", {"17": 17}),
    "bigint": ("int64", {str(-(2**63)): -(2**63)}),
    "bigint unsigned": ("decimal(20,0)", {str(2**64 - 1): 2**64 - 1, str(2**63): 2**63}),
    "bit(1)": ("boolean", {"1": True, "0": False}),
    "bit(12)": ("int64", {"4095": 4095, "49": 49}),
    "bit(64)": ("decimal(20,0)", {str(2**64 - 1): 2**64 - 1}),
    "year": ("int16", {"1901": 1901, "2155": 2155, "0": 0}),
    "float": ("float", {"16777216": 2.0**24, "1.2345678": single(1.2345678), "3.4028234e38": single(3.4028234e38)}),
    "float(7,3)": ("float", {"1234.567": single(1234.567), "-0.001": single(-0.001)}),
    "double": (
        "double",
        {"0.30000000000000004e0": 0.1 + 0.2, "5e-324": 5e-324, "-1.7976931348623157e308": -1.7976931348623157e308},
    ),
    "decimal(9,2)": ("decimal(9,2)", {"-0.01": Decimal("-0.01"), "9999999.99": Decimal("9999999.99")}),
    "decimal(6,2) zerofill": ("decimal(6,2)", {"1.5": Decimal("1.5")}),
    "decimal(38,10)": ("decimal(38,10)", {"9" * 28 + "." + "9" * 10: Decimal("9" * 28 + "." + "9" * 10)}),
    "decimal(65,30)": ("string", {WIDE: WIDE, "1e-30": "0." + "0" * 29 + "1", "0": "0." + "0" * 30}),
    "date": ("date", {"'0001-01-01'": date(1, 1, 1), "'9999-12-31'": date(9999, 12, 31)}),
    "datetime(6)": ("timestamp", {"'2024-03-10 02:30:00.000001'": datetime(2024, 3, 10, 2, 30, 0, 1)}),
    "timestamp(3)": ("timestamptz", {"'2038-01-19 03:14:07.999'": datetime(2038, 1, 19, 3, 14, 7, 999000, UTC)}),
    "time(6)": ("string", {"'30:00:00'": "30:00:00.000000", "'-00:00:01.5'": "-00:00:01.500000"}),
    "time": ("string", {"'-838:59:59'": "-838:59:59", "0": "00:00:00"}),
    "char(5)": ("string", {"'ab'": "ab", "''": ""}),
    "varchar(9) character set utf8mb4": ("string", {"_utf8mb4 x'F09F9880'": "😀", "'a '": "a ", "'NULL'": "NULL"}),
    "varchar(9) character set latin1": ("string", {"_latin1 x'80E9FF81'": "€éÿ\x81"}),
    "text": ("string", {r"'a\0\t\n\r\\N''\"'": "a\0\t\n\r\\N'\"", r"'\\N'": "\\N"}),
    "enum('3','2','1','it''s')": ("string", {"'1'": "1", "'3'": "3", "'it''s'": "it's"}),
    "set('r','w','x')": ("string", {"'r,x'": "r,x", "''": ""}),
    "json": ("json", {"""'{"a": [1, 2.5, "é"]}'""": '{"a": [1, 2.5, "é"]}', "'null'": "null"}),
    "binary(3)": ("binary", {"x'01'": b"\1\0\0"}),
    "blob": ("binary", {"x'00ff5c0a09e4'": b"\0\xff\\\n\t\xe4", "''": b""}),
    "point": ("binary", {"POINT(1.5, -2)": POINT}),
}  # fmt: skip
ROWS = 1 + max(len(values) for _, values in TYPES.values())


def padded(values, null):
    return [*values, *[null] * (ROWS - len(values))]


@pytest.fixture
def every_type(mysql_db):
    columns = ", ".join(f"c{i} {declared} NULL" for i, declared in enumerate(TYPES))
    rows = zip(range(ROWS), *(padded(values, "NULL") for _, values in TYPES.values()), strict=True)
    mysql_db.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns}) CHARACTER SET utf8mb4")
    mysql_db.execute("INSERT INTO t VALUES " + ", ".join(f"({', '.join(map(str, row))})" for row in rows))


def assert_same(db, table):
    same = " AND ".join(
        f"CAST(a.c{i} AS BINARY) <=> CAST(b.c{i} AS BINARY) AND a.c{i} <=> b.c{i}" for i in range(len(TYPES))
    )
    assert db.rows(f"SELECT * FROM {table} ORDER BY id") == db.rows("SELECT * FROM t ORDER BY id")
    assert db.value(f"SELECT COUNT(*) FROM t a JOIN {table} b USING (id) WHERE {same}") == ROWS


@pytest.mark.parametrize(
    "source", [{"table": "t"}, {"query": "SELECT * FROM t UNION ALL SELECT * FROM t WHERE id < 0"}]
)
def test_s23_s25_s33_s36_p19_p21_values_arrive_exactly(mysql_service, every_type, lake, source):
    mysql_service.run_import(**source, target_dir="out")
    rows = sorted(lake.avro_rows("out"), key=lambda row: row["id"])
    for i, (declared, (_, values)) in enumerate(TYPES.items()):
        assert [row[f"c{i}"] for row in rows] == padded(values.values(), None), declared


def test_types_are_described(mysql_service, every_type):
    columns = mysql_service.get("/tables/t").ok()["columns"][1:]
    assert [column["type"] for column in columns] == [native for native, _ in TYPES.values()]


@pytest.mark.parametrize("parameters", ["", "allowLoadLocalInfile=false"])
def test_values_go_back_by_every_way(serve_mysql, mysql_db, every_type, parameters):
    service = serve_mysql(parameters)
    ways = [{"format": "avro"}, {"format": "parquet"}, {"format": "csv"}, {"format": "orc", "types": "string"}]
    for number, options in enumerate(ways):
        service.run_import(table="t", target_dir=f"out{number}", **options)
        mysql_db.execute(f"CREATE TABLE copy{number} LIKE t")
        service.run_export(table=f"copy{number}", source=f"out{number}", mode="upsert" if number % 2 else "insert")
        assert_same(mysql_db, f"copy{number}")
    service.run_export(table="made", source="out0", create_table=True)
    assert mysql_db.rows("SELECT * FROM made ORDER BY id") == mysql_db.rows("SELECT * FROM t ORDER BY id")


def test_p20_a_key_beyond_int64_is_split(mysql_service, mysql_db, lake):
    keys = [1, 2**63, 2**64 - 2, 2**64 - 1]
    mysql_db.execute("CREATE TABLE t (k bigint unsigned PRIMARY KEY)")
    mysql_db.insert("t", [(key,) for key in keys])
    mysql_service.run_import(table="t", parallelism=4)
    assert [row["k"] for row in lake.avro_rows("t")] == keys
    assert len(lake.parts("t")) == 4


@pytest.fixture
def zero_dates(mysql_db):
    mysql_db.execute("""SET sql_mode = '';
        CREATE TABLE t (k int PRIMARY KEY, d date NOT NULL, t datetime, s timestamp NULL);
        INSERT INTO t VALUES (1, '0000-00-00', '0000-00-00 00:00:00', 0), (2, '2019-00-07', '2019-06-00 01:02:03',
        NULL),
            (3, '0000-03-09', NULL, NULL), (4, '2024-02-29', NULL, NULL)""")


def test_s24_p17_text_keeps_zero_dates_and_they_go_back(mysql_service, mysql_db, zero_dates, lake):
    mysql_service.run_import(table="t", format="csv", text={"header": False}, verify=True)
    assert lake.read(lake.parts("t")[0]).decode().splitlines() == [
        "1,0000-00-00,0000-00-00 00:00:00,0000-00-00 00:00:00",
        "2,2019-00-07,2019-06-00 01:02:03,",
        "3,0000-03-09,,",
        "4,2024-02-29,,",
    ]
    mysql_service.run_export(table="copy", source="t", create_table=True)
    assert mysql_db.rows("SELECT * FROM copy") == mysql_db.rows("SELECT * FROM t")


def test_s24_p17_p18_typed_formats_stop_at_zero_dates_or_count_them(mysql_service, serve_mysql, zero_dates, lake):
    assert '"d" is "0000-00-00" in the row with k=1' in mysql_service.failed_import(table="t")
    runs = [
        mysql_service.run_import(table="t", allow_loss=True),
        serve_mysql("zeroDateTimeBehavior=CONVERT_TO_NULL").run_import(table="t", mode="replace"),
    ]
    assert [run["tables"][0]["changed_values"] for run in runs] == [{"d": 3, "t": 2, "s": 1}] * 2
    assert [row["d"] for row in lake.avro_rows("t")] == [None, None, None, date(2024, 2, 29)]
    mysql_service.run_import(table="t", mode="replace", column_types=dict.fromkeys("dts", "string"))
    assert [row["d"] for row in lake.avro_rows("t")] == ["0000-00-00", "2019-00-07", "0000-03-09", "2024-02-29"]


def test_postgresql_refuses_zero_dates(service, db, lake):
    db.execute("CREATE TABLE t (d date)")
    lake.write("in.csv", "d\n0000-00-00\n")
    assert '"0000-00-00"' in service.failed_export(table="t", source="in.csv")


def test_timestamps_are_instants_where_clocks_are_set_back(serve_mysql, mysql_db, lake):
    fall = 1730613600  # 2024-11-03 06:00 UTC, when 02:00 becomes 01:00
    mysql_db.execute(f"""INSERT IGNORE INTO mysql.time_zone VALUES (9000, 'N');
        INSERT IGNORE INTO mysql.time_zone_name VALUES ('Test/Fall', 9000);
        INSERT IGNORE INTO mysql.time_zone_transition_type VALUES (9000, 0, -14400, 1, 'S'), (9000, 1, -18000, 0, 'W');
        INSERT IGNORE INTO mysql.time_zone_transition VALUES (9000, 1, 0), (9000, {fall}, 1);
        CREATE TABLE t (s timestamp(1) NOT NULL DEFAULT '2000-01-01' PRIMARY KEY, d datetime DEFAULT NOW());
        CREATE TABLE copy LIKE t""")
    instants = [datetime(2024, 11, 3, hour, 30, 0, 500000, UTC) for hour in (5, 6)]
    mysql_db.insert("t", [(instant.replace(tzinfo=None), "2024-11-03 01:30") for instant in instants])
    service = serve_mysql("sessionVariables=time_zone='Test/Fall'")
    service.run_import(table="t", parallelism=2, where="HOUR(s) = 1")
    assert lake.avro_rows("t") == [{"s": instant, "d": datetime(2024, 11, 3, 1, 30)} for instant in instants]

    service.run_export(table="copy", source="t", ignore_columns=["d"])
    assert mysql_db.rows("SELECT s FROM copy") == mysql_db.rows("SELECT s FROM t")
    assert mysql_db.value("SELECT ROUND(AVG(TIMESTAMPDIFF(MINUTE, d, NOW())) / 60) FROM copy") == 5

    later = {"method": "append", "column": "s", "last_value": "2024-11-03 06:00:00"}
    service.run_import(table="t", target_dir="later", incremental=later)
    assert [row["s"] for row in lake.avro_rows("later")] == instants[1:]


def test_s36_a_latin1_database_keeps_four_byte_characters(mysql_server, new_mysql_db, start_service, lake):
    db = new_mysql_db(mysql_server, "CHARACTER SET latin1")
    db.execute("CREATE TABLE t (s varchar(9) CHARACTER SET utf8mb4); INSERT INTO t VALUES (_utf8mb4 x'F09F9880')")
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})
    service.run_import(table="t")
    service.run_export(table="copy", source="t", create_table=True)
    assert db.value("SELECT HEX(s) FROM copy") == "F09F9880"


def test_p27_long_values_and_invisible_columns(mysql_service, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE t (k int, t longtext, hidden int INVISIBLE, twice int AS (k * 2));
        INSERT INTO t (k, t, hidden) VALUES (1, REPEAT('é', 9000000), 7); CREATE TABLE copy LIKE t""")
    mysql_service.run_import(table="t")
    assert lake.avro_rows("t") == [{"k": 1, "t": "é" * 9000000, "hidden": 7, "twice": 2}]
    mysql_service.run_export(table="copy", source="t")
    assert mysql_db.rows("SELECT CHAR_LENGTH(t), hidden, twice FROM copy") == [(9000000, 7, 2)]


def test_a_table_is_created_from_postgresql_and_back(start_service, mysql_db, db, lake):
    db.execute("""CREATE TABLE t (k text PRIMARY KEY, b bool, v varchar(20), n numeric, i timestamptz, c time, u uuid,
            j json, a int[], x bytea, r real);
        INSERT INTO t VALUES ('a', true, 'é', 1e70, '2100-01-01 00:00:00.000001+02', '23:59:59.999999',
            gen_random_uuid(), '{"z": 1.00, "a": 2}', '{1,NULL}', '\\x00', 0.1), ('A', false, '', 0.5, NULL, NULL,
            NULL, NULL, '{}', '', NULL); INSERT INTO t (k) VALUES ('a '); CREATE TABLE back (LIKE t)""")
    connections = {name: {"url": url, "writable": True} for name, url in {"pg": db.url, "my": mysql_db.url}.items()}
    service = start_service(connections=connections, stores={"lake": lake.settings})
    service.run_import(connection="pg", table="t")
    service.run_export(connection="my", table="t", source="t", create_table=True, key=["k"])
    service.run_import(connection="my", table="t", target_dir="again")
    service.run_export(connection="pg", table="back", source="again")
    assert sorted(db.rows("SELECT back::text FROM back")) == sorted(db.rows("SELECT t::text FROM t"))


def test_the_page_s_examples(mysql_service, mysql_db, lake):
    mysql_db.execute("""SET sql_mode = '';
        CREATE TABLE shifts (id int PRIMARY KEY, active tinyint(1), starts time, ended date);
        INSERT INTO shifts VALUES (1, 1, '08:30', 0)""")
    (request,) = requests_of("mysql")
    mysql_service.run_import(**request)
    assert [(row["active"], str(row["starts"]), row["ended"]) for row in lake.avro_rows("shifts")] == [
        (True, "08:30:00", None)
    ]


def test_each_day_of_two_centuries_arrives(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (d date)")
    mysql_db.fill("t", "'1899-12-31' + INTERVAL n DAY", 74000)
    mysql_service.run_import(table="t", target_dir="out")
    same = [(row["d"],) for row in lake.avro_rows("out")] == mysql_db.rows("SELECT d FROM t")
    assert same
