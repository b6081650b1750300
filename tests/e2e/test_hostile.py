"""Branches that misbehave, each within limits that the test sets; a reboot; and races."""

import os
import random
import shutil
import signal
from pathlib import Path

import pytest

from audit import audit, cgroups, guest_pids, helper_pid, processes
from harness import PATIENCE, is_alive, wait_until

LIMITS = ["--cpu", "0.3", "--memory", "128M", "--pids", "100", "--disk", "64M"]
MOST_SERVER_KB = 64 << 10


def figure(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().split(field + ":")[1].split()[0])


def start(coppice, script):
    """Runs it in `bad`, with nobody reading its output."""
    return coppice.spawn("exec", "bad", "--root", "--", "bash", "-c", script)


def fork_bomb(coppice):
    bomb = start(coppice, "exec 2>/dev/null; f() { while :; do f & done; }; f")
    wait_until(lambda: (coppice.branches()["bad"]["processes"] or 0) >= 95, "the process limit")
    return [bomb]


def eat_memory(coppice):
    eater = start(coppice, "while :; do head -c 1G /dev/zero | tail; echo killed; done")
    assert eater.stdout.readline() == "killed\n"
    return [eater]


def fill_disk(coppice):
    filler = start(coppice, "head -c 100M /dev/zero >/big; sleep 1000")
    wait_until(lambda: coppice.branches()["bad"]["status"] == "paused", "the pause")
    return [filler]


def flood_link(coppice):
    """Output that nobody reads, output that is thrown away, a pane, and refused connections."""
    coppice("pane", "new", "bad", "--", "cat", "/dev/urandom")
    floods = [start(coppice, "yes"),
              coppice.spawn("exec", "bad", "--", "yes", stdout=open(os.devnull, "w")),
              start(coppice, "while :; do : 2>/dev/null </dev/tcp/refused.example.test/80; done")]
    assert floods[0].stdout.readline() == "y\n"
    return floods


def stop_reading(coppice):
    """With input on its way to it, and a pane that is typed into."""
    pane = coppice("pane", "new", "bad").stdout.strip()
    feeder = coppice.spawn("exec", "bad", "--", "sh", "-c", "echo reading; cat >/dev/null",
                           stdin=open("/dev/zero"))
    assert feeder.stdout.readline() == "reading\n"
    os.kill(helper_pid(coppice, "bad"), signal.SIGSTOP)
    coppice("pane", "send", pane, "x" * 10000)
    return [feeder, start(coppice, "true")]


