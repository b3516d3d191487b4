"""One service does everything at once while things go wrong. See docs/testing.md."""

import math
import os
import queue
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import pytest

from cluster.process import REPOSITORY, wait_until
from cluster.proxy import Proxy
from soak import activities
from soak.client import Client
from soak.faults import Faults
from soak.tables import MariaSource, PostgresSource

SECONDS = float(os.environ.get("LADLE_SOAK_MINUTES", 0.25)) * 60
SEED = int(os.environ.get("LADLE_SOAK_SEED", 1))
ROUND_SECONDS = 300
USERS = 5
# wire/http.c keeps 40 idle channels, each with a connection to the NameNode and one to the DataNode.
KEPT_HDFS_SOCKETS = 80
# A long soak leaves the machine room, and a short one has to get through its activities.
PAUSE_SECONDS = min(1.5, SECONDS / 100)

KINDS = [
    *(activities.Imports, activities.Exports, activities.Conversions, activities.Streams, activities.Capture),
    *(activities.Queries, activities.Uploads, activities.Leavers, activities.Commands),
    *(partial(activities.Refreshes, method=name) for name in ("append", "lastmodified", "diff", "trigger", "log")),
]


class Soak:
    def __init__(self, service, sources, lakes, hdfs_proxy, random):
        self.service, self.sources, self.lakes, self.random = service, sources, lakes, random
        self.client = Client(service)
        self.faults = Faults(service, sources, hdfs_proxy, self.client.tally.faults, self._fork())
        self.idle_descriptors = self._descriptors()
        # Each kind meets both databases and both stores.
        self.activities = [
            kind(self.client, source, lake, self._fork())
            for kind in KINDS
            for source, lake in zip(sources, random.sample(lakes, 2), strict=True)
        ]

    def storm(self, seconds):
        """The restarts come first, so that the service then lives long enough for a leak to show."""
        self.client.calm = False
        over, waiting = threading.Event(), queue.SimpleQueue()
        for activity in self.random.sample(self.activities, len(self.activities)):
            waiting.put(activity)
        deadline = time.monotonic() + seconds
        restarts = [self.faults.stop_cleanly, *[self.faults.kill] * math.ceil(seconds / 40)]
        with ThreadPoolExecutor(USERS + len(self.sources) + len(self.faults.proxies)) as threads:
            work = [threads.submit(self._use, waiting, over, self._fork()) for _ in range(USERS)]
            work += [threads.submit(self._write, source, over, self._fork()) for source in self.sources]
            work += [threads.submit(self._harm, name, over, self._fork()) for name in self.faults.proxies]
            try:
                while restarts or time.monotonic() < deadline:
                    time.sleep(self.random.uniform(0.5, 1 + 4 * PAUSE_SECONDS))
                    assert self.service.daemon.running, self.service.log[-8000:]
                    if any(each.done() for each in work):
                        break
                    (restarts.pop(0) if restarts else self.faults.reload)()
            finally:
                over.set()
        for each in work:
            each.result()

    def audit(self):
        """With the writers stopped, every target must equal its table, and nothing may be left behind."""
        self.client.calm = True
        with ThreadPoolExecutor(USERS) as threads:
            list(threads.map(lambda activity: activity.settle(), self.activities))
        with suppress(TimeoutError):
            wait_until(lambda: not self._leftovers(), "the service to let go", timeout=30)
        assert self._leftovers() == []
        assert [name for lake in self.lakes for name in lake.tree() if ".ladle-" in name] == []

    def finish(self):
        for activity in self.activities:
            activity.finish()
        assert [name for source in self.sources for name in source.leftovers()] == []

    def status(self):
        status = Path(f"/proc/{self.service.pid}/status").read_text()
        memory, threads = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmRSS", "Threads"))
        descriptors = len(self._descriptors())
        return f"{dict(self.client.tally.total())}, {memory // 1024} MiB, {threads} threads, {descriptors} descriptors"

    def _fork(self):
        return Random(self.random.random())

    def _use(self, waiting, over, random):
        while not over.wait(random.uniform(0, 2 * PAUSE_SECONDS)):
            activity = waiting.get()
            activity.step()
            waiting.put(activity)

    def _harm(self, name, over, random):
        while not over.wait(random.uniform(0.5, 5)):
            self.faults.strike(name, random)

    def _write(self, source, over, random):
        while not over.wait(random.uniform(0, 0.6)):
            source.write(before_commit=lambda: time.sleep(random.uniform(0, 0.2)))

    def _descriptors(self):
        """What the service has open, but for its state."""
        found = []
        for link in Path(f"/proc/{self.service.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                found.append(os.readlink(link))
        state = str(self.service.state_dir)
        return sorted(re.sub(r":\[\d+\]", "", name) for name in found if not name.startswith(state) or "(del" in name)

    def _leftovers(self):
        descriptors = self._descriptors()
        for name in self.idle_descriptors + ["socket"] * KEPT_HDFS_SOCKETS:
            with suppress(ValueError):
                descriptors.remove(name)
        return descriptors + [session for source in self.sources for session in source.sessions()]


@pytest.mark.slow
@pytest.mark.timeout(SECONDS * 1.5 + 600)
def test_soak(db, db_proxy, mariadb, new_mysql_db, lake, hdfs_lake, hdfs_proxy, cleanup, start_service):
    db.server.psql(f"\\set role {db.server.user}\n{(REPOSITORY / 'sql/setup/direct.sql').read_text()}", db.name)
    random = Random(SEED)
    sources = [
        PostgresSource("postgresql", db, db_proxy, Random(random.random())),
        MariaSource("mariadb", new_mysql_db(mariadb), cleanup.enter_context(Proxy(mariadb.port)), Random(SEED)),
    ]
    service = start_service(
        connections={each.name: {"url": each.database.url_through(each.proxy), "writable": True} for each in sources},
        stores={"local": lake.settings, "hdfs": hdfs_lake.settings_through(hdfs_proxy)},
    )
    soak = Soak(service, sources, [lake, hdfs_lake], hdfs_proxy, random)
    rounds = math.ceil(SECONDS / ROUND_SECONDS)
    print(f"\nSeed {SEED}; the service logs to {service.daemon.log}")
    try:
        for number in range(1, rounds + 1):
            soak.storm(SECONDS / rounds)
            soak.audit()
            print(f"Round {number} of {rounds}: {soak.status()}", flush=True)
        soak.finish()
    finally:
        print("", soak.client.tally, *soak.client.tally.unexplained, sep="\n")
    assert soak.client.tally.unexplained == []
    runs = sum((soak.client.tally.outcomes[kind] for kind in soak.client.kinds_of_runs), Counter())
    assert runs["succeeded"] > 2 * runs["failed"]
