"""The promises where features meet: needs, plugins, libraries, members, personal choices, policy and `mcp`."""

import re
import shutil
from types import SimpleNamespace

import pytest

from skillpm.util import fs
from tests.cli.test_libraries import SITE, shipped, web, wheel
from tests.cli.test_policy import set_policy
from tests.support.builders import skill, write
from tests.support.mcp_client import connect

NEEDS_BASE = "metadata:\n  requires-skills: base\n"


@pytest.fixture
def tools(server):
    files = skill("top", extra=NEEDS_BASE) | skill("other", extra=NEEDS_BASE) | skill("base")
    return server.repo("acme/tools", files)


@pytest.fixture
def monorepo(me):
    me.write({"skillpm.toml": 'members = ["api"]\n', "api/skillpm.toml": ""})
    me.commit()


def last_command(result):
    return re.findall(r"`skillpm ([^`]+)`", result.text)[-1]


@pytest.mark.parametrize("cold", [False, True])
def test_a_need_that_is_disabled_is_mended_by_enable(me, tools, cold):
    me("install acme/tools -s top")
    me("disable base")
    told = me("install acme/tools -s other").err
    assert "warning: other needs base, which you have disabled; `skillpm enable base` brings it back" in told
    if cold:
        me("cache clean")
    me(last_command(me("doctor", 1)))
    me("doctor")


def test_a_personal_skills_need_is_mended_without_the_teams_files(me, tools):
    me.write({"skillpm.toml": ""})
    me.commit()
    me("install acme/tools -s top --personal --no-deps")
    me(last_command(me("doctor", 1)))
    me("doctor")
    assert not me.git("status", "--porcelain")


def test_a_personal_skills_need_that_the_team_has_for_another_agent_is_mended_there(me, tools):
    me("install acme/tools -s base --only mcp")
    me(last_command(me("install acme/tools -s top --personal")))
    me("doctor")


def test_a_personal_skill_is_named_when_the_team_takes_its_need_to_another_folder(me, tools):
    me("install acme/tools -s top --personal")
    assert "base is needed by top, which may not work" in me("install acme/tools -s other --only mcp").err


def test_a_skill_that_the_team_removes_and_a_personal_one_needs_is_said_to_stay(me, tools):
    me("install acme/tools -s base")
    me("install acme/tools -s top --personal")
    assert "base has left the project's skills, and you keep it since your top needs it" in me("remove base").err
    assert me.installed() == ["base", "top"]


def test_with_vendor_a_personal_skill_is_not_for_git_and_its_need_can_be_disabled(me, tools):
    me.write({"skillpm.toml": "vendor = true\n"})
    me.commit()
    assert "git" not in me("install acme/tools -s top --personal").err
    me("disable base")
    assert me.installed() == ["top"]
    assert not me.git("status", "--porcelain")


def test_a_disabled_skill_that_vendor_brings_back_is_named(me, upstream):
    me("install acme/skills -s pdf")
    me("disable pdf")
    me.edit("skillpm.toml", "[skills]", "vendor = true\n[skills]")
    assert "you have disabled pdf, but with vendor = true" in me("sync").err
    assert me.installed() == ["pdf"]


@pytest.mark.parametrize("names", ["web extra", "web every"])
def test_a_teammate_without_a_library_can_disable_its_skills(me, machine, names):
    me.write({".gitignore": ".venv\n"})
    web(me, "1.0")
    wheel(me.project / SITE, "lib", "1.0", shipped("extra", "lib"))
    me("install python:web")
    me("install python:lib --all --as every")
    me.commit()
    mate = machine().clone(me)
    mate(f"disable {names}")
    mate("sync --locked")
    assert "so it stays at its locked version" in mate("verify").err
    assert not mate.git("status", "--porcelain")
    assert "no .venv" in mate("enable web", 2).err


@pytest.mark.skipif(fs.WINDOWS, reason="needs a system that allows the name")
def test_on_windows_a_name_that_it_refuses_can_be_disabled(me, machine, server, monkeypatch):
    server.repo("acme/odd", skill("aux"))
    me("install acme/odd -s aux")
    me.commit()
    mate = machine().clone(me)
    monkeypatch.setattr("skillpm.installer.clashes.fs", SimpleNamespace(WINDOWS=True))
    mate(last_command(mate("sync", None)))
    mate("sync --locked")


def test_a_moved_project_says_once_how_to_get_its_personal_skills_and_patches_back(me, upstream):
    me("install acme/skills -s notes")
    me("install acme/skills -s pdf --personal")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    me("patch pdf")
    me.project = me.project.rename(me.root / "moved")
    old, new = re.search(r"copy ~/(\S+) to ~/(\S+) and run `skillpm sync`", me("sync").err).groups()
    shutil.copytree(me.home / old, me.home / new)
    assert "moved" not in me("sync").err
    assert me.body("pdf") == "mine\n"


def test_an_export_at_the_root_names_the_members_that_it_leaves_out(me, monorepo, upstream):
    me("install acme/skills -s pdf -C api")
    [command] = re.findall(r"it has nothing of api; `skillpm ([^`]+)`", me("export ../all.zip").err)
    assert "wrote 1 skill" in me(command).out


def test_a_roots_plugin_is_a_finding_only_for_somebody_who_works_in_a_member(me, monorepo, market):
    me("install acme/market --plugin kit -y")
    me("doctor")
    assert "only from the folder that it is started in" in me("doctor -C api", 1).out


def test_the_server_in_a_member_has_the_roots_skills_too(me, monorepo, upstream):
    me("install acme/skills -s pdf notes --only mcp")
    write(me.project / "api", skill("pdf", "own", body="the member's\n"))
    me("install ./own --only mcp -C api")
    with connect(me, cwd=me.project / "api") as server:
        assert "one" in server("load_skill", name="notes")
        assert "the member's" in server("load_skill", name="pdf")


@pytest.mark.parametrize("policy", ['sources = ["github.com/other"]', 'forbid = ["scripts"]'])
def test_doctor_finds_what_a_policy_keeps_from_being_served(me, server, policy):
    server.repo("acme/run", skill("run", files={"scripts/go.sh": "echo\n"}))
    me("install acme/run -s run --only mcp")
    set_policy(me, policy, "user")
    [finding] = me("doctor --json", 1).json["findings"]
    assert (finding["rule"], finding["skills"]) == ("policy", ["run"])
    me("disable run")
    me("doctor")
