"""For scripts: `coppice events`, `agent prompt`, `agent wait`, and `notify` as a command."""

import json
import os
import signal

import pytest

from agent_rig import RULES, Pane, define_agent, install_toy, toy_branch
from harness import PATIENCE, is_alive, wait_until
from test_agents import guest_init


class Events:
    """`coppice events`, running beside the test."""

    def __init__(self, coppice, *args):
        self.path = coppice.folder / f"events-{len(coppice.afterwards)}"
        with self.path.open("w") as out:
            self.process = coppice.spawn("events", *args, stdout=out)
        coppice.afterwards.append(self.close)
        assert "Following" in self.process.stderr.readline()

    def all(self):
        return [json.loads(line) for line in self.path.read_text().split("\n")[:-1]]

    def of(self, kind, *fields):
        return [tuple(event[field] for field in fields) if fields[1:] else event[fields[0]]
                for event in self.all() if event["event"] == kind]

    def reach(self, expected, kind, *fields):
        wait_until(lambda: self.of(kind, *fields) == expected,
                   lambda: f"{expected}, not {self.of(kind, *fields)}")

    def close(self):
        self.process.terminate()
        self.process.communicate()


@pytest.fixture
def box(coppice):
    define_agent(coppice, "toy", RULES)
    toy_branch(coppice, "box")
    return coppice


def start_toy(coppice):
    pane = Pane(coppice, "box", "toy")
    pane.becomes("idle")
    pane.shows("toy>")
    return pane


def history(coppice, *args):
    return list(map(json.loads, coppice("events", "--no-follow", *args).stdout.splitlines()))


