"""The review screen beside git in the branch, on a 200x50 PTY."""

import os
import time

from bench_terminal import Screen
from harness import PROGRAM
from measure import medians, seconds

FILES, CHANGED, LINES = 50_000, 200, 200_000
PEER = "s=$(date +%s%N); git status >/dev/null; git diff >/dev/null; echo $(($(date +%s%N) - s))"


class Dashboard(Screen):
    def run(self, command):
        """There is no shell to give a prompt."""

    def until(self, sign):
        super().until(b"box" if sign == b"@" else sign)

    def press(self, keys, sign):
        """Seconds until the screen shows that, which must differ from it in every cell."""
        self.settle()
        return seconds(lambda: (os.write(self.fd, keys), self.until(sign)))


def first_screen(coppice, report, dashboard):
    def change():
        """New content every time, so that the host has none of it."""
        coppice.sh("box", f"for n in $(seq {CHANGED}); do echo {time.time()} >> d$n/f$n; done")

    def ours():
        change()
        taken = dashboard.press(b"d", b"All work")
        dashboard.press(b"q", b"Branches")
        return taken

    def peer():
        change()
        dashboard.settle()
        return int(coppice.sh("box", PEER)) / 1e9

    screen, git = medians(7, ours, peer)
    report.line(f"review: first screen, {FILES} files, {CHANGED} changed",
                f"{screen * 1000:.0f} ms; git status + diff {git * 1000:.0f} ms",
                screen / git, most=2)


def long_diff(coppice, report, dashboard):
    coppice.sh("box", "git checkout -q .; (echo NEEDLE; "
                      f"seq -f 'line %g of a long file, as code is' {LINES}; echo ZZZZZZ) > long")
    dashboard.press(b"d", b"NEEDLE")

    def scroll():
        taken = dashboard.press(b"G", b"ZZZZZZ")
        dashboard.press(b"g", b"NEEDLE")
        return taken

    def search():
        dashboard.press(b"/zzzzzz", b"z")
        taken = dashboard.press(b"\r", b"ZZZZZZ")
        dashboard.press(b"g", b"NEEDLE")
        return taken

    for what, taken in zip(("jump to the end of", "search through"), medians(5, scroll, search)):
        report.line(f"review: {what} {LINES} lines", f"{taken * 1000:.1f} ms; a visible lag 50 ms",
                    taken / 0.05, most=1)


def second_look(coppice, report, what, script):
    """Beside a `git status` that names every untracked file, run from the host as the look is."""
    coppice.sh("box", f"git clean -qdf; mkdir data; cd data; {script}; sleep 1")
    first = seconds(lambda: coppice("diff", "box"))

    def ours():
        coppice.sh("box", f"echo {time.time()} >note")
        return seconds(lambda: coppice("diff", "box", "--since"))

    look, git = medians(7, ours, lambda: seconds(
        lambda: coppice.sh("box", "git status -uall >/dev/null")))
    report.line(f"review: second look, {what} untracked",
                f"{look * 1000:.0f} ms (first {first:.1f} s); git status {git * 1000:.0f} ms",
                look / git, most=3)


def run(coppice, report):
    checkout = coppice.checkout(files={f"d{n % 500}/f{n}": f"line of file {n % 997}\n" * 20
                                       for n in range(FILES)})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", "sleep 1; git status")
    dashboard = Dashboard(coppice, PROGRAM)
    try:
        first_screen(coppice, report, dashboard)
        long_diff(coppice, report, dashboard)
    finally:
        dashboard.close()
    second_look(coppice, report, "500 MB",
                "for n in $(seq 100); do head -c 5M /dev/urandom >$n; done")
    second_look(coppice, report, f"{FILES} files", f"""for d in $(seq 500); do
        mkdir $d; seq -f "$d %g" {FILES // 500} | split -l1 - $d/; done""")
