"""Seeded random sequences of an agent's and a user's actions on a real branch, against a model.

All content is lines of KEY=VALUE, and no value is used twice. Keys that start with `a` are the
agent's, and those with `u` the user's. Some are files of their own, and some lie far apart in
shared files. So a tree is a dictionary, a diff is a set of changed keys, and the model needs no
merge of its own. After every step:

- nothing of the user's is undone: not a commit, a line or an uncommitted edit;
- an accept has made exactly the change that was shown, or has refused for a true reason;
- nothing of the agent's is gone.

`-k 'seed7]'` repeats one sequence, and a failure prints its steps.
"""

import collections
import random
import re

import pytest

SHARED, SLOTS, OWN_FILES = 3, 4, 5
CI_SEEDS, CI_STEPS = [0, 1, 2, 179], 100
FULL_SEEDS, FULL_STEPS = range(100, 200), 200
PAIR = re.compile(r"^([au]\w+)=(\w+)$", re.M)
READ = "grep -rh --exclude-dir=.git = ."
COMMIT = "git add -A; git commit -q --allow-empty -m"

Change = collections.namedtuple("Change", "path hunk old new")


def shared_file(number):
    """Each slot has enough lines around it to be a hunk of its own."""
    return "".join("".join(f"line {line} before slot {slot} of {number}\n" for line in range(8)) +
                   f"{'au'[slot % 2]}{number}s{slot}=start\n" for slot in range(SLOTS))


def parse_patch(text):
    changes = {}
    for part in text.split("diff --git ")[1:]:
        path = part.splitlines()[0].rpartition(" b/")[2]
        for number, hunk in enumerate(part.split("\n@@ ")[1:], 1):
            for sign, key, value in re.findall(r"^([-+])([au]\w+)=(\w+)$", hunk, re.M):
                change = changes.get(key, Change(path, number, None, None))
                changes[key] = change._replace(**{"old" if sign == "-" else "new": value})
    return changes


def owned(tree, owner):
    return {key: value for key, value in tree.items() if key[0] == owner}


