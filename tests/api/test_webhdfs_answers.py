"""A WebHDFS URL that leads to an old server, or to something else; and Hadoop's settings with mistakes in them."""

import pytest

from support.binary import run_ladle
from support.canned_server import CannedServer

DIRECTORY = {"FileStatus": {"type": "DIRECTORY", "fileId": 1}}


def file_status(name=""):
    return {"pathSuffix": name, "type": "FILE", "length": 5, "fileId": 2, "modificationTime": 1}


def exception(name, message):
    return {"RemoteException": {"exception": name, "message": message}}


@pytest.fixture
def server():
    with CannedServer(lambda _: (200, DIRECTORY)) as started:
        yield started


@pytest.fixture
def service_options(server):
    return {"stores": {"lake": {"url": f"webhdfs://{server.address}/lake", "user": "u"}}}


def test_a_server_without_batches_is_listed_in_pages(service, server):
    answers = {
        "GETFILESTATUS": (200, DIRECTORY),
        "LISTSTATUS_BATCH": (400, exception("IllegalArgumentException", "No enum constant LISTSTATUS_BATCH")),
        "LISTSTATUS": (200, {"FileStatuses": {"FileStatus": [file_status(name) for name in "abc"]}}),
    }
    server.answer = lambda query: answers[query["op"]]
    for query, names in [("limit=2", ["a", "b"]), ("after=b", ["c"])]:
        assert [entry["name"] for entry in service.get(f"/files/d?{query}").ok()["files"]] == names


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (302, b"<html>Log in</html>", "as to a login page"),
        (200, b"<html>Welcome</html>", "the NameNode's HTTP port"),
        (200, {}, "WebHDFS"),
        (200, DIRECTORY, "the reply has no files"),
        (403, exception("NovelException", "something new"), "NovelException: something new"),
    ],
)
def test_an_odd_answer_is_never_taken_for_an_empty_directory(service, server, status, body, cause):
    server.answer = lambda _: (status, body)
    assert cause in service.get("/files/d").problem()


def test_a_name_with_a_colon_is_refused(service):
    assert 'no ":" in a name' in service.get("/files/a:b").problem(400)


@pytest.mark.parametrize(
    ("flags", "site", "cause"),
    [
        (["-D", "fs.permissions.umask-mode=u=rwx"], "<configuration/>", "must be octal"),
        (["-D", "dfs.replication=three"], "<configuration/>", "dfs.replication must be a whole number"),
        ([], "<project/>", "outer element is not <configuration>"),
    ],
)
def test_a_mistake_in_hadoops_settings(server, tmp_path, flags, site, cause):
    (tmp_path / "core-site.xml").write_text(site)
    done = run_ladle("cat", *flags, f"webhdfs://{server.address}/f", env={"HADOOP_CONF_DIR": tmp_path})
    assert done.returncode != 0 and cause in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"HDTS\0", "not a whole file"),
        (b"HDTS\0\1\5alias\2id", "not a whole file"),
        (b"HDTS\1\4\x0a\x02\x08\x01", "not a whole file"),
        (b"HDTS" + bytes(2**20), "over 1 MiB"),
    ],
    ids=["no count", "half a token", "protobuf", "large"],
)
def test_a_damaged_token_file(server, tmp_path, content, cause):
    (tmp_path / "token").write_bytes(content)
    done = run_ladle("fetchdt", "-D", f"fs.defaultFS=webhdfs://{server.address}", "--renew", tmp_path / "token")
    assert done.returncode != 0 and cause in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("answer", "cause"), [({"Token": None}, "token"), ({"Token": {"urlString": "BQ"}}, "token is damaged")]
)
def test_no_token_file_is_left_without_a_token(server, tmp_path, answer, cause):
    server.answer = lambda _: (200, answer)
    flags = ("-D", f"fs.defaultFS=webhdfs://{server.address}", "--renewer", "u")
    done = run_ladle("fetchdt", *flags, tmp_path / "file")
    assert done.returncode != 0 and cause in done.stderr, done.stderr
    assert list(tmp_path.iterdir()) == []
