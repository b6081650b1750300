"""The one way to an agent: its credential, its template, its branch and its pane."""

import pytest

from agent_rig import RULES, TOY, define_agent
from harness import PATIENCE, wait_until
from template_rig import configure, listed, template, tool

SECRET = "made-up-0123456789"


@pytest.fixture
def toy(coppice):
    """An agent with a service, in the usual template, which is not built yet."""
    tool(coppice, "toy",
         run=[f"cat >/usr/local/bin/toy <<'END'\n{TOY}END\nchmod +x /usr/local/bin/toy"],
         actions=[{"id": "launch", "label": "Toy", "type": "shell", "command": "toy"}],
         proxy={"config-namespace": "toys",
                "configuration": {"token": {"description": "A toy token", "secret": True}},
                "auth": [{"domains": ["api.example.test"], "type": "bearer", "token": "${token}"}],
                "placeholders": [{"env": "TOY_TOKEN", "prefix": "toy_"}]})
    template(coppice, "tpl-toy", tools=["toy"])
    configure(coppice, {"default-template": "tpl-toy"})
    define_agent(coppice, "toy", RULES.replace('[toy, "{prompt}"]', '[toy, "{flags}", "{prompt}"]')
                 + "label: Toy\ntool: toy\nunattended: [--all]\nasking: [--ask]\n"
                 "prepare: echo \"$TOY_TOKEN\" >~/prepared\n")
    return coppice


def stored_secret(coppice, secret=SECRET):
    return any(f'"{secret}"' in path.read_text() for path in (coppice.data / "accounts").rglob("*")
               if path.is_file())


def agents(coppice):
    return [(row["branch"], row["agent"]) for row in coppice.json("agent", "list")]


def test_the_first_screen_leads_to_an_agent_that_is_logged_in(toy):
    terminal = toy.terminal(cwd=toy.checkout("shop"))
    terminal.wait("Enter  start an agent")
    sent = terminal.record()
    terminal.keys("Enter")
    terminal.wait("Start an agent", "Toy", "shop-1")
    terminal.keys("Enter")
    terminal.wait("Toy needs your credential", "A toy token")
    terminal.keys("Enter")
    terminal.wait("cannot take the token")
    terminal.type(f"\033[200~ {SECRET}\r\033[201~")
    terminal.wait("*" * len(SECRET))
    terminal.keys("Enter")
    terminal.wait("toy>", "shop-1 · allowlist", "idle", patience=3 * PATIENCE)
    assert agents(toy) == [("shop-1", "toy")] and stored_secret(toy)
    assert SECRET.encode() not in sent()
    assert toy.sh("shop-1", "cat ~/runs") == "/home/agentuser/shop --all\n"
    assert toy.sh("shop-1", "cat ~/prepared").startswith("toy_coppice-placeholder-")

    # The next needs no credential, and can join a branch that is there, even a stopped one.
    toy("stop", "shop-1")
    terminal.prefix("1")
    terminal.wait("N task")
    terminal.keys("i", "Tab", "shop-1", "Tab", "Right", "Enter")
    wait_until(lambda: toy("exec", "shop-1", "--", "tail", "-n1", "../runs", status=None).stdout ==
               "/home/agentuser/shop --ask\n", terminal.screen)
    terminal.wait("toy>")
    assert list(toy.branches()) == ["shop-1"]

    terminal.prefix("1")
    terminal.wait("N task")
    terminal.keys("I", "Enter")
    terminal.wait("A toy token")
    terminal.type("\033[200~export TOY_TOKEN='another'\r\n\033[201~\r")
    terminal.wait("Saved")
    assert stored_secret(toy, "another") and not stored_secret(toy)

    refusal = toy.fails("agent", "start", "shop-1", "Empty the cart", cwd=toy.checkout("blog"))
    assert "another checkout" in refusal and "/shop" in refusal
    (toy.cwd / "shop/src").mkdir(exist_ok=True)
    toy("agent", "start", "shop-1", "Empty the cart", cwd=toy.cwd / "shop/src")


