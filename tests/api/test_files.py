"""/files, which also serves as the conformance suite for reading and writing each kind of store."""

import os
import random
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import quote

import pytest

from cluster.process import HOST, wait_until
from support.docs import run_page
from support.hadoop_fixtures import HttpfsLake

DATA = random.Random(1).randbytes(3_000_001)


def begin_upload(service, path, size):
    """A connection on which the headers of an upload have been sent."""
    client = socket.create_connection((HOST, int(service.port)))
    head = f"PUT /files/{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.token}\r\nContent-Length: {size}"
    client.sendall(head.encode() + b"\r\n\r\n")
    return client


def is_uploading(lake):
    """HttpFS must have made the file too, or it would bring the staging back after its removal."""
    return lake.exists(".ladle-f") and (
        not isinstance(lake, HttpfsLake) or any(not path.endswith("/") for path in lake.tree(".ladle-f"))
    )


def names(page):
    return [entry["name"] for entry in page["files"]]


def test_bytes_come_back(service, any_lake):
    for size in (0, 1, 512, 70_001, len(DATA)):
        data = DATA[:size]
        stored = service.put(f"/files/in/{size}", data=data).ok(201)
        assert stored == {"path": f"in/{size}", "bytes": size, "checksum": f"crc32:{zlib.crc32(data):08x}"}
        assert any_lake.read(f"in/{size}") == service.get(f"/files/in/{size}").body == data
    service.put("/files/in/1", data=iter([b"in ", b"chunks"])).ok(200)
    assert "exists" in service.put("/files/in/1?overwrite=false", data=b"x").problem(409)
    assert any_lake.read("in/1") == b"in chunks"
    assert any_lake.tree() == ["in/", "in/0", "in/1", "in/3000001", "in/512", "in/70001"]


def test_a_download_that_breaks_does_not_look_whole(service, lake):
    lake.write("big", b"")
    os.truncate(lake.root / "big", 128 << 20)
    with closing(HTTPConnection(HOST, int(service.port))) as connection:
        connection.request("GET", "/files/big", headers={"Authorization": f"Bearer {service.token}"})
        reply = connection.getresponse()
        os.truncate(lake.root / "big", 0)
        with pytest.raises(IncompleteRead):
            reply.read()
    assert "cut short" in service.log


def test_odd_names_stay_as_they_are(service, any_lake):
    for name in ["a b+c", "100%", "%41", "k=v;w&x?y#z", "größe 表", "line\nend", "back\\slash", "n" * 255]:
        path = f"/files/{quote(name, safe='')}/{quote(name, safe='')}"
        if any_lake.kind == "s3" and "\\" in name:
            assert "backslash" in service.put(path, data=name).problem(400)
            continue
        service.put(path, data=name).ok(201)
        assert any_lake.tree() == [f"{name}/", f"{name}/{name}"]
        assert service.get(path).text == name
        service.delete(path.rpartition("/")[0]).ok(204)


def test_ranges(service, any_lake):
    any_lake.write("f", DATA)
    size = len(DATA)
    for header, first, last in [
        ("0-0", 0, 0),
        ("1000000-1999999", 1_000_000, 1_999_999),
        ("2999990-", 2_999_990, size - 1),
        ("-5", size - 5, size - 1),
        ("-9999999", 0, size - 1),
        ("7-99999999999999999999999", 7, size - 1),
    ]:
        reply = service.get("/files/f", headers={"Range": f"bytes={header}"})
        assert (reply.status, reply.headers["Content-Range"]) == (206, f"bytes {first}-{last}/{size}")
        assert reply.body == DATA[first : last + 1]
    for header in (f"{size}-", "-0"):
        reply = service.get("/files/f", headers={"Range": f"bytes={header}"})
        assert (reply.status, reply.headers["Content-Range"]) == (416, f"bytes */{size}")
    for header in ("bytes=5-1", "bytes=0-1,5-6", "lines=1-2", "bytes=-"):
        assert service.get("/files/f", headers={"Range": header}).body == DATA

    head = service.request("HEAD", "/files/f")
    assert head.headers["Content-Length"] == str(size)
    resume = {"Range": "bytes=1-2", "If-Range": head.headers["ETag"]}
    assert service.get("/files/f", headers=resume).body == DATA[1:3]
    any_lake.write("f", "other")
    assert service.get("/files/f", headers=resume).body == b"other"


