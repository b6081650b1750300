"""The dashboard's screens, in a real terminal."""

import os
import re
import signal

import pytest

from harness import PROGRAM, Terminal, wait_until, youngest_child


def assert_framed(screen, cols, rows, corners="╮│╯"):
    """Every row between the two bars ends in a frame, in the last column."""
    lines = screen.splitlines()
    assert len(lines) == rows
    assert all(len(line) == cols and line[-1] in corners for line in lines[1:-1]), screen


def test_the_empty_dashboard_teaches_the_first_step(coppice):
    screen = coppice.terminal().wait("Getting started")
    assert [line[21:-1].rstrip() for line in screen.splitlines()[6:16]] == """\
  A branch is a disposable Linux workstation for one
  agent. It has root and a copy of your git checkout,
  but none of your credentials.

  Enter  start an agent, in a branch of its own
      d  later: review what it changed, and accept it

      N  give one prompt to several, and compare
      n  make a branch with only a shell
      ?  list all keys""".splitlines()
    assert re.search(r"tpl-minimal +\d\d\dM", screen) and "└ tpl-dev" in screen
    assert_framed(screen, 80, 24)


def test_the_dashboard_is_whole_at_every_size(coppice):
    coppice("branch", "box", "--airgap")
    coppice("pane", "new", "box", "--", "sh", "-c", "while sleep .1; do echo tick-$((n+=1)); done")
    terminal = coppice.terminal()
    for cols, rows in ((300, 80), (5, 3), (1, 1), (45, 12), (200, 50), (80, 24)):
        terminal.resize(cols, rows)
        if cols >= 80:
            wait_until(lambda: len(terminal.screen().splitlines()[-2]) == cols, terminal.screen)
            screen = terminal.wait("box", "CPU", " cpu ", " mem ", "Network", "airgap", "tick-")
            assert_framed(screen, cols, rows)
    seen = max(map(int, re.findall(r"tick-(\d+)", terminal.screen())))
    wait_until(lambda: max(map(int, re.findall(r"tick-(\d+)", terminal.screen()))) > seen)


@pytest.mark.parametrize("env", [{"TERM": "vt100"}, {"NO_COLOR": "1"}])
def test_without_utf8_or_colour_it_is_plain_ascii_with_a_visible_cursor_row(coppice, env):
    coppice("branch", "box", "--airgap")
    terminal = coppice.terminal(env={"LANG": "C", **env})
    screen = terminal.wait("> box", "* running", " mem ")
    assert screen.isascii() and "?" not in screen.replace("? help", "")
    assert_framed(screen, 80, 24, "+|")
    styled = terminal.screen(styles=True)
    assert not re.search(r"[\[;](3[0-8]|4[0-8]|9[0-7])[;m]", styled)
    assert re.search(r"[\[;]7m.*box", styled)


def test_the_new_branch_dialog_sets_the_network_and_explains_a_bad_name(coppice):
    terminal = coppice.terminal(cwd=coppice.checkout())
    terminal.keys("n")
    terminal.wait("New branch", "project-1")
    terminal.keys("no+good", "Enter")
    terminal.wait("not a valid branch name", "letters, digits and hyphens")
    terminal.keys("Escape")
    terminal.wait(gone="not a valid")
    terminal.keys("n", "Tab", "Tab")
    for _ in range(5):
        shown = re.search("‹.*›", terminal.wait("‹"))[0]
        if "airgap" in shown:
            break
        terminal.keys("Right")
        terminal.wait(gone=shown)
    terminal.keys("Tab", "Right", "Enter")
    terminal.wait("project-1 is ready")
    made = coppice.branches()["project-1"]
    assert (made["network"], made["repos"]) == ("airgap", [])


def test_filter_stop_and_start(coppice):
    for name in ("alpha", "beta"):
        coppice("branch", name, "--airgap")
    terminal = coppice.terminal()
    terminal.keys("/", "bt", "Enter")
    terminal.wait("▸ beta", gone="alpha")
    terminal.keys("s")
    terminal.wait("Shut beta down?")
    terminal.keys("y")
    terminal.wait("○ stopped")
    assert coppice("list", "-q", "--status", "running").stdout == "alpha\n"
    terminal.keys("Enter")
    terminal.wait("agentuser@beta")


