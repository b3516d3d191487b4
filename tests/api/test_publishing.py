"""What every store promises about the directories that imports write."""

import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import fastavro
import pytest

from cluster.process import Port, wait_until
from support.publishing import keys, put

RECORDS = ["_SUCCESS", "_manifest.json", "_schema.avsc"]
LARGE = "CREATE TABLE large AS SELECT g AS k, md5(g::text) AS v FROM generate_series(1, 60000) g; ANALYZE large"


def refused(service, mode, target="t", query="SELECT 9 AS k", **more):
    return service.failed_import(query=query, target_dir=target, mode=mode, **more)


@pytest.mark.quick
def test_layout_and_manifest(service, db, lake):
    db.load_sample()
    run = service.run_import(table="emps", target_dir="w/emps")
    assert lake.tree("w") == ["emps/", *(f"emps/{name}" for name in [*RECORDS, "part-m-00000.avro"])]
    files, manifest = lake.files("w/emps"), lake.manifest("w/emps")
    part = files["part-m-00000.avro"]
    assert (manifest["version"], manifest["generation"], manifest["run_id"]) == (1, 1, run["id"])
    assert (manifest["format"], manifest["rows"], manifest["bytes"]) == ("avro", 14, len(part))
    (listed,) = manifest["files"]
    assert (listed["rows"], listed["bytes"], listed["checksum"]) == (14, len(part), f"crc32:{zlib.crc32(part):08x}")
    with (lake.root / "w/emps/part-m-00000.avro").open("rb") as file:
        assert fastavro.reader(file).metadata["avro.schema"].encode() == files["_schema.avsc"]
    assert files["_SUCCESS"] == b""


def test_modes(service, any_lake):
    first = put(service, 1, "append")
    assert "already exists" in refused(service, "create")
    second = put(service, 2, "append")
    assert keys(any_lake) == [1, 2]
    manifest = any_lake.manifest("t")
    assert [(file["name"], file["run_id"]) for file in manifest["files"]] == [
        ("part-m-00000.avro", first["id"]),
        ("part-m-00001.avro", second["id"]),
    ]
    assert (manifest["generation"], manifest["rows"]) == (2, 2)
    put(service, 3, "replace")
    assert (keys(any_lake), any_lake.manifest("t")["generation"]) == ([3], 3)
    assert any_lake.tree() == ["t/", *(f"t/{name}" for name in [*RECORDS, "part-m-00000.avro"])]


def test_replacing_partitions_keeps_the_others(service, any_lake):
    def load(rows, mode):
        query = f"SELECT * FROM (VALUES {rows}) AS v (k, a, b)"
        service.run_import(query=query, target_dir="t", partition_by=["a", "b"], mode=mode)

    load("(1, 'x', 1), (2, 'x', 2), (3, 'y', 1)", "create")
    load("(4, 'x', 2), (5, 'z', 1)", "replace_partitions")
    load("(6, 'y', 1), (7, 'zz', 1)", "append")
    assert keys(any_lake) == [1, 4, 3, 6, 5, 7]
    assert sorted(f"t/{file['name']}" for file in any_lake.manifest("t")["files"]) == any_lake.parts("t")
    load("(8, 'x', 1)", "replace")
    assert (keys(any_lake), any_lake.list()) == ([8], ["t"])


def test_append_refuses_other_data(service, lake):
    put(service, 1)
    before = lake.files()
    assert '"k" int32 there and "k" int64' in refused(service, "append", query="SELECT 1::bigint AS k")
    assert "column 2 is missing" in refused(service, "append", query="SELECT 1 AS k, 2 AS more")
    assert "format is avro" in refused(service, "append", format="csv")
    assert lake.files() == before
    put(service, 1, target="c", format="csv")
    assert "delimiter" in refused(service, "append", "c", format="csv", text={"delimiter": ";"})


def test_append_adopts_another_programs_files(service, any_lake):
    put(service, 1, target="model")
    any_lake.write("t/part-m-00007.avro", any_lake.read("model/part-m-00000.avro"))
    assert "not a csv file" in refused(service, "append", format="csv")
    assert '"k" int32 there' in refused(service, "append", query="SELECT 'x' AS k")
    put(service, 2, "append")
    manifest = any_lake.manifest("t")
    assert [file["name"] for file in manifest["files"]] == ["part-m-00007.avro", "part-m-00008.avro"]
    assert (manifest["rows"], keys(any_lake)) == (None, [1, 2])


