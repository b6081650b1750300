"""Each project's own tabs, the bar that names them, and tiling as a view."""

import json
import re

from agent_rig import Pane, Toy
from harness import wait_until
from test_multiplexer import expect, labels, mouse


def bar(terminal, pattern):
    wait_until(lambda: re.search(pattern, terminal.screen().splitlines()[0]), terminal.screen)


def click(terminal, text):
    col = terminal.screen().splitlines()[0].index(text)
    mouse(terminal, (0, col, 0, "M"), (0, col, 0, "m"))


def two_projects(coppice):
    """Two checkouts of one name, with the branches a and b in the first, and c in the second."""
    home, work = coppice.checkout("home/api"), coppice.checkout("work/api")
    for name, checkout in [("a", home), ("b", home), ("c", work)]:
        coppice("branch", name, "--airgap", cwd=checkout)
    return home, work


def test_each_project_has_its_own_tabs_and_tiling_takes_none_apart(coppice):
    _, work = two_projects(coppice)
    terminal = coppice.terminal("attach", "a", "b", cols=120)
    terminal.wait("agentuser@a", "agentuser@b")
    terminal.prefix("M-2")
    bar(terminal, r"1 dashboard │ home/api  2 a\+1 │ work/api  ")
    terminal.prefix(")")  # it has no tab yet
    terminal.wait("Branches")
    terminal.keys("Enter")
    bar(terminal, r"│ home/api │ work/api  2 c  ")
    terminal.prefix("c", "host", "Enter")
    terminal.run("echo in-$PWD")
    terminal.wait(f"in-{work}", "2 c  3 host")

    other = coppice.terminal("attach", cols=120)
    bar(other, r"│ home/api │ work/api  2 c  3 host ")
    click(other, "home/api")
    expect(other, (1, 0, "▸a"), (13, 0, "b"))
    expect(terminal, (1, 0, "▸HOST"))

    terminal.prefix("1")
    terminal.keys("t")
    terminal.wait("4 tiled", "agentuser@a", "agentuser@b", "agentuser@c")
    bar(other, r"home/api  2 a\+1  3 tiled │")
    expect(other, (1, 0, "▸a"), (13, 0, "b"))
    terminal.prefix("&")
    bar(terminal, r"2 c  3 host   ")
    assert len(coppice.json("pane", "list")) == 4
    terminal.prefix("(")
    expect(terminal, (1, 0, "▸a"), (13, 0, "b"))
    terminal.prefix("w", "work/api host", "Enter")
    expect(terminal, (1, 0, "▸HOST"))

    # A project shows the state of a pane that is in no tab, and one key goes there.
    Toy(coppice, "b").enter("ask")
    bar(terminal, r"home/api ● │ work/api  2 c  3 host .* 1 needs you: Ctrl\+Space a")
    terminal.prefix("a")
    bar(terminal, r"home/api ●  2 a\+1  3 b ● │ work/api")
    terminal.prefix("x", "y")  # the next tab to show is of the same project
    expect(terminal, (1, 0, "▸a"), (13, 0, "b"))


def test_a_dozen_tabs_of_the_first_release_open_whole_and_keep_their_names(coppice):
    checkout = coppice.checkout("shop")
    coppice("branch", "a", "--airgap", cwd=checkout)
    coppice("branch", "loose", "--airgap")
    toy = Toy(coppice, "a")
    panes = [Pane(coppice, "a", "cat").id for _ in range(11)] + [toy.id]
    names = [f"a-long-name-{number}" for number in range(2, 14)]
    tabs = [{"id": pane, "name": name, "splits": {"pane": pane}, "focus": pane, "zoomed": False}
            for pane, name in zip(panes, names)]
    loose = Pane(coppice, "loose", "cat").id
    tabs.insert(3, {"id": loose, "name": None, "splits": {"pane": loose}, "focus": loose})
    coppice("server", "stop")
    (coppice.data / "layout.json").write_text(json.dumps(
        {"version": 1, "layout": {"tabs": tabs, "current": panes[0]}}))
    terminal = coppice.terminal("attach")
    toy.enter("ask")
    bar(terminal, r"^ 1 │ shop ●  2 a-long-name-2  3 a-long…-3  4 a-long…-4  \+9› ● │ other +● 1$")
    for number, name in enumerate(names[1:], 3):
        terminal.prefix("n")
        bar(terminal, rf" {number} {name} .*│ other")
    click(terminal, "‹+")
    bar(terminal, r" 10 a-long-name-10 ")
    terminal.prefix(")")
    bar(terminal, r"│ shop ● │ other  2 loose ")
    assert labels(terminal) == [(1, 0, "▸loose")]
