"""`stop --all` and `start --all`, and their keys on the dashboard."""

import json
import os
import signal

import pytest

from agent_rig import RULES, Pane, Toy, define_agent, toy_branch
from harness import is_alive, wait_until
from incus_rig import add_host, await_status, lend_template
from mcp_rig import install_script
from template_rig import template, tool
from test_agents import guest_init


def statuses(coppice):
    return {name: branch["status"] for name, branch in coppice.branches().items()}


def bring_back(coppice):
    return coppice("start", "--all").stderr.replace("Bringing everything back...\n", "")


def counted(coppice, branch, name, then="exec sleep 1000"):
    """A pane whose command adds a line to that file each time that it runs."""
    pane = Pane(coppice, branch, "sh", "-c", f"echo ran >>{name}; echo began; {then}")
    pane.shows("began")
    return pane


def lines(coppice, branch, file):
    return coppice.sh(branch, f"cat {file}").splitlines()


def ran(coppice, branch, file, times):
    wait_until(lambda: len(lines(coppice, branch, file)) == times, f"{times} runs in {file}")


def test_exactly_what_ran_comes_back(coppice):
    for name in ("busy", "calm", "frozen", "off"):
        coppice("branch", name, "--airgap")
    busy, calm = Toy(coppice, "busy", "--model=big"), Toy(coppice, "calm")
    counted(coppice, "calm", "lost")
    coppice("restart", "calm")  # that command has been lost for good, and the toy too
    coppice("agent", "resume", "calm")
    calm.becomes("idle")
    calm.enter("work", "working")
    calm.enter("", "done")
    counted(coppice, "busy", "server")
    counted(coppice, "busy", "ended", then="exit 3").becomes("exited", "status")
    shell = Pane(coppice, "busy")
    shell.enter("sleep 999")
    shell.becomes("sleep", "command")
    busy.enter("work", "working")
    counted(coppice, "frozen", "server")
    coppice("pause", "frozen")
    coppice("stop", "off")

    assert coppice("stop", "--all", "--dry-run").stdout.count("Would stop") == 3
    assert coppice("stop", "--all").stderr.count("Stopped") == 3
    assert set(statuses(coppice).values()) == {"stopped"}
    assert "No branch is running" in coppice("stop", "--all").stderr
    coppice("server", "stop")
    plan = coppice("start", "--all", "--dry-run").stdout
    assert plan.count("Would bring back") == 3 and "echo ran >>lost" not in plan
    assert sorted(bring_back(coppice).splitlines()) == sorted("""\
Brought back busy
  agent: toy (continues its turn)
  command: sh -c echo ran >>server; echo began; exec sleep 1000
  typed in a shell, so not run again: sleep 999
Brought back calm
  agent: toy
Brought back frozen
  paused as before; its agents and commands wait until it is resumed""".splitlines())
    assert statuses(coppice) == {"busy": "running", "calm": "running", "frozen": "paused",
                                 "off": "stopped"}
    busy.shows("got This machine was restarted")
    assert lines(coppice, "busy", "runs")[1:] == ["/home/agentuser --model=big --again"]
    assert calm["agent_state"] == "done" and "restarted" not in calm.screen()
    ran(coppice, "busy", "server", 2)
    assert lines(coppice, "busy", "ended") == lines(coppice, "calm", "lost") == ["ran"]
    assert "nothing to bring back" in bring_back(coppice)
    coppice("resume", "frozen")
    ran(coppice, "frozen", "server", 2)


def crash(coppice):
    """As when the power fails: nothing gets to say that it is ending."""
    pids = [coppice.json("server", "status")["pid"], guest_init(coppice),
            *(pane["pid"] for pane in coppice.json("pane", "list"))]
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, pids)))


def test_the_dashboard_brings_everything_back_after_a_crash_and_stops_it(coppice):
    coppice("branch", "box", "--airgap")
    coppice("branch", "idle", "--airgap", "--no-start")
    toy = Toy(coppice, "box")
    counted(coppice, "box", "server")
    toy.enter("work", "working")
    wait_until(lambda: '"mid_turn": true' in json.dumps(
        json.loads((coppice.data / "panes.json").read_text())))
    crash(coppice)
    wait_until(lambda: statuses(coppice)["box"] == "stopped")
    terminal = coppice.terminal()
    terminal.keys("W")
    terminal.wait("Bring back 1 branch,", "agent: toy (continues its turn)", "command: sh -c")
    terminal.keys("!")
    terminal.wait("Everything is back")
    assert statuses(coppice) == {"box": "running", "idle": "stopped"}
    assert toy["agent_state"] == "idle" and "restarted" not in toy.screen()
    ran(coppice, "box", "server", 2)
    terminal.keys("S")
    terminal.wait("Shut down 1 branch?", "box (toy: idle)")
    terminal.keys("y")
    terminal.wait("Everything is stopped; W brings it back")
    assert statuses(coppice)["box"] == "stopped"


