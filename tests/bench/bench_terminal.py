"""A visible pane beside tmux, each on a 200x50 PTY that is read as fast as it is written."""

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

from harness import PROGRAM
from incus import private_incus
from measure import medians, seconds

SIZE = 30_000_000
WORDS = "the quick brown fox jumps over a lazy dog while agents compile and test".split()


class Screen:
    def __init__(self, coppice, *argv):
        self.pid, self.fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
            os.chdir(coppice.cwd)
            os.execvpe(argv[0], [str(arg) for arg in argv],
                       {**coppice.env, "TERM": "xterm-256color", "COLORTERM": "truecolor"})
        self.until(b"@")
        self.run("PS1='> '")

    def until(self, sign):
        seen = b""
        while sign not in seen:
            assert select.select([self.fd], [], [], 120)[0], f"no {sign} after {seen}"
            seen = seen[-20:] + os.read(self.fd, 1 << 20)

    def settle(self, quiet=0.2):
        while select.select([self.fd], [], [], quiet)[0]:
            os.read(self.fd, 1 << 20)

    def run(self, command):
        """Returns the seconds until the screen shows that the command has ended."""
        os.write(self.fd, f"clear; {command}; printf '\\n\\176\\176\\n'".encode())
        self.settle()
        took = seconds(lambda: (os.write(self.fd, b"\r"), self.until(b"~~")))
        os.write(self.fd, b"clear\r")
        self.settle()
        return took

    def echo(self):
        """The seconds for one key to come back."""
        took = seconds(lambda: (os.write(self.fd, b"Z"), self.until(b"Z")))
        os.write(self.fd, b"\177")
        deadline = time.monotonic() + 0.025
        while select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
            os.read(self.fd, 1 << 20)
            if time.monotonic() > deadline:
                break
        return took

    def close(self):
        os.kill(self.pid, signal.SIGHUP)
        os.close(self.fd)
        os.waitpid(self.pid, 0)


def sample(coloured):
    lines = []
    for number in range(997):
        words = [WORDS[(number * 7 + n * 3) % len(WORDS)] for n in range(8 + number % 17)]
        if coloured:
            words = [f"\033[38;5;{(number + n * 13) % 256}m{word}" for n, word in enumerate(words)]
        lines.append(" ".join(words) + "\033[m" * coloured + "\n")
    text = "".join(lines)
    return text * (SIZE // len(text) + 1)


def private_memory(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) << 10


def compare_history(report, ours, theirs, pids):
    before = [private_memory(pid) for pid in pids]
    for screen in (ours, theirs):
        screen.run("head -n 10050 coloured")
    mine, peer = (private_memory(pid) - then for pid, then in zip(pids, before))
    report.line("memory for 10,000 coloured lines: ours over tmux's",
                f"{mine / 1e6:.1f} MB; tmux {peer / 1e6:.1f} MB", mine / peer, most=1)


def run(coppice, report):
    config = coppice.folder / "tmux.conf"
    config.write_text("set -g history-limit 10000\n")
    tmux = ["tmux", "-S", coppice.folder / "tmux", "-f", config]
    with private_incus(coppice) as incus:
        coppice("branch", "box", "--airgap")
        for name in ("plain", "coloured"):
            (coppice.cwd / name).write_text(sample(name == "coloured"))
            coppice.sh("box", f"cat > {name}", input=sample(name == "coloured"))
        incus("start", "tpl")
        ours = Screen(coppice, PROGRAM, "attach", "box")
        theirs = Screen(coppice, *tmux, "new", "PS1=@ bash --norc")
        through_incus = Screen(coppice, *tmux, "new", "incus exec tpl -- bash")
        try:
            compare_history(report, ours, theirs, [
                coppice.json("pane", "list")[0]["pid"],
                int(coppice.run(*tmux, "display", "-p", "#{pid}").stdout)])
            for name, least in (("plain", 1.25), ("coloured", 2)):
                mine, peer = medians(5, lambda: ours.run(f"cat {name}"),
                                     lambda: theirs.run(f"cat {name}"))
                report.line(f"cat of 30 MB, {name}: our speed over tmux's",
                            f"{30 / mine:.0f} MB/s; tmux {30 / peer:.0f} MB/s",
                            peer / mine, least=least)
            mine, peer = medians(200, ours.echo, through_incus.echo)
            report.line("key echo: ours over tmux with incus exec",
                        f"{mine * 1000:.2f} ms; {peer * 1000:.2f} ms", mine / peer, most=1)
            os.write(ours.fd, b"\0%\r")
            ours.settle(1)
            os.write(ours.fd, b"while :; do cat coloured; done\r\0o")
            ours.until(b"quick")
            worst = statistics.quantiles([ours.echo() for _ in range(500)], n=100)[98] * 1000
            report.line("key echo beside a flood: 99th percentile, in ms", f"{worst:.1f} ms",
                        worst, most=20)
        finally:
            for screen in (ours, theirs, through_incus):
                screen.close()
            coppice.run(*tmux, "kill-server", status=None)
            incus("stop", "--force", "tpl")
