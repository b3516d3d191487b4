"""What an operator uses: TLS, reloads, metrics, logs, checks, the rate limit and retention."""

import json
import os
import re
import signal
import sqlite3
import ssl
from contextlib import closing
from datetime import datetime
from http.client import HTTPSConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from cluster.process import HOST, REPOSITORY, Daemon, Port, run, wait_until
from support.binary import LADLE, assert_no_report, environment, run_ladle
from support.docs import run_page
from support.gate import Gate


def hang_up(pid, log):
    """Sends SIGHUP, and returns the log's line about the outcome."""

    def outcomes():
        return re.findall(r"reloaded the configuration|stays as it was.*", log())

    before = len(outcomes())
    os.kill(pid, signal.SIGHUP)
    return wait_until(lambda: outcomes()[before:], "the reload")[0]


def reload(service, config):
    (service.directory / "ladle.ini").write_text(config)
    return hang_up(service.pid, lambda: service.log)


def variables(service):
    return {**service.env, "LADLE_STATE_DIR": service.state_dir}


@pytest.mark.concurrent
def test_tls_and_a_renewed_certificate(tmp_path, cleanup):
    def issue(key="key.pem"):
        subject = ["-subj", "/CN=ladle", "-addext", f"subjectAltName=IP:{HOST}"]
        kind = ["-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        run(["openssl", "req", *kind, *subject, "-keyout", key, "-out", "cert.pem"], cwd=tmp_path)
        return ssl.create_default_context(cafile=tmp_path / "cert.pem")

    def name(trust):
        with closing(HTTPSConnection(HOST, int(port), context=trust)) as connection:
            connection.request("GET", "/whoami", headers={"Authorization": "Bearer t"})
            return json.load(connection.getresponse())["name"]

    port, first = Port(), issue()
    env = {"LADLE_TLS_CERTIFICATE": "cert.pem", "LADLE_TLS_KEY": "key.pem", "LADLE_TOKEN": "t"}
    command = ["serve", "--listen", f"{HOST}:{port}", "--state-dir", tmp_path / "state"]
    daemon = Daemon([LADLE, *command], tmp_path / "log", env=environment(env))
    cleanup.callback(daemon.stop)
    daemon.wait_ready(lambda: name(first) == "owner", "ladle serve")
    assert f"https://{HOST}:{port}" in daemon.output()

    issue(key="unused.pem")
    assert "do not match" in hang_up(daemon.pid, daemon.output)
    assert name(first) == "owner"
    second = issue()
    assert "reloaded" in hang_up(daemon.pid, daemon.output)
    assert name(second) == "owner"
    with pytest.raises(ssl.SSLCertVerificationError):
        name(first)

    assert daemon.stop(signal.SIGTERM) == 0
    assert_no_report(daemon.output())
    assert "or neither" in run_ladle(*command, env={"LADLE_TLS_KEY": "key.pem"}, cwd=tmp_path).stderr
    assert "whole origins" in run_ladle(*command, env={"LADLE_CORS_ORIGINS": "*"}, cwd=tmp_path).stderr


@pytest.mark.concurrent
def test_a_reload_spares_the_run_under_way(start_service, db, lake):
    gate = Gate(db)

    def config(connection, extra=""):
        return f"workers = 1\n{extra}\n[connection {connection}]\nurl = {db.url}\n[store lake]\nurl = {lake.url}\n"

    service = start_service(config=config("old"), token=None)
    running, queued = service.start_import(table="gated"), service.start_import(table="emps", connection="old")
    gate.await_reader()
    assert "line 2" in reload(service, config("new", "colour = red"))
    assert "restart" in reload(service, config("new", "max_queued = 5"))
    service.get("/tables?connection=old").ok()

    assert "reloaded" in reload(service, config("new", "token = fresh"))
    service.get("/imports").problem(401)
    service.token = "fresh"
    gate.open()
    assert service.wait(running)["rows"] == 4
    assert 'no connection "old"' in service.wait(queued)["error"]
    assert service.run_import(table="emps", connection="new")["rows"] == 14


@pytest.mark.concurrent
def test_the_cap_on_connections_holds_over_a_reload(start_service, db, lake):
    gate = Gate(db)
    config = f"[connection db]\nurl = {db.url}\nmax_connections = 2\n[store lake]\nurl = {lake.url}\n"
    service = start_service(config=config)
    service.start_import(table="gated")
    gate.await_reader()
    assert "reloaded" in reload(service, config)
    path = service.post("/imports?wait=1", {"table": "emps"}).headers["Location"]
    assert service.get(path).ok()["tables"] == []
    gate.open()
    assert service.wait(path)["rows"] == 14


def test_a_reload_takes_a_changed_setting(start_service, db):
    config, write = f"[connection db]\nurl = {db.url}\nwritable = ", {"sql": "CREATE TABLE t ()"}
    service = start_service(config=config + "true")
    service.post("/queries", write).ok()
    assert "reloaded" in reload(service, config + "false")
    assert "writable" in service.post("/queries", write).problem(403)


def test_metrics(service, db):
    db.load_sample()
    for job, table in [("good", "emps"), ("bad", "absent")]:
        service.put(f"/jobs/{job}", {"import": {"table": table}})
        service.post(f"/jobs/{job}/runs?wait")
    service.get("/imports/secret-looking")
    good = service.get("/jobs/good/runs").ok()["runs"][0]

    text = service.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name.removeprefix("ladle_"), *sample.labels.values()): sample.value for sample in samples}
    expected = {
        ("job_last_success_timestamp_seconds", "good"): int(datetime.fromisoformat(good["finished_at"]).timestamp()),
        ("job_last_success_timestamp_seconds", "bad"): 0,
        ("job_last_run_failed", "good"): 0,
        ("job_last_run_failed", "bad"): 1,
        ("runs_total", "import", "succeeded"): 1,
        ("runs_total", "import", "failed"): 1,
        ("rows_total", "import"): 14,
        ("bytes_total", "import"): good["bytes"],
        ("runs_running",): 0,
        ("http_requests_total", "GET", "/imports/{id}", "404"): 1,
    }
    assert {key: values.get(key) for key in expected} == expected
    page = (REPOSITORY / "docs/operations.md").read_text()
    assert [sample.name for sample in samples if f"`{sample.name}`" not in page] == []


