"""docs/guide.md, from top to bottom."""

import json
import shutil

import pytest

from tests.stories.examples import example
from tests.support.builders import skill, write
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


def test_a_new_machine_gets_the_old_ones_skills(me, machine):
    me("install -g acme/skills -s pdf")
    write(me.home, {".claude/skills/pdf/mine.md": "a patch", "dotfiles/README": ""})
    me("patch -g pdf")
    write(me.home, skill("tides", ".claude/skills/tides"))
    follow(me, PAGE, "Bring in the skills that you have")
    follow(me, PAGE, "Set up a new machine")
    me("verify -g")
    new = machine()
    shutil.copytree(me.home / "dotfiles", new.home / "dotfiles")
    follow(new, PAGE, "Restore your skills")
    new("sync -g --locked")
    assert (new.home / ".claude/skills/pdf/mine.md").read_text() == "a patch"
    for each in (me, new):
        assert (each.home / ".claude/skills/tides").resolve() == each.home / "dotfiles/skillpm/skills/tides"


def test_another_installers_skill_is_imported(me):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}
    lock = json.dumps({"version": 1, "skills": {"pdf": entry}})
    me.write(forms("pdf", ".agents/skills") | {"skills-lock.json": lock})
    follow(me, PAGE, "Move in from another installer")
    assert me.manifest["skills"] == {"pdf": "acme/skills"}
