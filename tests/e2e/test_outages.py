"""Incus hosts that go away: cut connections, silence, and a daemon that is killed."""

import os
import signal
import time

import pytest

from harness import PATIENCE, wait_until
from incus_rig import Incus, add_host, await_status, hosts, lend_template, made_by
from incus_spy import Spy
from mcp_rig import Client, install_sdk
from template_rig import template, tool

pytestmark = pytest.mark.needs_root


def connect(coppice, incus, way):
    relay = add_host(coppice, incus, way)
    lend_template(incus.lender, coppice, incus)
    return relay


def await_only(coppice, incus, machines, images=1):
    """Waits until the host has these branches, that many templates, and nothing half made."""
    def is_tidy():
        made = made_by(coppice, incus)
        return hosts(coppice)["far"]["health"] == "online" and len(made) == len(
            machines) + images and [key for key in made if "image-" not in key] == sorted(
            coppice.branches()[name]["id"] for name in machines)
    wait_until(is_tidy, lambda: f"{machines} alone, in {made_by(coppice, incus)}")
    assert sorted(coppice.branches()) == sorted(machines)


@pytest.mark.parametrize("way", ["https", pytest.param("ssh", marks=pytest.mark.full)])
def test_panes_and_shells_resume_with_all_that_was_printed_meanwhile(coppice, incus, way):
    relay = connect(coppice, incus, way)
    coppice("branch", "box", "--host", "far")
    name = coppice.branches()["box"]["instance"]
    pane = coppice("pane", "new", "box", "--size", "40x5", "--", "bash", "-c",
                   "echo ready; until [ -e go ]; do sleep .05; done; seq 9000; touch half;"
                   "until [ -e on ]; do sleep .05; done; seq 9001 9500; touch done;"
                   "cat").stdout.strip()
    shell = coppice.terminal("shell", "box")
    shell.wait("agentuser@box")
    shell.run("kept=yes")
    wait_until(lambda: "ready" in coppice("pane", "capture", pane).stdout)

    def meanwhile(script):
        incus("exec", name, "--project", "coppice", "--cwd", "/home/agentuser",
              "--", "sh", "-c", script)
    relay.flowing.clear()  # what is sent now is lost with the connection
    meanwhile("touch go; until [ -e half ]; do sleep .05; done")
    relay.cut()
    await_status(coppice, "box", "unreachable")
    meanwhile("touch on; until [ -e done ]; do sleep .05; done")
    relay.mend()
    wait_until(lambda: "9500" in coppice("pane", "capture", pane).stdout)
    assert coppice("pane", "capture", pane, "--history").stdout.split() == [
        "ready", *map(str, range(1, 9501))]

    def answers():
        shell.run("echo kept:$kept")
        return "kept:yes" in shell.screen()
    wait_until(answers, shell.screen)


@pytest.mark.full
def test_programs_go_on_while_the_connection_hangs_and_a_copys_pause_does_not_last(coppice, incus):
    spy = Spy(coppice.folder / "spy", incus)
    coppice.afterwards.append(spy.shutdown)
    coppice("host", "add", "far", f"unix:{spy.server_address}")
    lend_template(incus.lender, coppice, incus)
    coppice("branch", "box", "--host", "far")

    def refuse_to_thaw(method, target, body):
        if body and body.get("action") == "unfreeze":
            body["action"] = "nonsense"
            spy.on_request = lambda *request: None
    spy.on_request = refuse_to_thaw
    coppice("checkpoint", "box", status=None)
    await_status(coppice, "box", "running")

    coppice("pane", "new", "box", "--", "sh", "-c",
            "until [ -e go ]; do sleep .05; done; seq 2000000; touch done; cat")
    name, server = coppice.branches()["box"]["instance"], coppice.json("server", "status")["pid"]
    os.kill(server, signal.SIGSTOP)
    try:
        incus("exec", name, "--project", "coppice", "--cwd", "/home/agentuser", "--", "timeout",
              PATIENCE, "sh", "-c", "touch go; until [ -e done ]; do sleep .05; done")
    finally:
        os.kill(server, signal.SIGCONT)
    wait_until(lambda: "2000000" in coppice("pane", "capture", "1").stdout)


