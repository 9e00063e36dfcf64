"""Whether agents load a plugin, and what `doctor` says where they do not. tests/agents asks the agents themselves."""

import json

import pytest

from tests.support import awkward_plugins, untidy
from tests.support.awkward_plugins import COMMAND, CURSOR_HOOKS, SERVERS, shop
from tests.support.builders import Link, skill, write
from tests.support.plugins import MANIFEST, catalogue, claude_knows, plugin

KIT = "install ../shop --plugin kit -y"


def findings(me, flags="", code=1):
    return [(row["rule"], row["message"], row["mend"]) for row in me(f"doctor --json {flags}", code).json["findings"]]


def manifest(me, name):
    return json.loads((me.copy(name) / MANIFEST).read_text())


def run_hint(me, text):
    return me(text.split("`")[1].removeprefix("skillpm "))


def register_with_claude_code(me, *, is_on=True, **record):
    folder = write(me.home / ".claude/plugins/cache/shop/kit/1", skill("one", body="Older.\n"))
    register = {"plugins": {"kit@shop": [{"scope": "user", "installPath": str(folder), **record}]}}
    settings = {"enabledPlugins": {"kit@shop": is_on}}
    write(
        me.home / ".claude",
        {"plugins/installed_plugins.json": json.dumps(register), "settings.json": json.dumps(settings)},
    )


def test_awkward_plugins_are_installed_as_claude_code_needs_them(me):
    awkward_plugins.install_all(me)
    assert manifest(me, "thinned")["skills"] == ["./x/b"]
    assert "skills" not in manifest(me, "emptied")
    assert {manifest(me, name)["name"] for name in awkward_plugins.WHOLE} == awkward_plugins.WHOLE
    assert not any("dependencies" in manifest(me, name) for name in awkward_plugins.WHOLE)
    assert me("list --json").json["agents"][0]["skills"] == len(awkward_plugins.SKILLS)
    mend = "../market does not have it, and only its author can fix that"
    assert findings(me) == [("plugin", "needs-absent needs the plugin absent, which is not installed", mend)]
    me("verify")


def test_a_changed_manifest_is_restored_elsewhere_and_stays_out_of_a_patch(me, machine, server):
    server.repo("acme/market", catalogue("thinned") | awkward_plugins.LISTED["thinned"])
    me("install acme/market --plugin thinned --exclude c")
    me.write({".claude/skills/thinned/commands/go.md": "Stop.\n"})
    me("patch thinned")
    assert "plugin.json" not in (me.project / "skillpm-patches/thinned.patch").read_text()
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert manifest(mate, "thinned")["skills"] == ["./x/b"]


def test_a_plugin_with_a_changed_manifest_comes_back_by_undo_and_from_a_bundle(me, machine, server):
    server.repo("acme/market", catalogue("needs-absent") | awkward_plugins.LISTED["needs-absent"])
    me("install acme/market --plugin needs-absent")
    installed = manifest(me, "needs-absent")
    me("remove needs-absent")
    me("undo")
    me("export ../all.zip")
    mate = machine()
    mate(f"install --from {me.root}/all.zip --offline -y")
    assert manifest(me, "needs-absent") == manifest(mate, "needs-absent") == installed


def test_doctors_command_brings_a_plugin_that_no_deps_left_out(me):
    write(me.root / "shop", catalogue("kit", "base") | plugin("kit", files=COMMAND, dependencies=["base"]))
    write(me.root / "shop", plugin("base", "one"))
    me(f"{KIT} --no-deps")
    [(_, _, mend)] = findings(me)
    run_hint(me, mend)
    me("doctor")


@pytest.mark.parametrize(
    ("files", "words"), [(CURSOR_HOOKS, "hooks in Cursor's format"), ({"mcp.json": SERVERS}, "servers in mcp.json")]
)
def test_hooks_and_servers_that_claude_code_passes_over_are_named_and_not_counted(me, files, words):
    write(me.root / "shop", {".cursor-plugin/plugin.json": '{"name": "kit"}'} | skill("one") | files)
    result = me("install ../shop --plugin kit")
    assert f"kit also has {words}, which only an agent's own plugin installer takes" in result.err
    assert me.installed() == ["one"]


