"""ssh, scp, sftp, rsync and editors, with the real OpenSSH on both sides."""

import os
import re
import shlex
import subprocess

import pytest

from access_rig import ask, ask_in, check_access, free_port, host_server, serve_in, ssh_settings
from harness import Coppice, Terminal, wait_until
from test_upgrade import release  # noqa: F401 (a fixture)


@pytest.mark.both_users
def test_openssh_works_in_an_airgap_from_the_first_start(coppice):
    coppice("branch", "a", "--airgap", "--no-start", cwd=coppice.checkout())
    settings = ssh_settings(coppice)
    done = coppice.run("ssh", *settings, "a.coppice", "hostname; cat; echo no >&2; exit 7",
                       input="in\n", status=7)
    assert (done.stdout, done.stderr) == ("a\nin\n", "no\n")
    assert not coppice.json("port", "list"), "no sshd listens"
    assert coppice.sh("a", "find /etc/ssh -name 'ssh_host*'") == ""

    data = os.urandom(3 << 20)
    (coppice.cwd / "tree").mkdir()
    (coppice.cwd / "tree/data").write_bytes(data)
    coppice.run("scp", *settings, "tree/data", "a.coppice:by-sftp")
    coppice.run("scp", "-O", *settings, "a.coppice:by-sftp", "by-scp")
    coppice.run("sftp", *settings, "-b", "-", "a.coppice", input="get by-sftp got\n")
    shell = shlex.join(["ssh", *map(str, settings)])
    coppice.run("rsync", "-a", "-e", shell, "tree/", "a.coppice:tree/")
    coppice.run("rsync", "-a", "-e", shell, "a.coppice:tree/", "back/")
    for name in "by-scp", "got", "back/data":
        assert (coppice.cwd / name).read_bytes() == data

    serve_in(coppice, "a", 7000)
    local = free_port()
    with host_server() as served, subprocess.Popen(
            ["ssh", *settings, "-L", f"{local}:localhost:7000", "-R", f"7100:127.0.0.1:{served}",
             "a.coppice", "echo up; cat"], env=coppice.env, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE) as ssh:
        assert ssh.stdout.readline() == b"up\n"
        assert ask(local) == b"PING"
        assert ask_in(coppice, "a", 7100) == "gnip"
    wait_until(lambda: not coppice.sh("a", "pgrep sshd || :"), "sshd to end")

    terminal = Terminal(coppice, ["ssh", *settings, "a.coppice"])
    coppice.terminals.append(terminal)
    terminal.wait("agentuser@a")
    terminal.run("stty size; sudo id -un; exit")
    terminal.wait("24 80", "root", "[ended 0]")


@pytest.mark.parametrize("mode", [[], pytest.param(["--proxy-only"], marks=pytest.mark.full),
                                  ["--open"]], ids=str)
def test_ssh_and_ports_work_in_every_network_mode(coppice, mode):
    coppice("branch", "a", *mode)
    check_access(coppice, "a")


@pytest.mark.elsewhere
@pytest.mark.parametrize("place", [
    pytest.param("socket", marks=pytest.mark.needs_root),
    *(pytest.param(way, marks=[pytest.mark.needs_root, pytest.mark.full])
      for way in ("https", "ssh")),
    pytest.param("qemu", marks=pytest.mark.full)])
def test_ssh_and_ports_work_on_every_engine(coppice, place):
    coppice("branch", "a", "--airgap")
    check_access(coppice, "a")
    hosts = coppice("__complete", "--", "branch", "b", "--host", "").stdout.split()
    assert hosts == ["local"] + ["far"] * (place != "qemu")


@pytest.mark.full
def test_what_the_first_release_made_gets_ports_and_is_told_how_to_get_ssh(release, empty):  # noqa
    empty.run(release, "branch", "a")
    empty("server", "stop")
    settings = ssh_settings(empty)
    told = empty.run("ssh", *settings, "a.coppice", status=255).stderr
    for_branch, for_template = re.findall(r": (coppice [^\r\n]+)", told)
    empty.run(*for_branch.split())
    check_access(empty, "a")
    empty.run(*for_template.split())
    empty("branch", "b", "--airgap")
    check_access(empty, "b")


