"""The trash: undoing a destroy or a rollback, and what ends that chance."""

import json
import os
import socket
from datetime import datetime

import pytest

from audit import audit
from harness import wait_until
from template_rig import images, template, tool

DAY = 86400
# Work that no capture of the repository has, and a command that shows all of it.
BEYOND_GIT = """
    git config user.name Agent; echo '*.log' >>.git/info/exclude; echo ignored >run.log
    git worktree add -q --detach ~/.trees/a
    (cd ~/.trees/a; echo tree >f; git add f; git commit -qm w)
    echo x >b; git add b; git commit -qm b; git checkout -qb up; echo up >README; git commit -qam up
    git checkout -q main; echo mine >README; git commit -qam mine; echo aside >>b
    git rebase --autostash up >/dev/null 2>&1 || true
    git init -q ~/tool; echo begun >~/tool/main.py; echo scratch >/tmp/note
    echo system | sudo tee /etc/setting; sudo rm /usr/bin/nano"""
SHOW = """cat run.log ~/tool/main.py /tmp/note /etc/setting; git -C ~/.trees/a show HEAD:f
    git show $(cat .git/rebase-merge/autostash):b; type -p nano || echo removed"""
SHOWN = ["ignored", "begun", "scratch", "system", "tree", "x", "aside", "removed"]


def kept(coppice):
    """What can be restored, by name, newest first."""
    return {row["name"]: row for row in coppice.json("list", "--saved") if row["restorable"]}


def days_left(row):
    until, saved = (datetime.fromisoformat(row[key]) for key in ("restorable_until", "saved"))
    return round((until - saved).total_seconds() / DAY)


def configure(coppice, text):
    (coppice.config / "config.yaml").write_text(text + "\n")


def age_trash(coppice, seconds):
    coppice("server", "stop")
    for path in coppice.data.glob("branches/*.json"):
        record = json.loads(path.read_text())
        if "trashed" in record:
            record["trashed"]["time"] -= seconds
            path.write_text(json.dumps(record))


def destroy_with(coppice, name, megabytes):
    """Makes a branch of about that size and destroys it. Returns what destroy said."""
    coppice("branch", name, "--airgap")
    coppice.sh(name, f"head -c {megabytes}M /dev/zero >big")
    return coppice("destroy", name).stderr


@pytest.mark.both_users
def test_a_destroyed_branch_comes_back_whole(coppice):
    project = coppice.checkout()
    coppice("branch", "box", "--allow", "web.example.test", "--memory", "1G", cwd=project)
    coppice("checkpoint", "box", "clean")
    coppice("fetch", "box")
    coppice.sh("box", BEYOND_GIT)
    before, rules = coppice.branches()["box"], coppice.json("net", "rules", "box")
    assert "`coppice restore box` undoes this" in coppice("destroy", "box").stderr
    assert not coppice.branches() and not coppice.git(project, "remote")
    coppice("server", "stop")
    row = kept(coppice)["box"]
    assert (row["cause"], row["host"], days_left(row)) == ("destroy", before["host"], 7)

    after = coppice.json("restore", "box")
    assert after["status"] == "running"
    for field in "id", "created", "parent", "runtime", "host", "network", "limits", "repos":
        assert after[field] == before[field]
    assert coppice.sh("box", SHOW).split() == SHOWN
    assert coppice.json("net", "rules", "box") == rules and not coppice.json("list", "--saved")
    assert coppice.git(project, "log", "--format=%s", "box/main") == "Start"
    coppice.git(project, "fetch", "-q", "box")
    assert coppice.git(project, "show", "box/up:README") == "up"

    said = coppice("rollback", "box", "clean").stderr
    assert coppice.sh("box", "ls ~; type -p nano").split() == ["project", "/usr/bin/nano"]
    [(name, row)] = kept(coppice).items()
    assert f"`coppice restore {name}`" in said and row["cause"] == "rollback"
    assert f"coppice restore {name}" in coppice.fails("restore", "box")
    coppice("restore", "box", "--as", "undone")
    assert coppice.sh("undone", "hostname;" + SHOW).split() == ["undone", *SHOWN]
    assert not coppice("diff", "box").stdout and "+x" in coppice("diff", "undone").stdout
    coppice("destroy", "box", "undone", "--purge", "--force")
    wait_until(lambda: not coppice.stored("machines"), "the files to go")


