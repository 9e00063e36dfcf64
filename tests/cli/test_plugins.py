"""Installing a plugin: whole for Claude Code, as plain skills for the others, and all from one pinned tree."""

import json
import random
import shutil

import pytest

from tests.support.builders import Link, read, skill, skill_md, zip_of
from tests.support.plugins import CATALOGUE, MANIFEST, catalogue, folders, full_plugin, hooks, plugin, under

KIT = "install acme/market --plugin kit -y"


def test_claude_code_gets_it_whole_and_codex_its_skills(me, market):
    result = me(f"{KIT} -a claude-code codex")
    assert result.text == (
        f" + kit  acme/market @ {market.head[:7]}  2 skills, 1 command, 1 subagent, 1 hook, 1 MCP server  scripts\n"
        "   runs when the agent starts: hooks/start.sh now\n"
        "   runs the MCP server db: npx -y db-server\n"
        "Installed 1 plugin for Claude Code and Codex\n"
    )
    assert read(me.copy("kit")) == read(market.path / "plugins/kit")
    assert read(me.copy("one", ".agents/skills")) == read(market.path / "plugins/kit/skills/one")
    assert (folders(me), folders(me, ".agents/skills")) == (["kit"], ["one", "two"])
    assert me.manifest["plugins"] == {"kit": "acme/market"}
    assert me.lock["plugins"]["kit"]["can"] == ["hooks", "mcp", "plugin", "scripts"]
    me("verify")


def test_a_plugin_with_nothing_but_skills_is_plain_skills_for_all(me, market):
    me("install acme/market --plugin plain")
    assert folders(me) == folders(me, ".agents/skills") == ["three"]
    assert me.lock["plugins"]["plain"]["can"] == []


@pytest.mark.parametrize("body", ["See [it](../../NOTES.md).\n", "Read ${CLAUDE_PLUGIN_ROOT}/NOTES.md\n"])
def test_a_skill_that_leaves_its_folder_makes_it_whole(me, server, body):
    server.repo("acme/kit", plugin("kit", at="", files=skill("one", body=body) | {"NOTES.md": "notes"}))
    me("install acme/kit --plugin kit -a claude-code")
    assert (me.copy("kit") / "NOTES.md").is_file()


def test_skills_only_needs_no_yes_and_can_be_taken_back(me, market):
    result = me("install acme/market --plugin kit --skills-only -a claude-code")
    assert "Claude Code gets the skills of kit without its 1 command" in result.text
    assert folders(me) == ["one", "two"]
    assert me.manifest["plugins"]["kit"] == {"source": "acme/market", "skills-only": True}
    assert "runs the MCP server db" in me("install acme/market --plugin kit --no-skills-only", 1).text
    me(f"{KIT} --no-skills-only")
    assert folders(me) == ["kit"]


def test_stray_skills_and_the_catalogue_stay_out(me, server):
    strays = skill("one", "docs/ja/skills/one") | skill("one", ".cursor/skills/one") | skill("top", "")
    inside = {"skills/one/template/SKILL.md": skill_md("template"), ".agents/skills/one": Link("../../skills/one")}
    files = full_plugin("kit", "one", at="", files=strays | inside) | catalogue({"name": "kit", "source": "./"})
    server.repo("acme/kit", files)
    me("install acme/kit --plugin kit -y")
    paths = read(me.copy("kit"))
    assert [path for path in sorted(paths) if path.endswith("SKILL.md")] == [
        "skills/one/SKILL.md",
        "skills/one/template/SKILL.md",
    ]
    assert CATALOGUE not in paths


def test_plugins_that_share_a_root_take_only_the_skills_that_they_list(me, server):
    noise = random.Random(1).randbytes(300_000)
    entry = {"name": "docs", "source": "./", "strict": False, "skills": ["./skills/pdf", "./more/xlsx"]}
    files = skill("pdf") | skill("xlsx", "more/xlsx") | skill("art", files={"big.bin": noise}) | catalogue(entry)
    server.repo("acme/skills", files)
    me("install acme/skills --plugin docs")
    assert folders(me) == ["pdf", "xlsx"]
    assert server.sent < 50_000


