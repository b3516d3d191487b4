"""A real HttpFS server in front of an HDFS."""

import os
from typing import Self
from urllib.parse import quote

from .hdfs import LOG_SETTINGS, Hdfs, http, write_site
from .java import QUICK_START, classpath, jdk_tool
from .process import HOST, Daemon, DaemonServer, Port

SERVER = "org.apache.hadoop.fs.http.server.HttpFSServerWebServer"


class Httpfs(DaemonServer):
    def __init__(self, hdfs: Hdfs) -> None:
        super().__init__("httpfs")
        self.hdfs = hdfs
        self.port = Port()

    def start(self) -> Self:
        home = self.directory
        for name in ("log4j.properties", "httpfs-log4j.properties"):
            (home / name).write_text(LOG_SETTINGS)
        (home / "httpfs-signature.secret").write_text("only for tests")
        settings = {"http.hostname": HOST, "http.port": self.port, "hadoop.config.dir": self.hdfs.conf_dir}
        write_site(home / "httpfs-site.xml", {f"httpfs.{key}": value for key, value in settings.items()})
        options = [f"-Dhttpfs.{name}.dir={home}" for name in ("home", "config", "log", "temp")]
        options += ["-Xmx256m", "--add-opens=java.base/java.lang=ALL-UNNAMED", f"-Djava.io.tmpdir={home}"]
        command = [str(jdk_tool("java")), *QUICK_START, *options, "-cp", f"{home}:{classpath('httpfs')}", SERVER]
        env = {**os.environ, "HADOOP_USER_NAME": self.hdfs.impersonator}
        self.daemon = Daemon(command, home / "httpfs.log", env=env)
        root = f"http://{HOST}:{self.port}/webhdfs/v1/?op=GETFILESTATUS&user.name={self.hdfs.user}"
        self.daemon.wait_ready(lambda: http("GET", root, None)[0] == 200, "HttpFS")
        return self

    def url(self, path: str = "/") -> str:
        return f"webhdfs://{HOST}:{self.port}{quote(path)}"
