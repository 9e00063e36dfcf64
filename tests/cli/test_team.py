import signal
import sys
import time

import pytest

from tests.support.builders import Exe, read, skill, write
from tests.support.needs import has


def keep_both_sides(me, name):
    lines = (me.project / name).read_text().splitlines(keepends=True)
    me.write({name: "".join(line for line in lines if not line.startswith(("<<<<<<<", "=======", ">>>>>>>")))})


def test_teammates_share_patch_merge_and_export_skills(machine, server, upstream):
    one, two, three = machine(), machine(), machine()
    text = "# PDF\n\nUse A4.\n\n## Forms\n\nFill by hand.\n"
    upstream.commit(skill("pdf", body=text) | skill("xlsx") | skill("xml"))
    one("install acme/skills -s pdf")
    one.commit()
    two.clone(one)("sync")

    upstream.commit(skill("pdf", body=text.replace("by hand", "by script")))
    one("outdated", 1)
    assert "+Fill by script." in one("diff pdf").out
    one("update")
    one.edit(".claude/skills/pdf/SKILL.md", "A4", "Letter")
    assert "+Use Letter." in one("diff --local").out
    one("patch pdf")
    one.commit()
    two.git("pull", "-q")
    two("sync")
    assert two.body("pdf") == text.replace("by hand", "by script").replace("A4", "Letter")

    upstream.commit(skill("pdf", body=text.replace("A4", "A5")))
    one("update", 1)
    [file] = one.project.glob(".skillpm/merge/*/SKILL.md")
    write(file.parent, skill("pdf", "", body=text.replace("A4", "Letter or A5")))
    one("patch pdf --resolved")
    one.commit()
    two.git("pull", "-q")

    one("install acme/skills -s xlsx")
    two("install acme/skills -s xml")
    one.commit(), two.commit()
    expected = two.pins | one.pins
    upstream.commit(skill("xlsx", body="moved") | skill("xml", body="moved"))
    assert "conflict in skillpm.lock" in two.git("pull", "--no-rebase", check=False).stdout
    keep_both_sides(two, "skillpm.toml")
    assert "merge conflict" in two("sync --locked", 1).err
    two("sync")
    assert two.pins == expected
    two.commit()

    two("remove pdf")
    two("undo")
    assert two.git("status", "--short") == ""
    two(f"export {three.root / 'team.zip'}")
    server.up = False
    three("install --from ../team.zip --offline")
    three("verify")
    assert read(three.project / ".claude") == read(two.project / ".claude")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_moved_one_skill(me, machine, upstream, style):
    me("install acme/skills -s pdf notes")
    me.commit()
    mate = machine().clone(me)
    for person, body in ((me, "two\n"), (mate, "three\n")):
        upstream.commit(skill("pdf", body=body))
        person("update")
        person.commit()
    mate.git("-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", check=False)
    assert "`skillpm update pdf` resolves that" in mate("sync", 1).err
    mate("update pdf")
    mate("verify")
    assert (mate.body("pdf"), mate.pins["notes"]) == ("three\n", me.pins["notes"])


def test_vendored_copies_verify_in_a_bare_clone_and_update_there(me, machine, server, upstream):
    me.write({"skillpm.toml": "vendor = true\n"} | skill("own", "own"))
    me("install acme/skills@pdf ./own")
    me.commit()
    mate = machine()
    mate.git("config", "--global", "core.autocrlf", "true")
    server.reset()
    mate.clone(me)("verify")
    assert not server.seen and not mate.cache.exists() and mate.git("status", "--short") == ""
    assert read(mate.copy("pdf")) == read(me.copy("pdf"))
    upstream.commit(skill("pdf", body="two\n"))
    mate("update")
    mate("remove own")
    assert (mate.body("pdf"), mate.installed()) == ("two\n", ["pdf"])


@pytest.fixture
def branches(me, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    me.git("switch", "-qc", "more")
    me("install acme/skills -s notes")
    me.commit()
    return me


@pytest.mark.parametrize("folder", [".git/hooks", "../shared-hooks"])
def test_hooks_run_beside_others_and_go_without_a_trace(branches, folder):
    me = branches
    if folder != ".git/hooks":
        me.git("config", "core.hooksPath", me.project / folder)
    theirs = {
        "post-checkout": Exe("#!/bin/sh -e\nexec touch ../shell-ran\n"),
        "post-merge": Exe(f"#!{sys.executable}\nopen('../python-ran', 'w')\n"),
    }
    before = read(write(me.project / folder, theirs), ())
    me("hooks install")
    me("hooks install")
    me.git("switch", "-q", "main")
    assert me.installed() == ["pdf"]
    me.git("merge", "-q", "more")
    assert me.installed() == ["notes", "pdf"]
    assert (me.root / "shell-ran").exists() and (me.root / "python-ran").exists()
    me("hooks remove")
    assert read(me.project / folder, ()) == before


def test_hooks_after_a_rebase_and_in_a_worktree(branches):
    me = branches
    me("hooks install")
    me.git("switch", "-q", "main")
    me.write({"x": ""})
    me.commit()
    me.git("rebase", "-q", "more")
    assert me.installed() == ["notes", "pdf"]
    me.git("worktree", "add", "-q", "../tree", "more")
    assert me.installed("../tree/.claude/skills") == ["notes", "pdf"]


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_watch_follows_sources_and_the_manifest_and_survives_a_mistake(me):
    me.write(skill("a", "a") | skill("b", "b"))
    me("install ./a")
    with me.start("sync --watch") as process:
        try:
            assert "watching" in process.stderr.readline()
            me.write(skill("a", "a", files={"new.md": "x"}))
            eventually((me.copy("a") / "new.md").exists)
            me.edit("skillpm.toml", "[skills]", "[skils]")
            assert "did you mean skills" in process.stderr.readline()
            me.edit("skillpm.toml", "[skils]", '[skills]\nb = "./b"')
            eventually(me.copy("b").exists)
            me.write(skill("b", "b", files={"new.md": "x"}))
            eventually((me.copy("b") / "new.md").exists)
            if has("signals"):
                process.send_signal(signal.SIGINT)
                assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
