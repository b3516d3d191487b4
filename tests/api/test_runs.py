"""A run's life in the service: the queue, waiting, keys, lists, cancelling, stops and crashes."""

import json
import resource
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cluster.process import HOST, wait_until
from support.gate import Gate

pytestmark = pytest.mark.concurrent

DEPTS = {"table": "depts", "mode": "append"}
GATED = {"table": "gated", "mode": "append"}


@pytest.fixture(autouse=True)
def gate(db):
    return Gate(db)


@pytest.fixture
def narrow(start_service, service_options):
    """A service with one worker and two places in its queue."""
    return start_service(**service_options, env={"LADLE_WORKERS": 1, "LADLE_MAX_QUEUED": 2})


def ids(service, query=""):
    return [run["id"] for run in service.get(f"/imports{query}").ok()["imports"]]


@pytest.mark.quick
def test_a_run_from_start_to_end(service, gate, lake):
    started = service.post("/imports", GATED)
    path = started.headers["Location"]
    assert path == f"/imports/{started.ok(202)['id']}"
    gate.await_reader()

    run = service.get(path).ok()
    assert (run["state"], run["request"], run["finished_at"]) == ("running", GATED, None)
    assert len(run["tables"]) == 1
    assert service.get("/imports?state=running").ok()["imports"][0]["tables"] == run["tables"]
    late = service.get(f"{path}?wait=0")
    assert path in late.problem(504) and late.json["run"]["state"] == "running"

    gate.open()
    run = service.get(f"{path}?wait").ok()
    assert (run["state"], run["rows"], run["attempts"], run["error"]) == ("succeeded", 4, 1, None)
    assert run["created_at"] <= run["started_at"] <= run["finished_at"]
    assert len(lake.avro_rows("gated")) == 4
    assert service.restart().get(path).ok() == run


def test_a_run_outlasts_its_waiter(service, gate):
    path = (reply := service.post("/imports?wait=1", GATED)).headers["Location"]
    assert "goes on" in reply.problem(504)
    gate.open()
    assert service.wait(path)["state"] == "succeeded"


def test_waiting_tells_of_a_failure(service, db):
    db.execute("CREATE TABLE odd AS SELECT 'NaN'::numeric(5, 2) AS n")
    reply = service.post("/imports?wait", {"table": "odd"})
    run = reply.json["run"]
    assert "NaN" in reply.problem(422)
    assert (run["state"], run["error"], run["error_code"]) == ("failed", reply.json["detail"], "data")

    path = reply.headers["Location"]
    assert service.get(path).ok() == run
    assert service.get(f"{path}?wait").json == reply.json
    assert "already failed" in service.post(f"{path}/cancel").problem(409)


def test_a_dry_run_changes_nothing(service, lake):
    for query in ("dry_run", "dry_run=true&wait", "dry_run=1"):
        assert "depts" in json.dumps(service.post(f"/imports?{query}", DEPTS).ok())
    assert (ids(service), lake.tree()) == ([], [])
    assert service.post("/imports?dry_run=false&wait", DEPTS).ok()["rows"] == 4


def test_the_queue_is_bounded_and_in_order(narrow, gate):
    paths = [narrow.start_import(**GATED), narrow.start_import(**DEPTS), narrow.start_import(**DEPTS)]
    gate.await_reader()
    refused = narrow.post("/imports", DEPTS)
    assert "max_queued" in refused.problem(429) and refused.headers["Retry-After"]
    assert len(ids(narrow, "?state=queued")) == 2

    gate.open()
    moments = [run[field] for run in map(narrow.wait, paths) for field in ("started_at", "finished_at")]
    assert moments == sorted(moments)
    narrow.run_import(**DEPTS)


def test_runs_wait_for_database_connections(start_service, service_options, gate, lake):
    service_options["connections"]["db"]["max_connections"] = "2"
    service = start_service(**service_options)
    paths = [service.start_import(**GATED)]
    gate.await_reader()
    paths += [service.start_import(table="depts", target_dir=f"out{n}") for n in range(5)]
    service.get("/readyz").ok()
    gate.open()
    assert [service.wait(path)["rows"] for path in paths] == [4] * 6


