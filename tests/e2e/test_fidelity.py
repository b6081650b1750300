"""What programs in panes show and receive, through the dashboard and a real terminal around it."""

import base64
import re

import pytest

from harness import Terminal, wait_until
from picture import cells

STYLED = r"\e[38;2;1;2;3;48;2;200;30;40mR\e[0;2mF\e[0;3mI\e[0;4mU\e[0;7mV\e[m"


def show(coppice, script, **options):
    """A terminal on a new pane that runs the script once it has the terminal's size."""
    coppice("pane", "new", "box", "--size", "33x3", "--", "bash", "-c",
            "until [ \"$(stty size)\" != '3 33' ]; do sleep .02; done\n" + script + "\nsleep 999")
    return coppice.terminal("attach", "box", **options)


def listen(coppice, modes=""):
    """A terminal on a program that has switched those modes on, and records what it gets."""
    terminal = show(coppice, f"stty raw -echo; printf '{modes}'; echo listening; cat > got")
    terminal.wait("listening")
    return terminal


def receives(coppice, wanted):
    def got():
        return coppice("exec", "box", "--", "cat", "got", input=b"", status=None).stdout.decode()
    wait_until(lambda: got() == wanted, lambda: f"{wanted[:200]!r}, not {got()[:200]!r}")


def styles(terminal):
    terminal.wait("RFIUV")
    row = next(n for n, line in enumerate(terminal.screen().splitlines()) if "RFIUV" in line)
    return [style for col, at, _, style in cells(terminal.screen(styles=True))
            if at == row and col < 5]


def test_styles_survive_also_in_history_and_after_reattaching(box):
    wanted = [{38: (1, 2, 3), 48: (200, 30, 40)}, {2: True}, {3: True}, {4: True}, {7: True}]
    terminal = show(box, f"printf '{STYLED}\\n'; read; seq 100 125")
    assert styles(terminal) == wanted
    terminal.keys("Enter")
    terminal.wait("125")
    terminal.prefix("d")
    terminal = box.terminal("attach")
    terminal.wait("125")
    terminal.type("\033[5;2~")
    assert styles(terminal) == wanted


@pytest.mark.parametrize("name, colours", [
    ("xterm-256color", "38;5;16m.*48;5;160m"), ("xterm", "30m.*41m"), ("vt100", None)])
def test_colours_degrade_on_lesser_terminals(box, name, colours):
    terminal = show(box, f"printf '{STYLED}'", env={"TERM": name, "COLORTERM": ""})
    assert styles(terminal)[4] == {7: True}
    before = terminal.screen(styles=True).splitlines()[2].partition("R")[0]
    assert re.search(colours, before) if colours else not re.search(r"[34][0-8][;m]", before)


def test_wide_and_joined_characters_shift_no_border(box):
    samples = ["世界", "e\u0301", "\u2764\ufe0f", "👨‍👩‍👧‍👦", "🇯🇵", "🥲", "👍🏽"]
    terminal = show(box, "read; printf '%s\\n' " + " ".join(f"'{s * 30}'" for s in samples))
    terminal.prefix("%", "Enter")
    terminal.run("clear; yes NEIGHBOUR | head -21")
    terminal.wait("NEIGHBOUR\n")
    terminal.prefix("o")
    terminal.keys("Enter")
    terminal.wait("世界", "🥲")
    # The outer terminal counts the cells: its copy of the last 40 of each row.
    for keys in ("history-top", "start-of-line"):
        terminal.tmux("copy-mode", ";", "send-keys", "-X", keys)
    for row in range(2, 23):
        terminal.tmux("send-keys", "-X", "top-line", ";",
                      "send-keys", "-N", row, "-X", "cursor-down",
                      ";", "send-keys", "-X", "end-of-line")
        assert terminal.flag("copy_cursor_x") == "50", (row, terminal.screen())
    assert terminal.screen().count("│NEIGHBOUR") == 21


@pytest.mark.parametrize("modes, wanted", [
    ("", "\r\002\033"), (r"\e[>1u", "\033[13;2u\033[98;5u\033[27u"),
    (r"\e[>4;2m", "\033[27;2;13~\033[27;5;98~\033")])
def test_keys_arrive_in_the_encoding_that_was_asked_for(box, modes, wanted):
    terminal = listen(box, modes)
    terminal.type("\033[13;2u\002")
    terminal.keys("Escape")
    receives(box, wanted)


