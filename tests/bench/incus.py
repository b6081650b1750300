"""A private Incus on btrfs, with no network, whose container `tpl` is a copy of tpl-minimal."""

import contextlib
import os

from incus_rig import Incus, export_system

METADATA = f"architecture: {os.uname().machine}\ncreation_date: 1\n"


@contextlib.contextmanager
def private_incus(coppice):
    """Yields a function that runs the incus command. It sets INCUS_DIR in coppice.env."""
    folder = coppice.folder
    folder.chmod(0o711)
    export_system(coppice, folder / "root.tar")
    (folder / "metadata.yaml").write_text(METADATA)
    coppice.run("tar", "-cf", "metadata.tar", "metadata.yaml", cwd=folder)
    incus = Incus(folder / "incus")
    coppice.env["INCUS_DIR"] = incus.env["INCUS_DIR"]
    try:
        incus.start()
        incus("profile", "device", "add", "default", "root", "disk", "path=/", "pool=pool")
        incus("image", "import", folder / "metadata.tar", folder / "root.tar", "--alias", "base")
        incus("create", "base", "tpl")
        incus("start", "tpl")  # so that shifting its ids is not counted against each copy
        incus("stop", "--force", "tpl")
        yield incus
    finally:
        incus.close()
