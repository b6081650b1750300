"""A hundred running branches, thirty idle panes and a dashboard: what they cost while idle."""

import fcntl
import os
import pty
import select
import signal
import statistics
import struct
import termios
import time
from pathlib import Path

from audit import processes
from harness import PROGRAM, wait_until
from measure import seconds

BRANCHES, PANES, ROUNDS = 100, 30, 9
IDLE_SECONDS = 60
INOTIFY = Path("/proc/sys/fs/inotify/max_user_instances")


class Dashboard:
    """On a 200x50 PTY. `first_frame` is the seconds until the text is on the screen."""

    def __init__(self, coppice, text, *args):
        began = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
            os.chdir(coppice.cwd)
            os.execve(PROGRAM, [str(PROGRAM), *args], {**coppice.env, "TERM": "xterm-256color"})
        seen = b""
        while text not in seen:
            assert select.select([self.fd], [], [], 60)[0], seen
            seen += os.read(self.fd, 1 << 20)
        self.first_frame = time.perf_counter() - began

    def written_in(self, duration):
        deadline, count = time.monotonic() + duration, 0
        while select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
            count += len(os.read(self.fd, 1 << 20))
        return count

    def close(self):
        os.kill(self.pid, signal.SIGHUP)
        os.close(self.fd)
        os.waitpid(self.pid, 0)
        return self.first_frame


def ours(coppice):
    """The server, broker, keeper, monitors, pane processes and dashboards."""
    return [*processes(coppice), *(pane["pid"] for pane in coppice.json("pane", "list"))]


def cpu_seconds(pids):
    """Their own, and that of the programs that they have run."""
    total = 0
    for pid in pids:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        total += int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
        total += (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return total


def pss_mb(pids):
    return sum(int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
               for pid in pids) / 1024


def idle_percent(coppice, wait):
    wait(60)  # for the first look at each branch, and the one that follows it
    wait_until(lambda: not coppice.json("server", "status")["jobs"])
    pids = [pid for pid in ours(coppice)
            if b"measure" not in Path(f"/proc/{pid}/cmdline").read_bytes()]
    before = cpu_seconds(pids)
    took = seconds(lambda: wait(IDLE_SECONDS))
    return (cpu_seconds(pids) - before) / took * 100, pss_mb(pids)


def run(coppice, report):
    assert int(INOTIFY.read_text()) >= 1024, "run: sysctl fs.inotify.max_user_instances=1024"
    checkout = coppice.checkout()

    def make(name):
        return seconds(lambda: coppice("branch", name, cwd=checkout))

    def typical():
        figures = []
        for _ in range(ROUNDS):
            figures.append(make("sample"))
            coppice("destroy", "sample")
        return statistics.median(figures)
    first = typical()
    for number in range(1, BRANCHES):
        make(f"b{number}")
    last = typical()
    make(f"b{BRANCHES}")
    report.line(f"branch number {BRANCHES} over the first, without spares",
                f"{last * 1000:.0f} ms; the first {first * 1000:.0f} ms", last / first, most=1.5)

    for number in range(1, PANES + 1):
        coppice("pane", "new", f"b{number}")
    percent, _ = idle_percent(coppice, time.sleep)
    report.line(f"idle CPU, in % of a core, with {PANES} panes", "", percent, most=2)
    dashboard = Dashboard(coppice, b"b10")
    percent, pss = idle_percent(coppice, dashboard.written_in)
    dashboard.close()
    report.line("  with a dashboard open, itself included", "", percent, most=2)
    report.line("PSS for each branch, in MB", f"{pss:.0f} MB in all", pss / BRANCHES, most=3)

    frame = statistics.median(Dashboard(coppice, b"b10").close() for _ in range(11))
    report.line("the first frame that lists the branches, in ms", "", frame * 1000, most=50)
    attached = Dashboard(coppice, b"agentuser@b1", "attach", "b1")
    attached.written_in(3)
    report.line("bytes written for an idle pane in 10 s", "", attached.written_in(10), most=0)
    attached.close()