def test_every_commit_that_was_finished_before_the_destroy_is_saved(coppice, project):
    writer = coppice.spawn("exec", "box", "--", "bash", "-c", """trap "" TERM HUP PIPE
        for ((i = 1; i < 9999; i++)); do echo $i >n; git add n; git commit -qm $i && echo $i
        done""")
    assert writer.stdout.readline() == "1\n"
    coppice("destroy", "box")
    finished = int(["1", *writer.stdout.read().split()][-1])
    writer.communicate()
    coppice("fetch", "box")
    assert int(coppice.git(project, "show", "box/main:n")) >= finished


def test_a_destroy_that_refuses_leaves_the_processes_running_locally(coppice, project):
    coppice.sh("box", "rm -rf .git; echo only >copy; sleep 1000 &>/dev/null &")
    assert "cannot save the work" in coppice.fails("destroy", "box")
    assert coppice.sh("box", "pgrep -c sleep") == "1\n"
    coppice("destroy", "box", "--force")
    coppice("restore", "box")
    assert coppice.sh("box", "cat copy; touch /tmp/note") == "only\n"
    coppice("restart", "box")
    assert "note" not in coppice.sh("box", "ls /tmp")


def test_branches_that_had_one_name_are_told_apart_locally(coppice):
    project = coppice.checkout()
    for turn in "first", "second", "third":
        coppice("branch", "box", "--airgap", cwd=project)
        coppice.sh("box", f"echo {turn} >turn; git add turn; git commit -qm {turn}")
        coppice("fetch", "box")
        if turn != "third":
            coppice("destroy", "box")
    second, first = kept(coppice)
    assert "+first" in coppice("diff", first).stdout
    assert "already exists" in coppice.fails("restore", first, "--as", "box")
    assert "not a valid branch name" in coppice.fails("restore", first, "--as", "a b")
    coppice.git(project, "remote", "add", "origin", "/nowhere")
    assert "already has a remote" in coppice.fails("restore", first, "--as", "origin")
    assert 'nothing named "nobody"' in coppice.fails("restore", "nobody")
    assert coppice.json("restore", second, "--no-start")["status"] == "stopped"
    assert "+second" in coppice("diff", second).stdout

    coppice("destroy", "box", "--purge")
    assert f"coppice restore {first}" in coppice.fails("restore", "box")
    assert "refs/coppice/kept/box/" in coppice("restore", first, "--as", "box").stderr
    assert coppice.sh("box", "cat turn") == "first\n"
    assert "third" in coppice.git(project, "log", "--format=%s", "--glob=refs/coppice/kept")
    coppice.git(project, "remote", "remove", "origin")
    audit(coppice, project)


def test_it_outlives_its_template_and_its_checkout_locally(coppice):
    tool(coppice, "mark", run=["echo built >/mark"])
    template(coppice, "tpl-own", tools=["mark"])
    project = coppice.checkout()
    coppice("branch", "box", "--from", "tpl-own", "--airgap", cwd=project)
    coppice("destroy", "box")
    coppice("templates", "remove", "tpl-own")
    project.rename(project.with_name("moved"))
    coppice.kill_server()
    coppice("clean", "downloads", "checkouts", "--yes")
    assert "is gone" in coppice("restore", "box").stderr
    assert coppice.sh("box", "cat /mark; echo new >new") == "built\n"
    assert "+new" in coppice("diff", "box").stdout
    coppice("destroy", "box")
    [item] = coppice.json("clean", "trash", "--yes")
    assert item["count"] == 1 and item["size"] > 0
    assert not images(coppice) and not coppice.stored("machines")
    assert "no longer kept" in coppice.fails("restore", "box")
    assert "+new" in coppice("diff", "box").stdout


