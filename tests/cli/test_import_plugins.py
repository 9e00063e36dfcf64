"""`import --plugins`, on files laid out as Claude Code writes them."""

import json

import pytest

from tests.support.builders import read, skill, write
from tests.support.plugins import catalogue, claude_knows, folders, full_plugin, plugin, under
from tests.support.records import line

PLAIN = plugin("plain", "three", at="")
KIT = full_plugin("kit", "one", "two", at="")


def update_json(path, key, values):
    document = json.loads(path.read_text()) if path.exists() else {}
    document.setdefault(key, {}).update(values)
    write(path.parent, {path.name: json.dumps(document)})


def claude_installs(me, id, files, commit=None, scope="user", enabled=True, project=None, **keys):
    folder = me.home / ".claude/plugins/cache" / id / "1"
    write(folder, files)
    record = {"scope": scope, "installPath": str(folder), "gitCommitSha": commit, **keys}
    settings = me.home / ".claude/settings.json"
    if scope == "project":
        record["projectPath"] = str(project or me.project)
        settings = (project or me.project) / ".claude/settings.json"
    update_json(me.home / ".claude/plugins/installed_plugins.json", "plugins", {id: [record]})
    update_json(settings, "enabledPlugins", {id: enabled})


def move_on(market):
    return market.commit(under("plugins/plain", skill("three", body="newer\n")))


@pytest.fixture(autouse=True)
def known(me, market):
    claude_knows(me, market="acme/market")


def test_a_plugin_is_pinned_at_claude_codes_commit_and_its_files_stay(me, machine, market):
    commit = market.head
    claude_installs(me, "plain@market", PLAIN, commit, scope="project")
    move_on(market)
    before = read(me.home / ".claude"), (me.project / ".claude/settings.json").read_bytes()
    assert me("import --plugins").err.startswith(
        "hint: `claude plugin uninstall plain@market --scope project --keep-data` removes Claude Code's own plain\n"
    )
    assert before == (read(me.home / ".claude"), (me.project / ".claude/settings.json").read_bytes())
    assert me.manifest == {"agents": ["claude-code"], "plugins": {"plain": "acme/market"}}
    assert me.lock["plugins"]["plain"]["commit"] == commit
    me.commit()
    other = machine().clone(me)
    other("sync --locked")
    assert "newer" not in (other.copy("three") / "SKILL.md").read_text()
    other("update")
    assert "newer" in (other.copy("three") / "SKILL.md").read_text()


@pytest.mark.parametrize(("time", "verdict"), [("2025-01-02T03:04:05.678Z", "unused"), ("soon", "new")])
def test_a_plugin_is_as_old_as_claude_code_says(me, market, time, verdict):
    claude_installs(me, "plain@market", PLAIN, market.head, scope="project", installedAt=time)
    write(me.home, {".claude/projects/p/session.jsonl": line(90, type="start", cwd=str(me.project))})
    me("import --plugins")
    [row] = [row for row in me("list --unused 30d --json").json["skills"] if row["origin"]]
    assert row["usage"]["verdict"] == verdict


def test_a_plugin_of_another_repository_is_pinned_at_that_ones_commit(me, server, market):
    far = server.repo("other/far", plugin("far", "one", at=""))
    commit = far.head
    far.commit(skill("one", body="newer\n"))
    market.commit(catalogue({"name": "far", "source": {"source": "github", "repo": "other/far", "sha": far.head}}))
    claude_installs(me, "far@market", plugin("far", "one", at=""), commit)
    me("import --plugins")
    assert me.lock["plugins"]["far"]["commit"] == commit
    me("sync --locked")
    me("update")
    assert me.lock["plugins"]["far"]["commit"] == far.head


def test_a_stale_commit_gives_way_to_the_files(me, market):
    claude_installs(me, "plain@market", PLAIN | skill("three", body="newer\n"), market.head)
    move_on(market)
    assert me("import --plugins --json").json["warnings"] == []
    assert me.lock["plugins"]["plain"]["commit"] == market.head


@pytest.mark.parametrize(
    ("commit", "why"), [(None, "records no commit"), ("1" * 40, "1111111, which could not be fetched")]
)
def test_with_no_commit_to_be_had_it_takes_the_newest_and_says_so(me, market, commit, why):
    claude_installs(me, "plain@market", PLAIN, commit)
    move_on(market)
    [warning] = me("import --plugins --json").json["warnings"]
    assert why in warning and "differs in skills/three/SKILL.md" in warning
    assert me.lock["plugins"]["plain"]["commit"] == market.head


