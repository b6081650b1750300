"""What a new branch gets of the checkout."""

import pytest

from harness import wait_until

FILES = "-c", "protocol.file.allow=always"
LARGE = {f"bulk/{number}": f"{number}\n" for number in range(1001)}  # which gets a cached layer
sizes = pytest.mark.parametrize("bulk", [{}, LARGE], ids=["small", "cached"])


def commit(coppice, checkout, name, text=None):
    (checkout / name).parent.mkdir(parents=True, exist_ok=True)
    (checkout / name).write_text(text or f"{name}\n")
    coppice.git(checkout, "add", name)
    coppice.git(checkout, "commit", "-qm", f"Write {name}")


def branch(coppice, checkout, *options, name="box"):
    return coppice("branch", name, "--airgap", *options, cwd=checkout).stderr


def clone(coppice, source, *options):
    coppice.git(source, "config", "uploadpack.allowFilter", "true")
    coppice.git(coppice.cwd, *FILES, "clone", "-q", *options, f"file://{source}", "clone")
    return coppice.cwd / "clone"


@sizes
def test_tags_and_remotes_come_along_but_no_password_stash_or_other_branch(coppice, bulk):
    source = coppice.checkout(files={"README": "one\n", **bulk})
    coppice.git(source, "tag", "-am", "First", "v1")
    coppice.git(source, "branch", "topic")
    commit(coppice, source, "newer")
    checkout = clone(coppice, source)
    coppice.git(checkout, "remote", "set-url", "origin", "https://me:made-up@git.example.test/a/b")
    coppice.git(checkout, "switch", "-qc", "private")
    commit(coppice, checkout, "secret", "made-up\n")
    coppice.git(checkout, "tag", "hidden")
    coppice.git(checkout, "switch", "-q", "topic")
    (checkout / "README").write_text("made-up\n")
    coppice.git(checkout, "stash", "-q")
    for name in ("first", "later"):
        commit(coppice, checkout, name)
        coppice.git(checkout, "tag", f"light-{name}")
        branch(coppice, checkout, name=name)
        for question in ("describe", "describe --tags", "status -sb", "rev-parse origin/main",
                         "rev-parse --abbrev-ref origin/HEAD"):
            assert coppice.sh(name, f"git {question}").strip() == coppice.git(
                checkout, *question.split())
        assert coppice.sh(name, "git remote get-url origin") == "https://git.example.test/a/b\n"
        everything = coppice.sh(name, "git fsck 2>&1; cat .git/config; git for-each-ref;"
                                      "git cat-file --batch-all-objects --batch")
        assert not [word for word in ("made-up", "hidden", "private") if word in everything]


def test_each_branch_has_just_the_tags_of_its_own_history(coppice):
    checkout = coppice.checkout()
    for number in range(3):
        commit(coppice, checkout, f"file{number}")
        coppice.git(checkout, "tag", "-am", "Release", f"v{number}")
    for name, ref, tags in (("a", "v1", "v0 v1"), ("b", "v1", "v0 v1"), ("c", "v0", "v0"),
                            ("d", "HEAD", "v0 v1 v2")):
        branch(coppice, checkout, "--ref", ref, name=name)
        assert coppice.sh(name, "git fsck 2>&1; git tag").split() == tags.split()


@pytest.mark.parametrize("options", [["--filter=blob:none"], ["--filter=tree:0"], ["--depth=1"],
                                     ["--filter=blob:none", "--sparse"]], ids=" ".join)
