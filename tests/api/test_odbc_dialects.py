"""What Ladle says to Oracle, SQL Server and Db2, and makes of their answers. A mock driver stands in for each."""

import json
from datetime import UTC, datetime, time
from decimal import Decimal

import pytest

from support import odbc_mock
from support.binary import run_ladle
from support.odbc_mock import (
    DECIMAL,
    DOUBLE,
    FLOAT,
    INTEGER,
    LONG,
    OFFSET,
    TIME2,
    TIMESTAMP,
    TINYINT,
    VARCHAR,
    WVARCHAR,
)
from support.sites import held

URLS = {
    "oracle": "jdbc:oracle:thin:@db.invalid:1521/erp",
    "sqlserver": "jdbc:sqlserver://db.invalid;databaseName=erp",
    "db2": "jdbc:db2://db.invalid:50000/ERP",
}
ORACLE = "Driver=Oracle 19 ODBC driver;DBQ="
SQLSERVER = "Driver=ODBC Driver 18 for SQL Server;Server="
THIRD = "0." + "3" * 40


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return odbc_mock.build(tmp_path_factory.mktemp("drivers"))


@pytest.fixture
def connect(drivers, tmp_path, lake, start_service):
    """connect(server, **settings) gives a mock of that server, and a service that is connected to it."""

    def start(server, env=None, **settings):
        mock = odbc_mock.Mock(drivers, tmp_path, server)
        connections = {"db": {"url": URLS[server], "writable": True, **settings}}
        return mock, start_service(connections=connections, stores={"lake": lake.settings}, env=mock.env | (env or {}))

    return start


@pytest.mark.parametrize(
    ("url", "start"),
    [
        (URLS["oracle"], ORACLE + "db.invalid:1521/erp;"),
        ('jdbc:oracle:thin:scott/"t@g/r"@//db.invalid/erp', ORACLE + "//db.invalid/erp;UID=scott;PWD=t@g/r;"),
        (
            "jdbc:oracle:thin:@db.invalid:1522:XE",
            ORACLE + "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db.invalid)(PORT=1522))(CONNECT_DATA=(SID=XE)));",
        ),
        ("jdbc:oracle:oci:@erp_high", ORACLE + "erp_high;"),
        (URLS["sqlserver"], SQLSERVER + "tcp:db.invalid,1433;Database=erp;"),
        (
            "jdbc:sqlserver://db.invalid\\erp;USER=é;password={a;UID=}}b};encrypt=true;selectMethod=cursor",
            SQLSERVER + "db.invalid\\erp;UID=é;PWD={a;UID=}}b};Encrypt=yes;",
        ),
        ("jdbc:sqlserver://;serverName=db.invalid;portNumber=9", SQLSERVER + "tcp:db.invalid,9;"),
        (
            URLS["db2"] + ":user=etl;sslConnection=true;currentSchema=S;",
            "Driver=Db2;Database=ERP;Hostname=db.invalid;Port=50000;Protocol=TCPIP;UID=etl;Security=SSL;CurrentSchema=S;",
        ),
    ],
)
def test_a_jdbc_url_goes_to_the_newest_driver(connect, url, start):
    mock, service = connect(url.split(":")[1], url=url)
    (listed,) = service.get("/connections").ok()["connections"]
    assert listed["reachable"] and "g/r" not in str(listed) and "UID" not in str(listed)
    assert mock.connections[0].startswith(start)


@pytest.mark.parametrize(
    ("server", "password", "sent"),
    [
        ("sqlserver", "x};Trusted_Connection=yes", "PWD={x}};Trusted_Connection=yes};"),
        ("db2", "x;Security=no", "PWD={x;Security=no};"),
        ("db2", "x};Security=no", None),
        ("oracle", "x;DBA=W", None),
    ],
)
def test_a_password_stays_one_value_or_is_refused(connect, server, password, sent):
    mock, service = connect(server, user="etl", password=password)
    reply = service.get("/connections")
    assert password not in reply.text + service.log
    if sent:
        assert mock.connections[0].endswith("UID=etl;" + sent)
    else:
        assert "a value of PWD" in reply.text and mock.connections == []


