"""Budgets of tokens, and subscriptions' rate limits."""

import json
import time
from urllib.parse import quote

import pytest

import test_credentials
import test_network
from agent_rig import RULES, define_agent, install_toy
from harness import wait_until
from test_credentials import API, made_up
from test_network import curl

internet, mock = test_network.internet, test_credentials.mock
MODEL = "https://api.anthropic.com/v1"
TURN = 123  # tokens


@pytest.fixture
def model(coppice, mock):
    coppice("account", "add", "anthropic", input=made_up())
    return mock


def turns(coppice, count, name="b"):
    """The status of each, asked for as fast as one connection allows."""
    return curl(coppice, "-d", "{}", "-o", "/dev/null", "-w", "%{http_code} ",
                f"{MODEL}/messages?[1-{count}]", name=name).split()


def test_past_its_budget_a_branch_is_refused_with_the_reason_and_the_user_is_told(coppice, model):
    told = coppice.folder / "told"
    config = coppice.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()),
                                  "notify": {"command": f"cat >>{told}"}}))
    turns(coppice, 1)
    wait_until(lambda: coppice.branches()["b"].get("tokens") == TURN)
    assert "123 of 300 tokens used" in coppice("net", "budget", "b", "0.3k").stdout
    curl(coppice, "-d", "{}", f"{API}/messages")  # which is no model's
    assert turns(coppice, 4) == ["200", "200", "402", "402"]
    error = json.loads(curl(coppice, "-d", "{}", f"{MODEL}/messages"))["error"]["message"]
    assert "the budget of 300 tokens is spent" in error and "net budget b" in error
    assert "hello" in curl(coppice, f"{MODEL}/models") and "hello" in curl(coppice, "-d", "x", API)
    wait_until(lambda: told.exists() and "has spent its budget of 300 tokens" in told.read_text())
    coppice.terminal().wait("budget spent", "369 of 300 tokens")

    coppice("branch", "copy", "--from", "b")
    coppice("server", "stop")
    assert turns(coppice, 1, "copy") == ["402"]
    assert "b, copy: 369 of 469" in coppice("net", "budget", "copy", "+100").stdout
    assert turns(coppice, 1, "copy") + turns(coppice, 1) == ["200", "402"]
    coppice("net", "budget", "b", "2M")
    assert "of 2,500,000" in coppice("net", "budget", "b", "+500k").stdout
    coppice("net", "budget", "b", "none")
    assert turns(coppice, 1) == ["200"] and coppice.branches()["b"]["budget"] is None
    assert "is not a number of tokens" in coppice.fails("net", "budget", "b", "1,5M")
    assert "is not a number of tokens" in coppice.fails("branch", "c", "--no-repo", "--budget", "0")


def test_the_attempts_of_a_task_share_a_budget_that_outlives_one_of_them(coppice, model):
    define_agent(coppice, "toy", RULES)
    install_toy(coppice, "b")
    coppice("task", "t", "--from", "b", "--agent", "toy", "--count", 3, "--budget", 300, "go")
    assert turns(coppice, 2, "t-3") == ["200", "200"]
    wait_until(lambda: coppice.branches()["t"]["budget_spent"] == 2 * TURN)
    coppice("destroy", "t-3", "--force")
    coppice("server", "stop")
    assert turns(coppice, 2, "t-2") + turns(coppice, 1, "t") == ["200", "402", "402"]
    assert turns(coppice, 1) == ["200"]

    coppice("task", "u", "--from", "b", "--agent", "toy", "--count", 2, "go")
    assert "u, u-2: 0 of 100" in coppice("net", "budget", "u", 100, "--task").stdout
    assert turns(coppice, 1, "u-2") + turns(coppice, 1, "u") == ["200", "402"]


def test_a_subscriptions_rate_limit_is_shown_until_it_resets(coppice, model):
    def report(name, used, resets):
        start = "anthropic-ratelimit-unified-5h"
        text = (f"HTTP/1.1 200 OK\r\n{start}-utilization: {used}\r\n{start}-reset: {resets}\r\n"
                "Content-Length: 0\r\n\r\n")
        curl(coppice, f"{MODEL}/raw?text={quote(text)}", name=name)

    def percents():
        return [[limit["percent"] for limit in row["rate_limits"]]
                for row in coppice.branches().values()]
    coppice("branch", "c", "--from", "b")
    later = int(time.time()) + 4 * 3600 + 1800
    report("b", 0.42, later)
    wait_until(lambda: percents() == [[42], []], percents)
    report("c", 0.85, later)
    wait_until(lambda: percents() == [[85], [85]], percents)
    assert "anthropic/default: 5h limit 85%, resets in 4h" in coppice("net", "budget", "b").stdout
    coppice.terminal(cols=120).wait("5h limit 85%, resets in 4h")
    report("c", 0.9, int(time.time()))
    wait_until(lambda: percents() == [[], []], percents)
