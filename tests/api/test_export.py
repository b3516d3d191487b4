"""Exports: modes, columns and tables."""

import io
from datetime import date
from decimal import Decimal

import fastavro
import pytest


def avro(records, **types):
    fields = [{"name": name, "type": ["null", kind]} for name, kind in types.items()]
    data = io.BytesIO()
    fastavro.writer(data, {"type": "record", "name": "r", "fields": fields}, records)
    return data.getvalue()


@pytest.fixture
def export(service, lake):
    """export(csv, **request) loads one CSV file into t, and returns the table's report."""

    def run(csv, **request):
        lake.write("in.csv", csv)
        return service.run_export(**{"table": "t", "source": "in.csv", **request})["tables"][0]

    return run


@pytest.fixture
def refusal(service, lake):
    def run(csv, **request):
        lake.write("in.csv", csv)
        return service.failed_export(**{"table": "t", "source": "in.csv", **request})

    return run


def counts(report):
    names = ("inserted", "updated", "deleted", "unmatched", "superseded", "rejected")
    return {name: report[name] for name in names if report[name]}


def test_columns_match_by_name_or_position(service, db, lake, export, refusal):
    db.execute('CREATE TABLE t (id int, "Unit Price" numeric(5,2), location text)')
    export("LOCATION,unit price,ID\nhere,1.5,1\n")
    problem = refusal("id,loc\n2,there\n")
    assert all(word in problem for word in ('"loc"', '"location"', "column_map", '"columns"'))
    export("id,LOC\n2,there\n", column_map={"loc": "location"})
    export("id,extra\n3,x\n", ignore_columns=["extra"])
    export("where,n\nfar,4\n", columns=["location", "id"], text={"header": True})
    lake.write("bare/part-0", "5\x012.25\x01\\N\n")
    service.run_export(table="public.T", source="bare")
    assert db.rows("TABLE t ORDER BY id") == [
        *((1, Decimal("1.50"), "here"), (2, None, "there"), (3, None, None)),
        *((4, None, "far"), (5, Decimal("2.25"), None)),
    ]
    assert "both go to" in refusal("id,n\n1,2\n", column_map={"n": "id"})


def test_files_with_different_columns_get_their_defaults(service, db, lake):
    db.execute("CREATE TABLE t (id bigint PRIMARY KEY, s text DEFAULT 'default', day date)")
    lake.write("in/day=2024-01-01/a.avro", avro([{"id": 1}], id="int"))
    lake.write("in/day=2024-01-02/b.avro", avro([{"S": None, "id": 2}, {"S": "b", "id": 3}], S="string", id="long"))
    expected = [(1, "default", date(2024, 1, 1)), (2, None, date(2024, 1, 2)), (3, "b", date(2024, 1, 2))]
    for mode in ("insert", "upsert", "replace"):
        service.run_export(table="t", source="in", mode=mode)
        assert db.rows("TABLE t ORDER BY id") == expected


def test_identity_and_generated_columns(service, db, lake, export):
    db.execute("""CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int,
                                  twice int GENERATED ALWAYS AS (2 * n) STORED)""")
    export("n\n1\n")
    export("id,n,twice\n50,2,0\n")
    export("id,n,twice\n50,3,0\n60,4,0\n", mode="upsert")
    lake.write("bare", "7,5\n")
    service.run_export(table="t", source="bare")
    db.execute("INSERT INTO t (n) VALUES (6)")
    assert db.rows("TABLE t ORDER BY n") == [(1, 1, 2), (50, 3, 6), (60, 4, 8), (7, 5, 10), (61, 6, 12)]


@pytest.mark.concurrent
def test_rows_may_refer_to_later_files(service, db, lake):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t ON DELETE CASCADE)")
    for part in range(4):
        lake.write(f"in/{part}.csv", "id,boss\n" + "".join(f"{n},{(n + 1001) % 4000}\n" for n in range(part, 4000, 4)))
    for options in ({"atomic": False}, {"mode": "replace"}, {"mode": "upsert"}):
        assert service.run_export(table="t", source="in", parallelism=4, **options)["rows"] == 4000
        assert db.value("SELECT count(*) FROM t") == 4000


