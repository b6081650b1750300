"""What a branch can reach, and what it is told when it cannot."""

import hashlib
import os
import signal
import subprocess

import pytest

from harness import TOP, wait_until
from internet import BLOCK, Internet
from template_rig import template, tool

HELLO = "hello from web.example.test to GET with 0 bytes\n"
TCP = 'exec 3<>/dev/tcp/{}/5432; head -n 1 <&3; echo ping >&3 && head -n 1 <&3 || :'


@pytest.fixture
def internet(coppice):
    mock = Internet(coppice.folder / "internet")
    mock.configure(coppice)
    yield mock
    mock.close()


def branch(coppice, internet, *options, name="b"):
    coppice("branch", name, "--no-repo", *options)
    internet.trust_in(coppice, name)


def curl(coppice, *args, name="b", status=0):
    return coppice("exec", name, "--", "curl", "-sS", *args, status=status).stdout


def logged(coppice, **fields):
    return wait_until(
        lambda: [entry for entry in coppice.json("net", "log", "b")
                 if fields.items() <= entry.items()],
        lambda: f"{fields} in {coppice('net', 'log', 'b').stdout}")[-1]


@pytest.mark.both_users
@pytest.mark.parametrize("fast_path", [True, False], ids=["sockets", "one byte stream"])
def test_allowed_hosts_work_with_no_proxy_settings(coppice, internet, fast_path):
    internet.configure(coppice, fast_path=fast_path)
    branch(coppice, internet, "--allow", "web.example.test", "--allow", "*.wild.example.test",
           "--allow", "other.example.test:5432")
    assert coppice.branches()["b"]["network"] == "allowlist"
    assert coppice.sh("b", "ls /sys/class/net; env | grep -ci proxy || :") == "lo\n0\n"
    assert curl(coppice, "http://web.example.test/") == HELLO
    assert curl(coppice, "https://web.example.test/") == HELLO
    assert "hello from a.wild" in curl(coppice, "https://a.wild.example.test/")
    assert coppice.sh("b", TCP.format("other.example.test")) == "welcome\nping\n"
    assert "not on the allowlist" in coppice.sh("b", TCP.format("web.example.test"), status=None)
    sums = coppice.sh("b", "for s in http https; do curl -sS $s://web.example.test/big?mib=32 | "
                           "sha256sum; done").split()
    assert sums[0] == sums[2] == hashlib.sha256(BLOCK * 32).hexdigest()
    assert "with 8388608 bytes" in coppice.sh(
        "b", "head -c 8M /dev/zero | curl -sS -T - https://web.example.test/")
    assert logged(coppice, port=80, path="/big", note=None)["received"] == 32 << 20
    assert logged(coppice, port=5432, verdict="allowed", note=None)["sent"] == len("ping\n")


def test_a_denial_explains_itself_and_is_held_until_the_user_decides(coppice, internet):
    branch(coppice, internet)
    for scheme in ("http", "https"):
        answer = curl(coppice, "-i", f"{scheme}://web.example.test/page?token=private")
        assert answer.startswith("HTTP/1.1 403 Blocked by Coppice's network policy")
        assert "coppice net allow b web.example.test" in answer
    assert not internet.seen
    assert [(held["rule"], held["count"]) for held in coppice.json("net", "held", "b")] == [
        ("web.example.test", 2)]
    assert coppice.branches()["b"]["held"] == 1
    assert logged(coppice, verdict="denied", port=443)["path"] == "/page"
    assert "Held: web.example.test" in coppice.fails("net", "allow", "b")

    coppice("net", "allow", "b", "web.example.test", "--once")
    assert coppice.branches()["b"]["held"] == 0
    assert curl(coppice, "https://web.example.test/") == HELLO
    assert "not on the allowlist" in curl(coppice, "https://web.example.test/")

    coppice("net", "allow", "b", "WEB.example.test.")
    coppice("server", "stop")
    assert curl(coppice, "https://web.example.test/") == HELLO
    branch(coppice, internet, name="sibling")
    assert "Blocked" in curl(coppice, "https://web.example.test/", name="sibling")
    coppice("net", "allow", "b", "web.example.test", "--template")
    assert curl(coppice, "https://web.example.test/", name="sibling") == HELLO
    coppice("net", "forget", "b", "web.example.test", "--template")
    assert "Blocked" in curl(coppice, "https://web.example.test/", name="sibling")
    assert {entry["verdict"] for entry in coppice.json("net", "log", "b", "DENIED")} == {"denied"}


