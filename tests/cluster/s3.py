"""SeaweedFS as an S3 server that checks signatures, all on loopback."""

import json
from pathlib import Path
from typing import Any, Self

from .process import HOST, Daemon, DaemonServer, Port, install

SERVERS = ("master", "volume", "filer", "s3")
PORTS = [f"{server}.port{kind}" for server in SERVERS for kind in ("", ".grpc")]


class S3(DaemonServer):
    """`client` is boto3's. The keys of `reader` may only read."""

    bucket = "lake"
    access_key, secret_key = "LADLETESTKEY", "test/secret+0123456789"
    reader = "LADLEREADKEY", "read/secret+0123456789"

    def __init__(self) -> None:
        super().__init__("s3")
        self._ports = {name: Port() for name in PORTS}
        self.port = self._ports["s3.port"]
        self.endpoint = f"http://{HOST}:{self.port}"

    def start(self) -> Self:
        home = install("s3")
        directory = self.directory
        (directory / "identities.json").write_text(json.dumps({"identities": self._identities()}))
        options = {
            **self._ports,
            "dir": directory,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.telemetry.url": "",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 2048,
            "volume.max": 64,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": directory / "filer.sock",
            "s3": "true",
            "s3.config": directory / "identities.json",
            "s3.domainName": "s3.localhost",
            "s3.localSocket": directory / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [f"{home}/bin/weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        env = {"PATH": "/usr/bin:/bin", "HOME": str(directory), "TMPDIR": str(directory)}
        self.daemon = Daemon(command, directory / "weed.log", env=env)
        self.client = self._connect()
        self.daemon.wait_ready(self._takes_objects, "SeaweedFS")
        return self

    def close(self) -> None:
        super().close()
        # It puts these in /tmp whatever it is told.
        for server in SERVERS:
            Path(f"/tmp/seaweedfs-{server}-grpc-{self._ports[server + '.port.grpc']}.sock").unlink(missing_ok=True)

    def _identities(self) -> list[dict[str, object]]:
        users = {
            "owner": (self.access_key, self.secret_key, ["Admin", "Read", "List", "Write"]),
            "reader": (*self.reader, ["Read", "List"]),
        }
        return [
            {"name": name, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": actions}
            for name, (key, secret, actions) in users.items()
        ]

    def _connect(self) -> Any:
        # Only now is it installed.
        import boto3
        from botocore.config import Config

        config = Config(
            s3={"addressing_style": "path"},
            proxies={},
            defaults_mode="legacy",
            retries={"total_max_attempts": 1},
            request_checksum_calculation="when_required",
        )
        session = boto3.Session(self.access_key, self.secret_key, region_name="us-east-1")
        return session.client("s3", endpoint_url=self.endpoint, config=config)

    def _takes_objects(self) -> bool:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.bucket)
            self.client.put_object(Bucket=self.bucket, Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True
