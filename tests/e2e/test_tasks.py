"""Tasks: one prompt in several branches, compared, and one of them accepted."""

import json
import re
import signal

import pytest

import vm_rig
from harness import wait_until
from mcp_rig import install_script
from template_rig import template, tool
from test_network import internet  # noqa: F401 (a fixture)

# It runs the repository's `plan` as its turn, and again for each line that is typed.
WORKER = """#!/bin/bash
printf %s "${@: -1}" >~/prompt; echo "${*:1:$#-1}" >~/flags
while clear; echo busy; do
    until [ -e ~/go ]; do sleep 0.1; done
    . ./plan
    sleep 1; clear; echo '> ready'; read -r
done
"""
AGENT = {
    "version": 1, "tool": "worker", "process": "worker ", "unattended": ["--yes"],
    "commands": {"start": ["worker", "{flags}", "{prompt}"]},
    "rules": [{"name": "asks", "state": "needs-you", "screen": "^May I"},
              {"name": "busy", "state": "working", "screen": "^busy"},
              {"name": "ready", "state": "idle", "screen": "^> ready"}]}
PLAN = """case $(hostname) in
*-2) seq 5 >>README ;;
*-3) sed -i 1d README; echo broken >flag ;;
*) echo more >>README ;;
esac
"""
TEST = "echo checking $(hostname); ! cat flag"


@pytest.fixture
def project(coppice):
    (coppice.config / "agents").mkdir()
    (coppice.config / "agents/worker.yaml").write_text(json.dumps(AGENT))
    tool(coppice, "worker", run=[install_script("worker", WORKER)])
    template(coppice, "tpl-agent", tools=["worker"], accounts={"anthropic": "default"})
    return coppice.checkout(files={"README": "one\ntwo\nthree\n", "plan": PLAN})


def release(coppice, *names):
    """Lets each agent's turn go on, once it has been seen to work."""
    for name in names:
        wait_until(lambda: coppice.branches()[name]["task"]["state"] == "working")
        coppice.sh(name, "touch ~/go")


