"""Marketplaces in each format: what their entries may lead to, versions, renames, dependencies and clashes."""

import hashlib
import json
import re

import pytest

from skillpm.content.ranges import from_npm
from tests.support.builders import Link, skill, zip_of
from tests.support.plugins import CATALOGUE, MANIFEST, catalogue, folders, full_plugin, hooks, plugin, under

KIT = "install acme/market --plugin kit -y"
SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"


def hinted(result):
    return re.search(r"`skillpm ([^`]+)`", result.err.partition("hint:")[2])[1]


@pytest.mark.parametrize(
    ("path", "source", "manifest"),
    [
        (".agents/plugins/marketplace.json", {"source": "local", "path": "./kit"}, ".codex-plugin/plugin.json"),
        (".cursor-plugin/marketplace.json", "kit", ".cursor-plugin/plugin.json"),
        (".github/plugin/marketplace.json", "./kit", ".github/plugin/plugin.json"),
        (".github/plugin/marketplace.json", "kit/", "plugin.json"),
    ],
)
def test_each_agents_catalogue(me, server, path, source, manifest):
    files = {manifest: json.dumps({"name": "kit", "skills": ["./more/"]})} | skill("one") | skill("two", "more/two")
    server.repo("acme/market", catalogue({"name": "kit", "source": source}, path=path) | under("kit", files))
    me(KIT)
    assert folders(me) == ["one", "two"]


def test_an_agent_plugin_needs_no_catalogue_but_a_known_schema(me, server):
    repo = server.repo("acme/market", {"plugin.json": json.dumps({"$schema": SCHEMA, "name": "kit"})} | skill("one"))
    me(KIT)
    assert folders(me) == ["one"]
    repo.commit({"plugin.json": json.dumps({"$schema": SCHEMA.replace("1.0.0", "2.0.0"), "name": "kit"})})
    assert "not a version of Agent Plugins that skillpm knows" in me("update", 2).text


def test_a_bare_source_lies_below_the_plugin_root(me, server):
    files = catalogue({"name": "kit", "source": "kit"}, metadata={"pluginRoot": "./plugins"})
    server.repo("acme/market", files | plugin("kit", "one"))
    me(KIT)


@pytest.mark.parametrize("address", ["acme/market/sub", f"https://github.com/acme/market/blob/main/sub/{CATALOGUE}"])
def test_a_marketplace_in_a_folder(me, server, address):
    server.repo("acme/market", under("sub", catalogue("kit") | plugin("kit", "one")))
    me(f"install {address} --plugin kit")
    assert me.manifest["plugins"]["kit"]["path"] == "sub"
    me("sync --locked")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_catalogue_as_windows_saves_it(me, server, encoding):
    text = json.dumps(json.loads(catalogue("kit")[CATALOGUE]), indent=2).replace("\n", "\r\n")
    server.repo("acme/market", {CATALOGUE: text.encode(encoding)} | plugin("kit", "one"))
    me(KIT)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "is not valid JSON"), ("[]", "is not a JSON object"), ("{}", "has no list"), ("[" * 10**5, "not valid")],
    ids=["cut", "list", "empty", "deep"],
)
def test_a_broken_catalogue_is_named(me, server, text, cause):
    server.repo("acme/market", {CATALOGUE: text} | plugin("kit", "one"))
    error = me(f"{KIT} --json", 2).json["problems"][0]
    assert error["kind"] == "invalid" and CATALOGUE in error["message"] and cause in error["message"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"source": "npm", "package": "kit"}, "comes from npm"),
        ({"source": "command", "command": "touch x"}, "runs nothing from a source"),
        ({"source": "pip"}, "which skillpm does not know"),
        (None, "has no source"),
        ("../secret", "not a folder of its source"),
        ("./a/../../secret", "not a folder of its source"),
        ("/etc", "not a folder of its source"),
        ({"source": "local", "path": "~/.ssh"}, "not a folder of its source"),
        ({"source": "url", "url": "file:///srv/kit"}, "on this machine"),
        ({"source": "url", "url": "/srv/kit"}, "on this machine"),
        ({"source": "url", "url": "python:typer"}, "on this machine"),
        ({"source": "url", "url": "https://127.0.0.1:1/kit.git"}, "on this machine"),
        ({"source": "archive", "url": "./kit.zip"}, "on this machine"),
        ({"source": "url", "url": "ext::sh -c touch% x"}, "cannot be fetched"),
        ({"source": "url", "url": "https://me:pw@example.com/kit.git"}, "with a credential"),
        ({"source": "github", "repo": "a/b", "ref": "--upload-pack=x"}, "is not a git ref"),
        ({"source": "github", "repo": "a/b", "sha": "abc"}, "not 40 hex digits"),
        ({"source": "git-subdir", "url": "a/b", "path": "../x"}, "not a folder of its source"),
    ],
)
def test_an_entry_never_leads_to_this_machine_or_a_command(me, server, source, cause):
    server.repo("acme/market", catalogue({"name": "kit", "source": source}))
    error = me(f"{KIT} --json", 2).json["problems"][0]
    assert error["kind"] == "refused" and cause in error["message"]
    assert all("acme/market" in seen.url for seen in server.seen) and me.snapshot() == {}


