"""What a branch is: a whole system, cheap, within its limits, and apart from the host."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from audit import cgroup_pids, statuses
from harness import PATIENCE, PROGRAM, TOP, is_alive, wait_until
from vm_rig import cgroup_of, processes

both_users = pytest.mark.both_users


def pids_of(command):
    return subprocess.run(["pgrep", "-xf", command], capture_output=True, text=True).stdout.split()


@both_users
def test_a_branch_boots_to_running_with_sudo_and_the_usual_tools(coppice):
    coppice("branch", "box", "--airgap")
    assert coppice.sh("box", """
        systemctl is-system-running; hostname; sudo id -u
        ping -c1 127.0.0.1 | grep -o '1 received'
        strace -e trace=execve true 2>&1 | grep -o 'exited with 0'
        sudo systemd-run -q --wait --pipe echo service
    """) == "running\nbox\n0\n1 received\nexited with 0\nservice\n"


def test_branches_share_nothing_that_they_change_and_start_small(coppice):
    coppice("branch", "box", "--count", "2", "--airgap", "--disk", "1G")  # so that it is measured
    coppice.sh("box", "sudo rm /usr/bin/less; echo x > ~/mine; echo x > /tmp/mine")
    coppice.sh("box-2", "test -x /usr/bin/less -a ! -e ~/mine -a ! -e /tmp/mine")
    ids = {coppice.sh(name, "cat /etc/machine-id") for name in ("box", "box-2")}
    assert len(ids) == 2
    assert 0 < wait_until(lambda: coppice.branches()["box-2"]["disk"]) < 2 << 20


@both_users
def test_no_guest_id_is_the_user_or_the_hosts_root(coppice):
    coppice("branch", "box", "--airgap")
    coppice.spawn("exec", "box", "--root", "--", "sh", "-c", "exec sleep 4242")
    pid = wait_until(lambda: pids_of("sleep 4242"), "the guest's process")[0]
    for name, own in (("uid_map", os.getuid()), ("gid_map", os.getgid())):
        (line,) = Path(f"/proc/{pid}/{name}").read_text().splitlines()
        _, first, count = map(int, line.split())
        assert first > 0 and count >= 65536 and not first <= own < first + count


def test_nothing_of_the_users_reaches_a_branch(coppice):
    checkout = coppice.checkout()
    coppice.git(checkout, "remote", "add", "origin", "https://me:made-up-token@example.test/x")
    coppice("branch", "box", "--airgap", cwd=checkout, env={"API_KEY": "made-up-token"})
    found = coppice.sh("box", "grep -rls made-up-toke[n] /home /etc /run /proc/[0-9]*/environ || :",
                       root=True)
    assert found == ""
    if not coppice.incus:  # where each branch has a copy of its own
        coppice.sh("box", "mount -o remount,rw /run/coppice/helper || :;"
                   "! chmod 0 /run/coppice/helper", root=True)


@both_users
def test_an_open_branch_installs_podman_and_runs_nested_containers(coppice):
    coppice("branch", "box", "--open")
    coppice.sh("box", "sudo ip netns add inner; sudo ip -n inner link")
    coppice.sh("box", """
        sudo apt-get -qq install -y --no-install-recommends podman crun uidmap slirp4netns \\
            fuse-overlayfs busybox-static
        mkdir -p image/bin; cp /bin/busybox image/bin; tar -cf image.tar -C image .
    """)
    for podman in ("podman", "sudo podman"):
        assert coppice.sh("box", f"""
            {podman} import -q image.tar nested >/dev/null
            {podman} run --rm --network=slirp4netns nested /bin/busybox sh -c 'echo pid $$'
        """) == "pid 1\n"


def test_an_airgapped_branch_has_no_network_device_even_after_a_restart(coppice):
    coppice("branch", "box", "--airgap")
    coppice("stop", "box")
    coppice("server", "stop")
    coppice("start", "box")
    assert coppice.sh("box", "ls /sys/class/net") == "lo\n"
    listed = coppice.branches()["box"]
    assert (listed["network"], listed["ipv4"]) == ("airgap", None)


@pytest.mark.needs_root
def test_an_open_branch_reaches_the_lan_but_not_the_hosts_loopback(coppice):
    done = coppice.run("unshare", "--net", "/usr/bin/python3", TOP / "tests/e2e/lan.py", PROGRAM)
    assert json.loads(done.stdout) == {
        "the LAN": True, "the gateway": False, "the resolver": False, "a routed loopback": False}


@both_users
def test_the_memory_limit_bites(coppice):
    coppice("branch", "box", "--airgap", "--memory", "128M")
    coppice.sh("box", "head -c 40M /dev/zero | tail >/dev/null")
    coppice.sh("box", "echo max | sudo tee /sys/fs/cgroup/memory.max || :")
    coppice("exec", "box", "--", "sh", "-c", "head -c 400M /dev/zero | tail", status=137)
    assert coppice.branches()["box"]["limits"]["memory"] == 128 << 20


@both_users
def test_a_branch_that_the_oom_killer_stops_says_so_until_it_starts_again(coppice):
    coppice("branch", "box", "--airgap", "--memory", "64M")
    # Memory in files belongs to no process, so killing the writer frees none.
    coppice("exec", "box", "--root", "--", "sh", "-c", """
        echo 1000 > /proc/1/oom_score_adj; exec dd if=/dev/zero of=/dev/shm/all bs=4k
    """, status=None)
    wait_until(lambda: coppice.branches()["box"]["status"] == "stopped")
    coppice("server", "stop")
    assert coppice.branches()["box"]["stop_reason"] == "it ran out of memory"
    assert "stopped: it ran out of memory" in coppice.fails("exec", "box", "--", "true")
    coppice("start", "box")
    coppice("exec", "box", "--", "sh", "-c", "head -c 400M /dev/zero | tail", status=137)
    coppice("exec", "box", "--root", "--", "poweroff", status=None)
    wait_until(lambda: coppice.branches()["box"]["status"] == "stopped")
    assert "stop_reason" not in coppice.branches()["box"]


@both_users
def test_the_open_network_is_outside_the_limits_and_is_started_again(coppice):
    coppice("branch", "box", "--open")
    aside = cgroup_of(coppice, "box", "-aside")
    assert not processes(cgroup_of(coppice, "box"), "slirp4netns")
    (first,) = processes(aside, "slirp4netns")
    places = Path(f"/proc/{first}/cgroup").read_text().split()
    assert cgroup_of(coppice, "box").name not in [Path(line).name for line in places]
    ping = ("exec", "box", "--", "ping", "-c1", "-W1", "10.0.2.2")  # which slirp4netns answers
    wait_until(lambda: coppice(*ping, status=None).returncode == 0)
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: not is_alive(first))
    wait_until(lambda: coppice(*ping, status=None).returncode == 0, "the network to come back")
    (second,) = processes(aside, "slirp4netns")
    coppice("stop", "box")
    assert not is_alive(second) and not aside.exists()


@both_users
def test_the_process_limit_bites(coppice):
    coppice("branch", "box", "--airgap", "--pids", "64")
    done = coppice("exec", "box", "--", "sh", "-c",
                   "for i in $(seq 100); do sleep 100 >&- 2>&- & echo; done", status=2)
    assert "fork" in done.stderr and 30 < len(done.stdout) < 64


@both_users
def test_the_cpu_limit_bites(coppice):
    coppice("branch", "box", "--airgap", "--cpu", "0.25")
    times = coppice("exec", "box", "--", "bash", "-c",
                    "TIMEFORMAT=%P; time timeout 3 sha256sum /dev/zero", status=124).stderr
    assert float(times) < 35


def test_files_outlast_a_stop_and_a_guests_own_reboot_and_poweroff(coppice):
    coppice("branch", "box", "--airgap")
    coppice.sh("box", "echo kept > file; touch /dev/shm/this-boot")
    coppice("exec", "box", "--root", "--", "reboot", status=None)
    wait_until(lambda: coppice("exec", "box", "--", "test", "!", "-e", "/dev/shm/this-boot",
                               status=None).returncode == 0, "the reboot")
    coppice("exec", "box", "--root", "--", "poweroff", status=None)
    wait_until(lambda: coppice("list", "-q", "--status", "stopped").stdout == "box\n")
    coppice("start", "box")
    assert coppice.sh("box", "cat file") == "kept\n"


def test_a_branch_made_with_no_start_has_its_repository(coppice):
    coppice("branch", "box", "--no-start", "--airgap", cwd=coppice.checkout())
    assert coppice.branches()["box"]["status"] == "stopped"
    coppice("start", "box")
    assert coppice.sh("box", "pwd; git status --short; cat README") == (
        "/home/agentuser/project\none\ntwo\nthree\n")


@pytest.mark.vm
def test_branches_outlive_the_server_and_their_helper(coppice):
    coppice("branch", "box", "--airgap")
    coppice.sh("box", "touch /dev/shm/this-boot")
    pid = coppice.json("server", "status")["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))
    assert json.loads(coppice("server", "status", "--format=json", status=1).stdout)["pid"] is None
    assert "connection" in coppice.fails("exec", "box", "--root", "--", "sh", "-c",
                                         "kill -9 $PPID; sleep 100")
    coppice.sh("box", "test -e /dev/shm/this-boot")


@both_users
def test_destroy_leaves_no_process_cgroup_or_file(coppice):
    coppice("branch", "box", "--open")
    coppice.sh("box", "sudo mkdir /sys/fs/cgroup/mine; mkdir -p locked/in; chmod 0 locked;"
                      "for i in $(seq 300); do mkdir d; cd d; done")
    identity = coppice.branches()["box"]["id"]
    recorded = json.loads((coppice.home / f"run/machines/{identity}/cgroups.json").read_text())
    cgroups = [Path(folder) for folder in recorded["folders"] if folder]
    pids = cgroup_pids(cgroups[0])
    assert len(pids) > 4
    coppice("destroy", "box", "--yes", "--purge")
    assert not any(map(is_alive, pids)) and not any(folder.exists() for folder in cgroups)
    wait_until(lambda: not [path for path in statuses(coppice.home) if identity in path.name],
               "its files to go")


def test_of_many_racing_for_one_name_one_wins(coppice):
    racers = [coppice.spawn("branch", "box", "--airgap") for _ in range(10)]
    messages = [racer.communicate(timeout=PATIENCE)[1] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] + [1] * 9
    assert sum("already exists" in message for message in messages) == 9
    assert len(coppice.stored("machines")) == 1


def test_a_record_from_a_newer_release_is_reported_and_its_files_are_kept(coppice):
    coppice("branch", "box", "--airgap")
    coppice.sh("box", "echo kept > file")
    coppice("server", "stop")
    (record,) = (coppice.data / "branches").iterdir()
    text = record.read_text()
    record.write_text(json.dumps({**json.loads(text), "version": 99}))
    assert "newer Coppice" in coppice("list").stderr
    coppice("branch", "other", "--airgap")
    coppice("destroy", "other")
    coppice("server", "stop")
    record.write_text(text)
    assert coppice.sh("box", "cat file") == "kept\n"


def test_a_lost_folder_of_records_stops_the_server_before_it_collects(coppice):
    coppice("branch", "box", "--airgap")
    coppice("server", "stop")
    (coppice.data / "branches").rename(coppice.folder / "away")
    assert "Restore that folder" in coppice.fails("list")
    (coppice.folder / "away").rename(coppice.data / "branches")
    coppice.sh("box", "true")


def test_a_stopped_branch_that_was_being_read_is_stopped_after_a_crash(coppice):
    coppice("branch", "box", "--airgap", cwd=coppice.checkout())
    coppice.sh("box", "git config filter.slow.clean 'sleep 4343'\n"
                      "echo '* filter=slow' > .gitattributes")
    coppice("stop", "box")
    reading = coppice.spawn("diff", "box")
    wait_until(lambda: pids_of("sleep 4343"), "the look at its work")
    coppice.kill_server()
    reading.communicate()
    # Until another host has answered, its branches are listed as they were last known.
    wait_until(lambda: coppice.branches()["box"]["status"] == "stopped", "it to be stopped")
    coppice("start", "box")
    assert coppice.sh("box", "systemctl is-system-running; rm .gitattributes") == "running\n"
