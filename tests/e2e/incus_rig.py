"""A private Incus in namespaces of its own, and the ways to it: a relay, HTTPS and a real sshd."""

import contextlib
import ctypes
import json
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

from harness import is_alive, remove_tree, wait_until

CLONE_NEWNET = 0x40000000
HTTPS_PORT = 8443
# A new network namespace needs a sysfs of its own, and that hides the cgroups.
HOLD = """
    mkdir $1/cgroup; mount --rbind /sys/fs/cgroup $1/cgroup
    mount -t sysfs sysfs /sys; mount --rbind $1/cgroup /sys/fs/cgroup; umount -l $1/cgroup
    ip link set lo up
    echo $$ >$1/holder.pid
    exec sleep infinity"""


class Incus:
    """Calling it runs the incus command. All its state is in its folder, for any process to use."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.socket = self.folder / "data/unix.socket"
        self.env = {"INCUS_DIR": str(self.folder / "data"), "HOME": str(self.folder),
                    "INCUS_SKIP_INSTANCE_TYPES": "1", "LANG": "C.UTF-8",
                    "PATH": "/usr/libexec/incus:/usr/sbin:/usr/bin:/sbin:/bin"}

    def __call__(self, *args, status=0, input=""):
        done = subprocess.run(["incus", *map(str, args)], env=self.env, input=input, text=True,
                              capture_output=True, timeout=600)
        assert status is None or done.returncode == status, f"incus {args}: {done.stderr}"
        return done.stdout

    def pid(self, name):
        path = self.folder / f"{name}.pid"
        return int(path.read_text() or 0) if path.exists() else 0

    def inside(self, *argv):
        """A command line that runs in its namespaces."""
        return ["nsenter", "-t", str(self.pid("holder")), "--net", "--mount", *map(str, argv)]

    def detach(self, argv, log):
        with open(self.folder / log, "a") as output:
            return subprocess.Popen(argv, env=self.env, stdin=subprocess.DEVNULL, stdout=output,
                                    stderr=output, start_new_session=True)

    def isolate(self):
        (self.folder / "data").mkdir(parents=True)
        self.folder.chmod(0o711)
        self.detach(["unshare", "--net", "--mount", "sh", "-ec", HOLD, "sh", self.folder],
                    "holder.log")
        wait_until(lambda: self.pid("holder"), (self.folder / "holder.log").read_text)

    def start_daemon(self):
        daemon = self.detach(self.inside("incusd"), "daemon.log")
        (self.folder / "daemon.pid").write_text(str(daemon.pid))
        wait_until(lambda: self.socket.exists() and "api_version" in self(
            "query", "/1.0", status=None), (self.folder / "daemon.log").read_text)

    def kill_daemon(self):
        """Its containers go on."""
        os.kill(self.pid("daemon"), signal.SIGKILL)
        wait_until(lambda: not is_alive(self.pid("daemon")))

    def start(self, driver="btrfs"):
        self.isolate()
        self.start_daemon()
        self("storage", "create", "pool", driver, *(["size=20GiB"] if driver == "btrfs" else []))
        self("config", "set", f"core.https_address=127.0.0.1:{HTTPS_PORT}")
        return self

    def stop_instances(self):
        if self.pid("holder") and not is_alive(self.pid("daemon")):
            self.start_daemon()
        for instance in self.instances(everywhere=True).values():
            self("stop", "--force", instance["name"], "--project", instance["project"], status=None)

    def close(self):
        self.stop_instances()
        self.end()

    def end(self):
        """Its mounts go with its namespaces."""
        helpers = [int(line.split()[1]) for path in self.folder.glob("data/networks/*/dnsmasq.pid")
                   for line in path.read_text().splitlines() if line.startswith("pid:")]
        for pid in filter(None, [*helpers, self.pid("daemon"), self.pid("holder")]):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        remove_tree(self.folder)

    def query(self, path):
        return json.loads(self("query", path, status=None) or "null")

    def instances(self, everywhere=False):
        where = "all-projects=true" if everywhere else "project=coppice"
        return {one["name"]: one for one in self.query(f"/1.0/instances?recursion=1&{where}") or []}

    def token(self, *options):
        return self("config", "trust", "add", "--quiet", f"test-{os.urandom(4).hex()}",
                    *options).strip()

    def dial(self, port=HTTPS_PORT, address="127.0.0.1"):
        """A connection inside its network namespace."""
        made = []

        def make():
            with open(f"/proc/{self.pid('holder')}/ns/net") as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
            made.append(socket.socket())
        thread = threading.Thread(target=make)
        thread.start()
        thread.join()
        made[0].connect((address, port))
        return made[0]


class Relay:
    """A port on loopback that leads to dial(): a network that can be slow, silent or down."""

    def __init__(self, dial, delay=0):
        self.dial = dial
        self.delay = delay  # each way, in seconds
        self.flowing = threading.Event()
        self.flowing.set()
        self.down = False
        self.sent = 0
        self.cut_after = None  # goes down once that many bytes have passed
        self.sockets = set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                with contextlib.suppress(OSError), near if self.down else contextlib.nullcontext():
                    if not self.down:
                        self.join(near)

    def join(self, near):
        try:
            far = self.dial()
        except OSError:
            return near.close()
        for source, sink in (near, far), (far, near):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.sockets.add(source)
            line = queue.Queue(64)
            threading.Thread(target=self.read, args=(source, line), daemon=True).start()
            threading.Thread(target=self.write, args=(sink, line), daemon=True).start()

    def read(self, source, line):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                line.put((time.monotonic() + self.delay, data))
        line.put((time.monotonic() + self.delay, b""))

    def write(self, sink, line):
        while True:
            due, data = line.get()
            time.sleep(max(due - time.monotonic(), 0))
            self.flowing.wait()
            self.sent += len(data)
            if self.cut_after is not None and self.sent >= self.cut_after:
                self.cut()
            with contextlib.suppress(OSError):
                sink.sendall(data) if data else sink.shutdown(socket.SHUT_RDWR)
            if not data:
                return self.sockets.discard(sink)

    def cut(self):
        """Ends every connection, and takes none until mend()."""
        self.down, self.cut_after = True, None
        for one in list(self.sockets):
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
        self.flowing.set()

    def mend(self):
        self.down = False

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Sshd:
    """OpenSSH's server, run for each connection to its relay. It lets one user's key in."""

    def __init__(self, folder, delay=0):
        self.folder = Path(folder)
        self.folder.mkdir()
        os.makedirs("/run/sshd", exist_ok=True)
        self.new_host_key()
        (self.folder / "authorized").touch()
        (self.folder / "config").write_text(
            f"HostKey {self.folder}/host\nAuthorizedKeysFile {self.folder}/authorized\n"
            "StrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitTTY no\n"
            "KbdInteractiveAuthentication no\nForceCommand false\n")
        self.children = []
        self.relay = Relay(self.dial, delay)

    def dial(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            ours = socket.create_connection(listener.getsockname())
            with listener.accept()[0] as theirs:
                theirs.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.children.append(subprocess.Popen(
                    ["/usr/sbin/sshd", "-i", "-f", self.folder / "config", "-E",
                     self.folder / "log"], stdin=theirs, stdout=theirs, env={}))
        return ours

    def new_host_key(self, kind="ed25519"):
        make_key(self.folder / "host", kind)

    def known_line(self):
        return f"[127.0.0.1]:{self.relay.port} {(self.folder / 'host.pub').read_text()}"

    def let_in(self, key):
        with open(self.folder / "authorized", "a") as file:
            file.write(Path(f"{key}.pub").read_text())

    def introduce(self, coppice):
        """Gives that home a key that is let in, and this server's own."""
        self.let_in(make_key(coppice.cwd / ".ssh/id_ed25519"))
        (coppice.cwd / ".ssh/known_hosts").write_text(self.known_line())

    def close(self):
        self.relay.close()
        for child in self.children:
            child.kill()
            child.wait()