@pytest.mark.parametrize(
    ("server", "package"), [("oracle", "Instant Client"), ("sqlserver", "msodbcsql18"), ("db2", "IBM")]
)
def test_a_missing_driver_is_named(start_service, tmp_path, server, package):
    (tmp_path / "odbcinst.ini").write_text("[Other]\nDriver = other.so\n")
    service = start_service(connections={"db": URLS[server]}, env={"ODBCSYSINI": str(tmp_path)})
    problem = service.get("/tables").problem(400)
    assert package in problem and '"Other"' in problem


ORACLE_COLUMNS = [
    ("ID", "NUMBER(9,0)", DECIMAL, 9, 0),
    ("FREE", "NUMBER", FLOAT, 38, 0),
    ("WHOLE", "NUMBER(38,0)", DECIMAL, 38, 0),
    ("HIRED", "DATE", TIMESTAMP, 19, 0),
    ("SEEN", "TIMESTAMP(6) WITH TIME ZONE", TIMESTAMP, 26, 6),
    ("NOTE", "CLOB", LONG, 2**31 - 1, 0),
    ("NAME", "VARCHAR2(4 CHAR)", VARCHAR, 4, 0),
]


def test_oracle_numbers_and_dates_arrive_exactly(connect, lake):
    mock, service = connect("oracle")
    long = "x" + "🥄" * 50_000
    rows = [
        (1, THIRD[1:], "9" * 38, "1981-11-17 13:14:15", "2024-01-01 00:00:00.000001000", long, "🥄é"),
        (2, "-.5", None, None, None, None, None),
    ]
    mock.table("HR", "EMP", ORACLE_COLUMNS, rows)
    service.run_import(table="emp", target_dir="out", parallelism=1)
    moments = datetime(1981, 11, 17, 13, 14, 15), datetime(2024, 1, 1, 0, 0, 0, 1, UTC)
    assert held(lake, "out") == [(1, THIRD, Decimal("9" * 38), *moments, long, "🥄é"), (2, "-0.5", *[None] * 5)]
    select = next(sql for sql in mock.statements if sql.endswith("WHERE 1 = 1"))
    assert "TO_CHAR(\"FREE\", 'TM9')" in select and "TO_CHAR(\"HIRED\", 'SYYYY-MM-DD HH24:MI:SS')" in select
    assert "SET TRANSACTION READ ONLY" in mock.statements and "(commit)" not in mock.statements


def test_a_number_of_an_oracle_query_is_never_a_double(connect, lake):
    mock, service = connect("oracle")
    columns = [("A", "NUMBER", DOUBLE, 15, 0), ("B", "DECIMAL", DECIMAL, 38, 0), ("C", "NUMBER", DECIMAL, 7, 2)]
    mock.answer('"query"', [(THIRD, "2.75", "1.5")], columns=columns)
    mock.answer("1 = 0", columns=columns)
    service.run_import(query="SELECT 1/3 a, b, c FROM t", target_dir="out")
    assert held(lake, "out") == [(THIRD, "2.75", Decimal("1.50"))]


@pytest.mark.parametrize("moment", ["-0044-03-15 00:00:00", "2024-01-01 00:00:00.000000001"])
def test_an_oracle_moment_that_does_not_fit_stops_the_run(connect, moment):
    mock, service = connect("oracle")
    mock.table("HR", "T", [ORACLE_COLUMNS[0], ("AT", "TIMESTAMP(9)", TIMESTAMP, 29, 9)], [(1, moment)])
    assert f'"AT" is "{moment}" in the row with ID=1' in service.failed_import(table="T", parallelism=1)


@pytest.mark.parametrize("allowed", [True, False])
def test_oracle_reads_one_scn_or_else_one_transaction(connect, allowed):
    mock, service = connect("oracle")
    mock.table("HR", "T", ORACLE_COLUMNS[:1], [(5,)])
    mock.answer("current_scn", [(77,)])
    mock.answer("COUNT", [(10,)])
    if not allowed:
        mock.answer("AS OF", error=("HY000", 1031, "ORA-01031: insufficient privileges"))
    run = service.run_import(table="T", parallelism=2)
    reads = sorted(sql.partition(" FROM ")[2] for sql in mock.statements if "TM9') FROM" in sql and "1 = 0" not in sql)
    if allowed:
        assert reads == [f'"HR"."T" AS OF SCN 77 WHERE 1 = 1 AND ("ID" {sign} 5)' for sign in ("<", ">=")]
    else:
        assert reads == ['"HR"."T" WHERE 1 = 1'] and "FLASHBACK" in run["warnings"][0]


