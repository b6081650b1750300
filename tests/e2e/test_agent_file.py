"""An agent that one file of the user's defines, from its installation to delegation."""

import json

import pytest

from agent_rig import Pane, define_agent, timeline
from harness import wait_until
from internet import Internet
from mcp_rig import Client, install_script, install_sdk
from template_rig import template

# A conversation is a file of what it was told. It answers with all of that.
SAGE = r"""#!/bin/bash
mkdir -p ~/.sage/running && cd ~/.sage
id=c$RANDOM$RANDOM prompt= json=
while [ $# != 0 ]; do
    case $1 in
    --continue) id=$(ls -t | grep ^c | head -n 1) ;;
    --resume) id=$2 && shift ;;
    --fork) cp "$2" $id && shift ;;
    --json) json=1 ;;
    --say=*) prompt=${1#*=} ;;
    esac
    shift
done
if [ "$json" ]; then
    echo "$prompt" >>$id
    echo "{\"begin\": {\"talk\": \"$id\"}}"
    echo '{"kind": "step", "calls": [{"name": "look", "with": {"path": "README"}}], "used": 5}'
    echo "{\"kind\": \"step\", \"text\": \"knows $(paste -sd+ $id)\", \"used\": 7}"
    [ "$prompt" != fail ] || echo '{"kind": "broken", "why": "it is too hard"}'
    exit
fi
while :; do
    case $prompt in
    '') ;;
    /clear) id=c$RANDOM$RANDOM ;;
    *) echo "$prompt" >>$id; printf '\e[H\e[2Jthinking'; read -r ;;
    esac
    { [ -e $id ] && echo $id || echo -; } >running/$$
    printf '\e[H\e[2Jknows [%s]\nsage> ' "$(paste -sd+ $id 2>/dev/null)"
    read -r prompt || exit
done
"""
FILE = r"""
version: 1
label: Sage
process: '^sage( |$)'
services: [anthropic, openai]
install:
  run: [INSTALL]
commands:
  start: [sage, "--say={prompt}"]
  resume: [sage, --continue]
  resume-id: [sage, --resume, "{id}"]
  fork: [sage, --fork, "{id}"]
conversation: cat ~/.sage/running/$1
delegate:
  command: [sage, "{flags}", --json, "--say={prompt}"]
  resume: [--resume, "{id}"]
  events:
    - id: "{begin.talk}"
    - when: {kind: step}
      each: calls
      events: [{tool: "{name}", input: "{with}"}]
      say: "{text}"
      outcome: success
      sum: true
      output-tokens: "{used}"
    - {when: {kind: broken}, outcome: error, report: "{why}"}
defaults:
  env: {SAGE_UPDATES: "off"}
quiet: [stats.example.test]
rules:
  - {name: busy, state: working, screen: '^thinking'}
  - {name: prompt, state: idle, rows: 1, screen: '^sage>'}
""".replace("INSTALL", json.dumps(install_script("sage", SAGE)))


@pytest.fixture
def project(coppice):
    define_agent(coppice, "sage", FILE)
    template(coppice, "plain")
    internet = Internet(coppice.folder / "internet")
    coppice.afterwards.append(internet.close)
    internet.configure(coppice)
    config = coppice.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()), "default-template": "plain",
                                  "mcp": {"templates": ["plain+sage"]}}))
    return coppice.checkout()


def tell(pane, word, knows):
    pane.enter(word, "working")
    pane.enter("", "done")
    pane.shows(f"knows [{knows}]")
    return wait_until(lambda: pane["conversation"], pane.report)


