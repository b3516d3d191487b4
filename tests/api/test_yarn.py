"""Imports and exports on a real YARN. Each job starts several JVMs, so the tests are few and long."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from cluster.postgres import Postgres
from cluster.process import REPOSITORY, wait_until
from cluster.yarn import Yarn
from support.command import Command
from support.docs import requests_of, script_of
from support.gate import WAITING

GATE = "pg_advisory_xact_lock_shared(1) IS NOT NULL"
STAGES = "SELECT relname FROM pg_class WHERE relname LIKE 'ladle_stage%' AND relkind = 'r' ORDER BY 1"
ROWS = 20_000


def long(test):
    return pytest.mark.slow(pytest.mark.timeout(600)(test))


@pytest.fixture(scope="module")
def yarn(hdfs):
    with Yarn(hdfs) as cluster:
        yield cluster


@pytest.fixture
def edge(yarn, service_options, start_service, tmp_path):
    """A service on a host that has Hadoop's client."""
    (tmp_path / "temporary").mkdir()
    yield start_service(**service_options, env={**yarn.environment, "TMPDIR": str(tmp_path / "temporary")})
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.fixture
def orders(db):
    db.execute(f"""
        CREATE TABLE orders (id int PRIMARY KEY, total numeric(12,2), day date, note text);
        INSERT INTO orders SELECT g, g / 4.0, date '2024-01-01' + g % 3, repeat(md5(g::text), 8)
            FROM generate_series(1, {ROWS}) g;
        ANALYZE orders""")


def shut_gate(db):
    db.execute("SELECT pg_advisory_lock(1)")


def open_gate(db):
    db.execute("SELECT pg_advisory_unlock(1)")


def await_gate(db, count):
    wait_until(lambda: db.value(f"SELECT count(*) {WAITING}") == count, f"{count} at the gate", 400)


def application_of(service, run):
    def known():
        report = service.get(run).ok()
        assert report["state"] in ("queued", "running"), report
        return report["tables"] and report["tables"][0].get("application")

    return wait_until(known, "the job to be submitted", 400)


def await_end(yarn, application):
    """Returns its final status, once nothing of it runs."""
    wait_until(lambda: yarn.application(application)["finalStatus"] != "UNDEFINED", "the job to end", 400)
    wait_until(lambda: not mappers(yarn), "the mappers to end")
    return yarn.application(application)["finalStatus"]


def mappers(yarn):
    return [pid for pid, command in yarn.containers().items() if command.endswith("yarn-mapper ")]


def environment_of(pid):
    return dict(entry.split("=", 1) for entry in Path(f"/proc/{pid}/environ").read_text().split("\0") if entry)


def start_twin(pid):
    """A second attempt beside the first, as after a node that YARN took for dead."""
    command = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    return subprocess.Popen(command, cwd=Path(f"/proc/{pid}/cwd").readlink(), env=environment_of(pid))


def assert_hidden(secret, yarn, service):
    """Searches all that a running job has put in HDFS, on the nodes, in logs and in processes."""
    children = "".join(path.read_text() for path in Path(f"/proc/{service.pid}/task").glob("*/children"))
    assert children, "Hadoop's client is not running"
    pids = [*yarn.containers(), *children.split()]
    places = [f"/proc/{pid}/{what}" for pid in pids for what in ("cmdline", "environ")]
    places += [yarn.directory, yarn.hdfs.directory, service.directory]

    def holders(text):
        return subprocess.run(["grep", "-rlasF", text, *places], capture_output=True, text=True).stdout

    assert "job.xml" in holders("yarn-mapper")
    assert holders(secret) == ""


