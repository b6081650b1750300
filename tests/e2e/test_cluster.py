"""A cluster of three members, each in a network namespace, joined by a bridge in the first."""

import json

import pytest

from harness import wait_until
from incus_rig import HTTPS_PORT, Incus, Relay, await_status, hosts, made_by

pytestmark = [pytest.mark.needs_root, pytest.mark.full]


def address(number):
    return f"198.51.100.{number}:{HTTPS_PORT}"


def joining(first, number):
    return {"cluster": {
        "enabled": True, "server_address": address(number),
        "cluster_token": first("cluster", "add", "--quiet", f"m{number}").strip(),
        "member_config": [{"entity": "storage-pool", "name": "pool", "key": "size",
                           "value": "10GiB"}]}}


@pytest.fixture
def members(empty, base_system):
    members = [Incus(base_system.parent / f"m{number}") for number in (1, 2, 3)]
    first = members[0]
    for number, member in enumerate(members, 1):
        member.isolate()
        empty.afterwards.insert(0, member.stop_instances)
        empty.afterwards.append(member.end)
        if member is first:
            empty.run(*first.inside("sh", "-ec", "ip link add eth0 type bridge"))
        else:
            empty.run(*first.inside("sh", "-ec", (
                f"ip link add m{number} type veth peer eth0 netns {member.pid('holder')};"
                f"ip link set m{number} master eth0 up")))
        empty.run(*member.inside(
            "sh", "-ec", f"ip address add 198.51.100.{number}/24 dev eth0; ip link set eth0 up"))
        member.start_daemon()
        if member is first:
            first("storage", "create", "pool", "btrfs", "size=10GiB")
            first("config", "set", f"core.https_address={address(1)}")
            first("cluster", "enable", "m1")
            first("config", "set", "cluster.offline_threshold=11")
        else:
            # The command itself calls the first member, and so must run where that address is ours.
            empty.run(*member.inside("incus", "admin", "init", "--preseed"), env=member.env,
                      input=json.dumps(joining(first, number)))
    return members


def test_branches_are_placed_shown_and_marked_when_their_member_is_offline(empty, members,
                                                                           base_system):
    coppice, first = empty, members[0]
    relay = Relay(lambda: first.dial(address="198.51.100.1"))
    coppice.afterwards.append(relay.close)
    (coppice.config / "config.yaml").write_text(f"base-image: {base_system}\ndefault-host: far\n")
    added = coppice("host", "add", "far", f"https://127.0.0.1:{relay.port}",
                    "--token", first.token())
    assert "a cluster of 3" in added.stderr
    project = coppice.checkout()
    coppice("branch", "box", "--count", "2", cwd=project)
    coppice("branch", "chosen", "--target", "m3", cwd=project)
    assert "m9" in coppice.fails("branch", "lost", "--target", "m9")
    placed = {name: one["member"] for name, one in coppice.branches().items()}
    assert placed["chosen"] == "m3" and placed["box"] != placed["box-2"]
    for one in coppice.branches().values():
        assert first.instances()[one["instance"]]["location"] == one["member"]

    coppice.sh("chosen", "echo work >>README")
    coppice("checkpoint", "chosen", "good")
    coppice("branch", "moved", "--from", "chosen", "--target", "m1")
    assert coppice.branches()["moved"]["member"] == "m1"
    assert "+work" in coppice("diff", "moved").stdout
    coppice.sh("chosen", "touch /etc/new", root=True)
    assert "/etc/new" in coppice("diff", "chosen", "--system").stdout
    assert "/usr/bin" not in coppice("diff", "chosen", "--system").stdout
    wait_until(lambda: coppice.branches()["chosen"]["memory"])

    terminal = coppice.terminal(cols=100)
    terminal.wait("far/m3")
    members[2].kill_daemon()
    await_status(coppice, "chosen", "unreachable")
    terminal.wait("✗ no host")
    assert "member is offline" in coppice.fails("exec", "chosen", "--", "true")
    assert coppice.sh("moved", "hostname") == "moved\n"
    assert hosts(coppice)["far"]["health"] == "online"
    members[2].start_daemon()
    await_status(coppice, "chosen", "running")
    assert "+work" in coppice("diff", "chosen").stdout

    coppice("destroy", "--all-instances", "--yes")
    coppice("clean", "trash", "--yes")
    assert len(made_by(coppice, first)) == 1
    coppice("host", "remove", "far")
    assert first.query("/1.0/projects") == ["/1.0/projects/default"]
