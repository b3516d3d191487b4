"""Crashes, pauses, cuts and a full disk at every step of publishing two tables."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from cluster.process import wait_until
from support.disk_faults import DiskFaults
from support.publishing import MODES, Scene, outcome


def is_stopped(service):
    return Path(f"/proc/{service.pid}/stat").read_text().rpartition(") ")[2][0] == "T"


@pytest.fixture
def disk(tmp_path):
    return DiskFaults(tmp_path)


@pytest.fixture
def victim(service_options, start_service, disk):
    return start_service(**service_options, env=disk.env)


def local_points(scene, victim, disk, stride):
    """Counts the changes of a run, then resets the scene for each."""
    scene.reset(victim)
    disk.at()
    victim.run_import(**scene.request())
    count = disk.changes
    assert count > 40
    for nth in range(1, count + 1, stride):
        disk.at()
        scene.reset(victim)
        yield nth
    disk.at()


@contextmanager
def paused_run(scene, victim):
    """Starts the run, and holds it where the disk's fault stops it."""
    with ThreadPoolExecutor() as pool:
        pool.submit(scene.start, victim)
        wait_until(lambda: is_stopped(victim), "the pause")
        victim.pause()
        try:
            yield
        finally:
            victim.resume()


def remote_points(scene, service, proxy, pattern):
    scene.reset(service)
    proxy.clear()
    service.run_import(**scene.request())
    count = sum(bool(re.search(pattern, request)) for request in proxy.requests)
    assert count > 5
    for nth in range(1, count + 1):
        proxy.clear()
        scene.reset(service)
        yield nth


STRIDES = pytest.mark.parametrize("stride", [11, pytest.param(1, marks=pytest.mark.slow)])


@STRIDES
@pytest.mark.parametrize("mode", MODES)
def test_local_kill(db, lake, victim, disk, mode, stride):
    scene = Scene(db, lake, mode)
    for nth in local_points(scene, victim, disk, stride):
        disk.at(nth, signal.SIGKILL)
        scene.start(victim)
        assert victim.daemon.process.wait(60) == -signal.SIGKILL
        victim.kill()
        assert all(scene.visible(table) in (scene.old, scene.new) for table in scene.tables), nth
        disk.at()
        assert outcome(victim.restart()) == "succeeded", nth
        assert scene.settled() == scene.new, nth


@STRIDES
@pytest.mark.parametrize(("mode", "nfs"), [*((mode, False) for mode in MODES), ("replace", True)])
def test_local_pause(db, lake, victim, service, disk, mode, nfs, stride):
    scene = Scene(db, lake, mode)
    disk.plain_renames = nfs
    states = set()
    for nth in local_points(scene, victim, disk, stride):
        disk.at(nth, signal.SIGSTOP)
        with paused_run(scene, victim):
            states.add(scene.overtake(victim, service, victim.resume))
    assert states == {"succeeded", "failed"}


def test_a_staging_that_was_revoked_for_another_table_blocks_nobody(db, lake, victim, service, disk):
    """Revoking it changes its directory, which looks like a heartbeat."""
    scene = Scene(db, lake, "replace")
    for nth in local_points(scene, victim, disk, 1):
        disk.at(nth, signal.SIGSTOP)
        with paused_run(scene, victim):
            if undecided := any(lake.root.glob(f"{scene.directory}/.ladle-b/*/prepared")):
                scene.expire_heartbeats()
                for table in "ba":
                    service.run_import(**{**scene.request("rival", "append"), "tables": [table]})
        if outcome(victim) == "failed":
            break
    assert undecided
    assert scene.settled() == ["old", "rival"]


def test_the_next_run_clears_up_after_a_dead_process(db, lake, victim, service, disk):
    scene = Scene(db, lake, "replace")
    outcomes = set()
    for nth in local_points(scene, victim, disk, 13):
        disk.at(nth, signal.SIGKILL)
        scene.start(victim)
        victim.daemon.process.wait(60)
        victim.kill()
        service.run_import(**scene.request("rival", "append"))
        published = scene.settled()
        outcomes.add(tuple(published))
        # Its own service then runs it again only if it had not published.
        disk.at()
        assert outcome(victim.restart()) == "succeeded"
        assert scene.settled() == (published if "new" in published else ["new"])
    assert outcomes == {("old", "rival"), ("new", "rival")}


@pytest.mark.parametrize("mode", MODES)
def test_local_full_disk(db, lake, victim, disk, mode):
    scene = Scene(db, lake, mode)
    statuses = set()
    for nth in local_points(scene, victim, disk, 5):
        disk.at(nth)
        reply = victim.post("/imports?wait", scene.request())
        statuses.add(reply.status)
        assert reply.status == 200 or "No space left on device; free some space" in reply.problem(507)
        assert scene.settled() == (scene.new if reply.status == 200 else scene.old), nth
    assert statuses == {200, 507}


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_remote_kill(db, remote_lake, lake_proxy, service, mode):
    scene = Scene(db, remote_lake, mode, tables="a")
    pattern = remote_lake.changes
    for nth in remote_points(scene, service, lake_proxy, pattern):
        fault = lake_proxy.cut(pattern, nth=nth, after=True, call=service.kill)
        scene.start(service)
        fault.wait()
        assert scene.visible("a") in remote_lake.midway(scene.old, scene.new), nth
        assert outcome(service.restart()) == "succeeded", nth
        assert scene.settled() == scene.new, nth


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["replace", "append"])
def test_remote_pause(db, remote_lake, lake_proxy, service_options, start_service, service, mode):
    """The paused requests are already on their way, and arrive after the rival has published."""
    scene = Scene(db, remote_lake, mode, tables="a")
    rival = start_service(**{**service_options, "stores": {"lake": remote_lake.settings}})
    states = set()
    for nth in remote_points(scene, service, lake_proxy, remote_lake.publishing):
        fault = lake_proxy.stall(remote_lake.publishing, nth=nth, times=None)
        scene.start(service)
        fault.wait()
        states.add(scene.overtake(service, rival, fault.release))
    assert states == {"succeeded", "failed"}


@pytest.mark.slow
@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_remote_cuts(db, remote_lake, lake_proxy, service, mode, after):
    """Runs survive a cut before each request, and the loss of each reply. One run takes every seventh."""
    scene = Scene(db, remote_lake, mode, tables="a")
    for first in range(1, 8):
        lake_proxy.clear()
        scene.reset(service)
        faults = [lake_proxy.cut(remote_lake.requests, nth=nth, after=after) for nth in range(first, 200, 7)]
        service.run_import(**scene.request())
        assert sum(fault.fired for fault in faults) > 3
        assert scene.settled() == scene.new, first


def test_a_manifest_is_sent_again_after_three_slow_cuts(db, hdfs_lake, hdfs_proxy, service):
    scene = Scene(db, hdfs_lake, "create", tables="a")
    scene.reset(service)
    fault = hdfs_proxy.cut(rb'"run_id"', server="datanode", times=3, call=lambda: time.sleep(1.1))
    service.run_import(**scene.request())
    assert fault.fired == 3
    assert scene.settled() == scene.new