@long
def test_an_import_equals_a_local_one_of_its_moment_though_a_container_is_killed(
    yarn, db, orders, hdfs_lake, service_options, start_service, cleanup
):
    service = start_service(**service_options, env={**yarn.environment, "LADLE_YARN_QUEUE": "etl"})
    request = {"table": "orders", "where": GATE, "parallelism": 2}
    shut_gate(db)
    local = service.start_import(**request, target_dir="local")
    await_gate(db, 2)
    remote = service.start_import(**request, target_dir="remote", runner="yarn")
    application = application_of(service, remote)

    stop = threading.Event()
    writes = db.connect(autocommit=True)

    def write():
        while not stop.wait(0.05):
            writes.execute("""
                UPDATE orders SET total = total + 1 WHERE id % 1000 = 0;
                DELETE FROM orders WHERE id = (SELECT min(id) FROM orders);
                INSERT INTO orders SELECT max(id) + 1, 0 FROM orders""")

    writer = threading.Thread(target=write)
    writer.start()
    cleanup.callback(writer.join)
    cleanup.callback(stop.set)
    await_gate(db, 4)
    assert db.value("SELECT min(id) FROM orders") > 1
    assert_hidden(db.server.password, yarn, service)
    victim, survivor = mappers(yarn)
    loaded = {line.split()[-1] for line in Path(f"/proc/{survivor}/maps").read_text().splitlines() if ".so" in line}
    assert loaded and all(Path(library).is_relative_to(yarn.directory) for library in loaded), loaded
    twin = start_twin(survivor)
    await_gate(db, 5)
    os.killpg(os.getpgid(victim), signal.SIGKILL)
    open_gate(db)

    run = service.wait(remote)
    assert (run["state"], run["rows"]) == ("succeeded", ROWS), run
    assert service.wait(local)["state"] == "succeeded"
    assert twin.wait() == 0
    assert hdfs_lake.avro_rows("remote") == hdfs_lake.avro_rows("local")
    assert hdfs_lake.list("remote") == hdfs_lake.list("local")
    assert await_end(yarn, application) == "SUCCEEDED"
    assert yarn.application(application)["queue"].endswith("etl")
    assert hdfs_lake.list() == ["local", "remote"]


@long
def test_an_import_shows_its_progress_and_can_be_cancelled(yarn, db, orders, hdfs_lake, edge):
    run = edge.start_import(table="orders", runner="yarn", parallelism=1, max_rows_per_second=200)
    application = application_of(edge, run)
    wait_until(lambda: edge.get(run).ok()["rows"] > 0, "progress", 400)
    edge.post(f"{run}/cancel")

    ended = edge.wait(run)
    assert (ended["state"], ended["warnings"]) == ("cancelled", [])
    await_end(yarn, application)

    with yarn.nodes_paused():
        run = edge.start_import(table="orders", runner="yarn")
        application = application_of(edge, run)
        edge.post(f"{run}/cancel")
        assert edge.wait(run)["state"] == "cancelled"
    assert await_end(yarn, application) == "KILLED"
    job = application.replace("application", "job")
    with pytest.raises(FileNotFoundError):
        yarn.hdfs.call("GET", f"/user/{yarn.hdfs.user}/.staging/{job}", "GETFILESTATUS")
    assert hdfs_lake.list() == []


@long
@pytest.mark.parametrize("name", ["s3_lake", "secure_lake"])
def test_tables_with_their_own_options_reach_stores_that_need_secrets(request, name, yarn, db, orders, start_service):
    lake = request.getfixturevalue(name)
    db.execute("CREATE TABLE odd AS SELECT 'NaN'::numeric(5,2) AS n; CREATE TABLE names AS SELECT 'Zoë' AS name")
    # Only the store is Kerberized, not YARN.
    settings = {"connections": {"db": db.url}, "stores": {"lake": lake.settings}, "env": yarn.environment}
    service = start_service(**settings)
    tables = [
        {"table": "orders", "where": GATE, "partition_by": ["day"], "verify": True},
        {"table": "orders", "target_dir": "plain"},
        {"table": "names", "format": "csv", "text": {"encoding": "windows-1252", "header": False}},
        {"table": "odd", "target_dir": "lossy", "allow_loss": True},
        "odd",
    ]
    shut_gate(db)
    started = service.start_import(tables=tables, runner="yarn", parallelism=1, on_error="continue")
    application = application_of(service, started)
    await_gate(db, 1)
    if name == "s3_lake":
        assert_hidden(lake.settings["secret_access_key"], yarn, service)
    open_gate(db)

    run = service.wait(started)
    assert [table["state"] for table in run["tables"]] == ["succeeded"] * 4 + ["failed"], run
    assert 'column "n" is "NaN"' in str(run["tables"][4]["error"]).replace('\\"', '"')
    assert run["tables"][3]["changed_values"] == {"n": 1}
    assert [len(lake.avro_rows(path)) for path in ("orders", "plain")] == [ROWS, ROWS]
    assert len(lake.parts("orders")) == 3
    assert lake.read(*lake.parts("names")).strip() == "Zoë".encode("cp1252")
    await_end(yarn, application)
    assert (lake.list(), lake.litter("")) == (["lossy", "names", "orders", "plain"], [])


