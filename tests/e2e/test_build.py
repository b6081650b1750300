"""Building templates: what goes into a layer, what is rebuilt, and what a failure leaves."""

import io
import json
import platform
import signal
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness import wait_until
from template_rig import Site, configure, images, listed, sha256, tar, template, tool

COMPOSE = """
services:
  web: {image: box, command: [/busybox, httpd, -f, -h, /www]}
  client:
    image: box
    depends_on: [web]
    command: [/busybox, sh, -c, "until /busybox wget -qO- http://web/; do /busybox sleep 1; done"]
"""
MAKE_IMAGE = """set -e
mkdir -p /tmp/box/www && cp /bin/busybox /tmp/box && echo served >/tmp/box/www/index.html
tar -C /tmp/box -c . | docker import - box
"""
UNIT = """[Service]
ExecStart=/bin/sh -c 'sleep 0.5; greet >/run/greeting; exec sleep infinity'
[Install]
WantedBy=multi-user.target
"""
# Of a base system, by tests that only boot it.
UNNEEDED = ("usr/share/locale", "usr/share/doc", "usr/share/man", "usr/share/perl*",
            "usr/share/zoneinfo", "usr/share/bash-completion", "usr/lib/git-core",
            "usr/lib/*/perl*", "usr/lib/*/gconv", "var/lib/apt/lists/*", "var/lib/dpkg/info/*",
            "var/cache/*")


@pytest.fixture
def site():
    with Site() as server:
        yield server


def built(done):
    return done.stderr.splitlines()[-1].removeprefix("Built ").split(", ")


def test_a_three_deep_chain_gives_a_branch_that_works_without_a_network(coppice, site):
    source = coppice.checkout("api", {"compose.yaml": COMPOSE})
    cache = coppice.cwd / ".cache/deps"
    cache.mkdir(parents=True)
    (cache / "from-host").write_text("host\n")
    download = site.offer("/greet.tgz", tar([("greet-1/greet", "#!/bin/sh\necho hello\n")]))
    tool(coppice, "greeter", ready="test -s /run/greeting", verify="greet",
         downloads=[{**download, "extract": "/opt",
                     "links": {"/opt/greet-1/greet": "/usr/local/bin/greet"}}],
         run=[f"cat >/etc/systemd/system/greeter.service <<'END'\n{UNIT}END",
              "systemctl enable greeter"])
    template(coppice, "net", packages=["tcpdump", "busybox-static"])
    template(coppice, "services", "net", tools=["greeter", "docker"])
    template(coppice, "app", "services",
             repos=[{"host-source": str(source),
                     "prime": MAKE_IMAGE + "cat ~/deps/from-host >primed; echo got >~/deps/new"}],
             **{"host-resources": [{"source": "~/.cache/deps", "path": "deps", "mode": "overlay"}]})
    assert built(coppice("build", "app")) == ["net", "services", "app"]

    coppice("branch", "a", "--from", "app", "--airgap")
    assert coppice.sh("a", "pwd; cat /run/greeting primed ~/deps/new").split() == [
        "/home/agentuser/api", "hello", "host", "got"]
    assert [path.name for path in cache.iterdir()] == ["from-host"]
    captured = coppice.sh("a", "ping -i 0.2 127.0.0.1 >/dev/null & sudo tcpdump -nc1 -i lo icmp; "
                               "kill $!")
    assert "ICMP echo" in captured
    assert "served" in coppice.sh("a", "docker compose run -T client")


