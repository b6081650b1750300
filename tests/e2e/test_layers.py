"""Checkpoints and forks on the embedded engine: exactly the files, in little disk."""

import itertools
import os
import random
import signal
import subprocess

import pytest

from audit import audit, cgroups, processes
from harness import wait_until
from layer_rig import depth, install_shuffle, settle, stored_bytes
from template_rig import template

MB = 1 << 20
# Part of the template, nested containers' storage, and an overlaid folder of the host's.
PLAYGROUNDS = ["/usr/share/git-core", "/var/lib/containers", "/home/agentuser/cache"]


class Game:
    """Does random things to a branch, and knows what each of its checkpoints must hold."""

    def __init__(self, coppice, seed):
        self.coppice, self.random = coppice, random.Random(seed)
        self.labels, self.expected = map("c{}".format, itertools.count()), {}
        for name in "one/a", "one/two/b", "c":
            (coppice.cwd / "cache" / name).parent.mkdir(parents=True, exist_ok=True)
            (coppice.cwd / "cache" / name).write_text(name)
        template(coppice, "cached",
                 **{"host-resources": [{"source": "~/cache", "mode": "overlay"}]})
        coppice("branch", "box", "--from", "cached", "--airgap")
        install_shuffle(coppice, "box")

    def listing(self, branch="box"):
        script = "; ".join(f"shuffle list {folder}" for folder in PLAYGROUNDS)
        return self.coppice.sh(branch, script, root=True).splitlines()

    def play(self):
        self.coppice.sh("box", "; ".join(
            f"shuffle play {folder} {self.random.randrange(1 << 30)} "
            f"{self.random.choice([1, 8, 40])}"
            for folder in PLAYGROUNDS), root=True)

    def checkpoint(self, before=None, after=None):
        label, files = next(self.labels), self.listing()
        if before:
            self.coppice(before, "box")
        self.coppice("checkpoint", "box", label)
        self.expected[label] = files
        if after:
            self.coppice(after, "box")
            assert self.listing() == files

    def checkpoint_paused(self):
        self.checkpoint("pause", "resume")

    def checkpoint_stopped(self):
        self.checkpoint("stop", "start")

    def some_label(self):
        if not self.expected:
            self.checkpoint()
        return self.random.choice(sorted(self.expected))

    def delete(self):
        label = self.some_label()
        self.coppice("checkpoint", "box", label, "--delete")
        del self.expected[label]

    def roll_back(self):
        label = self.some_label()
        self.coppice("rollback", "box", label)
        assert self.listing() == self.expected[label]
        self.coppice("clean", "trash", "--yes")

    def check_fork(self, label=None):
        files = self.expected[label] if label else self.listing()
        self.coppice("branch", "fork", "--from", f"box@{label}" if label else "box")
        assert self.listing("fork") == files, label
        self.coppice("destroy", "fork", "--force", "--purge")

    MOVES = {checkpoint: 10, checkpoint_paused: 1, checkpoint_stopped: 3, delete: 5, roll_back: 1,
             check_fork: 1}


@pytest.mark.both_users
@pytest.mark.parametrize("seed, moves", [
    (1, 40), *(pytest.param(seed, 150, marks=pytest.mark.full) for seed in range(2, 8))])
def test_a_fork_has_exactly_the_files_that_its_source_had(coppice, seed, moves):
    game = Game(coppice, seed)
    for _ in range(moves):
        game.play()
        [move] = game.random.choices(list(game.MOVES), game.MOVES.values())
        print(move.__name__)
        move(game)
    settle(coppice)
    for label in game.expected:
        game.check_fork(label)
    audit(coppice)


def test_a_checkpoint_of_a_busy_branch_is_of_one_moment(box):
    """Each of its files holds the same count, but for those that the writer had yet to reach."""
    box.sh("box", "mkdir many; cd many; seq 3000 | xargs touch")
    writer = box.spawn("exec", "box", "--", "bash", "-c", """cd many; echo begun
        for ((n = 1000000; ; n++)); do for ((i = 1; i <= 3000; i += 7)); do echo $n 1<>$i; done
        done""")
    writer.stdout.readline()
    for label in "abc":
        box("checkpoint", "box", label)
    box("stop", "box", "--force")
    writer.communicate()
    for label in "abc":
        box("branch", label, "--from", f"box@{label}")
        counts = [int(line) for line in box.sh(label, "cd many; cat $(seq 1 7 3000)").split()]
        assert counts == sorted(counts, reverse=True) and counts[0] - counts[-1] <= 1


