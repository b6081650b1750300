"""Many rounds of the usual work leave the server and the broker no larger."""

import os
from pathlib import Path

import pytest

from audit import audit, cgroups, parent_of
from harness import wait_until
from internet import Internet

WARM_UP = 60  # more than the finished jobs that the server remembers
MOST_GROWTH = 256 << 10


def footprint(pid):
    """Its descriptors, and the memory that is its alone."""
    status = Path(f"/proc/{pid}/status").read_text()
    return len(os.listdir(f"/proc/{pid}/fd")), int(status.split("RssAnon:")[1].split()[0]) << 10


@pytest.mark.full
@pytest.mark.needs_root  # the broker shows its descriptors to nobody else
def test_a_thousand_rounds_of_branch_and_destroy_leak_nothing(coppice):
    rounds = int(os.environ.get("COPPICE_SOAK_ROUNDS", "1000"))
    internet = Internet(coppice.folder / "internet")
    internet.configure(coppice)
    checkout = coppice.checkout()
    machines = {}

    def one_round(number):
        """Every tenth has a repository, a pane and a request too."""
        whole = number % 10 == 0
        coppice("branch", "box", "--allow", "web.example.test", cwd=checkout if whole else None)
        machines.update(cgroups(coppice))
        assert coppice.sh("box", "hostname") == "box\n"
        if whole:
            coppice("pane", "new", "box")
            assert "hello" in coppice.sh("box", "curl -s http://web.example.test/ | tee page")
            coppice("fetch", "box", cwd=checkout)
        coppice("destroy", "box", "--purge")

    for number in range(WARM_UP):
        one_round(number)
    audit(coppice, checkout, machines)
    pids = [coppice.json(part, "status")["pid"] for part in ("server", "net")]
    pids.append(parent_of(pids[-1]))  # the keeper
    before = [footprint(pid) for pid in pids]
    for number in range(rounds):
        one_round(number)
    audit(coppice, checkout, machines)
    internet.close()
    for pid, (descriptors, memory) in zip(pids, before):
        wait_until(lambda: footprint(pid)[0] <= descriptors,
                   lambda: f"{footprint(pid)[0]} descriptors to be {descriptors} again")
        print(f"descriptors and bytes: {descriptors, memory}, then {footprint(pid)}")
        assert footprint(pid)[1] - memory < MOST_GROWTH
