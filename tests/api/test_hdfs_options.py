"""An HDFS store's settings, its waiting, and gateways."""

import re

import pytest

from cluster.gateway import COOKIE, PREFIX, Gateway
from cluster.hdfs import write_site
from cluster.process import HOST, Port, wait_until
from cluster.proxy import HdfsProxy
from cluster.tls import Certificates
from support.binary import run_ladle
from support.docs import blocks

PASSWORD = "hunter2: ünd more"
DFS_ADMIN = "org.apache.hadoop.hdfs.tools.DFSAdmin"
BOTH = pytest.mark.parametrize("name", ["hdfs_lake", pytest.param("httpfs_lake", marks=pytest.mark.slow)])


@pytest.fixture
def serve(db, start_service):
    db.load_sample()
    return lambda settings, **more: start_service(connections={"db": db.url}, stores={"lake": {**settings, **more}})


@pytest.fixture
def certificates(tmp_path):
    return Certificates(tmp_path / "tls")


@pytest.fixture
def gateway(hdfs, certificates):
    with Gateway(hdfs, certificates, PASSWORD) as started:
        yield started


@pytest.fixture
def through_gateway(hdfs_lake, gateway, certificates, tmp_path):
    (tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    place = {"url": gateway.url(hdfs_lake.root), "gateway": PREFIX, "ca_file": certificates.ca_file}
    return {**place, "user": hdfs_lake.hdfs.user, "password_file": tmp_path / "password"}


def status(lake, path):
    return lake.call("GET", path, "GETFILESTATUS")["FileStatus"]


def attributes(lake, path):
    file = status(lake, f"{path}/part-m-00000.avro")
    return status(lake, path)["permission"], file["permission"], file["replication"], file["blockSize"]


@BOTH
def test_permission_replication_and_block_size(request, serve, name):
    lake = request.getfixturevalue(name)
    serve(lake.settings).run_import(table="emps", target_dir="usual")
    assert attributes(lake, "usual") == ("755", "644", 1, 128 << 20)

    service = serve(lake.settings, permission="640", replication="2", block_size="1 KiB")
    service.run_import(query="SELECT md5(n::text) FROM generate_series(1, 200) n", target_dir="own")
    assert attributes(lake, "own") == ("750", "640", 2, 1024)
    assert len(lake.avro_rows("own")) == 200


def test_hadoops_properties_set_them_on_the_command_line(db, hdfs, hdfs_lake, tmp_path):
    db.load_sample()
    properties = ["-Ddfs.replication=3", "-D", "dfs.blocksize=2m", "-Dfs.permissions.umask-mode=077"]
    flags = ["--connect", db.url, "--table", "emps", "--target-dir", "proxied", "--as-avrodatafile"]
    env = {"HADOOP_CONF_DIR": hdfs.conf_dir, "HADOOP_USER_NAME": hdfs.impersonator, "HADOOP_PROXY_USER": hdfs.user}
    done = run_ladle("import", *properties, *flags, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert attributes(hdfs_lake, "../proxied") == ("700", "600", 3, 2 << 20)
    assert status(hdfs_lake, "../proxied")["owner"] == hdfs.user
    hdfs_lake.delete("../proxied")


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("permission = 444", "let the owner read and write"),
        ("permission = rw-r--r--", "must be octal"),
        ("block_size = 1000", "multiple of 512"),
        ("block_size = 1.5g", "multiple of 512"),
        ("block_size = 99999999999g", "multiple of 512"),
        ("namenodes = http://a:1", "HOST:PORT"),
        ("namenodes = ,", "names no NameNode"),
        ("gateway = https://knox/gateway", "only the path"),
        ("hadoop_conf = nowhere", "not a directory"),
        ("password = hunter2\nnamenodes = lake.invalid:1", "only over TLS"),
        ("auth = basic", "needs"),
        ("password = hunter2\nkeytab = k", "more than one way"),
        ("keytab = k\nticket_cache = c", "not both"),
        ("auth = simple\nkeytab = k", "set it to kerberos"),
        ("delegation_token_file = t\nproxy_user = ann", "cannot act for"),
    ],
)
def test_bad_settings_are_refused(tmp_path, lines, complaint):
    port = Port()
    (tmp_path / "ladle.ini").write_text(f"[store lake]\nurl = webhdfs://{HOST}:{port}/data\n{lines}\n")
    done = run_ladle("cat", "x", "--store", "lake", "--config", tmp_path / "ladle.ini")
    assert complaint in done.stderr and "hunter2" not in done.stderr