def test_a_write_through_a_shared_mapping_is_seen(box):
    install_shuffle(box, "box")
    mapper = box.spawn("exec", "box", "--", "shuffle", "map", "mapped", stdin=subprocess.PIPE)
    words = ["one", "two", "six"]
    for word in words:
        print(word, file=mapper.stdin, flush=True)
        assert mapper.stdout.readline() == "written\n"
        for label in word, f"{word}-again":  # by the second, its ctime is old enough to trust
            box("checkpoint", "box", label)
    mapper.communicate()
    for word in words:
        box("branch", word, "--from", f"box@{word}")
        assert box.sh(word, "head -n 1 mapped") == word + "\n"


def test_only_what_has_changed_takes_disk_and_forks_share_the_rest(box):
    box.sh("box", """mkdir tree; head -c 40M /dev/urandom | (cd tree; split -b 20K)
                     truncate -s 10G sparse; echo end >>sparse""")
    own = stored_bytes(box)
    box("checkpoint", "box", "first")
    first = stored_bytes(box)
    assert 40 * MB < first - own < own + MB
    box.sh("box", "for name in $(ls tree | head); do echo more >>tree/$name; done")
    box("checkpoint", "box", "second")
    second = stored_bytes(box)
    assert second - first < MB
    box("branch", "fork", "--from", "box@second", "--count", "10", "--no-start")
    assert stored_bytes(box) - second < MB
    box("start", "fork-10")
    found = box.sh("fork-10", "grep -l more tree/* | wc -l; tail -c 4 sparse")
    assert found.split() == ["10", "end"]
    assert box.sh("fork-10", "find tree -type f -links +1") == ""
    wait_until(lambda: (box.branches()["fork-10"]["disk"] or 0) > 40 * MB, "its disk to show")

    box("destroy", *(name for name in box.branches() if name != "box"), "--purge", "--force")
    for label in "first", "second":
        box("checkpoint", "box", label, "--delete")
    assert stored_bytes(box) < own + MB
    audit(box)


def test_deleting_a_checkpoint_frees_what_a_later_one_has_replaced(box):
    for label in "old", "new":
        box.sh("box", f"echo {label} >>log; head -c 20M /dev/urandom >big")
        box("checkpoint", "box", label)
    digest = box.sh("box", "cksum big log")
    assert stored_bytes(box, "layers") > 40 * MB
    box("checkpoint", "box", "old", "--delete")
    assert stored_bytes(box, "layers") < 25 * MB
    box("rollback", "box", "new")
    assert box.sh("box", "cksum big log") == digest


def test_stacks_stay_short_however_many_checkpoints_there_are(box):
    for number in range(80):
        box.sh("box", f"echo {number} >file-{number}; rm -f file-{number - 2}")
        box("checkpoint", "box", f"at-{number}")
    for number in 79, 40:
        box("branch", f"fork-{number}", "--from", f"box@at-{number}")
        assert box.sh(f"fork-{number}", "ls").split() == [f"file-{number - 1}", f"file-{number}"]
        assert depth(box, f"fork-{number}") <= 12
    assert box.sh("fork-79", "find . -type f -links +1") == ""


