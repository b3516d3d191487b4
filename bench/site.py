"""The servers and directories that the cases share. Each starts when it is first needed."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from cluster.hbase import Hbase
from cluster.hdfs import Hdfs
from cluster.hive import Hive
from cluster.mysql import MariaDb
from cluster.postgres import Postgres
from cluster.process import HOST, Scratch, run
from cluster.s3 import S3
from cluster.spark import Spark
from cluster.sqoop import Sqoop
from cluster.yarn import Yarn

from .cases import CONNECTIONS
from .data import Data, Table
from .measure import Usage, measure_process
from .s3 import Bucket
from .service import CURL, Service, serving
from .verify import data_files, digest

_Server = TypeVar("_Server", Postgres, MariaDb)

_THROUGHPUT_JVM = ["-XX:+UseParallelGC"]


class WrongOutput(RuntimeError):
    pass


class Site:
    """A store is "local", "hdfs" or "s3", and a path is relative to its root."""

    def __init__(self, stack: ExitStack, rows: int) -> None:
        self._stack = stack
        self.data = Data(stack, rows)
        scratch = Scratch("bench")
        stack.callback(scratch.remove)
        self.directory = scratch.path
        self.lake = self.directory / "lake"
        self.lake.mkdir()

    def keep(self, server: _Server) -> _Server:
        """Starts a server that lasts as long as the site."""
        return self._stack.enter_context(server)

    @cached_property
    def hdfs(self) -> Hdfs:
        return self._stack.enter_context(Hdfs(jvm_options=_THROUGHPUT_JVM))

    @cached_property
    def yarn(self) -> Yarn:
        return self._stack.enter_context(Yarn(self.hdfs))

    @cached_property
    def bucket(self) -> Bucket:
        return Bucket(self._stack.enter_context(S3()))

    @cached_property
    def sqoop(self) -> Sqoop:
        return Sqoop(self.directory / "sqoop", self.hdfs, jvm_options=_THROUGHPUT_JVM, tasks=CONNECTIONS)

    @cached_property
    def spark(self) -> Spark:
        settings = {
            "spark.master": f"local[{CONNECTIONS}]",
            "spark.driver.memory": "2g",
            "spark.driver.extraJavaOptions": " ".join([*_THROUGHPUT_JVM, f"-DHADOOP_USER_NAME={Hdfs.user}"]),
            "spark.sql.codegen.wholeStage": "true",
            "spark.hadoop.dfs.replication": "1",
        }
        return self._stack.enter_context(Spark(settings))

    @cached_property
    def mariadb(self) -> MariaDb:
        return self._stack.enter_context(MariaDb({"innodb-buffer-pool-size": "1G", "innodb-log-file-size": "1G"}))

    @cached_property
    def hbase(self) -> Hbase:
        return self._stack.enter_context(Hbase(jvm_options=_THROUGHPUT_JVM))

    @cached_property
    def hive(self) -> Hive:
        return self._stack.enter_context(Hive())

    def hdfs_path(self, path: str) -> str:
        return f"/user/{Hdfs.user}/{path}"

    def hadoop_url(self, store: str, path: str) -> str:
        return self.hdfs.rpc_url + self.hdfs_path(path) if store == "hdfs" else (self.lake / path).as_uri()

    def exists(self, store: str, path: str) -> bool:
        if store == "local":
            return (self.lake / path).exists()
        if store == "s3":
            return bool(self.bucket.keys(path))
        try:
            return bool(self.hdfs.call("GET", self.hdfs_path(path), "GETFILESTATUS"))
        except FileNotFoundError:
            return False

    def remove(self, store: str, path: str) -> None:
        if store == "hdfs":
            self.hdfs.call("DELETE", self.hdfs_path(path), "DELETE", recursive="true")
        elif store == "s3":
            self.bucket.remove(path)
        else:
            shutil.rmtree(self.lake / path, ignore_errors=True)

    def settings(self, store: str, url: str, hdfs_port: int | None = None) -> dict[str, str]:
        """The environment that gives Ladle the connection `db` and the store `lake`."""
        settings = {"LADLE_CONNECTION_DB": url, "LADLE_CONNECTION_DB_WRITABLE": "true"}
        if store == "hdfs":
            root = self.hdfs.url(self.hdfs_path(""), port=hdfs_port)
            return settings | {"LADLE_STORE_LAKE": root, "LADLE_STORE_LAKE_USER": Hdfs.user}
        return settings | (self.bucket.settings if store == "s3" else {"LADLE_STORE_LAKE": self.lake.as_uri()})

    @contextmanager
    def service(
        self,
        store: str,
        database: str = "whole",
        state: Path | None = None,
        url: str = "",
        environment: Mapping[str, str] | None = None,
    ) -> Iterator[Service]:
        settings = {**(environment or {}), **self.settings(store, url or self.data.postgres.url(database))}
        with serving(state or self.directory / "state", settings) as service:
            yield service

    def call_ladle(
        self, route: str, *curl_args: str | Path, store: str, database: str = "whole", url: str = ""
    ) -> Usage:
        """Starts a service, so that its peak memory is this call's, and measures one call."""
        with self.service(store, database, url=url) as service:
            return measure_process(service.pid, lambda: service.curl(route, *curl_args))

    def check_files(self, table: Table, file_format: str, store: str, path: str) -> int:
        """Raises unless a directory holds the table's rows. Returns its bytes."""
        with self.local_copy(store, path) as directory:
            files = data_files(directory)
            rows, row_hash = digest(files, file_format, table.columns)
            if (rows, row_hash) != (table.rows, table.hash):
                raise WrongOutput(f"the {rows} rows in {path} differ from the {table.rows} of {table.name}")
            return sum(file.stat().st_size for file in files)

    @contextmanager
    def local_copy(self, store: str, path: str) -> Iterator[Path]:
        if store == "local":
            yield self.lake / path
            return
        copy = self.directory / "copy"
        copy.mkdir()
        try:
            if store == "s3":
                self.bucket.download(path, copy)
                yield copy
                return
            for status in self.hdfs.call("GET", self.hdfs_path(path), "LISTSTATUS")["FileStatuses"]["FileStatus"]:
                name = status["pathSuffix"]
                if status["type"] == "FILE":
                    run([*CURL, "-L", "-o", copy / name, self.webhdfs_url(f"{path}/{name}", "OPEN")])
            yield copy
        finally:
            shutil.rmtree(copy)

    def webhdfs_url(self, path: str, op: str, port: int | None = None) -> str:
        root = f"http://{HOST}:{port or self.hdfs.http_port}/webhdfs/v1"
        return f"{root}{self.hdfs_path(path)}?op={op}&user.name={Hdfs.user}"
