"""Exports: values that a column would change, and records that Ladle or the server refuses."""

import json
import re

import pytest

# The column's type, a value that it holds, one that it would change, and what allow_loss makes of that.
TOO_FINE = [
    ("numeric(5,2)", "1.230", "1.239", "1.23"),
    ("numeric(5,2)", "999.99", "1000", None),
    ("numeric(50,2)", "1.230", "1.231", "1.23"),
    ("numeric(5,-1)", "120", "121", "120"),
    ("numeric(5,2)[]", '"[1.5]"', "{1.239}", "{1.23}"),
    ("numeric(5,2)[]", '"{{1.5},{2}}"', '"{{1.5},{2.001}}"', None),
    ("numeric(5,2)[][]", "{{1.5}}", "{{1.501}}", "{{1.50}}"),
    ("money", "1.25", "1.255", None),
    ("int2", "32767", "32768", None),
    ("oid", "4294967295", "-1", None),
    ("float4", "0.1", "16777217", "1.6777216e+07"),
    ("float4", "0.5", "0.123456789", "0.12345679"),
    ("timestamp(0)", "2024-01-01 00:00:01", "1969-12-31 23:59:59.9", "1969-12-31 23:59:59"),
    ("timestamp", "infinity", "2024-01-01 00:00:00.0000019", "2024-01-01 00:00:00.000001"),
    ("time(1)", "24:00:00", "01:02:03.45", "01:02:03.4"),
    ("timetz(0)", "01:02:03+00", "01:02:03.4+00", "01:02:03+00"),
    ("interval(0)", "1 day", "1.4 s", "00:00:01"),
    ("date", "2024-01-01", "2024-01-01 12:00:00", "2024-01-01"),
    ("varchar(3)", "ééé", '"abc "', None),
    ("varchar(3)[]", "{abc}", "{abcd}", "{NULL}"),
    ("char(2)", '"ab  "', "abc", None),
    ("name", "n" * 63, "n" * 64, None),
    ('"char"', "a", "ab", None),
    ('"char"', "a", "\\abc", None),
    ("text", "a", "a\0", None),
]


def test_no_value_is_changed_silently(service, db, lake):
    for kind, good, bad, accepted in TOO_FINE:
        db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v {kind})")
        lake.write("in.csv", f"id,v\n1,{good}\n2,{bad}\n")
        problem = service.failed_export(table="t", source="in.csv")
        assert "in.csv, line 3" in problem and 'column "v"' in problem, (kind, problem)
        assert db.value("SELECT count(*) FROM t") == 0

        run = service.run_export(table="t", source="in.csv", allow_loss=["v"])
        assert run["tables"][0]["changed_values"] == {"v": 1}, kind
        assert db.value("SELECT v::text FROM t WHERE id = 2") == accepted, kind


def test_types_that_cannot_convert_are_named(service, db):
    db.execute("CREATE TABLE a AS SELECT current_date v; CREATE TABLE b (v boolean)")
    service.run_import(table="a", target_dir="out")
    assert re.search('"v" of out/.* is date, .*boolean', service.failed_export(table="b", source="out"))


# What stands in the place of the good record 700, and what the message must say of it.
BAD_RECORDS = {
    "short": ("700,1", "fields"),
    "unreadable": ("700,x,1,1 day,", 'column "n"'),
    "server's text": ("700,1,1,soon,", 'column "span"'),
    "not null": ("700,,1,1 day,", 'column "n"'),
    "check": ("700,-1,1,1 day,", "t_n_check"),
    "unique": ("700,699,1,1 day,", "t_n_key"),
    "foreign key": ("700,700,2,1 day,", "t_parent_fkey"),
    "trigger": ("700,5000,1,1 day,", "unlucky"),
}

TABLE = """
    CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
    CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL CHECK (n > 0) UNIQUE,
                    parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED, span interval, next int {});
    CREATE FUNCTION unlucky() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'unlucky'; END $$;
    CREATE TRIGGER unlucky {} INSERT ON t FOR EACH ROW WHEN (NEW.n = 5000) EXECUTE FUNCTION unlucky();
"""

WAYS = {
    "copy": ("", "AFTER", "insert"),
    "merge": ("", "AFTER", "upsert"),
    "one statement": ("REFERENCES t", "BEFORE", "insert"),
}


def records(replaced):
    """The record with id N is on line N + 1, and refers to the last one."""
    return "id,n,parent,span,next\n" + "".join(replaced.get(n, f"{n},{n},1,1 day,1000") + "\n" for n in range(1, 1001))


@pytest.mark.parametrize("way", WAYS)
def test_bad_record_is_placed(service, db, lake, way):
    reference, timing, mode = WAYS[way]
    db.execute(TABLE.format(reference, timing))
    cases = {**BAD_RECORDS, **({"orphan": ("700,700,1,1 day,1001", "t_next_fkey")} if reference else {})}
    for name, (record, words) in cases.items():
        lake.write("in.csv", records({700: record}))
        problem = service.failed_export(table="t", source="in.csv", mode=mode)
        assert "in.csv, line 701" in problem and words in problem, (name, problem)
        assert db.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("way", WAYS)
