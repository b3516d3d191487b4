"""Connections to HiveServer2: transports, queries, the catalog, and what needs no server."""

import socketserver
import threading

import pytest

from cluster.hive import Hive
from cluster.process import HOST, Port, wait_until
from cluster.proxy import Proxy
from cluster.tls import Certificates

slow = pytest.mark.slow


@pytest.fixture
def connect(start_service, lake):
    def start(url, **settings):
        return start_service(connections={"hive": {"url": url, **settings}}, stores={"lake": lake.settings})

    return start


def rows(service, sql, **options):
    return service.post("/queries", {"sql": sql, **options}).ok()["rows"]


@slow
def test_results_have_their_types_and_all_their_rows(connect, hive):
    service = connect(f"jdbc:{hive.url}#who=me", writable=True)
    values = (
        "1Y, -2L, CAST(0.1 AS float), 1.50BD, true, date '1000-01-01', unhex('00FF'), array(1, 2), NULL, 'a;${who}'"
    )
    result = service.post("/queries", {"sql": f"SET x=1; -- it's a comment\nSELECT {values}"}).ok()
    assert result["rows"] == [[1, -2, 0.1, "1.5", True, "1000-01-01", "\\x00ff", "[1,2]", None, "a;me"]]
    assert [column["type"] for column in result["columns"][:4]] == ["int8", "int64", "float", "decimal(2,1)"]

    many = "SELECT pos, if(pos % 9 = 0, NULL, 'x') FROM (SELECT posexplode(split(space(24999), ' '))) t"
    assert rows(service, many, max_rows=30000) == [[number, "x" if number % 9 else None] for number in range(25000)]
    assert service.post("/queries", {"sql": many, "max_rows": 5}).ok()["truncated"]
    detail = service.post("/queries", {"sql": "SELECT 1;\nSELECT nothing"}).problem(400)
    assert "statement 2" in detail and "nothing" in detail


@slow
def test_the_catalog_and_an_import_from_hive(connect, lake, hive):
    lake.write("t/000000_0", b"1\x01a\n2\x01\\N\n")
    hive.execute(
        f"CREATE EXTERNAL TABLE t (id int, `the name` string) LOCATION '{lake.root}/t'", "CREATE VIEW v AS SELECT 1"
    )
    service = connect(hive.url)
    assert {"name": hive.name} in service.get("/databases").ok()["databases"]
    listed = service.get("/tables", params={"schema": hive.name}).ok()["tables"]
    assert [(table["name"], table["kind"]) for table in listed] == [("t", "table"), ("v", "view")]
    assert service.get("/tables/T?preview=1").ok()["rows"] == [[1, "a"]]
    assert "nowhere" in service.get("/tables/nowhere").problem(404)
    service.run_import(table="t", target_dir="copy", where="id > 1")
    assert lake.avro_rows("copy") == [{"id": 2, "the_name": None}]


@slow
def test_a_connection_that_is_not_writable_only_reads(connect, hive):
    hive.execute("CREATE EXTERNAL TABLE t (id int)")
    service = connect(hive.url)
    assert rows(service, "SHOW CREATE TABLE t") and rows(service, "EXPLAIN SELECT * FROM t")
    for sql in (
        "DROP TABLE t",
        "FROM (SELECT 1) s INSERT OVERWRITE TABLE t SELECT *",
        "WITH s AS (SELECT 1) INSERT OVERWRITE TABLE t SELECT * FROM s",
        "EXPLAIN ANALYZE INSERT INTO t VALUES (1)",
        "SET hivevar:x=INSERT; WITH s AS (SELECT 1) ${x} OVERWRITE TABLE t SELECT * FROM s",
    ):
        assert "not writable" in service.post("/queries", {"sql": sql}).problem(403)
    assert hive.rows("SELECT * FROM t") == []


@slow
def test_a_statement_is_cancelled_on_the_server(connect, hive):
    with Proxy(hive.server.port) as proxy:
        service = connect(hive.server.url_at(proxy.port), writable=True)
        # Not a Tez job, since stopping one as it starts spoils Tez's local mode for all later ones.
        polled = proxy.stall(rb"GetOperationStatus")
        service.put("/jobs/long", {"query": {"sql": "SELECT reflect('java.lang.Thread', 'sleep', 600000L)"}}).ok(201)
        run = f"/queries/{service.post('/jobs/long/runs').ok(202)['id']}"
        polled.wait()
        service.post(f"{run}/cancel")
        assert service.wait(run)["state"] == "cancelled"
        assert any(b"CancelOperation" in request for request in proxy.requests)


