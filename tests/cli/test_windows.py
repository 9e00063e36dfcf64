"""What Windows does in its own way. A test that does not need Windows runs everywhere."""

import os
import re
import subprocess
import sys
import time

import pytest

from skillpm.util import fs
from skillpm.util.errors import quote_for_windows
from tests.support.builders import Exe, read, skill, write, zip_of
from tests.support.needs import make_junction, needs

on_windows = needs("the rules of Windows for names and open files")


def in_cmd(me, line):
    """Type a line that begins with `skillpm` into cmd.exe."""
    line = line.replace("skillpm", f'"{sys.executable}" -P -m skillpm', 1)
    done = subprocess.run(line, shell=True, cwd=me.project, env=me.env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs("cmd.exe")
def test_a_hint_with_a_pattern_runs_in_cmd(me):
    me.write(skill("a", "my skills/a") | skill("b", "my skills/b"))
    [flags] = re.findall(r"take them all with ([^,]*)", me('install "./my skills"', 1).err)
    assert flags == '-s "*"'
    in_cmd(me, f'skillpm install "./my skills" {flags}')
    assert me.installed() == ["a", "b"]


@needs("cmd.exe")
def test_the_single_quotes_of_the_manual_work_in_cmd(me):
    me.write(skill("a") | skill("b"))
    in_cmd(me, "skillpm install ./skills -s '*'")
    assert me.installed() == ["a", "b"]


@needs("cmd.exe")
@pytest.mark.parametrize("word", ["*", "^1.2", ">=1.0,<2", "a b", "a&b|c", "C:\\a b\\", 'say "so"', "it's", "@acme/x"])
def test_a_word_of_a_hint_passes_through_cmd_unchanged(word):
    line = f'"{sys.executable}" -c "import sys; print(sys.argv[1:])" {quote_for_windows(word)}'
    assert subprocess.run(line, shell=True, input="", capture_output=True, text=True).stdout == f"{[word]}\n"


def test_a_word_that_powershell_would_expand_gets_single_quotes():
    assert quote_for_windows("$(it's)&b") == "'$(it''s)^&b'"


def test_a_path_with_a_backslash_is_a_local_source(me):
    me.write(skill("a", "team/a"))
    me(r"install 'team\a'")
    assert me.manifest["skills"] == {"a": "./team/a"}


def test_a_pattern_that_no_shell_filled_in_is_filled_in(me):
    me.write(skill("a", "team/a") | skill("b", "team/b"))
    assert "2 skills" in me(f"validate 'team{os.sep}*'").text
    assert "none" in me(f"validate 'none{os.sep}*'", 2).err


@on_windows
def test_a_lock_that_is_held_open_for_a_moment_is_tried_again(me, monkeypatch):
    me.write(skill("a") | skill("b"))
    me("install ./skills/a")
    with (me.project / "skillpm.lock").open() as held:
        monkeypatch.setattr(time, "sleep", lambda seconds: held.close())
        me("install ./skills/b")
        assert held.closed
    assert list(me.pins) == ["a", "b"]


@on_windows
def test_a_lock_that_stays_open_is_named_and_nothing_changes(me):
    me.write(skill("a") | skill("b"))
    me("install ./skills/a")
    before = me.snapshot()
    with (me.project / "skillpm.lock").open():
        [problem] = me("install ./skills/b --json", 2).json["problems"]
    assert problem["kind"] == "filesystem"
    assert f"{me.project / 'skillpm.lock'}: " in problem["message"]
    assert "close any program that has it open" in problem["hint"]
    assert me.snapshot() == before


def test_watch_sees_the_users_manifest_where_it_lies_beside_the_state(me):
    me.env["XDG_STATE_HOME"] = str(me.config.parent)
    me.write(skill("a") | skill("b"))
    me("install -g ./skills/a -a claude-code")
    with me.start("sync -g --watch") as process:
        try:
            assert "watching" in process.stderr.readline()
            with (me.config / "skillpm.toml").open("a") as manifest:
                manifest.write(f"b = '{me.project / 'skills/b'}'\n")
            deadline = time.monotonic() + 60
            while not (me.home / ".claude/skills/b").exists():
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            process.kill()


@pytest.mark.parametrize("has_receipts", [True, False])
def test_a_desktop_ini_that_appears_in_a_copy_is_no_edit(me, has_receipts):
    me.write(skill("a", files={"docs/a.md": "one\n"}))
    me("install ./skills/a")
    if not has_receipts:
        me.write({".skillpm": None})
    write(me.copy("a"), {"desktop.ini": "[.ShellClassInfo]\r\n", "docs/Desktop.ini": ""})
    me("verify")
    assert me("diff --local").out == ""
    me.write(skill("a", body="two\n"))
    me("sync")
    assert me.body("a") == "two\n"


def test_a_sources_own_desktop_ini_is_hashed(me):
    me.write({"a.zip": zip_of(skill("a", files={"desktop.ini": "one\n"}))})
    me("install a.zip")
    write(me.copy("a"), {"desktop.ini": "two\n"})
    assert "desktop.ini" in me("verify", 1).text


@on_windows
def test_a_locked_skill_named_as_a_device_is_refused_and_the_others_are_installed(me):
    me.write(skill("a") | skill("b"))
    me("install ./skills/a ./skills/b")
    me.write({".claude": None, ".agents": None, ".skillpm": None})
    me.edit("skillpm.toml", "\na = ", "\naux = ")
    me.edit("skillpm.lock", "[skills.a]", "[skills.aux]")
    [problem] = me("sync --json", 2).json["problems"]
    assert problem["message"] == "aux is not a name that Windows allows for a folder, so it was not installed"
    assert me.installed() == ["b"]
    assert "aux" in me.pins
    me("disable aux")
    me("sync")


@on_windows
def test_new_refuses_the_name_of_a_device(me):
    assert me("new con", 2).err == "error: con is not a name that Windows allows\nhint: choose another name\n"
    assert not me.snapshot()


@needs("names that Windows forbids")
def test_elsewhere_new_warns_of_it(me):
    assert "con is not a name that Windows allows" in me("new con").err


def test_a_pipe_that_its_reader_closed_ends_the_command_quietly(me):
    me.write(skill("a", files={"long.md": "line\n" * 200_000}))
    with me.start("show ./skills/a --file long.md") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


@needs("file modes")
def test_a_pin_that_differs_only_in_a_mode_says_so(me):
    me.write(skill("a", files={"run.sh": "go\n"}))
    me("install ./skills/a")
    me.write({"skills/a/run.sh": Exe("go\n")})
    text = me("sync --locked", 1).text
    assert "run.sh is executable, but was not when it was locked" in text
    assert "expected" not in text


def test_a_skill_with_paths_beyond_260_characters_is_installed_changed_and_removed(me):
    path = "/".join(["d" * 60] * 5) + "/notes.md"
    me.write({"a.zip": zip_of(skill("a", files={path: "one\n"}))})
    me("install a.zip")
    write(fs.unlimited(me.copy("a")), {path: "two\n"})
    me("patch a")
    me("verify")
    me("audit")
    me("doctor")
    assert read(fs.unlimited(me.copy("a", ".agents/skills")))[path] == b"two\n"
    me("remove a")
    assert not me.copy("a").exists()
    me("undo")
    me("verify")


@needs("junctions")
def test_what_a_junction_in_a_copy_leads_to_is_neither_copied_nor_deleted(me):
    mine = write(me.root / "mine", {"diary.md": "mine\n"})
    me.write(skill("a"))
    me("install ./skills/a")
    make_junction(me.copy("a") / "more", mine)
    assert "more" in me("verify", 1).text
    me("remove a --force")
    assert read(mine) == {"diary.md": b"mine\n"}
    assert not [name for _, _, names in fs.walk(me.home) for name in names if name == "diary.md"]


@needs("junctions")
def test_a_junction_that_leaves_a_source_is_refused(me):
    me.write(skill("a"))
    make_junction(me.project / "skills/a/more", write(me.root / "mine", {"diary.md": "mine\n"}))
    assert "more" in me("install ./skills/a", 2).err
    assert not me.installed()


@needs("junctions")
def test_a_junction_in_a_skills_place_is_replaced_only_by_force_and_comes_back(me):
    mine = write(me.root / "mine", skill("a", "", body="mine\n"))
    me.write(skill("a"))
    me.copy("a").parent.mkdir(parents=True)
    make_junction(me.copy("a"), mine)
    me("install ./skills/a", 1)
    me("install ./skills/a --force")
    assert read(mine)["SKILL.md"].endswith(b"mine\n")
    me("undo")
    assert me.copy("a").resolve() == mine
