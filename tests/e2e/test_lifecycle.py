"""Copying, pausing, renaming, rolling back and destroying branches without losing work."""

import json
import os

import pytest

from harness import wait_until

WORK = """echo four >> README; git commit -qam 'Add four'; git checkout -qb side
          git commit -q --allow-empty -m Aside; git checkout -q main
          echo stashed > README; git stash -q; echo dirty > dirty"""


@pytest.mark.both_users
def test_a_branch_of_a_running_branch_has_its_files_and_goes_its_own_way(coppice, project):
    coppice.sh("box", "echo a > a; sudo rm /usr/bin/nano; sudo rm -r /usr/share/nano; "
                      "sudo mkdir /usr/share/nano; sleep 1000 &")
    coppice("branch", "copy", "--from", "box")
    assert coppice.sh("copy", "cat a; hostname; ls /usr/share/nano; ! type nano") == "a\ncopy\n"
    assert coppice.branches()["copy"]["network"] == "airgap"
    assert coppice.sh("box", "pgrep -c sleep") == "1\n"
    coppice.sh("copy", "echo b > b")
    coppice("destroy", "box")
    coppice.git(project, "fetch", "-q", "copy")
    assert coppice.git(project, "diff", "--name-only", "main", "copy/wip").split() == ["a", "b"]
    coppice.git(project, "remote", "add", "taken", "/nowhere")
    assert "already has a remote" in coppice.fails("branch", "taken", "--from", "copy")
    assert list(coppice.branches()) == ["copy"]


@pytest.mark.both_users
def test_rollback_restores_every_file_and_saves_the_work_that_it_drops(coppice, project):
    coppice.sh("box", "echo early > early; echo 1 | sudo tee /etc/setting")
    coppice("checkpoint", "box", "good")
    assert "already has a checkpoint" in coppice.fails("checkpoint", "box", "good")
    assert coppice.json("checkpoint", "box")["label"] == "2"
    coppice("checkpoint", "box", "2", "--delete")
    coppice("server", "stop")
    coppice.sh("box", f"{WORK}; echo 2 | sudo tee /etc/setting; sudo rm /usr/bin/nano")
    assert "It has: good." in coppice.fails("rollback", "box", "bad")
    terminal = coppice.terminal("rollback", "box", "good")
    terminal.wait("Add four", "Aside", "dirty      dirty", "[y/N]")
    terminal.keys("y", "Enter")
    terminal.wait("[ended 0]")
    assert coppice.sh("box", "cat /etc/setting; ls; type -p nano").split() == [
        "1", "README", "early", "/usr/bin/nano"]
    saved, = coppice.json("list", "--saved")
    assert "+dirty" in coppice("diff", saved["name"]).stdout
    assert [each["label"] for each in coppice.json("checkpoint", "box", "--list")] == ["good"]
    coppice("destroy", "box", "--purge")
    wait_until(lambda: len(coppice.stored("machines")) == 1, "all but the replaced files to go")


def test_destroy_lists_the_work_and_keeps_it_for_thirty_days(coppice, project):
    coppice.sh("box", WORK)
    terminal = coppice.terminal("destroy", "box")
    terminal.wait("Add four", "Aside", "WIP on main", "dirty      dirty", "[y/N]")
    terminal.keys("y", "Enter")
    terminal.wait("saved 3 commits and uncommitted changes", "[ended 0]")
    assert not coppice.branches() and coppice.git(project, "remote") == ""
    coppice("server", "stop")
    assert "+dirty" in coppice("diff", "box").stdout
    assert [ref["ref"] for ref in coppice.json("fetch", "box")] == [
        "box/main", "box/side", "box/stash-0", "box/wip"]
    assert coppice.git(project, "show", "box/stash-0:README") == "stashed"

    coppice("branch", "box", "--airgap", cwd=project)
    saved, = coppice.json("list", "--saved")
    assert coppice("diff", "box").stdout == ""
    coppice("accept", saved["name"])
    assert (project / "dirty").exists()

    coppice("destroy", saved["name"], "--purge")
    coppice("server", "stop")
    path, = (coppice.data / "saved").iterdir()
    record = json.loads(path.read_text())
    path.write_text(json.dumps({**record, "saved": record["saved"] - 31 * 86400}))
    wait_until(lambda: not coppice.json("list", "--saved"), "the expiry")
    assert "no branch named" in coppice.fails("diff", saved["name"])
    assert coppice("diff", "box").stdout == ""


def test_destroy_and_rollback_refuse_to_lose_what_they_cannot_save(coppice, project):
    coppice("checkpoint", "box", "start")
    coppice.sh("box", "echo kept > kept; git worktree add -q ../other; echo lost > ../other/lost")
    for command in ["destroy", "box"], ["rollback", "box", "start"]:
        message = coppice.fails(*command)
        assert "git cannot capture /home/agentuser/other/" in message and "--force" in message
    coppice.sh("box", "cat ../other/lost; rm -rf .git")
    assert "cannot read /home/agentuser/project" in coppice.fails("destroy", "box")
    assert "not all work was saved" in coppice("destroy", "box", "--force").stderr
    assert "+kept" in coppice("diff", "box").stdout


