"""ladle tail, and ladle stream."""

import gzip
import json
import shutil
import signal

import pytest

from cluster.process import Daemon, wait_until
from cluster.proxy import Proxy
from support.binary import LADLE, assert_no_report, environment, run_ladle
from support.streams import Stream


class Log:
    """A log that is written and rotated, and followed."""

    def __init__(self, directory, stream, cleanup):
        self.path, self.stream, self.cleanup = directory / "app.log", stream, cleanup
        self.state = directory / "tail-state"
        self.lines = []
        self.env = {"LADLE_TOKEN": stream.service.token}
        self.url = stream.service.url

    def write(self, count=3, path=None):
        lines = [f"line {len(self.lines) + number}" for number in range(count)]
        self.lines += lines
        self.append("".join(f"{line}\n" for line in lines).encode(), path)

    def append(self, data, path=None):
        with (path or self.path).open("ab") as file:
            file.write(data)

    def rotate(self, how):
        """As logrotate does it."""
        for old in sorted(self.path.parent.glob("app.log.*"), reverse=True):
            _, _, number, *rest = old.name.split(".")
            old.rename(old.with_name(".".join(["app.log", str(int(number) + 1), *rest])))
        first = self.path.with_name("app.log.1")
        if "copy" in how:
            shutil.copyfile(self.path, first)
        else:
            self.path.rename(first)
        self.path.write_bytes(b"")
        if "gzip" in how:
            packed = first.with_name("app.log.1.gz")
            packed.write_bytes(gzip.compress(first.read_bytes()))
            shutil.copystat(first, packed)
            first.unlink()

    def words(self, settle=0):
        flags = ["--server", self.url, "--state-dir", self.state, "--settle-seconds", settle]
        return ["tail", self.path, "--stream", self.stream.name, *flags]

    def once(self, *flags, status=0):
        done = run_ladle(*self.words(), "--once", *flags, env=self.env)
        assert done.returncode == status, done.stderr
        return done.stderr

    def follow(self, settle=0):
        daemon = Daemon(
            [LADLE, *map(str, self.words(settle))], self.state.with_suffix(".out"), env=environment(self.env)
        )
        self.cleanup.callback(lambda: assert_no_report(daemon.output()))
        self.cleanup.callback(daemon.stop, signal.SIGKILL)
        return daemon

    def wait(self):
        wait_until(lambda: self.stream.show()["accepted_records"] >= len(self.lines), "the lines")

    def check(self):
        assert self.stream.values("line") == self.lines

    def rejected(self):
        return b"".join(path.read_bytes() for path in self.state.glob("tail/*.rejected"))


ROTATIONS = ["rename", "copy", "rename gzip", "copy gzip"]


@pytest.fixture
def service(start_service, lake):
    return start_service(stores={"lake": lake.settings})


@pytest.fixture
def log(service, lake, tmp_path, cleanup):
    return Log(tmp_path, Stream(service, lake), cleanup)


@pytest.mark.parametrize("how", ROTATIONS)
def test_rotations_while_it_follows(log, how):
    log.write()
    daemon = log.follow(settle=1)
    log.wait()
    for count in (1, 400, 2):
        log.write()
        log.rotate(how)
        log.write(count)
    log.wait()
    assert daemon.stop(signal.SIGTERM) == 0
    log.once()
    log.check()


@pytest.mark.parametrize("how", ROTATIONS)
def test_rotations_while_it_is_stopped(log, how):
    log.append(b"history\n")
    log.rotate(how)
    log.once()
    for rotations in (1, 0, 3, 1):
        for _ in range(rotations):
            log.write()
            log.rotate(how)
        log.once()
        log.write(200)
        log.once()
    log.check()


def test_a_writer_that_keeps_the_renamed_file_for_a_while(log):
    log.write()
    log.follow(settle=1)
    log.wait()
    log.rotate("rename")
    log.write(path=log.path.with_name("app.log.1"))
    log.wait()
    log.append(b"unended", log.path.with_name("app.log.1"))
    log.lines.append("unended")
    log.write()
    log.wait()
    log.check()


def test_a_link_to_the_latest_of_a_series(log):
    for day in (1, 2, 3, 4):
        log.path.unlink(missing_ok=True)
        log.path.symlink_to(f"app.2024-01-0{day}.log")
        log.write()
        if day != 3:
            log.once()
        log.write()
    log.once()
    log.check()


def test_a_link_to_a_log_that_is_rotated_elsewhere(log, tmp_path):
    real = tmp_path / "pod" / "0.log"
    real.parent.mkdir()
    log.path.symlink_to(real)
    log.write()
    log.once()
    log.write()
    real.rename(real.with_name("0.log.20240131-120000"))
    log.write()
    log.once()
    log.check()


