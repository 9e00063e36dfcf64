"""Which skills `validate` checks in a repository."""

from tests.support.builders import skill


def findings(me, code):
    return [(row["rule"], row["file"]) for row in me("validate . --json", code).json["findings"]]


def test_every_skill_that_install_offers_is_checked_below_a_root_skill(me):
    me.write(skill("top", "") | skill("a", "a", body="") | skill("b", "group/b", body="") | skill("c", "tests/c", ""))
    offered = [row["path"] for row in me("install . --list --json").json["skills"]]
    assert offered == ["a", "group/b", "."]
    assert findings(me, 1) == [
        ("upload-refuses", "SKILL.md"),
        ("empty-body", "a/SKILL.md"),
        ("empty-body", "group/b/SKILL.md"),
    ]


def test_a_root_skill_need_not_have_the_name_of_its_clone(me):
    me.write(skill("top", ""))
    assert findings(me, 1) == [("name-folder", "SKILL.md")]
    me.commit()
    assert findings(me, 0) == []
