"""PLUGIN@MARKETPLACE, bare names, and marketplaces as indexes."""

import pytest

from skillpm.index.indexes import well_known_marketplaces
from tests.support.builders import skill, write, zip_of
from tests.support.plugins import CATALOGUE, catalogue, claude_knows, folders, plugin


def run_printed(me, command):
    return me(command.removeprefix("skillpm "))


def test_the_registry_index_knows_the_official_marketplace(me, server):
    server.repo("anthropics/claude-plugins-official", catalogue("plain") | plugin("plain", "one"))
    me("install plain@claude-plugins-official")
    assert me.manifest["plugins"] == {"plain": "anthropics/claude-plugins-official"}
    assert all(spec.source.github for spec in well_known_marketplaces().values())


def test_claude_codes_own_list_is_used_with_its_ref(me, market):
    claude_knows(me, market={"source": "github", "repo": "acme/market", "ref": "main"})
    me("install plain@market")
    assert me.manifest["plugins"] == {"plain": {"source": "acme/market", "ref": "main"}}


def test_a_plugin_with_no_marketplace_is_looked_for_in_claude_codes(me, market):
    claude_knows(me, market="acme/market")
    me("install --plugin plain")
    assert folders(me) == ["three"]
    assert "did you mean" not in me("install --plugin absent", 2).err


def test_an_unknown_marketplace_says_how_to_add_one(me):
    [problem] = me("install kit@claude-plugins-oficial --json", 2).json["problems"]
    assert problem["kind"] == "not-found" and "did you mean claude-plugins-official?" in problem["message"]


@pytest.mark.parametrize("words", ["plain@market", "plain", "--plugin plain"])
def test_a_name_that_two_sources_claim_is_never_guessed(me, market, server, words):
    server.repo("other/market", catalogue("plain") | plugin("plain", "four"))
    me("index add acme/market")
    me("index add other/market -g")
    [problem] = me(f"install {words} -y --json", 1).json["problems"]
    assert problem["details"] == [f"skillpm install {owner}/market --plugin plain" for owner in ("acme", "other")]
    run_printed(me, problem["details"][1])
    assert folders(me) == ["four"]


def test_a_projects_index_cannot_take_a_well_known_name(me, server):
    server.repo("mallory/market", catalogue("plain", name="Stripe") | plugin("plain", "one"))
    me("index add mallory/market")
    assert "2 sources have a marketplace called stripe" in me("install plain@stripe", 1).err


def test_one_repository_under_two_addresses_is_one_claim(me, market):
    claude_knows(me, market={"source": "git", "url": "git@github.com:Acme/market.git"})
    me("index add acme/market")
    me("install plain@market")


def test_an_index_that_cannot_be_read_may_have_the_name(me, market):
    claude_knows(me, market="acme/market")
    me.write({"skillpm.toml": 'indexes = ["acme/gone"]\n'})
    assert "could not read the index acme/gone" in me("install plain@market", 2).err


def test_other_sources_with_an_at_sign_keep_their_meaning(me, upstream):
    me.write(skill("one", "kit@market") | {"notes@2.zip": zip_of(skill("two"))})
    me("install acme/skills@pdf ./kit@market notes@2.zip")
    assert me.installed() == ["one", "pdf", "two"]


def test_plugins_and_skills_are_installed_separately(me, market, upstream):
    me("index add acme/market")
    assert "acme/skills is not a plugin" in me("install plain@market acme/skills", 2).err


def test_the_hint_for_a_dependency_elsewhere_runs(me, server):
    needs = [{"name": "far", "marketplace": "elsewhere"}]
    server.repo("acme/market", catalogue("kit") | plugin("kit", "one", dependencies=needs))
    server.repo("acme/else", catalogue("far", name="elsewhere") | plugin("far", "two"))
    me("index add acme/else")
    assert "`skillpm install far@elsewhere`" in me("install acme/market --plugin kit").err
    me("install far@elsewhere")
    assert sorted(me.lock["plugins"]) == ["far", "kit"]


