"""Bases from OCI images, Dockerfiles and dev container features, with a real registry."""

import http.server
import json
import re
import socketserver
import struct
import tarfile
import threading

import pytest

from internet import Internet
from registry_rig import Registry, busybox, layer, symlink
from template_rig import configure, define, images, listed, template
from upstream_rig import from_conda

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
LOGIN = ("reader", "made-up-password")
# Enough to pass for a base until it is started.
APT = {"usr/bin/apt-get": ""}


@pytest.fixture(scope="module")
def registry():
    with Registry(LOGIN) as started:
        yield started


@pytest.fixture(scope="module")
def system(base_system, registry):
    """tpl-minimal as a layer, without what would only take time to copy."""
    bulk = r"\./(var/(lib/apt/lists|cache/apt)|usr/share/(doc|locale|man|perl))/."
    with tarfile.open(base_system) as whole, tarfile.open(registry.folder / "system", "w") as slim:
        for entry in whole:
            if not re.match(bulk, entry.name):
                slim.addfile(entry, whole.extractfile(entry) if entry.isfile() else None)
    return registry.folder / "system"


@pytest.fixture(scope="module")
def as_node(system):
    """A layer for `system` that makes its user `node`, as in Node.js's images."""
    files = {"home/.wh.agentuser": "", "etc/sudoers.d/.wh.agentuser": "",
             "home/node/": {"uid": 1000, "gid": 1000}}
    with tarfile.open(system) as archive:
        for name in ("passwd", "group", "shadow", "gshadow"):
            text = archive.extractfile(f"./etc/{name}").read().decode().replace("agentuser", "node")
            files[f"etc/{name}"] = {"content": re.sub("(?m)^staff:.*", r"\g<0>node", text),
                                    "mode": 0o644}
    return layer(files)


@pytest.fixture
def internet(coppice, registry):
    """A mock of the web and the public registries, and of the server of default base systems."""
    mock = Internet(coppice.folder / "internet", ["ghcr.io"])
    coppice.afterwards.append(mock.close)
    mock.configure(coppice)
    registry.configure(coppice)
    settings = json.loads((coppice.config / "config.yaml").read_text())
    configure(coppice, {**settings, "base-image": {"server": f"http://127.0.0.1:{mock.http}"}})
    return mock


def hard_link(target):
    return {"type": tarfile.LNKTYPE, "linkname": target}


def metadata(*entries):
    return {"devcontainer.metadata": json.dumps(entries)}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))


def use_own_storage(coppice):
    write(coppice.cwd, {"storage.conf": f"""[storage]
        driver = "vfs"
        graphroot = "{coppice.cwd}/storage"
        runroot = "{coppice.cwd}/run"
        """})
    coppice.env.update(CONTAINERS_STORAGE_CONF=str(coppice.cwd / "storage.conf"),
                       XDG_RUNTIME_DIR=coppice.env.get("XDG_RUNTIME_DIR", str(coppice.cwd)))


def assert_clean(coppice):
    assert not list((coppice.home / "cache/scratch").iterdir())


