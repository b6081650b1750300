"""Finding an agent under sudo, script, tmux and launchers, and finding none where there is none."""

import pytest

from agent_rig import RULES, Pane, define_agent, toy_branch
from harness import PATIENCE, wait_until
from test_certificates import INSTALL
from test_real_agents import asks, installed, model, press  # noqa: F401 (fixtures)

FILES = r"""
mkdir -p toy/versions
cp /bin/bash toy/versions/1.2.3
printf '#!/bin/sh\ncd /tmp\ntimeout --foreground 600 toy "$@"\necho over\n' >launch
printf '#!/bin/sh\nsleep 600 | timeout 600 toy -p\n' >batch
chmod +x launch batch
"""


@pytest.fixture
def box(coppice):
    define_agent(coppice, "toy", RULES)
    toy_branch(coppice, "box", "--allowlist")
    coppice.sh("box", FILES)
    return coppice


def shells(coppice, lines):
    """A pane for each line, all at once."""
    panes = {line: Pane(coppice, "box") for line in lines}
    for line, pane in panes.items():
        pane.enter(line)
    return panes


def runs(pane, program):
    wait_until(lambda: program in (pane.explain()["programs"] or ""), pane.report)
    return pane.explain()["programs"]


def test_an_agent_is_followed_under_whatever_starts_it(box):
    panes = shells(box, [
        "sudo toy", "sudo -i", "script -qc toy /dev/null", "sudo su agentuser -c toy",
        "sudo script -qc 'env A=b ./launch' /dev/null", "timeout 600 toy",
        "toy/versions/1.2.3 /usr/local/bin/toy", "script -q /dev/null"])
    for line in ("sudo -i", "script -q /dev/null"):
        runs(panes[line], "bash")
        panes[line].enter("toy")
    for pane in panes.values():
        pane.becomes("idle")
        pane.shows("toy>")
        pane.enter("ask")
    for pane in panes.values():
        pane.becomes("needs-you")
        pane.enter("quit")
    for pane in panes.values():
        pane.becomes(None)
    for pane in shells(box, ["./batch", "sleep 600 | toy -p"]).values():
        pane.becomes("working")


def test_what_only_names_an_agent_or_runs_it_out_of_sight_is_none(box):
    define_agent(box, "parent", "process: ^launch")
    hidden = "mkfifo keys; script -qc toy /dev/null <>keys >/dev/null & sleep 601"
    panes = shells(box, ["sudo tail -F toy", hidden, "sleep 600 | toy -p & sleep 602",
                         "script -qc 'bash -ic \"sleep 600 | toy -p & sleep 603; :\"' /dev/null"])
    wait_until(lambda: box.sh("box", "cat runs | wc -l") == "3\n", "the three to run")
    for pane, program in zip(panes.values(), ["\ntail", "sleep 601", "sleep 602", "\nsleep 603"]):
        assert "\ntoy" not in runs(pane, program)
    [pane] = shells(box, ["sudo ./launch"]).values()
    runs(pane, "\ntoy")
    pane.becomes("parent", "agent")


def test_under_tmux_the_rules_see_the_agents_own_pane_and_title(box):
    box.sh("box", INSTALL + "tmux")
    define_agent(box, "toy", RULES + "  - {name: titled, state: working, title: ^busy$}\n")

    def tmux(command):
        return box.sh("box", f"tmux -L own {command}")
    tmux("new -d -s other toy \\; new -d -s main")
    [pane] = shells(box, ["tmux -L own attach -t main"]).values()
    assert "toy" not in runs(pane, " tmux 0 0 80 23")
    pane.enter("cd /tmp; toy", "idle")
    pane.enter("ask", "needs-you")  # by a rule about the last row, which is tmux's
    assert pane["cwd"] == "/tmp"

    tmux("set -g status-position top \\; split-window -hb -t main: cat")
    runs(pane, " tmux 41 1 39 23 1 0")
    tmux("send-keys -t main:.0 thinking")
    pane.shows("thinking")
    wait_until(lambda: pane.explain()["screen"] == "May I?\n[y/n]", pane.report)
    tmux("send-keys -t main:.1 Enter")
    pane.becomes("idle")
    assert "not where tmux sends keys" in box.fails("agent", "prompt", "box", "work")
    tmux("select-pane -t main:.1")
    assert box("agent", "prompt", "box", "ask", "--wait", status=3).stdout == "needs-you\n"

    tmux("new-window -t main:")
    runs(pane, " 0 0 ")
    assert pane["agent_state"] == "needs-you"
    tmux("select-pane -t main:0.1 -T busy")
    pane.becomes("working")
    tmux("select-pane -t main:0.1 -T calm \\; send-keys -t main:0.1 Enter \\; last-window -t main:")
    pane.becomes("done")

    # While nothing happens in tmux it is not asked, so no process is made.
    quiet = "read a </proc/sys/kernel/ns_last_pid; sleep 2; read b </proc/sys/kernel/ns_last_pid"
    wait_until(lambda: box.sh("box", quiet + "; echo $((b - a))") == "1\n", "a quiet time")


@pytest.mark.full
@pytest.mark.parametrize("wrapper", ["tmux new", "sudo -Eu agentuser npx --offline"])
def test_the_real_claude_code_is_followed_and_prompted(empty, model, wrapper):  # noqa: F811
    def agent(*args, **options):
        return empty("agent", *args, "--timeout", PATIENCE, **options).stdout.strip()
    empty("agent", "start", "w", "go-plain", "--agent", "claude", "--from", "tpl-agents",
          cwd=empty.cwd / "project")
    assert agent("wait", "w") == "done"
    empty("pane", "kill", empty.branches()["w"]["agent_pane"])
    empty.sh("w", INSTALL + "tmux")

    pane = Pane(empty, "w", workdir="project")
    pane.enter(f"{wrapper} claude --permission-mode default")
    model.answering.clear()
    assert agent("prompt", pane.id, input="go-quote\n\nin three lines\n") == "working"
    empty("pane", "send", pane.id, "typing")  # which hides its "esc to interrupt"
    pane.shows("typing")
    wait_until(lambda: pane.explain()["rule"] in ("status", "spinner"), pane.report)
    pane.keys("C-u")
    model.answering.set()
    assert (agent("wait", "w"), pane["agent_turns"]) == ("done", 1)
    assert "go-quote\\n\\nin three lines" in model.requests[-1]
    assert agent("prompt", "w", "go-run", "--wait", status=3) == "needs-you"
    assert agent("prompt", "w", "yes", status=3) == "needs-you"
    empty.sh("w", "test ! -e /var/tmp/approved")
    asks(pane, "/var/tmp/approved")
    press(pane, "Enter")
    assert agent("wait", "w", "--until", "done") == "done"