def test_every_key_has_its_effect(coppice, site):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("kit/inside", "zipped\n")
    (coppice.cwd / "skills/review").mkdir(parents=True)
    (coppice.cwd / "skills/review/SKILL.md").write_text("skilled\n")
    (coppice.cwd / "note").write_text("copied\n")
    source = coppice.checkout("lib")
    coppice.git(source, "branch", "side")
    tool(coppice, "first", run=["id -un >/tmp/order && chmod 666 /tmp/order"])
    tool(coppice, "second", requires=["first"], parameters={"word": {"default": "none"}},
         downloads=[{**site.offer("/kit.zip", zipped.getvalue()), "extract": "~/opt"},
                    {**site.offer("/plain", b"plain\n"), "destination_file": "/etc/plain"},
                    {"url": site.url + "/absent", "destination_file": "/etc/never",
                     "arch": "aarch64" if platform.machine() == "x86_64" else "x86_64"}],
         run_as_user=['{ cat /tmp/order; id -un; echo ${param_word}; echo "$MOOD"; } >~/order'],
         files=[{"path": "~/.config/x/y", "content": "written\n"}])
    template(coppice, "full", tools=[{"second": {"word": "$(touch ~/evaluated); x"}}],
             remove_packages=["nano", "never-was"], mask_services=["unwanted.service"],
             env=[{"name": "MOOD", "value": "$calm"}], skills=["~/skills"], agent_note="Mind this.",
             repos=[{"host-source": "~/lib", "path": "/srv/lib", "branch": "side"}],
             workdir="~/opt", limits={"memory": "600M", "processes": 500},
             **{"host-resources": [{"source": "~/note", "mode": "copy"},
                                   {"source": "~/lib", "path": "~/tree", "mode": "copy"},
                                   {"source": "~/missing"}]})
    done = coppice("branch", "a", "--from", "full", "--pids", "400")
    assert "missing does not exist" in done.stderr
    assert coppice.sh("a", """
        pwd; cd
        cat order opt/kit/inside /etc/plain .config/x/y note .claude/skills/review/SKILL.md
        git -C /srv/lib branch --format '%(HEAD)%(refname:short)'
        stat -c %U opt/kit/inside .config/x tree/README /etc/plain
        systemctl is-enabled unwanted.service || tail -n1 /etc/claude-code/CLAUDE.md
        ls -d evaluated /etc/never /usr/bin/nano tree/.git/config tree/.git/HEAD 2>/dev/null || :
    """).splitlines() == [
        "/home/agentuser/opt", "root", "agentuser", "$(touch ~/evaluated); x", "$calm", "zipped",
        "plain", "written", "copied", "skilled", " main", "*side", "agentuser", "agentuser",
        "agentuser", "root", "masked", "Mind this.", "tree/.git/HEAD"]
    assert coppice.branches()["a"]["limits"].items() >= {"memory": 600 << 20,
                                                         "processes": 400}.items()


def test_repositories_and_skills_are_cloned_from_the_hosts_that_a_template_names(coppice, site):
    source = coppice.checkout("lib", {"README": "cloned\n", "set/one/SKILL.md": "first\n",
                                      "set/two/SKILL.md": "second\n"})
    coppice.git(source, "branch", "side")
    coppice.git(source, "update-server-info")
    for path in (source / ".git").rglob("*"):
        if path.is_file():
            site.offer(f"/lib.git/{path.relative_to(source / '.git')}", path.read_bytes())
    site.offer("/file", b"fetched\n")
    configure(coppice, {"broker": {"resolve": {
        "git.example.test:80": site.url.removeprefix("http://")}}})
    url = "http://git.example.test/lib.git"
    template(coppice, "cloner", repos=[{"url": url, "branch": "side", "prime": "cp README primed"}],
             skills={"repo": url, "ref": "side", "path": "set", "list": ["two"]},
             **{"host-resources": [{"source": "http://git.example.test/file", "path": "~/file",
                                    "mode": "copy"}]})
    coppice("branch", "a", "--from", "cloner", "--airgap")
    assert coppice.sh("a", "git branch --show-current; cat primed ~/file ~/.agents/skills/*/*"
                      ).split() == ["side", "cloned", "fetched", "second"]


def test_rebuilds_are_marked_chosen_and_reclaimed_without_disturbing_branches(coppice):
    def marks():
        return {name: [key for key in ("definition_changed", "parent_rebuilt") if entry[key]]
                for name, entry in listed(coppice).items() if entry["outdated"]}

    def say(word):
        template(coppice, "low", env=[{"name": "WORD", "value": word}])

    for name in ("tpl-dev", "tpl-java", "tpl-agent"):
        template(coppice, name, "nowhere")
    say("one")
    template(coppice, "high", "low")
    done = coppice("build", "--missing")
    assert built(done) == ["low", "high"] and "skipped tpl-dev" in done.stderr
    assert "Nothing to build" in coppice("build", "--out-of-sync").stderr
    coppice("branch", "old", "--from", "high")
    first = images(coppice)

    say("two")
    assert marks() == {"low": ["definition_changed"]}
    assert built(coppice("build", "low")) == ["low"]
    assert marks() == {"high": ["parent_rebuilt"]}
    assert built(coppice("build", "--out-of-sync")) == ["high"]
    assert built(coppice("build", "low", "--with-descendants")) == ["low", "high"]
    assert marks() == {}
    coppice("branch", "new", "--from", "high")
    coppice("stop", "old")
    coppice("start", "old")
    assert [coppice.sh(name, "echo $WORD") for name in ("old", "new")] == ["one\n", "two\n"]
    assert coppice.sh("old", "cat /etc/machine-id") != coppice.sh("new", "cat /etc/machine-id")

    coppice("destroy", "old", "new", "--yes", "--purge")
    wait_until(lambda: len(images(coppice)) == 2 and not images(coppice) & first, "a clear-out")
    coppice("templates", "remove", "high")
    wait_until(lambda: len(images(coppice)) == 1, "the removed layer to go")


