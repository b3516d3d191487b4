"""--server: the same commands, run by a service."""

import json
import signal
import subprocess

import pytest

from cluster.process import Port
from support.command import GOLDEN
from support.random_tables import assert_same_tables


@pytest.fixture
def remote(sqoop, service, tmp_path):
    """Has no password, and runs outside the service's store."""
    sqoop.connect[2:] = ["--server", service.url]
    sqoop.env["LADLE_TOKEN"] = service.token
    sqoop.directory = tmp_path
    return sqoop


def test_import_and_export(remote, kinds, db, lake, service, tmp_path):
    flags = ("import", "--table", "kinds", "--as-avrodatafile", "--target-dir", lake.root / "a b/kinds")
    request = remote.request(*flags)
    assert (request["connection"], request["store"], request["target_dir"]) == ("db", "lake", "a b/kinds")
    assert json.loads(remote.ok(*flags, "--dry-run").stdout)["tables"] and lake.list() == []
    assert "Retrieved 5 records." in remote.ok(*flags).stderr
    assert len(lake.avro_rows("a b/kinds")) == 5 and (tmp_path / "kinds.avsc").exists()
    assert [run["request"] for run in service.get("/imports").ok()["imports"]] == [request]
    assert "--delete-target-dir" in remote.fails(*flags)

    db.execute("CREATE TABLE copy (LIKE kinds INCLUDING ALL)")
    assert "Exported 5 records." in remote.ok("export", "--table", "copy", "--export-dir", "a b/kinds").stderr
    assert_same_tables(db, "kinds", "copy")
    assert "duplicate key" in remote.fails("export", "--table", "copy", "--export-dir", "a b/kinds")
    shown = remote.ok("cat", "a b/kinds", "--server", service.url, "--limit", 2).stdout
    assert [json.loads(line)["id"] for line in shown.splitlines()] == [1, 2]


def test_commands_that_look(remote, kinds, db, new_db, tmp_path):
    assert (
        remote.ok("eval", "-e", "select id,name,price from kinds order by id").stdout
        == (GOLDEN / "eval.txt").read_text()
    )
    assert "5 row(s) updated." in remote.ok("eval", "-e", "UPDATE kinds SET small = 1").stderr
    assert db.name in remote.ok("list-databases").stdout
    assert remote.ok("list-tables").stdout == "kinds\n"
    remote.ok("codegen", "--table", "kinds")
    assert (tmp_path / "kinds.java").exists()

    other = new_db()
    other.execute("CREATE TABLE elsewhere ()")
    remote.connect[1] = other.server.jdbc_url(other.name)
    assert remote.ok("list-tables").stdout == "elsewhere\n"


def test_what_cannot_be_matched(remote, db, tmp_path):
    assert "lake (file://" in remote.fails("import", "--table", "t", "--target-dir", tmp_path / "outside")
    assert "token" in remote.fails("list-tables", env={"LADLE_TOKEN": "wrong-0123456789abcdef"})
    remote.connect[1] += "?currentSchema=s"
    assert "use --schema" in remote.fails("list-tables")
    remote.connect[1] = f"jdbc:postgresql://localhost:{Port()}/x"
    assert "has no connection" in remote.fails("list-tables")


def test_the_token_of_a_service_on_this_machine_is_found(ladle, db, start_service, service_options):
    service = start_service(**service_options, token=None)
    ladle.connect = ["--server", service.url]
    assert db.name in ladle.ok("list-databases", env={"LADLE_STATE_DIR": service.state_dir}).stdout


def test_a_signal_cancels_the_services_run(remote, db, lake, service):
    db.execute("CREATE VIEW slow AS SELECT pg_sleep(600)::text")
    with remote.start("import", "--table", "slow", "-m", 1, stderr=subprocess.DEVNULL) as process:
        db.wait_for(
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
        )
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert service.get("/imports").ok()["imports"][0]["state"] == "cancelled" and lake.list() == []


@pytest.mark.parametrize("mode", [["--delete-target-dir"], ["--incremental", "append", "--check-column", "id"]])
def test_a_job_asks_its_boundary_query_at_each_run(remote, db, lake, service, mode):
    db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    saved = ("import", *remote.connect[:2], "--table", "t", "--boundary-query", "SELECT 2, max(id) FROM t; ", *mode)
    remote.connect = ["--server", service.url]
    remote.ok("job", "--create", "j", "--", *saved)
    for row in (3, 4):
        db.execute(f"INSERT INTO t VALUES ({row})")
        remote.ok("job", "--exec", "j")
    assert sorted(int(line) for part in lake.parts("t") for line in lake.read(part).split()) == [2, 3, 4]


def test_a_url_is_not_matched_to_another_server(ladle, start_service, db, tmp_path):
    odbc = f"odbc:Driver=SQLite3;Database={tmp_path}/"
    service = start_service(connections={"db": db.url, "lite": f"{odbc}test.db"})
    ladle.env["LADLE_TOKEN"] = service.token
    for url in (f"{odbc}live.db", f"{db.url}?port={Port()}"):
        ladle.connect = ["--connect", url, "--server", service.url]
        assert "--connection" in ladle.fails("eval", "-e", "SELECT 1", "--print-request")
