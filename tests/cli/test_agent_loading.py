"""What each agent loads, as `.ci/agents` saw it do, in `list`, the API and the findings."""

import json
import os
from unittest import mock

import pytest

from skillpm import api
from skillpm.agents.findings import agent_findings
from skillpm.agents.survey import Survey
from skillpm.agents.table import AGENTS
from skillpm.content.files import Content, from_bytes
from tests.support import untidy
from tests.support.builders import skill, skill_md, write

SKILLS = ".agents/skills"
ENABLED = json.dumps({"enabledPlugins": {"kit@shop": True, "old@shop": False}})
# For each agent: where in the home folder it has put the plugin `kit`, and its records.
PLUGINS = {
    "claude-code": (".claude/plugins/cache/shop/kit/1.0.0", {".claude/settings.json": ENABLED}),
    "codex": (
        ".codex/plugins/cache/shop/kit/1.10.0",
        {".codex/config.toml": '[plugins."kit@shop"]\nenabled = true\n'}
        | skill("old", ".codex/plugins/cache/shop/kit/1.9.0/skills/old"),
    ),
    "github-copilot": (".copilot/installed-plugins/shop/kit", {".copilot/settings.json": ENABLED}),
    "gemini-cli": (
        ".gemini/extensions/kit",
        {".gemini/extensions/extension-enablement.json": '{"old": {"overrides": ["!/*"]}}'}
        | skill("old", ".gemini/extensions/old/skills/old"),
    ),
    "pi": (".pi/agent/npm/node_modules/@acme/kit", {".pi/agent/settings.json": '{"packages": ["npm:@acme/kit@1.0"]}'}),
}


def findings(me, agent, planned=None, paths=None):
    with mock.patch.dict(os.environ, me.env):
        return agent_findings(AGENTS[agent], Survey(me.project, planned or {}), paths)


def rules(me, agent, planned=None, paths=None):
    return [finding.rule for finding in findings(me, agent, planned, paths)]


def content(files):
    return Content({name: from_bytes(text.encode()) for name, text in files.items()})


def install_plugin(me, agent):
    place, records = PLUGINS[agent]
    register = {"plugins": {"kit@shop": [{"scope": "user", "installPath": str(me.home / place)}]}}
    write(me.home, records | {".claude/plugins/installed_plugins.json": json.dumps(register)})
    return write(me.home / place, skill("bundled") | skill("tides", body="The plugin's.\n")) / "skills"


@pytest.mark.parametrize("agent", untidy.AGENTS)
@pytest.mark.parametrize("scope", ["project", "home"])
def test_list_gives_an_agent_only_the_skills_that_it_loads(me, agent, scope):
    untidy.trust(me)
    expected = untidy.lay_out(getattr(me, scope), agent)
    untidy.switch_off(me, getattr(me, scope), agent)
    assert untidy.listed_for(me, agent) == expected


def test_list_says_why_an_agent_leaves_a_skill_out(me):
    me.write({f"{SKILLS}/long/SKILL.md": untidy.SKILLS["long"][0]})
    reason = "its description is over 1,024 characters"
    [row] = me("list -a github-copilot codex --json").json["skills"]
    assert row["agents"] == ["codex"]
    assert row["refused_by"] == [{"agent": "github-copilot", "rule": "refused", "reason": reason}]
    assert f"github-copilot does not load long: {reason}" in me("list -a github-copilot").out


def test_the_api_leaves_out_what_the_agent_refuses(me):
    me.write(skill("a", f"{SKILLS}/a") | {f"{SKILLS}/b/SKILL.md": "---\nname: b\n---\n"})
    library = api.skills_for("codex", directory=me.project)
    assert [loaded.name for loaded in library.skills] == ["a"]
    assert library.refused == [f"{me.copy('b', SKILLS)}: it has no description"]


def test_a_copy_that_is_refused_shadows_nothing(me):
    me.write({f"{SKILLS}/a/SKILL.md": "No frontmatter\n"})
    write(me.home, skill("a", f"{SKILLS}/a"))
    assert untidy.listed_for(me, "github-copilot") == {me.home / SKILLS / "a"}
    assert me("list -a github-copilot").err == ""


def test_a_shadowed_copy_is_not_loaded(me):
    me.write(skill("a", ".claude/skills/a"))
    write(me.home, skill("a", ".claude/skills/a", body="Mine.\n"))
    assert untidy.listed_for(me, "claude-code") == {me.home / ".claude/skills/a"}
    assert [(found.rule, found.copy.scope) for found in findings(me, "claude-code")] == [("shadowed", "project")]


@pytest.mark.parametrize("agent", PLUGINS)
def test_a_plugins_skill_ranks_last_or_has_its_own_name(me, agent):
    untidy.trust(me)
    plugin = install_plugin(me, agent)
    ours = me.copy("tides", untidy.folder_of(agent))
    write(ours, skill("tides", ""))
    has_prefix = agent in ("claude-code", "codex")
    assert untidy.listed_for(me, agent) == {ours, plugin / "bundled", *[plugin / "tides"] * has_prefix}
    assert rules(me, agent, paths=[ours]) == ["shadowed"] * has_prefix