def test_cancel(narrow, gate, lake):
    running, queued = narrow.start_import(**GATED), narrow.start_import(**DEPTS)
    gate.await_reader()
    run = narrow.post(f"{queued}/cancel").ok(202)
    assert (run["state"], run["started_at"]) == ("cancelled", None)
    assert narrow.post(f"{running}/cancel?wait").ok()["state"] == "cancelled"
    gate.await_no_reader()

    assert narrow.post(f"{running}/cancel").ok(202)["state"] == "cancelled"
    assert "cancelled" in narrow.get(f"{running}?wait").problem(409)
    assert len(ids(narrow.restart(), "?state=cancelled")) == 2
    assert lake.tree() == []


def test_a_key_starts_one_run(service, lake):
    def send(_=None, request=None):
        return service.post("/imports?wait", request or {"table": "depts"}, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(8) as pool:
        joined = {reply.ok()["id"] for reply in pool.map(send, range(16))}
    service.restart()
    assert list(joined) == ids(service) == [send().ok()["id"]]
    assert "request differs" in send(request={"table": "emps"}).problem(409)
    assert "255" in service.post("/imports", DEPTS, headers={"Idempotency-Key": "k" * 256}).problem(400)


def test_a_key_tries_again_after_a_failure(service, db):
    def send():
        return service.post("/imports?wait", {"table": "odd"}, headers={"Idempotency-Key": "k"})

    db.execute("CREATE TABLE odd AS SELECT 'NaN'::numeric(5, 2) AS n")
    failed = send().json["run"]["id"]
    db.execute("UPDATE odd SET n = 1")
    assert [send().ok()["id"], failed] == [send().ok()["id"], failed] == ids(service)


def test_a_key_never_appends_twice(service, db, lake):
    db.execute("CREATE TABLE odd AS SELECT 'NaN'::numeric(5, 2) AS n")
    request = {"tables": ["odd", "depts"], "mode": "append", "on_error": "continue"}
    for _ in range(2):
        service.post("/imports?wait", request, headers={"Idempotency-Key": "k"}).problem(422)
    assert (len(ids(service)), len(lake.avro_rows("depts"))) == (1, 4)


def test_imports_and_exports_are_kept_apart(service, db):
    db.execute("CREATE TABLE copy (LIKE depts)")
    key = {"Idempotency-Key": "k"}
    imported = service.post("/imports?wait", DEPTS, headers=key).ok()
    exported = service.post("/exports?wait", {"table": "copy", "source": "depts"}, headers=key).ok()
    assert (exported["kind"], exported["rows"]) == ("export", 4)
    assert service.get("/imports").ok()["imports"] == [imported]
    assert service.get("/exports").ok()["exports"] == [exported]
    service.get(f"/exports/{imported['id']}").problem(404)


def test_lists_are_paged_and_filtered(service):
    runs = [service.run_import(**DEPTS) for _ in range(5)][::-1]
    page = service.get("/imports?limit=2&state=succeeded").ok()
    newest = service.run_import(**DEPTS)
    pages = [page["imports"]]
    while page["next"]:
        pages.append((page := service.get(page["next"]).ok())["imports"])
    assert pages == [runs[:2], runs[2:4], runs[4:]]

    assert ids(service, "?state=failed") == ids(service, "?until=2001-01-01") == []
    assert ids(service, f"?since={newest['created_at'].replace('Z', '+00:00')}") == [newest["id"]]
    assert ids(service, f"?since={runs[3]['created_at']}&until={runs[2]['created_at']}") == [runs[3]["id"]]


def test_waiting_clients_are_bounded_and_block_nobody(service, gate, cleanup):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    path = service.start_import(**GATED)

    def waiter():
        client = cleanup.enter_context(socket.create_connection((HOST, int(service.port))))
        client.sendall(f"GET {path}?wait HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.token}\r\n\r\n".encode())
        return client

    clients = [waiter() for _ in range(1000)]
    # Not by asking with ?wait, which would take the place of a client that is still arriving.
    wait_until(lambda: "ladle_waiting_clients 1000" in service.get("/metrics").text.splitlines(), "the limit")
    assert "waiting already" in service.get(f"{path}?wait=0").problem(429)
    assert "waiting already" in service.post("/imports?wait", DEPTS).problem(429)
    assert service.get(path).ok()["state"] == "running" and len(ids(service)) == 1

    for client in clients[20:]:
        client.close()
    wait_until(lambda: len(list(Path(f"/proc/{service.pid}/task").iterdir())) < 50, "those who left to be let go")
    assert service.run_import(**DEPTS)["rows"] == 4
    gate.open()
    assert {client.recv(100).split()[1] for client in clients[:20]} == {b"200"}


def test_sigterm_leaves_runs_for_the_next_start(narrow, gate, lake):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(narrow.post, "/imports?wait", GATED)
        gate.await_reader()
        queued = narrow.start_import(**DEPTS)
        narrow.stop()
        assert "stopping" in waiting.result().problem(503)
    assert lake.tree() == []
    gate.await_no_reader()

    # Clean stops never use up the one retry.
    for _ in range(2):
        narrow.restart()
        gate.await_reader()
    gate.open()
    run = narrow.wait(waiting.result().headers["Location"])
    assert (run["state"], run["attempts"], narrow.wait(queued)["state"]) == ("succeeded", 1, "succeeded")
    assert len(lake.avro_rows("gated")) == len(lake.avro_rows("depts")) == 4


def test_a_crashed_run_starts_again(narrow, gate, lake):
    running, queued = narrow.start_import(**GATED), narrow.start_import(**DEPTS)
    gate.await_reader()
    narrow.kill()
    gate.open()
    run = narrow.start().wait(running)
    assert (run["state"], run["attempts"], run["rows"], len(run["tables"])) == ("succeeded", 2, 4, 1)
    assert "started again" in run["warnings"][0]
    assert narrow.wait(queued)["attempts"] == 1
    assert lake.list() == ["depts", "gated"] and len(lake.avro_rows("gated")) == 4


def test_a_run_that_crashes_twice_fails(service, gate, lake):
    path = service.start_import(**GATED)
    for _ in range(2):
        gate.await_reader()
        service.kill()
        service.start()
    assert "died twice" in service.get(f"{path}?wait").problem(500)
    assert lake.tree() == []


def change_state(service, statement):
    with closing(sqlite3.connect(service.state_dir / "state.db")) as state, state:
        state.execute(statement)


def test_a_run_that_had_published_does_not_run_again(service, lake):
    change_state(
        service,
        "CREATE TRIGGER lose_the_end BEFORE UPDATE ON runs WHEN new.state = 'succeeded' "
        "BEGIN SELECT raise(FAIL, 'disk trouble'); END",
    )
    path = f"/imports/{service.run_import(**DEPTS)['id']}"
    assert service.get(path).ok()["state"] == "succeeded" and "disk trouble" in service.log
    service.kill()
    change_state(service, "DROP TRIGGER lose_the_end")

    run = service.start().wait(path)
    assert (run["state"], run["attempts"], run["rows"]) == ("succeeded", 1, 4)
    assert len(lake.avro_rows("depts")) == 4


def test_a_cancel_outlasts_a_crash(service, gate, lake):
    path = service.start_import(**GATED)
    gate.await_reader()
    service.kill()
    change_state(service, "UPDATE runs SET cancel_requested = 1")
    assert service.start().wait(path)["state"] == "cancelled"
    assert lake.tree() == []


@pytest.mark.slow
def test_recovery_waits_for_its_store(service, gate, hdfs_lake, hdfs_proxy):
    path = service.start_import(**GATED)
    gate.await_reader()
    service.kill()
    gate.open()
    outage = hdfs_proxy.cut(times=None)
    service.start()
    assert "cannot recover" in wait_until(lambda: service.get(path).ok()["warnings"], "a warning")[0]
    outage.release()
    assert service.wait(path)["state"] == "succeeded"
    assert hdfs_lake.list() == ["gated"]
