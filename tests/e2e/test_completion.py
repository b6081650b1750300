"""Completions, in the real shells, and man pages."""

import re

import pytest

from harness import BUILD, Terminal

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "source <(coppice completion bash); PS1='> '"),
    "zsh": (["zsh", "-f"],
            "autoload compinit; compinit -u -D; source <(coppice completion zsh); PS1='> '"),
    "fish": (["fish", "--no-config"], "coppice completion fish | source; "
             "set fish_autosuggestion_enabled 0; function fish_prompt; echo '> '; end"),
}


def offers(coppice, line):
    output = coppice("__complete", "--", *line.split(" ")).stdout
    return [offer.partition("\t")[0] for offer in output.splitlines()]


def check_tabs(coppice, argv, setup, cases):
    """Types each line and a Tab into the shell, and then a mark that shows where the cursor is."""
    terminal = Terminal(coppice, argv, cols=160)
    coppice.terminals.append(terminal)
    terminal.run(setup + "; echo set''tled")
    terminal.wait("settled")
    for typed, completed in cases.items():
        terminal.type(f"coppice {typed}\t@")
        terminal.wait(f"> coppice {completed}@")
        terminal.keys("C-u")
        terminal.wait(gone=f"{completed}@")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_shells_complete_commands_options_and_names(coppice, shell):
    coppice("branch", "fix-auth", "--no-start")
    (coppice.cwd / "my folder").mkdir()
    (coppice.cwd / "notes.yaml").touch()
    check_tabs(coppice, *SHELLS[shell], {
        "dest": "destroy ",
        "net allo": "net allow ",
        "shell f": "shell fix-auth ",
        "build tpl-mi": "build tpl-minimal ",
        "branch x --airg": "branch x --airgap ",
        "branch x --from fi": "branch x --from fix-auth ",
        "branch x --from=tpl-j": "branch x --from=tpl-java ",
        "branch x --host lo": "branch x --host local ",
        "branch x --repo my": "branch x --repo my\\ folder/",
        "templates check no": "templates check notes.yaml ",
        "cp fi": "cp fix-auth:",
        "list --format j": "list --format json ",
    })


def test_what_is_offered_follows_the_usage_line(coppice):
    coppice("branch", "one")
    coppice("branch", "two", "--no-start")
    coppice("checkpoint", "two", "before")
    pane = coppice("pane", "new", "one").stdout.strip()
    for line, expected in {
        "stop one ": ["one", "two"],
        "rename one ": [],
        "diff one --against ": ["one", "two"],
        "exec --workdir x o": ["one"],
        "exec one ls -": [],
        "exec one -- o": [],
        "rollback two ": ["before"],
        "pane capture ": [pane],
        "account add g": ["gemini", "github", "gateway"],
        "account set one an": ["anthropic="],
        "account add bed": ["bedrock"],
        "tools show pod": ["podman"],
        "templates --form": ["--format"],
        "port t": ["two"],
        "open one -e z": ["zed"],
        "completion ": ["bash", "zsh", "fish"],
        "__": [],
        "nonsense ": [],
    }.items():
        assert offers(coppice, line) == expected, line
    assert "bash, zsh and fish" in coppice.fails("completion", "csh", status=2)


def test_a_tab_creates_no_store(empty):
    assert offers(empty, "shell ") == [] and "tpl-dev" in offers(empty, "build ")
    assert not empty.data.exists()


def test_every_command_and_option_is_in_a_man_page_and_completes(empty):
    def read(name):
        done = empty.run("man", "--warnings=w", "-E", "ascii", "-l", BUILD / f"man/{name}.1",
                         env={"MANWIDTH": "300"})
        assert not done.stderr
        return done.stdout

    overview = read("coppice")
    commands = re.findall(r"^  (\S+(?: \S+)?) +([A-Z].*)$", empty("--help").stdout, re.M)
    assert len(commands) > 60 and "__" not in overview
    pages = {word: read(f"coppice-{word}") for word in {name.split()[0] for name, _ in commands}}
    for name, summary in commands:
        page = pages[name.split()[0]]
        assert summary.replace("`", "") in overview and f"coppice {name}" in page
        described = empty(*name.split(), "--help").stdout
        options = re.findall(r"^  (?:-\w,|   ) (--\S+)", described, re.M)
        assert all(option in page for option in options), name
        assert offers(empty, f"{name} --") == [*options, "--help"], name
