"""This program beside the first release: its running server, and all that it stored."""

import fcntl
import os
from pathlib import Path

import pytest

from audit import audit
from harness import TOP, Coppice, Terminal, is_alive, wait_until
from internet import Internet
from template_rig import listed, template, tool
from test_multiplexer import expect, labels

RELEASE = "4bea285"
SECRET = "made-up-secret-123"

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def release():
    """Its program, built from this repository's history."""
    folder = f"{os.environ['COPPICE_TEST_CACHE']}-{RELEASE}-{os.getuid()}"
    with open(folder + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        builder = Coppice(folder)
        if not (builder.cwd / "build/coppice").exists():
            source = builder.run("git", "-c", "safe.directory=*", "archive", RELEASE, cwd=TOP,
                                 input=b"").stdout
            builder.run("tar", "-x", input=source)
            builder.run("scripts/build", "build", "CFLAGS=-O0")
    return builder.cwd / "build/coppice"


@pytest.fixture
def internet(empty):
    made = Internet(empty.folder / "internet")
    made.configure(empty)
    yield made
    made.close()


def shows(coppice, pane, text):
    wait_until(lambda: text in coppice("pane", "capture", pane, status=None).stdout, text)


def live_in_the_release(coppice, old, checkout):
    """Makes one of everything that it stores. Returns the id of a pane with a shell."""
    old("init", "--yes")
    old("account", "add", "github", input=SECRET + "\n")
    tool(coppice, "marker", run=["echo built >/marker"])
    template(coppice, "tpl-own", tools=["marker"], accounts={"github": "default"})
    old("branch", "box", "--from", "tpl-own", "--memory", "1G", "--cpu", "1.5", cwd=checkout)
    old("net", "allow", "box", "web.example.test")
    old("exec", "box", "sh", "-c", "echo one >one; git add one; git commit -qm One")
    old("checkpoint", "box", "early")
    old("exec", "box", "sh", "-c", "echo two >two; curl -s http://other.example.test/")
    old("branch", "idle", "--from", "box", "--no-start")
    old("templates", "save", "idle", "tpl-saved")
    old("branch", "gone", "--airgap", cwd=checkout)
    old("exec", "gone", "sh", "-c", "echo rescued >file")
    old("destroy", "gone")
    pane = old("pane", "new", "box").stdout.strip()
    old("pane", "send", pane, "kept=yes; echo set-$kept\n")
    shows(coppice, pane, "set-yes")
    return pane


def test_an_upgrade_under_a_running_server_loses_nothing(release, empty, internet):
    coppice, checkout = empty, empty.checkout(files={"large": "x" * (5 << 20)})

    def old(*args, **options):
        return coppice.run(release, *args, **options)
    pane = live_in_the_release(coppice, old, checkout)
    server = coppice.json("server", "status")["pid"]
    assert Path(f"/proc/{server}/exe").resolve() == release
    before = coppice.branches()

    # The older server does what it can, and says so when it cannot.
    assert coppice.sh("box", "cat /marker") == "built\n"
    assert "+two" in coppice("diff", "box").stdout
    terminal = coppice.terminal()
    terminal.wait("box", "idle", "tpl-own")
    terminal.close()
    for command in (["restore", "gone"], ["agent", "start", "new"], ["push", "box", "--rebase"],
                    ["accept", "box", "--edit"], ["branch", "new", "--ref", "HEAD"],
                    ["branch", "new", "--budget", "1M"], ["net", "ask", "box", "github-writes"]):
        assert "Run `coppice server stop`" in coppice.fails(*command), command
    assert coppice.branches().keys() == before.keys()

    coppice("server", "stop")
    assert not coppice("list").stderr
    wait_until(lambda: not is_alive(server), "the older server's end")
    for name, branch in coppice.branches().items():
        for field in ("status", "parent", "created", "host", "network", "id", "repos"):
            assert branch[field] == before[name][field]
        assert before[name]["limits"].items() <= branch["limits"].items()
    coppice("pane", "send", pane, "echo still-$kept\n")
    shows(coppice, pane, "still-yes")
    assert "other.example.test" in coppice("net", "log", "box").stdout
    assert "hello" in coppice.sh("box", "curl -s http://web.example.test/")
    coppice.sh("box", 'curl -s -H "Authorization: Bearer $GH_TOKEN" https://api.github.com/')
    assert SECRET in internet.seen[-1].headers["Authorization"]
    assert "would be a real credential" in coppice.sh(
        "box", "curl -s https://api.github.com/copilot_internal/v2/token")
    assert "+rescued" in coppice("diff", "gone").stdout
    coppice("fetch", "box", cwd=checkout)
    assert coppice.git(checkout, "show", "box/wip:two") == "two"
    coppice.git(checkout, "commit", "-qm", "Newer", "--allow-empty")
    coppice.git(checkout, "tag", "v2")
    assert "rebased" in coppice("push", "box", "--rebase").stdout
    coppice("check", "box", "gone", "--test", "cat /marker one two file && git describe --tags")
    coppice("checkpoint", "box", "late")
    coppice("branch", "fork", "--from", "box@early")
    assert coppice.sh("fork", "ls") == "large\none\n"
    for label, files in [("early", "large one"), ("late", "large one two"), ("early", "large one")]:
        coppice("rollback", "box", label, "--yes")
        assert coppice.sh("box", "ls").split() == files.split()
    coppice("start", "idle")
    assert coppice.sh("idle", "cat two") == "two\n"
    assert all(listed(coppice)[name]["built"] for name in ("tpl-minimal", "tpl-own", "tpl-saved"))
    coppice("branch", "new", "--from", "tpl-saved", "--no-repo")
    assert coppice.sh("new", "cat /marker ~/project/two") == "built\ntwo\n"
    audit(coppice, checkout)

    # An older command, still installed somewhere, works with the newer server.
    assert old("exec", "box", "cat", "one").stdout == "one\n"


def test_the_release_leaves_the_trash_alone(release, coppice):
    checkout = coppice.checkout()
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice("checkpoint", "box", "early")
    coppice.sh("box", "echo inside >file; echo outside >~/file")
    coppice("destroy", "box")
    coppice.kill_server()  # so that the release clears up all that it can
    listing = coppice.run(release, "list", "-q")
    assert not listing.stdout and "newer Coppice" in listing.stderr
    wait_until(lambda: not coppice.json("server", "status")["jobs"], "its sweep")
    coppice("server", "stop")
    coppice("restore", "box")
    assert coppice.sh("box", "cat file ~/file") == "inside\noutside\n"
    coppice("rollback", "box", "early")
    audit(coppice, checkout)


def test_the_releases_tabs_open_whole_in_their_projects(release, empty):
    coppice, api, web = empty, empty.checkout("api"), empty.checkout("web")
    coppice.run(release, "init", "--yes")
    for name, checkout in [("a", api), ("b", web)]:
        coppice.run(release, "branch", name, "--airgap", cwd=checkout)
    old = Terminal(coppice, [release, "attach", "a", "b"], cwd=web)
    coppice.terminals.append(old)
    old.wait("agentuser@a", "agentuser@b")
    old.prefix(",", "both", "Enter")
    old.prefix("M-Left")
    expect(old, (1, 0, "▸a"), (1, 36, "b"))
    old.prefix("c", "host", "Enter")
    old.wait("▸HOST")
    old.prefix("c", "b", "Enter")
    old.run("kept=yes; echo set-$kept")
    old.wait("4 b", "set-yes")
    old.prefix("d")
    old.wait("[ended 0]")
    coppice("server", "stop")

    terminal = coppice.terminal("attach")
    terminal.wait("│ api │ web  2 host  3 b ", "set-yes")
    terminal.prefix("(")
    terminal.wait("│ api  2 both │ web ")
    assert labels(terminal) == [(1, 0, "▸a"), (1, 36, "b")]

    # The older dashboard still reads what this one stores, and passes over the tiling.
    terminal.prefix("c", "a", "Enter")
    terminal.wait("3 a ")
    coppice.terminal("attach", "a", "b").wait("tiled")
    old = Terminal(coppice, [release, "attach"])
    coppice.terminals.append(old)
    old.wait("2 both  3 host  4 b  5 a ", gone="6 ")
