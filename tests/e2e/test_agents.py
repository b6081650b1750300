"""Following agents in panes: verdicts, their rules, marks, notifications and resuming."""

import os
import signal
from pathlib import Path

import pytest

from agent_rig import RULES, Desktop, Pane, define_agent, toy_branch
from harness import is_alive, wait_until
from template_rig import template
from test_network import internet  # noqa: F401 (a fixture)


@pytest.fixture
def box(coppice):
    define_agent(coppice, "toy", RULES)
    toy_branch(coppice, "box")
    return coppice


def start_toy(coppice, branch="box", line="toy"):
    pane = Pane(coppice, branch)
    pane.enter(line, "idle")
    pane.shows("toy>")
    return pane


def guest_init(coppice):
    """The host's id for the one branch's init, which descends from the server that started it."""
    def family(pid):
        yield pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from family(int(child))
    return next(pid for pid in family(coppice.json("server", "status")["pid"])
                if Path(f"/proc/{pid}/comm").read_text() == "systemd\n")


def test_an_agent_started_by_hand_is_followed_with_no_dashboard(box):
    assert box.branches()["box"]["agent_state"] is None
    assert "box has no pane" in box.fails("agent", "explain", "box")
    pane = start_toy(box, line="sh -c 'toy; true'")
    pane.enter("work", "working")
    pane.enter("ask", "needs-you")
    branch = box.branches()["box"]
    assert [branch[key] for key in ("agent", "agent_state", "agent_pane")] == [
        "toy", "needs-you", pane.id]
    assert "needs-you" in box("list").stdout and "needs-you" in box("agent").stdout
    explained = box("agent", "explain", "box").stdout
    assert "toy needs you" in explained and 'the screen has "[y/n]"' in explained
    assert "agents/toy.yaml:8" in explained and "the screen lacks /^thinking/" in explained

    pane.enter("quote", "done")
    box("server", "stop")
    wait_until(lambda: pane.explain().get("rule") == "prompt")
    assert (pane["agent_state"], pane["agent_turns"], pane["agent_events"]) == ("done", 1, 2)
    pane.enter("ring", "needs-you")
    assert pane.explain()["notice"] == "come here" and not pane["unseen"]
    pane.enter("", "idle")
    pane.enter("quit")
    pane.becomes(None)
    assert "no agent's `process` matches" in box("agent", "explain", pane.id).stdout

    headless = Pane(box, "box", "toy", "-p")
    headless.becomes("working")
    headless.enter("", "done")
    assert (headless["status"], box.branches()["box"]["agent_turns"]) == ("exited", 2)
    box("pane", "kill", headless.id)
    assert box.branches()["box"]["agent_state"] is None


def test_an_agent_without_rules_works_while_its_request_is_in_flight(
        coppice, internet):  # noqa: F811
    define_agent(coppice, "toy", "process: ^toy")
    template(coppice, "tpl-api", accounts={"anthropic": "default"})
    coppice("account", "add", "anthropic", input="made-up")
    toy_branch(coppice, "box", "--from", "tpl-api", "--proxy-only")
    pane = start_toy(coppice)
    pane.enter("call https://api.anthropic.com/stream", "working")
    assert "request is in flight" in pane.explain()["reason"]
    internet.release.set()
    pane.becomes("done")


def test_rules_can_be_overridden_while_it_runs_and_a_broken_file_is_passed_over(box):
    box.sh("box", "ln -s toy /usr/local/bin/claude", root=True)
    pane = start_toy(box, line="claude")
    assert pane["agent"] == "claude"
    define_agent(box, "claude",
                 "extends: claude\nrules: [{name: mine, state: needs-you, screen: ^toy>}]")
    pane.becomes("needs-you")
    assert "mine,headless,dialog" in box("agent", "rules").stdout
    assert "# built-in agents/claude.yaml" in box("agent", "rules", "claude").stdout

    define_agent(box, "claude", "extends: claude\nrules: [{name: mine, state: idle, screen: (}]")
    pane.becomes("idle")
    assert "claude.yaml:2:43: bad pattern" in box("agent", "rules", status=1).stderr
    assert "claude.yaml:2:43: bad pattern" in box("agent", "explain", "box").stderr
    assert 'did you mean "codex"' in box.fails("agent", "rules", "kodex")


def test_the_dashboard_marks_agents_notifies_once_and_jumps_to_the_next(box):
    toy_branch(box, "other")
    one, two = start_toy(box), start_toy(box, "other")
    terminal = box.terminal("attach", "box")
    terminal.wait("box · airgap  ○ idle")
    sent = terminal.record()
    one.enter("work")
    terminal.wait("2 box ◐", "◐ working")
    two.enter("ask")
    terminal.wait("other: toy needs you")
    terminal.wait("1 needs you: Ctrl+Space a")
    one.enter("ask")
    terminal.wait("2 box ●", "● needs you")
    terminal.prefix("a")
    terminal.wait("▸other", "3 other ●")
    terminal.prefix("a")
    terminal.wait("▸box")
    terminal.prefix("1")
    terminal.wait("AGENT", "2 need you: !")
    wait_until(lambda: terminal.screen().count("● needs you") == 2, terminal.screen)
    one.enter("")
    terminal.wait("✓ done", "2 box ✓")
    terminal.keys("!")
    terminal.wait("▸other")
    terminal.run("")
    terminal.wait("other · airgap  ○ idle")
    terminal.prefix("a")
    terminal.wait("▸box · airgap  ○ idle", gone="✓")
    terminal.prefix("a")
    terminal.wait("No pane is asking for you")
    wait_until(lambda: b"No pane" in sent())
    # What happened in the pane that had the focus needed no telling.
    assert [part.partition(b"\033")[0] for part in sent().split(b"\033]9;")[1:]] == [
        b"Coppice: other: toy needs you", b"Coppice: box: toy is done"]