def test_a_new_server_asks_the_host_before_it_takes_a_branch_for_stopped(coppice, incus):
    relay = connect(coppice, incus, "https")
    for name in "box", "other":
        coppice("branch", name, "--host", "far")
    pane = coppice("pane", "new", "box", "--", "sh", "-c", "read x; exit $x").stdout.strip()
    coppice.kill_server()
    (coppice.data / "hosts/far/known.json").unlink(missing_ok=True)  # it is written a little late
    relay.flowing.clear()
    coppice("list")
    commands = [coppice.spawn(*words) for words in (
        ("pane", "wait", pane), ("pane", "send", pane, "4\n"), ("pause", "other"))]
    wait_until(lambda: coppice.json("server", "status")["jobs"] >= len(commands)
               or any(command.poll() is not None for command in commands))
    relay.flowing.set()
    assert [command.wait(PATIENCE) for command in commands] == [4, 0, 0]
    assert coppice.branches()["other"]["status"] == "paused"


@pytest.mark.full
def test_mcp_asks_the_host_too_before_it_takes_an_instance_for_stopped(coppice, incus):
    relay = connect(coppice, incus, "https")
    (coppice.config / "config.yaml").write_text(
        "default-host: far\nmcp: {templates: [tpl-minimal]}\n")
    client = Client(coppice, install_sdk())
    name = client("create_instance", template="tpl-minimal")["instance"]
    coppice.kill_server()
    (coppice.data / "hosts/far/known.json").unlink(missing_ok=True)
    relay.flowing.clear()
    coppice("list")
    calls = [client.begin("create_instance", from_instance=name),
             client.begin("stop_instance", instance=name)]
    wait_until(lambda: coppice.json("server", "status")["jobs"] >= len(calls))
    relay.flowing.set()
    fork, stop = (client.end(call)["result"] for call in calls)
    assert fork["isError"] and "not stopped" in fork["content"][0]["text"]
    assert stop["structuredContent"]["already"] is False
    client.close()


@pytest.mark.full
def test_a_branch_destroyed_while_its_host_is_away_is_stopped_later_and_kept(coppice, incus):
    relay = connect(coppice, incus, "https")
    instance = coppice.json("branch", "box", "--host", "far")["instance"]
    coppice.sh("box", "echo precious >file")
    relay.cut()
    await_status(coppice, "box", "unreachable")
    assert "stopped when far is back" in coppice("destroy", "box", "--force").stderr
    relay.mend()
    wait_until(lambda: incus.instances()[instance]["status"] == "Stopped", "the late stop")
    coppice("restore", "box")
    assert coppice.sh("box", "cat file") == "precious\n"
    coppice("destroy", "box")
    assert "can no longer be restored" in coppice("host", "remove", "far").stderr
    assert instance not in incus.instances() and not list(coppice.data.glob("branches/*"))


def test_doctor_outlasts_the_removal_of_a_host_that_it_has_yet_to_check(coppice, incus):
    relay = add_host(coppice, incus, "https", name="first")
    add_host(coppice, incus, "socket", name="second")
    coppice("server", "stop")
    relay.flowing.clear()
    coppice("list")
    server = coppice.json("server", "status")["pid"]
    doctor = coppice.spawn("doctor")
    wait_until(lambda: coppice.json("server", "status")["jobs"], "the check-up")
    coppice("host", "remove", "second")
    relay.flowing.set()
    assert "the connection to second was closed" in doctor.communicate(timeout=PATIENCE)[0]
    assert coppice.json("server", "status")["pid"] == server


def test_a_silent_host_is_marked_and_delays_nothing_else(coppice, incus):
    relay = connect(coppice, incus, "https")
    terminal = coppice.terminal(cols=100)
    terminal.keys("n")
    terminal.wait("New branch")
    terminal.keys(*"there", "Up", "Right")
    terminal.wait("‹ far ›")
    terminal.keys("Enter")
    terminal.wait("there is ready")
    coppice("branch", "doomed", "--host", "far", "--no-start")
    terminal.wait("HOST", "Hosts", "● far", "running")
    relay.flowing.clear()
    terminal.wait("◐ far", "slow")
    stuck = coppice.spawn("exec", "there", "--", "true")
    coppice("branch", "here")
    assert coppice.sh("here", "hostname") == "here\n" and stuck.poll() is None
    terminal.wait("✗ no host", "far: it has not answered")
    assert stuck.wait() != 0
    relay.cut()
    terminal.wait("✗ far", "far is offline")
    terminal.keys("H")
    terminal.wait("✗ far: offline", "problem      no TLS with 127.0.0.1")
    assert "there is unreachable: " in coppice.fails("exec", "there", "--", "true")
    assert "unreachable" in coppice.fails("stop", "there")
    assert "removed when far is back" in coppice("destroy", "doomed", "--force", "--purge").stderr
    assert "host far" in coppice("doctor").stdout
    coppice("server", "stop")
    await_status(coppice, "there", "unreachable")
    relay.mend()
    assert coppice.sh("there", "hostname") == "there\n"
    coppice("destroy", "here", "--force")
    await_only(coppice, incus, ["there"])


