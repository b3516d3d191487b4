"""What goes wrong."""

import signal
import time
from contextlib import contextmanager, suppress

# Where a fault is most likely to do harm, beside anywhere at all.
DATABASE_POINTS = [b"", b"", b"COMMIT", b"COPY|LOAD DATA", b"SELECT", b"REPLICATION|binlog"]
HDFS_POINTS = [b"", b"op=RENAME", b"op=CREATE", b"op=DELETE", b"op=OPEN", b"op=MKDIRS"]


class Faults:
    def __init__(self, service, sources, hdfs_proxy, counts, random):
        self.service, self.counts, self.random = service, counts, random
        self.sources = {source.name: source for source in sources}
        self.proxies = {source.name: source.proxy for source in sources} | {"hdfs": hdfs_proxy}

    def strike(self, name, random):
        """At one server. Each may have a thread of its own for this."""
        proxy = self.proxies[name]
        kinds = ["connection cut"] * 6 + ["all connections cut", "connection stalled", "connection stalled", "outage"]
        kind = random.choice(kinds + ["session killed"] * 3 * (name in self.sources))
        request = random.choice(HDFS_POINTS if name == "hdfs" else DATABASE_POINTS)
        with self._reach(proxy.cut if kind == "connection cut" else proxy.stall, request, random) as reached:
            if reached and self._follow_up(kind, name, random):
                self.counts[f"{kind}: {name}"] += 1
        proxy.clear()

    def reload(self):
        if self.random.random() < 0.1:
            self.service.daemon.process.send_signal(signal.SIGHUP)
            self.counts["SIGHUP"] += 1

    def stop_cleanly(self):
        """Under load. The service must exit with 0, and LeakSanitizer gets its turn."""
        self.service.restart()
        self.counts["SIGTERM and restart"] += 1

    def kill(self):
        name = self.random.choice(list(self.proxies))
        request = rb"op=RENAME" if name == "hdfs" else b"COMMIT|COPY|LOAD DATA"
        with self._reach(self.proxies[name].stall, request, self.random):
            self.service.kill()
        self.service.restart()
        self.counts["kill -9 and restart"] += 1

    @contextmanager
    def _reach(self, add, request, random):
        """Sets a fault, waits a little for it, and gives whether it has fired."""
        offset = int(random.expovariate(1 / 500))
        place = random.choice([{}, {"after": True}, {"received": offset}, {"sent": offset}])
        fault = add(request, nth=random.randint(1, 3), **place)
        with suppress(TimeoutError):
            fault.wait(2)
        try:
            yield fault.fired
        finally:
            fault.release()

    def _follow_up(self, kind, name, random):
        if kind == "outage":
            self.proxies[name].cut(times=None)
        if kind in ("outage", "all connections cut"):
            self.proxies[name].cut_all()
        if kind in ("outage", "connection stalled"):
            time.sleep(random.uniform(0.2, 4))
        if kind == "session killed":
            if not (sessions := self.sources[name].sessions()):
                return False
            self.sources[name].end_session(random.choice(sessions)[0])
        return True
