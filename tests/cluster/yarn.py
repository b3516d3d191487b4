"""A real ResourceManager and two NodeManagers over an HDFS, and a Hadoop client for them."""

import json
import os
import shlex
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from .hdfs import LOG_SETTINGS, Hdfs, Settings, http, write_site
from .java import QUICK_START, classpath, jdk_tool
from .process import HOST, REPOSITORY, Daemon, Port, Scratch, Server, run

RESOURCE_MANAGER = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
NODE_MANAGER = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
OPENS = "--add-opens=java.base/java.lang=ALL-UNNAMED"

DEFAULTS: Settings = {
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
    "yarn.resourcemanager.connect.retry-interval.ms": 500,
    "yarn.scheduler.minimum-allocation-mb": 256,
    "yarn.nodemanager.hostname": HOST,
    "yarn.nodemanager.resource.memory-mb": 3072,
    "yarn.nodemanager.container-monitor.enabled": "false",
    "yarn.nodemanager.resource-monitor.interval-ms": 0,
    "yarn.nodemanager.disk-health-checker.enable": "false",
    "yarn.nodemanager.aux-services": "mapreduce_shuffle",
    "yarn.nodemanager.aux-services.mapreduce_shuffle.class": "org.apache.hadoop.mapred.ShuffleHandler",
    # Containers' files stay, for the tests to search.
    "yarn.nodemanager.delete.debug-delay-sec": 3600,
}

QUEUES: Settings = {
    "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
    "yarn.scheduler.capacity.root.queues": "default,etl",
    "yarn.scheduler.capacity.root.default.capacity": 50,
    "yarn.scheduler.capacity.root.default.user-limit-factor": 2,
    "yarn.scheduler.capacity.root.etl.capacity": 50,
    "yarn.scheduler.capacity.root.etl.user-limit-factor": 2,
}

# Stands in for Hadoop's launcher, which Maven does not carry.
LAUNCHER = """\
#!/bin/sh
main=$1
shift
[ "$main" != jar ] || main=org.apache.hadoop.util.RunJar
exec {java} "$main" "$@"
"""