def test_an_edit_in_claude_codes_copy_is_told(me, market):
    claude_installs(me, "plain@market", PLAIN | skill("three", body="mine\n"), market.head)
    assert "differs in skills/three/SKILL.md" in me("import --plugins").err


def test_hooks_wait_for_a_yes_and_hold_up_no_other_plugin(me, market):
    claude_installs(me, "kit@market", KIT, market.head)
    claude_installs(me, "plain@market", PLAIN, market.head)
    text = me("import --plugins", 1).text
    assert "hooks/start.sh" in text and "uninstall kit@market" not in text
    assert list(me.manifest["plugins"]) == ["plain"]
    text = me("import --plugins --yes").text
    assert folders(me) == ["kit", "three"]
    assert "`claude plugin uninstall kit@market --scope user --keep-data`" in text and "uninstall plain@market" in text
    assert "`skillpm import --plugins -g plain@market` first" in text
    me("import --plugins -g plain@market")
    assert (me.home / ".claude/skills/three").is_dir()


def test_a_terminal_is_asked_once(me, market):
    claude_installs(me, "kit@market", KIT, market.head)
    assert me.at_terminal("import --plugins", ("Allow that?", "y\r")).out.count("Allow that?") == 1
    assert folders(me) == ["kit"]


def test_the_user_scope_takes_no_projects_plugins(me, market):
    claude_installs(me, "kit@market", KIT, market.head, scope="project")
    claude_installs(me, "plain@market", PLAIN, market.head)
    result = me("import --plugins -g --json").json
    assert [change["name"] for change in result["skills"]] == ["plain"]
    assert "claude plugin uninstall plain@market --scope user" in result["hints"][0]


def test_it_says_what_it_could_not_take_and_why(me, market):
    claude_knows(me, market="acme/market", web={"source": "npm", "package": "market"})
    claude_installs(me, "plain@market", PLAIN, market.head)
    claude_installs(me, "kit@market", KIT, enabled=False)
    claude_installs(me, "theirs@market", PLAIN, scope="project", project=me.root / "other")
    claude_installs(me, "boss@market", PLAIN, scope="managed")
    for id in ("gone@market", "page@web", "lost@nowhere"):
        claude_installs(me, id, PLAIN)
    update_json(me.project / ".claude/settings.json", "enabledPlugins", {"wanted@market": True})
    result = me("import --plugins --json", 2).json
    assert [problem["message"].replace(" was not imported", "") for problem in result["problems"]] == [
        "boss@market: an administrator manages it in Claude Code",
        "gone@market: acme/market has no plugin called gone",
        "lost@nowhere: Claude Code has no record of its marketplace",
        "page@web: Claude Code has the marketplace web from a source of the kind 'npm', which skillpm cannot read",
        "wanted@market: Claude Code has it enabled, but not installed",
    ]
    assert "kit@market is not enabled in Claude Code, so it was left out" in result["hints"]
    assert list(me.manifest["plugins"]) == ["plain"]


def test_two_plugins_of_one_name_do_not_replace_each_other(me, market, server):
    server.repo("acme/second", catalogue("plain", name="second") | plugin("plain", "four"))
    claude_knows(me, market="acme/market", second="acme/second")
    claude_installs(me, "plain@market", PLAIN)
    claude_installs(me, "plain@second", plugin("plain", "four", at=""))
    assert "`skillpm install plain@second --as plain-2`" in me("import --plugins", 1).err
    me("install plain@second --as plain-2")
    me("import --plugins")
    assert folders(me) == ["four", "three"]


def test_names_choose_and_a_dry_run_changes_nothing(me, market):
    claude_installs(me, "kit@market", KIT, market.head)
    claude_installs(me, "plain@market", PLAIN, market.head)
    assert "after the import, `claude" in me("import --plugins plain --dry-run").err
    assert me.snapshot() == {}
    assert "it has kit@market, plain@market" in me("import --plugins absent", 2).err


@pytest.mark.parametrize("text", ["{", "[]", '{"plugins": {"a@b": 1, "c": [null]}}'])
def test_a_register_of_another_shape_is_a_plain_error(me, text):
    write(me.home, {".claude/plugins/installed_plugins.json": text})
    me("import --plugins", 2)


def test_a_marketplace_that_only_the_settings_name(me, market):
    claude_installs(me, "plain@team", PLAIN, market.head)
    declared = {"team": {"source": {"source": "github", "repo": "acme/market"}}}
    update_json(me.project / ".claude/settings.json", "extraKnownMarketplaces", declared)
    me("import --plugins")
    assert folders(me) == ["three"]
