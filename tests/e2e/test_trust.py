"""Trust rules that belong to no one feature. doc/security.md lists the tests of every rule."""

import re
import socket

import pytest

from audit import statuses
from harness import TOP, wait_until
from template_rig import template

# Both take an address: a port on the loopback, or the name of an abstract socket.
ADDRESS = r"""
    use IO::Socket; my $at = shift; $| = 1;
    sub end { $at =~ /^\d+$/ ? IO::Socket::INET->new("$_[0]Addr", "127.0.0.1:$at", @_[1..$#_])
                             : IO::Socket::UNIX->new($_[0], "\0$at", @_[1..$#_]) }
"""
LISTEN = ADDRESS + r"""
    my $s = end("Local", Listen => 9) or die; print "up\n";
    while (my $peer = $s->accept) { print $peer "here" }
"""
ASK = ADDRESS + 'my $s = end("Peer"); print <$s> if $s'


def test_names_that_a_branch_chooses_reach_the_terminal_only_as_text(coppice):
    checkout = coppice.checkout()
    coppice("branch", "b", "--airgap", cwd=checkout)
    coppice.sh("b", r"""
        evil=$'\e]0;x\a'
        mkdir "$evil"; cp /bin/sleep "$evil/$evil"; sudo touch "/etc/$evil"
        git add -A; git commit -qm "$evil"; git branch "b$(printf '\302\233')2J"
    """)
    pane = coppice("pane", "new", "b", "--", "bash", "-c",
                   r"evil=$'\e]0;x\a'; cd ~/project/$evil; exec ./$evil 999").stdout.strip()
    wait_until(lambda: "]0;x" in coppice("pane", "list").stdout)
    for args in (["pane", "list"], ["diff", "b", "--stat"], ["diff", "b", "--system"],
                 ["fetch", "b"], ["pane", "kill", pane], ["destroy", "b", "--yes", "--force"]):
        done = coppice(*args, cwd=checkout)
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr), args
        assert args[0] != "diff" or "]0;x" in done.stdout


@pytest.mark.both_users
def test_the_engine_follows_no_symlink_that_a_branch_made(coppice):
    """They lead to a folder of the host's, which must stay unread and unchanged."""
    private, inbox = coppice.cwd / "private", coppice.cwd / "inbox"
    for folder in (private, inbox):
        folder.mkdir()
        (folder / f"{folder.name}-file").write_text(f"Package: text-of-{folder.name}\n")
    template(coppice, "tpl-mount")
    coppice("build", "tpl-mount")  # first, so that the mount's parent is the branch's own to move
    template(coppice, "tpl-mount",
             **{"host-resources": [{"source": str(inbox), "path": "/srv/above/inbox"}]})
    coppice("branch", "b", "--airgap", "--from", "tpl-mount")
    coppice.sh("b", f"""
        mkdir -p {private}; mv /srv/above /srv/moved
        ln -s {private} /srv/above
        ln -sf {private}/private-file /var/lib/dpkg/status; ln -s {private} /etc/folder
        rm -r /opt; ln -s {private} /opt; ln -s {private} /run/coppice/storage/folder
    """, root=True)
    coppice("restart", "b")
    assert coppice.sh("b", f"ls {private}/inbox; ls {private}", root=True) == "inbox-file\ninbox\n"
    changes = coppice("diff", "b", "--system").stdout
    assert "/etc/folder" in changes
    assert "private-file" not in changes and "text-of-private" not in changes
    coppice("checkpoint", "b", "first")
    coppice("rollback", "b", "first")
    coppice("branch", "copy", "--from", "b")
    assert coppice.sh("copy", "grep -rls text-of-private /etc /opt /home /var/lib/dpkg "
                              "/run/coppice/storage || :", root=True) == ""
    coppice("destroy", "b", "copy", "--yes")
    coppice("clean", "trash", "--yes")
    assert {path.name: path.read_text() for path in private.iterdir()} == {
        "private-file": "Package: text-of-private\n"}


@pytest.mark.both_users
@pytest.mark.parametrize("mode", ["--allowlist", "--open"])
def test_a_branch_reaches_no_socket_of_the_hosts_or_of_another_branchs(coppice, mode):
    coppice("branch", "b", "--count", "2", mode)
    loopback, abstract = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
    with loopback, abstract:
        abstract.bind(f"\0{coppice.folder.name}")
        abstract.listen()
        addresses = [loopback.getsockname()[1], coppice.folder.name]
        for address in addresses:
            server = coppice.spawn("exec", "b-2", "--", "perl", "-e", LISTEN, address)
            assert server.stdout.readline() == "up\n"
            for name, answer in (("b-2", "here"), ("b", "")):
                assert coppice("exec", name, "--root", "--", "timeout", "9", "perl", "-e", ASK,
                               address).stdout == answer
            server.terminate()
            server.communicate()
        for listener in (loopback, abstract):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()

    # The control socket and the links are files, so none of those may be in sight, nor held open.
    before = statuses(coppice.home / "run")
    seen = coppice.sh("b", r"""
        find / \( -name proc -o -name sys -o -path /usr \) -prune -o -printf '%D:%i\n'
        stat -Lc %d:%i /proc/[0-9]*/fd/* /proc/[0-9]*/cwd 2>/dev/null || :
    """, root=True).split()
    # Only those that were there throughout: the number of one that went may be a guest file's now.
    ours = {f"{now.st_dev}:{now.st_ino}" for path, now in statuses(coppice.home / "run").items()
            if path in before and before[path].st_ino == now.st_ino}
    assert len(ours) > 4 and len(seen) > 500 and not ours & set(seen)


def test_every_test_that_the_manual_names_exists():
    rows = re.findall(r"^\|.*?`(test_\w+\.(?:py|c))` \| (.*) \|$",
                      (TOP / "doc/security.md").read_text(), re.M)
    assert len(rows) > 20
    for file, names in rows:
        text = (TOP / "tests" / ("e2e" if file.endswith(".py") else "unit") / file).read_text()
        for name in re.findall(r"`(\w+)`", names):
            assert re.search(rf"^(def test_|TEST\(){name}[()]", text, re.M), f"{file}: {name}"
