"""Listed, forwarded and granted ports."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from access_rig import ask, ask_in, free_port, host_server, serve_in
from harness import PATIENCE, wait_until


def rows(coppice, branch="a"):
    return {row["port"]: row for row in coppice.json("port", "list", branch)}


def forward(coppice, *args):
    address, _, port = coppice("port", "forward", *args).stdout.partition(":")
    assert address == "127.0.0.1"
    return int(port)


@pytest.mark.both_users
def test_ports_are_listed_and_only_those_asked_for_are_forwarded(coppice):
    coppice("branch", "a")
    port = free_port()
    for number, address in (port, "127.0.0.1"), (7006, "::1"), (7007, "127.0.1.1"):
        serve_in(coppice, "a", number, address)
    assert rows(coppice).keys() == {port, 7006, 7007}
    assert rows(coppice)[port] == {
        "branch": "a", "port": port, "kind": "private", "listening": True, "address": "127.0.0.1",
        "program": "shouter", "host_port": None, "problem": None}
    assert coppice("port").stdout == coppice("port", "a").stdout
    assert ask(port) is None

    assert forward(coppice, "a", port) == port == forward(coppice, "a", port)
    bound = coppice.run("ss", "-Hltn", f"sport = :{port}").stdout.splitlines()
    assert [line.split()[3] for line in bound] == [f"127.0.0.1:{port}"]
    data = os.urandom(8 << 20).hex().encode()
    assert ask(port, data) == data.upper()
    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(lambda n: ask(port, b"n%d" % n), range(60))) == [
            b"N%d" % n for n in range(60)]
    for other in 7006, 7007:
        assert ask(forward(coppice, "a", other, free_port())) == b"PING"

    with socket.create_connection(("127.0.0.1", port), PATIENCE) as download:
        download.sendall(b"*")
        download.shutdown(socket.SHUT_WR)
        assert download.recv(1) == b"y"
        assert ask(port) == b"PING", "a reader that stalls holds up no other"
    wait_until(lambda: not coppice.sh("a", "pgrep -f 'port [c]onnect' || :"),
               "the abandoned download to end")

    with socket.create_connection(("127.0.0.1", port), PATIENCE) as held:
        wait_until(lambda: coppice.sh("a", "pgrep -f 'port [c]onnect' || :"))
        coppice("port", "close", "a", port)
        with pytest.raises(ConnectionResetError):
            held.recv(1)
    assert ask(port) is None


def test_a_grant_opens_one_host_port_to_one_branch(coppice):
    coppice("branch", "a", "--airgap")
    with host_server() as granted, host_server() as other:
        assert ask_in(coppice, "a", granted) == ""
        coppice("port", "grant", "a", granted)
        coppice("branch", "copy", "--from", "a")
        text = os.urandom(2 << 20).hex()
        assert ask_in(coppice, "a", granted, text) == text[::-1]
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda n: ask_in(coppice, "a", granted, f"{n}."), range(8))) == [
                f".{n}" for n in range(8)]
        assert ask_in(coppice, "a", other) == ""
        assert coppice.branches()["a"]["ports"] == [
            {"kind": "grant", "port": granted, "host_port": granted, "problem": None}]

        coppice("server", "stop")
        wait_until(lambda: ask_in(coppice, "a", granted) == "gnip", "the grant to come back")
        assert ask_in(coppice, "copy", granted) == "" and not rows(coppice, "copy")

        # The listener is in the guest's hands; where it leads is not.
        coppice.sh("a", "kill $(pgrep -f 'port [l]isten')", root=True)
        wait_until(lambda: ask_in(coppice, "a", granted) == "gnip", "the listener to come back")
        coppice("port", "revoke", "a", granted)
        assert ask_in(coppice, "a", granted) == ""
    coppice("port", "grant", "a", other, 80)
    assert ask_in(coppice, "a", 80) == "", "nothing listens on the host any more"
    assert rows(coppice)[80]["problem"] is None


def test_forwards_follow_the_branch_and_the_server(coppice):
    coppice("branch", "a", "--no-start")
    port = free_port()
    assert "opens when it starts" in coppice("port", "forward", "a", 7000, port).stderr
    with socket.create_server(("127.0.0.1", port)):
        coppice("start", "a")
        assert "Address already in use" in rows(coppice)[7000]["problem"]
    serve_in(coppice, "a", 7000)
    wait_until(lambda: ask(port) == b"PING", "the port to be taken once it is free")
    coppice("server", "stop")
    assert ask(port) is None
    assert coppice.branches()["a"]["ports"][0]["host_port"] == port
    wait_until(lambda: ask(port) == b"PING", "the next server to forward")
    coppice("destroy", "a", "--yes")
    socket.create_server(("127.0.0.1", port)).close()


def test_mistakes_with_ports_are_named_and_change_nothing(coppice):
    coppice("branch", "a")
    serve_in(coppice, "a", 7000)
    for word in "0", "65536", "http", "80x":
        assert "from 1 to 65535" in coppice.fails("port", "forward", "a", word, status=2)
    assert 'no branch named "b"' in coppice.fails("port", "grant", "b", 80)
    assert "is not forwarded" in coppice.fails("port", "close", "a", 7000)
    assert "is not granted" in coppice.fails("port", "revoke", "a", 7000)
    with host_server() as busy:
        assert "already in use" in coppice.fails("port", "forward", "a", 7000, busy)
        assert "shouter already listens" in coppice.fails("port", "grant", "a", busy, 7000)
        assert [row["kind"] for row in rows(coppice).values()] == ["private"]
        assert forward(coppice, "a", busy) != busy
        assert "port close" in coppice.fails("port", "grant", "a", busy)
    granted = free_port()
    coppice("port", "grant", "a", granted, 7001)
    assert "port revoke" in coppice.fails("port", "forward", "a", 7001)
    assert forward(coppice, "a", granted) != granted


def test_a_helper_from_before_the_upgrade_gets_a_newer_one_beside_it(coppice):
    coppice("branch", "a")
    serve_in(coppice, "a", 7000)
    coppice.sh("a", r"""printf '#!/bin/sh\nexit 2\n' >/tmp/old; chmod +x /tmp/old
        mount --bind /tmp/old /run/coppice/helper""", root=True)
    assert ask(forward(coppice, "a", 7000, free_port())) == b"PING"


def test_a_listener_that_floods_the_host_is_dropped(coppice):
    coppice("branch", "a")
    coppice.sh("a", r"""cd /run/coppice; printf '%s\n' '#!/bin/sh' \
        '[ $2 = list ] && exec printf "0 x\n70000 x\n9 ::1 \033]0;title\a\n"' \
        'printf L; exec yes +' >helper.newer; chmod +x helper.newer""", root=True)
    with host_server() as port:
        coppice("port", "grant", "a", port)
        wait_until(lambda: "misbehaved" in (rows(coppice)[port]["problem"] or ""))
        assert rows(coppice).keys() == {9, port} and "\033" not in rows(coppice)[9]["program"]


@pytest.mark.full
def test_a_branch_that_never_answers_is_named_and_can_still_lose_its_grant(coppice):
    coppice("branch", "a")
    coppice("port", "grant", "a", free_port(), 7000)
    granted = rows(coppice)[7000]["host_port"]
    coppice.sh("a", r"""cd /run/coppice; printf '#!/bin/sh\nexec sleep 1000\n' >helper.newer
        chmod +x helper.newer""", root=True)
    assert "a does not say what it listens on" in coppice.fails("port", "list")
    coppice("port", "revoke", "a", granted)
    assert coppice.branches()["a"]["ports"] == []


def test_the_dashboard_forwards_with_one_key_and_shows_grants(coppice):
    coppice("branch", "a")
    port = free_port()
    terminal = coppice.terminal()
    terminal.wait("running")
    terminal.keys("L")
    terminal.wait("Ports of a", "Nothing listens")
    serve_in(coppice, "a", port)
    terminal.wait("shouter", "not forwarded")
    terminal.keys("Enter")
    terminal.wait(f"forwarded to 127.0.0.1:{port}")
    assert ask(port) == b"PING"
    with host_server() as granted:
        terminal.keys("H")
        terminal.wait("HOST-PORT")
        terminal.run(f"{granted} 11434")
        terminal.wait(f"it reaches port {granted} of the host")
        assert ask_in(coppice, "a", 11434) == "gnip"
        terminal.keys("q")
        terminal.wait("host-port", f"reaches host:{granted}", f"serves :{port}")
        terminal.keys("L")
        terminal.wait("▸ 11434")
        terminal.keys("x")
        terminal.wait("shouter", gone="11434")
        assert ask_in(coppice, "a", 11434) == ""
