"""Version ranges as people type them, and `update --latest`."""

import re

import pytest

from tests.support.builders import Exe, skill
from tests.support.plugins import plugin


def release(repo, *versions, files=None):
    for version in versions:
        repo.commit(skill("pdf", body=version) | (files or {}))
        repo.git("tag", f"v{version}")


@pytest.mark.parametrize(
    ("typed", "takes", "rewritten"),
    [
        ("^1.0", "1.3.0", "^2.3"),
        ("~1.2", "1.2.5", "~2.3"),
        ("1.x", "1.3.0", "2.x"),
        ("1.2", "1.2.5", "2.3"),
        ("v1.2.5", "1.2.5", "v2.3.1"),
        ("==1.3", "1.3.0", "==2.3.1"),
        ("~=1.2", "1.3.0", "~=2.3"),
        (">=1.2, <2.0", "1.3.0", ">=2.3, <3.0"),
        (">=1.2.0 <1.3.0", "1.2.5", ">=2.3.1 <2.4.0"),
        ("!=2.3.1", "1.3.0", "==2.3.1"),
    ],
)
def test_latest_moves_past_a_range_and_keeps_its_style(me, upstream, typed, takes, rewritten):
    release(upstream, "1.2.5", "1.3.0", "2.3.1", "3.0.0-rc.1")
    me(f"install acme/skills -s pdf --version '{typed}'")
    assert me.body("pdf") == takes
    me.edit("skillpm.toml", " }", " }  # ours")
    before = (me.project / "skillpm.toml").read_text()
    me("update --latest")
    assert me.body("pdf") == "2.3.1"
    assert (me.project / "skillpm.toml").read_text() == before.replace(typed, rewritten)
    me("sync --locked")


@pytest.mark.parametrize("what", ["-s pdf", "-s pdf --personal", "-s pdf -g", "--all"])
def test_outdated_prints_the_command_that_moves_past_the_range(me, upstream, what):
    release(upstream, "1.0.0", "2.0.0")
    me(f"install acme/skills {what} --version ^1.0")
    outdated = "outdated -g --json" if "-g" in what else "outdated --json"
    [command] = re.findall("`skillpm (update[^`]*--latest[^`]*)`", me(outdated).out)
    me(command)
    assert me(outdated).json["newer"] == {}
    assert (
        (me.home / ".claude/skills/pdf/SKILL.md" if "-g" in what else me.copy("pdf/SKILL.md"))
        .read_text()
        .endswith("2.0.0")
    )


def test_latest_moves_a_plugin(me, market):
    market.git("tag", "plain--v1.0.0")
    market.commit(plugin("plain", "three", "four"))
    market.git("tag", "plain--v2.0.0")
    me("install acme/market --plugin plain --version ^1")
    me("update --latest -y")
    assert me.manifest["plugins"]["plain"]["version"] == "^2"
    assert "four" in me.installed(".agents/skills")


def test_latest_rewrites_only_the_named_range_and_can_be_undone(me, upstream):
    release(upstream, "1.0.0", "2.0.0")
    me("install acme/skills -s pdf notes --version ^1")
    before = me.snapshot()
    me("update --latest --dry-run")
    assert me.snapshot() == before
    me("update --latest pdf")
    assert {name: entry["version"] for name, entry in me.manifest["skills"].items()} == {"pdf": "^2", "notes": "^1"}
    me("undo")
    assert me.snapshot() == before


def test_a_skill_that_is_held_keeps_its_range(me, upstream):
    release(upstream, "1.0.0")
    release(upstream, "2.0.0", files={"skills/pdf/run.sh": Exe("#!/bin/sh\n")})
    me("install acme/skills -s pdf --version ^1")
    before = me.snapshot()
    me("update --latest", 1)
    assert me.snapshot() == before


def test_a_refusal_lists_tags_that_are_not_versions_of_the_skill(me, upstream):
    upstream.git("tag", "spring")
    upstream.git("tag", "notes_v1.0.0")
    assert "the only tags are spring, notes_v1.0.0" in me("install acme/skills -s pdf --version ^1", 2).err


def test_a_held_member_of_a_set_follows_once_it_is_agreed_to(me, upstream):
    release(upstream, "1.0.0")
    release(upstream, "2.0.0", files={"skills/pdf/run.sh": Exe("#!/bin/sh\n")})
    me("install acme/skills --all --version ^1")
    me("update --latest", 1)
    me("sync", None)
    assert me.body("pdf") == "1.0.0"
    me("update --latest -y")
    assert me.body("pdf") == "2.0.0"
    me("sync --locked")
