"""The review screen and the dashboard's keys for a branch's work, in a real terminal."""

import os
import re
import signal

import pytest

from agent_rig import RULES, TOY, Pane, define_agent
from harness import PATIENCE, wait_until

NUMBERS = "".join(f"line number {n}\n" for n in range(1, 61))


@pytest.fixture
def project(coppice):
    checkout = coppice.checkout(files={"src/app/numbers": NUMBERS, "notes": "a b\n"})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", """echo added > added; git add added
        git commit -qm 'Add a file' -m 'And why.'
        sed -i -e 's/number 2$/numeral 2/' -e 's/ 50$/ fifty/' src/app/numbers
        echo 'a  b' > notes""")
    return checkout


def open_review(coppice, project, **options):
    terminal = coppice.terminal(cwd=project, **options)
    terminal.wait("▸ box")
    terminal.keys("d")
    terminal.wait("All work", "Files", "a accept", " 1 of ")
    return terminal


def search(terminal, text):
    terminal.keys("/", text, "Enter")


def test_the_first_screen_has_commits_files_and_the_diff_with_flags_first(coppice, project):
    coppice.sh("box", r"printf 'x\033[2J\342\200\213\r\n' > .envrc")
    commit = coppice.sh("box", "git rev-parse --short=7 HEAD").strip()
    lines = open_review(coppice, project).screen().splitlines()
    assert "\n".join(lines[1:23]) == f"""\
