"""What the presets let through. Every real host's name leads to the mock."""

import pytest

from internet import Internet
from template_rig import template
from test_network import branch

GO_ZIP = "storage.googleapis.com/proxy-golang-org-prod/1f-golang.org%3Atoolchain.zip?Expires=1"
ASSET = "release-assets.githubusercontent.com/github-production-release-asset/1/2?sig=a%2Fb"
LFS = "github-cloud.s3.amazonaws.com/alambic/media/1"
# For each preset, requests that pass and requests that do not.
REQUESTS = {
    "npm": (["GET registry.yarnpkg.com/@babel%2fcore", "GET repo.yarnpkg.com/4.5.0/yarn.js",
             "POST registry.yarnpkg.com/-/npm/v1/security/advisories/bulk",
             "GET nodejs.org/download/release/index.json"],
            ["PUT registry.yarnpkg.com/mine"]),
    "go": ([f"GET {GO_ZIP}", "GET proxy.golang.org/golang.org/x/text/@v/list"],
           ["GET storage.googleapis.com/other/x", f"PUT {GO_ZIP}"]),
    "rustup": (["GET sh.rustup.rs/", "GET static.rust-lang.org/dist/channel-rust-stable.toml"],
               [f"GET {ASSET}"]),
    "uv": (["GET astral.sh/uv/install.sh", "GET releases.astral.sh/github/uv", f"GET {ASSET}",
            "GET github.com/astral-sh/python-build-standalone/releases/download/1/c-3.13%2B1.tgz"],
           ["GET github.com/someone/else", "POST github.com/astral-sh/uv/releases"]),
    "gradle": (["GET services.gradle.org/distributions/gradle-9.0.0-bin.zip", f"GET {ASSET}",
                "GET github.com/gradle/gradle-distributions/releases/download/v9.0.0/g.zip",
                "GET plugins.gradle.org/m2/a.pom"],
               ["POST plugins.gradle.org/api/v1/publish/versions/new"]),
    "containers": (["GET registry-1.docker.io/v2/", "GET ghcr.io/v2/a/b/manifests/sha256:1",
                    "POST ghcr.io/token", "GET cdn01.quay.io/blob"],
                   ["POST ghcr.io/v2/a/b/blobs/uploads/",
                    "PUT registry-1.docker.io/v2/a/manifests/1"]),
    "github.com": ([f"GET {ASSET}", f"GET {LFS}", "GET github-cloud.githubusercontent.com/alambic"],
                   [f"PUT {LFS}"])}
HOSTS = {request.split()[1].split("/")[0]
         for both in REQUESTS.values() for request in sum(both, [])}


@pytest.fixture
def internet(coppice):
    mock = Internet(coppice.folder / "internet", HOSTS)
    mock.configure(coppice)
    yield mock
    mock.close()


def statuses(coppice, requests):
    script = """while read -r method url; do
        curl -sS -o /dev/null -w '%{http_code} ' -X "$method" "https://$url"; done"""
    found = coppice.sh("b", script, input="".join(f"{request}\n" for request in requests))
    return dict(zip(requests, map(int, found.split()), strict=True))


def test_each_preset_serves_its_downloads_and_takes_no_upload(coppice, internet):
    branch(coppice, internet)
    for name, (passing, refused) in REQUESTS.items():
        coppice("net", "allow", "b", name)
        assert statuses(coppice, passing + refused) == {
            **dict.fromkeys(passing, 200), **dict.fromkeys(refused, 403)}
        coppice("net", "forget", "b", name)
        assert set(statuses(coppice, passing).values()) == {403}


def test_a_presets_name_also_covers_hosts_that_a_branch_has_whole(coppice, internet):
    pull, push = "GET ghcr.io/v2/", "PUT ghcr.io/v2/a"
    branch(coppice, internet)
    for verb in ("forget", "deny"):
        coppice("net", "allow", "b", "ghcr.io")
        assert statuses(coppice, [push]) == {push: 200}
        coppice("net", verb, "b", "containers")
        assert statuses(coppice, [pull, push]) == {pull: 403, push: 403}
    coppice("net", "allow", "b", "containers")
    assert statuses(coppice, [pull, push]) == {pull: 200, push: 403}
    coppice("net", "allow", "b", "web.example.test")
    assert [held["rule"] for held in coppice.json("net", "held", "b")] == ["ghcr.io"]
    coppice("net", "forget", "b", "containers")
    coppice("net", "allow", "b", "containers", "--once")
    assert [statuses(coppice, [pull])[pull] for _ in range(2)] == [200, 403]


def test_githubs_files_come_with_its_account_and_never_get_the_token(coppice, internet):
    template(coppice, "tpl-hub", accounts={"github": "default"})
    branch(coppice, internet, "--from", "tpl-hub")
    requests = [f"GET {ASSET}", f"GET {LFS}"]
    assert set(statuses(coppice, requests).values()) == {403}
    coppice("account", "add", "github", input="made-up")
    assert set(statuses(coppice, requests).values()) == {200}
    assert [seen.headers["Authorization"] for seen in internet.seen] == [None, None]
    assert not coppice.json("net", "held", "b")