def test_a_command_gets_the_login_environment_without_its_noise(coppice):
    coppice("branch", "a")
    coppice("exec", "a", "--root", "--", "tee", "/etc/profile.d/noisy.sh",
            input="""echo hello; read -r _; export ODD='a "b" \\ #c $d' PATH=/extra:$PATH\n""")
    show = "printenv ODD PATH SSL_CERT_FILE; env | grep -c COPPICE_.*_KEY"
    assert coppice.run("ssh", *ssh_settings(coppice), "a.coppice", show, status=1).stdout == (
        coppice.sh("a", show, status=1).removeprefix("hello\n"))


def test_keys_are_ours_and_pinned_and_the_users_agent_stays_out(coppice):
    config = coppice.cwd / ".ssh/config"
    config.parent.mkdir()
    config.write_text("Host *\n ForwardAgent yes\n ForwardX11 yes\n StrictHostKeyChecking no\n")
    settings = ssh_settings(coppice)
    coppice("branch", "One")
    coppice("branch", "two", "--from", "One")

    def key_of(name):
        done = coppice.run("ssh", "-v", *settings, f"{name}.coppice", "true")
        assert "is known and matches" in done.stderr
        return done.stderr.partition("Server host key: ")[2].split()[1]

    first = key_of("One")
    assert key_of("one") == first != key_of("two")
    coppice("rename", "One", "three")
    assert key_of("three") == first
    coppice("destroy", "three", "--yes")
    coppice("branch", "three")
    assert key_of("three") != first

    for asked in [], ["-A"]:
        assert coppice.run("ssh-agent", "ssh", *asked, *settings, "two.coppice",
                           "echo ${SSH_AUTH_SOCK:-none}").stdout == "none\n"
    effective = coppice.run("ssh", "-G", *settings, "two.coppice").stdout.splitlines()
    assert {"forwardagent no", "forwardx11 no", "identityagent none"} <= set(effective)
    assert "forwardagent yes" in coppice.run("ssh", "-G", *settings, "other.test").stdout

    coppice.sh("two", """ssh-keygen -qt ed25519 -N '' -f /tmp/other; chown agentuser /tmp/other
        mv /usr/sbin/sshd /usr/sbin/sshd.real; printf '%s\\n' '#!/bin/sh' \\
            'exec /usr/sbin/sshd.real -i -f /dev/null -h /tmp/other' >/usr/sbin/sshd
        chmod +x /usr/sbin/sshd""", root=True)
    assert "Host key verification failed" in coppice.run(
        "ssh", *settings, "two.coppice", "true", status=255).stderr
    assert 'no branch named "tow"' in coppice.run(
        "ssh", *settings, "tow.coppice", "true", status=255).stderr
    assert "proxycommand" not in coppice.run("ssh", "-G", *settings, "--", "a'b.coppice",
                                             status=None).stdout


def test_the_settings_survive_odd_paths_and_an_empty_environment(base, empty):
    odd = Coppice(empty.folder / "it's 100% \"odd\" [x]")
    odd.borrow_templates(base)
    try:
        odd("branch", "a")
        (odd.cwd / "printed").write_text(odd("ssh-config").stdout)
        for settings in ["-F", "printed"], ssh_settings(odd):
            assert odd.run("env", "-i", "ssh", *settings, "a.coppice", "hostname").stdout == "a\n"
    finally:
        odd.stop()


def test_init_offers_the_line_and_the_users_file_is_otherwise_kept(coppice):
    config, real = coppice.cwd / ".ssh/config", coppice.cwd / "dotfiles"
    config.parent.mkdir()
    config.symlink_to(real)
    real.write_text("User me\nHost x\n  Port 2")
    real.chmod(0o640)
    assert "ssh-config --install" in coppice("init", "--yes").stderr
    for answer, lines in ("n", 3), ("y", 4):
        terminal = coppice.terminal("init")
        terminal.wait("Include", "Add it? [y/N]")
        terminal.run(answer)
        terminal.wait("[ended 0]")
        assert len(real.read_text().splitlines()) == lines
    coppice("ssh-config", "--install")
    assert real.read_text() == f'Include "{coppice.data}/ssh/config"\nUser me\nHost x\n  Port 2'
    assert config.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "user me" in coppice.run("ssh", "-G", "-F", config, "x").stdout
    assert "Add it" not in coppice.terminal("init").wait("[ended 0]")
    coppice("ssh-config", "--uninstall")
    assert real.read_text() == "User me\nHost x\n  Port 2"
    if os.getuid():
        real.chmod(0o440)
        assert "add this line yourself: Include" in coppice.fails("ssh-config", "--install")


