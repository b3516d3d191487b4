"""Whatever breaks during an export, its rows arrive once or not at all."""

import pytest

FILES, ROWS = 3, 2000
ALL = list(range(FILES * ROWS))
REQUEST = {"table": "t", "source": "in"}
COMMIT = rb"COMMIT\0"


def write_source(lake):
    for part in range(FILES):
        lake.write(f"in/{part}.csv", "id\n" + "".join(f"{n}\n" for n in range(part * ROWS, (part + 1) * ROWS)))


@pytest.fixture(autouse=True)
def table_and_source(db, lake):
    db.execute("CREATE TABLE t (id int)")
    write_source(lake)


def loaded(db):
    return db.value("SELECT coalesce(array_agg(id ORDER BY id), '{}') FROM t")


def claimed(run):
    """The ids that a run says it has committed."""
    if run["state"] == "succeeded":
        return ALL
    ranges = run["tables"][0].get("committed", []) if run["tables"] else []
    assert all(part["from"] is None and part["before"] is None for part in ranges)
    return [n for n in ALL if f"in/{n // ROWS}.csv" in {part["file"] for part in ranges}]


def stages(service, db, db_proxy, request):
    """How many requests an export makes, and how many of them come before it is accepted."""
    service.post("/exports?dry_run=true", request).ok()
    before = len(db_proxy.requests)
    db_proxy.clear()
    service.run_export(**request)
    return range(before + 1, len(db_proxy.requests) + 1)


def sweep(service, db, db_proxy, request, kill):
    states = set()
    for nth in stages(service, db, db_proxy, request):
        for after in (False, True):
            db_proxy.clear()
            db.execute("DELETE FROM t")
            gate = db_proxy.stall(rb"(?s)^\0\0..\0\x03\0\0", nth=2)
            fault = db_proxy.cut(nth=nth, after=after, call=service.kill if kill else None)
            path = service.start_export(**request)
            gate.release()
            try:
                run = service.wait(path)
            except (OSError, AssertionError):
                assert kill and fault.fired
            db_proxy.clear()
            if kill and fault.fired:
                run = service.restart().wait(path)
            assert loaded(db) == claimed(run), (nth, after, run)
            assert run["rows"] == len(claimed(run))
            states.add((run["state"], run["attempts"]))
    return states


def test_cut_at_every_stage(service, db, db_proxy):
    assert sweep(service, db, db_proxy, REQUEST, kill=False) == {("succeeded", 1), ("failed", 1)}


@pytest.mark.slow
def test_kill_at_every_stage(service, db, db_proxy):
    assert sweep(service, db, db_proxy, REQUEST, kill=True) == {("succeeded", 1), ("succeeded", 2)}


@pytest.mark.slow
@pytest.mark.parametrize("kill", [False, True])
def test_faults_at_every_stage_without_atomic(service, db, db_proxy, kill):
    states = sweep(service, db, db_proxy, {**REQUEST, "atomic": False, "parallelism": 1}, kill)
    assert {state for state, _ in states} == {"succeeded", "failed"}


@pytest.mark.parametrize("committed", [False, True])
def test_kill_at_the_commit(service, db, db_proxy, committed):
    fault = db_proxy.stall(COMMIT, after=committed)
    path = service.start_export(**REQUEST)
    fault.wait()
    service.kill()
    # The stalled connection stays open, so the server does not know that its client is dead.
    run = service.restart().wait(path)
    fault.release()
    assert (run["state"], run["rows"], run["attempts"]) == ("succeeded", len(ALL), 1 if committed else 2)
    assert loaded(db) == ALL


def test_cancel(service, db, db_proxy):
    for request, after, state in [
        (rb"FROM STDIN", False, "cancelled"),
        (COMMIT, False, "cancelled"),
        (COMMIT, True, "succeeded"),
    ]:
        fault = db_proxy.stall(request, after=after)
        path = service.start_export(**REQUEST)
        fault.wait()
        service.post(f"{path}/cancel")
        run = service.wait(path)
        fault.release()
        assert run["state"] == state
        assert loaded(db) == claimed(run)


def test_partial_export_is_reported_and_never_repeated(service, db, lake):
    lake.write("in/2.csv", "id\n1\nx\n")
    request = {**REQUEST, "atomic": False, "parallelism": 1}
    for _ in range(2):
        reply = service.post("/exports?wait", request, headers={"Idempotency-Key": "once"})
        assert f"{2 * ROWS} rows were committed" in reply.problem(422)
        assert loaded(db) == claimed(reply.json["run"]) == ALL[: 2 * ROWS]


@pytest.mark.slow
def test_committed_part_of_a_file_is_reported(service, db, lake):
    db.execute("ALTER TABLE t ADD s text")
    lake.write("big.csv", "id,s\n" + "".join(f"{n},{'x' * 1000}\n" for n in range(2, 70000)) + "x,x\n")
    reply = service.post("/exports?wait", {"table": "t", "source": "big.csv", "atomic": False, "parallelism": 1})
    assert "line 70000" in reply.problem(422)
    last = db.value("SELECT max(id) FROM t")
    assert loaded(db) == list(range(2, last + 1))
    assert reply.json["run"]["tables"][0]["committed"] == [
        {"file": "big.csv", "from": None, "before": f"line {last + 1}"}
    ]


def test_two_replaces_take_turns(service, db, db_proxy):
    fault = db_proxy.stall(COMMIT)
    first = service.start_export(**REQUEST, mode="replace")
    fault.wait()
    second = service.start_export(**REQUEST, mode="replace")
    db.wait_for("SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND wait_event = 'advisory'", [db.name])
    fault.release()
    assert [service.wait(path)["state"] for path in (first, second)] == ["succeeded"] * 2
    assert loaded(db) == ALL


def test_export_gives_way_to_the_application(db, db_proxy, service_options, start_service):
    service_options["connections"]["db"]["yield_seconds"] = "1"
    service = start_service(**service_options)
    fault = db_proxy.stall(rb"FROM STDIN")
    path = service.start_export(**REQUEST)
    fault.wait()
    db.connect(autocommit=True).pgconn.send_query(b"ALTER TABLE t ADD s text")
    assert "gave way" in service.wait(path)["error"]
    fault.release()
    assert loaded(db) == []


@pytest.mark.slow
def test_commit_whose_outcome_cannot_be_proved_is_not_repeated(db, lake, db_proxy, start_service):
    role = f"plain_{db.name}"
    db.execute(f"""CREATE ROLE {role}; GRANT INSERT ON t TO {role};
                   REVOKE EXECUTE ON FUNCTION pg_logical_emit_message(boolean, text, text) FROM PUBLIC""")
    url = f"{db.url_through(db_proxy)}?options=-c%20role%3D{role}"
    service = start_service(connections={"db": {"url": url, "writable": True}}, stores={"lake": lake.settings})
    db_proxy.cut(COMMIT, after=True)
    for _ in range(2):
        assert "is not known" in service.post("/exports?wait", REQUEST, headers={"Idempotency-Key": "k"}).problem(500)
    assert loaded(db) == ALL


def test_one_copy_takes_many_megabytes(service, db, db_proxy, lake):
    """Each would cost a distant server two round trips."""
    db.execute("CREATE TABLE texts (s text)")
    lake.write("texts.csv", "s\n" + ("x" * 1000 + "\n") * 80_000)
    db_proxy.clear()
    assert service.run_export(table="texts", source="texts.csv")["rows"] == 80_000
    assert sum(b"FROM STDIN" in request for request in db_proxy.requests) == 2
    assert db.value("SELECT sum(length(s)) FROM texts") == 80_000_000