@pytest.mark.both_users
def test_a_paused_branch_can_be_read_and_a_restart_ends_its_processes(coppice, project):
    coppice.sh("box", "echo new > new; while sleep .05; do echo >> ~/ticks; done &>/dev/null &")
    wait_until(lambda: "ticks" in coppice.sh("box", "ls ~"))
    coppice("pause", "box")
    assert coppice("list", "-q", "--status", "paused").stdout == "box\n"
    assert "coppice resume box" in coppice.fails("exec", "box", "--", "true")
    coppice("cp", "box:~/ticks", "first")
    assert "+new" in coppice("diff", "box").stdout
    coppice("cp", "box:~/ticks", "second")
    frozen = (coppice.cwd / "first").read_text()
    assert (coppice.cwd / "second").read_text() == frozen
    coppice("resume", "box")
    wait_until(lambda: coppice.sh("box", "cat ~/ticks") != frozen, "it to go on")
    coppice("restart", "box")
    assert coppice.sh("box", "pgrep -c sleep || cat new") == "0\nnew\n"


def test_rename_takes_the_remote_and_its_refs_along(coppice, project):
    coppice.sh("box", "echo new > new")
    coppice("fetch", "box")
    coppice.git(project, "remote", "add", "origin", "/nowhere")
    assert "already has a remote named origin" in coppice.fails("rename", "box", "origin")
    assert "not a valid branch name" in coppice.fails("rename", "box", "a b")
    coppice("rename", "box", "crate")
    assert coppice.git(project, "remote").split() == ["crate", "origin"]
    assert coppice.git(project, "branch", "-r").split() == ["crate/main", "crate/wip"]
    coppice.sh("crate", "echo newer > new")
    coppice.git(project, "fetch", "-q", "crate")
    assert coppice.git(project, "show", "crate/wip:new") == "newer"


def test_cp_goes_both_ways_and_follows_no_symlink_of_the_guest(coppice, project):
    secret = coppice.cwd / "secret"
    secret.mkdir()
    coppice("cp", project, "box:/tmp/sent")
    coppice("cp", project / "README", "box:/etc/copied", "--root")
    assert coppice.sh("box", "cat /tmp/sent/README; ! test -e /tmp/sent/.git/config; "
                             "stat -c %U /etc/copied /tmp/sent").split() == [
        "one", "two", "three", "root", "agentuser"]
    coppice.sh("box", f"""mkdir -p out/deep; cd out; echo é > 'deep/é x'; ln 'deep/é x' hard
        git init -q
        ln -s deep inside; ln -s {secret} away; ln -s inside/../.. sly; mkfifo pipe
        cp /bin/true tool; chmod 4777 tool""")
    coppice("stop", "box", "--force")
    notes = coppice("cp", "box:out", ".").stderr
    out = coppice.cwd / "out"
    assert sorted(os.listdir(out)) == ["deep", "hard", "inside", "tool"]
    assert all(f"left out out/{name}" in notes for name in ("away", "sly", "pipe", ".git"))
    assert (out / "inside/é x").read_text() == "é\n"
    assert (out / "tool").stat().st_mode & 0o7777 == 0o755
    assert "is a symlink" in coppice.fails("cp", "box:out/away", "x")
    (out / "deep").rename(out / "moved")
    (out / "deep").symlink_to(secret)
    assert "in the way" in coppice.fails("cp", "box:out", ".")
    assert not os.listdir(secret)
    assert "No such file" in coppice.fails("cp", "box:nosuch", ".")
    assert "BRANCH:PATH" in coppice.fails("cp", "a", "b", status=2)


@pytest.mark.both_users
def test_system_diff_names_packages_services_and_files(coppice, project):
    (coppice.cwd / "host-only").write_text("x")
    coppice.sh("box", f"""
        echo work > work; mkdir -p /tmp/p/DEBIAN /opt/app/lib; echo x > /opt/app/lib/x
        printf 'Package: hello\\nVersion: 1.2\\nArchitecture: all\\n' > /tmp/p/DEBIAN/control
        printf 'Maintainer: x\\nDescription: x\\n' >> /tmp/p/DEBIAN/control
        dpkg-deb -b /tmp/p /tmp/p.deb; dpkg -i /tmp/p.deb; dpkg -r nano
        printf '[Service]\\nExecStart=/bin/true\\n[Install]\\nWantedBy=multi-user.target\\n' \\
            > /etc/systemd/system/app.service; systemctl enable app
        echo x >> /etc/profile; touch /etc/issue; ln -s {coppice.cwd} /etc/host
        mv /etc/skel /tmp; mkdir /etc/skel; cp -a /tmp/skel/.profile /etc/skel""", root=True)
    changes = {(each["group"], each["change"], each["name"]): each["detail"]
               for each in coppice.json("diff", "box", "--system")}
    assert changes["package", "added", "hello"] == "1.2"
    assert changes["file", "added", "/etc/host"] == "symlink"
    assert changes["file", "added", "/opt/app"].startswith("folder, 1 file")
    assert {("package", "removed", "nano"), ("service", "added", "app.service"),
            ("service", "enabled", "app.service"), ("file", "modified", "/etc/profile"),
            ("file", "removed", "/etc/skel/.bashrc")} <= set(changes)
    assert not [name for _, _, name in changes
                if name.endswith(("/etc/issue", "/work", "host-only", "skel/.profile"))]
