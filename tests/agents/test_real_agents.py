"""skillpm against the agents themselves."""

import json
from pathlib import Path

import pytest

from tests.agents.drivers import DRIVERS, Codex, Copilot, Gemini
from tests.support import untidy
from tests.support.builders import Link, Repo, skill, write

every_agent = pytest.mark.parametrize("agent", untidy.AGENTS)
both_scopes = pytest.mark.parametrize("scope", ["project", "user"])
FACT = "high water is at 06:42"
TIDES = skill("tides", files={"references/table.md": FACT})
PROJECT_FOLDERS = (".agents", ".claude", ".codex", ".gemini", ".github", ".opencode", ".pi")
USER_FOLDERS = (".agents", ".claude", ".codex", ".gemini", ".copilot", ".config/opencode", ".pi/agent")


@pytest.fixture(autouse=True)
def trusted_repository(me):
    me.git("init", "-q")
    untidy.trust(me)


def top_of(me, scope):
    return me.project if scope == "project" else me.home


def described(name, at, description):
    return {f"{at}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\nBody.\n"}


@every_agent
@both_scopes
def test_an_installed_skill_is_listed_and_its_reference_is_read(me, agent, scope):
    me.write(TIDES)
    me(f"install ./skills/tides -a {agent}" + " -g" * (scope == "user"))
    copy = top_of(me, scope) / untidy.folder_of(agent) / "tides"
    heard = DRIVERS[agent](me).read("tides", copy / "references/table.md")
    assert ("- tides: (file: " if agent == "codex" else "What tides does.") in heard
    assert FACT in heard
    assert me.git("status", "--short", "--", ":!skills", ":!skillpm.*") == ""


@every_agent
@both_scopes
def test_list_agrees_on_an_untidy_set(me, agent, scope):
    expected = untidy.lay_out(top_of(me, scope), agent)
    untidy.switch_off(me, top_of(me, scope), agent)
    loaded = DRIVERS[agent](me).loads()
    assert loaded == expected
    assert untidy.listed_for(me, agent) == loaded


@every_agent
def test_list_agrees_on_which_rival_wins(me, agent):
    """There is a name for each pair of folders, with a different skill in each of the two."""
    folders = [me.project / name for name in PROJECT_FOLDERS] + [me.home / name for name in USER_FOLDERS]
    for first, folder in enumerate(folders):
        for second in range(len(folders)):
            name = f"r{min(first, second)}-{max(first, second)}"
            write(folder, described(name, f"skills/{name}", f"From {first}."))
    me.write({f"{untidy.folder_of(agent)}/flawed/SKILL.md": "No frontmatter\n"})
    write(me.home, described("flawed", f"{untidy.folder_of(agent)}/flawed", "Sound."))

    loaded = DRIVERS[agent](me).loads()
    listed = untidy.listed_for(me, agent)
    assert len(loaded) > 20
    if agent == "opencode":
        assert loaded <= listed and {path.name for path in loaded} == {path.name for path in listed}
        assert "varies from run to run" in me("list -a opencode").err
    else:
        assert listed == loaded


def shop(me):
    manifest = json.dumps({"name": "kit", "version": "1.0.0"})
    catalogue = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    files = {".claude-plugin/marketplace.json": json.dumps(catalogue)}
    files |= {f"kit/{name}": manifest for name in (".claude-plugin/plugin.json", "gemini-extension.json")}
    files |= skill("bundled", "kit/skills/bundled") | described("tides", "kit/skills/tides", "The plugin's.")
    return write(me.root / "shop", files)


@pytest.mark.parametrize("agent", [agent for agent in untidy.AGENTS if agent != "opencode"])
def test_list_agrees_on_a_plugin_that_the_agent_installed(me, agent):
    driver = DRIVERS[agent](me)
    driver.install_plugin(shop(me))
    me.write(TIDES)
    me(f"install ./skills/tides -a {agent}")

    loaded = driver.loads()
    assert "bundled" in {path.name for path in loaded}
    assert untidy.listed_for(me, agent) == loaded

    driver.disable_plugin()
    assert driver.loads() == untidy.listed_for(me, agent) == {me.copy("tides", untidy.folder_of(agent))}


def test_list_agrees_on_a_plugin_that_copilot_cloned(me):
    repository = Repo(shop(me))
    repository.commit({})
    address = "https://git.example.com/acme/shop.git"
    me.git("config", "--global", f"url.{repository.url}.insteadOf", address)
    copilot = Copilot(me)
    copilot.install_plugin(address)
    loaded = copilot.loads()
    assert len(loaded) == 2 and untidy.listed_for(me, "github-copilot") == loaded


def test_list_agrees_on_a_plugin_that_copilot_installed_with_no_marketplace(me):
    copilot = Copilot(me)
    copilot.run("plugin", "install", shop(me) / "kit")
    loaded = copilot.loads()
    assert len(loaded) == 2 and untidy.listed_for(me, "github-copilot") == loaded


@pytest.mark.parametrize("agent", ["codex", "pi"])
def test_list_agrees_where_one_of_two_rivals_is_switched_off_by_its_path(me, agent):
    me.write(skill("a", ".agents/skills/a"))
    write(me.home, skill("a", ".agents/skills/a", body="Mine.\n"))
    rule = f'[[skills.config]]\npath = "{me.project}/.agents/skills/a/SKILL.md"\nenabled = false\n'
    write(me.home, {".codex/config.toml": rule})
    me.write({".pi/settings.json": '{"skills": ["!skills/a*"]}'})
    assert DRIVERS[agent](me).loads() == untidy.listed_for(me, agent) == {me.home / ".agents/skills/a"}