def test_a_cut_during_a_fetch_or_a_build_loses_nothing(coppice, incus):
    relay = connect(coppice, incus, "ssh")
    project = coppice.checkout()
    coppice("branch", "box", "--host", "far", cwd=project)
    coppice.sh("box", "head -c 9M /dev/urandom >big; git add big; git commit -qm Big")
    relay.cut_after = relay.sent + (3 << 20)
    coppice.fails("fetch", "box", cwd=project)
    assert "Big" not in coppice.git(project, "log", "--all")
    relay.mend()
    coppice("fetch", "box", cwd=project)
    assert coppice.git(project, "cat-file", "-s", "box/main:big") == str(9 << 20)
    coppice.git(project, "fsck")

    tool(coppice, "noise", run=["head -c 3M /dev/urandom | base64; touch /built"])
    template(coppice, "loud", tools=["noise"])
    relay.cut_after = relay.sent + (2 << 20)
    coppice.fails("build", "loud", "--host", "far")
    relay.mend()
    await_only(coppice, incus, ["box"])
    coppice("branch", "next", "--from", "loud", "--host", "far", "--no-repo")
    coppice.sh("next", "test -e /built")


@pytest.fixture(scope="module")
def own_incus(base_system):
    """One that no other test minds being killed."""
    incus = Incus(base_system.parent / "mortal").start()
    yield incus
    incus.close()


def interrupt_each_change(spy, interrupt, operation, check):
    """Runs the operation again and again, each time interrupting a later change that it makes."""
    for turn in range(100):
        changes = []

        def count(target, answer):
            if answer.get("type") == "async":
                changes.append(target)
                if len(changes) == turn + 1:
                    interrupt()
        spy.on_answer = count
        done = operation()
        spy.on_answer = lambda target, answer: None
        check(done)
        if len(changes) <= turn:
            assert done.returncode == 0 and turn > 1, done.stderr
            return


@pytest.mark.full
def test_a_daemon_killed_at_each_step_leaves_nothing_half_made(coppice, own_incus, base_system):
    incus = own_incus
    spy = Spy(coppice.folder / "spy", incus)
    coppice.afterwards.append(spy.shutdown)
    (coppice.config / "config.yaml").write_text(f"base-image: {base_system}\ndefault-host: far\n")
    template(coppice, "more")
    coppice("host", "add", "far", f"unix:{spy.server_address}")
    coppice("build", "tpl-minimal")

    def restart():
        time.sleep(0.05)  # so that it is in the middle of the change; any moment must do
        incus.kill_daemon()
        incus.start_daemon()

    def check_branch(done):
        await_only(coppice, incus, ["box"] if done.returncode == 0 else [])
        if done.returncode == 0:
            coppice("destroy", "box", "--force", "--purge")
    interrupt_each_change(spy, restart, lambda: coppice("branch", "box", status=None), check_branch)

    def check_build(done):
        if done.returncode == 0:
            coppice("templates", "remove", "more")
        await_only(coppice, incus, [])
    interrupt_each_change(spy, restart, lambda: coppice("build", "more", status=None), check_build)

    project = coppice.checkout()
    coppice("branch", "box", cwd=project)
    coppice.sh("box", "echo work >file; git add file; git commit -qm Work")
    coppice("checkpoint", "box", "good")
    coppice("stop", "box")

    def check_work(done):
        coppice("clean", "trash", "--yes")
        wait_until(lambda: coppice.branches()["box"]["status"] == "stopped" and [
            one["status"] for name, one in incus.instances().items()
            if "image-" not in name] == ["Stopped"] * 2, lambda: made_by(coppice, incus))
        assert "+work" in coppice("diff", "box").stdout
    interrupt_each_change(spy, restart, lambda: coppice("fetch", "box", cwd=project, status=None),
                          check_work)
    assert coppice.git(project, "show", "box/main:file") == "work"
    interrupt_each_change(spy, restart, lambda: coppice("rollback", "box", "good", status=None),
                          check_work)


def test_a_pool_that_is_not_copy_on_write_says_so(empty, incus):
    incus("storage", "create", "plain", "dir")
    try:
        said = empty("host", "add", "far", f"unix:{incus.socket}", "--pool", "plain").stderr
        assert "plain on far is dir, which is not copy-on-write" in said
        assert "incus storage create" in said
        assert "not copy-on-write" in empty("doctor").stdout
        assert "btrfs or ZFS" in empty.fails("branch", "b", "--host", "far", "--disk", "1G")
        assert empty.json("host", "add", "near", f"unix:{incus.socket}")["pool"] == "pool"
    finally:
        incus("storage", "delete", "plain")
