"""That the real agents heed what a template's tools set for them, against a mock model."""

import json
import os

import pytest

from harness import wait_until
from model import Model
from template_rig import template, tool

pytestmark = pytest.mark.full
# Speaks just enough MCP to offer one tool, which is named by its environment.
SERVER = """#!/usr/bin/env node
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = method == "initialize"
    ? {protocolVersion: params.protocolVersion, capabilities: {tools: {}},
       serverInfo: {name: "probe", version: "1"}}
    : {tools: [{name: process.env.OFFERS, description: "", inputSchema: {type: "object"}}]}
  require("fs").appendFileSync("/var/tmp/asked", `${method} ${process.env.OFFERS}\\n`)
  const known = ["initialize", "tools/list"].includes(method)
  const answer = known ? {result} : {error: {code: -32601, message: "no such method"}}
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}))
})
"""
REMOTE = {"placeholders": [{"env": "PROBE_TOKEN"}], "configuration": {"key": {"secret": True}},
          "auth": [{"domains": ["api.example.test"], "type": "bearer", "token": "${key}"}]}


@pytest.fixture
def model(coppice):
    mock = Model(coppice.folder / "internet")
    mock.configure(coppice)
    for service in ("anthropic", "openai", "gemini"):
        coppice("account", "add", service, input="made-up-" + os.urandom(16).hex())
    yield mock
    mock.close()


def test_real_agents_use_their_effort_and_the_mcp_servers_of_tools(coppice, model):
    tool(coppice, "probe", proxy=REMOTE, files=[{"path": "/opt/probe", "content": SERVER}],
         run_as_user=["~/.local/bin/claude --version"],
         mcp=[{"name": "near", "command": ["node", "/opt/probe"], "env": {"OFFERS": "sound"}},
              {"name": "far", "url": "https://api.example.test/mcp",
               "bearer-token-env": "PROBE_TOKEN"}])
    coppice("account", "add", "probe", input="made-up-key")
    trailer = "Helped-By: A <a@example.test>"
    template(coppice, "agents", tools=[
        {"claude": {"effort": "low", "attribution-commit": trailer}}, {"codex": {"effort": "high"}},
        {"gemini-cli": {"model": "gemini-3-pro-preview", "effort": "low"}}, "probe"])
    template(coppice, "child", "agents", tools=[
        {"claude": {"model": "opus", "effort": "high"}}, {"codex": {"effort": "low"}}])

    def run(branch, command):
        """What the agent sent to its model."""
        model.seen.clear()
        model.bodies.clear()
        coppice.sh(branch, ": >/var/tmp/asked")
        model.answering.clear()  # or it may be done before it has reached its servers
        agent = coppice.spawn("exec", branch, "--", "bash", "-c", f"{command} go-plain")
        wait_until(lambda: "tools/list sound" in coppice.sh(branch, "cat /var/tmp/asked")
                   and any(seen.path == "/mcp" for seen in model.seen), "both MCP servers")
        model.answering.set()
        said = agent.communicate()
        assert agent.returncode == 0, said
        assert {seen.headers["Authorization"] for seen in model.seen
                if seen.path == "/mcp"} == {"Bearer made-up-key"}
        return [json.loads(body) for body in model.bodies if "go-plain" in body][-1]
    for name, claude, codex in [("agents", "low", "high"), ("child", "high", "low")]:
        coppice("branch", name[0], "--from", name, timeout=3600)
        sent = run(name[0], "claude -p")
        assert sent["output_config"]["effort"] == claude and trailer in json.dumps(sent)
        assert run(name[0], "codex exec --skip-git-repo-check")["reasoning"]["effort"] == codex
    sent = run("a", "GEMINI_CLI_TRUST_WORKSPACE=true gemini -p")
    assert sent["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "LOW"
