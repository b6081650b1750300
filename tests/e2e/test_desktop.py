"""The display, sound and KVM in a container, with a real Weston and a real PipeWire."""

import os
import shutil
import socket
import subprocess

import pytest

from harness import PATIENCE, wait_until
from template_rig import template


class Desktop:
    """A user's session: a runtime folder with a compositor, PipeWire, and something private."""

    def __init__(self, coppice):
        self.coppice = coppice
        self.folder = coppice.folder / "runtime"
        self.folder.mkdir(mode=0o700)
        self.env = {"XDG_RUNTIME_DIR": str(self.folder), "WAYLAND_DISPLAY": "wayland-7"}
        self.bus = socket.socket(socket.AF_UNIX)
        self.bus.bind(str(self.folder / "bus"))
        self.programs = {}
        self.start_weston()
        self.start("pipewire-0", "pipewire")

    def start(self, name, *argv):
        self.programs[name] = subprocess.Popen(argv, env={**self.coppice.env, **self.env},
                                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until((self.folder / name).exists, f"{argv[0]} to listen")

    def start_weston(self):
        self.start("wayland-7", "weston", "--backend=headless-backend.so", "--use-pixman",
                   "--no-config", "--idle-time=0", "--socket=wayland-7", "--width=777")

    def stop(self, name):
        self.programs[name].terminate()
        self.programs.pop(name).wait()

    def close(self):
        self.bus.close()
        for name in list(self.programs):
            self.stop(name)


@pytest.fixture
def desktop(coppice):
    coppice("list")  # so that the server has none of the session's variables
    session = Desktop(coppice)
    yield session
    session.close()


@pytest.mark.both_users
def test_a_gui_branch_draws_on_the_display_and_talks_to_pipewire(coppice, desktop):
    warning = coppice("branch", "b", "--gui", env=desktop.env).stderr
    assert "read what you copy" in warning and "microphone" in warning
    assert coppice.branches()["b"]["grants"] == ["display", "sound"]
    assert coppice.sh("b", "ls /run/coppice/display $XDG_RUNTIME_DIR | grep -v :").split() == [
        "pipewire-0", "wayland-0"] * 2
    coppice.sh("b", "apt-get -qq install -y --no-install-recommends wayland-utils pipewire-bin",
               root=True)
    assert "width: 777 px" in coppice.sh("b", "wayland-info")

    # The compositor releases a buffer only once it has read it, from the client's descriptor.
    coppice("cp", shutil.which("weston-simple-shm"), "b:")
    coppice.sh("b", "grep -qm1 'wl_buffer.*release' <(WAYLAND_DEBUG=1 "
                    f"timeout {PATIENCE} ./weston-simple-shm 2>&1)")

    coppice.sh("b", "pw-cli create-node adapter factory.name=support.null-audio-sink "
                    "node.name=from-the-branch object.linger=true")
    assert "from-the-branch" in coppice.run("pw-cli", "ls", "Node", env=desktop.env).stdout

    desktop.stop("wayland-7")
    coppice("exec", "b", "--", "wayland-info", status=None)
    desktop.start_weston()
    assert "width: 777 px" in coppice.sh("b", "wayland-info")
    coppice("restart", "b")
    assert "width: 777 px" in coppice.sh("b", "unset WAYLAND_DISPLAY; wayland-info")


def test_only_a_branch_that_asks_has_the_display(coppice, desktop):
    template(coppice, "tpl-gui", gui=True)
    assert "no Wayland display" in coppice.fails("branch", "b", "--from", "tpl-gui", env={
        "XDG_RUNTIME_DIR": str(coppice.cwd)})
    for name, options in {"asks": ["--from", "tpl-gui"], "plain": [], "copy": ["--from", "asks"],
                          "declines": ["--from", "tpl-gui", "--no-gui"],
                          "cut-off": ["--from", "asks", "--no-gui"]}.items():
        said = coppice("branch", name, "--airgap", *options, env=desktop.env).stderr
        found = coppice.sh(name, 'echo "$WAYLAND_DISPLAY"; find /run -name "wayland*" -type s',
                           root=True).split()
        granted = name in ("asks", "copy")
        assert found == ["/run/coppice/display/wayland-0"] * 2 * granted
        assert ("has your display" in said) == granted == bool(coppice.branches()[name]["grants"])


def test_the_dashboard_shows_each_branchs_posture(coppice, desktop):
    template(coppice, "tpl-keys", accounts={"github": "default", "openai": "default"})
    coppice("account", "add", "github", input="made-up")
    coppice("branch", "plain", "--airgap")
    terminal = coppice.terminal(env=desktop.env)
    terminal.wait(" container · airgap · no logins · no mounts ")
    coppice("branch", "work", "--from", "tpl-keys", "--inbox", coppice.checkout(), "--no-start")
    terminal.keys("n", "shown", "Tab", "Tab", "Tab", "Tab", "Left")
    terminal.wait("use your display")
    terminal.keys("Enter")
    wait_until(lambda: coppice.branches().get("shown", {}).get("ready"))
    terminal.wait("▸ shown", " display sound ", "ACCESS")
    terminal.resize(200, 50)
    terminal.keys("Up")
    terminal.wait(" container · allowlist · logins: github · mounts: ~/inbox ", " logins mounts ",
                  " display sound ")


@pytest.mark.both_users
def test_kvm_reaches_only_a_branch_that_is_given_it(coppice):
    """Or, where the host has none to give, the refusal says what to do."""
    coppice("branch", "plain", "--airgap")
    coppice.sh("plain", "test ! -e /dev/kvm -a ! -e /dev/dri")
    done = coppice("branch", "b", "--kvm", "--airgap", status=None)
    if not os.path.exists("/dev/kvm"):
        assert "KVM is not available" in done.stderr and "b" not in coppice.branches()
    elif os.getuid() and os.stat("/dev/kvm").st_mode & 0o006 != 0o006:
        assert "chmod 666 /dev/kvm" in done.stderr and "b" not in coppice.branches()
    else:
        assert "more of the host's kernel" in done.stderr
        get_api_version = 'open F, "+<", "/dev/kvm" or die; print ioctl F, 0xAE00, 0'
        assert coppice("exec", "b", "--", "perl", "-e", get_api_version).stdout == "12"
