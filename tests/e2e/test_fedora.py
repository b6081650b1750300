"""A base with Fedora's repository files and the real dnf, against a mock of Fedora's servers."""

import hashlib
import io
import platform
import tarfile

import pytest

from internet import Internet
from template_rig import template

pytestmark = pytest.mark.full
METALINK = "metalink=https://mirrors.fedoraproject.org/metalink?repo={}-$releasever&arch=$basearch"
# Laid out as in the package fedora-repos.
REPOSITORIES = f"""[fedora]
name=Fedora
#baseurl=http://download.example/pub/fedora/linux/releases/$releasever/Everything/$basearch/os/
{METALINK.format("fedora")}
gpgcheck=0
skip_if_unavailable=False

[fedora-cisco-openh264]
name=The codec
{METALINK.format("fedora-cisco-openh264")}
gpgcheck=0
skip_if_unavailable=False
"""
MAKE_REPOSITORIES = r"""
for name in first second codec; do
    printf '%s\n' "Name: $name" 'Version: 1' 'Release: 1' 'Summary: A test' 'License: MIT' \
        'BuildArch: noarch' %description %install "touch %{buildroot}/$name-is-here" \
        %files "/$name-is-here" >$name.spec
    rpmbuild -bb --define "_rpmdir $PWD/$([ $name = codec ] && echo codecs || echo main)" $name.spec
done >&2
createrepo_c main >&2; createrepo_c codecs >&2; tar -c main codecs"""


def offer(files, archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as repositories:
        repositories.extractall(files)
    release = files / "pub/fedora/linux/releases/44/Everything" / platform.machine()
    release.mkdir(parents=True)
    (files / "main").rename(release / "os")
    digest = hashlib.sha256((files / "codecs/repodata/repomd.xml").read_bytes()).hexdigest()
    # The mock has one metalink for all, so the first repository could not work by it.
    (files / "metalink").write_text(f"""<?xml version="1.0"?>
        <metalink version="3.0" xmlns="http://www.metalinker.org/"><files><file name="repomd.xml">
        <verification><hash type="sha256">{digest}</hash></verification><resources>
        <url protocol="https">https://codecs.fedoraproject.org/codecs/repodata/repomd.xml</url>
        </resources></file></files></metalink>""")


def test_a_fedora_base_builds_and_installs_within_the_allowlist(coppice):
    mock = Internet(coppice.folder / "internet",
                    [f"{name}.fedoraproject.org" for name in ("dl", "mirrors", "codecs")])
    coppice.afterwards.append(mock.close)
    mock.configure(coppice)
    coppice("branch", "donor", "--no-repo")
    coppice.sh("donor", "apt-get -qq update; apt-get -qq install -y --no-install-recommends "
                        "dnf rpm createrepo-c", root=True)
    offer(mock.folder / "files", coppice.sh("donor", MAKE_REPOSITORIES, input=b""))
    coppice.sh("donor", "cat >/usr/local/share/ca-certificates/mock.crt; update-ca-certificates",
               root=True, input=mock.ca.read_text())
    (coppice.cwd / "base.tar").write_bytes(coppice.sh("donor", """
        mkdir -p /etc/yum.repos.d /etc/dnf/vars; cat >/etc/yum.repos.d/fedora.repo
        echo 44 >/etc/dnf/vars/releasever; rm /usr/bin/apt-get
        tar -C / -c --one-file-system .""", root=True, input=REPOSITORIES.encode(), status=None))

    template(coppice, "fedora-like", None, image=str(coppice.cwd / "base.tar"), packages=["first"])
    coppice("branch", "b", "--from", "fedora-like", "--no-repo")
    coppice.sh("b", "sudo dnf -y install second codec; ls /{first,second,codec}-is-here")
    assert not coppice.json("net", "held", "b")
    assert {seen.headers["Host"] for seen in mock.seen if seen.path.endswith(".rpm")} == {
        "dl.fedoraproject.org", "codecs.fedoraproject.org"}
