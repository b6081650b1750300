"""kill -9 of each of our processes, at the steps of each job. tripwire.c says what a step is."""

import itertools
import os
import signal

import pytest

from agent_rig import Toy, timeline
from audit import audit, cgroups, helper_pid
from harness import PATIENCE, TOP, is_alive, wait_until, youngest_child
from internet import Internet
from layer_rig import settle
from template_rig import listed, template, tool


class Scene:
    """A home with a checkout, and a shell at work in the branch `home`."""

    def __init__(self, coppice):
        self.coppice = coppice
        self.wire = coppice.folder / "tripwire"
        library = coppice.folder / "tripwire.so"
        coppice.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library,
                    "tests/e2e/tripwire.c", cwd=TOP)
        self.rigged = {"LD_PRELOAD": str(library), "TRIPWIRE": str(self.wire), "ASAN_OPTIONS":
                       coppice.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
        self.checkout = coppice.checkout()
        self.internet = Internet(coppice.folder / "internet")
        self.internet.configure(coppice)
        self.serials = itertools.count()
        self.dashboard = None
        self.start_server()
        coppice("branch", "home", "--allow", "web.example.test", cwd=self.checkout)
        self.pane = coppice("pane", "new", "home").stdout.strip()
        self.mark_shell()

    def start_server(self):
        self.coppice("list", env=self.rigged)

    def mark_shell(self):
        self.coppice("pane", "send", self.pane, "kept=yes\n")
        self.shell_says("echo $kept", "yes")

    def shell_says(self, command, answer):
        serial = next(self.serials)

        def answered():
            self.coppice("pane", "send", self.pane, f"echo {serial}:$({command})\n", status=None)
            return f"{serial}:{answer}\n" in self.screen()
        wait_until(answered, self.screen)

    def screen(self):
        return self.coppice("pane", "capture", self.pane, "--history", status=None).stdout

    def reaches_the_web(self):
        return "hello" in self.coppice.sh("home", "curl -sm5 http://web.example.test/", status=None)

    def commit(self, branch):
        name = f"file-{next(self.serials)}"
        self.coppice.sh(branch, f"echo {name} >{name}; git add {name}; git commit -qm {name}")
        return name

    def interrupted(self, step, victim, *command):
        """Runs the command. Returns its result, or None if it had fewer steps."""
        coppice = self.coppice
        wait_until(lambda: not coppice.json("server", "status")["jobs"], "a quiet server")
        pid = victim.pid(self)
        self.wire.write_text(f"{step} {pid}\n")
        done = coppice(*command, status=None, cwd=self.checkout, timeout=2 * PATIENCE)
        if not pid:
            settle(coppice)
        try:
            self.wire.unlink()
            assert done.returncode == 0, done.stderr
            return None
        except FileNotFoundError:
            pass
        wait_until(lambda: not is_alive(pid), "the kill")
        assert done.returncode == 0 or victim.may_fail and "coppice: " in done.stderr, done.stderr
        machines = cgroups(coppice)
        if not pid:  # the next tidying takes away what the last has left
            coppice("server", "stop")
        self.start_server()
        victim.check(self)
        audit(coppice, self.checkout, machines)
        return done


class Server:
    may_fail = True

    def pid(self, scene):
        return scene.coppice.json("server", "status")["pid"]

    def check(self, scene):
        scene.shell_says("echo $kept", "yes")


class Engine(Server):
    """Whichever subprocess makes or tidies layers."""

    def pid(self, scene):
        settle(scene.coppice)
        return 0


class Broker(Server):
    may_fail = False

    def pid(self, scene):
        wait_until(scene.reaches_the_web, "the broker")
        return scene.coppice.json("net", "status")["pid"]


class Pane(Server):
    may_fail = False

    def pid(self, scene):
        return wait_until(lambda: scene.coppice.json("pane", "list")[0]["pid"])


class Helper:
    may_fail = True

    def pid(self, scene):
        return helper_pid(scene.coppice, "home")

    def check(self, scene):
        scene.shell_says("echo ${kept:-fresh}", "fresh")
        assert ":yes\n" in scene.screen()


class Dashboard(Server):
    may_fail = False

    def pid(self, scene):
        scene.dashboard = scene.coppice.terminal()
        scene.dashboard.wait("home")
        return youngest_child(scene.dashboard.pid())

    def check(self, scene):
        scene.dashboard.wait("[ended ")
        assert scene.dashboard.flag("alternate_on") == "0"
        scene.dashboard.close()
        super().check(scene)


def building(scene, interrupted):
    coppice = scene.coppice
    edition = next(scene.serials)
    template(coppice, "tpl-own", tools=["own"])
    tool(coppice, "own", run=[f"echo {edition} >/edition"])
    done = interrupted("build", "tpl-own", "--yes")
    state = listed(coppice)["tpl-own"]
    if not state["built"] or state["definition_changed"]:
        assert done.returncode
        coppice("build", "tpl-own", "--yes")
    coppice("branch", "proof", "--from", "tpl-own", "--airgap")
    assert coppice.sh("proof", "cat /edition") == f"{edition}\n"
    coppice("destroy", "proof", "--purge", "--force")
    return done


def branching(scene, interrupted):
    coppice = scene.coppice
    done = interrupted("branch", "box")
    if "box" not in coppice.branches():
        assert done.returncode
        coppice("branch", "box", cwd=scene.checkout)
    assert coppice.sh("box", "git status --porcelain; cat README") == "one\ntwo\nthree\n"
    coppice("destroy", "box", "--purge", "--force")
    return done


def fetching(scene, interrupted):
    name = scene.commit("home")
    done = interrupted("fetch", "home")
    if done and done.returncode:
        scene.coppice("fetch", "home", cwd=scene.checkout)
    assert scene.coppice.git(scene.checkout, "show", f"home/main:{name}") == name
    return done


def accepting(scene, interrupted):
    name = scene.commit("home")
    done = interrupted("accept", "home", "--latest")
    if not (scene.checkout / name).exists():
        assert done.returncode
        scene.coppice("accept", "home", "--latest", cwd=scene.checkout)
    assert scene.coppice.git(scene.checkout, "log", "--format=%s").split().count(name) == 1
    return done


def used_branch(scene):
    """Makes box, with a checkpoint, and then a commit and a file that git does not know."""
    scene.coppice("branch", "box", "--airgap", cwd=scene.checkout)
    scene.coppice("checkpoint", "box", "early")
    name = scene.commit("box")
    scene.coppice.sh("box", f"echo {name} >~/outside")
    return name


def assert_whole(scene, branch, name):
    """And then deletes it."""
    scene.coppice("start", branch)
    assert scene.coppice.sh(branch, f"cat {name} ~/outside").split() == [name, name]
    assert f"+{name}" in scene.coppice("diff", branch).stdout
    scene.coppice("destroy", branch, "--purge", "--force")


def destroying(scene, interrupted):
    coppice = scene.coppice
    name = used_branch(scene)
    done = interrupted("destroy", "box")
    if "box" in coppice.branches():
        assert done.returncode
        coppice("destroy", "box")
    assert f"+{name}" in coppice("diff", "box").stdout
    coppice("restore", "box")
    assert_whole(scene, "box", name)
    return done


def restoring(scene, interrupted):
    coppice = scene.coppice
    name = used_branch(scene)
    coppice("destroy", "box")
    done = interrupted("restore", "box")
    if "box" not in coppice.branches():
        assert done.returncode
        coppice("restore", "box")
    assert_whole(scene, "box", name)
    return done


def rolling_back(scene, interrupted):
    coppice = scene.coppice
    name = used_branch(scene)
    done = interrupted("rollback", "box", "early")
    coppice("start", "box")
    if coppice.sh("box", "ls ~").split() != ["project"]:
        assert done.returncode and coppice.sh("box", "cat ~/outside") == name + "\n"
        coppice("rollback", "box", "early")
    [kept] = [row["name"] for row in coppice.json("list", "--saved") if row["restorable"]]
    coppice("restore", kept)
    assert_whole(scene, kept, name)
    coppice("destroy", "box", "--purge", "--force")
    return done


def purging(scene, interrupted):
    coppice = scene.coppice
    name = used_branch(scene)
    done = interrupted("destroy", "box", "--purge")
    if "box" in coppice.branches():
        assert done.returncode
        assert_whole(scene, "box", name)
    audit(coppice, scene.checkout)
    assert not any(row["restorable"] for row in coppice.json("list", "--saved"))
    return done


def labels(coppice):
    return [row["label"] for row in coppice.json("checkpoint", "box", "--list")]


def assert_fork_is_whole(scene, source, name):
    scene.coppice("branch", "fork", "--from", source)
    assert_whole(scene, "fork", name)


def checkpointing(scene, interrupted):
    """After so many, its layers are merged."""
    coppice = scene.coppice
    name = used_branch(scene)
    for number in range(5):
        coppice.sh("box", f"echo {number} >~/count")
        coppice("checkpoint", "box")
    coppice.sh("box", "rm ~/count")
    done = interrupted("checkpoint", "box", "late")
    if "late" not in labels(coppice):
        assert done.returncode
        coppice("checkpoint", "box", "late")
    coppice("branch", "fork", "--from", "box@late")
    coppice.sh("fork", "test ! -e ~/count")
    assert_whole(scene, "fork", name)
    assert_whole(scene, "box", name)
    return done


def copying_a_stopped_branch(scene, interrupted):
    coppice = scene.coppice
    name = used_branch(scene)
    coppice("stop", "box")
    done = interrupted("branch", "copy", "--from", "box", "--no-start")
    if "copy" not in coppice.branches():
        assert done.returncode
        coppice("branch", "copy", "--from", "box", "--no-start")
    assert_whole(scene, "box", name)
    assert_whole(scene, "copy", name)
    return done


def deleting_a_checkpoint(scene, interrupted):
    name = used_branch(scene)
    scene.coppice("checkpoint", "box", "late")
    done = interrupted("checkpoint", "box", "early", "--delete")
    assert_fork_is_whole(scene, "box@late", name)
    assert_whole(scene, "box", name)
    return done


def rewinding(scene, interrupted):
    coppice = scene.coppice
    coppice("branch", "box", "--airgap", cwd=scene.checkout)
    Toy(coppice, "box").turn("touch ~/first")
    name = scene.commit("box")
    coppice.sh("box", f"echo {name} >~/outside")
    done = interrupted("rewind", "box", "1", "--no-agent")
    coppice("start", "box")
    if "outside" in coppice.sh("box", "ls ~/first ~"):
        assert done.returncode
    else:
        assert "rewind-1" in timeline(coppice, "box")
        coppice("rewind", "box", "--undo", "--no-agent")
    assert_whole(scene, "box", name)
    for pane in coppice.json("pane", "list")[1:]:
        coppice("pane", "kill", pane["id"])
    return done


JOBS = [building, branching, fetching, accepting, destroying]
TRASH_JOBS = [rolling_back, restoring, purging]
LAYER_JOBS = [checkpointing, copying_a_stopped_branch, deleting_a_checkpoint, rewinding]
OTHERS = [Broker, Pane, Helper, Dashboard]


@pytest.fixture
def scene(coppice):
    made = Scene(coppice)
    yield made
    made.internet.close()


def interrupt_at(scene, job, victim, steps):
    """Returns how many of those steps the job had."""
    count = 0
    for step in steps:
        print(job.__name__, victim.__name__, "at step", step)
        if not job(scene, lambda *command: scene.interrupted(step, victim(), *command)):
            break
        count += 1
    return count


@pytest.mark.parametrize("job", [*JOBS, rolling_back])
def test_the_server_may_die_at_some_steps(scene, job):
    stride = 31 if job in (destroying, rolling_back) else 13
    assert interrupt_at(scene, job, Server, itertools.count(3, stride))


def test_a_copy_may_die_at_some_steps(scene):
    assert interrupt_at(scene, copying_a_stopped_branch, Engine, itertools.count(5, 6))


def test_the_other_processes_may_die_in_a_job(scene):
    for victim, job in zip(OTHERS, [building, branching, fetching, accepting]):
        if victim is Dashboard:
            scene.mark_shell()
        assert interrupt_at(scene, job, victim, [4])


@pytest.mark.full
@pytest.mark.parametrize("job", JOBS + TRASH_JOBS)
def test_the_server_may_die_at_every_step(scene, job):
    assert interrupt_at(scene, job, Server, itertools.count()) > 10


@pytest.mark.full
@pytest.mark.parametrize("job", LAYER_JOBS)
@pytest.mark.parametrize("victim", [Server, Engine])
def test_the_server_or_the_engine_may_die_at_every_step_with_layers(scene, job, victim):
    assert interrupt_at(scene, job, victim, itertools.count()) > 2


@pytest.mark.full
@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("victim", OTHERS)
def test_the_other_processes_may_die_throughout_a_job(scene, job, victim):
    assert interrupt_at(scene, job, victim, itertools.count(1, 4)) > 2


def test_a_pane_comes_back_however_often_its_process_is_killed(scene):
    for _ in range(7):
        pid = Pane().pid(scene)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "the kill")
        scene.shell_says("echo $kept", "yes")


def test_what_a_killed_server_was_running_is_ended_by_the_next(coppice):
    checkout = coppice.checkout()
    noted = coppice.folder / "pid"
    coppice.git(checkout, "config", "filter.slow.clean", f"echo $$ >{noted}; exec sleep 1000")
    (checkout / ".git/info/attributes").write_text("* filter=slow\n")
    (checkout / "README").write_text("One\ntwo\nthree\n")
    making = coppice.spawn("branch", "box", cwd=checkout)
    sleeper = int(wait_until(lambda: noted.exists() and noted.read_text()))
    coppice.kill_server()
    assert "the server went away" in making.communicate()[1]
    assert is_alive(sleeper)
    assert not coppice.branches()
    wait_until(lambda: not is_alive(sleeper), "git's filter to be ended")
