"""A store's root directory, seen without Ladle. Paths are relative to that root."""

import io
import json
import os
import posixpath
import shutil
from pathlib import Path

import fastavro


class Lake:
    """What all stores share. `settings` configure a store for it, and `command_env` the command line.

    For the crash sweeps, one that has a proxy gives `settings_through(proxy)` and three patterns: `requests` matches
    every request, `changes` those after which a crash matters, and `publishing` those that must do no harm if late.
    """

    @property
    def command_env(self):
        return {}

    def litter(self, path):
        """What runs have left below a directory that no listing shows."""
        return []

    def midway(self, old, new):
        """What a reader may see of a table of one file, if the change from `old` rows to `new` ones is cut short."""
        return [old, new]

    def list(self, path=""):
        """The sorted names in a directory, hidden ones too."""
        return sorted(self._entries(path))

    def tree(self, path=""):
        """All below a directory, sorted and relative to it. Directories end in a slash."""
        found = []
        for name, is_directory in self._entries(path).items():
            if is_directory:
                found += [f"{name}/{below}" for below in ["", *self.tree(posixpath.join(path, name))]]
            else:
                found.append(name)
        return sorted(found)

    def files(self, path=""):
        """The files below a directory, each with its bytes."""
        return {name: self.read(posixpath.join(path, name)) for name in self.tree(path) if not name.endswith("/")}

    def parts(self, path):
        """The paths of the files that Hadoop would read: those below no name that starts with _ or a dot."""
        visible = (name for name in self.tree(path) if not any(step[:1] in "_." for step in name.split("/")))
        return [posixpath.join(path, name) for name in visible]

    def fetch(self, path, destination):
        """Copies a directory's files to local disk, and returns `destination`."""
        copy = LocalLake(destination)
        for name, data in self.files(path).items():
            copy.write(name, data)
        return copy.root

    def avro_rows(self, path):
        """The records of a directory's Avro files in order, as fastavro reads them."""
        return [row for part in self.parts(path) for row in fastavro.reader(io.BytesIO(self.read(part)))]

    def manifest(self, path):
        return json.loads(self.read(posixpath.join(path, "_manifest.json")))

    def write(self, path, data):
        """Creates or replaces a file from bytes or text, making its parents."""
        self._write(path, data.encode() if isinstance(data, str) else data)


class LocalLake(Lake):
    kind = "local"

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.url = self.root.as_uri()
        self.settings = {"url": self.url}

    def exists(self, path):
        return (self.root / path).exists()

    def read(self, path):
        return (self.root / path).read_bytes()

    def mkdir(self, path):
        (self.root / path).mkdir(parents=True, exist_ok=True)

    def delete(self, path):
        target = self.root / path
        if target.is_dir():
            shutil.rmtree(target)
        else:
            target.unlink()

    def silence(self, staging):
        """Makes it look as if a staging's owner had long been silent."""
        os.utime(self.root / staging, (1, 1))

    def _write(self, path, data):
        self.mkdir(posixpath.dirname(path))
        (self.root / path).write_bytes(data)

    def _entries(self, path):
        return {entry.name: entry.is_dir() for entry in (self.root / path).iterdir()}


class HdfsLake(Lake):
    """Owned by `hdfs.user`, who is no superuser."""

    kind = "hdfs"
    requests = rb"op="
    changes = rb"op=(MKDIRS|RENAME|DELETE|GETFILECHECKSUM&user)"
    publishing = rb"op=RENAME"

    def __init__(self, hdfs, root):
        self.hdfs = hdfs
        self.root = root
        self.url = hdfs.url(root)
        self.settings = {"url": self.url, "user": hdfs.user}
        self.mkdir("")

    def settings_through(self, proxy):
        return {**self.settings, "url": self.hdfs.url(self.root, port=proxy.port)}

    @property
    def command_env(self):
        return {"HADOOP_USER_NAME": self.hdfs.user}

    def midway(self, old, new):
        """Between the two renames of a replace, the target is missing."""
        return [old, new] if new[: len(old)] == old else [old, new, []]

    def silence(self, staging):
        self.call("PUT", staging, "SETTIMES", modificationtime=1000)

    def absolute(self, path):
        return posixpath.normpath(posixpath.join(self.root, path))

    def call(self, method, path, op, **parameters):
        """Any WebHDFS operation, as the owner."""
        return self.hdfs.call(method, self.absolute(path), op, **{"user": self.hdfs.user, **parameters})

    def exists(self, path):
        try:
            return bool(self.call("GET", path, "GETFILESTATUS"))
        except FileNotFoundError:
            return False

    def read(self, path):
        return self.hdfs.read(self.absolute(path))

    def mkdir(self, path):
        self.call("PUT", path, "MKDIRS")

    def delete(self, path):
        self.hdfs.call("DELETE", self.absolute(path), "DELETE", recursive="true")

    def _write(self, path, data):
        self.hdfs.write(self.absolute(path), data, user=self.hdfs.user)

    def _entries(self, path):
        statuses = self.hdfs.call("GET", self.absolute(path), "LISTSTATUS")["FileStatuses"]["FileStatus"]
        return {status["pathSuffix"]: status["type"] == "DIRECTORY" for status in statuses}


def ids(lake, path):
    return sorted(row["id"] for row in lake.avro_rows(path))
