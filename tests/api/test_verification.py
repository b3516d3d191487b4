"""POST /verifications, `ladle verify`, and an import's `verify`."""

import pytest

from support.binary import run_ladle
from support.docs import requests_of
from support.random_tables import every_type

FORMATS = ["avro", "parquet", "orc", "csv", "text", "jsonl", "sequencefile"]


def verify(service, **request):
    """The result, and the error if there is one."""
    reply = service.post("/verifications?wait", request)
    run = reply.json["run"] if reply.status != 200 else reply.json
    result = run["tables"][0]["verification"]
    assert (reply.status == 200) == result["equal"] == (run["state"] == "succeeded")
    return result, run["error"]


def counts(result):
    return [result[name] for name in ("missing", "extra", "changed")]


@pytest.mark.parametrize("options", [{}, {"format": "csv"}, {"format": "parquet"}, {"types": "string"}], ids=str)
def test_every_type_equals_its_import(service, db, options):
    table = every_type().create(db)
    service.run_import(table=table.name, verify=True, **options)
    result, error = verify(service, table=table.name, source=table.name)
    assert error is None
    assert result["table_rows"] == result["file_rows"] == len(table.rows)


def test_every_format_and_profile(service, db):
    db.load_sample()
    for name in FORMATS:
        for types in ("native", "sqoop"):
            request = {"table": "emps", "target_dir": "t", "mode": "replace", "format": name, "types": types}
            service.run_import(**request, partition_by=["deptno"], verify=True)
            assert verify(service, table="emps", source="t")[1] is None, request


def test_the_rows_that_differ_are_named(service, db):
    db.execute("CREATE TABLE t (a int, b text, x int, y int, PRIMARY KEY (a, b))")
    db.execute("INSERT INTO t SELECT n, 'k', n, 0 FROM generate_series(1, 5000) n")
    service.run_import(table="t")

    # Values that change places leave the column's own checksum as it was.
    db.execute("UPDATE t SET x = 3 - x WHERE a <= 2")
    result, _ = verify(service, table="t", source="t")
    assert counts(result) == [0, 0, 2]

    db.execute("UPDATE t SET x = a, y = nullif(a, 1) * 0 WHERE a <= 2")
    result, error = verify(service, table="t", source="t")
    assert [column["name"] for column in result["columns"] if not column["equal"]] == ["y"]
    assert '1 changed, in "y". The row {"a":1,"b":"k"} is changed' in error

    db.execute("UPDATE t SET b = 'new' WHERE a = 9")
    result, _ = verify(service, table="t", source="t")
    assert sorted((found["kind"], *found["key"].values()) for found in result["differences"]) == [
        ("changed", 1, "k"),
        ("extra", 9, "k"),
        ("missing", 9, "new"),
    ]
    result, _ = verify(service, table="t", source="t", key=["a"], max_keys=1)
    assert (counts(result), len(result["differences"])) == ([0, 0, 2], 1)
    assert verify(service, table="t", source="t", columns=["x", "a"])[1] is None


def test_a_table_without_a_key_counts_duplicates(service, db):
    db.execute("CREATE TABLE t AS VALUES (1), (1), (2)")
    service.run_import(table="t")
    db.execute("TRUNCATE t; INSERT INTO t VALUES (1), (2), (2)")
    result, _ = verify(service, table="t", source="t")
    assert (counts(result), result["differences"]) == ([1, 1, 0], [])


@pytest.mark.slow
@pytest.mark.concurrent
def test_one_changed_value_in_a_million_rows(service, db):
    db.execute("CREATE TABLE t AS SELECT n, n * 0.5::float8 AS half FROM generate_series(1, 1000000) n")
    service.run_import(table="t")
    db.execute("UPDATE t SET half = half + 1e-10 WHERE n = 654321")
    result, _ = verify(service, table="t", source="t", key=["n"], parallelism=3)
    assert result["differences"] == [{"kind": "changed", "key": {"n": 654321}}]


