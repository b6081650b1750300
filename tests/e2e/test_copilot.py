"""The real GitHub Copilot CLI, against a mock of GitHub."""

import json
import os

import pytest

from agent_rig import Pane
from conftest import alone
from copilot_rig import API, SHORT_LIVED, Copilot
from harness import PATIENCE, Coppice, wait_until
from internet import ANSWER
from mcp_rig import Client, install_sdk
from template_rig import listed, template
from test_real_agents import asks, press
from upstream_rig import Upstream


def define(home):
    template(home, "tpl-copilot", tools=["copilot"])
    template(home, "tpl-all", parent="tpl-copilot", tools=["gh", "opencode", "pi"])


@pytest.fixture(scope="session")
def built(base):
    with alone(f"{base.folder}-copilot") as folder:
        home = Coppice(folder)
        if not home.data.exists():
            home.borrow_templates(base)
        define(home)
        for name in ("tpl-copilot", "tpl-all"):
            if not (entry := listed(home)[name])["built"] or entry["outdated"]:
                with Upstream(home.folder / "upstream") as upstream:
                    upstream.configure(home)
                    home("build", name, timeout=3600)
        home.stop()
    return home


@pytest.fixture
def github(empty):
    mock = Copilot(empty.folder / "internet")
    mock.configure(empty)
    mock.valid = "gho_" + os.urandom(18).hex()
    empty("account", "add", "github", input=mock.valid)
    yield mock
    mock.close()


@pytest.fixture
def checkout(built, empty):
    empty.borrow_templates(built)
    define(empty)
    return empty.checkout()


def test_the_github_token_cannot_be_traded_for_a_short_lived_one(coppice, github):
    template(coppice, "tpl-git", accounts={"github": "default"})
    coppice("branch", "b", "--from", "tpl-git", "--no-repo", "--proxy-only")

    def get(path):
        return coppice.sh("b", f"curl -s --path-as-is 'https://api.github.com{path}'")
    for path in ("/copilot_internal/v2/token", "/Copilot%5finternal//v2/token",
                 "/copilot_internal/user/../v2/token", "/x/../copilot_internal/token"):
        assert "would be a real credential" in get(path)
    assert not github.seen
    assert "someone" in get("/copilot_internal/user") and SHORT_LIVED in get("/a%25b//token")


def prompt(pane, text, *options, **more):
    return pane.coppice("agent", "prompt", pane.id, text, "--timeout", PATIENCE, *options,
                        **more).stdout.strip()


@pytest.mark.full
@pytest.mark.parametrize("colours", ["", "NO_COLOR=1"])
def test_it_is_followed_through_its_states(empty, github, checkout, colours):
    empty("branch", "b", "--from", "tpl-all", cwd=checkout)
    empty("net", "ask", "b", "github-writes")
    pane = Pane(empty, "b", workdir="project", size="100x30")
    pane.enter(f"{colours} copilot")
    asks(pane, "Do you trust the files")
    press(pane, "Enter")
    pane.becomes("idle")
    assert (pane["agent"], pane["agent_turns"]) == ("copilot", 0)
    assert "not supported" not in pane.screen()

    github.answering.clear()
    assert prompt(pane, "go-run") == "working"
    wait_until(lambda: pane.explain()["rule"] == "status", pane.report)
    github.answering.set()
    asks(pane, "Do you want to allow this?")
    press(pane, "Enter")
    wait_until(lambda: empty.branches()["b"]["agent_question"] == "touch /var/tmp/approved",
               pane.report)
    press(pane, "Enter")
    pane.becomes("done")
    empty.sh("b", "test -e /var/tmp/approved")
    events = pane["agent_events"]
    assert prompt(pane, "go-quote\non two lines", "--wait") == "done"
    assert "go-quote\\non two lines" in github.requests[-1] and "quotation" in pane.screen()
    assert (pane["agent_turns"], pane["agent_events"]) == (2, events + 1)
    assert prompt(pane, "go-ask", "--wait", status=3) == "needs-you"
    assert empty.branches()["b"]["agent_question"] == "Which colour?"
    press(pane, "Enter")
    pane.becomes("done")
    assert prompt(pane, "/resume") == "needs-you"

    assert empty.sh("b", "gh api user --jq .login") == "someone\n"
    variables = empty.sh("b", "env")
    assert "COPILOT_GITHUB_TOKEN" not in variables and "GH_TOKEN=ghp_" in variables
    empty.sh("b", "! grep -rqFf - ~/.copilot /proc/[0-9]*/environ", input=github.valid)
    assert empty.branches()["b"]["tokens"] >= 5 * 111
    assert not empty.json("net", "held", "b"), empty("net", "log", "b", "denied").stdout
    assert not empty("events", "--no-follow", "--type", "parked").stdout