def test_a_database_refuses_settings_that_it_would_ignore(db):
    env = {"LADLE_CONNECTION_DB": db.url, "LADLE_CONNECTION_DB_CA_FILE": "ca.pem"}
    assert "is only for Hive" in run_ladle("list-tables", "--connection", "db", env=env).stderr


def test_a_local_store_refuses_a_permission(lake):
    env = {"LADLE_STORE_LAKE": lake.url, "LADLE_STORE_LAKE_PERMISSION": "600"}
    assert "only for HDFS" in run_ladle("cat", "x", "--store", "lake", env=env).stderr


@pytest.mark.parametrize("page", ["hdfs", "security"])
def test_the_manuals_settings_load(tmp_path, page):
    """Their servers do not exist, so the command stops at the name of the store."""
    for block in blocks(page, "ini"):
        (tmp_path / "ladle.ini").write_text(block.replace("/etc/hadoop/conf", str(tmp_path)))
        done = run_ladle("cat", "x", "--store", "none", "--config", tmp_path / "ladle.ini")
        assert 'there is no store "none"' in done.stderr, block


@BOTH
def test_quotas_say_what_to_do(request, serve, hdfs, name):
    lake = request.getfixturevalue(name)
    service = serve(lake.settings)
    hdfs.set_quota(lake.root, space=1 << 20)
    detail = service.post("/imports?wait", {"table": "emps"}).problem(507)
    assert f"DiskSpace quota of {lake.root} is exceeded" in detail and '"block_size"' in detail
    serve(lake.settings, block_size="64k").run_import(table="emps")

    hdfs.set_quota(lake.root, names=9)
    assert "quota of names" in service.post("/imports?wait", {"table": "depts"}).problem(507)
    assert lake.list() == ["emps"]


@pytest.mark.slow
def test_safe_mode_is_waited_out(serve, hdfs, hdfs_lake, httpfs_lake, hdfs_proxy):
    services = serve(hdfs_lake.settings), serve(httpfs_lake.settings)
    cancelled, hasty = serve(hdfs_lake.settings), serve(hdfs_lake.settings, wait_seconds="1")
    uploading = serve(hdfs_lake.settings_through(hdfs_proxy))
    fault = hdfs_proxy.stall(rb"op=CREATE", server="datanode")
    upload = uploading.start_import(table="emps", target_dir="midway")
    fault.wait()
    hdfs.tool(DFS_ADMIN, "-safemode", "enter")
    try:
        fault.release()
        runs = [service.start_import(table="emps") for service in services]
        detail = hasty.post("/imports?wait", {"table": "depts"}).problem(503)
        assert "safe mode" in detail and "wait_seconds" in detail

        path = cancelled.start_import(table="depts")
        wait_until(
            lambda: all("waiting up to 120 seconds" in s.log for s in (*services, cancelled, uploading)), "the warnings"
        )
        cancelled.post(f"{path}/cancel")
        assert cancelled.get(f"{path}?wait=30").status != 504
        assert cancelled.get(path).ok()["state"] == "cancelled"
    finally:
        hdfs.tool(DFS_ADMIN, "-safemode", "leave")
    for service, run in zip((*services, uploading), (*runs, upload), strict=True):
        assert service.wait(run)["state"] == "succeeded"
    assert (hdfs_lake.list(), httpfs_lake.list()) == (["emps", "midway"], ["emps"])


