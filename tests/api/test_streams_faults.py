"""Every acknowledged record reaches the lake once, whatever fails."""

import itertools
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest

from cluster.process import wait_until
from support.disk_faults import DiskFaults
from support.streams import Stream

COLUMNS = {"id": "int64"}
HEADER_BYTES, FRAME_BYTES = 40, 72 + 19  # a frame of one record
NOTE_BYTES = 16  # before the id of the boot


@pytest.fixture
def service(start_service, lake):
    return start_service(stores={"lake": lake.settings})


@pytest.fixture
def stream(service, lake):
    return Stream(service, lake, columns=COLUMNS)


def send_each(stream, numbers):
    return [stream.send([{"id": number}], key=f"key-{number}").ok()["repeated"] for number in numbers]


class Senders:
    """Threads that each send batches without pause, and repeat one until it is acknowledged."""

    def __init__(self, stream, count=3, size=20):
        self.stream, self.size = stream, size
        self.acknowledged = []
        self._numbers = itertools.count(step=size)
        self._enough = threading.Event()
        self._pool = ThreadPoolExecutor(count)
        self._futures = [self._pool.submit(self._work) for _ in range(count)]

    def _work(self):
        while not self._enough.wait(0.01):
            first = next(self._numbers)
            ids = range(first, first + self.size)
            wait_until(lambda ids=ids: self._try(ids), "an acknowledgement")
            self.acknowledged += ids

    def _try(self, ids):
        with suppress(OSError, HTTPException):
            reply = self.stream.send([{"id": number} for number in ids], key=str(ids[0]))
            assert reply.status in (200, 503), reply.text
            return reply.status == 200
        return False

    def wait_for_more(self):
        goal = len(self.acknowledged) + 10 * self.size
        wait_until(lambda: len(self.acknowledged) >= goal, "more records")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._enough.set()
        for future in self._futures:
            future.result()
        self._pool.shutdown()


@pytest.mark.concurrent
def test_kills_among_senders(service, lake):
    stream = Stream(service, lake, columns=COLUMNS, roll_bytes=2000)
    with Senders(stream) as senders:
        for _ in range(6):
            senders.wait_for_more()
            service.kill()
            service.restart()
    assert sorted(stream.values()) == sorted(senders.acknowledged)


@pytest.mark.concurrent
def test_one_key_from_many_at_once(stream):
    with ThreadPoolExecutor(8) as pool:
        repeats = list(pool.map(lambda _: send_each(stream, range(10)), range(8)))
    assert [column.count(False) for column in zip(*repeats, strict=True)] == [1] * 10
    assert stream.values() == list(range(10))


def test_kill_at_every_step_of_a_publication(start_service, lake, tmp_path):
    faults = DiskFaults(tmp_path)
    service = start_service(stores={"lake": lake.settings}, env=faults.env)
    stream = Stream(service, lake, columns=COLUMNS)
    for number in (0, 1):
        send_each(stream, [number])
        faults.at()
        stream.flush()
    steps = faults.changes
    assert steps > 5
    for nth in range(1, steps + 1):
        send_each(stream, [nth + 1])
        faults.at(nth, signal.SIGKILL)
        with pytest.raises(OSError):
            stream.flush()
        service.kill()
        faults.at()
        service.restart()
        assert send_each(stream, [nth + 1]) == [True]
        assert stream.values() == list(range(nth + 2))


@pytest.mark.parametrize(
    ("tear", "kept"),
    [
        (lambda data: data[:-1], 2),
        (lambda data: data[: -FRAME_BYTES + 10], 2),
        (lambda data: data[:-10] + bytes(10), 2),
        (lambda data: data + bytes(5000), 3),
        (lambda data: data[:10], 0),
        (lambda data: bytes(len(data)), 0),
    ],
)
def test_a_torn_write_is_dropped_and_can_be_sent_again(stream, service, tear, kept):
    note = stream.directory / "acknowledged"
    send_each(stream, range(kept))
    before = note.read_bytes()[:NOTE_BYTES] if kept else bytes(NOTE_BYTES)
    send_each(stream, range(kept, 3))
    service.kill()
    note.write_bytes(before + note.read_bytes()[NOTE_BYTES:])
    [segment] = stream.segments()
    assert segment.stat().st_size == HEADER_BYTES + 3 * FRAME_BYTES
    segment.write_bytes(tear(segment.read_bytes()))
    service.restart()
    assert send_each(stream, range(3)) == [number < kept for number in range(3)]
    assert stream.values() == [0, 1, 2] and stream.show()["damaged_files"] == []


@pytest.mark.parametrize("offset", [5, FRAME_BYTES - 1])
def test_damage_is_reported_and_costs_no_other_record(stream, service, offset):
    send_each(stream, range(3))
    service.kill()
    [segment] = stream.segments()
    data = bytearray(segment.read_bytes())
    data[HEADER_BYTES + FRAME_BYTES + offset] ^= 1
    segment.write_bytes(data)
    service.restart()
    assert stream.values() == [0, 2]
    [name] = stream.show()["damaged_files"]
    assert (stream.directory / name).read_bytes() == data
    assert 'ladle_stream_damaged_files{name="events"} 1' in service.get("/metrics").text