def test_an_agents_telemetry_is_switched_off_and_not_held(coppice, internet):
    switch = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"
    template(coppice, "tpl-agents", accounts={"anthropic": "default", "openai": "default"})
    branch(coppice, internet, "--from", "tpl-agents")
    assert coppice.sh("b", f"echo ${switch}; {switch}= bash -lc 'echo ${switch}'") == "1\n\n"
    assert "check_for_update_on_startup = false" in coppice.sh("b", "cat /etc/codex/config.toml")
    coppice.sh("b", "echo mine >/etc/codex/config.toml", root=True)
    plugins = "https://api.github.com/repos/openai/plugins"
    for url in ("https://ab.chatgpt.com/", plugins):
        assert "telemetry or update check" in curl(coppice, url)
    assert "not on the allowlist" in curl(coppice, "https://api.github.com/user")
    assert [(held["rule"], held["count"]) for held in coppice.json("net", "held", "b")] == [
        ("api.github.com", 1)]
    assert not internet.seen
    coppice("net", "allow", "b", "api.github.com")
    assert "hello" in curl(coppice, plugins)
    assert coppice.sh("b", "cat /etc/codex/config.toml") == "mine\n"


def test_deny_cuts_what_is_open_and_the_log_is_live(coppice, internet):
    branch(coppice, internet, "--allow", "*.example.test")
    follower = coppice.spawn("net", "log", "b", "--follow")
    try:
        client = coppice.spawn("exec", "b", "--", "curl", "-sN", "https://web.example.test/stream")
        assert client.stdout.readline() == "data: first\n"
        assert "still open" in follower.stdout.readline()
    finally:
        follower.kill()
        follower.communicate()
    coppice("net", "deny", "b", "web.example.test")
    assert "usage" not in client.communicate()[0] and client.returncode
    assert "the user has denied" in curl(coppice, "https://web.example.test/")
    assert "hello" in curl(coppice, "https://other.example.test/")
    assert not coppice.json("net", "held", "b")


def test_methods_and_paths_narrow_a_rule(coppice, internet):
    branch(coppice, internet, "--allow", "GET,HEAD web.example.test/docs")
    assert curl(coppice, "https://web.example.test/docs/a") == HELLO
    for args in (["-d", "x", "https://web.example.test/docs/a"], ["https://web.example.test/docsx"],
                 ["--path-as-is", "https://web.example.test/docs/%2e%2e/admin"]):
        assert "Blocked" in curl(coppice, *args)
    assert [seen.path for seen in internet.seen] == ["/docs/a"]


