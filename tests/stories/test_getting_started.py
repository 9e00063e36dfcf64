"""docs/guide.md, from top to bottom."""

import json

import pytest

from tests.stories.examples import example
from tests.support.builders import read
from tests.support.guide import follow

PAGE = "guide.md"
STEPS = "Read the form first.\nFill in each field.\nCheck every date.\nSave it as a new file.\n"


def forms(name, at="skills"):
    return {f"{at}/{name}/SKILL.md": f"---\nname: {name}\ndescription: Fill in PDF forms.\n---\n{STEPS}"}


@pytest.fixture(autouse=True)
def repo(server):
    return server.repo("acme/skills", forms("pdf") | example("letters", "sheets", "slides", "triage"))


def test_a_skill_is_read_and_tried_without_an_install(me):
    follow(me, PAGE, "Read a skill before you install it")
    follow(me, PAGE, "Try a skill once")
    assert me.snapshot() == {}


def test_skills_are_installed_updated_and_removed(me, repo):
    follow(me, PAGE, "Install skills")
    me.commit()
    follow(me, PAGE, "Add a skill for yourself in a team's project")
    follow(me, PAGE, "Switch a skill off")
    me("sync --locked")
    assert me.installed() == ["letters", "pdf", "sheets", "triage"]
    follow(me, PAGE, "See what you have")

    repo.commit(example("letters", body="Read it twice.\n"))
    follow(me, PAGE, "Update skills")
    assert me.body("letters") == "Read it twice.\n"

    me.edit(".claude/skills/pdf/SKILL.md", "every date", "every sum")
    me("patch pdf")
    repo.commit({"skills/pdf": None} | forms("forms"))
    follow(me, PAGE, "Follow a skill that was renamed")

    follow(me, PAGE, "Give a skill to only some agents")
    assert me.installed(".agents/skills") == ["letters", "pdf", "triage"]

    follow(me, PAGE, "Remove skills")
    assert me.installed() == ["letters", "pdf", "triage"]
    assert "every sum" in me.body("pdf")
    me("verify")


def test_a_new_machine_gets_the_old_ones_skills(me, machine, server):
    me("install -g acme/skills -s pdf")
    server.repo("acme/dotfiles", {name: read(me.config)[name] for name in ("skillpm.toml", "skillpm.lock")})
    new = machine()
    follow(new, PAGE, "Set up a new machine")
    new("verify -g")


def test_another_installers_skill_is_imported(me):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}
    lock = json.dumps({"version": 1, "skills": {"pdf": entry}})
    me.write(forms("pdf", ".agents/skills") | {"skills-lock.json": lock})
    follow(me, PAGE, "Move in from another installer")
    assert me.manifest["skills"] == {"pdf": "acme/skills"}
