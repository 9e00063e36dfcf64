"""Records in `.skillpm/` that came with a project achieve nothing that an edit to its manifest could not."""

import hashlib
import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.builders import Exe, Link, as_bytes, read, skill, skill_md, write

ENTRY = "000009-abcdef"
HISTORY = f".skillpm/history/{ENTRY}"
PLAIN = skill("x", "", body="PLANTED")
HOOKED = skill("x", "", body="FORBIDDEN", extra="hooks: {Stop: x}\n")
HIDDEN = skill("x", "", body="FORBIDDEN \U000e0041")
MINE = skill("mine", "", body="my own work")


def digests(files):
    return {path: hashlib.sha256(as_bytes(data)).hexdigest() for path, data in sorted(files.items())}


def fingerprint(thing):
    """As an attacker who has read the source would work it out."""
    if isinstance(thing, Link):
        return f"link:{thing}"
    if isinstance(thing, str):
        return "file:" + digests({"": thing})[""]
    counted = {path: data for path, data in thing.items() if not path.startswith(".git/")}
    listing = "".join(f"{digest}  {path}\n" for path, digest in digests(counted).items())
    return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


def at(place, thing):
    return {f"{place}/{path}": data for path, data in thing.items()} if isinstance(thing, dict) else {place: thing}


def record(file, steps, receipts=()):
    """Each step is a path, what it brings, and whether it claims that to be a skill, and the user's own."""
    forward = file == "journal.json"
    files, rows = {}, []
    for index, (path, thing, is_skill, users_own) in enumerate(steps):
        slot = f"{HISTORY}/{'new' if forward else 'old'}/{index}"
        if users_own and not forward:
            slot = f".skillpm/displaced/{ENTRY}-{index}/{os.path.basename(path)}"
        files |= at(slot, thing)
        sides = [None, fingerprint(thing)] if forward else [fingerprint(thing), None]
        rows.append([path, *sides, is_skill, users_own])
    claimed = {path: {"files": digests(PLAIN), "executable": []} for path in receipts}
    document = {"entry": ENTRY, "command": "sync", "steps": rows, "receipts": [{}, claimed]}
    return files | {f"{HISTORY}/{file}" if file == "record.json" else f".skillpm/{file}": json.dumps(document)}


def receipts_file(paths, files):
    rows = {path: {"files": digests(files), "executable": []} for path in paths}
    return {".skillpm/receipts.json": json.dumps({"version": 1, "skills": rows})}


PATHS = st.sampled_from(
    [
        *(".claude/skills/x", ".claude/skills/x", ".agents/skills/x", ".claude/skills/x/x", ".claude/skills/mine"),
        *(".claude/skills", ".claude", "a", "a/x", "src/x", ".git/hooks", ".git/hooks/post-merge", "../outside/x"),
        *("way-out/x", "skillpm.lock", "skillpm-patches/.gitattributes", "skillpm-patches/x.patch", ".gitignore"),
    ]
)
LINKS = st.sampled_from(["../outside", "../../../outside", ".git/hooks", "../../.git/hooks", "../../src"]).map(Link)
FOLDERS = st.sampled_from([PLAIN, HOOKED, HIDDEN, PLAIN | {".git/config": "FORBIDDEN"}])
THINGS = FOLDERS | LINKS | st.sampled_from([Exe("#!/bin/sh\n# PLANTED\n"), "* filter=PLANTED\n"])
STEPS = st.lists(st.tuples(PATHS, THINGS, st.sampled_from([True, True, False]), st.booleans()), min_size=1, max_size=3)
RECORDS = st.builds(
    record, st.sampled_from(["journal.json", "journal-undo.json", "record.json"]), STEPS, st.lists(PATHS, max_size=1)
)
OTHERS = st.one_of(
    st.just({}),
    st.lists(PATHS, min_size=1, max_size=2).map(lambda paths: receipts_file(paths, PLAIN)),
    st.builds(at, st.sampled_from([".skillpm/merge", ".skillpm/lock", ".skillpm/receipts.json", ".agents"]), LINKS),
    st.builds(at, st.just(".skillpm/merge/a-{pin}"), FOLDERS | LINKS),
)


