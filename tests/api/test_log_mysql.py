"""The method log on MySQL and MariaDB: what arrives, and what has the table read again."""

import json

import pytest

from support.binlog import LOG, TABLE, TRAIL, assert_current, refresh, trail_of


@pytest.fixture
def db(mysql_db):
    return mysql_db


@pytest.fixture
def service(mysql_service):
    return mysql_service


@pytest.mark.parametrize("image", ["FULL", "NOBLOB", "MINIMAL"])
def test_inserts_updates_deletes_and_key_changes_arrive(service, db, lake, image):
    db.execute(f"SET binlog_row_image = {image}; CREATE TABLE t (k int PRIMARY KEY, v text, n int DEFAULT 7)")
    db.fill("t", "n, n, n", 5)
    assert refresh(service, reloaded=True)["rows"] == 5
    db.execute("""UPDATE t SET v = 'x' WHERE k = 1; UPDATE t SET n = NULL WHERE k = 1; DELETE FROM t WHERE k = 2;
        UPDATE t SET k = 30 WHERE k = 3; INSERT INTO t (k, v) VALUES (3, 'again'), (6, 'gone');
        DELETE FROM t WHERE k = 6; REPLACE INTO t VALUES (4, 'replaced', 0); BEGIN; DELETE FROM t; ROLLBACK;
        BEGIN; INSERT INTO t (k) VALUES (7); SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT""")
    counts = refresh(service)["tables"][0]["refresh"]
    assert (counts["changes"], counts["deletes"]) == (7, 2)
    assert_current(db, lake)
    assert refresh(service)["rows"] == 0


def test_a_trail_needs_no_key_and_shows_a_truncation(service, db, lake):
    db.execute("CREATE TABLE t (v int); INSERT INTO t VALUES (1)")
    refresh(service, reloaded=True, incremental=TRAIL)
    db.execute(f"UPDATE t SET v = 2; TRUNCATE TABLE `{db.name}` . t; INSERT INTO t VALUES (3)")
    refresh(service, incremental=TRAIL)
    assert trail_of(lake, "v") == [("upsert", 1), ("delete", 1), ("insert", 2), ("truncate", None), ("insert", 3)]


def test_rows_come_into_a_condition_and_leave_it(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v int)")
    db.fill("t", "n, n % 2", 5000)
    refresh(service, reloaded=True, where="v = 1")
    db.execute("UPDATE t SET v = 1 - v WHERE k > 10")
    refresh(service, where="v = 1")
    assert_current(db, lake, where="v = 1")


def test_parallel_readers_and_the_log_meet_exactly(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY) PARTITION BY HASH (k) PARTITIONS 3")
    db.fill("t", "n", 100)
    request = {"table": "t", "incremental": TRAIL, "parallelism": 3}
    run, count = service.start_import(**request), 100
    while service.get(run).ok()["state"] in ("queued", "running"):
        db.insert("t", [(count := count + 1,)])
    assert service.wait(run)["state"] == "succeeded"
    service.run_import(**request)
    assert sorted(row["k"] for row in lake.avro_rows("t")) == list(range(1, count + 1))


def test_p39_compressed_events_arrive(service, db, lake, cleanup):
    db.execute(TABLE)
    refresh(service, reloaded=True)
    if db.is_mariadb:
        cleanup.callback(db.execute, "SET GLOBAL log_bin_compress = OFF, GLOBAL log_bin_compress_min_len = DEFAULT")
        db.execute("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10")
    else:
        db.execute("SET binlog_transaction_compression = ON")
    db.execute("FLUSH BINARY LOGS")
    db.fill("t", "n + 2, REPEAT('c', 5000)", 100)
    db.execute("UPDATE t SET v = REPEAT('d', 5000) WHERE k < 9; DELETE FROM t WHERE k > 90")
    kinds = {row[2] for row in db.rows("SHOW BINLOG EVENTS IN %s", [db.rows("SHOW BINARY LOGS")[-1][0]])}
    assert kinds & {"Delete_rows_compressed_v1", "Transaction_payload"}
    refresh(service)
    assert_current(db, lake)
    db.execute("TRUNCATE TABLE t /* long enough to be compressed */")
    refresh(service, reloaded=True)
    assert_current(db, lake)


