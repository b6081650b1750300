"""Branches of a long history, beside `git pack-objects` and `git worktree add`.

COPPICE_BENCH_REPO names a repository to clone. By default one is made up, of the size of git's."""

import os
import random
import subprocess

from measure import medians, seconds

COMMITS, FILES, LINES = 82000, 4700, 300


def made_up_history():
    choose = random.Random(1)
    files = [[choose.randbytes(16).hex() for _ in range(LINES)] for _ in range(FILES)]
    for number in range(COMMITS):
        yield ("commit refs/heads/main\n"
               f"committer Test <test@example.test> {10**9 + number} +0000\n"
               f"data <<END\nChange {number}\nEND\n")
        for index in choose.sample(range(FILES), 2) if number else range(FILES):
            files[index][choose.randrange(LINES)] = choose.randbytes(16).hex()
            text = "\n".join(files[index])
            yield f"M 644 inline part-{index % 70}/{index}.c\ndata {len(text)}\n{text}\n"
        if number % 100 == 0:
            yield f"reset refs/tags/v{number}\nfrom refs/heads/main\n"


def make_checkout(coppice):
    checkout = coppice.cwd / "long"
    if source := os.environ.get("COPPICE_BENCH_REPO"):
        coppice.git(coppice.cwd, "clone", "-q", "--no-local", source, checkout)
        return checkout
    coppice.git(coppice.cwd, "init", "-q", checkout)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=checkout, env=coppice.env,
                          stdin=subprocess.PIPE, text=True) as importer:
        importer.stdin.writelines(made_up_history())
    coppice.git(checkout, "repack", "-adfq", "--no-write-bitmap-index")
    coppice.git(checkout, "reset", "-q", "--hard")
    return checkout


def run(coppice, report):
    checkout = make_checkout(coppice)
    commits = int(coppice.git(checkout, "rev-list", "--count", "HEAD"))

    def quietly(work):
        os.sync()
        return seconds(work)

    def branch():
        taken = quietly(lambda: coppice("branch", "timed", cwd=checkout))
        coppice("destroy", "timed", "--yes", "--force", "--purge")
        return taken

    def first_branch():
        nonlocal checkout
        checkout = checkout.rename(f"{checkout}+")  # which makes it new to Coppice
        return branch()

    def pack_objects():
        return quietly(lambda: coppice.git(checkout, "pack-objects", "-q", "--revs",
                                           "--delta-base-offset", coppice.cwd / "pack",
                                           input="HEAD\n"))

    def work_tree():
        taken = quietly(lambda: coppice.git(checkout, "worktree", "add", "-qd", "../tree"))
        coppice.git(checkout, "worktree", "remove", "../tree")
        return taken

    def after_a_commit():
        (checkout / "bench").write_bytes(os.urandom(16))
        coppice.git(checkout, "add", "bench")
        coppice.git(checkout, "-c", "gc.auto=0", "commit", "-qm", "Change")
        return branch()

    first, packing = medians(3, first_branch, pack_objects)
    report.line(f"first branch of {commits} commits, over pack-objects",
                f"{first:.1f} s; pack-objects {packing:.1f} s", first / packing, most=1.5)
    coppice("branch", "used", cwd=checkout)
    coppice.sh("used", "git ls-files | head -200 | xargs truncate -s +1")
    later, peer = medians(7, after_a_commit, work_tree)
    report.line("a later branch, over `git worktree add`",
                f"{later * 1000:.0f} ms; worktree {peer * 1000:.0f} ms", later / peer, most=1)
