"""The real Codex and Claude Code with each kind of account, against mocks of the providers."""

import json

import pytest

from agent_rig import Pane
from harness import wait_until
from internet import ANSWER
from logins_rig import GATEWAY, Providers
from mcp_rig import Client, install_sdk
from test_real_agents import awaits_prompt, installed, turn  # noqa: F401 (a fixture)
from test_real_opencode_pi import define, five  # noqa: F401 (a fixture)

pytestmark = pytest.mark.full
# The agent, the arguments of `account add`, its answers, and the host that must get the turn.
KINDS = {
    "chatgpt": ("codex", "chatgpt", "", "chatgpt.com"),
    "bedrock": ("claude", "bedrock", "eu-west-1\n{key}", "bedrock-runtime.eu-west-1"),
    "vertex": ("claude", "vertex", "shop-1\n\nkey.json", "aiplatform.googleapis.com"),
    "vertex-eu": ("claude", "vertex", "shop-1\neu\nkey.json", "aiplatform.eu.rep"),
    "openrouter": ("claude", "openrouter", "{key}", "openrouter.ai"),
    "gateway": ("claude", "gateway", f"https://{GATEWAY}/claude\n{{key}}\nx-api-key", GATEWAY),
    "codex-openrouter": ("codex", "openai --kind openrouter", "{key}", "openrouter.ai"),
    "codex-gateway": ("codex", "openai --kind gateway", f"https://{GATEWAY}\n{{key}}", GATEWAY),
    "claude-key": ("claude", "anthropic", "{key}", "api.anthropic.com"),
    "codex-key": ("codex", "openai", "{key}", "api.openai.com")}


@pytest.fixture
def world(five, empty):  # noqa: F811
    empty.borrow_templates(five)
    define(empty)
    mock = Providers(empty.folder / "internet")
    mock.configure(empty)
    (empty.cwd / "key.json").write_text(mock.service_account())
    empty.checkout()
    yield mock
    mock.close()


def add(coppice, world, kind):
    """Returns it as a pin."""
    _, args, answers, _ = KINDS[kind]
    said = coppice("account", "add", *args.split(), input=answers.format(key=world.new_key()))
    service, _, name = said.stderr.partition("Saved the ")[2].split()[:3]
    return f"{service}={name}"


def start(coppice, agent, *args):
    pane = coppice("agent", "start", "b", "--agent", agent, *args, cwd=coppice.cwd / "project")
    return Pane.of(coppice, int(pane.stdout))


def model_hosts(world):
    return {seen.headers["Host"] for seen in world.seen
            if seen.headers["Upgrade"] or b"go-plain" in seen.body}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.endswith("-key")])
def test_a_task_and_a_delegate_work_with_the_account(empty, world, kind):
    agent, _, _, host = KINDS[kind]
    add(empty, world, kind)
    empty("task", "job", "--count", 1, "--agent", agent, "--from", "tpl-agents", "go-plain",
          cwd=empty.cwd / "project")
    [row] = empty.json("task", "wait", "--timeout", 120, status=None)
    screen = empty("pane", "capture", row["pane"]).stdout
    assert row["state"] == "done" and ANSWER in screen and "⚠" not in screen, screen
    assert row["tokens"] >= 123 and not empty.json("net", "held", row["branch"])

    config = empty.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()),
                                  "mcp": {"templates": ["tpl-agents"], "checkout": True}}))
    client = Client(empty, install_sdk(), cwd=empty.cwd / "project")
    try:
        task = client("delegate", template="tpl-agents", agent=agent,
                      instruction="go-plain")["task_id"]
        assert client("task_status", task_id=task, wait_seconds=120)["exit_code"] == 0
        assert client("task_result", task_id=task)["report"] == ANSWER
    finally:
        client.close()
    [used] = model_hosts(world)
    assert host in used


def test_codex_stays_on_its_subscription_through_a_refresh_and_beside_a_key(empty, world):
    add(empty, world, "codex-key")
    add(empty, world, "chatgpt")
    [login] = world.logins
    empty("branch", "b", "--from", "tpl-five", cwd=empty.cwd / "project")
    for command in ("pi -p go-plain", "opencode run go-plain"):
        assert ANSWER in empty.sh("b", command)
    assert model_hosts(world) == {"api.openai.com"}
    world.seen.clear()
    assert ANSWER in empty.sh("b", "codex exec go-plain")
    login.access = "dropped"
    pane = start(empty, "codex", "go-plain")
    pane.shows(ANSWER)
    assert model_hosts(world) == {"chatgpt.com"} and len(login.spent) == 1
    assert not empty.json("net", "log", "b", "auth.openai.com")


@pytest.mark.parametrize("kind", ["gateway", "openrouter", "codex-gateway", "codex-openrouter"])
def test_pi_follows_a_gateway_and_takes_a_prompt_that_starts_like_a_file(empty, world, kind):
    add(empty, world, kind)
    empty("branch", "b", "--from", "tpl-five", cwd=empty.cwd / "project")
    start(empty, "pi", "--", "@README go-plain").shows(ANSWER)
    [used] = model_hosts(world)
    assert KINDS[kind][3] in used


def test_codex_works_where_the_rest_of_chatgpt_is_allowed_and_gets_no_token(empty, world):
    add(empty, world, "chatgpt")
    empty("branch", "b", "--from", "tpl-agents", "--allow", "chatgpt.com",
          "--allow", "POST auth.openai.com", cwd=empty.cwd / "project")
    pane = start(empty, "codex", "go-plain")
    pane.shows(ANSWER)
    pane.becomes("done")
    turn(pane, world, "go-quote")
    pane.shows("the end of the quotation")
    assert any(not seen.headers["Authorization"] for seen in world.to("chatgpt.com"))
    assert not world.logins[0].spent


@pytest.mark.parametrize("kinds", [["chatgpt", "codex-gateway", "codex-key", "chatgpt"],
                                   ["codex-gateway", "codex-key", "chatgpt"],
                                   ["vertex", "claude-key", "bedrock", "gateway"]], ids="-".join)
def test_a_conversation_goes_on_after_the_branch_changes_its_kind_of_account(empty, world, kinds):
    pins = {kind: add(empty, world, kind) for kind in dict.fromkeys(kinds)}
    pane = start(empty, KINDS[kinds[0]][0], "--from", "tpl-agents", "--account", pins[kinds[0]],
                 "go-plain alpha")
    pane.shows(ANSWER)
    pane.becomes("done")
    for kind in kinds[1:]:
        if KINDS[kind][0] == "codex":
            empty("account", "unset", "b", "chatgpt")
        empty("account", "set", "b", pins[kind])
        empty("stop", "--all")
        world.seen.clear()
        empty("start", "--all")
        awaits_prompt(pane)
        turn(pane, world, f"go-plain {kind}")
        wait_until(lambda: any("go-plain alpha" in request and f"go-plain {kind}" in request
                               for request in world.requests), pane.report)
        pane.becomes("done")
        [used] = model_hosts(world)
        assert KINDS[kind][3] in used
