"""The real opencode and Pi against a mock model, and every real agent's conversations by id."""

import fcntl
import json
import os

import pytest

from agent_rig import Pane, timeline
from harness import wait_until
from internet import ANSWER
from mcp_rig import Client, install_sdk
from model import REFUSAL, Model
from template_rig import listed, template, tool
from test_agent_settings import REMOTE, SERVER
from test_real_agents import TOOLS, asks, awaits_prompt, installed, press, say, turn  # noqa: F401
from upstream_rig import Upstream

pytestmark = pytest.mark.full
NEW = ["opencode", "pi"]
CLEAR = {"claude": "/clear", "codex": "/new", "gemini": "/clear", "opencode": "/new", "pi": "/new"}
HEADLESS = {"opencode": "opencode run go-plain", "pi": "pi -p go-plain"}


def define(home):
    template(home, "tpl-agents", tools=TOOLS)
    template(home, "tpl-five", parent="tpl-agents", tools=NEW, agent_note="Mind the gap.")


@pytest.fixture(scope="session")
def five(installed):  # noqa: F811
    with open(f"{installed.folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        define(installed)
        if not (entry := listed(installed)["tpl-five"])["built"] or entry["outdated"]:
            with Upstream(installed.folder / "upstream") as upstream:
                upstream.configure(installed)
                installed("build", "tpl-five", timeout=3600)
        installed.stop()
    return installed


@pytest.fixture
def model(five, empty):
    empty.borrow_templates(five)
    define(empty)
    mock = Model(empty.folder / "internet")
    mock.configure(empty)
    empty.checkout()
    yield mock
    mock.close()


def log_in(coppice, *services):
    for service in services:
        coppice("account", "add", service, input="made-up-" + os.urandom(16).hex())


def start(coppice, agent, *options):
    first = [] if coppice.branches() else ["--from", "tpl-five", "--proxy-only"]
    return Pane.of(coppice, int(coppice("agent", "start", "b", "--agent", agent, *first, *options,
                                        cwd=coppice.cwd / "project").stdout))


def remembered(pane, model, words):
    awaits_prompt(pane)
    mark = "go-plain " + os.urandom(4).hex()
    turn(pane, model, mark)
    pane.becomes("done")
    sent = max((request for request in model.requests if mark in request), key=len)
    return [word for word in words if f"go-plain {word}" in sent]


@pytest.mark.parametrize("agent", NEW)
def test_it_is_followed_through_its_states_and_raises_no_held(empty, model, agent):
    log_in(empty, "anthropic")
    pane = start(empty, agent, "--ask")
    awaits_prompt(pane)
    assert (pane["agent"], pane["agent_turns"]) == (agent, 0)
    turn(pane, model, "go-run")
    if agent == "opencode":
        asks(pane, "external directory")
        press(pane, "Enter")
        pane.shows("Shell command")
    asks(pane, "/var/tmp/approved")
    wait_until(lambda: "touch /var/tmp/approved" in empty.branches()["b"]["agent_question"])
    press(pane, "Enter")
    pane.becomes("done")
    empty.sh("b", "test -e /var/tmp/approved")
    assert any("Mind the gap." in body for body in model.bodies)
    events = pane["agent_events"]
    turn(pane, model, "go-quote")
    pane.shows("the end of the quotation")
    pane.becomes("done")
    assert (pane["agent_turns"], pane["agent_events"]) == (2, events + 1)
    if agent == "opencode":
        turn(pane, model, "go-ask")
        asks(pane, "Which colour?")
        press(pane, "Enter")
        pane.becomes("done")
    for command, words in {"opencode": [("/sessions", "Sessions"), ("/models", "Select model")],
                           "pi": [("/resume", "Resume Session"), ("/model", "Model Name")]}[agent]:
        say(pane, command)
        asks(pane, words)
        press(pane, "Esc")
        pane.becomes("idle")

    terminal = empty.terminal("attach", "b", cols=160, rows=40)
    for size in [(40, 14), (160, 40)]:
        terminal.resize(*size)
        wait_until(lambda: pane["cols"] == size[0] and pane.explain()["rule"] == "prompt",
                   pane.report)
    empty("restart", "b")
    terminal.wait(f"resumes {agent}")
    terminal.prefix("R")
    pane.becomes(agent, "agent")
    awaits_prompt(pane)
    turn(pane, model, "go-run again")
    asks(pane, "/var/tmp/approved")  # it still asks
    assert "go-quote" in model.requests[-1]

    model.answering.clear()
    headless = Pane(empty, "b", *HEADLESS[agent].split(), workdir="project")
    wait_until(lambda: headless.explain().get("rule") == "headless", headless.report)
    model.answering.set()
    headless.becomes("done")
    assert ANSWER in headless.screen()
    assert not empty.json("net", "log", "b", "denied")


@pytest.mark.parametrize("agent", CLEAR)
def test_two_in_one_folder_resume_fork_and_rewind_their_own_conversations(empty, model, agent):
    log_in(empty, {"codex": "openai", "gemini": "gemini"}.get(agent, "anthropic"))
    words = ["alpha", "bravo", "charlie", "delta"]
    first = start(empty, agent)
    awaits_prompt(first)
    typed, unused = Pane(empty, "b", workdir="project"), start(empty, agent)
    typed.enter({"gemini": "gemini --skip-trust"}.get(agent, agent))
    awaits_prompt(typed)
    awaits_prompt(unused)

    def tell(pane, word):
        count = sum(bool(entry["turn"]) for entry in timeline(empty, "b").values())
        turn(pane, model, f"go-plain {word}")
        pane.becomes("done")
        wait_until(lambda: f"turn-{count + 1}" in timeline(empty, "b"), pane.report)
        return wait_until(lambda: pane["conversation"], pane.report)
    cleared = tell(first, "alpha")
    say(first, CLEAR[agent])
    if agent == "codex":
        asks(first, "Where should the new conversation run?")
        press(first, "Enter")
    wait_until(lambda: first["conversation"] != cleared, first.report)
    awaits_prompt(first)
    assert len({cleared, tell(first, "bravo"), tell(typed, "charlie")}) == 3

    empty("stop", "--all")
    empty("start", "--all")
    assert remembered(first, model, words) == ["bravo"]
    assert remembered(typed, model, words) == ["charlie"]
    assert remembered(unused, model, words) == []
    for pane in (typed, unused):
        empty("pane", "kill", pane.id)
    fork = Pane.of(empty, empty.json("fork", "b", "2")[0]["pane"])
    assert remembered(fork, model, words) == ["bravo"]
    empty("destroy", fork.branch, "--yes", "--force")
    empty("rewind", "b", "1")
    assert remembered(first, model, words) == ["alpha"]


@pytest.mark.parametrize("service", ["openai", "gemini"])
@pytest.mark.parametrize("agent", NEW)
def test_an_account_for_any_one_service_will_do(empty, model, agent, service):
    log_in(empty, service)
    pane = start(empty, agent, "go-plain")
    pane.shows(ANSWER)
    assert not empty.json("net", "held", "b")


def test_claude_code_keeps_its_subscription_beside_them(empty, model):
    token = "sk-ant-oat01-" + os.urandom(16).hex()
    empty("account", "add", "anthropic", input=token)
    project = empty.cwd / "project"
    assert "account add openai" in empty.fails("agent", "start", "b", "--agent", "opencode",
                                               "--from", "tpl-five", cwd=project)
    log_in(empty, "openai")
    for agent in ["opencode", "pi", "claude"]:
        start(empty, agent, f"go-plain {agent}").shows(ANSWER)
    assert json.loads(empty.sh("b", "claude auth status"))["authMethod"] == "oauth_token"
    sent = [request.headers for request in model.seen if "/v1/messages" in request.path]
    assert sent and all(headers["Authorization"] == f"Bearer {token}" and not headers["x-api-key"]
                        for headers in sent)


def test_a_task_gives_one_prompt_to_different_agents(empty, model):
    log_in(empty, "anthropic")
    agents = ["claude", "opencode", "pi"]
    empty("task", "job", "--agent", ",".join(agents), "--from", "tpl-five", "--proxy-only",
          "--test", "test -e /var/tmp/approved", "--", "--not-a-flag 'go-run' $HOME\nsecond line",
          cwd=empty.cwd / "project")
    rows = empty.json("task", "wait", "--timeout", 300, status=None)
    assert [(row["agent"], row["state"], row["test"], row["tokens"] > 0) for row in rows] == [
        (agent, "done", "passed", True) for agent in agents], [
        empty("pane", "capture", row["pane"]).stdout for row in rows]


@pytest.mark.parametrize("agent", NEW)
def test_a_delegate_works_reports_and_goes_on_with_its_conversation(empty, model, agent):
    log_in(empty, "anthropic")
    config = empty.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()),
                                  "mcp": {"templates": ["tpl-five"], "checkout": True}}))
    client = Client(empty, install_sdk(), cwd=empty.cwd / "project")
    try:
        started = client("delegate", template="tpl-five", agent=agent, instruction="-x go-run",
                         model="anthropic/claude-opus-4-5")
        task = started["task_id"]
        first = client("task_status", task_id=task, wait_seconds=300)
        assert (first["exit_code"], first["resumable"]) == (0, True), first
        assert "bash: touch /var/tmp/approved" in first["recent"]
        empty.sh(started["instance"], "test -e /var/tmp/approved")
        result = client("task_result", task_id=task)
        assert (result["report"], result["outcome"], result["turns"], result["output_tokens"]) == (
            ANSWER, "success", 2, 46)
        assert any('"claude-opus-4-5"' in body for body in model.bodies)

        client("send_message", task_id=task, message="go-quote")
        second = client("task_status", task_id=task, wait_seconds=300)
        assert (second["exit_code"], second["session_id"]) == (0, first["session_id"]), second
        assert "end of the quotation" in client("task_result", task_id=task)["report"]
        assert "-x go-run" in model.requests[-1]
        Pane.of(empty, int(empty("mcp", "join", task).stdout)).shows("end of the quotation")

        refused = client("delegate", instance=started["instance"], agent=agent,
                         instruction="go-refuse")
        client("task_status", task_id=refused["task_id"], wait_seconds=300)
        result = client("task_result", task_id=refused["task_id"])
        assert result["is_error"] and REFUSAL in result["report"], result
    finally:
        client.close()