def test_replace_keeps_other_tables_whole(service, db, lake, export, refusal):
    db.execute("""CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'old'), (2, 'old');
                  CREATE TABLE child (id int CONSTRAINT link REFERENCES t); INSERT INTO child VALUES (1)""")
    assert counts(export("id,s\n1,new\n", mode="replace")) == {"inserted": 1, "deleted": 2}
    assert "still referenced" in refusal("id,s\n2,new\n", mode="replace")
    db.execute(
        "ALTER TABLE child DROP CONSTRAINT link, ADD CONSTRAINT link FOREIGN KEY (id) REFERENCES t ON DELETE CASCADE"
    )
    assert "link of child" in refusal("id,s\n1,newer\n", mode="replace")
    db.execute("ALTER TABLE child DROP CONSTRAINT link")
    lake.write("empty/_SUCCESS", "")
    assert "would empty the table" in service.failed_export(table="t", source="empty", mode="replace")
    assert "every record is bad" in refusal("id,s\nx,unread\n,refused\n", mode="replace", max_errors=9)
    assert (db.rows("TABLE t"), db.rows("TABLE child")) == ([(1, "new")], [(1,)])


def test_replace_leaves_the_old_rows_to_older_snapshots(db, export):
    db.execute("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    reader = db.connect()
    reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    export("id\n2\n", mode="replace")
    assert reader.execute("TABLE t").fetchall() == [(1,)]


def test_views_partitions_and_row_security(service, db, lake, start_service, cleanup):
    role = f"writer_{db.name}"
    db.execute(f"""
        CREATE TABLE t (id int, s text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE VIEW v AS SELECT id, s FROM t;
        CREATE TABLE guarded (id int, s text); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY small ON guarded USING (id < 10);
        CREATE ROLE {role}; GRANT INSERT ON guarded, t TO {role}""")
    lake.write("in.csv", "id,s\n1,a\n")
    limited = start_service(
        connections={"db": {"url": f"{db.url}?options=-c%20role%3D{role}", "writable": True}},
        stores={"lake": lake.settings},
    )
    limited.run_export(table="t", source="in.csv")
    limited.run_export(table="guarded", source="in.csv")
    service.run_export(table="v", source="in.csv")
    assert "no DELETE right" in limited.failed_export(table="t", source="in.csv", mode="replace")
    assert (db.rows("TABLE low"), db.rows("TABLE guarded")) == ([(1, "a")] * 2, [(1, "a")])


def declared(db, table):
    return db.rows(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
        " WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum",
        [table],
    )


def test_create_table_infers_types(db, export, refusal):
    text = "id,zip,price,day\n1,00123,1.50,2024-02-29\n2,99999,10.25,\n"
    assert "create_table" in refusal(text)
    assert "duplicate key" in refusal(text + "2,1,1,\n", create_table=True, key="id")
    assert db.value("SELECT to_regclass('t')") is None
    for _ in range(2):
        export(text, create_table=True, mode="upsert", key="id", column_map={"day": "since"})
    assert db.rows("SELECT id, zip, price, since FROM t ORDER BY id") == [
        (1, "00123", Decimal("1.50"), date(2024, 2, 29)),
        (2, "99999", Decimal("10.25"), None),
    ]


def test_create_table_takes_the_manifests_types_if_they_are_types(service, db, lake):
    db.execute("""CREATE SCHEMA other; CREATE TABLE t (a varchar(3)[], b interval day to second(1), c timestamptz(0),
                  d numeric(4,-1), e bit(2), f smallint); INSERT INTO t VALUES (NULL, '1 day', now(), 10, '01', 1)""")
    service.run_import(table="t", target_dir="out")
    service.run_export(table="other.copy", source="out", create_table=True, atomic=False)
    assert declared(db, "other.copy") == declared(db, "t")

    manifest = lake.read("out/_manifest.json")
    lake.write("out/_manifest.json", manifest.replace(b'"smallint"', b'"smallint, extra int"'))
    service.run_export(table="second", source="out", create_table=True)
    assert declared(db, "second") == declared(db, "t")


def test_directory_must_match_its_manifest(service, db, lake):
    db.execute("CREATE TABLE t AS SELECT generate_series(10, 19) n")
    service.run_import(table="t", target_dir="out", format="text")
    (part,) = lake.parts("out")
    data = lake.read(part)
    for changed in (data[:-3], data.replace(b"10\n11\n", b"10011\n")):
        lake.write(part, changed)
        assert "manifest" in service.failed_export(table="t", source="out")
    lake.delete(part)
    assert "manifest" in service.failed_export(table="t", source="out", mode="replace")
    assert db.value("SELECT count(*) FROM t") == 10


def test_dry_run_changes_nothing(service, db, lake):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, location text)")
    lake.write("in.csv", "LOC,id\nx,1\n")
    request = {"table": "t", "source": "in.csv", "mode": "upsert", "column_map": {"LOC": "location"}}
    (plan,) = service.post("/exports?dry_run=true", request).ok()["tables"]
    assert [(column["from"], column["name"]) for column in plan["columns"]] == [("id", "id"), ("LOC", "location")]
    assert (plan["key"], plan["files"], plan["atomic"]) == (["id"], 1, True)
    (plan,) = service.post("/exports?dry_run=true", {**request, "table": "new", "create_table": True}).ok()["tables"]
    assert [column["name"] for column in plan["columns"]] == ["location", "id"]
    assert db.rows("SELECT count(*), to_regclass('new') FROM t") == [(0, None)]


