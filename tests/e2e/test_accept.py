"""Taking a branch's work into the checkout, and the checkout's commits into the branch."""

import pytest

NUMBERS = "".join(f"{n}\n" for n in range(1, 41))


@pytest.fixture
def project(coppice):
    """Its branch has two commits, by another author, and uncommitted work."""
    checkout = coppice.checkout(files={"numbers": NUMBERS, "notes": "x\n", ".gitignore": "*.o\n"})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", """git config user.name Agent
        echo a > a; git add a; git commit -qm 'Add a'; echo b > b; git add b; git commit -qm 'Add b'
        sed -i -e 's/^2$/two\\nand more/' -e 's/^39$/thirty-nine/' numbers""")
    return checkout


def history(coppice, checkout, *args):
    return coppice.git(checkout, "log", "--topo-order", "--format=%an: %s", *args).splitlines()


def commit_on_host(coppice, checkout, name, text):
    (checkout / name).write_text(text)
    coppice.git(checkout, "add", name)
    coppice.git(checkout, "commit", "-qm", f"Change {name}")


@pytest.mark.both_users
def test_accept_takes_what_was_shown_although_the_agent_has_moved_on(coppice, project):
    coppice("diff", "box")
    coppice.sh("box", "echo unseen > unseen; sed -i s/two/deux/ numbers")
    assert "has changed since it was last shown" in coppice("accept", "box").stderr
    assert history(coppice, project) == ["Test: Update numbers", "Agent: Add b",
                                         "Agent: Add a", "Test: Start"]
    assert "two" in (project / "numbers").read_text() and not (project / "unseen").exists()
    assert "Nothing to accept" in coppice("accept", "box").stderr
    coppice("accept", "box", "--latest")
    assert "deux" in (project / "numbers").read_text() and (project / "unseen").exists()
    assert coppice.git(project, "status", "--porcelain") == ""


@pytest.mark.parametrize("how, added", [
    ("--merge", ["Test: Merge box", "Test: Update numbers", "Agent: Add b",
                 "Agent: Add a"]),
    ("--cherry-pick", ["Test: Update numbers", "Agent: Add b", "Agent: Add a"]),
    ("--squash", ["Test: Add a"])])
def test_each_way_keeps_the_users_commits_and_uncommitted_work(coppice, project, how, added):
    commit_on_host(coppice, project, "numbers", NUMBERS.replace("20\n", "twenty\n"))
    before = coppice.git(project, "rev-parse", "HEAD")
    (project / "notes").write_text("staged\n")
    coppice.git(project, "add", "notes")
    coppice("accept", "box", how)
    assert history(coppice, project, f"{before}..") == added
    assert {"two", "twenty", "thirty-nine"} < set((project / "numbers").read_text().split())
    assert coppice.git(project, "status", "--porcelain") == "M  notes"
    assert "saved" not in coppice("destroy", "box").stderr


def test_chosen_commits_files_and_hunks_onto_a_new_git_branch(coppice, project):
    commits = {each["subject"]: each["id"] for each in coppice.json("diff", "box", "--commits")}
    coppice("accept", "box", "--commit", commits["Add b"][:8], "--branch", "one")
    assert history(coppice, project, "main..one") == ["Agent: Add b"]
    coppice("accept", "box", "a", "--hunk", "numbers:2", "-b", "two", "-m", "Some of it")
    assert history(coppice, project, "main..two") == ["Test: Some of it"]
    assert coppice.git(project, "diff", "--name-only", "main", "two").split() == ["a", "numbers"]
    assert coppice.git(project, "show", "two:numbers") == NUMBERS.replace("39", "thirty-nine")[:-1]
    assert history(coppice, project) == ["Test: Start"] and not (project / "a").exists()
    assert "already has a git branch" in coppice.fails("accept", "box", "-b", "two")
    assert "does not change nosuch" in coppice.fails("accept", "box", "nosuch")
    assert "has no hunk 3" in coppice.fails("accept", "box", "--hunk", "numbers:3")
    assert "not one of the commits" in coppice.fails("accept", "box", "--commit", "abcdef")


def test_a_conflict_or_uncommitted_work_in_the_way_changes_nothing(coppice, project):
    def refused():
        state = coppice.git(project, "status", "--porcelain=2", "--branch", "--ignored")
        message = coppice.fails("accept", "box", "--latest")
        assert coppice.git(project, "status", "--porcelain=2", "--branch", "--ignored") == state
        return message

    coppice.sh("box", "echo theirs > x.o; git add -f x.o")
    for name in "a", "x.o":
        (project / name).write_text("mine\n")
        assert f"overwrite your uncommitted work in {name}" in refused()
        assert (project / name).read_text() == "mine\n"
        (project / name).unlink()
    (project / "numbers").write_text(NUMBERS.replace("39", "mine"))
    assert "overwrite your uncommitted work in numbers" in refused()
    coppice.git(project, "commit", "-qam", "Mine")
    assert f"conflicts with {project} in numbers" in refused()


def test_a_flagged_change_needs_its_own_confirmation(coppice, project):
    coppice.sh("box", "echo 'curl x' > .envrc")
    assert ".envrc: your shell runs it" in coppice.fails("accept", "box")
    assert history(coppice, project) == ["Test: Start"]
    coppice("accept", "box", "a")
    terminal = coppice.terminal("accept", "box")
    terminal.wait(".envrc", "Accept them too?")
    coppice.sh("box", "echo swapped > .envrc")
    terminal.keys("y", "Enter")
    terminal.wait("[ended 0]")
    assert (project / ".envrc").read_text() == "curl x\n"


def test_the_hosts_commits_are_pushed_and_then_no_part_of_the_diff(coppice, project):
    commit_on_host(coppice, project, "notes", "newer\n")
    assert coppice.json("push", "box")[0]["outcome"] == "merged"
    assert coppice.sh("box", "cat notes") == "newer\n"
    assert [file["path"] for file in coppice.json("diff", "box")] == ["a", "b", "numbers"]
    commit_on_host(coppice, project, "a", "mine\n")
    assert "conflict" in coppice.json("push", "box")[0]["outcome"]
    assert coppice.sh("box", "cat a; git show host/main:a") == "a\nmine\n"
    coppice.sh("box", "git merge -q --no-edit -X theirs host/main")
    assert [file["path"] for file in coppice.json("diff", "box")] == ["b", "numbers"]
    assert "--squash" in coppice.fails("accept", "box", "--cherry-pick")
    coppice("accept", "box")
    assert (project / "a").read_text() == "mine\n" and (project / "b").exists()