def test_a_manifest_is_generated_where_only_the_marketplace_describes_it(me, machine, server):
    servers = {"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}}
    entry = {"name": "go-lsp", "source": "./go", "description": "Go.", "category": "x", "lspServers": servers}
    repo = server.repo("acme/market", catalogue(entry) | {"go/README.md": "Go"})
    result = me("install acme/market --plugin go-lsp -y -a claude-code codex")
    assert "runs the LSP server go: gopls" in result.text
    assert "left out of go-lsp: for Codex, 1 LSP server" in result.text
    expected = {"name": "go-lsp", "description": "Go.", "lspServers": servers}
    assert json.loads((me.copy("go-lsp") / MANIFEST).read_text()) == expected
    pin = me.lock["plugins"]["go-lsp"]
    assert pin["installed"] == pin["whole"] != pin["hash"] and "lsp" in pin["can"]
    repo.commit({CATALOGUE: None})
    me.commit()
    me("sync")
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()


def test_the_manifest_wins_over_the_marketplace(me, server):
    entry = {"name": "kit", "source": "./plugins/kit", "mcpServers": {"other": {"command": "other"}}}
    server.repo("acme/market", catalogue(entry) | plugin("kit", "one", mcpServers={"own": {"command": "own"}}))
    text = me(KIT).text
    assert "MCP server own" in text and "MCP server other" not in text


def test_linked_skills_are_copied_in(me, server):
    files = skill("one") | plugin("kit", files=hooks() | {"skills/one": Link("../../../skills/one")})
    server.repo("acme/market", files | catalogue("kit"))
    me(KIT)
    assert (me.copy("kit") / "skills/one/SKILL.md").is_file() and folders(me, ".agents/skills") == ["one"]


def test_a_plugin_that_is_one_skill(me, server):
    server.repo("acme/kit", plugin("kit", at="", files=skill("kit", "") | hooks()))
    me("install acme/kit --plugin kit -y")
    assert (me.copy("kit") / MANIFEST).is_file()
    assert MANIFEST not in read(me.copy("kit", ".agents/skills"))
    me("verify")


def test_an_entry_in_another_repository_is_followed_to_its_sha(me, machine, server):
    other = server.repo("vendor/tools", full_plugin("kit", "one", at="claude"), host="git.example.com")
    origin = {"source": "git-subdir", "url": other.url.removesuffix(".git"), "path": "claude", "sha": other.head}
    market = server.repo("acme/market", catalogue({"name": "kit", "source": origin | {"ref": "main"}}))
    first, second = other.head, other.commit(skill("two", "claude/skills/two"))
    me(KIT)
    pin = me.lock["plugins"]["kit"]
    assert (pin["commit"], pin["path"], list(pin["skills"])) == (first, "claude", ["one"])
    me("outdated")
    market.commit(catalogue({"name": "kit", "source": origin | {"sha": second}}))
    me("outdated", 1)
    me("update")
    assert folders(me, ".agents/skills") == ["one", "two"]

    shutil.rmtree(market.path)
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()
    mate.git("clean", "-qffdx")
    server.up = False
    mate("sync --locked --offline")
    assert mate.snapshot() == me.snapshot()


def test_exclude_takes_a_skill_out_of_every_copy(me, market):
    result = me(f"{KIT} --exclude 't*' --exclude onw")
    assert "kit has no skill that onw excludes; did you mean one?" in result.text
    assert folders(me, ".agents/skills") == folders(me, ".claude/skills/kit/skills") == ["one"]
    me.edit("skillpm.toml", '"t*", "onw"', '"one"')
    assert me("sync --locked --json", 1).json["problems"][0]["kind"] == "drift"
    me("sync --offline")
    assert folders(me, ".agents/skills") == folders(me, ".claude/skills/kit/skills") == ["two"]
    me("verify")


@pytest.mark.parametrize("name", ["two", "kit:two"])
def test_removing_a_member_excludes_it(me, market, name):
    me(KIT)
    me(f"remove {name}")
    assert me.manifest["plugins"]["kit"]["exclude"] == ["two"]
    assert folders(me, ".agents/skills") == folders(me, ".claude/skills/kit/skills") == ["one"]


def test_remove_and_undo(me, market):
    me(KIT)
    before = me.snapshot()
    me("remove kit")
    assert folders(me) == folders(me, ".agents/skills") == []
    me("undo")
    assert me.snapshot() == before
    me("verify")


def test_remove_for_one_agent(me, market):
    me(f"{KIT} -a claude-code codex")
    me("remove kit -a codex")
    assert (folders(me), folders(me, ".agents/skills")) == (["kit"], [])


def test_an_update_that_changes_nothing_of_it_keeps_the_pin(me, market):
    me(KIT)
    lock = me.lock
    market.commit(plugin("plain", "four") | catalogue("kit", "plain", description="New."))
    me("update")
    assert me.lock == lock


def test_an_update_takes_away_a_skill_that_went(me, market):
    me(KIT)
    market.commit({"plugins/kit/skills/two": None})
    assert "--- a/kit/skills/two/SKILL.md" in me("diff kit").out
    me("update kit")
    assert folders(me, ".agents/skills") == ["one"]


def test_an_edit_in_one_copy_holds_the_whole_plugin(me, market):
    me(KIT)
    me.edit(".agents/skills/two/SKILL.md", "Do the thing", "Mine")
    before = me.snapshot()
    market.commit({"plugins/kit/skills/two": None} | under("plugins/kit", skill("one", body="new\n")))
    [problem] = me("update --json", 1).json["problems"]
    assert (problem["skill"], problem["kind"]) == ("kit", "edited") and me.snapshot() == before


def test_a_local_plugin_follows_its_folder(me):
    me.write(full_plugin("kit", "one", at="kit"))
    me("install ./kit --plugin kit -y")
    me.write(skill("two", "kit/skills/two") | under("kit", hooks("echo new")))
    me("verify", 1)
    me("sync")
    assert folders(me, ".agents/skills") == ["one", "two"]
    me("verify")


def test_a_plugins_own_skills_folder_is_never_removed(me):
    me.write(plugin("kit", "one", at="") | {"skillpm.toml": 'agents = []\ndirs = ["skills"]\n'})
    me("install . --plugin kit")
    me("remove kit")
    assert (me.project / "skills/one/SKILL.md").is_file()


def test_a_plugin_in_a_zip(me):
    me.write({"kit.zip": zip_of(full_plugin("kit", "one", at="kit-1.0"))})
    me("install kit.zip --plugin kit -y")
    assert folders(me) == ["kit"]


def test_an_alias_renames_the_plugin(me, market):
    me(f"{KIT} --as tools")
    assert me.manifest["plugins"] == {"tools": {"source": "acme/market", "plugin": "kit"}}
    assert json.loads((me.copy("tools") / MANIFEST).read_text())["name"] == "tools"
    me("sync --locked")


def test_hash_names_the_plugins_tree(me, machine, market):
    me(KIT)
    mate = machine()
    assert mate(f"{KIT} --hash {'0' * 64} --json", 2).json["problems"][0]["kind"] == "mismatch"
    mate(f"{KIT} --hash {me.lock['plugins']['kit']['hash']}")


def test_a_vendored_plugin_verifies_with_no_cache_and_no_network(me, machine, server, market):
    me.write({"skillpm.toml": 'vendor = true\nagents = ["codex"]\n[policy]\nforbid = ["shell"]\n'})
    me(f"{KIT} --exclude two")
    me.commit()
    server.up = False
    mate = machine().clone(me)
    mate("verify")
    mate("sync --locked")
    mate.edit(".agents/skills/one/SKILL.md", "thing", "other")
    mate("verify", 1)


def test_export_and_restore_offline(me, machine, server, market):
    me(f"{KIT} --exclude two")
    me.edit(".agents/skills/one/SKILL.md", "thing", "other")
    me("patch kit")
    me("export ../all.zip")
    server.up = False
    mate = machine()
    assert "runs the MCP server db" in mate(f"install --from {me.root}/all.zip --offline", 1).text
    mate(f"install --from {me.root}/all.zip --offline -y")
    assert read(mate.project / ".claude") == read(me.project / ".claude")
    assert mate.lock == me.lock


def test_another_lock_passes_its_plugins_on(me, machine, server, market):
    me.write(full_plugin("own", "four", at="own"))
    me(KIT)
    me("install ./own --plugin own -y")
    server.repo("acme/team", read(me.project, without=(".git", ".skillpm", ".claude", ".agents")))
    mate = machine()
    mate("install --from acme/team -y")
    assert (folders(mate), folders(mate, ".agents/skills")) == (["kit", "own"], ["four", "one", "two"])
    mate("sync --locked")


def test_the_files_come_in_one_batch(me, server, market):
    def requests(line):
        server.reset()
        me(line)
        return sum("info/refs" in seen.url for seen in server.seen)

    # The commit and its trees, the catalogue, and then both plugins.
    assert requests("install acme/market --plugin kit plain -y") == 3
    assert requests("sync") == 0


def test_a_name_is_a_skills_or_a_plugins(me, market):
    me.write({"skillpm.toml": '[skills]\nkit = "acme/market"\n[plugins]\nkit = "acme/market"\n'})
    assert "kit is both a plugin and a skill" in me("sync", 2).err
