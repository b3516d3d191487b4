"""A run that ends without knowing whether it took effect is not started again by its Idempotency-Key."""

import pytest

from cluster.process import wait_until

KEY = {"Idempotency-Key": "monday"}
APPEND = {"table": "depts", "mode": "append"}


@pytest.fixture(autouse=True)
def sample(db):
    db.load_sample()


def start(service, route, request):
    return service.post(route, request, headers=KEY).headers["Location"]


def cancel_during_recovery(service, proxy, commit, path):
    commit.wait()
    service.kill()
    proxy.cut(times=None)
    proxy.cut_all()
    service.restart()
    wait_until(lambda: service.get(path).ok()["warnings"], "a warning")
    service.post(f"{path}/cancel").ok(202)


def assert_joined(service, proxy, path, request):
    assert [table.get("repeatable") for table in service.wait(path)["tables"]] == [False]
    proxy.clear()
    reply = service.post(f"{path.rpartition('/')[0]}?wait", request, headers=KEY)
    assert reply.problem() and path.endswith(reply.json["run"]["id"])


@pytest.mark.slow
def test_an_append_whose_store_leaves_after_the_decision(service, hdfs_lake, hdfs_proxy):
    commit = hdfs_proxy.stall(rb"op=RENAME.*destination=\S*committed", after=True)
    path = start(service, "/imports", APPEND)
    commit.wait()
    service.post(f"{path}/cancel").ok(202)
    hdfs_proxy.cut(times=None)
    hdfs_proxy.cut_all()
    assert_joined(service, hdfs_proxy, path, APPEND)
    service.run_import(**APPEND, where="false")
    assert len(hdfs_lake.avro_rows("depts")) == 4


@pytest.mark.slow
def test_an_append_whose_recovery_is_given_up(service, hdfs_lake, hdfs_proxy):
    commit = hdfs_proxy.stall(rb"op=RENAME.*destination=\S*committed", after=True)
    path = start(service, "/imports", APPEND)
    cancel_during_recovery(service, hdfs_proxy, commit, path)
    assert_joined(service, hdfs_proxy, path, APPEND)


def test_an_export_whose_recovery_is_given_up(service, db, db_proxy):
    service.run_import(table="depts")
    db.execute("CREATE TABLE copy (LIKE depts)")
    request = {"table": "copy", "source": "depts"}
    commit = db_proxy.stall(rb"COMMIT\x00", after=True)
    path = start(service, "/exports", request)
    cancel_during_recovery(service, db_proxy, commit, path)
    assert_joined(service, db_proxy, path, request)
    assert db.value("SELECT count(*) FROM copy") == 4
