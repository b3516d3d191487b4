"""What is special to ODBC, on real drivers. The conformance suite has the rest."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from cluster import odbc
from cluster.process import wait_until
from support.binary import LADLE
from support.command import Command
from support.docs import run_page
from support.sites import held

MIB = 2**20
WRITER = "SELECT max(id) FROM information_schema.processlist WHERE state = 'Writing to net' AND db = DATABASE()"
SLEEPER = "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep' AND db = DATABASE()"


@pytest.fixture
def serve(start_service, lake):
    def start(url, env=None, **settings):
        connections = {"db": {"url": url, "writable": True, **settings}}
        return start_service(connections=connections, stores={"lake": lake.settings}, env=env)

    return start


@pytest.fixture
def lite(tmp_path):
    """A connection to the new SQLite database tmp_path/shop.db."""
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        yield connection


@pytest.fixture
def lite_url(lite, tmp_path):
    return odbc.sqlite_url(tmp_path / "shop.db")


@pytest.fixture
def maria_db(new_mysql_db, mariadb):
    return new_mysql_db(mariadb)


def pg_url(db, **keywords):
    return odbc.postgres_url(db.server, db.name, **keywords)


def maria_url(db, **keywords):
    return odbc.mariadb_url(db.server, db.name, **keywords)


@pytest.mark.parametrize("dialect", ["postgresql", "generic"])
def test_s37_unbounded_text_arrives_whole(serve, db, lake, dialect):
    db.execute("CREATE TABLE t AS SELECT repeat('é', 100000) s, repeat('🥄', 3000)::varchar v, 7 n")
    service = serve(pg_url(db, Dialect=dialect), env={"LC_ALL": "C"})
    service.run_import(table="t", target_dir="table")
    service.run_import(query="SELECT * FROM t", target_dir="query")
    assert held(lake, "table") == held(lake, "query") == [("é" * 100000, "🥄" * 3000, 7)]


@pytest.mark.parametrize("driver", ["postgresql", "mariadb", "sqlite"])
def test_p27_long_values_take_bounded_memory(request, serve, lake, driver):
    if driver == "postgresql":
        db = request.getfixturevalue("db")
        url, values = pg_url(db), "SELECT g, '[]', repeat('é', 500000) FROM generate_series(1, 100) g"
    elif driver == "mariadb":
        db = request.getfixturevalue("maria_db")
        url, values = maria_url(db), "SELECT seq, '[]', REPEAT('é', 500000) FROM seq_1_to_100"
    else:
        db, url = request.getfixturevalue("lite"), request.getfixturevalue("lite_url")
        values = "WITH s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT 100) "
        values += "SELECT n, '[]', replace(hex(zeroblob(500000)), '00', 'é') FROM s"
    db.execute(f"CREATE TABLE t (k int PRIMARY KEY, j json, t {'longtext' if driver == 'mariadb' else 'text'})")
    db.execute(f"INSERT INTO t {values}")
    service = serve(url)
    service.run_import(table="t", target_dir="out", parallelism=1)
    assert "san" in str(LADLE) or service.peak_memory() < 64 * MIB
    same = held(lake, "out") == [(k, "[]", "é" * 500000) for k in range(1, 101)]
    assert same


@pytest.mark.parametrize("key", ["a, b", "s, a", None])
def test_mariadb_pages_hold_each_row_once(serve, maria_db, lake, key):
    maria_db.execute(f"""CREATE TABLE t (a bigint, b int, s varchar(9){f", PRIMARY KEY ({key})" if key else ""});
        INSERT INTO t SELECT seq * 2 + 9223372036854765807, seq % 3, CONCAT(IF(seq % 2, 'a', 'B'), seq % 7)
        FROM seq_1_to_5000""")
    service = serve(maria_url(maria_db))
    service.run_import(table="t", target_dir="all")
    service.run_import(table="t", target_dir="some", columns=["b", "s"], where="b > 0")
    assert held(lake, "all") == sorted(maria_db.rows("SELECT * FROM t"))
    assert held(lake, "some") == sorted(maria_db.rows("SELECT b, s FROM t WHERE b > 0"))


def test_mariadb_floats_stay_in_their_rows(serve, mysql_server, new_mysql_db, lake):
    db = new_mysql_db(mysql_server)
    rows = [(k, k + 0.5) for k in range(300)]
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v float); CREATE TABLE copy LIKE t")
    db.execute("INSERT INTO t VALUES " + ", ".join(map(str, rows)))
    service = serve(maria_url(db))
    service.run_import(table="t", target_dir="out")
    assert held(lake, "out") == rows
    for mode in ("insert", "update", "upsert"):
        db.execute("UPDATE copy SET v = 0")
        service.run_export(table="copy", source="out", mode=mode)
        assert db.rows("SELECT * FROM copy ORDER BY k") == rows


def test_mariadbs_own_types_stay_in_their_rows(serve, maria_db):
    values = {
        "tinyint": "seq % 256 - 128.0",
        "tinyint unsigned": "seq % 256",
        "mediumint": "seq * -3001.0",
        "int unsigned": "seq * 1700000",
        "bigint unsigned": "~seq",
        "bit(13)": "seq",
        "year": "1901 + seq % 255",
        "float unsigned": "seq / 7e0",
        "decimal(40,20)": "seq / 7",
        "time(3)": "SEC_TO_TIME(seq * -1001.001)",
        "timestamp(2) NULL": "FROM_UNIXTIME(seq * 100000.25)",
        "char(4)": "seq",
        "binary(16)": "UNHEX(MD5(seq))",
        "enum('a','b')": "1 + seq % 2",
        "set('a','b')": "seq % 4",
        "uuid": "CONCAT('123e4567e89b12d3a456', LEFT(MD5(seq), 12))",
    }
    columns = ", ".join(f"c{i} {declared}" for i, declared in enumerate(values))
    maria_db.execute(f"""CREATE TABLE t (k int PRIMARY KEY, {columns}); CREATE TABLE copy LIKE t;
        INSERT INTO t SELECT seq, {", ".join(values.values())} FROM seq_1_to_2500""")
    service = serve(maria_url(maria_db))
    service.run_import(table="t", target_dir="out")
    service.run_export(table="copy", source="out")
    assert maria_db.rows("SELECT count(*) FROM (SELECT * FROM t INTERSECT SELECT * FROM copy) same") == [(2500,)]


def test_mariadb_takes_back_its_own_scaled_reals(serve, maria_db, lake):
    maria_db.execute("""CREATE TABLE t (d double(9,2), f float(20,10)); CREATE TABLE copy LIKE t;
        INSERT INTO t SELECT seq / -100, seq * -1e-10 FROM seq_1_to_150""")
    service = serve(maria_url(maria_db))
    service.run_import(table="t", target_dir="out")
    service.run_export(table="copy", source="out")
    assert maria_db.rows("SELECT * FROM copy ORDER BY d") == maria_db.rows("SELECT * FROM t ORDER BY d")


def test_postgresql_types_go_there_and_back(serve, new_db, lake):
    db = new_db(options="ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    db.execute(f"ALTER DATABASE {db.name} SET timezone = 'America/New_York'")
    db.execute("""CREATE TABLE t (b bool, f real, n numeric, d numeric(38,10), z timestamptz, o date, c char(3),
            u uuid, j jsonb, a int[], i interval(2), w numeric(50,2), x time, e inet);
        INSERT INTO t VALUES (true, 1.1, 1e-30, -9999999999999999999999999999.9999999999, '2024-11-03 05:30:00+00',
            '0044-03-15 BC', 'é', gen_random_uuid(), '{"k": 1}', '{1,NULL}', '1 day 0.25 s', 1e47, '1:2:3.000001',
            '::1'),
            (false, 'NaN', 'NaN', 0, 'infinity', '2024-02-29', '', NULL, NULL, NULL, NULL, NULL, '24:00', NULL);
        CREATE TABLE copy (LIKE t)""")
    service = serve(pg_url(db))
    service.run_import(table="t", target_dir="out", format="csv", parallelism=1)
    for table in ("copy", "made"):
        service.run_export(table=table, source="out", create_table=True)
        assert sorted(db.rows(f"SELECT {table}::text FROM {table}")) == sorted(db.rows("SELECT t::text FROM t"))
    assert '"z" is "infinity"' in service.failed_import(table="t", columns=["z"])
    for column, value in [("i", "0.125 s"), ("w", "1.239")]:
        lake.write("in.csv", f"{column}\n{value}\n")
        assert f'"{column}"' in service.failed_export(table="copy", source="in.csv")


def test_mariadb_types_go_there_and_back(serve, maria_db, lake):
    maria_db.execute("""CREATE TABLE t (t tinyint(1), i int unsigned, u bigint unsigned, b bit(64), y year, f float,
            d decimal(65,30), e enum('3', '1'), x time(6), z timestamp(3) NULL, l varchar(3) CHARACTER SET latin1);
        INSERT INTO t VALUES (-128, 4294967295, 18446744073709551615, 18446744073709551615, 2155, 16777216.5,
            99999999999999999999999999999999999.000000000000000000000000000001, '1', '-838:00:00.5',
            '2024-01-01 00:00:00.001', 'é');
        CREATE TABLE copy LIKE t""")
    service = serve(maria_url(maria_db))
    service.run_import(table="t", target_dir="out")
    service.run_import(query="SELECT i, u, f, d, x FROM t", target_dir="query")
    wide, most = "9" * 35 + "." + "0" * 29 + "1", Decimal(2**64 - 1)
    moment = datetime(2024, 1, 1, 0, 0, 0, 1000, UTC)
    assert held(lake, "out") == [
        (-128, 2**32 - 1, most, most, 2155, 2**24, wide, "1", "-838:00:00.500000", moment, "é")
    ]
    assert held(lake, "query") == held(lake, "out", "i", "u", "f", "d", "x")
    service.run_export(table="copy", source="out")
    assert maria_db.rows("SELECT * FROM copy") == maria_db.rows("SELECT * FROM t")
    lake.write("in.csv", "l\n漢\n")
    assert "line 2" in service.failed_export(table="copy", source="in.csv")


@pytest.mark.parametrize(
    ("declared", "kept", "changed", "allowed"),
    [
        ("float(5,2)", "1.23", "1.234", "1.23"),
        ("double(9,0) unsigned", "12", "12.25", "12"),
        ("double(9,2)", "-0.01", "-0.011", "-0.01"),
        ("double(30,25)", "0.5" + "0" * 24, "-0.1", "-0.09999999999999998" + "0" * 8),
        ("double(20,16)", "-0.1600000000000000", "1e-17", "0.0000000000000000"),
        ("double(20,15)", "6.500000000000000", "6.660182793179517", "6.660182793179516"),
        ("double(20,2)", "1.14", "22901461848855.617", "22901461848855.62"),
        ("double", "0", "-0.0", "0"),
        ("year", "2020", "20", None),
        ("enum('7','a')", "7", "2", None),
        ("set('7','a')", "7", "2", None),
        ("binary(2)", "ab", "a", None),
    ],
)
def test_mariadb_changes_no_value_without_a_word(serve, maria_db, lake, declared, kept, changed, allowed):
    maria_db.execute(f"CREATE TABLE t (k int, v {declared})")
    spell = (lambda text: "\\x" + text.encode().hex()) if "binary" in declared else str
    lake.write("in.csv", f"k,v\n1,{spell(kept)}\n2,{spell(changed)}\n3,\n")
    service = serve(maria_url(maria_db))
    assert "line 3" in service.failed_export(table="t", source="in.csv")
    assert service.run_export(table="t", source="in.csv", allow_loss=True)["tables"][0]["changed_values"] == {"v": 1}
    assert maria_db.rows("SELECT CAST(v AS char) FROM t ORDER BY k") == [(kept,), (allowed,), (None,)]


@pytest.mark.slow
def test_mysql_rounds_no_number_of_a_document(serve, new_mysql_db, mysql8, lake):
    db = new_mysql_db(mysql8)
    db.execute("CREATE TABLE t (k int, v json)")
    lake.write("in.csv", "k,v\n1,[0.25]\n2,[0.12345678901234567890123]\n")
    assert "line 3" in serve(maria_url(db)).failed_export(table="t", source="in.csv")


def test_mariadb_zero_dates_are_not_null_and_myisam_takes_no_export(serve, maria_db, lake):
    maria_db.execute("SET sql_mode = ''; CREATE TABLE t (d date) ENGINE MyISAM; INSERT INTO t VALUES ('0000-00-00')")
    service = serve(maria_url(maria_db))
    assert '"0000-00-00"' in service.failed_import(table="t")
    lake.write("in.csv", "d\n2024-01-01\n")
    assert "cannot roll back" in service.failed_export(table="t", source="in.csv")


def test_sqlite_values_are_not_bent_to_their_column(serve, lite, lite_url, lake):
    lite.execute("CREATE TABLE t (s text, r real, b blob, d decimal(20,2))")
    rows = [("X'41'", 0.1 + 0.2, b"X'41'", 10**17), ("a\0b", 5e-324, b"\0", 1.25)]
    lite.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    service = serve(lite_url)
    service.run_import(table="t", target_dir="out")
    assert held(lake, "out") == rows

    lite.execute("CREATE TABLE n AS SELECT CAST(1 AS int) AS n")
    lite.execute("INSERT INTO n VALUES ('12 monkeys')")
    assert '"12 monkeys"' in service.failed_import(table="n")
    lake.write("in.csv", "d\n12345678901234567.89\n")
    assert '"d"' in service.failed_export(table="t", source="in.csv")
    service.run_export(table="wide", source="in.csv", create_table=True)
    assert lite.execute("SELECT d FROM wide").fetchall() == [("12345678901234567.89",)]
    service.run_export(table="t", source="out", mode="replace")
    assert lite.execute("SELECT * FROM t").fetchall() == rows
    reply = service.post("/queries", {"sql": "SELECT count(*), 'a' FROM t"}).ok()
    assert reply["rows"] == [[2, "a"]]


def test_the_generic_dialect_needs_only_odbc(serve, db, lake):
    db.execute("""CREATE TABLE t (id int PRIMARY KEY, "größe" varchar(5), d numeric(20,4), since date, b bytea);
        INSERT INTO t VALUES (1, '🥄', 1234567890123456.7891, '2024-02-29', '\\x00ff'), (2, NULL, NULL, NULL, NULL)""")
    rows = [(1, "🥄", Decimal("1234567890123456.7891"), date(2024, 2, 29), b"\0\xff"), (2, None, None, None, None)]
    service = serve(pg_url(db, Dialect="generic"))
    assert service.get("/tables/T?preview=1").ok()["primary_key"] == ["id"]
    service.run_import(table="t", target_dir="out", incremental={"method": "append", "column": "since"})
    assert (
        service.run_import(table="t", target_dir="out", incremental={"method": "append", "column": "since"})["rows"]
        == 0
    )
    assert held(lake, "out") == rows
    for mode in ("insert", "upsert", "replace"):
        service.run_export(
            table="made", source="out", create_table=True, mode=mode, key="id" if mode != "replace" else None
        )
        assert [(*row[:4], row[4] and bytes(row[4])) for row in db.rows("SELECT * FROM made ORDER BY 1")] == rows
    lake.write("in.csv", "id\n3\n1\n")
    for max_errors in (0, 1):
        service.failed_export(table="t", source="in.csv", max_errors=max_errors)
    assert db.value("SELECT count(*) FROM t") == 2


def test_a_data_source_and_an_awkward_password(serve, db, tmp_path, cleanup):
    password, role = " p};UID=ladle;{%41+é", f"odbc_{db.name}"
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
    cleanup.callback(db.execute, f"DROP ROLE {role}")
    place = f"Servername = {db.server.host}\nPort = {db.server.port}\nDatabase = {db.name}\n"
    (tmp_path / "odbc.ini").write_text(f"[shop]\nDriver = PostgreSQL Unicode\n{place}")
    env = {"ODBCINI": str(tmp_path / "odbc.ini")}
    service = serve("odbc:shop", env, user=role, password=password)
    assert service.post("/queries", {"sql": "SELECT current_user"}).ok()["rows"] == [[role]]

    service = serve(f"odbc:DSN=shop;UID={role};PWD=wrong-s3cret", env)
    assert "s3cret" not in service.get("/tables").problem(403) + service.get("/connections").text + service.log
    assert 'no ODBC data source "shp"' in serve("odbc:shp", env).get("/tables").problem(400)


def test_sqlite_opens_no_other_file(serve, lite_url, tmp_path):
    assert "only the database" in serve(lite_url).get("/tables", params={"database": tmp_path / "other.db"}).problem(
        404
    )
    serve(odbc.sqlite_url(tmp_path / "other.db")).get("/tables").problem()
    assert not (tmp_path / "other.db").exists()


@pytest.mark.parametrize("driver", ["postgresql", "mariadb", "sqlite"])
def test_a_statement_that_never_ends_is_cancelled(request, serve, driver):
    fixture, url, sql = {
        "postgresql": ("db", pg_url, "SELECT pg_sleep(600)"),
        "mariadb": ("maria_db", maria_url, "SELECT count(*) FROM seq_1_to_1000000000000 WHERE RAND() > 1"),
        "sqlite": ("lite_url", str, "WITH s (n) AS (SELECT 1 UNION ALL SELECT 1 FROM s) SELECT count(*) FROM s"),
    }[driver]
    service = serve(url(request.getfixturevalue(fixture)))
    assert "more than 1 s" in service.post("/queries", {"sql": sql, "timeout_seconds": 1}).problem(400)


def test_a_replace_does_not_cascade(serve, lite, lite_url, lake):
    lite.executescript("CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE child (k REFERENCES t ON DELETE CASCADE)")
    lake.write("in.csv", "k\n1\n")
    assert "those of child" in serve(lite_url).failed_export(table="t", source="in.csv", mode="replace")


def test_sqoop_commands(db, tmp_path):
    db.load_sample()
    db.execute("CREATE TABLE copy (LIKE emps)")
    sqoop = Command("sqoop", tmp_path / "bin", tmp_path)
    sqoop.connect = ["--connect", "jdbc:" + pg_url(db, PWD="replaced"), "--password", db.server.password]
    assert "emps" in sqoop.ok("list-tables").stdout.split()
    assert "KING" in sqoop.ok("eval", "-e", "SELECT * FROM emps").stdout
    sqoop.ok("import", "--table", "EMPS", "--target-dir", "out", "-m", "2")
    sqoop.ok("export", "--table", "copy", "--export-dir", "out")
    assert db.rows("SELECT * FROM copy ORDER BY 1") == db.rows("SELECT * FROM emps ORDER BY 1")


def test_the_page(serve, lite, lite_url, tmp_path):
    run_page("odbc", serve(lite_url), tmp_path)
    assert lite.execute("SELECT * FROM copy").fetchall() == [(1, "Zoë")]


def test_triggers_tell_keys_that_differ_in_case_and_notice_unseen_deletes(serve, lite, lite_url, lake):
    lite.execute("CREATE TABLE t (k text COLLATE NOCASE NOT NULL PRIMARY KEY, code int UNIQUE)")
    service = serve(lite_url)
    service.post("/triggers/install", {"table": "t"}).ok()
    for statement in [
        "INSERT INTO t VALUES ('a', 1), ('b', 2)",
        "UPDATE t SET k = 'A' WHERE k = 'a'",
        "INSERT OR REPLACE INTO t VALUES ('c', 2)",
    ]:
        lite.execute(statement)
        service.run_import(table="t", target_dir="out", incremental={"method": "trigger"})
        assert held(lake, "out") == sorted(lite.execute("SELECT * FROM t")), statement
    assert [table["name"] for table in service.run_import(tables=["*"])["tables"]] == ["t"]


@pytest.mark.parametrize("source", [{"table": "t"}, {"query": "SELECT * FROM t WHERE s <> ';?'"}])
def test_mariadb_needs_no_key_for_bounded_memory(serve, maria_db, lake, source):
    maria_db.execute("""CREATE TABLE t (k int, s longtext, b longblob)
        SELECT seq k, REPEAT('é', seq * 64) s, REPEAT(CHAR(seq % 256), seq * 32) b FROM seq_1_to_1000""")
    service = serve(maria_url(maria_db))
    service.run_import(**source, target_dir="out")
    assert "san" in str(LADLE) or service.peak_memory() < 64 * MIB
    same = held(lake, "out") == [(k, "é" * k * 64, bytes([k % 256]) * k * 32) for k in range(1, 1001)]
    assert same
    assert service.run_import(**source, where="k < 0", target_dir="none")["rows"] == 0


@pytest.mark.parametrize("end", ["cancel", "KILL QUERY", "KILL"])
def test_a_mariadb_loop_that_is_cut_short_publishes_nothing(serve, maria_db, lake, end):
    service = serve(maria_url(maria_db))
    run = service.start_import(query="SELECT seq FROM seq_1_to_900000", target_dir="t")
    wait_until(lambda: service.get(run).ok()["rows"], "the first rows")
    service.pause()
    session = maria_db.wait_for(WRITER)
    if end != "cancel":
        maria_db.execute(f"{end} {session}")
    service.resume()
    if end == "cancel":
        service.post(run + "/cancel")
    ended = service.wait(run)
    # The server may forget a KILL QUERY that comes between two rows.
    if (end, ended["rows"]) != ("KILL QUERY", 900000):
        assert ended["state"] == ("cancelled" if end == "cancel" else "failed") and not lake.exists("t")


def test_a_mariadb_loop_is_dropped_at_a_bad_value_and_the_next_table_read(serve, maria_db, lake):
    maria_db.execute("""CREATE TABLE zero (d date); SET sql_mode = ''; INSERT INTO zero VALUES ('0000-00-00');
        CREATE VIEW bad AS SELECT d, seq FROM zero, seq_1_to_900000; CREATE TABLE good SELECT 1 k""")
    problem = serve(maria_url(maria_db)).failed_import(tables=["bad", "good"], on_error="continue")
    assert "0000-00-00" in problem and held(lake, "good") == [(1,)]


def test_a_mariadb_loop_locks_no_row_and_takes_a_warning_as_a_query_does(serve, maria_db, lake):
    maria_db.execute("CREATE TABLE t SELECT 1 k, 'x' s; BEGIN; UPDATE t SET k = 2")
    serve(maria_url(maria_db)).run_import(query="SELECT k, k DIV 0 z, CAST(s AS SIGNED) n FROM t", target_dir="out")
    maria_db.execute("ROLLBACK")
    assert held(lake, "out") == [(1, None, 0)]


def test_mariadb_invisible_columns_go_there_and_back(serve, maria_db, lake):
    maria_db.execute("""CREATE TABLE t (a int, b int INVISIBLE, c int); CREATE TABLE copy LIKE t;
        INSERT INTO t (a, b, c) VALUES (1, 2, 3)""")
    service = serve(maria_url(maria_db))
    service.run_import(table="t", target_dir="out")
    service.run_export(table="copy", source="out")
    assert held(lake, "out") == maria_db.rows("SELECT a, b, c FROM copy") == [(1, 2, 3)]


def test_a_mariadb_import_gives_way_to_an_alter(serve, maria_db, lake):
    maria_db.execute("CREATE TABLE t (k int) SELECT seq k FROM seq_1_to_600")
    service = serve(maria_url(maria_db), yield_seconds=1)
    run = service.start_import(table="t", where="SLEEP(k) = 0")
    maria_db.wait_for(SLEEPER)
    maria_db.execute("ALTER TABLE t ADD later int")
    assert "gave way" in str(service.wait(run)["error"]) and not lake.exists("t")


def test_a_mariadb_export_gives_way_to_an_update(serve, maria_db, lake):
    maria_db.execute("CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (1)")
    maria_db.execute("CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW DO SLEEP(600)")
    service = serve(maria_url(maria_db), yield_seconds=1)
    lake.write("in.csv", "k\n2\n")
    run = service.start_export(table="t", source="in.csv", mode="replace")
    maria_db.wait_for(SLEEPER)
    maria_db.execute("UPDATE t SET k = 5 WHERE k = 1")
    assert "gave way" in str(service.wait(run)["error"]) and maria_db.rows("SELECT k FROM t") == [(5,)]


def test_a_mariadb_procedure_gives_all_rows_of_its_last_result(serve, maria_db):
    maria_db.execute("CREATE PROCEDURE p() BEGIN SELECT 0; SELECT CAST(seq AS SIGNED) FROM seq_1_to_3; END")
    assert serve(maria_url(maria_db)).post("/queries", {"sql": "CALL p()"}).ok()["rows"] == [[1], [2], [3]]


def test_a_row_that_the_server_refuses_amid_an_array_is_not_lost(serve, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (k int PRIMARY KEY, e enum('a', 'b'))")
    lake.write("in.csv", "k,e\n1,a\n2,z\n3,b\n")
    service = serve(maria_url(mysql_db))
    assert "line 3" in service.failed_export(table="t", source="in.csv")
    assert service.run_export(table="t", source="in.csv", max_errors=1)["tables"][0]["rejected"] == 1
    assert "truncated" in service.post("/queries", {"sql": "INSERT INTO t VALUES (4, 'z')"}).problem()
    lake.write("in.csv", "k,e\n1,z\n3,a\n")
    assert "line 2" in service.failed_export(table="t", source="in.csv", mode="update")
    assert mysql_db.rows("SELECT * FROM t") == [(1, "a"), (3, "b")]


@pytest.mark.parametrize("trigger", [False, True])
def test_an_upsert_by_arrays_tells_new_keys_from_old_ones(serve, mysql_db, lake, trigger):
    mysql_db.execute("""CREATE TABLE t (s varchar(9) COLLATE utf8mb4_general_ci, d decimal(30), v int,
        PRIMARY KEY (s, d)); CREATE TABLE seen (v int)""")
    if trigger:
        mysql_db.execute("CREATE TRIGGER log AFTER UPDATE ON t FOR EACH ROW INSERT INTO seen VALUES (NEW.v)")
    rows = [("k", 10**25 + n, n) for n in range(1000)]
    mysql_db.insert("t", [(s, d, v - v % 2) for s, d, v in rows[::3]] + [("old", 0, 0)])
    alike = [("OLD", 0, 1), ("Old", 0, 2), ("new", 0, 3), ("NEW", 0, 4)]
    lake.write("in.csv", "s,d,v\n" + "".join(f"{s},{d},{v}\n" for s, d, v in rows + alike))
    counts = serve(maria_url(mysql_db)).run_export(table="t", source="in.csv", mode="upsert")["tables"][0]
    assert (counts["updated"], counts["inserted"]) == (337, 667)
    assert mysql_db.rows("SELECT * FROM t ORDER BY s, d") == [*rows, ("new", 0, 4), ("old", 0, 2)]
    assert mysql_db.value("SELECT count(*) FROM seen") == 337 * trigger


@pytest.mark.slow
def test_mysql_gives_a_large_result_by_a_key_or_not_at_all(serve, new_mysql_db, mysql8, lake):
    db = new_mysql_db(mysql8)
    db.execute("""CREATE TABLE t (k binary(16) PRIMARY KEY, s longtext) WITH RECURSIVE n (i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150) SELECT UNHEX(MD5(i)) k, REPEAT('x', 1e6) s FROM n""")
    service = serve(maria_url(db))
    assert "mysql: URL" in service.failed_import(query="SELECT * FROM t", target_dir="query")
    assert service.run_import(table="t", target_dir="table")["rows"] == 150
    assert "san" in str(LADLE) or service.peak_memory() < 64 * MIB
    service.run_import(query="SELECT k FROM t", target_dir="keys")
    assert held(lake, "keys") == held(lake, "table", "k") == db.rows("SELECT k FROM t ORDER BY k")


@pytest.mark.parametrize("way", ["odbc", "own"])
def test_a_replace_cascades_into_no_table_that_the_account_cannot_see(serve, mysql_db, lake, way):
    mysql_db.execute("""CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (1);
        CREATE TABLE child (k int, FOREIGN KEY (k) REFERENCES t (k) ON DELETE CASCADE); INSERT INTO child VALUES (1)""")
    user = f"u_{mysql_db.name}"
    mysql_db.execute(f"CREATE USER {user} IDENTIFIED BY '{mysql_db.server.password}'; GRANT ALL ON t TO {user}")
    url = maria_url(mysql_db, UID=user) if way == "odbc" else mysql_db.server.url(mysql_db.name, user=user)
    service = serve(url)
    lake.write("in.csv", "k\n1\n2\n")
    replace = {"table": "t", "source": "in.csv", "mode": "replace"}
    if mysql_db.is_mariadb:
        assert service.run_export(**replace)["tables"][0]["deleted"] == 1
        mysql_db.execute("CREATE TABLE strict (k int, FOREIGN KEY (k) REFERENCES t (k)) SELECT 2 k")
        assert "foreign key" in service.failed_export(**replace)
        mysql_db.execute(f"GRANT PROCESS ON *.* TO {user}")
    assert "no right to refers" in service.failed_export(**replace)
    assert mysql_db.rows("SELECT * FROM child") == [(1,)]


def test_mariadb_triggers_tell_keys_that_differ_in_case(serve, maria_db, lake):
    maria_db.execute("CREATE TABLE t (k varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY)")
    service = serve(maria_url(maria_db))
    service.post("/triggers/install", {"table": "t"}).ok()
    for statement in ["INSERT INTO t VALUES ('a'), ('b')", "UPDATE t SET k = 'A' WHERE k = 'a'"]:
        maria_db.execute(statement)
        service.run_import(table="t", target_dir="out", incremental={"method": "trigger"})
        assert held(lake, "out") == sorted(maria_db.rows("SELECT * FROM t"))


def test_a_postgresql_query_keeps_eras_and_zones(serve, db):
    sql = "SELECT n, date '0044-03-15 BC' n, timestamptz '2024-01-01 00:00+09' FROM generate_series(1, 2) n"
    sql += " ORDER BY 1 DESC"
    ours, theirs = (serve(url).post("/queries", {"sql": sql}).ok() for url in (pg_url(db), db.url))
    assert ours["rows"] == theirs["rows"] and "BC" in ours["rows"][0][1]
    assert [column["name"] for column in ours["columns"]] == ["n", "n", "timestamptz"]


def test_the_generic_dialect_steers_transactions_finds_a_cascade_and_has_no_triggers(serve, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE child (k int REFERENCES t ON DELETE CASCADE)")
    lake.write("in.csv", "k\n1\n")
    service = serve(pg_url(db, Dialect="generic"))
    script = "BEGIN; INSERT INTO t VALUES (1); ROLLBACK; BEGIN; INSERT INTO t VALUES (2); COMMIT"
    service.post("/queries", {"sql": script}).ok()
    assert db.rows("SELECT * FROM t") == [(2,)]
    assert "those of child" in service.failed_export(table="t", source="in.csv", mode="replace")
    assert "use diff" in service.post("/triggers/install", {"table": "t"}).problem(400)


def test_mariadb_names_a_missing_database_a_changed_key_and_a_cascade(serve, maria_db, lake):
    maria_db.execute("""CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE u LIKE t;
        CREATE TABLE child (k int PRIMARY KEY, FOREIGN KEY (k) REFERENCES u (k) ON UPDATE CASCADE)""")
    service = serve(maria_url(maria_db))
    service.get("/tables?database=absent").problem(404)
    assert "cannot hold ;" in service.get("/tables", params={"database": "a;UID=b"}).problem(400)
    assert "use the method diff" in service.post("/triggers/install", {"table": "child"}).problem(400)
    service.post("/triggers/install", {"table": "t"}).ok()
    for change, reason in [("MODIFY k bigint", "another type"), ("CHANGE k other int", "is gone")]:
        maria_db.execute(f"ALTER TABLE t {change}")
        assert reason in service.failed_import(table="t", incremental={"method": "trigger"})
