"""A TCP proxy that delays connections, or breaks them at a chosen point."""

import queue
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from .hdfs import Hdfs
from .process import HOST

CHUNK_BYTES = 256 * 1024
# How many may be under way in one direction of a delayed connection.
WINDOW_CHUNKS = 1024


@dataclass(eq=False)
class Fault:
    """What to do, and where. Counting starts when the fault is added.

    The point is the `nth` request that matches the regular expression `request` (any, by default),
    on the `connection`-th connection and to `server` if those are given. A request is what the client
    sent in one piece. The fault fires before that is forwarded, or later on the same connection:

    after     when the server has answered, before the client hears it ("100 Continue" is no answer)
    reply     before a piece of the reply that matches this regular expression
    sent      when this many bytes have gone to the server, the request included
    received  when this many bytes have gone to the client

    `call` runs first, while the bytes are held. It fires `times` times; None is every time.
    """

    action: Literal["cut", "stall", "drop", "pass"]
    request: bytes = b""
    nth: int = 1
    connection: int | None = None
    server: str | None = None
    after: bool = False
    reply: bytes | None = None
    sent: int | None = None
    received: int | None = None
    call: Callable[[], object] | None = None
    times: int | None = 1

    fired: int = field(default=0, init=False)
    _matches: int = field(default=0, init=False)
    _reached: threading.Event = field(default_factory=threading.Event, init=False)
    _released: threading.Event = field(default_factory=threading.Event, init=False)

    def wait(self, timeout: float = 120) -> None:
        """Returns once the fault has fired and its `call` has run."""
        if not self._reached.wait(timeout):
            raise TimeoutError(f"never reached: {self}")

    def release(self) -> None:
        """Lets stalled connections go on, and fires no more."""
        self._released.set()

    @property
    def live(self) -> bool:
        return not self._released.is_set() and (self.times is None or self.fired < self.times)

    def _arms(self, link: "_Link", data: bytes) -> bool:
        if self.connection not in (None, link.number) or self.server not in (None, link.server):
            return False
        if not re.search(self.request, data):
            return False
        self._matches += 1
        return self._matches >= self.nth

    def _offset(self, data: bytes, to_server: bool, passed: int) -> int | None:
        """How much of `data` goes through before the fault, `passed` bytes after its request; None for all."""
        limit = self.sent if to_server else self.received
        if limit is not None:
            return limit - passed if limit - passed < len(data) else None
        if to_server:
            later = self.after or self.reply is not None or self.received is not None
            return None if later else 0
        if self.reply is not None:
            return 0 if re.search(self.reply, data) else None
        return 0 if self.after and not re.fullmatch(rb"(?s)HTTP/1.1 100 (.(?!HTTP/))*", data) else None


@dataclass(eq=False)
class _Link:
    number: int
    server: str
    sockets: tuple[socket.socket, socket.socket]
    # For each fault whose request has passed: the bytes since, to the client and to the server.
    armed: dict[Fault, list[int]] = field(default_factory=dict)
    muted: bool = False

    def cut(self) -> None:
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _arrivals(source: socket.socket, delay: float, not_before: float) -> Iterator[bytes]:
    """What `source` receives, each piece `delay` seconds late. Pieces do not wait for each other."""
    if not delay:
        yield from iter(lambda: source.recv(CHUNK_BYTES), b"")
        return
    under_way: queue.Queue[tuple[float, bytes]] = queue.Queue(WINDOW_CHUNKS)

    def receive() -> None:
        with suppress(OSError):
            while data := source.recv(CHUNK_BYTES):
                under_way.put((max(time.monotonic(), not_before) + delay, data))
        under_way.put((0, b""))

    threading.Thread(target=receive, daemon=True).start()
    for due, data in iter(under_way.get, (0, b"")):
        time.sleep(max(due - time.monotonic(), 0))
        yield data