def test_oracle_is_sent_no_value_that_it_would_change(connect, lake):
    mock, service = connect("oracle")
    mock.table("HR", "EMP", [*ORACLE_COLUMNS, ("ROUGH", "NUMBER(5,-2)", DECIMAL, 5, -2)])
    for column, value in [("free", THIRD + "3"), ("hired", "2024-01-01 00:00:00.5"), ("name", ""), ("rough", "150")]:
        lake.write("in.csv", f'id,{column}\n1,"{value}"\n')
        assert f'"{column.upper()}"' in service.failed_export(table="emp", source="in.csv")
    assert mock.sent() == []

    lake.write("in.csv", f"id,free,hired,seen,name\n1,{THIRD},2024-01-01 13:14:15,2024-01-01 12:00:00+02,🥄\n2,,,,\n")
    service.run_export(table="emp", source="in.csv")
    ((sql, rows),) = mock.sent()
    assert "VALUES (TO_NUMBER(?), TO_NUMBER(?), TO_DATE(?, 'YYYY-MM-DD HH24:MI:SS'), TO_TIMESTAMP_TZ(?, " in sql
    assert rows == [["1", THIRD, "2024-01-01 13:14:15", "2024-01-01 10:00:00 +00:00", "🥄"], ["2", *[None] * 4]]


def test_oracle_drops_the_table_of_a_failed_export(connect, lake):
    mock, service = connect("oracle")
    mock.table("HR", "OTHER", [ORACLE_COLUMNS[0], ("net pay", "NUMBER(9,2)", DECIMAL, 9, 2)])
    mock.answer('"made"', error=("42S02", 942, "ORA-00942: table or view does not exist"))
    mock.answer("^INSERT", error=("23000", 1, "[Oracle][ODBC][Ora]ORA-00001: unique constraint violated"))
    lake.write("in.csv", "id,net pay\n1,2.50\n")
    problem = service.failed_export(table="made", source="in.csv", create_table=True, key="id")
    assert "line 2" in problem and ": ORA-00001" in problem
    create = next(sql for sql in mock.statements if sql.startswith("CREATE"))
    assert create.startswith('CREATE TABLE "HR"."MADE" ("ID" NUMBER(') and '"net pay" ' in create
    assert 'DROP TABLE "HR"."MADE"' in mock.statements and "(commit)" not in mock.statements


@pytest.mark.parametrize(
    ("server", "merge"),
    [
        ("oracle", 'MERGE INTO "S"."T" t USING DUAL ON (t."K" = ?) WHEN NOT MATCHED THEN INSERT ("K", "V")'),
        ("sqlserver", "MERGE INTO [S].[T] WITH (HOLDLOCK) AS t USING (VALUES (1)) AS s (ladle_one) ON t.[K] = ?"),
        ("db2", 'MERGE INTO "S"."T" AS t USING SYSIBM.SYSDUMMY1 AS s ON t."K" = ? WHEN NOT MATCHED'),
    ],
)
def test_an_upsert_sends_arrays_and_merges_the_new_rows(connect, lake, server, merge):
    mock, service = connect(server)
    mock.table("S", "T", [("K", "VARCHAR(5)", VARCHAR, 5, 0), ("V", "VARCHAR(5)", VARCHAR, 5, 0)])
    mock.answer("^(UPDATE|MERGE)", affected=1)
    lake.write("in.csv", "k,v\na,1\nb,2\na,3\n")
    (report,) = service.run_export(table="t", source="in.csv", mode="upsert")["tables"]
    assert (report["updated"], report["inserted"], report["superseded"]) == (1, 1, 1)
    (_, updates), (sql, inserts) = mock.sent()
    assert sql.startswith(merge) and sql.endswith(";") == (server == "sqlserver")
    assert (updates, inserts) == ([["2", "b"], ["3", "a"]], [["b", "b", "2"], ["a", "a", "3"]])
    assert mock.statements.count("(commit)") == 1


SQLSERVER_COLUMNS = [
    ("id", "int", INTEGER, 10, 0),
    ("a]b", "tinyint", TINYINT, 3, 0),
    ("price", "money", DECIMAL, 19, 4),
    ("since", "time(7)", TIME2, 16, 7),
    ("old", "datetime", TIMESTAMP, 23, 3),
    ("seen", "datetimeoffset(7)", OFFSET, 34, 7),
]


