"""What is special to exports into MySQL and MariaDB: warnings, keys that are checked row by row, and commits."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

BY_INSERT = "allowLoadLocalInfile=false"


def export(service, lake, text, **request):
    lake.write("in.csv", text)
    return service.run_export(table="t", source="in.csv", **request)["tables"][0]


def failure(service, lake, text, **request):
    lake.write("in.csv", text)
    return service.failed_export(table="t", source="in.csv", **request)


# A value that the column would change, and what allow_loss makes of it.
CHANGES = [
    ("tinyint unsigned", "256", None),
    ("mediumint", "8388608", None),
    ("bit(3)", "8", None),
    ("year", "24", None),
    ("float(5,2)", "1.239", "1.24"),
    ("double", "NaN", None),
    ("decimal(5,2) unsigned", "-1", None),
    ("decimal(50,2)", "1.239", "1.23"),
    ("decimal(50,2)", "1e48", None),
    ("datetime", "2024-01-01 00:00:00.6", "2024-01-01 00:00:00"),
    ("timestamp NULL", "1960-01-01 00:00:00", None),
    ("date", "10000-01-01", None),
    ("time(1)", "-100:00:00.19", "-100:00:00.1"),
    ("time", "839:00:00", None),
    ("varchar(2)", "ab ", None),
    ("tinytext", "é" * 128, None),
    ("varchar(9) CHARACTER SET latin1", "ő", None),
    ("varchar(9) CHARACTER SET utf8mb3", "😀", None),
    ("binary(2)", "\\x01", None),
    ("enum('a','b')", "2", None),
    ("set('a','b')", "3", None),
]


def test_no_value_is_changed_unless_that_is_allowed_and_counted(mysql_service, mysql_db, lake):
    for declared, value, lossy in CHANGES:
        mysql_db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v {declared})")
        text = f'id,v\n1,\n2,"{value}"\n'
        message = failure(mysql_service, lake, text)
        assert '"v"' in message and "line 3" in message, declared
        assert export(mysql_service, lake, text, allow_loss=True)["changed_values"] == {"v": 1}, declared
        assert mysql_db.rows("SELECT CONCAT(v) FROM t ORDER BY id") == [(None,), (lossy,)], declared


def test_negative_zero_is_kept_or_refused(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (v double)")
    report = export(mysql_service, lake, "v\n-0\n", allow_loss=True)
    kept = mysql_db.value("SELECT ATAN2(v, -1) < 0 FROM t")
    assert report.get("changed_values", {}) == ({} if kept else {"v": 1})


def test_json_keeps_its_numbers_or_is_refused(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (v json)")
    export(mysql_service, lake, 'v\n"[18446744073709551615, 0.30000000000000004, 1e300, ""1.23456789012345678901""]"\n')
    text = "v\n[1.23456789012345678901]\n"
    if mysql_db.is_mariadb:
        export(mysql_service, lake, text, mode="replace")
        assert mysql_db.value("SELECT v FROM t") == "[1.23456789012345678901]"
    else:
        assert "json cannot hold" in failure(mysql_service, lake, text)


@pytest.mark.parametrize(("parameters", "mode"), [("", "insert"), (BY_INSERT, "insert"), ("", "upsert")])
def test_what_the_server_would_skip_or_mend_is_refused(serve_mysql, mysql_db, lake, parameters, mode):
    mysql_db.execute("""CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, n int NOT NULL CHECK (n <> 13), e enum('a'), p int,
            FOREIGN KEY (p) REFERENCES parent (id));
        CREATE TRIGGER picky BEFORE INSERT ON t FOR EACH ROW
            IF NEW.n = 14 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not 14'; END IF""")
    rows = {number: f"{number},{number},0,a,1" for number in range(2, 300)}
    bad = {
        2: "2,2,,a,1",
        50: "50,49,0,a,1",
        51: "51,51,13,a,1",
        120: "120,120,0,b,1",
        200: "200,200,0,a,2",
        299: "299,299,14,a,1",
    }
    text = "id,u,n,e,p\n" + "".join(f"{line}\n" for line in (rows | bad).values())
    service = serve_mysql(parameters)
    assert "line " in failure(service, lake, text, mode=mode)
    assert mysql_db.value("SELECT COUNT(*) FROM t") == 0

    report = export(service, lake, text, mode=mode, max_errors=len(bad))
    rejects = {reject["place"]: reject for reject in map(json.loads, lake.read(report["rejects"]).splitlines())}
    assert set(rejects) == {f"line {number}" for number in bad}
    assert (rejects["line 2"]["column"], rejects["line 120"]["column"]) == ("n", "e")
    assert [number for (number,) in mysql_db.rows("SELECT id FROM t ORDER BY id")] == sorted(rows.keys() - bad.keys())


def test_s17_s18_a_nul_is_kept_and_a_short_line_is_placed(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int, s text, n int)")
    export(mysql_service, lake, "1,a\0,5\n", format="text")
    assert "line 2" in failure(mysql_service, lake, "1,ann,30\n2,bob\n", format="text")
    assert mysql_db.rows("SELECT * FROM t") == [(1, "a\0", 5)]