def test_a_branch_without_sshd_says_how_to_add_one(coppice):
    coppice("branch", "a")
    coppice.sh("a", "rm /usr/sbin/sshd", root=True)
    coppice("branch", "closed", "--from", "a", "--airgap")
    settings = ssh_settings(coppice)
    told = coppice.run("ssh", *settings, "a.coppice", status=255).stderr
    assert "a has no SSH server" in told and "coppice ssh-proxy a --install" in told
    told = coppice.run("ssh", *settings, "closed.coppice", status=255).stderr
    assert "--install" not in told and "coppice build tpl-minimal --with-parents" in told


@pytest.mark.full
def test_sshd_can_be_added_to_a_branch_and_can_still_be_a_service(coppice):
    coppice("branch", "a")
    coppice.sh("a", "dpkg --purge openssh-server openssh-sftp-server rsync; rm /etc/ssh/unasked",
               root=True)
    coppice("ssh-proxy", "a", "--install")
    assert coppice.run("ssh", *ssh_settings(coppice), "a.coppice", "rsync -V").stdout
    assert not coppice.json("port", "list")
    coppice.sh("a", "systemctl start ssh", root=True)
    assert [row["port"] for row in coppice.json("port", "list")] == [22]


def pretend(coppice, *programs):
    """Stand-ins for desktop programs. Returns their PATH, and a function for the next command."""
    folder, log = coppice.folder / "bin", coppice.folder / "launched"
    folder.mkdir()
    for program in programs:
        (folder / program).write_text(
            f'#!/bin/sh\necho {program} "$@" >{log}.new; mv {log}.new {log}')
        (folder / program).chmod(0o755)
    (folder / "xdg-mime").write_text(
        "#!/bin/sh\ncase $3 in *gateway) echo gateway.desktop; esac\n")
    (folder / "xdg-mime").chmod(0o755)

    def launched():
        wait_until(log.exists, "an editor to start")
        command = log.read_text().strip()
        log.unlink()
        return command
    return {"PATH": f"{folder}:{coppice.env['PATH']}"}, launched


def test_editors_open_at_the_repository_after_one_warning(coppice):
    env, launched = pretend(coppice, "code", "zeditor", "xdg-open")
    coppice("branch", "a", "--no-start", cwd=coppice.checkout("my app&"))
    assert "can run code on this host" in coppice.fails("open", "a", env=env)
    assert not (coppice.folder / "launched").exists()
    assert "can run code on this host" in coppice("open", "a", "--yes", env=env).stderr
    path = "/home/agentuser/my%20app%26"
    assert launched() == f"code --folder-uri vscode-remote://ssh-remote+a.coppice{path}"
    assert coppice.branches()["a"]["status"] == "running"
    coppice.run("ssh", "-F", ".ssh/config", "a.coppice", "test -d 'my app&/.git'")

    assert "warning" not in coppice("open", "a", "-e", "zed", "--folder", "src", env=env).stderr
    assert launched() == f"zeditor ssh://a.coppice{path}/src"
    coppice("open", "a", "-e", "gateway", "--folder", "~", "--ide-path", "/opt/idea", env=env)
    assert launched() == (
        "xdg-open jetbrains-gateway://connect#type=ssh&deploy=false&host=a.coppice&port=22"
        "&user=agentuser&projectPath=%2Fhome%2Fagentuser&idePath=%2Fopt%2Fidea")
    assert coppice("open", "a", "-e", "vscode", "--print").stdout == (
        f"vscode://vscode-remote/ssh-remote+a.coppice{path}\n")
    assert "vscode, zed or gateway" in coppice.fails("open", "a", "-e", "vi", status=2)
    (coppice.folder / "bin/zeditor").unlink()
    assert "Zed is not on PATH" in coppice.fails("open", "a", "-e", "zed",
                                                 env={"PATH": str(coppice.folder / "bin")})


def test_the_dashboard_warns_once_and_opens_an_editor(coppice):
    env, launched = pretend(coppice, "zeditor")
    coppice("branch", "a")
    terminal = coppice.terminal(env=env)
    terminal.wait("running")
    for answers in ["n"], ["y", "y"], []:
        terminal.keys("e")
        terminal.wait("Open a in", "JetBrains Gateway")
        terminal.type("zed\r")
        for answer, question in zip(answers, ["This leaves the sandbox", "Set up ssh"]):
            terminal.wait(question)
            terminal.keys(answer)
            terminal.wait(gone=question)
        if "n" not in answers:
            assert launched() == "zeditor ssh://a.coppice/home/agentuser"