def test_a_run_goes_on_at_the_next_namenode(serve, hdfs, hdfs_lake, cleanup, tmp_path):
    first, second = (cleanup.enter_context(HdfsProxy(hdfs)) for _ in range(2))
    addresses = {f"dfs.namenode.http-address.two.{n}": f"{HOST}:{p.port}" for n, p in (("a", first), ("b", second))}
    write_site(tmp_path / "hdfs-site.xml", {"dfs.ha.namenodes.two": "a,b", **addresses})
    first.cut(rb"op=RENAME", nth=3, after=True, call=lambda: first.cut(rb"op=", times=None))
    service = serve(hdfs_lake.settings, url=f"hdfs://two{hdfs_lake.root}", hadoop_conf=tmp_path)
    service.run_import(table="emps")
    assert len(hdfs_lake.avro_rows("emps")) == 14 and hdfs_lake.list() == ["emps"]
    unanswered = [request.split()[1] for request in first.requests if b"op=RENAME" in request][2]
    assert any(unanswered in request for request in second.requests)

    env = {"HADOOP_CONF_DIR": tmp_path, "LADLE_TOKEN": service.token}
    assert (
        "KING"
        in run_ladle(
            "cat", f"hdfs://two{hdfs_lake.root}/emps", "--limit", "20", "--server", service.url, env=env
        ).stdout
    )


@pytest.mark.slow
def test_a_namenode_that_hangs_is_left_for_the_next(serve, hdfs, hdfs_lake, cleanup):
    """It hangs on the rename that moves the old data aside, and carries that out after the run has ended."""
    first, second = (cleanup.enter_context(HdfsProxy(hdfs)) for _ in range(2))
    service = serve(hdfs_lake.settings, namenodes=f"{HOST}:{first.port}, {HOST}:{second.port}")
    service.run_import(table="depts")
    setting_aside = rb"/depts\?op=RENAME"
    answered = first.call(lambda: None, setting_aside, after=True)
    hang = first.stall(setting_aside, call=lambda: first.stall(times=None))
    service.run_import(table="depts", mode="replace", where="deptno = 10")
    hang.release()
    answered.wait()
    assert [row["deptno"] for row in hdfs_lake.avro_rows("depts")] == [10] and hdfs_lake.list() == ["depts"]


def test_a_gateway_with_a_password(serve, hdfs_lake, gateway, through_gateway):
    service = serve(through_gateway)
    service.run_import(table="emps")
    service.run_import(table="emps", mode="replace")
    assert len(hdfs_lake.avro_rows("emps")) == 14
    assert service.get("/files/emps/_manifest.json").body == hdfs_lake.read("emps/_manifest.json")
    assert gateway.seen[-1][1]["Cookie"] == COOKIE

    gateway.password = "changed"
    assert 'check the store\'s "user" and password' in service.failed_import(table="depts")
    assert "hunter2" not in service.log + service.get("/stores").text
    through_gateway["password_file"].write_text("changed")
    service.run_import(table="depts")


def test_credentials_do_not_follow_a_redirect(serve, hdfs, hdfs_lake, gateway, through_gateway, certificates):
    service = serve(through_gateway)
    with Gateway(hdfs, certificates, None) as other:
        gateway.data_url = other.data_url
        service.run_import(table="emps")
        assert other.seen and not any({"Authorization", "Cookie"} & set(headers) for _, headers in other.seen)

        other.seen.clear()
        gateway.data_url = other.data_url.replace("https:", "http:")
        assert "without TLS" in service.failed_import(table="depts")
        assert not other.seen


def test_a_server_must_have_the_cas_certificate(serve, gateway, through_gateway, tmp_path):
    system = {key: value for key, value in through_gateway.items() if key != "ca_file"}
    for settings in (system, {**system, "ca_file": Certificates(tmp_path / "other").ca_file}):
        assert re.search('cannot trust .* "ca_file"', serve(settings).failed_import(table="emps"))
    assert not gateway.seen
    assert '"gateway" is right' in serve(through_gateway, gateway="/gateway/other").failed_import(table="emps")