def test_listing_is_paged(service, any_lake):
    assert service.get("/files").ok() == {"path": "", "files": [], "next": None}
    wanted = sorted(["_x", "B", "a+b", "a b", "é", "z", "10"])
    if any_lake.kind == "hdfs":
        wanted.insert(0, wanted.pop())
    for name in [*wanted, ".ladle-a", ".ladle-b", ".ladle-c"]:
        any_lake.mkdir(f"d/{name}")
    pages = [service.get("/files/d?limit=2").ok()]
    while pages[-1]["next"]:
        pages.append(service.get("/files/d/", params={"limit": 2, "after": pages[-1]["next"]}).ok())
    assert [names(page) for page in pages] == [wanted[0:2], wanted[2:4], wanted[4:6], wanted[6:]]
    any_lake.write("f", "12345")
    listed = service.get("/files/").ok()["files"]
    assert [(entry["name"], entry["type"], entry["bytes"]) for entry in listed] == [
        ("d", "directory", 0),
        ("f", "file", 5),
    ]


@pytest.mark.slow
def test_listing_spans_the_namenodes_batches(service, hdfs_lake):
    wanted = [f"{number:04}" for number in range(1100)]
    for name in wanted:
        hdfs_lake.mkdir(name)
    assert names(service.get("/files?limit=5000").ok()) == wanted


def test_refusals(service, any_lake):
    any_lake.write("d/f", "kept")
    for path in ("missing", "d/f/below"):
        assert path in service.get(f"/files/{path}").problem(404)
        assert path in service.delete(f"/files/{path}").problem(404)
    for path in ("../x", "d/%2e%2e/%2e%2e/x", "d/.ladle-f/x", "n" * 256):
        for method in ("GET", "PUT", "DELETE"):
            assert "path" in service.request(method, f"/files/{path}").problem(400)
    assert "directory" in service.put("/files/d", data="x").problem(409)
    assert "in the way" in service.put("/files/d/f/below", data="x").problem(409)
    assert "name" in service.put("/files/new/", data="x").problem(400)
    assert "name" in service.put("/files/", data="x").problem(400)
    assert "curl -T" in service.put("/files/d/f", data="x", headers={"Content-Range": "bytes 4-4/5"}).problem(400)
    assert "curl -T" in service.put("/files/d/f", data="x", headers={"Content-Type": "multipart/form-data"}).problem()
    assert "other" in service.get("/files/d?store=other").problem(404)
    assert any_lake.tree() == ["d/", "d/f"]
    assert any_lake.read("d/f") == b"kept"


def test_delete_is_guarded(service, any_lake):
    for path in ("w/a/part", "w/b/day=1/part", "w/b/_temporary/0/part", "p/day=1/_manifest.json", "f"):
        any_lake.write(path, "x")
    # Without these, S3's directories would go with their last files.
    any_lake.mkdir("w")
    any_lake.mkdir("p")
    assert "root" in service.delete("/files/").problem(400)
    assert "other tables" in service.delete("/files/w").problem(409)
    assert "day=1" in service.delete("/files/p").problem(409)
    for path in ("w/a", "w/b", "w", "p/day=1", "p", "f"):
        service.delete(f"/files/{path}").ok(204)
    assert any_lake.tree() == []


def test_links_lead_nowhere(service, db, lake, tmp_path):
    db.load_sample()
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret").write_text("secret")
    (lake.root / "door").symlink_to(outside)
    lake.mkdir("d")
    (lake.root / "d/file").symlink_to(outside / "secret")
    for path in ("door", "door/secret", "door/new/file", "d/file"):
        for method in ("GET", "PUT", "DELETE"):
            assert "symbolic link" in service.request(method, f"/files/{path}").problem(403)
    assert "symbolic link" in service.get("/files/d?preview=1").problem(403)
    for target in ("door", "door/emps"):
        assert "symbolic link" in service.failed_import(table="emps", target_dir=target, mode="replace")
    service.delete("/files/d").ok(204)
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("secret", "secret")]


def test_an_overwritten_file_keeps_its_permissions(service, lake):
    lake.write("f", "old")
    (lake.root / "f").chmod(0o600)
    service.put("/files/f", data="new").ok()
    assert os.stat(lake.root / "f").st_mode & 0o777 == 0o600


