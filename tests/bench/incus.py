"""A private Incus on btrfs, with no network, whose container `tpl` is a copy of tpl-minimal."""

import contextlib
import os
import subprocess

from harness import wait_until

# A new network namespace needs a sysfs of its own, and that hides the cgroups.
START = """
    mkdir $1/cgroup; mount --rbind /sys/fs/cgroup $1/cgroup
    mount -t sysfs sysfs /sys; mount --rbind $1/cgroup /sys/fs/cgroup
    ip link set lo up
    exec incusd"""
METADATA = f"architecture: {os.uname().machine}\ncreation_date: 1\n"


def export_template(coppice, folder):
    coppice("branch", "source", "--airgap")
    with open(folder / "root.tar", "wb") as archive:
        coppice.spawn("exec", "source", "--root", "--", "sh", "-c",
                      ": >/etc/machine-id; tar -c --one-file-system --xattrs -C / .",
                      stdout=archive).communicate()
    coppice("destroy", "source", "--force")
    (folder / "metadata.yaml").write_text(METADATA)
    coppice.run("tar", "-cf", "metadata.tar", "metadata.yaml", cwd=folder)


@contextlib.contextmanager
def private_incus(coppice):
    """Yields a function that runs the incus command. It sets INCUS_DIR in coppice.env."""
    folder = coppice.folder / "incus"
    folder.mkdir()
    coppice.folder.chmod(0o711)
    coppice.env["INCUS_DIR"] = str(folder)
    export_template(coppice, folder)
    daemon = subprocess.Popen(
        ["unshare", "--net", "--mount", "sh", "-ec", START, "sh", folder],
        env={**coppice.env, "INCUS_SKIP_INSTANCE_TYPES": "1",
             "PATH": "/usr/libexec/incus:/usr/sbin:/usr/bin:/sbin:/bin"},
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def incus(*args, **options):
        return coppice.run("incus", *args, **options)
    try:
        wait_until(lambda: incus("admin", "waitready", "-t", "1", status=None).returncode == 0)
        incus("storage", "create", "pool", "btrfs", "size=4GiB")
        incus("profile", "device", "add", "default", "root", "disk", "path=/", "pool=pool")
        incus("image", "import", folder / "metadata.tar", folder / "root.tar", "--alias", "base")
        incus("create", "base", "tpl")
        incus("start", "tpl")  # so that shifting its ids is not counted against each copy
        incus("stop", "--force", "tpl")
        yield incus
    finally:
        incus("admin", "shutdown", "--force", status=None)
        daemon.terminate()
        daemon.wait()