@pytest.mark.parametrize("typed, stored", [
    ('"sk-made-up"', "sk-made-up"), ("ANTHROPIC_API_KEY=sk-made-up", "sk-made-up"),
    (" export CLAUDE_CODE_OAUTH_TOKEN='sk-made-up'\r\n", "sk-made-up"), ("MADEUP==", "MADEUP=="),
    ("'made-up", "'made-up"), ("sk-ant-oat01-made  up", "sk-ant-oat01-madeup"), ("a b", "a b")])
def test_a_key_is_taken_as_people_copy_it(empty, typed, stored):
    empty("account", "add", "anthropic", input=typed)
    assert stored_secret(empty, stored)


def test_a_key_that_was_copied_as_several_lines_is_joined(empty):
    terminal = empty.terminal("account", "add", "anthropic")
    terminal.wait("API key")
    terminal.type("sk-ant-oat01-made\r  -up\r-key")
    wait_until(lambda: stored_secret(empty, "sk-ant-oat01-made-up-key"), terminal.screen)


def test_a_script_is_told_what_is_lacking_and_gets_the_panes_id(toy):
    assert "coppice account add toys" in toy.fails("agent", "start", "b")
    assert "name" in toy.fails("agent", "start", "no good", "--no-account")
    assert "clade" in toy.fails("agent", "start", "b", "--agent", "clade")
    assert "installs no agent" in toy.fails("agent", "start", "b", "--from", "tpl-minimal")
    assert not toy.branches() and not listed(toy)["tpl-toy"]["built"]

    prompt = "$(touch x) 'it' \"is\" text"
    started = toy("agent", "start", "b", prompt, "--no-account", "--airgap", "--ask")
    assert "b has no network" in started.stderr and "none of your code" in started.stderr
    pane = started.stdout.strip()
    wait_until(lambda: "toy>" in toy("pane", "capture", pane).stdout)
    assert toy.sh("b", "cat ~/runs") == f"/home/agentuser --ask {prompt}\n"
    assert toy.branches()["b"]["network"] == "airgap"
    assert "--open is for a new branch" in toy.fails("agent", "start", "b", "--open")

    toy("branch", "bare", "--from", "tpl-minimal", "--airgap")
    assert "toy is not installed in bare" in toy.fails("agent", "start", "bare", "--agent", "toy",
                                                       "--no-account")
    assert "toy is not installed in new" in toy.fails(
        "agent", "start", "new", "--from", "tpl-minimal", "--agent", "toy", "--no-account")
    assert set(toy.branches()) == {"b", "bare"}
    said = toy("agent", "start", "d", "--no-account", "--no-repo").stderr
    assert "coppice account add toys" in said and "your code" not in said

    # At a terminal, the tool's action takes the same way, in front of a shell that is there.
    toy("branch", "c")
    shell = toy.terminal("attach", "c")
    shell.wait("agentuser@c")
    shell.close()
    terminal = toy.terminal("run", "c", "--action", "toy")
    terminal.wait("A toy token:")
    terminal.run(SECRET)
    assert SECRET not in terminal.wait("toy>", "c · allowlist", "idle")
    assert ("c", "toy") in agents(toy) and stored_secret(toy)
    assert toy.sh("c", "cat ~/runs") == "/home/agentuser \n"
    assert toy.sh("c", "cat ~/prepared").startswith("toy_coppice-placeholder-")
    assert "toy>" in toy("run", "c", "--action", "toy", input="quit\n").stdout


def test_a_failed_build_leaves_no_branch_and_says_why(toy):
    tool(toy, "toy", run=["echo no luck >&2; exit 3"])
    assert "no luck" in toy.fails("agent", "start", "b")
    assert "b" not in toy.branches() and not toy.json("pane", "list")
