"""Adding Incus hosts, and living beside whatever else is on them."""

import json
import os
import pwd
import socket
import ssl
import subprocess
import threading

import pytest

from harness import LIBEXEC, PROGRAM, wait_until
from incus_rig import (Relay, Sshd, add_host, await_status, hosts, lend_template, made_by, make_key,
                       owner_of)
from incus_spy import Spy
from template_rig import template

pytestmark = pytest.mark.needs_root


def image_of(incus):
    return f"coppice-{owner_of(incus.lender)}-{made_by(incus.lender, incus)[0]}"


@pytest.fixture
def far(coppice, incus):
    add_host(coppice, incus, "socket")
    lend_template(incus.lender, coppice, incus)
    return coppice


@pytest.fixture
def spy(coppice, incus):
    spy = Spy(coppice.folder / "spy", incus)
    coppice.afterwards.append(spy.shutdown)
    return spy


@pytest.fixture
def sshd(empty):
    server = Sshd(empty.folder / "sshd")
    empty.afterwards.append(server.close)
    return server


def test_bad_names_addresses_and_tokens_are_refused_and_leave_nothing(empty, incus):
    here = f"unix:{incus.socket}"
    for args, cause in [
            (["local", here], "this machine"), (["a/b", here], "not a valid host name"),
            (["far", "big-box"], "not an address"), (["far", "https://x:0"], "no valid port"),
            (["far", "unix:socket"], "not absolute"), (["far", "ssh://me:pw@x"], "password"),
            (["far", f"unix:{empty.folder}/none"], "No such file"),
            (["far", here, "--token", "x"], "only for an https://"),
            (["far", "https://127.0.0.1:1", "--token", "abc"], "not a trust token"),
            (["far", here, "--pool", "nope"], "no storage pool named nope"),
            (["far", here, "--network", "nope"], "no network named nope"),
            (["far", here, "--project", "nope"], "no project named nope")]:
        assert cause in empty.fails("host", "add", *args)
    (empty.cwd / "config.yml").write_text("remotes:\n\tfar: {}\n")
    assert "config.yml:2" in empty.fails("host", "add", "far", env={"INCUS_CONF": str(empty.cwd)})
    assert list(hosts(empty)) == ["local"] and not list(empty.data.glob("hosts/*"))
    assert 'no host named "far"' in empty.fails("branch", "b", "--host", "far")
    assert "is a cluster" in empty.fails("branch", "b", "--target", "m1")