@long
def test_a_killed_command_line_publishes_nothing_and_its_job_ends(yarn, db, orders, hdfs, hdfs_lake, tmp_path, cleanup):
    command = Command("ladle", tmp_path / "bin", tmp_path, db).use_hdfs(hdfs)
    command.env.update(yarn.environment)
    words = ["import", "--table", "orders", "--where", GATE, "--target-dir", hdfs_lake.absolute("orders"), "-m", 2]
    shut_gate(db)
    process = command.start(*words, "--runner", "yarn")
    cleanup.callback(process.kill)
    await_gate(db, 2)
    job = environment_of(mappers(yarn)[0])["mapreduce_job_id"]
    process.kill()
    process.wait()

    await_end(yarn, job.replace("job", "application"))
    open_gate(db)
    assert hdfs_lake.parts("") == []
    command.ok(*words)
    assert hdfs_lake.list() == ["orders"]
    assert sum(hdfs_lake.read(part).count(b"\n") for part in hdfs_lake.parts("orders")) == ROWS


@long
def test_an_import_starts_again_after_its_service_is_killed(yarn, db, orders, hdfs_lake, edge):
    shut_gate(db)
    run = edge.start_import(table="orders", where=GATE, runner="yarn", parallelism=2, partition_by=["day"])
    first = application_of(edge, run)
    await_gate(db, 2)
    edge.kill()
    assert not hdfs_lake.exists("orders")
    edge.start()
    wait_until(lambda: application_of(edge, run) != first, "a new job", 400)
    open_gate(db)

    assert edge.wait(run)["state"] == "succeeded"
    for application in (first, edge.get(run).ok()["tables"][0]["application"]):
        await_end(yarn, application)
    assert sorted(row["id"] for row in hdfs_lake.avro_rows("orders")) == list(range(1, ROWS + 1))
    assert hdfs_lake.list() == ["orders"]


@long
def test_the_nodes_use_the_time_zones_of_ladles_host(yarn, db, hdfs_lake, service_options, start_service, tmp_path):
    (tmp_path / "zones/Only").mkdir(parents=True)
    (tmp_path / "zones/Only/Here").symlink_to("/usr/share/zoneinfo/Asia/Tokyo")
    service = start_service(**service_options, env={**yarn.environment, "TZDIR": str(tmp_path / "zones")})
    db.execute("CREATE TABLE t AS SELECT timestamptz '2024-01-01 00:00Z' AS at")
    request = {"table": "t", "format": "text", "types": "sqoop", "text": {"time_zone": "Only/Here"}}

    run = service.wait(service.start_import(**request, runner="yarn"))
    assert run["state"] == "succeeded", run
    assert hdfs_lake.read(*hdfs_lake.parts("t")).startswith(b"2024-01-01 09:00:00")
    await_end(yarn, run["tables"][0]["application"])


@long
def test_many_tables_in_direct_mode_equal_a_local_import(yarn, db, orders, hdfs_lake, edge):
    db.server.psql(f"\\set role ladle\n{(REPOSITORY / 'sql/setup/direct.sql').read_text()}", db.name)
    db.execute(
        """
        SET search_path = public;
        CREATE TABLE "it's $(odd), é" AS SELECT 1 AS "a b";
        CREATE TABLE none (n int)"""
    )
    for number in range(12):
        db.execute(f"CREATE TABLE t{number} AS SELECT * FROM orders WHERE id % 100 = {number}")

    def request(root):
        names = ["it's $(odd), é", "none", *(f"t{number}" for number in range(12))]
        tables = [{"table": "orders", "partition_by": ["day"], "where": GATE}, *({"table": name} for name in names)]
        return {
            "tables": [{**table, "target_dir": f"{root}/{table['table']}"} for table in tables],
            "direct": True,
            "verify": True,
            "parallelism": 2,
        }

    shut_gate(db)
    started = edge.start_import(**request("remote"), runner="yarn")
    await_gate(db, 2)
    assert db.value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND query ~ 'row_image'") == 2
    open_gate(db)
    run = edge.wait(started)
    assert run["state"] == "succeeded", run
    edge.run_import(**request("local"))

    assert hdfs_lake.list("remote") == hdfs_lake.list("local")
    assert hdfs_lake.list("remote/orders") == hdfs_lake.list("local/orders")
    assert sorted(map(repr, hdfs_lake.avro_rows("remote"))) == sorted(map(repr, hdfs_lake.avro_rows("local")))
    await_end(yarn, run["tables"][0]["application"])


