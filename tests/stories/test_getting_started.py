"""docs/guide.md."""

import json
import os
import shutil

import pytest

from tests.stories.examples import OFFICE, claude_has_office, example
from tests.support.builders import read, skill, write
from tests.support.guide import follow
from tests.support.plugins import catalogue, plugin
from tests.support.records import ago, claude_use, line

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

    follow(me, PAGE, "Give a skill to only some agents")
    assert me.installed(".agents/skills") == ["pdf", "sheets", "triage"]

    follow(me, PAGE, "Remove skills")
    assert me.installed() == ["letters", "pdf", "triage"]
    me("verify")


def test_a_laptops_skills_are_imported_and_restored_on_another(me, machine, server):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}
    lock = json.dumps({"version": 3, "skills": {"pdf": entry}})
    write(me.home, forms("pdf", ".agents/skills") | {".agents/.skill-lock.json": lock})
    write(me.home, skill("tides", ".claude/skills/tides") | {"dotfiles/README": ""})
    plugins = server.repo("acme/plugins", catalogue("office", name="acme") | plugin("office", files=OFFICE))
    claude_has_office(me, plugins)
    follow(me, PAGE, "Bring in the skills that you have")
    write(me.home, {".claude/plugins": None, ".claude/settings.json": None})  # as `claude plugin uninstall` would
    write(me.home, {".agents/skills/pdf/mine.md": "a patch"})
    me("patch -g pdf")
    follow(me, PAGE, "Set up a new machine")
    me("verify -g")

    new = machine()
    shutil.copytree(me.home / "dotfiles", new.home / "dotfiles")
    follow(new, PAGE, "Restore your skills")
    new("sync -g --locked")
    assert (new.home / ".agents/skills/pdf/mine.md").read_text() == "a patch"
    assert (new.home / ".claude/skills/letters/SKILL.md").exists()
    for each in (me, new):
        assert (each.home / ".claude/skills/tides").resolve() == each.home / "dotfiles/skillpm/skills/tides"

    server.repo("acme/dotfiles", read(me.home / "dotfiles"))
    without_clone = machine()
    without_clone("install -g --from acme/dotfiles/skillpm -a claude-code")
    assert (without_clone.home / ".claude/skills/tides/SKILL.md").exists()


def test_an_edit_through_an_agents_folder_passes_ci(me, machine):
    me.write(example("deploy"))
    me.git("init", "-q")
    follow(me, PAGE, "Edit your own skill")
    ci = machine().clone(me)
    ci("sync --locked")
    ci("verify")
    assert ci.body("deploy").endswith("Run the tests first.\n")


def test_unused_skills_are_switched_off(me):
    me("install acme/skills -s pdf letters sheets -a claude-code")
    for copy in me.project.glob(".claude/skills/*"):
        os.utime(copy, (ago(60).timestamp(),) * 2)
    session = line(90, type="start", cwd=str(me.project)) + claude_use(me.copy("pdf"), 2)
    write(me.home, {".claude/projects/p/session.jsonl": session})
    follow(me, PAGE, "Keep only the skills that you use")
    assert me.installed() == ["pdf"]
