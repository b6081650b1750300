"""A branch's work on the command line: diff, fetch, and git's own fetch and push."""

import pytest

from harness import wait_until
from template_rig import template, tool

COMMIT = "echo four >> README; git commit -qam 'Add four'"


@pytest.mark.both_users
def test_diff_and_fetch_take_all_work_and_leave_the_agents_index_alone(coppice, project):
    coppice.sh("box", f"{COMMIT}; echo staged > s; git add s; echo five >>README; echo new >'a b'")
    state = "git status --porcelain; git for-each-ref; cksum .git/index"
    coppice.sh("box", state)
    before = coppice.sh("box", state)
    patch = coppice("diff", "box").stdout
    assert all(line in patch for line in ("+four\n", "+five\n", "+staged\n", "+new\n"))
    assert "3 files changed" in coppice("diff", "box", "--stat").stdout
    assert coppice.sh("box", state) == before
    work = wait_until(lambda: (work := coppice.branches()["box"]["work"]).get("files") and work)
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


def test_unusual_changes_are_shown_rightly_and_escapes_as_text(coppice):
    checkout = coppice.checkout(files={"old name": "same\n" * 20, "tool": "x\n", "dos": "a\r\n"})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", r"""
        git mv 'old name' 'new "name"'; chmod +x tool; printf 'a\r\nb\r\n' > dos
        printf '\0\1' > blob; printf '\033]0;title\a\n' > $'esc\033[31m\nname'; echo x > $'\xff'
        git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"; mkdir module
        git add -A; git commit -qm $'Clear \033[2J'""")
    files = {file["path"]: file["detail"] for file in coppice.json("diff", "box")}
    assert files == {'new "name"': "renamed from old name", "tool": "mode 644 to 755", "dos": "",
                     "blob": "new, binary", "esc^[[31m^Jname": "new", "\\xff": "new",
                     "module": "new, submodule"}
    for options in [], ["--stat"], ["--commits"]:
        done = coppice("diff", "box", *options, input=b"")
        assert b"^[" in done.stdout and b"\033" not in done.stdout + done.stderr
    assert b"\n+b\r\n" in coppice("diff", "box", input=b"").stdout


def test_risky_changes_come_first_with_their_reasons(coppice, project):
    (coppice.config / "risks.yaml").write_text("rules: [{reason: we deploy it, paths: [deploy]}]")
    coppice.sh("box", """
        mkdir -p .github/workflows deploy; touch .github/workflows/ci.yml .envrc deploy/x
        echo '{"scripts": {"postinstall": "x"}}' > package.json
        ln -s ../../.ssh out; ln -s README in
        printf 'a\\342\\200\\256b\\n' > bidi; echo more >> README""")
    lines = coppice("diff", "box", "--stat").stdout.splitlines()
    assert lines[:6] == ["! .envrc: your shell runs it on entering the folder",
                         "! .github/workflows/ci.yml: CI runs it, with your secrets",
                         "! bidi: invisible or bidirectional character (U+202E on line 1)",
                         "! deploy/x: we deploy it",
                         "! out: symlink that may leave the tree (../../.ssh)",
                         "! package.json: installing runs this script"]
    assert not lines[6].startswith("!")
    (coppice.config / "risks.yaml").write_text("rules: [{reason: typo, path: [deploy]}]")
    assert "risks.yaml:1" in coppice.fails("diff", "box")


def test_since_against_and_ignoring_white_space(coppice, project):
    coppice("branch", "rival", "--airgap", cwd=project)
    coppice.sh("rival", "echo theirs > answer")
    coppice.sh("box", "echo ours > answer; sed -i 's/two/  two/' README")
    assert "two" not in coppice("diff", "box", "-w").stdout
    coppice.sh("box", "echo later > later")
    assert [file["path"] for file in coppice.json("diff", "box", "--since")] == ["later"]
    assert "-theirs\n+ours\n" in coppice("diff", "box", "--against", "rival").stdout


def test_nothing_that_a_branch_configures_runs_on_the_host_or_shadows_its_refs(coppice, project):
    proof = coppice.folder / "ran"
    coppice.git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    coppice.git(project, "config", "core.hooksPath", ".githooks")
    start = coppice.git(project, "rev-parse", "HEAD")
    coppice.sh("box", f"""
        {COMMIT}; git tag origin/main; git branch origin/main 2>/dev/null; git branch wip
        mkdir -p .githooks .git/hooks
        printf '#!/bin/sh\\ntouch {proof}; cat\\n' > .githooks/post-merge
        chmod +x .githooks/post-merge; cp .githooks/post-merge .git/hooks/post-checkout
        echo '* filter=x diff=x merge=x' > .gitattributes
        for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.command merge.x.driver; do
            git config $key "$PWD/.githooks/post-merge"
        done""")
    assert "+four" in coppice("diff", "box").stdout
    coppice("fetch", "box")
    coppice.git(project, "fetch", "-q", "--tags", "box")
    coppice("accept", "box", "--allow-flagged")
    assert (project / ".githooks/post-merge").exists() and not proof.exists()
    assert coppice.git(project, "tag") == ""
    assert coppice.git(project, "rev-parse", "origin/main") == start
    assert coppice.git(project, "log", "-1", "--format=%s", "box/wip") == "Uncommitted work"
    assert coppice.git(project, "log", "-1", "--format=%s", "box/wip-branch") == "Add four"


def test_malformed_objects_and_oversized_packs_are_refused_with_the_cause(coppice, project):
    coppice.sh("box", """
        tree=$(printf '100644 blob %s\\t.git\\n' "$(git rev-parse HEAD:README)" | git mktree)
        git branch bad "$(git commit-tree -m Bad "$tree")" """)
    assert "hasDotgit" in coppice.fails("diff", "box")
    assert "hasDotgit" in coppice.fails("destroy", "box")
    (coppice.config / "config.yaml").write_text("review: {max-pack-size: 1M}\n")
    coppice.sh("box", "git branch -D bad; head -c 2M /dev/urandom > large")
    message = coppice.fails("fetch", "box")
    assert "more than 1.0M" in message and "max-pack-size" in message
    coppice.sh("box", "mv large /tmp; echo fine > fine")
    assert "+fine" in coppice("diff", "box").stdout


def test_a_look_that_hangs_blocks_no_stop(coppice, project):
    coppice.sh("box", """git config filter.x.clean 'touch /tmp/hung; sleep 1000'
                         echo '* filter=x' > .gitattributes""")
    stuck = coppice.spawn("diff", "box")
    wait_until(lambda: coppice.sh("box", "ls /tmp").count("hung"))
    coppice("stop", "box")
    assert "in order to stop box" in stuck.communicate()[1]
    coppice("start", "box")
    coppice.sh("box", "rm .gitattributes")


def test_a_templates_clones_are_reviewed_and_paired_with_checkouts_by_url(coppice):
    """The template clones from a repository within itself, which it reaches under other URLs."""
    names = ["api", "web", "lone"]
    origin = coppice.checkout("origin")
    coppice.git(origin, "bundle", "create", coppice.cwd / "all.bundle", "HEAD", "main")
    tool(coppice, "forge", run_as_user=[
        f"git config --global --add url./opt/all.bundle.insteadOf https://forge.test/us/{name}.git"
        for name in names])
    template(coppice, "forge", tools=["forge"], **{"host-resources": [
        {"source": "~/all.bundle", "path": "/opt/all.bundle", "mode": "copy"}]})
    template(coppice, "app", "forge",
             repos=[{"url": f"https://forge.test/us/{name}.git"} for name in names])
    api, web, decoy = (coppice.cwd / path for path in ("code/deep/api", "elsewhere", "code/lone"))
    for checkout, url in ((api, "git@forge.test:us/api"),
                          (web, "ssh://git@forge.test:22/us/web.git"),
                          (decoy, "https://forge.test/them/lone.git")):
        coppice.git(coppice.cwd, "clone", "-q", origin, checkout)
        coppice.git(checkout, "remote", "add", "upstream", url)
    with open(coppice.config / "config.yaml", "a") as config:
        config.write("host-paths: [~/code]\nrepo-paths: {web: ~/elsewhere}\n")
    coppice("branch", "box", "--from", "app", "--airgap")
    assert [coppice.git(each, "remote").split()[0] for each in (api, web, decoy)] == [
        "box", "box", "origin"]

    coppice.sh("box", "for name in api web lone; do echo $name > ~/$name/new; done")
    assert "+api" not in coppice("diff", "box", "--repo", "web").stdout
    assert "api, which was not shown" in coppice.fails("accept", "box")
    assert [file["repo"] for file in coppice.json("diff", "box")] == [
        f"/home/agentuser/{name}" for name in names]
    (web / "new").write_text("in the way\n")
    assert "overwrite" in coppice.fails("accept", "box") and not (api / "new").exists()
    (web / "new").unlink()
    assert "lone is left out" in coppice("accept", "box").stderr
    assert [(each / "new").read_text() for each in (api, web)] == ["api\n", "web\n"]
    coppice("destroy", "box")
    assert "box" not in coppice.git(api, "remote") + coppice.git(web, "remote")
    assert "+lone" in coppice("diff", "box").stdout


@pytest.mark.parametrize("options", [["--no-repo"], []])
def test_destroy_mentions_repositories_that_the_agent_made(coppice, options):
    coppice("branch", "box", "--airgap", *options, cwd=coppice.checkout())
    coppice.sh("box", """touch dirty; cd ~; git init -q seed; cd seed
        commit() { git -c user.name=A -c user.email=a@example.test commit -qm A --allow-empty; }
        commit; git tag one; cd ..
        for name in clean 'src/with commit' edited; do git clone -q seed "$name"; done
        touch edited/new; cd src/with*; commit""")
    terminal = coppice.terminal("destroy", "box", cols=120)
    terminal.wait("/home/agentuser/edited, which only the trash", "Destroy box")
    terminal.keys("n", "Enter")
    terminal.wait("[ended 1]")
    said = coppice("destroy", "box").stderr.splitlines()
    assert sorted(line for line in said if "the trash keeps" in line) == [
        f"note: box has work in /home/agentuser/{path}, which only the trash keeps"
        for path in ("edited", "src/with commit")]
