"""Credentials that the broker adds, and that never enter a branch."""

import base64
import hashlib
import secrets
from pathlib import Path

import pytest

from harness import PROGRAM, wait_until
from internet import ANSWER, BLOCK
from template_rig import template, tool
from test_network import curl, internet, logged  # noqa: F401 (a fixture)

API = "https://api.example.test"
PROXY = {"config-namespace": "example", "placeholders": [{"env": "EXAMPLE_TOKEN", "prefix": "ex_"}],
         "configuration": {"token": {"config-path": "token", "secret": True}},
         "auth": [{"domains": ["api.example.test", "liar.example.test"], "type": "bearer",
                   "token": "${token}"}]}
BUILT_IN = ("anthropic", "openai", "gemini", "github")


def made_up(prefix="made-up-"):
    return prefix + secrets.token_hex(16)


@pytest.fixture
def mock(coppice, internet):  # noqa: F811
    """Branch b has the example service and the built-in ones, and an account for the first."""
    tool(coppice, "example", proxy=PROXY)
    template(coppice, "tpl-api", tools=["example"], accounts=dict.fromkeys(BUILT_IN, "default"))
    internet.secret = made_up()
    coppice("account", "add", "example", input=internet.secret + "\n")
    coppice("branch", "b", "--from", "tpl-api", "--no-repo", "--proxy-only")
    return internet


def bearer(mock):
    return mock.seen[-1].headers["Authorization"].removeprefix("Bearer ")


def converse(coppice, text, host="api.example.test"):
    return coppice("exec", "b", "--", "openssl", "s_client", "-quiet", "-connect", f"{host}:443",
                   input=text.replace("\n", "\r\n"), status=None).stdout


@pytest.mark.both_users
def test_the_secret_reaches_the_service_and_is_nowhere_in_the_branch(coppice, mock):
    placeholder = coppice.sh("b", "echo $EXAMPLE_TOKEN").strip()
    assert placeholder.startswith("ex_coppice-placeholder-")
    echoed = curl(coppice, "-i", "-H", f"Authorization: Bearer {placeholder}", f"{API}/leak")
    assert mock.seen[-1].headers.get_all("Authorization") == [f"Bearer {mock.secret}"]
    assert echoed.count("Bearer " + "*" * len(mock.secret)) == 2
    assert logged(coppice, verdict="brokered")["note"] == "example/default"

    # The search runs here, so that it does not itself carry the secret in.
    dump = coppice("exec", "b", "--root", "--", "bash", "-c", r"""
        tar -c --exclude=/proc --exclude=/sys --exclude=/dev \
            --exclude=/usr/lib --exclude=/usr/share --exclude=/var/lib/apt / 2>/dev/null
        for process in /proc/[0-9]*; do
            cat $process/environ $process/cmdline
            grep ' rw' $process/maps | while IFS=' -' read -r from to _; do
                dd if=$process/mem bs=4096 skip=$((0x$from / 4096)) \
                    count=$(((0x$to - 0x$from) / 4096))
            done
        done 2>/dev/null; :""", input=b"").stdout
    assert dump.count(placeholder.encode()) > 2 and mock.secret.encode() not in dump

    holders = coppice.run("grep", "-rlsF", "-f", "-", "--exclude-dir=local", coppice.home,
                          input=mock.secret, status=None).stdout.split()
    assert [Path(path).stat().st_mode & 0o777 for path in holders] == [0o600]
    assert mock.secret not in coppice("account", "list", "--format", "json").stdout
    limits = Path(f"/proc/{coppice.json('net', 'status')['pid']}/limits").read_text()
    assert "Max core file size 0 0" in " ".join(limits.split())


