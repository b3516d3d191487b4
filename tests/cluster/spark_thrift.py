"""Spark's Thrift Server in local mode, from the jars of PySpark, with its metastore in Derby."""

import importlib.util
import os
from pathlib import Path
from typing import Self

from .java import jdk_tool
from .process import HOST, Daemon, DaemonServer, Port, install, listens
from .spark import DEFAULTS


class SparkThrift(DaemonServer):
    """It speaks HiveServer2's binary transport at `url`, in a zone that is not UTC."""

    user = "ladle"

    def __init__(self) -> None:
        install("spark")
        importlib.invalidate_caches()
        self.port = Port()
        self.url = f"hive2://{self.user}@{HOST}:{self.port}/default"
        super().__init__("spark-thrift")

    def start(self) -> Self:
        package = importlib.util.find_spec("pyspark")
        assert package and package.origin
        home = Path(package.origin).parent
        zone = "America/Los_Angeles"
        settings = {
            **DEFAULTS,
            "spark.driver.defaultJavaOptions": f"-Djava.io.tmpdir={self.directory} -Dderby.system.durability=test "
            f"-Dderby.system.home={self.directory}",
            "spark.sql.caseSensitive": "false",
            "spark.sql.session.timeZone": zone,
            "spark.sql.warehouse.dir": self.directory / "warehouse",
            "spark.hadoop.hive.exec.scratchdir": self.directory / "scratch",
            "spark.hive.server2.thrift.bind.host": HOST,
            "spark.hive.server2.thrift.port": self.port,
            "spark.hive.server2.enable.doAs": "false",
        }
        command = [f"{home}/bin/spark-submit", *(f"--conf={name}={value}" for name, value in settings.items())]
        command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
        places = {"SPARK_HOME": str(home), "JAVA_HOME": str(jdk_tool("java").parents[1]), "SPARK_LOCAL_IP": HOST}
        self.daemon = Daemon(command, self.directory / "server.log", env={**os.environ, **places, "TZ": zone})
        self.daemon.wait_ready(lambda: listens(self.port), "Spark's Thrift Server")
        return self
