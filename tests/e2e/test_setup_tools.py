"""`coppice setup` with each real package manager, up to the tests of an airgapped branch."""

import json
import re

import pytest

from test_setup import upstream  # noqa: F401 (a fixture)

pytestmark = pytest.mark.full
LONG = {"timeout": 3600}
NODE = {"test.js": "console.log('it ran', require('is-number')(5))\n",
        ".gitignore": "node_modules\n"}


def package(**keys):
    return json.dumps({"name": "shop", "scripts": {"test": "node test.js"},
                       "dependencies": {"is-number": "7.0.0"}, **keys})


def passes_airgapped(coppice, checkout):
    coppice("setup", "--yes", cwd=checkout, **LONG)
    branch = coppice.json("branch", "ready", "--airgap", cwd=checkout)
    assert re.search("it.ran", coppice.sh("ready", f"{branch['project_test']} 2>&1"))
    assert not coppice("diff", "ready").stdout


@pytest.mark.parametrize("manager, lock", [
    ("pnpm@9.12.0", "pnpm-lock.yaml"), ("yarn@1.22.22", "yarn.lock"), ("yarn@4.5.0", "yarn.lock"),
    ("bun@1.2.0", "bun.lock")])
def test_node(coppice, upstream, manager, lock):  # noqa: F811
    upstream.offer_node()
    checkout = coppice.checkout("shop", {**NODE, "package.json": package(packageManager=manager)})
    passes_airgapped(coppice, checkout)
    coppice("branch", "locking", cwd=checkout)
    (checkout / lock).write_text(coppice.sh(
        "locking", f"{manager.partition('@')[0]} install >&2; cat {lock}"))
    coppice.git(checkout, "add", lock)
    coppice.git(checkout, "commit", "-qm", "Lock")
    coppice("destroy", "ready", "--force")
    passes_airgapped(coppice, checkout)
    assert any(word in (checkout / ".coppice/templates/shop.yaml").read_text()
               for word in ("--frozen-lockfile", "--immutable"))


def test_go(coppice, upstream):  # noqa: F811
    upstream.offer_go()
    passes_airgapped(coppice, coppice.checkout("shop", {
        "go.mod": "module it-ran\n\ngo 1.19\n",
        "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n'}))


def test_cargo(coppice, upstream):  # noqa: F811
    passes_airgapped(coppice, coppice.checkout("shop", {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n', ".gitignore": "target\n",
        "src/lib.rs": "#[test]\nfn it_ran() {}\n"}))


def test_pip(coppice, upstream):  # noqa: F811
    checkout = coppice.checkout("shop", {"requirements.txt": "./pytest-1-py3-none-any.whl\n"
                                                             "pytest\n"})
    coppice.run("python3", "-c", """if True:
        import zipfile
        with zipfile.ZipFile("pytest-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("pytest.py", "print('it ran')")
            wheel.writestr("pytest-1.dist-info/METADATA", "Name: pytest\\nVersion: 1\\n")
            wheel.writestr("pytest-1.dist-info/WHEEL", "Wheel-Version: 1.0\\n")
            wheel.writestr("pytest-1.dist-info/RECORD", "")""", cwd=checkout)
    coppice.git(checkout, "add", "-A")
    coppice.git(checkout, "commit", "-qm", "Add a wheel")
    passes_airgapped(coppice, checkout)
