"""The method log on PostgreSQL: what it does to the server, and how it is looked after."""

import pytest

from cluster.postgres import Postgres
from cluster.process import wait_until
from support.binary import run_ladle
from support.docs import run_page

LOG = {"method": "log"}
REQUEST = {"table": "t", "incremental": LOG}
TABLE = "CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')"
SLOTS = "FROM pg_replication_slots WHERE database = current_database()"
NOISE = "CREATE TABLE noise AS SELECT g, md5(g::text) FROM generate_series(1, 50000) g"


def leftovers(db):
    return [name for (name,) in db.rows(f"SELECT slot_name {SLOTS} UNION ALL SELECT pubname FROM pg_publication")]


def keys(lake, directory="t"):
    return sorted(row["k"] for row in lake.avro_rows(directory))


@pytest.mark.parametrize(
    ("definition", "options", "words"),
    [
        ("TABLE t (k int NOT NULL UNIQUE)", {"key": "k"}, "REPLICA IDENTITY FULL"),
        ("TABLE t (k int PRIMARY KEY DEFERRABLE)", {}, "not deferrable"),
        ("TABLE t (k int PRIMARY KEY); ALTER TABLE t REPLICA IDENTITY NOTHING", {}, "no replica identity"),
        ("TABLE t (k int PRIMARY KEY DEFERRABLE); ALTER TABLE t REPLICA IDENTITY FULL", {}, "a unique index"),
        ("TABLE t (k int PRIMARY KEY, u int NOT NULL UNIQUE DEFAULT 1)", {"key": "u"}, "lacks a column of the key"),
        ("UNLOGGED TABLE t (k int PRIMARY KEY)", {}, "not in the log"),
        ("TABLE t (k int PRIMARY KEY); CREATE TABLE child () INHERITS (t)", {}, "inherit"),
        ("TABLE u (k int PRIMARY KEY); CREATE VIEW t AS TABLE u", {"key": "k"}, "is a view"),
        ("TABLE t (k int PRIMARY KEY)", {"publication": "absent"}, 'no publication "absent"'),
    ],
    ids=range(9),
)
def test_a_table_that_cannot_be_captured_is_left_as_it_was(service, db, definition, options, words):
    db.execute(f"CREATE {definition}")
    assert words in service.failed_import(table="t", incremental={**LOG, **options})
    assert leftovers(db) == []
    db.execute("INSERT INTO t VALUES (1); UPDATE t SET k = 2; DELETE FROM t")


def test_a_dry_run_and_a_failed_first_run_leave_nothing(service, db):
    db.execute(TABLE)
    assert service.post("/imports?dry_run=true", REQUEST).ok()["tables"][0]["ranges"]
    assert "nothing" in service.failed_import(**REQUEST, where="nothing")
    assert leftovers(db) == []


def test_the_server_must_log_enough(cleanup, start_service):
    server = cleanup.enter_context(Postgres({"wal_level": "replica"}))
    server.psql(TABLE)
    service = start_service(connections={"db": server.url()})
    assert "SET wal_level = logical" in service.failed_import(**REQUEST)


def test_a_role_that_only_reads_uses_the_owners_publication(db, lake, start_service):
    role = f"reader_{db.name}"
    db.execute(f"{TABLE}; CREATE ROLE {role} LOGIN PASSWORD 'p'; GRANT SELECT ON t TO {role}")
    url = f"postgresql://{role}:p@{db.server.host}:{db.server.port}/{db.name}"
    service = start_service(connections={"db": url}, stores={"lake": lake.settings})
    assert f"ALTER ROLE {role} REPLICATION" in service.failed_import(**REQUEST)
    db.execute(f"ALTER ROLE {role} REPLICATION")
    assert "CREATE PUBLICATION lake FOR TABLE public.t" in service.failed_import(**REQUEST)

    request = {"table": "t", "incremental": {**LOG, "publication": "The lake's"}}
    for definition, words in [
        ("", "not in the publication"),
        ("FOR TABLE t WITH (publish = 'insert')", "leaves out"),
        ("FOR TABLE t WHERE (k > 1)", "row filter"),
    ]:
        db.execute(f"""CREATE PUBLICATION "The lake's" {definition}""")
        assert words in service.failed_import(**request)
        db.execute("""DROP PUBLICATION "The lake's" """)
    db.execute("""CREATE PUBLICATION "The lake's" FOR ALL TABLES""")
    name = service.run_import(**request)["tables"][0]["capture"]
    db.execute(f"INSERT INTO t VALUES (2); {NOISE}")
    assert service.run_import(**request)["rows"] == 1
    assert keys(lake) == [1, 2]
    service.delete(f"/captures/{name}").ok(204)
    assert leftovers(db) == ["The lake's"]


