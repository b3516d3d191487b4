"""An HTTP server for the answers that no real one can be made to give."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from cluster.process import HOST, Server


class CannedServer(Server):
    """`answer(query)` gets a request's parameters, and returns a status and bytes or JSON. It can be replaced."""

    def __init__(self, answer):
        self.answer = answer

    def start(self):
        canned = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                status, body = canned.answer(dict(parse_qsl(urlsplit(self.path).query)))
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_PUT = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.address = f"{HOST}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def close(self):
        self._server.shutdown()
        self._server.server_close()