def test_a_bad_manifest_stops_append_but_not_replace(service, lake):
    put(service, 1)
    for text, symptom in [('{"version": 2}', "newer Ladle"), ("{", "damaged"), ('{"version": 1}', "damaged")]:
        lake.write("t/_manifest.json", text)
        assert symptom in refused(service, "append")
    put(service, 2, "replace")
    assert keys(lake) == [2]


def test_replace_spares_other_tables(service, any_lake):
    put(service, 1, target="w/t")
    put(service, 1, target="hidden/_t")
    any_lake.write("file", "x")
    before = any_lake.files()
    assert "root" in refused(service, "replace", "/")
    assert "other tables" in refused(service, "replace", "w")
    assert "other tables" in refused(service, "replace", "hidden")
    assert "is a file" in refused(service, "replace", "file")
    assert "in the way" in refused(service, "replace", "file/t")
    assert any_lake.files() == before


def test_replace_keeps_local_permissions(service, lake):
    def attributes():
        status = os.stat(lake.root / "t")
        return status.st_mode, status.st_gid, [os.getxattr(lake.root / "t", name) for name in names]

    # The kernel's encoding of user::rwx, user:4242:r-x, group::---, mask::r-x, other::---.
    entries = [(1, 7, -1), (2, 5, 4242), (4, 0, -1), (16, 5, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    names = ["system.posix_acl_access", "system.posix_acl_default"]
    put(service, 1)
    os.chown(lake.root / "t", -1, 4242 if os.getuid() == 0 else os.getgroups()[-1])
    for name in names:
        os.setxattr(lake.root / "t", name, acl)
    os.chmod(lake.root / "t", 0o2750)
    before = attributes()
    put(service, 2, "replace")
    assert attributes() == before
    part = os.stat(lake.root / "t/part-m-00000.avro")
    assert (part.st_mode & 0o777, part.st_gid) == (0o640, before[1])


def test_replace_keeps_hdfs_permissions(service, hdfs, hdfs_lake):
    put(service, 1)
    hdfs_lake.call("PUT", "", "MODIFYACLENTRIES", aclspec="default:user:stranger:rwx")
    hdfs_lake.call("PUT", "t", "SETPERMISSION", permission="1750")
    for aclspec in ("user::rwx", "user:reader:r-x,default:user:reader:r-x,mask::r--"):
        hdfs_lake.call("PUT", "t", "MODIFYACLENTRIES", aclspec=aclspec)
        before = hdfs_lake.call("GET", "t", "GETACLSTATUS")
        put(service, 2, "replace")
        assert hdfs_lake.call("GET", "t", "GETACLSTATUS") == before
    inherited = str(hdfs_lake.call("GET", "t/part-m-00000.avro", "GETACLSTATUS"))
    assert "reader" in inherited
    assert "stranger" not in inherited

    hdfs.call("PUT", hdfs_lake.absolute("t"), "SETOWNER", owner="other")
    assert "Permission denied" in refused(service, "append")
    assert hdfs_lake.list() == ["t"]


@pytest.mark.concurrent
def test_racing_services_lose_nothing(service_options, start_service, any_lake):
    services = [start_service(**service_options) for _ in range(2)]

    def create(number):
        request = {"query": f"SELECT {number} AS k", "target_dir": "t"}
        return services[number % 2].post("/imports?wait", request).status

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(create, range(4)))
        assert sorted(statuses) == [200, 409, 409, 409]
        list(pool.map(lambda number: put(services[number % 2], number, "append"), range(10, 18)))
    assert sorted(keys(any_lake)) == [statuses.index(200), *range(10, 18)]
    assert (any_lake.manifest("t")["generation"], any_lake.manifest("t")["rows"]) == (9, 9)
    assert any_lake.list() == ["t"]


def test_a_late_conflict_publishes_no_table(service, db, db_proxy, lake):
    db.load_sample()
    db_proxy.call(lambda: lake.write("emps/theirs", "x"), rb"COPY")
    assert "emps already exists" in service.failed_import(tables=["*"])
    assert lake.tree() == ["emps/", "emps/theirs"]


def test_a_failed_upload_is_retried(service, db, hdfs_lake, hdfs_proxy):
    db.execute(LARGE)
    fault = hdfs_proxy.cut(rb"op=CREATE", server="datanode", sent=200_000, times=2)
    assert service.run_import(table="large", parallelism=1)["rows"] == 60000
    assert fault.fired == 2
    assert keys(hdfs_lake, "large") == list(range(1, 60001))
    assert hdfs_lake.list() == ["large"]


def test_a_stalled_upload_can_be_cancelled(service, db, hdfs_lake, hdfs_proxy):
    db.execute(LARGE)
    fault = hdfs_proxy.stall(rb"op=CREATE", server="datanode", sent=1000)
    run = service.start_import(table="large")
    fault.wait()
    service.post(f"{run}/cancel")
    assert service.wait(run)["state"] == "cancelled"
    assert hdfs_lake.list() == []


def test_a_full_quota(service, db, hdfs, hdfs_lake):
    db.execute(LARGE)
    put(service, 1)
    hdfs.set_quota(hdfs_lake.root, space=100_000)
    for query in ("SELECT 2 AS k", "SELECT k, repeat(v, 20) AS v FROM large"):
        request = {"query": query, "target_dir": "t", "mode": "replace", "compression": "none"}
        assert "raise the quota" in service.post("/imports?wait", request).problem(507)
    assert (keys(hdfs_lake), hdfs_lake.list()) == ([1], ["t"])


def test_a_file_size_limit(service_options, start_service, db, lake):
    db.execute(LARGE)
    service = start_service(**service_options, wrapper=["prlimit", "--fsize=1000000"])
    request = {"table": "large", "compression": "none", "parallelism": 1}
    assert "free some space" in service.post("/imports?wait", request).problem(507)
    assert lake.list() == []


@pytest.mark.slow
def test_a_dead_datanode(service, hdfs, hdfs_lake):
    hdfs_lake.write("t/old", "old")
    with hdfs.datanode_down():
        assert "DataNode runs" in refused(service, "replace")
        assert "DataNode runs" in service.get("/files/t/old").problem(503)
    assert hdfs_lake.tree() == ["t/", "t/old"]


@pytest.mark.slow
def test_a_missing_namenode(start_service):
    port = Port()
    service = start_service(stores={"lake": f"webhdfs://127.0.0.1:{port}/data"})
    assert "NameNode runs" in service.get("/files").problem(503)


def test_store_urls_are_checked(start_service):
    for url, advice in [
        ("viewfs://127.0.0.1:8020/data", "webhdfs://"),
        ("/data", "file:///"),
        ("file://data/lake", "file:///"),
        ("webhdfs://etl:hunter2@127.0.0.1/data", "no password"),
    ]:
        with pytest.raises(RuntimeError, match=advice) as refusal:
            start_service(stores={"lake": url})
        assert "hunter2" not in str(refusal.value)


def test_p13_a_rerun_reads_a_new_snapshot_whole(service, db, db_proxy, lake):
    db.execute("CREATE TABLE b13 AS SELECT g AS k, md5(g::text) AS v FROM generate_series(1, 200000) g")
    fault = db_proxy.stall(rb"COPY", nth=2, received=100_000)
    run = service.start_import(table="b13", parallelism=2)
    fault.wait()
    wait_until(lambda: service.get(run).ok()["rows"] >= 50_000, "the first split")
    service.kill()
    assert not lake.exists("b13")
    db_proxy.clear()
    db.execute("UPDATE b13 SET v = 'moved' WHERE k <= 1000")

    assert service.restart().wait(run)["state"] == "succeeded"
    rows = lake.avro_rows("b13")
    assert sorted(row["k"] for row in rows) == list(range(1, 200_001))
    assert sum(row["v"] == "moved" for row in rows) == 1000
    assert lake.list() == ["b13"]


def test_no_table_is_made_within_another(service, lake):
    put(service, 1, target="w/t")
    for mode, target in [("create", "w/t/inner"), ("replace", "w/t/a/b"), ("append", "w/t/day=1")]:
        assert "within the table w/t" in refused(service, mode, target)
    put(service, 2, "replace", "w/t")
    assert keys(lake, "w/t") == [2]
