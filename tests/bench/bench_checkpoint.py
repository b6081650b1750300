"""Checkpoints and forks of a branch with 100,000 files and 1 GB of its own, beside Incus's.

Root starts the Incus. An ordinary user, who may use its socket, then runs this file."""

import itertools
import os
import statistics
import subprocess
import sys
import time

from audit import cgroups
from bench_branch import WAIT_FOR_BOOT
from harness import BUILD, TOP, Coppice
from incus import private_incus
from layer_rig import depth, settle, stored_bytes
from measure import Report, medians, seconds

ROUNDS = 7
TEN_FILES = 10 * (12 << 10)  # on the disk
FILL = """cd /var/tmp; mkdir bulk; cd bulk
    for n in $(seq 5000); do
        mkdir -p $((n % 50))/$n; head -c 200K /dev/urandom | split -b 10K - $((n % 50))/$n/
    done; sync"""
CHANGE = """cd /var/tmp/bulk
    for _ in $(seq 10); do n=$((RANDOM % 5000 + 1)); date +%N >>$((n % 50))/$n/aa; done"""
FIND = "find /var/tmp/bulk -size +1G"
# Tracked files that lie in the layers, where every look-up pays for the depth of the stack.
TRACK = """cd /var/tmp/bulk; git init -q; seq -f /%g 10 49 >.gitignore; git add -A
    git -c gc.auto=0 -c user.name=Test -c user.email=test@example.test commit -qm All"""


