"""Wall time, own CPU time and peak memory of a command, or of a running process."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cluster.process import Command, run

MIB = 1 << 20


@dataclass(frozen=True)
class Usage:
    wall: float  # seconds
    cpu: float  # seconds
    memory: float  # MiB
    output: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)  # others, by name


def best(rounds: Sequence[Usage]) -> Usage:
    """The fastest, with the highest memory."""
    return replace(min(rounds, key=lambda usage: usage.wall), memory=max(usage.memory for usage in rounds))


def measure_command(command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Usage:
    # A direct child's peak memory would start at that of this process.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        output = run(["/usr/bin/time", "-o", report.name, "-f", "%U %S %M", *command], env=env, cwd=cwd)
        wall = time.perf_counter() - start
        user, system, kib = map(float, report.read().split())
    return Usage(wall, user + system, kib / 1024, output)


def measure_process(pid: int, work: Callable[[], str | None]) -> Usage:
    """What a running process spends while `work` is done."""
    process = Path(f"/proc/{pid}")

    def cpu() -> float:
        user, system = (process / "stat").read_text().rpartition(") ")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    # Resets the peak to the present size.
    (process / "clear_refs").write_text("5")
    cpu_before, start = cpu(), time.perf_counter()
    output = work()
    wall = time.perf_counter() - start
    return Usage(wall, cpu() - cpu_before, memory(pid, "VmHWM"), output or "")


def memory(pid: int, line: str) -> float:
    """A line of /proc/PID/status, in MiB."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{line}:")[2].split()[0]) / 1024
