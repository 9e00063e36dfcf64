"""A hint runs from where its command was typed, whatever -C and -g that had."""

import re
import shlex
import subprocess

import pytest

from tests.support.builders import GIT, Link, skill, write


def commands(result, program="skillpm"):
    return re.findall(f"`{program} ([^`]+)`", result.text)


@pytest.mark.parametrize("way", ["'my app'", "'my app/docs'", "{project}/link"])
def test_a_hint_keeps_the_folder_that_was_typed(me, upstream, way):
    me.write({"my app/skillpm.toml": "", "my app/docs/x": "", "link": Link("my app")})
    way = way.format(project=me.project)
    me(f"install acme/skills -s pdf -C {way}")
    me.write({"my app/.claude/skills/pdf": None})
    assert commands(me(f"verify -C {way}", 1)) == [f"sync -C {way}"]
    me(f"sync -C {way}")
    me(f"verify -C {way}")


@pytest.mark.parametrize("way", ["repo", "repo/docs", "link"])
def test_the_way_to_a_member_starts_where_the_command_was_typed(me, upstream, way):
    files = {"skillpm.toml": 'members = ["api"]\n', "api/skillpm.toml": '[skills]\npdf = "acme/skills"\n', "docs/x": ""}
    write(me.project / "repo", files)
    me.write({"link": Link("repo/docs")})
    [command] = commands(me(f"verify -C {way}", 1))
    me(command)
    me(f"verify -C {way}")


def test_the_next_steps_after_init_and_new_keep_the_folder(me):
    me.write({"app/x": ""})
    assert commands(me("init -C app")) == ["install -C app SOURCE"]
    for command in commands(me("new tides -C app")):
        me(command.removesuffix(" --strict"))
    assert me.installed("app/.claude/skills") == ["tides"]


def test_a_command_of_gits_keeps_the_folder(me, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    me.git("add", "-f", ".claude/skills/pdf")
    upstream.commit(skill("pdf", body="two\n"))
    [command] = commands(me("update -C project", cwd=me.root), "git")
    subprocess.run([GIT, *shlex.split(command), "-f"], cwd=me.root, env=me.env, check=True)
    assert not me.git("ls-files", ".claude/skills/pdf")


def test_consent_to_a_members_outside_folder_is_given_in_that_member(me):
    write(me.root, skill("pdf", "outside"))
    me.write({"skillpm.toml": 'members = ["api"]\n', "api/skillpm.toml": '[skills]\npdf = "../../outside"\n'})
    assert commands(me("sync", 1)) == ["sync -C api --yes"]


def test_the_way_past_a_rewritten_history_names_the_scope(me, upstream):
    me("install -g acme/skills -s pdf")
    upstream.git("commit", "-q", "--amend", "-m", "rewritten")
    upstream.git("reflog", "expire", "--expire=now", "--all")
    upstream.git("prune")
    me("cache clean")
    write(me.home, {".claude/skills/pdf": None, ".agents/skills/pdf": None})
    assert commands(me("sync -g", 2)) == ["update -g"]
    me("update -g")