def test_partial_shallow_and_sparse_clones_work_without_their_remote(coppice, options):
    source = coppice.checkout(files={"README": "old\n", "a/file": "a\n", "b/file": "b\n"})
    commit(coppice, source, "README", "new\n")
    checkout = clone(coppice, source, *options)
    if "--sparse" in options:
        coppice.git(checkout, "sparse-checkout", "set", "a")
    source.rename(coppice.cwd / "gone")
    branch(coppice, checkout)
    assert coppice.sh("box", "git status -s; ls") == coppice.run("ls", cwd=checkout).stdout
    coppice.sh("box", "echo more >>a/file; git commit -qam More; echo new >a/new")
    assert [file["path"] for file in coppice.json("diff", "box")] == ["a/file", "a/new"]
    commit(coppice, checkout, "a/mine")
    coppice("check", "box", "--test", "test -e a/new -a -e a/mine")
    coppice("accept", "box")
    coppice("push", "box", "--rebase")
    assert coppice.sh("box", "git status -s; git rev-parse HEAD").strip() == coppice.git(
        checkout, "rev-parse", "HEAD")
    assert "b/file" in coppice.git(checkout, "ls-files") and (checkout / "a/new").exists()


def with_submodules(coppice, bulk):
    coppice.checkout("inner")
    library, top = coppice.checkout("library"), coppice.checkout(files={"README": "one\n", **bulk})
    for outer, url, path in ((library, "../inner", "in ner"), (top, "../library", "deps/lib")):
        coppice.git(outer, *FILES, "submodule", "add", "-q", url, path)
        coppice.git(outer, "commit", "-qm", "Add a submodule")
    checkout = clone(coppice, top, "--recurse-submodules")
    coppice.run("rm", "-rf", "inner", "library", top)
    return checkout


@sizes
def test_work_in_nested_submodules_is_shown_checked_and_accepted(coppice, bulk):
    checkout = with_submodules(coppice, bulk)
    branch(coppice, checkout)
    question = "git status -s; git submodule status --recursive | sed 's/(.*//'"
    assert coppice.sh("box", question) == coppice.run("sh", "-c", question, cwd=checkout).stdout
    assert coppice("diff", "box").stdout == ""
    coppice.sh("box", "cd deps/lib; echo lib >>README; git commit -qam Library; "
                      "echo inner >'in ner/new'; echo top >>../../README")
    shown = coppice("diff", "box").stdout
    assert all(f"\n+{word}\n" in shown for word in ("lib", "inner", "top"))
    coppice("check", "box", "--test", "grep lib deps/lib/README && cat 'deps/lib/in ner/new'")
    assert not [file for file in coppice.json("diff", "box") if file["flag"]]
    coppice("accept", "box")
    assert (checkout / "deps/lib/in ner/new").read_text() == "inner\n"
    assert coppice.git(checkout / "deps/lib", "log", "--format=%s").count("Library") == 1
    assert coppice.git(checkout, "status", "-s") == ""
    assert "Nothing to accept" in coppice("accept", "box").stderr
    branch(coppice, checkout, name="deep")
    coppice.sh("deep", "echo deep >>'deps/lib/in ner/new'")
    coppice("accept", "deep")
    assert (checkout / "deps/lib/in ner/new").read_text() == "inner\ndeep\n"
    assert coppice.git(checkout, "status", "-s") == ""


def test_a_destroy_saves_work_in_a_submodule_and_a_missing_one_is_named(coppice):
    checkout = with_submodules(coppice, {})
    coppice.git(checkout / "deps/lib", "submodule", "deinit", "-q", "in ner")
    assert "stay empty: deps/lib/in ner" in branch(coppice, checkout)
    coppice.sh("box", "echo kept >deps/lib/new")
    coppice("destroy", "box", "--yes")
    coppice("accept", "box", "--allow-flagged")
    assert (checkout / "deps/lib/new").read_text() == "kept\n"
    assert coppice.git(checkout, "status", "-s") == ""


