"""A mock of the internet on loopback: one web server under every name, and a TCP echo."""

import base64
import hashlib
import json
import os
import socket
import socketserver
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

NAMES = ["web.example.test", "other.example.test", "a.wild.example.test", "api.example.test",
         "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "github.com",
         "api.github.com", "nodejs.org"]
BLOCK = bytes(range(256)) * 4096
ANSWER = "The mock has spoken."


def events(*items):
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


def anthropic_turn():
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock",
               "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}
    return events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0,
         "delta": {"type": "text_delta", "text": ANSWER}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"},
         "usage": {"output_tokens": 23}},
        {"type": "message_stop"})


def openai_turn():
    item = {"type": "message", "role": "assistant", "id": "msg_1",
            "content": [{"type": "output_text", "text": ANSWER}]}
    usage = {"input_tokens": 200, "output_tokens": 34, "total_tokens": 234}
    return [{"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}]


class Site(BaseHTTPRequestHandler):
    """Serves what is in files/, or else the page_* method that the path's last part names.

    Any other page repeats the request.
    """
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def pieces(self):
        chunked = self.headers["Transfer-Encoding"]
        left = int(self.headers["Content-Length"] or 0)
        while left or (chunked and (left := int(self.rfile.readline(), 16))):
            piece = self.rfile.read(min(left, 1 << 20))
            if not piece:
                return
            left -= len(piece)
            yield piece
            if chunked and not left:
                self.rfile.readline()
        if chunked:
            self.rfile.readline()

    def handle_any(self):
        self.internet = self.server.internet
        self.url = urlsplit(self.path)
        self.query = {key: values[0] for key, values in parse_qs(self.url.query).items()}
        self.body, self.size = b"", 0
        for piece in self.pieces():
            self.size += len(piece)
            self.body += piece if self.size < 1 << 24 else b""
        self.internet.seen.append(SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, body=self.body,
            port=self.client_address[1]))
        if (file := self.internet.folder / "files" / self.url.path.lstrip("/")).is_file():
            return self.reply(file.read_bytes())
        name = "git" if ".git/" in self.url.path else self.url.path.rpartition("/")[2]
        getattr(self, f"page_{name}", self.page_echo)()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def head(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else body.encode()
        self.head(status, Content_Length=len(body), **headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def page_echo(self):
        self.reply(f"hello from {self.headers['Host']} to {self.command} with {self.size} bytes\n")

    def page_big(self):
        self.head(Content_Length=int(self.query["mib"]) * len(BLOCK))
        for _ in range(int(self.query["mib"])):
            self.wfile.write(BLOCK)

    def page_status(self):
        self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n")
        code = int(self.query["code"])
        self.head(code, **({"Content_Length": 10} if code == 304 else {}))

    def page_raw(self):
        self.wfile.write(self.query["text"].encode())
        self.close_connection = True

    def page_redirect(self):
        self.reply("", 302, Location=self.query["to"])

    def page_leak(self):
        value = self.headers["Authorization"]
        self.head(X_Echo=value, Transfer_Encoding="chunked")
        for byte in f"<{value}>".encode():
            self.chunk(bytes([byte]))
        self.chunk(b"")

    def page_guarded(self):
        good = self.headers["Authorization"] == f"Bearer {self.internet.valid}"
        self.reply(self.body, 200 if good else 401)

    def page_stream(self):
        self.head(Content_Type="text/event-stream", Transfer_Encoding="chunked")
        self.chunk(b"data: first\n\n")
        self.internet.release.wait()
        self.chunk(b'data: {"usage": {"input_tokens": 40, "output_tokens": 2}}\n\n')
        self.chunk(b"")

    def page_messages(self):
        self.reply(anthropic_turn(), Content_Type="text/event-stream")

    def page_responses(self):
        if self.headers["Upgrade"]:
            self.websocket(lambda _: [json.dumps(event) for event in openai_turn()])
        else:
            self.reply(events(*openai_turn()), Content_Type="text/event-stream")

    def page_socket(self):
        self.websocket(lambda text: [f"{text} {self.headers['Authorization']}"])

    def websocket(self, answer):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.head(101, Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=accept)
        self.close_connection = True
        while len(start := self.rfile.read(2)) == 2 and start[0] & 15 != 8:
            size = start[1] & 127
            if size >= 126:
                size = int.from_bytes(self.rfile.read(2 if size == 126 else 8), "big")
            mask = self.rfile.read(4)
            text = bytes(b ^ mask[i % 4] for i, b in enumerate(self.rfile.read(size)))
            for reply in map(str.encode, answer(text.decode()) if start[0] & 15 == 1 else []):
                length = (bytes([len(reply)]) if len(reply) < 126
                          else b"\x7e" + len(reply).to_bytes(2, "big"))
                self.wfile.write(b"\x81" + length + reply)

    def page_git(self):
        done = subprocess.run(["git", "http-backend"], input=self.body, capture_output=True, env={
            "PATH": os.defpath, "GIT_PROJECT_ROOT": str(self.internet.folder),
            "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "test", "REQUEST_METHOD": self.command,
            "PATH_INFO": self.url.path, "QUERY_STRING": self.url.query,
            "CONTENT_TYPE": self.headers["Content-Type"] or ""})
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ", 1) for line in head.decode().split("\r\n")))


class Echo(socketserver.BaseRequestHandler):
    """Speaks first, as SSH and MySQL do."""

    def handle(self):
        self.request.sendall(b"welcome\n")
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)


class Proxy(Site):
    """A company's proxy. Whatever it is asked for, it reaches only the mock."""

    def do_CONNECT(self):
        internet = self.server.internet
        internet.seen.append(
            SimpleNamespace(method="CONNECT", path=self.path, headers=self.headers))
        self.head()
        self.close_connection = True

        def copy(source, target):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
        with socket.create_connection(("127.0.0.1", internet.https)) as server:
            back = threading.Thread(target=copy, args=(server, self.connection), daemon=True)
            back.start()
            copy(self.connection, server)
            back.join()


class Server(ThreadingHTTPServer):
    request_queue_size = 2048
    context = None

    def finish_request(self, request, address):
        try:
            with self.context.wrap_socket(request, True) if self.context else request as stream:
                super().finish_request(stream, address)
        except OSError:
            pass  # tests hang up on purpose


class Internet:
    def __init__(self, folder, more_names=()):
        self.folder, self.names = folder, [*NAMES, *more_names]
        self.seen, self.servers, self.valid = [], [], None
        self.release = threading.Event()
        folder.mkdir()
        self.ca, self.key = folder / "ca.pem", folder / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=Mock internet",
                        "-addext", "subjectAltName=DNS:" + ",DNS:".join(self.names),
                        "-keyout", self.key, "-out", self.ca], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.ca, self.key)
        self.http, self.https = self.serve(Site), self.serve(Site, context)
        self.echo, self.proxy = self.serve(Echo), self.serve(Proxy)

    def serve(self, handler, context=None):
        server = Server(("127.0.0.1", 0), handler)
        server.internet, server.context = self, context
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.servers.append(server)
        return server.server_port

    def configure(self, coppice, **settings):
        """Sends every name here. A setting of None is left out."""
        resolve = {f"{name}:{port}": f"127.0.0.1:{ours}"
                   for name in [*self.names, "liar.example.test"]
                   for port, ours in ((80, self.http), (443, self.https), (5432, self.echo),
                                      (8080, self.http))}
        broker = {"resolve": resolve, "extra-ca": [str(self.ca)],
                  **{key.replace("_", "-"): value for key, value in settings.items()}}
        (coppice.config / "config.yaml").write_text(json.dumps(
            {"broker": {key: value for key, value in broker.items() if value is not None}}))

    def trust_in(self, coppice, branch):
        """For tunnelled connections, which show the mock's own certificate."""
        coppice.sh(branch, "cat >>/etc/ssl/certs/ca-certificates.crt", root=True,
                   input=self.ca.read_text())

    def close(self):
        self.release.set()
        for server in self.servers:
            server.shutdown()
            server.server_close()