def test_built_in_services_get_their_own_kind_of_header(coppice, mock):
    keys = {name: made_up() for name in BUILT_IN}
    assert "coppice account add openai" in curl(coppice, "https://api.openai.com/")
    for name, key in keys.items():
        coppice("account", "add", name, input=key)
    coppice.sh("b", """
        curl -f -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/messages
        curl -f -H "Authorization: Bearer $OPENAI_API_KEY" https://api.openai.com/
        curl -f "https://generativelanguage.googleapis.com/?key=$GEMINI_API_KEY&alt=sse"
        curl -f -H "Authorization: token $GH_TOKEN" -b session=stranger https://api.github.com/""")
    anthropic, openai, gemini, github = mock.seen
    assert anthropic.headers["x-api-key"] == keys["anthropic"]
    assert openai.headers["Authorization"] == f"Bearer {keys['openai']}"
    assert (gemini.headers["x-goog-api-key"], gemini.path) == (keys["gemini"], "/?alt=sse")
    assert (bearer(mock), github.headers["Cookie"]) == (keys["github"], None)
    wait_until(lambda: coppice.branches()["b"].get("tokens") == 123)
    coppice("stop", "b")
    coppice("server", "stop")
    assert coppice.branches()["b"]["tokens"] == 123
    coppice("start", "b")

    subscription = made_up("sk-ant-oat01-")
    coppice("account", "add", "claude", input=subscription)
    coppice.sh("b", """test -z "$ANTHROPIC_API_KEY" -a -n "$CLAUDE_CODE_OAUTH_TOKEN" || exit
        curl -f -H "Authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN" https://api.anthropic.com/""")
    assert bearer(mock) == subscription and "oauth" in mock.seen[-1].headers["anthropic-beta"]

    coppice.git(mock.folder, "clone", "--bare", coppice.checkout(), "project.git")
    coppice.sh("b", """git clone https://github.com/project.git && cd project
        head -c 3M /dev/urandom >big && git add big
        git -c user.name=T -c user.email=t@example.test commit -m Pushed && git push""")
    assert coppice.git(mock.folder / "project.git", "log", "-1", "--format=%s") == "Pushed"
    assert base64.b64decode(mock.seen[-1].headers["Authorization"].split()[1]).decode() == (
        f"x-access-token:{keys['github']}")
    assert "not this branch's placeholder" in curl(coppice, "-u", "stranger:token",
                                                   "https://github.com/project.git/info/refs")


def test_a_service_is_like_any_host_until_it_has_an_account(coppice, mock):
    coppice("branch", "c", "--from", "tpl-api", "--no-repo", "--allow", "api.github.com")
    coppice("branch", "stopped", "--from", "tpl-api", "--no-repo", "--no-start")
    own_token = ["--cacert", "/tmp/mock.pem", "-H", "Authorization: Bearer my-own"]
    coppice.sh("c", "cat >/tmp/mock.pem", input=mock.ca.read_text())

    def check_keyless():
        assert {name: entry["credentials"] for name, entry in coppice.branches().items()} == (
            dict.fromkeys(["b", "c", "stopped"], ["example"]))
        assert coppice.sh("c", "env | grep placeholder | cut -d= -f1") == "EXAMPLE_TOKEN\n"
        assert "hello" in curl(coppice, *own_token, "https://api.github.com/", name="c")
        assert bearer(mock) == "my-own"
    check_keyless()
    denial = curl(coppice, "https://github.com/", name="c")
    assert "coppice net allow c github.com" in denial and "coppice account add github" in denial
    assert coppice.branches()["c"]["held"] == 1

    key = made_up()
    coppice("account", "add", "github", input=key)
    assert coppice.branches()["c"]["held"] == 0
    assert coppice.branches()["stopped"]["credentials"] == ["example", "github"]
    pane = coppice("pane", "new", "c").stdout.strip()
    coppice("pane", "send", pane, 'curl -u "x:${GH_TOKEN:?}" https://api.github.com/pane',
            "--enter")
    wait_until(lambda: mock.seen[-1].path == "/pane")
    assert bearer(mock) == key

    coppice("account", "remove", "github")
    check_keyless()
    coppice("server", "stop")
    check_keyless()


def test_the_secret_goes_only_to_its_own_verified_hosts(coppice, mock):
    coppice("branch", "c", "--from", "tpl-api", "--no-repo", "--allow", "web.example.test",
            "--allow", "api.example.test")
    for args in (["-H", "Authorization: Bearer stranger"], ["-H", "X-Api-Key: stranger"],
                 ["-G", "-d", "access_token=stranger"],
                 ["-H", "Authorization: Bearer " + coppice.sh("c", "echo -n $EXAMPLE_TOKEN")]):
        assert "not this branch's placeholder" in curl(coppice, *args, API)
    assert "hostname mismatch" in curl(coppice, "https://liar.example.test/")
    assert "for a host other than" in curl(coppice, "-H", "Host: web.example.test", API)
    mock.configure(coppice, extra_ca=None)
    assert "self-signed certificate" in curl(coppice, API)
    assert not mock.seen
    mock.configure(coppice)
    curl(coppice, "-kL", f"{API}/redirect?to=https://web.example.test/", name="c")
    curl(coppice, "http://api.example.test/", name="c")
    coppice("branch", "plain", "--no-repo", "--allow", "api.example.test")
    curl(coppice, "-k", API, name="plain")
    assert [seen.headers["Authorization"] for seen in mock.seen] == [
        f"Bearer {mock.secret}", None, None, None]
    assert "does not declare" in coppice.fails("account", "set", "plain", "example=default")
    coppice.sh("b", """openssl s_client -connect api.example.test:443 </dev/null | openssl x509 |
        openssl verify -x509_strict -purpose sslserver -verify_hostname api.example.test \
            -CAfile /usr/local/share/ca-certificates/coppice.crt""")


