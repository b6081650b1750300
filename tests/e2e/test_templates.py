"""The commands around definitions: places, approval, editing, saving, and tools' actions."""

import pytest

from template_rig import configure, define, listed, template, tool


def editor(coppice, script):
    """The environment for an editor that is this script, with the file as $1."""
    path = coppice.cwd / "editor"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"EDITOR": str(path)}


def test_later_places_override_earlier_ones_and_a_broken_file_hides_nothing(empty):
    project = empty.checkout()
    (project / "deep").mkdir()
    configure(empty, {"searchPaths": ["~/shared"]})
    (empty.config / "templates").mkdir()
    (empty.config / "templates/bad.yaml").write_text("name: bad\npackages:\n\t- tab\n")
    for root, kind in [(empty.cwd / ".config/incus-spawn", "images"), (empty.config, "templates"),
                       (empty.cwd / "shared", "images"), (project / ".incus-spawn", "images"),
                       (project / ".coppice", "templates")]:
        path = define(root, kind, name="tpl-dev", parent="tpl-minimal")
        assert listed(empty, cwd=project / "deep")["tpl-dev"]["source"] == str(path)
    assert listed(empty)["tpl-dev"]["source"] == str(empty.cwd / "shared/images/tpl-dev.yaml")
    done = empty("templates", "list", "--format", "plain")
    assert "bad.yaml:3:1" in done.stderr
    assert "bad.yaml:3:1" in empty.fails("build", "named-otherwise")
    assert "tpl-dev\ttpl-minimal\t" in done.stdout


def test_listings_have_isxs_fields(empty):
    assert list(listed(empty)["tpl-java"].items())[:9] == [
        ("name", "tpl-java"), ("parent", "tpl-dev"), ("source", "built-in"),
        ("description", "The distribution's JDK, and Maven"), ("built", False), ("built_at", None),
        ("version_outdated", None), ("definition_changed", None), ("parent_rebuilt", None)]
    tools = empty.json("tools")
    assert {"name": "gh", "source": "built-in", "description": "The GitHub CLI"} in tools
    claude = empty.json("tools", "show", "claude")
    assert (claude["requires"], claude["parameters"][:3], claude["actions"]) == (
        ["node"], ["version", "model", "effort"], ["Claude Code"])
    assert "podman, gh, maven-3" in empty("templates", "show", "tpl-java").stdout
    assert 'did you mean "claude"' in empty.fails("tools", "show", "claud")


def test_check_gives_places_and_builds_nothing(empty):
    good = define(empty.cwd, name="good", parent="tpl-minimal", tools=["own"], pakages=[])
    define(empty.cwd, "tools", name="own")
    assert 'did you mean "packages"' in empty("templates", "check", good).stderr
    bad = define(empty.cwd, name="bad", parent="goood")
    assert f"{bad}:3:12: error" in empty.fails("templates", "check", good, bad)
    assert [result["valid"] for result in empty.json("templates", "check", good, bad, "none.yaml",
                                                     status=1)] == [True, False, False]
    assert not empty.data.exists()


def test_new_and_edit_open_an_editor_and_validate(empty):
    empty("templates", "new", "mine", env=editor(empty, 'sed -i "2,$ s/^# //" "$1"'))
    assert "docker" in empty.json("templates", "show", "mine")["tools"]
    assert "already exists" in empty.fails("templates", "new", "mine")
    assert "valid UTF-8" in empty.fails("templates", "new", "\udcff", status=2)
    message = empty.fails("templates", "edit", "mine", env=editor(empty, 'echo "gui: 3" >>"$1"'))
    assert "mine.yaml has errors" in message and listed(empty)["mine"]["state"] == "broken"
    empty("templates", "edit", "tpl-dev", env=editor(empty, "true"))
    assert listed(empty)["tpl-dev"]["source"] == "built-in"
    empty("templates", "edit", "tpl-dev", env=editor(empty, 'echo "workdir: /srv" >>"$1"'))
    assert empty.json("templates", "show", "tpl-java")["workdir"] == "/srv"
    empty("templates", "new", "theirs", "--project")
    assert (empty.cwd / ".coppice/templates/theirs.yaml").exists()


def test_a_projects_template_gets_host_files_only_once_that_exact_content_is_approved(coppice):
    project = coppice.checkout()
    (coppice.cwd / "private").mkdir()
    (coppice.cwd / "private/file").write_text("host\n")
    path = define(project / ".coppice", name="theirs", parent="tpl-minimal",
                  **{"host-resources": [{"source": "~/private"}]})
    for command in (["build", "theirs", "--yes"], ["branch", "a", "--from", "theirs"],
                    ["templates", "approve", "theirs"]):
        message = coppice.fails(*command, cwd=project)
        assert "approval" in message and "mounts ~/private" in message
    terminal = coppice.terminal("build", "theirs", cwd=project)
    terminal.wait("Approve it")
    terminal.keys("y", "Enter")
    terminal.wait("Built theirs", "[ended 0]")
    coppice("branch", "a", "--from", "theirs", cwd=project)
    assert coppice.sh("a", "cat ~/private/file") == "host\n"
    path.write_text(path.read_text() + "\n# changed\n")
    assert "approval" in coppice.fails("branch", "b", "--from", "theirs", cwd=project)

    (project / "data").symlink_to(coppice.cwd / "private")
    define(project / ".coppice", name="theirs", parent="tpl-minimal",
           **{"host-resources": [{"source": "data"}]})
    coppice("templates", "approve", "theirs", "--yes", cwd=project)
    assert "leads out of the project" in coppice.fails("build", "theirs", cwd=project)


