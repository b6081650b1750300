"""What programs and the user's terminal tell each other, through panes and through `shell`."""

import os
import signal
import subprocess
import time

import pytest

from harness import BUILD, wait_until
from picture import cells
from test_fidelity import listen, receives, show

PIXELS = r"""perl -e 'ioctl STDIN, 0x5413, $s = "x" x 8; @s = unpack "S4", $s;
                      print "cell ", $s[2] / $s[1], "x", $s[3] / $s[0], "\n"'"""
COUNT_SIZES = r"""perl -e '$| = 1; $SIG{WINCH} = sub { $n++; print "$n: ", `stty size` };
                           print "counting\n"; sleep 9 while 1'"""


def test_a_change_of_scheme_reaches_every_pane_that_asked(box):
    terminal = listen(box, r"\e[?2031h")
    hidden = box("pane", "new", "box", "--", "bash", "-c", r"""
        stty raw -echo; printf '\e[?2031hready'; read -rd n; printf '\e]11;?\a\e]4;1;?\a\e[5n'
        read -rd n answer; echo "${answer//[$'\e\a']/}" """).stdout.strip()
    wait_until(lambda: "ready" in box("pane", "capture", hidden).stdout)
    sent = terminal.record()
    terminal.type("\033[?997;2n")
    wait_until(lambda: b"\033]11;?" in sent())
    terminal.type("\033]4;1;rgb:aa/00/00\a\033]11;rgb:fa/fa/fa\a")
    receives(box, "\033[?997;2n")
    box("pane", "wait", hidden)
    assert "11;rgb:fafa/fafa/fafa]4;1;rgb:aaaa/0000/0000" in box("pane", "capture", hidden).stdout


def test_a_programs_colours_and_keypad_last_while_its_pane_is_in_front(box):
    terminal = listen(box, r"\e]11;#102030\a\e]12;#ff8000\a\e]4;1;#010203\a\e=\e[31m")
    assert {38: (1, 2, 3), 48: (16, 32, 48)} in [
        style for _, row, _, style in cells(terminal.screen(styles=True)) if row == 2]
    wait_until(lambda: terminal.flag("keypad_flag") == "1")
    terminal.keys("KP+", "KPEnter")
    receives(box, "\033Ok\033OM")
    sent = terminal.record()
    terminal.prefix("1")
    terminal.wait("Branches")
    terminal.prefix("2")
    terminal.wait(gone="Branches")
    terminal.prefix("d")
    terminal.wait("[ended 0]")
    wait_until(lambda: sent().count(b"\033]112") == 2)
    assert sent().count(b"\033]12;#ff8000") == 1 and terminal.flag("keypad_flag") == "0"


def test_a_program_learns_the_size_of_a_cell(box):
    terminal = show(box, PIXELS + r"""
        stty -icanon -echo; printf '\e[16t'; read -rd t answer; echo "${answer:2}" """)
    width, height = terminal.flag("window_cell_width"), terminal.flag("window_cell_height")
    terminal.wait(f"cell {width}x{height}", f"6;{height};{width}")


@pytest.mark.parametrize("command", ["attach", "shell"])
def test_a_drag_gives_a_program_few_sizes_and_the_last(box, command):
    terminal = box.terminal(command, "box")
    terminal.wait("$")
    terminal.run(" ".join(COUNT_SIZES.split()))
    terminal.wait("counting\n")
    device, began = terminal.flag("pane_tty"), time.monotonic()
    subprocess.run(["sh", "-c", 'for n in $(seq 79 -1 40); do stty cols $n; sleep .01; done <"$0"',
                    device], check=True)
    most = 2 + (time.monotonic() - began) * 10
    last = next(line for line in terminal.wait(" 40\n").splitlines() if line.endswith(" 40"))
    assert int(last.split(":")[0]) <= most


def test_bindings_work_on_other_layouts_and_text_stays_text(box):
    terminal = listen(box)
    terminal.type("вх\033[27;5;1089~")
    receives(box, "вх\003")
    sent = terminal.record()
    terminal.type("\033[?5u\0")
    wait_until(lambda: b"\033[=29u" in sent())
    terminal.type("\033[1076::100;;1076u")  # a phonetic layout has д on D
    terminal.wait("[ended 0]")
    terminal = box.terminal()
    terminal.wait("Branches")
    terminal.type("й")
    terminal.wait("[ended 0]")


@pytest.mark.parametrize("ending", [
    "exit", signal.SIGKILL, *(pytest.param(way, marks=pytest.mark.full) for way in (
        signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, "stop", "server"))])
def test_shell_leaves_no_mode_on(box, ending):
    flags = "alternate_on mouse_all_flag keypad_flag keypad_cursor_flag insert_flag".split()
    terminal = box.terminal("shell", "box")
    terminal.wait("$")
    terminal.run(r"printf '\e[?1049h\e[?1003;1h\e=\e[4h\e[?25l'; read; exit")
    wait_until(lambda: terminal.flag("cursor_flag") == "0")
    assert [terminal.flag(name) for name in flags] == ["1"] * len(flags)
    if ending == "exit":
        terminal.keys("Enter")
    elif ending == "stop":
        box("stop", "box")
    elif ending == "server":
        box.kill_server()
    else:
        os.kill(terminal.pid(), ending)
    wait_until(lambda: [terminal.flag(name) for name in flags] == ["0"] * len(flags))
    assert terminal.flag("cursor_flag") == "1"
    wait_until(lambda: " icanon" in box.run("stty", "-a", "-F", terminal.flag("pane_tty")).stdout)


@pytest.fixture
def display(box):
    """The environment for an X server of the test's own."""
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"],
                              env=box.env, stdout=subprocess.PIPE, text=True)
    yield {"DISPLAY": ":" + server.stdout.readline().strip()}
    server.terminate()
    server.communicate()


@pytest.mark.full
def test_a_real_xterm_with_a_russian_layout(box, display):
    def press(*codes):
        box.run("xdotool", "mousemove", "20", "20", "key", *codes, env=display)
    box.run("setxkbmap", "ru,us", env=display)
    pane = box("pane", "new", "box", "--size", "33x3", "--", "bash", "-c", r"""
        until [ "$(stty size)" != '3 33' ]; do sleep .02; done; """ + PIXELS + r"""
        stty raw -echo; printf '\e=ready'; head -c 2 >/dev/null; printf '\e]11;?\a\e]4;1;?\a'
        cat > got""").stdout.strip()
    xterm = subprocess.Popen(
        ["xterm", "-fn", "fixed", "-bg", "#fdf6e3", "-xrm", "*color1: #aa0011",
         "-e", f"{BUILD}/coppice", "attach", "box"], env={**box.env, **display})
    wait_until(lambda: "ready" in box("pane", "capture", pane).stdout)
    assert "cell 6x13" in box("pane", "capture", pane).stdout
    key_d, key_c, keypad_plus, num_lock = "40", "54", "86", "77"
    press(key_d)
    answers = "\033]11;rgb:fdfd/f6f6/e3e3\a\033]4;1;rgb:aaaa/0000/1111\a"
    receives(box, answers)
    press(key_d, f"ctrl+{key_c}", keypad_plus, num_lock, keypad_plus)
    receives(box, answers + "в\003\033Ok+")
    press("ctrl+space", key_d)
    assert xterm.wait(60) == 0