@pytest.mark.parametrize(
    ("harm", "kept"),
    [
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), 2),
        (lambda data: data[:-FRAME_BYTES], 2),
        (lambda data: bytes(len(data)), 0),
        (lambda data: b"", 0),
    ],
)
def test_damage_to_the_last_acknowledged_write_is_reported(stream, service, harm, kept):
    send_each(stream, range(3))
    service.kill()
    [segment] = stream.segments()
    data = harm(segment.read_bytes())
    segment.write_bytes(data)
    service.restart()
    assert stream.values() == list(range(kept))
    [name] = stream.show()["damaged_files"]
    assert (stream.directory / name).read_bytes() == data


@pytest.mark.parametrize("harmed", [True, False])
def test_a_power_cut_does_not_hide_damage(stream, service, lake, harmed):
    note = stream.directory / "acknowledged"
    send_each(stream, range(2))
    written_back = note.read_bytes()[:NOTE_BYTES] + b"an earlier boot"
    send_each(stream, [2])
    service.kill()
    note.write_bytes(written_back)
    [segment] = stream.segments()
    data = segment.read_bytes()
    segment.write_bytes(data[:-1] + bytes([data[-1] ^ harmed]))
    # The doubt must outlast a start that cannot publish.
    lake.write("events", "a file")
    service.restart()
    service.kill()
    lake.delete("events")
    service.restart()
    assert stream.values() == list(range(3 - harmed))
    assert len(stream.show()["damaged_files"]) == harmed


def test_damage_to_the_receipts_is_reported(stream, service):
    send_each(stream, [1])
    stream.flush()
    service.stop()
    (stream.directory / "receipts").write_bytes((stream.directory / "receipts").read_bytes()[:-1])
    service.start()
    assert stream.show()["damaged_files"] == ["receipts.damaged"]


def test_a_spool_of_a_later_version_is_left_alone(stream, service):
    send_each(stream, [1])
    service.kill()
    [segment] = stream.segments()
    data = segment.read_bytes()
    segment.write_bytes(data[:8] + b"\2" + data[9:])
    with pytest.raises(RuntimeError, match="format version"):
        service.restart()
    segment.write_bytes(data)
    service.restart()
    assert stream.values() == [1]


def test_a_full_disk_takes_nothing_and_loses_nothing(start_service, lake):
    service = start_service(stores={"lake": lake.settings}, wrapper=["env", "--ignore-signal=XFSZ"])
    stream = Stream(service, lake, columns=COLUMNS)
    send_each(stream, [1])
    resource.prlimit(service.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
    refused = stream.send([{"id": 2}] * 10_000, key="key-2")
    assert "cannot write" in refused.problem(507) and refused.headers["Retry-After"]
    assert send_each(stream, [2, 3]) == [False, False]
    service.kill()
    service.restart()
    assert stream.values() == [1, 2, 3] and stream.show()["damaged_files"] == []


def test_a_target_in_the_way_fills_the_spool_until_the_stream_is_redirected(service, lake):
    stream = Stream(service, lake, columns=COLUMNS, max_spool_bytes=1024)
    lake.write("events", "a file")
    replies = [stream.send([{"id": number}]) for number in range(12)]
    assert [reply.status for reply in replies] == [200] * 10 + [503] * 2
    assert replies[-1].headers["Retry-After"] == "1"
    wait_until(lambda: "is a file" in (stream.show()["error"] or ""), "the failure to show")
    assert "stay in its spool" in service.delete(stream.route).problem(409)
    service.restart()
    stream.change(target_dir="elsewhere").ok()
    assert stream.values(target="elsewhere") == list(range(10)) and stream.show()["error"] is None

    lake.delete("elsewhere")
    lake.write("elsewhere", "a file")
    send_each(stream, [1])
    service.delete(f"{stream.route}?discard").ok(204)


def test_every_store_knows_what_was_published_before_a_kill(start_service, any_lake):
    service = start_service(stores={"lake": any_lake.settings})
    stream = Stream(service, any_lake, columns=COLUMNS)
    send_each(stream, [1])
    [segment] = stream.segments()
    saved = segment.read_bytes()
    stream.flush()
    send_each(stream, [2])
    service.kill()
    segment.write_bytes(saved)
    service.restart()
    assert stream.values() == [1, 2] and stream.segments() == []


def test_hdfs_outages_and_kills(start_service, hdfs_lake, hdfs_proxy):
    service = start_service(stores={"lake": hdfs_lake.settings_through(hdfs_proxy)})
    stream = Stream(service, hdfs_lake, columns=COLUMNS, roll_bytes=20_000, roll_seconds=1, max_spool_bytes=40_000)
    with Senders(stream) as senders:
        hdfs_proxy.cut(rb"op=", times=None)
        wait_until(lambda: stream.show()["refused_requests"] > 0, "the spool to fill")
        service.kill()
        service.restart()
        hdfs_proxy.clear()
        senders.wait_for_more()
        for nth in (1, 2, 3, 4):
            hdfs_proxy.cut(rb"op=RENAME", nth=nth, after=True).wait()
            hdfs_proxy.cut(rb"op=RENAME", nth=nth, after=True, call=service.kill).wait()
            service.kill()
            service.restart()
    assert sorted(stream.values()) == sorted(senders.acknowledged)
