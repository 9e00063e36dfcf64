"""Loops of links, huge trees and names that are not UTF-8, in the places that skillpm looks at."""

import json
import sys

import pytest

from skillpm.agents.survey import MAX_SUBFOLDERS, Survey
from skillpm.agents.table import ANY_DEPTH
from tests.support.builders import Link, skill

SKILLS = ".agents/skills"
NOT_UTF8 = "caf\udce9"

needs_any_name = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")


def audited(me, code=0):
    return [row["name"] for row in me("audit --json", code).json["skills"]]


def test_links_to_the_skills_folder_itself_are_followed_once(me):
    me.write(skill("a", f"{SKILLS}/group/a") | {f"{SKILLS}/l{number}": Link(".") for number in range(60)})
    assert audited(me) == ["a"]


def test_folders_that_all_link_to_each_other_are_each_searched_once(me):
    me.write({f"{SKILLS}/g{source}/l{target}": Link(f"../g{target}") for source in range(30) for target in range(30)})
    me.write(skill("a", f"{SKILLS}/g29/a"))
    assert audited(me) == ["a"]


def test_a_folder_first_met_at_the_depth_limit_is_still_searched_by_a_shorter_way(me):
    steps = ANY_DEPTH - 2
    me.write({f"{SKILLS}/{'a/' * steps}link": Link(f"{'../' * steps}z")} | skill("near", f"{SKILLS}/z/group/near"))
    me.write(skill("too-deep", f"{SKILLS}/{'b/' * ANY_DEPTH}too-deep"))
    assert audited(me) == ["near"]


def test_links_to_one_skill_share_one_reading_of_it(me):
    me.write(skill("a", "a") | {f"{SKILLS}/{name}": Link("../../a") for name in ("x", "y")})
    first, second = Survey(None).scan(me.project / SKILLS, "project")
    assert (first.path.name, second.path.name) == ("x", "y")
    assert first.content is second.content


def test_a_link_into_a_huge_tree_is_reported_as_not_checked(me):
    for number in range(MAX_SUBFOLDERS):
        (me.project / f"tree/{number}").mkdir(parents=True)
    me.write(skill("a", f"{SKILLS}/a") | {f"{SKILLS}/link": Link("../../tree")})
    result = me("audit --json", 2).json
    assert [row["name"] for row in result["skills"]] == ["a"]
    assert [(row["kind"], row["message"]) for row in result["problems"]] == [
        ("failed", f"could not look in all of {SKILLS}: it has over 5,000 folders that are not skills")
    ]


def test_a_skills_folder_behind_an_endless_chain_of_links_is_an_error(me):
    me.write({f".agents/l{number}": Link(f"l{number + 1}") for number in range(3000)} | {SKILLS: Link("l0")})
    me.write(skill("a"))
    result = me("install ./skills/a --json", None)
    # Newer Pythons can follow it.
    assert result.code == 0 or result.json["problems"][0]["kind"] == "filesystem"


@needs_any_name
@pytest.mark.parametrize("command", ["list", "list --json", "audit", "audit --json", "sync"])
def test_a_persons_skill_whose_folder_is_not_utf8_stops_nothing(me, command):
    me.write(skill("a") | skill("odd", f"{SKILLS}/{NOT_UTF8}"))
    me("install ./skills/a -a codex")
    assert me.spawn(command).code == 0


def test_half_a_surrogate_pair_in_a_description_does_not_stop_the_catalogue(me):
    me.write({"skills/a/SKILL.md": '---\nname: a\ndescription: "Half \\ud800 a pair"\n---\nBody.\n'})
    me("index build ./skills -o site")
    assert " a pair</p>" in (me.project / "site/index.html").read_text("utf-8")


@needs_any_name
def test_a_source_whose_path_is_not_utf8_cannot_enter_the_manifest(me):
    me.write(skill("a", f"{NOT_UTF8}/a"))
    assert me("install -g ./a --json", 2, cwd=me.project / NOT_UTF8).json["problems"][0]["kind"] == "invalid"
    assert not (me.config / "skillpm.toml").exists()


@pytest.mark.parametrize("source", ["a\0b", "a\ud800b"])
def test_another_tools_lock_with_an_impossible_path_is_named_as_unreadable(me, source):
    me.write({"skills-lock.json": json.dumps({"skills": {"a": {"sourceType": "local", "source": source}}})})
    assert "skills-lock.json could not be read: the entry a is malformed" in me("import", 2).text
