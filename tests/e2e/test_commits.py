"""The commits that an accept makes: their messages and signatures, and marks on what was taken."""

import pytest

from agent_rig import Toy

TWO = ("seq 9 >big; git add big; git commit -qm 'Add the parser' -m 'It reads numbers.';"
       "echo x >small; git add small; git commit -qm 'Fix a typo'")


@pytest.fixture(params=["ssh", "openpgp"])
def signing(request, coppice, project):
    key = coppice.cwd / "key"
    if request.param == "ssh":
        coppice.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        (coppice.cwd / "signers").write_text(
            "test@example.test " + key.with_suffix(".pub").read_text())
        coppice.git(project, "config", "gpg.ssh.allowedSignersFile", coppice.cwd / "signers")
        coppice.git(project, "config", "user.signingKey", key)
    else:
        key.mkdir(0o700)
        coppice.env["GNUPGHOME"] = str(key)  # which the running server does not have
        coppice.afterwards.append(lambda: coppice.run("gpgconf", "--kill", "all"))
        coppice.run("gpg", "--batch", "--passphrase", "", "--quick-gen-key",
                    "Test <test@example.test>", "ed25519")
    coppice.git(project, "config", "gpg.format", request.param)
    coppice.git(project, "config", "commit.gpgSign", "true")
    return project


def message(coppice, checkout, ref="HEAD"):
    return coppice.git(checkout, "log", "-1", "--format=%B", ref)


def test_every_commit_that_coppice_makes_is_signed(coppice, signing):
    coppice.sh("box", f"{TWO}; echo loose >loose")
    coppice.git(signing, "commit", "-qm", "Mine", "--allow-empty")
    for way, signatures in (("rebase", "GGG"), ("squash", "G"), ("merge", "GGNN")):
        said = coppice("accept", "box", f"--{way}", "--branch", way).stderr
        assert ("keeps 2 of box's commits unsigned" in said) == (way == "merge")
        assert coppice.git(signing, "log", "--topo-order", "--format=%G?", f"main..{way}").replace(
            "\n", "") == signatures
    coppice.git(signing, "config", "user.signingKey", "/nonexistent")
    assert "cannot sign" in coppice.fails("accept", "box", "--squash")
    assert message(coppice, signing) == "Mine"


def test_the_message_is_drafted_shown_and_can_be_edited(coppice, project):
    coppice.sh("box", TWO)
    assert "| Add the parser" in coppice("accept", "box", "--squash", "-b", "all").stderr
    assert message(coppice, project, "all") == (
        "Add the parser\n\n* Add the parser\n  It reads numbers.\n\n* Fix a typo")
    coppice("accept", "box", "small", "-b", "part")
    assert message(coppice, project, "part") == "Fix a typo"
    edit = ["accept", "box", "--squash", "--edit"]
    assert "is empty" in coppice.fails(*edit, env={"EDITOR": "truncate -s 0"})
    coppice(*edit, env={"EDITOR": r"sed -i -e '1s/^/\xef\xbb\xbf# feat: /' -e '3,$d' -e 's/$/\r/'"})
    assert message(coppice, project) == "# feat: Add the parser"
    (coppice.config / "config.yaml").write_text("review: {trailer: Assisted-by}\n")
    Toy(coppice, "box")
    coppice.sh("box", "echo more >>README; rm small")
    coppice("accept", "box", "--latest", "--squash")
    assert message(coppice, project) == "Update README, remove small\n\nAssisted-by: toy"


def test_the_review_marks_what_was_taken_and_its_dialog_has_the_draft(coppice):
    checkout = coppice.checkout(files={"long": "".join(f"{n}\n" for n in range(30))})
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", f"{TWO}; sed -i -e 1s/.*/first/ -e 30s/.*/last/ long")
    coppice("accept", "box", "small", "--hunk", "long:2")
    assert {file["path"]: file["taken"] for file in coppice.json("diff", "box")} == {
        "big": None, "long": "partly accepted", "small": "accepted"}
    terminal = coppice.terminal(cwd=checkout, cols=120, rows=50)
    terminal.wait("box")
    terminal.keys("d")
    screen = terminal.wait("long  partly accepted", "@@ 2 of 2 accepted")
    assert "@@ 1 of 2 accepted" not in screen and "big  accepted" not in screen
    terminal.keys("Space", "a")
    terminal.wait("Take 1 file", "It reads numbers.")
    terminal.keys("Tab", "Tab", "End")
    terminal.run(" Quickly.")
    terminal.wait("big  accepted")
    assert message(coppice, checkout) == "Add the parser\n\nIt reads numbers. Quickly."
