"""The README's commands, with the test's servers in place of the examples."""

import re

from cluster.process import HOST, REPOSITORY, Port, run
from support.binary import LADLE, run_ladle

COMMANDS = "".join(re.findall(r"(?s)```sh\n(.*?)```", (REPOSITORY / "README.md").read_text()))


def test_its_make_targets_exist():
    targets = re.findall(r"^make (\w+)", COMMANDS, re.MULTILINE)
    listed = re.findall(r"^\S+", run(["make", "-s", "help"], cwd=REPOSITORY), re.MULTILINE)
    assert targets and set(targets) <= set(listed)


def test_its_other_commands_import_a_database(db, hdfs_lake, tmp_path):
    db.load_sample()
    db.execute("CREATE TABLE orders AS SELECT 1 AS id")
    port = Port()
    address = f"{HOST}:{port}"
    login = f"{db.server.jdbc_url(db.name)} --username {db.server.user}"
    script = re.sub(r"(?m)^make .*", "", COMMANDS)
    for example, real in {
        "postgresql://etl:PASSWORD@db.example.com/shop": db.url,
        "jdbc:postgresql://db.example.com/shop --username etl": login,
        "webhdfs://namenode.example.com:9870/user/etl": hdfs_lake.url,
        "localhost:8642": address,
        "build/ladle": str(LADLE),
    }.items():
        assert example in script
        script = script.replace(example, real)
    assert "example.com" not in script

    env = {"HOME": tmp_path, "LADLE_LISTEN": address, "HADOOP_USER_NAME": hdfs_lake.hdfs.user}
    script = f"trap 'kill $!; wait' EXIT\n{script}"
    # Without a terminal, -P reads standard input.
    options = {"input": db.server.password, "start_new_session": True}
    done = run_ladle("-ec", script, program="bash", cwd=tmp_path, env=env, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(hdfs_lake.avro_rows("project/warehouse/emps")) == 14
    assert (tmp_path / "orders/part-m-00000.parquet").exists()
