"""Each command, on PostgreSQL and a local directory."""

import gzip
import json
import re
import subprocess
from decimal import Decimal

import pyarrow.orc
import pyarrow.parquet
import pytest

from cluster.java import classpath, jdk_tool
from support.random_tables import assert_same_tables


def lines(lake, path):
    return [line for part in lake.parts(path) for line in lake.read(part).decode().splitlines()]


@pytest.mark.quick
def test_sqoops_defaults_and_log_lines(sqoop, sample, db, lake):
    done = sqoop.ok("import", "--table", "emps")
    assert lake.parts("emps") == [f"emps/part-m-0000{number}" for number in range(4)]
    assert "7369,SMITH,CLERK,7902,1980-12-17,800.00,null,20" in lines(lake, "emps")
    assert done.stdout == ""
    assert re.search(
        r"^\d\d/\d\d/\d\d [\d:]{8} INFO mapreduce.ImportJobBase: Retrieved 14 records\.$", done.stderr, re.M
    )
    assert re.search(r"Transferred \d+ bytes in [\d.]+ seconds \([\d.]+ \w+/sec\)", done.stderr)

    refusal = sqoop.fails("import", "--table", "emps")
    assert "already exists" in refusal and "--delete-target-dir" in refusal
    sqoop.ok("import", "--table", "emps", "--append", "--where", "deptno = 10", "-m", 1, "--validate")
    assert len(lines(lake, "emps")) == 17 and lake.exists("emps/part-m-00004")
    done = sqoop.ok("import", "--table", "emps", "--delete-target-dir", "-z", "-m", 1, "--validate")
    assert "Data successfully validated" in done.stderr and lake.parts("emps") == ["emps/part-m-00000.gz"]
    assert gzip.decompress(lake.read("emps/part-m-00000.gz")).count(b"\n") == 14


def test_validate_notices_broken_lines(sqoop, db):
    db.execute(r"CREATE TABLE t AS SELECT E'a\nb' AS note")
    assert "hold 2 rows, not 1" in sqoop.fails("import", "--table", "t", "--allow-loss", "--validate")


def test_queries_and_boundaries(sqoop, db, lake):
    db.execute(
        'CREATE TABLE t (id int PRIMARY KEY, "N" int);INSERT INTO t SELECT i, nullif(i, 9) FROM generate_series(1, 9) i'
    )

    def imported(*flags):
        sqoop.ok("import", "--target-dir", "out", "--delete-target-dir", *flags)
        return sorted(int(line.split(",")[0]) for line in lines(lake, "out"))

    query = ("--query", "SELECT t.id FROM t WHERE id < 8 AND $CONDITIONS", "--split-by", "t.id")
    assert imported(*query) == [1, 2, 3, 4, 5, 6, 7]
    assert imported(*query, "--boundary-query", "SELECT 6, max(id) FROM t;") == [6, 7]
    unselected = ("--query", 'SELECT "N" FROM t WHERE id < 3 AND $CONDITIONS', "--split-by", "t.id", "-m", 1)
    assert imported(*unselected) == [1, 2]
    assert imported("--table", "t", "--boundary-query", "SELECT 2, 4", "--where", "id = 2 OR id > 3") == [2, 4]
    assert imported("--table", "t", "--boundary-query", "SELECT 2, 3", "--split-by", "n") == [2, 3, 9]
    db.execute("ALTER TABLE t ADD day date; UPDATE t SET day = date '2024-01-01' + id")
    by_day = ("--table", "t", "--columns", "id", "--split-by", "day")
    assert imported(*by_day, "--boundary-query", "SELECT '2024-01-03', '2024-01-04'") == [2, 3]


