"""The built-in package managers and toolchains that a project's template names."""

import json

import pytest

from template_rig import template, tool
from toolchain_rig import offer_gradle, offer_python, offer_temurin, offer_uv, offer_uv_wheel
from upstream_rig import ASSETS, RUST_TARGET

full = pytest.mark.full
LONG = {"timeout": 3600}


def use_debian(coppice, upstream, debian):
    if debian != "13":
        upstream.configure(coppice, **{"base-image": f"debian-{debian}"})
        coppice("build", "tpl-minimal", **LONG)


def test_uv_is_upstreams_if_its_checksum_is_right(coppice, upstream):
    version = offer_uv(upstream)
    template(coppice, "snake", "trusting", tools=[{"uv": {"version": version}}])
    coppice("branch", "a", "--from", "snake", "--airgap")
    assert coppice.sh("a", "uvx --version").split()[1] == version


@full
def test_uv_brings_the_python_that_is_named(coppice, upstream):
    version = offer_uv(upstream)
    tool(coppice, "list", files=[{"path": "/etc/pythons.json", "content": offer_python(upstream)}],
         env=[{"name": "UV_PYTHON_DOWNLOADS_JSON_URL", "value": "/etc/pythons.json"}])
    template(coppice, "snake", "trusting", tools=["list", {"uv": {"python": "3.12"}}])
    coppice("branch", "a", "--from", "snake", "--airgap", **LONG)
    for command in ("python", "python3", "uv run python"):
        assert coppice.sh("a", f"{command} --version").startswith("Python 3.12.")

    offer_uv_wheel(upstream, version)
    short = version.rpartition(".")[0]
    template(coppice, "child", "snake", tools=[{"uv": {"version": short, "python": "3.13"}}])
    done = coppice("branch", "b", "--from", "child", "--airgap", **LONG)
    assert "the distribution's Python 3.13" in done.stderr
    assert coppice.sh("b", "python --version").startswith("Python 3.13.")
    assert coppice.sh("b", "realpath $(type -p uv)") == "/usr/local/lib/uv/bin/uv\n"

    template(coppice, "child", "snake", tools=[{"uv": {"python": "3.8"}}])
    assert "cannot get Python 3.8" in coppice.fails("build", "child", **LONG)
    upstream.file(f"{ASSETS}/uv-{RUST_TARGET}.tar.gz.sha256").write_text("0" * 64)
    assert "does not have the checksum" in coppice.fails("build", "snake")


@full
def test_a_jdk_that_the_distribution_lacks_is_temurin_and_gradle_runs_on_it(coppice, upstream):
    offer_temurin(upstream, 17)
    version = offer_gradle(upstream)
    template(coppice, "bean", "trusting", tools=[{"java": {"version": 17}}, "gradle"])
    coppice("branch", "a", "--from", "bean", "--airgap", **LONG)
    said = coppice.sh("a", "javac --version; gradle --version")
    assert said.startswith("javac 17.") and f"Gradle {version}" in said
    template(coppice, "child", "bean", tools=[{"java": {"version": 21}}])
    coppice("branch", "b", "--from", "child", "--airgap", **LONG)
    assert coppice.sh("b", "javac --version; $JAVA_HOME/bin/javac --version").count("javac 21") == 2
    for name, wanted in [("java", 11), ("gradle", 8)]:
        template(coppice, "child", "bean", tools=[{name: {"version": wanted}}])
        assert f"cannot get {name} {wanted} from" in coppice.fails("build", "child", **LONG)


@full
@pytest.mark.parametrize("debian", ["12", "13"])
def test_toolchains_fall_back_on_the_distributions(coppice, upstream, debian):
    use_debian(coppice, upstream, debian)
    offer_uv(upstream)
    template(coppice, "all", "trusting",
             tools=["poetry", "pipenv", "gradle", "maven-3", "pnpm", "yarn", "uv"])
    said = coppice("build", "all", **LONG).stderr
    for name in ("poetry", "pipenv", "gradle"):
        assert f"{name}: cannot download from" in said
    template(coppice, "child", "all", tools=[{"poetry": {"version": "1.8"}}])
    assert "cannot get poetry 1.8 from PyPI" in coppice.fails("build", "child", **LONG)


@full
def test_pnpm_and_yarn_run_the_project_that_names_them_without_a_network(coppice, upstream):
    template(coppice, "js", tools=["node"])
    for pnpm, yarn in [("9.12.0", "4.5.0"), ("latest", "1"), ("10", "3")]:
        template(coppice, "managers", "js",
                 tools=[{"pnpm": {"version": pnpm}}, {"yarn": {"version": yarn}}])
        coppice("build", "managers", **LONG)
        coppice("branch", "a", "--from", "managers")
        for name, wanted in (("pnpm", pnpm), ("yarn", yarn)):
            version = coppice.sh("a", f"{name} --version").strip()
            assert version.startswith(wanted.removeprefix("latest"))
            project = {"packageManager": f"{name}@{version}",
                       "dependencies": {"is-number": "7.0.0"},
                       "scripts": {"test": "node -p \"require('is-number')(1)\""}}
            coppice.sh("a", f"mkdir {name}; cd {name}; cat >package.json; {name} install",
                       input=json.dumps(project))
        coppice("branch", "b", "--from", "a", "--airgap")
        for name in ("pnpm", "yarn"):
            assert "true" in coppice.sh("b", f"cd {name}; {name} test").split()
        coppice("destroy", "a", "b", "--force")
