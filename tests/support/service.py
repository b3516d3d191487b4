"""A running `ladle serve`, and an HTTP client for it."""

import json as jsonlib
import signal
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import quote, urlencode

from cluster.process import HOST, Daemon, Port, wait_until

from .binary import LADLE, assert_no_report, environment
from .contract import contract

TOKEN = "test-token-0123456789abcdef"


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @cached_property
    def json(self):
        return jsonlib.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    @property
    def content_type(self):
        return self.headers.get_content_type()

    def ok(self, status=200):
        """Asserts the status, and returns the JSON, if there is any."""
        assert self.status == status, f"expected {status}, got {self.status}: {self.body[:3000]!r}"
        return self.json if self.content_type.endswith("json") else None

    def problem(self, status=None):
        """Asserts an error, with this status if one is given, and returns its detail."""
        assert self.status >= 400, f"expected an error, got {self.status}: {self.body[:3000]!r}"
        return self.ok(status or self.status)["detail"]


def _variables(kind, entries):
    """{"shop": URL} or {"shop": {"url": URL, "writable": True}} as environment variables."""
    variables = {}
    for name, settings in (entries or {}).items():
        for key, value in ({"url": settings} if isinstance(settings, str) else settings).items():
            variable = f"LADLE_{kind}_{name}" + ("" if key == "url" else f"_{key}")
            variables[variable.upper()] = jsonlib.dumps(value) if isinstance(value, bool) else value
    return variables


class Service:
    """Runs in `directory`, which also gets its state and its log.

    `connections` and `stores` map names to a URL or to settings, and are passed in the environment.
    `config` is the text of a configuration file. With `token=None` the service makes its own.
    `wrapper` is a command that executes the service, such as prlimit.
    """

    def __init__(
        self, directory, *, connections=None, stores=None, config=None, env=None, args=(), token=TOKEN, wrapper=()
    ):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.state_dir = self.directory / "state"
        self.port = Port()
        self.url = f"http://{HOST}:{self.port}"
        self.token = token
        self.env = {"LADLE_TOKEN": token, **_variables("CONNECTION", connections), **_variables("STORE", stores)}
        self.env.update(env or {})
        self.command = [*wrapper, LADLE, "serve", "--listen", f"{HOST}:{self.port}", "--state-dir", self.state_dir]
        self.command += args
        if config is not None:
            (self.directory / "ladle.ini").write_text(config)
            self.command += ["--config", self.directory / "ladle.ini"]
        self.daemon = None
        self._ended = True

    @property
    def pid(self):
        return self.daemon.pid

    @property
    def log(self):
        """All that the service has printed, over all its starts."""
        return self.daemon.output()

    def start(self):
        """Returns once /healthz answers. Raises RuntimeError, with the log, if the service exits."""
        self.daemon = Daemon(self.command, self.directory / "ladle.log", env=environment(self.env))
        self._ended = False
        try:
            self.daemon.wait_ready(lambda: self.get("/healthz", token=None).status == 200, "ladle serve")
        except RuntimeError:
            # A fault may kill the service on purpose while it starts.
            if not self._ended:
                self._ended = True
                raise
        self.token = self.token or (self.state_dir / "token").read_text().strip()
        return self

    def stop(self):
        """Sends SIGTERM. Fails on an unclean exit, unless kill() caused it, and on a sanitizer's report."""
        ended, self._ended = self._ended, True
        status = 0 if ended else self.daemon.stop(signal.SIGTERM)
        # A kill from another thread closes the sockets before it frees the state directory.
        self.daemon.process.wait(60)
        assert_no_report(self.log)
        assert status == 0, f"ladle serve exited with {status}:\n{self.log[-4000:]}"

    def kill(self):
        """kill -9. Safe to call from a proxy's callback."""
        self._ended = True
        self.daemon.stop(signal.SIGKILL)

    def restart(self):
        """Stops the service if it runs, and starts it with the same port and state, and the current `env`."""
        self.stop()
        return self.start()

    def pause(self):
        """SIGSTOP; returns once every thread has stopped."""
        self.daemon.process.send_signal(signal.SIGSTOP)

        def stopped():
            with suppress(OSError):
                threads = Path(f"/proc/{self.pid}/task").glob("*/stat")
                return all(stat.read_text().rpartition(") ")[2][0] in "TZ" for stat in threads)

        wait_until(stopped, "the service to pause")

    def resume(self):
        self.daemon.process.send_signal(signal.SIGCONT)

    def peak_memory(self):
        """The most resident bytes so far."""
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024

    def request(self, method, path, json=None, *, data=None, params=None, headers=None, token=...):
        """Sends `json`, or `data` (bytes, text, a file or an iterator), and checks the reply against the contract.

        `path` goes out as written, but for spaces and non-ASCII characters. `token=None` sends none.
        """
        path = quote(path, safe="%/?&=:@!$'()*+,;[]")
        if params:
            path += ("&" if "?" in path else "?") + urlencode(params, quote_via=quote)
        token = self.token if token is ... else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        body = data if json is None else jsonlib.dumps(json)
        with closing(HTTPConnection(HOST, int(self.port))) as connection:
            connection.connect()
            # The service may refuse a request without reading all of it.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body.encode() if isinstance(body, str) else body, headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        contract().check(method, path, reply)
        return reply

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.request("PUT", path, json, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def run_import(self, **request):
        """Asserts that the import succeeds, and returns the run."""
        return self._run("/imports", request)

    def run_export(self, **request):
        return self._run("/exports", request)

    def failed_import(self, **request):
        """Asserts that the import is refused or fails, and returns the problem's detail."""
        return self.post("/imports?wait", request).problem()

    def failed_export(self, **request):
        return self.post("/exports?wait", request).problem()

    def start_import(self, **request):
        """Returns the run's path, such as /imports/ID, without waiting."""
        return f"/imports/{self.post('/imports', request).ok(202)['id']}"

    def start_export(self, **request):
        return f"/exports/{self.post('/exports', request).ok(202)['id']}"

    def wait(self, run_path):
        """Returns the run once it has ended, in whatever state."""
        self.get(f"{run_path}?wait")
        return self.get(run_path).ok()

    def _run(self, route, request):
        run = self.post(f"{route}?wait", request).ok()
        assert run["state"] == "succeeded", run
        return run
