"""The built-in package managers and language toolchains, in a branch that has lost its network."""

import json

import pytest

from template_rig import template

full = pytest.mark.full
LONG = {"timeout": 3600}


@full
def test_pnpm_and_yarn_run_the_project_that_names_them_without_a_network(coppice):
    template(coppice, "js", tools=["node"])
    for pnpm, yarn in [("9.12.0", "4.5.0"), ("latest", "1"), ("10", "3")]:
        template(coppice, "managers", "js",
                 tools=[{"pnpm": {"version": pnpm}}, {"yarn": {"version": yarn}}])
        coppice("build", "managers", **LONG)
        coppice("branch", "a", "--from", "managers")
        for name, wanted in (("pnpm", pnpm), ("yarn", yarn)):
            version = coppice.sh("a", f"{name} --version").strip()
            assert version.startswith(wanted.removeprefix("latest"))
            project = json.dumps({
                "packageManager": f"{name}@{version}", "dependencies": {"is-number": "7.0.0"},
                "scripts": {"test": "node -p \"require(`is-number`)(1)\"".replace("`", '\\"')}})
            coppice.sh("a", f"mkdir {name}; cd {name}; echo '{project}' >package.json".replace(
                "echo", "printf %s") + f"; {name} install")
        coppice("branch", "b", "--from", "a", "--airgap")
        for name in ("pnpm", "yarn"):
            assert "true" in coppice.sh("b", f"cd {name}; {name} test").split()
        coppice("destroy", "a", "b", "--force")