def test_logs_carry_the_run(start_service, service_options, service, db, db_proxy):
    db.load_sample()
    assert f"[{service.run_import(table='depts')['id']}] import succeeded: 4 rows" in service.log

    logging = start_service(**service_options, env={"LADLE_LOG_FORMAT": "json"})
    db_proxy.cut(rb"COPY")
    run_id = logging.run_import(table="emps")["id"]
    first, *events = map(json.loads, logging.log.splitlines())
    assert first.keys() == {"time", "level", "message"}
    assert [(event["level"], event["run"]) for event in events] == [(x, run_id) for x in ("info", "warning", "info")]


def test_check_says_what_is_wrong(start_service, db, any_lake):
    db.load_sample()
    role = f"reader_{db.name}"
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'p'; GRANT SELECT ON emps TO {role}")
    closed = Port()
    reader = re.sub(r"//.*@", f"//{role}:p@", db.url)
    connections = {"a": {"url": db.url, "writable": True}, "b": db.url, "c": reader}
    service = start_service(connections=connections, stores={"lake": any_lake.settings})

    report = service.post("/checks").ok()
    assert [check["status"] for check in report["checks"]] == ["ok", "warning", "ok", "ok"] and report["ok"]
    assert json.loads(run_ladle("check", "--json", env=variables(service)).stdout) == report
    assert any_lake.tree() == []

    db.execute(f"GRANT UPDATE (sal) ON emps TO {role}")
    done = run_ladle("check", env={**variables(service), "LADLE_CONNECTION_D": f"postgresql://{HOST}:{closed}/d"})
    assert done.returncode == 1
    assert re.search(r"warning +connection c: .* such as emps", done.stdout)
    assert re.search(r"error +connection d: .*refused", done.stdout)


@pytest.mark.slow
def test_check_reaches_the_datanode(service, hdfs_lake, hdfs_proxy):
    hdfs_proxy.cut(server="datanode", times=None)
    service.get("/readyz").ok()
    store = service.post("/checks").ok()["checks"][-1]
    assert store["status"] == "error" and "DataNode" in store["detail"]


@pytest.mark.concurrent
def test_the_rate_limit_covers_all_tables(service, db):
    db.execute("CREATE TABLE a AS SELECT generate_series(1, 20000) n; CREATE TABLE b AS TABLE a")
    done = service.run_import(tables=["*"], max_rows_per_second=40_000)
    took = datetime.fromisoformat(done["finished_at"]) - datetime.fromisoformat(done["started_at"])
    assert done["rows"] == 40_000 and took.total_seconds() >= 0.9

    path = service.start_import(table="a", target_dir="slow", max_rows_per_second=1)
    wait_until(lambda: service.get(path).ok()["rows"], "the first batch")
    assert service.post(f"{path}/cancel?wait").ok()["state"] == "cancelled"


def test_old_runs_are_forgotten(start_service, service_options, db):
    gate = Gate(db)
    service = start_service(**service_options, config="history_days = 0\n")
    unfinished = service.post("/imports", {"table": "gated"}).ok(202)["id"]
    ended = [service.run_import(table="depts", mode="append")["id"] for _ in range(4)]
    with closing(sqlite3.connect(service.state_dir / "state.db")) as state, state:
        state.execute("UPDATE runs SET created_at = '2001' WHERE id IN (?, ?)", [unfinished, ended[2]])

    def kept(config):
        assert "reloaded" in reload(service, config)
        return {run["id"] for run in service.get("/imports").ok()["imports"]}

    assert kept("history_days = 0\nhistory_runs = 0") == {unfinished, *ended}
    assert kept("history_days = 0\nhistory_runs = 3") == {unfinished, *ended[1:]}
    assert kept("") == {unfinished, ended[1], ended[3]}
    gate.open()


@pytest.mark.parametrize("name", ["api", "imports", "types", "operations"])
def test_the_page_runs(service, db, name):
    db.load_sample()
    run_page(name, service, env=variables(service))
