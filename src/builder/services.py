#!/usr/bin/python3 -I
"""Runs a template's Compose services in a branch, which itself takes the place of the main one.

coppice-services up          starts them, as each boot does, and waits until they answer
coppice-services COMMAND...  any other command of Compose's, such as `logs db` or `restart db`
"""

import fcntl
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import yaml

PROGRAM = Path("/usr/local/bin/coppice-services")
STATE = Path("/var/lib/coppice/services")
PROFILE = Path("/etc/profile.d/coppice-services.sh")
PROJECT = "services"
OURS = f"label=com.docker.compose.project={PROJECT}"
MARK = "# a Compose service"
HEALTH_SECONDS, PORT_SECONDS = 300, 30

# It stops them before Docker does, or Docker would start them again before the checkout is there.
UNIT = f"""[Unit]
Description=Names for the template's services
After=docker.service
Requires=docker.service

[Service]
ExecStart={PROGRAM} watch
ExecStop={PROGRAM} halt
Restart=on-failure
"""


def output(*argv):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def compose(*args):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    return [*program, "--project-name", PROJECT, *map(str, args)]


def load(name, default=None):
    path = STATE / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else default


def store(name, value):
    draft = STATE / f"{name}.draft"
    draft.write_text(json.dumps(value, indent=1))
    draft.replace(STATE / f"{name}.json")


def members(node):
    return node.value if isinstance(node, yaml.MappingNode) else []


def without_missing_env_files(text, folder):
    """Such a file is often one that git ignores, and Compose would refuse all for its sake."""
    def is_there(node):
        if not isinstance(node, yaml.ScalarNode) or "$" in node.value:
            return True
        if not (folder / node.value).exists():
            print(f"coppice-note: Compose's env_file {node.value} is not in the checkout; "
                  ".worktreeinclude can bring it along", flush=True)
        return (folder / node.value).exists()

    def visit(node, depth):
        for index, (key, value) in enumerate(members(node)):
            if key.value == "env_file":
                files = value.value if isinstance(value, yaml.SequenceNode) else [value]
                kept = yaml.SequenceNode("tag:yaml.org,2002:seq", list(filter(is_there, files)))
                node.value[index] = key, kept
            elif depth and key.value != "environment":
                visit(value, depth - 1)

    root = yaml.compose(text, yaml.SafeLoader)
    visit(root, 2)
    return yaml.serialize(root) if root else "{}"


def resolve(settings):
    """What Compose makes of the checkout's files, or else of the copies that the build has left."""
    checkout, copies = Path(settings["checkout"]), STATE / "copies"
    first = settings["files"][0]
    folder = ((checkout if (checkout / first).parent.is_dir() else copies) / first).parent
    args = ["--project-directory", folder]
    if (folder / ".env").is_file():
        args += ["--env-file", folder / ".env"]
    for index, name in enumerate(settings["files"]):
        source = checkout / name if (checkout / name).exists() else copies / name
        path = STATE / f"input-{index}.yaml"
        path.write_text(without_missing_env_files(source.read_bytes(), folder))
        args += ["--file", path]
    texts = "".join(path.read_text() for path in STATE.glob("input-*.yaml"))
    if "profiles:" in texts:
        os.environ["COMPOSE_PROFILES"] = "*"
    os.chdir(folder)
    os.environ["PWD"] = str(folder)
    return yaml.safe_load(output(*compose(*args, "config")))


def export_environment(service):
    """An empty value is mostly a variable of the host's, and must not hide a placeholder."""
    lines = []
    for name, value in service.get("environment", {}).items():
        if value is not None and re.fullmatch(r"(?!(HOME|USER)$)[A-Za-z_]\w*", name, re.ASCII):
            word = shlex.quote(str(value).replace("$$", "$")) if value != "" else f'"${{{name}-}}"'
            lines.append(f"export {name}={word}\n")
    PROFILE.write_text("".join(lines))
    PROFILE.chmod(0o644)


def network_owner(services, name):
    for _ in services:
        mode = services[name].get("network_mode", "")
        if not mode.startswith("service:"):
            break
        name = mode.partition(":")[2]
    return name