def test_zero_is_a_number_true_is_one_and_null_is_no_time(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, b bool, s timestamp NOT NULL DEFAULT NOW())")
    export(mysql_service, lake, "id,b\n0,true\n5,false\n6,7\n")
    assert mysql_db.rows("SELECT id, b FROM t") == [(0, 1), (5, 0), (6, 7)]
    assert "NOT NULL" in failure(mysql_service, lake, "id,s\n7,\n")


@pytest.mark.parametrize("shown", ["*", "id"])
def test_a_missing_column_without_a_default_is_not_made_zero(mysql_service, mysql_db, lake, shown):
    mysql_db.execute(f"CREATE TABLE base (id int, n int NOT NULL); CREATE VIEW t AS SELECT {shown} FROM base")
    assert "default value" in failure(mysql_service, lake, "id\n1\n")
    assert "default value" in mysql_service.failed_export(table="base", source="in.csv")


def test_inserts_keep_within_the_packet_limit(serve_mysql, mysql_db, lake, cleanup):
    mysql_db.execute("CREATE TABLE t (s longtext)")
    cleanup.callback(
        mysql_db.execute, f"SET GLOBAL max_allowed_packet = {mysql_db.value('SELECT @@max_allowed_packet')}"
    )
    cleanup.callback(mysql_db.execute, "SET GLOBAL local_infile = 1")
    mysql_db.execute("SET GLOBAL max_allowed_packet = 65536, GLOBAL local_infile = 0")
    service = serve_mysql()
    assert export(service, lake, "s\n" + f"{'x' * 1000}\n" * 500)["inserted"] == 500
    message = failure(service, lake, f"s\na\n{'x' * 70000}\n")
    assert "line 3" in message and "max_allowed_packet" in message


def test_a_table_that_cannot_roll_back_is_refused(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE plain (id int) ENGINE = MyISAM; CREATE VIEW t AS SELECT * FROM plain")
    assert "MyISAM, which cannot roll back" in failure(mysql_service, lake, "id\n1\n")


@pytest.mark.parametrize("mode", ["insert", "upsert", "replace"])
def test_a_row_may_refer_to_a_later_one(mysql_service, mysql_db, lake, mode):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES t (id))")
    if mode != "insert":
        mysql_db.execute("INSERT INTO t VALUES (1, NULL), (2, 1)")
    text = "id,boss\n1,3\n2,2\n3,1\n4,5\n5,9\n"
    assert "line 6" in failure(mysql_service, lake, text, mode=mode)
    assert export(mysql_service, lake, text, mode=mode, max_errors=2)["rejected"] == 2
    assert mysql_db.rows("SELECT * FROM t ORDER BY id") == [(1, 3), (2, 2), (3, 1)]


