"""Syntax colours, wrapped lines and folded files on the review screen, and doctor's part in it."""

import pytest

import picture
from harness import BUILD, TOP, wait_until
from upstream_rig import from_conda

GREY, PURPLE, GREEN = (139, 147, 161), (187, 152, 240), (139, 207, 122)
GROUND = (27, 29, 34)
COMMENT = "/*\n" + "".join(f" * note {n}\n" for n in range(20)) + " * while {}\n */\n"
CODE = "int f(void)\n{{\n    return {};\n}}\n" + "\n" * 6 + "typedef int last;\n"


def open_review(coppice, **options):
    terminal = coppice.terminal(**{"cols": 140, "rows": 40, **options})
    terminal.wait("box", "running")
    terminal.keys("d")
    terminal.wait("All work", " 1 of ")
    return terminal


def style_of(terminal, text):
    """The colours of the first cell of that text, or None."""
    cells = list(picture.cells(terminal.screen(styles=True)))
    at = "".join(cell[2] for cell in cells).find(text)
    return (cells[at][3].get(38), cells[at][3].get(48)) if at >= 0 else (None, None)


def wait_for_colour(terminal, text, colour):
    wait_until(lambda: style_of(terminal, text)[0] == colour,
               lambda: f"{text} in {colour}, not {style_of(terminal, text)}:\n{terminal.screen()}")
    return style_of(terminal, text)[1]


@pytest.fixture
def edited(coppice):
    checkout = coppice.checkout(files={"a.c": COMMENT.format("ancient") + CODE.format('"before"')})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", r"""sed -i 's/ancient/modern/; s/before/after/' a.c
        printf '\357\273\277// \033[31m\377\r\n' >b.tsx
        printf "const p = <p>it's</p>; export { p }\r\n" >>b.tsx""")


def test_code_is_coloured_from_the_top_of_its_file_under_the_marks(coppice, edited):
    terminal = open_review(coppice)
    for keys in [], ["s"]:
        terminal.keys(*keys, "g")
        terminal.wait("│ 22 +" if keys else "  22 +")
        removed = wait_for_colour(terminal, "while ancient", GREY)
        added = wait_for_colour(terminal, "while modern", GREY)
        assert wait_for_colour(terminal, 'return "after', PURPLE) == added
        marked = wait_for_colour(terminal, "after", GREEN)
        assert len({GROUND, removed, added, marked}) == 4
        wait_for_colour(terminal, "export", PURPLE)
    terminal.keys("E")
    assert wait_for_colour(terminal, "typedef", PURPLE) == GROUND

    (coppice.config / "themes").mkdir()
    (coppice.config / "themes/old.yaml").write_text(
        "roles: {text: '#000000 on #ffffff', accent: '#0000aa', diff-added: '#00aa00',\n"
        "        diff-added-word: '#ffffff on #00aa00'}\n")
    (coppice.config / "config.yaml").write_text("theme: old\n")
    terminal.keys("C-r")
    assert min(wait_for_colour(terminal, 'return "after', (0, 0, 170))) > 200
    assert style_of(terminal, "after") == ((255, 255, 255), (0, 170, 0))


def false_bat(coppice):
    """Returns the environment in which it is found."""
    coppice.run("cc", "-o", "batcat", TOP / "tests/e2e/false_bat.c")
    return {"PATH": f"{coppice.cwd}:{coppice.env['PATH']}", "TEST_SECRET": "made up"}


def highlight(coppice, text, name="a.c", **options):
    return coppice.run(f"{BUILD}/coppice-dashboard", "__highlight", name, input=text, **options)


@pytest.mark.both_users
def test_a_highlighter_that_is_taken_over_can_do_nothing(empty):
    env, file = false_bat(empty), empty.cwd / "private"
    file.write_text("private")
    assert highlight(empty, str(file), env=env).stdout.split() == ["input"]
    assert empty.run("./batcat", input=str(file), env=env).stdout.split() == [
        "input", "raise", "read", "write", "remove", "socket", "signal", "memory", "environment",
        "fork"]


def test_without_seccomp_the_highlighter_does_not_run(empty):
    env = false_bat(empty)
    empty.run("cc", "-o", "no_filters", TOP / "tests/e2e/no_filters.c", "-lseccomp")
    done = empty.run("./no_filters", "refuse", f"{BUILD}/coppice-dashboard", "__highlight", "a.c",
                     input="text", env=env, status=1)
    assert not done.stdout and "cannot be confined" in done.stderr


@pytest.mark.full
def test_a_highlighter_that_never_ends_is_killed(empty):
    assert "signal 9" in highlight(empty, "!", env=false_bat(empty), status=1).stderr


def colours_finding(coppice, **options):
    return next(finding for finding in coppice.json("doctor", status=None, **options)
                if finding["label"] == "syntax colours")


@pytest.mark.full
def test_the_newest_bat_is_understood(empty):
    folder = from_conda("bat") / "bin"
    found = empty.run(f"{BUILD}/coppice-dashboard", "__doctor", env={"PATH": str(folder)}).stdout
    assert f'"ok", "label": "syntax colours", "detail": "{folder}/bat"' in found


def test_doctor_names_what_is_wrong_with_colours_themes_keymaps_and_rules(empty):
    assert colours_finding(empty)["level"] == "ok"
    assert "not known" in colours_finding(empty, env=false_bat(empty))["detail"]
    assert colours_finding(empty, env={"PATH": str(BUILD)})["remediation"] == (
        "Install the package bat.")
    for name, text in {"config.yaml": "theme: mine\nkeymap: mine\n",
                       "themes/mine.yaml": "extends: dark\nroles:\n  text: purpel\n",
                       "themes/spare.yaml": "extends: nothing\n",
                       "keymaps/mine.yaml": "extends: default\nreview:\n  x: warp\n",
                       "folds.yaml": "rules: [{names: [a/b]}]\n"}.items():
        (empty.config / name).parent.mkdir(exist_ok=True)
        (empty.config / name).write_text(text)
    found = {finding["label"]: f"{finding['level']} {finding['detail']}"
             for finding in empty.json("doctor")}
    assert found["theme"].startswith(f"warn {empty.config}/themes/mine.yaml:3:")
    assert found["keymap"].startswith(f"warn {empty.config}/keymaps/mine.yaml:3:")
    assert found["unused theme"].startswith("note ") and "spare.yaml" in found["unused theme"]
    assert "folds.yaml:1:" in found["review rules"]


def test_long_lines_wrap_and_can_be_searched_commented_on_and_picked(coppice):
    checkout = coppice.checkout(files={"a": "short\n", "b": "b\n"})
    coppice("branch", "box", "--airgap", cwd=checkout)
    line = "\t" + "日本語" * 10 + "x" * 3 + "needle" + " word" * 14
    coppice.sh("box", "cat >a; seq -s, 3000 >b", input=line + "\n")
    terminal = open_review(coppice, cols=80, rows=24, env=false_bat(coppice))
    terminal.keys("z", "W", "/", "needle", "Enter", "c", "why " * 20 + "so?", "Enter")
    assert "\n".join(terminal.wait("1 unsent").splitlines()[2:10]) == """\