@sizes
def test_lfs_content_goes_both_ways_and_outlives_the_branch(coppice, bulk):
    checkout = coppice.checkout(files={".gitattributes": "*.dat filter=lfs -text\n", **bulk})
    coppice.git(checkout, "lfs", "install", "--local")
    commit(coppice, checkout, "old.dat", "old content\n")
    branch(coppice, checkout, name="first")
    commit(coppice, checkout, "later.dat", "later content\n")
    branch(coppice, checkout)
    assert coppice.sh("box", "git status -s; cat *.dat") == "later content\nold content\n"
    coppice("push", "first")
    assert coppice.sh("first", "cat later.dat") == "later content\n"
    coppice.sh("box", "echo edit >>old.dat; git commit -qam Edit; echo fresh >new.dat")
    coppice("check", "box", "--test", "grep edit old.dat && grep fresh new.dat")
    coppice("destroy", "box", "--yes", "--purge")
    coppice("accept", "box")
    assert (checkout / "old.dat").read_text() == "old content\nedit\n"
    assert (checkout / "new.dat").read_text() == "fresh\n"
    assert coppice.git(checkout, "cat-file", "blob", "HEAD:new.dat").startswith("version ")
    assert coppice.git(checkout, "status", "-s") == ""
    coppice.git(checkout, "lfs", "fsck")


LINES = "".join(f"{number}\n" for number in range(20))


def dirty_checkout(coppice, bulk):
    checkout = coppice.checkout(files={"staged": "a\n", "edited": LINES, "gone": "x\n",
                                       "clean": "c\n", **bulk})
    (checkout / "staged").write_text("b\n")
    coppice.git(checkout, "add", "staged")
    (checkout / "staged").write_text("c\n")
    (checkout / "edited").write_text("mine\n" + LINES)
    (checkout / "gone").unlink()
    (checkout / "né w").write_text("untracked\n")
    return checkout


@sizes
@pytest.mark.parametrize("finish", ["true", "git add -A; git commit -qm All"])
def test_dirty_work_comes_along_and_stays_the_users_own(coppice, bulk, finish):
    checkout = dirty_checkout(coppice, bulk)
    status = coppice.run("git", "status", "-s", cwd=checkout).stdout
    assert "did not come along" not in branch(coppice, checkout, "--dirty")
    assert coppice.sh("box", "git status -s") == status
    assert coppice.sh("box", "git show :staged; cat staged") == "b\nc\n"
    assert coppice("diff", "box").stdout == ""
    coppice.sh("box", f"echo agent >>edited; echo agent >>clean; {finish}")
    assert [(file["path"], file["added"]) for file in coppice.json("diff", "box")] == [
        ("clean", 1), ("edited", 1)]
    coppice("check", "box", "--test", "grep mine edited && grep agent edited")
    assert "not committed: edited" in coppice("accept", "box").stderr
    assert (checkout / "edited").read_text() == f"mine\n{LINES}agent\n"
    assert coppice.run("git", "status", "-s", cwd=checkout).stdout == status
    assert coppice.git(checkout, "diff", "--name-only", "HEAD~", "HEAD") == "clean"
    assert "Nothing to accept" in coppice("accept", "box").stderr


def test_dirty_work_that_the_user_commits_meanwhile_is_not_doubled(coppice):
    checkout = dirty_checkout(coppice, {})
    branch(coppice, checkout, "--dirty")
    coppice.sh("box", "echo agent >>edited; git add -A; git commit -qm All")
    coppice.git(checkout, "add", "-A")
    coppice.git(checkout, "commit", "-qm", "Mine")
    coppice("accept", "box")
    assert (checkout / "edited").read_text() == f"mine\n{LINES}agent\n"
    assert coppice.git(checkout, "status", "-s") == ""
    assert coppice.git(checkout, "show", "--format=%s", "--numstat") == "All\n\n1\t0\tedited"


def contents(checkout):
    return {path.name: path.read_text() for path in checkout.iterdir() if path.is_file()}


@pytest.mark.parametrize("accept_first", [False, True])
@pytest.mark.parametrize("script", [
    "git stash -qu", "git reset -q --hard; git clean -qfd", "echo 'né w' >>.git/info/exclude",
    "git add -A; git commit -qm All; git revert --no-edit HEAD"])