def test_pinning_and_revoking_apply_on_an_open_connection(coppice, mock):
    work = made_up()
    coppice("account", "add", "example", "--name", "work", input=f"\ufeff {work} \r\n\r\n")
    client = coppice.spawn("exec", "b", "--", "openssl", "s_client", "-quiet", "-connect",
                           "api.example.test:443", stdin=-1)

    def status():
        client.stdin.write("HEAD / HTTP/1.1\r\nHost: api.example.test\r\n\r\n")
        client.stdin.flush()
        return list(iter(client.stdout.readline, "\n"))[0].split()[1]
    assert (status(), bearer(mock)) == ("200", mock.secret)
    coppice("account", "set", "b", "example=work")
    assert (status(), bearer(mock)) == ("200", work)
    coppice("account", "unset", "b", "example")
    assert (status(), bearer(mock)) == ("200", mock.secret)
    coppice("account", "remove", "example")
    assert status() == "403"
    client.communicate()
    assert len(mock.seen) == 3 and len({seen.port for seen in mock.seen}) == 1
    coppice("account", "default", "example", "work")
    curl(coppice, "-f", API)
    assert bearer(mock) == work
    assert "no example account named lost" in coppice.fails("account", "set", "b", "example=lost")
    assert "no service named" in coppice.fails("account", "add", "nobody", input="x")
    assert "is empty" in coppice.fails("account", "add", "example", input="\n")


def test_a_command_is_cached_and_refreshed_once_after_a_401(coppice, mock):
    store, runs = coppice.cwd / "store", coppice.cwd / "runs"
    coppice("account", "add", "example", "--command", f"echo >>{runs}; cat {store}")
    for expected_runs in (1, 2):
        mock.valid = made_up()
        store.write_text(mock.valid + "\nuser: someone\n")
        for _ in range(2):
            assert curl(coppice, "-f", "-d", "the body", f"{API}/guarded") == "the body"
        assert len(runs.read_text()) == expected_runs
    mock.valid, mock.seen[:] = "another", []
    assert curl(coppice, "-w", "%{http_code}", f"{API}/guarded") == "401"
    assert len(mock.seen) == 2
    coppice("account", "add", "example", "--command", f"cat {store} >&2; exit 3")
    answer = curl(coppice, API)
    assert "ended with status 3" in answer and "made-up" not in answer


def test_http_of_every_shape_passes_in_bounded_memory(coppice, mock):
    client = coppice.spawn("exec", "b", "--", "curl", "-sN", f"{API}/stream")
    assert client.stdout.readline() == "data: first\n"
    wait_until(lambda: coppice.branches()["b"].get("requests") == 1)
    mock.release.set()
    assert "usage" in client.communicate()[0]
    wait_until(lambda: [coppice.branches()["b"][key] for key in ("requests", "tokens")] == [0, 42])

    assert curl(coppice, "-w", "%{http_code}:%{num_connects} ", f"{API}/status?code=204",
                f"{API}/status?code=304", f"{API}/status?code=204") == "204:1 304:0 204:0 "
    assert "with 2 bytes" in curl(coppice, "-H", "Expect: 100-continue", "-d", "hi", API)
    assert "hello" in curl(coppice, "--http1.0", API)
    assert curl(coppice, f"{API}/raw?text=HTTP/1.0+200+OK%0D%0A%0D%0Aold") == "old"
    assert coppice.sh("b", f"curl -sS {API}/big?mib=16 | sha256sum").split()[0] == (
        hashlib.sha256(BLOCK * 16).hexdigest())
    mib = 80 if coppice.place == "qemu" else 1024  # emulated TLS manages 5 MB a second
    assert coppice.sh("b", f"curl -sS {API}/big?mib={mib} | wc -c") == f"{mib << 20}\n"
    assert f"with {mib << 20} bytes" in coppice.sh(
        "b", f"head -c {mib}M /dev/zero | curl -sS -T - {API}")
    status = Path(f"/proc/{coppice.json('net', 'status')['pid']}/status").read_text()
    sanitized = b"__asan_init" in PROGRAM.read_bytes()
    assert int(status.partition("VmHWM:")[2].split()[0]) < (900 if sanitized else 64) << 10

    mock.seen.clear()
    for framing in ("Content-Length: 5\nTransfer-Encoding: chunked", "Content-Length : 5",
                    "Content-Length: 5\nContent-Length: 6", "Transfer-Encoding: gzip, chunked"):
        assert converse(coppice, f"POST / HTTP/1.1\nHost: api.example.test\n{framing}\n\n0\n\n"
                        ).startswith("HTTP/1.1 400")
    assert not mock.seen
    for head in ("Content-Length:1%0D%0AContent-Length:2", "Content-Encoding:gzip"):
        url = f"{API}/raw?text=HTTP/1.1+200+OK%0D%0A{head}%0D%0A%0D%0Ax"
        assert curl(coppice, "-i", url).startswith("HTTP/1.1 502")


