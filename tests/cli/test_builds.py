"""A source that ships one skill built for each agent."""

import re
import shutil

import pytest

from tests.support.builders import skill, write

CLAUDE, SHARED = ".claude/skills", ".agents/skills"
LINES = "".join(f"line {number}\n" for number in range(9))


def build(folder, text, **more):
    return skill("x", f"{folder}/x", body=f"{text}\n{LINES}", **more)


def first_lines(me, *folders, name="x"):
    return [(me.copy(name, folder) / "SKILL.md").read_text().splitlines()[4] for folder in folders or (CLAUDE, SHARED)]


@pytest.fixture
def upstream(server):
    return server.repo("acme/built", build(CLAUDE, "claude") | build(SHARED, "agents") | build(".roo/skills", "roo"))


@pytest.mark.parametrize("line", ["-s x", "--all"])
def test_each_folder_gets_its_own_and_a_teammate_the_same(me, machine, upstream, line):
    result = me(f"install acme/built {line} -a claude-code codex augment --dir bots --json")
    assert first_lines(me, CLAUDE, SHARED, ".augment/skills", "bots") == ["claude", "agents", "agents", "agents"]
    assert [(change["name"], len(change["folders"])) for change in result.json["skills"]] == [("x", 4)]
    assert list(me.pins["x"]["builds"]) == ["claude", "roo"]
    me.commit()
    upstream.commit(build(CLAUDE, "later"))
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()
    assert mate("verify").out == "verified 1 skill (4 files in 4 folders)\n"
    mate("remove x")
    assert not mate.pins and not mate.installed()


def test_your_own_folders_get_them_too(me, upstream):
    me("install -g acme/built -a claude-code codex")
    assert first_lines(me, me.home / CLAUDE, me.home / SHARED) == ["claude", "agents"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_second_agent_gets_its_build_of_the_pinned_commit(me, upstream, by_hand):
    me("install acme/built -a claude-code")
    assert first_lines(me, CLAUDE) == ["claude"]
    before = me.snapshot()
    assert me("install acme/built").err == "" and me.snapshot() == before
    upstream.commit(build(SHARED, "later"))
    if by_hand:
        me.edit("skillpm.toml", '"claude-code"', '"claude-code", "codex"')
    me("sync" if by_hand else "install -a codex")
    assert first_lines(me) == ["claude", "agents"]
    me("verify")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (build("skills", "plain"), "plain"),
        ({"x/SKILL.md": build("a", "top")["a/x/SKILL.md"]}, "top"),
        (build("plugin/skills", "plugin") | build(SHARED, "claude") | {".roo": None}, "plugin"),
    ],
)
def test_a_mirror_is_not_a_build(me, upstream, files, expected):
    upstream.commit(files)
    me("install acme/built -s x")
    assert first_lines(me) == [expected, expected]


def test_builds_outrank_a_copy_in_another_plain_folder(me, upstream):
    upstream.commit(build("plugin/skills", "plugin"))
    me("install acme/built -s x -a claude-code codex augment")
    assert first_lines(me, CLAUDE, SHARED, ".augment/skills") == ["claude", "agents", "plugin"]


def test_a_path_or_a_hash_means_that_one_tree(me, machine, upstream):
    me("install acme/built -s .roo/skills/x")
    assert first_lines(me) == ["roo", "roo"]
    other = machine()
    other(f"install acme/built --hash {other('audit acme/built --json').json['skills'][0]['hash']}")
    assert first_lines(other) == ["agents", "agents"]


def test_an_alias_renames_each(me, upstream):
    me("install acme/built --as y")
    assert first_lines(me, name="y") == ["claude", "agents"]
    assert 'name: "y"' in (me.copy("y") / "SKILL.md").read_text()
    me("sync --locked")


def test_a_change_to_one_build_is_an_update_and_a_gain_there_holds_them_all(me, upstream):
    me("install acme/built")
    upstream.commit(build(CLAUDE, "two"))
    assert [change["name"] for change in me("outdated x --json", 1).json["skills"]] == ["x"]
    assert "-claude\n+two\n" in me("diff x").out
    me("update")
    assert first_lines(me) == ["two", "agents"]
    upstream.commit(build(CLAUDE, "three", files={"run.sh": ""}) | build(SHARED, "three"))
    before = me.snapshot()
    [problem] = me("update --json", 1).json["problems"]
    assert (problem["skill"], problem["kind"]) == ("x", "capability") and me.snapshot() == before


