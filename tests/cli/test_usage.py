"""`list --usage`, `--unused` and `--sort`, and `disable` by usage or by source."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.support.builders import read, skill, write
from tests.support.needs import need
from tests.support.plugins import catalogue, plugin
from tests.support.records import ago, claude_call, claude_use, codex_read, line

CLAUDE = ".claude/projects/p/session.jsonl"
CODEX = ".codex/sessions/2026/01/01/rollout-1.jsonl"


def record(me, *lines, file=CLAUDE, since=90):
    write(me.home, {file: line(since, type="start", cwd=str(me.project)) + "".join(lines)})


def age(me):
    for copy in me.project.glob(".*/*/*"):
        os.utime(copy, (ago(60).timestamp(),) * 2)


def day(days):
    return ago(days).astimezone().date()


def usage(me, key="uses", flags="--usage"):
    return {row["name"]: row["usage"][key] for row in me(f"list {flags} --json").json["skills"]}


@pytest.fixture
def tools(me):
    """`saw` is in use, `hoe` was long ago, `axe` never was, and `new` has only just been installed."""
    for name in ("axe", "hoe", "saw", "new"):
        me.write(skill(name))
    me("install ./skills -s axe hoe saw -a claude-code codex")
    age(me)
    me("install ./skills -s new")
    record(me, claude_use(me.copy("hoe"), 40), claude_use(me.copy("saw"), 5), claude_use(me.copy("saw"), 2))


def test_usage_has_its_own_columns_and_says_how_far_back_the_records_go(me, tools):
    assert me("list --sort use").out == (
        "project: seen by claude-code, codex\n"
        "             tokens/prompt  tokens/use  uses   last used\n"
        "  from ./skills\n"
        f"    saw                  5           4     2  {day(2)}\n"
        f"    hoe                  5           4     1  {day(40)}\n"
        "    axe                  5           4     0           -\n"
        "    new                  5           4     0           -\n"
        "    (total)             20          16     3\n"
        "\n"
        "estimated tokens in every prompt: 20 for claude-code, 32 for codex\n"
        f"claude-code: its records go back to {day(90)}\n"
        "codex: it has no records on this machine\n"
    )


def test_sorting_by_cost_orders_sources_and_their_skills(me, upstream):
    me.write(skill("a") | skill("a-much-longer-name") | skill("an-even-longer-name-than-that"))
    me("install acme/skills -s pdf notes")
    me("install ./skills -s '*'")
    names = [text.split()[0] for text in me("list --sort cost").out.splitlines()[3:10]]
    assert names == ["an-even-longer-name-than-that", "a-much-longer-name", "a", "(total)", "from", "notes", "pdf"]


def test_unused_keeps_those_with_no_recent_use_and_marks_the_new(me, tools):
    assert usage(me, "verdict", "--unused 30d") == {"axe": "unused", "hoe": "unused", "new": "new"}
    assert usage(me, "verdict", "--unused 7w") == {"axe": "unused", "new": "new"}
    assert me("list --unused 30d").out.count("installed since") == 1


def test_an_update_does_not_make_a_skill_new(me, upstream):
    me("install acme/skills -s pdf")
    age(me)
    record(me)
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    assert me.body("pdf") == "two\n"
    assert usage(me, "verdict", "--unused 30d") == {"pdf": "unused"}


def test_short_records_and_an_agent_without_any_are_said(me, tools):
    record(me, since=3)
    (me.home / ".cursor").mkdir()
    for command in ("list --unused 30d", "disable --unused 30d --dry-run"):
        text = me(command).text
        assert f"claude-code: its records go back only to {day(3)}" in text
        assert "cursor: it keeps no records that skillpm can read" in text


@pytest.mark.parametrize("files", [{CODEX: "another format\n"}, {".codex/sessions": ""}, {CLAUDE: None}])
def test_without_readable_records_nothing_is_unused(me, tools, files):
    write(me.home, files)
    assert usage(me, "verdict")["axe"] == "unknown"
    assert "cannot tell whether they are used: axe" in me("list --unused 30d").err
    me("disable --unused 30d -y")
    assert len(me.installed()) == 4


def test_damaged_lines_are_skipped(me, tools):
    odd = [[], 7, "<command-name>", {"content": [7, {"input": {"skill": []}}]}]
    damaged = [line(1, type=kind, message=each, skill=1) for each in odd for kind in ("user", "assistant")]
    damaged += ['{"skill":\n', '"skill":' + "[" * 100_000 + "\n", '"skill":' * 600_000 + "\n"]
    damaged += [line(1, skill=1, timestamp="0001-01-01T00:00:00Z"), claude_use(me.project / "a/b/\0", 1)]
    record(me, *damaged, claude_use(me.copy("axe"), 1))
    assert usage(me) == {"axe": 1, "hoe": 0, "new": 0, "saw": 0}


def test_a_namesake_in_another_project_or_scope_does_not_count(me, tools):
    other = me.root / "other"
    write(me.home, skill("saw", ".claude/skills/saw"))
    uses = [claude_use(other / ".claude/skills/axe", 1), claude_use(me.home / ".claude/skills/saw", 1)]
    record(me, *uses, claude_call("hoe", other, 1))
    rows = me("list --usage --json").json["skills"]
    assert [(row["scope"], row["name"]) for row in rows if row["usage"]["uses"]] == [("user", "saw")]


def test_the_other_agents_records_are_read_and_left_as_they_were(me, tools):
    folder = me.copy("axe", ".agents/skills")
    record(me, codex_read(".agents/skills/axe/SKILL.md", me.project, 1), file=CODEX)
    invoked = line(2, type="skill.invoked", data={"name": "axe", "path": str(folder / "SKILL.md")})
    record(me, invoked, file=".copilot/session-state/1/events.jsonl")
    activated = line(3, type="gemini", toolCalls=[{"name": "activate_skill", "args": {"name": "axe"}}])
    record(me, activated, activated, file=".gemini/tmp/p/chats/session-1.jsonl")
    typed = line(4, message={"content": [{"text": f'<skill name="axe" location="{folder / "SKILL.md"}">'}]})
    record(me, typed, file=".pi/agent/sessions/p/1.jsonl")
    write(me.home, {".config/opencode/x": "", ".local/share/opencode/x": ""})
    with closing(sqlite3.connect(me.home / ".local/share/opencode/opencode.db")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE session (id, directory, time_created)")
        database.execute("CREATE TABLE part (session_id, time_created, data)")
        time, part = ago(5).timestamp() * 1000, {"tool": "skill", "state": {"input": {"name": "axe"}}}
        database.execute("INSERT INTO session VALUES (1, ?, ?)", [str(me.project), time])
        database.execute("INSERT INTO part VALUES (1, ?, ?)", [time, json.dumps(part)])
    before = read(me.home / ".local/share/opencode")
    assert usage(me)["axe"] == 5
    assert read(me.home / ".local/share/opencode") == before


def test_a_plugin_is_used_through_its_parts_and_one_that_runs_by_itself_is_never_unused(me, market):
    command = {"commands/go.md": "---\ndescription: Go.\n---\nGo.\n"}
    files = plugin("asked", files=command) | plugin("idle", files=command)
    market.commit(files | catalogue("kit", "plain", "asked", "idle"))
    me("install acme/market --plugin kit plain asked idle -a claude-code -y")
    typed = line(1, type="user", cwd=str(me.project), message={"content": "<command-name>/asked:go</command-name>"})
    record(me, typed, claude_use(me.copy("three"), 1))
    assert usage(me, "verdict") == {"asked": "used", "idle": "unused", "kit": "unknown", "plain": "used"}


def test_disable_unused_shows_the_saving_and_waits_for_a_yes(me, tools):
    refused = me("disable --unused 30d", code=1).err
    assert "kept, as installed since: new\n  axe  5 tokens\n  hoe  5 tokens\n" in refused
    assert "saves about 10 tokens in every prompt" in refused
    me.at_terminal("disable --unused 30d", ("Disable axe, hoe?", "n\n"), code=1)
    assert len(me.installed()) == 4
    me.at_terminal("disable --unused 30d", ("Disable axe, hoe?", "y\n"))
    assert me.installed() == ["new", "saw"]
    me("undo")
    assert len(me.installed()) == 4


def test_disable_unused_keeps_edits_and_what_was_not_named(me, tools):
    record(me, file=CODEX)
    me.edit(".claude/skills/axe/SKILL.md", "thing", "other")
    me("disable axe saw --unused 30d -y")
    assert len(me.installed()) == 4
    assert "kept, as edited: axe" in me("disable --unused 30d -y").err
    assert me.installed() == ["axe", "new", "saw"]


def test_an_imported_skill_is_as_old_as_its_newest_file(me):
    need("links")
    write(me.home / ".claude", skill("old") | skill("revised") | {"skills/revised/notes/a.md": "Today.\n"})
    for file in me.home.glob(".claude/skills/*/SKILL.md"):
        os.utime(file, (ago(60).timestamp(),) * 2)
    record(me)
    me("import -g --all")
    assert usage(me, "verdict", "-g --unused 30d") == {"old": "unused", "revised": "new"}
    me("disable -g --unused 30d -y")
    assert os.listdir(me.home / ".claude/skills") == ["revised"]


def test_disable_unused_says_how_to_go_on_when_it_keeps_everything(me, tools):
    assert "`skillpm disable NAME` switches off a skill that was kept" in me("disable new --unused 30d").err
    assert "was kept" not in me("disable saw --unused 30d").err


def test_a_use_of_one_copy_keeps_the_others(me, tools):
    me.edit(".claude/skills/saw/SKILL.md", "thing", "other")
    record(me, file=CODEX)
    me("disable --unused 30d -y --force")
    assert me.installed() == ["new", "saw"]


def test_disable_unused_keeps_what_a_used_skill_needs(me, server):
    server.repo("acme/kit", skill("top", extra="metadata:\n  requires-skills: base\n") | skill("base") | skill("idle"))
    me("install acme/kit -s top idle -y")
    age(me)
    record(me, claude_use(me.copy("top"), 1))
    me("disable --unused 30d -y")
    assert me.installed() == ["base", "top"]


@pytest.mark.parametrize("period", ["30", "0d", "soon", "99999999999d"])
def test_a_bad_period_is_refused(me, period):
    assert "12h, 30d or 8w" in me(f"list --unused {period}", code=2).err


def test_records_are_not_read_unless_asked_for(me, tools):
    spy = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    for command in ("list --sort cost", "disable axe"):
        modules = set(me.spawn(command, prelude=spy).err.split())
        assert "skillpm.agents.table" in modules
        assert not modules & {"skillpm.agents.usage", "sqlite3"}


def test_disable_and_enable_take_a_source(me, tools, upstream):
    me("install acme/skills -s pdf notes")
    me("disable acme/skills")
    assert me.installed() == ["axe", "hoe", "new", "saw"]
    me("enable https://github.com/acme/skills")
    assert len(me.installed()) == 6
    assert "nothing in this scope matches acme/other" in me("disable acme/other", code=None).err
