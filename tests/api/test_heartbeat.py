"""A long run shows other machines that it is alive, or they would take its staging away."""

import pytest

from cluster.process import wait_until
from support.gate import Gate


def staging_of(lake):
    return next(name for name in lake.tree() if name.startswith(".") and name.count("/") == 2)


@pytest.mark.slow
def test_a_waiting_run_touches_its_staging(start_service, db, lake, hdfs_lake):
    """Both stores share the minute between two beats."""
    gate = Gate(db)
    lakes = {"disk": lake, "hdfs": hdfs_lake}
    service = start_service(connections={"db": db.url}, stores={name: each.settings for name, each in lakes.items()})
    runs = [service.start_import(table="gated", store=name) for name in lakes]
    for _ in runs:
        gate.await_reader()
    on_disk, in_hdfs = map(staging_of, lakes.values())
    lake.silence(on_disk)
    hdfs_lake.silence(in_hdfs)

    def times():
        status = hdfs_lake.call("GET", in_hdfs, "GETFILESTATUS")["FileStatus"]
        return (lake.root / on_disk).stat().st_mtime, status["modificationTime"] / 1000

    wait_until(lambda: min(times()) > 1, "a beat", timeout=200)
    gate.open()
    assert [service.wait(run)["rows"] for run in runs] == [4, 4]
