"""What doctor finds. test_install.py follows its remedies on a system that lacks things."""

import json
import os

import pytest

from harness import PROGRAM, TOP


def findings(coppice, **options):
    return {finding["label"]: finding for finding in coppice.json("doctor", **options)}


@pytest.mark.both_users
def test_nat_is_tried_and_the_hosts_own_rules_are_left_alone(empty):
    routes = empty.run("ip", "route", "show", "table", "all").stdout
    assert findings(empty)["nftables NAT"]["level"] == "ok"
    assert empty.run("ip", "route", "show", "table", "all").stdout == routes
    empty.run("cc", "-shared", "-fPIC", "-o", "no_nat.so", TOP / "tests/e2e/no_nat.c")
    finding = findings(empty, status=1, env={
        "LD_PRELOAD": str(empty.cwd / "no_nat.so"),
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"})["nftables NAT"]
    assert finding["level"] == "fail" and "modprobe" in finding["remediation"]


@pytest.mark.parametrize("version, level", [("2.9.5", "warn"), ("2.37.7", "warn"), ("2.38.0", "ok"),
                                            ("2.100.1.rc0", "ok"), ("3.0.0", "ok")])
def test_a_git_too_old_to_accept_is_found(empty, version, level):
    (empty.cwd / "git").write_text(f"#!/bin/sh\necho git version {version}\n")
    (empty.cwd / "git").chmod(0o755)
    finding = findings(empty, env={"PATH": f"{empty.cwd}:{empty.env['PATH']}"})["git version"]
    assert finding["level"] == level and version in finding["detail"]
    empty("server", "stop")
    assert findings(empty)["git version"]["level"] == "ok"


def test_the_remedy_for_ssh_works(empty):
    remedy = findings(empty)["ssh"]["remediation"]
    empty.run(*remedy.removeprefix("Run: ").split())
    assert findings(empty)["ssh"]["level"] == "ok"


def test_a_cache_that_cannot_run_programs_is_found(empty):
    os.makedirs(empty.home / "cache")
    done = empty.run("unshare", "--map-root-user", "--mount", "sh", "-c", """
        mount -t tmpfs -o noexec none "$COPPICE_HOME/cache"
        "$0" doctor --format json; "$0" server stop""", PROGRAM)
    assert "noexec" in next(finding["detail"] for finding in json.loads(done.stdout)
                            if finding["label"] == "cache folder")
    assert findings(empty, status=None)["cache folder"]["level"] == "ok"
