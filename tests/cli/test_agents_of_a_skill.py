"""`agents =`, `--only`, `remove -a`, and the notice when `-a` reaches further."""

import pytest

from tests.support.builders import skill, write

SHARED = ".agents/skills"


def test_only_sets_the_agents_of_those_entries_alone(me, machine, upstream):
    me("install acme/skills -s pdf")
    result = me("install acme/skills -s notes --only claude-code")
    assert result.out.splitlines()[0].endswith("(only claude-code)")
    assert result.err == ""
    assert me.manifest["skills"] == {
        "pdf": "acme/skills",
        "notes": {"source": "acme/skills", "agents": ["claude-code"]},
    }
    assert me.manifest["agents"] == ["universal", "claude-code"]
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    mate("verify")
    assert (mate.installed(), mate.installed(SHARED)) == (["notes", "pdf"], ["pdf"])


def test_an_agent_that_the_scope_lacks_gets_that_skill_and_no_other(me, upstream):
    me("install acme/skills -s pdf -a claude-code --dir bots")
    me("install acme/skills -s notes --only roo")
    assert (me.installed(), me.installed(".roo/skills"), me.installed("bots")) == (["pdf"], ["notes"], ["pdf"])
    me.commit()
    assert me.git("ls-files").split() == ["skillpm.lock", "skillpm.toml"]


def test_installing_again_keeps_the_agents_until_a_star_gives_them_back(me, upstream):
    me("install acme/skills -s pdf")
    first = me.snapshot()
    me("install acme/skills -s pdf --only claude-code")
    me("install acme/skills -s pdf")
    assert not me.installed(SHARED)
    me("install acme/skills -s pdf --only '*'")
    assert me.snapshot() == first


def test_an_edit_to_the_key_moves_no_pin_and_is_drift_until_synced(me, server, upstream):
    me("install acme/skills -s pdf")
    commit = upstream.head
    upstream.commit(skill("pdf", body="two\n"))
    me.edit("skillpm.toml", '"acme/skills"', '{ source = "acme/skills", agents = ["codex"] }')
    server.reset()
    me("sync --locked", 1)
    me("verify", 1)
    me("sync")
    assert (me.installed(), me.installed(SHARED), me.pins["pdf"]["commit"]) == ([], ["pdf"], commit)
    assert not server.seen


@pytest.mark.parametrize(
    ("value", "message"), [("[]", "agents is empty"), ('["clade-code"]', "did you mean claude-code")]
)
def test_a_mistyped_key(me, value, message):
    me.write({"skillpm.toml": f'[skills]\npdf = {{ source = "acme/skills", agents = {value} }}'})
    assert message in me("sync", 2).err


def test_another_agent_that_reads_the_folder_is_named(me, upstream):
    me("install acme/skills -s notes -a codex cursor")
    assert (
        ".agents/skills is also read by Cursor, which will see pdf too"
        in me("install acme/skills -s pdf --only codex").err
    )


def test_a_set_and_an_inherited_lock_take_agents_too(me, machine, upstream):
    me("install acme/skills --all --only claude-code")
    upstream.commit(skill("later"))
    me("update")
    assert (me.installed(), me.installed(SHARED)) == (["later", "notes", "pdf"], [])
    other = machine()
    other(f"install --from {me.project}")
    assert (other.installed(), other.installed(SHARED)) == (me.installed(), [])
    other(f"install --from {me.project} --only codex")
    assert (other.installed(), other.installed(SHARED)) == ([], me.installed())
    other("verify")


def test_a_bundle_keeps_them(me, machine, upstream):
    me("install acme/skills -s pdf --only claude-code")
    other = machine()
    me(f"export {other.root}/b.zip")
    other("install --from ../b.zip --offline")
    assert other.snapshot() == me.snapshot()


@pytest.mark.parametrize("line", ["-s pdf notes", "--all"])
def test_remove_narrows_a_skill_and_takes_it_out_with_its_last_agent(me, upstream, line):
    me(f"install acme/skills {line} -a claude-code codex")
    commit = upstream.head
    upstream.commit(skill("pdf", body="two\n"))
    before = me.snapshot()
    me("remove pdf -a codex")
    assert (me.installed(), me.installed(SHARED), me.pins["pdf"]["commit"]) == (["notes", "pdf"], ["notes"], commit)
    me("verify")
    me("remove pdf -a claude-code")
    assert list(me.pins) == me.installed() == ["notes"]
    me("undo")
    me("undo")
    assert me.snapshot() == before


def test_narrowing_loses_no_edit(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {"mine.md": ""})
    before = me.snapshot()
    assert me("remove pdf -a claude-code --json", 1).json["problems"][0]["kind"] == "edited"
    assert me.snapshot() == before


def test_narrowing_by_an_agent_that_only_shares_a_folder_names_the_one_to_give(me, upstream):
    me("install acme/skills -s pdf")
    assert "`skillpm remove pdf -a universal` takes it out" in me("remove pdf -a codex", 2).err


def test_adding_an_agent_says_when_it_spreads_other_skills_and_a_terminal_asks(me, upstream):
    me("install acme/skills -s pdf -a claude-code")
    me.at_terminal("install acme/skills -s notes -a codex", ("Go on?", "n\n"), code=1)
    assert not me.installed(SHARED)
    told = me("install acme/skills -s notes -a codex").err
    assert "-a also gives Codex your 1 other skill (pdf); --only codex would install only" in told
    assert me.installed(SHARED) == ["notes", "pdf"]
    assert "--only" not in me("install acme/skills -s notes -a cursor").err + me("install -a roo").err