def impostor(folder):
    """Returns how to dial a TLS server with a certificate of its own, and all that it is told."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=x",
                    "-keyout", folder / "x.key", "-out", folder / "x.crt"], capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "x.crt", folder / "x.key")
    listener, heard = socket.create_server(("127.0.0.1", 0)), []

    def serve():
        while True:
            try:
                heard.append(context.wrap_socket(listener.accept()[0], server_side=True).recv(99))
            except OSError:
                pass
    threading.Thread(target=serve, daemon=True).start()
    return lambda: socket.create_connection(listener.getsockname()), heard


def test_https_needs_a_token_and_refuses_a_changed_certificate(empty, incus):
    relay = Relay(incus.dial)
    empty.afterwards.append(relay.close)
    address = f"https://127.0.0.1:{relay.port}"
    fingerprint = incus.query("/1.0")["environment"]["certificate_fingerprint"]
    assert fingerprint in empty.fails("host", "add", "far", address)
    assert "does not trust" in empty.fails("host", "add", "far", address, "--fingerprint",
                                           fingerprint)
    token = incus.token()
    empty("host", "add", "far", address, "--token", "-",
          input=f"Client x certificate add token:\r\n{token[:50]}\r\n{token[50:]}\r\n")
    assert (empty.data / "hosts/far/client.pem").stat().st_mode & 0o077 == 0
    assert "not accepted" in empty.fails("host", "add", "again", address, "--token", token)
    assert "already exists" in empty.fails("host", "add", "far", address)

    relay.dial, heard = impostor(empty.folder)
    relay.cut()
    relay.mend()
    wait_until(lambda: hosts(empty)["far"]["health"] == "offline")
    assert f"not the pinned {fingerprint}" in empty.fails("branch", "b", "--host", "far")
    assert not heard
    relay.dial = incus.dial
    wait_until(lambda: hosts(empty)["far"]["health"] == "online")
    trusted = json.loads((empty.data / "hosts/far/host.json").read_text())["trusted_as"]
    assert incus.query(f"/1.0/certificates/{trusted}")
    empty("host", "remove", "far")
    assert not incus.query(f"/1.0/certificates/{trusted}")


def test_ssh_knows_only_known_hosts_and_refuses_a_changed_key(empty, incus, sshd):
    address = f"ssh://127.0.0.1:{sshd.relay.port}{incus.socket}"
    sshd.introduce(empty)
    known = empty.cwd / ".ssh/known_hosts"
    known.write_text(f"127.0.0.1 {(sshd.folder / 'host.pub').read_text()}")  # another port's
    assert "has no key in" in empty.fails("host", "add", "far", address)
    known.write_text(f"@revoked * {(sshd.folder / 'host.pub').read_text()}{sshd.known_line()}")
    assert "revoked" in empty.fails("host", "add", "far", address)
    known.write_text(sshd.known_line())
    empty.run("ssh-keygen", "-H", "-f", known)
    known.write_text("other sk-ssh-ed25519@openssh.com AAAA\n" + known.read_text())
    assert "cannot open Incus's socket /none" in empty.fails(
        "host", "add", "far", f"ssh://127.0.0.1:{sshd.relay.port}/none")
    empty("host", "add", "far", address)
    logins = (sshd.folder / "log").read_text().count("Accepted")
    sshd.new_host_key()
    sshd.relay.cut()
    sshd.relay.mend()
    wait_until(lambda: "not the one in known_hosts" in (hosts(empty)["far"]["problem"] or ""))
    assert (sshd.folder / "log").read_text().count("Accepted") == logins


def test_ssh_follows_the_users_config_and_agent_and_names_what_it_cannot_do(empty, incus, sshd):
    keys = empty.cwd / ".ssh"
    for key in make_key(keys / "old", "rsa"), make_key(keys / "locked", passphrase="made-up"):
        sshd.let_in(key)
    (keys / "known_hosts").write_text(sshd.known_line())
    (keys / "config").write_text(
        f"Include more\nHost big\n  HostName 127.0.0.1\n  Port={sshd.relay.port}\n  User root\n"
        "  IdentityFile ~/.ssh/locked\nHost behind\n  ProxyJump big\nHost *\n  User nobody\n")
    (keys / "more").write_text("")
    address = f"ssh://big{incus.socket}"
    assert "through ProxyJump, which libssh2 cannot" in empty.fails("host", "add", "far",
                                                                    "ssh://behind")
    assert "locked has a passphrase" in empty.fails("host", "add", "far", address)
    (keys / "more").write_text("Host b?g\n  IdentityFile %d/.ssh/old\n")
    rsa = empty("host", "add", "rsa", address, status=None)
    assert rsa.returncode == 0 or "old is an RSA key, which libssh2 1.10" in rsa.stderr
    (keys / "more").write_text("")

    agent = subprocess.Popen(["ssh-agent", "-D", "-a", keys / "agent"], stdout=subprocess.DEVNULL)
    empty.afterwards += [agent.kill, agent.wait]
    wait_until((keys / "agent").exists)
    env = {"SSH_AUTH_SOCK": str(keys / "agent")}
    empty.run("ssh-keygen", "-p", "-P", "made-up", "-N", "", "-f", keys / "locked")
    empty.run("ssh-add", keys / "locked", env=env)
    (keys / "locked").unlink()
    empty("host", "add", "far", address, env=env)
    assert hosts(empty)["far"]["health"] == "online"


def test_init_finds_the_local_incus_and_its_remotes(coppice, incus):
    relay = Relay(incus.dial)
    coppice.afterwards.append(relay.close)
    env = {"INCUS_DIR": str(incus.socket.parent)}
    coppice.run("incus", "remote", "add", "big", f"127.0.0.1:{relay.port}",
                "--token", incus.token(), "--accept-certificate", env=env)
    said = coppice("init", "--yes", env=env).stderr
    assert "`coppice host add incus`" in said and "`coppice host add big`" in said
    assert "images" not in said and list(hosts(coppice)) == ["local"]
    coppice("host", "add", "big")
    terminal = coppice.terminal("init", env=env)
    assert "big" not in terminal.wait("Add it as the host incus?")
    terminal.run("y")
    terminal.wait("Added incus")
    assert {host["health"] for host in hosts(coppice).values()} == {"online"}
    assert list(hosts(coppice)) == ["local", "big", "incus"]


def test_changes_made_with_the_incus_command_show_and_all_else_is_left_alone(far, incus):
    (far.cwd / "notes").mkdir()
    (far.cwd / "notes/todo").write_text("one\n")
    (far.config / "config.yaml").write_text("default-host: far\n")
    far("branch", "box", "--inbox", far.cwd / "notes", "--pids", "500")
    name = far.branches()["box"]["instance"]

    def outside(*args):
        return incus(*args, "--project", "coppice")
    assert "Coppice: box" in outside("list", name, "-c", "d", "-f", "csv")
    outside("pause", name)
    await_status(far, "box", "paused")
    outside("stop", "--force", name)
    await_status(far, "box", "stopped")
    outside("config", "set", name, "user.note=mine")
    far("cp", "box:/etc/hostname", far.cwd / "name")  # which starts it bare for a moment
    outside("start", name)
    await_status(far, "box", "running")
    assert far.sh("box", "hostname; systemctl is-active multi-user.target") == "box\nactive\n"
    wait_until(lambda: far.sh("box", "cat inbox/todo", status=None) == "one\n")
    far.sh("box", "touch inbox/new", root=True, status=1)
    assert outside("config", "get", name, "user.note") == "mine\n"
    assert outside("config", "get", name, "limits.processes") == "500\n"

    outside("copy", name, f"{name}-backup")
    outside("create", "--empty", f"{name}-0123456789ab", "-s", "pool")  # named like ours, unmarked
    outside("delete", "--force", name)
    await_status(far, "box", "missing")
    assert "deleted or renamed" in far.fails("exec", "box", "--", "true")
    assert "still has branches: box" in far.fails("host", "remove", "far")
    far("destroy", "box", "--force")
    prefix = name.rpartition("-")[0]
    far("host", "remove", "far")
    assert [one for one in sorted(incus.instances()) if one.startswith(prefix)] == [
        f"{name}-0123456789ab", f"{name}-backup"]


def test_no_git_configuration_is_sent_with_a_host_folder(far):
    project = far.checkout()
    (project / ".git/config.worktree").write_text("made-up")
    assert "no branch may see" in far.fails("branch", "box", "--host", "far", "--inbox",
                                            project / ".git")
    far("branch", "box", "--host", "far", "--inbox", project)
    assert far.sh("box", "cd inbox/.git; ls -d HEAD config* || :") == "HEAD\n"


def test_an_open_branch_gets_an_address_and_reaches_neither_its_sibling_nor_the_api(far, incus):
    far("branch", "box", "--host", "far", "--open", "--count", "2")
    other = wait_until(lambda: far.branches()["box-2"]["ipv4"])
    assert other.startswith("192.0.2.")
    assert far.sh("box", "cat /etc/resolv.conf") == "nameserver 192.0.2.1\n"
    far.sh("box", "ping -c1 192.0.2.1; test ! -e /dev/incus/sock")
    far.sh("box", f"ping -c1 -W1 {other}", status=1)
    assert int(far.sh("box", "cat /proc/self/uid_map").split()[1]) >= 65536


def test_usage_takes_one_request_a_tick_and_a_conflicting_change_is_kept(coppice, incus, spy):
    coppice("host", "add", "far", f"unix:{spy.server_address}")
    lend_template(incus.lender, coppice, incus)
    coppice("branch", "box", "--host", "far", "--count", "2")
    wait_until(lambda: all(one["memory"] and one["cpu"] is not None
                           for one in coppice.branches().values()))
    coppice.terminal()
    spy.requests.clear()
    wait_until(lambda: len(spy.requests) >= 3)
    assert {target for _, target, _ in spy.requests[1:3]} == {
        "/1.0/instances?recursion=2&project=coppice"}

    name = coppice.branches()["box"]["instance"]
    coppice("stop", "box", "--force")

    def interfere(method, target, body):
        if method == "PUT" and "config" in body:
            spy.on_request = lambda *request: None
            incus("config", "set", name, "user.note=mine", "--project", "coppice")
    spy.on_request = interfere
    coppice("rename", "box", "renamed")
    coppice("start", "renamed")
    found = incus.instances()[name]
    assert (found["description"], found["config"]["user.note"]) == ("Coppice: renamed", "mine")


def test_a_host_says_why_it_runs_no_vm_or_has_another_cpu(coppice, spy):
    coppice("host", "add", "far", f"unix:{spy.server_address}")

    def alter(**fields):
        def change(target, answer):
            if target.partition("?")[0] == "/1.0":
                answer["metadata"]["environment"].update(fields)
        spy.on_answer = change
    alter(driver="lxc")
    coppice("host", "add", "far", "--replace")
    assert "far cannot run a virtual machine: " in coppice.fails("branch", "b", "--vm",
                                                                 "--host", "far")
    alter(architectures=["s390x"], kernel_architecture="s390x")
    assert "its CPU is s390x" in coppice.fails("host", "add", "big", f"unix:{spy.server_address}")


def test_a_vms_requests_follow_incuss_own_specification(coppice, incus, spy):
    """No VM can boot here. The spy makes a container of each, so that all else runs for real."""
    source = image_of(incus)

    def as_container(method, target, body):
        if body and body.get("type") == "virtual-machine":
            body["type"] = "container"
            body["config"]["security.nesting"] = "true"
            if body["source"].get("mode") == "pull":
                body["source"] = {"type": "copy", "source": source}
        if body and "devices" in body:
            body["devices"]["root"].pop("size", None)

    def as_vm(target, answer):
        found = answer.get("metadata")
        for one in found if isinstance(found, list) else [found]:
            if isinstance(one, dict) and one.get("type") == "container":
                one["type"] = "virtual-machine"
        if target.partition("?")[0] == "/1.0":
            found["environment"]["driver"] = "lxc | qemu"
    spy.on_request, spy.on_answer = as_container, as_vm
    coppice("host", "add", "far", f"unix:{spy.server_address}")
    coppice("branch", "box", "--host", "far", "--vm", "--cpu", "1.5", "--memory", "1G")
    assert coppice.branches()["box"]["runtime"] == "virtual-machine"
    assert coppice.sh("box", "hostname") == "box\n"
    assert not coppice.json("templates", "list", "--host", "far")[0]["built"]

    made = [body for method, target, body in spy.requests if target.startswith("/1.0/instances?")
            and method == "POST"]
    assert {body["type"] for body in made} == {"virtual-machine"}
    assert {key: made[0]["source"][key] for key in ("type", "mode", "protocol", "alias")} == {
        "type": "image", "mode": "pull", "protocol": "simplestreams", "alias": "debian/13"}
    assert [made[-1]["config"][f"limits.{key}"] for key in ("cpu", "memory")] == ["2", "1024MiB"]
    groups = incus.query("/1.0/metadata/configuration")["configs"]["instance"].values()
    specified = {name: entry for group in groups for key in group["keys"]
                 for name, entry in key.items()}
    for key in {key for body in made for key in body["config"] if not key.startswith("user.")}:
        assert specified[key].get("condition", "virtual machine") == "virtual machine", key


def test_an_ordinary_user_works_in_a_restricted_project(coppice, incus):
    incus("project", "create", "fenced", "-c", "restricted=true",
          "-c", "restricted.containers.nesting=allow")
    incus("profile", "device", "add", "default", "root", "disk", "path=/", "pool=pool",
          "--project", "fenced")
    relay = Relay(incus.dial)
    user = pwd.getpwnam("nobody")
    home = coppice.folder / "nobody"
    home.mkdir()
    os.chown(home, user.pw_uid, user.pw_gid)
    coppice.folder.chmod(0o711)
    coppice.run("install", PROGRAM, home / "program")
    coppice.run("install", *LIBEXEC, home)

    def as_user(*args, **options):
        return coppice.run("setpriv", "--reuid", user.pw_uid, "--regid", user.pw_gid,
                           "--clear-groups", home / "program", *args, cwd=home,
                           env={"HOME": str(home), "COPPICE_HOME": str(home / "c")}, **options)
    coppice.afterwards += [lambda: as_user("server", "stop"), relay.close]
    added = as_user("host", "add", "far", f"https://127.0.0.1:{relay.port}", "--token",
                    incus.token("--restricted", "--projects", "fenced"))
    assert "project fenced" in added.stderr
    coppice.run("cp", "-a", incus.lender.data / "hosts/far/templates", home / "c/data/hosts/far")
    coppice.run("chown", "-R", f"{user.pw_uid}", home)
    owner = json.loads((home / "c/data/hosts/far/host.json").read_text())["owner"]
    image = made_by(incus.lender, incus)[0]
    incus("copy", image_of(incus), f"coppice-{owner}-{image}", "--project", "coppice",
          "--target-project", "fenced", "--config", f"user.coppice.owner={owner}")
    wait_until(lambda: "far" in json.loads(
        as_user("templates", "show", "tpl-minimal", "--format", "json").stdout)["hosts"])
    as_user("branch", "box", "--host", "far")
    assert as_user("exec", "box", "--", "sudo", "whoami").stdout == "root\n"
    as_user("destroy", "box", "--yes")
    as_user("host", "remove", "far")
    incus("project", "delete", "fenced")


@pytest.mark.full
def test_debian_and_a_wrapped_image_with_no_init_build_there(coppice, incus, base_system):
    add_host(coppice, incus, "ssh")
    coppice("branch", "usual", "--host", "far")
    assert coppice.sh("usual", "systemctl is-system-running") == "running\n"

    root = coppice.folder / "image/rootfs"
    root.mkdir(parents=True)
    coppice.run("tar", "-xf", base_system, "--numeric-owner", "-C", root)
    coppice.run("dpkg", "--root", root, "--force-depends,remove-protected", "--purge",
                "systemd-sysv", env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    (root.parent / "metadata.yaml").write_text("architecture: x86_64\n")
    coppice.run("tar", "-cf", "../image.tar", "metadata.yaml", "rootfs", cwd=root.parent)
    template(coppice, "wrapped", parent=None, image=str(coppice.folder / "image.tar"))
    coppice("branch", "box", "--from", "wrapped", "--host", "far")
    assert coppice.sh("box", "systemctl is-system-running") == "running\n"
    assert len({coppice.sh(name, "cat /etc/machine-id") for name in ("box", "usual")}) == 2
    coppice("stop", "usual")
    incus("publish", coppice.branches()["usual"]["instance"], "--project", "coppice",
          "--compression", "none", "--alias", "backup")
    coppice("destroy", "box", "usual", "--force")
    coppice("host", "remove", "far")
    incus("image", "delete", "backup", "--project", "coppice")  # which is still there


@pytest.mark.full
def test_the_trash_knows_a_size_where_incus_has_quotas(far):
    far("branch", "box", "--host", "far", "--disk", "1G")
    far.sh("box", "head -c 20M /dev/urandom >big; sync")
    far("destroy", "box")
    [row] = far.json("list", "--saved")
    assert row["host"] == "far" and row["size"] >= 20 << 20