def test_a_row_larger_than_a_packet(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v longtext)")
    refresh(service, reloaded=True)
    db.execute("INSERT INTO t VALUES (1, REPEAT('x', 17000000)), (2, 'y')")
    refresh(service)
    assert sorted(len(row["v"]) for row in lake.avro_rows("t")) == [1, 17_000_000]


def test_files_rotate_with_and_without_checksums(service, db, lake):
    db.execute(TABLE)
    refresh(service, reloaded=True)
    for number, checksum in enumerate(["NONE", "NONE", "CRC32"]):
        db.execute(f"INSERT INTO t VALUES ({10 + number}, ''); SET GLOBAL binlog_checksum = {checksum}")
        db.execute(f"INSERT INTO t VALUES ({20 + number}, ''); FLUSH BINARY LOGS; FLUSH BINARY LOGS")
        assert refresh(service)["tables"][0]["refresh"]["changes"] == 2
    assert_current(db, lake)


def test_what_the_log_does_not_show_has_the_table_read_again(service, db, lake, tmp_path):
    (tmp_path / "rows").write_text("50\tloaded\n")
    db.execute(f"""{TABLE}; CREATE TABLE other (k int);
        CREATE TRIGGER spread AFTER INSERT ON other FOR EACH ROW INSERT INTO t VALUES (NEW.k, 'by trigger')""")
    refresh(service, reloaded=True)
    statements = "SET binlog_format = STATEMENT;"
    for script, words in [
        (f"{statements} UPDATE t SET v = 'c'", "binlog_format"),
        (f"{statements} INSERT INTO other VALUES (9)", "binlog_format"),
        (f"{statements} LOAD DATA LOCAL INFILE '{tmp_path}/rows' INTO TABLE t", "binlog_format"),
        ("CREATE TABLE u LIKE t; INSERT INTO u VALUES (5, 'new'); RENAME TABLE t TO old, u TO t", ""),
        ("/*!50100 ALTER TABLE `t` PARTITION BY HASH (k) PARTITIONS 2 */", ""),
        (f"USE mysql; alter table {db.name}.t truncate partition p1", "altered"),
        ('SET sql_mode = \'ANSI_QUOTES\'; DROP TABLE "t"; CREATE TABLE "t" LIKE old', ""),
        ("INSERT INTO t VALUES (1, ''); /* why */ truncate t", ""),
    ]:
        db.server.sql(script, db.name)
        assert words in " ".join(refresh(service, reloaded=True)["warnings"]), script
        assert_current(db, lake)
        refresh(service)


def test_rows_that_stay_in_the_log_after_a_rollback_do_not_arrive(service, db, lake):
    db.execute(f"{TABLE}; CREATE TABLE plain (k int) ENGINE = MyISAM")
    refresh(service, reloaded=True)
    db.execute("""BEGIN; INSERT INTO t VALUES (3, ''); SAVEPOINT s; DELETE FROM t; INSERT INTO plain VALUES (1);
        ROLLBACK TO s; COMMIT""")
    service.run_import(table="t", incremental=LOG)
    assert_current(db, lake)


def test_other_statements_cost_nothing(service, db, new_mysql_db):
    db.execute(TABLE)
    refresh(service, reloaded=True)
    db.new_user()
    new_mysql_db(db.server).execute(f"{TABLE}; ALTER TABLE t ADD n int; TRUNCATE t")
    db.execute("""ANALYZE TABLE t; CREATE VIEW w AS SELECT * FROM t;
        CREATE TABLE 2t LIKE t; TRUNCATE 2t; CREATE TABLE T (t int); TRUNCATE T;
        CREATE TABLE copied AS SELECT * FROM t;
        ALTER TABLE 2t ADD FOREIGN KEY (k) REFERENCES t (k), COMMENT 't'; CREATE PROCEDURE p() DELETE FROM t""")
    assert refresh(service)["rows"] == 0


def test_p34_a_renamed_column_stops_the_capture(service, db, lake):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, qty int); INSERT INTO t VALUES (1, 10)")
    refresh(service, reloaded=True)
    db.execute("ALTER TABLE t RENAME COLUMN qty TO units; INSERT INTO t VALUES (2, 20)")
    assert "qty" in service.failed_import(table="t", incremental=LOG)
    assert lake.avro_rows("t") == [{"k": 1, "qty": 10}]


