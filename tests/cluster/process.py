"""Child processes, ports and directories that do not outlive their owner."""

import fcntl
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")
Command = Sequence[str | Path]

HOST = "127.0.0.1"
REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ladle"

# The kernel sends the parent-death signal when the forking *thread* ends, so one thread forks all.
_forker = ThreadPoolExecutor(max_workers=1)


class Port(int):
    """A free loopback port, kept from others for as long as this object lives.

    It is bound but not listening, so a server that sets SO_REUSEADDR can take it, again and again.
    Until one does, connections are refused.
    """

    _socket: socket.socket

    def __new__(cls) -> "Port":
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        port = super().__new__(cls, holder.getsockname()[1])
        port._socket = holder
        return port

    def __del__(self) -> None:
        self._socket.close()


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 120) -> T:
    """Polls until `condition` returns something true, and returns that."""
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        if waited > timeout:
            raise TimeoutError(f"gave up after {timeout} s of waiting for {what}")
        time.sleep(min(0.002 + waited / 10, 0.2))
    return result


def as_user(user: str | None) -> list[str]:
    """The prefix for a command that runs as `user`, or as the current user for None."""
    ids = [f"--reuid={user}", f"--regid={pwd.getpwnam(user).pw_gid}", "--clear-groups"] if user else []
    return ["setpriv", *ids]


def run(command: Command, *, env: Mapping[str, str] | None = None, stdin: str = "", cwd: Path | None = None) -> str:
    """Returns a command's output, or raises with all that it printed."""
    done = subprocess.run(command, env=env, input=stdin, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        words = " ".join(str(word)[:100] for word in command)
        raise RuntimeError(f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(group: str) -> str:
    """Installs a group of scripts/deps, and returns where its Maven or conda part is."""
    command: Command = [REPOSITORY / "scripts/install-deps", "--print", group]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


class Scratch:
    """A temporary directory. If its owner is killed, a later run removes it."""

    PREFIX = "ladle-scratch-"

    def __init__(self, name: str, user: str | None = None) -> None:
        self._sweep()
        self.path = Path(tempfile.mkdtemp(prefix=f"{self.PREFIX}{name}-"))
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        if user:
            shutil.chown(self.path, user)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        os.close(self._lock)

    def _sweep(self) -> None:
        for path in Path(tempfile.gettempdir()).glob(self.PREFIX + "*"):
            with suppress(OSError):
                # A new directory may not be locked yet.
                if time.time() - path.stat().st_mtime < 60:
                    continue
                lock = os.open(path, os.O_RDONLY)
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
                finally:
                    os.close(lock)


class Server(ABC):
    """As a context manager, it is started and closed; closed too if it fails to start."""

    @abstractmethod
    def start(self) -> Self: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()


class Daemon:
    """A server process whose output is appended to `log`. It gets `death_signal` if this process dies."""

    def __init__(
        self,
        command: Command,
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        death_signal: signal.Signals = signal.SIGKILL,
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self.process = _forker.submit(
                lambda: subprocess.Popen(
                    [*as_user(user), f"--pdeathsig={death_signal.name}", *command],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=env,
                    cwd=log.parent,
                    start_new_session=True,
                )
            ).result()
        self.pid = self.process.pid

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_ready(self, ready: Callable[[], object], what: str) -> None:
        """Waits until `ready` returns true and raises no OSError. Fails at once if the server exits."""

        def check() -> object:
            if not self.running:
                raise RuntimeError(f"{what} exited with {self.process.returncode}:\n{self.output()[-6000:]}")
            with suppress(OSError):
                return ready()
            return False

        wait_until(check, f"{what} to start (see {self.log})", timeout=240)

    def stop(self, how: signal.Signals = signal.SIGKILL, timeout: float = 60) -> int:
        """Sends a signal and returns the exit status. A server that outstays `timeout` is killed."""
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        try:
            wait_until(lambda: not self.running, f"process {self.pid} to exit on {how.name}", timeout)
        finally:
            self.process.kill()
        return self.process.wait()


class DaemonServer(Server):
    """A server of one process, whose files are in `directory`. Its start() sets `daemon`."""

    def __init__(self, name: str) -> None:
        self._scratch = Scratch(name)
        self.directory = self._scratch.path
        self.daemon: Daemon | None = None

    def close(self) -> None:
        if self.daemon:
            self.daemon.stop()
        self._scratch.remove()


def listens(port: int) -> bool:
    """For Daemon.wait_ready: raises OSError until the port takes a connection."""
    socket.create_connection((HOST, int(port))).close()
    return True
