"""A branch with 100,000 files of dependencies, beside one of the same checkout with none."""

import os

from measure import medians, seconds
from template_rig import define

FILES = 100_000
INSTALL = f"""for package in $(seq {FILES // 100}); do
    mkdir -p node_modules/$package
    head -c 400K /dev/urandom | split -b 4K - node_modules/$package/
done
"""


def run(coppice, report):
    checkout = coppice.checkout("shop", {"lock": "1\n", ".gitignore": "node_modules\n"})
    define(checkout / ".coppice", name="tpl-shop", parent="tpl-minimal", setup=INSTALL)
    first = seconds(lambda: coppice("setup", "--yes", cwd=checkout))

    def branch(*options):
        (checkout / "code").write_bytes(os.urandom(16))
        coppice.git(checkout, "add", "code")
        coppice.git(checkout, "commit", "-qm", "Change")
        taken = seconds(lambda: coppice("branch", "timed", *options, cwd=checkout))
        found = int(coppice.sh("timed", "find . -path './node_modules/*' -type f | wc -l"))
        assert found == (0 if options else FILES)
        coppice("destroy", "timed", "--yes", "--force", "--purge")
        return taken

    os.sync()
    ready, without, empty = medians(7, branch, lambda: branch("--from", "tpl-minimal"),
                                    lambda: branch("--no-repo"))
    report.line("100,000 files of dependencies / the checkout alone",
                f"{ready * 1000:.0f} / {without * 1000:.0f} ms (the set-up: {first:.0f} s)",
                ready / without, most=2)
    report.line("100,000 files of dependencies / empty branch",
                f"{ready * 1000:.0f} / {empty * 1000:.0f} ms", ready / empty, most=2)
