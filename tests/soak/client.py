"""A patient client of a service that may die at any moment, and the count of what it has done."""

import re
import threading
import time
import uuid
from collections import Counter, defaultdict
from http.client import HTTPException

from cluster.process import wait_until

PATIENCE_SECONDS = 240
IN_DOUBT = re.compile(r"The new data (is|may be) committed")
OF_FAULTS = re.compile(
    f"{IN_DOUBT.pattern}|the service died twice|answer to a commit did not arrive"
    "|that held the snapshot are lost|the snapshot is gone"
)


def is_of_a_fault(code, error):
    """Any other error blames the request, the data or the set-up, which are sound."""
    return code in ("unavailable", "cancelled") or OF_FAULTS.search(error)


class Tally:
    def __init__(self):
        self.outcomes = defaultdict(Counter)
        self.errors = Counter()
        self.faults = Counter()
        self.unexplained = []
        self._lock = threading.Lock()

    def add(self, kind, outcome, code=None, error=None):
        with self._lock:
            self.outcomes[kind][outcome] += 1
            if outcome == "failed":
                self.unexplained += [] if is_of_a_fault(code, error) else [f"{kind}, {code}: {error}"]
                self.errors[re.sub(r"\b[\w-]*\d[\w-]*", "N", error.splitlines()[0])[:200]] += 1

    def total(self):
        with self._lock:
            return sum(self.outcomes.values(), Counter())

    def __str__(self):
        columns = sorted(self.total(), reverse=True)
        lines = [f"{'':28}" + "".join(f"{column:>11}" for column in columns)]
        for kind, counts in [*sorted(self.outcomes.items()), ("all", self.total())]:
            lines.append(f"{kind:28}" + "".join(f"{counts[column]:11}" for column in columns))
        for title, counts in (("Faults", sorted(self.faults.items())), ("Errors", self.errors.most_common(40))):
            lines += ["", title, *(f"{count:7} {what}" for what, count in counts)]
        return "\n".join(lines)


class Client:
    """While `calm`, there are no faults: nothing is cancelled, and everything must succeed."""

    def __init__(self, service):
        self.service = service
        self.tally = Tally()
        self.calm = False
        self.kinds_of_runs = set()

    def once(self, method, path, json=None, **options):
        """The reply, or None if the service was away or left before it had answered."""
        try:
            return self.service.request(method, path, json, **options)
        except (OSError, HTTPException):
            return None

    def call(self, method, path, json=None, **options):
        """Repeats the request until it succeeds, or finds nothing."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            reply = self.once(method, path, json, **options)
            if reply and (reply.status < 400 or reply.status == 404):
                return reply
            assert time.monotonic() < deadline, f"{method} {path} keeps failing: {reply and reply.text}"
            if reply:
                self.tally.add("repeated request", "failed", reply.json["code"], reply.json["detail"])
            time.sleep(0.3)

    def run(self, kind, route, request, random):
        """Starts a run, cancels some, and returns it once it has ended."""
        self.kinds_of_runs.add(kind)
        started = self.call("POST", route, request, headers={"Idempotency-Key": str(uuid.uuid4())})
        assert started.status < 400, f"{request}: {started.text}"
        path = f"/{started.json['kind']}s/{started.json['id']}"
        if not self.calm and random.random() < 0.1:
            time.sleep(random.expovariate(10))
            self.once("POST", f"{path}/cancel")
        run = wait_until(lambda: self._ended(path), f"the end of {path}", PATIENCE_SECONDS)
        differs = any("verification" in table for table in run["tables"])
        self.count(kind, "succeeded" if differs else run["state"], run.get("error_code"), run.get("error"))
        return run

    def count(self, kind, outcome, code=None, error=None):
        self.tally.add(kind, outcome, code, error)
        assert outcome == "succeeded" or not self.calm, f"{kind} {outcome} without a fault: {error}"

    def attempt(self, kind, method, path, json=None, **options):
        """Sends a request once, and returns the reply if it succeeded."""
        reply = self.once(method, path, json, **options)
        if reply and reply.status < 400:
            self.count(kind, "succeeded")
            return reply
        problem = reply.json if reply else {"code": "unavailable", "detail": "the service is away"}
        self.count(kind, "failed", problem["code"], problem["detail"])
        return None

    def _ended(self, path):
        reply = self.once("GET", f"{path}?wait=10")
        if not reply:
            return None
        assert reply.status != 404 or "run" in reply.json, f"{path} was acknowledged, and is gone"
        run = reply.json if reply.status == 200 else reply.json.get("run")
        return run if run and run["state"] not in ("queued", "running") else None
