"""What starting and idling cost, as far as that can be counted. tests/bench times it."""

import json
import platform
import resource
import socket
from pathlib import Path

from harness import PROGRAM, wait_until


def await_ticks(coppice, count):
    """The server sends dashboards its figures once a second."""
    until = coppice.json("server", "status")["uptime"] + count
    wait_until(lambda: coppice.json("server", "status")["uptime"] > until)


def test_a_dashboard_on_which_nothing_changes_writes_nothing(coppice):
    terminal = coppice.terminal()
    terminal.wait("tpl-minimal")
    await_ticks(coppice, 0)
    written = terminal.record()
    await_ticks(coppice, 1)
    assert written() == b""
    coppice("branch", "box", "--no-start")
    wait_until(lambda: b"box" in written(), "a change to be written")


def test_a_subscriber_can_start_with_little_history_and_get_the_rest(coppice):
    box = coppice.json("branch", "box", "--no-start")["id"]
    await_ticks(coppice, 2)
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(coppice.json("server", "status")["socket"])
        lines = control.makefile("rw")

        def samples(op, **args):
            print(json.dumps({"v": 1, "id": op, "op": op, "args": args}), file=lines, flush=True)
            answer = next(item for item in map(json.loads, lines) if item.get("id") == op)
            return len(answer["result"]["usage"][box])
        assert samples("subscribe", samples=1) == 1 < samples("usage", id=box)
        assert samples("usage", samples=2) == 2


def test_a_server_without_descriptors_sleeps_and_serves_when_it_has_some_again(coppice):
    coppice("list")
    status = coppice.json("server", "status")
    figures = Path(f"/proc/{status['pid']}/status")

    def naps():
        return int(figures.read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])
    limits = resource.prlimit(status["pid"], resource.RLIMIT_NOFILE)
    resource.prlimit(status["pid"], resource.RLIMIT_NOFILE, (3, limits[1]))
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(status["socket"])
        control.sendall(b'{"v": 1, "id": 1, "op": "server.status"}\n')
        before = naps()
        try:
            wait_until(lambda: naps() > before + 3, "the server to sleep")
        finally:
            resource.prlimit(status["pid"], resource.RLIMIT_NOFILE, limits)
        assert json.loads(control.makefile().readline())["result"]["pid"] == status["pid"]


def test_a_command_loads_no_library_that_only_the_server_needs(empty):
    loaded = empty.run("ldd", PROGRAM).stdout
    assert "libuv" in loaded
    for library in ("libcurl", "libssh2", *(("libcrypto", "libssl", "libarchive", "liblxc")
                                            if platform.machine() == "x86_64" else ())):
        assert library not in loaded


def test_exec_can_do_without_the_login_shell(coppice):
    coppice("branch", "box", "--airgap")
    coppice.sh("box", "echo export FROM_PROFILE=yes >>~/.profile")
    assert coppice("exec", "box", "printenv", "FROM_PROFILE").stdout == "yes\n"
    assert not coppice.fails("exec", "box", "--no-login", "printenv", "FROM_PROFILE")
