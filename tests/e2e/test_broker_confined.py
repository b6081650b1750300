"""The running broker is confined, and still follows the host's files through its keeper."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from audit import parent_of
from harness import PROGRAM, TOP, is_alive, wait_until
from test_credentials import API, bearer, mock  # noqa: F401 (a fixture)
from test_network import HELLO, branch, curl, internet, logged  # noqa: F401 (a fixture)

WEB = "http://web.example.test/"
OPENSSL_SETTINGS = """openssl_conf = top
[top]
providers = providers
ssl_conf = ssl
[providers]
default = on
legacy = on
[on]
activate = 1
[ssl]
system_default = tls
[tls]
MaxProtocol = TLSv1.2
"""


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def pids(coppice):
    """The broker's and the keeper's."""
    broker = wait_until(lambda: coppice.json("net", "status")["pid"])
    return broker, parent_of(broker)


def restart(coppice, **env):
    coppice("server", "stop")
    coppice("start", "b", env=env)


@pytest.mark.both_users
def test_the_broker_is_filtered_and_only_the_keeper_runs_commands(coppice, mock):  # noqa: F811
    coppice("account", "add", "example", "--command", "echo made-up-by-$PPID")
    restart(coppice, USERS_TOKEN="made-up")
    assert "hello" in curl(coppice, API)
    broker, keeper = pids(coppice)
    assert bearer(mock) == f"made-up-by-{keeper}"
    inner, outer = status(broker), status(keeper)
    assert [inner[key] for key in ("Name", "Seccomp", "NoNewPrivs", "Threads")] == [
        "coppice-broker", "2", "1", "1"]
    assert int(inner["Seccomp_filters"]) == int(outer["Seccomp_filters"]) + 1
    if os.getuid():
        for pid in (broker, keeper):
            with pytest.raises(PermissionError):
                Path(f"/proc/{pid}/environ").read_bytes()
        return
    assert b"USERS_TOKEN" in Path(f"/proc/{keeper}/environ").read_bytes()
    assert b"USERS_TOKEN" not in Path(f"/proc/{broker}/environ").read_bytes()
    logged(coppice, verdict="brokered")
    held = {os.path.realpath(fd) for fd in Path(f"/proc/{broker}/fd").iterdir()}
    assert {path for path in held if not path.startswith("/proc/")} == {
        "/dev/null", *map(str, coppice.home.resolve().glob("state/network/*.log"))}


def test_the_broker_and_the_keeper_end_together_and_come_back(coppice, internet):  # noqa: F811
    def ends(*ending):
        wait_until(lambda: not any(map(is_alive, ending)), "the end of both")

    branch(coppice, internet, "--allow", "web.example.test")
    assert curl(coppice, WEB) == HELLO
    for victim in (0, 1):
        before = pids(coppice)
        os.kill(before[0], signal.SIGSTOP)  # so it cannot end of its own accord
        os.kill(before[victim], signal.SIGKILL)
        ends(*before)
        wait_until(lambda: coppice.json("net", "status")["pid"] not in (None, before[0]))
        assert curl(coppice, WEB) == HELLO
    last = pids(coppice)
    os.kill(last[0], signal.SIGSTOP)
    coppice.kill_server()
    ends(*last)


def test_a_broker_that_cannot_be_confined_lets_nothing_out(coppice, internet):  # noqa: F811
    branch(coppice, internet, "--allow", "web.example.test")
    coppice.run("cc", "-o", "no_filters", TOP / "tests/e2e/no_filters.c", "-lseccomp")
    coppice.kill_server()
    coppice.run("./no_filters", "refuse", PROGRAM, "list")
    assert coppice("exec", "b", "--", "curl", "-sS", WEB, status=None).returncode
    wait_until(lambda: "refuses its seccomp" in (coppice.home / "state/server.log").read_text())
    assert not internet.seen
    coppice("server", "stop")
    assert curl(coppice, WEB) == HELLO


def test_the_systems_authorities_and_openssls_settings_count(coppice, mock):  # noqa: F811
    mock.configure(coppice, extra_ca=None)
    folder, settings = coppice.folder / "certs", coppice.folder / "openssl.cnf"
    folder.mkdir()
    settings.write_text(OPENSSL_SETTINGS)
    restart(coppice, SSL_CERT_DIR=f"/nonexistent:{folder}", OPENSSL_CONF=str(settings))
    assert "self-signed certificate" in curl(coppice, API)
    (folder / "ours.pem").write_text(mock.ca.read_text())
    subprocess.run(["openssl", "rehash", folder], check=True)
    for _ in range(2):
        assert "hello" in curl(coppice, API)
    curl(coppice, "--tlsv1.3", API, status=35)

    damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    (folder / "bundle").write_text(damaged + mock.ca.read_text(), newline="\r\n")
    restart(coppice, SSL_CERT_FILE=str(folder / "bundle"))
    assert "hello" in curl(coppice, "--tlsv1.3", API)


def test_a_full_log_is_turned_over_and_what_it_holds_is_text(coppice, internet):  # noqa: F811
    branch(coppice, internet, "--allow", "web.example.test")
    curl(coppice, WEB + "first")
    entry = logged(coppice, path="/first")
    log = coppice.home / f"state/network/{coppice.branches()['b']['id']}.log"
    with log.open("a") as file:
        print(json.dumps({**entry, "version": 1, "note": "\x1b]0;title\a"}), " " * (2 << 20),
              file=file)
    curl(coppice, WEB + "second")
    logged(coppice, path="/second")
    assert log.stat().st_size < 1000
    logged(coppice, note="^[]0;title^G")
