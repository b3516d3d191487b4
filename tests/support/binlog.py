"""What the tests of the method log share. `assert_current` is for MySQL and MariaDB."""

LOG = {"method": "log"}
TRAIL = {"method": "log", "merge": False}
TABLE = "CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


def refresh(service, reloaded=False, **request):
    run = service.run_import(**{"table": "t", "incremental": LOG, **request})
    assert run["tables"][0]["refresh"]["reloaded"] == reloaded, run["warnings"]
    return run


def assert_current(db, lake, table="t", where="true"):
    rows = db.dicts(f"SELECT * FROM `{table}` WHERE {where}")
    assert sorted(lake.avro_rows(table), key=repr) == sorted(rows, key=repr)


def trail_of(lake, *columns):
    rows = sorted(lake.avro_rows("t"), key=lambda row: row["_position"])
    return [tuple(row[column] for column in ("_op", *columns)) for row in rows]
