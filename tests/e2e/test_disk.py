"""Disk limits, a host's disk that runs low or is full, and `clean`."""

import os
import re
import signal

import pytest

from agent_rig import Toy
from audit import audit
from harness import PATIENCE, is_alive, wait_until
from template_rig import Site, images, template, tool

# Never more than 400 MB, at up to 40 MB a second.
FILL = "for i in $(seq 200); do head -c 2M /dev/zero >fill-$i || break; sleep .05; done; echo done"


def status(coppice, name):
    return coppice.branches()[name]["status"]


@pytest.mark.vm
def test_a_branch_that_outgrows_its_limit_is_paused_and_can_go_on(coppice):
    coppice("branch", "box", "--airgap", "--disk", "20M")
    coppice("branch", "other", "--airgap")
    assert coppice.branches()["box"]["limits"]["disk"] == 20 << 20
    terminal = coppice.terminal()
    filling = coppice.spawn("exec", "box", "--", "sh", "-c",
                            "head -c 30M /dev/zero >big; until [ -e stop ]; do sleep .1; done")
    wait_until(lambda: status(coppice, "box") == "paused", "the pause")
    reason = "because it outgrew its disk limit of 20M"
    assert reason in filling.stderr.readline() + filling.stderr.readline()
    assert reason in coppice("list").stderr and reason in coppice.fails("exec", "box", "true")
    terminal.wait("no disk", "Paused: it outgrew", "let it go on")
    terminal.close()
    coppice.sh("other", "head -c 30M /dev/zero >big")

    coppice("resume", "box")
    coppice.sh("box", "touch stop")
    assert filling.wait(PATIENCE) == 0
    more = coppice.spawn("exec", "box", "--", "sh", "-c", "head -c 30M /dev/zero >more")
    wait_until(lambda: status(coppice, "box") == "paused", "the second pause")
    assert "not a valid disk limit" in coppice.fails("resume", "box", "--disk", "lots")
    coppice("resume", "box", "--disk", "1G")
    assert more.wait(PATIENCE) == 0
    coppice("server", "stop")
    assert coppice.branches()["box"]["limits"]["disk"] == 1 << 30
    assert status(coppice, "other") == "running" and not coppice("list").stderr


def test_a_file_counts_however_deep_it_lies(coppice):
    coppice("branch", "box", "--airgap", "--disk", "20M")
    filling = coppice.spawn("exec", "box", "--", "sh", "-c",
                            "deep=$(printf 'd/%.0s' $(seq 300)); mkdir -p $deep; "
                            "head -c 30M /dev/zero >$deep/big")
    wait_until(lambda: status(coppice, "box") == "paused", "the pause")
    coppice("destroy", "box", "--force")
    filling.communicate()


@pytest.mark.full
def test_a_templates_limit_stops_a_writer_and_its_work_is_still_saved(coppice):
    template(coppice, "tpl-small", limits={"disk": "32M"})
    checkout = coppice.checkout(files={".gitignore": "fill-*\n"})
    coppice("branch", "box", "--from", "tpl-small", "--airgap", cwd=checkout)
    filling = coppice.spawn("exec", "box", "--", "sh", "-c", "echo precious >work;" + FILL)
    wait_until(lambda: status(coppice, "box") == "paused", "the pause")
    coppice("server", "stop")
    assert "done" not in filling.communicate()[0]
    wait_until(lambda: "outgrew its disk limit of 32M" in coppice("list").stderr, "the reason")
    coppice("destroy", "box")
    assert "+precious" in coppice("diff", "box").stdout


@pytest.fixture
def cramped(base, empty):
    """A home that lies wholly on a filesystem of 300 MB."""
    image = empty.folder / "disk"
    empty.run("/sbin/mkfs.ext4", "-q", "-m0", "-b4096", image, "300M")
    empty.run("mount", "-o", "loop", image, empty.home)
    try:
        empty.config.mkdir()
        empty.borrow_templates(base)
        yield empty
        (empty.home / "ballast").unlink(missing_ok=True)
        empty.stop()
    finally:
        empty.run("umount", "--lazy", empty.home)