def test_sql_is_read_in_the_machines_zone_as_by_jdbc(either, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, timestamptz '2024-06-30 20:00+00' AS made")
    either.ok("import", "--table", "t", "--columns", "id", "--where", "made >= '2024-07-01'", env={"TZ": "Asia/Tokyo"})
    assert lines(lake, "t") == (["1"] if either.name == "sqoop" else [])


def test_lists(either, sample, db):
    db.execute("CREATE VIEW v AS SELECT 1; CREATE SCHEMA s; CREATE TABLE s.other ()")
    assert either.ok("list-tables").stdout == "depts\nemps\n"
    assert either.ok("list-tables", "--", "--schema", "s").stdout == "other\n"
    assert {"name": db.name} in json.loads(either.ok("list-databases", "--json").stdout)["databases"]
    either.connect[1] += "?currentSchema=s&ApplicationName=nightly&tcpKeepAlive=true"
    assert either.ok("list-tables").stdout == "other\n"


def test_import_all_tables(ladle, sample, db, lake):
    db.execute("CREATE TABLE skipped ()")
    flags = ("import-all-tables", "--exclude-tables", "skipped", "--warehouse-dir", "w", "--as-jsonl")
    assert len(json.loads(ladle.ok(*flags, "--dry-run").stdout)["tables"]) == 2
    assert lake.list() == []
    run = json.loads(ladle.ok(*flags, "--json").stdout)
    assert (run["state"], run["rows"], lake.list("w")) == ("succeeded", 18, ["depts", "emps"])


def test_eval_commits_and_reports(sqoop, db):
    assert "2 row(s) updated." in sqoop.ok("eval", "-e", "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2)").stderr
    assert "division by zero" in sqoop.fails("eval", "-e", "DELETE FROM t; SELECT 1/0")
    assert json.loads(sqoop.ok("eval", "-e", "SELECT sum(a) FROM t", "--json").stdout)["rows"] == [[3]]


def test_updates(sqoop, db, lake):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'old')")
    lake.write("in/part-m-00000", "new,1\nnull,2\n")
    export = ("export", "--table", "t", "--export-dir", "in/*", "--columns", "name,id", "--update-key", "id")
    sqoop.ok(*export)
    assert db.rows("SELECT * FROM t") == [(1, "new")]
    sqoop.ok(*export, "--update-mode", "allowinsert", "--validate")
    assert db.rows("SELECT * FROM t ORDER BY id") == [(1, "new"), (2, None)]


@pytest.mark.parametrize("flag", ["avrodatafile", "parquetfile", "orcfile", "sequencefile", "csv", "jsonl", "textfile"])
def test_every_format_comes_back(either, kinds, db, flag):
    db.execute("CREATE TABLE copy (LIKE kinds)")
    db.execute("UPDATE kinds SET at = at - interval '1 day'")  # ORC cannot hold the last second of 1969
    flags = [f"--as-{flag}", *(["--escaped-by", "\\"] if flag == "textfile" else [])]
    either.ok("import", "--table", "kinds", "-m", 2, *flags, env={"TZ": "America/New_York"})
    either.ok("export", "--table", "copy", "--export-dir", "kinds", env={"TZ": "America/New_York"})
    assert_same_tables(db, "kinds", "copy")
    assert json.loads(either.ok("cat", "kinds", "--limit", 1).stdout)["name"] == "plain"


def test_columnar_files_and_partitions(ladle, sample, lake):
    ladle.ok("import", "--table", "emps", "--as-parquetfile", "--partition-by", "deptno")
    assert pyarrow.parquet.read_table(lake.root / "emps/deptno=10").num_rows == 3
    ladle.ok("import", "--source", "emps", "--target-dir", "orc", "--as-orcfile")
    assert sum(pyarrow.orc.read_table(lake.root / part).num_rows for part in lake.parts("orc")) == 14


def test_text_is_converted_to_other_text(ladle, lake):
    lake.write("in.csv", "1;Zoë\n".encode("latin-1"))
    reading = ("--input-fields-terminated-by", ";", "--input-encoding", "latin1", "--input-no-header")
    ladle.ok("import", "--source", "in.csv", *reading, "--target-dir", "out", "--fields-terminated-by", "|")
    assert lines(lake, "out") == ["1|Zoë"]


def test_sqoop_types_refuse_to_cut_microseconds(sqoop, db, lake):
    db.execute("CREATE TABLE t AS SELECT timestamp '1970-01-01 00:00:01.234567' AS at, ARRAY[1, 2] AS list")
    assert "--allow-loss" in sqoop.fails("import", "--table", "t", "--as-avrodatafile")
    assert (
        "changed 1 " in sqoop.ok("import", "--table", "t", "--as-avrodatafile", env={"LADLE_ALLOW_LOSS": "true"}).stderr
    )
    assert lake.avro_rows("t") == [{"at": 1234, "list": "{1,2}"}]


@pytest.mark.parametrize("logical", [False, True])
def test_sqoop_types_in_parquet_are_those_of_avro(sqoop, kinds, lake, logical):
    flags = ("import", f"-Dsqoop.avro.logical_types.decimal.enable={logical}", "--table", "kinds", "-m", 1)
    sqoop.env["TZ"] = "Asia/Tokyo"
    sqoop.ok(*flags, "--as-avrodatafile", "--target-dir", "a")
    sqoop.ok(*flags, "--as-parquetfile", "--target-dir", "p")
    rows = pyarrow.parquet.read_table(lake.root / "p").to_pylist()
    assert rows == lake.avro_rows("a")
    assert (rows[0]["price"], rows[0]["day"]) == (Decimal("1.50") if logical else "1.50", 1709132400000)


