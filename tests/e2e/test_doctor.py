"""What doctor finds. test_install.py follows its remedies on a system that lacks things."""

import json
import os
import re
import shutil

import pytest

from harness import PROGRAM, TOP, Terminal, wait_until


def findings(coppice, **options):
    return {finding["label"]: finding for finding in coppice.json("doctor", **options)}


@pytest.mark.both_users
def test_nat_is_tried_and_the_hosts_own_rules_are_left_alone(empty):
    routes = empty.run("ip", "route", "show", "table", "all").stdout
    assert findings(empty)["nftables NAT"]["level"] == "ok"
    assert empty.run("ip", "route", "show", "table", "all").stdout == routes
    empty.run("cc", "-shared", "-fPIC", "-o", "no_nat.so", TOP / "tests/e2e/no_nat.c")
    finding = findings(empty, status=1, env={
        "LD_PRELOAD": str(empty.cwd / "no_nat.so"),
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"})["nftables NAT"]
    assert finding["level"] == "fail" and "modprobe" in finding["remediation"]


@pytest.mark.parametrize("version, level", [("2.9.5", "warn"), ("2.37.7", "warn"), ("2.38.0", "ok"),
                                            ("2.100.1.rc0", "ok"), ("3.0.0", "ok")])
def test_a_git_too_old_to_accept_is_found(empty, version, level):
    (empty.cwd / "git").write_text(f"#!/bin/sh\necho git version {version}\n")
    (empty.cwd / "git").chmod(0o755)
    finding = findings(empty, env={"PATH": f"{empty.cwd}:{empty.env['PATH']}"})["git version"]
    assert finding["level"] == level and version in finding["detail"]
    empty("server", "stop")
    assert findings(empty)["git version"]["level"] == "ok"


def test_the_remedy_for_ssh_works(empty):
    remedy = findings(empty)["ssh"]["remediation"]
    empty.run(*remedy.removeprefix("Run: ").split())
    assert findings(empty)["ssh"]["level"] == "ok"


def test_a_cache_that_cannot_run_programs_is_found(empty):
    os.makedirs(empty.home / "cache")
    done = empty.run("unshare", "--map-root-user", "--mount", "sh", "-c", """
        mount -t tmpfs -o noexec none "$COPPICE_HOME/cache"
        "$0" doctor --format json; "$0" server stop""", PROGRAM)
    assert "noexec" in next(finding["detail"] for finding in json.loads(done.stdout)
                            if finding["label"] == "cache folder")
    assert findings(empty, status=None)["cache folder"]["level"] == "ok"


@pytest.mark.both_users
def test_a_pane_the_broker_and_a_branch_are_tried_and_leave_nothing(coppice):
    found = findings(coppice)
    assert [found[label]["level"] for label in ("a pane", "the broker", "a branch")] == ["ok"] * 3
    assert not list(coppice.home.glob("state/network/*"))
    assert "tpl-minimal" in found["a branch"]["detail"]
    assert not coppice.branches() and not coppice.json("pane", "list")
    assert not list(coppice.home.glob("run/panes/*"))
    wait_until(lambda: not coppice.stored("machines"), "the machine's removal")


def test_without_a_template_no_branch_is_tried(empty):
    finding = findings(empty)["a branch"]
    assert (finding["level"], finding["remediation"]) == ("note", "Run: coppice init")


def test_a_template_that_cannot_boot_is_found(coppice):
    for image in (coppice.data / "local/images").iterdir():
        hollow = image.with_name("hollow")
        hollow.mkdir()
        for entry in image.iterdir():
            if entry.is_dir():
                (hollow / entry.name).mkdir()
            else:
                shutil.copy(entry, hollow)
        image.unlink()
        hollow.rename(image)
    assert findings(coppice, status=1)["a branch"]["level"] == "fail"


@pytest.mark.parametrize("how, cause", [("refuse", "the kernel refuses its seccomp filter"),
                                        ("kill", "is killed as it starts (Bad system call)")])
def test_a_pane_that_cannot_start_says_why_once_and_so_does_doctor(box, how, cause):
    box.run("cc", "-o", "no_filters", TOP / "tests/e2e/no_filters.c", "-lseccomp")
    box("server", "stop")
    box.run("./no_filters", how, PROGRAM, "list")
    terminal = box.terminal("attach", "box", cols=140)
    terminal.wait("This pane has no screen", cause, "coppice doctor", "exited 126")
    log = (box.home / "state/server.log").read_text()
    assert (log.count(cause), log.count("starting another")) == (1, 1), log
    [pane] = box.json("pane", "list")
    assert pane["status"] == "exited" and cause in pane["problem"]
    assert cause in box.fails("pane", "capture", pane["id"])
    assert cause in box.fails("pane", "wait", pane["id"])
    found = findings(box, status=1)
    assert found["a pane"]["level"] == "fail" and cause in found["a pane"]["detail"]
    assert found["the broker"]["level"] == "fail"
    assert cause.removeprefix("is killed as it starts ") in found["the broker"]["detail"]

    box("server", "stop")
    box("list")
    terminal.wait("agentuser@box", gone="no screen")


def test_a_damaged_key_of_the_brokers_is_found(empty):
    empty("list")
    (empty.data / "broker/ca.key").write_text("")
    finding = findings(empty, status=1)["the broker"]
    assert finding["level"] == "fail" and "broker is damaged" in finding["detail"]
    assert "Delete that folder" in finding["remediation"]


def test_the_apparmor_profile_is_for_this_very_program_wherever_it_lies(empty):
    program = empty.cwd / 'a "b" {c,d} *@{HOME}é\\/coppice'
    program.parent.mkdir()
    shutil.copy(PROGRAM, program)
    profile = empty.run(program, "apparmor").stdout
    pattern = re.search(r'^profile coppice-\d+ "([\w./\\-]+)" flags=\(unconfined\) {\n  userns,$',
                        profile, re.M)[1]
    assert pattern.encode().decode("unicode_escape").encode("latin-1") == bytes(program)


@pytest.mark.needs_root
def test_set_up_installs_the_apparmor_profile_only_with_consent(empty):
    """On a system made to look like Ubuntu. tests/install/remedies loads the profile for real."""
    tree = empty.folder / "tree"
    for folder in ("scripts", "packaging"):
        shutil.copytree(TOP / folder, tree / folder)
    for name, script in {"sudo": 'exec "$@"', "apparmor_parser": "grep -q userns,",
                         "id": '[ "$1" = -u ] && echo 1000 || echo coppice-test'}.items():
        (tree / name).write_text(f"#!/bin/sh\n{script}\n")
        (tree / name).chmod(0o755)
    (tree / "ids").write_text("coppice-test:100000:65536\n")
    terminal = Terminal(empty, ["unshare", "--mount", "sh", "-ec", """
        mount -t tmpfs none /proc/sys/kernel
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
        upper=$(mktemp -dp .) work=$(mktemp -dp .)
        mount -t overlay -o "lowerdir=/etc,upperdir=$upper,workdir=$work" none /etc
        cp ids /etc/subuid; cp ids /etc/subgid; mkdir -p /etc/apparmor.d
        PS1='$ ' PATH=$PWD:$PATH exec sh"""], cwd=tree, cols=160, rows=40)
    empty.terminals.append(terminal)

    def set_up(answer=None, redirect=""):
        terminal.run(f"clear; scripts/setup {redirect};"
                     " echo profiles=$(ls /etc/apparmor.d | grep -c ^coppice).")
        if answer:
            terminal.wait("Install that profile?", f"{tree}/build/coppice")
            terminal.run(answer)
        screen = wait_until(lambda: re.search(r"profiles=(\d)\.", terminal.screen()),
                            terminal.screen)
        terminal.run("clear")
        terminal.wait(gone="profiles=")
        return int(screen[1])
    assert set_up(redirect="</dev/null") == 0
    assert set_up("n") == 0
    assert set_up() == 0  # it does not ask again
    (tree / "build/apparmor-declined").unlink()
    assert set_up("y") == 1
    assert set_up() == 1