def test_an_agent_that_puts_dirty_work_away_does_not_undo_it(coppice, script, accept_first):
    checkout = dirty_checkout(coppice, {})
    branch(coppice, checkout, "--dirty")
    if accept_first:
        coppice.sh("box", "echo early >early; git add early; git commit -qm Early early")
        coppice("accept", "box")
    before = contents(checkout)
    coppice.sh("box", f"{script}; echo new >new")
    assert [file["path"] for file in coppice.json("diff", "box") if not file["taken"]] == ["new"]
    coppice("accept", "box")
    assert contents(checkout) == {**before, "new": "new\n"}
    assert "untracked" not in coppice.git(checkout, "log", "-p")


@pytest.mark.parametrize("user", ["true", "git add -A; git commit -qm Mine",
                                  "sed -i s/mine/later/ edited; git commit -qam Mine"])
def test_dirty_work_survives_accepts_and_rebases(coppice, user):
    checkout = dirty_checkout(coppice, {})
    branch(coppice, checkout, "--dirty")
    coppice.sh("box", "echo agent | tee -a edited 'né w' new")
    assert coppice.json("list", "--work")[0]["conflicts"] == []
    coppice("accept", "box")
    coppice.run("sh", "-ec", user, cwd=checkout)
    before = contents(checkout)
    assert "rebased" in coppice("push", "box", "--rebase").stdout
    assert coppice.sh("box", "cat edited 'né w'") == before["edited"] + before["né w"]
    assert not [file for file in coppice.json("diff", "box") if not file["taken"]]
    coppice.sh("box", "echo more >more")
    coppice("accept", "box", "--latest")
    assert contents(checkout) == {**before, "more": "more\n"}
    assert coppice.git(checkout, "log", "-1", "--format=%s", "--name-only") == "Add more\n\nmore"


def test_a_sparse_partial_clone_takes_files_outside_its_cone(coppice):
    source = coppice.checkout(files={"a/file": "a\n", "b/file": "b\n", "c/file": "c\n"})
    checkout = clone(coppice, source, "--filter=blob:none", "--sparse")
    coppice.git(checkout, "sparse-checkout", "set", "a")
    source.rename(coppice.cwd / "gone")
    (checkout / "c").mkdir()
    (checkout / "c/mine").write_text("mine\n")
    branch(coppice, checkout, "--dirty")
    assert coppice.sh("box", "cat c/mine; mkdir b; echo new >b/new") == "mine\n"
    assert [file["path"] for file in coppice.json("diff", "box")] == ["b/new"]
    coppice("check", "box", "--test", "git ls-files | grep b/new")
    coppice("fetch", "box")
    coppice("accept", "box")
    assert coppice.git(checkout, "show", "HEAD:b/new") == "new" and (checkout / "c/mine").exists()
    coppice("destroy", "box", "--yes")


def test_ref_starts_elsewhere_and_options_that_contradict_are_refused(coppice):
    checkout = coppice.checkout()
    coppice.git(checkout, "branch", "old")
    commit(coppice, checkout, "newer")
    branch(coppice, checkout, "--ref", "old")
    assert coppice.sh("box", "git branch --show-current; ls") == "old\nREADME\n"
    assert coppice("diff", "box").stdout == ""
    for ref in ("nope", "--all", "HEAD:README"):
        assert "no commit named" in coppice.fails("branch", "b", f"--ref={ref}", cwd=checkout)
    assert "contradict" in coppice.fails("branch", "b", "--ref", "old", "--dirty", status=2)
    assert "same code" in coppice.fails("branch", "b", "--from", "box", "--dirty")


