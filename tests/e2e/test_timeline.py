"""The timeline of an agent's turns: its entries, what each changed, rewinds and forks."""

import pytest

from agent_rig import Pane, Toy, timeline
from audit import audit
from harness import wait_until
from internet import Internet
from layer_rig import settle, stored_bytes
from template_rig import template


@pytest.fixture
def toy(coppice, project):
    """The toy agent in box, after three turns."""
    toy = Toy(coppice, "box", "--model=small")
    toy.turn("seq 3 >first")
    toy.turn("sed -i /two/d README; git commit -qam Less; echo on | sudo tee /etc/second")
    toy.turn("rm first; sudo rm /etc/second; touch ~/third")
    return toy


def state(coppice, branch):
    """Which of those turns' marks it has, and how many turns its agent remembers."""
    return coppice.sh(branch, "ls first /etc/second ~/third 2>&- | xargs -rn1 basename; "
                              "cat ~/talk 2>&- | wc -l").split()


def current(coppice):
    return [label for label, entry in timeline(coppice, "box").items() if entry["current"]]


def configure(coppice, text):
    with (coppice.config / "config.yaml").open("a") as config:
        config.write(text + "\n")


def test_each_turn_is_listed_with_what_it_alone_changed(coppice, project, toy):
    entries = timeline(coppice, "box")
    assert [(label, entry["turn"], entry["agent"], entry["added"], entry["removed"], entry["kept"])
            for label, entry in entries.items()] == [
        ("start", 0, "toy", 0, 0, True), ("turn-1", 1, "toy", 3, 0, True),
        ("turn-2", 2, "toy", 0, 1, True), ("turn-3", 3, "toy", 0, 3, True)]
    screen = coppice("timeline", "box", "1", "--screen").stdout
    assert screen.split() == "did seq 3 >first toy>".split()
    assert "+0 -3" in coppice("timeline", "box").stdout
    assert coppice.json("checkpoint", "box", "--list") == []

    patch = coppice("diff", "box", "--turn", "2").stdout
    assert "-two" in patch and "first" not in patch
    for turn, changes in {"1": {}, "2": {"/etc/second": "added"},
                          "3": {"/etc/second": "removed",
                                "/home/agentuser/third": "added"}}.items():
        rows = coppice.json("diff", "box", "--turn", turn, "--system")
        assert {row["name"]: row["change"] for row in rows
                if row["name"].endswith(("second", "third", "first", "toy"))} == changes
    coppice("diff", "box", "--turn", "1")  # which is no review, and so is not what is accepted
    coppice("accept", "box", cwd=project)
    assert coppice.git(project, "grep", "-h", "").split() == ["one", "three"]
    assert 'box has no turn "9"' in coppice.fails("diff", "box", "--turn", "9")
    coppice("server", "stop")
    assert timeline(coppice, "box") == entries
    assert toy.turn("true")["label"] == "turn-4"


def test_a_rewind_takes_back_the_whole_machine_and_can_be_undone(coppice, project, toy):
    assert "no rewind to undo" in coppice.fails("rewind", "box", "--undo")
    coppice.sh("box", "echo by hand >unsaved; echo notes >/tmp/notes")
    coppice("rewind", "box", "2")
    assert (state(coppice, "box"), current(coppice)) == (["second", "first", "2"], ["turn-2"])
    wait_until(lambda: coppice.sh("box", "tail -n 1 ~/runs").endswith(
        "/project --model=small --again\n"), "the agent to resume")
    entry = toy.turn("echo other >other")
    assert (entry["label"], entry["added"], entry["removed"]) == ("turn-4", 1, 0)

    coppice("rewind", "box", "--undo")
    assert state(coppice, "box") == ["third", "3"]
    assert coppice.sh("box", "ls; cat /tmp/notes").split() == ["README", "unsaved", "notes"]
    coppice("stop", "box")
    coppice("rewind", "box", "--undo")
    assert coppice.branches()["box"]["status"] == "stopped"
    assert [file["path"] for file in coppice.json("diff", "box")] == ["README", "first", "other"]
    coppice("destroy", "box", "--purge")
    assert any("+by hand" in coppice("diff", row["name"]).stdout
               for row in coppice.json("list", "--saved"))
    if not coppice.incus:
        audit(coppice, project)


def test_forks_of_a_turn_have_its_files_and_its_agent(coppice, project, toy):
    forks = coppice.json("fork", "box", "2", "--count", "2")
    assert [fork["name"] for fork in forks] == ["box-turn-2", "box-turn-2-2"]
    for fork in forks:
        Pane.of(coppice, fork["pane"]).becomes("idle")
        assert state(coppice, fork["name"]) == ["second", "first", "2"]
        assert coppice.sh(fork["name"], "tail -n 1 ~/runs").endswith("--model=small --again\n")
    entry = Toy.of(coppice, forks[0]["pane"]).turn("echo mine >mine")
    assert (entry["label"], entry["added"]) == ("turn-1", 1)
    assert state(coppice, "box") == ["third", "3"]

    [fresh] = coppice.json("fork", "box", "0", "fresh")
    Pane.of(coppice, fresh["pane"]).becomes("idle")
    assert state(coppice, "fresh") == ["0"] and "--again" not in coppice.sh("fresh", "cat ~/runs")
    made = coppice.json("fork", "box", "1", "bare", "--no-agent")
    assert made == [{"name": "bare", "pane": None}]
    assert "already" in coppice.fails("fork", "box", "1", "bare")
    coppice("destroy", "box", "--purge", "--force")
    coppice("restart", "bare")
    assert state(coppice, "bare") == ["first", "1"]
    coppice("accept", "box-turn-2", "--latest", cwd=project)
    assert coppice.git(project, "ls-files").split() == ["README", "first", "mine"]