def test_max_errors_sets_records_aside(service, db, lake, way):
    reference, timing, mode = WAYS[way]
    db.execute(TABLE.format(reference, timing))
    ids = [1, 2, 3, 500, 501, 800, 801, 999]
    bad = {n: record.replace("700", str(n)) for n, (record, _) in zip(ids, BAD_RECORDS.values(), strict=True)}
    lake.write("in.csv", records(bad))
    request = {"table": "t", "source": "in.csv", "mode": mode, "rejects_dir": "bad"}

    assert "max_errors (7)" in service.failed_export(**request, max_errors=7)
    assert db.value("SELECT count(*) FROM t") == 0
    (report,) = service.run_export(**request, max_errors=8)["tables"]
    assert (report["rows"], report["inserted"], report["rejected"]) == (992, 992, 8)
    assert db.value("SELECT array_agg(id ORDER BY id) FROM t") == [n for n in range(1, 1001) if n not in bad]

    assert lake.parts("bad") == [report["rejects"]]
    rejects = [json.loads(line) for line in lake.read(report["rejects"]).splitlines()]
    assert [(reject["file"], reject["place"]) for reject in rejects] == [("in.csv", f"line {n + 1}") for n in ids]
    assert all(
        words in reject["reason"] or words == f'column "{reject["column"]}"'
        for reject, (_, words) in zip(rejects, BAD_RECORDS.values(), strict=True)
    )
    assert rejects[1]["record"] == {"id": "2", "n": "x", "parent": "1", "span": "1 day", "next": None}


def test_good_record_is_never_blamed(service, db, lake):
    db.execute(TABLE.format("REFERENCES t", "AFTER"))
    lake.write("in.csv", records({700: BAD_RECORDS["trigger"][0]}))
    assert service.failed_export(table="t", source="in.csv", max_errors=1000).endswith("to t: unlucky")


def test_s20_failed_export_leaves_nothing(service, db, lake):
    db.execute("CREATE TABLE t (id int)")
    numbers = "".join(f"{n}\n" for n in range(1, 30001))
    lake.write("in/part", numbers + "x\n")
    assert "in/part, line 30001" in service.failed_export(table="t", source="in", parallelism=2)
    assert db.value("SELECT count(*) FROM t") == 0
    lake.write("in/part", numbers)
    service.run_export(table="t", source="in", parallelism=2)
    assert db.rows("SELECT count(*), count(DISTINCT id) FROM t") == [(30000, 30000)]


@pytest.mark.concurrent
def test_refusal_is_placed_among_parallel_files(service, db, lake):
    db.execute("CREATE TABLE t (id int CHECK (id <> 250000), s text)")
    for part in range(4):
        lake.write(f"in/{part}.csv", "id,s\n" + "".join(f"{part * 100000 + n},padding\n" for n in range(70000)))
    assert "in/2.csv, line 50002" in service.failed_export(table="t", source="in", parallelism=4)
    for atomic in (True, False):
        run = service.run_export(table="t", source="in", parallelism=4, max_errors=1, atomic=atomic)
        assert (run["rows"], run["tables"][0]["rejected"]) == (279999, 1)
    assert db.value("SELECT count(*) FROM t") == 2 * 279999


@pytest.mark.parametrize("lines", [1, 2], ids=["one-line records", "two-line records"])
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_refusal_is_placed_long_after_its_row_was_sent(service, db, lake, mode, lines):
    rows = 120_000
    text = '"' + "\n".join(["padding " * 5] * lines) + '"'
    lake.write("in.csv", "id,span,s\n" + "".join(f"{n},1 day,{text}\n" for n in range(rows)))
    whole = lake.read("in.csv")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, span interval, s text)")
    for bad in (0, 70_001, rows - 1):
        lake.write("in.csv", whole.replace(f"\n{bad},1 day".encode(), f"\n{bad},soon".encode()))
        assert f"in.csv, line {2 + bad * lines}," in service.failed_export(table="t", source="in.csv", mode=mode)
    assert db.value("SELECT count(*) FROM t") == 0
    lake.write("in.csv", whole)
    assert service.run_export(table="t", source="in.csv", mode=mode)["tables"][0]["inserted"] == rows
    assert db.rows("SELECT count(*), sum(id) FROM t") == [(rows, sum(range(rows)))]


def test_row_too_big_for_a_page_is_not_blamed_on_a_later_one(service, db, lake):
    db.execute("CREATE TABLE t (id int, s text); ALTER TABLE t ALTER s SET STORAGE PLAIN")
    lake.write("in.csv", "id,s\n" + "".join(f"{n},{'x' * (9000 if n == 12 else 1)}\n" for n in range(2, 3000)))
    problem = service.failed_export(table="t", source="in.csv")
    assert "row is too big" in problem and "max_errors" in problem and ", line" not in problem, problem

    (report,) = service.run_export(table="t", source="in.csv", max_errors=1)["tables"]
    assert json.loads(lake.read(report["rejects"]))["place"] == "line 12"

    db.execute("ALTER TABLE t ADD parent int; CREATE TABLE p (id int PRIMARY KEY)")
    db.execute("ALTER TABLE t ADD FOREIGN KEY (parent) REFERENCES p")
    assert "in.csv, line 12:" in service.failed_export(table="t", source="in.csv")
