"""Branches that fall behind or conflict, and following the checkout."""

from agent_rig import Toy


def commit(coppice, checkout, name, text):
    (checkout / name).write_text(text)
    coppice.git(checkout, "add", name)
    coppice.git(checkout, "commit", "-qm", f"Write {name}")


def standing(coppice):
    rows = coppice.json("list", "--work")
    return {row["name"]: (row["behind"], row["conflicts"]) for row in rows}


def test_listings_say_how_far_behind_and_with_what_it_conflicts(coppice, project):
    for name in ("rival", "apart"):
        coppice("branch", name, "--airgap", cwd=project)
    coppice.sh("box", "sed -i s/one/box/ README")
    coppice.sh("rival", "sed -i s/one/rival/ README; git commit -qam Rival")
    coppice.sh("apart", "sed -i s/three/apart/ README")
    assert standing(coppice) == {"box": (0, ["rival"]), "rival": (0, ["box"]), "apart": (0, [])}
    commit(coppice, project, "other", "")
    coppice("accept", "box")
    now = standing(coppice)
    assert now["apart"] == (2, []) and now["box"][1] == [] and now["rival"] == (2, ["the checkout"])
    assert coppice.branches()["rival"]["standing"]["conflicts"] == ["README"]
    coppice("push", "apart", "--rebase")
    assert standing(coppice)["apart"] == (0, [])


def test_rebase_follows_a_rebased_host_without_doubling_commits(coppice):
    checkout = coppice.checkout()
    coppice.git(checkout, "switch", "-qc", "topic")
    commit(coppice, checkout, "topic", "first\n")
    coppice("branch", "box", "--airgap", cwd=checkout)
    coppice.sh("box", "for n in a b; do echo $n >$n; git add $n; git commit -qm $n; done")
    coppice("accept", "box", "--commit", coppice.sh("box", "git rev-parse HEAD~").strip())
    coppice.sh("box", "echo staged >staged; git add staged; echo loose >loose")
    coppice.git(checkout, "switch", "-q", "main")
    commit(coppice, checkout, "main", "")
    coppice.git(checkout, "rebase", "-q", "main", "topic")
    assert "rebased" in coppice("push", "box", "--rebase").stdout
    assert coppice.sh("box", "git log --format=%s; git status -s") == (
        "b\na\nWrite topic\nWrite main\nStart\nA  staged\n?? loose\n")
    assert [file["path"] for file in coppice.json("diff", "box")] == ["b", "loose", "staged"]
    assert "had them already" in coppice("push", "box", "--rebase").stdout
    coppice("accept", "box")
    assert coppice.git(checkout, "log", "--format=%s").split("\n")[1:3] == ["b", "a"]


def test_on_a_conflict_one_key_or_flag_asks_the_agent(coppice, project):
    coppice.sh("box", "sed -i s/one/box/ README; git commit -qam Box")
    toy = Toy(coppice, "box")
    terminal = coppice.terminal(cwd=project)
    commit(coppice, project, "README", "mine\n")
    terminal.wait("conflicts with the checkout", "1 behind")
    terminal.keys("U")
    terminal.wait("Ask its agent")
    terminal.keys("y")
    toy.shows("git rebase --onto host/main")
    assert coppice.sh("box", "git status -sb; git log -1 --format=%s") == "## main\nBox\n"
    coppice("push", "box", "--ask")
    toy.shows("git merge host/main")
