"""What `coppice setup` makes of a checkout. Nothing is built here."""

import json

import pytest
import yaml

PACKAGE = json.dumps({"scripts": {"test": "node --test"}})


def package(**keys):
    return json.dumps({**json.loads(PACKAGE), **keys})


def plan(home, files, name="shop"):
    checkout = home.checkout(name, files)
    text = home("setup", "--dry-run", cwd=checkout).stdout
    assert not home.git(checkout, "status", "--short")
    (home.cwd / "plan.yaml").write_text(text)
    assert not home("templates", "check", "plan.yaml").stderr.count("warning")
    return yaml.load(text, yaml.BaseLoader)


@pytest.mark.parametrize("files, tools, run, test", [
    ({"package.json": PACKAGE, "package-lock.json": "{}", ".nvmrc": "v20.11.1\n"},
     [{"node": {"version": "20.11.1"}}], "npm ci", "npm test"),
    ({"package.json": package(engines={"node": ">=18"}), ".nvmrc": "lts/*\n"},
     ["node"], "npm install --no-package-lock", "npm test"),
    ({"package.json": package(engines={"node": "^22.12.0"}, packageManager="pnpm@9.12.0+sha1.ab"),
      "pnpm-lock.yaml": "lockfileVersion: '9.0'\n", "package-lock.json": "{}"},
     [{"node": {"version": "22"}}, {"pnpm": {"version": "9.12.0"}}],
     "pnpm install --frozen-lockfile", "pnpm test"),
    ({"package.json": PACKAGE, "pnpm-lock.yaml": "lockfileVersion: '6.0'\n" + "#\n" * 2_000_000},
     ["node", {"pnpm": {"version": "8"}}], "pnpm install --frozen-lockfile", "pnpm test"),
    ({"package.json": PACKAGE, "yarn.lock": "# yarn lockfile v1\n"},
     ["node", {"yarn": {"version": "1"}}], "yarn install --frozen-lockfile", "yarn test"),
    ({"package.json": package(packageManager="yarn@4.5.0"), "yarn.lock": "__metadata:\n"},
     ["node", {"yarn": {"version": "4.5.0"}}], "yarn install --immutable", "yarn test"),
    ({"package.json": package(scripts={"test": "echo \"Error: no test specified\" && exit 1"})},
     ["node"], "npm install", None),
    ({"package.json": package(packageManager="npm@10.0.0"), "package-lock.json": "{}",
      "yarn.lock": "", "pnpm-lock.yaml": "", ".nvmrc": "lts/iron\n"},
     [{"node": {"version": "20"}}], "npm ci", "npm test"),
    ({"package.json": PACKAGE, "bun.lock": ""}, ["node"], "bun install", "bun run test"),
    ({"pyproject.toml": "[project]\n[tool.pytest]\n", "uv.lock": "", ".python-version": "3.10\n"},
     ["python", {"uv": {"python": "3.10"}}], "uv sync --frozen", "uv run --no-sync pytest"),
    ({"pyproject.toml": "[tool.poetry]\n", "poetry.lock": ""},
     ["python", "poetry"], "poetry install", None),
    ({"Pipfile": 'pytest = "*"\n', "Pipfile.lock": "{}"},
     ["python", "pipenv"], "pipenv sync --dev", "pipenv run pytest"),
    ({"requirements.txt": "flask\npytest\n"}, ["python"], "pip install -r", "python -m pytest"),
    ({"Cargo.toml": "", "Cargo.lock": "", "rust-toolchain.toml": 'channel = "1.80"\n'},
     [{"rust": {"version": "1.80"}}], "cargo fetch --locked", "cargo test --workspace"),
    ({"go.mod": "module a\ngo 1.21\ntoolchain go1.23.4\n"},
     [{"go": {"version": "1.23.4"}}], "go mod download", "go test ./..."),
    ({"pom.xml": "<java.version>21</java.version>", "part/pom.xml": ""},
     [{"java": {"version": "21"}}, "maven-3"], "mvn --batch-mode", "mvn --batch-mode test"),
    ({"build.gradle.kts": "", "gradlew": "", ".java-version": "17.0\n"},
     [{"java": {"version": "17"}}], "sh gradlew", "sh gradlew test"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_kind_of_project_gets_its_tools_its_step_and_its_test(empty, files, tools, run, test):
    found = plan(empty, files)
    (step,) = found["setup"]
    assert (found["name"], found["tools"], found.get("test")) == ("tpl-shop", tools, test)
    assert run in step["run"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_say_the_same(empty, encoding):
    checkout = empty.checkout("shop", {"package.json": "", ".nvmrc": "", "pnpm-lock.yaml": ""})
    (checkout / ".nvmrc").write_bytes("20\r\n".encode(encoding))
    (checkout / "package.json").write_bytes(
        package(packageManager="pnpm@9.1.0", author="Zoë").encode(encoding))
    found = yaml.load(empty("setup", "--dry-run", cwd=checkout).stdout, yaml.BaseLoader)
    assert found["tools"] == [{"node": {"version": "20"}}, {"pnpm": {"version": "9.1.0"}}]


def test_projects_in_folders_count_but_not_workspaces_or_examples(empty):
    found = plan(empty, {
        "go.mod": "module a\n", "it's web/package.json": PACKAGE, "it's web/package-lock.json": "",
        "it's web/part/package.json": PACKAGE, "it's web/.nvmrc": "22\n",
        "examples/a/package.json": PACKAGE, "examples/a/yarn.lock": "", "a/b/c/Cargo.toml": ""})
    assert found["tools"] == ["go", {"node": {"version": "22"}}]
    assert [step["run"] for step in found["setup"]] == [
        "go mod download", "cd 'it'\\''s web'\nnpm ci\n"]
    assert found["setup"][1]["files"][0] == "it's web/**/package.json"
    assert found["test"] == "go test ./... && (cd 'it'\\''s web' && npm test)"


def test_a_lock_file_that_git_ignores_is_in_no_branch_and_so_does_not_count(empty):
    found = plan(empty, {"package.json": PACKAGE, "package-lock.json": "{}",
                         ".gitignore": "package-lock.json\n"})
    assert found["setup"][0]["run"] == "npm install --no-package-lock"


def test_the_template_never_takes_a_trusted_name(empty):
    assert plan(empty, {"go.mod": ""}, "dev")["name"] == "tpl-dev-project"
    assert plan(empty, {"go.mod": ""}, ".my dot_files")["name"] == "tpl-my-dot-files"


def test_what_the_template_leaves_out_is_named(empty):
    checkout = empty.checkout("shop", {
        "caf\udce9/go.mod": "", ".devcontainer/a/devcontainer.json": "{}",
        ".devcontainer/b/devcontainer.json": "{}"})
    done = empty("setup", "--dry-run", cwd=checkout)
    assert "caf" not in done.stdout
    assert "also has .devcontainer/b/devcontainer.json" in done.stderr


def test_the_users_own_rules_come_first(empty):
    rules = empty.config / "setup.yaml"
    rules.write_text("rules:\n- {name: Make, kind: go, when: Makefile, run: make deps, "
                     "files: Makefile, test: make check}\n")
    found = plan(empty, {"go.mod": "", "Makefile": ""})
    assert found["setup"] == [{"run": "make deps", "files": ["Makefile"]}]
    rules.write_text("rules:\n- {name: Make, kind: go, when: {file: a, match: '('}}\n")
    assert "setup.yaml:2:" in empty.fails("setup", "--dry-run", cwd=empty.cwd / "shop")


def test_it_says_why_it_does_nothing(empty):
    assert "no git checkout" in empty.fails("setup")
    assert "no committed lock file" in empty.fails("setup", "-y", cwd=empty.checkout("bare"))
    checkout = empty.checkout("shop", {"go.mod": ""})
    assert "--yes" in empty("setup", cwd=checkout, status=1).stderr
    assert not (checkout / ".coppice").exists()
    broken = empty.checkout("broken", {"package.json": '{\n"scripts": {},\n}'})
    assert "package.json:3 is not JSON" in empty("setup", "--dry-run", cwd=broken).stderr


def test_a_symlink_in_the_repository_leads_it_nowhere(empty):
    checkout = empty.checkout("shop", {"package.json": PACKAGE})
    (empty.cwd / "private").write_text("4711\n")
    (empty.cwd / "elsewhere").mkdir()
    (checkout / ".nvmrc").symlink_to("../private")
    (checkout / ".coppice").symlink_to("../elsewhere")
    empty.git(checkout, "add", "-A")
    done = empty("setup", "--yes", cwd=checkout, status=1)
    assert "4711" not in done.stdout and "is not a plain folder" in done.stderr
    assert not list((empty.cwd / "elsewhere").iterdir())
