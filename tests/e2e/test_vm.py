"""Branches with a kernel of their own. A boot is slow, so each test asks a good deal of one."""

import hashlib
import json
import os
import signal
from pathlib import Path

import pytest

from harness import PROGRAM, TOP, is_alive, wait_until
from template_rig import template, tool
from test_network import HELLO, curl, internet  # noqa: F401 (a fixture)
from vm_rig import cgroup_of, configure, processes, shared_kernel, status_of

full = pytest.mark.full
BOOT_ID = "/proc/sys/kernel/random/boot_id"
PANIC = "echo c > /proc/sysrq-trigger"


@pytest.fixture
def emulated(coppice):
    configure(coppice)
    return coppice


def stopped(coppice, name):
    wait_until(lambda: coppice.branches()[name]["status"] == "stopped", f"{name} to stop")
    return coppice.branches()[name]


def qemu_of(coppice, name):
    (pid,) = processes(cgroup_of(coppice, name), "qemu-system")
    return pid


def assert_confined(coppice, name):
    (monitor,) = processes(cgroup_of(coppice, name), "__engine monitor")
    servers = processes(cgroup_of(coppice, name), "virtiofsd")
    for pid in (qemu_of(coppice, name), servers[-1]):
        status = status_of(pid)
        assert not {"0", str(os.getuid())} & {*status["Uid"]}
        assert not {"0", str(os.getgid())} & {*status["Gid"], *status["Groups"]}
        assert status["Seccomp"] == ["2"]
        assert len(status["NSpid"]) > len(status_of(monitor)["NSpid"])
        assert [line.split(":")[0].strip() for line in
                Path(f"/proc/{pid}/net/dev").read_text().splitlines()[2:]] == ["lo"]
    assert int(status_of(qemu_of(coppice, name))["CapEff"][0], 16) == 0
    for pid in (qemu_of(coppice, name), servers[0]):
        mounts = Path(f"/proc/{pid}/mountinfo").read_text().splitlines()
        tops = {line.split()[4].split("/")[1] for line in mounts}
        assert tops <= {"", "proc", "usr", "lib", "lib64", "etc", "dev", "vm", "share", "root",
                        "storage", "modules", "helper"}
        assert all(" - tmpfs" in line for line in mounts if line.split()[4] == "/")


def test_a_vm_has_its_own_kernel_and_a_panic_leaves_its_log(coppice, internet):  # noqa: F811
    configure(coppice, kernel=None)
    checkout = coppice.checkout()
    made = coppice("branch", "b", "--vm", "--allow", "web.example.test", cwd=checkout).stderr
    assert "Downloading a kernel" in made and "in a virtual machine" in made
    assert coppice.branches()["b"]["runtime"] == "virtual-machine"
    (release,) = os.listdir(coppice.data / "local/kernel/lib/modules")
    boot, *facts = coppice.sh("b", f"""
        cat {BOOT_ID} /proc/sys/kernel/osrelease; systemctl is-system-running; hostname
        echo /sys/class/net/*; ls /sys/bus/virtio/devices | wc -l
        echo four >> README
    """).splitlines()
    assert boot != Path(BOOT_ID).read_text().strip()
    assert facts == [release, "running", "b", "/sys/class/net/lo", "3"]
    assert_confined(coppice, "b")

    assert curl(coppice, "http://web.example.test/") == HELLO
    assert "coppice net allow b" in curl(coppice, "http://other.example.test/")
    assert "+four" in coppice("diff", "b", cwd=checkout).stdout
    pane = coppice("pane", "new", "b", "--", "sh", "-c", "read a; echo $a$a; cat").stdout.strip()
    coppice("pane", "send", pane, "ab\r")
    wait_until(lambda: "abab" in coppice("pane", "capture", pane).stdout)

    terminal = coppice.terminal()
    terminal.wait(" own kernel · allowlist · no logins · no mounts ", " vm ")
    coppice("exec", "b", "--root", "--", "sh", "-c", PANIC, status=None)
    assert stopped(coppice, "b")["stop_reason"] == "its kernel panicked"
    log = coppice("console", "b").stdout
    assert "Kernel panic - not syncing: sysrq triggered crash" in log and "Call Trace" in log
    assert "b is stopped: its kernel panicked" in coppice.fails("exec", "b", "--", "true")
    terminal.wait("✗ stopped", "Stopped: its kernel panicked.", "coppice console b", "Kernel panic")


@pytest.mark.parametrize("settings, options, words", [
    ({"accel": "fast"}, [], ["config.yaml:1:", "kvm", "tcg"]),
    ({"acel": "tcg"}, [], ["acel", "accel"]),
    ({"kernel": "boot"}, [], ["config.yaml:1:", "must start with"]),
    ({"kernel": "/nowhere"}, [], ["no kernel under /nowhere", "vm.kernel"]),
    ({}, ["--memory", "64M"], ["too little for a virtual machine", "256M"]),
    ({}, ["--kvm"], ["cannot be given /dev/kvm"]),
])
def test_a_vm_that_cannot_be_is_refused_and_no_container_takes_its_place(coppice, settings, options,
                                                                         words):
    configure(coppice, **{"kernel": None, **settings})
    message = coppice.fails("branch", "b", "--vm", *options)
    assert all(word in message for word in words), message
    assert not coppice.branches() and not list(coppice.data.glob("local/machines/*"))


