"""An import reads one moment, whatever the application does meanwhile."""

import threading
from contextlib import contextmanager

import pytest

from support.lake import ids

pytestmark = pytest.mark.concurrent

LADLE_SESSIONS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'ladle'"
SOMEONE_WAITS = (
    "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
)


@contextmanager
def repeating(db, script):
    """Runs a transaction over and over, and yields a list that grows with each."""
    connection, stop, commits = db.connect(autocommit=True), threading.Event(), []

    def run():
        while not stop.is_set():
            commits.append(connection.execute(script))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield commits
    finally:
        stop.set()
        thread.join()


def in_background(db, statement):
    thread = threading.Thread(target=db.connect(autocommit=True).execute, args=[statement])
    thread.start()
    return thread


@pytest.fixture
def impatient(start_service, service_options):
    service_options["connections"]["db"]["yield_seconds"] = "1"
    return start_service(**service_options)


@pytest.fixture
def table(db):
    db.execute("CREATE TABLE t AS SELECT generate_series(1, 5000) AS id")
    return list(range(1, 5001))


@pytest.mark.parametrize("server", ["primary", "standby"])
def test_p12_rows_that_move_arrive_once(start_service, db, postgres, lake, cleanup, server):
    db.execute("CREATE TABLE b12 AS SELECT g AS id, 0 AS gen, repeat('p', 200) AS pad FROM generate_series(1, 20000) g")
    url = db.url
    if server == "standby":
        standby = cleanup.enter_context(postgres.standby({"hot_standby_feedback": "on"}))
        standby.catch_up()
        url = standby.url(db.name)
    service = start_service(connections={"db": url}, stores={"lake": lake.settings})
    generations = set()
    with repeating(db, "UPDATE b12 SET gen = gen + 1 WHERE id % 500 = 0"):
        while len(generations) < 3:
            service.run_import(table="b12", parallelism=4, mode="replace")
            rows = lake.avro_rows("b12")
            assert sorted(row["id"] for row in rows) == list(range(1, 20001))
            [generation] = {row["gen"] for row in rows if row["id"] % 500 == 0}
            generations.add(generation)


@pytest.mark.parametrize("change", ["TRUNCATE t", "ALTER TABLE t ALTER id TYPE bigint", "DROP TABLE t"])
def test_it_gives_way_to_a_change_that_waits(impatient, db, db_proxy, lake, table, change):
    fault = db_proxy.stall(rb"COPY")
    run = impatient.start_import(table="t", parallelism=2)
    fault.wait()
    changing = in_background(db, change)
    db.wait_for(SOMEONE_WAITS)
    fault.release()

    assert "gave way to process" in str(impatient.wait(run)["error"])
    changing.join()
    assert lake.tree() == []


def test_a_change_waits_for_an_import_that_ends_in_time(service, db, db_proxy, lake, table):
    fault = db_proxy.stall(rb"COPY", received=1000)
    run = service.start_import(table="t")
    fault.wait()
    truncating = in_background(db, "TRUNCATE t")
    db.wait_for(SOMEONE_WAITS)
    fault.release()

    assert service.wait(run)["state"] == "succeeded"
    truncating.join()
    assert ids(lake, "t") == table


def test_it_waits_for_a_reload_and_sees_all_of_it(service, db, lake, table):
    db.execute("CREATE TABLE a AS SELECT 0 AS id")
    reloading = db.connect()
    reloading.execute("TRUNCATE t")
    run = service.start_import(tables=["a", "t"])
    db.wait_for(SOMEONE_WAITS)
    # The import holds `a` at this point, so this would deadlock if it did not let go.
    reloading.execute("TRUNCATE a; INSERT INTO a VALUES (7); INSERT INTO t VALUES (7)")
    reloading.commit()

    assert service.wait(run)["state"] == "succeeded"
    assert ids(lake, "a") == ids(lake, "t") == [7]


@pytest.mark.slow
def test_a_table_that_stays_locked_fails_the_run(impatient, db, table):
    db.connect().execute("LOCK TABLE t")
    assert "keeps it locked" in impatient.post("/imports?wait", {"table": "t"}).problem(409)


def test_a_table_attached_meanwhile_adds_no_rows(service, db, db_proxy, lake):
    db.execute("""
        CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF t FOR VALUES IN (1);
        INSERT INTO t VALUES (1); CREATE TABLE two AS SELECT 2 AS id""")
    db_proxy.call(lambda: db.execute("ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2)"), rb"COPY")
    service.run_import(table="t")
    assert ids(lake, "t") == [1]
    assert db.value("SELECT count(*) FROM t") == 2


def test_a_lost_worker_reads_its_range_again_from_the_same_snapshot(service, db, db_proxy, lake, table):
    fault = db_proxy.cut(rb"COPY", received=8000, times=2, call=lambda: db.execute("UPDATE t SET id = -id"))
    assert service.run_import(table="t", parallelism=1)["rows"] == len(table)
    assert fault.fired == 2
    assert ids(lake, "t") == table


def test_an_error_after_the_last_row_is_not_an_end(service, db, lake):
    query = "SELECT 1 / (50000 - g) AS id FROM generate_series(1, 50000) g"
    assert "division by zero" in service.failed_import(query=query, target_dir="out")
    assert lake.tree() == []


def test_losing_the_coordinator_fails_the_run(service, db, db_proxy, lake, table):
    def end_coordinator():
        db.execute(f"SELECT pg_terminate_backend(pid, 10000) {LADLE_SESSIONS} AND query !~ 'SET TRANSACTION'")
        db.execute("TRUNCATE t")

    db_proxy.call(end_coordinator, rb"COPY")
    assert "the snapshot ended early" in service.failed_import(table="t")
    assert lake.tree() == []


def test_cancelling_stops_the_servers_work(service, db, lake):
    run = service.start_import(query="SELECT pg_sleep(600)::text AS id", target_dir="out")
    db.wait_for(f"SELECT count(*) = 1 {LADLE_SESSIONS} AND wait_event = 'PgSleep'")
    service.post(f"{run}/cancel")
    assert service.wait(run)["state"] == "cancelled"
    db.wait_for(f"SELECT count(*) = 0 {LADLE_SESSIONS}")
    assert lake.tree() == []


def test_a_role_with_few_connections_is_read_with_those(start_service, db, lake, table):
    role = f"limited_{db.name}"
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'pw' CONNECTION LIMIT 3; GRANT SELECT ON t TO {role}")
    url = f"{db.server.jdbc_url(db.name)}?user={role}&password=pw"
    service = start_service(connections={"db": url}, stores={"lake": lake.settings})
    service.run_import(table="t", parallelism=8)
    assert ids(lake, "t") == table
