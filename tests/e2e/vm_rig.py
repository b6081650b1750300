"""What tests of virtual machines share. They run under emulation, which every host can do."""

import json
import os
import subprocess
from pathlib import Path

from audit import cgroup_pids
from harness import TOP


def shared_kernel():
    """The distribution's kernel, downloaded once for all tests."""
    folder = Path(f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}") / "kernel"
    folder.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["sh", TOP / "src/engine/local/vm/kernel.sh", folder], check=True, cwd="/")
    return folder


def configure(coppice, **settings):
    """Sets the `vm` keys of a home's config.yaml, and keeps the others. None leaves a key out."""
    settings = {"accel": "tcg", **settings}
    if "kernel" not in settings:
        settings["kernel"] = str(shared_kernel())
    settings = {key: value for key, value in settings.items() if value is not None}
    path = coppice.config / "config.yaml"
    text = path.read_text() if path.exists() else ""
    if text.startswith("{"):
        path.write_text(json.dumps({**json.loads(text), "vm": settings}))
    else:
        kept = [line for line in text.splitlines() if not line.startswith("vm:")]
        path.write_text("\n".join([*kept, f"vm: {json.dumps(settings)}\n"]))


def cgroup_of(coppice, branch, suffix=""):
    identity = coppice.branches()[branch]["id"]
    recorded = json.loads((coppice.home / f"run/machines/{identity}/cgroups.json").read_text())
    return Path(recorded["folders"][0] + suffix)


def processes(cgroup, program):
    """The ids of those in a cgroup or below it whose command line has that text."""
    found = []
    for pid in cgroup_pids(cgroup):
        try:
            command = Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
        if program in command.partition("{")[0]:
            found.append(pid)
    return sorted(found)


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {line.partition(":")[0]: line.partition(":")[2].split() for line in lines}