def test_a_range_that_is_read_again_counts_once(service, db, db_proxy):
    db.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 50000) n")
    service.run_import(table="t")
    db.execute("DELETE FROM t WHERE n = 7")
    fault = db_proxy.cut(rb"COPY", received=300_000)
    result, _ = verify(service, table="t", source="t", key=["n"])
    fault.wait()
    assert (result["table_rows"], counts(result)) == (49999, [0, 1, 0])


def test_files_of_other_programs(service, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, true AS flag, timestamp '2024-02-29 13:14:15' AS at")
    lake.write("sqoop/part-m-00000", "1,true,2024-02-29 13:14:15.0\n")
    lake.write("saved.csv", "\ufeffAT;Id;flag\r\n2024-02-29T13:14:15;1;t\r\n")
    lake.write("wrong.csv", "id,flag,at\nx,t,2024-02-29\n")
    assert verify(service, table="t", source="sqoop")[1] is None
    assert verify(service, table="t", source="saved.csv")[1] is None
    assert "wrong.csv, line 2" in service.post("/verifications?wait", {"table": "t", "source": "wrong.csv"}).problem(
        422
    )


def test_bad_requests(service, db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 2 AS other")
    service.run_import(table="t")
    for request, cause in [
        ({"table": "t"}, '"source"'),
        ({"table": "absent", "source": "t"}, "absent"),
        ({"table": "t", "source": "absent"}, "absent"),
        ({"table": "t", "source": "t", "key": ["di"]}, 'nearest is "id"'),
        ({"query": "SELECT id FROM t", "source": "t"}, '"other" is only in the files'),
        ({"query": "SELECT *, 3 AS added FROM t", "source": "t"}, '"added" is only in the table'),
    ]:
        assert cause in service.post("/verifications?wait", request).problem()
    plan = service.post("/verifications?dry_run=true", {"table": "t", "source": "t", "key": ["ID"]}).ok()
    assert plan["key"] == ["id"]


def test_the_command_line(db, lake):
    db.load_sample()
    flags = ["--connect", db.url, "--table", "emps"]
    assert run_ladle("import", *flags, "--as-avrodatafile", "--verify", cwd=lake.root).returncode == 0
    assert run_ladle("verify", *flags, "--source", "emps", cwd=lake.root).returncode == 0
    db.execute("UPDATE emps SET sal = sal + 0.01 WHERE empno = 7369")
    done = run_ladle("verify", *flags, "--source", "emps", cwd=lake.root)
    assert (done.returncode, done.stdout) == (1, 'changed\t{"empno":7369}\n')


@pytest.mark.slow
def test_files_are_read_back_before_they_are_published(service, hdfs_lake, hdfs_proxy):
    fault = hdfs_proxy.cut(rb"op=OPEN", server="datanode", times=None)
    request = {"query": "SELECT 1 AS id", "target_dir": "out", "format": "csv", "compression": "snappy", "verify": True}
    service.failed_import(**request)
    fault.wait()
    assert not hdfs_lake.exists("out")
    hdfs_proxy.clear()
    assert service.run_import(**request)["rows"] == 1


def test_reading_back_allows_what_the_request_allows(service, db):
    db.execute("CREATE TABLE t AS SELECT n, E'=a,\\nb' AS s, now() AS at FROM generate_series(1, 30000) n")
    for options in [
        {"types": "sqoop", "allow_loss": ["at"], "max_file_bytes": 1024},
        {"format": "csv", "text": {"guard_formulas": True}},
        {"format": "text", "text": {"delimiter": "|", "hive_delimiters": ""}, "compression": "gzip"},
    ]:
        assert service.run_import(table="t", mode="replace", verify=True, **options)["rows"] == 30000


def test_documented_requests(service, db):
    db.load_sample()
    service.run_import(table="emps")
    verification, checked = requests_of("verification")
    assert verify(service, **verification)[1] is None
    assert service.run_import(**checked)["rows"] == 14