@slow
def test_tls_with_bare_thrift_and_with_http(connect, tmp_path):
    certificates = Certificates(tmp_path / "tls")
    settings = {
        "hive.server2.transport.mode": "all",
        "hive.server2.authentication": "NOSASL",
        "hive.server2.use.SSL": "true",
        "hive.server2.keystore.path": certificates.keystore,
        "hive.server2.keystore.password": certificates.password,
    }
    with Hive(settings) as server:
        for url in (f"{server.url};auth=noSasl;ssl=true", f"{server.http_url};ssl=true"):
            wide = rows(connect(url, ca_file=certificates.ca_file), "SELECT space(3000000), 1")
            assert wide == [[" " * 3_000_000, 1]]
            assert "certificate" in connect(url).post("/queries", {"sql": "SELECT 1"}).problem()


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak SASL"),
        (b"\3\0\0\0\x1aError validating the login", "refused the login: Error validating"),
        (b"\5\0\0\0\0\x7f\xff\xff\xff", "past the limit"),
        (b"\5\0\0\0\0\0\0\0\x0d\x80\1\0\2\0\0\0\0\0\0\0\x09\0", "does not answer as HiveServer2 does"),
    ],
)
def test_a_server_that_is_not_hive(connect, answer, complaint):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(answer)
            while self.request.recv(1000):
                pass

    with socketserver.ThreadingTCPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        service = connect(f"hive2://{HOST}:{server.server_address[1]}/;password=hunter2")
        detail = service.post("/queries", {"sql": "SELECT 1"}).problem()
        server.shutdown()
    assert complaint in detail and "hunter2" not in detail + service.log


@pytest.mark.parametrize(
    ("options", "complaint"),
    [("transportMode=post", "binary, http"), ("serviceDiscoveryMode=zooKeeper", "ZooKeeper"), ("ssl", "malformed")],
)
def test_a_url_that_cannot_work_is_refused_at_the_start(connect, options, complaint):
    with pytest.raises(RuntimeError, match=complaint):
        connect(f"hive2://{HOST}:{Port()}/default;{options}")


def test_a_password_goes_in_the_clear_only_if_that_is_asked_for(connect):
    port = Port()
    # This address is not loopback by its name, and yet leads to our own closed port.
    server = f"etl:hunter2@0.0.0.0:{port}"
    for url, complaint in [(f"hive2://{server}/", "in the clear"), (f"hbase://{server}", "only over TLS")]:
        with pytest.raises(RuntimeError, match=complaint):
            connect(url)
    assert "HiveServer2 at" in connect(f"hive2://{server}/;ssl=false").post("/queries", {"sql": "SELECT 1"}).problem()


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"format": "csv"}, "parquet, orc, avro and text"),
        ({"types": "native"}, "would misread"),
        ({"format": "text", "text": {"quote": '"'}}, "text.quote"),
        ({"format": "avro", "column_types": {"hiredate": "timestamp"}}, "cannot read from avro"),
        ({"hive": {"managed": True}}, "only Hive can load"),
        ({"hive": {"connection": "nowhere"}}, "hive.connection: "),
        ({"hive": {"managed": True, "partition": {"a": "b"}}}, "is for external tables"),
        ({"hive": {"connection": "db"}}, "which is to postgresql"),
        ({"hive": {"partition": {"ename": "x"}}}, 'the column "ename"'),
    ],
)
def test_what_hive_would_misread_is_refused(service, db, fields, complaint):
    db.load_sample()
    assert complaint in service.failed_import(**{"table": "emps", "hive": {}, **fields})


def test_hives_text_needs_no_options_to_come_back(service, db, lake):
    db.execute(r"CREATE TABLE t AS SELECT E'a\nb\r\001\\n' AS s, '\xfb00'::bytea AS b, NULL::int AS n")
    service.run_import(table="t", format="text", hive={})
    assert lake.read("t/part-m-00000") == b"a\\nb\\r\\\x01\\\\n\x01+wA=\x01\\N\n"
    assert b"STORED AS TEXTFILE" in lake.read("t/_hive.sql")
    service.run_export(table="copy", source="t", create_table=True)
    assert db.rows("SELECT * FROM copy") == db.rows("SELECT * FROM t")


def test_a_job_can_be_a_query(service, db):
    db.execute("CREATE TABLE t (id int)")
    service.put("/jobs/first", {"query": {"sql": "INSERT INTO t VALUES (1), (2)"}}).ok(201)
    service.put("/jobs/second", {"query": {"sql": "DELETE FROM t WHERE id = 1"}, "after": "first"}).ok(201)
    reply = service.post("/jobs/first/runs?wait")
    assert (reply.ok()["kind"], reply.json["rows"]) == ("query", 2)
    wait_until(lambda: db.rows("SELECT id FROM t") == [(2,)], "the second job")
    assert len(service.get("/queries").ok()["queries"]) == 2
    assert "one of" in service.put("/jobs/both", {"query": {"sql": "SELECT 1"}, "import": {"table": "t"}}).problem(400)


def test_a_query_that_was_interrupted_is_not_run_again(service, db):
    service.put("/jobs/long", {"query": {"sql": "SELECT pg_sleep(600)"}}).ok(201)
    run = f"/queries/{service.post('/jobs/long/runs').ok(202)['id']}"
    db.wait_for("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    service.kill()
    assert "check what took effect" in service.restart().wait(run)["error"]
