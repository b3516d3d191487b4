"""A seeded run of each libFuzzer target: 3,000 inputs, or as many as LADLE_FUZZ_MINUTES allow.

The seeds of fuzz_NAME.c are what Ladle itself writes in the format NAME, and whatever `write_seeds(directory)`
of seeds_NAME.py adds, if there is such a file.
"""

import fcntl
import os
import runpy
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c"))
MINUTES = int(os.environ.get("LADLE_FUZZ_MINUTES", "0"))
LENGTH = f"-max_total_time={60 * MINUTES}" if MINUTES else "-runs=3000"


def make(*arguments):
    (ROOT / "build").mkdir(exist_ok=True)
    with (ROOT / "build/fuzz.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "-s", "-j2", *arguments], cwd=ROOT, check=True, env={**os.environ, "MAKEFLAGS": ""})


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_fuzz(name, tmp_path):
    make("VARIANT=", "build/unit/test_formats")
    make("VARIANT=fuzz", f"build/fuzz/fuzz_{name}")
    subprocess.run([ROOT / "build/unit/test_formats", "--write-seeds", tmp_path], check=True)
    seeds = tmp_path / name
    seeds.mkdir(exist_ok=True)
    if (more := HERE / f"seeds_{name}.py").exists():
        runpy.run_path(str(more))["write_seeds"](seeds)
    assert any(seeds.iterdir())

    options = ["-seed=1", LENGTH, "-max_len=16384", "-timeout=20", f"-artifact_prefix={ROOT}/build/fuzz/"]
    result = subprocess.run(
        [ROOT / f"build/fuzz/fuzz_{name}", *options, seeds],
        env={**os.environ, "G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals"},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert result.returncode == 0, result.stderr[-6000:]
