"""A reverse proxy on loopback, which serves a server under a folder."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def proxy_for(server, prefix):
    """Yield the server's URL through the proxy, and the list of paths that missed the prefix."""
    strays = []

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            if not self.path.startswith(f"{prefix}/"):
                strays.append(self.path)
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            upstream = HTTPConnection(server.url.removeprefix("http://"))
            upstream.request(self.command, self.path.removeprefix(prefix), body, self.headers)
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())
            return upstream.close()

        do_GET = do_POST = do_PATCH = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{prefix}", strays
        finally:
            proxy.shutdown()
