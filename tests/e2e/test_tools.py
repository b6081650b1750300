"""The built-in tools: where each comes from, and that it does its job."""

import textwrap

import pytest

from harness import TOP
from template_rig import template, tool
from upstream_rig import ASSETS, from_conda

full = pytest.mark.full
LONG = {"timeout": 3600}


def notes(done):
    return [line for line in done.stderr.splitlines() if "cannot download from" in line]


def test_gh_is_upstreams_if_its_checksum_is_right_or_else_the_distributions(coppice, upstream):
    template(coppice, "hub", "trusting", tools=["gh"])
    (note,) = notes(coppice("branch", "old", "--from", "hub", "--airgap"))
    assert "gh: cannot download from github.com, so this is the distribution's" in note
    assert coppice.sh("old", "command -v gh") == "/usr/bin/gh\n"

    program = coppice.cwd / "gh"
    program.write_bytes(coppice("exec", "old", "cat", "/usr/bin/gh", input=b"").stdout)
    program.chmod(0o755)
    upstream.offer_gh(program, "2.82.1")
    assert not notes(coppice("build", "hub"))
    coppice("branch", "new", "--from", "hub", "--airgap")
    assert coppice.sh("new", "type -ap gh") == "/usr/local/bin/gh\n"

    upstream.file(f"{ASSETS}/gh_2.82.1_checksums.txt").write_text("0" * 64)
    assert "does not have the checksum" in coppice.fails("build", "hub")
    template(coppice, "hub", "trusting", tools=[{"gh": {"version": "2.90.0"}}])
    assert "cannot get gh 2.90.0 from github.com" in coppice.fails("build", "hub")


@full
@pytest.mark.parametrize("name", ["claude", "codex", "gemini-cli", "gh", "go", "node", "rust",
                                  "python", "maven-3", "tmux", "perf", "sshd", "docker", "podman",
                                  "pnpm", "yarn", "uv", "poetry", "pipenv", "java", "gradle"])
def test_a_program_that_only_exits_with_0_does_not_pass_verify(coppice, name):
    """As it would if `verify` asked only for a version."""
    agent = TOP / f"agents/{name.removesuffix('-cli')}.yaml"
    text = (textwrap.dedent(agent.read_text().partition("\ninstall:\n")[2]) if agent.exists()
            else (TOP / f"templates/tools/{name}.yaml").read_text())
    lines = text.partition("verify: |\n")[2].splitlines()
    script = "\n".join(line[2:] for line in lines[:next(
        (i for i, line in enumerate(lines) if line[:1] != " "), None)])
    programs = ("claude codex gemini gh go node npm cargo python mvn javac java tmux perf strace "
                "ssh docker podman pnpm yarn uv poetry pipenv gradle python3")
    tool(coppice, "hollow", verify=script,
         run=[f"for name in {programs}; do ln -s /bin/true /usr/local/bin/$name; done"])
    template(coppice, "hollow", tools=["hollow"])
    assert '"hollow: verify"' in coppice.fails("build", "hollow")


@full
def test_node_and_go_are_the_newest_that_fit_and_a_child_can_change_them(coppice, upstream):
    node, go = upstream.offer_node(), upstream.offer_go()
    template(coppice, "usual", "trusting", tools=["node", "go"])
    assert not notes(coppice("branch", "a", "--from", "usual", "--airgap", **LONG))
    assert coppice.sh("a", "node --version; go env GOVERSION").split() == [node, go]
    assert "nodejs" not in coppice.sh("a", "dpkg --get-selections")

    template(coppice, "child", "usual",
             tools=[{"node": {"version": "24"}}, {"go": {"version": "distribution"}}])
    assert not notes(coppice("branch", "b", "--from", "child", "--airgap", **LONG))
    assert coppice.sh("b", "node --version; type -p go").split() == [node, "/usr/bin/go"]
    for name, version, asked in [("node", "latest", "/v98.1.0/"), ("node", "2", "/index.tab"),
                                 ("go", "1.9", "/go1.9.7.linux-")]:
        template(coppice, "child", "usual", tools=[{name: {"version": version}}])
        assert f"cannot get {name} {version} from" in coppice.fails("build", "child")
        assert asked in upstream.seen[-1]


@full
def test_rust_comes_by_rustup_and_serves_root_too(coppice, upstream):
    coppice("branch", "donor")
    rustup = coppice("exec", "donor", "sh", "-ec", "apt-get -qq download rustup >&2; "
                     "dpkg-deb -x rustup*.deb .; cat usr/bin/rustup", input=b"").stdout
    version = upstream.offer_rust(rustup)
    template(coppice, "crab", "trusting", tools=[{"rust": {"version": version}}])
    assert not notes(coppice("branch", "a", "--from", "crab", **LONG))
    for command in ("rustc", "sudo rustc"):
        assert coppice.sh("a", f"{command} --version").split()[1] == version
    assert coppice.sh("a", """
        printf '[toolchain]\\nchannel = "stable"\\n' >rust-toolchain.toml
        cargo --version >&2; rustup show active-toolchain""").startswith("stable-")


@full
def test_the_agent_template_builds_from_upstreams_releases(coppice, upstream):
    upstream.offer_node()
    upstream.offer_gh(from_conda("gh") / "bin/gh", "2.82.1")
    text = (TOP / "templates/dev.yaml").read_text()
    (coppice.config / "templates/dev.yaml").write_text(text.replace("tpl-minimal", "trusting"))
    done = coppice("build", "tpl-agent", **LONG)
    assert not notes(done) and "this host" not in done.stderr
    coppice("branch", "a", "--from", "tpl-agent", "--airgap")
    assert coppice.sh("a", "sudo podman images -q; podman images -q; ls /tmp") == ""
    assert coppice.sh("a", "podman info --format '{{.Store.GraphDriverName}}'") == "overlay\n"


@full
@pytest.mark.parametrize("debian", ["12", "13"])
def test_every_tool_builds_with_no_upstream_and_its_service_starts(coppice, upstream, debian):
    if debian != "13":
        upstream.configure(coppice, **{"base-image": f"debian-{debian}"})
        coppice("build", "tpl-minimal", **LONG)
    template(coppice, "everything", "tpl-agent",
             tools=["gemini-cli", "sshd", "python", "rust", "go", "perf", "tmux", "maven-3"])
    template(coppice, "whale", tools=["docker"])
    done = coppice("build", "everything", "tpl-java", "whale", **LONG)
    assert len(notes(done)) == 4 and "this host" not in done.stderr.replace("perf: this host", "")
    coppice("branch", "a", "--from", "everything", "--airgap")
    assert coppice.sh("a", "cat /etc/debian_version").startswith(debian)
    assert coppice.sh("a", "systemctl is-active ssh") == "active\n"
    assert coppice.sh("a", "curl -s --unix-socket /run/docker.sock http://podman/_ping") == "OK"
