"""What users do. Each activity has targets of its own, and checks them after every step."""

import itertools
import json
import signal
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

from cluster.process import HOST, wait_until
from soak.client import IN_DOUBT, PATIENCE_SECONDS
from soak.reader import CODECS, layout, read
from soak.tables import BUCKETS, FIRST_ROWS, Row
from support.binary import LADLE, assert_no_report, environment
from support.streams import jsonl

_numbers = itertools.count(1)
_formats = itertools.cycle(CODECS)


def difference(found, expected):
    found, expected = Counter(found or []), Counter(expected or [])
    sides = {"extra": found - expected, "missing": expected - found}
    return "; ".join(f"{rows.total()} {side}, as {list(rows)[:3]!s:.600}" for side, rows in sides.items())


def assert_same(found, expected, why):
    same = (found is None) == (expected is None) and Counter(found or []) == Counter(expected or [])
    assert same, f"{why}: {difference(found, expected)}"


class Activity:
    def __init__(self, client, source, lake, random):
        self.client, self.source, self.lake, self.random = client, source, lake, random
        self.name = f"{type(self).__name__.lower()}{next(_numbers)}"
        self.known = {}
        self.in_doubt = set()

    def step(self):
        raise NotImplementedError

    def settle(self):
        """Without faults: works once on each target, which removes what a crash may have left there."""
        self.step()

    def finish(self):
        """Takes away what it has set up in the database."""

    def new_layout(self, partitioned=None):
        partitioned = self.random.random() < 0.3 if partitioned is None else partitioned
        return {**layout(next(_formats), self.random), **({"partition_by": ["bucket"]} if partitioned else {})}

    def reading(self, **fields):
        """An import's request. Some are slow, so that faults and cancels meet them midway."""
        ways = {"parallelism": 3, "verify": True, "direct": True, "max_file_bytes": 32768, "max_rows_per_second": 3000}
        chosen = {name: value for name, value in ways.items() if self.random.random() < 0.25}
        return {"connection": self.source.name, "store": self.lake.kind, **chosen, **fields}

    def note_doubt(self, run, *targets):
        """A run that loses its store while it publishes says so, and leaves the rest to the next."""
        if not run["error"]:
            self.in_doubt.difference_update(targets)
        elif IN_DOUBT.search(run["error"]):
            self.in_doubt.update(targets)

    def publish(self, kind, route, request, *targets):
        """Runs an import. Returns the targets' former rows if it succeeds; if not, they must be as they were."""
        run = self.client.run(kind, route, request, self.random)
        self.last_run = run
        self.note_doubt(run, *targets)
        if self.in_doubt.intersection(targets):
            return None
        old = {target: self.known.get(target) for target in targets}
        self.known.update({target: read(self.lake, target) for target in targets})
        if run["state"] == "succeeded":
            return old
        for target in targets:
            assert_same(self.known[target], old[target], f"{target} was changed by {run}")
        return None

    def assert_one_moment(self, rows_by_table, since, bucket=None):
        """The rows must be those of one version of the tables, which is no older than `since`."""
        moments = []
        for table, rows in rows_by_table.items():
            moments.append(self.source.versions(table, rows, since, bucket))
            assert moments[-1], (
                f"{self.name} has no version of {table} from {since} on, and of the earlier ones"
                f" {self.source.versions(table, rows, 0, bucket)}: {difference(rows, self.source.present_rows(table))}"
            )
        assert set.intersection(*moments), f"{self.name} has tables of different moments: {moments}"

    def load(self, target):
        """Replaces `target` with the orders, and says whether it has any."""
        since = self.source.version
        request = self.reading(table="orders", target_dir=target, mode="replace", **self.new_layout())
        if self.publish("import replace", "/imports", request, target):
            self.assert_one_moment({"orders": self.known[target]}, since)
        return target not in self.in_doubt and self.known[target] is not None