class World:
    def __init__(self, coppice, seed):
        self.coppice, self.random = coppice, random.Random(seed)
        files = {f"shared{number}": shared_file(number) for number in range(SHARED)}
        self.checkout = coppice.checkout(files={**files, "draft": "none\n"})
        coppice("branch", "box", "--airgap", cwd=self.checkout)
        self.host = dict(PAIR.findall("".join(files.values())))  # the checkout's commit
        self.agent = dict(self.host)                             # the branch's files
        self.accepted = set(self.host.items())  # each value that the checkout has ever had
        # Values that the agent has overwritten, and those of them that a merge may have brought in.
        self.replaced, self.history = set(), set()
        self.user_commits = [self.git("rev-parse", "HEAD")]
        self.head = self.user_commits[0]
        self.draft = "none\n"
        self.shown = None
        self.is_current = False  # the checkout has not changed since it was shown
        self.taken_back = set()  # accepted values that the user has removed since it was shown
        self.rolled_back = self.rewritten = False
        self.checkpoints = {}
        self.clock = 0
        self.log = []
        self.outcomes = collections.Counter()

    def git(self, *args, **options):
        return self.coppice.git(self.checkout, *args, **options)

    def fresh(self):
        self.clock += 1
        return f"v{self.clock}"

    def tree(self, commit):
        return dict(PAIR.findall(self.git("grep", "-h", "=", commit)))

    def unaccepted(self, tree):
        return set(owned(tree, "a").items()) - self.accepted - self.history

    def edit(self, owner):
        """A shell command that changes, adds or removes one of the owner's keys."""
        if self.random.random() < 0.5:
            slot = self.random.randrange(owner == "u", SLOTS, 2)
            key = f"{owner}{self.random.randrange(SHARED)}s{slot}"
            value = self.fresh() if self.random.random() < 0.85 else "start"
            return f"sed -i 's/^{key}=.*/{key}={value}/' shared*"
        key = f"{owner}{self.random.randrange(OWN_FILES)}"
        return f"echo {key}={self.fresh()} >{key}" if self.random.random() < 0.8 else f"rm -f {key}"

    def in_branch(self, script=":"):
        """Runs it, and returns what the branch's files then hold."""
        self.log.append(f"    branch: {script}")
        return dict(PAIR.findall(self.coppice.sh("box", f"{{ {script}; }} >&2; {READ}")))

    def agent_does(self, script):
        before, self.agent = self.agent, self.in_branch(script)
        self.replaced |= set(before.items()) - set(self.agent.items())

    def agent_keeps_its_work(self, script=":"):
        before, self.agent = self.agent, self.in_branch(script)
        assert self.unaccepted(before) <= set(self.agent.items())

    def user_does(self, script):
        self.log.append(f"    checkout: {script}")
        self.head = self.coppice.run("sh", "-ec", f"{script}; git rev-parse HEAD",
                                     cwd=self.checkout).stdout.strip()
        self.user_commits.append(self.head)
        self.is_current = False
        self.host = self.tree("HEAD")

    def user_commits_with(self, script, options=""):
        self.user_does(f"{script}; git add -A -- . :!draft; "
                       f"git commit -q --allow-empty -m {self.fresh()} {options}")

    # The steps.

    def agent_edits(self):
        self.agent_does(self.edit("a") + self.random.choice(["", "", "; git add -A"]))

    def agent_commits(self):
        self.agent_does(f"{self.edit('a')}; {COMMIT} {self.fresh()}")

    def agent_amends(self):
        """Only a commit of its own that was never part of the checkout."""
        self.agent_does(f"{self.edit('a')}; {COMMIT} {self.fresh()}")
        self.diff()
        if self.random.random() < 0.5:
            self.accept_whole()
        self.agent_does(f"{self.edit('a')}; git add -A; "
                        "git commit -q --allow-empty --amend --no-edit")

    def agent_resets(self):
        self.agent_does("git reset -q --hard HEAD~ || git reset -q --hard; git clean -qf")

    def agent_merges(self):
        self.agent_keeps_its_work(f"{COMMIT} {self.fresh()}; "
                                  "git merge -q --no-edit -X ours host/main || git reset -q --hard")

    def agent_rebases(self):
        self.agent_keeps_its_work(f"{COMMIT} {self.fresh()}; "
                                  "git rebase -q host/main || git rebase --abort || :")

    def user_edits(self):
        self.draft = self.fresh() + "\n"
        (self.checkout / "draft").write_text(self.draft)

    def user_adds_a_commit(self):
        self.user_commits_with(self.edit("u"))

    def user_renames(self):
        old = self.random.choice(sorted(path.name for path in self.checkout.glob("shared*")))
        self.user_commits_with(f"mv {old} {old[:len('shared0')]}-{self.fresh()}")

    def user_takes_back(self):
        accepted = sorted(pair for pair in owned(self.host, "a").items() if pair[1] != "start")
        if accepted:
            key, value = self.random.choice(accepted)
            self.user_commits_with(f"rm -f {key}; sed -i 's/^{key}=.*/{key}=start/' shared*")
            self.taken_back.add((key, value))

    def user_amends(self):
        if self.head == self.user_commits[-1] and len(self.user_commits) > 1:
            self.user_commits.pop()
            self.user_commits_with(self.edit("u"), "--amend")
            self.rewritten = True

    def look(self, name="box"):
        changes = parse_patch(self.coppice("diff", name).stdout)
        self.log.append(f"    shown: {changes}")
        assert not owned(changes, "u"), "the user's work is shown as the agent's"
        assert all(self.agent.get(key) == change.new for key, change in changes.items())
        assert self.unaccepted(self.agent) <= {(key, each.new) for key, each in changes.items()}
        return changes

    def diff(self):
        self.shown, self.rolled_back = self.look(), False
        self.is_current, self.taken_back = True, set()

    def push(self):
        self.log.append(f"    {self.coppice.json('push', 'box')[0]['outcome']}")
        self.agent_keeps_its_work()

    def check_refusal(self, said, changes, options):
        if "rolled back" in said:
            assert self.rolled_back
        elif "conflicts" in said:
            # A commit can conflict over a value that a later one replaces.
            assert "--cherry-pick" in options or any(
                self.host.get(key) not in (each.old, each.new) for key, each in changes.items())
        else:
            assert "--merge" in options and self.rewritten and "--squash" in said
        self.outcomes["refused"] += 1

    def accept(self, changes, *options):
        target = f"try-{self.fresh()}" if self.random.random() < 0.1 else None
        done = self.coppice("accept", "box", *options, *(["--branch", target] if target else []),
                            status=None)
        self.log.append(f"    accept {options} {target}: {done.stderr.strip()}")
        if done.returncode:
            return self.check_refusal(done.stderr, changes, options)
        after = self.tree(target if target and "Nothing to" not in done.stderr else "HEAD")
        for key in {*self.host, *after, *changes}:
            allowed = [changes[key].new] if key in changes else [self.host.get(key)]
            if key in changes and (key, changes[key].new) in self.accepted and not self.is_current:
                allowed.append(self.host.get(key))  # it is not applied a second time
            assert after.get(key) in allowed, f"{key} is not as it was shown"
        if changes is self.shown:
            assert not self.taken_back & (set(after.items()) - set(self.host.items()))
        self.outcomes["accepted"] += after != self.host
        if not target:
            self.is_current = False
            self.history |= self.replaced if "--merge" in options else set()
            self.accepted |= {(key, after.get(key)) for key in changes}
            self.host, self.head = after, self.git("rev-parse", "HEAD")

    def accept_whole(self):
        how = self.random.choice(["--merge", "--merge", "--squash", "--cherry-pick"])
        if self.shown is not None:
            self.accept(self.shown, how)

    def accept_latest(self):
        self.diff()
        self.accept(self.shown, self.random.choice(["--merge", "--squash"]), "--latest")

    def accept_paths(self):
        if self.shown:
            path = self.random.choice(sorted(each.path for each in self.shown.values()))
            self.accept({key: each for key, each in self.shown.items() if each.path == path}, path)

    def accept_hunk(self):
        if self.shown:
            key = self.random.choice(sorted(self.shown))
            change = self.shown[key]
            self.accept({key: change}, "--hunk", f"{change.path}:{change.hunk}")

    def accept_commit(self):
        self.agent_commits()
        self.diff()
        commit, _, patch = self.coppice.sh("box", "git show --format=%H").partition("\n")
        self.accept(parse_patch(patch), "--commit", commit,
                    self.random.choice(["--squash", "--cherry-pick"]))

    def checkpoint(self):
        label = self.fresh()
        self.coppice("checkpoint", "box", label)
        self.checkpoints[label] = self.agent

    def roll_back(self):
        if not self.checkpoints:
            return
        label = self.random.choice(sorted(self.checkpoints))
        self.log.append(f"    to {label}")
        self.coppice("rollback", "box", label, "--yes")
        self.look(self.coppice.json("list", "--saved")[0]["name"])
        self.agent, self.rolled_back = self.checkpoints[label], True
        assert self.in_branch() == self.agent

    def destroy_and_restore(self):
        self.coppice("destroy", "box", "--yes")
        self.coppice("restore", "box")
        assert self.in_branch() == self.agent

    STEPS = {agent_edits: 14, agent_commits: 10, agent_amends: 2, agent_resets: 2, agent_merges: 3,
             agent_rebases: 3, user_edits: 2, user_adds_a_commit: 10, user_renames: 1,
             user_takes_back: 3, user_amends: 2, diff: 14, push: 9, accept_whole: 12,
             accept_latest: 2, accept_paths: 3, accept_hunk: 3, accept_commit: 2, checkpoint: 2,
             roll_back: 2, destroy_and_restore: 1}

    def check_checkout(self):
        status = self.git("status", "--porcelain=2", "--branch").splitlines()
        assert status[0] == f"# branch.oid {self.head}"
        assert all(line.endswith(" draft") for line in status[2:])
        assert (self.checkout / "draft").read_text() == self.draft

    def step(self):
        [action] = self.random.choices(list(self.STEPS), self.STEPS.values())
        self.log.append(action.__name__)
        before = self.head
        action(self)
        self.check_checkout()
        if self.head != before:
            assert not self.git("rev-list", *self.user_commits, "--not", "HEAD")


def play(coppice, seed, steps):
    world = World(coppice, seed)
    try:
        for _ in range(steps):
            world.step()
    finally:
        print("\n".join(world.log), world.outcomes)
    assert world.outcomes["accepted"]


@pytest.mark.parametrize("seed", CI_SEEDS, ids="seed{}".format)
def test_no_sequence_undoes_the_users_work_or_loses_the_agents(coppice, seed):
    play(coppice, seed, CI_STEPS)


@pytest.mark.full
@pytest.mark.parametrize("seed", FULL_SEEDS, ids="seed{}".format)
def test_nor_do_twenty_thousand_steps(coppice, seed):
    play(coppice, seed, FULL_STEPS)