│ a                                                                      +1 -1 │
│ @@ 1 of 1                                                                    │
│   1     -short                                                               │
│       1 +    日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語xxxn│
│         ↪eedle word word word word word word word word word word word word   │
│         ↪word word                                                           │
│        └ why why why why why why why why why why why why why why why why why │
│          why why why so?                                                     │"""
    assert style_of(terminal, "eedle")[1] == style_of(terminal, "n│")[1] != GROUND
    terminal.keys("/", "C-u", ",2999,", "Enter")
    terminal.wait("3000", gone="short")
    terminal.resize(100, 24)
    terminal.keys("s", "Space", "a")
    terminal.wait("Take 1 file from box")
    terminal.keys("Escape")
    terminal.wait("3000", gone="Take 1 file")
    terminal.keys("W")
    terminal.wait("+1,2,3,", "›", gone="↪")


def test_only_the_users_rules_fold_a_file_and_accept_names_those_not_opened(coppice):
    files = ["go.sum", "api/client.go", "main.go", "sub/go.sum", "tables.inc", "web.min.js"]
    checkout = coppice.checkout(files={".gitattributes": "api/** linguist-generated\n",
                                       **dict.fromkeys(files, "old\n")})
    (coppice.config / "folds.yaml").write_text("rules: [{reason: a table, names: ['*.inc']}]\n")
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", rf"""for file in {' '.join(files)} api/new.go; do echo "in $file" >$file; done
        printf '\342\200\256\n' >>sub/go.sum
        echo 'main.go -diff linguist-generated' >.gitattributes""")
    terminal = open_review(coppice, rows=60)
    screen = terminal.wait("4 folded", "▸ generated, says .gitattributes", "▸ lock file · o opens",
                           "▸ a table", "+in main.go", "+in sub/go.sum", "+in api/new.go")
    assert "in go.sum" not in screen and "in api/client.go" not in screen
    terminal.keys("/", "in tables", "Enter")
    terminal.wait("3 folded", "+in tables.inc")
    terminal.keys("}", "o")
    terminal.wait("2 folded", "+in web.min.js")
    terminal.keys("o", "a")
    terminal.wait("3 folded", "Folded, and not opened: api/client.go", "go.sum.")