class Imports(Activity):
    """Two tables at once, in every mode."""

    tables = ("orders", "items")

    def __init__(self, *given):
        super().__init__(*given)
        self.layout = None
        self.modes = itertools.cycle(["create", "replace_partitions", "append", "replace", "append"])

    def step(self):
        mode = "replace" if self.in_doubt else next(self.modes) if self.layout else "create"
        targets = {table: f"{self.name}/{table}" for table in self.tables}
        if mode == "create" and self.layout:
            for target in targets.values():
                assert self.client.call("DELETE", f"/files/{target}?store={self.lake.kind}").status in (204, 404)
            self.known, self.layout = {}, None
        chosen = self.new_layout(mode == "create") if mode in ("create", "replace") else self.layout
        bucket = None if mode in ("create", "replace") else self.random.randrange(BUCKETS)
        mode = "append" if mode == "replace_partitions" and "partition_by" not in chosen else mode
        request = self.reading(tables=self.tables, warehouse_dir=self.name, mode=mode, **chosen)
        request["where"] = None if bucket is None else f"bucket = {bucket}"
        since = self.source.version
        if not (old := self.publish(f"import {mode}", "/imports", request, *targets.values())):
            return
        self.layout = chosen
        added = {}
        for table, target in targets.items():
            kept = Counter(row for row in old[target] or [] if mode == "append" or bucket not in (None, row.bucket))
            found = Counter(self.known[target])
            assert kept <= found, f"{target} lost rows in {self.last_run}"
            added[table] = list((found - kept).elements())
        self.assert_one_moment(added, since, bucket)


class Conversions(Activity):
    def step(self):
        source, target = f"{self.name}/from", f"{self.name}/to"
        if not self.load(source):
            return
        request = {"store": self.lake.kind, "source": source, "target_dir": target, "mode": "replace"}
        # A source's partition comes last among the columns.
        request |= {"columns": [*Row._fields, "changed"], **self.new_layout()}
        if self.publish("conversion", "/imports", request, target):
            assert_same(self.known[target], self.known[source], f"{target} differs from its source")


class Exports(Activity):
    """Into a table without a key, where a row that is loaded twice shows."""

    def __init__(self, *given):
        super().__init__(*given)
        self.source.create(self.name)
        self.rows = []
        self.modes = itertools.cycle(["insert", "update", "upsert", "replace"])

    def step(self):
        if not self.load(self.name):
            return
        mode = next(self.modes)
        files = {row.id: row for row in self.known[self.name]}
        updated = [files.get(row.id, row) for row in self.rows]
        new = {
            "insert": [*self.rows, *files.values()],
            "update": updated,
            "upsert": [*updated, *(files[key] for key in files.keys() - {row.id for row in self.rows})],
            "replace": list(files.values()),
        }[mode]
        pair = {"connection": self.source.name, "table": self.name, "store": self.lake.kind, "source": self.name}
        request = {**pair, "mode": mode, "key": ["id"] if mode in ("update", "upsert") else None}
        run = self.client.run(f"export {mode}", "/exports", request, self.random)
        old, self.rows = self.rows, self.source.read(self.name)
        assert_same(self.rows, new if run["state"] == "succeeded" else old, f"the table after {run}")

        run = self.client.run("verification", "/verifications", pair, self.random)
        equal = Counter(self.rows) == Counter(files.values())
        for table in run["tables"]:
            assert "verification" not in table or table["verification"]["equal"] == equal, run


class Refreshes(Activity):
    """A saved job."""

    def __init__(self, *given, method):
        super().__init__(*given)
        self.method = method
        self.table = {"append": "events", "lastmodified": "accounts", "trigger": "items"}.get(method, "orders")
        self.place = {"connection": self.source.name, "table": self.table}
        if method == "trigger":
            self.client.call("POST", "/triggers/install", self.place).ok()
        incremental = {"method": method, "column": {"append": "id", "lastmodified": "changed"}.get(method)}
        request = {**self.place, "store": self.lake.kind, "target_dir": self.name, "incremental": incremental}
        self.client.call("PUT", f"/jobs/{self.name}", {"import": {**request, **self.new_layout()}}).ok(201)

    def step(self):
        since = self.source.version
        if self.publish(f"refresh {self.method}", f"/jobs/{self.name}/runs", None, self.name):
            self.assert_one_moment({self.table: self.known[self.name]}, since)

    def finish(self):
        self.client.call("DELETE", f"/jobs/{self.name}").ok(204)
        if self.method == "trigger":
            self.client.call("POST", "/triggers/remove", self.place).ok()


