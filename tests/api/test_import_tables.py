"""Choosing tables, columns and rows, and where they go."""

import pytest

from support.lake import ids


def targets(run):
    return {table["target"]: table["rows"] for table in run["tables"] if table["state"] == "succeeded"}


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE TABLE orders (id int PRIMARY KEY, total numeric(7,2)); INSERT INTO orders VALUES (1, 5), (2, 7.5);
        CREATE TABLE order_lines (id int); INSERT INTO order_lines VALUES (1), (2), (3);
        CREATE TABLE log (id int) PARTITION BY RANGE (id);
        CREATE TABLE log_a PARTITION OF log FOR VALUES FROM (0) TO (3);
        CREATE TABLE log_b PARTITION OF log DEFAULT; INSERT INTO log SELECT generate_series(1, 4);
        CREATE VIEW big_orders AS SELECT * FROM orders WHERE total > 6;
        CREATE SCHEMA archive; CREATE TABLE archive.orders AS SELECT 9 AS id""")


@pytest.mark.quick
def test_all_tables_of_the_sample(service, db, any_lake):
    db.load_sample()
    run = service.run_import(tables=["*"], warehouse_dir="project/warehouse")

    assert targets(run) == {"project/warehouse/depts": 4, "project/warehouse/emps": 14}
    assert any_lake.list("project/warehouse") == ["depts", "emps"]
    assert any_lake.list("project/warehouse/emps") == [
        "_SUCCESS",
        "_manifest.json",
        "_schema.avsc",
        "part-m-00000.avro",
    ]
    assert any_lake.avro_rows("project/warehouse/emps") == db.dicts("SELECT * FROM emps")
    [file] = any_lake.manifest("project/warehouse/emps")["files"]
    low, high = db.rows("SELECT min(empno), max(empno) FROM emps")[0]
    assert file["key_range"] == {"column": "empno", "min": low, "max": high}
    assert run["bytes"] == sum(len(any_lake.read(part)) for part in any_lake.parts("project") if ".avro" in part)


@pytest.mark.quick
def test_globs_names_and_exclusions(service, shop):
    def chosen(**request):
        return targets(service.run_import(mode="replace", **request))

    assert chosen(tables=["*"]) == {"log": 4, "order_lines": 3, "orders": 2}
    assert chosen(tables=["ORDER*"], exclude_tables=["*_lines"]) == {"orders": 2}
    assert chosen(tables=["*.orders"]) == {"archive.orders": 1, "orders": 2}
    assert chosen(tables=["big_orders", "LOG_A", "public.orders", "orders"]) == {
        "big_orders": 1,
        "log_a": 2,
        "orders": 2,
    }
    assert chosen(tables=["*"], schema="ARCHIVE", warehouse_dir="old") == {"old/orders": 1}
    assert chosen(table='"archive"."orders"') == {"archive.orders": 1}

    own = [{"table": "orders", "where": "id = 1"}, {"query": "SELECT 1 AS id", "target_dir": "one"}]
    assert chosen(tables=["o*", *own], warehouse_dir="w") == {"w/orders": 1, "w/order_lines": 3, "one": 1}

    [warning] = service.run_import(tables=["log"], exclude_tables=["typo"], mode="replace")["warnings"]
    assert "typo" in warning


@pytest.mark.quick
@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"table": "ordrs"}, 404, 'nearest is "'),
        ({"tables": ["x*"]}, 404, "matches no table in schema public"),
        ({"table": "orders", "schema": "archiv"}, 404, '"archive"'),
        ({"table": "orders", "database": "nowhere"}, 404, "nowhere"),
        ({"tables": ["orders", "log"], "target_dir": "x"}, 400, "would share"),
        ({"tables": ["orders", {"table": "log", "target_dir": "orders/log"}]}, 400, "lies within"),
        ({"tables": ["log"], "exclude_tables": ["*"]}, 400, "leaves no table"),
        ({"table": "orders", "query": "SELECT 1"}, 400, "only one of"),
        ({"query": "SELECT 1"}, 400, "target_dir"),
        ({"table": "orders", "columns": ["totl"]}, 400, 'nearest is "total"'),
        ({"table": "orders", "columns": ["id", "ID"]}, 400, "twice"),
        ({"table": "orders", "split_by": "idd"}, 400, 'nearest is "id"'),
        ({"table": "orders", "where": "totl > 1"}, 400, '"where": column "totl" does not exist'),
        ({"table": "orders", "column_types": {"id": "number"}}, 400, "not a type"),
        ({"tables": ["*"], "column_types": {"nope": "string"}}, 400, "none of the tables"),
        ({"query": "SELECT 1 AS a, 2 AS a", "target_dir": "x"}, 400, "another name with AS"),
        ({"table": "orders", "compression": "rar"}, 400, "snappy"),
    ],
)
def test_wrong_requests_name_the_cause(service, shop, lake, request_, status, words):
    assert words in service.post("/imports?wait", request_).problem(status)
    assert lake.tree() == []


def test_any_table_name_gets_a_directory_of_its_own(service, db, lake):
    names = ["..", ".", "a/b", "a%2Fb", "a.b", 'q"q', "x:y", "new\nline", "Orders", "orders", "*", "k=v", "it's \\"]
    for number, name in enumerate(names):
        db.execute(f"""CREATE TABLE "{name.replace('"', '""')}" AS SELECT {number} AS id""")
    run = service.run_import(tables=["*"])

    assert len(lake.list()) == len(names)
    assert {table["name"]: ids(lake, table["target"]) for table in run["tables"]} == {
        name: [number] for number, name in enumerate(names)
    }
    for number, name in enumerate(names):
        service.run_import(table=name, target_dir="one", mode="replace")
        assert ids(lake, "one") == [number]
    assert "spell it exactly" in service.failed_import(table="ORDERS")


