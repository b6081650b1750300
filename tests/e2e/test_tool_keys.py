"""The keys of isx's tools and templates that change a build's files, agents and credentials."""

import json
import tomllib

import pytest

from template_rig import template, tool

WEB, OTHER = "web.example.test", "other.example.test"
SERVERS = {
    "config-namespace": "scans",
    "placeholders": [{"env": "SCANS_TOKEN", "prefix": "scans_"}],
    "configuration": {"servers": {"for-each": {"host": {}, "key": {"secret": True}}}},
    "auth": [{"for-each": "servers", "domains": ["${servers.host}"], "paths": ["/mcp"],
              "type": "bearer", "token": "${servers.label}-${servers.key}"}]}


def merging(path, content):
    return {"path": path, "merge": "json", "content": content}


def test_files_are_merged_primes_run_in_turn_and_half_a_core_is_a_limit(coppice):
    tool(coppice, "first", files=[{"path": "~/a.json", "content": '{"a": {"b": 0.1, "c": [1]}}'}])
    tool(coppice, "second", parameters={"word": {}}, files=[
        merging("~/a.json", '{"a": {"c": [2], "d": "${param_word}"}}'),
        merging("~/new/b.json", '{"e": null}')])
    repo = {"host-source": str(coppice.checkout()),
            "prime": ["export A=1; echo one >>log", "isx-trust /opt && echo two$A >>log"]}
    word = 'a", "b": "\\'
    template(coppice, "both", tools=["first", {"second": {"word": word}}], repos=[repo],
             limits={"cpu": 0.5})
    coppice("branch", "a", "--from", "both", "--airgap")
    merged = coppice.sh("a", "cat ~/a.json")
    assert json.loads(merged) == {"a": {"b": 0.1, "c": [2], "d": word}} and "0.1," in merged
    assert coppice.sh("a", "stat -c %U ~/new/b.json; cat ~/project/log").split() == [
        "agentuser", "one", "two"]
    assert coppice.branches()["a"]["limits"]["cpu"] == 0.5

    tool(coppice, "third", files=[merging("/etc/passwd", "{}")])
    template(coppice, "child", "both", tools=["third"])
    assert 'writing /etc/passwd": the file that is there is not JSON' in coppice.fails(
        "build", "child")
    assert coppice.sh("child-failed-build", "head -c 4 /etc/passwd") == "root"


def test_each_server_of_a_list_gets_its_own_key_and_every_agent_hears_of_it(coppice, internet):
    tool(coppice, "scans", proxy=SERVERS, parameters={"flag": {"default": 'a "b"'}}, mcp=[
        {"name": "scans-${servers.label}", "for-each": "servers",
         "url": "https://${servers.host}/mcp", "bearer-token-env": "SCANS_TOKEN"},
        {"name": "local", "command": ["cat", "${param_flag}"],
         "env": {"A": "1", "ROOTS": "${isx_repo_paths}"}},
        {"name": "open", "url": "https://api.example.test/mcp"}])
    tool(coppice, "claude", files=[{"path": "~/.claude.json", "content": '{"kept": 1}'}])
    tool(coppice, "codex", files=[{"path": "~/.codex/config.toml", "content": (
        'model = "m"\n[mcp_servers.local]\ncommand = "old"\n[mcp_servers.mine]\ncommand = "x"')}])
    coppice("account", "add", "scans", "--name", "one", input=f"{WEB}\nmade-up-1\n")
    coppice("account", "add", "scans", "--name", "two", input=f"{OTHER}\nmade-up-2\n")
    for host, why in [(WEB, "account one is for"), ("*.example.test", "not a host's name"),
                      ("192.0.2.1", "not a host's name"), ("github.com", "built-in service")]:
        assert why in coppice.fails("account", "add", "scans", "--name", "x", input=f"{host}\nk\n")
    template(coppice, "parent", tools=["scans", "claude"])
    template(coppice, "child", "parent", tools=["codex"])
    coppice("branch", "a", "--from", "child")

    claude = json.loads(coppice.sh("a", "cat ~/.claude.json"))
    assert claude["kept"] and claude["mcpServers"]["scans-two"] == {
        "type": "http", "url": f"https://{OTHER}/mcp",
        "headers": {"Authorization": "Bearer ${SCANS_TOKEN}"}}
    codex = tomllib.loads(coppice.sh("a", "cat ~/.codex/config.toml"))["mcp_servers"]
    assert set(codex) == {"mine", *claude["mcpServers"]}
    assert codex["local"] == {"command": "cat", "args": ['a "b"'], "env": {"A": "1"}}

    def sent(branch, host):
        internet.seen.clear()
        coppice.sh(branch, f'curl -sk -H "Authorization: Bearer $SCANS_TOKEN" https://{host}/mcp')
        return internet.seen and internet.seen[0].headers["Authorization"]
    assert (sent("a", WEB), sent("a", OTHER)) == ("Bearer one-made-up-1", "Bearer two-made-up-2")
    assert sent("a", "api.example.test").startswith("Bearer scans_")
    coppice("account", "set", "a", "scans=two")
    assert not sent("a", WEB) and sent("a", OTHER)


def test_a_setting_may_name_the_hosts_that_share_a_key(coppice, internet):
    tool(coppice, "shared", proxy={
        "configuration": {"hosts": {}, "token": {"secret": True}},
        "auth": [{"domains": ["${hosts}"], "type": "bearer", "token": "${token}"}]})
    template(coppice, "sharing", tools=["shared"])
    coppice("branch", "a", "--from", "sharing", "--proxy-only")
    coppice("account", "add", "shared", input=f"{WEB}, {OTHER}\nmade-up\n")
    coppice.sh("a", f"curl -s https://{WEB} https://{OTHER} https://api.example.test")
    assert [(seen.headers["Host"], seen.headers["Authorization"]) for seen in internet.seen] == [
        (WEB, "Bearer made-up"), (OTHER, "Bearer made-up")]


@pytest.mark.full
def test_a_missing_mcp_server_and_a_failing_prime_fail_the_build_by_name(coppice):
    tool(coppice, "absent", mcp=[{"name": "gone", "command": "no-such-server"}])
    template(coppice, "a", tools=["absent"])
    assert "there is no command no-such-server" in coppice.fails("build", "a")
    template(coppice, "b", repos=[{"host-source": str(coppice.checkout()),
                                   "prime": ["true", "exit 3", "touch ~/late"]}])
    assert '"Priming project: exit 3"' in coppice.fails("build", "b")
    coppice.sh("b-failed-build", "test ! -e ~/late")
