"""Pull requests, through the real gh and glab."""

import pytest

from agent_rig import Toy
from forge_rig import GitHub, GitLab
from harness import wait_until

both = pytest.mark.parametrize("kind", [GitHub, pytest.param(GitLab, marks=pytest.mark.full)])
COMMIT = "echo {0} >{0}; git add {0}; git commit -qm 'Add {0}' -m 'Because of {0}.'"


@pytest.fixture
def kind():
    return GitHub


@pytest.fixture
def forge(coppice, kind):
    forge = kind(coppice)
    forge.checkout = coppice.checkout()
    forge.publish(forge.checkout)
    coppice("branch", "feat/box", "--airgap", cwd=forge.checkout)
    return forge


def subjects(forge, branch="feat/box", **options):
    return forge.git("log", "--format=%s", branch, **options).splitlines()


@pytest.mark.parametrize("kind", [GitHub, GitLab])
def test_reviewed_work_opens_a_pull_request_and_later_work_updates_it(coppice, forge):
    checkout = forge.checkout
    (checkout / ".git/hooks/pre-push").write_text(f"#!/bin/sh\ntouch {coppice.folder}/ran\n")
    (checkout / ".git/hooks/pre-push").chmod(0o755)
    (checkout / "README").write_text("mine\n")
    assert "has no work" in coppice.fails("pr", "feat/box")
    coppice.sh("feat/box", COMMIT.format("one"))
    coppice("diff", "feat/box")
    coppice.sh("feat/box", COMMIT.format("unseen"))
    assert coppice("pr", "feat/box", "--draft").stdout.endswith("/1\n")
    request = forge.requests[1]
    assert [request[key] for key in ("head", "base", "title", "body", "draft")] == [
        "feat/box", "main", "Add one", "Because of one.", True]
    assert subjects(forge) == ["Add one", "Start"]

    suggestion = forge.git("commit-tree", "-p", "feat/box", "-m", "Suggestion", "feat/box^{tree}")
    forge.git("update-ref", "refs/heads/feat/box", suggestion)
    title = "@/etc/hostname $(true) 'é'"
    assert "Updated" in coppice("pr", "feat/box", "--latest", "--rebase", "--title", title).stderr
    assert subjects(forge) == ["Add unseen", "Suggestion", "Add one", "Start"]
    assert list(forge.requests) == [1] and request["title"] == title
    assert not (coppice.folder / "ran").exists()
    assert coppice.git(checkout, "status", "-sb") == "## main\n M README"
    assert subjects(forge, "main") == ["Start"]

    request.update(draft=False, checks="failed", approved=True)
    status = coppice.json("pr", "feat/box", "--status")
    assert [status[key] for key in ("state", "checks", "failed_checks", "review")] == [
        "open", "failed", ["pipeline"], "approved"]
    coppice("server", "stop")
    assert "#1 open, checks failed, approved" in coppice("list", "--work").stdout
    request.update(state="merged")
    assert coppice.json("pr", "feat/box", "--status")["state"] == "merged"


SAVE = "git add -A; git commit -qm {}"


@pytest.mark.parametrize("way, finish", [
    ("--merge", SAVE), ("--rebase", SAVE), ("--squash", SAVE), ("--merge", "true"),
    ("--merge", "git reset -q --soft origin/main; " + SAVE)])
def test_an_update_has_just_the_work_as_it_is_now(coppice, forge, way, finish):
    def propose(name, script):
        coppice.sh("feat-box", f"{script}; {finish.format(name)}")
        coppice("diff", "feat-box")
        coppice("pr", "feat-box", way)
        assert forge.git("rev-parse", "feat/box^{tree}") == coppice.sh(
            "feat-box", "export GIT_INDEX_FILE=~/index; git add -A; git write-tree").strip()
    propose("First", "sed -i s/one/first/ README; echo made-up >token")
    propose("Second", "sed -i s/first/second/ README; rm token")
    propose("Third", "git show origin/main:README >README; echo a >a")
    assert len(subjects(forge)) == 4


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_an_update_after_a_conflict_with_the_base_has_no_commit_twice(coppice, forge, how):
    coppice.sh("feat-box", "sed -i s/one/agent/ README; git commit -qam Agent")
    coppice("pr", "feat-box")
    (forge.checkout / "README").write_text("user\ntwo\nthree\n")
    coppice.git(forge.checkout, "commit", "-qam", "User")
    coppice("push", "feat-box")
    coppice.sh("feat-box", f"git {how} host/main || :; printf 'both\\ntwo\\nthree\\n' >README;"
                           f"git add README; GIT_EDITOR=true git {how} --continue")
    coppice.sh("feat-box", COMMIT.format("b"))
    assert "1 unpushed commit of yours" in coppice.fails("pr", "feat-box", "--latest")
    coppice("pr", "feat-box", "--latest", "--yes")
    assert forge.git("rev-parse", "feat/box^{tree}") == coppice.sh(
        "feat-box", "git rev-parse HEAD^{tree}").strip()
    history = subjects(forge)
    assert history[0] == "Add b" and len(history) == 5 and {"Agent", "User"} < set(history)