def test_a_line_waits_for_its_end(log):
    log.append(b"one\r\ntw")
    log.once()
    log.append(b"o\n")
    log.once()
    assert log.stream.values("line") == ["one", "two"]


def test_truncation_without_a_copy_is_told(log):
    log.write()
    log.once()
    log.path.write_bytes(bytes(5000))  # as a writer that does not append leaves it
    log.write(10)
    assert "is gone" in log.once()
    log.check()


def test_a_copy_that_lacks_the_last_lines_is_not_repeated(log):
    log.write()
    shutil.copyfile(log.path, log.path.with_name("copy"))
    log.write()
    log.once()
    log.path.with_name("copy").rename(log.path.with_name("app.log.1"))
    log.path.write_bytes(b"")
    log.write()
    log.once()
    log.check()


def test_a_kill_between_the_request_and_its_reply(log, service, cleanup):
    proxy = cleanup.enter_context(Proxy(int(service.port)))
    log.url = f"127.0.0.1:{proxy.port}"
    fault = proxy.drop(rb"POST")
    log.write()
    daemon = log.follow()
    fault.wait()
    log.wait()
    daemon.stop(signal.SIGKILL)
    log.write()
    log.rotate("copy")
    log.write()
    log.once()
    assert log.stream.show()["repeated_requests"] == 1
    log.check()


def test_it_waits_for_the_service_and_keeps_a_second_tail_away(log, service):
    service.kill()
    log.write()
    daemon = log.follow()
    wait_until(lambda: "trying again" in daemon.output(), "a failed try")
    assert "another ladle tail" in log.once(status=1)
    service.restart()
    log.wait()
    log.check()


def test_bad_lines_are_set_aside(log):
    long = b'{"id":"' + b"x" * (3 << 20) + b'"}\n'
    log.stream.change(columns={"id": "int32"}).ok()
    log.append(b'[INFO] up\n{"id":1}\n{"id":"a"}\n\xff\n{"id":2}\n' + long + b'{"id":3}\n')
    assert "4 bad lines" in log.once(status=1)
    assert log.stream.values() == [1, 2, 3]
    assert log.rejected() == b'[INFO] up\n{"id":"a"}\n\xff\n' + long
    log.once()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-8"])
def test_a_log_with_a_byte_order_mark(log, encoding):
    # In UTF-16, the bytes of a line end lie across the characters of the second line.
    log.lines = ["größe 😀", "\u0a41\u0100\u0a41", "\u010a", "last", "next file"]
    data = ("\ufeff" + "\r\n".join(log.lines[:-1])).encode(encoding)
    for start, end in [(0, 1), (1, 7), (7, 29), (29, None)]:
        log.append(data[start:end])
        log.once()
    log.rotate("rename gzip")
    log.append("\ufeffnext file\n".encode(encoding))
    log.once()
    log.check()


@pytest.mark.parametrize(("encoding", "bad"), [("UTF-16BE", b"\xdc\0"), ("windows-1252", b"\x81")])
def test_a_log_in_a_named_encoding(log, encoding, bad):
    log.lines = ["größe", "€"]
    bad += "\n".encode(encoding)
    log.append("größe\n".encode(encoding) + bad + "€\n".encode(encoding))
    assert "UTF-16LE" in log.once("--encoding", "UTF-16", status=1)
    assert "1 bad lines" in log.once("--encoding", encoding, status=1)
    assert log.rejected() == bad
    log.check()


def test_mistakes_are_named(log):
    assert "no file" in log.once(status=1)
    log.write()
    log.stream.service.delete(log.stream.route).ok(204)
    assert "ladle stream put" in log.once(status=1)


def test_stream_command(service, tmp_path):
    def stream(*words):
        done = run_ladle("stream", *words, "--server", service.url, env={"LADLE_TOKEN": service.token})
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "s.json").write_text('{"partition_by": false, "format": "csv"}')
    stream("put", "s", "--definition", tmp_path / "s.json", "--columns", "id=int32,p=decimal(8,2)", "--as-orcfile")
    definition = json.loads(stream("show", "s"))["definition"]
    assert (definition["format"], definition["partition_by"]) == ("orc", False)
    assert definition["columns"] == {"id": "int32", "p": "decimal(8,2)"}
    service.post("/streams/s/records", data='{"id":1}').ok()
    assert stream("list") == "s\t1 spooled\tok\n"
    assert json.loads(stream("flush", "s", "--json"))["published_records"] == 1
    stream("delete", "s")
    for flags in (["--hive-import"], ["--hive-table", "t"]):
        done = run_ladle("stream", "put", "h", *flags, "--server", service.url, env={"LADLE_TOKEN": service.token})
        assert "hive2://" in done.stderr
    assert stream("list") == ""
