"""The history that a pane keeps on disk."""

import os
import signal
import stat

import pytest

from harness import is_alive, wait_until
from test_panes import described, new_pane, shows


def stored(coppice, pane):
    return coppice.data / "pane-history" / pane


def history(coppice, pane):
    return coppice("pane", "capture", pane, "--history").stdout.split()


def wait_until_saved(coppice, pane, text):
    wait_until(lambda: text in stored(coppice, pane).read_bytes())
    history(coppice, pane)  # the process answers once it has finished that save


def replace_process(coppice, pane, number=signal.SIGKILL):
    pid = described(coppice, pane)["pid"]
    os.kill(pid, number)
    wait_until(lambda: described(coppice, pane)["pid"] not in (pid, None))


def test_history_survives_its_process_and_a_reboot_and_goes_with_the_pane(box):
    pane = new_pane(box)
    box("pane", "send", pane, "seq 1000 1300; echo first-$?\n")
    wait_until_saved(box, pane, b"first-0")
    assert stat.S_IMODE(stored(box, pane).stat().st_mode) == 0o600
    replace_process(box, pane)
    box("pane", "send", pane, "echo second-$?\n")
    shows(box, pane, "second-0")

    pid = described(box, pane)["pid"]
    box("stop", "box")
    box("server", "stop")
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not is_alive(pid))
    box("start", "box")
    wait_until(lambda: described(box, pane)["status"] == "running")
    box("pane", "send", pane, "echo third-$?\n")
    shows(box, pane, "third-0")
    wanted = [*map(str, range(1001, 1300)), "first-0", "second-0", "third-0"]
    assert [word for word in history(box, pane) if word in wanted] == wanted
    box("pane", "kill", pane)
    wait_until(lambda: not stored(box, pane).exists())


def test_nothing_is_stored_if_the_user_says_so(box):
    (box.config / "config.yaml").write_text("save-history: false\n")
    pane = new_pane(box, "echo", "private")
    box("pane", "wait", pane)
    replace_process(box, pane, signal.SIGTERM)
    assert history(box, pane) == [] and not stored(box, pane).exists()


@pytest.mark.full
def test_a_damaged_file_is_replaced_and_a_newer_one_is_left_alone(box):
    pane = new_pane(box, "echo", "words")
    box("pane", "wait", pane)
    wait_until_saved(box, pane, b"words")
    whole = stored(box, pane).read_bytes()
    for content, kept in ((whole.replace(b"words", b"\033[6n\a"), False),
                          (whole[:8] + b"\2" + whole[9:], True)):
        stored(box, pane).write_bytes(content)
        replace_process(box, pane)
        assert history(box, pane) == []
        box("pane", "restart", pane)
        box("pane", "wait", pane)
        assert history(box, pane) == ["words"]
        assert (stored(box, pane).read_bytes() == content) == kept
    assert "is from a newer Coppice" in (box.home / "state/server.log").read_text()
