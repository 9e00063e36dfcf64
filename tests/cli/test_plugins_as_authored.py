"""A plugin behaves as it does under its own installer, or the user is told."""

import json
import re

import pytest

from tests.support.awkward_plugins import COMMAND
from tests.support.builders import Link, skill, write
from tests.support.plugins import CATALOGUE, MANIFEST, catalogue, claude_knows, folders, plugin

KIT = "install acme/market --plugin kit -y -a claude-code"
NODE = {"package.json": '{"dependencies": {"rope": "1.0.0"}}'}
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 4096\n"
INLINE = {"hello": {"content": "Say hello."}}


def publish(server, files=None, entry=None, **keys):
    listed = {"name": "kit", "source": "./plugins/kit", **(entry or {})}
    return server.repo("acme/market", catalogue(listed) | plugin("kit", "one", files=files, **keys))


def manifest(me):
    return json.loads((me.copy("kit") / MANIFEST).read_text())


def on(event, command):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


@pytest.mark.parametrize(
    ("lockfile", "command"),
    [
        ("package-lock.json", "npm ci --ignore-scripts --prefix"),
        ("bun.lock", "bun install --frozen-lockfile --ignore-scripts --cwd"),
    ],
)
def test_locked_node_packages_get_their_command_until_they_are_there(me, server, lockfile, command):
    publish(server, COMMAND | NODE | {lockfile: "{}"})
    assert f"`{command} .claude/skills/kit`" in me(KIT).text
    assert f"`{command} .claude/skills/kit`" in me("doctor", 1).out
    write(me.copy("kit"), {"node_modules/rope/index.js": ""})
    assert me("doctor --json").json["findings"] == []


def test_packages_beside_a_plugins_package_file_are_no_edit(me, server):
    repo = publish(server, COMMAND | NODE | {"server/pyproject.toml": ""})
    me(KIT)
    fetched = {"node_modules/rope/index.js": "", "node_modules/.bin/rope": Link("../rope/index.js")}
    write(me.copy("kit"), fetched | {"server/.venv/pyvenv.cfg": ""})
    me("verify")
    write(me.copy("kit"), {".venv/mine.txt": "Mine.\n"})
    me("verify", 1)
    me("patch kit -y")
    [patch] = (me.project / "skillpm-patches").glob("*.patch")
    assert [line for line in patch.read_text().splitlines() if line.startswith("+++")] == ["+++ b/.venv/mine.txt"]
    write(me.copy("kit"), {"node_modules/knot/index.js": "", "node_modules/.bin/knot": Link("../knot/index.js")})
    repo.commit(plugin("kit", "one", "two"))
    me("update -y")
    assert (me.copy("kit") / "skills/two").is_dir()
    me("undo -y")
    assert (me.copy("kit") / "node_modules/knot/index.js").exists()


@pytest.mark.parametrize("variable", ["${CLAUDE_PLUGIN_DATA}", "${user_config.region}", "${CLAUDE_PLUGIN_ROOT}"])
def test_a_skill_that_uses_the_plugins_variables_comes_whole(me, server, variable):
    publish(server, skill("notes", body=f"Use {variable}.\n"))
    me(KIT)
    assert folders(me) == ["kit"]


def test_a_plugin_that_was_locked_as_plain_skills_gets_whole_only_by_an_install(me, server):
    publish(server, commands=INLINE)
    me(f"{KIT} --skills-only")
    for file in (me.project / "skillpm.toml", me.project / "skillpm.lock"):
        file.write_text(re.sub(r"(, )?skills-only = true", "", file.read_text()))
    me("sync --locked")
    me("update -y")
    assert folders(me) == ["one"]
    me(KIT)
    assert folders(me) == ["kit"]


def test_an_inline_command_comes_along(me, server):
    publish(server, commands=INLINE)
    assert "1 skill, 1 command" in me(KIT).out
    assert manifest(me)["commands"] == INLINE


@pytest.mark.parametrize(
    ("key", "own", "added", "merged"),
    [
        ("commands", None, ["./more/extra.md"], ["./commands", "./more/extra.md"]),
        ("commands", "./commands/go.md", "./more", ["./commands/go.md", "./more/extra.md"]),
        ("commands", None, INLINE, {"go": {"source": "./commands/go.md"}} | INLINE),
        ("agents", None, "./more/extra.md", ["./agents/helper.md", "./more/extra.md"]),
        ("hooks", on("Stop", "a"), on("SessionEnd", "b"), on("Stop", "a") | on("SessionEnd", "b")),
        ("hooks", on("Stop", "a"), on("Stop", "b"), on("Stop", "b")),
        ("hooks", "./own.json", on("Stop", "b"), ["./own.json", on("Stop", "b")]),
        ("defaultEnabled", False, True, True),
    ],
)
def test_an_entry_comes_on_top_of_the_manifest(me, server, key, own, added, merged):
    files = COMMAND | {"agents/helper.md": "Help.\n", "more/extra.md": "Extra.\n", "own.json": "{}"}
    publish(server, files, {key: added}, **({} if own is None else {key: own}))
    me(KIT)
    assert manifest(me)[key] == merged