@pytest.mark.parametrize("layout", ["usual", "named as its skill", "itself a skill"])
def test_meeting_a_plugins_skill_in_both_folders_is_no_collision(me, layout):
    skills = {"usual": skill("one"), "named as its skill": skill("kit"), "itself a skill": skill("kit", "")}
    write(me.root / "shop", plugin("kit", at="", files=COMMAND | skills[layout]))
    assert "differs" not in me(f"{KIT} -a claude-code github-copilot opencode cursor").err
    listing = me("list --json").json
    assert listing["warnings"] == [] and [row["skills"] for row in listing["agents"]] == [1, 1, 1, 1]
    assert me("doctor --json").json["notes"] == []


def test_doctor_notes_a_skill_that_an_agent_lists_twice_with_a_command_that_ends_it(me):
    shop(me)
    me(f"{KIT} -a claude-code universal")
    write(me.home, {".codex/config.toml": ""})
    me.write({".codex/skills": Link("../.claude/skills")})
    text = me("doctor").out
    assert (
        "Codex lists one, two twice, in the plugin kit and alone; `skillpm install ../shop --plugin kit --only" in text
    )
    run_hint(me, text)
    assert me("doctor --json").json["notes"] == []


def test_pi_finds_the_skills_of_an_ignored_plugin_only_with_its_override(me):
    shop(me)
    me.git("init", "-q")
    me.write({".claude/skills/keep": "", ".agents/skills": Link("../.claude/skills")})
    me(KIT)
    assert len(untidy.listed_for(me, "pi")) == 2
    me.write({".claude/skills/.ignore": None})
    assert untidy.listed_for(me, "pi") == set()


def test_the_plugins_root_and_siblings_are_met_inside_the_whole_copy(me):
    body = "Read ${CLAUDE_PLUGIN_ROOT}/NOTES.md, [this](../../NOTES.md) and [two](../two/SKILL.md). Use `kit:two`.\n"
    shop(me, skill("one", body=body, extra="metadata:\n  requires-skills: two\n") | {"NOTES.md": ""})
    assert "refers to" not in me(f"{KIT} -a claude-code").err
    assert me("doctor").text == "no findings in 1 plugin, for claude-code\n"


def test_doctor_diagnoses_the_skills_inside_a_whole_copy(me):
    shop(me, skill("one", body="See [it](../../GONE.md).\n", extra="metadata:\n  requires-commands: no-such-tool\n"))
    assert "one needs no-such-tool" in me(f"{KIT} -a claude-code").err
    assert [rule for rule, _, _ in findings(me)] == ["path", "program"]


@pytest.mark.parametrize("body", ["See [two](../two/SKILL.md).\n", "Read ${CLAUDE_PLUGIN_ROOT}/skills/two/SKILL.md\n"])
def test_doctor_says_that_a_sibling_was_excluded(me, body):
    shop(me, skill("one", body=body))
    me(f"{KIT} -a claude-code --exclude two")
    [(_, message, mend)] = findings(me)
    assert message.endswith("which is excluded from kit")
    assert mend == "take two out of the exclude of kit in skillpm.toml, and run `skillpm sync`"
    me.edit("skillpm.toml", '"two"', "")
    me("sync")
    me("doctor")


def test_doctors_command_keeps_a_plugin_from_agents_that_lack_its_root(me):
    shop(me, skill("one", body="Read ${CLAUDE_PLUGIN_ROOT}/NOTES.md\n") | {"NOTES.md": ""})
    me(f"{KIT} -a claude-code codex")
    [(rule, _, mend)] = findings(me)
    assert rule == "path"
    run_hint(me, mend)
    me("doctor")


def test_doctors_command_brings_the_root_that_skills_only_left_out(me):
    shop(me, skill("one", body="Read ${CLAUDE_PLUGIN_ROOT}/NOTES.md\n") | {"NOTES.md": ""})
    me(f"{KIT} -a claude-code --skills-only")
    [(_, _, mend)] = findings(me)
    me(mend.split("`")[1].removeprefix("skillpm ") + " -y")
    me("doctor")


