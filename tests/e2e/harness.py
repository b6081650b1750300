"""Drives the real program: a private Coppice home, git checkouts, and a terminal in tmux."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / os.environ.get("COPPICE_BUILD", "build")
PROGRAM = BUILD / "coppice"
LIBEXEC = [BUILD / f"coppice-{role}" for role in ("dashboard", "server", "engine", "pane")]
# Only ever a limit on waiting for something that should happen, never a measure of speed.
PATIENCE = int(os.environ.get("COPPICE_TEST_PATIENCE", "60"))
# What a package download may need, and what gives the server its cgroup under systemd.
INHERITED = ("http_proxy", "https_proxy", "no_proxy", "XDG_RUNTIME_DIR", "ASAN_OPTIONS",
             "UBSAN_OPTIONS")


def wait_until(condition, what="the condition", patience=PATIENCE):
    """Returns the first true result. `what` may be a function that describes the failure."""
    deadline = time.monotonic() + patience
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.03)


def is_alive(pid):
    """A zombie's other threads may still be ending, and until then its sockets are open."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
        return state != "Z" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except OSError:
        return False


def youngest_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[-1])


def remove_tree(path):
    """Also the files of guest ids, which an ordinary user reaches only in a user namespace."""
    shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path):
        subprocess.run(["unshare", "--map-root-user", "--map-auto", "rm", "-rf", path], check=True)


