"""The fault proxy, between ordinary clients and the real servers."""

import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from cluster.process import wait_until


@pytest.fixture
def client(db, db_proxy):
    db.execute("CREATE TABLE t (n int)")
    with psycopg.connect(db.url_through(db_proxy), autocommit=True) as connection:
        yield connection


@pytest.mark.parametrize(("after", "stored"), [(False, [(1,)]), (True, [(1,), (2,)])])
def test_cut_comes_before_or_after_the_server_acts(db, db_proxy, client, after, stored):
    db_proxy.cut(rb"INSERT", nth=2, after=after)
    client.execute("INSERT INTO t VALUES (1)")
    with pytest.raises(psycopg.OperationalError):
        client.execute("INSERT INTO t VALUES (2)")
    assert db.rows("SELECT n FROM t ORDER BY n") == stored


def test_stall_holds_a_request_until_released(db, db_proxy, client):
    seen = []
    fault = db_proxy.stall(rb"INSERT", call=lambda: seen.append(db.value("SELECT count(*) FROM t")))
    with ThreadPoolExecutor() as pool:
        insert = pool.submit(client.execute, "INSERT INTO t VALUES (1)")
        fault.wait()
        assert (seen, insert.done()) == ([0], False)
        fault.release()
        assert insert.result().rowcount == 1


def test_drop_swallows_the_reply(db, db_proxy, client):
    fault = db_proxy.drop(rb"INSERT", after=True)
    with ThreadPoolExecutor() as pool:
        insert = pool.submit(client.execute, "INSERT INTO t VALUES (1)")
        fault.wait()
        db.wait_for("SELECT count(*) = 1 FROM t")
        assert not insert.done()
        db_proxy.cut_all()
        assert isinstance(insert.exception(), psycopg.OperationalError)


def test_a_delay_holds_requests_back_and_keeps_their_order(db, db_proxy):
    db_proxy.delay = 0.05
    with psycopg.connect(db.url_through(db_proxy), autocommit=True) as client:
        start = time.monotonic()
        with client.pipeline():
            results = [client.execute("SELECT %s", [n]) for n in range(1000)]
        assert time.monotonic() - start >= db_proxy.delay
        assert [result.fetchone() for result in results] == [(n,) for n in range(1000)]


def test_only_the_chosen_connection_is_cut(db, db_proxy):
    db_proxy.cut(connection=2)
    psycopg.connect(db.url_through(db_proxy)).close()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(db.url_through(db_proxy))
    psycopg.connect(db.url_through(db_proxy)).close()


def test_an_error_in_a_callback_is_raised_on_close(db_proxy, client):
    db_proxy.call(lambda: 1 / 0, rb"SELECT")
    client.execute("SELECT 1")
    with pytest.raises(ZeroDivisionError):
        db_proxy.close()


def webhdfs_url(lake, proxy, op):
    return f"http://127.0.0.1:{proxy.port}/webhdfs/v1{lake.absolute('f')}?op={op}&user.name={lake.hdfs.user}"


def test_a_download_is_redirected_through_the_proxy_and_cut(hdfs_lake, hdfs_proxy):
    hdfs_lake.write("f", bytes(1_000_000))
    hdfs_proxy.cut(rb"op=OPEN", server="datanode", received=500_000)
    with urllib.request.urlopen(webhdfs_url(hdfs_lake, hdfs_proxy, "OPEN")) as reply:
        assert f":{hdfs_proxy.datanode_port}/" in reply.url
        assert 499_000 < len(reply.fp.read()) < 500_000


def test_an_upload_is_cut_midway(hdfs_lake, hdfs_proxy):
    hdfs_proxy.cut(rb"op=CREATE", server="datanode", sent=500_000)
    url = webhdfs_url(hdfs_lake, hdfs_proxy, "CREATE&noredirect=true")
    with urllib.request.urlopen(urllib.request.Request(url, method="PUT")) as reply:
        location = reply.read().decode().split('"')[3]
    with pytest.raises(OSError, match="reset|Broken pipe|closed"):
        urllib.request.urlopen(urllib.request.Request(location, bytes(1_000_000), method="PUT"))
    assert wait_until(lambda: hdfs_lake.exists("f") and len(hdfs_lake.read("f")), "the short file") < 500_000
