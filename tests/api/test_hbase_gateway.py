"""What needs no HBase: requests that are wrong in themselves, and a gateway that misbehaves."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cluster.process import HOST, Port

SOUND = {
    "/version": (200, b"{}"),
    "/default:t/schema": (200, b'{"ColumnSchema": [{"name": "cf"}]}'),
    "/default:t/regions": (200, b'{"Region": []}'),
    "/default:t/scanner": (201, b"", "/default:t/scanner/1"),
    "/default:t/scanner/1": (200, b"not protobuf"),
}
EXPORT = {"connection": "db", "table": "t", "hbase": {"family": "cf"}}


@pytest.fixture
def replies():
    """From a path to its status, body and perhaps Location."""
    return dict(SOUND)


@pytest.fixture
def service(service_options, start_service, db, replies, cleanup):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, *location = replies[self.path.split("?")[0]]
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if location:
                self.send_header("Location", *location)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def do_DELETE(self):
            self.do_GET()

    server = cleanup.enter_context(ThreadingHTTPServer((HOST, 0), Handler))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    cleanup.callback(server.shutdown)
    db.execute("CREATE TABLE t (id int PRIMARY KEY)")
    service_options["connections"]["hb"] = {"url": f"hbase://{HOST}:{server.server_port}/", "writable": True}
    return start_service(**service_options)


def test_a_gateway_that_misbehaves_is_named(service, replies):
    for path, reply, complaint in [
        ("/version", (403, b"<html>Forbidden</html>"), "cannot connect to hb: HBase answered 403"),
        ("/default:t/schema", (200, b'{"ColumnSchema": [{"name": "x"}]}'), 'no column family "cf", only "x"'),
        ("/default:t/regions", (418, b"java.io.IOException: odd\n\tat a.b"), "HBase answered 418: odd"),
        ("/default:t/scanner", (201, b""), "did not say where its scanner is"),
        ("/default:t/scanner/1", (200, b"not protobuf"), "is malformed"),
        ("/default:t/scanner/1", (200, b"\x0a\x03\x0a\x01\xff"), "row keys that are not UTF-8"),
    ]:
        replies.update({**SOUND, path: reply})
        assert complaint in service.failed_export(**EXPORT)


def test_requests_that_hbase_cannot_serve_are_refused(service):
    assert '"hbase.family" is missing' in service.failed_export(**{**EXPORT, "hbase": {}})
    assert "one row per row key" in service.failed_import(**EXPORT, incremental={"method": "diff", "merge": False})
    assert "no columns or types" in service.get("/tables/t?connection=hb").problem(400)


def test_a_url_with_options_is_refused_at_the_start(start_service):
    with pytest.raises(RuntimeError, match="that of HBase's REST gateway"):
        start_service(connections={"hb": f"hbase://{HOST}:{Port()}/?quorum=1"})