def test_a_link_out_of_a_local_marketplace_is_refused(me):
    me.write(
        under("market", catalogue("kit") | plugin("kit", "one", files={"key": Link("../../../key")})) | {"key": "x"}
    )
    assert "leaves the source" in me("install ./market --plugin kit", 2).text


def test_an_archive_must_have_its_digest(me, server):
    data = zip_of(plugin("kit", "one", at="kit-1"))
    origin = {"source": "archive", "url": server.put("https://example.com/kit.zip", data), "sha256": "0" * 64}
    market = server.repo("acme/market", catalogue({"name": "kit", "source": origin}))
    assert me(f"{KIT} --json", 2).json["problems"][0]["kind"] == "mismatch"
    market.commit(catalogue({"name": "kit", "source": origin | {"sha256": hashlib.sha256(data).hexdigest().upper()}}))
    me(KIT)
    assert folders(me) == ["one"]


def test_a_submodule_beside_its_skills_is_left_out_with_a_word(me, server):
    repo = server.repo("acme/market", plugin("kit", "one", at=""))
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head},evals")
    repo.git("commit", "-qm", "add")
    assert "kit comes without its git submodule evals" in me(KIT).text


def test_an_unknown_name_suggests_one(me, market):
    assert "has no plugin called kti; did you mean kit?" in me("install acme/market --plugin kti", 2).err


def test_a_range_is_met_by_the_plugins_own_tags(me, market):
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        market.commit(under("plugins/kit", skill("one", body=version)))
        market.git("tag", f"kit--v{version}")
    market.git("tag", "plain--v1.9.0")
    me(f"{KIT} --version '<2'")
    assert me.lock["plugins"]["kit"]["ref"] == "kit--v1.1.0"
    assert me("outdated --json").json["newer"] == {"kit": "kit--v2.0.0"}
    me.edit("skillpm.toml", "<2", "<3")
    me("sync --offline")
    me("sync --locked")
    me("update")
    assert me.lock["plugins"]["kit"]["ref"] == "kit--v2.0.0"


def test_a_ref_holds_the_marketplace_and_outdated_says_how_to_let_go(me, market):
    me(f"{KIT} --ref {market.head}")
    market.commit(under("plugins/kit", skill("one", body="new\n")))
    me(hinted(me("outdated")))
    assert me.lock["plugins"]["kit"]["commit"] == market.head


def test_a_renamed_plugin_is_followed(me, machine, market):
    me(KIT)
    market.commit(catalogue({"name": "tools", "source": "./plugins/kit"}, renames={"kit": "tools", "plain": None}))
    assert me("update").text == "1 plugin is up to date\n"
    market.commit({"plugins/kit/README.md": "news"})
    assert "kit is now called tools in acme/market" in me("update").text
    assert folders(me) == ["kit"]
    mate = machine()
    assert "kit is now called tools" in mate(KIT).text
    assert list(mate.manifest["plugins"]) == ["tools"]
    assert "has withdrawn the plugin plain" in mate("install acme/market --plugin plain", 2).err


def test_a_plugin_that_left_its_marketplace_stays(me, market):
    me(KIT)
    market.commit(catalogue("plain") | {"plugins/kit": None})
    assert "kit is no longer in acme/market" in me("update", 1).err
    assert folders(me) == ["kit"]


