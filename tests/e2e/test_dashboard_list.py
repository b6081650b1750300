"""The dashboard with several projects: its rows, their order, and the detail pane."""

import re

import pytest

from agent_rig import RULES, Pane, define_agent, install_toy
from harness import wait_until
from test_dashboard import assert_framed


def names(terminal):
    """The first word of each row of the list."""
    lines = terminal.screen().splitlines()[3:]
    rows = lines[:next((i for i, line in enumerate(lines) if line[:1] == "╰"), 0)]
    return [words[0] for line in rows if (words := line[1:-1].strip(" ▸╭│╰").split())]


def shows(terminal, *expected):
    wait_until(lambda: names(terminal) == list(expected), terminal.screen)


def toy(coppice, name, *lines):
    install_toy(coppice, name)
    pane = Pane(coppice, name, "toy")
    pane.becomes("idle")
    for line, state in lines:
        pane.enter(line, state)
    return pane


@pytest.fixture
def projects(coppice):
    define_agent(coppice, "toy", RULES + "prompt: '^thinking about (.*)'\n")
    api, web = coppice.checkout("api"), coppice.checkout("web")
    coppice.git(web, "switch", "-qc", "redesign")
    for name, checkout in [("one", api), ("menu", web), ("two", api)]:
        coppice("branch", name, "--airgap", cwd=checkout)
    return api, web


def test_rows_are_grouped_sorted_filtered_and_folded(coppice, projects):
    api, web = projects
    coppice("branch", "loose", "--airgap")
    coppice.sh("one", "seq 84 >new")
    toy(coppice, "menu", ("do clear; echo thinking about the keys; sleep 600", "working"))
    terminal = coppice.terminal(cwd=web)
    screen = terminal.wait("api  ~/api on main", "web  ~/web on redesign", "▸ menu", "+84 -0")
    assert re.search(r"menu +◐ working \d+[sm] .*the keys", screen) and "N task" in screen
    assert_framed(screen, 80, 24)
    shows(terminal, "api", "one", "two", "web", "menu", "other", "loose")

    toy(coppice, "two", ("ask", "needs-you"))
    shows(terminal, "api", "two", "one", "web", "menu", "other", "loose")
    assert re.search(r"two +● needs you \d+[sm] .*May I\?", terminal.wait("May I?"))
    assert coppice.branches()["two"]["agent_question"] == "May I?"
    for word, rows in [("web", ["web", "menu"]), ("KEYS", ["web", "menu"]),
                       ("needs api", ["api", "two"]), ("lse", ["loose"])]:
        terminal.keys("/")
        terminal.run(word)
        shows(terminal, *rows)
        terminal.keys("Escape")
        terminal.wait("one", "menu")

    terminal.keys("=", "work", "Enter")
    shows(terminal, "api", "one", "two", "web", "menu", "other", "loose")
    terminal.keys("g", "z")
    terminal.wait("+api  2 branches  1 needs you")
    again = coppice.terminal(cwd=api)
    shows(again, "+api", "web", "menu", "other", "loose")
    again.keys("Enter")
    again.wait("▸ one", "WORK▼")


def test_a_new_branch_goes_to_the_selected_project_or_one_that_is_picked(coppice, projects):
    api, web = projects
    third = coppice.checkout("third one")
    terminal = coppice.terminal(cwd=api)
    terminal.wait("▸ one")
    terminal.keys("G", "n", "Enter")
    terminal.wait("web-1 is ready")
    terminal.keys("n", "Up")
    terminal.wait("‹ ~/web ›")
    terminal.keys("Right")
    terminal.wait("‹ ~/api ›", "api-1")
    terminal.keys("Enter")
    terminal.wait("api-1 is ready")
    terminal.keys("F", "another", "Enter")
    terminal.run("~/nowhere")
    terminal.wait("There is no folder ~/nowhere")
    terminal.keys("F", "another", "Enter")
    terminal.run("~/third one")
    terminal.wait("third one  no branches yet")
    terminal.keys("n", "Enter")
    terminal.wait("third-one-1 is ready")
    made = {name: branch["repos"][0]["checkout"] for name, branch in coppice.branches().items()}
    assert [made[name] for name in ("web-1", "api-1", "third-one-1")] == \
        [str(web), str(api), str(third)]


def test_an_agent_is_answered_from_the_dashboard_and_no_key_goes_astray(coppice, projects):
    pane = toy(coppice, "two", ("ask", "needs-you"))
    terminal = coppice.terminal()
    terminal.wait("▸ two", "m answer")
    terminal.keys("m")
    terminal.wait("Typing into two: toy")
    terminal.run("qx yes")
    terminal.wait("got qx yes")
    assert pane["cols"] == 78
    pane.becomes("idle")
    coppice("pane", "kill", pane.id)
    terminal.wait("its pane has closed")
    terminal.keys("x", "y", "q", "C-Space", "p")
    terminal.wait("N task", gone="Typing into")
    assert [branch["status"] for branch in coppice.branches().values()] == ["running"] * 3


def test_keys_act_on_the_branch_that_was_found_whatever_happens_to_the_list(coppice, projects):
    api, web = projects
    terminal = coppice.terminal(cwd=web)
    terminal.wait("▸ menu")
    terminal.type("/api\r")
    terminal.wait("▸ one")
    toy(coppice, "two", ("ask", "needs-you"))
    shows(terminal, "api", "two", "one")
    terminal.wait("▸ one")
    terminal.keys("Space")
    terminal.wait("1 marked")
    coppice("rename", "one", "uno")
    terminal.wait("✓uno", "1 marked")
    terminal.keys("Escape")
    terminal.wait("menu", gone="marked")
    terminal.type("/menu\rn\r")
    wait_until(lambda: "web-1" in coppice.branches())


def test_the_detail_pane_has_graphs_processes_the_network_and_the_timeline(coppice):
    define_agent(coppice, "toy", RULES)
    coppice("branch", "box")
    coppice.sh("box", "curl -s https://blocked.example.test", status=None)
    pane = toy(coppice, "box", ("work", "working"), ("rest", "done"))
    busy = Pane(coppice, "box", "bash", "-c", r"exec -a $'hog\e[2J' sha1sum /dev/zero")
    terminal = coppice.terminal(cols=120, rows=40)
    terminal.wait("1 blocked", " cpu ", " mem ")
    terminal.keys("]")
    terminal.wait("CPU", "Memory", "Disk", "Network")
    terminal.keys("]", "]")
    wait_until(lambda: re.search(r"COMMAND.*\n.* agentuser +[1-9]\d*% .* hog\^\[\[2J /dev/zero",
                                 terminal.screen()), terminal.screen)
    terminal.keys("+")
    wait_until(lambda: re.search(r"COMMAND.*\n.* [1-9]\d*% .*hog", terminal.wait("by CPU")))
    terminal.keys("j", "x")
    terminal.wait("End process", "hog")
    terminal.keys("y")
    assert coppice("pane", "wait", busy.id, status=None).returncode == 128 + 15
    terminal.keys("t")
    terminal.wait("as a tree", "└ ", "toy")
    terminal.keys("q", "]")
    terminal.wait("Blocked (y decides): blocked.example.test", "denied")
    terminal.keys("]")
    terminal.wait("TURN", "turn-1")
    coppice("pane", "kill", pane.id)
    coppice("stop", "box")
    terminal.keys("[", "[")
    terminal.wait("box is stopped")
    terminal.keys("?", "G")
    terminal.wait("the attempts at one task")