def test_a_websocket_is_masked_and_ends_with_its_account(coppice, mock):
    client = coppice.spawn("exec", "b", "--", "openssl", "s_client", "-quiet", "-connect",
                           "api.example.test:443", stdin=-1, text=False, bufsize=0)
    client.stdin.write(b"GET /socket HTTP/1.1\r\nHost: api.example.test\r\nUpgrade: websocket\r\n"
                       b"Connection: Upgrade\r\nSec-WebSocket-Key: a2V5\r\n\r\n")
    assert b" 101 " in list(iter(client.stdout.readline, b"\r\n"))[0]
    frame = b"\x81\x82\0\0\0\0hi"
    client.stdin.write(frame)
    expected = b"hi Bearer " + b"*" * len(mock.secret)
    assert b"".join(client.stdout.read(1) for _ in range(2 + len(expected)))[2:] == expected
    coppice("account", "remove", "example")
    assert client.communicate(frame)[0] == b""


def test_an_open_branch_gets_its_credentials_too(coppice, mock):
    coppice("branch", "wide", "--from", "tpl-api", "--no-repo", "--open")
    assert coppice.sh("wide", "getent hosts api.example.test").startswith("198.19.")
    curl(coppice, "-f", API, name="wide")
    assert bearer(mock) == mock.secret


def test_a_secret_is_not_shown_as_it_is_typed(coppice):
    terminal = coppice.terminal("account", "add", "github")
    terminal.wait("GitHub token:")
    terminal.type("made-up-typed\r")
    assert "made-up" not in terminal.wait("Saved the github account default", "[ended 0]")


@pytest.mark.full
def test_real_agents_and_runtimes_finish_a_turn(coppice, internet):  # noqa: F811
    tool(coppice, "example", proxy=PROXY)
    template(coppice, "tpl-api", tools=["example", "claude", "codex"],
             packages=["python3", "default-jdk-headless"])
    keys = {name: made_up() for name in ("anthropic", "openai", "example")}
    for name, key in keys.items():
        coppice("account", "add", name, input=key)
    coppice("branch", "b", "--from", "tpl-api", "--no-repo", timeout=3600)
    coppice.sh("b", "npm install is-number")
    for script in (
            f"""python3 -c 'import urllib.request as u; print(u.urlopen("{API}").read())'""",
            f"""node -e 'fetch("{API}").then(r => r.text()).then(console.log)'""",
            f"""echo 'class A {{ public static void main(String[] a) throws Exception {{
                new java.net.URL("{API}").openStream().transferTo(System.out); }} }}' >A.java
                java A.java"""):
        assert "hello from api.example.test" in coppice.sh("b", script)
        assert bearer(internet) == keys["example"]
    assert ANSWER in coppice.sh("b", "claude -p hello")
    assert any(seen.headers["x-api-key"] == keys["anthropic"] for seen in internet.seen)
    assert ANSWER in coppice.sh("b", "codex exec --skip-git-repo-check hello")
    assert any(seen.headers["Upgrade"] and seen.headers["Authorization"].endswith(keys["openai"])
               for seen in internet.seen)
    wait_until(lambda: coppice.branches()["b"]["tokens"] >= 123 + 234)