def test_the_oldest_goes_first_and_one_too_large_is_not_lost_unsaid_locally(coppice):
    configure(coppice, "trash: {days: 3, size: 25M}")
    for name in "one", "two":
        assert "for up to 3 days" in destroy_with(coppice, name, 10)
    said = destroy_with(coppice, "huge", 30)
    assert "for up to 1 day\n" in said and "larger than the trash's 25M" in said
    assert "from one were deleted, because the trash was full" in destroy_with(coppice, "three", 10)
    assert [(name, row["size"] >> 20, days_left(row)) for name, row in kept(coppice).items()] == [
        ("three", 10, 3), ("huge", 30, 1), ("two", 10, 3)]
    table = coppice("list", "--saved").stdout.splitlines()
    assert "SIZE  RESTORE UNTIL" in table[0] and " 30M " in table[2]
    assert coppice("__complete", "restore", "t").stdout.split()[::2] == ["three", "two"]

    age_trash(coppice, 2 * DAY)
    assert list(kept(coppice)) == ["three", "two"]
    configure(coppice, "trash: {days: 30, size: 25}")
    age_trash(coppice, 10 * DAY)
    assert list(kept(coppice)) == ["three", "two"]
    assert "not a valid size for the trash" in coppice("doctor", status=None).stdout
    coppice("destroy", "two", "--purge")
    configure(coppice, "trash: false")
    assert "restore" not in destroy_with(coppice, "four", 1)
    wait_until(lambda: not coppice.stored("machines"), "the files to go")
    audit(coppice)


def test_its_ports_come_back_unless_another_branch_has_taken_them_locally(coppice):
    with socket.socket() as one, socket.socket() as two:
        for each in one, two:
            each.bind(("127.0.0.1", 0))
        own, contested = (each.getsockname()[1] for each in (one, two))
    for name in "box", "other":
        coppice("branch", name, "--airgap")
    coppice("port", "forward", "box", 8000, own)
    coppice("port", "grant", "box", contested)
    coppice("destroy", "box")
    coppice("port", "forward", "other", 8000, contested)
    for _ in "restored", "and after a restart":
        if "box" not in coppice.branches():
            coppice("restore", "box")
        assert [port["host_port"] for port in coppice.branches()["box"]["ports"]] == [own]
        socket.create_connection(("127.0.0.1", own)).close()
        coppice("server", "stop")


@pytest.mark.parametrize("renames", [0, 1])
def test_a_rollback_cut_short_between_its_renames_is_settled_locally(box, renames):
    box("checkpoint", "box", "early")
    box.sh("box", "echo late >late")
    box("stop", "box")
    id = box.branches()["box"]["id"]
    box("rollback", "box", "early")
    box("server", "stop")
    machines = box.data / "local/machines"
    [replaced] = [path for path in machines.iterdir() if not path.name.startswith(id)]
    os.rename(machines / id, machines / f"{id}.restoring")
    if not renames:
        os.rename(replaced, machines / id)
    box("start", "box")
    assert box.sh("box", "ls").split() == ([] if renames else ["late"])
    assert len(kept(box)) == renames
    audit(box)


@pytest.mark.parametrize("cols, rows", [(80, 24), pytest.param(200, 50, marks=pytest.mark.full)])
def test_a_key_in_the_dashboard_undoes_a_destroy_locally(box, cols, rows):
    box.sh("box", "echo precious >file")
    terminal = box.terminal(cols=cols, rows=rows)
    terminal.wait("box", "running")
    terminal.keys("u")
    terminal.wait("The trash is empty")
    terminal.keys("x")
    terminal.wait("Destroy box", gone="Looking for")
    terminal.keys("y")
    terminal.wait("Destroyed box")
    terminal.keys("u")
    terminal.wait("Restore", "destroyed 0m ago", "7d left")
    terminal.keys("Enter")
    terminal.wait("Restored box", "running")
    assert box.sh("box", "cat file") == "precious\n"
