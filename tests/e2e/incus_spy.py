"""A socket in front of a real Incus that records each request, and may change it or its answer."""

import copy
import http.client
import http.server
import json
import select
import socket
import socketserver
import threading


class Spy(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path, incus):
        super().__init__(str(path), Handler)
        self.incus = incus
        self.requests = []  # (method, target, body as JSON or None)
        self.on_request = lambda method, target, body: None  # these two change them in place
        self.on_answer = lambda target, answer: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, address):
        """Connections are cut on purpose."""

    def dial(self):
        upstream = socket.socket(socket.AF_UNIX)
        upstream.connect(str(self.incus.socket))
        return upstream


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def splice(self):
        self.close_connection = True
        with self.server.dial() as upstream:
            upstream.sendall(self.raw_requestline + "".join(
                f"{name}: {value}\r\n" for name, value in self.headers.items()).encode() + b"\r\n")
            other = {upstream: self.connection, self.connection: upstream}
            while True:
                for source in select.select(list(other), [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    other[source].sendall(data)

    def forward(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = data and "json" in self.headers["Content-Type"]
        body = json.loads(data) if is_json else None
        self.server.requests.append((self.command, self.path, copy.deepcopy(body)))
        self.server.on_request(self.command, self.path, body)
        if "Upgrade" in self.headers:
            return self.splice()
        upstream = http.client.HTTPConnection("incus")
        upstream.sock = self.server.dial()
        del self.headers["Content-Length"]
        upstream.request(self.command, self.path, json.dumps(body) if is_json else data,
                         dict(self.headers))
        response = upstream.getresponse()
        answer = json.loads(response.read())
        upstream.close()
        self.server.on_answer(self.path, answer)
        text = json.dumps(answer).encode()
        self.send_response(response.status)
        self.send_header("Content-Length", str(len(text)))
        if response.getheader("ETag"):
            self.send_header("ETag", response.getheader("ETag"))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = do_DELETE = forward
