"""A later branch of a 500 MB checkout, beside a branch with no checkout."""

import os

from measure import medians, seconds

FILES, FILE_SIZE = 5000, 100 << 10


def run(coppice, report):
    checkout = coppice.checkout("large")
    for number in range(FILES):
        path = checkout / f"part-{number % 50}/{number}"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(os.urandom(FILE_SIZE))
    coppice.git(checkout, "-c", "core.compression=0", "add", "-A")
    coppice.git(checkout, "-c", "gc.auto=0", "commit", "-qm", "Fill")

    def branch(*options):
        taken = seconds(lambda: coppice("branch", "timed", *options, cwd=checkout))
        coppice("destroy", "timed", "--yes", "--force")
        return taken

    def after_a_commit():
        (checkout / "README").write_bytes(os.urandom(16))
        coppice.git(checkout, "-c", "gc.auto=0", "commit", "-qam", "Change")
        return branch()

    first = branch()
    os.sync()
    later, empty = medians(7, after_a_commit, lambda: branch("--no-repo"))
    report.line("second branch of a 500 MB checkout / empty branch",
                f"{later * 1000:.0f} / {empty * 1000:.0f} ms (the first: {first:.0f} s)",
                later / empty, most=2)