def test_every_change_of_a_branch_and_its_agent_is_one_event(coppice):
    define_agent(coppice, "toy", RULES)
    events, chosen = Events(coppice), Events(coppice, "box", "--type", "branch")
    assert chosen.process.stderr.readline() == 'There is no branch "box" yet.\n'
    toy_branch(coppice, "box")
    coppice("branch", "other", "--no-repo", "--no-start", "--airgap")
    pane = start_toy(coppice)
    pane.enter("work", "working")
    pane.enter("ask", "needs-you")
    pane.enter("", "done")
    coppice("pane", "kill", pane.id)
    events.reach([(None, "idle", 0, None), ("idle", "working", 0, None),
                  ("working", "needs-you", 0, "May I?"), ("needs-you", "done", 1, None),
                  ("done", None, 1, None)], "agent", "previous", "state", "turns", "question")
    assert set(events.of("agent", "branch", "agent", "pane")) == {("box", "toy", pane.id)}

    for command in ("pause", "resume", "stop"):
        coppice(command, "box")
    coppice("rename", "box", "crate")
    coppice("destroy", "crate", "--yes")
    coppice("restore", "crate")
    states = ["creating", "running", "paused", "running", "stopping", "stopped", "destroying",
              "destroyed", "stopped"]
    chosen.reach(states, "branch", "state")
    assert chosen.of("branch", "previous")[:-1] == [None, *states[:-2]]
    events.reach([("box", "crate")], "rename", "from", "branch")
    numbers = [event["seq"] for event in history(coppice)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert history(coppice, "--since", numbers[-2])[0]["seq"] == numbers[-1]
    assert 'did you mean "agent"' in coppice.fails("events", "--type", "agents", status=2)
    assert "from 0 to" in coppice.fails("events", "--since", "99999", status=2)


def test_a_reader_outlives_the_server_and_hears_what_happened_meanwhile(box):
    events, init = Events(box), guest_init(box)
    box.kill_server()
    events.reach(["started"], "server", "state")  # the reader has started the next
    box("server", "stop")
    events.reach(["started", "stopped"], "server", "state")
    box("server", "status", status=1)
    os.kill(init, signal.SIGKILL)
    wait_until(lambda: not is_alive(init))
    box("list")
    events.reach([("running", "stopped")], "branch", "previous", "state")

    head = box.spawn("events", "--since", "0")
    assert json.loads(head.stdout.readline())["seq"] == 1
    head.stdout.close()
    head.wait(PATIENCE)


def test_denials_are_events_and_a_flood_of_them_is_counted(coppice, internet):
    coppice("branch", "box", "--no-repo")
    events = Events(coppice, "--type", "denial")
    stalled = coppice.spawn("events", pipesize=4096)
    stalled.stderr.readline()
    coppice.sh("box", "curl -s -X POST 'http://nowhere.test/a?secret'")
    events.reach([("box", "nowhere.test", 80, "POST", "/a", 1)],
                 "denial", "branch", "host", "port", "method", "path", "count")
    assert "not on the allowlist" in events.of("denial", "reason")[0]
    coppice.sh("box", "curl -s 'http://nowhere.test/[1-600]'")
    wait_until(lambda: sum(events.of("denial", "count")) == 601, events.all)
    assert len(events.all()) < 600
    assert [json.loads(stalled.stdout.readline()) for _ in events.all()] == events.all()
    stalled.terminate()
    stalled.communicate()


def test_the_results_of_tests_and_checks_are_events(coppice, project):
    define_agent(coppice, "toy", RULES)
    install_toy(coppice, "box")
    coppice("task", "job", "--from", "box", "--agent", "toy", "--count", 1, "go", cwd=project)
    coppice("task", "test", "job", "echo broken; exit 4", status=1)
    coppice.sh("box", "echo more >>README")
    coppice("check", "box", "--test", "grep more README")
    test, check = history(coppice, "--type", "test,check")
    assert [test[key] for key in ("branch", "task", "state", "exit_code", "output")] == [
        "job", "job", "failed", 4, "broken\n"]
    assert [check[key] for key in ("event", "branch", "state")] == ["check", "box", "passed"]


def test_a_dashboard_passes_on_what_a_feature_has_to_tell(coppice, internet):
    coppice("branch", "box", "--no-repo", "--allow", "web.example.test")
    coppice("net", "ask", "box", "web.example.test")
    terminal = coppice.terminal()
    terminal.wait("box")
    sent = terminal.record()
    upload = coppice.spawn("exec", "box", "--", "curl", "-sd", "x", "https://web.example.test/up")
    wait_until(lambda: b"\033]9;Coppice: box: waits for your approval: POST" in sent(), sent)
    coppice("net", "reject", "box")
    upload.communicate(timeout=PATIENCE)
    wait_until(lambda: [event["event"] for event in history(coppice, "box")][-3:] == [
        "parked", "unparked", "denial"], lambda: history(coppice))


def test_the_notify_command_runs_with_or_without_a_dashboard_and_gets_text_as_data(box):
    told, config = box.cwd / "told", box.config / "config.yaml"
    config.write_text("""notify: printf '%s|' "$COPPICE_REASON" "$COPPICE_MESSAGE" >>told""")
    pane = start_toy(box)
    question = "$(touch owned) `touch owned` '; touch owned; '?"
    box.sh("box", "cat >question", input=question + "\n[y/n]")
    pane.enter("do clear; cat question; read")
    wait_until(lambda: told.exists()
               and told.read_text() == f"needs-you|box: toy needs you: {question}|")
    assert not (box.cwd / "owned").exists()

    config.write_text("notify: {command: [tee, told], also: off}")
    box.terminal().wait("● needs you")
    pane.enter("", "idle")
    pane.enter("work", "working")
    pane.enter("", "done")
    wait_until(lambda: told.read_text().endswith("\n"))
    assert json.loads(told.read_text()) == {
        "branch": "box", "reason": "done", "message": "box: toy is done"}

    config.write_text("notify: [sh, -c, 'echo no phone >&2; exit 3']")
    pane.enter("ask")
    log = box.home / "state/server.log"
    wait_until(lambda: "config.yaml: the command failed: no phone" in log.read_text())
    config.write_text("notify: desktp")
    assert 'did you mean "desktop"' in box("doctor").stdout


def test_a_prompt_gets_a_turn_of_its_own_and_a_wait_ends_with_that_turn(box):
    pane = Pane(box, "box", "toy")  # which is not yet known for an agent
    assert box("agent", "prompt", "box", "work").stdout == "working\n"
    assert box("agent", "wait", "box", "--timeout", "1", status=124).stdout == "working\n"
    late = box("agent", "prompt", pane.id, "do touch late", "--timeout", "1", status=124)
    assert "Nothing was sent" in late.stderr

    waiting = box.spawn("agent", "wait", "box", "--until", "needs-you")
    queued = box.spawn("agent", "prompt", "box", "do touch queued", "--wait", "--format", "json")
    pane.enter("the end")
    result = json.loads(queued.communicate(timeout=PATIENCE)[0])
    # That turn was too short to be seen, and counts all the same.
    assert (queued.returncode, result["state"], result["turns"]) == (0, "done", 2)
    assert "did touch queued" in result["screen"]
    assert box("agent", "wait", "box").stdout == "done\n"

    asked = box("agent", "prompt", "box", "--wait", input=b"\xef\xbb\xbfask\r\n", status=3)
    assert asked.stdout == b"needs-you\n" and b"needs you: May I?" in asked.stderr
    assert waiting.communicate(timeout=PATIENCE)[0] == "needs-you\n" and waiting.returncode == 0
    assert "Nothing was sent" in box("agent", "prompt", "box", "do touch yes", status=3).stderr
    pane.enter("", "done")
    assert "each line" in box.fails("agent", "prompt", "box", "ask\ndo touch yes")
    assert box.sh("box", "cat talk") == "touch queued\n"

    pane.enter("work", "working")
    waiting = box.spawn("agent", "wait", "box")
    box("stop", "box")
    assert waiting.communicate(timeout=PATIENCE)[0] == "" and waiting.returncode == 1


# It takes pastes, keeps what it gets, and opens a dialog at the word "trap".
PASTING = r"""#!/bin/bash
stty raw -echo
printf '\e[?2004htoy> '
while IFS= read -r -d '~' && IFS= read -r -d $'\e' text && read -r -d '~'; do
    printf %s "$text" >pasted
    printf '\e[H\e[2Jtoy> pasted'
    [ "$text" != trap ] || printf '\r\n[y/n]'
    read -r -n 1 && touch entered && printf '\e[H\e[2Jthinking' && sleep 1
    printf '\e[H\e[2Jtoy> '
done
"""


def test_a_prompt_of_many_lines_arrives_whole_and_enter_answers_no_dialog(box):
    box.sh("box", "cat >/usr/local/bin/toy", root=True, input=PASTING)
    start_toy(box)
    box("agent", "prompt", "box", "-", "--wait", input="één \r\n\n\t\x1b[201~two\x03\n\n")
    assert box.sh("box", "cat pasted; rm entered") == "één \n\n\t^[[201~two^C"
    box("agent", "prompt", "box", "--wait", input="één\r\ntwee\r\n".encode("utf-16"))
    assert box.sh("box", "cat pasted; rm entered") == "één\ntwee"
    box("agent", "prompt", "box", "--wait", "explain @README.md")
    assert box.sh("box", "cat pasted; rm entered") == "explain @README.md "
    assert "in its pane, but was not sent" in box("agent", "prompt", "box", "trap", status=3).stderr
    box.sh("box", "test ! -e entered")

    for given, cause in [(b" \n", b"is empty"), (b"caf\xe9", b"1:4: this is neither UTF-8"),
                         (b"x" * 1100000, b"longer than 1 MiB")]:
        assert cause in box.fails("agent", "prompt", "box", input=given, status=2)
    assert "--until takes" in box.fails("agent", "wait", "box", "--until", "over", status=2)
    start_toy(box)
    assert "has agents in panes 1, 2" in box.fails("agent", "prompt", "box", "which")
    shell = Pane(box, "box")
    assert "no agent is running" in box.fails("agent", "prompt", shell.id, "touch ran")


def test_a_turn_that_was_not_seen_counts_only_if_the_agent_shows_its_prompt(box):
    define_agent(box, "toy", RULES + "prompt: '^got (([a-z]| )+)'")
    deaf, quick = start_toy(box), start_toy(box)
    lost = box.spawn("agent", "prompt", deaf.id, "do true", "--wait")
    assert box("agent", "prompt", quick.id, "two words", "--wait").stdout == "done\n"
    assert box("agent", "prompt", quick.id, "/command", "--wait").stdout == "done\n"
    assert "began no turn" in lost.communicate(timeout=PATIENCE)[1]
    assert (lost.returncode, deaf["agent_turns"]) == (1, 0)
    quick.enter("do echo got by hand; echo thinking; read")
    wait_until(lambda: history(box, "--type", "agent")[-1]["prompt"] == "by hand",
               lambda: history(box))


def test_agents_that_a_stop_cut_off_are_not_done_and_stay_resumable(box):
    first, second = start_toy(box), start_toy(box)
    for pane in first, second:
        pane.enter("work", "working")
        pane.enter("", "done")
    first.enter("work", "working")
    box("stop", "box")
    assert "box is stopped" in box.fails("agent", "wait", "box")
    box("start", "box")
    assert "`coppice agent resume` brings it back" in box.fails("agent", "wait", "box")
    box("stop", "--all")
    assert f"agent resume`: toy in pane {second.id}" in box("start", "--all").stderr

    # The login is slow, and so is the agent, which is stopped before it has shown up.
    box.sh("box", "echo 'echo logging in; sleep 2' >>~/.profile")
    define_agent(box, "toy", RULES.replace('resume: [toy, "{flags}", --again]',
                                           "resume: [sh, -c, 'echo loading; sleep 1000']"))
    box("restart", "box")
    first.shows("logging in")
    resumed = box("agent", "resume", "box")
    assert resumed.stdout == f"{first.id}\n"
    assert resumed.stderr == f"Still to be resumed: toy in pane {second.id}.\n"
    first.shows("loading")
    box("restart", "box")
    define_agent(box, "toy", RULES)
    box("agent", "resume", first.id)
    first.becomes("idle")


def test_an_agents_server_is_no_agent(box):
    box.sh("box", "cd /usr/local/bin; cp toy claude; cp toy codex", root=True)
    servers = [Pane(box, "box", *line.split())
               for line in ("claude mcp serve", "codex -c a=b mcp-server")]
    for pane in servers:
        pane.shows("toy>")
    Pane(box, "box", "claude", "--", "mcp serve").becomes("claude", "agent")
    assert [pane["agent"] for pane in servers] == [None, None]
