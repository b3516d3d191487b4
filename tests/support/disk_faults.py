"""Faults between a service and a local store, as the proxy gives them for HDFS."""

import struct
import subprocess
from pathlib import Path

PLAN = struct.Struct("7i")


class DiskFaults:
    """Start the service with `env`. A change is a new file or directory, a rename or a removal."""

    def __init__(self, directory):
        library = directory / "disk_faults.so"
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
        self._plan = directory / "disk_faults.plan"
        self._plan.write_bytes(bytes(PLAN.size))
        self.env = {"LD_PRELOAD": str(library), "DISK_FAULTS": str(self._plan)}
        self.plain_renames = False

    @property
    def changes(self):
        """How many there have been since the last call of at()."""
        return PLAN.unpack(self._plan.read_bytes())[0]

    def at(self, nth=0, signal=0):
        """Raises a signal before the nth change from now; without one, the disk is full from there on."""
        self._write(nth, signal, 0, 0)

    @property
    def calls(self):
        """Reads, writes and all other calls below the root of `lake`, since the last call of break_calls()."""
        return PLAN.unpack(self._plan.read_bytes())[4]

    def break_calls(self, first, count=1_000_000):
        """Gives `count` calls an I/O error, from the `first` from now."""
        self._write(0, 0, first, first + count - 1)

    def _write(self, nth, signal, first_broken, last_broken):
        with self._plan.open("r+b") as plan:
            plan.write(PLAN.pack(0, nth, signal, self.plain_renames, 0, first_broken, last_broken))