class Capture(Activity):
    """A continuous job, which is paused only to be read."""

    tables = ("accounts", "orders")

    def __init__(self, *given):
        super().__init__(*given)
        self.route = f"/jobs/{self.name}"
        request = {"connection": self.source.name, "store": self.lake.kind, "tables": self.tables}
        request |= {"warehouse_dir": self.name, "incremental": {"method": "log"}, **self.new_layout()}
        job = {"import": request, "schedule": {"continuous": True, "flush_seconds": 4}, "paused": True}
        self.client.call("PUT", self.route, job).ok(201)
        self.counted = set()
        self.since = self.source.version

    def step(self):
        self._check()
        self.client.call("POST", f"{self.route}/resume").ok()

    def settle(self):
        self._check()
        self.client.run("capture", f"{self.route}/runs", None, self.random)
        self._check()

    def finish(self):
        self.client.call("DELETE", self.route).ok(204)

    def _check(self):
        self.client.call("POST", f"{self.route}/pause").ok()
        [runs] = wait_until(self._ended_runs, f"the runs of {self.name} to end", PATIENCE_SECONDS)
        new = [run for run in runs if run["id"] not in self.counted]
        self.counted = {run["id"] for run in runs}
        for run in new:
            self.client.tally.add("continuous capture", run["state"], run["error_code"], run["error"])
        for run in reversed(new):
            self.note_doubt(run, self.name)
        if self.in_doubt:
            return
        found = {table: read(self.lake, f"{self.name}/{table}") for table in self.tables}
        if any(run["state"] == "succeeded" for run in new):
            self.assert_one_moment(found, self.since)
        else:
            assert found == (self.known or dict.fromkeys(self.tables)), f"{self.name} was changed by {new}"
        self.known, self.since = found, self.source.version

    def _ended_runs(self):
        runs = self.client.call("GET", self.route).ok()["runs"]
        if all(run["state"] not in ("queued", "running") for run in runs):
            return [runs]
        time.sleep(0.2)
        return None


class Streams(Activity):
    """Three senders at once, who send a batch until it is acknowledged. Every tenth step begins a new stream."""

    def __init__(self, *given):
        super().__init__(*given)
        self.route = f"/streams/{self.name}"
        self.steps = 0
        self.sent = []

    def step(self):
        if self.steps % 10 == 0:
            self._renew()
        self.steps += 1
        with ThreadPoolExecutor(3) as senders:
            list(senders.map(self._send, range(3), [self._batch() for _ in range(3)]))
        if self.steps % 3 == 0:
            self._check()

    def settle(self):
        self.step()
        self._check()

    def _renew(self):
        if self.steps:
            self._check()
            for path in (self.route, f"/files/{self.name}?store={self.lake.kind}"):
                assert self.client.call("DELETE", path).status in (204, 404)
        self.sent = []
        columns = {"id": "int64", "bucket": "int32", "version": "int32", "amount": "decimal(12,2)", "note": "string"}
        definition = {"store": self.lake.kind, "columns": columns, "roll_seconds": 1}
        definition |= layout(self.random.choice(["avro", "parquet", "orc", "jsonl", "csv"]), self.random)
        definition["partition_by"] = self.random.choice([["bucket"], False])
        assert self.client.call("PUT", self.route, definition).status in (200, 201)

    def _batch(self):
        numbers = range(len(self.sent), len(self.sent) + self.random.randint(1, 200))
        self.sent += [Row(n, n % BUCKETS, self.steps, Decimal(n).scaleb(-2), f"é, {n}") for n in numbers]
        return jsonl({**row._asdict(), "amount": str(row.amount)} for row in self.sent[numbers.start :])

    def _send(self, sender, body):
        keyed = {"headers": {"Idempotency-Key": f"{self.steps}"}}
        options = {"params": {"sender": f"s{sender}", "sequence": self.steps}} if sender else keyed
        self.client.call("POST", f"{self.route}/records", data=body, **options).ok()
        self.client.count("stream batch", "succeeded")
        if sender == self.steps % 3:
            assert self.client.call("POST", f"{self.route}/records", data=body, **options).ok()["repeated"]

    def _check(self):
        self.client.call("POST", f"{self.route}/flush").ok()
        assert_same(read(self.lake, self.name), self.sent, f"the stream {self.name}")


