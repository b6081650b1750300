"""HTTP/2 and gRPC on the hosts that the broker intercepts."""

import contextlib
import hashlib
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import test_credentials
import test_network
from access_rig import free_port
from harness import wait_until
from internet import BLOCK
from template_rig import template, tool
from test_credentials import API, PROXY, made_up
from test_network import curl, logged

internet, mock = test_network.internet, test_credentials.mock
GRPC = Path(__file__).with_name("grpc_peer.py")
VERSION = ["-o", "/dev/null", "-w", "%{http_code} %{http_version} %{num_connects}\n"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def in_http2(coppice, site, *options):
    """Puts nghttpx, speaking nothing but HTTP/2, before the mock's pages."""
    site.https = free_port()
    with subprocess.Popen(
            ["/usr/sbin/nghttpx", "--conf=/dev/null", f"-f127.0.0.1,{site.https}", "--npn-list=h2",
             f"-b127.0.0.1,{site.http}", "--no-ocsp", "--single-process", "--log-level=ERROR",
             *options, site.key, site.ca], env=coppice.env) as server:
        try:
            wait_until(lambda: is_listening(site.https), "nghttpx")
            site.configure(coppice)
            yield
        finally:
            server.terminate()


@contextlib.contextmanager
def grpc_server(coppice, site):
    with subprocess.Popen([sys.executable, GRPC, "serve", site.ca, site.key], env=coppice.env,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        site.https, site.http = map(int, server.stdout.readline().split())
        site.configure(coppice)
        yield


def check_transfers(coppice, site):
    """Many streams at once, on one connection."""
    digest = hashlib.sha256(BLOCK * 24).hexdigest()
    said = coppice.sh("b", f"""cd /tmp
        curl -sS -Z -w '%{{http_version}}' -o 'big#1' '{API}/big?mib=24&[1-3]' \\
            --next -o /dev/null '{API}/?[1-150]' 2>/dev/null
        echo; sha256sum big?""")
    assert said.split() == ["222", *(x for i in "123" for x in (digest, f"big{i}"))]
    assert len(site.seen) == 153


@pytest.mark.both_users
def test_a_server_with_only_http2_gets_the_credential_under_the_same_rules(coppice, mock):
    with in_http2(coppice, mock):
        assert curl(coppice, *VERSION, f"{API}/a", *VERSION, f"{API}/b") == "200 2 1\n200 2 0\n"
        assert mock.seen[-1].headers["Authorization"] == f"Bearer {mock.secret}"
        echoed = curl(coppice, "-i", "-b", "a=1", f"{API}/leak")
        assert echoed.count("Bearer " + "*" * len(mock.secret)) == 2
        assert "Cookie" not in mock.seen[-1].headers

        asked = len(mock.seen)
        assert "not this branch's placeholder" in curl(coppice, "-H", "Authorization: x", API)
        assert "a host other than" in curl(coppice, "-H", "Host: web.example.test", API)
        assert len(mock.seen) == asked
        assert logged(coppice, verdict="brokered", path="/leak")["status"] == 200

        assert "content-length: 49" in curl(coppice, "-I", API)
        for code in 204, 304:
            assert curl(coppice, *VERSION, f"{API}/status?code={code}") == f"{code} 2 1\n"
        assert "with 20971520 bytes" in coppice.sh(
            "b", f"head -c 20M /dev/zero | curl -sS -T - {API}/")
        mock.seen.clear()
        check_transfers(coppice, mock)


def test_a_server_without_http2_is_translated_for_and_then_spoken_to_as_it_is(coppice, mock):
    check_transfers(coppice, mock)
    coppice("branch", "c", "--from", "tpl-api", "--no-repo", "--proxy-only")
    assert curl(coppice, *VERSION, f"{API}/[1-3]", name="c") == "200 2 1\n200 2 0\n200 2 0\n"
    assert len({request.port for request in mock.seen[-3:]}) == 1
    assert curl(coppice, *VERSION, API, name="c") == "200 1.1 1\n"


def test_a_refusal_or_a_stalled_stream_holds_up_no_other(coppice, internet):
    coppice("branch", "b", "--no-repo", "--allow", "GET web.example.test/docs")
    web = "https://web.example.test"
    with in_http2(coppice, internet):
        with coppice.spawn("exec", "b", "--", "curl", "-sSZN", "--no-progress-meter", "-o",
                           "/dev/null", f"{web}/docs/stream", f"{web}/private", f"{web}/docs/a",
                           stdout=subprocess.PIPE) as client:
            logged(coppice, path="/private", verdict="denied")
            logged(coppice, path="/docs/a", status=200)
            assert coppice.branches()["b"]["held"] == 1
            coppice("net", "deny", "b", "web.example.test")
            assert client.wait() != 0
        assert sorted(request.path for request in internet.seen) == ["/docs/a", "/docs/stream"]


def test_grpc_keeps_its_trailers_and_is_told_why_it_is_refused(coppice, mock):
    def call(method, *options):
        return coppice("exec", "b", "--", "curl", "-sSi", "--data-binary", "@-", *options,
                       "-H", "TE: trailers", "-H", "Content-Type: application/grpc",
                       f"{API}/pkg.Svc/{method}",
                       input=b"\0\0\0\0\2hi").stdout.decode("latin1")
    with grpc_server(coppice, mock):
        masked = "Bearer " + "*" * len(mock.secret)
        answer = call("Tell")
        assert f"2 bytes, {masked}" in answer and f"key-seen: {masked}" in answer
        assert "grpc-status: 0" in answer
        assert re.search("grpc-status: 5.*no such thing", call("Fail"), re.S)
        assert re.search("grpc-status: 7.*not this branch's placeholder",
                         call("Tell", "-H", "Authorization: Bearer x"), re.S)


@pytest.fixture
def equipped(coppice, internet):
    tool(coppice, "example", proxy=PROXY)
    template(coppice, "tpl-h2", tools=["example"], packages=["python3-grpcio", "nghttp2-client"])
    internet.secret = made_up()
    coppice("account", "add", "example", input=internet.secret)
    coppice("branch", "b", "--from", "tpl-h2", "--no-repo", "--allow", "web.example.test")
    return internet


@pytest.mark.full
def test_grpcs_own_client_streams_both_ways_and_many_streams_survive_goaways(coppice, equipped):
    coppice("net", "deny", "b", "POST api.example.test/pkg.Svc/Drop",
            "POST web.example.test/pkg.Svc/Drop")
    with in_http2(coppice, equipped):
        report = coppice.sh("b", f"h2load -n 5000 -c 5 -m 100 {API}/")
        assert "5000 succeeded" in report and "protocol: h2" in report
    with in_http2(coppice, equipped, "--frontend-max-requests=7"):
        assert curl(coppice, *VERSION[:2], "-w", "%{http_code}", f"{API}/[1-60]") == "200" * 60
    with grpc_server(coppice, equipped):
        for target, key in ((["api.example.test", "/etc/ssl/certs/ca-certificates.crt"],
                             "Bearer " + "*" * len(equipped.secret)),
                            (["web.example.test:80"], "none")):
            lines = coppice("exec", "b", "--", "python3", "-", "call", *target,
                            input=GRPC.read_text()).stdout.splitlines()
            assert lines[:5] == [f"3000000 bytes, {key} | {key}", "EACH", "IN", "TURN",
                                 "NOT_FOUND no such thing"]
            assert lines[5].startswith("PERMISSION_DENIED Blocked by Coppice's network policy")
