"""What `audit` makes of files under the names that no hash covers."""

import py_compile
import subprocess
import sys

import pytest

from tests.support.builders import Link, skill, skill_md, write


@pytest.fixture
def copy(me):
    me.write({"skillpm.toml": "vendor = true\n"})
    me.write(skill("a", "a", files={"main.py": "import helper\n", "helper.py": "x = 1\n"}))
    me("install ./a")
    return me.copy("a")


def findings(me, code):
    found = me("audit --strict --json", code).json["findings"]
    return [(row["rule"], row["file"].partition(".claude/skills/a/")[2]) for row in found]


def run_script(copy):
    subprocess.run([sys.executable, copy / "main.py"], check=True)
    [cached] = (copy / "__pycache__").iterdir()
    return f"__pycache__/{cached.name}"


def test_the_bytecode_that_running_a_script_leaves_is_no_finding_and_no_edit(me, copy):
    me.commit()
    run_script(copy)
    assert findings(me, 0) == []
    me("verify")


def test_bytecode_that_git_tracks_is_a_finding(me, copy):
    cached = run_script(copy)
    me.commit()
    me.git("add", "-f", copy / cached)
    assert findings(me, 1) == [("unhashed-code", cached)]


def test_bytecode_that_ignores_its_source_is_a_finding(me, copy):
    cached = run_script(copy)
    py_compile.compile(copy / "helper.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    assert findings(me, 1) == [("unhashed-code", cached)]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("__MACOSX/inner/SKILL.md", skill_md("inner")),
        ("__MACOSX/._run.py", "print(1)"),
        ("__pycache__/run.py", "print(1)"),
        ("__pycache__/run.pyc", b"\xf3\r\r\n" + bytes(12)),
        ("__pycache__/fast.cpython-313.pyc", b"\x7fELF"),
        ("deep/.DS_Store", "#!/bin/sh\n"),
        ("Thumbs.db/run.sh", "ls"),
        ("__pycache__", Link("../../../a")),
    ],
)
def test_code_a_skill_or_a_link_under_a_litter_name_is_a_finding(me, copy, path, data):
    write(copy, {path: data})
    assert findings(me, 1) == [("unhashed-code", path)]


def test_what_file_managers_and_git_leave_is_no_finding(me, copy):
    write(copy, {".DS_Store": b"\0\0\0\1Bud1", "Icon\r": "", "__MACOSX/._main.py": b"\0\5\x16\7\0\2"})
    write(copy, {".git/hooks/pre-commit": "#!/bin/sh\n"})
    assert findings(me, 0) == []
