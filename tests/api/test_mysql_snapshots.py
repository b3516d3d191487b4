"""Imports from MySQL and MariaDB: one moment with the rights that there are, splits, and giving way."""

import io
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import fastavro
import pytest

ACCOUNTS = 20000


def part_sizes(lake, path):
    return [sum(1 for _ in fastavro.reader(io.BytesIO(lake.read(part)))) for part in lake.parts(path)]


@pytest.fixture
def transfers(mysql_db):
    """A table whose balances always add up to zero, while a writer moves them about."""
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY, balance int)")
    mysql_db.fill("t", "n, 0", ACCOUNTS)
    writer, stop = mysql_db.connect(autocommit=True), threading.Event()

    def write():
        choose = random.Random(1)
        while not stop.is_set():
            low, high = choose.randrange(1, 100), ACCOUNTS - choose.randrange(100)
            writer.query(f"UPDATE t SET balance = balance + IF(id = {low}, 1, -1) WHERE id IN ({low}, {high})")

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        mysql_db.wait_for("SELECT MAX(balance) FROM t")
        yield
        stop.set()
        writing.result()


@pytest.mark.concurrent
@pytest.mark.parametrize(
    ("rights", "server_rights", "connections"),
    [("SELECT", "RELOAD, PROCESS", 4), ("SELECT, LOCK TABLES", None, 4), ("SELECT", None, 1)],
)
def test_one_moment_with_and_without_rights(serve_mysql, mysql_db, transfers, lake, rights, server_rights, connections):
    service = serve_mysql(user=mysql_db.new_user(rights, server_rights), writable=False)
    for source in [{"table": "t"}, {"query": "SELECT * FROM t WHERE $CONDITIONS", "split_by": "id"}] * 2:
        run = service.run_import(**source, target_dir="t", mode="replace", parallelism=4)
        rows = lake.avro_rows("t")
        assert (len(rows), sum(row["balance"] for row in rows)) == (ACCOUNTS, 0)
        assert lake.manifest("t")["snapshot"]["connections"] == connections
        assert ["grant it RELOAD" in warning for warning in run["warnings"]] == [True] * (connections == 1)


