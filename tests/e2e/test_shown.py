"""An accept applies the change that was shown, and never undoes the user's work."""

import shutil

import pytest

from test_accept import commit_on_host

WAYS = [["--merge"], ["--squash"], ["--cherry-pick"], ["theirs"], ["--hunk", "theirs:1"]]


def files(coppice, checkout):
    return coppice.git(checkout, "ls-files").split()


def shown(coppice, *options):
    return [file["path"] for file in coppice.json("diff", "box", *options)]


def store_of(coppice):
    """The store, and the prefix of the branch's refs in it."""
    [store] = (coppice.data / "repos").iterdir()
    state = coppice.git(store, "for-each-ref", "--format=%(refname)", "refs/coppice/*/state")
    return store, state.removesuffix("state")


def test_a_push_after_the_diff_costs_the_user_nothing(coppice, project):
    coppice.sh("box", "echo agent >theirs")
    coppice("diff", "box")
    commit_on_host(coppice, project, "mine", "user\n")
    commit_on_host(coppice, project, "README", "edited\n")
    coppice("push", "box")
    for number, way in enumerate(WAYS):
        coppice("accept", "box", *way, "--branch", f"try{number}")
        assert coppice.git(project, "diff", "--name-status", "main", f"try{number}") == "A\ttheirs"


def test_what_the_first_release_noted_as_shown_is_accepted_from_its_own_base(coppice, project):
    coppice.sh("box", "echo agent >theirs")
    coppice("diff", "box")
    store, refs = store_of(coppice)
    coppice.git(store, "update-ref", refs + "shown", refs + "state")
    coppice.git(store, "update-ref", "-d", refs + "shown-range")
    coppice.sh("box", "echo later >unseen")
    commit_on_host(coppice, project, "mine", "user\n")
    coppice("push", "box")
    coppice("accept", "box")
    assert files(coppice, project) == ["README", "mine", "theirs"]


def test_a_rollback_voids_what_was_shown_and_undoes_nothing_accepted(coppice, project):
    coppice("checkpoint", "box", "before")
    coppice.sh("box", "echo kept >kept")
    coppice("accept", "box")
    coppice.sh("box", "echo bad >bad")
    coppice("diff", "box")
    coppice("rollback", "box", "before", "--yes")
    coppice.sh("box", "echo good >good")
    assert "rolled back after its work was shown" in coppice.fails("accept", "box")
    assert shown(coppice) == ["good"]
    coppice("accept", "box")
    assert files(coppice, project) == ["README", "good", "kept"]


def test_work_that_is_taken_back_after_an_accept_is_shown_before_it_goes(coppice, project):
    coppice.sh("box", "echo a >a; echo debug >debug")
    coppice("accept", "box", "--squash")
    coppice.sh("box", "echo b >b")
    assert shown(coppice) == ["a", "b", "debug"]
    coppice.sh("box", "rm debug")
    done = coppice("diff", "box")
    assert "-debug" in done.stdout and "changed work that you accepted" in done.stderr
    coppice("accept", "box")
    assert files(coppice, project) == ["README", "a", "b"]


def test_commits_that_the_agent_drops_stay_and_one_that_it_amends_is_not_its_work(coppice, project):
    commit_on_host(coppice, project, "mine", "user\n")
    coppice("push", "box")
    coppice.sh("box", "echo more >>mine; git commit -qa --amend --no-edit")
    assert "@@\n user\n+more\n" in coppice("diff", "box").stdout
    coppice.sh("box", "git reset -q --hard HEAD~; echo agent >theirs")
    done = coppice("diff", "box")
    assert "mine" not in done.stdout and "dropped commits of yours" in done.stderr
    coppice("accept", "box")
    assert files(coppice, project) == ["README", "mine", "theirs"]


def test_merges_in_both_directions_leave_the_users_commit_out_of_the_diff(coppice, project):
    coppice.sh("box", "echo agent >theirs; git add theirs; git commit -qm Theirs")
    coppice("diff", "box")
    commit_on_host(coppice, project, "mine", "user\n")
    coppice("push", "box")
    coppice("accept", "box")
    coppice.git(project, "rm", "-q", "mine")
    coppice.git(project, "commit", "-qm", "Remove mine")
    coppice("push", "box")
    coppice.sh("box", "git reset -q --hard HEAD~; echo more >more")
    assert shown(coppice) == ["more"]
    coppice("accept", "box")
    assert files(coppice, project) == ["README", "more", "theirs"]


def test_what_the_user_has_amended_away_does_not_come_back(coppice, project):
    commit_on_host(coppice, project, "mistake", "user\n")
    coppice.sh("box", "echo agent >theirs; git add theirs; git commit -qm Theirs")
    coppice("push", "box")
    coppice.git(project, "mv", "mistake", "mended")
    coppice.git(project, "commit", "-q", "--amend", "-m", "Mended")
    coppice("push", "box")
    assert shown(coppice) == ["theirs"]
    assert "commits that you have rewritten" in coppice.fails("accept", "box")
    coppice("accept", "box", "--cherry-pick")
    assert coppice.git(project, "log", "--format=%s").split() == ["Theirs", "Mended", "Start"]
    assert files(coppice, project) == ["README", "mended", "theirs"]