class Queries(Activity):
    """A script that must take effect whole or not at all, and the routes that only look."""

    def __init__(self, *given):
        super().__init__(*given)
        self.source.database.execute(f"CREATE TABLE {self.name} (script int)")
        self.scripts = 0

    def step(self):
        self.scripts += 1
        connection = {"connection": self.source.name}
        script = f"INSERT INTO {self.name} VALUES ({self.scripts});" * 2
        done = self.client.attempt("query", "POST", "/queries", {**connection, "sql": script})
        [[count]] = self.source.query(f"SELECT count(*) FROM {self.name} WHERE script = {self.scripts}")
        assert count == 2 or (count == 0 and not done), f"script {self.scripts} left {count} rows"

        since = self.source.version
        select = {**connection, "sql": f"SELECT {', '.join(Row._fields)} FROM orders WHERE bucket = 0"}
        if reply := self.client.attempt("query", "POST", "/queries", {**select, "max_rows": 10 * FIRST_ROWS}):
            rows = [Row(*row[:3], Decimal(row[3]), row[4]) for row in reply.json["rows"]]
            self.assert_one_moment({"orders": rows}, since, bucket=0)
        path = self.random.choice(["/tables/orders?preview=5&", "/tables?", "/databases?"])
        self.client.attempt("look", "GET", f"{path}connection={self.source.name}")
        self.client.attempt("look", "GET", self.random.choice(["/metrics", "/streams", "/captures", "/imports"]))


class Leavers(Activity):
    """Clients that leave in the middle: of the events, of an upload and of a query."""

    def step(self):
        service = self.client.service
        query = json.dumps({"connection": self.source.name, "sql": f"SELECT {self.source.sleep}(10)"})
        for start, length, body in (
            ("GET /events", 0, ""),
            (f"PUT /files/{self.name}?store={self.lake.kind}", 900_000, "x" * 300_000),
            ("POST /queries", len(query), query),
        ):
            head = f"Host: {HOST}\r\nAuthorization: Bearer {service.token}\r\nContent-Length: {length}"
            with suppress(OSError), socket.create_connection((HOST, int(service.port))) as connection:
                connection.sendall(f"{start} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
                time.sleep(self.random.uniform(0, 0.4))
                self.client.count("client that leaves", "succeeded")
        assert not self.lake.exists(self.name), "a part of an upload was published"


class Uploads(Activity):
    def __init__(self, *given):
        super().__init__(*given)
        self.possible = [None]

    def step(self):
        path = f"{self.name}/file.bin"
        route = f"/files/{path}?store={self.lake.kind}"
        data = self.random.randbytes(self.random.choice([0, 100, 100_000, 2_000_000]))
        done = self.client.attempt("upload", "PUT", route, data=data)
        # With no reply, an upload may still arrive.
        self.possible = [data] if done else [*self.possible, data]
        assert (self.lake.read(path) if self.lake.exists(path) else None) in self.possible, f"{path} is torn"
        if done and (reply := self.client.attempt("download", "GET", route)):
            assert reply.body == data, f"{path} was downloaded wrongly"


class Commands(Activity):
    """The command line, in a process of its own, which is now and then interrupted or killed."""

    def step(self):
        since = self.source.version
        words = ["import", "--connection", self.source.name, "--store", self.lake.kind, "--table", "orders"]
        words += ["--target-dir", self.name, "--delete-target-dir", "-m", self.random.choice("13")]
        words.append(self.random.choice(["--as-avrodatafile", "--as-parquetfile", "--as-orcfile"]))
        ending = None if self.client.calm else self.random.choice([None] * 4 + [signal.SIGINT, signal.SIGKILL])
        service = self.client.service
        options = {"env": environment(service.env), "cwd": service.directory, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([LADLE, *words], stdout=subprocess.PIPE, **options) as process:
            if ending:
                time.sleep(self.random.uniform(0.05, 0.8))
                process.send_signal(ending)
            try:
                output = process.communicate(timeout=PATIENCE_SECONDS)[0]
            finally:
                process.kill()
        assert_no_report(output)
        assert process.returncode in (0, 1, ending and -ending), output
        outcome = {0: "succeeded", 1: "failed"}.get(process.returncode, "cancelled")
        self.client.count("command line", outcome, "unavailable", output.strip().rpartition("\n")[2])
        if outcome == "succeeded":
            self.known[self.name] = read(self.lake, self.name)
            self.assert_one_moment({"orders": self.known[self.name]}, since)
        elif ending or IN_DOUBT.search(output):
            # It may have ended in the middle of publishing, or just after.
            self.known.clear()
        elif self.known:
            assert_same(read(self.lake, self.name), self.known[self.name], f"{self.name} after {output}")