def test_a_turn_has_its_own_hosts_and_tokens(coppice):
    internet = Internet(coppice.folder / "internet")
    coppice.afterwards.append(internet.close)
    internet.configure(coppice)
    coppice("account", "add", "anthropic", input="made-up-secret")
    template(coppice, "tpl-keyed", accounts={"anthropic": "default"})
    coppice("branch", "box", "--from", "tpl-keyed", "--allow", "web.example.test")
    toy = Toy(coppice, "box")
    entry = toy.turn("curl -s http://web.example.test/ http://denied.example.test/")
    assert (entry["hosts"], entry["tokens"], entry["added"]) == (["web.example.test"], 0, None)
    for _ in range(2):
        entry = toy.turn("curl -s -H x-api-key:$ANTHROPIC_API_KEY -d {} "
                         "https://api.anthropic.com/v1/messages")
        assert (entry["hosts"], entry["tokens"]) == (["api.anthropic.com"], 123)
    assert "--system" in coppice.fails("diff", "box", "--turn", "1")


def test_a_turn_says_what_it_lacks_and_outlasts_a_stop_of_the_server_locally(coppice, project):
    toy = Toy(coppice, "box")
    toy.turn("head -c 11M /dev/zero >large; git init -q sub; echo x >sub/x")
    assert "leaves out sub/, large (11M)" in coppice("diff", "box", "--turn", "1").stderr
    toy.turn("mkdir ~/many; (cd ~/many; seq 10000 | xargs touch)", kept=False)
    coppice("server", "stop")
    assert timeline(coppice, "box")["turn-2"]["kept"]
    assert "These take 1" in coppice("timeline", "box").stderr
    assert "not the timeline's" in coppice("checkpoint", "box", "start").stderr
    coppice("checkpoint", "box", "turn-1", "--delete")
    assert not timeline(coppice, "box")["turn-1"]["kept"]


def test_a_timeline_can_be_switched_off(coppice, project):
    toy = Toy(coppice, "box")
    toy.turn("touch one")
    coppice("timeline", "box", "--off")
    toy.turn("echo >two", kept=False)
    assert "switched off" in coppice("timeline", "box").stderr
    coppice("timeline", "box", "--on")
    configure(coppice, "timeline: false")
    toy.turn("echo >three", kept=False)
    assert "config.yaml switches" in coppice("timeline", "box").stderr
    assert list(timeline(coppice, "box")) == ["start", "turn-1"]
    coppice("rewind", "box", "1", "--no-agent")
    assert coppice.sh("box", "ls").split() == ["README", "one"]


def test_a_timeline_keeps_to_its_budget_locally(coppice, project):
    configure(coppice, "timeline: {size: 25M}")
    toy = Toy(coppice, "box")
    for _ in range(4):
        toy.turn("head -c 10M /dev/urandom >~/data")
    entry = toy.turn("head -c 30M /dev/urandom >~/huge; echo >work")
    assert "skipped: it would copy 30" in entry["note"] and entry["added"] == 1
    assert stored_bytes(coppice, "layers") < 25 << 20
    assert [label for label, entry in timeline(coppice, "box").items() if entry["kept"]] == [
        "turn-3", "turn-4"]
    assert "to keep the timeline within 25" in coppice.fails("rewind", "box", "1")
    assert "+++ b/work" in coppice("diff", "box", "--turn", "5").stdout
    assert toy.turn("rm ~/huge; sudo touch /etc/new")["kept"]
    assert "since turn-4" in coppice("diff", "box", "--turn", "6", "--system").stderr
    audit(coppice, project)


@pytest.mark.full
def test_old_turns_are_thinned_locally(coppice, project):
    toy = Toy(coppice, "box")
    for number in range(1, 41):
        toy.turn(f"echo {number} >>count")
    settle(coppice)
    turns = [entry["turn"] for entry in timeline(coppice, "box").values()]
    assert turns[-30:] == list(range(11, 41)) and turns[0] == 0 and len(turns) <= 32
    gone = next(number for number in (9, 8) if number not in turns)
    assert f"turn {gone} of box is no longer kept" in coppice.fails("rewind", "box", gone)
    coppice("rewind", "box", "11")
    assert coppice.sh("box", "tail -n 1 count") == "11\n"
    audit(coppice, project)


def test_the_dashboard_shows_the_timeline_and_acts_on_a_turn(coppice, toy):
    terminal = coppice.terminal()
    terminal.wait("box")
    terminal.keys("v")
    terminal.wait("Timeline of box", "● turn-3", "+0 -3", "did rm first")
    terminal.keys("j")
    terminal.wait("did sed")
    terminal.keys("Enter")
    assert "first" not in terminal.wait("README", "two", gone="Timeline of")
    terminal.keys("q", "D")
    terminal.wait("/etc/second")
    terminal.keys("q", "f")
    terminal.wait("How many")
    terminal.keys("t", "r", "y", "Enter")
    terminal.wait("Forked box from turn-2")
    assert state(coppice, "try") == ["second", "first", "2"]
    terminal.keys("j", "r")
    terminal.wait("to turn-1?")
    terminal.keys("y")
    terminal.wait("Rewound box", "● turn-1", "rewind-1")
    assert state(coppice, "box") == ["first", "1"]
    terminal.keys("u", "y")
    terminal.wait("● rewind-1")
    assert state(coppice, "box") == ["third", "3"]