def test_they_take_their_parameters_and_the_mcp_servers_of_tools(empty, model):
    tool(empty, "probe", proxy=REMOTE, files=[{"path": "/opt/probe", "content": SERVER}],
         mcp=[{"name": "near", "command": ["node", "/opt/probe"], "env": {"OFFERS": "sound"}},
              {"name": "far", "url": "https://api.example.test/mcp",
               "bearer-token-env": "PROBE_TOKEN"}])
    template(empty, "child", "tpl-five", tools=[
        "probe", {"opencode": {"model": "anthropic/claude-haiku-4-5"}},
        {"pi": {"provider": "anthropic", "model": "claude-haiku-4-5"}}])
    empty("account", "add", "probe", input="made-up-key")
    log_in(empty, "anthropic", "openai")
    empty("branch", "b", "--from", "child", cwd=empty.cwd / "project", timeout=3600)
    for agent in NEW:
        model.seen.clear()
        empty.sh("b", ": >/var/tmp/asked")
        start(empty, agent, f"go-plain {agent}").shows(ANSWER)
        wait_until(lambda: "tools/list sound" in empty.sh("b", "cat /var/tmp/asked")
                   and any(seen.path == "/mcp" for seen in model.seen), "both MCP servers")
        assert {seen.headers["Authorization"] for seen in model.seen
                if seen.path == "/mcp"} == {"Bearer made-up-key"}
        sent = max((body for body in model.bodies if f"go-plain {agent}" in body), key=len)
        assert json.loads(sent)["model"] == "claude-haiku-4-5"