def test_an_update_takes_what_an_entry_newly_adds(me, server):
    repo = publish(server, COMMAND | {"more/extra.md": "Extra.\n"}, commands="./commands")
    me(KIT)
    repo.commit(catalogue({"name": "kit", "source": "./plugins/kit", "commands": "./more"}))
    me("update -y")
    assert manifest(me)["commands"] == ["./commands", "./more/extra.md"]


def test_a_lock_without_the_entrys_switch_moves_only_by_an_install(me):
    """Release 0.2 locked the same with or without the switch."""
    market = write(me.root / "market", catalogue("kit") | plugin("kit", "one", files=COMMAND))
    install = "install ../market --plugin kit -y -a claude-code"
    me(install)
    lock = (me.project / "skillpm.lock").read_text()
    write(market, catalogue({"name": "kit", "source": "./plugins/kit", "defaultEnabled": False}))
    me("sync --locked")
    assert "install it again" in me("update -y").text
    assert (me.project / "skillpm.lock").read_text() == lock
    me(install)
    assert manifest(me)["defaultEnabled"] is False


@pytest.mark.parametrize("where", ["entry", "manifest"])
def test_a_plugin_that_starts_switched_off_says_how_to_switch_it_on(me, server, where):
    off = {"defaultEnabled": False}
    publish(server, **({"entry": off} if where == "entry" else off))
    assert "`claude plugin enable kit@skills-dir`" in me(KIT).text
    assert manifest(me)["defaultEnabled"] is False
    assert "`claude plugin enable kit@skills-dir`" in me("doctor", 1).out
    write(me.home, {".claude/settings.json": '{"enabledPlugins": {"kit@skills-dir": true}}'})
    assert me("doctor --json").json["findings"] == []


def test_an_entrys_switch_keeps_the_parts_from_other_agents(me, server):
    publish(server, COMMAND, {"defaultEnabled": False})
    assert "left out of kit: for OpenCode, 1 command" in me(f"{KIT} opencode").text
    assert not list(me.project.glob(".opencode/**/*go.md"))


def test_a_projects_monitor_is_said_not_to_start(me, server):
    publish(server, {"monitors/monitors.json": '[{"name": "log", "command": "tail -F log"}]'})
    assert "starts no monitor" in me(KIT).text
    assert "starts no monitor" in me("doctor").text
    assert "starts no monitor" not in me(f"{KIT} -g").text


def test_doctor_in_a_subfolder_says_where_to_start(me, server):
    publish(server, COMMAND)
    me(KIT)
    below = write(me.project / "src", {"main.txt": ""})
    assert "loads kit only when it is started in the project's top folder" in me("doctor", cwd=below).text
    assert "top folder" not in me("doctor").text


@pytest.mark.parametrize(
    "files",
    [
        plugin("kit", "one", at="") | {"plugins/kit": Link("..")},
        plugin("kit", "one", files={"root": Link("../..")}),
        plugin("kit", files={"skills": Link("../../skills")}) | skill("one"),
    ],
)
def test_links_between_the_root_and_a_plugins_folder(me, server, files):
    server.repo("acme/market", catalogue("kit") | files)
    me(KIT)
    assert folders(me) == ["one"]
    me("verify --upstream")


def test_a_plugins_folder_that_links_out_of_the_source_is_refused(me, server):
    server.repo("acme/market", catalogue("kit") | {"plugins/kit": Link("../..")})
    assert "leaves the source" in me(KIT, 2).text


def test_an_lfs_picture_that_no_skill_uses_is_left_out(me, server):
    publish(server, COMMAND | {"docs/banner.gif": POINTER})
    assert "kit comes without docs/banner.gif" in me(KIT).text
    assert not (me.copy("kit") / "docs").exists()
    me("verify --upstream")


@pytest.mark.parametrize(
    "files",
    [
        {"skills/one/map.png": POINTER},
        {"bin/server": POINTER},
        {"map.png": POINTER} | skill("two", body="See ../../map.png\n"),
    ],
)
def test_an_lfs_file_that_may_be_used_is_refused(me, server, files):
    publish(server, files)
    assert "is a Git LFS pointer" in me(KIT, 2).text


def test_a_marketplace_at_the_address_of_its_file(me, server):
    server.repo("acme/kit", plugin("kit", "one", at=""))
    entries = catalogue({"name": "kit", "source": {"source": "github", "repo": "acme/kit"}}, "near")
    url = server.put("https://example.com/team/marketplace.json", entries[CATALOGUE].encode())
    me(f"install {url} --plugin kit -a claude-code")
    assert folders(me) == ["one"]
    me("verify --upstream")
    assert "beside the marketplace's file" in me(f"install {url} --plugin near", 2).text
    me("remove kit")
    claude_knows(me, market={"source": "url", "url": url})
    me("install kit@market -y")
    assert folders(me) == ["one"]


def test_an_entry_may_pin_a_tags_own_id(me, server):
    repo = server.repo("acme/kit", plugin("kit", "one", at=""))
    repo.git("tag", "-am", "first", "v1")
    source = {"source": "github", "repo": "acme/kit", "sha": repo.git("rev-parse", "v1").strip()}
    repo.commit(skill("two"))
    server.repo("acme/market", catalogue({"name": "kit", "source": source}))
    assert "fork" not in me(KIT).text
    assert folders(me) == ["one"]
    me("verify --upstream")
