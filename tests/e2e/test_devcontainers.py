"""Templates that name a devcontainer.json or Compose's files."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from access_rig import ask, free_port, serve_in
from harness import wait_until
from registry_rig import Registry, busybox
from template_rig import define, template

FILE = ".devcontainer/devcontainer.json"
SECRET = "made-up 'va$lue"


def project_with(coppice, config, files=(), **keys):
    """A checkout whose template, dev, names that file. Without a base it builds on tpl-minimal."""
    keys = {"name": "dev", "parent": "tpl-minimal", "devcontainer": FILE, **keys}
    return coppice.checkout("shop", {
        FILE: config if isinstance(config, str) else json.dumps(config), **dict(files),
        ".coppice/templates/dev.yaml": json.dumps({k: v for k, v in keys.items() if v})})


def branch(coppice, checkout, name, *args, **options):
    return coppice("branch", name, "--from", "dev", "--airgap", *args, cwd=checkout, **options)


def approve(coppice, checkout):
    return coppice("templates", "approve", "dev", "--yes", cwd=checkout).stderr


def forwarded(coppice, name):
    return {row["port"]: row["host_port"] for row in coppice.json("port", "list", name)
            if row["host_port"]}


def test_check_names_each_key_that_has_no_effect(empty):
    checkout = project_with(empty, '\ufeff// A comment\r\n{\r\n\t"image": "node:22", /* , */\r\n'
                                   '\t"privileged": true,\r\n\t"postCreatCommand": "x",\r\n'
                                   '\t"runArgs": ["--gpus", "all",],\r\n}')
    result, = empty.json("templates", "check", FILE, cwd=checkout)
    assert result["valid"]
    assert [(found["line"], found["column"], found["message"].split('"')[1])
            for found in result["findings"]] == [
        (4, 2, "privileged"), (5, 2, "postCreatCommand"), (6, 14, "--gpus")]
    (checkout / FILE).write_text('{\n  "image": "node:22"\n  "name": "x"\n}')
    assert f'{FILE}:3:3: error: expected "," or "}}"' in empty.fails(
        "templates", "check", checkout / FILE)


def test_the_commands_run_where_and_how_the_file_says(coppice):
    checkout = project_with(coppice, {
        "workspaceMount": "source=${localWorkspaceFolder},target=/srv/code,type=bind",
        "workspaceFolder": "/srv/code/web", "remoteUser": "root",
        "containerEnv": {"PLAIN": "it's $HOME", "WHERE": "${containerWorkspaceFolder}"},
        "remoteEnv": {"PATH": "${containerEnv:PATH}:/opt/more"},
        "mounts": ["source=cache,target=/cache,type=volume"],
        "onCreateCommand": "echo $PWD $(id -un) >/srv/code/web/made; touch /cache/x /etc/made",
        "updateContentCommand": ["sh", "-c", 'echo "$0" >>made', "a; b"],
        "postCreateCommand": {"one": "mkfifo /tmp/f; cat /tmp/f >>made",
                              "two": "until [ -p /tmp/f ]; do :; done; echo both >/tmp/f"},
        "postStartCommand": "echo started >>/var/tmp/starts",
        "postAttachCommand": "touch /var/tmp/attached; sleep 1000",
    }, {"web/index": "", ".gitignore": "made\n"})
    branch(coppice, checkout, "a")
    assert coppice.sh("a", "cat web/made; stat -c %U web/made; ls /cache /etc/made") == (
        "/srv/code/web root\na; b\nboth\nagentuser\n/etc/made\n\n/cache:\nx\n")
    assert coppice.sh("a", 'echo "$PLAIN|$WHERE|${PATH##*:}"') == (
        "it's $HOME|/srv/code/web|/opt/more\n")
    wait_until(lambda: coppice.sh("a", "cat /var/tmp/starts /var/tmp/attached && echo || :")
               == "started\n\n")


def test_the_host_is_used_only_when_allowed_and_approved(coppice):
    (coppice.cwd / "notes").mkdir()
    (coppice.cwd / "notes/one").write_text("from the host\n")
    checkout = project_with(coppice, {
        "initializeCommand": "cd .devcontainer && sh init.sh \"${localEnv:WORD}\"",
        "containerEnv": {"TOKEN": "<${localEnv:MY_TOKEN:none}>"},
        "mounts": ["source=${localEnv:HOME}/notes,target=/home/vscode/notes,type=bind"],
    }, {".devcontainer/init.sh": 'echo "$1" >>../../ran\n'})
    ran, look = coppice.cwd / "ran", 'echo "$TOKEN"; cat ~/notes/one 2>/dev/null || :'
    coppice("list", env={"MY_TOKEN": "the server's", "WORD": "the server's"})
    mine = {"MY_TOKEN": SECRET, "WORD": "mine"}
    branch(coppice, checkout, "a", "--no-repo", env=mine)
    assert coppice.sh("a", look) == "<none>\n" and not ran.exists()

    define(checkout / ".coppice", name="dev", parent="tpl-minimal",
           devcontainer={"file": FILE, "host": True})
    assert "needs your approval" in branch(coppice, checkout, "b", status=1).stderr
    assert not ran.exists()
    asked = approve(coppice, checkout)
    for request in "variable MY_TOKEN", "init.sh", "mounts ~/notes at /home/agentuser/notes":
        assert request in asked
    coppice("build", "dev", cwd=checkout, env=mine)
    branch(coppice, checkout, "b", "--no-repo", env=mine)
    assert coppice.sh("b", look + "; echo mine >~/notes/one") == f"<{SECRET}>\nfrom the host\n"
    assert (coppice.cwd / "notes/one").read_text() == "from the host\n"
    branch(coppice, checkout, "c", "--no-repo")
    assert coppice.sh("c", look) == "<none>\nfrom the host\n"
    assert ran.read_text() == "mine\n\n"
    assert not coppice.run("grep", "-rIlFs", "--exclude-dir=local", "made-up", coppice.home,
                           status=None).stdout

    (checkout / ".devcontainer/init.sh").write_text("echo it broke >&2; exit 3\n")
    assert "needs your approval" in branch(coppice, checkout, "d", status=1).stderr
    approve(coppice, checkout)
    assert "initializeCommand failed: it broke" in branch(coppice, checkout, "d", status=1).stderr


@pytest.mark.parametrize("count", [2, pytest.param(10, marks=pytest.mark.full)])
def test_each_branch_forwards_a_templates_ports(coppice, count):
    port, preferred = free_port(), free_port()
    template(coppice, "web", ports=[port, f"{preferred}:7001"])
    coppice("branch", "b0", "--from", "web", "--airgap")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: coppice("branch", f"b{n}", "--from", "web", "--airgap"),
                      range(1, count)))
    coppice("port", "close", "b1", 7001)
    coppice("branch", "copy", "--from", "b1")
    coppice.kill_server()
    found = {name: forwarded(coppice, name) for name in coppice.branches()}
    assert found["b0"] == {port: port, 7001: preferred}
    assert found["b1"].keys() == {port} and found["copy"].keys() == {port, 7001}
    assert len({ports[port] for ports in found.values()}) == count + 1
    serve_in(coppice, "b1", port)
    assert ask(found["b1"][port], b"hi") == b"HI" and not ask(port, b"hi")


COMPOSE = """
services:
  app:
    image: example.test/never/pulled
    volumes: ["..:/code:cached"]
    command: sleep infinity
    network_mode: service:db
    depends_on: {web: {condition: service_healthy}}
    env_file: [app.env, ignored.env]
    environment:
      FROM_HOST: ${MY_TOKEN:-unset}
      PRICE: $$5 ${SHADE}
  db:
    image: tiny:${TAG:-1}
    restart: always
    init: true
    command: httpd -f -p 5432 -h /data
    expose: [5432]
    volumes: ["data:/data", "./page:/data/page:ro"]
  web:
    image: ghcr.io/acme/tiny@DIGEST
    init: true
    container_name: front
    command: sh -c 'mkdir /www; echo web >/www/index.html; exec httpd -f -p 8000 -h /www'
    healthcheck: {test: [CMD, wget, -qO-, "http://db:5432/page"], interval: 1s, retries: 30}
  unwanted:
    image: example.test/never/pulled
