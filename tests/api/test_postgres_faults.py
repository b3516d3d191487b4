"""PostgreSQL cuts the connection, refuses a right, or is reached by a URL that cannot work."""

import itertools

import pytest

from support.binary import run_ladle


def cuts(proxy, stride):
    """Yields once for each request of what the caller then does, having set a cut there."""
    for nth in itertools.count(1, stride):
        proxy.clear()
        fault = proxy.cut(nth=nth)
        yield nth
        proxy.clear()
        if not fault.fired:
            assert nth > 1
            return


sweep = pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.slow)])


@sweep
@pytest.mark.parametrize("more", [{"split_by": "id", "parallelism": 2}, {"incremental": {"method": "trigger"}}])
def test_a_cut_import_has_all_rows_or_the_old_ones(service, db, db_proxy, lake, more, stride):
    db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
    request = {"table": "t", **({} if "incremental" in more else {"mode": "replace"}), **more}
    if "incremental" in more:
        service.post("/triggers/install", {"table": "t"}).ok()
    service.run_import(**request)
    expected = [0]
    for nth in cuts(db_proxy, stride):
        db.execute("INSERT INTO t VALUES (%s)", [nth])
        reply = service.post("/imports?wait", request)
        if reply.status == 200:
            expected = db.value("SELECT array_agg(id ORDER BY id) FROM t")
        else:
            assert "connection" in reply.problem(503), nth
        assert sorted(row["id"] for row in lake.avro_rows("t")) == expected, nth


@sweep
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_a_cut_during_the_search_for_a_bad_row_blames_no_row(service, db, db_proxy, lake, mode, stride):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))")
    lake.write("in.csv", "id,n\n1,1\n2,-2\n3,3\n4,4\n")
    for nth in cuts(db_proxy, stride):
        db.execute("DELETE FROM t")
        reply = service.post("/exports?wait", {"table": "t", "source": "in.csv", "mode": mode, "max_errors": 3})
        assert reply.status == 200 or "connection" in reply.problem(), nth
        assert db.rows("SELECT id FROM t ORDER BY id") == ([(1,), (3,), (4,)] if reply.status == 200 else []), nth


def test_an_export_names_the_right_that_it_lacks(db, lake, start_service):
    role = f"few_{db.name}"
    db.execute(f"CREATE ROLE {role}; CREATE TABLE t (id serial); GRANT SELECT ON t TO {role}")
    url = f"{db.url}?options=-c%20role%3D{role}"
    service = start_service(connections={"db": {"url": url, "writable": True}}, stores={"lake": lake.settings})
    lake.write("in.csv", "id\n7\n")
    assert "INSERT" in service.failed_export(table="t", source="in.csv")

    db.execute(f"GRANT INSERT ON t TO {role}")
    (warning,) = service.run_export(table="t", source="in.csv")["warnings"]
    assert "t_id_seq" in warning and db.rows("TABLE t") == [(7,)]


def test_a_replace_spares_a_table_that_others_inherit_from(service, db, lake):
    db.execute("CREATE TABLE t (id int); CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (1)")
    lake.write("in.csv", "id\n7\n")
    assert "inherit" in service.failed_export(table="t", source="in.csv", mode="replace")
    assert db.rows("TABLE t") == [(1,)]


def test_arrays_keep_their_quotes_and_backslashes(service, db, lake):
    db.execute(r"""CREATE TABLE t AS SELECT ARRAY[['a"{', 'b\'], ['}', ',']]::varchar(2)[] AS a;
                   CREATE TABLE copy (LIKE t)""")
    service.run_import(table="t", format="csv", types="string")
    service.run_export(table="copy", source="t")
    assert db.rows("TABLE copy") == db.rows("TABLE t")


def test_copy_from_stdin_is_no_query(service, db):
    db.execute("CREATE TABLE t (id int)")
    assert "use an export" in service.post("/queries", {"sql": "COPY t FROM STDIN"}).problem()


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("ssl=true", "SSL"),
        ("ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "SSL"),
        ("targetServerType=secondary", "not in hot standby"),
        ("password=hunter2%zz", "URL"),
        ("user=etl;password=hunter2", "URL"),
        ("sslmode=disable;Password=hunter2", "URL"),
        ("options=-c%20work_mem=1MB?password=hunter2", "URL"),
        ("user=etl;pwd=hunter2", "URL"),
    ],
)
def test_a_jdbc_url_is_held_to_what_it_asks_for(db, parameters, cause):
    address = db.url.rpartition("@")[2]
    login = f"user={db.server.user}&password={db.server.password}"
    done = run_ladle("list-tables", "--connect", f"jdbc:postgresql://{address}?{login}&{parameters}")
    assert done.returncode != 0 and cause in done.stderr and "hunter2" not in done.stderr, done.stderr


def test_password_after_a_wrong_separator_is_not_quoted(db):
    done = run_ladle("list-tables", "--connect", f"{db.url}&password=hunter2")
    assert "malformed" in done.stderr and "hunter2" not in done.stderr, done.stderr
