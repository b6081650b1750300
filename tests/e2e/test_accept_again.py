"""A later accept leaves alone whatever the user has done to the work of an earlier one."""

import pytest

from test_accept import NUMBERS, commit_on_host
from test_shown import files, shown

WAYS = ["--merge", "--squash", "--cherry-pick"]
WORK = "sed -i -e 's/^5$/five/' -e 's/^25$/wrong/' numbers; echo junk >junk"
TIDY = "git rm -q junk; sed -i s/wrong/25/ numbers"
COMMIT = "git add -A; git commit -qm"


@pytest.fixture
def project(coppice):
    checkout = coppice.checkout(files={"numbers": NUMBERS})
    coppice("branch", "box", "--airgap", cwd=checkout)
    return checkout


def user(coppice, checkout, script):
    coppice.run("sh", "-ec", script, cwd=checkout)


def assert_only_new_work_comes(coppice, project):
    coppice.sh("box", "sed -i 's/^35$/new/' numbers; echo more >more")
    patch = coppice("diff", "box").stdout
    assert "+new" in patch and "junk" not in patch and "wrong" not in patch.replace(" wrong", "")
    coppice("accept", "box", "--squash")
    assert "junk" not in files(coppice, project) and "more" in files(coppice, project)
    assert (project / "numbers").read_text() == (
        NUMBERS.replace("\n5\n", "\nfive\n").replace("35", "new"))


@pytest.mark.parametrize("pushes", [False, True], ids=["kept", "pushed"])
@pytest.mark.parametrize("way, committed, tidying", [
    ("--merge", False, f"{COMMIT} Tidy"),
    ("--merge", True, f"{COMMIT} Tidy --amend"),
    ("--cherry-pick", True, f"git reset -q --soft HEAD~; {COMMIT} Again --date=2001-01-01T00:00"),
    ("--squash", True, f"{COMMIT} Tidy; git checkout -qb up HEAD~2; echo up >up; {COMMIT} Up; "
                       "git checkout -q main; git rebase -q up")],
    ids=["commit", "amend", "redo", "rebase"])
def test_what_the_user_took_out_stays_out(coppice, project, way, committed, tidying, pushes):
    coppice.sh("box", f"{WORK}; {COMMIT} Work" if committed else WORK)
    coppice("accept", "box", way)
    user(coppice, project, f"{TIDY}; {tidying}")
    if pushes:
        coppice.sh("box", f"{COMMIT} Later --allow-empty")
        assert coppice.json("push", "box")[0]["outcome"] == "merged"
    assert_only_new_work_comes(coppice, project)
    assert shown(coppice) == []


def test_nor_does_it_return_after_a_rollback_or_an_accept_elsewhere(coppice, project):
    coppice.sh("box", WORK)
    coppice("checkpoint", "box", "worked")
    coppice.sh("box", "echo aside >aside")
    coppice("accept", "box", "numbers", "junk")
    coppice("accept", "box", "--branch", "elsewhere")
    user(coppice, project, f"{TIDY}; {COMMIT} Tidy")
    assert shown(coppice) == ["aside"]
    coppice("rollback", "box", "worked", "--yes")
    assert_only_new_work_comes(coppice, project)


def test_a_merge_does_not_bring_back_an_accepted_commit_that_was_amended(coppice, project):
    coppice.sh("box", f"{WORK}; {COMMIT} Work")
    coppice("accept", "box")
    user(coppice, project, f"{TIDY}; {COMMIT} Tidy --amend")
    coppice.sh("box", f"echo more >more; {COMMIT} More")
    assert "commits that you have rewritten" in coppice.fails("accept", "box")
    coppice("accept", "box", "--cherry-pick")
    assert coppice.git(project, "log", "--format=%s").split() == ["More", "Tidy", "Start"]


