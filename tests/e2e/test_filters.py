"""Accepting work at paths that the checkout filters, with the real git-crypt and Git LFS."""

import pytest


def filtered_checkout(coppice, setup, attributes):
    checkout = coppice.checkout()
    coppice.git(checkout, *setup)
    (checkout / ".gitattributes").write_text(attributes)
    (checkout / "vault").mkdir()
    (checkout / "vault/old").write_text("the user's content\n")
    coppice.git(checkout, "add", "-A")
    coppice.git(checkout, "commit", "-qm", "Filter")
    coppice("branch", "box", "--airgap", cwd=checkout)
    return checkout


@pytest.fixture
def encrypted(coppice):
    return filtered_checkout(coppice, ["crypt", "init"], "vault/** filter=git-crypt\n")


@pytest.fixture
def lfs(coppice):
    return filtered_checkout(coppice, ["lfs", "install", "--local"], "vault/** filter=lfs -text\n")


def has_object_with(coppice, checkout, text):
    return text in coppice.git(checkout, "cat-file", "--batch-all-objects", "--batch")


@pytest.mark.both_users
def test_no_clear_text_reaches_a_checkout_that_encrypts_it(coppice, encrypted):
    coppice.sh("box", "echo madeup-1 >'vault/né w'; git add -A; git commit -qm Secret")
    assert "vault/né w as it is before the checkout's git-crypt" in coppice.fails("accept", "box")
    for number, way in enumerate([["--squash"], ["vault"], ["--hunk", "vault/né w:1"]]):
        coppice("accept", "box", *way, "--branch", f"try{number}")
        assert "GITCRYPT" in coppice.git(encrypted, "cat-file", "blob", f"try{number}:vault/né w")
    coppice("accept", "box", "--cherry-pick")
    coppice.sh("box", "echo madeup-2 >>'vault/né w'; git mv vault/old vault/moved")
    coppice("accept", "box", "--squash")
    assert (encrypted / "vault/né w").read_text() == "madeup-1\nmadeup-2\n"
    assert (encrypted / "vault/moved").read_text() == "the user's content\n"
    assert not has_object_with(coppice, encrypted, "madeup")
    assert coppice.git(encrypted, "status", "--porcelain") == ""


def test_an_edit_of_ciphertext_and_a_locked_checkout_are_refused_by_name(coppice, encrypted):
    coppice.sh("box", "echo madeup >>vault/old; echo madeup >vault/new; echo plain >plain")
    assert "changed vault/old without its content" in coppice.fails("accept", "box")
    coppice.git(encrypted, "crypt", "lock")
    assert "vault/new needs the git-crypt filter" in coppice.fails("accept", "box", "vault/new")
    coppice("accept", "box", "plain")
    assert (encrypted / "plain").exists() and not has_object_with(coppice, encrypted, "madeup")


def test_new_content_at_an_lfs_path_becomes_a_pointer(coppice, lfs):
    coppice.sh("box", "echo data >vault/new; git show :vault/old | sed 2y/01/10/ >vault/pointer")
    assert "vault/pointer is an LFS pointer" in coppice.fails("accept", "box")
    coppice.sh("box", "rm vault/pointer")
    coppice("accept", "box")
    assert coppice.git(lfs, "show", "HEAD:vault/new").startswith("version https://git-lfs")
    assert (lfs / "vault/new").read_text() == "data\n"
    coppice.sh("box", "echo '*.bin filter=lfs' >>.gitattributes; echo raw >a.bin")
    coppice("accept", "box", "--allow-flagged")
    coppice.git(lfs, "lfs", "fsck", "--pointers")
    assert (lfs / "a.bin").read_text() == "raw\n"
    assert coppice.git(lfs, "status", "--porcelain") == ""


def test_a_filter_that_tidies_is_applied_to_edits_and_one_that_fails_refuses(coppice):
    checkout = filtered_checkout(coppice, ["config", "filter.strip.clean", "sed /^output/d"],
                                 "vault/** filter=strip\n")
    coppice.sh("box", "printf 'code\\noutput\\n' >>vault/old")
    coppice.git(checkout, "config", "filter.strip.clean", "false")
    assert "strip filter failed on vault/old" in coppice.fails("accept", "box")
    coppice.git(checkout, "config", "filter.strip.clean", "sed /^output/d")
    coppice("accept", "box")
    assert coppice.git(checkout, "show", "HEAD:vault/old") == "the user's content\ncode"


def test_a_move_out_of_the_filter_needs_the_content(coppice, encrypted):
    coppice.sh("box", "mv vault/old plain")
    assert "moved vault/old to plain without its content" in coppice.fails("accept", "box")
    coppice.sh("box", "mv plain vault/old; echo 'k filter=git-crypt' >>.gitattributes; echo k >k")
    assert "puts k under the git-crypt" in coppice.fails("accept", "box", "--allow-flagged")


def test_an_empty_lfs_file_and_a_move_out_of_lfs_are_accepted(coppice, lfs):
    coppice.sh("box", ": >vault/empty; echo data >vault/new; mv vault/old plain")
    coppice("accept", "box")
    assert coppice.git(lfs, "show", "HEAD:plain") == "the user's content"
    assert (lfs / "vault/empty").read_text() == "" and (lfs / "vault/new").read_text() == "data\n"
