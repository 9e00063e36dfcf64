"""A skill that its source has renamed is recognised, and the hint follows it."""

import pytest

from tests.support.builders import skill
from tests.support.needs import needs

STEPS = "".join(f"Step {number} is to fold page {number}.\n" for number in range(12))
RENAMED = {"skills/pdf": None} | skill("paper", body=STEPS + "And one more.\n", files={"a.md": "a"})


@pytest.fixture
def source(server):
    return server.repo("acme/skills", skill("pdf", body=STEPS, files={"a.md": "a"}) | skill("notes"))


def patch(me):
    me.edit(".claude/skills/pdf/SKILL.md", "fold page 0", "tear page 0")
    me("patch pdf")


def follow_hint(me, result, **options):
    [hint] = [line for line in result.err.splitlines() if "switches to it" in line]
    me(hint.split("`")[1].removeprefix("skillpm "), **options)
    assert me.body("pdf") == STEPS.replace("fold page 0", "tear page 0") + "And one more.\n"
    assert "paper" not in me.installed()
    me("verify")
    me("outdated")


@pytest.mark.parametrize("command", ["update", "outdated"])
@pytest.mark.parametrize(
    "install",
    [
        "acme/skills -s pdf",
        "acme/skills -s ./skills/pdf --ref main",
        "https://github.com/acme/skills/tree/main/skills/pdf",
        "acme/skills --all",
        "acme/skills -s pdf --personal",
    ],
)
def test_the_hint_follows_a_renamed_skill_and_keeps_the_patch(me, source, command, install):
    me(f"install {install}")
    patch(me)
    source.commit(RENAMED)
    result = me(command, code=None)
    assert result.code
    assert "pdf was renamed to paper in acme/skills" in result.err
    follow_hint(me, result)


@needs("git")
def test_the_hint_for_a_folder_runs_where_it_was_printed(me):
    me.write(skill("pdf", body=STEPS) | skill("notes") | {"docs/x": ""})
    me("install ./skills -s pdf")
    patch(me)
    me.write(RENAMED)
    follow_hint(me, me("update", code=None, cwd=me.project / "docs"), cwd=me.project / "docs")


def test_a_set_follows_by_itself_where_there_is_no_patch(me, source):
    me("install acme/skills --all")
    source.commit(RENAMED)
    assert "pdf was renamed to paper in acme/skills, so the set now has it under that name" in me("update").err
    assert me.installed() == ["notes", "paper"]


@pytest.mark.parametrize("how", ["--all", "--all --personal"])
@pytest.mark.parametrize("command", ["update", "install acme/skills {how}"])
def test_a_disabled_skill_of_a_set_stays_disabled_under_its_new_name(me, source, how, command):
    me(f"install acme/skills {how}")
    me("disable pdf")
    source.commit(RENAMED)
    told = me(command.format(how=how)).err
    assert "paper stays disabled, as it was under the name pdf; `skillpm enable paper` gives you a copy" in told
    me("sync --locked")
    assert me.installed() == ["notes"]
    me("enable paper")
    assert me.installed() == ["notes", "paper"]


def test_it_stays_disabled_for_a_teammate_who_pulls_the_rename_and_on_an_older_branch(me, machine, source):
    me("install acme/skills --all")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    mate("disable pdf")
    source.commit(RENAMED | skill("fresh", body="Something else altogether.\n"))
    me("update")
    me.commit()
    mate.git("pull", "-q")
    mate("sync --locked")
    assert mate.installed() == ["fresh", "notes"]
    assert not mate.git("status", "--porcelain")
    mate.git("checkout", "-q", "HEAD~1")
    mate("sync --locked")
    assert mate.installed() == ["notes"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, skill("paper", body="Something else altogether.\n")),
        (skill("paper", body=STEPS), {}),
        ({}, skill("paper", body=STEPS) | skill("sheet", body=STEPS)),
    ],
    ids=["unlike", "there before", "two alike"],
)
def test_no_rename_is_made_up(me, source, before, after):
    source.commit(before)
    me("install acme/skills -s pdf")
    source.commit({"skills/pdf": None} | after)
    assert "pdf is no longer in acme/skills" in me("update", code=None).err


def test_a_skill_that_is_still_there_is_not_replaced_by_an_alias(me, source):
    me("install acme/skills -s pdf")
    assert me("install acme/skills -s notes --as pdf --json", code=1).json["problems"][0]["kind"] == "collision"