@pytest.mark.both_users
def test_a_private_image_is_a_base_with_its_files_user_and_variables(coppice, registry, system,
                                                                     as_node):
    net_raw = struct.pack("<5I", 0x02000001, 1 << 13, 0, 0, 0).decode()
    lower = layer({
        "srv/gone/deep/file": "", "srv/opaque/old": "", "srv/was-folder/file": "",
        "srv/was-file": "", "srv/first": "shared", "srv/second": hard_link("srv/first"),
        "srv/third": hard_link("srv/first"), "srv/changed": "old",
        "srv/unchanged": hard_link("srv/changed"), "srv/escape": symlink(str(coppice.cwd)),
        "srv/owned": {"uid": 33, "gid": 50, "mode": 0o2750, "uname": "root", "pax_headers": {
            "SCHILY.xattr.user.colour": "green", "SCHILY.xattr.user.overlay.redirect": "/etc"}},
        "srv/capable": {"pax_headers": {"SCHILY.xattr.security.capability": net_raw}},
        "srv/naïve": "", "dev/disk": {"type": tarfile.BLKTYPE}})
    upper = layer({
        "srv/.wh.gone": "", "srv/opaque/new": "", "srv/opaque/.wh..wh..opq": "",
        "srv/.wh.first": "", "srv/was-folder": "file", "srv/was-file/": {}, "srv/changed": "new",
        "srv/escape/planted": "", "../../srv/climbed": "", "bin/through-link": "",
        ".dockerenv": "", "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
        "home/node/.tools/bin/greet": {"content": '#!/bin/sh\necho "$GREETING"', "uid": 1000}})
    greeting = "it's $(two)\nlines"
    registry.push("library/node:22", system, as_node, lower, upper,
                  Env=[f"PATH=/home/node/.tools/bin:{PATH}", f"GREETING={greeting}", "HOME=/root"],
                  Labels=metadata(
                      {"entrypoint": "id -u >/run/entered", "postCreateCommand": "echo third",
                       "mounts": ["source=/,target=/host,type=bind"], "privileged": True},
                      {"onCreateCommand": ["echo", "$first", "${containerWorkspaceFolder}"],
                       "updateContentCommand": {"a": "echo second", "b": ["true"]},
                       "postStartCommand": "touch /tmp/started",
                       "remoteEnv": {"PATH": "${containerEnv:PATH}:/opt/more",
                                     "LOCAL": "${localEnv:HOME:not yours}"}}))
    template(coppice, "node", None, image=f"{registry.address}/library/node:22")
    assert "skopeo login" in coppice.fails("build", "node")
    registry.configure(coppice)
    template(coppice, "node", None, image="node:22")
    template(coppice, "child", "node", env=[
        {"name": "PATH", "value": "/opt/child", "strategy": "prepend", "separator": ":"}])
    coppice("branch", "box", "--from", "child", "--airgap")
    assert_clean(coppice)

    assert coppice.sh("box", "cd /srv; LC_ALL=C; echo * */*").split() == [
        "capable", "changed", "climbed", "escape", "naïve", "opaque", "owned", "second", "third",
        "unchanged", "was-file", "was-folder", "escape/planted", "opaque/new"]
    assert not (coppice.cwd / "planted").exists()
    assert coppice.sh("box", "cd /srv; test second -ef third -a -d was-file -a -L /bin;"
                      "cat second changed unchanged was-folder /usr/bin/through-link;"
                      "stat -c ' %u:%g %a' owned") == "sharednewoldfile 33:50 2750\n"
    packed = coppice("exec", "box", "--root", "--", "tar", "-c", "--xattrs", "--xattrs-include=*",
                     "/srv/owned", "/srv/capable", input=b"").stdout
    assert b"user.colour=green" in packed and b"security.capability=" in packed
    assert b"overlay" not in packed

    assert coppice.sh("box", "whoami; echo $HOME; id -Gn | grep -ow staff; sudo -u node id -u;"
                      "touch /home/node/mine; sudo chown node:node ~/mine").split() == [
        "agentuser", "/home/agentuser", "staff", "1000"]
    for way in ([], ["--root"], ["--no-login"], ["--no-login", "--root"]):
        assert coppice("exec", "box", *way, "--", "greet").stdout == greeting + "\n"
    path = coppice.sh("box", "echo $PATH").strip().split(":")
    assert path.index("/opt/child") < path.index("/home/node/.tools/bin") < path.index("/opt/more")
    assert coppice.sh("box", "echo $LOCAL; cat /run/entered") == "not yours\n0\n"
    assert coppice.sh("box", 'cd /srv; for script in /etc/coppice/setup.d/*; do "$script"; done;'
                      "/etc/coppice/start.d/*; ls /tmp/started") == (
        "$first /srv\nsecond\nthird\n/tmp/started\n")
    coppice.sh("box", "test ! -e /.dockerenv -a ! -e /usr/sbin/policy-rc.d -a ! -e /host")
    coppice.sh("box", f"! grep -rqsF -e {LOGIN[1]} -e {registry.token} /etc /home /root /run",
               root=True)