@pytest.mark.parametrize("way", WAYS)
def test_an_accept_that_was_reset_or_reverted_can_be_made_again(coppice, project, way):
    coppice.sh("box", "echo first >first")
    coppice("accept", "box", "--squash", "-m", "First")
    coppice.sh("box", WORK)
    coppice("accept", "box", "--squash")
    coppice.git(project, "reset", "-q", "--hard", "HEAD~")
    coppice("accept", "box", "--squash")
    assert files(coppice, project) == ["first", "junk", "numbers"]
    coppice.git(project, "revert", "--no-edit", "HEAD")
    done = coppice("diff", "box")
    assert done.stdout == "" and "`coppice diff box --again`" in done.stderr
    assert shown(coppice, "--again") == ["first", "junk", "numbers"]
    coppice("accept", "box", way)
    assert files(coppice, project) == ["first", "junk", "numbers"]


def test_an_agent_that_starts_over_from_the_push_shows_only_its_new_work(coppice, project):
    coppice.sh("box", f"{WORK}; {COMMIT} Work")
    coppice("accept", "box", "--squash")
    user(coppice, project, f"{TIDY}; {COMMIT} Tidy")
    coppice("push", "box")
    coppice.sh("box", "git reset -q --hard host/main")
    assert_only_new_work_comes(coppice, project)


def test_an_edit_of_what_the_user_took_out_conflicts_until_it_is_pushed(coppice, project):
    coppice.sh("box", f"{WORK}; {COMMIT} Work")
    coppice("accept", "box", "--squash")
    user(coppice, project, f"{TIDY}; {COMMIT} Tidy")
    coppice.sh("box", f"echo needed >>junk; {COMMIT} Needed")
    assert "conflicts with" in coppice.fails("accept", "box", "--squash")
    coppice("push", "box")
    assert shown(coppice) == ["junk"]
    coppice("accept", "box", "--squash")
    assert (project / "junk").read_text() == "junk\nneeded\n"
    assert "wrong" not in (project / "numbers").read_text()


@pytest.mark.parametrize("choice", [["new"], ["--hunk", "new:1"], ["--commit", "ID"]])
def test_work_that_was_accepted_in_part_can_grow_and_go(coppice, project, choice):
    commit = coppice.sh("box", f"echo x >new; {COMMIT} New; echo o >other; git rev-parse HEAD")
    coppice("accept", "box", *[word.replace("ID", commit.strip()) for word in choice])
    commit_on_host(coppice, project, "mine", "user\n")
    coppice.sh("box", "echo y >>new")
    coppice("accept", "box", "new")
    assert (project / "new").read_text() == "x\ny\n"
    coppice.sh("box", "rm new")
    assert "-x\n-y\n" in coppice("diff", "box").stdout
    coppice("accept", "box", "--squash")
    assert files(coppice, project) == ["mine", "numbers", "other"]


def test_the_first_releases_note_of_an_accept_still_counts(coppice, project):
    coppice.sh("box", WORK)
    coppice("accept", "box", "--squash")
    [store] = (coppice.data / "repos").iterdir()
    accepts = coppice.git(store, "for-each-ref", "--format=%(refname)", "refs/coppice/*/accepts")
    coppice.git(store, "update-ref", "-d", accepts)
    coppice.git(store, "update-ref", accepts.replace("accepts", "taken-as"),
                coppice.git(project, "rev-parse", "HEAD"))
    user(coppice, project, f"{TIDY}; {COMMIT} Tidy")
    assert_only_new_work_comes(coppice, project)


@pytest.mark.parametrize("date", ["2001-01-01T00:00", "2037-01-01T00:00"], ids=["older", "newer"])
def test_merges_in_both_directions_that_settled_a_conflict_leave_no_trace(coppice, project, date):
    """The two histories then have two latest common commits, which git orders by date."""
    coppice.sh("box", f"echo one >word; {COMMIT} One")
    coppice("accept", "box", "--squash")
    coppice.sh("box", f"echo two >word; GIT_COMMITTER_DATE={date} git commit -qam Two")
    assert "not merged" in coppice.json("push", "box")[0]["outcome"]
    coppice("accept", "box", "--merge", "--latest")
    coppice.sh("box", "git merge -q --no-edit -X ours host/main")
    assert coppice("diff", "box").stdout.endswith("@@\n-one\n+two\n")
    coppice.sh("box", "echo three >word")
    assert coppice("diff", "box").stdout.endswith("@@\n-two\n+three\n")
    coppice("accept", "box", "--squash")
    assert (project / "word").read_text() == "three\n"