def test_keys_answer_while_a_job_runs_and_the_jobs_view_cancels_it(coppice):
    terminal = coppice.terminal()
    slow = coppice.spawn("branch", "slow", "--airgap", "--cpu", "0.01")
    terminal.wait("slow", "creating")
    terminal.keys("?")
    terminal.wait("Keys", "open a shell")
    terminal.keys("q", "J")
    terminal.wait("Jobs", "running", "branch slow")
    terminal.keys("x")
    terminal.wait("cancelled")
    assert "cancelled" in slow.communicate()[1]
    terminal.keys("Enter")
    terminal.wait("== Starting", "error: it was cancelled")


def test_the_palette_finds_an_action_shows_its_key_and_runs_it(coppice):
    terminal = coppice.terminal()
    terminal.keys(":", "mkbr")
    assert re.search(r"new: make a branch +n ", terminal.wait("mkbr", gone="filter:"))
    terminal.keys("Enter")
    terminal.wait("New branch")


def test_themes_and_keymaps_reload_live_and_a_broken_one_changes_nothing(coppice):
    terminal = coppice.terminal()
    terminal.wait("n branch")
    for folder in ("themes", "keymaps"):
        (coppice.config / folder).mkdir()
    (coppice.config / "config.yaml").write_text("theme: mine\nkeymap: mine\n")
    (coppice.config / "themes/mine.yaml").write_text("extends: light\nroles:\n  key: '#010203'\n")
    keymap = coppice.config / "keymaps/mine.yaml"
    keymap.write_text("extends: default\ndashboard:\n  +: new\n")
    terminal.keys("C-r")
    terminal.wait("+  make a branch")
    assert "38;2;1;2;3m" in terminal.screen(styles=True)
    keymap.write_text("extends: default\ndashboard:\n  +: nwe\n")
    terminal.keys("C-r")
    wait_until(lambda: "mine.yaml:3:" in re.sub(r"[│\s]+", "", "".join(
        line[8:72] for line in terminal.screen().splitlines())), terminal.screen)
    terminal.keys("x", "+")
    terminal.wait("New branch")


@pytest.mark.parametrize("theme, keymap", [
    ("light", "tmux"), ("high-contrast", "vim"), ("monochrome", "default"),
    ("terminal", "default")])
def test_the_built_in_settings_load(coppice, theme, keymap):
    (coppice.config / "config.yaml").write_text(f"theme: {theme}\nkeymap: {keymap}\n")
    terminal = coppice.terminal()
    terminal.wait("Getting started", gone="did not work")
    terminal.keys("C-b" if keymap == "tmux" else "C-]")
    terminal.wait("After the prefix", "v split-right" if keymap == "vim" else "% split-right")


@pytest.mark.parametrize("how", ["q", "TERM", "KILL", "KILL the child", "SEGV the child"])
def test_the_terminal_is_restored_however_the_program_ends(coppice, how):
    script = 'before=$(stty -g); "$0"; until [ "$(stty -g)" = "$before" ]; do sleep .1; done'
    terminal = Terminal(coppice, ["sh", "-c", script, PROGRAM],
                        env={"ASAN_OPTIONS": "handle_segv=0"})
    coppice.terminals.append(terminal)
    terminal.wait("Getting started")
    assert terminal.flag("alternate_on") == terminal.flag("mouse_any_flag") == "1"
    pid = terminal.pid()
    for _ in range(1 + ("child" in how)):
        pid = youngest_child(pid)
    if how == "q":
        terminal.keys("q")
    else:
        os.kill(pid, signal.Signals["SIG" + how.split()[0]])
    terminal.wait("[ended 0]")
    flags = [terminal.flag(name) for name in
             ("alternate_on", "mouse_any_flag", "cursor_flag", "wrap_flag")]
    assert flags == ["0", "0", "1", "1"]