def test_images_that_cannot_work_are_refused_with_the_reason(coppice, registry):
    registry.configure(coppice)
    cases = {
        "Alpine Linux": ([busybox({"etc/alpine-release": "3.20"})], {}),
        "no shell": ([layer({"app": ""})], {}),
        "neither apt nor dnf": ([busybox(APT), layer({"usr/bin/.wh.apt-get": ""})], {}),
        "for linux/s390x": ([busybox(APT)], {"architecture": "s390x"}),
        "cannot read its layer 2": ([busybox(APT), b"no archive" * 100], {}),
        "a hard link to /etc/shadow": ([busybox({"stolen": hard_link("/etc/shadow")})], {}),
        "has a loop": ([busybox({"a": symlink("b"), "b": symlink("a"), "a/\033[2Jfile": ""})], {}),
    }
    for reason, (layers, options) in cases.items():
        registry.push("some/thing:1", *layers, **options)
        template(coppice, "bad", None, image="ghcr.io/some/thing:1")
        said = coppice.fails("build", "bad")
        assert "ghcr.io/some/thing:1 cannot be a base" in said and reason in said
        assert "\033[2J" not in said
    template(coppice, "bad", None, image="docker://ghcr.io/some/thing:2")
    assert "manifest unknown" in coppice.fails("build", "bad")
    template(coppice, "bad", None, image="containers-storage:[overlay@/tmp:mount_program=x]image")
    assert "is not the name of an image" in coppice.fails("build", "bad")
    assert not images(coppice) and not coppice.branches()
    assert_clean(coppice)


def test_a_file_keeps_its_meaning_when_it_is_named_like_an_image(coppice):
    write(coppice.config, {"bases/old:1": "no archive"})
    template(coppice, "old", None, image="bases/old:1")
    assert "cannot unpack" in coppice.fails("build", "old")


def test_an_image_comes_from_an_archive_or_the_user_s_podman(coppice, registry):
    """Each is Alpine, so the refusal shows that its layers were read."""
    registry.configure(coppice)
    source = registry.push("alpine:3", busybox({"etc/alpine-release": "3.20"}))
    use_own_storage(coppice)
    for image, options in (("oci-archive:oci.tar", ["--dest-compress-format=zstd"]),
                           ("docker-archive:docker.tar:named:1", []),
                           ("containers-storage:localhost/mine:1", [])):
        coppice.run("skopeo", "copy", "--src-tls-verify=false", *options, f"docker://{source}",
                    image, cwd=coppice.config)
        configure(coppice, {"base-image": image})
        assert "Alpine Linux" in coppice.fails("build", "tpl-minimal")


def test_a_project_s_images_and_context_need_approval(coppice, internet):
    project = coppice.checkout(files={
        "Dockerfile": "ARG V=1\nFROM unused:1 AS unused\nFROM ghcr.io/acme/base:$V\n"
                      "COPY --from=localhost/tools /bin /bin\nCOPY . /src\n"})
    define(project / ".coppice", name="built",
           dockerfile={"file": "Dockerfile", "args": {"V": "2"}})
    define(project / ".coppice", name="pulled", image="node:22")
    define(project / ".coppice", name="taken", image="docker-daemon:secret")

    def asked(name):
        assert "approve" in coppice.fails("build", name, "--yes", cwd=project)
        done = coppice("templates", "approve", name, "--yes", cwd=project)
        return done.stdout + done.stderr
    said = asked("built")
    assert "the image ghcr.io/acme/base:2" in said and "your Podman's image localhost/tools" in said
    assert "copy from the folder ." in said and "unused" not in said
    assert "the image node:22" in asked("pulled")
    assert "your Docker's image secret" in asked("taken")
    write(project, {"Dockerfile": (project / "Dockerfile").read_text() + "RUN true\n"})
    asked("built")

    write(coppice.cwd, {"elsewhere/Dockerfile": "FROM private-words:1\n"})
    (project / "out").symlink_to(coppice.cwd / "elsewhere")
    define(project / ".coppice", name="built", dockerfile="out/Dockerfile")
    said = coppice.fails("build", "built", cwd=project)
    assert "leads out of the project" in said and "private-words" not in said


def feature(name, script, **keys):
    return {"devcontainer-feature.json": json.dumps({"id": name, "version": "1.0.0", **keys}),
            "install.sh": f"#!/bin/sh -e\n{script}\n"}