def test_one_file_is_installed_started_resumed_forked_and_delegated_to(coppice, project):
    assert "account add anthropic" in coppice.fails("agent", "start", "b", "--agent", "sage",
                                                    cwd=project)
    coppice("account", "add", "openai", input="made-up-key")
    started = coppice("agent", "start", "b", "--agent", "sage", cwd=project)
    first = Pane.of(coppice, int(started.stdout))
    first.becomes("idle")
    assert coppice.branches()["b"]["parent"] == "plain+sage"
    variables = coppice.sh("b", "echo $SAGE_UPDATES ${OPENAI_API_KEY::3} $ANTHROPIC_API_KEY")
    assert variables == "off sk-\n"
    assert "telemetry" in coppice.sh("b", "curl -s https://stats.example.test/")
    assert not coppice.json("net", "held", "b")

    # Two more in the same folder, typed into shells. The folder's latest is the second's.
    second, unused = Pane(coppice, "b", workdir="project"), Pane(coppice, "b", workdir="project")
    second.enter("sage", "idle")
    unused.enter("sage", "idle")
    before = tell(first, "apple", "apple")
    wait_until(lambda: "turn-1" in timeline(coppice, "b"))
    first.enter("/clear")
    first.becomes(None, "conversation")
    assert tell(first, "berry", "berry") != before
    wait_until(lambda: "turn-2" in timeline(coppice, "b"))
    tell(second, "cherry", "cherry")
    wait_until(lambda: "turn-3" in timeline(coppice, "b"))

    coppice("stop", "--all")
    coppice("server", "stop")
    coppice("start", "--all")
    for pane, knows in [(first, "berry"), (second, "cherry"), (unused, "")]:
        assert pane.screen().startswith(f"knows [{knows}]\n")
    tell(first, "date", "berry+date")
    tell(second, "elder", "cherry+elder")
    coppice.sh("b", f"touch -d tomorrow ~/.sage/{second['conversation']}")
    own = tell(first, "fig", "berry+date+fig")
    turn = wait_until(lambda: next((entry["turn"] for entry in timeline(coppice, "b").values()
                                    if "fig" in (entry["screen"] or "")), None))

    [made] = coppice.json("fork", "b", turn)
    fork = Pane.of(coppice, made["pane"])
    fork.shows("knows [berry+date+fig]")
    wait_until(lambda: fork["conversation"] not in (None, own), fork.report)
    tell(first, "grape", "berry+date+fig+grape")
    coppice("rewind", "b", turn)
    first.shows("knows [berry+date+fig]")
    first.becomes(own, "conversation")

    client = Client(coppice, install_sdk())
    try:
        [listed] = client("list_templates")["templates"]
        assert listed["delegate_agents"] == [{"agent": "sage"}]
        task = client("delegate", template="plain+sage", instruction="-x $HOME")["task_id"]
        status = client("task_status", task_id=task, wait_seconds=60)
        assert status["recent"] == ["look: README", "said: knows -x $HOME"]
        client("send_message", task_id=task, message="more")
        client("task_status", task_id=task, wait_seconds=60)
        result = client("task_result", task_id=task)
        assert (result["report"], result["outcome"], result["output_tokens"]) == (
            "knows -x $HOME+more", "success", 12)
        client("send_message", task_id=task, message="fail")
        client("task_status", task_id=task, wait_seconds=60)
        result = client("task_result", task_id=task)
        assert (result["report"], result["is_error"]) == ("it is too hard", True)
        for wrong, words in [({"agent": "saeg"}, "no agent named saeg"),
                             ({"max_turns": 2}, "sage takes no max_turns"),
                             ({"agent": "codex"}, "does not install codex")]:
            assert words in client.refused("delegate", template="plain+sage", instruction="x",
                                           **wrong)
        joined = Pane.of(coppice, int(coppice("mcp", "join", task).stdout))
        joined.shows("knows [-x $HOME+more+fail]")
    finally:
        client.close()


def test_a_task_gives_its_prompt_to_several_agents_in_a_template_with_them_all(coppice, project):
    define_agent(coppice, "owl", json.dumps({
        "version": 1, "process": "^owl", "commands": {"start": ["owl", "{prompt}"]},
        "install": {"run": [install_script("owl", '#!/bin/sh\necho "$1" >hoot')]}}))
    for options, words in [(["--agent", "sage,olw"], 'unknown agent "olw"'),
                           (["--agent", ","], "no agent is named"),
                           (["--agent", "sage,owl", "--count", 1], "cannot share 1 attempt"),
                           (["--agent", "sage,owl", "--from", "tpl-minimal"],
                            "sage, owl are not installed in tpl-minimal")]:
        assert words in coppice.fails("task", "job", *options, "Do it", cwd=project)
    assert not coppice.branches()
    said = coppice("task", "job", "--agent", "sage, owl", "Do it", cwd=project).stderr
    assert "Started sage in job, owl in job-2, from plain+owl+sage" in said
    assert "sage is not logged in" in said and "owl is not" not in said
    Pane.of(coppice, coppice.branches()["job"]["task"]["pane"]).becomes("working")
    coppice("task", "wait", "--any")
    assert coppice.sh("job", "cat ~/.sage/c*") == coppice.sh("job-2", "cat hoot") == "Do it\n"
    table = coppice("task", "list").stdout.splitlines()
    assert "AGENT" in table[0] and " sage" in table[1] and " owl" in table[2]

    terminal = coppice.terminal(cwd=project)
    terminal.keys("N")
    terminal.wait("New task")
    terminal.keys("duel", "Enter", "Again", "Tab", "Tab", "Tab", "Left", "Tab", "olw", "Enter")
    terminal.wait("There is no agent named olw.")
    terminal.keys("BSpace", "BSpace", "wl", "Enter")
    terminal.wait("Sage has no account")
    terminal.keys("y")
    terminal.wait("duel-3 · ", "thinking")
    assert [row["agent"] for row in coppice.json("task", "list", "duel")] == ["sage", "owl", "sage"]
    terminal.prefix("1")
    terminal.wait("task duel")
    terminal.keys("T")
    terminal.wait("Task duel · sage, owl", "BRANCH  AGENT  STATE", "duel-2  owl")


@pytest.mark.parametrize("mistake, words", [
    ("install: {run: {a: b}}", "x.yaml:3:16"),
    ("commands: {resume-id: [x]}", "no place for the id"),
    ("delegate: {command: [x], events: [{sya: x}]}", '"say"'),
    ("delegate: {model: [--model]}", "no place for the model"),
    ("defaults: {env: {'A;B': x}}", '"A;B" is not'),
    ("quiet: ['http://']", "x.yaml:3"),
    ("services: [antropic]", '"antropic"'),
    ("mcp-servers: {path: ~/x.ini, key: y}", ".json or .toml")])
def test_a_mistake_is_named(empty, mistake, words):
    define_agent(empty, "x", f"version: 1\nprocess: ^x\n{mistake}\n")
    assert words in empty("agent", "rules", status=1).stderr
