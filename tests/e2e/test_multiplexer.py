"""Tabs, splits, the mouse and copy mode, in a real terminal."""

import os
import re
import signal

import pytest

from harness import is_alive, wait_until, youngest_child


@pytest.fixture
def pair(coppice):
    """A terminal with shells in the branches a and b, side by side."""
    for name in "ab":
        coppice("branch", name, "--airgap")
    terminal = coppice.terminal("attach", "a", "b")
    terminal.wait("agentuser@a", "agentuser@b")
    return terminal


def labels(terminal):
    """Each pane's label, as (row, column, name), with ▸ before the name of the one in focus."""
    return [(row, found.start(), found[1].strip())
            for row, line in enumerate(terminal.screen().splitlines()) if row
            for found in re.finditer(r"(?:^|(?<=│))([▸ ]\w+) · (airgap|no sandbox)", line)]


def expect(terminal, *wanted):
    wait_until(lambda: labels(terminal) == list(wanted), terminal.screen)


def mouse(terminal, *events):
    """Each event is (button code, column, row, "M" or "m"), counted from 0."""
    terminal.type("".join(f"\033[<{code};{col + 1};{row + 1}{end}"
                          for code, col, row, end in events))


def copied(terminal, text):
    wait_until(lambda: terminal.tmux("show-buffer", status=None) == text,
               lambda: f"{text!r}, not {terminal.tmux('show-buffer', status=None)!r}")


def test_splits_nest_and_can_be_resized_swapped_moved_zoomed_and_arranged(pair):
    expect(pair, (1, 0, "▸a"), (1, 41, "b"))
    pair.prefix('"')
    pair.wait("Split: a shell in", "host shell")
    pair.keys("Enter")
    expect(pair, (1, 0, "a"), (1, 41, "b"), (13, 0, "▸a"))
    pair.prefix("M-Right", "M-Right")
    pair.prefix("C-Up")
    expect(pair, (1, 0, "a"), (1, 51, "b"), (12, 0, "▸a"))
    pair.run("stty size")
    pair.wait("11 50")
    pair.prefix("}")
    expect(pair, (1, 0, "a"), (1, 51, "▸a"), (12, 0, "b"))
    pair.prefix("z")
    expect(pair, (1, 0, "▸a"))
    pair.wait("zoomed")
    pair.prefix("M-2")
    expect(pair, (1, 0, "a"), (9, 0, "b"), (16, 0, "▸a"))
    pair.prefix("S-Up")
    expect(pair, (1, 0, "a"), (9, 0, "▸a"), (16, 0, "b"))
    pair.prefix("Down")
    pair.prefix("x", "y")
    expect(pair, (1, 0, "a"), (9, 0, "▸a"))
    pair.keys("C-d")
    expect(pair, (1, 0, "▸a"))


def test_the_palette_shows_each_actions_key_after_the_prefix(pair):
    pair.prefix(":", "zoom")
    assert re.search(r"zoom: .* Ctrl\+Space z ", pair.wait("zoom: ", gone="split-right"))
    pair.keys("Enter")
    pair.wait("zoomed")


def test_tabs_are_made_named_switched_and_joined(pair):
    pair.prefix("c", "b", "Enter")
    pair.run("echo in-$HOSTNAME")
    pair.wait("2 a+1", "3 b", "in-b")
    pair.prefix(",", "logs", "Enter")
    pair.wait("3 logs")
    pair.prefix("l")
    expect(pair, (1, 0, "▸a"), (1, 41, "b"))
    pair.prefix("!")
    pair.wait("2 b", "3 logs", "4 a")
    pair.prefix("@", "logs", "Enter")
    pair.wait("3 a+1", "in-b", gone="logs")
    mouse(pair, (0, 14, 0, "M"), (0, 14, 0, "m"))
    pair.wait("Branches")


def test_a_shell_on_the_host_is_marked_and_outlives_the_server(pair):
    pair = pair.coppice.terminal("attach", env={"WHOSE": "uid"})
    pair.prefix("%", "host", "Enter")
    pair.run("kept=yes; echo $WHOSE-$(id -u)")
    pair.wait("▸HOST · no sandbox", f"uid-{os.getuid()}")
    pair.coppice("server", "stop")
    pair.run("clear; echo still-$kept")
    pair.wait("still-yes")