@every_agent
def test_list_agrees_on_a_plugin_in_a_skills_folder(me, agent):
    for name in ("kit", "whole"):
        root = f"{untidy.folder_of(agent)}/{name}"
        me.write({f"{root}/.claude-plugin/plugin.json": json.dumps({"name": name})})
        me.write(skill(f"in-{name}", f"{root}/skills/in-{name}"))
    me.write(skill("whole", f"{untidy.folder_of(agent)}/whole"))
    loaded = DRIVERS[agent](me).loads()
    assert loaded and untidy.listed_for(me, agent) == loaded


@pytest.mark.parametrize("agent", ["gemini-cli", "pi"])
def test_list_agrees_on_a_project_that_is_not_trusted(me, agent):
    write(me.home, {".gemini/trustedFolders.json": None, ".pi/agent/trust.json": None})
    me.write(skill("ours", ".agents/skills/ours"))
    write(me.home, skill("mine", ".agents/skills/mine"))
    assert DRIVERS[agent](me).loads() == untidy.listed_for(me, agent) == {me.home / ".agents/skills/mine"}


@pytest.mark.parametrize("agent", ["gemini-cli", "pi"])
def test_a_project_without_the_agents_ignore_file_is_mended_by_sync(me, agent):
    me.write(TIDES)
    me("install ./skills/tides")
    me.write({".geminiignore": None, ".agents/skills/.ignore": None})
    file = me.copy("tides/references/table.md", ".agents/skills")
    driver = DRIVERS[agent](me)
    before = driver.read("tides", file)
    assert FACT not in before or "What tides does." not in before
    me("sync")
    after = driver.read("tides", file)
    assert FACT in after and "What tides does." in after


@pytest.mark.parametrize("agent", ["gemini-cli", "pi"])
@pytest.mark.parametrize("layout", ["vendored", "linked", "worktree"])
def test_an_agent_that_obeys_gitignore_reads_a_skill_in_each_layout(me, agent, layout):
    me.write(TIDES | {"skillpm.toml": "vendor = true\n" * (layout == "vendored")})
    driver = DRIVERS[agent](me)
    if layout == "linked":
        me.write({".claude/skills/keep": "", ".agents/skills": Link("../.claude/skills")})
    if layout == "worktree":
        me.commit()
        me.git("worktree", "add", "-q", "second")
        driver.project = me.project / "second"
    me("install ./skills/tides", cwd=driver.project)
    heard = driver.read("tides", driver.project / ".agents/skills/tides/references/table.md")
    assert FACT in heard and "What tides does." in heard


@every_agent
@both_scopes
def test_an_editable_skill_loads_through_its_link_and_its_files_can_be_read(me, agent, scope):
    me.write(skill("tides"))
    me(f"install -e ./skills/tides -a {agent}" + " -g" * (scope == "user"))
    me.write(TIDES)
    [row] = me(f"list -a {agent} --json").json["skills"]
    [link] = map(Path, row["folders"])
    assert link.is_symlink() and row["agents"] == [agent]
    driver = DRIVERS[agent](me)
    assert {path.resolve() for path in driver.loads()} == {link.resolve()}
    assert FACT in driver.read("tides", link / "references/table.md")


def test_gemini_reads_a_project_below_the_root_that_ignores_all_of_dot_agents(me):
    me.write({f"app/{name}": text for name, text in TIDES.items()})
    me.write({"app/skillpm.toml": "", "app/.gitignore": ".agents/\n.env\n"})
    me("install ./skills/tides", cwd=me.project / "app")
    copy = me.project / "app/.agents/skills/tides"
    write(copy, {".env": "PRIVATE=1"})
    gemini = Gemini(me)
    gemini.project = me.project / "app"
    heard = gemini.heard(*[("read_file", {"file_path": str(copy / name)}) for name in ("references/table.md", ".env")])
    assert FACT in heard and "PRIVATE=1" not in heard


def test_copilot_with_its_own_home_reads_only_that(me):
    env = {"COPILOT_HOME": str(me.home / "copilot")}
    write(me.home, skill("shared", ".agents/skills/shared") | skill("own", "copilot/skills/own"))
    assert Copilot(me).loads(env) == {me.home / "copilot/skills/own"}
    assert [row["name"] for row in me("list -a github-copilot --json", env=env).json["skills"]] == ["own"]


@pytest.mark.parametrize(
    ("count", "lists_descriptions", "cuts"), [(40, False, False), (17, True, False), (24, True, True)]
)
def test_list_warns_of_codexs_budget_only_where_it_cuts(me, count, lists_descriptions, cuts):
    for number in range(count):
        me.write(described(f"s{number}", f".agents/skills/s{number}", "d" * 997 + "END"))
    if lists_descriptions:
        write(me.home, {".codex/config.toml": "[features]\nomit_skill_descriptions = false\n"})
    listing = Codex(me).listing()
    assert ("ddd" in listing) == lists_descriptions
    assert ("ddd" in listing and listing.count("END") < count) == cuts
    assert ("would cut descriptions" in me("list -a codex").err) == cuts