def test_the_slot_passes_noise_and_never_an_unpublished_change(service, db, lake):
    db.execute(TABLE)
    service.run_import(**REQUEST)
    db.execute(NOISE)
    db.execute("CHECKPOINT")
    passed = db.value("SELECT pg_current_wal_lsn()")
    (before,) = service.get("/captures").ok()["captures"]
    assert service.run_import(**REQUEST)["rows"] == 0
    assert db.value(f"SELECT confirmed_flush_lsn >= %s {SLOTS}", [passed])
    (after,) = service.get("/captures").ok()["captures"]
    assert after["retained_bytes"] < 1 << 20 < before["retained_bytes"]

    confirmed = db.value(f"SELECT confirmed_flush_lsn {SLOTS}")
    db.execute("INSERT INTO t VALUES (2, 'not a number')")
    assert service.failed_import(**REQUEST, format="csv")
    assert db.value(f"SELECT confirmed_flush_lsn {SLOTS}") == confirmed
    service.run_import(**REQUEST)
    assert keys(lake) == [1, 2]


@pytest.mark.parametrize(
    "loss",
    [
        "SELECT pg_drop_replication_slot('{0}')",
        "SELECT pg_replication_slot_advance('{0}', pg_current_wal_lsn())",
        "DROP PUBLICATION {0}",
    ],
    ids=["dropped", "advanced", "unpublished"],
)
def test_a_lost_slot_stops_and_says_how_to_reload(service, db, lake, loss):
    db.execute(TABLE)
    name = service.run_import(**REQUEST)["tables"][0]["capture"]
    db.execute("INSERT INTO t VALUES (2)")
    db.execute(loss.format(name))
    for _ in range(2):
        assert '"mode":"replace"' in service.failed_import(**REQUEST)
    assert keys(lake) == [1]
    service.run_import(**REQUEST, mode="replace")
    db.execute("INSERT INTO t VALUES (3)")
    assert service.run_import(**REQUEST)["rows"] == 1
    assert (keys(lake), leftovers(db)) == ([1, 2, 3], [name, name])


def test_a_slot_that_outgrew_its_limit(cleanup, new_db, start_service, lake):
    db = new_db(cleanup.enter_context(Postgres({"max_slot_wal_keep_size": "1MB"})))
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})
    db.execute(TABLE)
    service.run_import(**REQUEST)
    for key in (2, 3):
        db.execute(f"INSERT INTO t VALUES ({key}); SELECT pg_switch_wal()")
    db.execute("CHECKPOINT")
    assert service.get("/captures").ok()["captures"][0]["lost"]
    assert "max_slot_wal_keep_size" in service.failed_import(**REQUEST)
    assert service.run_import(**REQUEST, mode="replace")["rows"] == 3


