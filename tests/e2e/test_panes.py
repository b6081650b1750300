"""Panes from the command line, with no dashboard."""

import os
import signal
from pathlib import Path

import pytest

from harness import is_alive, wait_until


def new_pane(coppice, *command, size="40x6"):
    return coppice("pane", "new", "box", "--size", size, "--", *command).stdout.strip()


def shows(coppice, pane, text):
    def capture():
        return coppice("pane", "capture", pane, status=None).stdout
    wait_until(lambda: text in capture(), capture)


def described(coppice, pane):
    return next(item for item in coppice.json("pane", "list") if item["id"] == int(pane))


@pytest.mark.both_users
def test_a_pane_keeps_its_output_and_status_and_can_be_restarted(box):
    pane = new_pane(box, "sh", "-c", "seq 8; echo $TERM; echo x >> runs; exit 3")
    box("pane", "wait", pane, status=3)
    assert box("pane", "capture", pane).stdout == "5\n6\n7\n8\nxterm-256color\n\n"
    assert box("pane", "capture", pane, "--history").stdout.startswith("1\n2\n3\n")
    assert (described(box, pane)["status"], described(box, pane)["exit_status"]) == ("exited", 3)
    assert "nothing is running" in box.fails("pane", "send", pane, "x")
    box("pane", "restart", pane)
    box("pane", "wait", pane, status=3)
    assert box.sh("box", "cat runs") == "x\nx\n"


def test_text_and_keys_are_typed_and_kill_hangs_up(box):
    pane = new_pane(box)
    box("pane", "send", pane, "echo $((6 * 7)); sleep 999\n")
    shows(box, pane, "\n42\n")
    wait_until(lambda: described(box, pane)["command"] == "sleep")
    box("pane", "send", pane, "--key", "Ctrl+c")
    wait_until(lambda: described(box, pane)["command"] == "bash")
    box("pane", "send", pane, "sleep 888", "--enter")
    wait_until(lambda: described(box, pane)["command"] == "sleep")
    process = described(box, pane)["pid"]
    box("pane", "kill", pane)
    wait_until(lambda: "sleep" not in box.sh("box", "ps -eo comm") and not is_alive(process))
    assert "there is no pane" in box.fails("pane", "capture", pane)


def test_history_has_ten_thousand_lines_unless_configured(box):
    for setting, kept in (("", 10000), ("history-lines: 50", 50)):
        (box.config / "config.yaml").write_text(setting)
        pane = new_pane(box, "seq", "20000")
        box("pane", "wait", pane)
        lines = box("pane", "capture", pane, "--history").stdout.splitlines()
        assert (len(lines), lines[-2]) == (kept + 6, "20000")


def test_a_pane_process_is_confined_and_if_killed_restarts_on_the_same_shell(box):
    pane = new_pane(box)
    box("pane", "send", pane, "kept=yes; echo set-$kept\n")
    shows(box, pane, "set-yes")
    pid = described(box, pane)["pid"]
    status = Path(f"/proc/{pid}/status").read_text()
    assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: described(box, pane)["pid"] not in (pid, None))
    box("pane", "send", pane, "echo still-$kept\n")
    shows(box, pane, "still-yes")


def test_a_program_redraws_for_a_new_pane_process_at_the_same_size(box):
    pane = new_pane(box, "bash", "-c", """trap 'echo "drawn at $(stty size)"' WINCH; echo ready
                                          while :; do read -t 1; done""")
    shows(box, pane, "ready")
    os.kill(described(box, pane)["pid"], signal.SIGKILL)
    shows(box, pane, "drawn at 6 40")


def test_a_pane_outlives_the_server_with_its_screen_and_its_status(box):
    pane = new_pane(box, "sh", "-c", "echo before; read x; echo after $x; exit 4")
    shows(box, pane, "before")
    box.kill_server()
    box("pane", "send", pane, "it\n")
    box("pane", "wait", pane, status=4)
    assert box("pane", "capture", pane).stdout.startswith("before\nit\nafter it\n")


def test_queries_get_their_answers_in_order_with_nobody_attached(box):
    pane = new_pane(box, "bash", "-c", r"""
        stty raw -echo; printf '\e[3;5H\e]11;?\a\e[6n\e[?2026$p\e]52;c;?\a\e]10;?\a\e[5n'
        read -rd n answers; printf %s "$answers" > answers""")
    box("pane", "wait", pane)
    assert box.sh("box", "cat answers").replace("\033\\", "\a") == (
        "\033]11;rgb:0000/0000/0000\a\033[3;5R\033[?2026;2$y\033]10;rgb:e5e5/e5e5/e5e5\a\033[0")


def test_text_after_hostile_output_still_shows_in_bounded_memory(box):
    pane = new_pane(box, "bash", "-c", r"""
        printf '\e[5b'; echo a
        printf '\e[%sm' "$(printf '1;%.0s' {1..100})"; echo b
        printf '\e[123456789012345678901234567890A\e[3Hc\n\xff\xc3(\xed\xa0\x80\rd\e[K\n'
        printf '\e]0;'; head -c 100M /dev/zero | tr '\0' x; printf '\a\e[2J\e[Hthe end'""",
                    size="40x8")
    pid = described(box, pane)["pid"]
    box("pane", "wait", pane)
    lines = box("pane", "capture", pane, "--history").stdout.split()
    assert lines[-2:] == ["the", "end"] and described(box, pane)["pid"] == pid
    peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
    assert peak < 64 << 10 or "ASAN_OPTIONS" in box.env


def test_a_wide_character_fits_no_one_column_pane_and_harms_nothing(box):
    pane = new_pane(box, "printf", "世界ok", size="1x6")
    box("pane", "wait", pane)
    assert box("pane", "capture", pane).stdout.split()[-2:] == ["o", "k"]


def test_text_from_stdin_arrives_byte_for_byte(box):
    pane = new_pane(box, "sh", "-c", "stty raw -echo; echo ready; head -c 4 | od -An -tx1")
    shows(box, pane, "ready")
    box("pane", "send", pane, input=b"a\0\xffb")
    shows(box, pane, "61 00 ff 62")


def test_waiting_for_a_command_that_a_stop_ended_fails(box):
    pane = new_pane(box, "sleep", "1000")
    box("stop", "box")
    box("start", "box")
    assert "lost when its branch stopped" in box.fails("pane", "wait", pane)


def test_a_damaged_layout_is_moved_aside_and_a_newer_one_is_left_alone(box):
    layout = box.data / "layout.json"
    box("server", "stop")
    layout.write_text('{"version": 99}')
    assert "newer Coppice" in box.fails("list")
    layout.write_text("")
    assert box("list", "-q").stdout == "box\n"
    assert layout.with_suffix(".json.damaged").exists()
