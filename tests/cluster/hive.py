"""A real HiveServer2 of Hive 4, with its metastore in Derby and Tez running inside it."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from .hdfs import Settings, write_site
from .java import QUICK_START, cache_path, classpath
from .process import HOST, Daemon, DaemonServer, Port, install, listens, run

DEFAULTS: Settings = {
    "hive.server2.thrift.bind.host": HOST,
    "hive.server2.transport.mode": "binary",
    "hive.server2.webui.port": 0,
    "hive.server2.enable.doAs": "false",
    "hive.server2.logging.operation.enabled": "false",
    "hive.server2.tez.initialize.default.sessions": "false",
    "hive.server2.max.start.attempts": 1,
    "hive.server2.materializedviews.registry.impl": "DUMMY",
    "hive.notification.event.poll.interval": "0s",
    "hive.scheduled.queries.executor.enabled": "false",
    "hive.metastore.event.db.notification.api.auth": "false",
    "hive.query.results.cache.enabled": "false",
    "hive.stats.column.autogather": "false",
    "hive.support.concurrency": "true",
    "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
    "hive.compactor.initiator.on": "false",
    "hive.execution.engine": "tez",
    "hive.tez.exec.inplace.progress": "false",
    "hive.tez.container.size": 512,
    "tez.local.mode": "true",
    "tez.local.mode.without.network": "true",
    "tez.ignore.lib.uris": "true",
    "tez.runtime.optimize.local.fetch": "true",
    "tez.runtime.io.sort.mb": 16,
    "tez.runtime.unordered.output.buffer.size-mb": 16,
    "tez.am.sleep.time.before.exit.millis": 0,
}

LOG_SETTINGS = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1}: %m%n
rootLogger.level = WARN
rootLogger.appenderRef.console.ref = console
"""


def java8(*options: str) -> list[str]:
    """The start of a command that runs a class of Hive's or Hadoop's."""
    return [f"{install('java8')}/bin/java", "-Dfile.encoding=UTF-8", *options]


def jars() -> str:
    return ":".join(path for path in classpath("hive").split(":") if path.endswith(".jar"))


class Hive(DaemonServer):
    """Use as a context manager, or call start() and close().

    `settings` go into hive-site.xml. It speaks the binary transport at `url`, and HTTP at `http_url` if they turn that
    on, which Hive does for all interfaces. Bare paths are local.
    Its zone is not UTC, so that mixing up instants and wall clocks shows.
    """

    user = "ladle"

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        jvm_options: Sequence[str] = QUICK_START,
        time_zone: str = "America/Los_Angeles",
    ) -> None:
        super().__init__("hive")
        self.port, self.http_port = Port(), Port()
        self.url = self.url_at(self.port)
        self.http_url = f"{self.url_at(self.http_port)};transportMode=http;httpPath=cliservice"
        self._settings = settings or {}
        self._jvm_options = jvm_options
        self.conf_dir = self.directory / "conf"
        self.warehouse = self.directory / "warehouse"
        self.env = {**os.environ, "TZ": time_zone, "LC_ALL": "C.UTF-8"}

    def url_at(self, port: int) -> str:
        return f"hive2://{self.user}@{HOST}:{port}/default"

    def start(self) -> Self:
        self._configure()
        self._create_metastore()
        options = ["-Xmx1g", f"-Djava.io.tmpdir={self.directory}", "-Dderby.system.durability=test"]
        server = ["-cp", f"{self.conf_dir}:{jars()}", "org.apache.hive.service.server.HiveServer2"]
        command = [*java8(*options, *self._jvm_options), *server]
        self.daemon = Daemon(command, self.directory / "hiveserver2.log", env=self.env)
        self.daemon.wait_ready(self._listens, "HiveServer2")
        return self

    def _listens(self) -> bool:
        mode = {**DEFAULTS, **self._settings}["hive.server2.transport.mode"]
        ports = {"binary": self.port, "http": self.http_port}
        return all(listens(port) for transport, port in ports.items() if mode in (transport, "all"))

    def _configure(self) -> None:
        self.conf_dir.mkdir()
        for name in ("hive-log4j2.properties", "log4j2.properties"):
            (self.conf_dir / name).write_text(LOG_SETTINGS)
        write_site(self.conf_dir / "core-site.xml", {"hadoop.tmp.dir": self.directory / "tmp"})
        local = self.directory.as_uri()
        places = {
            "hive.server2.thrift.port": self.port,
            "hive.server2.thrift.http.port": self.http_port,
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{self.directory}/metastore",
            "hive.metastore.warehouse.dir": f"{self.warehouse.as_uri()}/managed",
            "hive.metastore.warehouse.external.dir": f"{self.warehouse.as_uri()}/external",
            "hive.exec.scratchdir": f"{local}/scratch",
            "hive.user.install.directory": f"{local}/user",
            "hive.exec.local.scratchdir": self.directory / "local",
            "tez.staging-dir": f"{local}/staging",
        }
        write_site(self.conf_dir / "hive-site.xml", {**DEFAULTS, **places, **self._settings})

    def _create_metastore(self) -> None:
        """Running the schema takes a JVM of its own, so its result is kept for later servers."""
        empty = cache_path("metastore", classpath("hive"))
        if not empty.exists():
            with tempfile.TemporaryDirectory(dir=empty.parent) as work:
                sources = next(path for path in classpath("hive").split(":") if path.endswith(".tar.gz"))
                with tarfile.open(sources) as archive:
                    name = next(name for name in archive.getnames() if name.endswith("/hive-schema-4.0.0.derby.sql"))
                    schema = archive.extractfile(name)
                    assert schema
                    script = f"CONNECT 'jdbc:derby:metastore;create=true';\n{schema.read().decode()}\nEXIT;\n"
                run([*java8(*QUICK_START), "-cp", jars(), "org.apache.derby.tools.ij"], stdin=script, cwd=Path(work))
                # Another run may have been quicker.
                with suppress(OSError):
                    Path(work, "metastore").rename(empty)
        shutil.copytree(empty, self.directory / "metastore")
