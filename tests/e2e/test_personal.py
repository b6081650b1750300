"""What makes a branch feel like the user's own machine. Every home and secret here is made up."""

import json
import tomllib

import pytest

from access_rig import ssh_settings
from agent_rig import Pane, define_agent
from harness import PROGRAM, wait_until
from mcp_rig import Lines
from model import Model
from template_rig import configure, template, tool
from test_real_agents import TOOLS, installed  # noqa: F401
from test_spares import await_spares, make

SECRET = "Zq8madeUp3Xk7Lw2Nv9Rt4Yb"
ZONES = "date -d @0 +%z; TZ=Asia/Kolkata date -d @0 +%z"
GERMAN = "locale charmap; date -ud @0 +%A; printf '%.1f\\n' 1; printf 'B\\na\\n' | sort"


def write(coppice, files):
    for name, text in files.items():
        (coppice.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (coppice.cwd / name).write_text(text if isinstance(text, str) else json.dumps(text))


def compile_german(coppice):
    """Returns the variables that find it: in a folder, as on Fedora, and in Debian's archive."""
    root = coppice.folder / "locales"
    folder = root / "usr/lib/locale"
    folder.mkdir(parents=True)
    coppice.run("localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.utf8")
    coppice.run("localedef", "--prefix", root, "--add-to-archive", folder / "de_DE.utf8")
    return {"LOCPATH": str(folder)}, {"LOCALE_ARCHIVE": str(folder / "locale-archive")}


def test_a_branch_has_the_zone_and_locale_of_its_command_also_from_a_spare(coppice):
    in_folder, archived = compile_german(coppice)
    del coppice.env["COPPICE_SPARES"]
    coppice("branch", "a", "--airgap", env={"TZ": "Asia/Tokyo", "LANG": "de_DE.UTF-8", **archived})
    assert coppice.sh("a", f"{ZONES}; readlink /etc/localtime; {GERMAN}").split() == [
        "+0900", "+0530", "/usr/share/zoneinfo/Asia/Tokyo", "UTF-8", "Donnerstag", "1,0", "a", "B"]

    spares = await_spares(coppice)
    assert make(coppice, "b", "--airgap",
                env={"TZ": "<-03>3", "LC_TIME": "de_DE.UTF-8", **in_folder}) in spares
    assert coppice.sh("b", f"{ZONES}; {GERMAN}").split() == [
        "-0300", "+0530", "UTF-8", "Donnerstag", "1.0", "B", "a"]

    # One of the host's own folder is copied inside the branch, and does not cross the link.
    (coppice.cwd / "en_ZZ.utf8").symlink_to("/usr/lib/locale/C.utf8")
    coppice("branch", "own", "--airgap", env={"LANG": "en_ZZ.UTF-8", "LOCPATH": str(coppice.cwd)})
    assert coppice.sh("own", "echo $LANG; locale charmap 2>&1") == "en_ZZ.UTF-8\nUTF-8\n"

    # The server was started in Tokyo. This locale is nowhere, and must cause no warnings.
    coppice("branch", "c", "--no-start", env={"LANG": "xx_XX.UTF-8"})
    coppice("start", "c")
    host = coppice.run("date", "-d", "@0", "+%z").stdout
    assert coppice.sh("c", "date -d @0 +%z; perl -e 'print $ENV{LANG}' 2>&1") == host + "C.UTF-8"
    configure(coppice, {"personal": {"time-zone": "Mars/Olympus"}})
    assert 'no time zone "Mars/Olympus"' in coppice("branch", "d", "--no-start").stderr


def test_the_dashboard_and_mcp_pass_their_own_zone_on(coppice):
    configure(coppice, {"mcp": {"templates": ["tpl-minimal"]}})
    coppice("list")
    coppice.env["TZ"] = "Asia/Tokyo"
    terminal = coppice.terminal(cwd=coppice.checkout())
    terminal.keys("n")
    terminal.wait("New branch", "project-1")
    terminal.keys("Enter")
    terminal.wait("project-1 is ready")
    server = Lines(coppice, [PROGRAM, "mcp"])
    for method, params in (("initialize", {"protocolVersion": "2025-03-26"}), ("tools/call", {
            "name": "create_instance", "arguments": {"template": "tpl-minimal"}})):
        server.ask({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
    assert [coppice.sh(name, "date +%z") for name in coppice.branches()] == ["+0900\n"] * 2
    server.close()


@pytest.mark.full
@pytest.mark.elsewhere
@pytest.mark.parametrize("place", [pytest.param("socket", marks=pytest.mark.needs_root), "qemu"])
def test_the_settings_work_on_every_engine(coppice, place):
    configure(coppice, {**({} if place == "qemu" else {"default-host": "far"}),
                        "personal": {"user-services": True, "files": ["~/.gitconfig"]}})
    coppice("branch", "a", "--airgap",
            env={"TZ": "Asia/Tokyo", "LANG": "de_DE.UTF-8", **compile_german(coppice)[1]})
    assert coppice.sh("a", f"{ZONES}; date -ud @0 +%A; git config user.name").split() == [
        "+0900", "+0530", "Donnerstag", "Test"]
    check_user_services(coppice, "a")


@pytest.mark.parametrize("shell", ["zsh", pytest.param("fish", marks=pytest.mark.full)])
def test_the_login_shell_is_the_users_and_has_the_templates_environment(coppice, shell):
    coppice.env["SHELL"] = f"/opt/elsewhere/{shell}"
    assert f"{shell} is not installed there" in coppice("branch", "plain", "--airgap").stderr
    assert coppice.sh("plain", "echo $SHELL") == "/bin/bash\n"

    template(coppice, "tpl-shell", env=[{"name": "MARK", "value": "from-tpl"}])
    configure(coppice, {"personal": {"packages": [shell]}})
    coppice("branch", "a", "--from", "tpl-shell", "--airgap")
    pane = Pane(coppice, "a")
    version = {"zsh": "ZSH_VERSION", "fish": "FISH_VERSION"}[shell]
    pane.enter(f'test -n "${version}" && echo "$MARK in" {shell}')
    pane.shows(f"from-tpl in {shell}")
    pane.enter("sleep 1000")
    wait_until(lambda: coppice.sh("a", "pgrep -x sleep || :"))
    pane.keys("C-z")
    wait_until(lambda: coppice.sh("a", "ps -o stat= -C sleep").startswith("T"), pane.report)
    assert coppice("exec", "a", "--", "printenv", "MARK").stdout == "from-tpl\n"
    assert coppice("exec", "a", "--", "echo", "*", "$x (y)").stdout == "* $x (y)\n"
    coppice.env["SHELL"] = "/bin/sh"  # ssh runs its ProxyCommand with it
    said = coppice.run("ssh", *ssh_settings(coppice), "a.coppice", f"echo $MARK ${version}").stdout
    assert said.split()[0] == "from-tpl" and len(said.split()) == 2


def test_a_file_that_looks_secret_is_copied_once_it_is_confirmed(coppice):
    def copied(name):
        coppice("branch", name, "--airgap")
        return coppice.sh(name, f"grep -rl {SECRET} . | sort || :").split()

    write(coppice, {name: f"token={SECRET}\n" for name in (".a", ".b", ".c", "dir/d", "other")})
    (coppice.cwd / ".link").symlink_to(".a")
    configure(coppice, {"personal": {"files": [
        "~/.link", "~/.b", {"source": "~/.c", "secret": True}, "~/dir"]}})
    assert copied("unasked") == ["./.c"]
    terminal = coppice.terminal("branch", "asked", "--airgap", "--no-shell", cols=200)
    terminal.wait(".link may hold a secret")
    terminal.run("y")
    terminal.wait(".b may hold a secret")
    terminal.run("n")
    terminal.wait("[ended 0]")
    assert coppice.sh("asked", "cat .link; test ! -e .b") == f"token={SECRET}\n"
    coppice.terminal("branch", "again", "--airgap", "--no-shell").wait("[ended 0]")

    assert "--yes" in coppice.fails("personal", "approve", "dir/d")
    assert "not one of the personal files" in coppice.fails("personal", "approve", "-y", "other")
    coppice("personal", "approve", "--yes", "dir/d", ".b")
    coppice("personal", "revoke", ".b")
    (coppice.cwd / ".link").unlink()
    (coppice.cwd / ".link").symlink_to("other")
    assert {file["path"]: file["state"] for file in coppice.json("personal")} == {
        ".link": "withheld", ".b": "declined", ".c": "approved", "dir/d": "approved"}
    assert copied("later") == ["./.c", "./dir/d"]
    configure(coppice, {"personal": {"files": [{"source": "~/dir", "secret": True}]}})
    assert "is for a file" in coppice.fails("branch", "folder")


GITCONFIG = """\
[user]
    name = Zoë "Z" O'Neil
    email = home@example.test
    signingkey = ~/.ssh/id.pub
[includeIf "gitdir:~/project/"]
    path = work.inc
[commit]
    gpgsign = true
    template = ~/.gitmessage
[tag]
    gpgSign
[gpg]
    format = ssh
[filter "lfs"]
    clean = git-lfs clean -- %f
    process = git-lfs filter-process
    required = true
[filter "shout"]
    clean = tr a-z A-Z
[diff "data"]
    textconv = no-such-reader
[credential]
    helper = osxkeychain
[core]
    pager = no-such-pager | less
    editor = nano -w
    hooksPath = ~/.hooks
    excludesFile = {home}/.ignore
[url "git@github.com:"]
    insteadOf = https://github.com/
    insteadOf = gh:
[url "https://me:{secret}@example.test/"]
    insteadOf = https://example.test/
[github]
    token = hunter2
[init]
    defaultRefFormat = reftable
[alias]
    say = "!f() {{ printf '%s\\\\n' \\"a\\\\\\\\b; $1\\"; }}; f"
"""


def test_a_copied_gitconfig_breaks_nothing(coppice):
    checkout = coppice.checkout(files={
        ".gitattributes": "*.bin filter=lfs diff=data\n*.up filter=shout\n", "a.bin": "one\n"})
    write(coppice, {".gitconfig": GITCONFIG.format(home=coppice.cwd, secret=SECRET),
                    "work.inc": "[user]\nemail = work@example.test\n", ".ignore": "*.junk\n"})
    configure(coppice, {"personal": {"files": ["~/.gitconfig", "~/.ignore"]}})
    notes = coppice("branch", "a", "--airgap", cwd=checkout).stderr
    assert "may be secret: url.*.insteadof, github.token" in notes and SECRET not in notes
    assert "commit.gpgsign" in notes and "filter.lfs" in notes and "core.pager" in notes
    assert coppice.sh("a", f"""
        echo two >a.bin; echo loud >b.up; touch c.junk; git diff >/dev/null; git add -A
        GIT_EDITOR='sed -i 1iWork' git commit -q; git tag -m One v1; git say x
        git log -1 --format='%an <%ae> %s'; git show HEAD:b.up; git ls-files '*.junk'
        git var GIT_EDITOR; git rev-parse --git-path hooks
        git ls-remote --get-url https://github.com/a/b; git ls-remote --get-url gh:a/b
        grep -rE '{SECRET}|hunter2|osxkeychain' ~ || :""").splitlines() == [
        "a\\b; x", "Zoë Z O'Neil <work@example.test> Work", "LOUD", "nano -w", ".git/hooks",
        "https://github.com/a/b", "https://github.com/a/b"]
    assert "+LOUD" in coppice("diff", "a", cwd=coppice.folder).stdout


# An MCP server that only says hello.
SERVER = """require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line);
  const result = method != 'initialize' ? {tools: []} : {protocolVersion: params.protocolVersion,
      capabilities: {tools: {}}, serverInfo: {name: 'notes', version: '1'}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
});"""


def write_agents_settings(coppice, checkout, **more):
    notes = {"command": "node", "args": [f"{coppice.cwd}/notes.js", "--api-key", "hunter2"],
             "env": {"LEVEL": "debug", "NOTES_TOKEN": "hunter2", "OTHER": SECRET, "KEY": "${HOME}"}}
    write(coppice, {
        "notes.js": SERVER,
        ".claude.json": {
            "theme": "light", "primaryApiKey": SECRET, "oauthAccount": {"emailAddress": "hunter2"},
            "mcpServers": {"notes": notes, "far": {
                "type": "http", "url": f"https://mcp.example.test/mcp?api_key={SECRET}&v=2",
                "headers": {"Authorization": f"Bearer {SECRET}"}}},
            "projects": {str(checkout): {"mcpServers": {"ours": notes}, "history": ["hunter2"]},
                         "/other": {"mcpServers": {"theirs": notes}}}},
        ".claude/settings.json": {"model": "claude-sonnet-4-5-20250929", "apiKeyHelper": "pass x",
                                  "env": {"ANTHROPIC_API_KEY": SECRET, "MAX_THINKING_TOKENS": "99"},
                                  "permissions": {"allow": ["Bash(gh auth:*)"]}},
        ".codex/config.toml": f"""\ufeffmodel_reasoning_effort = 'high' # {SECRET}\r
            [mcp_servers.notes]\r
            command = "node"
            args = [
              "{coppice.cwd}/notes.js",
            ]
            env = {{ NOTES_TOKEN = "hunter2", LEVEL = "debug" }}
            [mcp_servers."far"]
            url = "https://mcp.example.test/mcp"
            required = true
            bearer_token_env_var = "FAR_TOKEN"
            http_headers.X-Thing = "{SECRET}"
            [projects."{checkout}"]
            trust_level = "trusted"
            """,
        ".gemini/settings.json": f"""{{ // {SECRET}
            "security": {{"auth": {{"selectedType": "oauth-personal"}}}},
            "mcpServers": {{"notes": {json.dumps(notes)}}}}}"""})
    configure(coppice, {"personal": {"agents": True, "files": ["~/notes.js"]}, **more})


def test_agents_settings_come_without_their_secrets_over_the_templates(coppice):
    checkout = coppice.checkout()
    write_agents_settings(coppice, checkout)
    tool(coppice, "own", run_as_user=["""
        echo '{"hasCompletedOnboarding": true}' >~/.claude.json; mkdir -p ~/.claude ~/.codex
        echo '{"permissions": {"allow": ["Read"]}}' >~/.claude/settings.json
        echo 'model = "own"' >~/.codex/config.toml"""])
    template(coppice, "tpl-own", tools=["own"])
    notes = coppice("branch", "a", "--from", "tpl-own", "--airgap", cwd=checkout).stderr
    assert "mcpServers.notes.env.NOTES_TOKEN" in notes and "apiKeyHelper" in notes
    assert SECRET not in notes and not coppice.sh("a", f"grep -rE '{SECRET}|hunter2' ~ || :")

    server = {"command": "node", "args": ["/home/agentuser/notes.js", "--api-key", "_removed_"],
              "env": {"LEVEL": "debug", "KEY": "${HOME}"}}
    assert json.loads(coppice.sh("a", "cat ~/.claude.json")) == {
        "hasCompletedOnboarding": True, "theme": "light", "mcpServers": {
            "notes": server, "ours": server, "far": {
                "type": "http", "url": "https://mcp.example.test/mcp?api_key=_removed_&v=2",
                "headers": {}}}}
    assert json.loads(coppice.sh("a", "cat ~/.claude/settings.json")) == {
        "model": "claude-sonnet-4-5-20250929", "env": {"MAX_THINKING_TOKENS": "99"},
        "permissions": {"allow": ["Read", "Bash(gh auth:*)"]}}
    assert tomllib.loads(coppice.sh("a", "cat ~/.codex/config.toml")) == {
        "model": "own", "model_reasoning_effort": "high", "mcp_servers": {
            "notes": {"command": "node", "args": ["/home/agentuser/notes.js"],
                      "env": {"LEVEL": "debug"}},
            "far": {"url": "https://mcp.example.test/mcp", "bearer_token_env_var": "FAR_TOKEN",
                    "http_headers": {}}}}
    assert json.loads(coppice.sh("a", "cat ~/.gemini/settings.json")) == {
        "security": {}, "mcpServers": {"notes": server}}

    write(coppice, {".claude.json": '{"cut": "hunter2'})
    define_agent(coppice, "claude", "extends: [broken")
    configure(coppice, {"personal": {"files": ["~/.claude.json"]}})
    assert "it is malformed" in coppice("branch", "b", "--airgap").stderr
    assert coppice.sh("b", "ls -A | grep -E 'claude|codex|gemini' || :") == ""
    configure(coppice, {"personal": {"agents": ["claud"]}})
    assert 'did you mean "claude"' in coppice.fails("branch", "c")


@pytest.mark.full
def test_the_real_agents_start_and_list_the_servers(installed, empty):  # noqa: F811
    empty.borrow_templates(installed)
    template(empty, "tpl-agents", tools=TOOLS)
    checkout = empty.checkout()
    mock = Model(empty.folder / "internet")
    empty.afterwards.append(mock.close)
    mock.configure(empty)
    write_agents_settings(empty, checkout, **json.loads((empty.config / "config.yaml").read_text()))
    for service in ("anthropic", "openai", "gemini"):
        empty("account", "add", service, input="made-up-" + service * 4)
    empty("branch", "a", "--from", "tpl-agents", "--proxy-only", cwd=checkout)
    for agent in ("claude", "codex", "gemini"):
        empty("agent", "start", "a", "--agent", agent, "--detach")
        pane = Pane.of(empty, max(pane["id"] for pane in empty.json("pane", "list")))
        wait_until(lambda: pane.explain().get("rule") in ("prompt", "ready"), pane.report)
    listed = {line.split(":")[0]: line for line in empty.sh("a", "claude mcp list").splitlines()}
    assert "Connected" in listed["notes"] and "Connected" in listed["ours"] and "far" in listed
    assert {server["name"] for server in json.loads(empty.sh("a", "codex mcp list --json"))} == {
        "notes", "far"}
    assert "Connected" in empty.sh("a", "GEMINI_CLI_TRUST_WORKSPACE=true gemini mcp list 2>&1")


def check_user_services(coppice, branch):
    coppice.sh(branch, """mkdir -p ~/.config/systemd/user; cd ~/.config/systemd/user
        printf '%s\\n' '[Service]' 'ExecStart=sh -c "echo it-began; exec sleep 1000"' \\
            '[Install]' WantedBy=default.target >mine.service
        systemctl --user -q enable --now mine""")
    wait_until(lambda: "it-began" in coppice.sh(branch, "journalctl --user -u mine"))
    assert "org.freedesktop.systemd1" in coppice.sh(branch, "busctl --user list")
    coppice("restart", branch)
    wait_until(lambda: coppice.sh(branch, "systemctl --user is-active mine || :") == "active\n")
    assert coppice.sh(branch, "systemctl is-system-running") == "running\n"


@pytest.mark.vm
def test_user_services_run_on_request(box):
    assert box.sh("box", "pgrep -u agentuser -x systemd || :") == ""
    configure(box, {"personal": {"user-services": True}})
    box("branch", "a", "--airgap")
    check_user_services(box, "a")


@pytest.mark.full
def test_a_template_can_ask_for_user_services(coppice):
    template(coppice, "tpl-services", tools=["user-services"], env=[{"name": "MARK", "value": "x"}])
    coppice("branch", "a", "--from", "tpl-services", "--airgap")
    check_user_services(coppice, "a")
    assert coppice.sh("a", "systemd-run --user -Pq printenv MARK") == "x\n"
