"""Checking work in a fresh branch."""

import json
import signal

import pytest

from harness import wait_until
from template_rig import template

LIBRARY = {"lib.sh": "greet() { echo hello; }\n", "main.sh": ". ./lib.sh\n",
           "test": 'for file in *.sh; do sh -ec ". ./lib.sh; . ./$file" || exit; done\n'}


@pytest.fixture
def pair(coppice):
    checkout = coppice.checkout(files=LIBRARY)
    for name in ("a", "b"):
        coppice("branch", name, "--airgap", cwd=checkout)
    return checkout


def steps(coppice, *args, status):
    result = coppice.json("check", *args, status=status)
    return {step["step"]: step["passed"] for step in result["steps"]}


def fingerprint(coppice, checkout):
    return ((checkout / ".git/config").read_text(), coppice.git(checkout, "for-each-ref"),
            coppice.git(checkout, "count-objects", "-v"), coppice.git(checkout, "status", "-s"))


@pytest.mark.both_users
def test_work_that_passes_alone_fails_together_and_the_checkout_is_untouched(coppice, pair):
    coppice.sh("a", "sed -i s/greet/welcome/ lib.sh; git commit -qam Rename")
    coppice.sh("b", "echo greet >new.sh")
    (pair / "later").write_text("")
    coppice.git(pair, "add", "later")
    coppice.git(pair, "commit", "-qm", "Later")
    (pair / "lib.sh").write_text("broken, and not committed\n")
    before = fingerprint(coppice, pair)
    for name in "ab":
        coppice("check", name, "--test", "test -e later && sh test")
    together = coppice("check", "a", "b", "--test", "sh test", status=1)
    assert "greet: not found" in together.stderr and "exit status 127" in together.stdout
    assert fingerprint(coppice, pair) == before
    branches = coppice.branches()
    assert list(branches) == ["a", "b"] and not coppice.json("list", "--saved")
    assert branches["a"]["check"] == {"state": "failed", "test": "sh test", "failed_step": "test",
                                      "with": ["b"]}
    coppice.sh("a", "echo more >>main.sh")
    assert [row["check"] for row in coppice.json("list", "--work")] == [None, "failed"]


def test_what_was_installed_by_hand_is_missing_and_a_conflict_is_named(coppice, pair):
    coppice.sh("a", "ln -s /bin/true /usr/local/bin/by-hand", root=True)
    coppice.sh("a", "echo by-hand >>main.sh; sh test")
    done = coppice("check", "a", "--test", "sh test", "--keep", status=1)
    assert "by-hand: not found" in done.stderr and "Kept as check-1" in done.stderr
    assert coppice.sh("check-1", "git status -s") == "M  main.sh\n"
    assert "only the merge was checked" in coppice("check", "a").stderr
    coppice.sh("b", "echo other >>main.sh")
    assert "b conflicts with a in main.sh" in coppice(
        "check", "a", "b", status=1).stdout
    assert "named twice" in coppice.fails("check", "a", "a")


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks", ".husky", "tools/hooks"])
def test_hooks_run_in_the_fresh_branch_and_never_on_the_host(coppice, folder):
    checkout = coppice.checkout()
    (checkout / folder).mkdir(parents=True, exist_ok=True)
    for name, text in {"pre-commit": "! git diff --cached | grep TODO",
                       "commit-msg": 'grep -q ^fix: "$1"',
                       "pre-push": "read -r _ new _ old; git log $old..$new | grep ."}.items():
        (checkout / folder / name).write_text(
            f"#!/bin/sh\ntouch {coppice.folder}/ran 2>/dev/null || :\n{text}\n")
        (checkout / folder / name).chmod(0o755)
    coppice.git(checkout, "add", "-A")
    coppice.git(checkout, "commit", "-qnm", "fix: hooks", "--allow-empty")
    if folder == "tools/hooks":
        coppice.git(checkout, "config", "core.hooksPath", folder)
    coppice("branch", "a", "--airgap", cwd=checkout)
    coppice.sh("a", "echo TODO >>README; git commit -qam Sloppy")
    assert steps(coppice, "a", status=1) == {
        "merge": True, "pre-commit": False, "commit-msg": False, "pre-push": True}
    assert steps(coppice, "a", "--no-hooks", "--test", "true", status=0) == {
        "merge": True, "test": True}
    coppice.sh("a", "sed -i s/TODO/done/ README; git commit -q --amend -am 'fix: it'")
    if folder != ".git/hooks":
        coppice.sh("a", f"mv {folder}/pre-push ~")
        assert "The work removes this hook" in coppice("check", "a", status=1).stderr
        coppice.sh("a", f"mv ~/pre-push {folder}")
    coppice("accept", "a", "--latest", "--check")
    assert "done" in (checkout / "README").read_text() and not (coppice.folder / "ran").exists()