@pytest.mark.parametrize("modes, start, end", [
    ("", "", ""), (r"\e[?2004h", "\033[200~", "\033[201~")])
def test_a_long_paste_is_one_block_and_a_prefix_in_it_does_nothing(box, modes, start, end):
    text = "".join(f"line {n} \035d\r" for n in range(1000))
    terminal = listen(box, modes)
    terminal.tmux("load-buffer", "-", input=text.encode())
    terminal.tmux("paste-buffer", "-p")
    receives(box, start + text + end)


@pytest.mark.parametrize("modes, wanted", [("", "xy"), (r"\e[?1004h", "x\033[O\033[Iy")])
def test_focus_events_go_only_to_a_program_that_asked(box, modes, wanted):
    terminal = listen(box, modes)
    terminal.keys("x")
    terminal.prefix("1")
    terminal.wait("Branches")
    terminal.keys("Enter")
    terminal.wait(gone="Branches")
    terminal.keys("y")
    receives(box, wanted)


def test_a_synchronized_frame_shows_whole_and_an_unclosed_one_times_out(box):
    terminal = show(box, r"""echo ready; read; for n in $(seq 10 60); do
        printf '\e[?2026h\e[H\e[Jfirst%d' $n; sleep .02; printf ' second%d\e[?2026l' $n; sleep .02
        done; printf '\e[?2026h unclosed'""")
    terminal.wait("ready")
    terminal.keys("Enter")
    frames = set()

    def ended():
        line = terminal.screen().splitlines()[2]
        frames.add(line)
        return "unclosed" in line
    wait_until(ended)
    torn = [line for line in frames
            if "first" in line and not re.match(r"first(\d+) second\1", line)]
    assert not torn


def test_lines_leave_a_top_region_for_history_and_can_be_cleared(box):
    terminal = show(box, r"printf '\e[1;4r\e[4H'; seq 100 110; read; printf '\e[3J\e[9Hcleared'")
    terminal.wait("110")
    assert "100\n101\n102\n" in box("pane", "capture", "1", "--history").stdout
    terminal.keys("Enter")
    terminal.wait("cleared")
    assert "100" not in box("pane", "capture", "1", "--history").stdout


def test_a_program_learns_the_real_terminals_background(box):
    terminal = show(box, r"""stty -echo; echo ready; read; stty raw; printf '\e]11;?\a\e[5n'
        read -rd n answer; echo "${answer:5:18}" """)
    terminal.wait("ready")
    terminal.type("\033]11;rgb:fafa/f0f0/e6e6\033\\\r")
    terminal.wait("rgb:fafa/f0f0/e6e6")


def test_only_the_pane_in_focus_may_copy_and_the_user_is_told(box):
    copy = r"printf '\e]52;c;%s\a' $(head -c 100000 /dev/zero | tr '\0' {} | base64 -w0)"
    terminal = show(box, f"until [ -e go ]; do sleep .1; done; {copy.format('h')}; echo tried")
    sent = terminal.record()
    terminal.prefix("%", "Enter")
    terminal.run("touch go")
    terminal.wait("tried")
    terminal.run(copy.format("f"))
    terminal.wait("box copied 98K to the clipboard")
    wait_until(lambda: terminal.tmux("show-buffer", status=None) == "f" * 100000)
    assert base64.b64encode(b"h" * 30) not in sent()


def fake_program(coppice, name, body):
    """Stands in for a desktop program. Returns the settings that make Coppice find it."""
    path = coppice.folder / name
    path.write_text(f"#!/bin/sh\n{body} > $0.new; mv $0.new $0.got\n")
    path.chmod(0o755)
    return {"PATH": f"{coppice.folder}:{coppice.env['PATH']}", "DISPLAY": ":none"}


def test_links_are_listed_opened_and_copied_but_only_web_ones(box):
    fake_program(box, "xclip", "cat")
    terminal = show(box, r"printf '\e]8;;%s\a%s\e]8;;\a\n' file:///etc/passwd local "
                         "https://example.test/docs manual",
                    env=fake_program(box, "xdg-open", "echo $1"))
    terminal.wait("manual")
    for key, program in (("Enter", "xdg-open"), ("C-y", "xclip")):
        terminal.prefix("u")
        assert "file:" not in terminal.wait("Open a link", "https://example.test/docs")
        terminal.keys(key)
        got = box.folder / f"{program}.got"
        wait_until(got.exists)
        assert got.read_text().strip() == "https://example.test/docs"


