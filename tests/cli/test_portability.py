"""What Windows and macOS would do differently, as far as Linux can stand in for them."""

import pytest

from tests.support.builders import Exe, read, skill, write, zip_of
from tests.support.needs import needs
from tests.support.windows import without_modes


def test_a_system_with_no_modes_keeps_the_pinned_ones_and_sees_no_edit(me, server):
    def run(line):
        return without_modes(me, line)

    upstream = server.repo("acme/tools", skill("a", body="one\n", files={"run": Exe("go\n")}))
    run("install acme/tools")
    assert not (me.copy("a") / "run").stat().st_mode & 0o100
    run("verify")
    first = me.snapshot()
    upstream.commit(skill("a", body="two\n"))
    run("update")
    assert me.body("a") == "two\n"
    run("undo")
    assert me.snapshot() == first
    write(me.copy("a"), {"mine.md": "mine\n"})
    run("patch a")
    assert me.pins["a"]["executable"] == ["run"]
    assert b"old mode" not in me.snapshot()["skillpm-patches/a.patch"]
    run("verify")


@needs("file modes")
def test_a_system_with_no_modes_leaves_a_local_skills_pin_alone(me):
    me.write(skill("a", files={"run": Exe("go\n")}))
    me("install ./skills/a")
    me.write({".claude": None, ".agents": None, ".skillpm": None, "skills/a/run": "go\n"})
    without_modes(me, "sync --locked")
    without_modes(me, "verify")
    assert me.installed() == ["a"]


def test_a_system_with_no_modes_still_knows_a_script_by_its_pinned_mode(me):
    def run(line):
        return without_modes(me, f"{line} --json").json

    me.write({"a.zip": zip_of(skill("a", files={"tool": Exe("go\n")}))})
    run("install a.zip")
    assert run("list")["skills"][0]["can"] == run("audit")["skills"][0]["can"] == ["scripts"]
    assert run("use a.zip") == run("use a.zip")


@pytest.mark.parametrize("path", ["aux.md", "docs/NUL", "com1/a.md", "a:b.md", "what?.md", "dot./a", "space "])
def test_a_file_name_that_windows_forbids_gets_a_warning(me, path):
    me.write(skill("a", files={path: ""}))
    assert f"a/{path} is not a name that Windows allows" in me("install ./skills/a").err


def test_so_does_a_skill_named_as_a_device_and_no_name_that_only_looks_like_one(me):
    me.write(skill("con") | skill("console", files={"auxiliary.md": "", "a.nul": "", ".hidden/null": ""}))
    assert "con/SKILL.md is not a name that Windows allows" in me("install ./skills/con").err
    assert "Windows" not in me("install ./skills/console").err


@pytest.mark.parametrize("pair", [("A.md", "a.md"), ("Docs/a", "docs/b"), ("caf\u00e9", "cafe\u0301")])
def test_names_that_are_one_on_macos_are_refused(me, pair):
    me.write({"a.zip": zip_of(skill("a", "", files=dict.fromkeys(pair, "")))})
    assert "one name on macOS" in me("install a.zip", 2).err


def test_a_decomposed_name_is_the_same_skill_as_a_composed_one(me):
    me.write(skill("cafe\u0301", files={"re\u0301sume\u0301.md": "text"}))
    me("install ./skills -s caf\u00e9")
    assert list(me.pins) == me.installed() == ["caf\u00e9"]
    assert read(me.copy("caf\u00e9")) == read(me.project / "skills/cafe\u0301")


def test_backslashes_in_a_manifest_and_in_a_path_are_separators(me):
    me.write(skill("a") | {"skillpm.toml": "dirs = ['bots\\skills']\n[skills]\na = '.\\skills\\a'\n"})
    me("sync")
    assert me.installed("bots/skills") == ["a"]


def test_output_survives_a_console_that_is_not_unicode(me):
    me.write(skill("\u6f6e"))
    assert "\\u6f6e" in me.spawn("install ./skills", env={"PYTHONIOENCODING": "cp1252"}).out