@pytest.mark.parametrize("isolation", ["SNAPSHOT", "SERIALIZABLE"])
def test_sql_server_reads_one_moment(connect, lake, isolation):
    mock, service = connect("sqlserver")
    row = (1, 255, ".5000", "13:14:15.5000000", "2024-01-01 00:00:00.003", "2024-01-01 10:00:00.0000010")
    mock.table("dbo", "t", SQLSERVER_COLUMNS, [row])
    mock.answer("snapshot_isolation_state", [(1,)] if isolation == "SNAPSHOT" else [])
    service.run_import(table="t", target_dir="out")
    moments = time(13, 14, 15, 500000), datetime(2024, 1, 1, 0, 0, 0, 3000), datetime(2024, 1, 1, 10, 0, 0, 1, UTC)
    assert held(lake, "out") == [(1, 255, Decimal("0.5"), *moments)]
    assert {sql.split()[-1] for sql in mock.statements if "ISOLATION LEVEL" in sql} == {isolation}
    service.get("/tables/t?preview=2").ok()
    assert any(sql.startswith("SELECT TOP 2 [id], [a]]b], ") for sql in mock.statements)


def test_sql_server_is_sent_no_value_that_it_would_change(connect, lake):
    mock, service = connect("sqlserver")
    mock.table("dbo", "t", [*SQLSERVER_COLUMNS, ("s", "varchar(9)", VARCHAR, 9, 0)])
    facts = [("id", "int", 1, 1, "identity", None), ("s", "varchar(9)", 0, 0, None, "CP1252")]
    mock.answer("sys.columns", [*facts, ("old", "datetime", 0, 0, None, None)])
    for column, value in [("old", "2024-01-01 00:00:00.001"), ("s", "漢")]:
        lake.write("in.csv", f"id,{column}\n1,{value}\n")
        assert f'"{column}"' in service.failed_export(table="t", source="in.csv")
    lake.write("in.csv", "id,old,s\n1,2024-01-01 00:00:00.997,€\n")
    service.run_export(table="t", source="in.csv")
    assert [rows for _, rows in mock.sent()] == [[[1, "2024-01-01 00:00:00.997", "€"]]]
    assert [sql.split()[-1] for sql in mock.statements if "IDENTITY_INSERT [dbo].[t]" in sql] == ["ON", "OFF"]


def test_db2_locks_what_it_reads_and_keeps_decfloat_as_text(connect, lake):
    mock, service = connect("db2")
    mock.table("S", "T", [("K", "INTEGER", INTEGER, 10, 0), ("D", "DECFLOAT(34)", -360, 34, 0)], [(1, "1.5E+6000")])
    service.run_import(table="t", target_dir="out")
    assert held(lake, "out") == [(1, "1.5E+6000")]
    assert "SET CURRENT ISOLATION = RR" in mock.statements and "Patch2=15" in mock.connections[0]


@pytest.mark.parametrize(
    ("server", "sql"),
    [
        ("sqlserver", "SELECT 1 TRUNCATE TABLE t COMMIT"),
        ("sqlserver", "SELECT 1 EXEC('DELETE t COMMIT')"),
        ("oracle", "BEGIN DELETE FROM t; COMMIT; END;"),
        ("oracle", "WITH FUNCTION f RETURN NUMBER IS PRAGMA AUTONOMOUS_TRANSACTION"),
        ("db2", "SELECT * FROM FINAL TABLE (INSERT INTO t VALUES (1))"),
    ],
)
def test_a_connection_that_is_not_writable_is_sent_nothing_that_commits(connect, server, sql):
    mock, service = connect(server, writable=False)
    service.post("/queries", {"sql": sql}).problem(403)
    service.post("/queries", {"sql": "SELECT 'commit' FROM t; COMMIT"}).ok()
    sent = mock.statements
    assert not any(sql[:15] in text or text in ("COMMIT", "(commit)") for text in sent)
    assert not any("SNAPSHOT" in text for text in sent), "a database may not allow it"
    assert sent[-3:] == ["SELECT 'commit' FROM t\n", "(rollback)", "(autocommit)"]


