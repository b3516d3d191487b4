"""`job`: in this process, and through a service."""

import json
import subprocess

import pytest

from support.docs import run_page

SAVED = ("--", "import", "--table", "t", "-m", 1)
AT_GATE = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"


@pytest.fixture
def login(sqoop, ladle, db, lake, tmp_path):
    """Flags for a job's command; `job` itself takes none of them."""
    db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    lake.write("secret", db.server.password)
    flags = [*sqoop.connect[:-2], "--password-file", "secret"]
    for command in (sqoop, ladle):
        command.connect = []
        command.env["LADLE_STATE_DIR"] = tmp_path / "state"
    return flags


def shown(command, name="j"):
    return json.loads(command.ok("job", "--show", name, "--json").stdout)


def ids(lake, path="t"):
    return sorted(int(line) for part in lake.parts(path) for line in lake.read(part).split())


def test_create_exec_list_show_delete(sqoop, login, lake, tmp_path):
    sqoop.ok("job", "--create", "j", *SAVED, *login, "--", "--schema", "public")
    assert "add --replace" in sqoop.fails("job", "--create", "j", *SAVED, *login)
    assert sqoop.ok("job", "--list").stdout == "Available jobs:\n  j\n"

    sqoop.directory = tmp_path
    assert "Retrieved 2 records." in sqoop.ok("job", "--exec", "j").stderr and ids(lake) == [1, 2]
    refusal = sqoop.fails("job", "--exec", "j")
    assert "Import failed: " in refusal and "--delete-target-dir" in refusal
    sqoop.ok("job", "--exec", "j", "--", "--where", "id > 1", "--target-dir", lake.root / "other")
    assert ids(lake, "other") == [2]
    assert [run["state"] for run in shown(sqoop)["runs"]] == ["succeeded", "failed", "succeeded"]
    assert "Tool: import\n" in sqoop.ok("job", "--show", "j").stdout

    sqoop.ok("job", "--delete", "j")
    assert "no job" in sqoop.fails("job", "--exec", "j")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs one of --create"),
        (["--create", "../j", *SAVED], "a job's name"),
        (["--create", "j"], "an import, an export or an eval"),
        (["--create", "j", "--", "eval"], "eval needs --query"),
        (["--create", "j", *SAVED, "--mode", "x"], "use one of"),
        (["--create", "j", "--every", 5, *SAVED], "only a service"),
        (["--create", "j", *SAVED, "--connect", "jdbc:postgresql://db/x?password=p"], "keeps no password"),
        (["--list", "--meta-connect", "x"], "no metastore"),
    ],
)
def test_wrong_jobs(ladle, tmp_path, words, message):
    assert message in ladle.fails("job", "--state-dir", tmp_path / "state", *words)
    assert not (tmp_path / "state").exists()


def test_a_password_is_never_saved(ladle, login, db, lake, tmp_path):
    password = db.server.password
    assert (
        "asks for it"
        in ladle.ok("job", "--create", "j", *SAVED, *login[:-2], "--password", password, "--append").stderr
    )
    ladle.ok("job", "--exec", "j", input=password + "\n", start_new_session=True)
    ladle.ok("job", "--exec", "j", "--", "--password", password)
    assert ids(lake) == [1, 1, 2, 2]
    assert password not in (tmp_path / "state/jobs/j.json").read_text()


def test_an_incremental_job_goes_on_when_its_files_are_moved_away(sqoop, login, db, lake):
    sqoop.ok(
        "job", "--create", "j", *SAVED, *login, "--incremental", "append", "--check-column", "id", "--last-value", 1
    )
    sqoop.ok("job", "--exec", "j")
    db.execute("INSERT INTO t VALUES (3)")
    sqoop.ok("job", "--exec", "j")
    assert ids(lake) == [2, 3] and "incremental.last.value = 3\n" in sqoop.ok("job", "--show", "j").stdout
    assert "no longer fits" in sqoop.fails("job", "--exec", "j", "--", "--where", "id < 9")

    lake.delete("t")
    db.execute("INSERT INTO t VALUES (4)")
    sqoop.ok("job", "--exec", "j")
    assert ids(lake) == [4]


@pytest.fixture
def held_job(ladle, login, db):
    """Its runs wait halfway, until the lock 7 is released."""
    db.execute("CREATE VIEW held AS SELECT t.* FROM t, pg_advisory_xact_lock_shared(7); SELECT pg_advisory_lock(7)")
    ladle.ok("job", "--create", "j", "--", "import", "--table", "held", "--delete-target-dir", *login)


def test_processes_take_turns_and_share_one_follow_up(ladle, held_job, db, lake, cleanup):
    def press():
        process = cleanup.enter_context(ladle.start("job", "--exec", "j", stderr=subprocess.PIPE))
        cleanup.callback(process.kill)
        return process

    first = press()
    db.wait_for(AT_GATE)
    db.execute("INSERT INTO t VALUES (3)")
    others = [press() for _ in range(3)]
    assert all(b"waiting for that run" in process.stderr.readline() for process in others)
    db.execute("SELECT pg_advisory_unlock(7)")
    assert [process.wait() for process in (first, *others)] == [0] * 4
    assert [run["rows"] for run in shown(ladle)["runs"]] == [3, 2] and ids(lake, "held") == [1, 2, 3]


def test_a_killed_run_frees_its_job(ladle, held_job, db):
    with ladle.start("job", "--exec", "j") as process:
        db.wait_for(AT_GATE)
        process.kill()
    db.execute("SELECT pg_advisory_unlock(7)")
    ladle.ok("job", "--exec", "j")
    assert [run.get("error") for run in shown(ladle)["runs"]] == [None, "its process died"]


def test_jobs_of_a_service(ladle, login, db, lake, service):
    ladle.connect = ["--server", service.url]
    ladle.env["LADLE_TOKEN"] = service.token
    saved = (*SAVED, *login, "--incremental", "append", "--check-column", "id")
    ladle.ok(
        "job", "--create", "j", "--schedule", "0 0 29 2 *", "--schedule-zone", "Asia/Tokyo", "--retries", 2, *saved
    )
    assert "add --replace" in ladle.fails("job", "--create", "j", *saved)
    assert "Retrieved 2 records." in ladle.ok("job", "--exec", "j").stderr and ids(lake) == [1, 2]
    ladle.ok("job", "--pause", "j")
    job = shown(ladle)
    assert (job["schedule"]["time_zone"], job["retries"], job["paused"]) == ("Asia/Tokyo", 2, True)
    assert [position["last_value"] for position in job["position"].values()] == ["2"]
    assert ladle.ok("job", "--list").stdout == "Available jobs:\n  j\n"

    ladle.ok("job", "--create", "j", "--replace", *saved, "--where", "id > 1")
    assert shown(ladle)["position"] is None and "no longer fits" in ladle.fails("job", "--exec", "j")
    ladle.ok("job", "--delete", "j")
    assert service.get("/jobs").ok() == {"jobs": []}


def test_examples_of_the_docs_run(sample, db, lake, service):
    run_page(
        "jobs",
        service,
        lake.root,
        {"LADLE_TOKEN": service.token, "LADLE_CONNECTION_DB": db.url, "LADLE_STATE_DIR": service.state_dir},
    )
    assert lake.list() == ["depts", "emps", "pay"]
