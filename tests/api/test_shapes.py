"""Tables whose shape takes a path of its own: huge values, very many columns, arrays as text."""

import pytest

from support.random_tables import assert_same_tables

HIVE_TEXT = {"escape": "\\", "null": "\\N"}


def round_trip(service, db, form, **options):
    db.execute("CREATE UNLOGGED TABLE copy (LIKE t INCLUDING STORAGE)")
    service.run_import(table="t", format=form, text=HIVE_TEXT if form == "text" else None, parallelism=1, **options)
    service.run_export(table="copy", source="t")


@pytest.mark.parametrize("form", ["avro", "parquet", "orc", "csv", "text", "sequencefile"])
def test_huge_values_among_small_ones(service, db, form):
    db.execute(r"""
        CREATE UNLOGGED TABLE t (id int, b bytea, s text);
        ALTER TABLE t ALTER b SET STORAGE EXTERNAL, ALTER s SET STORAGE EXTERNAL;
        INSERT INTO t VALUES (1, 'a', 'a'), (2, NULL, NULL), (3, repeat('0123456789', 1700000)::bytea, 'a'),
            (4, 'a', ''), (5, '', repeat('é",\', 400000)), (6, 'a', 'a')""")
    round_trip(service, db, form)
    assert db.value("SELECT count(*) FROM t JOIN copy USING (id) WHERE ROW(t.*) IS NOT DISTINCT FROM ROW(copy.*)") == 6


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_1500_columns(service, db, form):
    columns = ", ".join(f"nullif(g + {i}, 200)::{'text' if i % 2 else 'int'} AS c{i}" for i in range(1500))
    db.execute(f"CREATE TABLE t AS SELECT {columns} FROM generate_series(1, 250) g")
    round_trip(service, db, form)
    assert db.rows("SELECT * FROM copy ORDER BY c0") == db.rows("SELECT * FROM t ORDER BY c0")


def test_an_array_that_is_no_list_may_come_late(service, db):
    db.execute("""
        CREATE TABLE t AS SELECT g AS id, ARRAY[g, NULL] AS a, ARRAY['a,' || g, ''] AS s
        FROM generate_series(1, 9000) g;
        INSERT INTO t VALUES (-1, '{{1},{2}}', NULL), (-2, '[0:1]={1,2}', '{}'), (-3, '{3}', '{x}')""")
    round_trip(service, db, "csv")
    assert_same_tables(db, "t", "copy")