def test_an_oracle_block_keeps_its_last_semicolon(connect):
    mock, service = connect("oracle")
    service.post("/queries", {"sql": "BEGIN p(q'[;]'); END;\n/\nDELETE FROM t;"}).ok()
    assert mock.statements[2:4] == ["BEGIN p(q'[;]'); END\n;", "DELETE FROM t\n"]


@pytest.mark.parametrize("value", ["far too long for its column", "ok"])
def test_s37_a_truncation_is_never_ignored(connect, lake, value):
    mock, service = connect("db2")
    columns = [("S", "VARCHAR", VARCHAR, 2, 0)]
    mock.answer('"query"', [(value,)], columns=columns, warning=("01004", 0, "String data, right truncated"))
    mock.answer("1 = 0", columns=columns)
    problem = service.failed_import(query="SELECT s FROM t", target_dir="out")
    assert ("01004" if value == "ok" else 'has cut a value of "S"') in problem and lake.parts("") == []


@pytest.mark.parametrize(
    ("server", "floor"),
    [
        ("oracle", "\"AT\" >= TIMESTAMP '2024-01-01 00:00:00'"),
        ("sqlserver", "[AT] >= CAST(N'2024-01-01 00:00:00' AS datetime2)"),
        ("db2", "\"AT\" >= TIMESTAMP('2024-01-01 00:00:00')"),
    ],
)
def test_a_refresh_spells_its_floor_and_overlaps_without_the_right_to_see_writers(connect, server, floor):
    mock, service = connect(server)
    mock.table("S", "T", [("K", "VARCHAR(5)", VARCHAR, 5, 0), ("AT", "DATE" if server == "oracle" else "X", 93, 19, 0)])
    mock.answer("v\\$transaction|dm_tran|UNIT_OF_WORK", error=("42501", 0, "no right to the view"))
    incremental = {"method": "lastmodified", "column": "at", "last_value": "2024-01-01"}
    run = service.run_import(table="t", incremental=incremental)
    assert any(floor in sql for sql in mock.statements)
    assert any("no right to the view" in warning for warning in run["warnings"])


@pytest.mark.parametrize(
    ("server", "count", "end"), [("oracle", 3, "END\n;"), ("sqlserver", 1, "END\n"), ("db2", 3, ")\n")]
)
def test_each_trigger_is_sent_whole(connect, server, count, end):
    mock, service = connect(server)
    mock.table("S", "T", [("K", "VARCHAR(5)", VARCHAR, 5, 0)])
    mock.answer("'DROP ")
    service.post("/triggers/install", {"table": "t"}).ok()
    assert [sql.endswith(end) for sql in mock.statements if sql.startswith("CREATE TRIGGER")] == [True] * count


@pytest.mark.parametrize(("given", "used"), [("", ".AL32UTF8"), ("GERMAN_GERMANY.WE8DEC", "GERMAN_GERMANY.AL32UTF8")])
def test_oracles_client_holds_all_of_unicode(connect, given, used):
    mock, service = connect("oracle", env={"NLS_LANG": given})
    service.get("/connections").ok()
    assert {event["NLS_LANG"] for event in mock.events() if "connect" in event} == {used}


def test_an_oracle_key_of_fixed_length_matches_without_its_padding(connect, lake):
    mock, service = connect("oracle")
    mock.table("S", "T", [("K", "CHAR(5)", VARCHAR, 5, 0), ("V", "CHAR(5)", VARCHAR, 5, 0)])
    lake.write("in.csv", "k,v\na,1\n")
    service.run_export(table="t", source="in.csv", mode="upsert")
    (update, _), (merge, _), *_ = mock.sent()
    assert update.endswith('SET "V" = ? WHERE "K" = CAST(? AS CHAR(2000 BYTE))')
    assert 'ON (t."K" = CAST(? AS CHAR(2000 BYTE)))' in merge and merge.endswith("VALUES (?, ?)")


@pytest.mark.parametrize("key", ["K", "V"])
def test_rows_that_a_sql_server_trigger_writes_hide_no_new_key(connect, lake, key):
    mock, service = connect("sqlserver")
    mock.table("S", "T", [("K", "varchar(5)", VARCHAR, 5, 0), ("V", "varchar(5)", VARCHAR, 5, 0)])
    mock.answer("^(UPDATE|MERGE)", affected=9)
    lake.write("in.csv", "k,v\na,1\nb,2\n")
    (report,) = service.run_export(table="t", source="in.csv", mode="upsert", key=key)["tables"]
    assert [row[1:] for sql, rows in mock.sent() if sql.startswith("MERGE") for row in rows] == [["a", "1"], ["b", "2"]]
    assert report["updated"] + report["inserted"] == 2


