"""A local HTTP server of files in memory, which misbehaves on request."""

import io
import re
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if (content := server.files.get(self.path[1:])) is None:
            return self.send_error(404)
        server.requests += 1
        server.agent = self.headers["User-Agent"]
        fault = server.fault(server.requests)
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if fault == "busy":
            self.send_response(429)
            self.send_header("Retry-After", "1")
            content = b""
        elif asked and server.ranges:
            size, (first, last) = len(content), asked.groups()
            start = int(first) if first else max(0, size - int(last))
            content = content[start : int(last) + 1 if first and last else None]
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{start + len(content) - 1}/{size}")
        else:
            self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        content = content[: len(content) // 2] if fault in ("drop", "stall") else content
        server.sent += len(content)
        with suppress(ConnectionError):
            self.wfile.write(content)
        if fault == "stall":
            server.stalled.set()
            server.closing.wait(120)

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(files, fault=lambda request: None, ranges=True):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(files=files, fault=fault, ranges=ranges, requests=0, sent=0)
        server.stalled, server.closing = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