def leave_free(coppice, size):
    """Fills the disk from the host. With 0 there is not a block left."""
    ballast = coppice.home / "ballast"
    ballast.unlink(missing_ok=True)
    coppice.run("sync", "-f", coppice.home)
    disk = os.statvfs(coppice.home)
    coppice.run("fallocate", "-l", disk.f_bavail * disk.f_frsize - size, ballast, status=None)
    if not size:
        coppice.run("dd", "if=/dev/zero", f"of={ballast}", "bs=4k", "conv=notrunc", "oflag=append",
                    status=1)


@pytest.mark.needs_root
def test_a_low_disk_warns_and_a_branch_that_fills_it_is_paused(cramped):
    coppice = cramped
    for name in ("hog", "other"):
        assert "low" not in coppice("branch", name, "--airgap").stderr
    terminal = coppice.terminal()
    wait_until(lambda: all(branch["disk"] for branch in coppice.branches().values()))
    leave_free(coppice, 50 << 20)
    assert re.search(r"the disk is low: \d+M is free .* `coppice clean`", coppice("list").stderr)
    assert "the disk is low" in coppice("branch", "third", "--no-start").stderr
    terminal.wait("low disk: ")
    filling = coppice.spawn("exec", "hog", "--", "sh", "-c", "head -c 45M /dev/zero >big")
    wait_until(lambda: status(coppice, "hog") == "paused", "the pause")
    assert "hog was paused because it was filling the host's disk" in coppice("list").stderr
    assert coppice.sh("other", "echo usable | tee note") == "usable\n"
    coppice("destroy", "hog")
    filling.communicate()
    (coppice.home / "ballast").unlink()
    terminal.wait("other", gone="low disk")


@pytest.mark.needs_root
def test_a_short_disk_takes_the_oldest_of_the_trash_before_it_pauses_a_branch(cramped):
    coppice = cramped
    for name in "older", "newer":
        coppice("branch", name, "--airgap")
        coppice.sh(name, "head -c 50M /dev/zero >big")
        coppice("destroy", name)
    coppice("branch", "box", "--airgap")
    wait_until(lambda: coppice.branches()["box"]["disk"])
    leave_free(coppice, 50 << 20)
    assert coppice("list", "--saved", "-q").stdout.split() == ["newer", "older"]
    coppice.sh("box", "head -c 45M /dev/zero >big")
    wait_until(lambda: coppice("list", "--saved", "-q").stdout == "newer\n", "the older to go")
    wait_until(lambda: coppice.branches()["box"]["disk"] > 45 << 20, "its growth to be seen")
    assert status(coppice, "box") == "running"
    assert "older were deleted, because the disk was low" in (
        coppice.home / "state/server.log").read_text()
    coppice("restore", "newer")


@pytest.mark.needs_root
def test_on_a_full_disk_nothing_is_lost_and_room_can_be_made(cramped):
    coppice = cramped
    checkout = coppice.checkout()
    for name in ("hog", "box"):
        coppice("branch", name, "--airgap", cwd=checkout)
    coppice.sh("hog", "head -c 80M /dev/zero >../big")
    coppice.sh("box", "echo precious >work")
    pane = coppice("pane", "new", "box").stdout.strip()
    leave_free(coppice, 0)
    for command in (["branch", "more"], ["fetch", "box"], ["accept", "box", "--latest"],
                    ["checkpoint", "box"], ["rename", "box", "crate"], ["destroy", "box"]):
        message = coppice.fails(*command, cwd=checkout)
        assert re.search("disk is full|No space left", message), (command, message)
    for end in (lambda pid: coppice("server", "stop"), lambda pid: os.kill(pid, signal.SIGKILL)):
        pid = coppice.json("server", "status")["pid"]
        end(pid)
        wait_until(lambda: not is_alive(pid))
        leave_free(coppice, 0)
        assert coppice.sh("box", "cat work") == "precious\n"
    coppice("pane", "send", pane, "echo $((6 * 7))\n")
    wait_until(lambda: "42" in coppice("pane", "capture", pane).stdout, "the shell's answer")
    coppice("clean", "--yes")
    coppice("destroy", "hog", "--force")
    coppice("accept", "box", "--latest", cwd=checkout)
    assert (checkout / "work").read_text() == "precious\n"
    audit(coppice, checkout)


