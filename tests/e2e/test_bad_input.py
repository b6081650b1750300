"""Bad input and unfit hosts get a message with the remedy, and leave no half-made branch."""

import json
import os
import signal

import pytest

from harness import PROGRAM, wait_until


def assert_nothing_made(coppice):
    assert coppice.json("list") == []
    for folder in ("branches", "local/machines", "repos"):
        assert not list((coppice.data / folder).glob("*"))


@pytest.mark.parametrize("args, status, words", [
    (["a b"], 1, ["not a valid branch name", "letters, digits and hyphens"]),
    (["../x"], 1, ["not a valid branch name"]),
    (["x" * 64], 1, ["not a valid branch name"]),
    (["\033]0;x\a"], 1, ["^[]0;x^G"]),
    (["box", "--from", "tpl-minimul"], 1, ["tpl-minimul", "tpl-minimal"]),
    (["box", "--memory", "lots"], 1, ["memory limit", "512M"]),
    (["box", "--cpu", "0"], 1, ["CPU limit", "0.5"]),
    (["box", "--host", "moon"], 1, ["no host named"]),
    (["box", "--repo", "/nowhere"], 1, ["/nowhere", "--no-repo"]),
    (["box", "--repo", "/usr"], 1, ["not a git repository"]),
    (["box", "--vm", "--gui"], 1, ["virtual machine cannot be given the display"]),
    (["box", "--open", "--airgap"], 2, ["one network mode"]),
    (["box", "--memroy", "1G"], 2, ["did you mean --memory"]),
    (["box", "--from"], 2, ["needs a value"]),
    ([], 2, ["Usage: coppice branch"]),
])
def test_a_bad_request_is_explained(coppice, args, status, words):
    message = coppice.fails("branch", *args, status=status)
    assert all(word in message for word in words) and "\033" not in message, message
    assert_nothing_made(coppice)


def test_a_name_that_a_branch_or_a_remote_has_is_refused(coppice):
    checkout = coppice.checkout()
    coppice.git(checkout, "remote", "add", "origin", "https://example.test/x")
    assert "already has a remote named origin" in coppice.fails("branch", "origin", cwd=checkout)
    assert coppice.git(checkout, "remote", "get-url", "origin") == "https://example.test/x"
    assert_nothing_made(coppice)
    coppice("branch", "box", "--airgap")
    assert "already exists" in coppice.fails("branch", "box")
    coppice("branch", "try-2", "--no-start")
    assert "try-2 already exists" in coppice.fails("branch", "try", "--count", "2")
    assert list(coppice.branches()) == ["box", "try-2"]
    assert "Did you mean box?" in coppice.fails("exec", "boxx", "--", "true")


def test_a_repository_without_a_commit_is_refused(coppice):
    coppice.git(coppice.cwd, "init", "-q", "new")
    assert "has no commit yet" in coppice.fails("branch", "box", cwd=coppice.cwd / "new")
    assert_nothing_made(coppice)


POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


def test_what_does_not_come_along_is_named(coppice):
    checkout = coppice.checkout("my project", {"README": "x", "big.bin": POINTER,
                                               ".gitattributes": "*.bin filter=lfs\n",
                                               ".gitmodules": ""})
    head = coppice.git(checkout, "rev-parse", "HEAD")
    coppice.git(checkout, "update-index", "--add", "--cacheinfo", f"160000,{head},vendor/lib")
    coppice.git(checkout, "commit", "-qm", "Add a submodule")
    (checkout / "vendor/lib").mkdir(parents=True)
    (checkout / "README").write_text("changed")
    (checkout / "untracked").write_text("new")
    notes = coppice("branch", "box", "--airgap", cwd=checkout / "vendor").stderr
    assert "uncommitted changes did not come along: README, untracked; --dirty" in notes
    assert "submodules that the checkout lacks stay empty: vendor/lib\n" in notes
    assert "1 of the Git LFS files are only pointers" in notes
    assert coppice.sh("box", "pwd; cat README") == "/home/agentuser/my project\nx"


def on_unfit_host(coppice, damage, *unshare):
    """Runs `branch` and `doctor` in namespaces that the script `damage` has changed."""
    ids = json.loads((coppice.data / "local/ids.json").read_text())
    for kind in ("uid", "gid"):
        (coppice.folder / kind).write_text(f"root:{ids[kind]}:{ids['count']}\n")
    done = coppice.run("unshare", "--mount", *unshare, "sh", "-c", f"""
        mount --bind {coppice.folder}/uid /etc/subuid; mount --bind {coppice.folder}/gid /etc/subgid
        {damage}
        "$0" branch box --airgap; echo $?; "$0" list -q
        "$0" doctor --format json; "$0" server stop""", PROGRAM)
    status, findings = done.stdout.split("\n", 1)
    assert status == "1"
    return done.stderr, [finding["label"] for finding in json.loads(findings)
                         if finding["level"] == "fail" and finding["remediation"]]


