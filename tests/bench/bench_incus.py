"""A branch on an Incus host, beside the incus command on the same daemon and the same files."""

import itertools
import statistics
import time

from bench_branch import ROUNDS, WAIT_FOR_BOOT
from bench_terminal import Screen
from harness import PROGRAM, wait_until
from incus_rig import Incus, add_host, export_system, made_by, owner_of
from measure import medians, seconds

ROUND_TRIP = 0.05


def echo_time(coppice):
    screen = Screen(coppice, PROGRAM, "attach", "box")
    times = []
    for _ in range(40):
        times.append(screen.echo())
        screen.settle(2 * ROUND_TRIP)
    screen.close()
    for pane in coppice.json("pane", "list"):
        coppice("pane", "kill", pane["id"])
    return statistics.median(times)


def noticing(coppice, incus, action, status):
    """From the end of the incus command until a listing shows what it did."""
    incus(*action, coppice.branches()["box"]["instance"], "--project", "coppice")
    began = time.perf_counter()
    wait_until(lambda: coppice.branches()["box"]["status"] == status)
    return time.perf_counter() - began


def run(coppice, report):
    coppice.folder.chmod(0o711)
    export_system(coppice, coppice.folder / "system.tar")
    incus = Incus(coppice.folder / "incus")
    coppice.afterwards.append(incus.close)
    incus.start()
    (coppice.config / "config.yaml").write_text(
        f"base-image: {coppice.folder}/system.tar\ndefault-host: far\n")
    add_host(coppice, incus, "socket")
    coppice("build", "tpl-minimal")
    wait_until(lambda: len(made_by(coppice, incus)) == 1)
    template = f"coppice-{owner_of(coppice)}-{made_by(coppice, incus)[0]}"
    names = (f"b{number}" for number in itertools.count())

    def theirs(*args):
        return incus("--project", "coppice", *args)

    def our_branch():
        name = next(names)
        took = seconds(lambda: (coppice("branch", name), coppice("exec", name, "--", "true")))
        coppice("destroy", name, "--force")
        return took

    def their_branch():
        name = next(names)
        took = seconds(lambda: (theirs("copy", template, name), theirs("start", name),
                                theirs("exec", name, "--", "sh", "-c", WAIT_FOR_BOOT)))
        theirs("delete", "--force", name)
        return took

    ours, peer = medians(2 * ROUNDS + 1, our_branch, their_branch)
    report.line("branch on Incus: the incus command's time over ours",
                f"{ours * 1000:.0f} ms; incus {peer * 1000:.0f} ms", peer / ours, least=1)
    coppice("branch", "box")
    instance = coppice.branches()["box"]["instance"]
    ours, peer = medians(5 * ROUNDS, lambda: seconds(lambda: coppice("exec", "box", "--", "true")),
                         lambda: seconds(lambda: theirs("exec", instance, "--", "true")))
    report.line("exec on Incus: the incus command's time over ours",
                f"{ours * 1000:.1f} ms; incus {peer * 1000:.1f} ms", peer / ours, least=5)
    slowest = max(noticing(coppice, incus, *change) for change in [
        (["pause"], "paused"), (["stop", "--force"], "stopped"), (["start"], "running")])
    report.line("an outside change shows, in seconds", f"{slowest * 1000:.0f} ms", slowest, most=1)
    for way in "https", "ssh":
        add_host(coppice, incus, way, delay=ROUND_TRIP / 2, options=["--replace"])
        echo = echo_time(coppice)
        report.line(f"key echo over {way} with 50 ms of delay, in round trips",
                    f"{echo * 1000:.1f} ms", echo / ROUND_TRIP, most=1.2)
