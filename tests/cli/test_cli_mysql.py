"""Sqoop's command lines for MySQL and MariaDB."""

import pytest

from support.binary import LADLE, run_ladle


@pytest.fixture
def sqoop(mysql_db, lake, tmp_path):
    """Runs a tool under the name sqoop, in the lake."""
    program, server = tmp_path / "sqoop", mysql_db.server
    program.symlink_to(LADLE)

    def run(tool, *flags, parameters="", status=0):
        url = f"{server.jdbc_url(mysql_db.name)}?useSSL=false&characterEncoding=UTF-8{parameters}"
        login = ["--connect", url, "--username", server.user, "--password", server.password]
        done = run_ladle(tool, *login, *flags, program=program, cwd=lake.root, env={"TZ": "UTC"})
        assert done.returncode == status, done.stderr
        return done

    return run


def text_of(lake, path):
    return "".join(lake.read(part).decode() for part in lake.parts(path))


def test_s16_direct_keeps_the_null_strings(sqoop, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, NULL), (2, 'NULL')")
    sqoop("import", "--table", "t", "--direct", "--null-string", "\\\\N", "--", "--default-character-set=latin1")
    assert text_of(lake, "t") == "1,\\N\n2,NULL\n"


def test_mysql_delimiters_go_out_and_back(sqoop, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE t (id int PRIMARY KEY, s text, b bool, c time, d datetime, y year);
        CREATE TABLE copy LIKE t;
        INSERT INTO t VALUES (1, 'a,b''c', 1, '08:30', '2024-01-02 03:04:05', 2024), (2, NULL, 0, NULL, NULL, NULL)""")
    sqoop("import", "--table", "t", "--mysql-delimiters")
    assert text_of(lake, "t") == "1,'a,b\\'c',true,08:30:00,2024-01-02 03:04:05.0,2024\n2,null,false,null,null,null\n"
    lake.delete("t/_manifest.json")
    sqoop("export", "--table", "copy", "--export-dir", "t", "--mysql-delimiters", "--direct")
    assert mysql_db.rows("SELECT * FROM copy ORDER BY id") == mysql_db.rows("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("form", ["--as-avrodatafile", "--as-parquetfile", "--as-sequencefile"])
def test_sqoop_s_types_go_out_and_back(sqoop, mysql_db, form):
    mysql_db.execute("""CREATE TABLE t (id bigint unsigned PRIMARY KEY, b bool, c time, d date, n decimal(5,2),
        x bit(1));
        CREATE TABLE copy LIKE t; INSERT INTO t VALUES (18446744073709551615, 1, '08:30', '2024-01-02', 1.5, 1)""")
    sqoop("import", "--table", "t", form)
    sqoop("export", "--table", "copy", "--export-dir", "t", "--update-key", "id", "--update-mode", "allowinsert")
    assert mysql_db.rows("SELECT * FROM copy") == mysql_db.rows("SELECT * FROM t")


def test_s23_tinyint1_is_not_squashed(sqoop, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (v tinyint(1)); INSERT INTO t VALUES (0), (1), (4), (-1)")
    assert '"v" is "4"' in sqoop("import", "--table", "t", "-m", "1", status=1).stderr
    sqoop("import", "--table", "t", "-m", "1", parameters="&tinyInt1isBit=false")
    assert text_of(lake, "t") == "0\n1\n4\n-1\n"


def test_browsing_and_all_tables(sqoop, mysql_db, lake):
    mysql_db.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b LIKE a; CREATE VIEW v AS SELECT 1 AS n")
    assert mysql_db.name in sqoop("list-databases").stdout.split()
    assert sqoop("list-tables").stdout.split()[:2] == ["a", "b"]
    sqoop("eval", "--query", "INSERT INTO a VALUES (7)")
    sqoop("import-all-tables", "--warehouse-dir", "all")
    assert (lake.list("all"), text_of(lake, "all/a")) == (["a", "b"], "7\n")


@pytest.mark.parametrize("column", ["at", "f", "d", "n"])
def test_a_boundary_query_keeps_the_rows_at_its_bounds(sqoop, mysql_db, lake, column):
    mysql_db.execute("""CREATE TABLE t (id int PRIMARY KEY, at timestamp(3), f float, d double, n bigint unsigned);
        INSERT INTO t VALUES (1, '2024-01-01 00:00:00.5', 0.7, 0.1, 18446744073709551614),
            (2, '2024-01-02', 1.1, 1e300, 18446744073709551615)""")
    bounds = f"SELECT MIN({column}), MAX({column}) FROM t"
    sqoop("import", "--table", "t", "--columns", "id", "--split-by", column, "--boundary-query", bounds)
    assert text_of(lake, "t").split() == ["1", "2"]


def test_the_split_column_of_a_query_may_be_quoted(sqoop, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (`key` int); INSERT INTO t VALUES (1), (2)")
    sqoop("import", "-e", "SELECT * FROM t WHERE $CONDITIONS", "--split-by", "t.`key`", "--target-dir", "t", "-m", "2")
    assert (len(lake.parts("t")), text_of(lake, "t")) == (2, "1\n2\n")


def test_names_in_backticks(sqoop, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE `order` (`key` int PRIMARY KEY, `a, b` text, c int);
        INSERT INTO `order` VALUES (1, 'x', 7), (2, 'y', 8)""")
    names = ("--table", "`order`", "--columns", "`key`, `a, b`")
    refresh = ("--incremental", "append", "--check-column", "`key`", "--last-value", "1")
    sqoop("import", *names, *refresh, "--split-by", "`key`", "--map-column-java", "`key`=Long")
    assert text_of(lake, "order") == "2,y\n"
    mysql_db.execute("UPDATE `order` SET `a, b` = 'z'")
    sqoop("export", *names, "--export-dir", "order", "--update-key", "`key`")
    assert mysql_db.rows("SELECT * FROM `order` ORDER BY 1") == [(1, "z", 7), (2, "y", 8)]


def test_a_refresh_asks_its_boundary_query_anew(sqoop, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    flags = ("--table", "t", "--incremental", "append", "--check-column", "id")
    for row in (3, 4):
        mysql_db.execute(f"INSERT INTO t VALUES ({row})")
        sqoop("import", *flags, "--boundary-query", "SELECT 2, MAX(id) FROM t")
    assert sorted(text_of(lake, "t").split()) == ["2", "3", "4"]