def test_wrong_requests_are_refused_at_once(service, db, lake, start_service):
    db.execute("CREATE TABLE t (id int, s text)")
    lake.write("in.csv", "id\n1\n")
    for change, status, words in [
        ({"table": None}, 400, '"table" is missing'),
        ({"source": "nowhere"}, 404, "nowhere"),
        ({"source": "../in.csv"}, 400, "source"),
        ({"key": "id"}, 400, "update or upsert"),
        ({"mode": "update"}, 400, "no primary key"),
        ({"mode": "update", "key": "s"}, 400, 'no value for the key column "s"'),
        ({"columns": ["idd"]}, 400, '"id"'),
        ({"allow_loss": ["x"]}, 400, "allow_loss"),
    ]:
        assert words in service.post("/exports", {"table": "t", "source": "in.csv", **change}).problem(status)
    reader = start_service(connections={"db": db.url}, stores={"lake": lake.settings})
    assert "not writable" in reader.post("/exports", {"table": "t", "source": "in.csv"}).problem(403)


def test_replace_empties_a_table_only_for_a_source_that_is_an_empty_table(service, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 'a' AS s")
    lake.mkdir("nothing")
    blank = {"none.csv": "", "in.csv": "\n \r\n,\n", "in.txt": "\n\n", "in.jsonl": "\n\n", "bom.csv": "\ufeff"}
    for name, content in blank.items():
        lake.write(name, content)
    for source in ["nothing", *blank]:
        service.failed_export(table="t", source=source, mode="replace")
        assert db.value("SELECT count(*) FROM t") == 1, source
    assert "run DELETE" in service.failed_export(table="t", source="in.csv", mode="replace")

    lake.write("header.csv", "id,s\n")
    service.run_import(table="t", where="false", target_dir="out")
    for source in ("header.csv", "out"):
        db.execute("INSERT INTO t VALUES (2, 'b')")
        service.run_export(table="t", source=source, mode="replace")
        assert db.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("atomic", [True, False])
@pytest.mark.parametrize(("form", "rows"), [("csv", 3), ("avro", 3), ("orc", 3), ("csv", 9000)])
def test_a_part_that_was_edited_to_the_same_size_is_refused(service, db, lake, form, rows, atomic):
    """9,000 rows make a part of two splits."""
    db.execute("CREATE TABLE t (s text)")
    query = f"SELECT repeat('x', 4000) || 'row' || g || '.' AS s FROM generate_series(1, {rows}) g"
    service.run_import(query=query, target_dir="out", format=form, compression="none")
    service.run_export(table="t", source="out", atomic=atomic)
    (part,) = lake.parts("out")
    lake.write(part, lake.read(part).replace(b"row2.", b"row7."))
    assert "has another checksum" in service.failed_export(table="t", source="out", atomic=atomic)
    assert db.value("SELECT count(*) FROM t") == rows


def test_columns_picks_among_a_header_and_mistakes_in_it_are_named(db, export, refusal):
    db.execute("CREATE TABLE t (a int, b int, c int, d int)")
    export("c,b,a\n3,2,1\n", columns=["a", "c"])
    assert db.rows("SELECT * FROM t") == [(1, None, 3, None)]
    assert 'has 3 columns, and "columns" lists 2' in refusal("c,b,a\n3,2,1\n", columns=["a", "d"])
    assert "2 fields and no header" in refusal("1,2\n", text={"header": False})
    assert '"a" twice' in refusal("a,b\n1,2\n", mode="update", key=["a", "a"])
    assert "give one" in refusal("a\n1\n", columns=["a"], column_map={"a": "b"})
    assert "no column of the files" in refusal("a\n1\n", table="new", create_table=True, ignore_columns=["a"])
