"""A build that fails on a host that is not on its allowlist."""

import os
import signal

import pytest

from template_rig import define, listed, template, tool

WEB, OTHER = "web.example.test", "other.example.test"


def fetching(host):
    return f"curl -fsS http://{host}/ >>/fetched"


def test_a_script_is_told_the_hosts_and_what_to_write(coppice, internet):
    tool(coppice, "kit", run=[f"{fetching(WEB)} || {fetching(OTHER)}"])
    template(coppice, "needy", tools=["kit"])
    said = coppice.fails("build", "needy")
    assert f"it was denied {WEB}, {OTHER}" in said
    assert f"network: {{allow: [{WEB}, {OTHER}]}}" in said
    assert not internet.seen


def test_a_terminal_is_asked_and_the_answer_lasts_for_that_project_only(coppice, internet):
    def project(name):
        checkout = coppice.checkout(name)
        define(checkout / ".coppice", name="needy", parent="tpl-minimal", tools=["kit"])
        define(checkout / ".coppice", "tools", name="kit",
               run=["echo once >>/steps", fetching(WEB), fetching(OTHER) + " | cat", "true"],
               verify=f"grep {OTHER} /fetched")
        return checkout
    checkout = project("one")
    terminal = coppice.terminal("branch", "a", "--from", "needy", cwd=checkout, cols=250)
    terminal.wait(f'failed at "kit: run 2", after it was denied {WEB}.', "and go on? [y/N]")
    terminal.run("y")
    # The step that was denied this one did not notice.
    terminal.wait(f'failed at "kit: verify", after it was denied {OTHER}.')
    terminal.run("y")
    terminal.wait("Created a")
    assert coppice.sh("a", "cat /steps; cut -d ' ' -f 3 /fetched").split() == ["once", WEB, OTHER]

    coppice("build", "needy", cwd=checkout)
    assert f"denied {WEB}" in coppice.fails("build", "needy", cwd=project("two"))
    coppice("net", "forget", "a", WEB, "--template")
    assert f"denied {WEB}" in coppice.fails("build", "needy", cwd=checkout)


def test_a_projects_set_up_is_offered_its_hosts_too(coppice, internet):
    template(coppice, "needy", setup=[f"curl -fsS http://{WEB}/ >~/fetched"])
    terminal = coppice.terminal("branch", "a", "--from", "needy", cwd=coppice.checkout(), cols=250)
    terminal.wait(f"denied {WEB}.", "[y/N]")
    terminal.run("y")
    terminal.wait("Created a")
    assert WEB in coppice.sh("a", "cat ~/fetched")


@pytest.mark.parametrize("interrupted", [False, True])
def test_without_a_yes_nothing_is_allowed(coppice, internet, interrupted):
    tool(coppice, "kit", run=[fetching(WEB)])
    template(coppice, "needy", tools=["kit"])
    terminal = coppice.terminal("build", "needy", cols=250)
    terminal.wait("[y/N]")
    if interrupted:
        os.kill(terminal.pid(), signal.SIGINT)
    else:
        terminal.keys("Enter")
    terminal.wait("cancelled" if interrupted else "network: {allow:", "[ended")
    assert not internet.seen and not listed(coppice)["needy"]["built"]


def test_the_dashboard_asks_too(coppice, internet):
    tool(coppice, "kit", run=[fetching(WEB), fetching(OTHER)])
    template(coppice, "a-needy", tools=["kit"])
    terminal = coppice.terminal(cols=120)
    terminal.wait("a-needy")
    terminal.keys("Tab", "Down", "b")
    terminal.wait("Not on the allowlist", "kit: run 1", WEB, "allow it and go on")
    terminal.keys("y")
    terminal.wait("kit: run 2", OTHER, "allow it and go on")
    terminal.keys("n")
    terminal.wait("That did not work", "network: {allow:")
    assert [request.headers["Host"] for request in internet.seen] == [WEB]


@pytest.mark.full
def test_a_build_does_not_wait_for_a_dashboard_that_has_gone(coppice, internet):
    tool(coppice, "kit", run=[fetching(WEB)])
    template(coppice, "a-needy", tools=["kit"])
    terminal = coppice.terminal(cols=120)
    terminal.wait("a-needy")
    terminal.keys("Tab", "Down", "b")
    terminal.wait("allow it and go on")
    terminal.close()
    coppice.fails("build", "a-needy")
    assert not internet.seen
