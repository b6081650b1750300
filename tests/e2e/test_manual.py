"""The commands that the manual's first pages show, run as they are written."""

import re

import pytest

from harness import TOP


def run_page(coppice, page, cwd):
    blocks = re.findall(r"^```sh\n(.*?)^```", (TOP / "doc" / page).read_text(), re.M | re.S)
    script = "".join(blocks)
    # OpenSSH finds its settings through the passwd file, not HOME.
    prelude = "".join(f'{name}() {{ command {name} -F ~/.ssh/config "$@"; }}\n'
                      for name in ("ssh", "scp", "sftp"))
    return coppice.run("bash", "-exc", prelude + script, cwd=cwd, input="made-up-secret\n",
                       env={"RSYNC_RSH": f"ssh -F {coppice.cwd}/.ssh/config"})


def test_getting_started(coppice):
    checkout = coppice.checkout()
    run_page(coppice, "getting-started.md", checkout)
    assert (checkout / "NOTES").read_text() == "hello\n" and not coppice.branches()


def test_migrating(coppice):
    images = coppice.cwd / ".config/incus-spawn/images"
    images.mkdir(parents=True)
    (images / "mine.yaml").write_text("name: tpl-mine\nparent: tpl-minimal\n")
    coppice("branch", "fix-auth")
    assert "tpl-mine" in run_page(coppice, "migrating.md", coppice.cwd).stdout


@pytest.mark.full
def test_editors(coppice):
    checkout = coppice.checkout()
    coppice("branch", "fix-auth", cwd=checkout)
    (coppice.cwd / "code").write_text("#!/bin/sh\n")
    (coppice.cwd / "code").chmod(0o755)
    coppice.env["PATH"] += f":{coppice.cwd}"
    coppice("open", "fix-auth", "--yes", "--print")
    assert "git version" in run_page(coppice, "editors.md", checkout).stdout
    assert (checkout / "apt-copy/apt.conf.d").is_dir()
