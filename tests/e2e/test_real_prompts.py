"""`agent prompt` reaches the model of each real agent, however it ends and however early."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_rig import Pane
from test_copilot import built, checkout, github  # noqa: F401
from test_real_opencode_pi import five, installed, log_in, model, start  # noqa: F401

pytestmark = pytest.mark.full
ENDINGS = ["explain @README", "explain @READ", "see C:\\tmp\\", "fix issue #12"]


def arrives(pane, mock, ending):
    mark = os.urandom(4).hex()
    done = pane.coppice("agent", "prompt", pane.id, f"go-plain {mark} {ending}", "--wait",
                        status=None, timeout=180)
    assert done.stdout == "done\n" and any(mark in request for request in mock.requests), (
        ending + done.stdout + done.stderr + pane.report())


def test_five_agents_get_their_prompts_also_when_resumed_together(empty, model):  # noqa: F811
    log_in(empty, "anthropic", "openai", "gemini")
    panes = [start(empty, agent) for agent in ("claude", "codex", "gemini", "opencode", "pi")]
    with ThreadPoolExecutor(len(panes)) as pool:
        list(pool.map(lambda pane: [arrives(pane, model, end) for end in ENDINGS], panes))
        empty("restart", "b")
        for pane in panes:
            empty("agent", "resume", pane.id)
        list(pool.map(lambda pane: arrives(pane, model, "again"), panes))


def test_copilot_gets_its_prompts(empty, github, checkout):  # noqa: F811
    pane = Pane.of(empty, int(empty("agent", "start", "b", "--agent", "copilot", "--from",
                                    "tpl-copilot", cwd=checkout).stdout))
    for ending in ENDINGS:
        arrives(pane, github, ending)
    assert empty.branches()["b"]["agent_prompt"].endswith(ENDINGS[-1])
