"""What the real agents make of a budget that is spent, against a mock model."""

import pytest

import test_real_agents
from harness import wait_until
from internet import ANSWER

installed, model = test_real_agents.installed, test_real_agents.model
pytestmark = pytest.mark.full


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_an_agent_shows_the_reason_stops_and_goes_on_when_it_is_raised(empty, model, agent):
    pane = empty("agent", "start", "b", "go-plain", "--agent", agent, "--detach",
                 cwd=empty.cwd / "project").stdout.strip()

    def screen():
        return " ".join(empty("pane", "capture", pane, "--history").stdout.split())
    empty("agent", "wait", pane, "--timeout", 120)
    empty("net", "budget", "b", 1)
    asked = len(model.seen)
    empty("agent", "prompt", pane, "go-plain", "--wait", "--timeout", 120, status=None)
    wait_until(lambda: "the budget of 1 token is spent" in screen(), screen)
    assert not [request for request in model.seen[asked:] if request.method == "POST"]

    answers = screen().count(ANSWER)
    empty("net", "budget", "b", "+1M")
    empty("agent", "prompt", pane, "go-plain", "--wait", "--timeout", 120)
    wait_until(lambda: screen().count(ANSWER) > answers, screen)
