"""`remove` with patterns, sources, --all and the picker; and the commands of other package managers."""

import pytest

from tests.support.builders import skill


@pytest.fixture
def full(me, upstream, server, market):
    """Two skills, a set of three and a plugin."""
    server.repo("acme/gws", skill("gws-mail") | skill("gws-docs") | skill("recipe"))
    me("install acme/skills -s pdf notes")
    me("install acme/gws --all --as office")
    me("install acme/market --plugin kit -y")


def left(me):
    me("verify")
    return me.installed(".agents/skills")


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("'gws-*' pdf", ["notes", "one", "recipe", "two"]),
        ("acme/skills", ["gws-docs", "gws-mail", "one", "recipe", "two"]),
        ("https://github.com/acme/gws.git", ["notes", "one", "pdf", "two"]),
        ("acme/market acme/gws acme/skills@pdf", ["notes"]),
        ("https://github.com/acme/gws/tree/main/skills/recipe", ["gws-docs", "gws-mail", "notes", "one", "pdf", "two"]),
        ("'tw?' office gws-mail", ["notes", "one", "pdf"]),
        ("kit kit:one office", ["notes", "pdf"]),
        ("--all", []),
    ],
)
def test_what_is_meant_goes_and_one_undo_brings_it_back(me, full, line, stays):
    before = me.snapshot()
    me(f"remove {line}")
    assert left(me) == stays
    me("sync")
    assert left(me) == stays
    me("undo")
    assert me.snapshot() == before


def test_all_leaves_no_entry_even_of_a_set_with_a_skills_name(me, upstream):
    upstream.commit(skill("pdf", extra="metadata:\n  requires-skills: notes\n"))
    me("install acme/skills --all --as pdf")
    assert me("remove --all").err == ""
    assert not me.manifest.get("sets")


def test_a_source_takes_the_skills_that_were_only_needed_with_no_warning(me, upstream):
    upstream.commit(skill("pdf", extra="metadata:\n  requires-skills: notes\n"))
    me("install acme/skills -s pdf")
    assert me("remove acme/skills").err == ""
    assert left(me) == []


@pytest.mark.parametrize("word", ["'zz*'", "acme/other", "./nowhere"])
def test_a_word_that_matches_nothing_stops_the_whole_command(me, full, word):
    before = me.snapshot()
    assert me(f"remove pdf {word} --json", code=2).json["problems"][0]["kind"] == "not-found"
    assert me.snapshot() == before


def test_a_folder_is_named_from_the_current_one_and_may_be_gone(me):
    me.write(skill("a") | skill("b") | {"docs/x": ""})
    me("install ./skills -s a b")
    me.write({"skills": None})
    me("remove ../skills", cwd=me.project / "docs")
    assert me.installed() == []


def test_all_with_an_agent_takes_everything_from_that_agent_alone(me, full):
    me("remove --all -a claude-code")
    assert (me.installed(), len(left(me))) == ([], 7)
    assert sorted(me.manifest["skills"]) == ["notes", "pdf"]


def test_a_pattern_leaves_personal_skills_unless_it_matches_no_others(me, upstream):
    me("install acme/skills -s pdf")
    me("install acme/skills -s notes --personal")
    result = me("remove --all")
    assert "personal skills stay (notes); `skillpm remove --personal notes` takes them out" in result.err
    assert left(me) == ["notes"]
    me("remove 'n*'")
    assert left(me) == []


def test_installing_a_name_that_is_still_disabled_says_how_to_get_its_copy(me, upstream):
    me("install acme/skills -s pdf")
    me("disable pdf")
    me("remove pdf")
    assert (
        "you have disabled pdf, so you get no copy until `skillpm enable pdf`" in me("install acme/skills -s pdf").err
    )
    me("enable pdf")
    assert me.installed() == ["pdf"]


def test_with_no_names_a_terminal_picks_and_anything_else_is_told(me, full):
    assert "a pattern, a source or --all" in me("remove", code=2).err
    me.at_terminal("remove", ("enter to confirm", "office \r"))
    assert left(me) == ["notes", "one", "pdf", "two"]


@pytest.mark.parametrize(
    ("habit", "command"),
    [
        ("uninstall -y pdf --dry-run", "remove pdf --dry-run"),
        ("rm --skill pdf --dry-run", "remove pdf --dry-run"),
        ("upgrade --dry-run", "update --dry-run"),
        ("find pdf", "search pdf"),
        ("info pdf", "show pdf"),
        ("check", "outdated"),
    ],
)
def test_another_package_managers_word_does_what_it_does_there(me, upstream, habit, command):
    me("install acme/skills -s pdf")
    upstream.commit(skill("pdf", body="two\n"))
    assert me(habit, code=None) == me(command, code=None)
    assert f"│ {habit.split()[0]} " not in me("--help").out
