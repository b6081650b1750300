"""Sets three branches of this project to work, and saves the dashboard above two of their panes."""

import os
import sys
import time

from harness import TOP, Coppice
from picture import save

WORK = {
    "fix-auth": "sed -i 's/64/128/' src/base/buf.c; git commit -qam 'Start buffers larger'; "
                "echo '- test it' > TODO; git status -sb; git log --oneline -5; git show --format=",
    "perf": "for n in 1 2 3 4 5 6 7 8 9; do timeout $((n % 4 + 2)) "
            "sh -c \"head -c $((n * 20))M /dev/zero | tail | sha1sum - /dev/zero\"; "
            "head -c 2M /dev/urandom > run-$n; echo \"run $n done\"; sleep 2; done",
    "docs": "sed -i 1,4d doc/keys.md; git diff --stat",
}

coppice = Coppice()
try:
    if "COPPICE_TEST_CACHE" in os.environ:
        coppice.borrow_templates(Coppice(f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}"))
    coppice.run("git", "clone", "-q", TOP, "coppice")
    checkout = coppice.cwd / "coppice"
    for name in WORK:
        coppice("branch", name, *(["--airgap"] if name == "docs" else []), cwd=checkout)
    terminal = coppice.terminal("attach", "fix-auth", "perf", cwd=checkout, cols=132, rows=22)
    terminal.wait("@fix-auth", "@perf")
    coppice.sh("docs", WORK["docs"])
    for name in ("perf", "fix-auth"):
        terminal.prefix("o")
        terminal.run("clear; export PAGER=cat; " + WORK[name])
    terminal.wait("run 9 done", patience=120)
    panes = terminal.screen(styles=True)
    terminal.prefix("o")
    terminal.prefix("1")
    terminal.wait("Branches", "run 9 done")
    time.sleep(1)
    save(terminal.screen(styles=True) + "\033[0m" + panes, sys.argv[1])
finally:
    coppice.close()
