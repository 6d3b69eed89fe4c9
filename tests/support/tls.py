"""A real TLS server on loopback, trusted through SSL_CERT_FILE."""

import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme


class Exchange(BaseHTTPRequestHandler):
    def answer(self, body=b"", status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(OSError):  # Refusing a response is what many tests are about.
            self.server.respond(self)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def tls_server(respond, folder, monkeypatch, names=("localhost", "127.0.0.1")):
    """Call `respond(exchange)` for each request. The server has `url`, `host` and `requests`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names).configure_cert(context)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.respond, server.requests = respond, []
    server.host = f"127.0.0.1:{server.server_port}"
    server.url = f"https://{server.host}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
