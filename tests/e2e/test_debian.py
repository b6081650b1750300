"""Which Debian a store builds on, and building it on hosts that are not Debian."""

import json
import os
from pathlib import Path

import pytest

from harness import PROGRAM, remove_tree
from template_rig import Site, configure, listed, template
from test_upgrade import release  # noqa: F401 (a fixture)

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
UBUNTU = "ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble\n"
UBUNTU_SOURCES = ("deb http://ubuntu.example.test/ubuntu noble main\n"
                  "deb http://vendor.example.test/ trixie main\n")
LONG = {"timeout": 3600}


def asked_for(coppice, name="tpl-minimal", **setting):
    """The image that a build looks for on a host without apt, where the server has none."""
    coppice.env["PATH"] = str(programs := coppice.cwd / "bin")
    if not programs.exists():
        programs.mkdir()
        for program in Path("/usr/bin").iterdir():
            if program.name != "apt-get":
                (programs / program.name).symlink_to(program)
    with Site() as site:
        site.files["/streams/v1/index.json"] = b"{}"
        configure(coppice, {"base-image": {"server": site.url, **setting}})
        message = coppice.fails("build", name)
    (number,) = [number for number in ("12", "13") if f"debian/{number}" in message]
    return number


def test_a_new_store_has_debian_13_unless_12_is_named(empty):
    template(empty, "own", None, image="debian-12")
    assert asked_for(empty, image="debian-12") == "12"
    assert [asked_for(empty), asked_for(empty, "own")] == ["13", "12"]


@pytest.mark.parametrize("folder, version, kept", [
    ("templates", "12.11", "12"), ("templates", "13.1", "13"), ("hosts/far/templates", None, "12")])
def test_a_store_from_before_keeps_its_debian_even_with_no_template_left(empty, folder, version,
                                                                         kept):
    (empty.data / folder).mkdir(parents=True)
    (empty.data / folder / "tpl-minimal.json").write_text(json.dumps(
        {"version": 1, "image": "a" * 12, "parent_image": "b" * 12}))
    if version:
        (etc := empty.data / "local/images" / ("b" * 12) / "root/etc").mkdir(parents=True)
        (etc / "debian_version").write_text(version + "\n")
    empty("templates")
    empty("server", "stop")
    remove_tree(empty.data / folder)
    template(empty, "own", None, image="debian")
    assert [asked_for(empty), asked_for(empty, "own")] == [kept, kept]
    assert asked_for(empty, image="debian-13") == "13"


@pytest.mark.parametrize("text, words", [
    ("{", "base.json is damaged"), ('{"version": 2}', "by a newer Coppice"),
    ('{"version": 1, "debian": "debian-99"}', "base-image: debian-13")])
def test_a_note_of_the_base_that_cannot_be_used_is_named_and_left_alone(empty, text, words):
    empty.data.mkdir()
    (empty.data / "base.json").write_text(text)
    assert words in empty.fails("build", "tpl-minimal")
    assert (empty.data / "base.json").read_text() == text


@pytest.mark.full
def test_the_first_releases_store_keeps_its_debian_until_moved(release, empty):  # noqa: F811
    def version_in(name):
        empty("branch", name, "--airgap")
        return empty.sh(name, "cut -d. -f1 /etc/debian_version")

    empty.run(release, "build", "tpl-minimal", **LONG)
    empty("server", "stop")
    first = version_in("first")
    assert not listed(empty)["tpl-minimal"]["definition_changed"]
    empty("build", "tpl-minimal", **LONG)
    assert version_in("rebuilt") == first
    configure(empty, {"base-image": "debian-13"})
    assert listed(empty)["tpl-minimal"]["outdated"]
    empty("build", "tpl-minimal", **LONG)
    assert version_in("moved") == "13\n"
    assert empty.sh("first", "cut -d. -f1 /etc/debian_version") == first


def start_elsewhere(coppice, keys, sources=UBUNTU_SOURCES, system=UBUNTU):
    """
    Starts the server on what looks like another system, where apt trusts no key of Debian's and
    there is no gpg. The keyring has the keys of the release `keys`, or with None is not installed.
    """
    scene = coppice.folder / "scene"
    for folder in ("apt/trusted.gpg.d", "lists/partial", "keyrings"):
        (scene / folder).mkdir(parents=True)
    coppice.run("cp", "-rL", "/etc/apt/apt.conf.d", scene / "apt")
    (scene / "apt/sources.list").write_text(sources)
    (scene / "os-release").write_text(system)
    if keys:
        (scene / "keyrings" / KEYRING.name).write_bytes(b"".join(
            path.read_bytes() for path in KEYRING.parent.glob(f"debian-archive-{keys}-*.gpg")))
    os.chmod(coppice.folder, 0o755)
    coppice.run("unshare", "--mount", "sh", "-ec", """
        mount --bind apt /etc/apt; mount --bind lists /var/lib/apt/lists
        mount --bind keyrings /usr/share/keyrings; mount --bind os-release /etc/os-release
        [ ! -e /usr/bin/gpg ] || mount --bind /dev/null /usr/bin/gpg
        exec "$0" list""", PROGRAM, cwd=scene)


@pytest.mark.needs_root
@pytest.mark.parametrize("keys, remedy", [(None, "Install the package debian-archive-keyring"),
                                          ("bullseye", "base-image: images:debian/13")])
def test_a_missing_or_old_keyring_stops_a_build_before_it_starts(empty, keys, remedy):
    start_elsewhere(empty, keys)
    message = empty.fails("build", "tpl-minimal")
    assert remedy in message and "Installing Debian" not in message
    assert remedy in " ".join(empty("doctor", status=None).stdout.split())


@pytest.mark.needs_root
def test_a_mirror_without_debian_13_is_named_with_the_setting_that_helps(empty):
    with Site() as mirror:
        start_elsewhere(empty, "bookworm", f"deb {mirror.url}/debian bookworm main\n",
                        "ID=debian\nVERSION_CODENAME=bookworm\n")
        message = empty.fails("build", "tpl-minimal")
    assert f"{mirror.url}/debian trixie Release" in message and "base-image: debian-12" in message


@pytest.mark.full
@pytest.mark.needs_root
def test_a_host_like_ubuntu_builds_debian_13_with_only_debian_12s_keys(empty):
    start_elsewhere(empty, "bookworm")
    empty("branch", "a", **LONG)
    assert empty.sh("a", "cut -d. -f1 /etc/debian_version; sudo apt-get -qq update --error-on=any; "
                         "grep -c trixie-security /etc/apt/sources.list") == "13\n1\n"