╭ box ─────────────────────────────╮╭ Files: 4 ────────────────────────────────╮
│  All work                        ││! A .envrc                             +1 │
│  Uncommitted work                ││  A added                              +1 │
│  {commit} Add a file              ││  M notes                           +1 -1 │
│                                  ││  src/app/                                │
│                                  ││    M numbers                       +2 -2 │
╰──────────────────────────────────╯╰──────────────────────────────────────────╯
╭ All work: .envrc ────────────────────────────────────────────────────────────╮
│ .envrc  new, CRLF                                                         +1 │
│ ! your shell runs it on entering the folder                                  │
│ ! invisible or bidirectional character (U+200B on line 1)                    │
│ @@ 1 of 1                                                                    │
│       1 +x^[[2J<U+200B>                                                      │
│                                                                              │
│ added  new                                                                +1 │
│ @@ 1 of 1                                                                    │
│       1 +added                                                               │
│                                                                              │
│ notes                                                                  +1 -1 │
│ @@ 1 of 1                                                                    │
│   1     -a b                                                                 │
╰ +5 -3 · 1 flagged ───────────────────────────────────────────────── 1 of 32 ─╯"""


def test_reading_side_by_side_with_search_context_and_commits(coppice, project):
    terminal = open_review(coppice, project, cols=140, rows=40)
    assert re.search(r"\x1b\[48;[\d;]+mnumeral\x1b", terminal.screen(styles=True))
    terminal.keys("s")
    wait_until(lambda: re.search(r"2 -line number 2 +│ +2 \+line numeral 2", terminal.screen()),
               terminal.screen)
    terminal.keys("w")
    terminal.wait("white space ignored", gone="a  b")
    search(terminal, "FIFTY")
    terminal.wait("No match")
    search(terminal, "fifty")
    terminal.wait("All work: src/app/numbers", gone="number 37")
    terminal.keys("e")
    terminal.wait("37  line number 37", "number 60", gone="number 36")
    terminal.keys("E", "[")
    terminal.wait("@@ 2 of 2")
    terminal.keys("[")
    terminal.wait("number 25")
    terminal.keys(".", ".")
    terminal.wait("And why.", "+added", gone="numeral")


def test_read_marks_last_until_a_file_changes_and_since_shows_only_the_new(coppice, project):
    terminal = open_review(coppice, project, cols=140, rows=40)
    terminal.keys("m", "m")
    terminal.wait("2 of 3 read", gone="+added")
    terminal.keys("q")
    coppice.sh("box", "echo later >> notes")
    terminal.keys("d")
    terminal.wait("1 of 3 read", "Since I last looked")
    terminal.keys("L")
    terminal.wait("Files: 1", "+later", " a  b", gone="numeral")


def test_picked_hunks_are_accepted_as_shown_and_flags_need_their_own_key(coppice, project):
    coppice.sh("box", "echo shown > .envrc")
    terminal = open_review(coppice, project, cols=140, rows=40)
    coppice.sh("box", "echo swapped > .envrc; sed -i s/fifty/swapped/ src/app/numbers")
    search(terminal, "fifty")
    terminal.keys("Space", "a")
    terminal.wait("Take 1 hunk from box")
    terminal.keys("Tab", "Tab", "Just fifty", "Enter")
    terminal.wait("Accepted 1 changed file onto main")
    assert (project / "src/app/numbers").read_text() == NUMBERS.replace(" 50", " fifty")
    assert coppice.git(project, "log", "-1", "--format=%s") == "Just fifty"

    terminal.keys("a")
    terminal.wait("Take all the work")
    terminal.keys("Right", "Right", "Enter")
    terminal.wait("Flagged changes", "your shell runs it")
    terminal.keys("Enter", "y", "q")
    terminal.wait("All work", gone="Flagged changes")
    assert not (project / ".envrc").exists()
    terminal.keys("a", "Enter")
    terminal.wait("Flagged changes")
    terminal.keys("!")
    terminal.wait("Accepted 4 changed files")
    assert (project / ".envrc").read_text() == "shown\n"


def test_what_is_on_screen_is_accepted_after_a_push_and_refused_after_a_rollback(coppice, project):
    coppice("checkpoint", "box", "before")
    terminal = open_review(coppice, project)
    (project / "mine").write_text("user\n")
    coppice.git(project, "add", "mine")
    coppice.git(project, "commit", "-qm", "Mine")
    coppice("push", "box")
    coppice.sh("box", "echo unseen >unseen")
    coppice("diff", "box")
    terminal.keys("a", "Enter")
    terminal.wait("Accepted 3 changed files")
    assert coppice.git(project, "ls-files").split() == ["added", "mine", "notes", "src/app/numbers"]
    terminal.keys("r")
    terminal.wait("unseen")
    coppice("rollback", "box", "before", "--yes")
    terminal.keys("a", "Enter")
    terminal.wait("rolled back after its work was shown")
    assert not (project / "unseen").exists()


def test_work_that_the_diff_leaves_out_is_named_above_it(coppice, project):
    coppice.sh("box", "git branch idea; git reset -q --hard HEAD~; truncate -s 40M model")
    terminal = coppice.terminal(cwd=project)
    terminal.wait("▸ box")
    terminal.keys("d")
    terminal.wait("model (40M)", "--large includes them", "git branch idea", "coppice fetch box")


def install_toy(coppice, script):
    define_agent(coppice, "toy", RULES)
    coppice.sh("box", "cat >/usr/local/bin/toy; chmod +x /usr/local/bin/toy", root=True,
               input=script)


def test_comments_go_to_no_shell_and_answer_no_question(coppice, project):
    install_toy(coppice, TOY)
    pane = Pane(coppice, "box", workdir="/home/agentuser/project")
    terminal = open_review(coppice, project)
    search(terminal, "numeral")
    terminal.keys("c", "touch ran", "Enter", "C")
    terminal.wait("No agent has run in box")

    def run(line, state):
        coppice("pane", "send", pane.id, line, "--enter")
        pane.becomes(state)

    def refused(meanwhile, said):
        terminal.keys("C")
        terminal.wait("Send the comments to", f"pane {pane.id}: toy")
        meanwhile()
        terminal.keys("Enter")
        terminal.wait(said)
        terminal.keys("Escape")
        terminal.wait("1 unsent", gone=said)

    run("toy -p", "working")
    refused(lambda: None, "takes no input")
    run("", "done")
    run("toy", "idle")
    refused(lambda: run("ask", "needs-you"), "is asking a question")
    # The guest's next regular report of the pane may be half a second away.
    until_gone = "while grep -qsx toy /proc/[0-9]*/comm; do :; done"
    refused(lambda: (pane.keys("C-c"), coppice.sh("box", until_gone)), "no agent is running")
    terminal.keys("C")
    terminal.wait("No agent is running. Resume one?", f"pane {pane.id}: toy")
    terminal.keys("Enter")
    pane.becomes("idle")
    terminal.keys("C")
    terminal.wait("Send the comments to")
    terminal.keys("Enter")
    pane.shows("got touch ran")
    assert coppice.sh("box", "ls; tail -1 ~/runs").split() == [
        "added", "notes", "src", "/home/agentuser/project", "--again"]


def test_comments_reach_an_agent_as_one_message(coppice, project):
    install_toy(coppice, "#!/bin/bash\nprintf '\\033[?2004htoy> '; cat >~/heard\n")
    agent = Pane(coppice, "box", "toy")
    agent.becomes("idle")
    pane = agent.id
    terminal = open_review(coppice, project, cols=140, rows=40)
    for sought, comment in ("numeral", "Why?"), ("fifty", "Digits, please"):
        search(terminal, sought)
        terminal.keys("c", comment, "Enter")
    terminal.keys("q")
    terminal.wait("Branches")
    terminal.keys("d")
    terminal.wait("└ Why?", "2 unsent comments")
    terminal.keys("C")
    terminal.wait(f"pane {pane}")
    server = coppice.json("server", "status")["pid"]
    os.kill(server, signal.SIGSTOP)
    try:
        terminal.keys("Enter")
        search(terminal, "line number 49")
        terminal.keys("c", "Meanwhile", "Enter")
        terminal.wait("└ Meanwhile")
    finally:
        os.kill(server, signal.SIGCONT)
    terminal.wait("Sent 2 comments", "└ Meanwhile", gone="└ Digits")
    wait_until(lambda: coppice.sh("box", "cat ~/heard") == (
        "\x1b[200~Review comments on your work:\n\nsrc/app/numbers:2\n> line numeral 2\nWhy?\n\n"
        "src/app/numbers:50\n> line number fifty\nDigits, please\x1b[201~\n"),
        lambda: repr(coppice.sh("box", "cat ~/heard")))


def test_the_dashboard_follows_the_work_and_manages_the_branch(coppice, project):
    terminal = coppice.terminal(cwd=project, cols=140, rows=40)
    terminal.wait("+4 -3")
    coppice.sh("box", "seq 6 > more; sha1sum /usr/bin/git")
    terminal.wait("+10 -3", patience=60 + PATIENCE)
    terminal.keys("c", "good", "Enter")
    terminal.wait("Took the checkpoint good")
    coppice.sh("box", "rm more; sudo touch /etc/extra")
    terminal.keys("D")
    terminal.wait("/etc/extra")
    terminal.keys("q", "C")
    terminal.wait("Roll back to")
    terminal.keys("Enter")
    terminal.wait("return all its files to good", "Add a file")
    terminal.keys("y")
    terminal.wait("Rolled back box")
    terminal.keys("B", "Enter")
    terminal.wait("Created box-2", "▸ box-2")
    terminal.keys("R", "twin", "Enter")
    terminal.wait("▸ twin")
    terminal.keys("d")
    terminal.wait("All work", "more")
    terminal.keys("=", "Enter")
    terminal.wait("Against box", "No changes.")
    terminal.keys("q", "p")
    terminal.wait("paused")
    terminal.keys("x")
    terminal.wait("Destroy twin", "Add a file", "dirty      more")
    terminal.keys("y")
    terminal.wait("Destroyed twin")
    terminal.keys("A")
    terminal.wait("Saved work")
    terminal.keys("twin", "Enter")
    terminal.wait("All work", "+6")


def test_a_checkout_whose_name_is_not_utf8_is_reviewed_like_any_other(coppice):
    project = coppice.checkout("caf\udce9", files={"notes": "a b\n"})
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.sh("box", "echo needle >>notes; git commit -qam More")
    assert "notes" in coppice("diff", "box", "--stat", "--repo", project.name).stdout
    terminal = open_review(coppice, project)
    search(terminal, "needle")
    terminal.keys("c", "Why?", "Enter")
    terminal.wait("└ Why?")
    terminal.keys("a", "Enter")
    terminal.wait("Accepted 1 changed file")
    assert (project / "notes").read_text() == "a b\nneedle\n"