@pytest.mark.both_users
def test_guest_root_cannot_pass_one_host_off_as_another(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test", "--allow", "web.example.test:8080")
    coppice.sh("b", "getent hosts web.example.test | sed 's/web/other/' >>/etc/hosts;"
                    "echo 'deb http://liar.example.test/ a b' >>/etc/apt/sources.list", root=True)
    assert "name other.example.test differs" in curl(coppice, "https://other.example.test/")
    for port in (80, 8080):
        assert "for a host other than" in curl(coppice, f"http://other.example.test:{port}/")
    second = curl(coppice, "http://web.example.test/", "--next", "-H", "Host: other.example.test",
                  "http://web.example.test/")
    assert second.startswith(HELLO) and "for a host other than" in second
    assert "for a host other than" in curl(coppice, "-x", "web.example.test:80", "http://x.test/")
    coppice("stop", "b")
    coppice("start", "b")
    assert "Blocked" in curl(coppice, "http://liar.example.test/")
    assert len(internet.seen) == 1


def test_replacing_the_helper_gains_nothing(coppice, internet):
    branch(coppice, internet, "--allow", "other.example.test")
    branch(coppice, internet, "--allow", "web.example.test", name="trusted")
    program = coppice.folder / "impostor"
    parts = [f"src/base/{name}.c" for name in ("buf", "error", "file", "mem", "strv")]
    coppice.run("cc", "-static", "-D_GNU_SOURCE", "-Isrc", "-o", program, "tests/e2e/impostor.c",
                "src/link/frame.c", *parts, cwd=TOP)
    coppice.sh("b", "cat >/impostor; chmod +x /impostor", root=True, input=program.read_bytes())
    claimed = coppice.branches()["trusted"]["id"]
    coppice.sh("b", f"/impostor $PPID $(ps -o ppid= $PPID) {claimed} web.example.test >/answer",
               root=True, status=None)
    assert logged(coppice, host="web.example.test")["verdict"] == "denied"
    wait_until(lambda: "coppice net allow b " in coppice.sh("b", "cat /answer", status=None))
    assert not internet.seen
    assert "hello" in curl(coppice, "http://other.example.test/")


def forget_localhost(coppice):
    """With DNS alone, the guest takes "localhost" for a name like any other."""
    coppice.sh("b", "sed -i 's/^hosts:.*/hosts: dns/' /etc/nsswitch.conf", root=True)


def test_names_resolve_without_a_look_up_and_loopback_is_refused(coppice, internet):
    branch(coppice, internet, "--allow", f"localhost:{internet.http}")
    assert coppice.sh("b", "getent ahostsv4 any.name.invalid").startswith("198.19.")
    assert coppice.json("net", "log", "b") == []
    forget_localhost(coppice)
    request = (f"exec 3<>/dev/tcp/localhost/{internet.http};"
               r"printf 'GET / HTTP/1.0\r\n\r\n' >&3; cat <&3")
    assert "private or local address" in coppice.sh("b", request)
    assert not internet.seen
    internet.configure(coppice, private=[f"localhost:{internet.http}"])
    assert "hello from localhost" in coppice.sh("b", request)


def test_names_under_localhost_are_the_branchs_own(coppice, internet):
    branch(coppice, internet)
    # Only DNS, as a nested container or a static program has.
    ask = "getent -s dns {} {} | cut -d' ' -f1 | sort -u"
    for name in ("shop.localhost", "API.shop.LocalHost."):
        assert coppice.sh("b", ask.format("ahostsv4", name)) == "127.0.0.1\n"
    assert coppice.sh("b", ask.format("hosts", "shop.localhost")) == "::1\n"
    for name in ("notlocalhost", "localhost.example.test"):
        assert coppice.sh("b", ask.format("ahostsv4", name)).startswith("198.19.")
    assert coppice.sh("b", """
        systemd-socket-activate -l 127.0.0.1:8000 -a --inetd echo mine 2>/dev/null & server=$!
        until cat </dev/tcp/shop.localhost/8000; do sleep 0.1; done 2>/dev/null
        kill $server""") == "mine\n"
    assert coppice.json("net", "log", "b") == []


@pytest.mark.parametrize("fast_path", [True, False], ids=["sockets", "one byte stream"])
def test_a_denied_ssh_says_that_it_is_policy(coppice, internet, fast_path):
    internet.configure(coppice, fast_path=fast_path)
    branch(coppice, internet)
    coppice.sh("b", "command -v ssh || sudo apt-get -qq install -y openssh-client")
    for port, rule in ((22, "web.example.test:22"), (2222, "web.example.test:2222"),
                       (443, "web.example.test")):
        said = coppice.sh("b", f"git ls-remote ssh://git@web.example.test:{port}/app.git 2>&1",
                          status=128)
        assert "Blocked by Coppice's network policy" in said
        assert f"coppice net allow b {rule}\n" in said
    assert len(coppice.json("net", "held", "b")) == 3
    assert logged(coppice, port=22)["verdict"] == "denied"


def test_airgap_and_proxy_only_have_no_allowlist(coppice, internet):
    branch(coppice, internet, "--proxy-only")
    assert "proxy-only" in curl(coppice, "https://web.example.test/")
    assert "has no allowlist" in coppice.fails("net", "allow", "b", "web.example.test")
    branch(coppice, internet, "--airgap", name="gap")
    curl(coppice, "https://web.example.test/", name="gap", status=6)
    assert "has no allowlist" in coppice.fails("branch", "c", "--airgap", "--allow", "a.test")
    assert "not a valid network rule" in coppice.fails("branch", "c", "--allow", "a.*.test")
    assert not internet.seen


def test_nothing_gets_out_without_the_broker_and_it_comes_back(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    assert curl(coppice, "http://web.example.test/") == HELLO
    first = coppice.json("net", "status")["pid"]
    os.kill(first, signal.SIGSTOP)
    try:
        curl(coppice, "-m", "1", "http://web.example.test/", status=28)
    finally:
        os.kill(first, signal.SIGKILL)
    wait_until(lambda: coppice.json("net", "status")["pid"] not in (None, first))
    assert len(internet.seen) == 1
    assert curl(coppice, "http://web.example.test/") == HELLO


def test_bad_settings_close_the_way_out_and_say_why(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    internet.configure(coppice, proxi="http://127.0.0.1:1")
    assert "not valid" in curl(coppice, "http://web.example.test/")
    assert 'did you mean "proxy"' in coppice.fails("net", "status")
    internet.configure(coppice)
    assert curl(coppice, "http://web.example.test/") == HELLO


def test_an_upstream_proxy_carries_everything(coppice, internet):
    plain, secure = f"localhost:{internet.http}", f"localhost:{internet.https}"
    coppice.env.pop("no_proxy", None)
    internet.configure(coppice, proxy=f"http://me:p%40ss@127.0.0.1:{internet.proxy}",
                       allow=[plain, secure], private=[plain, secure])
    branch(coppice, internet)
    forget_localhost(coppice)
    address = coppice.sh("b", "getent ahostsv4 localhost").split()[0]
    for url in (f"http://{plain}/", f"https://{secure}/"):
        assert "hello" in curl(coppice, "-k", "--connect-to", f"::{address}:", url)
    assert [(seen.path, seen.headers["Proxy-Authorization"]) for seen in internet.seen] == [
        (f"http://{plain}/", "Basic bWU6cEBzcw=="), (secure, "Basic bWU6cEBzcw=="), ("/", None)]


def test_a_nested_network_namespace_gets_the_same_policy(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    answers = coppice.sh("b", """
        ip netns add inner; ip link add outer type veth peer name eth0 netns inner
        ip address add 198.18.5.1/24 dev outer; ip link set outer up
        inner() { nsenter --net=/run/netns/inner "$@"; }
        inner ip address add 198.18.5.2/24 dev eth0; inner ip link set eth0 up
        inner ip route add default via 198.18.5.1
        inner curl -sS https://{web,other}.example.test/""", root=True)
    assert answers.startswith(HELLO) and "other.example.test is not on the allowlist" in answers


def test_a_branch_past_its_connection_limit_harms_no_other(coppice, internet):
    limit = coppice.json("net", "status")["connection_limit"]
    for name in ("b", "other"):
        branch(coppice, internet, "--allow", "web.example.test:*", name=name)
    script = f"""ulimit -n 4096
        for i in $(seq {limit}); do exec {{fd}}<>/dev/tcp/web.example.test/5432; all+=($fd); done
        for fd in ${{all[@]}}; do echo ping >&$fd; done
        for fd in ${{all[@]}}; do
            read -u $fd _; read -u $fd word; echo $word
        done | grep -c ping
        curl -s http://web.example.test/ | head -n 1; read"""
    holder = coppice.spawn("exec", "b", "--", "bash", "-c", script, stdin=subprocess.PIPE)
    assert holder.stdout.readline() == f"{limit}\n"
    assert "which is its limit" in holder.stdout.readline()
    assert curl(coppice, "http://web.example.test/", name="other") == HELLO
    holder.communicate("\n")
    wait_until(lambda: curl(coppice, "http://web.example.test/", status=None) == HELLO)


def test_many_stalled_downloads_all_arrive_whole(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    count = 20  # more than the pipes that a process lends out
    sums = coppice.sh("b", f"""
        for i in $(seq {count}); do
            curl -sS https://web.example.test/big?mib=12 | {{
                until [ -e /tmp/go ]; do sleep 0.5; done; cksum; }} &
        done
        until [ $(ss -Htn state established dport 443 | awk '$1 > 0' | wc -l) = {count} ]; do
            sleep 0.1
        done
        touch /tmp/go; wait""").splitlines()
    assert sums == [coppice.run("cksum", input=BLOCK * 12).stdout.decode().strip()] * count


def test_apt_installs_packages_by_default(coppice):
    coppice("branch", "b", "--no-repo")
    coppice.sh("b", "sudo apt-get update && sudo apt-get install -y hello")
    assert coppice.sh("b", "hello") == "Hello, world!\n"
    assert not coppice.json("net", "held", "b")
    assert any("package sources" in rule["source"] for rule in coppice.json("net", "rules", "b"))


def test_the_dashboard_shows_what_is_held_and_one_key_decides(coppice, internet):
    branch(coppice, internet)
    terminal = coppice.terminal()
    terminal.wait("allow")
    for host in ("web", "other", "a.wild", "liar"):
        curl(coppice, f"https://{host}.example.test/")
    terminal.wait("4 blocked")
    terminal.keys("y")
    terminal.wait("Held for b", "▸ web.example.test", "denied")
    for key, host in zip("oytx", ("web", "other", "a.wild", "liar")):
        terminal.wait(f"▸ {host}.example.test")
        terminal.keys(key)
        terminal.wait(f"{host}.example.test is ")
    terminal.wait("Network of b", gone="Held for b")
    assert ["hello" in curl(coppice, f"https://{host}.example.test/")
            for host in ("web", "web", "other", "a.wild", "liar")] == [
        True, False, True, True, False]
    terminal.wait("allowed", "▸ web.example.test")
    terminal.keys("/", "w", "i", "l", "d", "Enter")
    terminal.wait("matching wild", "a.wild.example.test", gone="other.example.test")


def test_a_build_reaches_what_its_definitions_declare_and_no_more(coppice, internet):
    coppice.git(internet.folder, "clone", "--bare", coppice.checkout(), "project.git")
    source = "echo 'deb http://{}.example.test/ a b' >/etc/apt/sources.list.d/more.list"
    tool(coppice, "mirror", run=[source.format("other"), "curl -fsS http://other.example.test/"])
    template(coppice, "app", repos=[{"url": "http://web.example.test/project.git"}],
             tools=["mirror"], network={"mode": "proxy-only"})
    coppice("branch", "b", "--from", "app", "--no-repo", "--allowlist")
    assert coppice.sh("b", "git -C ~/project pull") == "Already up to date.\n"
    assert "hello" in curl(coppice, "http://other.example.test/")
    coppice("branch", "strict", "--from", "app", "--no-repo")
    assert "proxy-only" in curl(coppice, "http://web.example.test/", name="strict")

    coppice.sh("b", source.format("liar"), root=True)
    coppice("stop", "b")
    coppice("templates", "save", "b", "saved")
    tool(coppice, "stray", run=["curl -sS --fail-with-body http://liar.example.test/"])
    template(coppice, "child", "saved", tools=["stray"])
    assert "Add liar.example.test to `network: allow:`" in coppice.fails("build", "child")


@pytest.mark.full
def test_nested_containers_and_ssh_get_the_branchs_policy(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test", "--allow", "other.example.test:5432")
    coppice.sh("b", """
        sudo apt-get -qq install -y --no-install-recommends podman crun uidmap slirp4netns \\
            iptables busybox-static openssh-client
        mkdir -p image/bin; cp /bin/busybox image/bin; tar -cf image.tar -C image .""")
    for podman in ("podman", "sudo podman"):
        coppice.sh("b", f"{podman} import -q image.tar nested")
        fetch = f"{podman} run --rm nested /bin/busybox wget -qO- http://{{}}.example.test/"
        assert coppice.sh("b", fetch.format("web")) == HELLO
        assert "403" in coppice.sh("b", fetch.format("other") + " 2>&1", status=1)
    # The mock only echoes, which is enough for ssh to take it for a server like itself.
    assert "Remote protocol version 2.0" in coppice.sh(
        "b", "timeout 5 ssh -v -p 5432 other.example.test 2>&1", status=None)


def test_the_log_stays_with_a_branch_in_the_trash(coppice, internet):
    branch(coppice, internet, "--allow", "web.example.test")
    curl(coppice, "http://web.example.test/before")
    coppice("destroy", "b", "--force")
    coppice("restore", "b")
    coppice("start", "b")
    curl(coppice, "http://web.example.test/after")
    logged(coppice, path="/after")
    assert [entry["path"] for entry in coppice.json("net", "log", "b")][0] == "/before"