@pytest.mark.parametrize("damage, words, label", [
    ("mount --bind /dev/null /etc/subuid", ["subordinate ids", "usermod --add-subuids"],
     "subordinate ids"),
    ("mount -t tmpfs none /sys/fs/cgroup", ["no cgroup is delegated", "systemctl --user"],
     "cgroup"),
    ("echo 0 > /proc/sys/user/max_user_namespaces",
     ["user namespaces are switched off", "sysctl user.max_user_namespaces"], "user namespaces"),
])
def test_an_unfit_host_is_explained(coppice, damage, words, label):
    message, failed = on_unfit_host(coppice, damage, "--map-root-user")
    assert all(word in message for word in words), message
    assert label in failed
    assert_nothing_made(coppice)


@pytest.mark.needs_root
@pytest.mark.parametrize("size", ["1M", "60M"])
def test_a_full_disk_is_explained(coppice, size):
    """The smaller is refused at once. The larger fills up while the repository is copied."""
    checkout = coppice.checkout()
    (checkout / "noise").write_bytes(os.urandom(24 << 20))
    coppice.git(checkout, "add", "noise")
    coppice.git(checkout, "commit", "-qm", "Add noise")
    image = coppice.folder / "disk"
    coppice.run("/sbin/mkfs.ext4", "-q", "-m0", image, size)
    message, _ = on_unfit_host(coppice, f"""
        mount -o loop {image} /mnt; cp -a {coppice.data}/* /mnt; mount --bind /mnt {coppice.data}
        cd {checkout}; trap 'find /mnt -path "*/machines/*" -o -path "*/branches/*" >&2' EXIT
    """)
    assert "The disk is full" in message and message.endswith("keep running.\n"), message
    assert coppice.git(checkout, "remote") == ""


@pytest.mark.needs_root
def test_a_limit_that_cannot_be_enforced_is_refused(coppice):
    hide = """if [ -d /sys/fs/cgroup/memory ]; then mount -t tmpfs none /sys/fs/cgroup/memory
              else mount --bind -o ro /proc/version /sys/fs/cgroup/cgroup.subtree_control; fi"""
    done = coppice.run("unshare", "--mount", "sh", "-c",
                       hide + '; "$0" branch box --memory 1G; "$0" server stop', PROGRAM)
    assert "the memory limit cannot be enforced" in done.stderr
    assert_nothing_made(coppice)


@pytest.mark.parametrize("how", ["interrupt", "destroy"])
def test_a_branch_that_is_given_up_half_way_leaves_nothing(coppice, how):
    making = coppice.spawn("branch", "box", "--airgap", "--cpu", "0.01")
    wait_until(lambda: list(coppice.home.glob("run/machines/*/lock")), "the start")
    if how == "destroy":
        coppice("destroy", "box", "--force")
    else:
        making.send_signal(signal.SIGINT)
    assert ("being destroyed" if how == "destroy" else "cancelled") in making.communicate()[1]
    assert_nothing_made(coppice)


@pytest.mark.vm
def test_doctor_passes_here_and_says_what_logging_out_does(coppice):
    findings = {finding["label"]: finding for finding in coppice.json("doctor")}
    assert findings["user namespaces"]["level"] == findings["cgroup"]["level"] == "ok"
    assert "stop" in findings["logging out"]["detail"]


def test_without_a_terminal_the_dashboard_is_a_listing(coppice):
    coppice("branch", "box", "--airgap")
    assert coppice().stdout.splitlines()[1].split()[:3] == ["box", "running", "tpl-minimal"]
    assert coppice("list", "--format=plain").stdout.split("\t")[:5] == [
        "box", "running", "-", "tpl-minimal", "container"]
    assert "needs a terminal" in coppice.fails("attach", "box")


def test_every_command_has_help(empty):
    listed = [line[2:20].strip() for line in empty("--help").stdout.splitlines()
              if line.startswith("  ") and line[2] != " "]
    assert {"branch", "pane new", "server stop"} <= set(listed)
    for name in listed:
        assert empty(*name.split(), "--help").stdout.startswith(f"Usage: coppice {name}")
    assert 'did you mean "branch"' in empty.fails("brnch", status=2)
    assert not empty.data.exists()


def test_one_store_has_one_server_whatever_the_runtime_folder(empty):
    plain = {"COPPICE_HOME": "", "XDG_RUNTIME_DIR": str(empty.folder)}
    empty("list", env=plain)
    try:
        other = {**plain, "XDG_RUNTIME_DIR": str(empty.cwd)}
        assert empty.json("server", "status", env=other)["pid"]
        assert (empty.cwd / ".local/share/coppice/server.lock").exists()
    finally:
        empty("server", "stop", env=plain)


def test_a_broken_configuration_does_not_mean_the_local_host(coppice):
    (coppice.config / "config.yaml").write_text("default-host: far\nspares: [\n")
    for command in ["templates", "remove", "tpl-minimal"], ["build", "tpl-minimal"]:
        assert "config.yaml:" in coppice.fails(*command), command
    assert (coppice.data / "templates/tpl-minimal.json").exists()