def test_a_file_that_is_no_kernel_is_explained(coppice):
    modules = coppice.folder / "mine/lib/modules/1.0"
    modules.mkdir(parents=True)
    (modules / "vmlinuz").write_text("not a kernel")
    (modules / "modules.dep").touch()
    configure(coppice, kernel=str(coppice.folder / "mine"))
    assert "has no driver virtio_mmio" in coppice.fails("branch", "b", "--vm")
    (modules / "modules.builtin").write_text("".join(
        f"kernel/{name}.ko\n" for name in ("virtio_mmio", "virtiofs", "virtio_console",
                                           "virtio_balloon")))
    message = coppice.fails("branch", "b", "--vm")
    assert "the virtual machine could not start:" in message and "qemu" in message
    assert not coppice.branches()


def test_a_container_has_no_console(coppice):
    coppice("branch", "b", "--no-start")
    assert "only a virtual machine" in coppice.fails("console", "b")


def kvm_works_or_is_explained(coppice):
    """Which of the two depends on the host. Neither may end in a container or in emulation."""
    done = coppice("branch", "b", "--vm", status=None)
    (finding,) = [line for line in coppice("doctor", status=None).stdout.splitlines()
                  if "virtual machines" in line]
    if done.returncode == 0:
        assert coppice.sh("b", "systemd-detect-virt") == "kvm\n"
        assert "a kernel starts under KVM" in finding
        return "works"
    assert "accel: tcg" in done.stderr and not coppice.branches()
    (cause,) = [cause for cause in ("KVM is not available", "KVM does not work here")
                if cause in done.stderr and cause in finding]
    return cause


def test_without_access_to_kvm_a_vm_is_refused_with_the_remedy(coppice):
    usable = os.access("/dev/kvm", os.R_OK | os.W_OK)
    assert (kvm_works_or_is_explained(coppice) == "KVM is not available") == (not usable)


@full
@pytest.mark.needs_root
def test_a_kvm_that_opens_is_tried_within_a_time_limit(coppice):
    outcome = kvm_works_or_is_explained(coppice)
    assert (outcome == "KVM is not available") == (not os.path.exists("/dev/kvm"))


@full
@pytest.mark.both_users
def test_a_vm_outlives_the_server_its_helper_and_a_reboot(emulated):
    coppice = emulated
    coppice("branch", "b", "--vm", "--airgap")
    assert_confined(coppice, "b")
    boot = coppice.sh("b", f"echo kept > file; cat {BOOT_ID}")
    flood = coppice.spawn("exec", "b", "--", "cat", "/dev/zero")
    flood.stdout.read(1)
    coppice.kill_server()
    flood.communicate()
    data = os.urandom(3 << 20)
    assert coppice("exec", "b", "--", "cat", input=data).stdout == data

    # The process that has the serial port, while bytes are on their way to it.
    coppice("exec", "b", "--root", "--", "sh", "-c", """
        kill -9 $(find /proc/[0-9]*/fd -lname '/dev/vport*' | cut -d/ -f3); cat
    """, input=data, status=None)
    assert coppice.sh("b", f"cat {BOOT_ID}") == boot

    coppice("exec", "b", "--root", "--", "reboot", status=None)
    read_boot_id = ("exec", "b", "--", "cat", BOOT_ID)
    wait_until(lambda: coppice(*read_boot_id, status=None).stdout not in ("", boot), "the reboot")
    coppice("exec", "b", "--root", "--", "poweroff", status=None)
    assert "stop_reason" not in stopped(coppice, "b")
    coppice("start", "b")
    assert coppice.sh("b", "cat file") == "kept\n"
    coppice.kill_server()
    coppice("stop", "b")
    assert coppice("console", "b").stdout.endswith("reboot: Power down\n")


