"""Large and many uncommitted files: what a look takes, and what the host keeps."""

import pytest

from harness import wait_until


def shown(coppice, *options):
    return [file["path"] for file in coppice.json("diff", "box", *options)]


def store_size(coppice):
    return sum(path.stat().st_size for path in coppice.data.glob("repos/*/objects/**/*")
               if path.is_file())


@pytest.fixture
def small_limit(coppice):
    with open(coppice.config / "config.yaml", "a") as config:
        config.write("review: {large-file-size: 1M}\n")


def test_a_large_file_is_named_and_stays_in_the_branch(coppice, project):
    coppice.sh("box", "echo code >code.c; truncate -s 140M 'a model'")
    assert "a model (140M); --large" in coppice("diff", "box").stderr
    assert "a model (140M)" in coppice("accept", "box").stderr
    assert coppice.git(project, "ls-files").split() == ["README", "code.c"]
    assert store_size(coppice) < 100_000


@pytest.mark.full
def test_one_file_is_accepted_beside_more_than_a_patch_may_hold(coppice, project):
    coppice.sh("box", """echo code >code.c; head -c 110M /dev/urandom >model
        for n in 1 2 3 4 5; do yes "$n $(seq -s, 99)" | head -c 30M >log$n; done; git add -A""")
    coppice("accept", "box", "code.c")
    assert coppice.git(project, "ls-files").split() == ["README", "code.c"]


def test_large_files_come_when_asked_for_and_are_never_taken_for_deleted(coppice, project,
                                                                         small_limit):
    coppice.sh("box", "for name in one 'tw*o' three; do truncate -s 2M \"$name\"; done")
    coppice("accept", "box", "tw*o")
    assert coppice.git(project, "ls-files").split() == ["README", "tw*o"]
    assert shown(coppice, "--large") == ["one", "three", "tw*o"]
    coppice("accept", "box")
    coppice.sh("box", "echo more >>one; truncate -s 3M README; echo code >code.c")
    assert "README (3.0M), one (2.0M)" in coppice("diff", "box").stderr
    coppice("accept", "box")
    assert [(project / name).stat().st_size for name in ("README", "one", "code.c")] == [
        14, 2 << 20, 5]
    coppice("destroy", "box")
    coppice("accept", "box", "--latest")
    assert (project / "README").stat().st_size == 3 << 20


@pytest.mark.both_users
def test_unchanged_untracked_files_are_neither_read_nor_sent_again(coppice, project):
    coppice.sh("box", """mkdir data; for n in 1 2 3; do head -c 1M /dev/urandom >data/$n; done
        touch -d '1 hour ago' data/*; echo 'data/* filter=spy' >.git/info/attributes
        git config filter.spy.clean 'echo %f >>~/read; cat'""")
    assert shown(coppice) == ["data/1", "data/2", "data/3"]
    before = store_size(coppice)
    coppice.sh("box", ": >~/read; echo new >new; git add new; git commit -qm New; echo x >data.x")
    assert shown(coppice) == ["data.x", "data/1", "data/2", "data/3", "new"]
    assert coppice.sh("box", "cat ~/read") == "" and store_size(coppice) < before + 100_000
    coppice.sh("box", """echo changed >data/1; rm data/2; mkdir data/2; echo below >data/2/x
        echo data/3 >.git/info/exclude; echo y >data.x""")
    coppice("accept", "box", "--latest")
    assert coppice.git(project, "grep", "", "--", "data*").split() == [
        "data.x:y", "data/1:changed", "data/2/x:below"]


def test_a_changing_large_file_costs_nothing_and_clean_reclaims_old_looks(coppice, project,
                                                                          small_limit):
    for _ in range(3):
        coppice.sh("box", "head -c 2M /dev/urandom >database")
        coppice("diff", "box")
    assert store_size(coppice) < 100_000
    for _ in range(3):
        coppice.sh("box", "head -c 2M /dev/urandom >database")
        coppice("diff", "box", "--large")
    [item] = coppice.json("clean", "reviews", "--dry-run")
    assert 4 << 20 < item["size"] < 5 << 20 and store_size(coppice) > 6 << 20
    coppice("clean", "reviews", "--yes")
    assert store_size(coppice) < 3 << 20
    coppice("accept", "box")
    assert coppice.run("cksum", "database", cwd=project).stdout == coppice.sh("box", "cksum data*")


def test_each_look_captures_what_git_add_would(coppice):
    """Whatever the look before it has left in the cache."""
    project = coppice.checkout(files={"crlf": "a\r\nb\r\n", "dir/x": "x\n", "file": "f\n",
                                      "both": "0\n", ".gitignore": "*.o\n"})
    coppice("branch", "box", "--airgap", cwd=project)
    for script in [
            r"""echo '* text=auto' >.gitattributes; printf 'c\r\n' >>crlf; echo 1 >./-n
                echo 2 >$'new\nline'; echo 3 >$'\xff'; ln -s nowhere link; mkdir u; echo 4 >u/a
                echo 5 >kept.o; git add -f kept.o; echo 6 >meant; git add -N meant; mkfifo pipe""",
            "mv dir real; ln -s real dir; rm file; mkdir file; echo 7 >file/y; chmod +x u/a",
            "rm -r u link; echo 8 >u; mkdir link; echo 9 >link/z; git rm -q --cached both",
            """git add -A; git commit -qm A; git checkout -qb side; echo s >both; git commit -qam S
               git checkout -q main; echo m >both; git commit -qam M
               ! git merge side; echo 1 >v""",
            "echo 2 >v; git init -q in; git -C in -c user.name=A commit -qm A --allow-empty"]:
        wanted = coppice.sh("box", f"""{{ {script}
            }} >&2; cp -p .git/index ~/index; export GIT_INDEX_FILE=~/index
            export GIT_OBJECT_DIRECTORY=~/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects
            mkdir -p ~/objects; git add -A; git write-tree""").strip()
        coppice("fetch", "box")
        assert coppice.git(project, "rev-parse", "box/wip^{tree}") == wanted, script


def test_a_large_file_that_was_moved_is_not_taken_for_deleted(coppice):
    project = coppice.checkout(files={"data": "x" * (11 << 20)})
    coppice("branch", "box", "--airgap", cwd=project)
    coppice.sh("box", "mv data 'new data'; truncate -s 12M other")
    assert "other (12M);" in coppice("accept", "box").stderr
    assert coppice.git(project, "ls-files") == "new data"


def test_a_file_is_accepted_by_a_name_with_a_newline(coppice, project):
    coppice.sh("box", "truncate -s 11M $'new\\nline'; echo x >other")
    coppice("accept", "box", "--latest", "new\nline")
    assert (project / "new\nline").stat().st_size == 11 << 20 and not (project / "other").exists()


def test_a_store_is_repacked_while_looks_go_on(coppice):
    coppice("branch", "box", "--airgap", cwd=coppice.checkout())
    [store] = coppice.data.glob("repos/*.git")
    for number in range(60):
        coppice.sh("box", f"seq -f '{number} %g' 120 | split -l1 - part-")
        assert f"+{number} 120" in coppice("diff", "box").stdout
    wait_until(lambda: not coppice.json("server", "status")["jobs"], "the repacking")
    assert len(list(store.glob("objects/pack/*.pack"))) < 40
    assert len(list(store.glob("objects/??"))) == 256 and not list(store.glob("objects/??/keep"))
    coppice.git(store, "fsck")
