"""From nothing to a command in a virtual machine, beside a bare QEMU boot.

The peer has the same kernel, machine, accelerator, processors and memory. Its root is an ext4 disk
with tpl-minimal's files, which a small static init mounts before systemd boots; its command is a
unit that runs once the boot is over. Nothing of Coppice's runs in it. KVM is used if it works.
"""

import itertools
import subprocess
from pathlib import Path

from harness import TOP
from measure import medians, seconds
from vm_rig import cgroup_of, configure, processes, shared_kernel

ROUNDS = 7
MARK = "the-first-command"
UNIT = f"""\
[Unit]
After=multi-user.target
[Service]
User=agentuser
ExecStart=/bin/bash -lc 'exec echo {MARK}'
StandardOutput=file:/dev/ttyS0
"""
DRIVERS = ("virtio_mmio", "virtio_blk", "ext4")


def make_disk(coppice, folder):
    coppice("branch", "files", "--airgap")
    coppice.sh("files", """
        cd /etc/systemd/system; cat > first.service
        mkdir -p multi-user.target.wants; ln -s ../first.service multi-user.target.wants
        : > /etc/machine-id || :
    """, root=True, input=UNIT)
    with open(folder / "files.tar", "wb") as archive:
        coppice.spawn("exec", "files", "--root", "--", "tar", "-cC/", "--one-file-system", ".",
                      stdout=archive).communicate()
    coppice("destroy", "files", "--force")
    subprocess.run(["sh", "-ec", """
        mkdir root; tar -xpf files.tar -C root --numeric-owner
        /sbin/mkfs.ext4 -q -d root disk 1G >/dev/null; rm -r root files.tar
    """], cwd=folder, check=True)


def make_ram_disk(kernel, folder):
    (modules,) = (kernel / "lib/modules").iterdir()
    listed = subprocess.run(["/sbin/modprobe", "-d", kernel, "-S", modules.name, "--show-depends",
                             "-a", *DRIVERS], check=True, capture_output=True, text=True).stdout
    paths = dict.fromkeys(line.split()[1] for line in listed.splitlines() if "insmod" in line)
    names = [f"{number}.ko" for number in range(len(paths))]
    for name, path in zip(names, paths):
        (folder / name).write_bytes(Path(path).read_bytes())
    subprocess.run(["gcc", "-O2", "-static", "-s", "-o", folder / "init",
                    TOP / "tests/bench/disk_init.c"], check=True)
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-F", "initrd"], cwd=folder, check=True,
                   input="\n".join(["init", *names, ""]), text=True)


def peer_command(coppice, kernel, folder):
    """Takes what must be alike from the command line of one of ours."""
    coppice("branch", "model", "--vm")
    (pid,) = processes(cgroup_of(coppice, "model"), "qemu-system")
    ours = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    coppice("destroy", "model", "--force")

    def option(name):
        return [name, ours[ours.index(name) + 1]]
    settings = option("-append")[1].partition(" COPPICE_")[0]
    (image,) = (kernel / "boot").glob("vmlinuz-*")
    return [ours[0], "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
            "-machine", "microvm,acpi=on,rtc=on", "-global", "virtio-mmio.force-legacy=false",
            *option("-accel"), *option("-cpu"), *option("-smp"), *option("-m"),
            "-kernel", image, "-initrd", folder / "initrd", "-append", settings,
            "-drive", f"file={folder}/disk,format=raw,if=none,id=root,snapshot=on",
            "-device", "virtio-blk-device,drive=root"]


def choose_accelerator(coppice):
    configure(coppice, accel="kvm")
    if "a kernel starts under KVM" in coppice("doctor", status=None).stdout:
        return "KVM"
    configure(coppice)
    return "emulated"


def run(coppice, report):
    accelerator = choose_accelerator(coppice)
    folder = coppice.folder / "peer"
    folder.mkdir()
    make_disk(coppice, folder)
    make_ram_disk(shared_kernel(), folder)
    command = peer_command(coppice, shared_kernel(), folder)
    names = (f"b{number}" for number in itertools.count())

    def ours(*options):
        name = next(names)

        def work():
            coppice("branch", name, "--vm", *options)
            assert coppice("exec", name, "--", "echo", MARK).stdout == MARK + "\n"
        took = seconds(work)
        coppice("destroy", name, "--force")
        return took

    def theirs():
        machines = []

        def work():
            machines.append(subprocess.Popen(command, stdin=subprocess.DEVNULL,
                                             stdout=subprocess.PIPE, errors="replace"))
            assert any(MARK in line for line in machines[0].stdout)
        try:
            return seconds(work)
        finally:
            machines[0].kill()
            machines[0].communicate()

    usual, peer, airgapped = medians(ROUNDS, ours, theirs, lambda: ours("--airgap"))
    report.line(f"branch --vm to a command over a bare boot, {accelerator}",
                f"{usual:.2f} s; QEMU {peer:.2f} s", usual / peer, most=1.3)
    report.line("  with --airgap", f"{airgapped:.2f} s", airgapped / peer)