def test_sql_server_is_sent_long_text_as_nvarchar_max(connect, lake):
    mock, service = connect("sqlserver")
    mock.table("S", "T", [("K", "nvarchar(max)", WVARCHAR, 0, 0)])
    lake.write("in.csv", f"k\n{'é' * 5000}\n")
    service.run_export(table="t", source="in.csv")
    assert [event["bound"] for event in mock.events() if "bound" in event] == [[WVARCHAR, 0]]


def test_a_floor_in_a_sql_server_datetime_is_the_same_tick(connect):
    mock, service = connect("sqlserver")
    mock.table("S", "T", [("K", "int", INTEGER, 10, 0), ("AT", "datetime", TIMESTAMP, 23, 3)])
    incremental = {"method": "lastmodified", "column": "at", "last_value": "2024-01-01 00:00:00.007"}
    service.run_import(table="t", incremental=incremental)
    assert any("[AT] >= CAST(CAST(N'2024-01-01 00:00:00.007' AS datetime2) AS datetime)" in s for s in mock.statements)


@pytest.mark.parametrize(
    ("server", "sees", "fix"),
    [("sqlserver", False, "ALLOW_SNAPSHOT_ISOLATION"), ("db2", False, "MON_LOCKWAITS"), ("db2", True, None)],
)
def test_an_import_holds_locks_for_long_only_if_it_can_see_waiters(connect, server, sees, fix):
    mock, service = connect(server, yield_seconds=1)
    columns = [("K", "INTEGER", INTEGER, 10, 0)]
    mock.table("S", "T", columns)
    mock.answer("WHERE 1 = 1$", [(1,)], columns=columns, seconds=3)
    mock.answer("^SELECT @@SPID|^VALUES MON_GET", [(7,)])
    if sees:
        assert service.run_import(table="t")["rows"] == 1
    else:
        mock.answer("waiting_tasks|LOCKWAITS", error=("42501", 0, "no right to the view"))
        assert fix in service.failed_import(table="t")


def test_sql_servers_hidden_period_columns_arrive_with_every_digit(connect, lake):
    mock, service = connect("sqlserver")
    shown = [("id", "int", INTEGER, 10, 0)]
    hidden = [("since", "datetime2", TIMESTAMP, 19, 0), ("until", "datetime2", TIMESTAMP, 27, 7)]
    mock.table("dbo", "t", shown + hidden, [(1, "2024-01-01 10:00:00", "9999-12-31 23:59:59.9999999")])
    mock.answer(r"^SELECT \* ", columns=shown)
    periods = [("since", "datetime2(0)", 1, 0, "period"), ("until", "datetime2(7)", 1, 0, "period")]
    mock.answer("sys.columns", [("id", "int", 1, 1, None), *periods])
    service.run_import(table="t", target_dir="out")
    assert held(lake, "out") == [(1, datetime(2024, 1, 1, 10), "9999-12-31 23:59:59.9999999")]
    service.run_export(table="t", source="out")
    assert mock.sent() == [("INSERT INTO [dbo].[t] ([id]) VALUES (?)", [[1]])]


@pytest.mark.parametrize("server", ["sqlserver", "db2"])
def test_a_boundary_query_does_without_a_nested_with(drivers, tmp_path, server):
    mock = odbc_mock.Mock(drivers, tmp_path, server)
    mock.answer(r"\(WITH ", error=("42000", 156, "Incorrect syntax near the keyword 'WITH'"))
    flags = ["--query", "SELECT * FROM t WHERE $CONDITIONS", "--split-by", "id", "--target-dir", tmp_path / "t"]
    flags += ["--incremental", "append", "--check-column", "id", "--boundary-query", "SELECT 2, MAX(id) FROM t"]
    done = run_ladle("import", "--connect", URLS[server], *flags, "--print-request", env=mock.env)
    assert done.returncode == 0, done.stderr
    bounds = "FROM (SELECT 2, MAX(id) FROM t\n) ladle_bounds (lo, hi)"
    assert f"id BETWEEN (SELECT lo {bounds}) AND (SELECT hi {bounds})" in json.loads(done.stdout)["query"]
