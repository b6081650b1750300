"""The built-in rules, on the real Claude Code, Codex and Gemini CLI, against a mock model."""

import fcntl
import io
import os
import time

import pytest
from PIL import Image

from agent_rig import Pane, timeline
from harness import Coppice, wait_until
from internet import ANSWER
from model import Model
from scene import set_scene
from template_rig import listed, template
from upstream_rig import Upstream

pytestmark = pytest.mark.full
TOOLS = ["claude", "codex", "gemini-cli"]
# Each dialog of a first run, by its words, and the keys that answer it.
FIRST_RUN = {
    "claude": [("Trust this folder?", ["Down", "Enter"]), ("use this API key?", ["Up", "Enter"])],
    "codex": [("Sign in with ChatGPT", ["Down", "Down", "Enter"]),
              ("Use an OpenAI API key", ["Enter"]), ("Press enter to save", ["Enter"]),
              ("Trust this folder?", ["Enter"])],
    "gemini": [("Do you trust the files", ["Enter"]), ("like to authenticate", ["Enter"]),
               ("Enter Gemini API Key", ["Enter"])]}
COMMANDS = {"claude": "claude --permission-mode default", "codex": "codex", "gemini": "gemini"}
SESSIONS = {"claude": "Resume session", "codex": "Resume a previous", "gemini": "Chat Sessions"}
HEADLESS = {"claude": "claude -p go-plain", "codex": "codex exec go-plain",
            "gemini": "gemini -p go-plain"}


