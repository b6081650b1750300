"""A template's set-up layer, start commands, panes and test, and `coppice setup`."""

import json
import signal

import pytest

from audit import audit
from harness import wait_until
from mcp_rig import install_script
from template_rig import configure, define, images, template, tool
from upstream_rig import Upstream

# Each run leaves another stamp.
INSTALL = "mkdir -p deps/part; cp lock deps/part/lock; date +%s%N >deps/stamp"
FILES = {"lock": "one\n", "src/code": "a\n", ".gitignore": "/deps\n"}
AGENT = {"version": 1, "tool": "worker", "process": "worker",
         "commands": {"start": ["worker", "{prompt}"]},
         "rules": [{"name": "ready", "state": "idle", "screen": "^ready"}]}


def shop(coppice, files=FILES, **keys):
    """A checkout whose template, with these keys, is its default."""
    checkout = coppice.checkout("shop", files)
    define(checkout / ".coppice", name="tpl-shop", parent="tpl-minimal", **keys)
    coppice("setup", "--yes", cwd=checkout)
    return checkout


def commit(coppice, checkout, files):
    for name, text in files.items():
        (checkout / name).write_text(text)
    coppice.git(checkout, "add", *files)
    coppice.git(checkout, "commit", "-qm", "Change")


def stamp(coppice, name, checkout, *options):
    coppice("branch", name, "--airgap", *options, cwd=checkout)
    return coppice.sh(name, "cat deps/stamp")


def test_the_set_up_runs_again_only_when_its_files_change(coppice):
    checkout = shop(coppice, setup=[{"run": INSTALL, "files": ["lock"]}])
    assert not coppice.branches()
    first = stamp(coppice, "a", checkout / "src")
    assert coppice.sh("a", "git status --short; cat deps/part/lock") == "one\n"

    (checkout / "src/code").write_text("b\n")
    coppice.git(checkout, "commit", "-qa", "--amend", "-m", "Rewritten")
    assert stamp(coppice, "b", checkout) == first
    assert coppice.sh("b", "cat src/code; git log --all --format=%s; git fsck --unreachable") == \
        "b\nRewritten\n"

    (checkout / "lock").write_text("two\n")
    assert stamp(coppice, "c", checkout) == first
    second = stamp(coppice, "d", checkout, "--dirty")
    assert second != first and coppice.sh("d", "cat deps/part/lock") == "two\n"
    commit(coppice, checkout, {"lock": "two\n"})
    coppice.kill_server()
    assert stamp(coppice, "e", checkout) == second
    assert stamp(coppice, "f", checkout, "--ref", "HEAD~") == first
    coppice("branch", "g", "--no-setup", "--airgap", cwd=checkout)
    assert coppice.sh("g", "ls") == "lock\nsrc\n"

    advice = coppice("push", "b").stderr.partition("lock has changed")[2].partition("coppice ")[2]
    coppice(*advice.splitlines()[0].split())
    assert coppice.sh("b", "cat deps/part/lock") == "two\n"
    commit(coppice, checkout, {"src/code": "c\n"})
    assert "has changed" not in coppice("push", "b", "--rebase").stderr
    audit(coppice)


def test_what_the_set_up_makes_is_no_work_and_its_hooks_stay(coppice):
    large = {f"many/{number}": "" for number in range(1100)}
    checkout = coppice.checkout("shop", {**FILES, **large, "gone/file": ""})
    template(coppice, "hooked", setup=[
        INSTALL, "echo x >'built [1]'; echo x >src/made; echo changed >>src/code; mkdir empty; "
        "git config core.hooksPath .husky; touch .git/hooks/pre-push; sleep 600 & echo done",
        "mkdir .husky; ln -s /bin/false .husky/post-checkout"])
    done = coppice("branch", "a", "--from", "hooked", "--airgap", cwd=checkout)
    assert "the set-up changed src/code" in done.stderr
    assert coppice.sh("a", "git status --short; git config core.hooksPath; cat src/code; "
                           "ls -d .git/hooks/pre-push built* empty src/made") == \
        ".husky\na\n.git/hooks/pre-push\nbuilt [1]\nempty\nsrc/made\n"
    assert not coppice("diff", "a").stdout
    coppice.git(checkout, "rm", "-qr", "gone")
    commit(coppice, checkout, {"src/made": "tracked\n"})
    assert stamp(coppice, "b", checkout, "--from", "hooked") == coppice.sh("a", "cat deps/stamp")
    assert coppice.sh("b", "git status --short; cat src/made; test ! -e gone") == "tracked\n"


