"""Standalone HBase and its REST gateway, in one JVM."""

import base64
import json
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from .hdfs import LOG_SETTINGS, Settings, write_site
from .java import QUICK_START, compile_java, jdk_tool
from .process import HOST, Daemon, DaemonServer, Port

Rows = dict[str, dict[str, str]]

OPENED = (
    "java.io",
    "java.lang",
    "java.lang.reflect",
    "java.nio",
    "jdk.internal.misc",
    "jdk.internal.ref",
    "sun.nio.ch",
)
JAVA_OPTIONS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]

DEFAULTS: Settings = {
    "hbase.unsafe.stream.capability.enforce": "false",
    "hbase.wal.provider": "filesystem",
    "hbase.master.info.port": -1,
    "hbase.regionserver.info.port": -1,
    "hbase.rest.info.port": -1,
    "hbase.master.port": 0,
    "hbase.regionserver.port": 0,
    "hbase.master.wait.on.regionservers.maxtostart": 1,
    "hbase.client.pause": 20,
    "hbase.procedure.remote.dispatcher.delay.msec": 10,
    "hbase.assignment.dispatch.wait.msec": 10,
    "hbase.zookeeper.quorum": HOST,
    "hbase.zookeeper.property.clientPortAddress": HOST,
    "hbase.master.hostname": "localhost",
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.master.ipc.address": HOST,
    "hbase.regionserver.ipc.address": HOST,
    "hbase.rest.host": HOST,
    "zookeeper.session.timeout": 600_000,
}


def _encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _decode(text: str) -> str:
    return base64.b64decode(text).decode()


class Hbase(DaemonServer):
    """`settings` go into hbase-site.xml. Its own calls speak JSON, unlike Ladle's."""

    def __init__(self, settings: Settings | None = None, *, jvm_options: Sequence[str] = QUICK_START) -> None:
        super().__init__("hbase")
        self.port, self._zookeeper_port = Port(), Port()
        self.url = f"hbase://{HOST}:{self.port}"
        self._settings = settings or {}
        self._jvm_options = jvm_options
        self.conf_dir = self.directory / "conf"

    def start(self) -> Self:
        directory = self.directory
        self.conf_dir.mkdir()
        (self.conf_dir / "log4j.properties").write_text(LOG_SETTINGS)
        places = {
            "hbase.tmp.dir": directory,
            "hbase.rest.port": self.port,
            "hbase.zookeeper.property.clientPort": self._zookeeper_port,
        }
        write_site(self.conf_dir / "hbase-site.xml", {**DEFAULTS, **places, **self._settings})
        path = f"{self.conf_dir}:{compile_java(Path(__file__).with_name('StandaloneHbase.java'), 'hbase')}"
        options = ["-Xmx2g", f"-Djava.io.tmpdir={directory}", *JAVA_OPTIONS, *self._jvm_options]
        self.daemon = Daemon([jdk_tool("java"), *options, "-cp", path, "StandaloneHbase"], directory / "hbase.log")
        self.daemon.wait_ready(lambda: self.call("GET", "/version")[0] in {200, 401}, "HBase")
        return self

    @property
    def client_properties(self) -> list[str]:
        """The -D options by which HBase's own client finds it."""
        return [f"-Dhbase.zookeeper.quorum={HOST}", f"-Dhbase.zookeeper.property.clientPort={self._zookeeper_port}"]

    def call(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        connection = HTTPConnection(f"{HOST}:{self.port}", timeout=120)
        try:
            headers = {"Accept": "application/json", "Content-Type": "application/json"}
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            text = reply.read()
            return reply.status, json.loads(text) if text and reply.status == 200 else text
        finally:
            connection.close()

    def create(self, table: str, *families: str, versions: int = 1) -> None:
        columns = [{"name": family, "VERSIONS": str(versions)} for family in families]
        status, reply = self.call("PUT", f"/{table}/schema", {"name": table, "ColumnSchema": columns})
        assert status == 201, reply

    def put(self, table: str, rows: Mapping[str, Mapping[str, str]]) -> None:
        """`rows` is from keys to cells, whose names are family:qualifier."""
        cell_set = [
            {"key": _encode(key), "Cell": [{"column": _encode(name), "$": _encode(cells[name])} for name in cells]}
            for key, cells in rows.items()
        ]
        status, reply = self.call("PUT", f"/{table}/any", {"Row": cell_set})
        assert status == 200, reply

    def rows(self, table: str, family: str = "") -> Rows:
        status, reply = self.call("GET", f"/{table}/*" + (family and f"?column={family}"))
        assert status == 200, reply
        return {
            _decode(row["key"]): {_decode(cell["column"]): _decode(cell["$"]) for cell in row["Cell"]}
            for row in reply["Row"]
        }
