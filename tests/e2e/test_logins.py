"""Accounts other than a plain key: a ChatGPT subscription, Bedrock, Vertex AI and gateways."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from agent_rig import RULES, define_agent
from harness import is_alive, wait_until
from logins_rig import GATEWAY, Providers, made_up
from template_rig import template, tool
from test_network import curl

USAGE = "https://chatgpt.com/backend-api/wham/usage"
VERTEX = "https://us-east5-aiplatform.googleapis.com/v1/projects/shop-1/locations/us-east5"
CLAUDE_AT_VERTEX = f"{VERTEX}/publishers/anthropic/models/claude-x@1"


@pytest.fixture
def providers(coppice):
    mock = Providers(coppice.folder / "internet")
    mock.configure(coppice)
    yield mock
    mock.close()


@pytest.fixture
def world(coppice, providers):
    """Branch b has the services of Claude Code and Codex."""
    template(coppice, "tpl-api", accounts={"anthropic": "default", "openai": "default"})
    coppice("branch", "b", "--from", "tpl-api", "--no-repo")
    return providers


def status(coppice, *args):
    return int(curl(coppice, "-o", "/dev/null", "-w", "%{http_code}", *args))


def variables(coppice):
    return dict(line.split("=", 1) for line in coppice.sh("b", "env").splitlines()
                if re.match("ANTHROPIC|CLAUDE_CODE_(USE|OAUTH)|AWS_BEARER|OPENAI|CODEX", line))


def codex_login(coppice):
    return json.loads(coppice.sh("b", "cat ~/.codex/auth.json"))


def stored(coppice):
    return "".join(path.read_text() for path in (coppice.data / "accounts").iterdir())


def accounts(coppice):
    return {(row["service"], row["name"]): row for row in coppice.json("account", "list")}


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def request_during_refresh(coppice, world):
    """Logs in with a token that is due, and returns once its refresh token has been spent."""
    world.first_life = 1
    coppice("account", "add", "chatgpt")
    world.refreshing.clear()
    client = coppice.spawn("exec", "b", "--", "curl", "-s", USAGE)
    wait_until(lambda: world.logins[0].spent)
    return client


def test_a_subscription_gives_a_branch_placeholders_that_reach_only_the_model(coppice, world):
    own = coppice.cwd / ".codex/auth.json"
    own.parent.mkdir()
    os.mkfifo(own)  # opening it would hang
    said = coppice("account", "add", "codex", "--subscription").stderr
    assert "ABCD-12345" in said and "Saved the chatgpt account default" in said
    said = coppice("account", "add", "openai", input=(key := made_up("sk-"))).stderr
    assert "Your chatgpt account comes first" in said
    [login] = world.logins
    tokens = codex_login(coppice)["tokens"]
    assert tokens["account_id"] == login.workspace
    answer = curl(coppice, "-H", f"Authorization: Bearer {tokens['access_token']}",
                  "-H", "ChatGPT-Account-Id: another", USAGE)
    assert json.loads(answer)["echo"] == "*" * len(login.access)
    everything = coppice.sh("b", "env; cat ~/.codex/* /etc/codex/*")
    assert login.access not in everything and login.refresh not in everything

    world.seen.clear()
    for url in ("https://chatgpt.com/backend-api/conversations",
                "https://chatgpt.com/backend-api/wham/tasks",
                "https://auth.openai.com/oauth/token"):
        assert status(coppice, "-d", "{}", url) == 403
    assert not world.seen and not coppice.json("net", "held", "b")

    # Other programs keep the key, which Codex would take only from its own variable.
    assert set(variables(coppice)) == {"OPENAI_API_KEY"}
    curl(coppice, "https://api.openai.com/")
    assert world.seen[-1].headers["Authorization"] == f"Bearer {key}"
    coppice("account", "set", "b", "openai=default")
    assert codex_login(coppice)["OPENAI_API_KEY"] == variables(coppice)["CODEX_API_KEY"]
    assert status(coppice, USAGE) == 403

    coppice("account", "add", "chatgpt", "--name", "work")
    coppice("account", "set", "b", "chatgpt=work")
    assert codex_login(coppice)["tokens"]["account_id"] == world.logins[1].workspace
    assert status(coppice, USAGE) == 200
    assert world.seen[-1].headers["Authorization"] == f"Bearer {world.logins[1].access}"
    coppice("account", "remove", "chatgpt", "work")
    assert "CODEX_API_KEY" not in variables(coppice) and status(coppice, USAGE) == 403

    coppice.sh("b", """echo '{"mine": 1}' >~/.codex/auth.json""")
    coppice("account", "set", "b", "chatgpt=default")
    assert codex_login(coppice) == {"mine": 1}


@pytest.mark.parametrize("count", [2, pytest.param(10, marks=pytest.mark.full)])
def test_one_refresh_serves_every_branch_and_is_stored_before_it_is_used(coppice, world, count):
    names = [f"c{number}" for number in range(count - 1)]
    for name in names:
        coppice("branch", name, "--from", "tpl-api", "--no-repo")
    on_disk = []
    world.on_use = lambda login: on_disk.append(login.refresh in stored(coppice))
    clients = [request_during_refresh(coppice, world)]
    clients += [coppice.spawn("exec", name, "--", "curl", "-s", USAGE) for name in names]
    wait_until(lambda: sum(row.get("requests", 0) for row in coppice.json("list")) == count)
    world.refreshing.set()
    assert all("plan_type" in client.communicate()[0] for client in clients)
    [login] = world.logins
    assert len(login.spent) == 1 and on_disk == [True] * count

    # A token that the service drops in mid-turn is replaced, and the request repeated.
    login.access = "dropped"
    assert status(coppice, "-d", '{"input": []}',
                  "https://chatgpt.com/backend-api/codex/responses") == 200
    assert len(login.spent) == 2 and world.bodies == ['{"input": []}']
    login.access = "dropped again"
    assert [status(coppice, USAGE) for _ in range(3)] == [401] * 3 and len(login.spent) == 2


@pytest.mark.parametrize("answered", ["before the restart", "after it"])
def test_a_refresh_survives_the_death_of_every_process(coppice, world, answered):
    client = request_during_refresh(coppice, world)
    server, broker = coppice.json("server", "status")["pid"], coppice.json("net", "status")["pid"]
    ours = [pid for pid in descendants(server) if pid == broker or
            re.search(b"keeper", Path(f"/proc/{pid}/cmdline").read_bytes())]
    assert len(ours) == 2
    for pid in [server, *ours]:
        os.kill(pid, signal.SIGSTOP)
    for pid in [server, *ours]:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, [server, *ours])))
    client.communicate()
    [login] = world.logins
    if answered == "before the restart":
        world.refreshing.set()
        wait_until(lambda: login.refresh in stored(coppice))
    coppice("list")
    client = coppice.spawn("exec", "b", "--", "curl", "-s", "--retry", "30", "--retry-all-errors",
                           "--retry-delay", "1", USAGE)
    wait_until(lambda: world.refreshing.is_set() or coppice.branches()["b"].get("requests"))
    world.refreshing.set()
    assert "plan_type" in client.communicate()[0]
    assert len(login.spent) == 1 and not login.ended and login.spent[0] not in stored(coppice)


@pytest.mark.skipif(os.geteuid() == 0, reason="root writes to a read-only folder")
def test_no_refresh_token_is_spent_or_lost_while_nothing_can_be_stored(coppice, world):
    folder = coppice.data / "accounts"
    client = request_during_refresh(coppice, world)
    [login] = world.logins
    folder.chmod(0o500)
    try:
        world.refreshing.set()
        assert "plan_type" in client.communicate()[0]
        coppice("server", "stop")
        wait_until(lambda: coppice("exec", "b", "--", "curl", "-f", USAGE,
                                   status=None).returncode == 0)
        folder.chmod(0o700)
        assert status(coppice, USAGE) == 200 and not list(folder.glob("*.answer"))
        folder.chmod(0o500)
        login.access = "dropped"
        assert "the host cannot store it" in curl(coppice, USAGE)
    finally:
        folder.chmod(0o700)
    assert len(login.spent) == 1
    assert status(coppice, USAGE) == 200 and len(login.spent) == 2


@pytest.mark.needs_root
def test_a_disk_that_fills_during_a_refresh_loses_no_token(coppice, world):
    folder = coppice.data / "accounts"
    folder.mkdir(exist_ok=True)
    coppice.run("mount", "-t", "tmpfs", "-o", "size=256k,mode=700", "none", folder)
    coppice.afterwards.append(lambda: coppice.run("umount", "--lazy", folder))

    def fill():
        assert "No space" in coppice.run("cp", "/dev/zero", folder / "ballast", status=1).stderr
    client = request_during_refresh(coppice, world)
    [login] = world.logins
    fill()
    world.refreshing.set()
    assert "plan_type" in client.communicate()[0] and login.refresh in stored(coppice)
    (folder / "ballast").unlink()
    assert status(coppice, USAGE) == 200
    fill()
    login.access = "dropped"
    assert "No space left" in curl(coppice, USAGE) and len(login.spent) == 1
    (folder / "ballast").unlink()
    assert status(coppice, USAGE) == 200 and len(login.spent) == 2


@pytest.mark.parametrize("change", ["add", "remove"])
def test_a_refresh_under_way_undoes_no_change_of_the_account(coppice, world, change):
    client = request_during_refresh(coppice, world)
    world.first_life = 3600
    coppice("account", change, "chatgpt")
    world.refreshing.set()
    client.communicate()
    assert status(coppice, USAGE) == (200 if change == "add" else 403)
    assert len(list((coppice.data / "accounts").iterdir())) == (2 if change == "add" else 1)
    assert world.logins[0].refresh not in stored(coppice)


def test_an_outage_passes_and_a_revoked_login_says_what_to_do(coppice, world):
    world.first_life, world.outage = 1, True
    coppice("account", "add", "chatgpt")
    [login] = world.logins
    answer = wait_until(lambda: "503" in (text := curl(coppice, USAGE)) and text)
    assert "cannot be renewed" in answer and login.refresh not in answer
    world.outage = False
    wait_until(lambda: status(coppice, USAGE) == 200)

    terminal = coppice.terminal(cols=140)
    login.ended = True
    answer = curl(coppice, USAGE)
    terminal.wait("b: the login of the chatgpt account default has expired")
    terminal.close()
    assert "was revoked" in answer and "coppice account add chatgpt" in answer
    assert login.refresh not in answer
    coppice("server", "stop")
    world.seen.clear()
    assert accounts(coppice)["chatgpt", "default"]["state"] == "expired"
    wait_until(lambda: "was revoked" in coppice.sh("b", f"curl -s {USAGE} || :"))
    assert not world.seen
    assert "coppice account add chatgpt" in coppice.fails("agent", "start", "b", "--agent", "codex")
    world.first_life = 3600
    coppice("account", "add", "chatgpt")
    assert status(coppice, USAGE) == 200
    assert accounts(coppice)["chatgpt", "default"]["state"] == "ok"


def test_a_browser_logs_in_here_or_on_another_machine(coppice, providers):
    def begin():
        command = coppice.spawn("account", "add", "chatgpt", "--browser", stdin=subprocess.PIPE)
        lines = [command.stderr.readline() for _ in range(5)]
        return command, providers.browse(lines[2].strip()), lines[4]
    first, callback, advice = begin()
    assert "on another machine" in advice  # so the port is this command's
    second, address, advice = begin()
    assert "1455 is taken" in advice
    said = second.communicate(f"{callback}\n '{address}' \r\n")[1]
    assert "not from this login" in said and second.returncode == 0, said

    with socket.create_connection(("127.0.0.1", 1455)):
        pass  # as a browser does, ahead of time
    assert b"close this page" in build_opener(ProxyHandler({})).open(callback).read()
    assert "Saved" in first.communicate()[1]
    assert providers.logins[1].refresh in stored(coppice)
    assert providers.logins[0].refresh not in stored(coppice)

    opener = coppice.cwd / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" >~/opening; mv ~/opening ~/opened\n')
    opener.chmod(0o700)
    desktop = {**coppice.env, "DISPLAY": ":none", "PATH": f"{coppice.cwd}:{coppice.env['PATH']}"}
    third = coppice.spawn("account", "add", "chatgpt", stdin=subprocess.PIPE, env=desktop)
    wait_until((coppice.cwd / "opened").exists)
    address = providers.browse((coppice.cwd / "opened").read_text().strip())
    refusal = re.sub("code=[^&]*", "error=access_denied", address)
    assert "refused: access_denied" in third.communicate(refusal + "\n")[1]
    assert providers.logins[1].refresh in stored(coppice)


def test_a_login_follows_the_brokers_proxy_and_verifies_its_server(coppice, providers):
    providers.configure(coppice, extra_ca=None)
    assert "certificate" in coppice.fails("account", "add", "chatgpt") and not providers.seen
    providers.configure(coppice, resolve=None, no_proxy=None,
                        proxy=f"http://me:secret@127.0.0.1:{providers.proxy}")
    coppice.env["no_proxy"] = "nothing.example.test"
    coppice("account", "add", "chatgpt")
    assert (providers.seen[0].method, providers.seen[0].path) == ("CONNECT", "auth.openai.com:443")
    assert providers.seen[0].headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"


def test_each_kind_of_claude_account_has_its_own_placeholders_and_hosts(coppice, world):
    keys = {kind: world.new_key() for kind in ("default", "bedrock", "openrouter", "gateway")}
    coppice("account", "add", "anthropic", input=keys["default"])
    said = coppice("account", "add", "bedrock", input=(
        f"\ufeffEU-West-1 \r\nexport AWS_BEARER_TOKEN_BEDROCK='{keys['bedrock']}'\r\n")).stderr
    assert "coppice account default anthropic bedrock" in said
    coppice("account", "add", "claude", "--kind", "openrouter", input=keys["openrouter"])
    coppice("account", "add", "gateway",
            input=f"https://{GATEWAY}/team/v1/\n{keys['gateway']}\nX-Api-Key\n")
    urls = {"default": "https://api.anthropic.com/v1/messages",
            "bedrock": "https://bedrock-runtime.eu-west-1.amazonaws.com/model/a%3Ab%2Fc/invoke",
            "openrouter": "https://openrouter.ai/api/v1/messages",
            "gateway": f"https://{GATEWAY}/team/v1/messages"}
    expected = {"default": {"ANTHROPIC_API_KEY"},
                "bedrock": {"AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_USE_BEDROCK"},
                "openrouter": {"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"},
                "gateway": {"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"}}
    for kind, key in keys.items():
        coppice("account", "set", "b", f"anthropic={kind}")
        assert set(variables(coppice)) == expected[kind]
        assert {other: status(coppice, "-d", '{"messages": []}', url)
                for other, url in urls.items()} == {**dict.fromkeys(urls, 403), kind: 200}
        sent = world.seen[-1].headers
        assert (sent["x-api-key"], sent["Authorization"]) == (
            (key, None) if kind in ("default", "gateway") else (None, f"Bearer {key}"))
    assert variables(coppice)["ANTHROPIC_BASE_URL"] == f"https://{GATEWAY}/team"
    assert status(coppice, "-d", "{}", f"https://{GATEWAY}/key/generate") == 403

    coppice("account", "add", "bedrock", "--command", f"echo {keys['gateway']}", input="eu-west-1")
    coppice("account", "set", "b", "anthropic=bedrock")
    assert status(coppice, "-d", "{}", urls["bedrock"]) == 200
    assert world.seen[-1].headers["Authorization"] == f"Bearer {keys['gateway']}"

    coppice("account", "add", "gateway", "--name", "default", input=f"{GATEWAY}\n{keys['gateway']}")
    coppice("account", "remove", "bedrock")
    assert keys["default"] not in stored(coppice) and keys["bedrock"] not in stored(coppice)


@pytest.mark.parametrize("source", ["service account", "user", "gcloud"])
def test_a_google_token_is_had_on_the_host_and_reaches_only_the_model(coppice, world, source):
    file = coppice.cwd / "clé 1.json"
    if source == "gcloud":
        (coppice.cwd / "gcloud").write_text(f'#!/bin/sh\ntest "$3" = print-access-token && '
                                            f"cat '{file}'\n")
        (coppice.cwd / "gcloud").chmod(0o700)
        coppice.env["PATH"] = f"{coppice.cwd}:{coppice.env['PATH']}"
        coppice("server", "stop")
        file.write_text(world.new_key())
        coppice("account", "add", "vertex", input="shop-1\nus-east5\n")
    else:
        text = json.dumps(world.google_user) if source == "user" else world.service_account()
        file.write_text("\ufeff" + text.replace("\n", "\r\n"))
        coppice("account", "add", "vertex", input="shop-1\nus-east5\n'~/clé 1.json'\n")
        file.unlink()
    for _ in range(2):
        assert status(coppice, "-d", "{}", "-H", "X-Goog-User-Project: another",
                      f"{CLAUDE_AT_VERTEX}:rawPredict") == 200
    assert world.seen[-1].headers["X-Goog-User-Project"] is None
    world.keys.clear()
    if source == "gcloud":
        file.write_text(world.new_key())
    assert status(coppice, "-d", "{}", f"{CLAUDE_AT_VERTEX}:rawPredict") == 200
    assert len(world.minted) == (0 if source == "gcloud" else 2)

    coppice("net", "allow", "b", "*.googleapis.com")
    world.seen.clear()
    others = [f"{CLAUDE_AT_VERTEX}:setPublisherModelConfig?a=:rawPredict", f"{VERTEX}/customJobs",
              f"{VERTEX}/endpoints/1:rawPredict",
              f"{CLAUDE_AT_VERTEX}/../../../../endpoints/1:rawPredict",
              f"{CLAUDE_AT_VERTEX.replace('shop-1', 'shop-2')}:rawPredict"]
    curl(coppice, "--path-as-is", "-d", "{}", *others)
    assert [seen.headers["Authorization"] for seen in world.seen] == [None] * len(others)


@pytest.mark.parametrize("args, typed, words", [
    (["bedrock"], "eu-west-1.evil.test/\nk", "that is no region"),
    (["bedrock"], "ABSKmade-up123\neu-west-1", "that is no region"),
    (["bedrock"], "us-east-1a\nk", "that is no region"),
    (["gateway"], "sk-made-up\nhttps://llm.example.test", "that key is a URL"),
    (["gateway"], "sk-made-up\nk", "no base URL"),
    (["gateway"], "llm.example.test\nsk-first\nmade-up9f3c81d2", "that is no header"),
    (["bedrock"], "eu-west-1\n", "cannot take the key"),
    (["vertex"], "My Project\n\n", "Give its ID"),
    (["vertex"], "shop-1\n\nnone.json", "no file at that path"),
    (["vertex"], "shop-1\n\n.gitconfig", "holds no Google credentials"),
    (["gateway"], "http://llm.example.test\nk", "only over TLS"),
    (["gateway"], "https://me:made-up@llm.example.test\nk", "no base URL"),
    (["gateway"], "https://*.example.test\nk", "no base URL"),
    (["gateway"], "https://llm.example.test/${key}\nk", "no base URL"),
    (["gateway"], "https://localhost:4000\nk", "cannot reach a gateway as localhost"),
    (["gateway"], "llm.example.test\nk\nHost", "cannot carry a key"),
    (["openai", "--kind", "bedrock"], "", "Its kinds are chatgpt, openrouter, gateway."),
    (["github", "--kind", "gateway"], "", "Leave --kind out")])
def test_a_wrong_setting_is_named_and_nothing_is_stored(empty, args, typed, words):
    said = empty.fails("account", "add", *args, input=typed)
    assert words in said and "made-up" not in said and not accounts(empty)


@pytest.fixture
def toys(coppice, providers):
    """Stand-ins for the two agents, which have their services."""
    tool(coppice, "toy", run=["printf '#!/bin/sh\\necho \"toy>\"; exec cat' >/usr/bin/toy",
                              "chmod +x /usr/bin/toy"])
    template(coppice, "tpl-toy", tools=["toy"],
             accounts={"anthropic": "default", "openai": "default"})
    coppice("branch", "b", "--from", "tpl-toy", "--no-repo")
    for name in ("claude", "codex"):
        define_agent(coppice, name, f"{RULES}label: {name.title()}\ntool: {name}\n")
    return providers


def test_a_key_is_taken_out_of_the_line_that_it_was_copied_in(coppice, toys):
    for typed in ("Authorization: Bearer {}", "`{}`", "KEY={} # mine", '$env:MY_KEY="{}"'):
        key = toys.new_key()
        coppice("account", "add", "openrouter", input=typed.format(key))
        curl(coppice, "-d", "{}", "https://openrouter.ai/api/v1/models", "-G")
        assert toys.seen[-1].headers["Authorization"] == f"Bearer {key}"


def test_a_task_asks_for_each_account_that_its_agents_lack(coppice, toys):
    terminal = coppice.terminal("task", "t", "--from", "b", "--agent", "claude,codex", "go",
                                "--no-attach")
    for words in "Anthropic API key", "OpenAI API key":
        terminal.wait(words)
        assert coppice.branches().keys() == {"b"}
        terminal.run(toys.new_key())
    assert "not logged in" not in terminal.wait("[ended 0]")


def test_the_first_run_question_offers_every_kind(coppice, toys):
    terminal = coppice.terminal("agent", "start", "b", "--agent", "claude")
    terminal.wait("leave the key empty", "Anthropic API key")
    for typed, words in [("", "1  Amazon Bedrock"), ("1", "AWS region [us-east-1]"),
                         ("eu-west-1", "Bedrock API key"), (toys.new_key(), "toy>")]:
        terminal.run(typed)
        terminal.wait(words)
    assert "CLAUDE_CODE_USE_BEDROCK" in variables(coppice)
    terminal.close()

    terminal = coppice.terminal()
    terminal.prefix("1")
    terminal.wait("N task")
    terminal.keys("I", "Enter")
    terminal.wait("Anthropic API key", "bedrock, vertex")
    terminal.keys("BTab", "Left")
    terminal.wait("base URL", "Authorization")
    terminal.keys("Tab", "http://a", "Tab", "key", "Enter")
    terminal.wait("only over TLS")
    terminal.keys("BTab", "C-u", GATEWAY, "Enter")
    terminal.wait("Saved")
    assert variables(coppice)["ANTHROPIC_BASE_URL"] == f"https://{GATEWAY}"

    toys.consenting = False
    terminal.keys("i")
    for _ in range(10):
        if "Codex" in terminal.wait("Start an agent", "‹"):
            break
        before = terminal.screen()
        terminal.keys("Right")
        wait_until(lambda: terminal.screen() != before)
    terminal.keys("Tab", "b", "Enter")
    terminal.wait("Codex needs your credential")
    terminal.keys("BTab", "Right")
    terminal.wait("A ChatGPT subscription")
    terminal.keys("Enter")
    terminal.wait("auth.openai.com/codex/device", "ABCD-12345")
    toys.consenting = True
    terminal.wait("toy>", gone="ABCD")
    assert codex_login(coppice)["auth_mode"] == "chatgpt"