@pytest.mark.parametrize("misbehave", [fork_bomb, eat_memory, fill_disk, flood_link, stop_reading])
@pytest.mark.parametrize("has_work", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_hostile_branch_harms_no_other_and_can_be_destroyed(coppice, misbehave, has_work):
    checkout = coppice.checkout()
    coppice("branch", "bad", *LIMITS, cwd=checkout if has_work else None)
    coppice("branch", "good", "--airgap", cwd=checkout)
    terminal = coppice.terminal()
    server = coppice.json("server", "status")["pid"]
    machines = cgroups(coppice)
    commands = misbehave(coppice)

    terminal.wait("bad", "good")
    terminal.keys("/", "good", "Enter", "Enter")
    terminal.wait("agentuser@good")
    terminal.run("echo $((6 * 7)) | tee answer")
    terminal.wait("\n42")
    assert "+42" in coppice("diff", "good").stdout
    if "ASAN_OPTIONS" not in coppice.env:
        assert figure(server, "VmHWM") < MOST_SERVER_KB
    pids = guest_pids(coppice, "bad")
    coppice("destroy", "bad", "--force", timeout=PATIENCE)
    for command in commands:
        command.communicate(timeout=PATIENCE)
    assert not any(map(is_alive, pids)) and coppice.json("server", "status")["pid"] == server
    audit(coppice, checkout, machines)


@pytest.mark.both_users
@pytest.mark.parametrize("run_folder", ["lost", pytest.param("kept", marks=pytest.mark.full)])
def test_after_a_reboot_branches_are_stopped_and_whole(coppice, run_folder):
    """Every process dies at once and the cgroups go. Sockets are left where /run is not used."""
    checkout = coppice.checkout()
    for name in ("box", "frozen"):
        coppice("branch", name, "--airgap", cwd=checkout)
    coppice.sh("box", "echo committed >one; git add one; git commit -qm One; echo not >two")
    coppice("fetch", "box", cwd=checkout)
    coppice("pause", "frozen")
    pane = coppice("pane", "new", "box").stdout.strip()
    doomed = [*processes(coppice), *guest_pids(coppice, "box"), *guest_pids(coppice, "frozen"),
              coppice.json("pane", "list")[0]["pid"]]
    folders = sum(cgroups(coppice).values(), [])
    for number in (signal.SIGSTOP, signal.SIGKILL):
        coppice.run("kill", f"-{number.value}", *doomed, status=None)
    wait_until(lambda: not any(map(is_alive, doomed)), "the end of every process")
    as_owner = ["unshare", "--map-root-user", "--map-auto"] if os.getuid() else []
    coppice.run(*as_owner, "find", *set(folders), "-depth", "-type", "d", "-delete")
    if run_folder == "lost":
        shutil.rmtree(coppice.home / "run")
    [store] = coppice.data.glob("repos/*")
    for ref in [path for path in store.glob("refs/**/*") if path.is_file()]:
        Path(f"{ref}.lock").touch()  # as a git that died with the host leaves them
    (coppice.data / "panes.json.draft-a1B2c3").touch()
    alike = coppice.data / "templates/tpl.draft-a.json"
    shutil.copy(coppice.data / "templates/tpl-minimal.json", alike)

    assert {branch["status"] for branch in coppice.branches().values()} == {"stopped"}
    assert coppice.json("pane", "list")[0]["status"] == "stopped"
    alike.unlink()  # which is no draft, and so is still there
    coppice("start", "box", "frozen")
    coppice.sh("box", "git add two; git commit -qm Two")
    coppice("fetch", "box", cwd=checkout)
    assert coppice.git(checkout, "show", "box/main:one", "box/main:two") == "committed\nnot"
    coppice("pane", "send", pane, "echo $((6 * 7))\n")
    wait_until(lambda: "42" in coppice("pane", "capture", pane).stdout, "a fresh shell")
    audit(coppice, checkout)


def servers(coppice):
    return [pid for pid, argv in processes(coppice).items() if argv[1:2] == ["__server"]]


def test_of_servers_that_start_at_once_one_stays(coppice):
    for _ in range(3):
        starters = [coppice.spawn("list") for _ in range(8)]
        for starter in starters:
            message = starter.communicate(timeout=PATIENCE)[1]
            assert starter.returncode == 0, message
        pid = coppice.json("server", "status")["pid"]
        wait_until(lambda: servers(coppice) == [pid], "the others to give way")
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "its end")


@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=pytest.mark.full)])
def test_twenty_commands_race_on_one_name(coppice, rounds):
    checkout = coppice.checkout()
    commands = [["branch", "box", "--airgap"], ["exec", "box", "true"], ["stop", "box"],
                ["checkpoint", "box"], ["rename", "box", "crate"], ["fetch", "box"],
                ["branch", "box", "--from", "crate"], ["start", "box"], ["pause", "box"],
                ["destroy", "box"]] * 2
    for turn in range(rounds):
        random.Random(turn).shuffle(commands)
        if turn % 2:
            coppice("branch", "box", "--airgap", cwd=checkout)
        racers = [coppice.spawn(*command, cwd=checkout) for command in commands]
        wait_until(lambda: coppice("resume", "box", "crate", status=None)
                   and all(racer.poll() is not None for racer in racers), "every command's end")
        for command, racer in zip(commands, racers):
            message = racer.communicate()[1]
            assert racer.returncode == 0 or (racer.returncode == 1 and "coppice: " in message) or (
                command[0] == "exec"), (command, message)
            assert "went away" not in message
        audit(coppice, checkout)
        for name in coppice.branches():
            coppice("start", name)
            assert coppice.sh(name, "cat README") == "one\ntwo\nthree\n"
        coppice("destroy", "--all-instances", "--yes")
