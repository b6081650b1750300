"""For the tests of agents: a small one that tests can steer, and a desktop."""

import os
import re
import subprocess

from harness import wait_until

# It draws whichever screen it is told to.
TOY = r"""#!/bin/bash
echo "$PWD $*" >>~/runs
[ "$1" != -p ] || { read -r; exit; }
screen() { printf '\e[H\e[2J%b' "$1"; }
screen 'toy> '
while read -r line; do
    case $line in
    work) screen 'thinking' ;;
    ask) screen 'May I?\n[y/n]' ;;
    quote) screen 'May I?\n[y/n]\ntoy> ' ;;
    ring) screen 'hm\e]9;come here\a' ;;
    call*) screen 'hm'; curl -sN "${line#call }" ;;
    'do '*) echo "${line#do }" >>~/talk; eval "${line#do }"; screen "did ${line#do }\ntoy> " ;;
    quit) exit ;;
    *) screen "got $line\ntoy> " ;;
    esac
done
"""
RULES = r"""
version: 1
process: '^toy( |$)'
commands: {start: [toy, "{prompt}"], resume: [toy, "{flags}", --again]}
carried: [--model=]
rules:
  - {name: headless, state: working, process: ' -p$'}
  - {name: question, state: needs-you, rows: 1, screen: '^\[y/n]'}
  - {name: busy, state: working, screen: '^thinking'}
  - {name: prompt, state: idle, rows: 1, screen: '^toy>'}
"""


def define_agent(coppice, name, text):
    path = coppice.config / "agents" / f"{name}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def install_toy(coppice, name):
    coppice.sh(name, "cat >/usr/local/bin/toy; chmod +x /usr/local/bin/toy", root=True, input=TOY)


def toy_branch(coppice, name, *options):
    coppice("branch", name, "--no-repo", *(options or ["--airgap"]))
    install_toy(coppice, name)


class Pane:
    def __init__(self, coppice, branch, *argv, size="80x24", workdir="."):
        self.coppice = coppice
        self.id = int(coppice("pane", "new", branch, "--size", size, "--workdir", workdir, "--",
                              *argv).stdout)

    @classmethod
    def of(cls, coppice, id):
        pane = cls.__new__(cls)
        pane.coppice, pane.id = coppice, id
        pane.branch = pane["branch"]
        return pane

    def __getitem__(self, field):
        return next(pane for pane in self.coppice.json("pane", "list")
                    if pane["id"] == self.id)[field]

    def screen(self):
        return self.coppice("pane", "capture", self.id).stdout

    def explain(self):
        return self.coppice.json("agent", "explain", self.id)

    def report(self):
        return self.coppice("agent", "explain", self.id).stdout + self.screen()

    def shows(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"{text!r} in\n{self.report()}")

    def becomes(self, state, field="agent_state"):
        wait_until(lambda: self[field] == state, lambda: f"{state} in\n{self.report()}")

    def keys(self, *names):
        for name in names:
            self.coppice("pane", "send", self.id, "--key", name)

    def enter(self, line, then=None):
        self.coppice("pane", "send", self.id, line + "\n")
        if then:
            self.becomes(then)


def timeline(coppice, branch):
    return {entry["label"]: entry for entry in coppice.json("timeline", branch)}


class Toy(Pane):
    """The toy agent in a branch's checkout, for the tests of timelines."""

    def __init__(self, coppice, branch, *flags):
        define_agent(coppice, "toy", RULES)
        install_toy(coppice, branch)
        super().__init__(coppice, branch, "toy", *flags,
                         workdir="project" if coppice.branches()[branch]["repos"] else ".")
        self.branch = branch
        self.becomes("idle")

    def turn(self, command, kept=True):
        """Has it run the command. Returns the turn's entry in the timeline, if it gets one."""
        before = timeline(self.coppice, self.branch)
        self.becomes("toy", "agent")
        self.shows("toy>")
        self.enter("work", "working")
        self.enter(f"do {command}", "done")
        return kept and wait_until(lambda: [
            entry for label, entry in timeline(self.coppice, self.branch).items()
            if label not in before and entry["turn"]], "the turn's entry")[0]


class Desktop:
    """An X server and a session bus of the test's own, with a daemon that shows notifications."""

    def __init__(self, coppice):
        self.coppice, self.programs, self.env = coppice, [], {}
        self.env["DISPLAY"] = ":" + self.first_line("Xvfb", "-displayfd", "1", "-nolisten", "tcp",
                                                    "-noreset", "-screen", "0", "640x480x24")
        self.env["DBUS_SESSION_BUS_ADDRESS"] = self.first_line(
            "dbus-daemon", "--session", "--nofork", "--print-address",
            f"--address=unix:path={coppice.folder}/bus")
        self.log = coppice.folder / "notifications"
        with self.log.open("w") as log:
            self.start("stdbuf", "-oL", "dunst", "-print", "-config", os.devnull, stdout=log)
        wait_until(lambda: "true" in coppice.run(
            "dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/",
            "org.freedesktop.DBus.NameHasOwner", "string:org.freedesktop.Notifications",
            env=self.env).stdout)

    def start(self, *argv, **options):
        self.programs.append(subprocess.Popen(argv, env={**self.coppice.env, **self.env},
                                              stderr=subprocess.DEVNULL, **options))
        return self.programs[-1]

    def first_line(self, *argv):
        return self.start(*argv, stdout=subprocess.PIPE, text=True).stdout.readline().strip()

    def notifications(self):
        return re.findall(r"summary: '(.*)'\n\tbody: '(.*)'", self.log.read_text())

    def copy(self, kind, content):
        xclip = ["xclip", "-selection", "clipboard", "-target"]
        path = self.coppice.folder / f"copied-{len(self.programs)}"
        path.write_bytes(content)
        self.start(*xclip, kind, "-quiet", path, stdout=subprocess.DEVNULL)
        wait_until(lambda: content == self.coppice.run(*xclip, kind, "-out", env=self.env,
                                                       input=b"", status=None).stdout)

    def close(self):
        for program in reversed(self.programs):
            program.terminate()
            program.wait()