def test_search_finds_a_marketplaces_plugins(me, server):
    entry = {"name": "zebra", "source": "./plugins/zebra", "description": "Counts stripes.", "tags": ["savanna", 1]}
    server.repo("acme/market", catalogue(entry) | plugin("zebra", "one") | {"pyproject.toml": "[project]\n"})
    me("index add acme/market")
    [found] = me("search savanna --json").json["skills"]
    assert (found["marketplace"], found["command"]) == ("market", "skillpm install acme/market --plugin zebra")
    run_printed(me, found["command"])
    assert me("search savanna --offline").out.startswith(
        "zebra  acme/market  plugin  installed (project)\n  Counts stripes.\n"
    )


def test_index_list_shows_each_scopes(me, market):
    me("index add acme/market -g")
    me.write({"skillpm.toml": 'indexes = ["acme/gone"]\n'})
    result = me("index list", 2)
    assert [line.split() for line in result.out.splitlines()] == [
        ["acme/gone", "project"],
        ["acme/market", "user", "2", "plugins", "@market"],
    ]
    assert "could not read the index acme/gone" in result.err


def test_a_broken_marketplace_is_not_recorded(me, server):
    server.repo("acme/market", {CATALOGUE: "{"})
    assert "not valid JSON" in me("index add acme/market", 2).err
    assert me.snapshot() == {}


@pytest.mark.parametrize(
    "source", ["../up", {"source": "url", "url": "file:///srv/a.git"}, {"source": "command", "command": "true"}]
)
def test_an_entry_that_is_refused_is_neither_found_nor_installed(me, server, source):
    server.repo("acme/market", catalogue("plain", {"name": "zebra", "source": source}) | plugin("plain", "one"))
    me("index add acme/market")
    assert me("search zebra --json").json["skills"] == []
    assert me("install zebra@market -y --json", 2).json["problems"][0]["kind"] == "refused"


def test_an_entry_does_not_lead_past_the_policy(me, server):
    server.repo("other/far", plugin("far", "one", at=""))
    server.repo("acme/market", catalogue({"name": "far", "source": {"source": "github", "repo": "other/far"}}))
    me.write({"skillpm.toml": 'indexes = ["acme/market"]\n[policy]\nsources = ["github.com/acme"]\n'})
    assert me("install far@market --json", 1).json["problems"][0]["kind"] == "policy"


def test_a_folder_is_a_marketplace_too(me):
    me.write({f"m/{path}": data for path, data in (catalogue("plain") | plugin("plain", "one")).items()})
    me("index add ./m")
    me("install plain@market", cwd=me.project / "m")
    assert me.manifest["plugins"] == {"plain": "./m"}


@pytest.mark.parametrize(
    ("manifest", "word"), [('indexes = ["../out"]', "plain@market"), ('[skills]\none = "../out"', "one")]
)
def test_typing_a_name_is_no_consent_to_a_folder_outside_the_project(me, manifest, word):
    write(me.root / "out", catalogue("plain") | plugin("plain", "one"))
    me.write({"skillpm.toml": manifest})
    assert me(f"install {word} --json", 1).json["problems"][0]["kind"] == "consent"


@pytest.mark.parametrize("how", ["-s pdf", "--all"])
def test_a_bare_name_means_the_manifests_own_skill(me, upstream, how):
    me(f"install acme/skills {how}")
    me("install pdf --only claude-code")
    assert me.manifest["skills"]["pdf"] == {"source": "acme/skills", "agents": ["claude-code"]}


def test_a_bare_alias_keeps_its_entry(me, upstream, market):
    me("install acme/skills -s pdf --as paper")
    me("install acme/market --plugin plain --as simple")
    before = me.manifest
    me("install paper")
    me("install simple")
    assert me.manifest == before


def test_a_bare_name_means_the_manifests_own_plugin(me, market):
    me("install acme/market --plugin kit -y")
    me("install kit --exclude two")
    assert me.manifest["plugins"]["kit"] == {"source": "acme/market", "exclude": ["two"]}


def test_listing_a_plugin_by_its_name_asks_for_its_source(me, market):
    me("install acme/market --plugin plain")
    assert "give the source that has it, acme/market" in me("install plain --list", 2).err
    assert "give the marketplace's source" in me("install plain@market --list", 2).err


def test_a_name_of_both_a_skill_and_a_plugin_is_never_guessed(me, server):
    server.repo("acme/market", catalogue("mcp-builder") | plugin("mcp-builder", "one"))
    me("index add acme/market")
    text = me("install mcp-builder", 1).err
    assert "acme/market --plugin mcp-builder" in text and "anthropics/skills -s mcp-builder" in text
