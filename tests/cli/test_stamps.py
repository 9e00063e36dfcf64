"""An idle `sync` goes by the files' sizes and times. Whatever must be sure reads every byte."""

import os
import sys
import time

import pytest

from skillpm.installer import journal, stat_cache
from tests.support.builders import skill

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no time of a file's last change")

SPY = """
import sys
def spy(event, args):
    if event == "open" and str(args[0]).endswith("SKILL.md"):
        print("READ", args[0], file=sys.stderr)
sys.addaudithook(spy)
"""


@pytest.fixture
def settled(me, upstream, monkeypatch):
    """A project whose copies are old enough to be stamped."""
    monkeypatch.setattr(stat_cache, "_COARSEST_CLOCK_NS", -(10**9))
    me("install acme/skills -s pdf")
    me("sync")
    return me


def edit_and_hide(file):
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(file.read_bytes().replace(b"one", b"two"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_idle_sync_opens_no_skill(settled):
    assert "READ" not in settled.spawn("sync", prelude=SPY).err


@pytest.mark.parametrize("command", ["verify", "sync --locked", "sync --force"])
def test_these_read_every_copy(settled, command):
    read = settled.spawn(command, prelude=SPY).err
    assert ".claude/skills/pdf/SKILL.md" in read
    assert ".agents/skills/pdf/SKILL.md" in read


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(settled, upstream):
    edit_and_hide(settled.project / ".claude/skills/pdf/SKILL.md")
    upstream.commit({"skills/pdf/new.md": "new\n"})
    assert "edited" in settled("update", None).text
    assert (settled.copy("pdf") / "SKILL.md").read_text().endswith("two\n")


@pytest.mark.parametrize("change", [{"more.md": "mine\n"}, {"SKILL.md": None}])
def test_a_file_added_or_deleted_is_seen(settled, change):
    settled.write({f".claude/skills/pdf/{name}": text for name, text in change.items()})
    assert "edited" in settled("list").out


def test_a_file_added_to_an_empty_folder_is_seen(settled):
    (settled.copy("pdf") / "notes").mkdir()
    settled("sync")
    settled.write({".claude/skills/pdf/notes/mine.md": "mine\n"})
    assert "edited" in settled("list").out


def test_a_file_that_has_just_changed_gets_no_stamp(me, upstream, monkeypatch):
    """On a filesystem with a coarse clock it could change again and keep its times."""
    monkeypatch.setattr(stat_cache, "_COARSEST_CLOCK_NS", 3600 * 10**9)
    me("install acme/skills -s pdf")
    me("cache clean")
    me("sync")
    assert not list(me.cache.glob("memos/*-stamps-*"))


def test_damaged_stamps_cost_only_a_reading(settled):
    [file] = settled.cache.glob("memos/*-stamps-*")
    file.write_text("[1, 2")
    assert "READ" in settled.spawn("sync", prelude=SPY).err


def test_list_tells_what_the_files_can_do_whatever_the_lock_says(me):
    me.write(skill("tool", "tool", files={"run.sh": "#!/bin/sh\n"}))
    me("install ./tool")
    lock = me.project / "skillpm.lock"
    lock.write_text(lock.read_text().replace('can = ["scripts"]', "can = []"))
    assert me.pins["tool"]["can"] == []
    for command in ("list", "cache clean", "list"):
        assert me("list --json").json["skills"][0]["can"] == ["scripts"]
        me(command)
    me.write({"tool/run.sh": None})
    me("sync")
    assert me("list --json").json["skills"][0]["can"] == []


def test_an_edit_made_just_before_the_move_is_not_stamped_as_the_new_version(settled, upstream, monkeypatch):
    vouch_for = journal.vouch_for

    def edit_meanwhile(*args):
        edit_and_hide(settled.copy("pdf") / "SKILL.md")
        time.sleep(0.02)  # longer than a tick of the filesystem's clock
        vouch_for(*args)

    upstream.commit(skill("pdf", body="six\n"))
    monkeypatch.setattr(journal, "vouch_for", edit_meanwhile)
    settled("update")
    assert "edited" in settled("list").out