@pytest.mark.parametrize("agent", ["claude-code", "codex", "github-copilot"])
def test_a_plugin_in_a_skills_folder_is_no_flawed_skill_even_as_planned(me, agent):
    files = {".claude-plugin/plugin.json": '{"name": "kit"}'} | skill("member")
    folder = me.copy("kit", untidy.folder_of(agent))
    assert findings(me, agent, {folder: content(files)}) == []
    write(folder, files)
    assert untidy.listed_for(me, agent) == {folder / "skills/member"}


def test_a_switch_is_named_in_the_mend_and_the_nearer_file_wins(me):
    untidy.switch_off(me, me.project, "claude-code")
    [found] = findings(me, "claude-code")
    assert (found.rule, found.fix) == ("switched-off", "take it out of skillOverrides in ~/.claude/settings.json")
    me.write({".claude/settings.local.json": '{"skillOverrides": {"unwanted": "on"}}'})
    assert findings(me, "claude-code") == []


@pytest.mark.parametrize("value", ["1", '"x"', "[1, null, [], {}]", '{"a": [1], "\\u0000@/": 1}', "null"])
def test_settings_of_any_shape_stop_nothing(me, value):
    me.write(skill("a", f"{SKILLS}/a") | skill("a", ".claude/skills/a"))
    keys = ("skillOverrides", "enabledPlugins", "disabledSkills", "skills", "permission", "packages", "security")
    text = "{" + ", ".join(f'"{key}": {value}' for key in keys) + "}"
    write(me.home, {file: text for file, _ in untidy.SWITCHES.values() if not file.endswith(".toml")})
    untidy.trust(me)
    assert all(untidy.listed_for(me, agent) for agent in untidy.AGENTS)


@pytest.mark.parametrize("text", ["{", "[" * 100_000, " " * 1_000_001, b"\xff"], ids=["cut", "deep", "big", "bytes"])
def test_settings_that_cannot_be_read_are_a_warning(me, text):
    me.write({".claude/settings.json": text})
    assert "could not read the agent's settings in .claude/settings.json" in me("list").err


@pytest.mark.parametrize("agent", ["gemini-cli", "pi"])
def test_a_project_must_be_trusted_once_the_agent_is_here(me, agent):
    me.write(skill("a", f"{SKILLS}/a"))
    assert rules(me, agent) == []
    write(me.home, {".gemini/settings.json": "{}", ".pi/agent/settings.json": "{}"})
    assert rules(me, agent) == ["unreadable"] and untidy.listed_for(me, agent) == set()
    untidy.trust(me)
    assert rules(me, agent) == []


@pytest.mark.parametrize(("agent", "file"), [("gemini-cli", ".geminiignore"), ("pi", f"{SKILLS}/.ignore")])
def test_a_missing_override_is_found_unless_a_plan_brings_it(me, agent, file):
    files = skill("a", "", files={"more.md": "x"})
    me.git("init", "-q")
    write(me.project / "src", files)
    me("install ./src")
    assert findings(me, agent) == []
    me.write({file: None})
    assert [(found.rule, found.fix) for found in findings(me, agent)] == [("unreadable", "`skillpm sync`")]
    assert findings(me, agent, {me.copy("a", SKILLS): content(files)}) == []


def test_a_persons_rule_that_hides_a_file_from_gemini_is_found_with_lines_that_mend_it(me, server):
    server.repo("acme/tools", skill("a", files={"dist/run.js": "x", "more.md": "x"}))
    me.git("init", "-q")
    me.write({".gitignore": "dist/\n"})
    me("install acme/tools")
    [found] = findings(me, "gemini-cli")
    assert found.message.endswith("an ignore file hides its dist/run.js")
    with (me.project / ".geminiignore").open("a") as file:
        file.writelines(f"{word}\n" for word in found.fix.split() if word.startswith("!"))
    assert findings(me, "gemini-cli") == []


def test_planned_content_is_judged_and_other_skills_are_not_read(me):
    me.write({f"{SKILLS}/other/SKILL.md": "No frontmatter\n"})
    new = me.copy("new", SKILLS)
    planned = {new: content({"SKILL.md": "---\nname: new\n---\n", "example/SKILL.md": skill_md("example")})}
    assert [(found.rule, found.copy.path) for found in findings(me, "codex", planned, [new])] == [("refused", new)]


def long_skills(folder, count):
    return {f"{folder}/s{n}/SKILL.md": f"---\nname: s{n}\ndescription: {'d' * 1000}\n---\n" for n in range(count)}


@pytest.mark.parametrize(
    ("agent", "variable", "warning"),
    [
        ("claude-code", "SLASH_COMMAND_TOOL_CHAR_BUDGET", "36,580 characters with about 6,500 for its own"),
        ("github-copilot", "SKILL_CHAR_BUDGET", "33,080 characters, over its 15,000"),
    ],
)
def test_an_install_and_a_list_give_the_true_total_against_a_budget(me, agent, variable, warning):
    me.write(long_skills("skills", 30))
    assert warning in me(f"install ./skills -s '*' -a {agent}").err
    assert warning in me("list").err
    assert "over its" not in me("list", env={variable: "40000"}).err


def test_codex_has_a_budget_only_while_it_lists_descriptions(me):
    me.write(long_skills(SKILLS, 30))
    assert me("list -a codex").err == ""
    write(me.home, {".codex/config.toml": "[features]\nomit_skill_descriptions = false\n"})
    assert "over its 21,700" in me("list -a codex").err
