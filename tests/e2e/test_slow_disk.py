"""The server's loop carries keystrokes, so it must never wait for the disk."""

import pytest

from harness import TOP, wait_until


@pytest.fixture
def gate(coppice):
    """While this file exists, no sync of the server's returns."""
    library, gate = coppice.folder / "slow_disk.so", coppice.folder / "gate"
    coppice.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, "tests/e2e/slow_disk.c",
                cwd=TOP)
    coppice("server", "stop")
    coppice("list", env={"LD_PRELOAD": str(library), "SLOW_DISK": str(gate), "ASAN_OPTIONS":
                         coppice.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"})
    yield gate
    gate.unlink(missing_ok=True)


def test_typing_goes_on_while_a_record_waits_for_the_disk(coppice, gate):
    coppice("branch", "box", "--airgap")
    pane = coppice("pane", "new", "box").stdout.strip()
    gate.touch()
    renaming = coppice.spawn("rename", "box", "crate")
    wait_until(lambda: list(coppice.data.glob("branches/*.draft-*")), "the new record")
    coppice("pane", "send", pane, "echo $((6 * 7))\n")
    wait_until(lambda: "42" in coppice("pane", "capture", pane).stdout, "the shell's answer")
    assert renaming.poll() is None
    gate.unlink()
    assert renaming.wait() == 0 and list(coppice.branches()) == ["crate"]


def test_no_command_makes_the_loop_sync(coppice, gate):
    log = gate.with_suffix(".log")
    log.unlink(missing_ok=True)  # it had no clients while it started
    checkout = coppice.checkout(files={"large": "x" * (5 << 20)})
    coppice("branch", "box", cwd=checkout)
    coppice("pane", "kill", coppice("pane", "new", "box").stdout.strip())
    coppice.sh("box", "echo one >one; echo two >two")
    for command in ("diff box", "accept box one", "fetch box", "push box", "ssh-config",
                    "net allow box web.example.test", "net deny box a.example.test --template",
                    "checkpoint box early", "rollback box early", "rename box crate", "stop crate",
                    "templates save crate tpl-saved", "branch copy --from crate", "destroy crate",
                    "restore crate", "templates remove tpl-saved --force", "clean --yes"):
        coppice(*command.split(), cwd=checkout)
    assert not log.exists(), log.read_text()
