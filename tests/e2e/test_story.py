"""The main job from the very first run, as the README tells it."""

import re

import pytest

from harness import PATIENCE, wait_until

pytestmark = pytest.mark.both_users


def test_from_the_first_run_to_fetched_work(empty):
    coppice = empty
    checkout = coppice.checkout("shop")
    terminal = coppice.terminal(cwd=checkout, cols=140, rows=36)

    # The first template builds by itself, and keys answer meanwhile.
    terminal.wait("Getting started", "build tpl-minimal", "█", "%")
    terminal.keys("n", "auth", "Enter", "n", "perf", "Enter")
    terminal.wait("auth", "perf", "creating")
    wait_until(lambda: terminal.screen().count("• running") == 2, terminal.screen, 10 * PATIENCE)

    terminal.keys("t")
    screen = terminal.wait("agentuser@auth:~/shop$", "agentuser@perf:~/shop$")
    assert re.search(r"agentuser@auth:~/shop\$ +│agentuser@perf", screen)

    terminal.run("sudo apt-get -qq install -y memcached >/dev/null; sudo systemctl start memcached;"
                 " sudo systemd-run -q sha256sum /dev/zero;"
                 " echo state-$(systemctl is-active memcached)")
    terminal.wait("state-active", patience=5 * PATIENCE)
    terminal.run("clear; echo four >> README; git commit -qam 'Add four';"
                 " echo draft > notes; echo d$?")
    terminal.prefix("o")
    terminal.run("command -v memcached || echo none-$HOSTNAME")
    terminal.wait("d0", "none-perf")
    wait_until(lambda: terminal.screen().count(":~/shop$") == 3, terminal.screen)  # both prompts
    before = terminal.screen()

    terminal.prefix("d")
    terminal.wait("[ended 0]")
    terminal = coppice.terminal("attach", cwd=checkout, cols=140, rows=36)
    wait_until(lambda: terminal.screen().splitlines()[2:] == before.splitlines()[2:],
               terminal.screen)

    terminal.prefix("o")
    terminal.prefix("1")
    wait_until(lambda: re.search(r"▸ auth .*[▃▄▅▆▇█] +(\d\d|\d\d\d)%", terminal.screen()),
               terminal.screen)
    terminal.keys("]")
    wait_until(lambda: re.search(r"Disk [\d.]+M ", terminal.screen()), terminal.screen)

    assert re.search(r"0-[\d.]+[KM]/s", terminal.screen()) and "Network -" not in terminal.screen()

    terminal.keys("d")
    terminal.wait("README", "four", "notes", "draft")
    terminal.keys("q")
    terminal.wait("Branches")
    terminal.keys("f")
    wait_until(lambda: coppice.git(checkout, "for-each-ref", "refs/remotes/auth/wip"), "the fetch")
    terminal.keys("x")
    terminal.wait("Destroy")
    terminal.keys("y")
    wait_until(lambda: list(coppice.branches()) == ["perf"], terminal.screen)

    assert coppice.git(checkout, "log", "-1", "--format=%s", "auth/main") == "Add four"
    assert coppice.git(checkout, "show", "auth/wip:notes") == "draft"
    assert coppice.git(checkout, "remote") == "perf"
    assert coppice.git(checkout, "status", "--short") == ""
