"""A branch's work on the command line: diff, fetch, and git's own fetch and push."""

import pytest

COMMIT = "echo four >> README; git commit -qam 'Add four'"


@pytest.fixture
def project(coppice):
    checkout = coppice.checkout()
    coppice("branch", "box", "--airgap", cwd=checkout)
    return checkout


@pytest.mark.both_users
def test_diff_and_fetch_take_all_work_and_leave_the_agents_index_alone(coppice, project):
    coppice.sh("box", f"{COMMIT}; echo staged > s; git add s; echo five >> README; echo new > 'a b'")
    state = "git status --porcelain; git for-each-ref; cksum .git/index"
    coppice.sh("box", state)
    before = coppice.sh("box", state)
    patch = coppice("diff", "box").stdout
    assert all(line in patch for line in ("+four\n", "+five\n", "+staged\n", "+new\n"))
    assert "3 files changed" in coppice("diff", "box", "--stat").stdout
    assert coppice.sh("box", state) == before
    work = coppice.branches()["box"]["work"]
    assert (work["added"], work["unfetched"], work["uncommitted"]) == (4, 1, True)

    assert [ref["ref"] for ref in coppice.json("fetch", "box")] == ["box/main", "box/wip"]
    assert coppice.git(project, "log", "-1", "--format=%s", "box/main") == "Add four"
    assert coppice.git(project, "show", "box/wip:a b") == "new"
    work = coppice.branches()["box"]["work"]
    assert (work["unfetched"], work["uncommitted"]) == (0, False)


@pytest.mark.parametrize("scheme", ["coppice", "isx"])
def test_git_fetches_from_and_pushes_to_a_branch(coppice, project, scheme):
    url = f"{scheme}://box/~/project"
    coppice.sh("box", COMMIT)
    coppice.git(project, "pull", "-q", "--ff-only", url, "main")
    assert (project / "README").read_text().endswith("four\n")
    (project / "README").write_text("from the host\n")
    coppice.git(project, "commit", "-qam", "Answer")
    coppice.git(project, "push", "-q", url, "main")
    assert coppice.sh("box", "cat README") == "from the host\n"
    coppice.git(coppice.cwd, "clone", "-q", url, "second")
    assert (coppice.cwd / "second/README").read_text() == "from the host\n"
    done = coppice.run("git", "fetch", f"{scheme}://box/~/nowhere", cwd=project, status=128)
    assert "cannot read /home/agentuser/nowhere in box" in done.stderr


def test_a_stopped_branch_is_read_and_stays_stopped(coppice, project):
    coppice.sh("box", f"{COMMIT}; echo new > new")
    coppice("stop", "box")
    assert "+new\n" in coppice("diff", "box").stdout
    coppice.git(project, "fetch", "-q", "box")
    assert coppice.git(project, "show", "box/wip:new") == "new"
    assert coppice.branches()["box"]["status"] == "stopped"


@pytest.mark.parametrize("kind", ["shallow", "linked"])
def test_unusual_checkouts_with_spaces_in_their_paths_work(coppice, kind):
    origin = coppice.checkout("origin")
    coppice.git(origin, "commit", "-q", "--allow-empty", "-m", "Second")
    checkout = coppice.cwd / "my work"
    if kind == "shallow":
        coppice.git(coppice.cwd, "clone", "-q", "--depth=1", f"file://{origin}", checkout)
    else:
        coppice.git(origin, "worktree", "add", "-q", "-b", "side", checkout)
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", f"{COMMIT}; echo new > new")
    assert "+four\n" in coppice("diff", "box").stdout
    coppice.git(checkout, "fetch", "-q", "box")
    assert coppice.git(checkout, "show", "box/wip:new") == "new"
    coppice.sh("box", "echo newer > new")
    coppice("fetch", "box")
    assert coppice.git(checkout, "show", "box/wip:new") == "newer"
    coppice.git(checkout, "fsck")


def test_fetched_refs_outlive_the_branch_and_a_new_one_of_its_name(coppice, project):
    coppice.sh("box", COMMIT)
    coppice("fetch", "box")
    commit = coppice.git(project, "rev-parse", "box/main")
    coppice("destroy", "box")
    assert coppice.git(project, "remote") == ""
    assert coppice.git(project, "rev-parse", "box/main") == commit
    assert "refs/coppice/kept/box/" in coppice("branch", "box", "--airgap", cwd=project).stderr
    coppice("fetch", "box")
    assert coppice.git(project, "for-each-ref", "--format=%(objectname)", "refs/coppice") == commit


def test_a_branch_without_a_repository_says_so(coppice):
    coppice("branch", "bare", "--airgap")
    assert "bare has no repository" in coppice.fails("diff", "bare")
    assert "Did you mean bare?" in coppice.fails("fetch", "bar")
