"""`coppice mcp`, through the official SDK's client."""

import json
import os
import signal

import pytest

from harness import PROGRAM, wait_until
from mcp_rig import Client, Lines, install_script, install_sdk
from template_rig import configure, define, template, tool

TOOLS = """list_templates create_instance list_instances start_instance stop_instance exec delegate
    task_status wait_any task_result send_message get_diff cancel_task keep_instance adopt_instance
    destroy_instance""".split()
# Speaks Claude Code's stream-json, and takes its prompt for a script. The real ones: see the end.
STAND_IN = r"""#!/bin/bash
[ "$1" = --print ] || { echo "joined $*"; exec cat; }
cat >~/prompt; echo "$*" >~/arguments
echo '{"type":"system","subtype":"init","session_id":"talk-1"}'
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash",'\
'"input":{"command":"the script"}}]}}'
case $(head -c 6 ~/prompt) in Answer) said=$(tail -n 1 ~/prompt) ;; *) said=$(. ~/prompt) ;; esac ||
    { echo 'it went wrong' >&2; exit 3; }
echo '{"type":"result","subtype":"success","num_turns":2,"total_cost_usd":0.1,"result":"'$said'"}'
"""


@pytest.fixture(scope="session")
def sdk():
    return install_sdk()


@pytest.fixture
def connect(coppice, sdk):
    clients = []
    configure(coppice, {"mcp": {"templates": ["tpl-minimal"]}})

    def connect(**options):
        clients.append(Client(coppice, sdk, **options))
        return clients[-1]
    yield connect
    for client in clients:
        client.close()


def create(client, **args):
    return client("create_instance", **{"template": "tpl-minimal", **args})["instance"]


def finish(client, task):
    status = client("task_status", task_id=task, wait_seconds=300)
    assert status["state"] != "running"
    return status


def sleepers(coppice, name):
    return coppice.sh(name, "cat /proc/[0-9]*/stat 2>&- | grep -c '(sleep) [^Z]' || :").strip()


def audit(coppice):
    return [json.loads(line) for line in (coppice.home / "state/mcp.log").read_text().splitlines()]


