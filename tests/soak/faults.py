"""What goes wrong."""

import time
from contextlib import suppress

# Where a fault is most likely to do harm, beside anywhere at all.
DATABASE_POINTS = [b"", b"", b"COMMIT", b"COPY|LOAD DATA", b"SELECT", b"REPLICATION|binlog"]
HDFS_POINTS = [b"", b"op=RENAME", b"op=CREATE", b"op=DELETE", b"op=OPEN", b"op=MKDIRS"]


class Faults:
    def __init__(self, service, sources, hdfs_proxy, counts, random):
        self.service, self.sources, self.counts, self.random = service, sources, counts, random
        self.proxies = {source.name: source.proxy for source in sources} | {"hdfs": hdfs_proxy}

    def strike(self):
        self.random.choice([self._cut, self._cut, self._cut, self._cut_all, self._stall, self._end_session])()

    def stop_cleanly(self):
        """Under load. The service must exit with 0, and LeakSanitizer gets its turn."""
        self.service.restart()
        self.counts["SIGTERM and restart"] += 1

    def kill(self):
        name = self.random.choice(list(self.proxies))
        self._reach(name, "stall", rb"op=RENAME" if name == "hdfs" else b"COMMIT|COPY|LOAD DATA")
        self.service.kill()
        self.proxies[name].clear()
        self.service.restart()
        self.counts["kill -9 and restart"] += 1

    def _reach(self, name, action, request=None):
        """Sets a fault, waits a little for it, and says whether it has fired."""
        request = request or self.random.choice(HDFS_POINTS if name == "hdfs" else DATABASE_POINTS)
        places = [{}, {"after": True}, {"received": self.random.randrange(3000)}, {"sent": self.random.randrange(3000)}]
        fault = getattr(self.proxies[name], action)(
            request, nth=self.random.randint(1, 3), **self.random.choice(places)
        )
        with suppress(TimeoutError):
            fault.wait(2)
        return fault.fired

    def _cut(self):
        name = self.random.choice(list(self.proxies))
        self.counts[f"connection cut: {name}"] += self._reach(name, "cut")
        self.proxies[name].clear()

    def _cut_all(self):
        name = self.random.choice(list(self.proxies))
        if self._reach(name, "stall"):
            self.proxies[name].cut_all()
            self.counts[f"all connections cut: {name}"] += 1
        self.proxies[name].clear()

    def _stall(self):
        name = self.random.choice(list(self.proxies))
        if self._reach(name, "stall"):
            time.sleep(self.random.uniform(0.2, 3))
            self.counts[f"connection stalled: {name}"] += 1
        self.proxies[name].clear()

    def _end_session(self):
        source = self.random.choice(self.sources)
        if self._reach(source.name, "stall") and (sessions := source.sessions()):
            source.end_session(self.random.choice(sessions)[0])
            self.counts[f"session killed: {source.name}"] += 1
        source.proxy.clear()
