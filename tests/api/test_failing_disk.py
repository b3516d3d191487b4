"""An I/O error at each call that a run makes to a local store: the run says so, and nothing is lost or made up."""

import itertools
import os

import pytest

from support.disk_faults import DiskFaults
from support.publishing import MODES, Scene

CAUSE = "Input/output error"

# LADLE_FAULT_STRIDE=1 tries every call, which takes minutes.
STRIDE = int(os.environ.get("LADLE_FAULT_STRIDE", "37"))
briefly_or_for_good = pytest.mark.parametrize("count", [1, 1_000_000], ids=["once", "lasting"])


@pytest.fixture
def disk(tmp_path):
    return DiskFaults(tmp_path)


@pytest.fixture
def service_options(service_options, disk):
    return {**service_options, "env": disk.env}


def replies(disk, stride, count, reset, send):
    """Yields the reply to `send()` with the fault at each call in turn. The disk is sound again by then."""
    for nth in itertools.count(1, stride):
        reset()
        disk.break_calls(nth, count)
        reply = send()
        calls = disk.calls
        disk.at()
        if calls < nth:
            assert nth > 1 and reply.status < 300, reply.text
            return
        assert reply.status < 300 or CAUSE in reply.problem(), nth
        yield reply


@pytest.mark.slow
@briefly_or_for_good
@pytest.mark.parametrize("mode", MODES)
def test_an_import_tells_whether_it_published(service, db, lake, disk, mode, count):
    scene = Scene(db, lake, mode)
    for reply in replies(
        disk, STRIDE, count, lambda: scene.reset(service), lambda: service.post("/imports?wait", scene.request())
    ):
        if reply.status == 200:
            assert [scene.visible(table) for table in scene.tables] == [scene.new, scene.new]
        service.run_import(**scene.request("rival", "append"))
        *history, _ = scene.settled()
        if "may be committed" not in reply.text:
            assert history == (scene.new if reply.status == 200 or "is committed" in reply.text else scene.old), (
                reply.text
            )


def test_an_export_loads_all_or_nothing(service, db, lake, disk):
    db.execute("CREATE TABLE t AS SELECT g AS id, g % 2 AS odd FROM generate_series(1, 100) g")
    service.run_import(table="t", target_dir="in", partition_by=["odd"], format="parquet")
    request = {"table": "t", "source": "in"}
    for reply in replies(
        disk, STRIDE, 1, lambda: db.execute("DELETE FROM t"), lambda: service.post("/exports?wait", request)
    ):
        assert db.value("SELECT count(*) FROM t") == (100 if reply.status == 200 else 0)


def test_a_conversion_keeps_every_row_or_fails(service, lake, disk):
    lake.write("in/a.csv", "id\n1\n2\n")
    lake.write("in/b.jsonl", '{"id":3}\n')
    request = {"source": "in", "target_dir": "w/out", "mode": "replace"}

    def reset():
        service.run_import(query="SELECT 0 AS id", target_dir="w/out", mode="replace")

    for reply in replies(disk, STRIDE, 1, reset, lambda: service.post("/imports?wait", request)):
        ids = sorted(row["id"] for row in lake.avro_rows("w/out"))
        assert ids == [1, 2, 3] if reply.status == 200 else ids == [0] or "committed" in reply.text


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["diff", "partitions"])
def test_a_run_that_builds_on_the_files_catches_up_afterwards(service, db, lake, disk, mode):
    db.execute("CREATE TABLE t AS SELECT g AS id, 0 AS n, g AS p FROM generate_series(1, 2) g")
    db.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    how = {
        "diff": {"incremental": {"method": "diff"}},
        "partitions": {"partition_by": ["p"], "mode": "replace_partitions"},
    }
    request = {"table": "t", "target_dir": "w/out", **how[mode]}
    service.run_import(**request)

    def change():
        db.execute("UPDATE t SET n = n + 1 WHERE id = 2")

    for reply in replies(disk, STRIDE, 1, change, lambda: service.post("/imports?wait", request)):
        if reply.status != 200:
            service.run_import(**request)
        held = sorted((row["id"], row["n"]) for row in lake.avro_rows("w/out"))
        assert held == db.rows("SELECT id, n FROM t ORDER BY id")


def test_an_upload_leaves_the_old_file_or_the_new(service, lake, disk):
    for reply in replies(
        disk, 1, 1, lambda: lake.write("d/f", "old"), lambda: service.put("/files/d/f?overwrite=true", data="new")
    ):
        assert lake.read("d/f") in ([b"new"] if reply.status < 300 else [b"old", b"new"])
