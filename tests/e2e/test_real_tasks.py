"""Tasks and MCP's delegates on the real Claude Code, Codex and Gemini CLI, against a mock model."""

import json

import pytest

import model as script
from harness import wait_until
from internet import ANSWER
from mcp_rig import Client, install_sdk
from test_real_agents import installed, model  # noqa: F401 (fixtures)

pytestmark = [pytest.mark.full, pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])]


@pytest.fixture(autouse=True)
def plain_commands(monkeypatch):
    """Codex refuses to ask for more rights when it has them all, so the model must not."""
    asking = script.openai
    monkeypatch.setattr(script, "openai", lambda kind: json.loads(
        json.dumps(asking(kind)).replace("require_escalated", "use_default")))


def test_attempts_start_without_a_question_and_are_tested(empty, model, agent):  # noqa: F811
    empty("task", "job", "--count", 2, "--agent", agent, "--from", "tpl-agents", "--proxy-only",
          "--test", "test -e /var/tmp/approved", "--", "--not-a-flag 'go-run' $HOME\nsecond line",
          cwd=empty.cwd / "project")
    rows = empty.json("task", "wait", "--timeout", 300, status=None)
    screen = empty("pane", "capture", rows[0]["pane"], "--history").stdout
    assert [(row["state"], row["test"], row["tokens"] > 0) for row in rows] == [
        ("done", "passed", True)] * 2, screen
    assert "--not-a-flag 'go-run' $HOME" in screen and "second line" in screen


def test_a_delegate_works_reports_and_goes_on_with_its_conversation(
        empty, model, agent):  # noqa: F811
    config = empty.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()),
                                  "mcp": {"templates": ["tpl-agents"], "checkout": True}}))
    client = Client(empty, install_sdk(), cwd=empty.cwd / "project")
    try:
        started = client("delegate", template="tpl-agents", agent=agent, instruction="-x go-run")
        task = started["task_id"]
        first = client("task_status", task_id=task, wait_seconds=300)
        assert (first["exit_code"], first["resumable"]) == (0, True), first
        assert any("touch /var/tmp/approved" in line for line in first["recent"]), first
        empty.sh(started["instance"], "test -e /var/tmp/approved")
        result = client("task_result", task_id=task)
        assert (result["report"], result["outcome"]) == (ANSWER, "success")
        assert result["output_tokens"] > 0

        client("send_message", task_id=task, message="go-quote")
        second = client("task_status", task_id=task, wait_seconds=300)
        assert (second["exit_code"], second["session_id"]) == (0, first["session_id"]), second
        assert "end of the quotation" in client("task_result", task_id=task)["report"]
        asked = client("exec", instance=started["instance"], command="echo text", ask="What?")
        assert asked["answer"]["text"] == ANSWER

        pane = empty("mcp", "join", task).stdout.strip()
        wait_until(lambda: "end of the quotation" in empty("pane", "capture", pane).stdout,
                   lambda: empty("pane", "capture", pane).stdout)
    finally:
        client.close()