def names_of(services, name):
    service = services[name]
    names = [name, service.get("container_name"), service.get("hostname")]
    for network in service.get("networks", {}).values():
        names += (network or {}).get("aliases", [])
    names += [link.partition(":")[2] for other in services.values()
              for link in other.get("links", []) if link.startswith(f"{name}:")]
    return [name for name in dict.fromkeys(names) if name and re.fullmatch(r"[\w.-]+", name)]


def published(port):
    if isinstance(port, dict):
        return str(port.get("published"))
    return ["", *str(port).split(":")][-2]


def adapt(model, settings):
    """Takes the main service out. Those that shared its network get the branch's own.
    Returns the names of each service, under the one whose address it has, or "" for the branch."""
    services, main = model["services"], settings["main"]
    home = main and network_owner(services, main)
    owners = {name: network_owner(services, name) for name in services}
    local = {name for name, owner in owners.items()
             if owner == home or services[owner].get("network_mode") == "host"}
    running = {name: services[name] for name in settings["run"] if name in services}
    names = {}
    for name in [*running, *filter(None, [main])]:
        names.setdefault("" if name in local else owners[name], []).extend(names_of(services, name))

    taken = {published(port) for service in running.values() for port in service.get("ports", [])}
    for name, port in settings["forwards"]:
        if name in running and name not in local and str(port) not in taken:
            taken.add(str(port))
            services[owners[name]].setdefault("ports", []).append(f"127.0.0.1:{port}:{port}")

    for name, service in running.items():
        adapt_service(service, running, local, settings)
        if name in local:
            for key in ("networks", "ports", "links", "hostname", "dns", "extra_hosts", "sysctls"):
                service.pop(key, None)
            service["network_mode"] = "host"
            service.setdefault("volumes", []).append("/etc/hosts:/etc/hosts:ro")
        elif owners[name] == name and "" in names:
            hosts = service.get("extra_hosts", [])
            hosts = [f"{k}:{v}" for k, v in hosts.items()] if isinstance(hosts, dict) else hosts
            service["extra_hosts"] = hosts + [f"{alias}:host-gateway" for alias in names[""]]
    for kind in ("networks", "volumes"):  # nobody else has made them
        for entry in filter(None, model.get(kind, {}).values()):
            entry.pop("external", None)
    model["services"] = running
    return names


def adapt_service(service, running, local, settings):
    for key in ("profiles", "ulimits"):  # a branch cannot raise its limits
        service.pop(key, None)
    if service.get("image") in settings["renamed"]:
        service["image"] = settings["renamed"][service["image"]]
    if service.get("pull_policy") == "always":
        del service["pull_policy"]
    if service.get("restart") == "always":
        service["restart"] = "unless-stopped"
    needs = service.get("depends_on", [])
    if isinstance(needs, dict):
        service["depends_on"] = {name: how for name, how in needs.items() if name in running}
    elif needs:
        service["depends_on"] = [name for name in needs if name in running]
    if "links" in service:
        service["links"] = [link for link in service["links"] if link.split(":")[0] not in local]
    if "volumes_from" in service:
        service["volumes_from"] = [source for source in service["volumes_from"]
                                   if settings["main"] not in source.split(":")]


def containers(*options):
    """By service."""
    ids = output("docker", "ps", "--quiet", "--filter", OURS, *options).split()
    found = subprocess.run(["docker", "inspect", *ids], capture_output=True, text=True).stdout
    return {container["Config"]["Labels"]["com.docker.compose.service"]: container
            for container in json.loads(found or "[]")}


def address_of(container):
    networks = container["NetworkSettings"]["Networks"].values()
    return next(filter(None, (network["IPAddress"] for network in networks)), None)