def test_a_failed_build_names_its_step_keeps_the_old_template_and_leaves_a_branch(coppice):
    tool(coppice, "step", run=["echo good >/etc/mark"])
    template(coppice, "my.app", tools=["step"])
    coppice("build", "my.app")
    tool(coppice, "step", run=["echo half >/etc/mark", r"printf 'no \033[2Jluck\n'; exit 7"])
    message = coppice.fails("build", "my.app")
    assert '"step: run 2", with status 7: no ^[[2Jluck' in message
    assert "coppice shell my-app-failed-build" in message
    assert coppice.sh("my-app-failed-build", "cat /etc/mark") == "half\n"
    coppice("branch", "a", "--from", "my.app")
    assert coppice.sh("a", "cat /etc/mark") == "good\n"


def test_fedoras_names_on_debian_are_named_with_the_setting_that_helps(coppice):
    template(coppice, "java", packages=["less", "java-25-openjdk-devel", "gcc-c++"])
    message = coppice.fails("build", "java")
    assert "no package named java-25-openjdk-devel, gcc-c" in message
    assert "base-image: fedora" in message
    template(coppice, "copr", package_repos=[{"type": "copr", "name": "some/thing"}])
    assert "some/thing is for Fedora" in coppice.fails("build", "copr")


def test_a_cancelled_build_shows_its_log_until_then_and_leaves_nothing(coppice):
    tool(coppice, "slow", run=["echo waiting; exec sleep infinity"])
    template(coppice, "stuck", tools=["slow"])
    with coppice.spawn("build", "stuck", "--verbose") as build:
        assert "waiting\n" in build.stderr
        build.send_signal(signal.SIGINT)
        assert "cancelled" in build.stderr.read()
    assert build.returncode == 1
    assert not coppice.branches() and not listed(coppice)["stuck"]["built"]
    assert not list(coppice.data.glob("local/machines/*"))


def test_downloads_are_resumed_cached_and_verified(coppice, site):
    content = bytes(range(256)) * 4000
    download = {**site.offer("/big", content), "destination_file": "/opt/big"}
    site.cuts["/big"] = 300000
    tool(coppice, "big", downloads=[download],
         verify=f"sha256sum /opt/big | grep {sha256(content)}")
    template(coppice, "one", tools=["big"])
    template(coppice, "two", tools=["big"])
    coppice("build", "one", "two")
    assert site.requests == [("/big", None), ("/big", "bytes=300000-")]

    tool(coppice, "big", downloads=[{**download, "sha256": "0" * 64}])
    message = coppice.fails("build", "one")
    assert "big: downloading big" in message and f"is {sha256(content)}, not 0000" in message
    tool(coppice, "big", downloads=[{**download, "url": site.url + "/gone", "sha256": "1" * 64}])
    assert "404" in coppice.fails("build", "one")


@pytest.mark.parametrize("members", [
    [("../../../../etc/escaped", "x")],
    [("out", None, "/etc"), ("out/escaped", "x")],
], ids=["dots", "symlink"])
def test_an_archive_cannot_write_outside_its_target(coppice, site, members):
    tool(coppice, "bad", downloads=[{**site.offer("/bad.tgz", tar(members)), "extract": "/opt/t"}])
    template(coppice, "bad", tools=["bad"])
    assert "bad: downloading bad.tgz" in coppice.fails("build", "bad")
    coppice.sh("bad-failed-build", "test ! -e /etc/escaped")


