"""Requests that wait for the user's approval before they leave."""

import json
import os

import pytest

import test_credentials
import test_network
from harness import wait_until
from template_rig import template
from test_credentials import API, made_up
from test_http2 import in_http2
from test_network import branch, curl, logged

internet, mock = test_network.internet, test_credentials.mock
WEB = "https://web.example.test"
GITHUB = "https://api.github.com"


def start(coppice, script, name="b"):
    return coppice.spawn("exec", name, "--", "bash", "-c", f"exec 2>&1; {script}")


def parked(coppice, count=1):
    def ready():
        requests = coppice.json("net", "parked")
        return len(requests) == count and (requests or True)
    return wait_until(ready, lambda: f"{count} in {coppice('net', 'parked').stdout}")


@pytest.fixture
def github(coppice, mock):
    """Branch b has a GitHub account and a clone of o/r, and asks before it writes."""
    coppice("account", "add", "github", input=made_up("ghp_"))
    mock.origin = mock.folder / "o/r.git"
    coppice.git(coppice.cwd, "clone", "-q", "--bare", coppice.checkout(), mock.origin)
    coppice.git(mock.origin, "branch", "old")
    assert "note" not in coppice("net", "ask", "b", "github-writes").stderr
    coppice.sh("b", """git clone -q https://github.com/o/r.git; cd r
        git config user.name A; git config user.email a@example.test""")
    return mock


