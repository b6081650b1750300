"""Renaming a folder that came with the template or a cached checkout, which overlayfs refuses."""

from pathlib import Path

import pytest

import vm_rig
from template_rig import template, tool

LIBRARY = "/usr/lib/coppice-rename.so"
DRAFTS = "/var/lib/coppice/renaming"
LONG = {"timeout": 3600}
RUNTIMES = pytest.mark.parametrize(
    "runtime", ["container", pytest.param("vm", marks=pytest.mark.full)])
# perl calls rename() and no more, where mv would fall back to copying.
FUNCTIONS = r"""
rename() { perl -e 'print rename($ARGV[0], $ARGV[1]) ? "done\n" : "$!\n"' "$@"; }
describe() (
    cd "$1"
    find . -printf '%p %y %m %u %g %T@ %l\n' -type f -execdir cksum {} \; | sort
)
cd /srv/made
"""


def start(coppice, runtime, *options, **more):
    if runtime == "vm":
        vm_rig.configure(coppice)
    coppice("branch", "b", "--airgap", *options, *(["--vm"] if runtime == "vm" else []), **more)


def with_folders(coppice, runtime="container"):
    """Makes b, with the folders of renaming_folders.sh. Returns a way to run a script in it."""
    tool(coppice, "folders", run=[(Path(__file__).parent / "renaming_folders.sh").read_text()])
    template(coppice, "folders", tools=["folders"])
    start(coppice, runtime, "--from", "folders")
    return lambda script, **options: coppice.sh("b", FUNCTIONS + script, **options).splitlines()


@RUNTIMES
def test_git_moves_a_folder_of_a_cached_checkout(coppice, runtime):
    files = {f"src/part{i % 7}/f{i}": f"{i}\n" for i in range(1200)}
    checkout = coppice.checkout(files=files)
    start(coppice, runtime, cwd=checkout)
    assert list(coppice.data.glob("checkouts/*/layer.json"))
    status = coppice.sh("b", "git mv src lib; git status --short; ls -A").splitlines()
    assert sorted(status) == sorted(
        [".git", "lib", *(f"R  {name} -> lib{name[3:]}" for name in files)])
    coppice("restart", "b")
    coppice.sh("b", "git commit -qm Move; test ! -e src")
    coppice("diff", "b", cwd=checkout)
    coppice("accept", "b", cwd=checkout)
    assert (checkout / "lib/part0/f7").read_text() == "7\n" and not (checkout / "src").exists()


@RUNTIMES
def test_a_renamed_folder_is_the_same_in_every_way(coppice, runtime):
    sh = with_folders(coppice, runtime)
    before = sh("rm odd/gone; mkdir -p odd/mine/deep; echo new >odd/mine/deep/file; describe odd")
    assert len(before) > 20
    assert sh("""
        exec 3>>odd/log
        rename odd/ empty/../../made/plain/a/moved/
        echo after >&3
        tail -1 plain/a/moved/log
        truncate -s -6 plain/a/moved/log; touch -d @1000 plain/a/moved/log
        perl -e '($path, $name, $value) = ("plain/a/moved", "user.note", " " x 4);
                 syscall($ARGV[0], $path, $name, $value, 4); print "$value\\n"' $(cat getxattr)
    """) == ["done", "after", "kept"]
    assert sh("describe plain/a/moved") == before
    assert sh("rename plain empty; rename empty/a/moved odd") == ["done", "done"]
    assert sh("mkdir plain; ls -A plain") == []
    coppice("restart", "b")
    assert sh("describe odd") == before
    assert sh(f"ls {DRAFTS}") == []


@RUNTIMES
def test_a_rename_that_cannot_be_done_changes_nothing(coppice, runtime):
    sh = with_folders(coppice, runtime)
    listing = "find . -mindepth 1 -printf '%p %y %m %u %T@\\n' | sort"
    before = sh(listing)
    crossed = "Invalid cross-device link"
    assert sh("""
        rename odd plain; rename odd getxattr; rename plain plain/a/in; rename odd no/such
        rename odd /srv/odd; rename odd /run/user/1000/odd; rename shared mine; rename deep deeper
        (ulimit -n 12; rename plain few); ln -s $PWD/odd /dev/shm/link; rename /dev/shm/link/ to
        sudo mount -t tmpfs none plain/a/b; rename plain mounted; sudo umount plain/a/b
    """) == ["Directory not empty", "Not a directory", "Invalid argument",
             "No such file or directory", "Permission denied", *[crossed] * 6]
    assert sh(listing + f"; ls {DRAFTS}") == before
    assert sh("cd shared/own; rename ../../shared ../../mine; ls") == [crossed, "file"]
    before = sh("describe shared")
    assert sh("rename shared /srv/roots", root=True) == ["done"]
    assert sh("describe /srv/roots") == before


