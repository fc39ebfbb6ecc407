"""An HTTP proxy in front of OpenSearch, which can add TLS and a password, go down, or answer in the server's place."""

import base64
import http.client
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Gateway(ThreadingHTTPServer):
    """`answer(method, path, body)` may return a status and a JSON reply; with None the request is passed on."""

    def __init__(self, target, certificate=None, password=""):
        super().__init__(("127.0.0.1", 0), _Passing)
        self.target = urlsplit(target).netloc
        self.expected = password and "Basic " + base64.b64encode(f"dimts:{password}".encode()).decode()
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.answer = lambda *_: None
        self.is_down = False
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def pass_on(self, method, path, body):
        connection = http.client.HTTPConnection(self.target)
        connection.request(method, path, body or None, {"Content-Type": "application/json"})
        with connection.getresponse() as reply:
            answer = reply.status, json.load(reply)
        connection.close()
        return answer


class _Passing(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        gateway, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if gateway.is_down:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        if gateway.expected and self.headers["Authorization"] != gateway.expected:
            status, reply = 401, "Unauthorized"
        else:
            request = self.command, self.path, body
            status, reply = gateway.answer(*request) or gateway.pass_on(*request)
        data = json.dumps(reply).encode()
        with suppress(OSError):  # the client has stopped waiting
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def log_message(self, *_):
        pass


@contextmanager
def gateway_to(target, **options):
    with Gateway(target, **options) as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