volumes:
  data:
"""


def compose_project(coppice, registry, files=(), names="compose.yaml", **keys):
    registry.configure(coppice)
    for name in "library/tiny:1", "acme/tiny:1":
        registry.push(name, busybox())
    return project_with(coppice, {
        "dockerComposeFile": names, "service": "app", "runServices": ["app"],
        "workspaceFolder": "/code", "forwardPorts": ["web:8000"],
        "postCreateCommand": "curl -sf http://web:8000 >/code/seen && "
                             "coppice-services exec -T db sh -c 'echo kept >/data/row'",
    }, {".devcontainer/compose.yaml": COMPOSE.replace("DIGEST", registry.digest),
        ".devcontainer/page": "db\n", ".devcontainer/.env": "SHADE=blue\n",
        ".devcontainer/app.env": "FROM_FILE=yes\n", **dict(files)}, **keys)


def check_services(coppice, name):
    pages = "localhost:5432/page db:5432/row web:8000 front:8000"
    wait_until(lambda: coppice.sh(name, f"curl -sf -m 2 {pages} || :") == "db\nkept\nweb\nweb\n",
               lambda: coppice.sh(name, "cat /var/log/coppice-start.log /etc/hosts"))
    assert coppice.sh(name, "coppice-services exec -T db wget -qO- http://web:8000; "
                            "coppice-services exec -T web wget -qO- http://app:5432/page"
                      ) == "web\ndb\n"


def test_compose_services_run_in_an_airgapped_branch(coppice):
    with Registry() as registry:
        checkout = compose_project(coppice, registry)
        assert "pulls the image tiny:1 for the service db" in approve(coppice, checkout)
        coppice("build", "dev", cwd=checkout)
    made = branch(coppice, checkout, "a", env={"MY_TOKEN": SECRET})
    assert "ignored.env is not in the checkout" in made.stderr
    check_services(coppice, "a")
    assert coppice.sh("a", 'cat seen; echo "$FROM_HOST $PRICE $FROM_FILE"; git status -s') == (
        "web\nunset $5 blue yes\n")
    page = coppice.run("curl", "-sf", f"http://127.0.0.1:{forwarded(coppice, 'a')[8000]}")
    assert page.stdout == "web\n"
    coppice("stop", "a")
    coppice("start", "a")
    check_services(coppice, "a")


@pytest.mark.full
@pytest.mark.parametrize("image", ["debian-12", "debian-13"])  # Compose 1 and 2
def test_a_service_can_be_built_and_is_found_after_a_restart(coppice, image):
    with Registry() as registry:
        checkout = compose_project(coppice, registry, {
            ".devcontainer/Dockerfile": "FROM tiny:1\nCOPY page /www/index.html\n",
            ".devcontainer/more.yaml": json.dumps({"services": {
                "app": {"links": ["own:alias"]},
                "own": {"build": ".", "init": True, "command": "httpd -f -p 8000 -h /www"}}}),
        }, ["compose.yaml", "more.yaml"], parent=None, image=image)
        approve(coppice, checkout)
        coppice("build", "dev", cwd=checkout, timeout=1200)
    branch(coppice, checkout, "a")
    check_services(coppice, "a")
    before = coppice.sh("a", "getent hosts own")
    coppice.sh("a", "coppice-services stop own; docker run -d --network services_default tiny:1 "
                    "sleep 1000; coppice-services start own")
    wait_until(lambda: coppice.sh("a", "curl -sf -m 2 alias:8000 || :") == "db\n")
    assert coppice.sh("a", "getent hosts own") != before


@pytest.mark.full
def test_a_template_of_the_users_has_services_and_one_that_fails_is_named(coppice):
    (coppice.config / "compose.yaml").write_text(json.dumps({"services": {"db": {
        "image": "tiny:1", "init": True, "expose": [80],
        "command": "sh -c 'test ! -e /project/broken && exec httpd -f -h /etc; echo no; exit 3'",
        "volumes": ["~/project:/project"]}}}))
    template(coppice, "dev", compose="compose.yaml")
    with Registry() as registry:
        registry.configure(coppice)
        registry.push("library/tiny:1", busybox())
        branch(coppice, coppice.checkout(), "a")
    wait_until(lambda: "root:" in coppice.sh("a", "curl -sf -m 2 db/passwd || :"))
    broken = coppice.checkout("other/project", {"broken": ""})
    assert "the service db failed" in branch(coppice, broken, "b", status=1).stderr


@pytest.mark.full
def test_a_main_service_alone_gives_its_image_and_environment(coppice, base_system):
    checkout = project_with(coppice, {
        "dockerComposeFile": "compose.yaml", "service": "app", "onCreateCommand": "id -u >/who"}, {
        ".devcontainer/compose.yaml":
            "services: {app: {image: 'own:1', environment: [A=$B], volumes: ['..:/code']}}",
        ".devcontainer/.env": "B=from the file\n"}, parent=None)
    with Registry() as registry:
        registry.configure(coppice)
        registry.push("library/own:1", base_system, Env=["IMAGE=own"])
        approve(coppice, checkout)
        branch(coppice, checkout, "a")
    seen = coppice.sh("a", 'echo "$IMAGE $A"; ls /code/.devcontainer/.env; ! command -v dockerd')
    assert seen == "own from the file\n/code/.devcontainer/.env\n"
    assert coppice.sh("a", "cat /who") == "0\n"  # as the image names no user
