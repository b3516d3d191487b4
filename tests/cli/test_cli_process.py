"""Terminals, signals and secrets."""

import contextlib
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from cluster.process import HOST

ROWS = 300_000


class Terminal:
    """A command whose controlling terminal is a pty."""

    def __init__(self, command, *args):
        self.keyboard, screen = os.openpty()
        self.process = command.start(
            *args,
            **dict.fromkeys(["stdin", "stdout", "stderr"], screen),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )
        os.close(screen)
        self.shown = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def _read(self):
        assert select.select([self.keyboard], [], [], 120)[0], self.shown
        self.shown += os.read(self.keyboard, 4096).decode()

    def expect(self, pattern):
        while not re.search(pattern, self.shown):
            self._read()

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def wait(self):
        with contextlib.suppress(OSError):
            while True:
                self._read()
        return self.process.wait()


@pytest.fixture
def stall(ladle, db, db_proxy):
    """Holds the import of the table `big` halfway."""
    db.execute(f"CREATE TABLE big AS SELECT i FROM generate_series(1, {ROWS}) i; ANALYZE big")
    ladle.connect[1] = f"jdbc:postgresql://{HOST}:{db_proxy.port}/{db.name}"
    return db_proxy.stall(rb"COPY", received=2_000_000)


IMPORT = ("import", "--table", "big", "-m", 1)
BAR = r"\[#+\.+\] +\d+% +\d+ rows +\d+ rows/s +\d+:\d\d left"


@pytest.mark.concurrent
def test_progress_bar_and_summary(ladle, stall, lake):
    with Terminal(ladle, *IMPORT) as terminal:
        terminal.expect(BAR)
        stall.release()
        assert terminal.wait() == 0
    last_screen = terminal.shown.rpartition("\r\x1b[K")[2]
    assert last_screen.startswith(f"Imported {ROWS} rows of ") and str(lake.root / "big") in last_screen


@pytest.mark.concurrent
def test_ctrl_c_cancels_and_cleans_up(ladle, stall, lake):
    with Terminal(ladle, *IMPORT) as terminal:
        terminal.expect(BAR)
        assert lake.list()
        terminal.type("\x03")
        assert terminal.wait() == -signal.SIGINT
    assert "cancelled" in terminal.shown and lake.list() == []


def test_ctrl_c_rolls_eval_back(ladle, db):
    db.execute("CREATE TABLE t AS SELECT 1")
    with Terminal(ladle, "eval", "-e", "DELETE FROM t; SELECT pg_sleep(600)") as terminal:
        sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
        db.wait_for(sleepers)
        terminal.type("\x03")
        assert terminal.wait() == -signal.SIGINT
    db.wait_for(f"SELECT ({sleepers}) = 0")
    assert db.value("SELECT count(*) FROM t") == 1


def test_the_next_run_cleans_up_after_kill_9(ladle, stall, any_lake, db_proxy):
    flags = (*IMPORT, "--warehouse-dir", any_lake.url)
    ladle.env.update(any_lake.command_env)
    with ladle.start(*flags) as process:
        stall.wait()
        process.kill()
    assert any_lake.list() and not any_lake.exists("big")
    stall.release()
    ladle.ok(*flags)
    assert any_lake.list() == ["big"] and any_lake.manifest("big")["rows"] == ROWS


def test_password_prompt(ladle, db):
    ladle.connect[-2:] = ["-P"]
    with Terminal(ladle, "list-databases") as terminal:
        terminal.expect("Enter password: ")
        terminal.type(db.server.password + "\n")
        assert terminal.wait() == 0
    assert db.name in terminal.shown and db.server.password not in terminal.shown


@pytest.mark.parametrize("spelling", ["--password {}", "--password={}", "?password={}", "--password-file"])
def test_the_password_shows_nowhere(ladle, stall, db, lake, tmp_path, spelling):
    password = db.server.password
    (tmp_path / "secret").write_text(password)
    del ladle.connect[-2:]
    if spelling.startswith("?"):
        ladle.connect[1] += spelling.format(password)
    else:
        ladle.connect += spelling.format(password).split() if "{}" in spelling else [spelling, str(tmp_path / "secret")]

    with ladle.start(*IMPORT, "--verbose", "--json", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        stall.wait()
        listed = Path(f"/proc/{process.pid}/cmdline").read_bytes()
        stall.release()
        seen = [listed, process.stdout.read(), *lake.files("").values()]
    assert process.returncode == 0 and b"--table" in listed
    for flags in (["--print-request"], ["--dry-run", "--append"], ["--nonsense"], ["--where", "("]):
        done = ladle.run(*IMPORT, "--verbose", *flags)
        seen.append((done.stdout + done.stderr).encode())
    assert not [text for text in seen if password.encode() in text]


def test_mistyped_secrets_are_not_repeated(ladle):
    for words in (
        ["--password", "two", "s3cret"],
        ["--pasword=s3cret"],
        ["postgresql://u:s3cret@db/x"],
        ["--passwords3cret"],
    ):
        assert "s3cret" not in ladle.fails("list-tables", *words)


@pytest.mark.parametrize("form", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n", "\n{}\n \n"])
def test_password_file_as_people_save_it(ladle, db, lake, form):
    lake.write("secret", form.format(db.server.password))
    ladle.connect[-2:] = ["--password-file", "secret"]
    assert db.name in ladle.ok("list-databases").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "is empty"),
        (b"etl\ns3cret\n", "several lines"),
        ("s3cret".encode("utf-16"), "UTF-8"),
        (b"s3cret", "password"),
        (b"s3cret \n", "ends with a blank"),
    ],
)
def test_bad_password_file(ladle, db, lake, content, message):
    lake.write("secret", content)
    ladle.connect[-2:] = ["--password-file", f"{lake.url}/secret"]
    refusal = ladle.fails("list-databases")
    assert message in refusal and "s3cret" not in refusal


def test_connection_param_file(ladle, db, lake):
    lake.write(
        "jdbc.properties",
        f"# login\r\nuser = {db.server.user}\r\npassword: {db.server.password}\r\nApplicationName=a b&c\r\n",
    )
    ladle.connect[2:] = ["--connection-param-file", "jdbc.properties"]
    assert "| a b&c " in ladle.ok("eval", "-e", "SHOW application_name").stdout
