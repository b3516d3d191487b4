"""The benchmark's directories in a bucket."""

from pathlib import Path

from cluster.s3 import S3


class Bucket:
    def __init__(self, server: S3) -> None:
        self._client, self._name, self._endpoint = server.client, server.bucket, server.endpoint
        # The first write makes the bucket's volumes, and the server fails others meanwhile.
        self._client.put_object(Bucket=self._name, Key="first", Body=b"first")
        self.curl_options = [
            *("--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{server.access_key}:{server.secret_key}"),
            *("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
        ]
        self.settings = {
            "LADLE_STORE_LAKE": f"s3://{server.bucket}",
            "LADLE_STORE_LAKE_ENDPOINT": server.endpoint,
            "LADLE_STORE_LAKE_ACCESS_KEY_ID": server.access_key,
            "LADLE_STORE_LAKE_SECRET_ACCESS_KEY": server.secret_key,
        }

    def url(self, path: str) -> str:
        return f"{self._endpoint}/{self._name}/{path}"

    def keys(self, path: str) -> list[str]:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=f"{path}/")
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def remove(self, path: str) -> None:
        for key in self.keys(path):
            self._client.delete_object(Bucket=self._name, Key=key)

    def download(self, path: str, directory: Path) -> None:
        for key in self.keys(path):
            self._client.download_file(self._name, key, str(directory / Path(key).name))
