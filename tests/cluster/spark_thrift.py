"""Spark's Thrift Server in local mode, from the jars of PySpark, with its metastore in Derby."""

import importlib.util
import os
import socket
from pathlib import Path
from typing import Self

from .java import jdk_tool
from .process import HOST, Daemon, Port, Scratch, Server, install
from .spark import DEFAULTS


class SparkThrift(Server):
    """It speaks HiveServer2's binary transport at `url`, in a zone that is not UTC."""

    user = "ladle"

    def __init__(self) -> None:
        install("spark")
        importlib.invalidate_caches()
        self.port = Port()
        self.url = f"hive2://{self.user}@{HOST}:{self.port}/default"
        self._scratch = Scratch("spark-thrift")
        self.directory = self._scratch.path
        self.daemon: Daemon | None = None

    def start(self) -> Self:
        package = importlib.util.find_spec("pyspark")
        assert package and package.origin
        home = Path(package.origin).parent
        settings = {
            **DEFAULTS,
            "spark.driver.defaultJavaOptions": f"-Djava.io.tmpdir={self.directory} -Dderby.system.durability=test "
            f"-Dderby.system.home={self.directory}",
            "spark.sql.caseSensitive": "false",
            "spark.sql.session.timeZone": "America/Los_Angeles",
            "spark.sql.warehouse.dir": self.directory / "warehouse",
            "spark.hadoop.hive.exec.scratchdir": self.directory / "scratch",
            "spark.hive.server2.thrift.bind.host": HOST,
            "spark.hive.server2.thrift.port": self.port,
            "spark.hive.server2.enable.doAs": "false",
        }
        command = [f"{home}/bin/spark-submit", *(f"--conf={name}={value}" for name, value in settings.items())]
        command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
        places = {"SPARK_HOME": str(home), "JAVA_HOME": str(jdk_tool("java").parents[1]), "SPARK_LOCAL_IP": HOST}
        self.daemon = Daemon(command, self.directory / "server.log", env={**os.environ, **places})
        self.daemon.wait_ready(self._listens, "Spark's Thrift Server")
        return self

    def close(self) -> None:
        if self.daemon:
            self.daemon.stop()
        self._scratch.remove()

    def _listens(self) -> bool:
        socket.create_connection((HOST, int(self.port))).close()
        return True