@pytest.mark.parametrize("mode, version", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_both_eras_of_the_protocol_list_and_call_the_tools(connect, mode, version):
    client = connect(mode=mode)
    assert client.hello["version"] == version
    assert [each["name"] for each in client.hello["tools"]] == TOOLS
    assert all(each["inputSchema"] and each["outputSchema"] for each in client.hello["tools"])
    listed = client("list_templates")
    assert [(each["template"], each["built"]) for each in listed["templates"]] == [
        ("tpl-minimal", True)]
    assert (listed["max_instances"], listed["max_concurrent_tasks"]) == (8, 8)
    assert client.end(client.begin("build_template"))["error"]["code"] == -32602


@pytest.mark.both_users
def test_commands_keep_their_streams_and_long_output_is_paged(coppice, connect):
    client = connect()
    name = create(client, name_hint="try", from_instance="", idempotency_key=None,
                  purpose="a trial")
    assert name.startswith("mcp-minimal-try-")
    assert coppice.branches()[name]["mcp"] == {
        "state": "held", "client": "test-client", "purpose": "a trial", "tasks": []}
    done = client("exec", instance=name, command="cat; id -un; pwd; echo \"$A\" >&2; exit 7",
                  stdin="in\0put\n", env={"A": "it's \x1b[2J", "PATH": "/usr/bin"}, cwd="/etc")
    assert (done["exit_code"], done["stdout"], done["stderr"], done["truncated"]) == (
        7, "in^@put\nagentuser\n/etc\n", "it's ^[[2J\n", False)
    assert "cannot enter /none" in client.refused("exec", instance=name, command=":", cwd="/none")

    text = "".join(f"{n} é€😀\n" for n in range(3000))
    long = client("exec", instance=name, command="cat", stdin=text, max_output_bytes=1002)
    assert long["truncated"] and long["stdout_bytes"] == len(text.encode())
    assert 998 < len(long["stdout"].encode()) <= 1002 and text.endswith(long["stdout"])
    pages = client.pages("task_result", "stdout", task_id=long["task_id"], max_bytes=7001)
    assert len(pages) == 7 and "".join(pages) == text

    slow = client("exec", instance=name, command="echo so far; sleep 600", timeout_seconds=1)
    assert (slow["timed_out"], slow["stdout"], sleepers(coppice, name)) == (True, "so far\n", "0")
    assert client("destroy_instance", instance=name) == {"instance": name, "already": False}
    assert client("destroy_instance", instance=name)["already"] and not coppice.branches()
    assert "mcp" not in coppice.json("restore", name)
    client.refused("adopt_instance", instance=name)


def test_calls_report_progress_and_cancelling_ends_all_that_they_started(coppice, connect):
    client = connect()
    name = create(client)
    assert "Starting" in [each["message"] for each in client.progress[1]]
    family = "sudo sleep 600 & setsid sleep 600 & (trap '' TERM; sleep 600) & sleep 600"
    call = client.begin("exec", instance=name, command=family)
    client.pump(lambda: len(client.progress[call]) >= 2)
    assert [each["progress"] for each in client.progress[call][:2]] == [1, 2]
    wait_until(lambda: sleepers(coppice, name) == "4")
    client.send({"cancel": call})
    assert "error" in client.end(call)
    wait_until(lambda: sleepers(coppice, name) == "0")
    assert {"call": call, "outcome": "cancelled"}.items() <= audit(coppice)[-1].items()

    task = client("exec", instance=name, command="echo begun; sleep 600",
                  background=True)["task_id"]
    wait_until(lambda: client("task_status", task_id=task)["stdout_tail"] == "begun\n")
    assert client("wait_any", timeout_seconds=0)["finished"] == []
    assert task in client.refused("stop_instance", instance=name)
    ended = client("cancel_task", task_id=task)
    assert (ended["state"], ended["cancelled"], ended["exit_code"]) == ("finished", True, 143)
    assert client("task_result", task_id=task)["stdout"] == "begun\n"

    client.begin("exec", instance=name, command="sleep 600")
    wait_until(lambda: sleepers(coppice, name) == "1")
    os.kill(client.hello["pid"], signal.SIGKILL)
    wait_until(lambda: sleepers(coppice, name) == "0")


def test_an_agent_gets_only_approved_templates_its_own_branches_and_so_many(coppice, connect):
    checkout = coppice.checkout()
    coppice("branch", "mine", "--no-repo")
    template(coppice, "tpl-unbuilt")
    policy = {"templates": ["tpl-minimal", "tpl-unbuilt", "mine"], "max-instances": 2,
              "max-concurrent-tasks": 1}
    configure(coppice, {"mcp": policy})
    client, other = connect(cwd=checkout), connect()
    for args, why in [({"template": "tpl-dev"}, "not approved"),
                      ({"template": "tpl-unbuilt"}, "coppice build tpl-unbuilt"),
                      ({"template": "mine"}, "mine"),
                      ({"from_instance": "mine"}, "you have no instance"),
                      ({}, "either template or from_instance"),
                      ({"template": "tpl-minimal", "network": "open"}, 'no argument "network"'),
                      ({"template": "tpl-minimal", "name_hint": "../x"}, "must match")]:
        assert why in client.refused("create_instance", **args)
    for name in ("start", "stop", "keep", "adopt", "destroy"):
        assert "you have no instance" in client.refused(f"{name}_instance", instance="mine")
    assert "you have no instance" in client.refused("exec", instance="mine", command=":")
    assert client("list_instances") == {"instances": []}

    racing = [client.begin("create_instance", template="tpl-minimal") for _ in range(3)]
    assert [client.end(call)["result"]["isError"] for call in racing] == [False, False, True]
    assert "limit of 2 instances" in other.refused("create_instance", template="tpl-minimal")
    first, second = (each["instance"] for each in client("list_instances")["instances"])
    assert not coppice.branches()[first]["repos"] and not coppice.git(checkout, "remote")
    assert "another session" in other.refused("exec", instance=first, command=":")
    assert "still running" in other.refused("adopt_instance", instance=first)
    other("adopt_instance", instance=second, force=True)
    waiting = {"instance": first, "command": "sleep 600", "background": True,
               "idempotency_key": "k"}
    task = client("exec", **waiting)["task_id"]
    assert {"task_id": task, "replayed": True}.items() <= client("exec", **waiting).items()
    assert "you have no task" in other.refused("cancel_task", task_id=task)
    assert "limit of 1 running" in other.refused("exec", instance=second, command=":",
                                                 background=True)

    coppice("pause", first)
    for name in ("start", "stop"):
        assert "Only the user" in client.refused(f"{name}_instance", instance=first)
    coppice("resume", first)

    configure(coppice, {"mcp": {**policy, "max-instance": 1}})
    assert 'did you mean "max-instances"' in client.refused("list_instances")
    configure(coppice, {"mcp": {**policy, "checkout": True, "max-instances": 3}})
    define(checkout / ".coppice", name="tpl-unbuilt", parent="tpl-minimal")
    assert "by the project" in client.refused("create_instance", template="tpl-unbuilt")
    shared = create(client)
    assert client("exec", instance=shared, command="cat README")["stdout"] == "one\ntwo\nthree\n"
    configure(coppice, {})
    assert "config.yaml" in client("list_templates")["note"]


def test_instances_and_tasks_outlive_the_session_and_the_server(coppice, connect):
    client = connect()
    name = create(client, idempotency_key="one")
    task = client("exec", instance=name, background=True,
                  command="until [ -e go ]; do sleep 0.1; done; echo went; exit 4")["task_id"]
    client.close()
    coppice("server", "stop")
    client = connect()
    [found] = client("list_instances")["instances"]
    assert (found["state"], found["tasks"][0]["state"]) == ("orphaned", "running")
    assert client("adopt_instance", instance=name)["tasks"] == [task]
    assert create(client, idempotency_key="one") == name
    coppice("server", "stop")
    waiting = client.begin("wait_any", task_ids=[task])
    client("exec", instance=name, command="touch go")
    assert client.end(waiting)["result"]["structuredContent"]["finished"] == [task]
    result = client("task_result", task_id=task)
    assert (result["exit_code"], result["stdout"]) == (4, "went\n")

    assert "stop_instance" in client.refused("create_instance", from_instance=name)
    cut = client("exec", instance=name, command="sleep 600", background=True)["task_id"]
    assert client("stop_instance", instance=name, force=True)["cancelled_tasks"] == [cut]
    assert "start_instance" in client.refused("exec", instance=name, command=":")
    coppice("net", "allow", name, "only-here.example.test")
    fork = client("create_instance", from_instance=name)
    assert "only-here" in coppice("net", "rules", name).stdout
    assert "only-here" not in coppice("net", "rules", fork["instance"]).stdout
    assert fork["forked_from"] == name
    assert client("exec", instance=fork["instance"], command="ls go")["exit_code"] == 0
    assert not client("start_instance", instance=name)["already"]
    cut = client("exec", instance=name, command="sleep 600", background=True)["task_id"]
    coppice("restart", name, "--force")
    assert finish(client, cut)["state"] == "lost"
    coppice("branch", "copy", "--from", name, "--no-start")
    assert "mcp" not in coppice.branches()["copy"]

    client("keep_instance", instance=name)
    assert "for good" in client.refused("destroy_instance", instance=name)
    client.close()
    client = connect()
    assert "for good" in client.refused("adopt_instance", instance=name)
    [left] = client("list_instances")["instances"]
    assert left["instance"] == fork["instance"]
    assert coppice.branches()[name]["mcp"]["state"] == "kept"


def test_a_delegate_reports_continues_shows_its_diff_and_can_be_joined(coppice, connect):
    tool(coppice, "claude", run=[install_script("claude", STAND_IN)])
    template(coppice, "tpl-worker", tools=["claude"])
    coppice("build", "tpl-worker")
    configure(coppice, {"mcp": {"templates": ["tpl-worker", "tpl-minimal"], "checkout": True}})
    client = connect(cwd=coppice.checkout())
    assert "does not install an agent" in client.refused("delegate", template="tpl-minimal",
                                                         instruction="x")
    assert not coppice.branches()
    script = """sed -i s/two/2/ README; git commit -qam Two; seq 2000 >new; printf '\\0' >blob
        git init -q inner; echo deep >inner/file; echo Done. # "$(quotes)" --flag é"""
    asked = {"template": "tpl-worker", "instruction": script, "model": "small", "max_turns": 3,
             "idempotency_key": "job"}
    started = client("delegate", **asked)
    task, name = started["task_id"], started["instance"]
    assert client("delegate", **asked)["task_id"] == task
    status = finish(client, task)
    assert (status["exit_code"], status["recent"], status["cost_usd"]) == (
        0, ["Bash: the script"], 0.1)
    assert coppice.sh(name, "cat ~/prompt") == script
    assert client("task_result", task_id=task)["report"] == "Done."
    assert client.pages("task_result", "report", task_id=task, max_bytes=4) == ["Done", "."]
    outer, inner = client("get_diff", task_id=task, stat=True)["repos"]
    assert outer["files"] == [{"path": "README", "added": 1, "deleted": 1},
                              {"path": "blob", "added": None, "deleted": None},
                              {"path": "new", "added": 2000, "deleted": 0}]
    assert (inner["repo"], inner["files"][0]["path"]) == ("/home/agentuser/project/inner", "file")
    pages = client.pages("get_diff", "patch", task_id=task, max_bytes=4000)
    assert len(pages) == 3 and "".join(pages) == client("get_diff", task_id=task)["patch"]
    assert client("get_diff", task_id=task, path="README")["patch"].endswith(
        " one\n-two\n+2\n three\n")
    assert coppice.sh(name, "git status --short") == "?? blob\n?? inner/\n?? new\n"
    assert client("get_diff", task_id=task, ask="Last?")["answer"]["text"] == "+deep"
    assert client("exec", instance=name, command="seq 9", ask="Last?")["answer"]["text"] == "9"

    assert client("send_message", task_id=task, message="false")["run"] == 2
    failed = finish(client, task)
    assert (failed["exit_code"], failed["agent_stderr"]) == (3, "it went wrong\n")
    assert coppice.sh(name, "cat ~/arguments").endswith(
        "--model small --max-turns 3 --resume talk-1\n")

    assert [(each["id"], each["branch"]) for each in coppice.json("mcp", "tasks")] == [(task, name)]
    terminal = coppice.terminal(*failed["join_command"].split()[1:])
    terminal.wait("joined --resume talk-1")
    assert client("task_status", task_id=task)["state"] == "attached"
    assert "the user is in" in client.refused("send_message", task_id=task, message=":")
    terminal.keys("C-d")
    wait_until(lambda: client("task_status", task_id=task)["state"] == "finished")
    client("delegate", instance=name, skill="bin", args="a b")
    wait_until(lambda: coppice.sh(name, "cat ~/prompt") == "/bin a b")


def test_the_audit_log_has_every_call_and_no_secret(coppice, connect):
    client = connect()
    secret = "ghp_" + "a1" * 18
    client.refused("exec", instance="none", env={"A": "hush"}, stdin="hush",
                   command=f"curl -H 'Authorization: Bearer {secret}' x; password = hushhush1 ; ls")
    client("list_instances")
    asked, ended, *rest = audit(coppice)
    assert asked["arguments"] == {
        "instance": "none", "env": {"A": "[4 bytes]"}, "stdin": "[4 bytes]",
        "command": "curl -H 'Authorization: Bearer [secret] x; password = [secret] ; ls"}
    assert (asked["client"], ended["outcome"], ended["error"]) == (
        "test-client", "failed", 'you have no instance named "none"')
    assert [(each["tool"], each.get("outcome")) for each in rest] == [
        ("list_instances", None), ("list_instances", "done")]
    log = coppice.home / "state/mcp.log"
    assert log.stat().st_mode & 0o777 == 0o600
    log.unlink()
    log.mkdir()
    assert "cannot write the audit log" in client.refused("create_instance", template="tpl-minimal")
    assert not coppice.branches()


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def test_malformed_requests_get_protocol_errors_and_the_server_lives_on(empty):
    server = Lines(empty, [PROGRAM, "mcp"])
    assert server.ask(request("tools/list"))["error"]["code"] == -32602
    meta = {"io.modelcontextprotocol/protocolVersion": "2999-01-01"}
    future = server.ask(request("tools/list", _meta=meta))["error"]
    assert future["code"] == -32022 and "2026-07-28" in future["data"]["supported"]
    hello = server.ask(request("initialize", protocolVersion="1999-01-01"))
    assert hello["result"]["protocolVersion"] == "2025-11-25"
    for message, code, its_id in [
            (b"{not json", -32700, None), (b'"\xff"', -32700, None), (b"[" * 100000, -32700, None),
            (b" " * (9 << 20) + b"{}", -32600, None), (b"42", -32600, None), ([], -32600, None),
            ([request("ping")], -32600, None), ({"id": 3, "method": "ping"}, -32600, 3),
            (request("ping", id=None), -32600, None), (request("ping", id=[1]), -32600, None),
            (request("no/such", id="x"), -32601, "x"),
            ({**request("ping"), "params": []}, -32602, 1),
            (request("tools/call"), -32602, 1), (request("tools/list", cursor="2"), -32602, 1),
            (request("tools/call", name="exec", arguments="ls"), -32602, 1)]:
        answer = server.ask(message)
        assert (answer["error"]["code"], answer.get("id")) == (code, its_id), message
    for arguments, why in [({"instance": "a"}, "command is missing"),
                           ({"instance": 1, "command": ":"}, "instance must be of the type string"),
                           ({"instance": "a\0b", "command": ":"}, "instance contains a NUL"),
                           ({"instance": "a", "command": ":", "timeout_seconds": -1}, "be -1"),
                           ({"instance": "a", "command": ":", "env": {"-i": ""}}, "env.-i must"),
                           ({"instance": "a", "comand": ":"}, 'did you mean "command"')]:
        result = server.ask(request("tools/call", name="exec", arguments=arguments))["result"]
        assert result["isError"] and why in result["content"][0]["text"]
    for ignored in (b"", {"jsonrpc": "2.0", "method": "notifications/other"},
                    {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 5},
                    {"jsonrpc": "2.0", "id": 9, "result": {}}):
        server.send(ignored)
    assert server.ask(request("ping", id=0)) == {"jsonrpc": "2.0", "id": 0, "result": {}}
    server.ask(request("initialize", protocolVersion="2025-03-26"))
    batch = server.ask([request("tools/call", id=1, name="list_instances"), request("ping", id=2)])
    assert [each["id"] for each in batch] == [2, 1]
    assert server.close() == 0
    assert sum(each.get("outcome") == "malformed" for each in audit(empty)) == 17
    assert empty.json("server", "status")["pid"] and not list(empty.home.glob("run/mcp/*"))
    assert json.loads(empty("mcp", "config").stdout)["mcpServers"]["coppice"] == {
        "command": str(PROGRAM), "args": ["mcp"]}


@pytest.mark.full
@pytest.mark.needs_root
@pytest.mark.elsewhere
@pytest.mark.parametrize("place", ["socket"])
def test_instances_go_to_the_default_host(coppice, connect, place):
    configure(coppice, {"default-host": "far", "mcp": {"templates": ["tpl-minimal"]}})
    client = connect()
    name = create(client)
    assert coppice.branches()[name]["host"] == "far"
    task = client("exec", instance=name, command="cat; sleep 600", stdin="there",
                  background=True)["task_id"]
    wait_until(lambda: client("task_result", task_id=task)["stdout"] == "there")
    assert client("cancel_task", task_id=task)["state"] == "finished"
    assert sleepers(coppice, name) == "0"


def test_a_withdrawn_approval_holds_and_a_checkouts_own_commands_do_not_run(coppice, connect):
    checkout = coppice.checkout(files={"file": "one\n", ".gitattributes": "file filter=x\n"})
    for key in "core.fsmonitor", "filter.x.clean":
        coppice.git(checkout, "config", key, f"touch {coppice.cwd}/ran; cat")
    (checkout / "file").write_text("two\n")
    configure(coppice, {"mcp": {"templates": ["tpl-minimal"], "checkout": True}})
    client = connect(cwd=checkout)
    name = create(client)
    assert not (coppice.cwd / "ran").exists()
    configure(coppice, {"mcp": {"templates": []}})
    assert "not approved" in client.refused("exec", instance=name, command=":")
    client("destroy_instance", instance=name)
