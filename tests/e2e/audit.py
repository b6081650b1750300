"""Checks that a home is whole, and holds nothing that no branch, template or pane accounts for."""

import json
import os
from contextlib import suppress
from pathlib import Path

from harness import is_alive, wait_until


def read_or_empty(path):
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def statuses(folder):
    """Of all that is below a folder in use, as {path: stat}. What goes meanwhile is left out."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(FileNotFoundError):
                found[Path(parent, name)] = os.lstat(Path(parent, name))
    return found


def cgroup_pids(cgroup):
    """Those in it and below it, where a guest's systemd adds and removes cgroups at any time."""
    return [int(pid) for folder, _, _ in os.walk(cgroup)
            for pid in read_or_empty(f"{folder}/cgroup.procs").split()]


def processes(coppice):
    """The host's processes that this home has started, as {pid: arguments}."""
    mark = f"COPPICE_HOME={coppice.home}\0".encode()
    found = {int(pid): read_or_empty(f"/proc/{pid}/cmdline").decode().split("\0")
             for pid in os.listdir("/proc")
             if pid.isdigit() and mark in read_or_empty(f"/proc/{pid}/environ")}
    return {pid: argv for pid, argv in found.items() if is_alive(pid)}


def cgroups(coppice):
    """Those of the machines that run now, as {id: folders}."""
    return {path.parent.name: [Path(folder) for folder in json.loads(text)["folders"] if folder]
            for path in coppice.home.glob("run/machines/*/cgroups.json")
            if (text := read_or_empty(path))}


def guest_pids(coppice, name):
    [unified, *_] = cgroups(coppice)[coppice.branches()[name]["id"]]
    return cgroup_pids(unified)


def parent_of(pid):
    """0 if it has gone."""
    return int((read_or_empty(f"/proc/{pid}/stat") or b"? 0").rpartition(b")")[2].split()[1])


def helper_pid(coppice, name):
    """The one that serves the link, which is the child of its supervisor."""
    helpers = [pid for pid in guest_pids(coppice, name)
               if read_or_empty(f"/proc/{pid}/cmdline").endswith(b"/helper\0boot\0")]
    return next(pid for pid in helpers if parent_of(pid) in helpers)


def records(folder):
    return [json.loads(path.read_text()) for path in folder.glob("*.json")]


def names(folder):
    return {path.name for path in folder.glob("*") if not path.is_symlink()}


def needed_images(coppice, branches):
    needed = set()
    for record in branches + records(coppice.data / "templates") + records(
            coppice.data / "derived"):
        image = record["image"]
        while image:
            needed.add(image)
            image = json.loads(
                (coppice.data / "local/images" / image / "image.json").read_text())["parent"]
    return needed | names(coppice.data / "checkouts")


def stray_layers(coppice):
    """Those that no machine lies on, no index names and no monitor has mounted."""
    store = coppice.data / "local"
    tops = [record.get(key) for path in store.glob("machines/*/machine.json")
            for record in [json.loads(read_or_empty(path) or "{}")] for key in ("layer", "storage")]
    tops += [read_or_empty(path)[16:28].decode() for path in store.glob("machines/*/index/*")]
    strays = names(store / "layers")
    for layer in tops:
        while layer:
            strays.discard(layer)
            record = read_or_empty(store / "layers" / layer / "layer.json")
            layer = json.loads(record or "{}").get("parent")
    return {layer for layer in strays if not is_locked(store / "layers" / layer)}


def is_locked(folder):
    with suppress(FileNotFoundError):
        return f":{folder.stat().st_ino} " in Path("/proc/locks").read_text()
    return False


def stray_refs(coppice, repos):
    for store in {repo["store"] for repo in repos}:
        keys = {repo["key"] for repo in repos if repo["store"] == store}
        refs = coppice.git(coppice.data / "repos" / store, "for-each-ref", "--format=%(refname)")
        yield from (ref for ref in refs.split() if ref.split("/")[2] not in keys)


def leftovers(coppice, earlier_cgroups):
    listed = coppice.branches().values()
    ids = {branch["id"] for branch in listed}
    running = {branch["id"] for branch in listed if branch["status"] != "stopped"}
    branches = records(coppice.data / "branches")
    repos = [repo for record in branches + records(coppice.data / "saved")
             for repo in record["repos"]]
    trash = {path.stem: mark for path in coppice.data.glob("branches/*.json")
             if (mark := json.loads(path.read_text()).get("trashed"))}
    ids |= set(trash)
    machines = names(coppice.data / "local/machines")
    # A rollback writes the record first, so one that was interrupted may have left it no files.
    unfilled = {id for id, mark in trash.items() if mark["rolled_back"]} - machines
    checkpoints = {entry["machine"] for record in branches
                   for entry in record["settings"].get("checkpoints", []) if entry.get("machine")}
    shallow = [path for pattern in ("*", "*/*", "repos/*/*") for path in coppice.data.glob(pattern)]
    monitors = {pid for pid, argv in processes(coppice).items()
                if argv[1:3] == ["__engine", "monitor"]}
    found = {
        "machines": machines ^ (ids - unfilled | checkpoints),
        "run folders": names(coppice.home / "run/machines") ^ running,
        "images": names(coppice.data / "local/images") - needed_images(coppice, branches),
        "layers": stray_layers(coppice),
        "stores": names(coppice.data / "repos") ^ {repo["store"] for repo in repos},
        "refs": list(stray_refs(coppice, repos)),
        "drafts": [path for path in shallow if ".draft-" in path.name],
        "locks": [path for path in statuses(coppice.data / "repos") if path.suffix == ".lock"],
        "scratch files": names(coppice.home / "cache/scratch"),
        "journals": {name.split(".")[0] for name in names(coppice.home / "state/network")} - ids,
        "pane sockets": len(names(coppice.home / "run/panes")) - len(coppice.json("pane", "list")),
        "cgroups": [folder for machine, folders in earlier_cgroups.items() for folder in folders
                    if machine not in running and folder.exists()],
        "mounts": str(coppice.data) + "/" in Path("/proc/mounts").read_text(),
        # A monitor's own child serves each of the host's folders.
        "monitors": sum(parent_of(pid) not in monitors for pid in monitors) - len(running),
        "programs": [argv for argv in processes(coppice).values()
                     if argv[0] in ("git", "sh", "rm", "cp", "curl", "prlimit")
                     and "[ended" not in " ".join(argv)
                     or argv[1:2] == ["__engine"] and argv[2] != "monitor"],
    }
    return {kind: items for kind, items in found.items() if items}


def audit(coppice, checkout=None, earlier_cgroups=None):
    assert "damaged" not in coppice("list").stderr
    wait_until(lambda: not coppice.json("server", "status")["jobs"], "the server to settle")
    wait_until(lambda: not leftovers(coppice, earlier_cgroups or {}),
               lambda: f"these to go: {leftovers(coppice, earlier_cgroups or {})}")
    for store in coppice.data.glob("repos/*"):
        coppice.git(store, "fsck", "--connectivity-only")
    if checkout:
        coppice.git(checkout, "fsck", "--connectivity-only")
        assert not list(checkout.glob(".git/**/*.lock"))
        assert not coppice.git(checkout, "status", "--porcelain")
        assert set(coppice.git(checkout, "remote").split()) == {
            name for name, branch in coppice.branches().items() if branch["repos"]}