@pytest.fixture(scope="session")
def installed(base):
    folder = f"{base.folder}-agents"
    with open(folder + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        home = Coppice(folder)
        if not home.data.exists():
            home.borrow_templates(base)
        template(home, "tpl-agents", tools=TOOLS)
        if not (entry := listed(home)["tpl-agents"])["built"] or entry["outdated"]:
            with Upstream(home.folder / "upstream") as upstream:
                upstream.configure(home)
                home("build", "tpl-agents", timeout=3600)
        home.stop()
    return home


@pytest.fixture
def model(installed, empty):
    empty.borrow_templates(installed)
    template(empty, "tpl-agents", tools=TOOLS)
    mock = Model(empty.folder / "internet")
    mock.configure(empty)
    for service in ("anthropic", "openai", "gemini"):
        empty("account", "add", service, input="made-up-" + os.urandom(16).hex())
    empty("branch", "b", "--from", "tpl-agents", "--proxy-only", cwd=empty.checkout())
    yield mock
    mock.close()


def press(pane, *keys):
    """These programs drop keys that come with a dialog, and take a quick Enter for a paste's."""
    for key in keys:
        time.sleep(1)
        pane.keys(key)


def say(pane, text):
    """Gemini CLI says that it is ready before it reads keys, and drops those that come early."""
    def arrives():
        pane.coppice("pane", "send", pane.id, text)
        time.sleep(2)
        return text in pane.screen()
    wait_until(arrives, pane.report)
    press(pane, "Enter")


def asks(pane, words):
    pane.shows(words)
    wait_until(lambda: pane.explain().get("sign") == pane["agent_state"] == "needs-you",
               pane.report)


def turn(pane, model, text):
    model.answering.clear()
    say(pane, text)
    pane.becomes("working")
    model.answering.set()


@pytest.mark.parametrize("agent", COMMANDS)
def test_a_real_agent_is_followed_from_its_first_run_to_its_resumption(empty, model, agent):
    pane = Pane(empty, "b", workdir="project")
    pane.enter(COMMANDS[agent])
    for words, keys in FIRST_RUN[agent]:
        asks(pane, words)
        press(pane, *keys)
    pane.becomes("idle")
    wait_until(lambda: pane.explain()["rule"] in ("prompt", "ready"), pane.report)
    assert (pane["agent"], pane["agent_turns"]) == (agent, 0)

    turn(pane, model, "go-run")
    asks(pane, "/var/tmp/approved")
    press(pane, "Enter")
    pane.becomes("done")
    empty.sh("b", "test -e /var/tmp/approved")
    events = pane["agent_events"]
    turn(pane, model, "go-quote")
    pane.shows("the end of the quotation")
    pane.becomes("done")
    assert (pane["agent_turns"], pane["agent_events"]) == (2, events + 1)

    terminal = empty.terminal("attach", "b", cols=100, rows=40)
    terminal.wait("○ idle", "the end of the quotation")
    for _ in range(2):  # each is a redraw, on focus or at a new size
        terminal.prefix("1")
        terminal.wait("AGENT")
        terminal.prefix("2")
        terminal.resize(26, 9)
        wait_until(lambda: pane["cols"] == 26 and pane.explain()["rule"], pane.report)
        terminal.resize(100, 40)
        terminal.wait("the end of the quotation")
    say(pane, "/resume")
    asks(pane, SESSIONS[agent])
    press(pane, "q" if agent == "gemini" else "Esc")
    pane.becomes("idle")
    assert (pane["agent_turns"], pane["agent_events"]) == (2, events + 2)

    empty("restart", "b")
    terminal.wait(f"resumes {agent}")
    terminal.prefix("R")
    pane.becomes(agent, "agent")
    wait_until(lambda: "$\n" not in pane.screen(), pane.report)
    pane.shows("the end of the quotation")
    wait_until(lambda: pane.explain()["rule"] in ("prompt", "ready"), pane.report)
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "PNG")
    (empty.cwd / "my shot.png").write_bytes(picture.getvalue())
    turn(pane, model, "go-plain")
    pane.becomes("done")
    assert "go-quote" in model.requests[-1]
    empty("pane", "paste", pane.id, "my shot.png")
    pane.shows("shot.png" if agent == "gemini" else "[Image #1]")
    say(pane, " go-plain now")
    if agent == "gemini":
        asks(pane, "outside your workspace")
        press(pane, "Enter")
    attached = "shot.png" if agent == "gemini" else "image/png"
    wait_until(lambda: attached in model.requests[-1], pane.report)
    if agent == "claude":
        wait_until(lambda: pane.explain()["rule"] == "prompt", pane.report)
        turn(pane, model, "go-ask")
        asks(pane, "Which colour?")

    model.answering.clear()
    headless = Pane(empty, "b", *HEADLESS[agent].split(), workdir="project")
    headless.becomes("working")
    model.answering.set()
    headless.becomes("done")
    assert ANSWER in headless.screen()


def awaits_prompt(pane):
    wait_until(lambda: pane.explain().get("rule") in ("prompt", "ready"), pane.report)


@pytest.mark.parametrize("agent", COMMANDS)
def test_a_fork_or_a_rewind_resumes_the_conversation_as_it_stood(empty, model, agent):
    pane = Pane(empty, "b", workdir="project")
    pane.enter(COMMANDS[agent])
    for words, keys in FIRST_RUN[agent]:
        asks(pane, words)
        press(pane, *keys)
    awaits_prompt(pane)
    words = ["alpha", "bravo", "charlie"]
    for number, word in enumerate(words, 1):
        turn(pane, model, f"go-plain {word}")
        entry = wait_until(lambda: timeline(empty, "b").get(f"turn-{number}"), pane.report)
        assert entry["kept"] and entry["tokens"] and entry["hosts"] and word in entry["screen"]

    def remembered(pane):
        awaits_prompt(pane)
        turn(pane, model, "go-plain next")
        pane.becomes("done")
        assert "go-plain next" in model.requests[-1]
        return [word for word in words if f"go-plain {word}" in model.requests[-1]]
    [fork] = empty.json("fork", "b", "2")
    assert remembered(Pane.of(empty, fork["pane"])) == words[:2]
    empty("rewind", "b", "1")
    assert remembered(pane) == words[:1]
    empty("rewind", "b", "--undo")
    assert remembered(pane) == words
    empty("rewind", "b", "0")
    assert remembered(pane) == []


