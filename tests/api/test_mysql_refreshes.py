"""What is special to refreshes from MySQL and MariaDB."""

from concurrent.futures import ThreadPoolExecutor

import pytest

APPEND = {"method": "append", "column": "id"}


def ids(lake):
    return sorted(row["id"] for row in lake.avro_rows("t"))


@pytest.mark.parametrize("way", ["transaction", "prepared", "statement"])
def test_a_late_row_far_below_the_highest_arrives(mysql_service, mysql_db, lake, way):
    mysql_db.execute("CREATE TABLE t (id bigint AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (1)")
    late = mysql_db.connect(autocommit=True)
    with ThreadPoolExecutor() as pool:
        if way == "statement":
            mysql_db.execute("DO GET_LOCK(DATABASE(), 0)")
            running = pool.submit(late.query, "INSERT INTO t VALUES (1 + GET_LOCK(DATABASE(), 600))")
            mysql_db.wait_for("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'")
        elif way == "prepared":
            for statement in ["XA START 'x'", "INSERT INTO t VALUES (2)", "XA END 'x'", "XA PREPARE 'x'"]:
                late.query(statement)
            late.close()
        else:
            late.begin()
            late.query("INSERT INTO t VALUES (2)")
        try:
            for number in (10**9, 2 * 10**9):
                mysql_db.execute(f"INSERT INTO t VALUES ({number})")
                assert mysql_service.run_import(table="t", incremental=APPEND)["warnings"] == []
        finally:
            if way == "statement":
                mysql_db.execute("DO RELEASE_LOCK(DATABASE())")
                running.result()
            elif way == "prepared":
                mysql_db.execute("XA COMMIT 'x'")
            else:
                late.commit()
    mysql_service.run_import(table="t", incremental=APPEND)
    assert ids(lake) == [1, 2, 10**9, 2 * 10**9]


def test_without_process_refreshes_overlap_and_say_so(serve_mysql, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)")
    service, late = serve_mysql(user=mysql_db.new_user()), mysql_db.connect()
    late.query("INSERT INTO t VALUES ()")
    mysql_db.execute("INSERT INTO t VALUES ()")
    assert "PROCESS" in service.run_import(table="t", incremental=APPEND)["warnings"][0]
    late.commit()
    service.run_import(table="t", incremental=APPEND)
    assert ids(lake) == [1, 2]


@pytest.mark.parametrize("refill", [1, 5])
def test_a_counter_that_starts_again_stops_the_refresh(mysql_service, mysql_db, refill):
    mysql_db.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (), (), ()")
    mysql_service.run_import(table="t", incremental=APPEND)
    mysql_db.execute("TRUNCATE t; INSERT INTO t VALUES " + ", ".join(["()"] * refill))
    assert "restarted" in mysql_service.failed_import(table="t", incremental=APPEND)


def test_rebuilding_a_table_is_no_restart(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (), ()")
    mysql_service.run_import(table="t", incremental=APPEND)
    created = "SELECT create_time FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 't'"
    mysql_db.wait_for(f"SELECT NOW() > ({created}) + INTERVAL 1 SECOND")
    mysql_db.execute("OPTIMIZE TABLE t; INSERT INTO t VALUES ()")
    mysql_service.run_import(table="t", incremental=APPEND)
    assert ids(lake) == [1, 2, 3]


def test_triggers_miss_nothing_that_fires_none(mysql_service, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
        CREATE TABLE t (k varchar(5) COLLATE utf8mb4_general_ci, id int, parent int, PRIMARY KEY (k, id),
            FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);
        INSERT INTO t VALUES ('a', 1, 1), ('b', 2, 2), ('c', 3, 2)""")
    mysql_service.post("/triggers/install", {"table": "t"}).ok()
    for change, reads_all in [
        ("DO 0", True),
        ("UPDATE t SET k = 'A' WHERE id = 1; REPLACE INTO t VALUES ('B', 2, 1)", False),
        ("DELETE FROM parent WHERE id = 2", True),
        ("INSERT INTO t VALUES ('d', 4, 1)", False),
        ("TRUNCATE t; INSERT INTO t VALUES ('e', 5, 1), ('f', 6, 1), ('g', 7, 1)", True),
        ("DELETE FROM t WHERE id = 6", False),
    ]:
        mysql_db.execute(change)
        run = mysql_service.run_import(table="t", incremental={"method": "trigger"})
        assert sorted(tuple(row.values()) for row in lake.avro_rows("t")) == sorted(mysql_db.rows("SELECT * FROM t"))
        assert run["warnings"] == [], change
        if not reads_all and "UPDATE" not in change:
            assert run["rows"] == 1, change
    assert [table["name"] for table in mysql_service.get("/tables").ok()["tables"]] == ["parent", "t"]
    mysql_service.post("/triggers/remove", {"table": "t"}).ok()
    assert mysql_db.all_tables() == ["parent", "t"]


def test_triggers_are_refused_where_a_foreign_key_updates_rows(mysql_service, mysql_db):
    mysql_db.execute("""CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE t (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL)""")
    assert "fires no trigger" in mysql_service.post("/triggers/install", {"table": "t"}).problem()


@pytest.mark.parametrize("zone", ["-00:30", "%2B00:00"])
@pytest.mark.parametrize("declared", ["timestamp", "datetime"])
def test_new_rows_with_a_zero_date_arrive_once(serve_mysql, mysql_db, lake, declared, zone):
    mysql_db.execute(f"""SET sql_mode = '';
        CREATE TABLE t (id int PRIMARY KEY, u {declared} NOT NULL DEFAULT 0 ON UPDATE CURRENT_TIMESTAMP, KEY (u));
        INSERT INTO t VALUES (1, '2024-01-01'), (2, 0)""")
    service = serve_mysql(f"zeroDateTimeBehavior=CONVERT_TO_NULL&sessionVariables=time_zone='{zone}'")
    since = {"method": "lastmodified", "column": "u", "last_value": "0000-00-00 00:00:00"}
    assert service.run_import(table="t", incremental=since)["rows"] == 2
    mysql_db.execute("INSERT INTO t (id) VALUES (3)")
    assert [service.run_import(table="t", incremental=since)["rows"] for _ in range(2)] == [1, 0]
    assert ids(lake) == [1, 2, 3]


@pytest.mark.parametrize("declared", ["timestamp", "datetime"])
def test_new_rows_with_a_default_from_the_past_arrive_once(serve_mysql, mysql_db, lake, declared):
    mysql_db.execute(f"""CREATE TABLE t (id int PRIMARY KEY,
        u {declared} NOT NULL DEFAULT '1971-01-01' ON UPDATE NOW());
        INSERT INTO t VALUES (1, '2024-01-01'), (2, DEFAULT)""")
    service, since = serve_mysql("sessionVariables=time_zone='-00:30'"), {"method": "lastmodified", "column": "u"}
    assert service.run_import(table="t", incremental=since)["rows"] == 2
    mysql_db.execute("INSERT INTO t (id) VALUES (3)")
    runs = [service.run_import(table="t", incremental=since) for _ in range(2)]
    assert [(run["rows"], run["warnings"]) for run in runs] == [(1, []), (0, [])]
    assert ids(lake) == [1, 2, 3]