def test_codegen(sqoop, kinds, lake):
    sqoop.ok("codegen", "--table", "kinds", "--outdir", "src", "--class-name", "com.shop.Kind")
    assert list(lake.files("")) == ["src/Kind.avsc", "src/com/shop/Kind.java"]
    subprocess.run([jdk_tool("javac"), "-cp", classpath("hdfs"), lake.root / "src/com/shop/Kind.java"], check=True)

    for flag in ("--as-avrodatafile", "--as-sequencefile"):
        sqoop.ok("import", "--table", "kinds", flag, "--delete-target-dir", "--class-name", "com.shop.Kind")
    assert lake.read("com/shop/Kind.java") == lake.read("src/com/shop/Kind.java")
    assert json.loads(lake.read("Kind.avsc")) == json.loads(lake.read("src/Kind.avsc"))
    assert json.loads(lake.read("Kind.avsc"))["namespace"] == "com.shop"


def test_large_objects_go_to_lob_files_and_back(sqoop, db, lake):
    db.execute(
        "CREATE TABLE t AS SELECT i, repeat('x', i) AS note, repeat('y', i)::bytea AS raw "
        "FROM unnest('{3,9000}'::int[]) i"
    )
    db.execute("CREATE TABLE copy (LIKE t)")
    sqoop.ok("import", "--table", "t", "-m", 1, "--inline-lob-limit", 100)
    assert lake.list("t/_lob") and lake.read("t/part-m-00000").count(b"externalLob(lf") == 2
    sqoop.ok("export", "--table", "copy", "--export-dir", "t")
    assert_same_tables(db, "t", "copy")


@pytest.mark.slow
def test_a_value_of_200_mb_stays_inline(sqoop, db, lake):
    db.execute("CREATE TABLE t AS SELECT repeat('0123456789', 20000000)::bytea AS raw; CREATE TABLE copy (LIKE t)")
    sqoop.ok("import", "--table", "t", "-m", 1, "--as-avrodatafile")
    sqoop.ok("export", "--table", "copy", "--export-dir", "t")
    assert not lake.exists("t/_lob") and db.value("SELECT md5(t.raw) = md5(copy.raw) FROM t, copy")


def test_links_and_odd_characters_in_local_paths(ladle, sample, lake, tmp_path):
    (tmp_path / "50% #1?").mkdir()
    (lake.root / "link").symlink_to(tmp_path / "50% #1?")
    ladle.ok("import", "--table", "depts", "--warehouse-dir", "link")
    ladle.directory = tmp_path / "50% #1?"
    assert len(ladle.ok("cat", "depts").stdout.splitlines()) == 4


def test_configured_connections_and_stores(ladle, sample, db, lake, tmp_path):
    (tmp_path / "ladle.ini").write_text(f"[connection shop]\nurl = {db.url}\n[store lake]\nurl = {lake.url}/root\n")
    ladle.connect = ["--config", tmp_path / "ladle.ini", "--connection", "shop"]
    ladle.ok("import", "--table", "depts", "--store", "lake")
    assert len(lines(lake, "root/depts")) == 4
    assert "writable" in ladle.fails("eval", "-e", "DELETE FROM emps")
    assert db.value("SELECT count(*) FROM emps") == 14


def test_a_full_standard_output_is_a_failure(ladle, db):
    with open("/dev/full", "w") as full, ladle.start("list-databases", stdout=full, stderr=subprocess.PIPE) as process:
        assert b"cannot write to standard output" in process.stderr.read()
    assert process.returncode == 1


def test_a_token_for_a_state_directory_that_no_service_has_used(ladle, tmp_path):
    made = ladle.ok("token", "create", "t", "--scope", "read", "--state-dir", tmp_path / "new")
    assert "no service has used" in made.stderr


def test_constant_bounds_suit_a_refresh_by_triggers(ladle, db, lake):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, day date)")
    ladle.ok("triggers", "--table", "t")
    flags = ("--table", "t", "--columns", "id", "--as-textfile", "--incremental", "trigger", "--split-by", "day")
    for days in (1, 2, 3):
        db.execute(f"INSERT INTO t VALUES ({days}, '2024-01-0{days}')")
        ladle.ok("import", *flags, "--boundary-query", "SELECT '2024-01-02', '2024-12-31' AS last;")
    assert sorted(int(line) for part in lake.parts("t") for line in lake.read(part).split()) == [2, 3]
