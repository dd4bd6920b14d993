"""A stand-in for the company directory and the CRM, which can list what it did for a lead."""

import json
import os
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock

ledger: defaultdict[str, list[str]] = defaultdict(list)
lock = Lock()


class Crm(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        _, kind, lead = self.path.split("/")
        self.reply(200, ledger[lead] if kind == "ledger" else {"employees": 250, "industry": "logistics"})

    def do_PUT(self) -> None:
        with lock:
            rows = ledger[self.path.split("/")[-1]]
            if not rows:
                rows.append("done")
            # A request can arrive after its own undo.
            status = 200 if rows == ["done"] else 410
        self.reply(status)

    def do_DELETE(self) -> None:
        with lock:
            rows = ledger[self.path.split("/")[-1]]
            if rows in ([], ["done"]):
                rows.append("undone" if rows else "nothing-to-undo")
        self.reply(200)

    def reply(self, status: int, data: object = None) -> None:
        body = b"" if data is None else json.dumps(data).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json" if body else "text/plain")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Crm).serve_forever()
