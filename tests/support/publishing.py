"""What the tests of publishing share."""

import io
import itertools
import json
from contextlib import suppress
from http.client import HTTPException

import fastavro

MODES = ["create", "replace", "append"]


def put(service, value, mode="create", target="t", **more):
    return service.run_import(query=f"SELECT {value} AS k", target_dir=target, mode=mode, **more)


def keys(lake, target="t"):
    return [row["k"] for row in lake.avro_rows(target)]


class Scene:
    """Each run writes its own label to every table, so the labels in a target tell its history."""

    def __init__(self, db, lake, mode, tables="ab"):
        self.lake, self.mode, self.tables = lake, mode, tables
        self.old = [] if mode == "create" else ["old"]
        self.new = ["old", "new"] if mode == "append" else ["new"]
        self._numbers = itertools.count()
        self._old_files = None
        for table in tables:
            db.execute(f"CREATE TABLE {table} AS SELECT unnest(ARRAY['old', 'new', 'rival']) AS label")

    def request(self, label="new", mode=None):
        return {
            "tables": list(self.tables),
            "where": f"label = '{label}'",
            "warehouse_dir": self.directory,
            "mode": mode or self.mode,
        }

    def reset(self, service):
        """Moves to a fresh directory that holds the old data."""
        self.directory = f"w{next(self._numbers)}"
        self.lake.mkdir(self.directory)
        if self.old and not self._old_files:
            service.run_import(**self.request("old", "create"))
            files = self.lake.files(self.directory)
            self._old_files = {name: data for name, data in files.items() if name.endswith((".avro", ".json"))}
            self.reset(service)
        elif self.old:
            for name, data in self._old_files.items():
                self.lake.write(f"{self.directory}/{name}", data)

    def visible(self, table):
        path = f"{self.directory}/{table}"
        return [row["label"] for row in self.lake.avro_rows(path)] if self.lake.exists(path) else []

    def settled(self):
        """The labels, once it is checked that all tables have the same, match their manifests and have no litter."""
        present = self.lake.list(self.directory)
        assert present in ([], list(self.tables))
        assert self.lake.litter(self.directory) == []
        histories = {()} if not present else set()
        for table in present:
            path = f"{self.directory}/{table}"
            parts = [name for name in self.lake.list(path) if not name.startswith("_")]
            assert [file["name"] for file in json.loads(self.lake.read(f"{path}/_manifest.json"))["files"]] == parts
            readers = (fastavro.reader(io.BytesIO(self.lake.read(f"{path}/{name}"))) for name in parts)
            histories.add(tuple(row["label"] for reader in readers for row in reader))
        (history,) = histories
        return list(history)

    def expire_heartbeats(self):
        for control in self.lake.list(self.directory):
            for name in self.lake.list(f"{self.directory}/{control}") if control.startswith(".") else []:
                self.lake.silence(f"{self.directory}/{control}/{name}")

    def start(self, service):
        """Starts the run, of which a fault may leave no word. It is the service's latest."""
        with suppress(OSError, HTTPException):
            service.post("/imports", self.request())

    def overtake(self, paused, rival, resume):
        """Lets the rival append while the other is paused, and checks that both runs tell the truth."""
        self.expire_heartbeats()
        rival.run_import(**self.request("rival", "append"))
        resume()
        state = outcome(paused)
        # A run that had no staging yet goes after the rival.
        late = {"create": None, "replace": ["new"], "append": ["old", "rival", "new"]}[self.mode]
        assert self.settled() in ([[*self.new, "rival"], late] if state == "succeeded" else [[*self.old, "rival"]])
        return state


def outcome(service):
    (run,) = service.get("/imports?limit=1").ok()["imports"]
    return service.wait(f"/imports/{run['id']}")["state"]
