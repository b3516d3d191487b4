"""A file that no longer has its manifest's checksum must not gain a new one by being copied."""

import pytest


def damage(lake, path):
    data = lake.read(path)
    assert b"row2." in data
    lake.write(path, data.replace(b"row2.", b"row7."))


@pytest.fixture
def fill(db):
    def fill(rows):
        db.execute(f"""
            CREATE TABLE t (k int PRIMARY KEY, s text); CREATE TABLE copy (LIKE t);
            INSERT INTO t SELECT g, repeat('x', 4000) || 'row' || g || '.' FROM generate_series(1, {rows}) g""")

    return fill


@pytest.mark.parametrize(("form", "rows"), [("avro", 3), ("orc", 3), ("csv", 5000)])
def test_a_conversion_refuses_a_damaged_part(service, lake, fill, form, rows):
    """5,000 rows make a part that two tasks share."""
    fill(rows)
    service.run_import(table="t", format=form, compression="none", parallelism=1)
    assert service.run_import(source="t", target_dir="sound", parallelism=2)["rows"] == rows
    damage(lake, *lake.parts("t"))
    assert "has another checksum" in service.failed_import(source="t", target_dir="out", parallelism=2)
    assert not lake.exists("out")


def test_a_merge_refuses_a_damaged_part(service, db, lake, fill):
    fill(3)
    request = {"table": "t", "compression": "none", "incremental": {"method": "diff"}}
    service.run_import(**request)
    damage(lake, *lake.parts("t"))
    before = lake.tree()
    db.execute("UPDATE t SET s = 'new' WHERE k = 1")
    assert "has another checksum" in service.failed_import(**request)
    assert lake.tree() == before


def test_a_damaged_large_value_is_refused(service, db, lake, fill):
    fill(3)
    service.run_import(table="t", inline_lob_limit=100)
    (name,) = lake.list("t/_lob")
    damage(lake, f"t/_lob/{name}")
    assert f'"_lob/{name}" has another checksum' in service.failed_export(table="copy", source="t")
    assert db.value("SELECT count(*) FROM copy") == 0
    assert "has another checksum" in service.failed_import(source="t", target_dir="out")
