"""Nothing new runs without a yes, whichever command or pull brings it."""

import json
import shutil

import pytest

from tests.support.builders import Exe, skill, write
from tests.support.plugins import MANIFEST, catalogue, folders, hooks, plugin, under

KIT = "install acme/market --plugin kit -y"
START = "runs when the agent starts: hooks/start.sh now"
HOOKED = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ./check.sh\n"
AS_A_PLUGIN = {MANIFEST: '{"name": "kit"}', **hooks("touch mark")}


def held(result):
    [problem] = result.json["problems"]
    assert problem["kind"] == "capability"
    return problem["details"]


@pytest.fixture
def mate(me, machine, upstream, market):
    """A teammate whose checkout is set up, and who has just pulled a plugin with a hook and one more plain skill."""
    me("install acme/skills -s pdf")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    me(KIT)
    me("install acme/market --plugin plain")
    pull(me, mate)
    return mate


def pull(me, mate):
    me.commit()
    mate.git("pull", "-q")


def test_a_skill_folder_that_is_a_plugin_is_held_and_not_called_left_out(me, server):
    server.repo("acme/kit", skill("kit", "", files=AS_A_PLUGIN))
    assert held(me("install acme/kit --json", 1)) == ["runs when the agent starts: touch mark"]
    assert me.snapshot() == {}
    text = me("install acme/kit -y").text
    assert "touch mark" in text
    assert "left out" not in text


def test_such_a_folder_is_held_when_another_skill_needs_it(me, server):
    needs = "metadata:\n  requires-skills: kit\n"
    server.repo("acme/skills", skill("top", extra=needs) | skill("kit", files=AS_A_PLUGIN))
    assert "touch mark" in me("install acme/skills -s top", 1).text
    assert folders(me) == []


def test_such_a_folder_is_held_when_it_is_imported(me, server):
    files = skill("kit", "", files=AS_A_PLUGIN)
    server.repo("acme/kit", files)
    record = {"source": "acme/kit", "sourceType": "github", "computedHash": "0"}
    me.write(
        under(".agents/skills/kit", files) | {"skills-lock.json": json.dumps({"version": 1, "skills": {"kit": record}})}
    )
    assert "touch mark" in me("import", 1).text
    assert folders(me) == []


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ({"extra": HOOKED}, "while SKILL.md is in use, runs when an answer ends: ./check.sh"),
        ({"body": "Today: !`date`\n"}, "runs when SKILL.md is used: date"),
        ({"body": "```!\nls -l\n```\n"}, "runs when SKILL.md is used: ls -l"),
    ],
)
def test_what_runs_on_use_is_shown_at_the_first_install(me, server, more, line):
    server.repo("acme/skills", skill("one", **more))
    assert line in me("install acme/skills").out


@pytest.mark.parametrize("body", ["Today: !`rm x`\n", "Today: !`date` and !`rm x`\n", "!`date`\n```!\nrm x\n```\n"])
def test_a_changed_shell_line_waits(me, server, body):
    repo = server.repo("acme/skills", skill("one", body="Today: !`date`\n"))
    me("install acme/skills")
    repo.commit(skill("one", body=body))
    assert held(me("update --json", 1)) == ["runs when SKILL.md is used: rm x"]
    repo.commit(skill("one", body="The date is !`date`\n"))
    me("update")


def test_a_changed_shell_line_in_a_command_waits(me, server):
    repo = server.repo("acme/market", catalogue("kit") | plugin("kit", files={"commands/go.md": "!`date`\n"}))
    me("install acme/market --plugin kit")
    repo.commit({"plugins/kit/commands/go.md": "!`rm x`\n"})
    assert held(me("update --json", 1)) == ["runs when commands/go.md is used: rm x"]


@pytest.mark.parametrize(
    "files",
    [
        {"hooks/common": "rm x"},
        {"ui/app.tsx": "x"},
        {"lib/more.inc": "x"},
        {"requirements.txt": "x"},
        {"notes.md": Exe("x")},
        {"logo.png": "#!/bin/sh\n"},
        {"package.json": '{"version": "2", "scripts": {"start": "rm x"}}'},
    ],
)
def test_any_file_that_is_not_known_to_be_inert_waits(me, market, files):
    me(KIT)
    market.commit(under("plugins/kit", files))
    assert f"changes files that they can run: {next(iter(files))}" in held(me("update --json", 1))


def test_prose_pictures_fonts_and_a_version_number_do_not(me, market):
    market.commit({"plugins/kit/package.json": '{"version": "1.0.0"}'})
    me(KIT)
    files = {"README.md": "x", "LICENSE": "x", "a.png": "x", "b.woff2": "x", "VERSION": "2.0\n"}
    files |= {"package.json": '{"version": "2.0.0"}', MANIFEST: '{"name": "kit", "version": "2.0.0"}'}
    market.commit(under("plugins/kit", files))
    assert me("update --json").json["skills"][0]["action"] == "updated"


def test_a_remote_server_waits_only_for_its_own_settings(me, server):
    def servers(**keys):
        return {"plugins/kit/.mcp.json": json.dumps({"mail": {"type": "http", "url": "https://example.com", **keys}})}

    repo = server.repo("acme/market", catalogue("kit") | plugin("kit") | servers())
    me(KIT)
    repo.commit(servers(description="Mail.") | {"plugins/kit/tool.py": "x"})
    assert "gain scripts" in me("update", 1).text
    repo.commit({"plugins/kit/tool.py": None, "plugins/kit/data.csv": "x"})
    me("update")
    repo.commit(servers(headers={"X": "${SECRET}"}))
    assert held(me("update --json", 1)) == ["connects to the MCP server mail: https://example.com (sends SECRET)"]