def test_preview(service, db, any_lake):
    db.load_sample()
    service.run_import(query="SELECT 1 AS a, 'x' AS b", target_dir="out")
    preview = service.get("/files/out?preview=5").ok()
    assert (preview["format"], preview["rows"]) == ("avro", [[1, "x"]])
    service.put("/files/data", data="a,b\n1,x\n2,y\n").ok(201)
    assert service.get("/files/data?preview=1&format=csv").ok()["rows"] == [["1", "x"]]
    assert "preview" in service.get("/files/data?format=csv").problem(400)


def test_an_unfinished_upload_leaves_the_old_file(service, any_lake):
    any_lake.write("f", "old")
    with begin_upload(service, "f", len(DATA)) as client:
        client.sendall(DATA[:1_000_000])
        wait_until(lambda: is_uploading(any_lake), "the upload")
        assert service.get("/files/f").body == b"old"
    wait_until(lambda: any_lake.list() == ["f"], "the staging to go")

    with begin_upload(service, "f", len(DATA)) as client:
        client.sendall(DATA[:1_000_000])
        wait_until(lambda: is_uploading(any_lake), "the upload")
        service.kill()
    assert any_lake.read("f") == b"old"
    service.restart().put("/files/f", data="new").ok()
    assert any_lake.tree() == ["f"]


@pytest.mark.slow
def test_a_staging_that_a_late_upload_brings_back_is_cleared(httpfs_lake, httpfs_proxy, service):
    service.put("/files/f", data="old").ok(201)
    fault = httpfs_proxy.stall(rb"op=CREATE\S*data=true")
    with begin_upload(service, "f", len(DATA)) as client:
        client.sendall(DATA[:200_000])
        fault.wait()
    wait_until(lambda: httpfs_lake.list() == ["f"], "the staging to go")
    fault.release()
    wait_until(lambda: is_uploading(httpfs_lake), "the late upload")
    assert service.get("/files/f").body == b"old"
    service.put("/files/f", data="new").ok()
    assert httpfs_lake.tree() == ["f"]


@pytest.mark.concurrent
def test_a_download_is_of_one_version(service, lake):
    versions = [b"a" * 10, b"b" * 5000]
    lake.write("f", versions[0])
    done = threading.Event()

    def read():
        seen = {service.get("/files/f").body}
        while not done.is_set():
            seen.add(service.get("/files/f").body)
        return seen

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        try:
            list(pool.map(lambda data: service.put("/files/f", data=data).ok(), versions * 15))
        finally:
            done.set()
    assert reader.result() <= set(versions)
    assert lake.tree() == ["f"]


def test_a_cut_download_resumes(service, hdfs_lake, hdfs_proxy):
    hdfs_lake.write("f", DATA)
    fault = hdfs_proxy.cut(rb"op=OPEN", server="datanode", received=1_000_000, times=2)
    assert service.get("/files/f").body == DATA
    assert fault.fired == 2


def test_a_cut_upload_is_not_kept(service, hdfs_lake, hdfs_proxy):
    hdfs_proxy.cut(rb"op=CREATE", server="datanode", sent=100_000)
    assert "DataNode" in service.put("/files/f", data=DATA).problem(503)
    wait_until(lambda: hdfs_lake.list() == [], "the staging to go")


@pytest.mark.parametrize(("stored", "symptom"), [(b"DATA", "checksum"), (b"da", "2 of the 4 bytes")])
def test_damage_on_the_way_is_found(service, hdfs_lake, hdfs_proxy, stored, symptom):
    def damage():
        (staged,) = hdfs_lake.files()
        hdfs_lake.write(staged, stored)

    hdfs_proxy.call(damage, rb"op=CREATE", server="datanode", reply=rb"201")
    assert symptom in service.put("/files/f", data="data").problem(503)
    assert hdfs_lake.list() == []


@pytest.mark.slow
def test_large_files_stream(service, any_lake):
    """Past two HDFS blocks, where the checksum's padding matters."""
    pieces = 100
    assert service.put("/files/big", data=(DATA for _ in range(pieces))).ok(201)["bytes"] == pieces * len(DATA)
    tail = service.get("/files/big", headers={"Range": f"bytes=-{30 * len(DATA)}"})
    assert tail.body == DATA * 30
    if "san" not in str(service.command[0]):
        assert service.peak_memory() < 64 << 20


def test_the_files_page_runs(service, lake, tmp_path):
    run_page("files", service, tmp_path)
    assert lake.tree() == []