def test_included_files_need_an_approval_of_those_very_names_and_are_never_work(coppice):
    checkout = coppice.checkout(files={
        ".gitignore": ".env*\n*.key\n", ".worktreeinclude": "\ufeff.env*\r\n!*.prod\r\nloose\r\n"})
    for name in (".env", ".env.prod", "other.key", "loose"):
        (checkout / name).write_text("made-up\n")
    assert ".env did not come along" in branch(coppice, checkout, name="before")
    assert "not approved" in coppice.fails("include", cwd=checkout)
    coppice("include", "--yes", cwd=checkout)
    branch(coppice, checkout)
    assert coppice.sh("before", "grep -rl made-up . || :") == ""
    assert coppice.sh("box", "grep -rl made-up .") == "./.env\n"
    coppice.sh("box", "echo changed >>.env")
    assert coppice("diff", "box").stdout == ""
    coppice.sh("box", "rm .gitignore")
    assert [file["path"] for file in coppice.json("diff", "box")] == [".gitignore"]
    coppice.sh("box", "git add -f .env; git commit -qm Oops")
    assert "committed .env" in coppice.fails("accept", "box", "--latest", "-b", "leak")
    (checkout / ".env.new").write_text("made-up\n")
    assert "did not come along" in branch(coppice, checkout, name="after")


def test_people_start_in_the_subfolder_and_scripts_at_the_top(coppice):
    checkout = coppice.checkout(files={"apps/web/file": ""})
    branch(coppice, checkout / "apps/web", name="feat/my_fix")
    assert list(coppice.branches()) == ["feat-my-fix"]
    assert coppice.sh("feat/my_fix", "pwd").endswith("/project\n")
    terminal = coppice.terminal("shell", "feat/my_fix")
    terminal.wait("~/project/apps/web$")
    terminal = coppice.terminal("attach", "feat-my-fix")
    terminal.wait("~/project/apps/web$")
    pane = coppice("pane", "new", "feat-my-fix").stdout.strip()
    wait_until(lambda: "~/project$" in coppice("pane", "capture", pane).stdout)
    for command in (["destroy", "--yes"], ["diff"], ["restore"], ["stop"]):
        coppice(*command, "feat/my_fix")


def test_a_copy_says_that_it_is_behind_or_is_brought_up(coppice, project):
    coppice.sh("box", "echo work >work; git add work; git commit -qm Work; echo loose >loose")
    commit(coppice, project, "newer")
    assert "1 commit behind" in coppice("branch", "old", "--from", "box").stderr
    assert "behind" not in coppice("branch", "new", "--from", "box", "--update").stderr
    assert coppice.sh("new", "git log --format=%s; git status -s") == (
        "Work\nWrite newer\nStart\n?? loose\n")


def test_a_moved_checkout_is_paired_again_but_a_copy_of_it_is_not(coppice, project):
    coppice.sh("box", "echo work >work")
    coppice.run("cp", "-a", project, "copy")
    coppice("diff", "box", cwd=coppice.cwd / "copy")
    assert coppice.branches()["box"]["repos"][0]["checkout"] == str(project)
    moved = project.rename(coppice.cwd / "moved")
    assert "run this there" in coppice.fails("accept", "box")
    assert "has moved" in coppice("accept", "box", cwd=moved).stderr
    assert (moved / "work").exists()
    branch(coppice, moved, name="second")
    coppice("check", "box", "second", "--test", "test -e work")
    coppice("destroy", "box", "--yes")
    assert coppice.git(moved, "remote") == "second"


def test_the_dialog_offers_dirty_work_switched_on_and_included_files_off(coppice):
    checkout = coppice.checkout(files={".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    (checkout / ".env").write_text("made-up\n")
    (checkout / "draft").write_text("")
    terminal = coppice.terminal(cwd=checkout)
    for name, keys, files in (("project-1", [], "draft"),
                              ("project-2", ["Up", "Right"], ".env\ndraft")):
        terminal.keys("n")
        terminal.wait("bring: draft", "leave behind: .env")
        terminal.keys(*keys, "Enter")
        terminal.wait(f"{name} is ready")
        assert coppice.sh(name, "ls -A | grep -x -e .env -e draft").strip() == files