def test_an_open_transaction_that_cannot_be_waited_for_means_one_connection(serve_mysql, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    mysql_db.connect().query("INSERT INTO t VALUES (3)")
    run = serve_mysql(user=mysql_db.new_user("SELECT, LOCK TABLES")).run_import(table="t", parallelism=2)
    assert run["rows"] == 2 and "too busy" in run["warnings"][0]


def test_a_long_query_that_has_just_begun_holds_up_nobody(mysql_service, mysql_db):
    mysql_db.execute("""CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b LIKE a; CREATE TABLE other LIKE a;
        INSERT INTO other VALUES (1); DO GET_LOCK(DATABASE(), 0)""")
    report, application = mysql_db.connect(autocommit=True), mysql_db.connect(autocommit=True)
    application.query("SET lock_wait_timeout = 1")
    with ThreadPoolExecutor() as pool:
        pool.submit(report.query, "SELECT GET_LOCK(DATABASE(), 600) FROM other")
        try:
            mysql_db.wait_for("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'")
            run = mysql_service.run_import(tables=["a", "b"], parallelism=2)
            application.query("INSERT INTO other VALUES (2)")
        finally:
            mysql_db.execute("DO RELEASE_LOCK(DATABASE())")
    assert ["too busy" in warning for warning in run["warnings"]] == [True] * (not mysql_db.is_mariadb)


def test_a_small_import_pauses_nobody(mysql_service, mysql_db, mysql_proxy):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    assert mysql_service.run_import(table="t")["warnings"] == []
    assert not [request for request in mysql_proxy.requests if b"LOCK" in request]


def test_a_table_without_transactions_is_read_by_one_statement(mysql_service, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE t (id int PRIMARY KEY) ENGINE = MyISAM; INSERT INTO t VALUES (1), (2), (3);
        CREATE VIEW v AS SELECT * FROM t""")
    run = mysql_service.run_import(table="v", split_by="id", parallelism=3)
    assert part_sizes(lake, "v") == [3] and "MyISAM" in run["warnings"][0]


def test_a_column_without_the_right_to_it_is_not_left_out(serve_mysql, mysql_db):
    mysql_db.execute("CREATE TABLE t (id int, secret int); INSERT INTO t VALUES (1, 2)")
    user = mysql_db.new_user("USAGE")
    mysql_db.execute(f"GRANT SELECT (id) ON t TO {user}")
    service = serve_mysql(user=user)
    assert "denied" in service.failed_import(table="t")
    assert service.run_import(table="t", columns=["id"])["rows"] == 1


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("varchar(20) COLLATE utf8mb4_general_ci", "CONCAT(ELT(n % 6 + 1, 'A', 'b', 'É', 'z', '_', '\\\\'), n)"),
        ("varchar(20) CHARACTER SET latin1 COLLATE latin1_german2_ci", "CONCAT(ELT(n % 3 + 1, 'ä', 'af', '€'), n)"),
        ("varbinary(16)", "UNHEX(MD5(n))"),
        ("decimal(50,0)", "n + 10000000000000000000000000000000000000000"),
        ("bit(20)", "n * n"),
    ],
)
def test_s3_keys_split_evenly(mysql_service, mysql_db, lake, declared, value):
    mysql_db.execute(f"CREATE TABLE t (k {declared} NOT NULL UNIQUE, n int)")
    mysql_db.fill("t", f"{value}, n", 400)
    mysql_service.run_import(table="t", parallelism=4)
    assert sorted(row["n"] for row in lake.avro_rows("t")) == list(range(1, 401))
    assert part_sizes(lake, "t") == [100] * 4


def test_an_enum_in_the_key_loses_no_row(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (e enum('z','m','a'), n int, PRIMARY KEY (e, n))")
    mysql_db.fill("t", "n % 3 + 1, n", 90)
    mysql_service.run_import(table="t", parallelism=4)
    assert sorted(row["n"] for row in lake.avro_rows("t")) == list(range(1, 91))


@pytest.mark.slow
@pytest.mark.parametrize(("key", "walks"), [("n * 3", False), ("IF(n < 600000, n, n * 1000)", True)])
def test_s6_a_large_table_is_cut_by_arithmetic_only_if_it_is_even(mysql_service, mysql_db, mysql_proxy, key, walks):
    mysql_db.execute("CREATE TABLE t (k int PRIMARY KEY)")
    mysql_db.fill("t", key, 700000)
    mysql_db.execute("ANALYZE TABLE t")
    files = mysql_service.run_import(table="t", parallelism=2)["tables"][0]["files"]
    assert [abs(file["rows"] - 350000) < 35000 for file in files] == [True, True]
    assert any(b"ladle_bound" in request for request in mysql_proxy.requests) == walks


@pytest.fixture
def stalled(mysql_db, mysql_proxy, start_service, lake):
    """A service, and its import of a table whose rows are held up on their way."""
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY, s text)")
    mysql_db.fill("t", "n, REPEAT('x', 2000)", 10000)
    connection = {"url": mysql_db.url_through(mysql_proxy), "yield_seconds": 1}
    service = start_service(connections={"db": connection}, stores={"lake": lake.settings})
    fault = mysql_proxy.stall(reply=rb"x{2000}")
    run = service.start_import(table="t", parallelism=1)
    fault.wait()
    return service, run, fault


def test_an_import_gives_way_to_an_alter(stalled, mysql_db, lake):
    service, run, _ = stalled
    mysql_db.execute("ALTER TABLE t ADD later int")
    assert "gave way" in str(service.wait(run)["error"])
    assert not lake.exists("t")


def test_s39_a_reader_that_is_killed_publishes_nothing(stalled, mysql_db, lake):
    service, run, fault = stalled
    reader = mysql_db.value("SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT `id`, `s`%'")
    mysql_db.execute(f"KILL {reader}")
    fault.release()
    assert service.wait(run)["state"] == "failed"
    assert not lake.exists("t")


def test_a_cancel_stops_the_statement(mysql_service, mysql_db):
    mysql_db.execute("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    running = "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep'"
    run = mysql_service.start_import(table="t", where="SLEEP(600 * id) = 0")
    mysql_db.wait_for(running)
    mysql_service.post(f"{run}/cancel")
    assert mysql_service.wait(run)["state"] == "cancelled"
    mysql_db.wait_for(f"SELECT ({running}) = 0")


def test_an_import_waits_for_a_locked_table(mysql_service, mysql_db, mysql_proxy):
    mysql_db.execute("CREATE TABLE t (id int)")
    locker = mysql_db.connect(autocommit=True)
    locker.query("LOCK TABLES t WRITE")
    given_up = mysql_proxy.call(lambda: None, rb"ROLLBACK")
    run = mysql_service.start_import(table="t")
    given_up.wait()
    locker.query("INSERT INTO t VALUES (1)")
    locker.query("UNLOCK TABLES")
    assert mysql_service.wait(run)["rows"] == 1


def test_many_tables_are_described_together_and_each_by_its_own_rights(mysql_db, serve_mysql, lake):
    for n in range(60):
        mysql_db.execute(f"CREATE TABLE t{n} (k int PRIMARY KEY, s{n} longtext, j json)")
        mysql_db.execute(f"INSERT INTO t{n} (k) VALUES (1)")
    mysql_db.execute("CREATE TABLE T0 (other date) ENGINE MyISAM")
    asked = lambda: int(mysql_db.rows("SHOW GLOBAL STATUS LIKE 'Questions'")[0][1])  # noqa: E731
    service, before = serve_mysql(), asked()
    run = service.run_import(tables=["*"], warehouse_dir="all")
    assert asked() - before < 2 * 60 and run["rows"] == 60
    columns = [(column["name"], column["type"]) for column in lake.manifest("all/t59")["columns"]]
    assert columns == [("k", "int32"), ("s59", "string"), ("j", "json")]

    user = mysql_db.new_user("CREATE TEMPORARY TABLES")
    mysql_db.execute(f"GRANT SELECT ON t1 TO {user}; GRANT SELECT (k, j) ON t2 TO {user}")
    service = serve_mysql(user=user)
    assert "denied" in service.failed_import(tables=["t1", "t2"], warehouse_dir="some", on_error="continue")
    assert lake.exists("some/t1") and not lake.exists("some/t2")
    service.run_import(table="t2", columns=["j"], target_dir="picked")
    assert lake.manifest("picked")["columns"][0]["type"] == "json"


def test_a_large_table_is_split_evenly_whether_its_keys_are_even_or_not(new_mysql_db, mariadb, start_service, lake):
    db = new_mysql_db(mariadb)
    db.execute("SET sql_log_bin = 0; CREATE TABLE t (k bigint PRIMARY KEY) SELECT seq k FROM seq_1_to_600000")
    service = start_service(connections={"db": {"url": db.url}}, stores={"lake": lake.settings})
    for change in ["ANALYZE TABLE t", "INSERT INTO t VALUES (1e15)"]:
        db.execute(change)
        service.run_import(table="t", parallelism=2, mode="replace")
        sizes = [file["rows"] for file in lake.manifest("t")["files"]]
        assert sum(sizes) == db.value("SELECT count(*) FROM t") and len(sizes) > 1 and max(sizes) < 1.5 * min(sizes)