@pytest.mark.full
def test_other_agents_stay_with_their_own_accounts(empty, github, checkout):
    empty("account", "add", "anthropic", input="made-up-key")
    empty("branch", "b", "--from", "tpl-all", "--proxy-only", cwd=checkout)
    assert "github-copilot" not in empty.sh("b", "pi --list-models 2>&1; opencode models")
    for command in ("opencode run", "pi --print"):
        assert ANSWER in empty.sh("b", f"{command} go-plain")
    assert {request.headers["Host"] for request in github.seen} == {"api.anthropic.com"}


@pytest.mark.full
def test_two_in_one_folder_each_resume_their_own_conversation(empty, github, checkout):
    panes = {word: Pane.of(empty, int(empty(
        "agent", "start", "b", f"go-plain {word}", "--agent", "copilot", *options,
        cwd=checkout).stdout))
        for word, options in (("alpha", ["--from", "tpl-copilot", "--proxy-only"]), ("bravo", []))}
    for pane in panes.values():
        pane.shows(ANSWER)
        pane.becomes("done")
    # Without gh, the token serves only Copilot.
    for url in ("api.github.com/user", f"{API}/mcp", f"{API}/agents/tasks"):
        assert "Blocked" in empty.sh("b", f"curl -s https://{url}")
    empty("stop", "--all")
    empty("start", "--all")
    for word, pane in panes.items():
        assert prompt(pane, "go-plain next", "--wait") == "done"
        assert [each for each in panes if f"go-plain {each}" in github.requests[-1]] == [word]


@pytest.mark.full
def test_it_does_a_task_and_a_delegates_work(empty, github, checkout):
    empty("task", "job", "--count", 1, "--agent", "copilot", "--from", "tpl-copilot",
          "--proxy-only", "--test", "test -e /var/tmp/approved", "--",
          "--not-a-flag 'go-run' $HOME\nsecond line", cwd=checkout)
    [row] = empty.json("task", "wait", "--timeout", 300, status=None)
    assert (row["state"], row["test"], row["tokens"] > 0) == ("done", "passed", True), (
        empty("pane", "capture", row["pane"]).stdout)
    assert "--not-a-flag 'go-run' $HOME\\nsecond line" in github.requests[-1]

    config = empty.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()),
                                  "mcp": {"templates": ["tpl-copilot"], "checkout": True}}))
    client = Client(empty, install_sdk(), cwd=checkout)
    try:
        started = client("delegate", template="tpl-copilot", instruction="-x go-run",
                         model="gpt-5.4")
        task = started["task_id"]
        first = client("task_status", task_id=task, wait_seconds=300)
        assert (first["exit_code"], first["resumable"]) == (0, True), first
        assert any("touch /var/tmp/approved" in line for line in first["recent"]), first
        result = client("task_result", task_id=task)
        assert (result["report"], result["outcome"]) == (ANSWER, "success")

        client("send_message", task_id=task, message="go-quote")
        second = client("task_status", task_id=task, wait_seconds=300)
        assert (second["exit_code"], second["session_id"]) == (0, first["session_id"]), second
        assert "end of the quotation" in client("task_result", task_id=task)["report"]
        assert "-x go-run" in github.requests[-1]
        pane = Pane.of(empty, int(empty("mcp", "join", task).stdout))
        pane.shows("end of the quotation")
    finally:
        client.close()
