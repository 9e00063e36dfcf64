import pytest

from tests.support.builders import read, skill, skill_md


def offered(me, files):
    me.write({f"src/{path}": data for path, data in files.items()})
    return {one["name"]: one["path"] for one in me("install ./src --list --json").json["skills"]}


def test_test_data_and_inner_skills_are_hidden(me):
    files = skill("a", ".hidden/x/a") | skill("b", "tests/b") | skill("test") | skill("c", "skills/test/examples/c")
    assert offered(me, files) == {"a": ".hidden/x/a", "test": "skills/test"}
    me("install ./src -s tests/b")
    assert me.installed() == ["b"]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("skills/.curated/a", "plugins/a"),
        ("plugins/x/a", ".agents/skills/a"),
        (".agents/skills/a", ".claude/skills/a"),
        (".claude/skills/a", ".cursor/skills/a"),
        (".cursor/skills/a", "docs/a"),
        ("plugins/x/a", "plugins/docs/a"),
        ("skills/a", "skills/other"),
    ],
)
def test_ranking(me, better, worse):
    assert offered(me, skill("a", better) | skill("a", worse, body="other")) == {"a": better}


def test_identical_copies_collapse_and_different_ones_need_a_path(me):
    offered(me, skill("a", "x/a") | skill("a", "y/a") | skill("b", "x/b") | skill("b", "y/b", body="other\n"))
    assert "x/b, y/b" in me("install ./src -s b", 1).err
    assert "skipped" in me("install ./src -s '*'").err
    assert me.installed() == ["a"]
    me("install ./src -s y/b")
    assert me.manifest["skills"]["b"] == {"source": "./src", "path": "y/b"}


def test_root_skill_and_inner_skill_can_both_be_chosen(me, server):
    server.repo("acme/both", skill("top", "", files={"scripts/run.py": "x"}) | skill("a"))
    me("install acme/both -s top a")
    assert "scripts/run.py" in read(me.copy("top"))
    assert list(read(me.copy("a"))) == ["SKILL.md"]


def test_missing_name_is_the_folders_and_wrong_case_is_reported(me):
    me.write({"src/Plain One/SKILL.md": "---\ndescription: x\n---\n", "src/loud/SKILL.MD": skill_md("loud")})
    assert "loud/SKILL.MD" in me("install ./src").err
    assert me.installed() == ["plain-one"]
    assert "SKILL.MD" in me("install ./src/loud", 2).err


def test_repository_without_skills(me, server):
    server.repo("acme/empty", {"README.md": "x"})
    assert "acme/empty has no skill" in me("install acme/empty", 2).err


def test_a_folders_gitignore_and_litter_are_left_out(me):
    files = {".gitignore": "*.log\nbuild/\n!\n", "a.log": "", "build/x": "", "d/.gitignore": "!k.log", "d/k.log": ""}
    me.write(skill("a", "src", files=files | {"__pycache__/x.pyc": "", "Icon\r": ""}))
    me("install ./src")
    assert sorted(read(me.copy("a"))) == [".gitignore", "SKILL.md", "d/.gitignore", "d/k.log"]
