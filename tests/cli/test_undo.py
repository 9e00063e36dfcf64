import os

from skillpm.installer.history import HISTORY
from tests.support.builders import skill, write


def test_each_change_is_undone_in_turn_offline_with_no_cache(me, server, upstream):
    me.write(skill("notes", ".claude/skills/notes", body="mine\n"))
    states = []
    for line in ("install acme/skills -s pdf", "install acme/skills -s notes --force", "update", "remove pdf"):
        states.append(me.snapshot())
        me(line)
        me("sync")
        upstream.commit(skill("pdf", body=f"{line}\n"))
    me("cache clean")
    server.up = False
    assert "would undo: remove pdf" in me("undo --dry-run").out
    for state in reversed(states):
        me("undo")
        assert me.snapshot() == state
    assert "nothing to undo" in me("undo", 2).err


def test_undo_refuses_to_lose_an_edit(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {"mine.md": "x"})
    assert ".claude/skills/pdf has changed" in me("undo", 1).err
    write(me.copy("pdf"), {"mine.md": None})
    me.edit("skillpm.toml", "[skills]", "# mine\n[skills]")
    assert "skillpm.toml has changed" in me("undo", 1).err
    assert me.installed() == ["pdf"]


def test_history_is_bounded_but_what_force_displaced_stays(me):
    me.write(skill("a", "a") | {".claude/skills/a/SKILL.md": "mine"})
    [kept] = me("install ./a --force --json").json["kept"]
    for number in range(HISTORY + 2):
        me.write(skill("a", "a", body=str(number)))
        me("sync")
    assert len(os.listdir(me.project / ".skillpm/history")) == HISTORY
    assert os.listdir(kept) == ["SKILL.md"]
