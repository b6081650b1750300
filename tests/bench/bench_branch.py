"""From nothing to a command in a fully booted system, beside Incus on the same files."""

import itertools

from harness import wait_until
from incus import private_incus
from measure import medians, seconds

ROUNDS = 9
# One `incus exec` that returns as soon as systemd, once it listens, has finished booting.
WAIT_FOR_BOOT = "until systemctl is-system-running --wait >/dev/null 2>&1; do sleep .005; done"


def run(coppice, report):
    names = (f"b{number}" for number in itertools.count())

    def ours(*options):
        name = next(names)

        def work():
            coppice("branch", name, *options)
            coppice("exec", name, "--", "systemctl", "is-system-running")
        took = seconds(work)
        coppice("destroy", name, "--force")
        return took

    def theirs():
        name = next(names)

        def work():
            incus("copy", "tpl", name)
            incus("start", name)
            incus("exec", name, "--", "sh", "-c", WAIT_FOR_BOOT)
        took = seconds(work)
        incus("delete", "--force", name)
        return took

    with private_incus(coppice) as incus:
        plain, peer, networked = medians(ROUNDS, ours, theirs, lambda: ours("--open"))
    report.line("branch to a command: Incus's time over ours",
                f"{plain * 1000:.0f} ms; Incus {peer * 1000:.0f} ms", peer / plain, least=1.5)
    report.line("  with --open, Incus still without a network", f"{networked * 1000:.0f} ms",
                peer / networked)

    coppice("branch", "big", "--airgap")
    fresh = wait_until(lambda: coppice.branches()["big"]["disk"])
    report.line("a fresh branch's disk, in MB", f"{fresh >> 10} kB", fresh / 1e6, most=2)
    coppice.sh("big", "mkdir bulk; cd bulk; head -c 1G /dev/zero | split -b 20k -a 4")
    coppice("stop", "big")
    coppice("templates", "save", "big", "tpl-big")
    small, large = medians(ROUNDS, ours, lambda: ours("--from", "tpl-big"))
    report.line("branch of a template 1 GB and 52,000 files larger",
                f"{large * 1000:.0f} ms; tpl-minimal {small * 1000:.0f} ms",
                large / small, most=1.2)