def test_claude_code_needs_trust_for_a_projects_plugin_and_not_for_its_skills(me):
    shop(me)
    me.write(skill("solo", ".claude/skills/solo"))
    write(me.home, {".claude.json": json.dumps({"history": "x" * 2_000_000})})
    told = "Claude Code does not load .claude/skills/kit: Claude Code has not been told to trust this project"
    assert me(f"{KIT} -a claude-code").err.count(told) == 1
    assert [message for _, message, _ in findings(me)] == [told]
    assert untidy.listed_for(me, "claude-code") == {me.copy("solo")}
    untidy.trust(me)
    me("doctor -a claude-code")


@pytest.mark.parametrize(("layout", "trusted", "loads"), awkward_plugins.TRUST)
def test_claude_codes_trust_goes_by_the_repository(me, layout, trusted, loads):
    shop(me)
    me("doctor -a claude-code", 0 if loads else 1, cwd=awkward_plugins.install_trusting(me, layout, trusted))


def test_claude_code_takes_no_plugin_from_a_folder_above_the_project(me):
    shop(me)
    me.git("init", "-q")
    me(KIT)
    app = write(me.project / "app", {"skillpm.toml": ""})
    assert "fix: start Claude Code in ..\n" in me("doctor -a claude-code", 1, cwd=app).out


def test_doctor_finds_a_plugin_that_is_switched_off(me):
    shop(me)
    me(KIT)
    me.write({".claude/settings.local.json": '{"enabledPlugins": {"kit@skills-dir": false}}'})
    [(rule, _, mend)] = findings(me)
    assert (rule, mend) == ("switched-off", "take kit@skills-dir out of enabledPlugins in .claude/settings.local.json")
    assert "claude-code does not load kit: it is switched off" in me("list").out


def test_the_users_plugin_displaces_all_of_the_projects(me):
    shop(me)
    me(f"{KIT} -a claude-code")
    me(f"{KIT} -a claude-code -g")
    me("doctor")
    me(f"{KIT} -g --exclude two")
    assert untidy.listed_for(me, "claude-code") == {me.home / ".claude/skills/kit/skills/one"}
    [(rule, message, _)] = findings(me)
    assert rule == "shadowed" and message.startswith("the plugin kit differs between ~/.claude/skills/kit and")


@pytest.mark.parametrize(
    ("is_on", "outcome"),
    [
        (True, "loads the one that it installed"),
        (False, "loads neither, since the one that it installed is switched off"),
    ],
)
def test_a_plugin_that_claude_code_has_installed_too_is_a_collision(me, is_on, outcome):
    shop(me)
    register_with_claude_code(me, is_on=is_on)
    message = f"the plugin kit is in .claude/skills, and Claude Code has installed it too, so it {outcome}"
    mend = "`claude plugin uninstall --keep-data kit@shop` removes its own"
    for line in (f"{KIT} -a claude-code", "sync", "list"):
        assert me(line).err.count(f"{message}; {mend}") == 1
    assert findings(me) == [("shadowed", message, mend)]
    assert [row["shadowed_for"] for row in me("list --json").json["skills"] if row["holds"]] == [["claude-code"]]


def test_an_entry_that_claude_codes_command_would_leave_is_part_of_the_mend(me):
    shop(me)
    register_with_claude_code(me)
    claude_knows(me, shop="acme/shop")
    me.write({".claude/settings.local.json": '{"enabledPlugins": {"kit@shop": false}}'})
    me(KIT)
    step = "take kit@shop out of enabledPlugins in .claude/settings.local.json"
    assert findings(me)[0][2].endswith(f"removes its own; then {step}")
    write(me.home / ".claude", {"plugins/installed_plugins.json": None, "settings.json": None})
    assert findings(me)[0][2] == step


def test_a_plugin_that_claude_code_has_for_another_project_is_no_collision(me):
    shop(me)
    register_with_claude_code(me, scope="project", projectPath=str(me.root / "other"))
    write(me.home, {".claude/settings.json": None})
    me(KIT)
    me("doctor")


def test_a_plugin_that_codex_has_installed_too_is_one_collision(me):
    shop(me)
    write(me.home / ".codex", skill("one", "plugins/cache/shop/kit/1/skills/one", "Older.\n"))
    write(me.home / ".codex", {"config.toml": '[plugins."kit@shop"]\nenabled = true\n'})
    assert "`codex plugin remove kit@shop` removes its own" in me(f"{KIT} -a codex").err
    assert [rule for rule, _, _ in findings(me)] == ["shadowed", "approval", "approval"]