def test_tables_share_a_slot_and_join_fail_and_reload_one_by_one(service, db, lake):
    def insert(key):
        db.execute("".join(f"INSERT INTO {table} VALUES ({key});" for table in "abc"))

    def reloaded(tables):
        run = service.run_import(tables=tables, incremental=LOG)
        return [table["name"] for table in run["tables"] if table["refresh"]["reloaded"]]

    db.execute("".join(f"CREATE TABLE {table} (k int PRIMARY KEY);" for table in "abc"))
    assert reloaded(["a", "b"]) == ["a", "b"]
    # Its change of c is older than the publishing of c, and commits later.
    writer = db.connect()
    writer.execute("INSERT INTO c VALUES (1)")
    run = service.start_import(tables=["*"], incremental=LOG)
    db.wait_for("SELECT count(*) = 3 FROM pg_publication_rel")
    writer.commit()
    assert service.wait(run)["state"] == "succeeded"

    insert(2)
    db.execute("ALTER TABLE b RENAME k TO renamed")
    assert "1 of 3" in service.failed_import(tables=["*"], incremental=LOG, on_error="continue")
    db.execute("ALTER TABLE b RENAME renamed TO k")
    insert(3)
    service.run_import(table="a", incremental=LOG, mode="replace")
    insert(4)
    assert reloaded(["*"]) == []
    assert [keys(lake, table) for table in "abc"] == [[2, 3, 4], [2, 3, 4], [1, 2, 3, 4]]
    assert len(leftovers(db)) == 2

    assert reloaded(["a"]) == []
    assert db.value("SELECT count(*) FROM pg_publication_rel") == 1
    assert "without this table" in service.failed_import(table="b", incremental=LOG)


def test_a_table_that_left_the_publication_for_a_moment_is_read_again(service, db, lake):
    db.execute(TABLE)
    name = service.run_import(**REQUEST)["tables"][0]["capture"]
    db.execute(f"ALTER PUBLICATION {name} DROP TABLE t")
    db.execute("INSERT INTO t VALUES (2)")
    db.execute(f"ALTER PUBLICATION {name} ADD TABLE t")
    assert "its publication changed" in service.run_import(**REQUEST)["warnings"][0]
    assert keys(lake) == [1, 2]


def test_a_stream_that_is_cut_loses_nothing(service, db, lake, db_proxy):
    db.execute(TABLE)
    service.run_import(**REQUEST)
    db.execute("INSERT INTO t SELECT generate_series(2, 5000)")
    db_proxy.cut(rb"START_REPLICATION", received=50_000)
    assert service.post("/imports?wait", REQUEST).problem(503)
    db_proxy.cut(rb"START_REPLICATION", nth=2)
    assert "keeps its log" in service.run_import(**REQUEST)["warnings"][0]
    assert service.run_import(**REQUEST)["rows"] == 0
    assert keys(lake) == list(range(1, 5001))


def test_a_job_shows_its_slot_and_takes_it_along(service, db):
    db.execute(TABLE)
    for job in ("j", "twin"):
        service.put(f"/jobs/{job}", {"import": REQUEST}).ok(201)
        name = service.post(f"/jobs/{job}/runs?wait").ok()["tables"][0]["capture"]
    db.execute(NOISE)
    (capture,) = service.get("/captures").ok()["captures"]
    assert (capture["name"], capture["connection"], capture["jobs"]) == (name, "db", ["j", "twin"])
    assert capture["pending_bytes"] > 1 << 20
    sample = f'ladle_capture_retained_bytes{{connection="db",capture="{name}"}} '
    assert int(service.get("/metrics").text.partition(sample)[2].split()[0]) >= capture["retained_bytes"]
    assert "the job j" in service.delete(f"/captures/{name}").problem(409)
    service.delete("/captures/ladle_00").problem(404)

    service.delete("/jobs/twin").ok(204)
    assert leftovers(db) == [name, name]
    for change in ({"target_dir": "elsewhere"}, {"incremental": {"method": "diff"}}):
        assert name in service.put("/jobs/j", {"import": REQUEST | change}).problem(409)
    service.put("/jobs/j", {"import": REQUEST | {"parallelism": 2}}).ok()
    service.delete("/jobs/j").ok(204)
    assert leftovers(db) == []