def test_the_last_guard_allows_the_users_renames_and_no_other_path(coppice):
    """The fault is put in by a git that merges wrongly on demand."""
    wrong, folder = coppice.folder / "wrong", coppice.folder / "bin"
    folder.mkdir()
    (folder / "git").write_text(f"""#!/bin/sh
        case "$*" in *merge-tree*) ! cat {wrong} 2>/dev/null || exit 0 ;; esac
        exec {shutil.which("git")} "$@"\n""")
    (folder / "git").chmod(0o755)
    coppice.env["PATH"] = f"{folder}:{coppice.env['PATH']}"
    project = coppice.checkout()
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.sh("box", "echo four >>README")
    coppice.git(project, "mv", "README", "read me")
    commit_on_host(coppice, project, "mine", "user\n")
    wrong.write_text(coppice.git(project, "rev-parse", "HEAD~^{tree}"))
    for way in "--merge", "--squash", "--cherry-pick", "README":
        assert "would change mine, which the diff" in coppice.fails("accept", "box", way)
    wrong.unlink()
    coppice("accept", "box")
    assert (project / "read me").read_text().endswith("four\n")


@pytest.mark.parametrize("script, said", [
    ("git checkout -qb idea; echo x >x; git add x; git commit -qm X; git checkout -q main",
     "other work on the git branch idea"),
    ("git init -q ~/tool; echo x >~/tool/x", "coppice://box/home/agentuser/tool"),
    ("git worktree add -q --detach ~/.tree; git -C ~/.tree commit -qm X --allow-empty",
     "another work tree: /home/agentuser/.tree/")])
def test_an_empty_diff_says_where_the_work_is(coppice, project, script, said):
    assert coppice("diff", "box").stderr == ""
    coppice.sh("box", script)
    done = coppice("diff", "box")
    assert done.stdout == "" and said in done.stderr


def test_a_submodules_folder_is_copied_in_without_its_git_file(coppice):
    project, library = coppice.checkout(), coppice.checkout("library")
    coppice.git(project, "-c", "protocol.file.allow=always", "submodule", "add", library,
                "deps/lib")
    coppice.git(project, "commit", "-qm", "Add the library")
    coppice.git(project, "submodule", "deinit", "deps/lib")
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.git(project, "submodule", "update", "--init")
    coppice("cp", project / "deps/lib", "box:deps")
    assert coppice.sh("box", "ls -A deps/lib; git status --porcelain; echo a >a") == "README\n"
    for _ in "as copied", "as the first release copied it":
        done = coppice("diff", "box")
        assert "+a" in done.stdout and "folder or another work tree: deps/lib/" in done.stderr
        coppice.sh("box", "echo 'gitdir: ../../.git/modules/deps/lib' >deps/lib/.git")
    coppice("destroy", "box")


def test_chosen_files_may_be_renamed_binary_or_of_another_type(coppice):
    numbers = "".join(f"{n}\n" for n in range(40))
    project = coppice.checkout(files={"old": numbers, "dir/x": "x\n", "link": "l\n", "rest": "r\n"})
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.sh("box", r"""sed -e 's/^1$/one/' -e 's/^38$/last/' old >new; rm -r old dir link rest
        printf '\0\1' >dir; ln -s new link""")
    coppice("accept", "box", "dir", "link", "--hunk", "new:2")
    assert files(coppice, project) == ["dir", "link", "new", "rest"]
    assert (project / "dir").read_bytes() == b"\0\1" and (project / "link").is_symlink()
    assert (project / "new").read_text() == numbers.replace("38", "last")


def test_a_hunk_is_not_taken_by_its_number_in_another_diff(coppice):
    project = coppice.checkout(files={"a": "".join(f"{n}\n" for n in range(40))})
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.sh("box", "sed -i 's/^2$/2 /' a")
    coppice("diff", "box")
    coppice.sh("box", "sed -i 's/^28$/wanted/' a")
    for option in "--since", "-w":
        assert coppice("diff", "box", option).stdout.count("\n@@ ") == 1
        assert "counted in the whole diff" in coppice.fails("accept", "box", "--hunk", "a:1")
    coppice("diff", "box")
    coppice("accept", "box", "--hunk", "a:2")
    assert "wanted" in (project / "a").read_text() and " " not in (project / "a").read_text()


def test_an_autostash_is_named_and_saved(coppice, project):
    coppice.sh("box", """echo a >a; git add a; git commit -qm A; echo precious >>README
        GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -q --autostash -i HEAD~""")
    assert "stash-0" in coppice("diff", "box").stderr
    coppice("destroy", "box", "--yes")
    coppice("fetch", "box")
    assert coppice.git(project, "show", "box/stash-0:README").endswith("precious")