def test_dependencies_come_and_go_with_it(me, machine, server):
    needs = ["base", {"name": "far", "marketplace": "elsewhere"}, "absent"]
    files = plugin("kit", "one", dependencies=needs) | full_plugin("base", "two", dependencies=["kit"])
    server.repo("acme/market", catalogue("kit", "base") | files)
    assert "base has hooks or servers that start by themselves" in me("install acme/market --plugin kit", 1).text
    text = me(KIT).text
    assert "needs the plugin far of the marketplace elsewhere; `skillpm install far@elsewhere`" in text
    assert "needs the plugin absent, which acme/market does not have" in text
    assert me.lock["plugins"]["base"]["needed-by"] == ["kit"]
    me("sync --locked --offline")
    me("update")
    me("remove kit")
    assert folders(me) == []
    me(f"{KIT} --no-deps")
    assert list(me.lock["plugins"]) == ["kit"]


def test_a_dependencys_range_is_npms(me, server):
    files = plugin("kit", "one", dependencies=[{"name": "base", "version": "^1.0"}]) | plugin("base", "two")
    repo = server.repo("acme/market", catalogue("kit", "base") | files)
    repo.git("tag", "base--v1.4.0")
    repo.commit(plugin("base", "three"))
    repo.git("tag", "base--v2.0.0")
    me(KIT)
    assert folders(me) == ["one", "two"]


@pytest.mark.parametrize(
    ("npm", "ours"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("~2.1.0", ">=2.1.0,<2.2"),
        ("1.x", "==1.*"),
        ("=2.1.0", "==2.1.0"),
        (">=1.4 <=2", ">=1.4,<3"),
        ("1.0.0 - 2.0.0", ">=1.0.0,<=2.0.0"),
        ("", "*"),
        ("1 || 2", None),
    ],
)
def test_npm_ranges(npm, ours):
    assert from_npm(npm) == ours


@pytest.fixture
def rivals(server):
    files = plugin("a", "same", "x", files=hooks()) | plugin("b", "same", "y", files=hooks())
    return server.repo("acme/market", catalogue("a", "b") | files)


def test_two_plugins_with_one_skill_get_a_command_that_runs(me, rivals):
    result = me("install acme/market --plugin a b -a claude-code codex -y", 1)
    assert "the plugin b and the plugin a would both put same in .agents/skills" in result.err
    assert me.snapshot() == {}
    me(hinted(result))
    assert me.manifest["agents"] == ["claude-code", "codex"]
    assert (folders(me), folders(me, ".agents/skills")) == (["a", "b"], ["same", "x", "y"])


def test_they_do_not_clash_where_they_share_no_folder(me, rivals):
    me("install acme/market --plugin b -y")
    assert me("install acme/market --plugin a -y --json", 1).json["problems"][0]["kind"] == "collision"
    me("install acme/market --plugin a -y --only claude-code")
    me("verify")


def test_an_update_that_would_take_a_skills_folder_is_held(me, market, upstream):
    me("install acme/skills -s pdf")
    me(KIT)
    market.commit(under("plugins/kit", skill("pdf")))
    result = me("update", 1)
    assert me.body("pdf") == "one\n"
    me(hinted(result))
    me("update")


def test_a_skill_that_would_take_a_members_folder_is_told_how_to_make_room(me, market):
    me(KIT)
    me.write(skill("one", "one", body="mine\n"))
    me(hinted(me("install ./one", 1)))
    me("install ./one")
    assert me.body("one") == "mine\n"


def test_a_plugin_takes_over_its_skills_that_were_installed_alone(me, market):
    me("install acme/market -s one")
    assert "one now comes with the plugin kit" in me(KIT).text
    assert not me.manifest["skills"] and folders(me) == ["kit"]
    me("undo")
    assert folders(me) == ["one"]


def test_a_plugin_and_a_skill_cannot_have_one_name(me, market):
    me.write(skill("kit", "kit"))
    me("install ./kit")
    assert me(f"{KIT} --json", 1).json["problems"][0]["kind"] == "collision"
    me(f"{KIT} --force")
    assert (me.copy("kit") / MANIFEST).is_file() and folders(me, ".agents/skills") == ["one", "two"]
    assert "collides with the plugin kit" in me("install ./kit", 1).err