@pytest.fixture
def stock(db, hdfs_lake):
    """Two tasks' worth of files with different columns, for a table whose rows must pass the gate."""
    db.execute(f"""
        CREATE DOMAIN gated AS int CHECK (VALUE <> 1 OR {GATE});
        CREATE TABLE stock (id int PRIMARY KEY, n gated CHECK (n < 100), note text DEFAULT 'none');
        INSERT INTO stock VALUES (0, 5, 'old'), (1, 5, 'old');
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC""")
    padding = "x" * 3000
    hdfs_lake.write("in/a.csv", "id,n,note\n" + "".join(f"{i},1,{padding}\n" for i in range(1, 1501)) + "x,2,\n")
    hdfs_lake.write("in/b.csv", "n,id\n1,1500\n2,1501\n100,1502\n")
    return {"table": "stock", "source": "in", "runner": "yarn", "mode": "upsert", "parallelism": 2}


@long
def test_an_export_applies_each_row_once_through_a_dead_coordinator_and_two_attempts(yarn, db, hdfs_lake, stock, edge):
    shut_gate(db)
    run = edge.start_export(**stock, max_errors=2)
    first = application_of(edge, run)
    await_gate(db, 2)
    stage = db.value(STAGES + " LIMIT 1")
    abandoned = db.value("SELECT %s::regclass::oid", [stage])
    assert not db.value("SELECT has_table_privilege('public', %s, 'SELECT')", [stage])
    edge.kill()
    edge.start()
    wait_until(lambda: application_of(edge, run) != first, "the run to start again", 400)
    await_gate(db, 2)
    assert db.rows("SELECT relname FROM pg_class WHERE oid = %s", [abandoned]) == []

    twins = [start_twin(pid) for pid in mappers(yarn)]
    await_gate(db, 4)
    second = application_of(edge, run)
    edge.pause()
    open_gate(db)
    assert [twin.wait() for twin in twins] == [0, 0]
    wait_until(lambda: not mappers(yarn), "the mappers to end")
    assert db.rows("SELECT id, n FROM stock ORDER BY 1") == [(0, 5), (1, 5)]
    edge.resume()

    ended = edge.wait(run)
    assert ended["state"] == "succeeded", ended
    [table] = ended["tables"]
    assert [table[count] for count in ("inserted", "updated", "superseded", "rejected")] == [1500, 1, 1, 2]
    assert db.rows("SELECT id, n, left(note, 4) FROM stock WHERE id NOT BETWEEN 2 AND 1499 ORDER BY 1") == [
        (0, 5, "old"),
        (1, 1, "xxxx"),
        (1500, 1, "none"),
        (1501, 2, "none"),
    ]
    assert [b"a.csv" in line for line in hdfs_lake.read(table["rejects"]).splitlines()] == [True, False]
    assert (db.rows(STAGES), hdfs_lake.list()) == ([], ["_rejects", "in"])
    for application in (first, second):
        await_end(yarn, application)


@long
def test_an_export_that_fails_leaves_nothing(db, hdfs_lake, stock, edge):
    detail = edge.failed_export(**{**stock, "mode": "replace", "parallelism": 1})

    assert "in/a.csv, line 1502" in detail
    assert db.rows("SELECT id, n FROM stock ORDER BY 1") == [(0, 5), (1, 5)]
    assert (db.rows(STAGES), hdfs_lake.list()) == ([], ["in"])


@long
def test_the_manual(yarn, db, hdfs, hdfs_lake, tmp_path):
    db.load_sample()
    db.execute("CREATE TABLE emps_copy (LIKE emps); INSERT INTO emps_copy SELECT * FROM emps LIMIT 1")
    command = Command("ladle", tmp_path / "bin", tmp_path).use_hdfs(hdfs)
    command.shell(script_of("yarn"), {**yarn.environment, "DB": db.url, "LAKE": hdfs_lake.absolute("")})

    assert db.rows("SELECT * FROM emps_copy ORDER BY 1") == db.rows("SELECT * FROM emps ORDER BY 1")
    assert (db.rows(STAGES), hdfs_lake.list()) == ([], ["emps"])