@pytest.mark.both_users
def test_nothing_leaves_until_it_is_approved_and_a_refusal_says_why(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    coppice("net", "ask", "b", "POST,PUT web.example.test", "other.example.test")
    assert "to GET" in curl(coppice, WEB)
    internet.seen.clear()

    client = start(coppice, rf"printf 'a\e]0;x\a\xff\nb' | curl -sS --data-binary @- {WEB}/up?k=v")
    request, = parked(coppice)
    assert (request["method"], request["path"], request["size"]) == ("POST", "/up?k=v", 10)
    assert request["body"] == "a^[]0;x^G\\xff\nb"
    assert "  | b\n" in coppice("net", "parked", "b").stdout
    assert coppice.branches()["b"]["parked"] == 1 and not internet.seen
    assert "Approved POST web.example.test/up" in coppice("net", "approve", "b").stderr
    assert "to POST with 10 bytes" in client.communicate()[0]
    assert internet.seen[0].body == b"a\x1b]0;x\a\xff\nb"
    assert logged(coppice, path="/up", verdict="allowed")["note"] == "approved"

    # An approval is for one request, and a rule needs no allow beside it.
    client = start(coppice, f"curl -sS -d 1 {WEB}/a {WEB}/b; curl -sS http://other.example.test/c")
    for path, verb in ("/a", "approve"), ("/b", "reject"), ("/c", "approve"):
        assert parked(coppice)[0]["path"] == path
        coppice("net", verb, "b")
    assert "the user has rejected this request" in client.communicate()[0]
    assert [request.path for request in internet.seen[1:]] == ["/a", "/c"]
    assert "no request of b waits" in coppice.fails("net", "approve", "b")

    internet.configure(coppice, ask_seconds=1)
    for disguise in ["-X", "GET", "-d", "x"], ["-H", "X-HTTP-Method-Override: PUT"]:
        assert "no answer came in 1 second" in curl(coppice, *disguise, WEB)
    assert len(internet.seen) == 3 and coppice.branches()["b"]["parked"] == 0

    internet.configure(coppice)
    client = start(coppice, f"curl -sS -H 'X-HTTP-Method: DELETE' {WEB}")
    parked(coppice)
    coppice("net", "ask", "b", "post,put web.example.test", "--off")
    assert "method from X-HTTP-Method: DELETE" in coppice("net", "parked").stdout.replace(
        "x-http-method", "X-HTTP-Method")
    coppice("net", "reject", "b")
    assert "has rejected" in client.communicate()[0]
    assert "to POST" in curl(coppice, "-d", "x", WEB)


def test_large_streamed_and_abandoned_requests_and_many_at_once(coppice, mock):
    coppice("net", "ask", "b", "api.example.test")
    with in_http2(coppice, mock):
        for version in "--http1.1", "--http2":
            client = start(coppice, f"head -c 30M /dev/zero | curl -sS {version} -T - {API}/")
            request, = parked(coppice)
            assert not request["size_known"] and request["service"] == "example"
            assert "goes out unseen" in coppice("net", "parked").stdout
            coppice("net", "reject" if version == "--http1.1" else "approve", "b", request["id"])
            assert ("with 31457280 bytes" in client.communicate()[0]) == (version == "--http2")
        assert len(mock.seen) == 1

        client = start(coppice, f"curl -sSZ --no-progress-meter '{API}/[1-25]'")
        first, *_ = parked(coppice, 20)
        wait_until(lambda: len(coppice.json("net", "log", "b", "others wait")) == 5)
        assert "20 requests of b wait" in coppice.fails("net", "approve", "b")
        coppice("net", "approve", "b", first["id"])
        assert "may have been given up" in coppice.fails("net", "approve", "b", first["id"])
        logged(coppice, path=first["path"], verdict="brokered")
        coppice("net", "approve", "b", "--all")
        assert client.communicate()[0].count("hello from") == 20

    for version in "--http1.1", "--http2":
        client = start(coppice, f"echo $$ >pid; exec curl {version} {API}/left")
        parked(coppice)
        coppice.sh("b", "kill $(cat pid)")
        client.communicate()
        parked(coppice, 0)
    client = start(coppice, f"curl -sS {API}/left")
    parked(coppice)
    os.kill(coppice.json("net", "status")["pid"], 9)
    client.communicate()
    parked(coppice, 0)
    assert len(mock.seen) == 21


def test_the_github_switch_holds_writes_and_no_read(coppice, github):
    def graphql(query):
        return ["-d", json.dumps({"query": query, "variables": {"a": "mutation"}}),
                f"{GITHUB}/graphql"]
    coppice.sh("b", "cd r; git fetch -q; git ls-remote -q")
    assert "hello" in curl(coppice, f"{GITHUB}/user")
    assert "hello" in curl(coppice, *graphql("query { viewer { login } }"))
    assert "hello" in curl(coppice, "-d", "x", API)

    client = start(coppice, """cd r; head -c 3M /dev/urandom >big; git add big; git commit -qm Big
        git push origin HEAD HEAD:refs/heads/new :old""")
    request, = parked(coppice)
    assert (request["repository"], request["refs_complete"]) == ("/o/r.git", True)
    assert request["size_known"] and request["size"] > 3 << 20
    assert sorted(ref.split()[0] for ref in request["refs"]) == ["create", "delete", "move"]
    assert "git push to github.com/o/r.git" in coppice("net", "parked").stdout
    assert "old" in coppice.git(github.origin, "branch")
    coppice("net", "approve", "b")
    client.communicate()
    assert client.returncode == 0 and "old" not in coppice.git(github.origin, "branch")

    client = start(coppice, """cd r; head -c 20M /dev/urandom >big; git commit -qam Bigger
        git push origin HEAD :new""")
    parked(coppice)
    coppice("net", "reject", "b")
    said = client.communicate()[0]
    assert "the user has rejected" in said and "[remote rejected] new" in said
    assert client.returncode != 0 and "new" in coppice.git(github.origin, "branch")

    github.seen.clear()
    for args in graphql("mutation { deleteRef }"), ["-X", "DELETE", f"{GITHUB}/repos/o/r"]:
        client = coppice.spawn("exec", "b", "--", "curl", "-sS", *args, "-H",
                               "Accept: application/vnd.github+json")
        assert parked(coppice)[0]["rule"] == "github-writes"
        coppice("net", "reject", "b")
        assert "has rejected" in json.loads(client.communicate()[0])["message"]
    assert not github.seen


def test_templates_and_the_configuration_ask_and_copies_go_on_asking(coppice, internet):
    template(coppice, "tpl-careful", network={"ask": ["POST web.example.test", "github-writes"]})
    branch(coppice, internet, "--from", "tpl-careful", "--allow", "other.example.test")
    assert "hello" in curl(coppice, "https://other.example.test")
    internet.configure(coppice, ask=["other.example.test"], ask_seconds=1)
    assert "needs the user's approval" in curl(coppice, "https://other.example.test")
    coppice("net", "ask", "b", "a.example.test", "--template")
    coppice("net", "ask", "b", "b.example.test")
    coppice("branch", "c", "--from", "b")
    coppice("server", "stop")
    assert {(row["rule"], row["source"]) for row in coppice.json("net", "rules", "c")
            if row["verdict"] == "ask"} == {
        ("POST web.example.test", "template"), ("github-writes", "template"),
        ("other.example.test", "config.yaml"), ("a.example.test", "you"), ("b.example.test", "you")}
    assert "still asked about" in coppice("net", "forget", "c", "github-writes").stderr
    for rule in "github-write", "POST", "all":
        assert "names nothing to ask about" in coppice.fails("net", "ask", "c", rule)
    assert "PSOT is no method" in coppice.fails("net", "ask", "c", "PSOT example.test")
    assert "only for asking" in coppice.fails("net", "deny", "c", "github-writes")
    assert "no ask rule" in coppice.fails("net", "ask", "c", "github-writes", "--off")


def test_the_dashboard_shows_a_push_and_one_key_decides(coppice, github):
    terminal = coppice.terminal()
    push = start(coppice, "cd r; git push origin :old")
    parked(coppice)
    post = start(coppice, f"""curl -sS --json '{{"title": "Hi"}}' {GITHUB}/repos/o/r/issues""")
    terminal.wait("2 to approve: y")
    terminal.keys("y", "y")
    terminal.wait("git push to github.com/o/r.git", "delete refs/heads/old")
    terminal.keys("x")
    terminal.wait("POST api.github.com/repos/o/r/issues", "15B of application/json",
                  '│ {"title": "Hi"}')
    assert "rejected" in push.communicate()[0]

    def approves():
        if "Waiting for your approval" in terminal.screen():
            terminal.keys("y")
        return post.poll() is not None
    wait_until(approves)
    assert "to POST with 15 bytes" in post.communicate()[0]
