"""Skills that share a name, and frontmatter that YAML reads otherwise than a person does."""

import shlex

import pytest

from skillpm.content.discover import Finder
from skillpm.content.frontmatter import rename
from skillpm.sources.folder import FolderTree
from tests.support.builders import skill, write
from tests.support.machine import words_of
from tests.support.needs import WINDOWS

NAMESAKES = skill("one", "src/g1/one") | skill("one", "src/g2/two $x", body="other\n") | skill("one", "src/g3/same")


def test_different_skills_of_one_name_are_both_offered(tmp_path):
    write(tmp_path, NAMESAKES | skill("one", "src/.claude/skills/one", body="a mirror\n"))
    offered = Finder(FolderTree(tmp_path / "src", "src")).offered()
    assert sorted(skill.path for skill in offered) == ["g1/one", "g2/two $x"]


def test_taking_every_skill_says_which_was_left_and_how_to_get_it(me):
    me.write(NAMESAKES)
    [warning] = me("install ./src -s '*' --json").json["warnings"]
    assert warning.startswith("skipped: g2/two $x in ./src is also called one, but differs from g1/one;")
    me("install ./src " + warning.partition("install it with ")[2])
    assert me.installed() == ["one", "two-x"]
    assert me.body("two-x") == "other\n"


@pytest.mark.parametrize("folder", ["$(echo x)", "-rf", "a b", "a's"])
def test_the_hint_that_chooses_by_path_runs_as_printed(me, folder):
    me.write(skill("t", f"src/{folder}", body="first\n") | skill("t", "src/z"))
    [problem] = me("install ./src -s t --json", 1).json["problems"]
    assert problem["kind"] == "choice"
    option = problem["hint"].partition("as in ")[2]
    assert words_of(option) == ["-s", f"./{folder}"]
    assert WINDOWS or option == shlex.join(words_of(option))
    me(f"install ./src {option}")
    assert me.body("t") == "first\n"


@pytest.mark.parametrize("stray", ["\x1b[31mdescription: x\x1b[0m", "(pasted)", "\xa0\xa0more", "- item"])
def test_a_stray_line_is_no_part_of_the_name(me, stray):
    me.write({"src/SKILL.md": f"---\nname: 'tides'\n{stray}\ndescription: x\n---\nBody\n"})
    assert "invalid YAML" in me("install ./src").err
    assert me.installed() == ["tides"]


def test_an_alias_leaves_a_stray_line_as_it_is():
    assert rename(b"---\nname: a\n\x1b[31mx\n---\n", "b") == b"---\nname: b\n\x1b[31mx\n---\n"


def test_a_pin_whose_name_took_in_a_stray_line_still_restores(me, machine, server):
    server.repo("acme/odd", {"a/SKILL.md": "---\nname: a\n\x1b[31mx\ndescription: x\n---\nBody\n"})
    me("install acme/odd")
    me.edit("skillpm.toml", "\na = ", "\na-31mx = ")
    me.edit("skillpm.lock", "[skills.a]", "[skills.a-31mx]")
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.installed() == ["a-31mx"]


def faults(me, description):
    me.write({"a/SKILL.md": f"---\nname: a\ndescription: {description}\n---\nBody\n"})
    return [(row["rule"], row["line"], row["message"]) for row in me("validate a --json", None).json["findings"]]


@pytest.mark.parametrize(
    ("description", "misreading"),
    [
        ("Fixes issue #12 first", "'#12 first' for a comment, and drops it"),
        ("Posts to\n  #general", "'#general' for a comment, and drops it"),
        ("!important Read this", "'!important' for an anchor or a tag, and drops it"),
        ("&more things", "'&more' for an anchor or a tag, and drops it"),
        ('"Cleans C:\\temp"', "\\t for an invisible character"),
        ("null", "null for a number, a truth value or nothing, not for text"),
    ],
)
def test_validate_says_how_yaml_misreads_a_description(me, description, misreading):
    assert faults(me, description) == [("yaml-misread", 3, f"in description, YAML takes {misreading}")]


def test_a_key_given_twice_is_reported_at_the_second(me):
    assert faults(me, "One\ndescription: Two") == [("yaml", 4, "has invalid YAML (the key description is there twice)")]


@pytest.mark.parametrize(
    "description", ["Writes C# & F#", "'Issue #12'", '"C:\\\\temp" # why', ">-\n  Issue #12", "Text\n# A comment"]
)
def test_a_description_that_reads_as_written_is_no_finding(me, description):
    assert faults(me, description) == []