@pytest.mark.parametrize("logged", [1, 0])
def test_columns_that_move_or_change_their_labels(service, db, lake, logged):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, a int, b int, e enum('x', 'y'))")
    request = {"columns": ["k", "a", "b", "e"]}
    refresh(service, reloaded=True, **request)
    for key, change in enumerate(["MODIFY a int AFTER b", "MODIFY e enum('y', 'x')"]):
        db.execute(f"""INSERT INTO t (k, a, b, e) VALUES ({key}, 1, 2, 'x');
            SET sql_log_bin = {logged}; ALTER TABLE t {change}; SET sql_log_bin = 1""")
        refresh(service, reloaded=True, **request)
    assert sorted(tuple(row.values()) for row in lake.avro_rows("t")) == [(0, 1, 2, "x"), (1, 1, 2, "x")]


def test_cascades_of_foreign_keys_are_not_passed_over(serve_mysql, db, lake):
    db.execute("""CREATE TABLE top (k int PRIMARY KEY); CREATE TABLE strict (k int PRIMARY KEY);
        CREATE TABLE middle (note int, k int PRIMARY KEY, top int,
            FOREIGN KEY (top) REFERENCES top (k) ON DELETE CASCADE);
        CREATE TABLE t (k int PRIMARY KEY, m int, s int, boss int, FOREIGN KEY (s) REFERENCES strict (k),
            FOREIGN KEY (m) REFERENCES middle (k) ON DELETE SET NULL ON UPDATE CASCADE,
            FOREIGN KEY (boss) REFERENCES t (k) ON DELETE CASCADE);
        INSERT INTO top VALUES (1), (2), (3); INSERT INTO strict VALUES (1);
        INSERT INTO middle VALUES (0, 1, 1), (0, 2, 2);
        INSERT INTO t VALUES (1, 1, NULL, NULL), (2, 2, NULL, 1)""")
    service = serve_mysql(user=db.new_user("SELECT, LOCK TABLES", "REPLICATION SLAVE, REPLICATION CLIENT"))
    refresh(service, reloaded=True)
    db.execute(
        "UPDATE middle SET note = 1; INSERT INTO top VALUES (4); UPDATE top SET k = 5 WHERE k = 3; DELETE FROM strict"
    )
    refresh(service)
    for statement in (
        "UPDATE middle SET k = 9 WHERE k = 1",
        "DELETE FROM top WHERE k = 2",
        "DELETE FROM t WHERE k = 1",
    ):
        db.execute(statement)
        assert "foreign keys" in refresh(service, reloaded=True)["warnings"][0]
        assert_current(db, lake)


def test_a_table_that_fell_behind_catches_up(service, db, lake):
    db.execute(f"{TABLE}; CREATE TABLE u LIKE t")
    service.run_import(tables=["t", "u"], incremental=LOG)
    db.execute("INSERT INTO u VALUES (1, 'a'); DELETE FROM t WHERE k = 1")
    refresh(service)
    db.execute("INSERT INTO u VALUES (2, 'a'); UPDATE t SET v = 'c'")
    run = service.run_import(tables=["t", "u"], incremental=LOG)
    assert [table["refresh"]["changes"] for table in run["tables"]] == [1, 2]
    assert_current(db, lake)
    assert_current(db, lake, "u")


@pytest.mark.parametrize("logged", [0, 1])
def test_a_daily_count_finds_rows_that_were_kept_out_of_the_log(service, db, lake, logged):
    db.execute(TABLE)
    refresh(service, reloaded=True)
    db.execute(f"SET sql_log_bin = {logged}; INSERT INTO t VALUES (3, 'c'); SET sql_log_bin = 1")
    refresh(service)
    manifest = lake.manifest("t")
    manifest["incremental"]["position"]["counted"] -= 24 * 3600
    lake.write("t/_manifest.json", json.dumps(manifest))
    db.execute("""UPDATE t SET k = 9 WHERE k = 1; REPLACE INTO t VALUES (2, 'again'), (4, 'd'), (5, 'e');
        DELETE FROM t WHERE k = 4""")
    position = refresh(service, reloaded=not logged)["tables"][0]["position"]
    assert position["counted"] >= manifest["incremental"]["position"]["counted"] + 24 * 3600
    assert_current(db, lake)
