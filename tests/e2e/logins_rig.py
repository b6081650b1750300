"""Mocks of ChatGPT, Bedrock, Vertex AI, gateways and their login servers, as strict as their
clients' sources say that the real ones are."""

import base64
import hashlib
import json
import re
import secrets
import struct
import subprocess
import threading
import time
import zlib
from urllib.parse import parse_qsl, urlencode, urlsplit

from internet import ANSWER, Internet, Site
from model import ModelSite, anthropic

CLIENT = "app_EMoamEEZ73f0CkXaXp7hrann"
GATEWAY = "llm.example.test"
NAMES = ["auth.openai.com", "chatgpt.com", "ab.chatgpt.com", "oauth2.googleapis.com",
         "aiplatform.googleapis.com", "us-east5-aiplatform.googleapis.com", "openrouter.ai",
         "aiplatform.eu.rep.googleapis.com", "bedrock-runtime.eu-west-1.amazonaws.com",
         "bedrock.eu-west-1.amazonaws.com", GATEWAY]


def made_up(prefix="made-up-"):
    return prefix + secrets.token_hex(16)


def encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


def jwt(**claims):
    return ".".join(map(encode, [b'{"alg":"RS256"}', json.dumps(claims).encode(),
                                 secrets.token_bytes(32)]))


def aws_event(payload):
    headers = b"".join(bytes([len(name)]) + name + b"\7" + struct.pack(">H", len(value)) + value
                       for name, value in [(b":event-type", b"chunk"), (b":message-type", b"event"),
                                           (b":content-type", b"application/json")])
    body = b'{"bytes":"%s","p":"abcd"}' % base64.b64encode(payload.encode())
    lengths = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


class Login:
    """One ChatGPT login. A refresh token that is used twice ends it."""

    def __init__(self, workspace):
        self.workspace, self.spent, self.ended = workspace, [], False
        self.access = self.refresh = None

    def issue(self, life):
        about = {"https://api.openai.com/auth": {
            "chatgpt_account_id": self.workspace, "chatgpt_plan_type": "pro",
            "chatgpt_user_id": "user-1"}}
        now = int(time.time())
        self.access, self.refresh = jwt(iat=now, exp=now + life, **about), made_up("rt_")
        return {"access_token": self.access, "refresh_token": self.refresh,
                "id_token": jwt(email="someone@example.test", **about)}


