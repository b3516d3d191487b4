"""Named tokens and their scopes, events, CORS and the dashboard's files."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection

import pytest

from cluster.process import HOST, REPOSITORY
from support.binary import run_ladle
from support.contract import contract
from support.gate import Gate

PUBLIC = {"GET /healthz", "GET /readyz", "GET /openapi.json", "GET /", "GET /dashboard/{path}"}
ANY_TOKEN = PUBLIC | {"GET /whoami", "GET /events"}
OWN_JOB = {"GET /jobs/{name}/runs", "POST /jobs/{name}/runs"}


def new_token(service, name, *scopes, jobs=None):
    return service.post("/tokens", {"name": name, "scopes": scopes, "jobs": jobs}).ok(201)["token"]


@pytest.fixture
def send(cleanup):
    """Gives a response whose body is not yet read, which the contract does not have to know."""

    def request(service, method, path, token=None, **headers):
        connection = cleanup.enter_context(closing(HTTPConnection(HOST, int(service.port))))
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}))
        return cleanup.enter_context(connection.getresponse())

    return request


@pytest.fixture
def listen(service, send):
    """listen(token) gives an iterator over the runs that /events tells of from now on."""

    def start(token=service.token):
        stream = send(service, "GET", "/events", token)
        assert (stream.status, stream.headers["Content-Type"]) == (200, "text/event-stream")
        assert [stream.readline() for _ in range(3)] == [b"event: ready\n", b"data: {}\n", b"\n"]
        return (json.loads(line[6:]) for line in stream if line.startswith(b"data: "))

    return start


def until_ended(events):
    runs = [next(events)]
    while not runs[-1]["finished_at"]:
        runs.append(next(events))
    return runs


@pytest.mark.quick
def test_every_route_against_every_scope(service, send):
    routes = {f"{method.upper()} {path}" for path, item in contract().document["paths"].items() for method in item}
    routes = {route for route in routes if not route.startswith("PARAMETERS")}
    readable = {route for route in routes if route.startswith("GET")} - {"GET /tokens"}
    cases = [
        (None, PUBLIC),
        (new_token(service, "admin", "admin"), routes),
        (new_token(service, "reader", "read"), readable),
        (new_token(service, "mine", "refresh", jobs=["a", "x"]), ANY_TOKEN | OWN_JOB),
        (new_token(service, "other", "refresh", jobs=["xx"]), ANY_TOKEN),
        (new_token(service, "both", "read", "refresh", jobs=["x"]), readable | OWN_JOB),
    ]
    for token, expected in cases:
        statuses = {route: send(service, *re.sub(r"\{\w+\}", "x", route).split(), token).status for route in routes}
        assert {route for route, status in statuses.items() if status != (403 if token else 401)} == expected
        assert max(statuses.values()) < 500


@pytest.mark.concurrent
def test_a_refresh_token_sees_only_its_jobs(service, db, listen):
    db.load_sample()
    for job in ("mine", "other"):
        assert service.put(f"/jobs/{job}", {"import": {"table": "depts", "target_dir": job}}).status < 300
    token = new_token(service, "sales", "refresh", jobs=["mine"])
    events = listen(token)
    hidden = [service.run_import(table="emps"), service.post("/jobs/other/runs?wait").ok()]
    run = service.post("/jobs/mine/runs?wait", token=token).ok()

    assert [entry["started_by"] for entry in [*hidden, run]] == ["owner", "owner", "sales"]
    assert {event["id"] for event in until_ended(events)} == {run["id"]}
    assert service.get(f"/imports/{run['id']}?wait", token=token).ok() == run
    assert service.get("/jobs/mine/runs", token=token).ok()["runs"] == [run]
    for entry in hidden:
        service.get(f"/imports/{entry['id']}", token=token).problem(403)

    service.delete("/tokens/sales").ok(204)
    service.post("/jobs/mine/runs?wait")
    assert list(events) == []


def test_tokens_from_the_command_line(service):
    def token(*args):
        return run_ladle("token", *args, "--state-dir", service.state_dir)

    secret = token("create", "bi", "--scope", "read,refresh", "--jobs", "a,b").stdout.strip()
    caller = service.restart().get("/whoami", token=secret).ok()
    assert (caller["name"], caller["scopes"], caller["jobs"]) == ("bi", ["read", "refresh"], ["a", "b"])
    assert token("list").stdout == f"bi\t{caller['created_at']}\tread,refresh\ta,b\n"
    assert json.loads(token("list", "--json").stdout) == service.get("/tokens").ok() == {"tokens": [caller]}
    assert not any(secret.encode() in path.read_bytes() for path in service.state_dir.iterdir())

    assert "already" in token("create", "BI", "--scope", "read").stderr
    assert "--scope" in token("create", "new").stderr
    assert "token list" in token("delete", "bi").stderr
    assert secret not in token("revoke", secret).stderr
    assert [token("revoke", "bi").returncode for _ in range(2)] == [0, 1]
    assert "revoked" in service.get("/whoami", token=secret).problem(401)


def test_a_bad_token_request_names_its_cause(start_service):
    service = start_service()
    for request, cause in [
        ({"scopes": ["read"]}, '"name"'),
        ({"name": "a b", "scopes": ["read"]}, '"name"'),
        ({"name": "Owner", "scopes": ["read"]}, "already"),
        ({"name": "a", "scopes": ["write"]}, 'no scope "write"'),
        ({"name": "a", "scopes": ["refresh"]}, "go together"),
        ({"name": "a", "scopes": ["read"], "jobs": ["x"]}, "go together"),
    ]:
        assert cause in service.post("/tokens", request).problem()
    assert service.get("/tokens").ok() == {"tokens": []}


@pytest.mark.concurrent
def test_events_follow_a_run(service, db, listen):
    gate = Gate(db)
    events, second = listen(), listen(new_token(service, "reader", "read"))
    path = service.start_import(table="gated")
    assert [next(events)["state"] for _ in range(2)] == ["queued", "running"]
    assert next(run for run in events if run["tables"])["state"] == "running"
    gate.open()
    assert until_ended(events)[-1] == until_ended(second)[-1] == service.wait(path)

    service.stop()
    assert list(events) == []


@pytest.mark.slow
def test_a_listener_that_does_not_read_holds_up_nothing(service, db, listen):
    db.load_sample()
    events = listen()
    padded = f"true /* {'x' * 1_000_000} */"
    for _ in range(10):
        service.run_import(table="depts", mode="append", where=padded)
    assert len([run for run in events if run["finished_at"]]) < 10


def test_cors_answers_only_the_listed_origins(start_service, send):
    service = start_service(env={"LADLE_CORS_ORIGINS": "https://BI.example.com:443/, http://localhost:3000"})

    def preflight(origin):
        return send(service, "OPTIONS", "/jobs/a/runs", Origin=origin, Access_Control_Request_Method="POST")

    for origin in ("https://bi.example.com", "http://localhost:3000"):
        reply = preflight(origin)
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (204, origin)
        assert {"Authorization", "If-Range"} <= set(reply.headers["Access-Control-Allow-Headers"].split(", "))
        refused = service.get("/imports", token=None, headers={"Origin": origin})
        assert (refused.status, refused.headers["Access-Control-Allow-Origin"]) == (401, origin)
    for origin in ("http://bi.example.com", "https://bi.example.com.example.org", "http://localhost", "null"):
        assert preflight(origin).status == 403
        assert "Access-Control-Allow-Origin" not in service.get("/imports", headers={"Origin": origin}).headers


def test_the_dashboard_is_built_in(start_service):
    service = start_service()
    folder = REPOSITORY / "server/dashboard"
    page = service.get("/", token=None)
    assert (page.content_type, page.body) == ("text/html", (folder / "index.html").read_bytes())
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    for path in folder.iterdir():
        reply = service.get(f"/dashboard/{path.name}", token=None)
        assert reply.body == path.read_bytes() and reply.content_type != "application/octet-stream"
    service.get("/dashboard/../../sql/state/001-runs.sql", token=None).problem(404)
