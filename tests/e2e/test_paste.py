"""Files and clipboard images, which arrive in a branch as paths."""

import base64
import shlex

import pytest

from agent_rig import RULES, Desktop, Pane, define_agent, toy_branch
from harness import wait_until

IMAGE = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 100


@pytest.fixture
def box(coppice):
    toy_branch(coppice, "box")
    return coppice


def pasted(coppice):
    return coppice.sh("box", "find .coppice/pasted -type f 2>/dev/null || :").splitlines()


def content(coppice, path):
    return coppice("exec", "box", "--", "cat", path, input=b"").stdout


def drop(terminal, text):
    terminal.type(f"\033[200~{text}\033[201~")


def test_files_arrive_whole_under_paths_that_a_shell_reads(box):
    names = ["it's $(a) shot.png", "世界/it's $(a) shot.png"]
    (box.cwd / "世界").mkdir()
    (box.cwd / names[0]).write_bytes(IMAGE)
    (box.cwd / names[1]).write_text("second")
    (box.cwd / "bad\nname").touch()
    pane = Pane(box, "box")
    pane.shows("$")
    box("pane", "send", pane.id, "cat ")
    paths = box("pane", "paste", pane.id, *names).stdout.splitlines()
    pane.enter(" >both; echo $((1 + 1))-files")
    pane.shows("2-files")
    assert content(box, "both") == IMAGE + b"second" and content(box, paths[1]) == b"second"
    for name, cause in (("missing", "No such file"), ("世界", "not a file"),
                        ("bad\nname", "not a printable name")):
        assert cause in box.fails("pane", "paste", pane.id, name)
    assert "takes a display" in box.fails("pane", "paste", pane.id)
    assert len(pasted(box)) == 2


def test_a_dropped_file_goes_in_only_if_the_user_chooses_so(box):
    shot, key = box.cwd / "my shot.png", box.cwd / ".key"
    shot.write_bytes(IMAGE)
    key.write_text("made-up")
    terminal = box.terminal("attach", "box", cols=160)
    terminal.wait("$")
    (box.cwd / "nice.png").symlink_to(key)
    drop(terminal, box.cwd / "nice.png")
    terminal.wait("copy .key into box")
    terminal.keys("Enter")
    terminal.wait(f"$ {box.cwd}/nice.png", gone="copy .key")
    terminal.keys("C-u")

    # A guest that has put a path on the clipboard gets the path back, and no dialog.
    terminal.run(rf"clear; printf '\e]52;c;{base64.b64encode(bytes(shot)).decode()}\a'")
    terminal.wait("to the clipboard")
    drop(terminal, shot)
    terminal.wait(f"$ {shot}")
    terminal.keys("C-u")
    drop(terminal, f"{shot} ")  # nor if the terminal changes its blanks
    terminal.wait(f"$ {shot}")
    terminal.keys("C-u")
    drop(terminal, "/etc/passwd")
    terminal.wait("$ /etc/passwd")
    assert not pasted(box)

    terminal.keys("C-u")
    drop(terminal, shlex.quote(str(shot)) + " ")
    terminal.wait("copy my shot.png into box", "25K")
    terminal.keys("Enter")
    terminal.wait("$ /home/agentuser/.coppice/pasted/", r"/my\ shot.png")
    assert content(box, *pasted(box)) == IMAGE


def test_the_clipboards_image_or_files_arrive_by_a_key(box, request):
    desktop = Desktop(box)
    request.addfinalizer(desktop.close)
    define_agent(box, "toy", RULES)
    pane = Pane(box, "box", "toy")
    terminal = box.terminal("attach", "box", env=desktop.env, cols=120)
    terminal.wait("○ idle", "toy>")
    desktop.copy("UTF8_STRING", b"just text")
    terminal.keys("C-v", "C-a")  # the terminal driver then takes the second literally
    terminal.wait("toy> ^A")
    terminal.prefix("v")
    terminal.wait("the clipboard holds no image and no file")

    desktop.copy("image/png", IMAGE)
    terminal.keys("C-u", "C-v", "Enter")
    terminal.wait("got /home/agentuser/.coppice/pasted/", "/clipboard.png")
    assert content(box, *pasted(box)) == IMAGE
    wait_until(lambda: not list(box.home.glob("cache/scratch/paste-*")))

    (box.cwd / "a b").write_text("copied")
    desktop.copy("text/uri-list", (box.cwd / "a b").as_uri().encode() + b"\r\n")
    path = box("pane", "paste", pane.id, env=desktop.env).stdout.strip()
    assert path.endswith("/a b") and content(box, path) == b"copied"