@pytest.fixture
def broken_client(tmp_path):
    """The environment of a Hadoop whose client fails."""
    client = tmp_path / "hadoop/bin/hadoop"
    client.parent.mkdir(parents=True)
    client.write_text("#!/bin/sh\necho 'java.io.IOException: no such queue' >&2; echo 'Streaming failed'; exit 5\n")
    client.chmod(0o755)
    (tmp_path / "hadoop/hadoop-streaming-9.jar").touch()
    return {"HADOOP_HOME": str(tmp_path / "hadoop")}


def test_a_job_that_is_not_taken_says_why_and_leaves_nothing(
    db, stock, hdfs_lake, service_options, start_service, broken_client
):
    db.load_sample()
    service = start_service(**service_options, env=broken_client)
    [example] = requests_of("yarn")

    for detail in (service.failed_import(**example), service.failed_export(**stock)):
        assert "YARN did not take the job: java.io.IOException: no such queue" in detail
    assert "the table must exist" in service.failed_export(**{**stock, "table": "new", "create_table": True})
    assert (db.rows(STAGES), hdfs_lake.list()) == ([], ["in"])


def test_a_killed_service_leaves_no_mailbox_for_mappers_to_go_on_with(
    db, hdfs_lake, service_options, start_service, broken_client, tmp_path
):
    (tmp_path / "hadoop/bin/hadoop").write_text("#!/bin/sh\necho 'Running job: job_1_1'; exec sleep 600\n")
    db.execute("CREATE TABLE t AS SELECT 1 AS n")
    service = start_service(**service_options, env=broken_client)
    application_of(service, service.start_import(table="t", runner="yarn"))
    assert hdfs_lake.list() == [".ladle-t"]
    service.kill()
    wait_until(lambda: hdfs_lake.list() == [], "the watchdog")


def test_a_unix_socket_is_refused(new_db, hdfs_lake, start_service, broken_client, cleanup):
    server = Postgres()
    server.settings["unix_socket_directories"] = str(server.directory)
    db = new_db(cleanup.enter_context(server))
    db.execute("CREATE TABLE t AS SELECT 1 AS n")
    hdfs_lake.write("in/a.csv", "n\n2\n")
    url = f"postgresql://{server.user}:{server.password}@/{db.name}?host={server.directory}&port={server.port}"
    service = start_service(
        connections={"db": {"url": url, "writable": True}}, stores={"lake": hdfs_lake.settings}, env=broken_client
    )

    assert "Unix socket" in service.failed_import(table="t", runner="yarn")
    assert "Unix socket" in service.failed_export(table="t", source="in", runner="yarn")
    assert (db.rows(STAGES), hdfs_lake.list()) == ([], ["in"])


def test_what_cannot_run_there_is_refused(db, lake, start_service, tmp_path):
    service = start_service(
        connections={"db": {"url": db.url, "writable": True}, "my": "mysql://nobody@127.0.0.1:1/x"},
        stores={
            "here": lake.settings,
            "lake": "webhdfs://127.0.0.1:1/",
            "knox": {"url": "webhdfs://127.0.0.1:1/", "gateway": "/gateway/default"},
        },
        env={"HADOOP_HOME": str(tmp_path)},
    )
    usual = {"connection": "db", "store": "lake", "table": "t", "runner": "yarn"}
    refresh = {"method": "append", "column": "id"}
    for route, change, reason in [
        ("/imports", {"connection": "my"}, "only PostgreSQL"),
        ("/imports", {"store": "here"}, "use HDFS or S3"),
        ("/imports", {"store": "knox"}, "behind a gateway"),
        ("/imports", {"incremental": refresh}, '"incremental" works only with the local runner'),
        ("/imports", {"table": None, "tables": [{"table": "t", "incremental": refresh}]}, '"incremental"'),
        ("/imports", {"table": None, "source": "a", "target_dir": "b"}, '"source" works only'),
        ("/exports", {"source": "a", "atomic": False}, "always all or nothing"),
        ("/exports", {"source": "a"}, "set HADOOP_HOME, or hadoop_command"),
    ]:
        detail = service.post(route, {**usual, **change}).problem()
        assert "cannot run on YARN" in detail and reason in detail, detail
    assert service.get("/imports").ok()["imports"] == []