class Yarn(Server):
    """`environment` is what a client needs, as on an edge node."""

    def __init__(self, hdfs: Hdfs, *, jvm_options: Sequence[str] = QUICK_START) -> None:
        self.hdfs = hdfs
        self._jvm_options = [*jvm_options, OPENS, "-Djava.net.preferIPv4Stack=true"]
        self._scratch = Scratch("yarn")
        self.directory = self._scratch.path
        self.home = self.directory / "hadoop"
        self.environment = {"HADOOP_HOME": str(self.home), "HADOOP_USER_NAME": hdfs.user}
        self._jars = self.directory / "jars"
        self._ports: list[Port] = []
        self._web = self._address()
        self._daemons: list[Daemon] = []

    def start(self) -> Self:
        source = REPOSITORY / "tests/cluster/loopback.c"
        run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self.directory / "loopback.so", source])
        self.hdfs.call("PUT", "/user/history/done_intermediate", "MKDIRS", permission="1777")
        services = ("", "scheduler.", "resource-tracker.", "admin.")
        settings = {
            **DEFAULTS,
            **{f"yarn.resourcemanager.{service}address": self._address() for service in services},
            "yarn.resourcemanager.webapp.address": self._web,
            # By default, all clusters of a machine share one.
            "yarn.node-attribute.fs-store.root-dir": (self.directory / "attributes").as_uri(),
            "yarn.nodemanager.env-whitelist": "JAVA_HOME,HADOOP_CONF_DIR,HADOOP_HOME,PATH,LD_PRELOAD",
        }
        self._install_client(settings)
        self._start_daemon("manager", RESOURCE_MANAGER, settings)
        for name in ("node-1", "node-2"):
            own = {f"yarn.nodemanager.{service}address": self._address() for service in ("", "localizer.", "webapp.")}
            own |= {f"yarn.nodemanager.{kind}-dirs": str(self.directory / name / kind) for kind in ("local", "log")}
            self._start_daemon(name, NODE_MANAGER, {**settings, **own})
        for daemon in self._daemons:
            daemon.wait_ready(lambda: self.get("metrics")["clusterMetrics"]["activeNodes"] == 2, "YARN")
        return self

    def close(self) -> None:
        for daemon in self._daemons:
            daemon.stop()
        for pid in self.containers():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._scratch.remove()

    def get(self, path: str) -> Any:
        """From the ResourceManager's REST API."""
        status, _, body = http("GET", f"http://{self._web}/ws/v1/cluster/{path}", None)
        if status != 200:
            raise OSError(f"{path}: {status} {body[:500]!r}")
        return json.loads(body)

    def application(self, name: str) -> Any:
        return self.get(f"apps/{name}")["app"]

    def containers(self) -> dict[int, str]:
        """The processes in this cluster's containers, each with its command line."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            try:
                place = (process / "cwd").readlink()
                if place.is_relative_to(self.directory) and place.name.startswith("container_"):
                    found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
            except OSError:
                continue
        return found

    @contextmanager
    def nodes_paused(self) -> Iterator[None]:
        """Meanwhile, jobs wait in their queue."""
        for node in self._daemons[1:]:
            node.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for node in self._daemons[1:]:
                node.process.send_signal(signal.SIGCONT)

    def _address(self) -> str:
        self._ports.append(Port())
        return f"{HOST}:{self._ports[-1]}"

    def _java(self, conf_dir: Path) -> list[str]:
        options = ["-Xmx512m", f"-Djava.io.tmpdir={self.directory}", *self._jvm_options]
        return [str(jdk_tool("java")), *options, "-cp", f"{conf_dir}:{self._jars}/*"]

    def _configure(self, conf_dir: Path, settings: Settings) -> None:
        conf_dir.mkdir(parents=True)
        for name in ("core-site.xml", "hdfs-site.xml"):
            shutil.copy(self.hdfs.conf_dir / name, conf_dir)
        (conf_dir / "log4j.properties").write_text(LOG_SETTINGS.replace("WARN", "INFO"))
        write_site(conf_dir / "yarn-site.xml", settings)
        write_site(conf_dir / "capacity-scheduler.xml", QUEUES)
        options = " ".join(["-Xmx400m", *self._jvm_options])
        write_site(
            conf_dir / "mapred-site.xml",
            {
                "mapreduce.application.classpath": f"{self._jars}/*",
                "mapreduce.jobhistory.address": "",
                "mapreduce.shuffle.port": 0,
                "mapreduce.map.java.opts": options,
                "mapreduce.client.submit.file.replication": 1,
                "yarn.app.mapreduce.am.command-opts": options,
                "yarn.app.mapreduce.am.resource.mb": 512,
                "yarn.app.mapreduce.am.staging-dir": "/user",
                "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 200,
            },
        )

    def _install_client(self, settings: Settings) -> None:
        tools = self.home / "share/hadoop/tools/lib"
        tools.mkdir(parents=True)
        self._jars.mkdir()
        for jar in map(Path, classpath("yarn").split(":")):
            ((tools if jar.name.startswith("hadoop-streaming") else self._jars) / jar.name).symlink_to(jar)
        self._configure(self.home / "etc/hadoop", settings)
        launcher = self.home / "bin/hadoop"
        launcher.parent.mkdir()
        launcher.write_text(LAUNCHER.format(java=shlex.join(self._java(self.home / "etc/hadoop"))))
        launcher.chmod(0o755)

    def _start_daemon(self, name: str, main: str, settings: Settings) -> None:
        self._configure(self.directory / name / "conf", settings)
        # An ApplicationMaster and the shuffle service have no setting for their addresses.
        environment = {
            "PATH": os.environ["PATH"],
            "JAVA_HOME": str(jdk_tool("java").parents[1]),
            "HADOOP_CONF_DIR": str(self.directory / name / "conf"),
            "HADOOP_HOME": str(self.home),
            "LD_PRELOAD": str(self.directory / "loopback.so"),
        }
        command = [*self._java(self.directory / name / "conf"), main]
        self._daemons.append(Daemon(command, self.directory / f"{name}.log", env=environment))