class Proxy:
    """Listens on `port` and forwards to a server on loopback. Each method takes the fields of Fault.

    `requests` has the start of each request so far, which tells a sweep how many points there are.
    `delay` is the round trip of new connections, in seconds. Opening one takes a round trip too.
    """

    def __init__(self, server_port: int, server: str = "server", *, delay: float = 0) -> None:
        self.delay = delay
        self.requests: list[bytes] = []
        self.connections = 0
        self._faults: list[Fault] = []
        self._links: set[_Link] = set()
        self._listeners: list[socket.socket] = []
        self._errors: list[BaseException] = []
        self._lock = threading.Lock()
        self.port = self._listen(server, server_port)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def cut(self, request: bytes = b"", **where: Any) -> Fault:
        """Closes both ends."""
        return self._add(Fault("cut", request, **where))

    def stall(self, request: bytes = b"", **where: Any) -> Fault:
        """Holds the bytes until the fault's release()."""
        return self._add(Fault("stall", request, **where))

    def drop(self, request: bytes = b"", **where: Any) -> Fault:
        """Throws away all further replies and leaves the connection open."""
        return self._add(Fault("drop", request, **where))

    def call(self, call: Callable[[], object], request: bytes = b"", **where: Any) -> Fault:
        """Runs `call` and carries on."""
        return self._add(Fault("pass", request, call=call, **where))

    def cut_all(self) -> None:
        """Cuts every open connection now."""
        with self._lock:
            for link in self._links:
                link.cut()

    def clear(self) -> None:
        """Releases and removes all faults, and forgets `requests`."""
        with self._lock:
            for fault in self._faults:
                fault.release()
            self._faults.clear()
            self.requests.clear()

    def close(self) -> None:
        """Raises what a fault's `call` raised."""
        for listener in self._listeners:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
        self.cut_all()
        self.clear()
        if self._errors:
            raise self._errors.pop()

    def _rewrite(self, server: str, reply: bytes) -> bytes:
        return reply

    def _add(self, fault: Fault) -> Fault:
        with self._lock:
            if fault.connection:
                fault.connection += self.connections
            self._faults.append(fault)
        return fault

    def _listen(self, server: str, server_port: int) -> int:
        listener = socket.create_server((HOST, 0))
        self._listeners.append(listener)
        threading.Thread(target=self._accept, args=(listener, server, server_port), daemon=True).start()
        return int(listener.getsockname()[1])

    def _accept(self, listener: socket.socket, server: str, server_port: int) -> None:
        with listener, suppress(OSError):
            while True:
                client = listener.accept()[0]
                with self._lock:
                    self.connections += 1
                    link = _Link(self.connections, server, (client, socket.socket()))
                    self._links.add(link)
                threading.Thread(target=self._serve, args=(link, server_port), daemon=True).start()

    def _serve(self, link: _Link, server_port: int) -> None:
        client, upstream = link.sockets
        with client, upstream:
            with suppress(OSError):
                upstream.connect((HOST, server_port))
                for end in link.sockets:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                replies = threading.Thread(target=self._pump, args=(link, upstream, client, False), daemon=True)
                replies.start()
                self._pump(link, client, upstream, True)
                replies.join()
            with self._lock:
                self._links.discard(link)

    def _pump(self, link: _Link, source: socket.socket, sink: socket.socket, to_server: bool) -> None:
        def forward(data: bytes) -> None:
            if to_server or not link.muted:
                sink.sendall(data)

        try:
            for data in _arrivals(source, self.delay / 2, time.monotonic() + self.delay):
                if not to_server:
                    data = self._rewrite(link.server, data)
                done = 0
                for offset, fault in self._due(link, data, to_server):
                    forward(data[done:offset])
                    done = offset
                    self._fire(fault, link)
                forward(data[done:])
            if to_server or not link.muted:
                sink.shutdown(socket.SHUT_WR)
        except OSError:
            link.cut()

    def _due(self, link: _Link, data: bytes, to_server: bool) -> list[tuple[int, Fault]]:
        due = []
        with self._lock:
            if to_server:
                self.requests.append(data[: max(300, data.find(b" HTTP/", 0, 2000) + 5)])
            for fault in filter(lambda fault: fault.live, self._faults):
                if to_server and fault not in link.armed and fault._arms(link, data):
                    link.armed[fault] = [0, 0]
                if passed := link.armed.get(fault):
                    offset = fault._offset(data, to_server, passed[to_server])
                    passed[to_server] += len(data)
                    if offset is not None:
                        del link.armed[fault]
                        fault.fired += 1
                        due.append((offset, fault))
        return sorted(due, key=lambda pair: pair[0])

    def _fire(self, fault: Fault, link: _Link) -> None:
        try:
            if fault.call:
                fault.call()
        except BaseException as error:
            self._errors.append(error)
        if fault.action == "cut":
            link.cut()
        link.muted |= fault.action == "drop"
        fault._reached.set()
        if fault.action == "stall":
            fault._released.wait()


class HdfsProxy(Proxy):
    """Fronts the NameNode and, by rewriting its redirects, the DataNode.

    A fault's `server` is "namenode" or "datanode".
    """

    def __init__(self, hdfs: Hdfs, *, delay: float = 0) -> None:
        self._hdfs = hdfs
        super().__init__(hdfs.http_port, "namenode", delay=delay)
        self.datanode_port = self._listen("datanode", hdfs.datanode_http_port)

    def _rewrite(self, server: str, reply: bytes) -> bytes:
        if server != "namenode":
            return reply
        real = b":%d/webhdfs/" % self._hdfs.datanode_http_port
        # Padded with zeros, so that a Content-Length stays true.
        return reply.replace(real, b":%0*d/webhdfs/" % (len(str(self._hdfs.datanode_http_port)), self.datanode_port))