@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_a_killed_rename_is_done_whole_or_not_at_all(coppice, signal):
    sh = with_folders(coppice)
    # While its files are copied up, and then while they are moved.
    signs = {"many0": '(stat "many0/d0/4")[8] > 1000', "many1": f'() = <{DRAFTS}/*>'}
    for old, sign in signs.items():
        assert sh(f"""
            perl -e '$SIG{{INT}} = "DEFAULT";
                     if (!($pid = fork)) {{ setpgrp; rename "{old}", "new-{old}"; sleep 600 }}
                     1 until ({sign}) || -e "new-{old}"; kill "{signal}", -$pid; wait'
            flock {LIBRARY} true
            ls -d *{old} | wc -l; cat *{old}/*/* | sort -un | wc -l; ls {DRAFTS}
        """) == ["1", "400"]


@RUNTIMES
def test_nothing_is_lost_that_others_do_during_a_rename(coppice, runtime):
    sh = with_folders(coppice, runtime)
    appended, found = sh("""
        { rename many0 new0 >&2; touch over; } &
        n=0
        while [ ! -e over ] && echo $((1001 + n)) >>many0/d$((n % 4))/$((n % 8 + 1)); do
            n=$((n + 1))
        done
        wait
        echo $((400 + n)); cat new0/*/* many0/*/* 2>/dev/null | sort -un | wc -l
    """)
    assert appended == found and "d0" in sh("ls new0")

    assert sh("""
        rename many1 new1 &
        perl -e '1 until -d "new1";
                 for (<new1/*/*>) { open F, ">new1/t"; print F "saved\\n"; close F;
                                    rename "new1/t", $_ }'
        wait; cat new1/*/* | uniq -c | xargs
    """) == ["done", "400 saved"]

    assert sorted(sh("rename many2 won1 & rename many2 won2; wait; cat won?/*/* | wc -l")) == [
        "400", "No such file or directory", "done"]
    assert sh("""
        { rename many3/d0 many3/inner & rename many3 new3; wait; } >&2
        cat new3/*/* | wc -l; ls new3 | wc -l; find -name many3
    """) == ["400", "4"]


@RUNTIMES
def test_a_move_that_was_cut_short_is_undone_at_the_next_start(coppice, runtime):
    sh = with_folders(coppice, runtime)
    before = sh("describe many0 | grep -v ' d '")
    # What a move of many0 has made by the time that it reaches d2, and a draft that lies.
    sh(f"""
        mkdir -p {DRAFTS}/{{cut,liar}}/files/d1
        ln -s $PWD/many0 {DRAFTS}/cut/from; ln -s /etc {DRAFTS}/liar/from
        mv many0/d0 {DRAFTS}/cut/files; mv many0/d1/1* {DRAFTS}/cut/files/d1
    """)
    coppice("restart", "b")
    assert sh("describe many0 | grep -v ' d '") == before
    assert sh(f"ls {DRAFTS}; test ! -e /etc/d1") == ["liar"]


def test_a_sandboxed_service_renames_and_so_does_a_read_only_folder(coppice):
    sh = with_folders(coppice)
    assert sh(f"""
        sudo systemd-run -q --wait --pipe --uid=agentuser -d -p SystemCallFilter=@system-service \\
            -p SystemCallFilter=~@privileged perl -e 'print rename("plain", "fancy"), "\\n"'
        rename odd/read-only odd/still; stat -c %a odd/still
        sudo chgrp root many0/d0; rename many0 new0
        sudo chmod 755 {DRAFTS}; rename many1 new1; find -name 'coppice-*'
    """) == ["1", "done", "555", "done", "done"]


def test_the_users_own_preloads_stay_and_ours_can_be_turned_off(coppice):
    sh = with_folders(coppice)
    sh(f"cp {LIBRARY} /opt/own.so; printf /opt/own.so >/etc/ld.so.preload; rm {LIBRARY}", root=True)
    coppice("restart", "b")
    assert sh("cat /etc/ld.so.preload; rename odd even") == ["/opt/own.so", LIBRARY, "done"]
    sh(f"echo '#{LIBRARY}' >/etc/ld.so.preload", root=True)
    coppice("restart", "b")
    assert sh("rename plain fancy") == ["Invalid cross-device link"]


@pytest.mark.full
@pytest.mark.parametrize("runtime", ["container", "vm"])
def test_python_node_npm_and_cargo_rename_what_a_template_holds(coppice, runtime):
    tool(coppice, "projects", run=[(Path(__file__).parent / "renaming_projects.sh").read_text()])
    template(coppice, "compilers", packages=["python3", "npm", "cargo", "gcc", "libc6-dev"])
    template(coppice, "projects", "compilers", tools=["projects"])
    start(coppice, runtime, "--from", "projects", **LONG)
    assert coppice.sh("b", """
        cd /srv/made
        python3 -c 'import os, threading; threading.stack_size(1 << 16)
threading.Thread(target=os.rename, args=["for-python", "by-python"]).start()'
        node -e 'require("fs").promises.rename("for-node", "by-node")'
        mover/target/debug/mover for-rust by-rust
        cat by-*/in/file
        ./sanitized

        cd app
        npm install --offline --no-audit --silent ../dep-2.0.0.tgz; node -p 'require("dep")'
        cd ../mover; echo '// changed' >>src/main.rs
        cargo build --offline 2>&1 | grep -ci warning || :
    """, **LONG).split() == ["node", "python", "rust", "caught", "2", "0"]
