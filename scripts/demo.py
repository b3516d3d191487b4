"""Starts throwaway servers and Ladle, imports the sample with curl, and serves until Ctrl-C."""

import argparse
import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from cluster.hdfs import Hdfs
from cluster.postgres import Postgres
from cluster.process import HOST, REPOSITORY, Daemon, Port, Scratch

CURL = 'curl -sS --fail-with-body -H "Authorization: Bearer $TOKEN"'
IMPORT = """'{"tables":["*"],"warehouse_dir":"project/warehouse"}'"""

TOUR = [
    ("The tables of the sample database", f"{CURL} $URL/tables | jq -c '.tables[]'"),
    (
        "Import them all, as Avro with Snappy",
        f'{CURL} "$URL/imports?wait" \\\n    -d {IMPORT} \\\n'
        "    | jq -c '{state, rows, bytes}, (.tables[] | {name, rows, target, files: [.files[].name]})'",
    ),
    *(
        (f"The rows of {table}", f"""{CURL} "$URL/tables/{table}?preview=20" | jq -c '.rows[]'""")
        for table in ("depts", "emps")
    ),
]


def say(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def start_database(stack: ExitStack) -> str:
    say("Starting PostgreSQL with the tables emps and depts")
    postgres = stack.enter_context(Postgres())
    postgres.psql("CREATE DATABASE sample")
    for script in sorted((REPOSITORY / "sql/sample").glob("*.sql")):
        postgres.psql(script.read_text(), "sample")
    postgres.psql("ANALYZE", "sample")
    return postgres.url("sample")


def start_store(stack: ExitStack, directory: Path, on_hdfs: bool) -> dict[str, str]:
    if not on_hdfs:
        (directory / "lake").mkdir()
        return {"LADLE_STORE_LAKE": (directory / "lake").as_uri()}
    say("Starting a Hadoop NameNode and a DataNode")
    hdfs = stack.enter_context(Hdfs())
    return {"LADLE_STORE_LAKE": hdfs.url(f"/user/{hdfs.user}"), "LADLE_STORE_LAKE_USER": hdfs.user}


def free_port(wanted: int) -> int:
    try:
        socket.create_server((HOST, wanted)).close()
    except OSError:
        return Port()
    return wanted


def accepts_connections(port: int) -> bool:
    with socket.create_connection((HOST, int(port))):
        return True


def run_demo(stack: ExitStack, ladle: Path, wanted_port: int, on_hdfs: bool) -> int:
    scratch = Scratch("demo")
    stack.callback(scratch.remove)
    settings = {"LADLE_CONNECTION_SAMPLE": start_database(stack), "LADLE_CONNECTION_SAMPLE_WRITABLE": "true"}
    settings |= start_store(stack, scratch.path, on_hdfs)

    say("Starting ladle serve")
    port = free_port(wanted_port)
    state = scratch.path / "state"
    command = [str(ladle), "serve", "--listen", f"{HOST}:{port}", "--state-dir", str(state)]
    service = Daemon(command, scratch.path / "ladle.log", env=settings)
    stack.callback(service.stop, signal.SIGTERM)
    service.wait_ready(lambda: accepts_connections(port), "ladle serve")

    variables = f"URL=http://{HOST}:{port} TOKEN=$(cat {state}/token)"
    print(f"$ {variables}")
    for title, call in TOUR:
        say(title)
        print(f"$ {call}", flush=True)
        shell = ["bash", "-o", "pipefail", "-c", f"{variables}; {call}"]
        if subprocess.run(shell, env={**os.environ, "no_proxy": HOST}, check=False).returncode:
            sys.exit(f"That call failed. The service's log:\n{service.output()}")

    say("Ladle keeps serving. To call it from another terminal:")
    print(f"  {variables}\n  {CURL} $URL/imports\n")
    print("And for the command line:")
    print(f'  export PATH={shlex.quote(str(ladle.parent))}:"$PATH" LADLE_STATE_DIR={state}')
    for name, value in settings.items():
        print(f"  export {name}={shlex.quote(value)}")
    print("  ladle list-tables\n")
    print(f"  Dashboard http://{HOST}:{port}/#token={(state / 'token').read_text().strip()}")
    print(f"  Lake      {settings['LADLE_STORE_LAKE']}")
    print(f"  Log       {service.log}\n\nCtrl-C stops the servers and removes their data.", flush=True)
    status = service.process.wait()
    print(service.output(), file=sys.stderr)
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ladle", type=Path, help="the program")
    parser.add_argument("--hdfs", action="store_true", help="import to HDFS instead of a local directory")
    parser.add_argument("--port", type=int, default=8642, help="where to serve, if it is free")
    arguments = parser.parse_args()

    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        sys.exit(run_demo(stack, arguments.ladle.resolve(), arguments.port, arguments.hdfs))


if __name__ == "__main__":
    main()