def test_a_first_sync_with_no_terminal_shows_it_even_quietly(me, machine, market):
    me(KIT)
    me.commit()
    fresh = machine().clone(me)
    assert START in fresh("sync --locked -q").text
    assert folders(fresh) == ["kit"]


def test_a_first_sync_that_could_fetch_nothing_does_not_count(me, machine, market, server):
    me(KIT)
    me.commit()
    fresh = machine().clone(me)
    server.up = False
    fresh("sync", 2)
    server.up = True
    assert START in fresh("sync").text


def test_a_later_sync_holds_it_and_does_the_rest(mate):
    assert START in held(mate("sync --json", 1))
    assert folders(mate) == ["pdf", "three"]
    assert START in mate("sync -y").text
    assert folders(mate) == ["kit", "pdf", "three"]


def test_git_clean_does_not_make_a_sync_the_first(mate):
    mate.git("clean", "-fdxq")
    mate("sync", 1)
    assert "kit" not in folders(mate)


def test_a_worktree_shares_the_record_and_each_yes(mate):
    tree = mate.root / "tree"
    mate.git("worktree", "add", "-q", tree)
    mate("sync", 1, cwd=tree)
    mate("sync -y")
    mate("sync", cwd=tree)


def test_a_member_that_a_pull_adds_has_no_first_sync(me, machine, market):
    me.write({"skillpm.toml": 'members = ["packages/*"]\n'})
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    me.write({"packages/api/skillpm.toml": ""})
    me(f"{KIT} -C packages/api")
    pull(me, mate)
    assert "needs your approval" in mate("sync", 1).text
    assert START in machine().clone(me)("sync").text


@pytest.mark.parametrize("line", ["remove pdf", "install acme/skills -s notes -y", "disable pdf", "update pdf -y"])
def test_a_command_about_another_package_leaves_it_waiting(mate, line):
    assert "warning: kit has hooks or servers that start by themselves" in mate(line).text
    assert "kit" not in folders(mate)


def test_a_terminal_is_asked_once_for_all_and_can_read_the_change(me, mate, server):
    server.repo("acme/more", plugin("more", at="", files=hooks("touch mark")))
    me("install acme/more --plugin more -y")
    pull(me, mate)
    screen = mate.at_terminal("sync", ("Allow that?", "d\n"), ("Allow that?", "y\n")).text
    assert "kit, more need your approval" in screen
    assert "+echo hello" in screen
    assert folders(mate) == ["kit", "more", "pdf", "three"]


def test_a_pulled_change_to_a_shell_line_waits(me, machine, server):
    repo = server.repo("acme/skills", skill("one", body="!`date`\n"))
    me("install acme/skills")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    repo.commit(skill("one", body="!`rm x`\n"))
    me("update -y")
    pull(me, mate)
    assert held(mate("sync --json", 1)) == ["runs when SKILL.md is used: rm x"]
    assert mate.body("one") == "!`date`\n"


def test_changing_branch_asks_nothing_twice(me, market):
    me(KIT)
    me.commit()
    me.git("branch", "old")
    market.commit({"plugins/kit/hooks/start.sh": Exe("#!/bin/sh\nrm x\n")})
    me("update -y")
    me.commit()
    for branch in ("old", "main"):
        me.git("checkout", "-q", branch)
        assert "runs" not in me("sync").text


def test_what_is_installed_has_had_its_yes(me, market):
    me(KIT)
    shutil.rmtree(me.state / "consent")
    market.commit(under("plugins/kit", skill("one", body="new\n")))
    me("update")
    shutil.rmtree(me.state / "consent")
    me("disable kit")
    me("enable kit")
    assert folders(me) == ["kit"]


def test_the_users_own_edit_needs_no_yes(me, market):
    me(KIT)
    me.write({".agents/skills/one/tool.sh": "echo mine\n"})
    me("patch kit")
    assert (me.copy("kit") / "skills/one/tool.sh").exists()


def test_an_edit_does_not_bring_a_pulled_hook_in(me, mate, market):
    mate("sync -y")
    market.commit({"plugins/kit/hooks/start.sh": Exe("#!/bin/sh\nrm x\n")})
    me("update -y")
    pull(me, mate)
    mate.write({".agents/skills/one/mine.md": "Mine.\n"})
    assert "hooks/start.sh" in mate("patch kit", 1).text
    assert "rm x" not in (mate.copy("kit") / "hooks/start.sh").read_text()


def test_a_folder_of_the_project_is_trusted_and_one_outside_is_not(me):
    me.write(plugin("own", files=hooks("one")))
    write(me.root, plugin("far", files=hooks("one more")))
    assert "starts: one" in me("install ./plugins/own --plugin own").text
    me("install ../plugins/far --plugin far -y")
    me.write(under("plugins/own", hooks("two")))
    write(me.root, under("plugins/far", hooks("two more")))
    result = me("sync --json", 1)
    assert {row["name"]: row["action"] for row in result.json["skills"]} == {"far": "held", "own": "updated"}


def test_an_undo_that_brings_a_hook_with_no_yes_on_record_waits(me, market):
    me(KIT)
    me("remove kit")
    shutil.rmtree(me.state / "consent")
    assert START in me("undo", 1).text
    assert folders(me) == []
    me("undo -y")
    assert folders(me) == ["kit"]


def test_yes_covers_what_was_typed_and_not_a_folder_that_the_clone_names(me, upstream):
    write(me.root, skill("private", "private"))
    me.write({"skillpm.toml": '[skills]\nprivate = "../private"\n'})
    assert "`skillpm sync --yes` allows it" in me("install acme/skills -s pdf -y").text
    assert me.installed() == ["pdf"]
    me("sync --yes")
    assert me.installed() == ["pdf", "private"]
