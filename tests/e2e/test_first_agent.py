"""From the very first run to accepted work, with the real Claude Code, by following the screen."""

import os
import re

import pytest

from harness import PATIENCE, TOP, wait_until
from internet import ANSWER
from model import EDIT, Model

pytestmark = pytest.mark.first_agent


@pytest.fixture
def model(empty):
    """The sites that tools come from have nothing here, so they take the distribution's."""
    mock = Model(empty.folder / "internet")
    mock.configure(empty)
    yield mock
    mock.close()


def press_for(terminal, words):
    """Presses the key that the screen names just before those words, the lowest such: a preview
    above the footer may hold the same words."""
    keys = re.findall(rf"((?:Ctrl\+Space )?\S+) +{words}", terminal.wait(words))[-1]
    terminal.keys(*keys.replace("Ctrl+", "C-").replace("Esc", "Escape").split())


def test_a_new_user_gets_work_from_claude_code(empty, model):
    coppice, key = empty, "sk-ant-api03-made-up-" + os.urandom(16).hex()
    coppice.run("git", "config", "--global", "safe.directory", "*")
    coppice.run("git", "clone", "--quiet", TOP, "project")
    checkout = coppice.cwd / "project"
    coppice.git(checkout, "checkout", "--quiet", "-B", "main")
    terminal = coppice.terminal(cwd=checkout, cols=100, rows=30)

    press_for(terminal, "start an agent")
    terminal.wait("Claude Code", "project-1")
    press_for(terminal, r"start  ")
    terminal.wait("needs your credential", "Anthropic API key")
    terminal.type(f"\033[200~{key}\033[201~")
    press_for(terminal, "save and start")
    terminal.wait("project-1", "█", "%", patience=5 * PATIENCE)
    terminal.wait("Before you begin", "distribution's", patience=20 * PATIENCE)
    press_for(terminal, "close")
    screen = terminal.wait("Claude Code v", "❯", "idle", gone="Before you begin")
    assert "Not logged in" not in screen and "/login" not in screen

    terminal.type("go-edit")
    terminal.wait("go-edit")
    wait_until(lambda: terminal.keys("Enter") or model.requests, terminal.screen)
    terminal.wait(ANSWER)
    assert key in {seen.headers["x-api-key"] for seen in model.seen}
    assert key not in coppice.sh("project-1", "env; cat ~/.claude.json")

    terminal.prefix("1")
    terminal.wait("Branches", "+1 -0")
    assert coppice.json("net", "held", "project-1") == []
    press_for(terminal, "review   ")
    terminal.wait("README.md", EDIT)
    press_for(terminal, "accept")
    terminal.wait("Accept")
    terminal.keys("Enter")
    wait_until(lambda: (checkout / "README.md").read_text().endswith(EDIT + "\n"), terminal.screen)
    wait_until(lambda: coppice.git(checkout, "status", "--short") == "")