@pytest.mark.parametrize("agent", COMMANDS)
def test_a_fresh_agent_raises_no_held(empty, model, agent):
    empty("branch", "fresh", "--from", "tpl-agents", cwd=empty.cwd / "project")
    pane = Pane(empty, "fresh", workdir="project")
    pane.enter(f"{COMMANDS[agent]}; touch /tmp/ended")
    for words, keys in FIRST_RUN[agent]:
        asks(pane, words)
        press(pane, *keys)
    wait_until(lambda: pane.explain()["rule"] in ("prompt", "ready"), pane.report)
    turn(pane, model, "go-plain")
    pane.becomes("done")
    # Each sends what it has gathered as it ends.
    say(pane, "/quit" if agent == "gemini" else "/exit")
    empty.sh("fresh", "timeout 60 sh -c 'until [ -e /tmp/ended ]; do sleep 0.1; done'")
    assert ANSWER in empty.sh("fresh", HEADLESS[agent])
    assert not empty.json("net", "held", "fresh"), empty("net", "log", "fresh", "denied").stdout
    assert int(empty.sh("fresh", "du -smx ~ | cut -f1")) < 100


def test_ten_agents_in_two_projects_say_what_they_were_asked_and_what_they_ask(installed, empty):
    empty.borrow_templates(installed)
    template(empty, "tpl-agents", tools=TOOLS)
    api, _ = set_scene(empty, "tpl-agents")
    terminal = empty.terminal(cwd=api, cols=200, rows=50)
    terminal.wait("Bash: npm run migrate", "run: touch /var/tmp/approved", "Which colour?",
                  "Speed up the search query", "conflict", "passed", "failed")
    for branch, agent in [("errors", "claude"), ("search", "codex")]:
        if agent == "codex":
            press(Pane.of(empty, empty.branches()[branch]["agent_pane"]), "Esc")
        say(Pane.of(empty, empty.branches()[branch]["agent_pane"]), "Make the menu work by keys")
        wait_until(lambda: empty.branches()[branch]["agent_prompt"] == "Make the menu work by keys")
    terminal.keys("/")
    terminal.run("colour")
    terminal.keys("m")
    terminal.wait("Typing into dark", "1. Red")
    time.sleep(1)
    terminal.keys("Down", "Enter")
    terminal.wait("Blue", gone="3. Type something")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_everything_comes_back_with_its_conversation_and_a_cut_turn_goes_on(empty, model, agent):
    def start(name, *prompt):
        empty("agent", "start", name, "--agent", agent, "--from", "tpl-agents", "--proxy-only",
              *prompt, cwd=empty.cwd / "project")
        return Pane.of(empty, wait_until(lambda: empty.branches()[name]["agent_pane"]))
    fresh, finished = start("fresh"), start("finished", "go-plain alpha")
    awaits_prompt(fresh)
    finished.shows(ANSWER)
    awaits_prompt(finished)
    model.answering.clear()
    cut = start("cut", "go-plain bravo")
    wait_until(lambda: any("go-plain bravo" in request for request in model.requests), cut.report)
    cut.becomes("working")

    empty("stop", "--all")
    model.answering.set()
    said = empty("start", "--all").stderr
    assert (said.count(f"agent: {agent}"), said.count("continues its turn")) == (3, 1), said
    wait_until(lambda: any("go-plain bravo" in request and "Continue where you left off" in request
                           for request in model.requests), cut.report)
    cut.shows(ANSWER)
    assert empty.branches()["cut"]["agent_prompt"] == "go-plain bravo"
    for pane, remembers in [(finished, True), (fresh, False)]:
        awaits_prompt(pane)
        turn(pane, model, "go-plain next")
        pane.becomes("done")
        assert ("go-plain alpha" in model.requests[-1]) == remembers
        assert "Continue where" not in model.requests[-1]