def test_the_desktop_hears_of_each_event_once_with_no_dashboard_or_two(box, request):
    desktop = Desktop(box)
    request.addfinalizer(desktop.close)
    box("server", "stop")
    box("list", env=desktop.env)
    pane = start_toy(box)
    pane.enter("ask")
    wait_until(desktop.notifications)
    terminals = [box.terminal(env=desktop.env) for _ in range(2)]
    for terminal in terminals:
        terminal.wait("● needs you")
    pane.enter("work", "working")
    pane.enter("")
    for terminal in terminals:
        terminal.wait("box: toy is done")
    (box.config / "config.yaml").write_text("notify: off")
    pane.enter("ask")
    for terminal in terminals:
        terminal.wait("box: toy needs you")
    box.run("notify-send", "the", "end", env=desktop.env)
    wait_until(lambda: len(desktop.notifications()) >= 3)
    assert sorted(desktop.notifications()) == [
        ("box", "toy is done"), ("box", "toy needs you"), ("the", "end")]


def test_after_a_stop_a_pane_offers_to_resume_where_its_agent_was(box):
    pane = start_toy(box, line="mkdir deep; cd deep; toy --model big --unknown 'a prompt'")
    assert "no agent to resume" in box.fails("agent", "resume", "box")
    pane.enter("work", "working")
    box("stop", "box")
    box("server", "stop")
    assert (pane["resumable"], pane["agent_state"], pane["agent_turns"]) == ("toy", None, 0)
    terminal = box.terminal("attach", "box")
    terminal.wait("Ctrl+Space R resumes toy")
    terminal.run("cd /; sleep 999")
    pane.becomes("sleep", "command")
    assert "sleep is running in pane" in box.fails("agent", "resume", "box")
    terminal.keys("C-c")
    pane.becomes("bash", "command")
    terminal.prefix("R")
    terminal.wait("○ idle", gone="resumes")
    assert box.sh("box", "tail -1 runs") == "/home/agentuser/deep --model big --again\n"

    box("stop", "box")
    terminal.wait("stopped · R resumes toy")
    assert box("agent", "resume", "box").stdout == f"{pane.id}\n"
    terminal.wait("○ idle", gone="resumes")
    wait_until(lambda: box.sh("box", "grep -c -e --again runs") == "2\n")
    terminal.run("quit")
    terminal.run("echo back-in-$((1 + 1))")
    terminal.wait("back-in-2", gone="idle")
    box("restart", "box")
    assert pane["resumable"] is None


def test_the_offer_also_follows_a_guests_own_poweroff_and_a_reboot_of_the_host(box):
    pane = start_toy(box)
    box("exec", "box", "--root", "--", "poweroff", status=None)
    wait_until(lambda: box.branches()["box"]["status"] == "stopped")
    assert pane["resumable"] == "toy"
    box("agent", "resume", "box")
    pane.becomes("idle")
    pane.enter("work", "working")
    wait_until(lambda: '"working"' in (box.data / "panes.json").read_text())

    # As the power goes, nothing gets to take note of it.
    server = box.json("server", "status")["pid"]
    doomed = [server, pane["pid"], guest_init(box)]
    for pid in doomed:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, doomed)))
    pane.becomes("toy", "resumable")
    assert (pane["agent_state"], pane["agent_turns"]) == (None, 0)
    wait_until(lambda: box.branches()["box"]["status"] == "stopped")
    box("agent", "resume", "box")
    pane.becomes("idle")
    pane.shows("toy>")
    assert box.sh("box", "grep -c -e --again runs") == "2\n"


def test_a_killed_helper_is_replaced_and_its_panes_keep_their_history(box):
    agent, shell = start_toy(box), Pane(box, "box")
    shell.enter("seq 100; echo set-$((1 + 1))")
    shell.shows("set-2")
    box("exec", "box", "--root", "--", "sh", "-c", "kill -9 $PPID", status=None)
    agent.becomes("toy", "resumable")
    wait_until(lambda: shell["status"] == "running")
    shell.enter("echo fresh-$((1 + 2))")
    shell.shows("fresh-3")
    assert "\n1\n2\n3\n" in box("pane", "capture", shell.id, "--history").stdout
    # It is refused while the fresh shell's profile runs a program.
    wait_until(lambda: box("agent", "resume", agent.id, status=None).returncode == 0, "the resume")
    agent.becomes("idle")


def test_an_agent_outlives_its_killed_pane_process_and_dashboard(box):
    pane = start_toy(box)
    terminal = box.terminal("attach", "box")
    pane.enter("work", "working")
    pid = pane["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pane["pid"] not in (pid, None))
    terminal.wait(gone="thinking")
    pane.enter("ask")
    terminal.wait("May I?", "● needs you")
    os.kill(terminal.pid(), signal.SIGKILL)
    wait_until(lambda: terminal.flag("alternate_on") == "0")
    box.terminal("attach").wait("May I?", "● needs you")
    assert box.sh("box", "wc -l <runs") == "1\n"
