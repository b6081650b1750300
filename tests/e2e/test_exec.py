"""Commands and shells in a branch."""

import os
import signal
import subprocess

import pytest

from harness import PATIENCE, wait_until


@pytest.mark.both_users
def test_exec_keeps_the_streams_apart_and_the_exit_status(box):
    done = box("exec", "box", "--", "sh", "-c", "cat; echo err >&2; exit 7", input="in", status=7)
    assert (done.stdout, done.stderr) == ("in", "err\n")
    assert box("exec", "box", "--", "sh", "-c", "kill -9 $$", status=137).stdout == ""
    assert "nosuch" in box.fails("exec", "box", "--", "nosuch", status=127)


def test_exec_carries_far_more_bytes_than_a_window_both_ways(box):
    data = os.urandom(20 << 20)
    assert box("exec", "box", "--", "cat", input=data).stdout == data


def test_arguments_arrive_byte_for_byte(box):
    args = ["", "a b", "$(x)", "--help", "\n", os.fsdecode(b"\xff")]
    done = box("exec", "box", "--", "printf", "%s|", *args, input=b"")
    assert done.stdout == b"|a b|$(x)|--help|\n|\xff|"


def test_exec_runs_as_agentuser_or_root_in_the_folder_asked_for(box):
    assert box.sh("box", "id -un; id -u; pwd") == "agentuser\n1000\n/home/agentuser\n"
    assert box("exec", "box", "--root", "--workdir", "/etc", "-e", "A=b", "--",
               "sh", "-c", "id -u; pwd; echo $A").stdout == "0\n/etc\nb\n"
    assert "cannot enter /nowhere" in box.fails(
        "exec", "box", "--workdir", "/nowhere", "--", "true")


def test_exec_returns_although_a_background_process_keeps_its_output_open(box):
    assert box.sh("box", "sleep 1000 & echo started") == "started\n"
    assert box.sh("box", "exec > >(sleep .5; cat); echo late") == "late\n"


def test_a_reader_that_stalls_holds_up_no_other_command(box):
    stalled = box.spawn("exec", "box", "--", "yes")
    stalled.stdout.read(1)
    assert box.sh("box", "echo alive") == "alive\n"
    stalled.kill()
    stalled.communicate()
    wait_until(lambda: "yes" not in box.sh("box", "ps -eo comm"), "the hang-up")


def test_an_interrupt_reaches_the_command(box):
    running = box.spawn("exec", "box", "--", "bash", "-c",
                        "trap 'echo caught; exit 3' INT; echo up; read", stdin=subprocess.PIPE)
    assert running.stdout.readline() == "up\n"
    running.send_signal(signal.SIGINT)
    assert running.stdout.readline() == "caught\n"
    running.communicate()
    assert running.returncode == 3


def test_shell_is_a_terminal_of_the_right_size_and_starts_a_stopped_branch(box):
    box("stop", "box")
    assert "coppice start box" in box.fails("exec", "box", "--", "true")
    terminal = box.terminal("shell", "box", cols=91, rows=17)
    terminal.wait("agentuser@box")
    terminal.keys("stty size", "Enter")
    terminal.wait("17 91")
    terminal.resize(70, 20)
    terminal.keys("until [ \"$(stty size)\" = '20 70' ]; do sleep .1; done; exit 5", "Enter")
    terminal.wait("[ended 5]")


def test_branch_opens_a_shell_only_at_a_terminal(coppice):
    coppice.terminal("branch", "one", "--airgap").wait("agentuser@one")
    coppice.terminal("branch", "two", "--airgap", "--no-shell").wait("Created two", "[ended 0]")


def test_an_interrupt_overtakes_input_that_the_command_is_not_reading(box):
    with open("/dev/zero") as endless:
        running = box.spawn("exec", "box", "--", "sh", "-c", "head -c 2M >/dev/null; echo up; "
                            "exec sleep 1000", stdin=endless)
    assert running.stdout.readline() == "up\n"
    running.send_signal(signal.SIGINT)
    running.communicate(timeout=PATIENCE)
    assert running.returncode == 130


def test_a_templates_files_can_be_linked_renamed_and_removed_as_dpkg_does(box):
    assert box.sh("box", """cd /etc
        ln issue issue.old; echo new > issue.new; mv issue.new issue; rm issue.old
        ln fstab first; mv first second; cmp fstab second; rm fstab second
        [ $(stat -c %h /usr/bin/perlbug) = 2 ]; chmod 700 /usr/bin/perlbug
        rm /usr/bin/perlbug; mkdir empty; rmdir empty; cat issue""", root=True) == "new\n"