def test_replace_neither_cascades_nor_leaves_orphans(mysql_service, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0);
        CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
        INSERT INTO child VALUES (1)""")
    assert "`child` would violate the foreign key" in failure(mysql_service, lake, "id,v\n2,5\n", mode="replace")
    assert export(mysql_service, lake, "id,v\n1,5\n", mode="replace")["deleted"] == 2
    assert mysql_db.rows("SELECT * FROM t JOIN child USING (id)") == [(1, 5)]


def test_long_keys_without_an_index_are_told_apart(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (k text, v int)")
    start = "x" * 3000
    report = export(mysql_service, lake, f"k,v\n{start}a,1\n{start}b,2\n{start}a,3\n", mode="upsert", key=["k"])
    assert (report["inserted"], report["superseded"]) == (2, 1)
    assert mysql_db.rows("SELECT v FROM t ORDER BY v") == [(2,), (3,)]


@pytest.mark.parametrize("after", [True, False])
@pytest.mark.parametrize("creates", [True, False])
def test_a_lost_answer_to_the_commit_is_settled(mysql_service, mysql_db, mysql_proxy, lake, creates, after):
    if not creates:
        mysql_db.execute("CREATE TABLE t (id int)")
    mysql_proxy.cut(rb"\x03RENAME" if creates else rb"\x03COMMIT", nth=2 if creates else 1, after=after)
    lake.write("in.csv", "id\n1\n")
    run = mysql_service.wait(mysql_service.start_export(table="t", source="in.csv", create_table=True))
    assert run["state"] == ("succeeded" if after else "failed")
    assert "not known" not in str(run.get("error"))
    if creates:
        assert mysql_db.all_tables() == ["t"] * after
    if after or not creates:
        assert mysql_db.rows("SELECT * FROM t") == [(1,)] * after
        assert [table["name"] for table in mysql_service.get("/tables").ok()["tables"]] == ["t"]


def test_without_the_table_of_commits_the_outcome_is_said_to_be_unknown(start_service, mysql_db, mysql_proxy, lake):
    mysql_db.execute("CREATE TABLE t (id int)")
    url = mysql_db.server.url(mysql_db.name, port=mysql_proxy.port, user=mysql_db.new_user("INSERT"))
    service = start_service(connections={"db": {"url": url, "writable": True}}, stores={"lake": lake.settings})
    export(service, lake, "id\n1\n")
    mysql_proxy.cut(rb"\x03COMMIT", after=True)
    message = failure(service, lake, "id\n2\n")
    assert "not known" in message and "_ladle_commits" in message
    assert "no DELETE right" in failure(service, lake, "id\n3\n", mode="replace")


def test_a_new_table_appears_whole_or_not_at_all(mysql_service, mysql_db, mysql_proxy, lake):
    assert "line 3" in failure(mysql_service, lake, "id\n1\n1\n", create_table=True, key=["id"])
    assert mysql_db.all_tables() == []

    lake.write("in.csv", "id\n1\n")
    killed = mysql_proxy.cut(rb"LOAD DATA", call=mysql_service.kill)
    run = mysql_service.start_export(table="t", source="in.csv", create_table=True)
    killed.wait()
    (hidden,) = mysql_db.all_tables()
    mysql_db.wait_for("SELECT IS_FREE_LOCK(%s)", [hidden])
    mysql_service.start()
    assert mysql_service.wait(run)["state"] == "succeeded"
    assert mysql_db.all_tables() == ["t"]


def test_parts_commit_alone_into_a_new_table(mysql_service, mysql_db, lake):
    for number in range(3):
        lake.write(f"in/{number}.csv", f"id\n{number}\n")
    mysql_service.run_export(table="t", source="in", create_table=True, atomic=False)
    assert mysql_db.rows("SELECT id FROM t ORDER BY id") == [(0,), (1,), (2,)]


@pytest.mark.parametrize("statement", ["UPDATE t SET id = 5 WHERE id = 1", "ALTER TABLE t ADD later int"])
def test_an_export_gives_way(start_service, mysql_db, mysql_proxy, lake, statement):
    mysql_db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    connection = {"url": mysql_db.url_through(mysql_proxy), "writable": True, "yield_seconds": 1}
    service = start_service(connections={"db": connection}, stores={"lake": lake.settings})
    lake.write("in.csv", "id\n2\n")
    stall = mysql_proxy.stall(rb"LOAD DATA")
    run = service.start_export(table="t", source="in.csv", mode="replace")
    stall.wait()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(mysql_db.execute, statement)
        assert "gave way" in str(service.wait(run)["error"])
        stall.release()
        waiting.result()
    assert mysql_db.rows("SELECT id FROM t") in ([(1,)], [(5,)])


def test_an_update_goes_in_pieces_and_names_a_bad_row_of_a_later_one(mysql_service, mysql_db, lake):
    mysql_db.execute("CREATE TABLE t (k int PRIMARY KEY, s varchar(1500), CHECK (s <> 'bad'))")
    mysql_db.fill("t", "n, ''", 5000)
    text = "k,s\n" + "".join(f"{k},{'bad' if k == 4500 else k}\n" for k in range(1, 5003))
    assert "line 4501" in failure(mysql_service, lake, text, mode="update")
    report = export(mysql_service, lake, text, mode="upsert", max_errors=1)
    assert (report["updated"], report["inserted"], report["rejected"]) == (4999, 2, 1)
    assert mysql_db.rows("SELECT k FROM t WHERE s <> CONCAT(k)") == [(4500,)]


@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_bytes_travel_beside_text_of_any_character_set(mysql_service, mysql_db, lake, mode):
    mysql_db.execute("""CREATE TABLE t (k int PRIMARY KEY, b blob, u varchar(2), l varchar(2) CHARACTER SET latin1,
        w text CHARACTER SET utf16, e enum('é', 'x') CHARACTER SET latin1, j json)""")
    blobs = [bytes(range(256)), b"\\N", b"\xe2\\\t\xf0\n", b""]
    text = "k,b,u,l,w,e,j\n" + "".join(f'{k},\\x{b.hex()},é🥄,éü,🥄,é,"""é"""\n' for k, b in enumerate(blobs))
    export(mysql_service, lake, text + "9,,,,,,\n", mode=mode)
    rows = [(k, b, "é🥄", "éü", "🥄", "é", '"é"') for k, b in enumerate(blobs)]
    assert mysql_db.rows("SELECT * FROM t") == [*rows, (9, *[None] * 6)]


def test_keys_to_other_tables_hold_while_the_server_does_not_check_them(mysql_service, mysql_db, lake):
    mysql_db.execute("""CREATE TABLE p (k int PRIMARY KEY) SELECT 1 k; CREATE TABLE t (k int PRIMARY KEY, up int,
        p int DEFAULT 7, FOREIGN KEY (up) REFERENCES t (k), FOREIGN KEY (p) REFERENCES p (k))""")
    assert "line 3" in failure(mysql_service, lake, "k,up,p\n1,,1\n2,,5\n")
    assert "would violate" in failure(mysql_service, lake, "k,up\n1,\n")
    assert mysql_db.rows("SELECT * FROM t") == []