def test_when_the_builds_become_one_so_does_the_lock(me, upstream):
    me("install acme/built")
    upstream.commit(build(CLAUDE, "agents") | build(".roo/skills", "agents"))
    me("update")
    assert first_lines(me) == ["agents", "agents"] and "builds" not in me.pins["x"]


def test_a_patch_belongs_to_the_build_that_was_edited(me, machine, upstream):
    me("install acme/built")
    me.edit(f"{CLAUDE}/x/SKILL.md", "line 8", "mine")
    me("patch x")
    assert me.manifest["patches"] == ["x@claude"] and "mine" not in (me.copy("x", SHARED) / "SKILL.md").read_text()
    upstream.commit(build(CLAUDE, "two") | build(SHARED, "two too"))
    me("update")
    assert first_lines(me) == ["two", "two too"] and "mine" in (me.copy("x") / "SKILL.md").read_text()
    other = machine()
    me(f"export {other.root}/b.zip")
    other("install --from ../b.zip --offline")
    heir = machine()
    heir(f"install --from {me.project}")
    for person in (other, heir):
        assert (person.copy("x") / "SKILL.md").read_text() == (me.copy("x") / "SKILL.md").read_text()
        assert first_lines(person) == ["two", "two too"]
        person("verify")
    me("patch x --drop")
    assert "patches" not in me.manifest and "mine" not in (me.copy("x") / "SKILL.md").read_text()


def test_a_conflict_in_a_build_is_resolved_by_the_skills_name(me, upstream):
    me("install acme/built")
    me.edit(f"{CLAUDE}/x/SKILL.md", "claude", "mine")
    me("patch x")
    upstream.commit(build(CLAUDE, "theirs"))
    assert "`skillpm patch x --resolved`" in me("update", 1).err
    [file] = me.project.glob(".skillpm/merge/*/SKILL.md")
    write(file.parent, skill("x", "", body="both\n"))
    me("patch x --resolved")
    assert first_lines(me) == ["both", "agents"]
    me("verify")


def test_approved_must_list_each(me, upstream):
    hashes = [me(f"audit acme/built -s {folder}/x --json").json["skills"][0]["hash"] for folder in (SHARED, CLAUDE)]
    write(me.config, {"skillpm.toml": f"[policy]\napproved = {hashes[:1]}\n"})
    assert hashes[1] in me("install acme/built", 1).err and not me.snapshot()
    write(me.config, {"skillpm.toml": f"[policy]\napproved = {hashes}\n"})
    me("install acme/built")


def test_a_lock_from_before_builds_were_read_stays_as_it_is_until_its_skill_is_installed_again(me, machine, upstream):
    me(f"install acme/built -s {SHARED}/x")
    me.edit("skillpm.toml", f', path = "{SHARED}/x"', "")
    me.commit()
    mate = machine().clone(me)
    for line in ("sync", "sync --locked", "verify", "outdated", "update"):
        mate(line)
    assert mate.snapshot() == me.snapshot()
    mate("install acme/built")
    assert first_lines(mate) == ["claude", "agents"]


@pytest.mark.https
def test_identical_mirrors_cost_no_further_request(me, machine, server, upstream):
    upstream.commit(build(CLAUDE, "agents") | build(".roo/skills", "agents"))
    server.repo("acme/plain", skill("x"))
    me("install acme/plain")
    plain = len(server.seen)
    server.reset()
    machine()("install acme/built -s x")
    assert len(server.seen) == plain


def patched(me, *folders):
    for folder in folders:
        me.edit(f"{folder}/x/SKILL.md", "line 8", f"mine in {folder}")
    me("patch x")


def last_lines(me, *folders):
    return [(me.copy("x", folder) / "SKILL.md").read_text().splitlines()[-1] for folder in folders or (CLAUDE, SHARED)]