def column(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.mark.both_users
def test_attempts_get_the_prompt_intact_and_are_compared(coppice, project, internet):  # noqa: F811
    coppice("account", "add", "anthropic", input="made-up-key")
    prompt = b"--help 'a' \"b\" $(touch x) `y` \\n {flags} *\n\n\tline \xc3\xa9 \xff\x1b[2J\n"
    coppice("task", "fix", "--count", 3, "--test", TEST, "--proxy-only", "--memory", "512M", "-",
            input=prompt, cwd=project)
    assert column(coppice.branches().values(), "name", "network") == [
        ("fix", "proxy-only"), ("fix-2", "proxy-only"), ("fix-3", "proxy-only")]
    assert "time ran out" in coppice("task", "wait", "fix", "--timeout", 1, status=124).stderr
    coppice.sh("fix-2", """curl -fs -d '{}' -H "x-api-key: $ANTHROPIC_API_KEY" \
        https://api.anthropic.com/v1/messages""")
    wait_until(lambda: column(coppice.json("task", "list"), "state") == [("working",)] * 3)
    release(coppice, "fix-2")
    assert column(coppice.json("task", "wait", "--any"), "state", "test") == [
        ("working", "pending"), ("done", "passed"), ("working", "pending")]
    release(coppice, "fix", "fix-3")
    assert coppice("task", "wait", "fix").stdout == """\
TASK  BRANCH  STATE  FILES  ADDED  REMOVED  TOKENS  TEST    BEHIND  CONFLICTS WITH  CHECK
fix   fix     done   1      1      0        0       passed  0       -               -
fix   fix-2   done   1      5      0        123     passed  0       -               -
fix   fix-3   done   2      1      1        0       failed  0       -               -
"""
    assert coppice.sh("fix-3", "cat ~/flags ~/prompt", input=b"") == b"--yes\n" + prompt

    coppice("server", "stop")
    last = coppice.json("task", "list")[2]
    assert (last["state"], last["test_exit_code"], last["test_output"]) == (
        "done", 1, "checking fix-3\nbroken\n")
    coppice.sh("fix-3", "rm ~/go flag; : >plan")
    coppice("pane", "send", last["pane"], "\r")
    wait_until(lambda: coppice.json("task", "list")[2]["test"] == "pending")
    release(coppice, "fix-3")
    assert coppice.json("task", "wait")[2]["test"] == "passed"
    coppice("stop", "fix")
    assert column(coppice.json("task", "test", "fix", "grep -q 5 README"), "state", "test") == [
        ("done", "failed"), ("done", "passed"), ("done", "failed")]
    terminal = coppice.terminal("task", "accept", "fix-3")
    terminal.wait("The test failed in fix-3. It passed in fix-2.", "Accept it anyway?")
    terminal.keys("n", "Enter")
    terminal.wait("nothing was accepted", "[ended 1]")
    coppice("task", "test", "fix", "false", status=1)

    (project / "README").write_text("mine\n")
    coppice.fails("task", "accept", "fix-2")
    assert len(coppice.branches()) == 3
    coppice.git(project, "checkout", "README")
    assert "test failed in fix-2" in coppice("task", "accept", "fix-2", "--cherry-pick").stderr
    assert (project / "README").read_text().endswith("4\n5\n")
    assert list(coppice.branches()) == ["fix-2"]
    assert "+more" in coppice("diff", "fix").stdout
    coppice("task", "destroy", "fix")
    assert not coppice.branches()


def test_waiting_ends_when_an_agent_asks_fails_or_is_stopped(coppice, project):
    (project / "plan").write_text("""case $(hostname) in
        *-2) exit 3 ;;
        *) clear; echo 'May I?'; read -r; exit 0 ;;
        esac""")
    coppice.git(project, "commit", "-qam", "Plan")
    coppice("branch", "seed", "--from", "tpl-agent", cwd=project)
    coppice("task", "try", "--from", "seed", "--count", 3, "--ask", "--", "-x")
    waiting = coppice.spawn("task", "wait", "--format", "json")
    release(coppice, "try", "try-2")
    coppice("stop", "try-3")
    out, err = waiting.communicate()
    assert (waiting.returncode, "no attempt has succeeded" in err) == (1, True)
    rows = json.loads(out)
    assert column(rows, "state") == [("needs-you",), ("failed",), ("stopped",)]
    assert coppice.sh("try", "cat ~/flags ~/prompt") == "\n-x"
    coppice("pane", "send", rows[0]["pane"], "\r")
    wait_until(lambda: coppice.json("task", "list")[0]["state"] == "done")
    coppice("task", "wait", "try")


def test_a_task_that_cannot_start_says_why_and_leaves_nothing(coppice, project):
    coppice("branch", "x-2", "--no-repo", "--no-start")
    coppice.git(project, "remote", "add", "late-2", "https://example.test/r.git")
    for args, why in [(["x", "--count", 2, "p"], "x-2 already exists"),
                      (["t", " \n"], "prompt is empty"),
                      (["t", "x" * 120001], "longer than 120000"),
                      (["t" * 62, "--count", 2, "p"], "not a valid branch name"),
                      (["t", "--count", 101, "p"], "1 to 100 attempts"),
                      (["t", "--agent", "claud", "p"], "claude"),
                      (["t", "--from", "tpl-minimal", "p"], "tpl-minimal installs no agent"),
                      (["t", "--from", "tpl-minimal", "--agent", "codex", "p"],
                       "codex is not installed in tpl-minimal"),
                      (["t", "--host", "nowhere", "p"], "nowhere"),
                      (["late", "--count", 3, "p"], "late-2"),
                      (["wait", "nothing"], 'no task named "nothing"'),
                      (["accept", "x-2"], "not an attempt")]:
        assert why in coppice.fails("task", *args, cwd=project), args
    assert "NUL" in coppice.fails("task", "t", "-", input="a\0b")
    coppice.fails("task", "t", status=2)
    many = coppice.spawn("task", "many", "--count", 50, "p", cwd=project)
    wait_until(lambda: "many-3" in coppice.branches())
    many.send_signal(signal.SIGINT)
    assert many.wait() == 1
    wait_until(lambda: list(coppice.branches()) == ["x-2"])
    assert not coppice.json("pane", "list")
    assert coppice.git(project, "remote") == "late-2"


def test_the_dialog_tiles_the_attempts_and_a_key_takes_one_and_destroys_the_rest(coppice, project):
    terminal = coppice.terminal(cwd=project)
    terminal.keys("N")
    terminal.wait("New task", "task1")
    terminal.keys("fix", "Enter", "Mend it.", "M-Enter")
    terminal.type("\x1b[200~Keep\ttabs,\rand lines.\x1b[201~")
    terminal.keys("Tab", "Tab")
    terminal.type(TEST)
    terminal.wait("Mend it.", "Keep tabs,", "and lines.", "cat flag")
    terminal.keys("Enter")
    wait_until(lambda: terminal.screen().count("busy") == 3, terminal.screen)
    assert len(coppice.json("pane", "list")) == 3
    assert coppice.sh("fix-2", "cat ~/prompt") == "Mend it.\nKeep\ttabs,\nand lines."
    release(coppice, "fix", "fix-2", "fix-3")
    coppice("task", "wait")
    terminal.prefix("1")
    terminal.wait("task fix")
    terminal.keys("T", "G")
    screen = terminal.wait("checking fix-3", "+5 -0", "+1 -1", "+1 -0")
    assert re.sub(r"\d\.\ds", "0.0s", "\n".join(screen.splitlines()[1:14])) == """\
╭ Task fix · worker ───────────────────────────────────────────────────────────╮
│ Mend it.                                                                     │
│ Keep tabs,                                                                   │
│ and lines.                                                                   │
│                                                                              │
│  BRANCH  STATE        FILES  LINES         TOKENS  TEST                      │
│  fix     ✓ done           1  +1 -0              0  ✓ passed 0.0s             │
│  fix-2   ✓ done           1  +5 -0              0  ✓ passed 0.0s             │
│▸ fix-3   ✓ done           2  +1 -1              0  ✗ exit 1 0.0s             │
╰──────────────────────────────────────────────────────────────────────────────╯
╭ fix-3: echo checking $(hostname); ! cat flag ────────────────────────────────╮
│ checking fix-3                                                               │
│ broken                                                                       │"""
    terminal.keys("a")
    terminal.wait("The test failed in fix-3. It passed in")
    terminal.keys("n")
    terminal.type("\x1b[<0;5;9M\x1b[<0;5;9m")
    terminal.wait("▸ fix-2", "checking fix-2")
    terminal.keys("d")
    terminal.wait("All work", "+5")
    terminal.keys("q", "a")
    terminal.wait("Take the work of fix-2", "fix-3")
    terminal.keys("y")
    terminal.wait("Accepted 1 changed file")
    wait_until(lambda: list(coppice.branches()) == ["fix-2"])
    terminal.wait("▸ fix-2", gone="fix-3")
    assert (project / "README").read_text().endswith("4\n5\n")


def test_the_dialog_keeps_a_prompt_that_did_not_start(coppice):
    editor = "printf 'From the\\neditor\\n' >"
    terminal = coppice.terminal(env={"VISUAL": editor})
    terminal.keys("N", "bad+name", "Tab", "C-y")
    terminal.wait("From the", "editor")
    terminal.keys("Enter")
    terminal.wait("not a valid branch name")
    terminal.keys("Escape")
    terminal.wait(gone="not a valid")
    terminal.keys("N")
    terminal.wait("New task", "From the")


@pytest.mark.full
def test_attempts_with_long_names_can_be_told_apart(coppice, project):
    coppice("task", "a-name-that-is-too-long-for-the-table", "--count", 2, "p", cwd=project)
    terminal = coppice.terminal(cwd=project)
    terminal.wait("task a-name")
    terminal.keys("T")
    terminal.wait("▸ a-name-th…-table", "  a-name-that-i…-2")


@pytest.mark.full
@pytest.mark.elsewhere
@pytest.mark.parametrize("place", [pytest.param("socket", marks=pytest.mark.needs_root), "qemu"])
def test_a_task_runs_on_another_host_or_in_a_virtual_machine(coppice, project, place):
    script = 'echo "$0" >>README'
    (coppice.config / "agents/once.yaml").write_text(json.dumps(
        {"version": 1, "process": "^never",
         "commands": {"start": ["sh", "-c", script, "{prompt}"]}}))
    if place == "qemu":
        vm_rig.configure(coppice)
    coppice("task", "job", "--agent", "once", "--test", "grep -x four README", "four",
            *(["--vm"] if place == "qemu" else ["--host", "far"]), cwd=project)
    assert column(coppice.json("task", "wait"), "state", "added", "test") == [("done", 1, "passed")]
    assert column(coppice.json("list"), "host", "runtime") == [
        ("local", "virtual-machine") if place == "qemu" else ("far", "container")]