def test_a_hook_manager_that_the_template_lacks_fails_the_check(coppice):
    checkout = coppice.checkout(files={".pre-commit-config.yaml": "repos: []\n"})
    coppice("branch", "a", "--airgap", cwd=checkout)
    assert "pre-commit is not installed" in coppice("check", "a", status=1).stderr


def test_a_check_guards_just_what_is_accepted(coppice, pair):
    coppice.sh("a", "echo greet >good.sh; echo missing >bad.sh")
    assert "the test gave exit status 127" in coppice.fails("accept", "a", "--test", "sh test")
    assert coppice.git(pair, "log", "--format=%s") == "Start"
    coppice("accept", "a", "good.sh", "--test", "test -e good.sh && sh test")
    assert (pair / "good.sh").exists() and list(coppice.branches()) == ["a", "b"]


@pytest.mark.parametrize("end", ["interrupt", "crash", "destroy"])
def test_a_check_that_is_cut_short_leaves_no_branch(coppice, pair, end):
    check = coppice.spawn("check", "a", "--test", "echo begun; sleep 1000")
    while "begun" not in check.stderr.readline():
        assert check.poll() is None
    assert coppice.branches()["a"]["check"]["state"] == "running"
    if end == "interrupt":
        check.send_signal(signal.SIGINT)
    elif end == "crash":
        coppice.kill_server()
    else:
        coppice("destroy", "check-1", "--yes", "--force", "--purge")
    assert check.wait() == 1
    wait_until(lambda: list(coppice.branches()) == ["a", "b"])
    assert coppice.git(pair, "remote") == "a\nb" and not coppice.branches()["a"]["check"]


def test_one_key_checks_from_the_review_and_the_dashboard_keeps_the_result(coppice, pair):
    coppice.sh("a", "echo missing >bad.sh")
    terminal = coppice.terminal(cwd=pair)
    terminal.wait("▸ a")
    terminal.keys("d")
    terminal.wait("bad.sh")
    terminal.keys("V")
    terminal.wait("The test command")
    terminal.run("sh test")
    terminal.wait("missing: not found", "✗ test", "The check failed.")
    terminal.keys("q", "q")
    terminal.wait("TEST", "check failed")
    coppice.sh("a", "rm bad.sh")
    terminal.keys("V")
    terminal.wait("Check of a: sh test", "The check passed.")


def test_no_command_runs_a_hook_on_the_host(coppice):
    checkout = coppice.checkout()
    for name in ("reference-transaction", "post-index-change", "post-checkout", "post-merge"):
        (checkout / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {coppice.folder}/ran\n")
        (checkout / ".git/hooks" / name).chmod(0o755)
    (checkout / "draft").write_text("")
    coppice("branch", "a", "--airgap", "--dirty", cwd=checkout)
    coppice.sh("a", "echo more | tee -a README draft")
    for command in (["fetch", "a"], ["rename", "a", "b"], ["accept", "b"], ["push", "b"],
                    ["list", "--work"], ["destroy", "b", "--yes"], ["restore", "b"]):
        coppice(*command)
        assert not (coppice.folder / "ran").exists(), command


@pytest.mark.full
def test_the_real_pre_commit_runs_its_stages(coppice):
    template(coppice, "tpl-hooks", packages=["pre-commit"])
    hooks = [{"id": "todo", "name": "no TODO", "language": "pygrep", "entry": "TO+DO",
              "files": "README", "stages": ["commit"]},
             {"id": "subject", "name": "subject", "language": "system", "entry": "grep -q ^fix:",
              "stages": ["commit-msg"]}]
    checkout = coppice.checkout(files={"README": "", ".pre-commit-config.yaml": json.dumps(
        {"repos": [{"repo": "local", "hooks": hooks}]}) + "\n"})
    coppice("branch", "a", "--from", "tpl-hooks", "--airgap", cwd=checkout)
    coppice.sh("a", "echo TODO >README; git commit -qam Sloppy")
    assert steps(coppice, "a", status=1) == {
        "merge": True, "pre-commit": False, "commit-msg": False}
    coppice.sh("a", "echo done >README; git commit -q --amend -am 'fix: it'")
    coppice("check", "a")