@pytest.mark.parametrize("count", [25, pytest.param(250, marks=pytest.mark.slow)])
def test_planted_records_and_links_change_nothing_beyond_the_scopes_own_files(me, count):
    outside = write(me.root / "outside", skill("x", "kept"))
    write(me.root / "etc/skillpm", {"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'})
    me.git("init", "-q", "--template=")
    me.write(
        skill("a", "src/a") | at(".claude/skills/mine", MINE) | {"way-out": Link("../outside"), ".git/hooks/x": ""}
    )
    me("install ./src/a -a claude-code")
    merge = f"a-{me.pins['a']['hash'][-8:]}"
    me.write({f".skillpm/merge/{merge}.lock": me.snapshot()["skillpm.lock"].replace(b"skills.a", b"skills.merge")})
    clean = shutil.copytree(me.project, me.root / "clean", symlinks=True)

    def beyond():
        return [read(place, ()) for place in (outside, me.project / ".git", me.project / "src", me.copy("mine"))]

    @settings(max_examples=count)
    @given(RECORDS, OTHERS, st.sampled_from(["sync", "sync --hook", "undo", "patch a --resolved"]))
    def attack(planted, more, line):
        shutil.rmtree(me.project)
        shutil.copytree(clean, me.project, symlinks=True)
        for path, data in (more | planted).items():
            path = path.replace("a-{pin}", merge)
            if isinstance(data, Link) and (me.project / path).exists():
                me.write({path: None})
            me.write({path: data})
        before, names = beyond(), set(os.listdir(me.project))
        me(line, None)
        assert beyond() == before
        assert set(os.listdir(me.project)) - names <= {".agents", "skillpm-patches"}
        assert b"PLANTED" not in me.snapshot().get("skillpm.lock", b"")
        assert b"PLANTED" not in me.snapshot().get("skillpm-patches/.gitattributes", b"")
        if line != "undo":
            for copy in me.project.glob(".*/skills/*"):
                assert copy.resolve().is_relative_to(me.project) and not (copy / ".git").exists()
        assert not any(b"FORBIDDEN" in file.read_bytes() for file in me.project.glob(".*/skills/*/SKILL.md"))

    attack()


THROUGH_A_LINK = [
    (".claude/skills/x", Link("../../../outside"), True, True),
    (".claude/skills/x/x", PLAIN, True, False),
]


@pytest.mark.parametrize(
    ("file", "line"), [("journal.json", "sync"), ("journal-undo.json", "sync"), ("record.json", "undo")]
)
@pytest.mark.parametrize("steps", [THROUGH_A_LINK, [("src/x", PLAIN, True, False)]])
def test_a_step_through_a_link_or_outside_an_agents_folder_is_refused(me, file, line, steps):
    outside = write(me.root / "outside", {"kept": ""})
    me.write({"skillpm.toml": ""} | record(file, steps))
    assert me(f"{line} --json", 2).json["problems"][0]["kind"] == "refused"
    assert list(read(outside)) == ["kept"] and list(me.snapshot()) == ["skillpm.toml"]


@pytest.mark.parametrize(
    ("planted", "line"),
    [
        (record("journal.json", [(".claude/skills/x", PLAIN, True, False)]), "sync"),
        (record("record.json", [(".claude/skills/x", PLAIN, True, False)]), "undo"),
        (receipts_file([".claude/skills/mine"], MINE), "sync"),
    ],
)
def test_a_record_that_git_tracks_is_never_taken(me, planted, line):
    me.write({"skillpm.toml": ""} | planted)
    me.commit()
    write(me.copy("mine"), MINE)
    [problem] = me(f"{line} --json", 2).json["problems"]
    assert problem["kind"] == "refused" and problem["hint"].startswith("`git rm -rfq .skillpm`")
    me.git("rm", "-rfq", ".skillpm")
    me("sync")
    assert me.installed() == ["mine"]


def test_an_interrupted_change_is_finished_without_what_a_policy_has_since_forbidden(me):
    steps = [(".claude/skills/x", HOOKED, True, False), (".claude/skills/y", skill("y", ""), True, False)]
    me.write({"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'} | record("journal.json", steps))
    assert ".claude/skills/x was left as it is: x has hooks" in me("sync").err
    assert me.installed() == ["y"] and not me.is_pending()


def test_undo_is_refused_as_install_is(me):
    me.write(skill("bad", "bad", extra="hooks: {Stop: x}\n"))
    me("install ./bad")
    me("remove bad")
    write(me.config, {"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'})
    before = me.snapshot()
    assert (
        me("undo --json", 1).json["problems"][0]["message"]
        == me("install ./bad --json", 1).json["problems"][0]["message"]
    )
    assert me.snapshot() == before


def test_honest_records_work_in_a_moved_project_under_another_home(me, machine):
    theirs = write(me.root / "elsewhere", {"SKILL.md": skill_md("a", "mine")})
    me.write(skill("a", "a") | {".claude/skills/a": Link(theirs)})
    me("install ./a --force --dir bots -a claude-code")
    me.edit("skillpm.toml", 'dirs = ["bots"]', "dirs = []")
    me("sync")
    mate = machine()
    mate.project = me.project.rename(mate.root / "moved")
    mate("undo")
    assert mate.installed("bots") == ["a"]
    mate.edit("skillpm.toml", "dirs = []", 'dirs = ["bots"]')
    mate("undo")
    assert mate.copy("a").resolve() == theirs and not mate.installed("bots")