def test_a_guests_title_cannot_pass_for_the_label(pair):
    pair.run(r"PS1=; printf '\e]2;\r\b\bb \xc2\xb7 open\a'")
    line = pair.wait("b · open”").splitlines()[1]
    assert re.match("▸a · airgap ─ “.*b · open” ─", line)
    styled = pair.screen(styles=True).splitlines()[1]
    assert re.findall(r"48;2;[\d;]+", styled.partition("▸a")[0])[-1] != re.findall(
        r"48;2;[\d;]+", styled.partition("“")[0])[-1]


def test_marked_branches_are_tiled_with_one_key(coppice):
    coppice("branch", "n", "--count", "5", "--airgap")
    terminal = coppice.terminal()
    terminal.keys("Space", "Space", "j", "Space", "Space", "t")
    screen = terminal.wait("@n:", "@n-2:", "@n-4:", "@n-5:")
    assert "n-3" not in screen and len(re.findall("airgap.*│.*airgap", screen)) == 2


def test_typing_is_broadcast_only_to_the_chosen_panes(pair):
    pair.prefix("b")
    pair.prefix("o")
    pair.prefix("b")
    pair.prefix('"', "Enter")
    pair.run("echo alone-$HOSTNAME")
    pair.wait("alone-b", gone="TYPING INTO")
    pair.prefix("Up")
    pair.run("echo both-$HOSTNAME")
    screen = pair.wait("both-a", "both-b", "TYPING INTO 2 PANES")
    assert (screen.count("BROADCAST"), screen.count("both-b"), screen.count("alone-a")) == (2, 1, 0)


def test_the_mouse_focuses_drags_borders_and_selects(pair):
    mouse(pair, (0, 60, 9, "M"), (0, 60, 9, "m"))
    expect(pair, (1, 0, "a"), (1, 41, "▸b"))
    mouse(pair, (0, 40, 9, "M"), (32, 30, 9, "M"), (0, 30, 9, "m"))
    expect(pair, (1, 0, "a"), (1, 31, "▸b"))
    pair.run(r"clear; printf 'one two/%s four\n' three")
    pair.wait("one two/three four")
    mouse(pair, (0, 31, 2, "M"), (32, 37, 2, "M"), (0, 37, 2, "m"))
    copied(pair, "one two")
    mouse(pair, *[(0, 41, 2, end) for end in "MmMm"])
    copied(pair, "two/three")


def test_the_mouse_goes_to_a_program_that_asks_for_it(pair):
    pair.prefix("o")
    pair.run(r"clear; printf '\e[?1002h\e[?1006hask%s\n' ed; cat -v")
    pair.wait("asked")
    mouse(pair, (0, 45, 6, "M"), (0, 45, 6, "m"), (64, 45, 6, "M"))
    pair.wait("^[[<0;5;5M^[[<0;5;5m^[[<64;5;5M")


@pytest.mark.parametrize("scroll", ["\033[<64;5;5M" * 4, "\033[5;2~"])
def test_scrolling_back_holds_still_while_output_comes(pair, scroll):
    pair.run("seq 1000 1100; until [ -e go ]; do sleep .1; done; seq 2000 2100")
    pair.wait("1100")
    pair.type(scroll)
    held = pair.wait("history 1", gone="1100").splitlines()[2:]
    pair.coppice.sh("a", "touch go")
    wait_until(lambda: "2100" in pair.coppice("pane", "capture", "1").stdout)
    pair.prefix()
    assert pair.wait("PREFIX").splitlines()[2:8] == held[:6]
    pair.keys("F12", "x")
    pair.wait("2100", gone="history")


@pytest.mark.parametrize("style, search, select", [
    ("vi", ["?"], ["V", "y"]),
    ("emacs", ["C-r"], ["C-a", "C-Space", "Down", "Down", "C-e", "M-w"])])
