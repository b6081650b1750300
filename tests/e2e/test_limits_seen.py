"""What programs in a branch see of its limits."""

import os
from pathlib import Path

import pytest

from harness import PROGRAM, wait_until
from template_rig import template

CORES = len(os.sched_getaffinity(0))
COUNTS = """nproc; getconf _NPROCESSORS_ONLN; grep -c ^processor /proc/cpuinfo
            grep -c '^cpu[0-9]' /proc/stat"""


def memory(coppice, branch):
    """The columns of `free`, in MB."""
    names, figures, *_ = coppice.sh(branch, "free -m").splitlines()
    return dict(zip(names.split(), map(int, figures.split()[1:])))


def cores(coppice, branch):
    return coppice.sh(branch, "taskset -cp $$").split()[-1]


def check_memory(coppice, branch):
    before = memory(coppice, branch)
    assert before["total"] == 512 and before["used"] < 150
    coppice.sh(branch, "head -c 200M /dev/zero >/dev/shm/ballast")
    wait_until(lambda: memory(coppice, branch)["shared"] >= 200)
    assert 150 < memory(coppice, branch)["available"] < 312


@pytest.mark.both_users
@pytest.mark.vm
def test_a_branch_sees_its_limits_and_one_without_sees_the_host(coppice):
    assert CORES > 1, "this test needs two cores"
    coppice("branch", "a", "--airgap", "--memory", "512M", "--cpu", "0.9")
    coppice("branch", "all", "--airgap", "--cpu", CORES)
    assert coppice.sh("a", COUNTS).split() == ["1"] * 4
    assert coppice.sh("a", "echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE)))") == (
        f"{512 << 20}\n")
    check_memory(coppice, "a")
    host = Path("/proc/meminfo").read_text().splitlines()[0]
    assert coppice.sh("all", "nproc; head -n 1 /proc/meminfo") == f"{CORES}\n{host}\n"

    coppice("server", "stop")
    for step in ("pause", "resume", "restart"):
        coppice(step, "a")
    assert (memory(coppice, "a")["total"], coppice.sh("a", "nproc")) == (512, "1\n")


def test_busy_branches_do_not_share_a_core_while_another_is_free(coppice):
    names = ["a", "b", "c"]
    two = set(sorted(os.sched_getaffinity(0))[:2])
    start_server = ["taskset", "-c", ",".join(map(str, two)), PROGRAM, "list"]
    coppice.run(*start_server)
    for name in names:
        coppice("branch", name, "--airgap", "--cpu", "1")
    placed = [cores(coppice, name) for name in names]
    assert set(map(int, placed)) == two
    pair = [name for name, core in zip(names, placed) if placed.count(core) == 2]
    coppice("server", "stop")
    coppice.run(*start_server)
    for name in pair:
        coppice.sh(name, "sha1sum /dev/zero >/dev/null 2>&1 &")

    def spinning_on(name):
        return coppice.sh(name, "taskset -cp $(pgrep sha1sum)").split()[-1]
    wait_until(lambda: spinning_on(pair[0]) != spinning_on(pair[1]), "one of them to move")
    for name in pair:
        wait_until(lambda: coppice.sh(name, "cat /sys/devices/system/cpu/online").strip()
                   == cores(coppice, name) == spinning_on(name))


@pytest.mark.full
def test_runtimes_size_themselves_for_the_limits(coppice):
    template(coppice, "tpl-all", packages=["nodejs", "python3", "make", "default-jre-headless"])
    coppice("branch", "a", "--from", "tpl-all", "--airgap", "--memory", "1G", "--cpu", "1",
            env={"TZ": "Asia/Tokyo"})
    assert coppice.sh("a", """
        node -p '[os.cpus().length, os.availableParallelism(), os.totalmem() / 2 ** 20,
                  Intl.DateTimeFormat().resolvedOptions().timeZone].join(" ")'
        python3 -c 'import os; print(os.cpu_count(), len(os.sched_getaffinity(0)))'
        printf 'all:\\n\\t@echo $(filter -j%%,$(MAKEFLAGS))' | make -f - -j"$(nproc)"
        java -Xlog:gc+init -version 2>&1 | grep -oE '[0-9]+ available|(Memory|Max Capacity): .*'
        """).splitlines() == ["1 1 1024 Asia/Tokyo", "1 1", "-j1", "1 available", "Memory: 1024M",
                              "Max Capacity: 256M"]


@pytest.mark.full
@pytest.mark.elsewhere
@pytest.mark.parametrize("place", [pytest.param("socket", marks=pytest.mark.needs_root), "qemu"])
def test_the_cores_are_seen_on_every_engine(coppice, place):
    coppice("branch", "a", "--airgap", "--memory", "512M", "--cpu", "1")
    wait_until(lambda: coppice.sh("a", "nproc") == "1\n")