@pytest.fixture(scope="module")
def system(base):
    """A root filesystem that Coppice has not prepared, as a tar archive."""
    base("branch", "donor", "--no-repo", "--airgap")
    base.sh("donor", "userdel -r agentuser; rm /etc/sudoers.d/agentuser; echo x >/etc/foreign",
            root=True)
    done = base("exec", "donor", "--root", "--", "tar", "-C", "/", "-c", "--one-file-system",
                *(f"--exclude=./{path}" for path in UNNEEDED),
                ".", input=b"", status=None)
    base.stop()
    return done.stdout


def serve_image(site, alias, ftype, content):
    arch = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]

    def version(path, checksum):
        return {"items": {"meta": {"ftype": "incus.tar.xz", "path": "meta", "sha256": "0" * 64},
                          "root": {"ftype": ftype, "path": path, "sha256": checksum}}}

    site.files["/images/root"] = content
    site.files["/streams/v1/index.json"] = json.dumps({"index": {"images": {
        "datatype": "image-downloads", "path": "streams/v1/images.json"}}}).encode()
    site.files["/streams/v1/images.json"] = json.dumps({"products": {
        "other": {"aliases": alias, "arch": "s390x", "versions": {"9": version("no", "0" * 64)}},
        "ours": {"aliases": f"{alias}/default,{alias}", "arch": arch, "versions": {
            "20260102_07:42": version("images/root", sha256(content)),
            "20260101_07:42": version("old", "0" * 64)}}}}).encode()


def assert_boots(coppice, source):
    coppice("branch", "a", "--from", source)
    assert coppice.sh("a", "cat /etc/foreign /proc/1/comm; sudo id -u") == "x\nsystemd\n0\n"


def test_one_setting_takes_the_built_in_base_from_an_image_server(empty, site, system):
    serve_image(site, "fedora/44", "root.tar.xz", system)
    configure(empty, {"base-image": {"image": "fedora", "server": site.url}})
    template(empty, "child")
    assert_boots(empty, "child")
    assert built(empty("build", "child", "--with-parents")) == ["tpl-minimal", "child"]
    assert site.requests.count(("/images/root", None)) == 1
    template(empty, "typo", None, image="images:fedora/45")
    assert 'did you mean "fedora/44"' in empty.fails("build", "typo")


def test_a_host_without_apt_gets_debian_from_the_image_server_as_squashfs(empty, site, system):
    (empty.cwd / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name != "apt-get":
            (empty.cwd / "bin" / program.name).symlink_to(program)
    empty.env["PATH"] = str(empty.cwd / "bin")
    packed = empty.cwd / "root.squashfs"
    empty.run("tar2sqfs", "--quiet", "--compressor", "lz4", packed, input=system)
    serve_image(site, "debian/13", "squashfs", packed.read_bytes())
    configure(empty, {"base-image": {"server": site.url}})
    assert_boots(empty, "tpl-minimal")


def test_a_tarball_for_incus_boots_if_its_checksum_is_right(empty, system):
    path = empty.cwd / f"base-v2-{platform.machine()}.tar"
    with io.BytesIO(system) as packed, tarfile.open(fileobj=packed) as source:
        with tarfile.open(path, "w") as wrapped:
            wrapped.addfile(tarfile.TarInfo("metadata.yaml"))
            for entry in source:
                content = source.extractfile(entry) if entry.isreg() else None
                entry.name = f"rootfs/{entry.name}"
                entry.linkname = f"rootfs/{entry.linkname}" if entry.islnk() else entry.linkname
                wrapped.addfile(entry, content)
    keys = {"image_url": f"file://{empty.cwd}/base-{{tag}}-{{arch}}.tar", "image_tag": "v2"}
    template(empty, "root", None, image_sha256="0" * 64, **keys)
    assert "checksum" in empty.fails("build", "root")
    template(empty, "root", None, image_sha256={platform.machine(): sha256(path.read_bytes())},
             **keys)
    assert_boots(empty, "root")


@pytest.mark.full
def test_a_base_without_an_init_sudo_or_git_gets_them(coppice):
    coppice("branch", "donor", "--airgap")
    coppice.sh("donor", "userdel -r agentuser; echo x >/etc/foreign; SUDO_FORCE_REMOVE=yes "
                        "apt-get -y --allow-remove-essential purge sudo git curl systemd-sysv",
               root=True)
    (coppice.cwd / "base.tar").write_bytes(coppice(
        "exec", "donor", "--root", "--", "tar", "-C", "/", "-c", "--one-file-system", ".",
        input=b"", status=None).stdout)
    template(coppice, "root", None, image="~/base.tar")
    assert_boots(coppice, "root")