def write_hosts():
    """In place, for the containers that have this file mounted."""
    with open("/etc/hosts", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        addresses = {name: address_of(container) for name, container in containers().items()}
        addresses[""] = "127.0.0.1"
        lines = [line for line in file.read().splitlines() if MARK not in line]
        lines += [f"{addresses[owner]} {' '.join(names)} {MARK}"
                  for owner, names in load("names", {}).items() if addresses.get(owner)]
        file.seek(0)
        file.write("\n".join(lines) + "\n")
        file.truncate()


def answers(container):
    for port in container["Config"].get("ExposedPorts") or {}:
        with socket.socket() as probe:
            probe.settimeout(1)
            number = int(port.split("/")[0])
            if not probe.connect_ex((address_of(container) or "127.0.0.1", number)):
                return True
    return False


def await_services(mute, finishing):
    """Waits for health checks; without one, for a port. Returns those that never answered."""
    start = time.monotonic()
    while True:
        busy, silent, failed = [], [], []
        for name, container in containers("--all").items():
            state = container["State"]
            health = (state.get("Health") or {}).get("Status")
            if health == "unhealthy" and state["Running"] or (
                    state["ExitCode"] and not state["Running"]):
                failed.append(name)
            elif state["Running"] and (health == "starting" or name in finishing):
                busy.append(name)
            elif state["Running"] and not health and name not in mute and (
                    container["Config"].get("ExposedPorts") and not answers(container)):
                silent.append(name)
        waited = time.monotonic() - start
        if failed or (busy and waited > HEALTH_SECONDS):
            name = (failed or busy)[0]
            subprocess.run(compose("--file", STATE / "compose.json", "logs", "--tail", "10", name))
            sys.exit(f"the service {name} {'failed' if failed else 'does not get ready'}")
        if not busy and (not silent or waited > PORT_SECONDS):
            return silent
        time.sleep(0.1)


def up(is_first):
    settings = load("settings")
    model = resolve(settings)
    main = model["services"].get(settings["main"])
    if settings["main"] and main is None:
        sys.exit(f"Compose's files no longer have the service {settings['main']}")
    export_environment(main or {})
    if not settings["run"]:
        return
    needs = (main or {}).get("depends_on")
    finishing = [name for name, how in (needs.items() if isinstance(needs, dict) else ())
                 if how.get("condition") == "service_completed_successfully"]
    store("names", adapt(model, settings))
    store("compose", model)
    output("systemctl", "start", "docker.service")
    output("systemctl", "start", "--no-block", "coppice-services.service")
    write_hosts()
    subprocess.run(compose("--file", STATE / "compose.json", "up", "--detach", "--remove-orphans",
                           *["--build"] * is_first), check=True)
    write_hosts()
    mute = [] if is_first else load("mute", [])
    store("mute", mute + await_services(mute, finishing))


def watch():
    """A container that starts again may get another address."""
    events = subprocess.Popen(["docker", "events", "--filter", OURS, "--filter", "event=start"],
                              stdout=subprocess.PIPE)
    write_hosts()
    for _ in events.stdout:
        write_hosts()


def halt():
    ids = [container["Id"] for container in containers().values()]
    if ids:
        output("docker", "stop", "--time", "5", *ids)


def install(program):
    settings = json.load(sys.stdin.buffer)
    shutil.rmtree(STATE, ignore_errors=True)
    for name, text in settings.pop("copies").items():
        path = STATE / "copies" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    store("settings", settings)
    PROGRAM.write_text(program)
    PROGRAM.chmod(0o755)
    Path("/etc/systemd/system/coppice-services.service").write_text(UNIT)


def main(verb="--help", *args):
    if verb == "--help":
        return print(__doc__, end="")
    if os.getuid():
        os.execvp("sudo", ["sudo", PROGRAM, verb, *args])
    # The same at every start, so that Compose sees no change. ${NAME} gets only these and .env.
    os.environ.clear()
    os.environ.update(PATH="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                      HOME="/home/agentuser", USER="agentuser", LANG="C.UTF-8",
                      DOCKER_CONFIG="/root/.docker")
    if verb in ("prepare", "up") and not args:
        up(verb == "prepare")
    elif verb == "load":
        output("systemctl", "start", "docker.service")
        os.execvp("docker", ["docker", "load", "--quiet"])
    elif verb in ("install", "watch", "halt"):
        {"install": install, "watch": watch, "halt": halt}[verb](*args)
    else:
        argv = compose("--file", STATE / "compose.json", verb, *args)
        os.execvp(argv[0], argv)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except subprocess.CalledProcessError as error:  # which has said why
        sys.exit(error.returncode)
    except (OSError, yaml.YAMLError) as error:
        sys.exit(f"cannot run the services: {error}")