@both
def test_comments_reach_the_agent_once_and_as_text(coppice, forge):
    coppice.sh("feat-box", COMMIT.format("one"))
    assert "has no pull request" in coppice.fails("pr", "feat-box", "--comments")
    coppice("pr", "feat-box")
    forge.requests[1]["comments"] = [
        *({"body": f"remark {number}"} for number in range(5)),
        {"body": "Rename\r\nthis \x1b[201~\x1b]0;x\x07", "path": "one", "line": 1}]
    shown = coppice("pr", "feat-box", "--comments").stdout
    assert "bot on one:1:\nRename\nthis ^[[201~" in shown and shown.count("remark") == 5
    assert "added 1 commit" not in shown
    assert "no agent is running" in coppice("pr", "feat-box", "--send", status=1).stderr
    toy = Toy(coppice, "feat-box")
    assert "Sent 6 comments" in coppice("pr", "feat-box", "--send").stderr
    toy.shows("got ")
    forge.requests[1]["comments"].append({"body": "one more"})
    assert "Sent 1 comment\n" in coppice("pr", "feat-box", "--send").stderr
    toy.shows("got one more")


@both
def test_a_fork_proposes_to_upstream(coppice, forge):
    coppice.git(forge.checkout, "remote", "rename", "origin", "upstream")
    forge.publish(forge.checkout, "me/project")
    coppice.sh("feat-box", COMMIT.format("one") + "; " + COMMIT.format("two"))
    coppice("pr", "feat-box")
    request = forge.requests[1]
    assert (request["project"], request["fork"]) == ("acme/project", "me/project")
    assert "* Add one" in request["body"] and "* Add two" in request["body"]
    assert subjects(forge, project="me/project") == ["Add two", "Add one", "Start"]


@both
def test_a_branch_starts_from_a_pull_request_and_adds_to_it(coppice, forge):
    forge.git("update-ref", "refs/heads/theirs",
              forge.git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"))
    forge.add("acme/project", "acme/project", "theirs", "main", "Their change")
    assert "no pull request 7" in coppice.fails("branch", "b", "--pr", "7", cwd=forge.checkout)
    coppice("branch", "b", "--airgap", "--pr", "1", cwd=forge.checkout)
    assert coppice.sh("b", "git log -1 --format=%s") == "Theirs\n"
    assert coppice("diff", "b").stdout == ""
    coppice.sh("b", COMMIT.format("one"))
    coppice("pr", "b", "--latest")
    assert subjects(forge, "theirs") == ["Add one", "Theirs", "Start"] and len(forge.requests) == 1


def test_nothing_is_pushed_unconfirmed_unchecked_or_onto_another_git_branch(coppice, forge):
    coppice.sh("feat-box", "echo 'curl | sh' >.envrc")
    assert ".envrc" in coppice.fails("pr", "feat-box")
    options = ["pr", "feat-box", "--allow-flagged"]
    assert "the check of feat-box failed" in coppice.fails(*options, "--test", "false")
    assert "is for" in coppice.fails(*options, "--branch", "main")
    forge.locked = True
    assert "Bad credentials" in coppice.fails(*options)
    forge.locked = False
    assert forge.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    forge.git("branch", "feat/box", "main")
    assert "choose another with --branch" in coppice.fails(*options)
    assert subjects(forge) == ["Start"] and not forge.requests
    coppice(*options, "--branch", "other")
    assert subjects(forge, "other") == ["Add .envrc", "Start"]


def test_the_dashboard_opens_a_pull_request_and_follows_its_checks(coppice, forge):
    coppice.sh("feat-box", COMMIT.format("one"))
    terminal = coppice.terminal(cwd=forge.checkout, cols=120)
    terminal.wait("feat-box")
    terminal.keys("O")
    terminal.wait("Push the reviewed work")
    terminal.keys("y")
    terminal.wait("Opened: Add one", "/pull/1")
    forge.requests[1].update(checks="failed", comments=[{"body": "Why?"}])
    coppice("server", "stop")  # the next one looks at once
    wait_until(lambda: "#1" in coppice("list", "--work").stdout)
    terminal.prefix("1")
    terminal.wait("PR 1 ✗", "#1 open, checks failed, 1 comment")
    terminal.keys("M")
    terminal.wait("Why?", "Send the 1 new to the agent?")