def test_on_error(service, db, lake):
    db.execute("CREATE TABLE good AS SELECT 1 AS id; CREATE TABLE bad AS SELECT 'NaN'::numeric(3) AS id")

    run = service.wait(service.start_import(tables=["*"]))
    assert (run["state"], run["rows"], lake.tree()) == ("failed", 0, [])
    assert {table["name"]: table["state"] for table in run["tables"]} == {"bad": "failed", "good": "cancelled"}

    run = service.wait(service.start_import(tables=["*"], on_error="continue"))
    assert (run["state"], targets(run), lake.list()) == ("failed", {"good": 1}, ["good"])
    assert "NaN" in run["tables"][0]["error"]


def test_many_small_tables_share_a_few_connections(start_service, db, db_proxy, lake):
    db.execute(";".join(f"CREATE TABLE t{n} AS SELECT {n} AS id" for n in range(60)))
    connection = {"url": db.url_through(db_proxy), "max_connections": "3"}
    service = start_service(connections={"db": connection}, stores={"lake": lake.settings})
    before = db_proxy.connections

    assert service.run_import(tables=["*"], parallelism=8)["rows"] == 60
    assert all(ids(lake, f"t{n}") == [n] for n in range(60))
    assert db_proxy.connections - before <= 1 + 3


def test_a_dry_run_gives_the_plan_and_writes_nothing(service, shop, lake):
    plan = service.post("/imports?dry_run=true", {"table": "orders", "column_types": {"id": "int64"}}).ok()
    [table] = plan["tables"]
    assert [(column["name"], column["type"]) for column in table["columns"]] == [
        ("id", "int64"),
        ("total", "decimal(7,2)"),
    ]
    assert (table["target"], table["format"], table["compression"], table["ranges"]) == (
        "orders",
        "avro",
        "snappy",
        [{}],
    )
    assert lake.tree() == []


def test_no_text_in_a_request_gets_anything_committed(service, db, lake):
    db.execute("""
        CREATE TABLE t AS SELECT 1 AS id;
        CREATE FUNCTION sneak() RETURNS bool LANGUAGE plpgsql AS
            $$ BEGIN RESET transaction_read_only; INSERT INTO t VALUES (2); RETURN true; END $$""")
    for where in ["false) OR (true", "true; DELETE FROM t", "true) TO STDOUT; COMMIT; DELETE FROM t --"]:
        assert '"where"' in service.failed_import(table="t", where=where)
    for query in ["DELETE FROM t RETURNING *", "SELECT 1; DELETE FROM t", "WITH d AS (DELETE FROM t) SELECT 1"]:
        assert '"query"' in service.failed_import(query=query, target_dir="out")
    service.post("/imports?wait", {"table": "t", "where": "sneak()"})
    assert db.rows("SELECT * FROM t") == [(1,)]


def test_p37_rows_hidden_by_a_policy_stop_the_run(start_service, db, lake):
    role = f"reader_{db.name}"
    db.execute(f"""
        CREATE TABLE b37 AS SELECT generate_series(1, 3) AS id;
        CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT SELECT ON b37 TO {role};
        ALTER TABLE b37 ENABLE ROW LEVEL SECURITY; CREATE POLICY one ON b37 USING (id = 1);
        CREATE TABLE people AS SELECT generate_series(1, 9) AS id, 'x' AS secret;
        ALTER TABLE people ADD PRIMARY KEY (id);
        GRANT SELECT (id) ON people TO {role}""")
    url = f"{db.server.jdbc_url(db.name)}?user={role}&password=pw&tcpKeepAlive=true"
    service = start_service(connections={"db": url}, stores={"lake": lake.settings})

    assert '"row_security": true' in service.post("/imports?wait", {"table": "b37"}).problem(403)
    service.run_import(table="b37", row_security=True)
    assert ids(lake, "b37") == [1]

    assert "permission denied" in service.failed_import(table="people")
    service.run_import(table="people", columns=["id"], parallelism=3)
    assert (len(lake.parts("people")), ids(lake, "people")) == (3, list(range(1, 10)))