@pytest.mark.needs_root
def test_a_checkpoint_that_does_not_fit_costs_nothing_and_a_turn_says_so(cramped):
    coppice = cramped
    coppice("branch", "box", "--airgap", cwd=coppice.checkout())
    toy = Toy(coppice, "box")
    coppice("checkpoint", "box", "early")
    coppice.sh("box", "head -c 60M /dev/urandom >~/big")
    digest = coppice.sh("box", "cksum ~/big")
    leave_free(coppice, 50 << 20)
    for command in ["checkpoint", "box"], ["branch", "copy", "--from", "box"]:
        assert re.search("disk is full|No space left", coppice.fails(*command)), command
    entry = toy.turn("echo work >work")
    assert (entry["kept"], entry["added"], entry["note"]) == (False, 1, "skipped: the disk is low")
    audit(coppice)

    # A stopped branch's files become a checkpoint where they lie.
    coppice("stop", "box")
    coppice("checkpoint", "box", "late")
    coppice("rollback", "box", "early")
    coppice("branch", "fork", "--from", "box@late")
    assert coppice.sh("fork", "cksum ~/big") == digest
    coppice("start", "box")
    leave_free(coppice, 10 << 20)
    assert "The disk is full" in coppice.fails("rewind", "box", "0")
    assert status(coppice, "box") == "running"
    coppice("destroy", "box", "fork", "--force")
    wait_until(lambda: os.statvfs(coppice.home).f_bavail * 4096 > 60 << 20, "the room")


@pytest.mark.needs_root
def test_checkpoints_survive_a_power_cut(cramped):
    cramped("branch", "box", "--airgap")
    cramped.sh("box", "echo written | sudo tee /opt/mark")
    cramped("checkpoint", "box")
    [mark] = cramped.data.glob("local/layers/*/root/opt/mark")
    assert after_power_cut(cramped, mark.relative_to(cramped.data / "local")) == "written\n"


def after_power_cut(coppice, path):
    """The device's file holds what has reached the disk, and nothing that is only cached."""
    after = coppice.folder / "after"
    coppice.run("cp", coppice.folder / "disk", after)
    coppice.run("/sbin/e2fsck", "-fy", after, status=None)
    return coppice.run("/sbin/debugfs", "-R", f"cat data/local/{path}", after).stdout


@pytest.mark.needs_root
def test_a_template_that_has_been_built_survives_a_power_cut(cramped):
    tool(cramped, "mark", run=["echo written >/opt/mark"])
    template(cramped, "tpl-marked", tools=["mark"])
    cramped("build", "tpl-marked")
    (image,) = images(cramped)
    assert after_power_cut(cramped, f"images/{image}/root/opt/mark") == "written\n"


def cleanable(coppice, *args):
    return {item["kind"]: item for item in coppice.json("clean", *args) if item["count"]}


def test_clean_shows_what_it_would_reclaim_and_takes_nothing_in_use(coppice):
    with Site() as site:
        blob = site.offer("/blob", os.urandom(3 << 20))
        tool(coppice, "blob", downloads=[{**blob, "destination_file": "/opt/blob"}])
        template(coppice, "tpl-blob", tools=["blob"])
        coppice("build", "tpl-blob", "--yes")
    built = images(coppice)
    checkout = coppice.checkout(files={"large": "x" * (5 << 20)})
    coppice("branch", "box", "--airgap", cwd=checkout)
    (coppice.home / "state/server.log.1").write_text("old\n")
    assert cleanable(coppice).keys() == {"downloads", "logs"}
    coppice("destroy", "box")
    assert cleanable(coppice, "checkouts") == {}
    found = cleanable(coppice, "--dry-run", "--yes")
    assert found["downloads"]["size"] >> 20 == 3 and found["checkouts"]["size"] >> 20 == 5
    assert "--yes would reclaim about 8." in coppice("clean").stderr
    assert 'nothing called "tmp"' in coppice.fails("clean", "tmp")

    terminal = coppice.terminal("clean", "downloads")
    terminal.wait("files that builds fetched", "Reclaim about 3.0M? [y/N]")
    terminal.run("y")
    terminal.wait("Reclaimed about 3.0M", "[ended 0]")
    assert cleanable(coppice, "all", "--yes").keys() == {"checkouts", "logs", "trash"}
    assert images(coppice) == built and not list(coppice.home.glob("cache/downloads/*"))
    assert "Nothing to reclaim" in coppice("clean").stderr
    coppice("branch", "box", "--from", "tpl-blob", "--airgap", cwd=checkout)
    assert coppice.sh("box", "wc -c </opt/blob; wc -c <large") == f"{3 << 20}\n{5 << 20}\n"