class ProviderSite(ModelSite):
    def __getattribute__(self, name):
        """Each provider's host has a method of its own, whatever the path."""
        if name.startswith("page_") and not vars(self).get("routed"):
            host = self.headers["Host"].partition(":")[0]
            for word, method in [("auth.openai", "openai_login"), ("chatgpt.com", "chatgpt"),
                                 ("oauth2.", "google_login"), ("aiplatform", "vertex"),
                                 ("bedrock", "bedrock"), ("openrouter", "gateway"),
                                 (GATEWAY, "gateway")]:
                if word in host:
                    return super().__getattribute__(method)
        return super().__getattribute__(name)

    def answer(self, status=200, **body):
        self.reply(json.dumps(body), status, Content_Type="application/json")

    def bearer(self):
        return (self.headers["Authorization"] or "").removeprefix("Bearer ")

    def model(self, page):
        self.routed = True
        try:
            getattr(self, page)()
        finally:
            self.routed = False

    def openai_login(self):
        world = self.internet
        is_json = self.headers["Content-Type"] == "application/json"
        fields = json.loads(self.body) if is_json else dict(parse_qsl(self.body.decode()))
        if self.url.path == "/api/accounts/deviceauth/usercode" and fields["client_id"] == CLIENT:
            self.answer(device_auth_id="device-1", user_code="ABCD-12345", interval="1")
        elif self.url.path == "/api/accounts/deviceauth/token":
            if not world.consenting or fields != {"device_auth_id": "device-1",
                                                  "user_code": "ABCD-12345"}:
                return self.answer(403)
            verifier = made_up()
            code = world.consent(encode(hashlib.sha256(verifier.encode()).digest()),
                                 "https://auth.openai.com/deviceauth/callback")
            self.answer(authorization_code=code, code_verifier=verifier, code_challenge="")
        elif fields.get("client_id") != CLIENT or self.url.path != "/oauth/token":
            self.answer(400, error="invalid_client")
        elif fields["grant_type"] == "refresh_token":
            self.refresh(fields["refresh_token"])
        elif not is_json and world.codes.pop(fields["code"], None) == (
                encode(hashlib.sha256(fields["code_verifier"].encode()).digest()),
                fields["redirect_uri"]):
            world.logins.append(Login(f"workspace-{len(world.logins)}"))
            self.answer(**world.logins[-1].issue(world.first_life))
        else:
            self.answer(400, error="invalid_grant")

    def refresh(self, token):
        world = self.internet
        if world.outage:
            return self.reply(f"<h1>Down, and it quotes {token}</h1>", 503)
        login = next((login for login in world.logins if token in [login.refresh, *login.spent]),
                     Login(None))
        login.ended |= token != login.refresh
        if login.ended:
            return self.answer(401, error={"code": "refresh_token_invalidated", "message": token})
        login.spent.append(token)
        tokens = login.issue(3600)
        world.refreshing.wait()
        self.answer(**tokens)

    def chatgpt(self):
        login = next((login for login in self.internet.logins
                      if login.access == self.bearer() and not login.ended), None)
        if not login or self.headers.get_all("ChatGPT-Account-Id") != [login.workspace]:
            return self.answer(401, error={"code": "token_expired"})
        self.internet.on_use(login)
        if self.url.path == "/backend-api/codex/responses":
            self.model("page_responses")
        elif self.url.path == "/backend-api/wham/accounts/check":
            self.answer(accounts=[{"id": each.workspace,
                                   "workspace_backend_origin": "NO_CONSTRAINT",
                                   "account_routing_override": "NO_CONSTRAINT"}
                                  for each in self.internet.logins])
        elif self.url.path == "/backend-api/wham/usage":
            self.answer(plan_type="pro", echo=self.bearer())
        else:
            self.answer(404)

    def google_login(self):
        world, fields = self.internet, dict(parse_qsl(self.body.decode()))
        if fields["grant_type"] == "refresh_token":
            good = all(fields[name] == world.google_user[name]
                       for name in ("client_id", "client_secret", "refresh_token"))
        else:
            text, _, signature = fields["assertion"].rpartition(".")
            claims = json.loads(decode(text.partition(".")[2]))
            (world.folder / "signature").write_bytes(decode(signature))
            good = subprocess.run(
                ["openssl", "dgst", "-sha256", "-prverify", world.folder / "google.pem",
                 "-signature", world.folder / "signature"], input=text.encode(),
                capture_output=True).returncode == 0
            good &= (claims["aud"] == "https://oauth2.googleapis.com/token" and
                     claims["scope"].endswith("/cloud-platform") and
                     claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600)
        if not good:
            return self.answer(400, error="invalid_grant")
        world.minted.append(made_up("ya29."))
        world.keys.add(world.minted[-1])
        self.answer(access_token=world.minted[-1], expires_in=3599, token_type="Bearer")

    def vertex(self):
        if self.bearer() not in self.internet.keys:
            self.answer(401, error={"status": "UNAUTHENTICATED"})
        elif self.url.path.endswith(":streamRawPredict"):
            self.model("page_messages")
        else:
            self.whole_message()

    def whole_message(self):
        self.answer(id="msg_1", type="message", role="assistant", model="mock", input_tokens=1,
                    content=[{"type": "text", "text": ANSWER}], stop_reason="end_turn",
                    usage={"input_tokens": 1, "output_tokens": 1})

    def bedrock(self):
        if self.bearer() not in self.internet.keys:
            self.answer(403, message="Authentication failed")
        elif self.url.path.startswith("/inference-profiles"):
            self.answer(inferenceProfileSummaries=[])
        elif self.url.path.endswith("/invoke-with-response-stream"):
            request = json.loads(self.body)
            reply = self.reply_to(json.dumps(request["messages"])) if "tools" in request else ANSWER
            self.reply(b"".join(map(aws_event, re.findall("^data: (.*)", anthropic(reply), re.M))),
                       Content_Type="application/vnd.amazon.eventstream")
        else:
            self.whole_message()

    def gateway(self):
        page = self.url.path.rpartition("/")[2]
        if (self.headers["x-api-key"] or self.bearer()) not in self.internet.keys:
            self.answer(401)
        elif page in ("messages", "responses") and self.command == "POST":
            self.model(f"page_{page}")
        else:
            self.answer(404)


class Providers(Internet):
    """`keys` are those that work. The answer to a refresh waits while `refreshing` is clear."""

    def __init__(self, folder):
        self.requests, self.bodies = [], []
        self.logins, self.codes, self.keys, self.minted = [], {}, set(), []
        self.first_life, self.consenting, self.outage = 3600, True, False
        self.on_use = lambda login: None
        self.google_user = {"type": "authorized_user", "client_id": "1.apps.example.test",
                            "client_secret": made_up(), "refresh_token": made_up("1//")}
        self.answering, self.refreshing = threading.Event(), threading.Event()
        self.answering.set()
        self.refreshing.set()
        super().__init__(folder, NAMES)

    def serve(self, handler, context=None):
        return super().serve(ProviderSite if handler is Site else handler, context)

    def close(self):
        self.answering.set()
        self.refreshing.set()
        super().close()

    def new_key(self, prefix="made-up-"):
        self.keys.add(key := made_up(prefix))
        return key

    def consent(self, challenge, redirect):
        self.codes[code := made_up("ac/+")] = (challenge, redirect)
        return code

    def browse(self, url):
        """Where a browser ends up once the user has logged in at that page."""
        query = dict(parse_qsl(urlsplit(url).query))
        assert url.startswith("https://auth.openai.com/oauth/authorize?")
        assert query["client_id"] == CLIENT and "offline_access" in query["scope"].split()
        code = self.consent(query["code_challenge"], query["redirect_uri"])
        return query["redirect_uri"] + "?" + urlencode({"code": code, "state": query["state"]})

    def service_account(self):
        """The text of its key file."""
        subprocess.run(["openssl", "genrsa", "-out", self.folder / "google.pem", "2048"],
                       check=True, capture_output=True)
        return json.dumps({"type": "service_account", "private_key_id": "1",
                           "client_email": "agent@shop-1.iam.example.test",
                           "private_key": (self.folder / "google.pem").read_text()}, indent=2)

    def to(self, host):
        return [seen for seen in self.seen if host in (seen.headers["Host"] or "")]