def test_a_fork_of_a_checkpoint_has_its_work_and_can_become_a_template(coppice, project):
    coppice.sh("box", "echo early >early; echo kept >/tmp/note; sudo rm /usr/bin/nano; "
                      "echo 1 | sudo tee /etc/setting")
    coppice("checkpoint", "box", "with@sign")
    coppice.sh("box", "echo late >late; git add -A; git commit -qm Late")
    coppice("diff", "box")
    coppice("branch", "fork", "--from", "box@with@sign", "--no-start")
    assert [file["path"] for file in coppice.json("diff", "fork")] == ["early"]
    changes = {row["name"]: row["change"] for row in coppice.json("diff", "fork", "--system")}
    assert (changes["/usr/bin/nano"], changes["/etc/setting"]) == ("removed", "added")
    for expected in "kept\n", "":  # /tmp is spared by one boot
        coppice("start", "fork")
        assert coppice.sh("fork", "cat /tmp/note || :") == expected
        coppice("stop", "fork")
    coppice("templates", "save", "fork", "tpl-fork")
    coppice("destroy", "box", "fork", "--purge")
    coppice("branch", "new", "--from", "tpl-fork", "--no-repo")
    assert coppice.sh("new", "cat /etc/setting; ! type nano; ls ~/project").split() == [
        "1", "README", "early"]
    assert "new has no checkpoint" in coppice.fails("branch", "other", "--from", "new@nothing")
    assert 'no branch named "absent"' in coppice.fails("branch", "other", "--from", "absent@1")
    audit(coppice, project)


def test_a_paused_branch_is_read_without_a_copy(coppice, project):
    coppice.sh("box", "echo work >work; head -c 20M /dev/urandom >~/big")
    coppice("pause", "box")
    assert "+work" in coppice("diff", "box").stdout
    assert not (coppice.data / "local/layers").exists()
    coppice("resume", "box")
    assert coppice.sh("box", "git status --short") == "?? work\n"


@pytest.mark.parametrize("victim", ["copier", "server"])
def test_a_branch_that_is_frozen_for_a_checkpoint_thaws_whatever_is_killed(box, victim):
    box.sh("box", "mkdir many; cd many; seq 20000 | xargs touch")
    [[unified, *_]] = cgroups(box).values()
    server = box.json("server", "status")["pid"]
    for _ in range(20):
        taking = box.spawn("checkpoint", "box")
        copier = wait_until(lambda: taking.poll() is not None or [
            pid for pid, argv in processes(box).items() if argv[1:3] == ["__engine", "clone"]])
        while taking.poll() is None and (unified / "cgroup.freeze").read_text() != "1\n":
            pass
        if taking.poll() is None and copier is not True:
            os.kill(copier[0], signal.SIGKILL)
            if victim == "server":
                os.kill(server, signal.SIGKILL)
            taking.communicate()
            break
        taking.communicate()
    assert taking.returncode
    assert box.sh("box", "ls many | wc -l") == "20000\n"
    box("checkpoint", "box", "after")
    box("branch", "fork", "--from", "box@after")
    assert box.sh("fork", "ls many | wc -l") == "20000\n"
    audit(box)


@pytest.mark.full
def test_postgresql_under_load_recovers_in_a_fork(coppice):
    coppice("branch", "box", "--no-repo")
    coppice.sh("box", "apt-get update; "
                      "DEBIAN_FRONTEND=noninteractive apt-get install -y postgresql; "
                      "systemctl start postgresql; sudo -u postgres pgbench -iq -s 10", root=True)
    load = coppice.spawn("exec", "box", "--", "sudo", "-u", "postgres", "pgbench", "-c4", "-T3600")

    def ask(branch, query):
        command = f"cd /; sudo -u postgres psql -Atc '{query}'"
        return coppice.sh(branch, command, status=None).strip()
    done = {"": 0}
    for label in "abcd":
        count = "select count(*) from pgbench_history"
        wait_until(lambda: int(ask("box", count) or 0) > max(done.values()) + 500, "the load")
        ask("box", "checkpoint" if label == "c" else "")
        done[label] = int(ask("box", count))
        coppice("checkpoint", "box", label)
    assert load.poll() is None
    coppice("stop", "box", "--force")
    load.communicate()
    for label in "abcd":
        coppice("branch", label, "--from", f"box@{label}")
        assert int(wait_until(lambda: ask(label, count), "the recovery")) >= done[label]
        sums = [ask(label, f"select sum({column}) from pgbench_{table}") for table, column in [
            ("accounts", "abalance"), ("tellers", "tbalance"), ("branches", "bbalance"),
            ("history", "delta")]]
        assert sums[0] and len(set(sums)) == 1
        coppice.sh(label, "cd /; sudo -u postgres /usr/lib/postgresql/*/bin/pg_amcheck "
                          "--install-missing --heapallindexed")