def test_branches_are_named_or_all_is_given(empty):
    for line in (["stop"], ["start"], ["stop", "--all", "box"], ["start", "box", "--dry-run"]):
        assert "--all" in empty.fails(*line, status=2)


@pytest.mark.full
def test_what_fails_is_named_and_holds_up_nothing_else(coppice):
    for name in ("broken", "gone", "taken", "fine", "unwanted"):
        coppice("branch", name, "--airgap")
    files = coppice.data / "local/machines" / coppice.branches()["broken"]["id"]
    gone, taken, fine = (Toy(coppice, name) for name in ("gone", "taken", "fine"))
    coppice.sh("gone", "rm /usr/local/bin/toy", root=True)
    coppice("stop", "--all", "--force")
    files.rename(coppice.data / "aside")
    coppice("stop", "unwanted")
    coppice("start", "taken")
    taken.shows("agentuser@taken")
    taken.enter("sleep 999")
    taken.becomes("sleep", "command")
    said = coppice("start", "--all", status=1).stderr
    assert "cannot start broken" in said and "unwanted" not in said
    assert f"pane {gone.id}: toy ended as soon as it was resumed" in said
    assert f"pane {taken.id}: sleep runs there now, so toy was not started" in said
    assert fine["agent"] == "toy"
    (coppice.data / "aside").rename(files)
    taken.keys("C-c")
    taken.becomes("bash", "command")
    assert bring_back(coppice) == (
        "Brought back broken\nBrought back taken\n  agent: toy\n")


@pytest.mark.full
def test_an_agent_without_a_conversation_starts_afresh_and_one_that_ended_stays_so(coppice):
    coppice("branch", "box", "--airgap")
    toy = Toy(coppice, "box")
    coppice.sh("box", "sed -i '2a [ \"$1\" != --again ] || exit 1' /usr/local/bin/toy", root=True)
    coppice("stop", "--all")
    coppice("start", "--all")
    assert [line.split()[1:] for line in lines(coppice, "box", "runs")] == [[], ["--again"], []]
    toy.enter("quit")
    toy.becomes(None, "agent")
    coppice("stop", "--all")
    assert bring_back(coppice) == "Brought back box\n"
    assert len(lines(coppice, "box", "runs")) == 3


WORKER = r"""#!/bin/bash
[ "$1" != --again ] || { clear; echo 'toy> '; read -r; }
while clear; echo thinking; do
    until rm ~/go 2>/dev/null; do sleep 0.1; done
    clear; echo 'toy> '; read -r
done
"""


@pytest.mark.full
def test_attempts_go_on_and_a_test_that_was_cut_off_runs_again(coppice):
    define_agent(coppice, "toy", RULES + "tool: toy\n")
    tool(coppice, "toy", run=[install_script("toy", WORKER)])
    template(coppice, "tpl-agent", tools=["toy"])
    coppice("task", "fix", "--count", 2, "--agent", "toy", "--airgap", "--test",
            "echo ran >>~/tests; until [ -e ~/pass ]; do sleep .1; done", "Mend it.",
            cwd=coppice.checkout())

    def attempts():
        return [(row["state"], row["test"]) for row in coppice.json("task", "list")]
    wait_until(lambda: attempts() == [("working", "pending")] * 2, attempts)
    for name in ("fix", "fix-2"):
        coppice.sh(name, "touch ~/go")
    wait_until(lambda: attempts() == [("done", "running")] * 2, attempts)
    Pane.of(coppice, coppice.branches()["fix-2"]["agent_pane"]).enter("more", "working")
    coppice("stop", "--all")
    assert attempts() == [("done", "pending"), ("stopped", "pending")]
    coppice("start", "--all")
    wait_until(lambda: attempts() == [("done", "running"), ("working", "pending")], attempts)
    assert lines(coppice, "fix-2", "~/tests") == ["ran"]  # half a turn is not tested
    for name in ("fix", "fix-2"):
        coppice.sh(name, "touch ~/go ~/pass")
    coppice("task", "wait", "fix")
    assert attempts() == [("done", "passed")] * 2


@pytest.mark.full
@pytest.mark.needs_root
def test_a_host_that_is_away_is_reported_and_seen_to_later(coppice, incus):
    relay = add_host(coppice, incus, "https")
    lend_template(incus.lender, coppice, incus)
    toy_branch(coppice, "remote", "--host", "far")
    coppice("branch", "near", "--airgap")
    toy = Toy(coppice, "remote")

    def while_away(command):
        relay.cut()
        await_status(coppice, "remote", "unreachable")
        said = coppice(command, "--all", status=1).stderr
        assert f"cannot {command} remote" in said and " near\n" in said
        relay.mend()
    while_away("stop")
    await_status(coppice, "remote", "running")
    assert bring_back(coppice) == "Brought back near\n"
    assert len(lines(coppice, "remote", "runs")) == 1  # it never stopped
    coppice("stop", "--all")
    while_away("start")
    await_status(coppice, "remote", "stopped")
    assert bring_back(coppice) == "Brought back remote\n  agent: toy\n"
    assert toy["agent_state"] == "idle"
