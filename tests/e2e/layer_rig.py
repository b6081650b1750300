"""For the tests of checkpoints and forks: random file operations, and what the store holds."""

import json
import subprocess

from audit import processes
from harness import TOP, wait_until


def install_shuffle(coppice, branch):
    """shuffle.c says what it does."""
    program = coppice.folder / "shuffle"
    if not program.exists():
        coppice.run("cc", "-O1", "-D_GNU_SOURCE", "-o", program, "tests/e2e/shuffle.c", cwd=TOP)
    coppice("exec", branch, "--root", "--", "sh", "-c",
            "cat >/usr/local/bin/shuffle; chmod +x /usr/local/bin/shuffle",
            input=program.read_bytes())


def settle(coppice):
    """Waits for the sweeping and merging in the background."""
    def is_quiet():
        return not coppice.json("server", "status")["jobs"] and not any(
            argv[1:2] == ["__engine"] and argv[2] != "monitor"
            for argv in processes(coppice).values())
    wait_until(lambda: is_quiet() and is_quiet(), "the layers to be tidied", 600)


def stored_bytes(coppice, *folders):
    """Of the machines and their layers. An ordinary user can read those only in a namespace."""
    settle(coppice)
    paths = [coppice.data / "local" / name for name in folders or ("machines", "layers")]
    outer = [] if coppice.data.stat().st_uid == 0 else ["unshare", "--map-root-user", "--map-auto"]
    done = subprocess.run([*outer, "du", "-scB1", *paths], capture_output=True, text=True)
    return int(done.stdout.split()[-2])


def depth(coppice, branch):
    """How many layers lie between its own files and its template."""
    settle(coppice)
    store = coppice.data / "local"
    record = store / "machines" / coppice.branches()[branch]["id"] / "machine.json"
    layer, count = json.loads(record.read_text()).get("layer"), 0
    while layer:
        layer = json.loads((store / "layers" / layer / "layer.json").read_text()).get("parent")
        count += 1
    return count
