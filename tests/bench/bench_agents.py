"""What following agents costs the server and the pane processes: at rest, and all at work."""

import time
from pathlib import Path

from agent_rig import Pane
from harness import wait_until

PANES, SECONDS = 30, 10
# Under Claude Code's name and rules: a full screen, and once told to, ten frames a second.
ACTOR = r"""#!/bin/bash
rule=$(printf '─%.0s' {1..200})
for n in {1..60}; do printf '  %0190d\n' $n; done
printf '\n%s\n❯ \n%s\n  ? for shortcuts\e]0;✳ Claude Code\a' "$rule" "$rule"
read -rs
for ((n = 0; ; n++)); do
    printf '\e[4A\r✢ Working %d\e[4B\e]0;◐ Claude Code\a' $n
    read -rst .1
done
"""


def run(coppice, report):
    coppice("branch", "box", "--airgap")
    coppice.sh("box", "cd /usr/local/bin; tee claude >other; chmod +x claude other", root=True,
               input=ACTOR)
    server = coppice.json("server", "status")["pid"]

    def percent():
        pids = [server, *(pane["pid"] for pane in coppice.json("pane", "list"))]

        def used():
            return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids)
        before = used()
        time.sleep(SECONDS)
        return (used() - before) / 1e7 / SECONDS

    def measure(program):
        panes = [Pane(coppice, "box", program, size="200x50") for _ in range(PANES)]
        wait_until(lambda: program != "claude" or len(coppice.json("agent", "list")) == PANES)
        time.sleep(2)
        resting = percent()
        for pane in panes:
            pane.enter("", "working" if program == "claude" else None)
        working = percent()
        for pane in panes:
            coppice("pane", "kill", pane.id)
        return resting, working

    plain, followed = measure("other"), measure("claude")
    report.line(f"{PANES} idle agents, in % of a core",
                f"the same, not followed: {plain[0]:.2f}%", followed[0], most=2)
    report.line(f"{PANES} agents at work, in % of a core",
                f"the same, not followed: {plain[1]:.2f}%", followed[1])
