"""README.md and its picture. `.ci/run` runs its two set-up commands."""

import os
import re
from xml.etree import ElementTree

from tests.stories.examples import example
from tests.stories.picture import draw, record
from tests.support.builders import Exe, write
from tests.support.guide import DOCS, follow
from tests.support.plugins import catalogue, hooks, plugin

PICTURE = DOCS / "terminal.svg"
REDRAW = "REDRAW" in os.environ
SCRIPT = Exe("#!/bin/sh\necho hello\n")
HOOK = hooks('"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"') | {"hooks/start.sh": SCRIPT}
PLUGINS = catalogue("review") | plugin("review", files=example("read-diff", "write-comments") | HOOK)


def pdf(steps):
    return example("pdf", body=f"{steps}\n\nSave it as a new file.\n") | {"skills/pdf/scripts/fill.sh": SCRIPT}


def without_commits(text):
    return re.sub(r"\b[0-9a-f]{7}\b", "COMMIT", text)


def test_the_first_skill_is_installed(me, server):
    server.repo("anthropics/skills", pdf("Fill in the form."))
    me.git("init", "-q")
    follow(me, "../README.md", "Give your team a skill")
    me("doctor")


def test_one_person_keeps_their_own_skill_and_adds_another(me, server):
    server.repo("anthropics/skills", pdf("Fill in the form."))
    write(me.home, example("triage", at=".claude/skills"))
    follow(me, "../README.md", "Use it yourself")
    assert me("verify -g").out.startswith("verified 2 skills")


def test_a_plugin_is_installed(me, server):
    server.repo("acme/plugins", PLUGINS)
    follow(me, "../README.md", "Install a plugin")


def test_the_picture_shows_what_skillpm_prints(me, server):
    repo = server.repo("acme/skills", pdf("Fill in the form.") | example("letters"))
    server.repo("acme/plugins", PLUGINS)

    before = [
        "skillpm install acme/skills -s pdf letters -a claude-code codex",
        "skillpm install acme/plugins --plugin review --yes",
        "echo 'Use our letterhead.' >> .claude/skills/pdf/SKILL.md",
        "skillpm sync",
        "skillpm patch pdf",
    ]
    after = ["skillpm update pdf --yes", "tail -n 1 .agents/skills/pdf/SKILL.md"]
    recordings = [record(me, command) for command in before]
    repo.commit(pdf("Read the form, then fill it in."))
    recordings += [record(me, command) for command in after]

    picture = draw(recordings)
    ElementTree.fromstring(picture)
    if REDRAW:
        PICTURE.write_text(picture, "utf-8")
    current = PICTURE.read_text("utf-8")
    assert without_commits(current) == without_commits(picture), "REDRAW=1 pytest tests/stories/test_readme.py"