def approve(coppice, project):
    done = coppice("templates", "approve", "app", "--yes", cwd=project)
    return done.stdout + done.stderr


def test_a_dockerfile_and_features_are_built_in_a_machine_of_their_own(coppice, registry, internet,
                                                                       system, as_node):
    registry.push("acme/base:1", system, as_node)
    registry.push("library/tools:1", busybox())
    words = "$(it's) \"text\""
    project = coppice.checkout(files={
        ".dockerignore": "**/*.env\r\ndocs\r\n!docs/kept\r\n", "app/local.env": "", "app/main": "",
        "docs/kept": "", "docs/dropped": "",
        ".devcontainer/Dockerfile": f"""\ufeffARG TAG
            FROM tools@{registry.digest} AS tools
            FROM quay.io/acme/base:${{TAG:-0}} AS dev
            ARG WORDS
            COPY --from=tools /bin/busybox /opt/bin/
            COPY . /opt/context
            RUN echo "$WORDS" >/opt/words && test -s "$NODE_EXTRA_CA_CERTS" && \\
                env -i curl -sS https://web.example.test/ >/opt/fetched && \\
                curl -sS https://other.example.test/ >/opt/denied
            ENV PATH=/opt/bin:$PATH
            FROM never-fetched
            """.replace("\n", "\r\n")})
    write(coppice.cwd, {"secret": "made up"})
    (project / "link").symlink_to(coppice.cwd / "secret")
    write(project, {".devcontainer/devcontainer.json": {
        "build": {"dockerfile": "Dockerfile", "context": "..", "target": "dev",
                  "args": {"TAG": "1", "WORDS": words}},
        "features": {"./local": {}, "ghcr.io/acme/features/greeter:1": {"greeting": "good day"}}}})
    write(project / ".devcontainer/local", feature(
        "local", """echo "$(greet), $_REMOTE_USER in $_REMOTE_USER_HOME" >/opt/greeted
                    echo 'touch /run/entered' >/opt/enter; chmod +x /opt/enter""",
        installsAfter=["ghcr.io/acme/features/greeter"], postCreateCommand="echo created",
        entrypoint="/opt/enter"))
    greeter = feature(
        "greeter", 'mkdir /opt/g; echo "echo $GREETING" >/opt/g/greet; chmod +x /opt/g/greet',
        options={"greeting": {"type": "string", "default": "hello"}},
        containerEnv={"PATH": "/opt/g:${PATH}"})
    define(project / ".coppice", name="app", devcontainer=".devcontainer/devcontainer.json",
           network={"allow": ["GET web.example.test"]})
    assert "downloads the feature ghcr.io/acme/features/greeter:1" in approve(coppice, project)
    with Registry(tls=(internet.ca, internet.key)) as features:
        for tag in ("1", "latest"):
            features.push_feature(f"acme/features/greeter:{tag}", greeter)
        settings = json.loads((coppice.config / "config.yaml").read_text())
        settings["broker"]["resolve"]["ghcr.io:443"] = features.address
        configure(coppice, settings)
        coppice("branch", "box", "--from", "app", "--airgap", "--no-repo", cwd=project)
    assert_clean(coppice)
    assert list(coppice.branches()) == ["box"] and "coppice-image-builder" not in listed(coppice)

    assert coppice.sh("box", "busybox cat /opt/words /opt/fetched") == (
        f"{words}\nhello from web.example.test to GET with 0 bytes\n")
    assert "policy" in coppice.sh("box", "cat /opt/denied") and len(internet.seen) == 1
    assert coppice.sh("box", "cd /opt/context; ls -d .git/HEAD app/* docs/*;"
                      "test -L link -a ! -e link -a ! -e .git/config").split() == [
        ".git/HEAD", "app/main", "docs/kept"]
    coppice.sh("box", "! env | grep coppice-build && ! command -v buildah")
    assert coppice.sh("box", "greet; cat /opt/greeted; /etc/coppice/setup.d/*; cat /run/entered"
                      ) == "good day\ngood day, node in /home/node\ncreated\n"

    assert not listed(coppice, cwd=project)["app"]["definition_changed"]
    write(project, {".devcontainer/local/install.sh": ""})
    assert listed(coppice, cwd=project)["app"]["definition_changed"]