def test_only_what_the_set_up_made_is_hidden_in_submodules_too(coppice):
    library, checkout = coppice.checkout("library"), coppice.checkout("shop", FILES)
    coppice.git(checkout, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    coppice.git(checkout, "commit", "-qm", "Add a library")
    template(coppice, "made", setup="mkdir gen; touch gen/a lib/built.o; git mv src moved")
    coppice("branch", "a", "--from", "made", "--airgap", cwd=checkout)
    assert not coppice("diff", "a").stdout
    coppice.sh("a", "test -e lib/built.o -a -e lib/README -a -e src/code; echo mine >gen/new")
    assert coppice.sh("a", "git status --short -uall") == "?? gen/new\n"
    coppice("stop", "a")
    coppice("templates", "save", "a", "saved")
    coppice("branch", "b", "--from", "saved", "--airgap", cwd=checkout)
    coppice.sh("b", "test -e gen/a -a -e gen/new")


def test_the_set_up_follows_the_ignored_files_that_are_approved_and_the_scripts_it_names(coppice):
    checkout = shop(coppice, {".gitignore": ".env\n", ".worktreeinclude": ".env\n",
                              "post.sh": "cat .env >~/seen || :\n"}, setup="sh ./post.sh")
    (checkout / ".env").write_text("made-up\n")

    def seen(name):
        coppice("branch", name, "--airgap", cwd=checkout)
        return coppice.sh(name, "cat ~/seen")
    coppice("include", "--yes", cwd=checkout)
    assert seen("a") == "made-up\n"
    (checkout / ".worktreeinclude").unlink()
    assert seen("b") == ""
    commit(coppice, checkout, {"post.sh": "echo new >~/seen\n"})
    assert seen("c") == "new\n"


def test_a_branch_that_waits_for_a_set_up_takes_it_over_if_that_is_cancelled(coppice):
    checkout = coppice.checkout("shop", FILES)
    template(coppice, "slow", setup="test -e first || exit 0; echo begun; sleep 600")
    (checkout / "first").touch()
    first = coppice.spawn("branch", "a", "--from", "slow", "--dirty", cwd=checkout)
    terminal = coppice.terminal()
    terminal.wait("1/2 test -e first")
    second = coppice.spawn("branch", "b", "--from", "slow", cwd=checkout)
    terminal.wait(" b ")
    terminal.keys("G")
    terminal.wait("Waiting for another branch's setup")
    first.send_signal(signal.SIGINT)
    assert first.wait() and not second.wait()


def test_a_failed_set_up_leaves_a_branch_to_inspect_and_the_default_as_it_was(coppice):
    checkout = coppice.checkout("shop", FILES)
    define(checkout / ".coppice", name="tpl-shop", parent="tpl-minimal",
           setup=[INSTALL, "echo no such package; exit 7\ntouch never"])
    said = coppice("setup", "--yes", cwd=checkout, status=1).stderr
    assert "status 7: no such package" in said and "shell tpl-shop-failed-setup`" in said
    assert coppice.sh("tpl-shop-failed-setup", "ls") == "deps\nlock\nsrc\n"
    assert coppice.json("branch", "a", "--airgap", cwd=checkout)["parent"] == "tpl-minimal"
    assert "--no-setup" in coppice.fails("branch", "b", "--from", "tpl-shop", cwd=checkout)
    assert set(coppice.branches()) == {"a", "tpl-shop-failed-setup", "tpl-shop-failed-setup-2"}
    audit(coppice)


def test_branches_made_at_once_share_one_set_up_and_old_layers_go(coppice):
    checkout = coppice.checkout("shop", FILES)
    template(coppice, "ready", setup={"run": INSTALL, "files": "lock"})
    coppice("build", "ready")
    for making in [coppice.spawn("branch", name, "--from", "ready", "--airgap", cwd=checkout)
                   for name in "abc"]:
        assert not making.wait()
    assert len({coppice.sh(name, "cat deps/stamp") for name in "abc"}) == 1
    coppice("destroy", "a", "b", "c", "--purge", "--force")
    for text in "123":
        commit(coppice, checkout, {"lock": text})
        coppice("setup", "--yes", "--from", "ready", cwd=checkout)
    wait_until(lambda: len(images(coppice)) == 1 + 3, "the oldest layer to go")
    coppice("templates", "remove", "ready")
    wait_until(lambda: not images(coppice), "the layers to go with their template")


def test_start_commands_and_panes_come_with_each_start_and_each_copy(coppice):
    checkout = shop(coppice, start=["pwd >>~/starts", "exit 3"],
                    panes=["echo serving $PWD | tee -a ~/served; exec sleep 600"])
    assert '"exit 3" ended with status 3' in coppice("branch", "a", "--airgap", cwd=checkout).stderr
    here = "/home/agentuser/shop\n"
    assert coppice.sh("a", "cat ~/starts") == here

    def serves(name, times):
        wait_until(lambda: coppice.sh(name, "cat ~/served", status=None).count(here) == times)
        assert coppice.sh(name, "cat ~/starts") == here * times
    serves("a", 1)
    coppice("stop", "a")
    coppice("server", "stop")
    coppice("start", "a")
    serves("a", 2)
    coppice("branch", "b", "--from", "a")
    serves("b", 3)
    coppice("destroy", "b", "--force")
    coppice("restore", "b")
    serves("b", 4)
    coppice("branch", "c", "--airgap", "--no-start", cwd=checkout)
    coppice("start", "c")
    serves("c", 1)
    assert sorted(pane["branch"] for pane in coppice.json("pane", "list")) == ["a", "b", "c"]


def test_a_check_runs_the_projects_test_after_the_set_up_that_the_work_needs(coppice):
    checkout = shop(coppice, setup={"run": INSTALL, "files": "lock"},
                    test="cmp lock deps/part/lock && grep a src/code")

    def steps(status):
        result = json.loads(coppice("check", "a", "--format", "json", status=status).stdout)
        return [(step["step"], step["passed"]) for step in result["steps"]][1:]
    coppice("branch", "a", "--airgap", cwd=checkout)
    assert "no branch" in coppice.fails("check", "a", "mistyped")
    coppice.sh("a", "echo b >src/code")
    assert steps(1) == [("test", False)]
    coppice.sh("a", "echo aa >src/code; echo two >lock")
    assert steps(0) == [("set-up", True), ("test", True)]


def test_tasks_get_the_projects_template_its_test_and_the_agent_on_top(coppice):
    (coppice.config / "agents").mkdir()
    (coppice.config / "agents/worker.yaml").write_text(json.dumps(AGENT))
    tool(coppice, "worker", run=[install_script("worker", "#!/bin/sh\necho ready; read _\n")])
    checkout = shop(coppice, setup=INSTALL, test="test -e deps/stamp")
    coppice("task", "fix", "--agent", "worker", "--airgap", "Go", cwd=checkout)
    branch = coppice.branches()["fix"]
    assert branch["parent"] == "tpl-shop+worker"
    assert branch["task"]["test_command"] == "test -e deps/stamp"
    coppice.sh("fix", "test -e deps/stamp")

    coppice("setup", "--yes", "--agent", "worker", cwd=checkout)
    assert coppice.json("branch", "a", "--airgap", cwd=checkout)["parent"] == "tpl-shop+agents"
    define(checkout / ".coppice", name="tpl-shop", parent="tpl-minimal", env=["export NEW=1"])
    assert "tpl-shop is out of date" in coppice("branch", "b", "--airgap", cwd=checkout).stderr
    coppice("setup", "--yes", "--agent", "worker", cwd=checkout)
    assert "note" not in coppice("branch", "c", "--airgap", cwd=checkout).stderr
    assert coppice.sh("c", "echo $NEW; command -v worker") == "1\n/usr/local/bin/worker\n"


def test_yes_approves_nothing_that_the_repository_asks_of_the_host(coppice):
    checkout = coppice.checkout("shop", FILES)
    (coppice.cwd / "private").mkdir()
    define(checkout / ".coppice", name="tpl-shop", parent="tpl-minimal",
           **{"host-resources": [{"source": "~/private"}]})
    said = coppice("setup", "--yes", cwd=checkout, status=1).stderr
    assert "mounts ~/private" in said and "templates approve tpl-shop" in said
    template(coppice, "mine", **{"host-resources": [{"source": "~/private"}]})
    define(checkout / ".coppice", name="tpl-shop", parent="mine")
    assert "needs your approval" in coppice("setup", "--yes", cwd=checkout, status=1).stderr
    assert not images(coppice)


def test_a_set_up_cannot_name_a_package_source_to_reach_it(coppice):
    template(coppice, "ready", setup=[
        "echo index-url = https://pip.example.test/ | sudo tee /etc/pip.conf",
        "curl -s https://pip.example.test/ || :"])
    coppice("branch", "a", "--from", "ready", cwd=coppice.checkout())
    assert "pip.example.test" not in coppice("net", "rules", "a").stdout


def test_personal_packages_are_installed_once(coppice):
    configure(coppice, {"personal": {"packages": ["hello"]}})
    for name in "ab":
        coppice("branch", name, "--airgap")
        assert coppice.sh(name, "hello") == "Hello, world!\n"
    assert len(images(coppice)) == 1


@pytest.fixture
def upstream(coppice, request):
    """With a tpl-dev that has no tools, which saves a minute."""
    with Upstream(coppice.folder / "upstream") as server:
        server.configure(coppice)
        linker = ["gcc", "libc6-dev"] if "cargo" in request.node.name else []
        template(coppice, "tpl-dev", tools=["trust"], packages=linker)
        yield server


def node_project(coppice, *install):
    checkout = coppice.checkout("shop", {
        "package.json": json.dumps({"scripts": {"test": "node test.js"},
                                    "dependencies": {"is-number": "7.0.0"}}),
        "test.js": "console.log('numbers', require('is-number')(5))\n",
        ".gitignore": "node_modules\n"})
    coppice.run(*install, cwd=checkout)
    coppice.git(checkout, "add", "-A")
    coppice.git(checkout, "commit", "-qm", "Lock")
    return checkout


def test_the_dashboard_offers_it_and_an_airgapped_branch_then_runs_the_tests(coppice, upstream):
    upstream.offer_node()
    checkout = node_project(coppice, "npm", "install", "--package-lock-only", "--no-audit")
    (coppice.cwd / "npm").symlink_to("/bin/false")  # the host need have none
    coppice.env["PATH"] = f"{coppice.cwd}:{coppice.env['PATH']}"
    said = coppice("branch", "before", "--airgap", cwd=checkout).stderr
    assert "has package-lock.json; `coppice setup`" in said and "from tpl-minimal" in said

    terminal = coppice.terminal(cwd=checkout)
    terminal.wait("Set up this project?", "package-lock.json")
    terminal.keys("y")
    terminal.wait("run: npm ci", "make it this project's default?")
    terminal.run("y")
    terminal.wait("now start from tpl-shop", patience=600)
    assert "note" not in coppice("branch", "a", "--airgap", cwd=checkout).stderr
    assert "numbers true" in coppice.sh("a", "npm test")
    assert coppice.git(checkout, "status", "--short", "-uall") == "?? .coppice/templates/shop.yaml"

    coppice("setup", "--forget", cwd=checkout)
    done = coppice("branch", "b", "--airgap", cwd=checkout)
    assert "from tpl-minimal" in done.stderr and "note" not in done.stderr


def test_an_offer_that_is_turned_down_does_not_come_again(coppice):
    checkout = coppice.checkout("shop", {"go.mod": ""})
    terminal = coppice.terminal(cwd=checkout)
    terminal.wait("Set up this project?")
    terminal.keys("Escape")
    terminal.wait(gone="Set up this project?")
    terminal = coppice.terminal(cwd=checkout)
    terminal.wait("tpl-minimal")
    terminal.keys("n")
    terminal.wait("New branch", gone="Set up this project?")
