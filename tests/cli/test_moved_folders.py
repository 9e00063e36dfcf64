"""Folders that move under skillpm: a watched source, and an agent's own."""

import shutil
import time
from unittest import mock

import pytest

from skillpm.agents.table import AGENTS
from tests.support.builders import read, skill, write
from tests.support.needs import need

OLD, NEW = ".gemini/antigravity/skills", ".gemini/config/skills"


@pytest.mark.parametrize("moved", ["dist/notes", "dist", None])
def test_a_watch_goes_on_after_a_build_replaces_its_folder(me, moved):
    def build(body):
        write(me.root, skill("notes", "dist/notes", body))
        deadline = time.monotonic() + 20
        while not read(me.copy("notes")).get("SKILL.md", b"").endswith(body.encode()):
            assert time.monotonic() < deadline, body
            time.sleep(0.05)

    write(me.root, skill("notes", "dist/notes"))
    me("install ../dist/notes")
    with me.start("sync --watch") as process:
        try:
            assert any("watching" in line for line in process.stderr)
            if moved:
                (me.root / moved).rename(me.root / "old")
            else:
                need("the deletion of a watched folder")
                shutil.rmtree(me.root / "dist")
            build("second")
            build("third")
        finally:
            process.kill()


@pytest.fixture
def in_the_former_folder(me, upstream):
    former = AGENTS["antigravity"]._replace(user=f"~/{OLD}", former_user=None)
    with mock.patch.dict(AGENTS, antigravity=former):
        me("install -g acme/skills -s pdf notes -a antigravity")
    write(me.home / OLD, skill("mine", "mine"))


def test_a_sync_moves_antigravitys_copies_and_leaves_the_users_own(me, in_the_former_folder):
    me("sync -g")
    assert sorted(read(me.home / NEW)) == ["notes/SKILL.md", "pdf/SKILL.md"]
    assert sorted(read(me.home / OLD)) == ["mine/SKILL.md"]
    me("verify -g")


def test_an_edited_copy_in_the_former_folder_is_kept_and_named(me, in_the_former_folder):
    write(me.home / OLD, {"pdf/mine.md": "mine"})
    assert "antigravity" in me("sync -g", 1).err
    assert read(me.home / OLD)["pdf/mine.md"] == b"mine"
    [backup] = me("sync -g --force --json").json["kept"]
    assert read(backup)["mine.md"] == b"mine"
    assert sorted(read(me.home / OLD)) == ["mine/SKILL.md"]