def make_key(path, kind="ed25519", passphrase=""):
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", path.name, "-f", path],
                   check=True)
    return path


def export_system(coppice, archive):
    """Writes tpl-minimal's files as a base system, which saves installing Debian again."""
    coppice("branch", "source", "--airgap", "--no-repo")
    with open(archive, "wb") as file:
        done = coppice.spawn("exec", "source", "--root", "--", "sh", "-c",
                             ": >/etc/machine-id; tar -c --one-file-system --xattrs -C / .",
                             stdout=file)
        done.communicate()
    coppice("destroy", "source", "--force", "--purge")


def add_host(coppice, incus, way, name="far", delay=0, options=()):
    """Adds that Incus by its socket, https or ssh. Returns the relay in between, if any."""
    if way == "socket":
        coppice("host", "add", name, f"unix:{incus.socket}", *options)
        return None
    if way == "https":
        relay = Relay(incus.dial, delay)
        coppice.afterwards.append(relay.close)
        coppice("host", "add", name, f"https://127.0.0.1:{relay.port}", "--token", "-", *options,
                input=incus.token())
        return relay
    sshd = Sshd(coppice.folder / f"sshd-{name}", delay)
    coppice.afterwards.append(sshd.close)
    sshd.introduce(coppice)
    coppice("host", "add", name, f"ssh://127.0.0.1:{sshd.relay.port}{incus.socket}", *options)
    return sshd.relay


def owner_of(coppice, host="far"):
    return json.loads((coppice.data / f"hosts/{host}/host.json").read_text())["owner"]


def made_by(coppice, incus, host="far"):
    """What follows the owner in the name of each instance that this home has there."""
    prefix = f"coppice-{owner_of(coppice, host)}-"
    return sorted(name.removeprefix(prefix) for name in incus.instances()
                  if name.startswith(prefix))


def lend_template(lender, coppice, incus, host="far"):
    """Gives a home a copy of the tpl-minimal that another has built on the same Incus."""
    record = (lender.data / "hosts/far/templates/tpl-minimal.json").read_text()
    folder = coppice.data / f"hosts/{host}/templates"
    folder.mkdir()
    (folder / "tpl-minimal.json").write_text(record)
    image, owner = json.loads(record)["image"], owner_of(coppice, host)
    incus("copy", f"coppice-{owner_of(lender)}-image-{image}", f"coppice-{owner}-image-{image}",
          "--project", "coppice", "--config", f"user.coppice.owner={owner}")
    coppice.afterwards.append(lambda: incus(
        "delete", "--force", "--project", "coppice", status=None,
        *(name for name in incus.instances() if owner in name)))
    wait_until(lambda: host in coppice.json("templates", "show", "tpl-minimal")["hosts"])


def hosts(coppice):
    return {host["name"]: host for host in coppice.json("host", "list")}


def await_status(coppice, name, status):
    wait_until(lambda: coppice.branches()[name]["status"] == status,
               lambda: f"{status}, in {coppice.branches()[name]}")
