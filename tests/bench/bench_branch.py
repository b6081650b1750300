"""`branch` to a command in the booted system, and `exec`, beside Incus on the same files."""

import itertools

from harness import wait_until
from incus import private_incus
from measure import medians, seconds
from template_rig import configure

ROUNDS = 9
# One `incus exec` that returns as soon as systemd, once it listens, has finished booting.
WAIT_FOR_BOOT = "until systemctl is-system-running --wait >/dev/null 2>&1; do sleep .005; done"


def run(coppice, report):
    names = (f"b{number}" for number in itertools.count())
    del coppice.env["COPPICE_SPARES"]

    def spares():
        return coppice.json("server", "status")["spares"]

    def ours(*options):
        name = next(names)

        def work():
            coppice("branch", name, *options)
            coppice("exec", name, "--", "systemctl", "is-system-running")
        took = seconds(work)
        coppice("destroy", name, "--force")
        return took

    def with_spare():
        configure(coppice, {})
        ours()
        wait_until(spares, "a spare")
        took = ours()
        configure(coppice, {"spares": False})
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
        claimed, plain, peer, networked = medians(ROUNDS, with_spare, ours, theirs,
                                                  lambda: ours("--open"))
        assert not spares()
        coppice("branch", "box")
        incus("start", "tpl")
        incus("exec", "tpl", "--", "sh", "-c", WAIT_FOR_BOOT)
        command, login, peer_command = medians(
            5 * ROUNDS, lambda: seconds(lambda: coppice("exec", "box", "--no-login", "--", "true")),
            lambda: seconds(lambda: coppice("exec", "box", "--", "true")),
            lambda: seconds(lambda: incus("exec", "tpl", "--", "true")))
        incus("stop", "--force", "tpl")
    report.line("branch to a command: Incus's time over ours",
                f"{plain * 1000:.0f} ms; Incus {peer * 1000:.0f} ms", peer / plain, least=2)
    report.line("  with a spare", f"{claimed * 1000:.0f} ms", peer / claimed, least=10)
    report.line("  with --open, Incus still without a network", f"{networked * 1000:.0f} ms",
                peer / networked)
    report.line("exec --no-login of `true`: Incus's time over ours",
                f"{command * 1000:.1f} ms; Incus {peer_command * 1000:.1f} ms",
                peer_command / command, least=10)
    report.line("  with the login shell, which `incus exec` lacks", f"{login * 1000:.1f} ms",
                peer_command / login)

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