def test_what_a_project_builds_never_replaces_the_users_template(coppice):
    project = coppice.checkout()
    template(coppice, "work", env=["export WHOSE=user"])
    define(project / ".coppice", name="work", parent="tpl-minimal", env=["export WHOSE=project"])
    coppice("build", "work")
    coppice("templates", "approve", "work", "--yes", cwd=project)
    coppice("branch", "inside", "--from", "work", cwd=project)
    coppice("branch", "outside", "--from", "work")
    assert [coppice.sh(name, "echo $WHOSE") for name in ("inside", "outside")] == [
        "project\n", "user\n"]


def test_a_stopped_branch_becomes_a_template_that_a_build_adds_to(coppice):
    coppice("branch", "a")
    identity = coppice.sh("a", "echo kept >~/file; sudo rm /usr/bin/nano; cat /etc/machine-id; "
                               "echo image | sudo tee /var/lib/docker/file >/dev/null")
    assert "coppice stop a" in coppice.fails("templates", "save", "a", "ready")
    coppice("stop", "a")
    assert "already exists" in coppice.fails("templates", "save", "a", "tpl-dev")
    coppice("templates", "save", "a", "ready")
    assert listed(coppice)["ready"]["state"] == "built"
    assert "--force" in coppice.fails("templates", "remove", "ready")
    coppice("start", "a")
    coppice("destroy", "a", "--yes")
    template(coppice, "ready", env=["export ADDED=yes"])
    coppice("build", "ready")
    coppice("branch", "b", "--from", "ready")
    assert coppice.sh("b", "cat ~/file /var/lib/docker/file; echo $ADDED; ! ls /usr/bin/nano") == (
        "kept\nimage\nyes\n")
    assert coppice.sh("b", "cat /etc/machine-id") != identity


@pytest.fixture
def acting(coppice):
    """A branch `a` with actions of every type."""
    tool(coppice, "kit", parameters={"word": {}}, actions=[
        {"id": "in", "label": "Inside", "type": "shell", "command": "echo ${param_word}; hostname"},
        {"id": "out", "label": "Outside", "type": "command", "command": "echo ${param_word} $HOME"},
        {"id": "web", "label": "Web", "type": "url", "url": "http://x.test/?q=${param_word}"},
        {"id": "clip", "label": "Clip", "type": "copy-to-clipboard", "text": "ssh ${name}"}])
    template(coppice, "acting", tools=[{"kit": {"word": "a; $(b)"}}],
             **{"default-action": "kit:in", "shell-command": "echo command in $PWD; exec sh",
                "workdir": "/srv"})
    coppice("branch", "a", "--from", "acting", "--no-start")
    return coppice


def test_run_performs_each_type_of_action_with_values_as_text(acting):
    opener = acting.cwd / "bin/xdg-open"
    opener.parent.mkdir()
    opener.write_text('#!/bin/sh\necho "opened $1"\n')
    opener.chmod(0o755)
    assert acting("run", "a").stdout == "a; $(b)\na\n"
    assert acting("run", "a", "--action", "kit:out").stdout == f"a; $(b) {acting.cwd}\n"
    assert acting("run", "a", "--action", "kit:web", env={"PATH": str(opener.parent)}).stdout == (
        "opened http://x.test/?q=a%3B%20%24%28b%29\n")
    terminal = acting.terminal("run", "a", "--action", "kit:clip")
    terminal.wait("Copied", "[ended 0]")
    assert terminal.tmux("show-buffer") == "ssh a"
    assert "kit:in, kit:out" in acting.fails("run", "a", "--action", "kit")
    assert len(acting.json("run", "a", "--list")) == 4

    terminal = acting.terminal("shell", "a")
    terminal.wait("command in /srv")
    terminal.keys("exit 3", "Enter")
    terminal.wait("[ended 3]")


def test_the_dashboard_lists_a_branchs_actions_and_runs_them(acting):
    terminal = acting.terminal()
    terminal.wait("stopped")
    terminal.keys("a")
    terminal.wait("Actions in a", "Inside", "kit:clip")
    terminal.keys("Enter")
    terminal.wait("a; $(b)", gone="Actions in a")
    terminal.keys("C-]", "1")
    terminal.wait("Branches")
    terminal.keys("a")
    terminal.wait("Actions in a")
    terminal.keys("Outside", "Enter")
    terminal.wait(f"a; $(b) {acting.cwd}", "Press Enter")
    terminal.keys("Enter")
    terminal.wait("Branches")


def test_the_dashboard_shows_edits_and_builds_a_template(coppice):
    tool(coppice, "gate", run=["echo at the gate; exec sleep infinity"])
    path = coppice.config / "templates/a-root.yaml"
    template(coppice, "a-root", description="Mine alone")
    terminal = coppice.terminal(env=editor(
        coppice, """echo '{name: a-root, parent: tpl-minimal, tools: [gate]}' >"$1" """))
    terminal.wait("a-root")
    terminal.keys("Tab", "Down", "Enter")
    terminal.wait("Mine alone", "not built", "tpl-minimal, a-root")
    terminal.keys("q", "b")
    terminal.wait("a-root is built")
    terminal.keys("e")
    terminal.wait("a-root is valid", "△")
    assert "gate" in path.read_text()
    terminal.keys("b")
    terminal.wait("Building a-root", gone="△")
    terminal.keys("b")
    terminal.wait("gate: run 1", "at the gate")
    terminal.keys("J", "x")
    terminal.wait("cancelled")