class Contest:
    def __init__(self, coppice, report):
        self.coppice, self.report = coppice, report
        self.names = map("n{}".format, itertools.count())
        coppice("branch", "box", "--airgap", cwd=coppice.checkout())
        coppice.sh("box", FILL + "; cd ~/project; echo work >work")
        self.incus("copy", "tpl", "box")
        self.boot("box")
        self.incus("exec", "box", "--", "sh", "-ec", FILL)

    def incus(self, *args):
        return self.coppice.run("incus", *args)

    def boot(self, name):
        self.incus("start", name)
        self.incus("exec", name, "--", "sh", "-c", WAIT_FOR_BOOT)

    def timed(self, *works):
        """Neither side is timed while the other's deleting or writing goes on."""
        settle(self.coppice)
        os.sync()
        return seconds(lambda: [work() for work in works])

    def ours(self, *args):
        return self.timed(lambda: self.coppice(*args))

    def theirs(self, *args):
        return self.timed(lambda: self.incus(*args))

    def race(self, what, ours, theirs, most=1):
        own, peer = medians(ROUNDS, ours, theirs)
        self.report.line(what, f"{own * 1000:.0f} ms; Incus {peer * 1000:.0f} ms", own / peer,
                         most=most)

    def frozen_checkpoint(self):
        """How long it takes, and for how long of that the branch is frozen."""
        [[unified, *_]] = cgroups(self.coppice).values()
        settle(self.coppice)
        frozen, began = 0, time.perf_counter()
        taking, last = self.coppice.spawn("checkpoint", "box"), began
        while taking.poll() is None:
            time.sleep(0.002)
            state, now = (unified / "cgroup.freeze").read_text(), time.perf_counter()
            frozen, last = frozen + (now - last) * int(state), now
        assert not taking.returncode, taking.stderr.read()
        return last - began, frozen

    def running(self):
        coppice, sizes = self.coppice, []
        first, first_frozen = self.frozen_checkpoint()

        def checkpoint():
            before = stored_bytes(coppice)
            coppice.sh("box", CHANGE)
            took = self.ours("checkpoint", "box")
            sizes.append(stored_bytes(coppice) - before - TEN_FILES)
            return took

        def snapshot():
            self.incus("exec", "box", "--", "bash", "-ec", CHANGE)
            return self.theirs("snapshot", "create", "box")
        took, find, peer = medians(ROUNDS, checkpoint,
                                   lambda: self.timed(lambda: coppice.sh("box", FIND)), snapshot)
        line = self.report.line
        line("checkpoint of a running branch, over `find`",
             f"{took * 1000:.0f} ms; find {find * 1000:.0f} ms", took / find, most=3)
        line("  over Incus's snapshot", f"Incus {peer * 1000:.0f} ms", took / peer)
        usual = statistics.median(sizes)
        line("  its disk beyond the ten files, in MB",
             f"{usual >> 10} kB; with a merge {max(sizes) >> 10} kB", usual / 1e6, most=1)
        line("  the first one's freeze, over `find`",
             f"{first_frozen * 1000:.0f} ms of {first:.1f} s", first_frozen / find, most=3)

    def paused(self):
        def diff(action):
            self.coppice(action, "box", status=None)
            return self.ours("diff", "box")
        running, paused = medians(ROUNDS, lambda: diff("resume"), lambda: diff("pause"))
        self.coppice("resume", "box")
        self.report.line("diff of a paused branch, over a running one's",
                         f"{paused * 1000:.0f} ms; running {running * 1000:.0f} ms",
                         paused / running, most=3)

    def stopped(self):
        """Each time, the branch has run and changed since the last."""
        def ours(*args):
            self.coppice("start", "box")
            self.coppice.sh("box", CHANGE)
            self.coppice("stop", "box")
            return self.ours(*args)

        def theirs(*args):
            self.boot("box")
            self.incus("exec", "box", "--", "bash", "-ec", CHANGE)
            self.incus("stop", "box")
            return self.theirs(*args)
        self.incus("stop", "box")
        self.race("checkpoint of a stopped branch", lambda: ours("checkpoint", "box"),
                  lambda: theirs("snapshot", "create", "box"))
        self.race("copy of a stopped branch",
                  lambda: ours("branch", next(self.names), "--from", "box", "--no-start"),
                  lambda: theirs("copy", "box", next(self.names), "--instance-only"))
        self.coppice("start", "box")
        self.boot("box")

    def forks(self):
        coppice, own, peers = self.coppice, [], []
        coppice("checkpoint", "box", "point")
        self.incus("snapshot", "create", "box", "point")
        before = stored_bytes(coppice)

        def fork():
            own.append(name := next(self.names))
            return self.timed(lambda: coppice("branch", name, "--from", "box@point"),
                              lambda: coppice("exec", name, "--", "systemctl", "is-system-running"))

        def copy():
            peers.append(name := next(self.names))
            return self.timed(lambda: self.incus("copy", "box/point", name),
                              lambda: self.boot(name))
        self.race("fork of a checkpoint, to a command", fork, copy)
        while len(own) < 10:
            fork()
        grown = stored_bytes(coppice) - before
        self.report.line("ten forks' disk, over the branch's", f"{grown >> 10} kB", grown / 2**30,
                         most=0.01)
        self.race("destroy of a running fork", lambda: self.ours("destroy", own.pop()),
                  lambda: self.theirs("delete", "--force", peers.pop()))

    def rollback(self):
        def ours():
            self.coppice.sh("box", CHANGE)
            return self.ours("rollback", "box", "point")

        def theirs():
            self.incus("exec", "box", "--", "bash", "-ec", CHANGE)
            return self.timed(lambda: self.incus("snapshot", "restore", "box", "point"),
                              lambda: self.incus("exec", "box", "--", "sh", "-c", WAIT_FOR_BOOT))
        self.race("rollback of a running branch, to its boot", ours, theirs)

    def destroy(self):
        self.coppice("checkpoint", "box")
        own, peer = self.ours("destroy", "box", "--purge"), self.theirs("delete", "--force", "box")
        self.report.line("destroy --purge of the branch and its checkpoints",
                         f"{own * 1000:.0f} ms; Incus {peer * 1000:.0f} ms", own / peer, most=1)

    def many_checkpoints(self):
        """The rollback puts the branch on their layers; until then they cannot slow it."""
        coppice = self.coppice
        for name in "plain", "layered":
            coppice("branch", name, "--airgap", "--no-repo")
            coppice.sh(name, f"{FILL}; {TRACK}")
        coppice("checkpoint", "layered")
        before = stored_bytes(coppice, "layers")
        for number in range(200):
            for name in "plain", "layered":
                coppice.sh(name, f"RANDOM={number}; {CHANGE}")
            coppice("checkpoint", "layered", f"at-{number}")
        each = (stored_bytes(coppice, "layers") - before) // 200 - TEN_FILES
        self.report.line("the mean of 200 beyond their files, merges included", f"{each >> 10} kB",
                         each / 1e6, most=1)
        coppice("rollback", "layered", "at-199")
        layers = depth(coppice, "layered")

        def start(name):
            coppice("stop", name)
            return self.ours("start", name)

        def status(name):
            return self.timed(lambda: coppice.sh(name, "cd /var/tmp/bulk; git status"))
        layered, plain = status("layered"), status("plain")
        self.report.line("`git status` just after a rollback, 20,000 files",
                         f"{layered * 1000:.0f} ms; with none {plain * 1000:.0f} ms",
                         layered / plain)
        figures = medians(ROUNDS, *(lambda work=work, name=name: work(name)
                                    for work in (start, status, status)
                                    for name in ("plain", "layered")))
        for what, plain, layered in zip(
                [f"start after 200 checkpoints, on {layers} layers",
                 "  the first `git status` then",
                 "  a further `git status`"], figures[::2], figures[1::2]):
            self.report.line(what, f"{layered * 1000:.0f} ms; with none {plain * 1000:.0f} ms",
                             layered / plain, most=1.5)


def run(coppice, report):
    with private_incus(coppice):
        folder = coppice.env["INCUS_DIR"]
        os.chmod(f"{folder}/unix.socket", 0o666)
        report.missed += subprocess.run(
            ["scripts/as-user", sys.executable, "tests/bench/bench_checkpoint.py", folder], cwd=TOP,
            env={**os.environ, "COPPICE_BUILD": os.path.relpath(BUILD, TOP)
                 if BUILD.is_relative_to(TOP) else str(BUILD)}).returncode


def run_as_user(incus_folder):
    kept = os.environ.get("COPPICE_TEST_CACHE")
    coppice, report = Coppice(), Report()
    try:
        if kept:
            base = Coppice(f"{kept}-{os.getuid()}")
            base("init", "--yes")
            base.stop()
            coppice.borrow_templates(base)
        coppice("init", "--yes")
        coppice.env["INCUS_DIR"] = incus_folder
        contest = Contest(coppice, report)
        for part in (contest.running, contest.paused, contest.stopped, contest.forks,
                     contest.rollback, contest.destroy, contest.many_checkpoints):
            part()
    finally:
        coppice.close()
    return report.missed


if __name__ == "__main__":
    sys.exit(run_as_user(sys.argv[1]))
