import re
import signal
from pathlib import Path

import pytest

from cluster.process import REPOSITORY, Daemon, Port, run
from support.binary import LADLE, environment


@pytest.mark.parametrize("flags", [[], pytest.param(["--hdfs"], marks=pytest.mark.slow)], ids=["local", "hdfs"])
def test_the_demo_imports_the_sample_and_serves_until_interrupted(tmp_path, cleanup, flags):
    port = Port()
    # As `make demo` runs it: with the system's Python, which has no packages.
    command = ["/usr/bin/python3", REPOSITORY / "scripts/demo.py", LADLE, "--port", str(port), *flags]
    demo = Daemon(command, tmp_path / "demo.log", env=environment({"PYTHONPATH": REPOSITORY / "tests"}))
    cleanup.callback(demo.stop, signal.SIGINT)
    demo.wait_ready(lambda: "Ctrl-C" in demo.output(), "the demo")

    shown = demo.output()
    assert '"state":"succeeded","rows":18' in shown
    assert "KING" in shown and "ACCOUNTING" in shown
    variables, call = re.search(r"another terminal:\n(.*)\n(.*)\n", shown).groups()
    assert '"succeeded"' in run(["bash", "-c", f"{variables}; {call}"], env=environment())
    commands = re.search(r"(?s)command line:\n(.*?)\n\n", shown)[1]
    assert run(["bash", "-ec", commands], env=environment()) == "depts\nemps\n"
    checked = run(["bash", "-ec", f"{commands}; ladle triggers --table emps; ladle check"], env=environment())
    assert "store lake" in checked
    token = Path(re.search(r"cat (.*)\)", variables)[1]).read_text().strip()
    assert f"http://127.0.0.1:{port}/#token={token}\n" in shown

    assert demo.stop(signal.SIGINT) == 0
    assert not Path(re.search(r"Log +(.*)", shown)[1]).parent.exists()