def test_a_patch_stays_with_its_build_when_the_other_agent_leaves(me, upstream):
    me("install acme/built -a claude-code codex")
    patched(me, CLAUDE)
    me("remove x -a codex")
    upstream.commit(build(CLAUDE, "two"))
    me("update --strict")
    assert first_lines(me, CLAUDE) == ["two"] and last_lines(me, CLAUDE) == [f"mine in {CLAUDE}"]
    me("verify")


def test_a_patch_stays_with_its_build_when_the_builds_become_one(me, upstream):
    me("install acme/built")
    patched(me, CLAUDE)
    upstream.commit(build(CLAUDE, "agents"))
    me("update --strict")
    assert first_lines(me) == ["agents", "agents"] and last_lines(me) == [f"mine in {CLAUDE}", "line 8"]


@pytest.mark.parametrize(("gone", "key"), [(CLAUDE, "x@claude"), (SHARED, "x")])
def test_a_patched_build_that_leaves_its_source_holds_the_skill(me, upstream, gone, key):
    me("install acme/built")
    patched(me, CLAUDE, SHARED)
    before = me.snapshot()
    upstream.commit({gone: None})
    assert f"`skillpm patch {key} --drop`" in me("update", 1).err and me.snapshot() == before
    me(f"patch {key} --drop")
    me("update")
    me("verify")


def test_the_patch_of_one_build_is_dropped_alone(me, upstream):
    me("install acme/built")
    patched(me, CLAUDE, SHARED)
    me("patch x@claude --drop")
    assert last_lines(me) == ["line 8", f"mine in {SHARED}"]
    me("patch x@roo --drop", 2)


def test_a_lock_that_is_made_again_keeps_each_build_and_says_which_it_patched(me, upstream):
    me("install acme/built")
    patched(me, CLAUDE, SHARED)
    before = me.snapshot()
    me.write({"skillpm.lock": None})
    assert f"its patch is for {SHARED}/x alone" in me("sync").err
    assert me.snapshot() == before


def test_hidden_text_stays_allowed_when_a_build_takes_the_plain_name(me, upstream):
    upstream.commit(build(CLAUDE, "claude\U000e0041"))
    allowance = me("install acme/built", 1).err.split("--allow-hidden ")[1].split()[0]
    me(f"install acme/built --allow-hidden {allowance}")
    me("remove x -a universal")
    upstream.commit(build(SHARED, "two"))
    me("update")
    me("audit")


def test_an_audit_of_the_source_reads_every_build(me, upstream):
    upstream.commit(build(CLAUDE, "claude\U000e0041") | build(".roo/skills", "agents"))
    result = me("audit acme/built --json", 1).json
    assert [found["file"] for found in result["findings"]] == [f"acme/built/{CLAUDE}/x/SKILL.md"]
    assert len(result["skills"]) == 2


@pytest.mark.parametrize("how", ["offline", "clone", "from"])
def test_an_agent_that_gets_anothers_build_is_told_and_the_command_mends_it(me, machine, upstream, how):
    me("install acme/built -a codex")
    # An earlier release pinned only the builds of the agents in use.
    me.write({"skillpm.lock": re.sub(rb"\[skills.x.builds[^#]*", b"", me.snapshot()["skillpm.lock"])})
    if how == "offline":
        shutil.rmtree(me.cache)
        assert f"build for {CLAUDE}" in me("install -a claude-code --offline").err
    elif how == "clone":
        me.edit("skillpm.toml", '"codex"', '"codex", "claude-code"')
        me.commit()
        me = machine().clone(me)
        me("sync --locked")
    else:
        lock, me = me.project, machine()
        assert f"build for {CLAUDE}" in me(f"install --from {lock} -a claude-code codex").err
    assert "`skillpm install acme/built -s x`" in me("doctor", 1).out
    me("install acme/built -s x")
    assert first_lines(me) == ["claude", "agents"]
    me("doctor")


@pytest.mark.parametrize("line", ["-s x", f"-s {SHARED}/x"])
def test_a_mirror_or_a_tree_that_was_asked_for_is_no_wrong_build(me, machine, upstream, line):
    if line == "-s x":
        upstream.commit(build(CLAUDE, "agents"))
    assert me(f"install acme/built {line}").err == ""
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    mate("doctor")