def test_metrics_ask_only_a_server_that_has_a_capture(service, db, db_proxy):
    def scrape_connects():
        asked = []
        db_proxy.call(lambda: asked.append(True), rb"retained_bytes")
        text = service.get("/metrics").text
        db_proxy.clear()
        return bool(asked), text.count("ladle_capture_lost{")

    db.execute(TABLE)
    service.run_import(table="t", target_dir="plain")
    assert scrape_connects() == (False, 0)
    run = service.run_import(**REQUEST)
    name = run["tables"][0]["capture"]
    assert f"ladle captures --drop {name}" in run["warnings"][0]
    assert service.run_import(**REQUEST)["warnings"] == []
    service.restart()
    assert scrape_connects() == (True, 1)
    service.delete(f"/captures/{name}").ok(204)
    assert [scrape_connects(), scrape_connects()] == [(True, 0), (False, 0)]

    db.execute("SELECT pg_create_logical_replication_slot('ladle_01', 'pgoutput')")
    service.get("/captures").ok()
    assert scrape_connects() == (True, 1)


def test_a_job_stays_while_its_slot_cannot_be_dropped(service, db, db_proxy):
    db.execute(TABLE)
    service.put("/jobs/j", {"import": REQUEST}).ok(201)
    service.post("/jobs/j/runs?wait").ok()
    db_proxy.cut(rb"pg_drop_replication_slot", times=None)
    assert "keep_capture" in service.delete("/jobs/j").problem(503)
    service.delete("/jobs/j?keep_capture=true").ok(204)
    assert len(leftovers(db)) == 2


def test_a_continuous_job_flushes_by_size_and_age_and_stops_at_a_lost_slot(service, db, lake):
    def put(status, **flush):
        service.put("/jobs/j", {"import": REQUEST, "schedule": {"continuous": True, **flush}}).ok(status)

    def rows_loaded():
        return sum(run["rows"] for run in service.get("/jobs/j/runs").ok()["runs"] if run["state"] == "succeeded")

    db.execute(TABLE)
    plain = {"import": {"table": "t", "mode": "replace"}, "schedule": {"continuous": True}}
    assert "the method log" in service.put("/jobs/j", plain).problem(400)
    put(201, flush_seconds=3600, flush_bytes=1 << 20)
    wait_until(lambda: rows_loaded() == 1, "the first load")
    db.execute("INSERT INTO t SELECT generate_series(2, 20000)")
    wait_until(lambda: rows_loaded() == 20000, "a flush by size")
    put(200, flush_seconds=1)
    db.execute("DELETE FROM t WHERE k > 2")
    wait_until(lambda: rows_loaded() == 39998, "a flush by age")
    assert keys(lake) == [1, 2]

    db.execute(f"DROP PUBLICATION {leftovers(db)[0]}")
    job = wait_until(lambda: (job := service.get("/jobs/j").ok())["paused"] and job, "the job to stop")
    assert '"mode":"replace"' in job["last_run"]["error"]


def test_a_first_run_that_is_killed_leaves_no_slot(service, db, lake, db_proxy):
    db.execute(TABLE)
    fault = db_proxy.stall(rb"COPY")
    run = service.start_import(**REQUEST)
    fault.wait()
    (capture,) = service.get("/captures").ok()["captures"]
    service.kill()
    db_proxy.clear()
    db.wait_for(f"SELECT count(*) = 0 {SLOTS}")
    assert service.restart().wait(run)["state"] == "succeeded"
    assert leftovers(db) == [capture["name"]] * 2


def test_a_first_run_that_loses_its_slot_publishes_nothing(service, db, lake, db_proxy):
    db.execute(TABLE)
    db_proxy.cut(rb"pg_copy_logical_replication_slot", nth=2)
    assert "cannot create the replication slot" in service.failed_import(**REQUEST)
    assert not lake.exists("t")


