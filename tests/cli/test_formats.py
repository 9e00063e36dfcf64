"""Files that a release wrote open, whole, in every later one. Those in tests/data are never regenerated."""

from pathlib import Path

from skillpm.project.lockfile import read_lock, render_lock
from tests.support.builders import Exe, read, skill, write

STORED = read(Path(__file__).parents[1] / "data/format-1")
PLACES = {"receipts.json": ".skillpm/receipts.json", "notes.patch": "skillpm-patches/notes.patch"}
MORE = {"pdf": {"run.sh": Exe("true\n")}, "notes": {"mine.md": "Ours.\n"}}


def test_a_project_of_format_1_verifies_and_its_receipts_tell_an_edit(me):
    me.write({PLACES.get(name, name): data for name, data in STORED.items()} | skill("house", "team/house"))
    for name in (names := ["deploy", "house", "notes", "our-brand", "pdf", "tide"]):
        write(me.copy(name), skill(name, "", files=MORE.get(name)))
    me.edit(".claude/skills/our-brand/SKILL.md", "What our-brand", "What brand")
    assert "verified 6 skills" in me("verify").out
    assert [one["name"] for one in me("sync --locked --offline --json").json["skills"]] == names
    assert all((me.project / PLACES.get(name, name)).read_bytes() == data for name, data in STORED.items())
    write(me.copy("pdf"), {"run.sh": Exe("false\n")})
    assert "was edited (run.sh)" in me("sync --offline", 1).err


def test_nothing_in_a_lock_of_format_1_is_dropped():
    assert render_lock(read_lock(STORED["skillpm.lock"], "lock")) == STORED["skillpm.lock"].replace(
        b"version = 1", b"version = 2"
    )