class Coppice:
    """One user's Coppice, in a scrubbed environment. Calling it runs a command."""

    def __init__(self, folder=None):
        self.folder = Path(folder or tempfile.mkdtemp(prefix="coppice-", dir="/var/tmp"))
        self.home = self.folder / "coppice"
        self.data = self.home / "data"
        self.config = self.home / "config"
        self.cwd = self.folder / "home"
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.config.mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env.update(PATH=f"{BUILD}:/usr/bin:/bin", HOME=str(self.cwd), LANG="C.UTF-8",
                        SHELL="/bin/bash", COPPICE_HOME=str(self.home), COPPICE_SPARES="off")
        (self.cwd / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n")
        self.terminals = []
        self.afterwards = []  # what close() calls once all has stopped

    def arguments(self, args):
        """What a command is really run with."""
        return args

    def run(self, *argv, status=0, cwd=None, input="", env=None, timeout=10 * PATIENCE):
        """Runs any program. `status` is the one expected, or None for any."""
        done = subprocess.run([str(arg) for arg in argv], cwd=cwd or self.cwd, input=input,
                              env={**self.env, **(env or {})}, capture_output=True, timeout=timeout,
                              **({} if isinstance(input, bytes) else {"errors": "replace"}))
        assert status is None or done.returncode == status, (
            f"{argv} ended with {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def __call__(self, *args, **options):
        return self.run(PROGRAM, *self.arguments(args), **options)

    def spawn(self, *args, **options):
        return subprocess.Popen([PROGRAM, *map(str, self.arguments(args))], **{
            "cwd": self.cwd, "env": self.env, "stdin": subprocess.DEVNULL, "text": True,
            "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})

    def fails(self, *args, status=1, **options):
        """The message of a command that must fail, and print no result."""
        done = self(*args, status=status, **options)
        assert not done.stdout
        return done.stderr

    def json(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)

    def sh(self, branch, script, root=False, **options):
        """What a shell script prints in a branch."""
        return self("exec", branch, *(["--root"] if root else []), "--", "bash", "-ec", script,
                    **options).stdout

    def branches(self):
        return {branch["name"]: branch for branch in self.json("list")}

    def git(self, checkout, *args, **options):
        return self.run("git", *args, cwd=checkout, **options).stdout.strip()

    def checkout(self, name="project", files=None):
        """A git checkout with one commit."""
        path = self.cwd / name
        path.mkdir(parents=True)
        self.git(path, "init", "-q")
        for file, text in (files or {"README": "one\ntwo\nthree\n"}).items():
            (path / file).parent.mkdir(parents=True, exist_ok=True)
            (path / file).write_text(text)
        self.git(path, "add", "-A")
        self.git(path, "commit", "-qm", "Start")
        return path

    def terminal(self, *args, **options):
        """Runs the program with these arguments in a real terminal."""
        self.terminals.append(Terminal(self, [PROGRAM, *self.arguments(args)], **options))
        if not args or args[0] == "attach":  # keys typed any sooner would pass through line editing
            screen = self.terminals[-1].screen
            wait_until(lambda: " coppice " in screen() or screen().startswith(" 1 "), screen)
        return self.terminals[-1]

    def borrow_templates(self, other):
        """Shares another home's built templates, which saves building them again."""
        (self.data / "local/images").mkdir(parents=True)
        shutil.copytree(other.data / "templates", self.data / "templates")
        for note in other.data.glob("base.json"):  # the first release had none
            shutil.copy(note, self.data)
        shutil.copy(other.data / "local/ids.json", self.data / "local")
        for image in (other.data / "local/images").iterdir():
            (self.data / "local/images" / image.name).symlink_to(image)

    def kill_server(self):
        """Until it has gone, a command could still connect to it."""
        pid = self.json("server", "status")["pid"]
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "the server's end")

    def stop(self):
        """Ends everything that this home has running, and checks that it has."""
        for terminal in self.terminals:
            terminal.close()
        if not (self.data / "server.lock").exists():
            return
        self("destroy", "--all-instances", "--yes", "--force", "--purge")
        if (self.data / "hosts").exists():  # other tests share that Incus
            self("clean", "trash", "--yes")
        for pane in self.json("pane", "list"):
            self("pane", "kill", pane["id"], status=None)
        self("server", "stop")
        assert not list(self.home.glob("run/machines/*"))
        log = (self.home / "state/server.log").read_text(errors="replace")
        assert "Sanitizer" not in log and "runtime error" not in log, log

    def close(self):
        try:
            self.stop()
        finally:
            for end in self.afterwards:
                end()
            remove_tree(self.folder)


class Terminal:
    """A tmux window of its own server. When the program ends, a line says with what status."""

    def __init__(self, coppice, argv, cols=80, rows=24, cwd=None, env=None):
        self.coppice = coppice
        self.socket = coppice.folder / f"tmux-{len(coppice.terminals)}"
        config = coppice.folder / "tmux.conf"
        config.write_text("set -g status off\nset -g prefix None\nset -s escape-time 0\n"
                          "set -g default-terminal tmux-256color\nset -s set-clipboard on\n")
        settings = [f"{name}={value}" for name, value in {"COLORTERM": "truecolor",
                                                          **(env or {})}.items()]
        command = shlex.join(["env", "-u", "TMUX", *settings, *map(str, argv)])
        self.tmux("-u", "-f", config, "new-session", "-d", "-x", cols, "-y", rows,
                  "-c", cwd or coppice.cwd, "sh", "-c", f'{command}; echo "[ended $?]"; exec cat')

    def tmux(self, *args, **options):
        return self.coppice.run("tmux", "-S", self.socket, *args, **options).stdout

    def keys(self, *names):
        """Presses keys, by tmux's names."""
        self.tmux("send-keys", *names)

    def type(self, text):
        """Sends text, or escape sequences, byte for byte."""
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def screen(self, styles=False):
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if styles else []))

    def wait(self, *texts, gone=None, patience=PATIENCE):
        """Waits until the screen has all of the texts and not `gone`, and returns it."""
        def ready():
            screen = self.screen()
            complete = all(text in screen for text in texts) and not (gone and gone in screen)
            return complete and screen
        first = wait_until(ready, lambda: f"{texts}, without {gone!r}, on:\n{self.screen()}",
                           patience)
        return ready() or first  # the first may have caught a frame half drawn

    def prefix(self, *names):
        self.keys("C-Space", *names)

    def run(self, command):
        """Types a line into the shell that has the focus."""
        self.tmux("send-keys", "-l", command + "\r")

    def record(self):
        """Returns a function that gives all that the program has sent its terminal since now."""
        path = self.socket.with_suffix(".out")
        path.touch()
        self.tmux("pipe-pane", f"cat >> {shlex.quote(str(path))}")
        return path.read_bytes

    def resize(self, cols, rows):
        self.tmux("resize-window", "-x", cols, "-y", rows)

    def flag(self, name):
        """One of tmux's formats, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def pid(self):
        """Of the program."""
        return youngest_child(self.flag("pane_pid"))

    def close(self):
        self.tmux("kill-server", status=None)