@pytest.mark.parametrize("alert, text", [
    (r"\a", b""), (r"\e]9;built\a", b"built"), (r"\e]777;notify;CI;built\a", b"built")])
def test_a_hidden_pane_is_marked_and_notifies_once(box, alert, text):
    terminal = show(box, f"echo ready; until [ -e go ]; do sleep .1; done; "
                         f"for n in 1 2 3; do printf '{alert}'; sleep .6; done; echo over")
    terminal.wait("ready")
    terminal.prefix("c", "Enter")
    sent = terminal.record()
    terminal.run("clear; touch go")
    terminal.wait("2 box ●")
    wait_until(lambda: "over" in box("pane", "capture", "1").stdout)
    terminal.prefix("a")
    terminal.wait("over", gone="●")
    wait_until(lambda: b"over" in sent())
    assert sent().count(b"\a") == 1
    assert len(re.findall(rb"\033]9;Coppice: box: .*?built", sent())) == bool(text)


def test_an_unchanged_screen_of_panes_writes_nothing(box):
    terminal = show(box, "echo ready")
    terminal.wait("ready", "“sleep”")
    sent = terminal.record()
    first = box.json("server", "status")["uptime"]
    wait_until(lambda: box.json("server", "status")["uptime"] >= first + 3, "usage to be sent")
    assert sent() == b""


PROGRAMS = {
    "vim": ("vim -u NONE -n -c 'syntax on' -c 'set number' -c vsplit /etc/services",
            [(["C-d", "C-d", "dd", "ihello", "Escape", ":echo 6*7", "Enter"], "\n42")]),
    "less": ("less /etc/services", [(["Space", "/ldap", "Enter", "k", "k", "="], "RETURN")]),
    "htop": ("htop -C", [(["F1"], "htop dev team")]),
    "tmux": ("tmux -S inner -f /dev/null new 'seq 50; cat' \\; set status-right '' \\; "
             "rename-window w \\; split -h 'echo right; cat'", [(["typed", "Enter"], "typed")]),
    "vttest cursor": ("vttest 24x80.80", [(["1", "Enter"], "Push <RETURN>")]),
    "vttest screen": ("vttest 24x80.80", [(["2", "Enter"], "Push <RETURN>"), (["Enter"], "TAB")]),
    "vttest insert": ("vttest 24x80.80", [(["8", "Enter"], "accordion"), (["Enter"], "Top line"),
                                          (["Enter"], "Insert Mode"), (["Enter"], "Delete Char")]),
}
# A program may discard the keys that come before this is on its screen.
STARTED = {"vim": "Network services", "less": "Network services", "htop": "F1Help", "tmux": "0:w*",
           "vttest": "Enter choice"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_real_programs_look_as_they_do_in_tmux(coppice, name):
    command, steps = PROGRAMS[name]
    theirs = Terminal(coppice, ["sh", "-c", command.replace("inner", "inner-1")],
                      env={"TERM": "xterm-256color"})
    coppice.terminals.append(theirs)
    ours = coppice.terminal(rows=26)
    ours.prefix("c", "Enter")
    ours.wait("HOST", "$" if ours.flag("uid") != "0" else "#")
    ours.run("clear; exec " + command.replace("inner", "inner-2"))
    for terminal in (theirs, ours):
        terminal.wait(STARTED[command.split()[0]])
    try:
        for keys, sign in steps:
            for terminal in (theirs, ours):
                for key in keys:
                    terminal.keys(key)
                    if key == "Escape":
                        terminal.wait("hello", gone="INSERT")
                terminal.wait(sign)
            wait_until(lambda: ours.screen().splitlines()[2:] == theirs.screen().splitlines(),
                       lambda: ours.screen() + theirs.screen())
    finally:
        for socket in coppice.cwd.glob("inner-*"):
            coppice.run("tmux", "-S", socket, "kill-server", status=None)


def test_a_burst_of_copies_starts_few_programs_and_the_last_one_wins(box):
    env = fake_program(box, "xclip", "echo >> $0.runs; cat")
    terminal = show(box, r"""echo ready; read; printf '\e]52;c;eA==\a%.0s' {1..500}
                             printf '\e]52;c;bGFzdA==\a'""", env=env)
    terminal.wait("ready")
    terminal.keys("Enter")
    wait_until(lambda: terminal.tmux("show-buffer", status=None) == "last")
    wait_until((box.folder / "xclip.got").exists)
    assert len((box.folder / "xclip.runs").read_text()) < 100
