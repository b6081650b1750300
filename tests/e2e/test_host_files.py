"""The host's files in a branch: mounts, personal settings, and the cached checkout."""

import os
import shutil
import socket

import pytest

from audit import statuses
from harness import wait_until
from template_rig import configure, template

CONNECT = """perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0;
                                 exit !connect S, sockaddr_un shift' """


@pytest.mark.both_users
def test_an_inbox_is_live_readable_and_read_only_for_good(coppice):
    inbox = coppice.cwd / "in box,:"
    inbox.mkdir(mode=0o700)
    (inbox / "private").write_text("mine\n")
    (inbox / "private").chmod(0o600)
    (inbox / "big").write_bytes(os.urandom(3 << 20))
    (inbox / "many").mkdir()
    for number in range(700):
        (inbox / f"many/{number}").touch()
    (coppice.cwd / "outside").write_text("no\n")
    (inbox / "link").symlink_to(coppice.cwd / "outside")
    coppice("branch", "a", "--inbox", inbox)
    assert coppice.sh("a", "cd ~/inbox; cat private; ls many | wc -l; cat link later || :") == (
        "mine\n700\n")
    copied = coppice("exec", "a", "cat", "inbox/big", input=b"").stdout
    assert copied == (inbox / "big").read_bytes()
    (inbox / "later").write_text("new\n")
    assert coppice.sh("a", "cat ~/inbox/later") == "new\n"
    coppice.sh("a", """cd /home/agentuser
        if mount -o remount,rw inbox || mount -o remount,bind,rw inbox || touch inbox/x ||
            rm inbox/later; then exit 1; fi""", root=True)

    coppice("stop", "a")
    shutil.rmtree(inbox)
    coppice("start", "a")
    assert coppice.sh("a", "ls ~/inbox") == ""


