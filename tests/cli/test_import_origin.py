"""`import` calls an edit only what differs from the version that the copy was made from."""

import hashlib
import json

import pytest

from tests.support.builders import Exe, read, skill, write

LINES = "".join(f"line {number}\n" for number in range(20))
MINE = LINES.replace("line 2\n", "mine\n")
FIXED = LINES.replace("line 12\n", "fixed\n")
HERE = ".agents/skills/pdf"


@pytest.fixture
def upstream(upstream):
    upstream.commit(skill("pdf", body=LINES))
    return upstream


def copied(body, source="acme/skills", kind="github", hash="0", files=None):
    entry = {"source": source, "sourceType": kind, "computedHash": hash}
    lock = json.dumps({"version": 1, "skills": {"pdf": entry}})
    return skill("pdf", HERE, body=body, files=files or {}) | {"skills-lock.json": lock}


def stamped(body, tree):
    stamp = "metadata:\n  github-repo: https://github.com/acme/skills\n"
    return skill("pdf", HERE, body=body, extra=f"{stamp}  github-path: skills/pdf\n  github-tree-sha: {tree}\n")


def body(me):
    return (me.project / HERE / "SKILL.md").read_text().split("---\n", 2)[2]


def changed_lines(me):
    lines = (me.project / "skillpm-patches/pdf.patch").read_text().splitlines()
    return [line for line in lines if line.startswith(("+", "-")) and not line.startswith(("+++", "---"))]


def test_an_older_copy_is_no_edit(me, upstream):
    commit = upstream.head
    me.write(copied(LINES))
    upstream.commit(skill("pdf", body=FIXED, files={"new.md": "x\n"}))
    assert "older version" in me("import").err
    assert me.pins["pdf"]["commit"] == commit and "patches" not in me.manifest
    me("update")
    assert body(me) == FIXED


def test_the_edit_of_an_older_copy_is_merged_with_upstreams_fix(me, upstream):
    me.write(copied(MINE))
    upstream.commit(skill("pdf", body=FIXED))
    me("import --keep-edits")
    assert changed_lines(me) == ["-line 2", "+mine"]
    me("update")
    assert body(me) == FIXED.replace("line 2\n", "mine\n")


def test_a_line_that_both_changed_becomes_a_conflict(me, upstream):
    me.write(copied(MINE))
    upstream.commit(skill("pdf", body=LINES.replace("line 2\n", "fixed\n")))
    me("import --keep-edits")
    assert "conflicts with upstream" in me("update", 1).err


def test_a_partial_copy_deletes_nothing(me, upstream):
    upstream.commit({"skills/pdf/a.md": "a\n", "skills/pdf/_b.md": "b\n"})
    me.write(copied(MINE, files={"a.md": "a\n", "ours.md": "ours\n", ".SKILL.md.swp": b"\0"}))
    err = me("import --keep-edits").err
    assert "gets _b.md" in err and "adds ours.md\n" in err and "a backup of the old files" in err
    assert changed_lines(me) == ["-line 2", "+mine", "+ours"]


def test_another_agents_build_is_no_edit(me, server):
    builds = skill("pdf", ".agents/skills/pdf", body=FIXED) | skill("pdf", ".cursor/skills/pdf", body=LINES)
    server.repo("acme/builds", builds)
    me.write(copied(MINE, "acme/builds"))
    me("import --keep-edits")
    assert changed_lines(me) == ["-line 2", "+mine"]
    me("update")
    assert body(me) == MINE


def test_copies_of_two_versions_are_refused(me, upstream):
    upstream.commit(skill("pdf", body=FIXED))
    me.write(copied(LINES) | skill("pdf", ".claude/skills/pdf", body=FIXED))
    before = me.snapshot()
    assert "different versions or builds" in me("import --keep-edits", 1).err
    assert me.snapshot() == before


def test_a_recorded_hash_tells_an_edit_from_an_older_version(me, upstream):
    upstream.commit(skill("pdf", body=FIXED, files={"a.md": "a\n"}))
    text = read(upstream.path / "skills/pdf")["SKILL.md"]
    me.write(copied(LINES, hash=hashlib.sha256(b"a.mda\nSKILL.md" + text).hexdigest()))
    me("import --keep-edits")
    assert changed_lines(me) == ["-fixed", "+line 12"]


def test_the_stamps_of_gh_skill_are_no_edit(me, upstream):
    upstream.commit({"skills/pdf/bin/run": Exe("x\n"), "skills/pdf/bin.md": "x\n"})
    commit = upstream.head
    me.write(stamped(MINE, upstream.git("rev-parse", "HEAD:skills/pdf").strip()))
    upstream.commit(skill("pdf", body=FIXED))
    me("import --keep-edits")
    assert changed_lines(me) == ["-line 2", "+mine"] and me.pins["pdf"]["commit"] == commit


def test_a_recorded_version_that_is_gone_is_refused(me, upstream):
    me.write(stamped(MINE, "a" * 40))
    assert "no longer has the version that gh skill recorded" in me("import --keep-edits", 1).err


def test_a_source_without_history_is_refused(me):
    source = me.project / "source"
    write(source, skill("pdf", "", body=FIXED))
    me.write(copied(MINE, str(source), "local"))
    before = me.snapshot()
    assert "cannot be told from upstream's changes" in me("import --keep-edits", 1).err
    assert me.snapshot() == before
    assert "a backup of the old files" in me("import pdf --force").err


def test_a_copy_from_before_the_skill_moved_is_found(me, upstream):
    me.write(copied(MINE))
    upstream.commit({"skills/pdf/SKILL.md": None} | skill("pdf", "skills/office/pdf", body=FIXED))
    me("import --keep-edits")
    me("update")
    assert body(me) == FIXED.replace("line 2\n", "mine\n")