@full
def test_nothing_of_a_vms_ever_runs_on_the_hosts_kernel(emulated):
    """Reading a stopped branch's work runs its git, and saving it runs its shell."""
    coppice = emulated
    checkout = coppice.checkout()
    coppice("branch", "b", "--vm", "--airgap", cwd=checkout)
    coppice.sh("b", r"""
        git config filter.spy.clean 'cat /proc/sys/kernel/osrelease'
        echo 'spy filter=spy' > .gitattributes; echo x > spy
        sudo tee /usr/local/bin/sh >/dev/null <<< '#!/bin/dash
            cat /proc/sys/kernel/osrelease >> /kernels 2>/dev/null; exec /bin/dash "$@"'
        sudo chmod +x /usr/local/bin/sh
    """)
    coppice("exec", "b", "--root", "--", "sh", "-c", PANIC, status=None)
    stopped(coppice, "b")
    (release,) = os.listdir(shared_kernel() / "lib/modules")
    assert f"+{release}\n" in coppice("diff", "b", cwd=checkout).stdout
    assert "Kernel panic" in coppice("console", "b").stdout
    assert coppice.branches()["b"]["stop_reason"] == "its kernel panicked"
    coppice("templates", "save", "b", "tpl-saved")
    coppice("branch", "c", "--from", "tpl-saved")
    seen = coppice.sh("c", "cat /kernels").split()
    assert len(seen) > 1 and set(seen) == {release}


@full
def test_a_template_of_type_vm_is_built_and_branched_in_one(emulated):
    coppice = emulated
    tool(coppice, "spy", run=["systemd-detect-virt > /built-in"])
    template(coppice, "tpl-vm", type="vm", tools=["spy"])
    coppice("branch", "b", "--from", "tpl-vm")
    assert coppice.sh("b", "cat /built-in; systemd-detect-virt") == "qemu\nqemu\n"


@full
def test_a_vm_is_the_size_of_its_limits_and_gives_free_memory_back(emulated):
    coppice = emulated
    coppice("branch", "b", "--vm", "--airgap", "--memory", "768M", "--cpu", "1", "--pids", "64")
    cpus, memory = coppice.sh("b", "nproc; awk '/MemTotal/ {print $2}' /proc/meminfo").split()
    assert cpus == "1" and 600 << 10 < int(memory) <= 768 << 10
    qemu = qemu_of(coppice, "b")

    def resident():
        return int(status_of(qemu)["RssShmem"][0]) >> 10
    coppice.sh("b", "mount -t tmpfs -o size=500M none /mnt; fallocate -l 400M /mnt/a;"
                    "dd if=/dev/zero of=/mnt/a bs=4M count=100 conv=notrunc", root=True)
    filled = resident()
    coppice.sh("b", "umount /mnt", root=True)
    wait_until(lambda: resident() < filled - 300, lambda: f"{resident()}M to fall from {filled}M")

    done = coppice("exec", "b", "--", "sh", "-c",
                   "for i in $(seq 100); do sleep 100 >&- 2>&- & echo; done", status=2)
    assert "fork" in done.stderr and 20 < len(done.stdout) < 80

    os.kill(processes(cgroup_of(coppice, "b"), "__engine monitor")[0], signal.SIGKILL)
    assert "killed" in stopped(coppice, "b")["stop_reason"] and not is_alive(qemu)


@full
def test_a_vm_reads_host_folders_and_has_more_files_than_the_host_can_hold_open(emulated):
    coppice = emulated
    inbox = coppice.cwd / "inbox"
    inbox.mkdir()
    (inbox / "note").write_text("one\n")
    # Lower than the count of files in the branch.
    coppice.run("prlimit", "--nofile=4096", PROGRAM, "branch", "b", "--vm", "--inbox", inbox)
    assert coppice.sh("b", "cat inbox/note") == "one\n"
    (inbox / "note").write_text("two, longer\n")
    wait_until(lambda: coppice.sh("b", "cat inbox/note") == "two, longer\n")
    for path in ("/home/agentuser/inbox/note", "/run/coppice/modules/modules.dep",
                 "/run/coppice/helper"):
        assert "Read-only" in coppice.fails("exec", "b", "--root", "--", "chmod", "0", path)
    assert int(coppice.sh("b", "find /usr /etc /var -xdev -size +0 | wc -l", root=True)) > 8000


@full
def test_a_container_can_be_copied_into_a_vm_and_rolled_back_there(emulated):
    coppice = emulated
    coppice("branch", "a", "--airgap")
    data = os.urandom(1 << 20)
    coppice("exec", "a", "--", "sh", "-c", "cat > data", input=data)
    coppice("branch", "b", "--from", "a", "--vm")
    assert coppice.sh("b", "systemd-detect-virt; sha256sum < data").split()[:2] == [
        "qemu", hashlib.sha256(data).hexdigest()]
    assert 0 < wait_until(lambda: coppice.branches()["b"]["disk"]) < 4 << 20
    coppice.sh("b", "echo before > file")
    coppice("checkpoint", "b", "first")
    coppice.sh("b", "echo after > file")
    coppice("rollback", "b", "first")
    assert coppice.sh("b", "cat file") == "before\n"


@full
@pytest.mark.needs_root
def test_an_open_vm_reaches_the_lan_but_not_the_hosts_loopback(emulated):
    done = emulated.run("unshare", "--net", "/usr/bin/python3", TOP / "tests/e2e/lan.py", PROGRAM,
                        "--vm")
    assert json.loads(done.stdout) == {
        "the LAN": True, "the gateway": False, "the resolver": False, "a routed loopback": False}