@pytest.mark.both_users
def test_a_mount_shows_no_socket_and_none_of_coppices_state(empty, base):
    shared = empty.folder / "shared"
    empty.home = shared / "coppice"
    empty.data, empty.config = empty.home / "data", empty.home / "config"
    empty.env["COPPICE_HOME"] = str(empty.home)
    empty.borrow_templates(base)
    shutil.copytree(empty.checkout(), shared / "project")
    os.mkfifo(shared / "pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(shared / "socket"))
        (shared / "socket").chmod(0o777)
        listener.listen()
        empty("branch", "a", "--inbox", shared)
        empty.sh("a", CONNECT + "/home/agentuser/inbox/socket", root=True, status=1)
    assert empty.sh("a", """cd ~/inbox; ls . coppice; cat project/.git/config coppice/data/* ||
                            cat project/README""").split() == [
        ".:", "coppice", "project", "coppice:", "one", "two", "three"]
    assert "Coppice's own files" in empty.fails("branch", "b", "--inbox", empty.data / "local")
    assert "whole home folder" in empty.fails("branch", "b", "--inbox", empty.cwd)
    assert "No such file" in empty.fails("branch", "b", "--inbox", "nowhere")


@pytest.mark.both_users
def test_each_branch_has_its_own_changes_to_an_overlaid_folder(coppice):
    cache = coppice.cwd / ".m2/repository"
    (cache / "org").mkdir(parents=True)
    for name in ("kept", "changed", "removed"):
        (cache / "org" / name).write_text("host\n")
    (coppice.cwd / ".gitconfig").chmod(0o600)
    template(coppice, "java", **{"host-resources": [
        {"source": "~/.m2/repository", "mode": "overlay"}, {"source": "~/.gitconfig"}]})
    coppice("branch", "a", "--from", "java", "--count", "2")
    coppice.sh("a", "touch ~/.m2/settings.xml; cd ~/.m2/repository/org; "
                    "echo more >>changed; rm removed; echo new >added")
    coppice("stop", "a")
    coppice("start", "a")
    assert coppice.sh("a", "cat ~/.m2/repository/org/*").split() == ["new", "host", "more", "host"]
    assert coppice.sh("a-2", "cat ~/.m2/repository/org/*; git config user.name").split() == [
        "host", "host", "host", "Test"]
    assert [path.read_text() for path in (cache / "org").iterdir()] == ["host\n"] * 3


def test_personal_settings_reach_every_branch_without_secrets(coppice):
    made_up = "sk-" + "madeup" * 5
    for name, text in {"dotfiles/vimrc": "set number\n", ".claude/settings.json": '{"model": "x"}',
                       ".claude/.credentials.json": "{}", ".profile": f"KEY={made_up}\n"}.items():
        (coppice.cwd / name).parent.mkdir(exist_ok=True)
        (coppice.cwd / name).write_text(text)
    (coppice.cwd / ".vimrc").symlink_to("dotfiles/vimrc")
    configure(coppice, {"personal": {
        "git": {"name": "Zoë $(id)", "email": "z@example.test"},
        "files": ["~/.vimrc", "~/.claude", "~/.profile", "~/.absent",
                  {"source": "~/dotfiles/vimrc", "path": "~/.config/nvim/init.vim"}]}})
    notes = coppice("branch", "a", "--no-start", cwd=coppice.checkout()).stderr
    assert ".credentials.json stays on the host" in notes and ".absent does not exist" in notes
    coppice("start", "a")
    assert coppice.sh("a", f"""git config user.name; cd; cat .vimrc .config/nvim/init.vim
        ls -A .claude; stat -c %U .config/nvim; ! grep -r {made_up} .""").splitlines() == [
        "Zoë $(id)", "set number", "set number", "settings.json", "agentuser"]
    configure(coppice, {"personal": {"file": []}})
    assert 'did you mean "files"' in coppice.fails("branch", "b")


def test_a_large_checkout_is_cached_and_later_branches_get_only_new_commits(coppice):
    def commit(text, *options):
        (checkout / "README").write_text(text)
        coppice.git(checkout, "add", "-A")
        coppice.git(checkout, "commit", "-qm", text, *options)
        return coppice.git(checkout, "rev-parse", "HEAD")

    def branch(name):
        coppice("branch", name, cwd=checkout)
        assert coppice.sh(name, "git status --short --branch; git fsck; git rev-parse HEAD") == (
            f"## main\n{coppice.git(checkout, 'rev-parse', 'HEAD')}\n")
        return coppice.sh(name, "find . -type f -size +1M -printf '%p %C@\\n'")

    def layers():
        return coppice.stored("images") - templates

    templates = coppice.stored("images")
    checkout = coppice.checkout()
    (checkout / "big").write_bytes(os.urandom(8 << 20))
    first = commit("first")
    large_files = branch("a")
    layer = layers()
    assert len(layer) == 1
    coppice("destroy", "a", "--yes")

    commit("second")
    assert branch("b") == large_files and layers() == layer
    stored = statuses(coppice.data / "repos").values()
    assert [status.st_nlink for status in stored if status.st_size > 1 << 20] == [2]
    coppice.sh("b", "echo changed >README")
    assert "+changed" in coppice("diff", "b").stdout

    coppice.git(checkout, "reset", "-q", "--hard", first)
    commit("rewritten", "--amend")
    branch("c")
    coppice.sh("c", f"! git cat-file -e {first}")

    coppice("destroy", "b", "--yes", "--force")
    shutil.rmtree(checkout)
    coppice("destroy", "c", "--yes", "--force")
    assert layer <= layers(), "a branch that can be restored needs its layer"
    coppice("clean", "trash", "--yes")
    wait_until(lambda: not layers() and not list(coppice.data.glob("checkouts/*")),
               "the layers of a removed checkout to go")


def test_work_in_a_templates_copy_of_a_host_repository_can_be_fetched(coppice):
    source = coppice.checkout("lib")
    template(coppice, "lib", repos=[{"host-source": "~/lib"}])
    coppice("branch", "a", "--from", "lib")
    coppice.sh("a", "echo work >README; "
                    "git -c user.name=A -c user.email=a@example.test commit -qam W")
    coppice("fetch", "a")
    assert coppice.git(source, "show", "a/main:README") == "work"
    coppice("destroy", "a", "--yes")
    shutil.rmtree(source)
    assert "will not cover" in coppice("branch", "b", "--from", "lib").stderr
    assert coppice.sh("b", "head -n1 README") == "one\n"