def test_a_dropped_table_does_not_stop_a_continuous_job(service, db, lake):
    def insert_and_wait(table, key):
        db.execute(f"INSERT INTO {table} VALUES ({key})")
        # The first may be one that began before the insert.
        service.post("/jobs/j/runs?wait").ok()
        return service.post("/jobs/j/runs?wait").ok()

    db.execute("CREATE TABLE a (k int PRIMARY KEY); CREATE TABLE b (k int PRIMARY KEY)")
    request = {"tables": ["a", "public.B"], "incremental": LOG}
    service.put("/jobs/j", {"import": request, "schedule": {"continuous": True, "flush_seconds": 3600}}).ok(201)
    insert_and_wait("b", 1)
    db.execute("DROP TABLE b")
    assert "public.B was dropped" in insert_and_wait("a", 2)["warnings"][0]
    assert (keys(lake, "a"), keys(lake, "b"), service.get("/jobs/j").ok()["paused"]) == ([2], [1], False)
    assert "no table" in service.failed_import(tables=["a", "never"], incremental=LOG)

    db.execute("CREATE TABLE b (k int PRIMARY KEY)")
    assert insert_and_wait("b", 3)["warnings"] == []
    assert keys(lake, "b") == [3]


def test_the_command_line(db, lake, tmp_path):
    env = {"LADLE_CONNECTION_DB": db.url, "LADLE_CONNECTION_DB_WRITABLE": "true", "LADLE_STORE_LAKE": lake.url}
    env["LADLE_STATE_DIR"] = str(tmp_path / "state")

    def ladle(line):
        done = run_ladle(*line.split(), env=env, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    db.execute(TABLE)
    ladle("job --create j -- import --connection db --table t --store lake --incremental log --as-avrodatafile")
    ladle("job --exec j")
    db.execute("INSERT INTO t VALUES (2)")
    ladle("job --exec j")
    assert keys(lake) == [1, 2]
    assert leftovers(db)[0] in ladle("captures --connection db")
    ladle("job --delete j")
    assert leftovers(db) == []

    ladle("import --connection db --table t --store lake --incremental log --delete-target-dir")
    ladle(f"captures --connection db --drop {leftovers(db)[0]}")
    assert leftovers(db) == []


def test_the_manuals_examples(service, db):
    db.load_sample()
    run_page("change-capture", service)
    assert leftovers(db) == []


def test_a_table_that_loses_its_key_is_unpublished(service, db, lake):
    db.execute(TABLE)
    service.run_import(**REQUEST)
    db.execute("ALTER TABLE t DROP CONSTRAINT t_pkey")
    assert "no replica identity" in service.failed_import(**REQUEST)
    db.execute("UPDATE t SET k = 2")
    db.execute("ALTER TABLE t ADD PRIMARY KEY (k)")
    service.run_import(**REQUEST)
    assert keys(lake) == [2]


@pytest.mark.slow
def test_release_18_goes_on_updating_tables_with_generated_columns(cleanup, new_db, start_service, lake):
    db = new_db(cleanup.enter_context(Postgres(release=18)))
    service = start_service(connections={"db": {"url": db.url, "writable": True}}, stores={"lake": lake.settings})
    db.execute("""CREATE TABLE full_row (k int PRIMARY KEY, v int, g int GENERATED ALWAYS AS (v * 2) STORED);
        CREATE TABLE in_key (k int, v int, g int GENERATED ALWAYS AS (k * 2) STORED PRIMARY KEY);
        CREATE TABLE outside (k int PRIMARY KEY, v int, g int GENERATED ALWAYS AS (v * 2) VIRTUAL);
        CREATE TABLE refused (LIKE outside INCLUDING ALL);
        ALTER TABLE full_row REPLICA IDENTITY FULL; ALTER TABLE refused REPLICA IDENTITY FULL""")
    for table in ("full_row", "in_key", "outside"):
        db.execute(f"INSERT INTO {table} VALUES (1, 1), (2, 2)")
        service.run_import(table=table, incremental=LOG)
        db.execute(f"UPDATE {table} SET v = 5; DELETE FROM {table} WHERE k = 2")
        assert not service.run_import(table=table, incremental=LOG)["tables"][0]["refresh"]["reloaded"]
        assert lake.avro_rows(table) == db.dicts(f"TABLE {table}")
    assert "generated column" in service.failed_import(table="refused", incremental=LOG)
    db.execute("UPDATE refused SET v = 5")
