"""Machines that boot ahead of time. The other tests run without them."""


import pytest

from audit import audit, cgroups
from harness import wait_until
from template_rig import configure, images, template, tool

# Notes what the system has while it boots.
WITNESS = """
cat >/etc/systemd/system/witness.service <<'END'
[Service]
Type=oneshot
ExecStart=sh -c '{ hostname; ls /sys/class/net /run/coppice; cat /etc/resolv.conf; } >/run/seen'
[Install]
WantedBy=multi-user.target
END
systemctl enable witness.service"""


@pytest.fixture
def home(coppice):
    del coppice.env["COPPICE_SPARES"]
    return coppice


def spare_folders(coppice):
    ids = {branch["id"] for branch in coppice.branches().values()}
    return [path for path in coppice.data.glob("local/machines/*") if path.name not in ids]


def birth(folder):
    """Tells machines apart, whatever their ids."""
    return (folder / "machine.json").stat().st_mtime_ns


def await_spares(coppice, count=1):
    """Returns their births."""
    wait_until(lambda: coppice.json("server", "status")["spares"] == count
               and len(spare_folders(coppice)) == count, f"{count} spares")
    return {birth(path) for path in spare_folders(coppice)}


def make(coppice, name, *options, **more):
    made = coppice.json("branch", name, *options, **more)
    return birth(coppice.data / "local/machines" / made["id"])


@pytest.mark.both_users
@pytest.mark.vm
def test_a_claimed_spare_is_a_branch_like_any_other(home):
    make(home, "first", "--memory", "1G")
    spares = await_spares(home)
    assert list(home.branches()) == ["first"]
    [folder] = spare_folders(home)
    assert not list(folder.glob("upper/usr/local/share/ca-certificates/*"))
    assert (folder / "upper/etc/hostname").read_text() == "spare\n"

    checkout = home.checkout()
    assert make(home, "box", "--memory", "1G", cwd=checkout) in spares
    describe = """hostname; cat /etc/hostname; getent hosts 127.0.1.1 | awk '{print $2}'
                  systemctl is-system-running; cat README; test -s "$SSL_CERT_FILE"
                  getent hosts some.example.test | wc -l"""
    assert home.sh("box", describe) == "box\nbox\nbox\nrunning\none\ntwo\nthree\n1\n"
    assert home.sh("box", "cat /etc/machine-id") != home.sh("first", "cat /etc/machine-id")
    home.sh("box", "echo kept >note")
    await_spares(home)
    home("server", "stop")
    assert len(list(home.data.glob("local/machines/*"))) == 2
    home("pause", "box")
    home("restart", "box")
    assert home.sh("box", "hostname; cat note") == "box\nkept\n"


def test_a_spare_serves_only_its_like_and_expires(home):
    inbox = home.cwd / "inbox"
    inbox.mkdir()
    make(home, "first", "--airgap")
    spares = await_spares(home)
    for name, *options in (["open", "--open"], ["inbox", "--inbox", inbox], ["off", "--no-start"],
                           ["small", "--pids", "100"]):
        assert make(home, name, *options) not in spares
    assert spares < await_spares(home, 2)
    configure(home, {"spares": {"most": 1}})
    assert not spares & await_spares(home, 1)
    configure(home, {"spares": {"seconds": 1}})
    await_spares(home, 0)


def test_spares_can_be_switched_off_and_a_mistake_there_is_named(home):
    make(home, "first", "--airgap")
    spares = await_spares(home)
    configure(home, {"spares": False})
    assert make(home, "second", "--airgap") not in spares
    await_spares(home, 0)
    configure(home, {"spares": {"mots": 1}})
    message = home("branch", "third", "--airgap").stderr
    assert "no spare is kept" in message and "config.yaml:1" in message and "most" in message


def test_a_spare_boots_with_nothing_and_is_replaced_with_its_template(home):
    template(home, "tpl-seen", tools=["witness"])
    tool(home, "witness", run=[WITNESS, "echo old >/edition"])
    make(home, "first", "--from", "tpl-seen")
    await_spares(home)
    [old_image] = images(home)
    home("destroy", "first", "--purge")
    tool(home, "witness", run=[WITNESS, "echo new >/edition"])
    home("build", "tpl-seen", "--yes")
    wait_until(lambda: old_image not in images(home), "the old image to go")
    new = await_spares(home)
    assert make(home, "box", "--from", "tpl-seen") in new
    assert home.sh("box", "cat /edition") == "new\n"
    seen = home.sh("box", "cat /run/seen").split()
    assert seen[0] == "spare" and seen[-2:] == ["/sys/class/net:", "lo"]
    assert "environment" not in seen and "environment" in home.sh("box", "ls /run/coppice")


@pytest.mark.full
def test_a_template_whose_service_fails_as_a_spare_gets_none(home):
    template(home, "tpl-needy", tools=["needy"])
    refusal = "grep -v spare /etc/hostname || exit 1;"
    tool(home, "needy", run=[WITNESS.replace("hostname;", refusal)])
    make(home, "first", "--from", "tpl-needy")
    log = home.home / "state/server.log"
    wait_until(lambda: "tpl-needy gets no spare" in log.read_text(), "the verdict")
    await_spares(home, 0)
    make(home, "box", "--from", "tpl-needy")
    assert home.sh("box", "systemctl is-system-running") == "running\n"


def test_a_spare_goes_with_clean_and_after_a_crash(home):
    make(home, "first", "--airgap")
    await_spares(home)
    assert [item["count"] for item in home.json("clean", "spares", "--yes")] == [1]
    assert not spare_folders(home)
    make(home, "second", "--airgap")
    await_spares(home)
    machines = cgroups(home)
    home.kill_server()
    audit(home, earlier_cgroups=machines)