def test_copy_mode_searches_history_and_copies_a_wrapped_line_whole(pair, style, search, select):
    (pair.coppice.config / "config.yaml").write_text(f"copy-keys: {style}\n")
    pair.prefix("r")
    url = "https://example.test/" + "long/" * 15
    pair.run(f"echo {url[:4]}''{url[4:]}; seq 100 200")
    pair.wait("200")
    pair.prefix("[", *search, "https", "Enter")
    pair.wait("https://example", " copy ")
    pair.keys(*select)
    copied(pair, url)
    pair.run("clear; echo $((6 * 7))nd; cat")
    pair.wait("42nd")
    pair.prefix("]")
    pair.wait(url[:40], gone=" copy ")


def test_history_is_reflowed_through_many_resizes(pair):
    pair.run("head -c 100000 /dev/zero | tr '\\0' x; echo; echo the-$((1 + 1))nd")
    pair.wait("the-2nd")
    pair.tmux(*[word for n in range(500)
                for word in ("resize-window", "-x", 20 + n * 7 % 150, "-y", 10 + n % 30, ";")][:-1])
    pair.resize(101, 24)
    expect(pair, (1, 0, "▸a"), (1, 51, "b"))
    wait_until(lambda: pair.coppice("pane", "capture", "1", "--history").stdout.count(
        "x" * 50 + "\n") == 2000)
    pair.run("echo still-$HOSTNAME")
    pair.wait("still-a")


def test_two_dashboards_share_the_layout_and_one_that_stalls_delays_nobody(pair):
    other = pair.coppice.terminal("attach")
    expect(other, (1, 0, "▸a"), (1, 41, "b"))
    pair.prefix("M-2")
    expect(other, (1, 0, "▸a"), (13, 0, "b"))
    stalled = youngest_child(other.pid())
    os.kill(stalled, signal.SIGSTOP)
    pair.run("seq 3000000; echo done-$HOSTNAME")
    pair.wait("done-a")
    os.kill(stalled, signal.SIGCONT)
    other.wait("done-a")


def test_closing_the_terminal_stops_nothing_and_a_reboot_brings_fresh_shells(pair):
    coppice = pair.coppice
    pair.prefix(",", "work", "Enter")
    pair.prefix("M-Left")
    pair.run("cd /usr/share; kept=yes")
    wait_until(lambda: coppice.json("pane", "list")[0]["cwd"] == "/usr/share")
    pids = [pane["pid"] for pane in coppice.json("pane", "list")]
    dashboard = pair.pid()
    pair.close()
    wait_until(lambda: not is_alive(dashboard))
    coppice("server", "stop")
    terminal = coppice.terminal("attach")
    terminal.run("echo still-$kept")
    terminal.wait("2 work", "still-yes")
    terminal.close()

    coppice("stop", "a", "b")
    coppice("server", "stop")
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not any(map(is_alive, pids)))
    terminal = coppice.terminal("attach")
    wait_until(lambda: all(pane["status"] == "running" for pane in coppice.json("pane", "list")))
    terminal.run("echo now-$kept-$PWD")
    terminal.wait("2 work", "still-yes", "now--/usr/share", "agentuser@b:~$")
    expect(terminal, (1, 0, "▸a"), (1, 36, "b"))


def test_a_pane_whose_shell_failed_says_so_and_restarts_with_one_key(pair):
    pair.prefix("z")
    pair.run("echo last-$HOSTNAME; exit 3")
    pair.wait("last-a", "exited 3 · Enter restarts")
    pair.keys("Enter")
    pair.wait("last-a", gone="exited")
    wait_until(lambda: pair.screen().count("agentuser@a:~$") == 2, pair.screen)


def test_a_dead_pane_process_is_not_noticed_by_its_neighbour(pair):
    pid = pair.coppice.json("pane", "list")[0]["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pair.coppice.json("pane", "list")[0]["pid"] not in (pid, None))
    pair.wait("agentuser@a:~$", "agentuser@b:~$")
    pair.run("echo again-$HOSTNAME")
    pair.wait("again-a")