@pytest.mark.full
def test_a_step_or_a_feature_that_fails_is_quoted_and_leaves_nothing(coppice, registry, internet,
                                                                     system):
    registry.push("library/base:1", system)
    project = coppice.checkout(files={
        "Dockerfile": "FROM base:1\nRUN printf 'went %s\\n' wrong; exit 7\n"})
    define(project / ".coppice", name="app", dockerfile="Dockerfile")
    approve(coppice, project)
    assert "went wrong" in coppice.fails("build", "app", cwd=project)

    write(project, {".devcontainer.json": {"image": "base:1", "features": {"./unlucky": {}}}})
    write(project / "unlucky", feature("unlucky", "echo no such luck; exit 1"))
    define(project / ".coppice", name="app", devcontainer=".devcontainer.json")
    approve(coppice, project)
    said = coppice.fails("build", "app", cwd=project)
    assert "no such luck" in said and "coppice-image-builder" not in said
    assert not coppice.branches()
    assert_clean(coppice)


@pytest.mark.full
@pytest.mark.parametrize("place", ["local", pytest.param("socket", marks=pytest.mark.needs_root)])
def test_a_dockerfile_without_systemd_gets_it_and_none_of_its_services(coppice, registry, internet):
    """Debian 12 with only apt, as Docker's is, and a package source that is denied."""
    coppice("branch", "maker", "--no-repo")
    coppice.sh("maker", "apt-get update && apt-get install -y --no-install-recommends mmdebstrap",
               root=True)
    mirror = coppice.sh("maker", "apt-get indextargets --format '$(REPO_URI)' 'Codename: trixie'")
    slim = coppice.folder / "slim.tar"
    slim.write_bytes(coppice(
        "exec", "maker", "--root", "--", "mmdebstrap", "--variant=minbase", "--include=cron",
        "--skip=output/dev", "bookworm", "-", mirror.split()[0], input=b"").stdout)
    registry.push("library/debian:12", slim, layer({
        "etc/apt/sources.list.d/other.list": "deb http://other.example.test/ stable main\n"}))
    project = coppice.checkout(files={"Dockerfile": "FROM debian:12\nRUN useradd -m vscode\n"})
    define(project / ".coppice", name="app", dockerfile="Dockerfile", packages=["tree"])
    approve(coppice, project)
    coppice("branch", "box", "--from", "app", cwd=project)
    assert coppice.sh("box", "test -d ~vscode; whoami; systemctl is-system-running --wait;"
                      "systemctl is-active cron || git log --format=%s; tree -L 1 /srv >/dev/null"
                      ).split() == [
        "agentuser", "running", "inactive", "Start"]


class Daemon(http.server.BaseHTTPRequestHandler):
    """As much of Docker's as `docker save` needs."""

    def do_GET(self):
        body = self.server.archive if self.path.endswith("/get?names=mine%3Alatest") else b""
        self.send_response(200 if body or self.path == "/_ping" else 404)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@pytest.mark.full
def test_an_image_comes_from_the_user_s_docker(coppice, registry):
    registry.configure(coppice)
    source = registry.push("alpine:3", busybox({"etc/alpine-release": "3.20"}))
    coppice.run("skopeo", "copy", "--src-tls-verify=false", f"docker://{source}",
                "docker-archive:saved.tar:mine:latest")
    socket = coppice.folder / "docker.sock"
    coppice.env.update(DOCKER_HOST=f"unix://{socket}",
                       PATH=f"{from_conda('docker-cli')}/bin:{coppice.env['PATH']}")
    with socketserver.ThreadingUnixStreamServer(str(socket), Daemon) as daemon:
        daemon.archive = (coppice.cwd / "saved.tar").read_bytes()
        threading.Thread(target=daemon.serve_forever, args=(0.05,), daemon=True).start()
        template(coppice, "mine", None, image="docker-daemon:mine")
        said = coppice.fails("build", "mine")
        daemon.shutdown()
    assert "Alpine Linux" in said
    assert_clean(coppice)
