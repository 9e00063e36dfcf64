"""A sync with nothing to do is answered from a record, and only while all that it depended on stays the same."""

import marshal
import os
import time

import pytest

from skillpm.util import idle_recorder
from tests.support.builders import skill, write
from tests.support.idle import recalled, record

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows always takes the full path")

LOADED = "import atexit, sys; atexit.register(lambda: print('typer' in sys.modules, file=sys.stderr))"


@pytest.fixture
def project(me, upstream, market):
    me.write(skill("own", files={"notes/a.md": "a"}) | {"api/skillpm.toml": "", ".gitignore": "*.log\n"})
    me.write({"skillpm.toml": 'members = ["api"]\n'})
    me.commit()
    me("install acme/skills -s pdf -a claude-code -a gemini-cli")
    me("install ./skills/own")
    me("install acme/market --plugin kit -y")
    me("sync")
    me.commit()
    return me


@pytest.mark.parametrize("line", ["sync", "sync --hook -q -C ./", "sync --start codex"])
def test_a_second_idle_sync_gives_the_same_answer_and_loads_no_command(project, line):
    time.sleep(0.06)
    first, second = (project.spawn(line, prelude=LOADED) for _ in range(2))
    assert (first.err, second.err) == ("True\n", "False\n")
    assert first.out == second.out


@pytest.mark.parametrize("line", ["verify", "sync --locked", "sync --force", "sync -U", "sync --json"])
def test_these_always_take_the_full_path(me, line):
    me.write(skill("own"))
    me("install ./skills/own")
    time.sleep(0.06)
    assert [me.spawn(line, prelude=LOADED).err for _ in range(2)] == ["True\n"] * 2


def same_size_and_time(me):
    file = me.copy("pdf") / "SKILL.md"
    status = file.stat()
    file.write_bytes(file.read_bytes().replace(b"one", b"two"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def moved_and_linked_to(me):
    copy = me.copy("pdf")
    copy.symlink_to(copy.rename(me.project / "elsewhere"))


CHANGES = {
    "a copy, keeping its size and time": same_size_and_time,
    "a new file in a copy": lambda me: write(me.copy("own"), {"notes/b.md": "b"}),
    "a deleted file of a copy": lambda me: (me.copy("own") / "notes/a.md").unlink(),
    "a copy that is moved and linked to": moved_and_linked_to,
    "a mode": lambda me: (me.copy("pdf") / "SKILL.md").chmod(0o755),
    "a deleted copy": lambda me: me.write({".agents/skills/pdf": None}),
    "a local source": lambda me: me.write({"skills/own/notes/b.md": "b"}),
    "an ignore rule": lambda me: me.write({".gitignore": "notes/\n"}),
    "the manifest": lambda me: me.edit("skillpm.toml", "[skills]\n", '[skills]\nnotes = "acme/skills"\n'),
    "a member": lambda me: me.write({"api/skillpm.toml": "agents = ["}),
    "an agent's settings": lambda me: me.write({".gemini/settings.json": "{}"}),
    "a new policy": lambda me: write(me.config, {"skillpm.toml": '[policy]\nforbid = ["hooks"]\n'}),
    "a rival skill of the user's": lambda me: write(me.home, skill("pdf", ".claude/skills/pdf")),
    "an agent that is installed": lambda me: (me.home / ".roo").mkdir(),
    "a variable": lambda me: me.env.update(CLAUDE_CONFIG_DIR=str(me.home / "other")),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.slow
def test_any_change_takes_the_full_path(project, change, monkeypatch):
    monkeypatch.setattr("skillpm.installer.stat_cache._COARSEST_CLOCK_NS", 0)
    record(project)
    record(project)  # this one trusts the stamps that the first made
    project.env["UNRELATED"] = "1"
    (project.home / "unrelated").touch()
    assert recalled(project) is not None
    CHANGES[change](project)
    assert recalled(project) is None


def test_a_file_that_changed_within_one_tick_of_the_run_keeps_it_from_being_recorded(project, monkeypatch):
    monkeypatch.setattr(idle_recorder, "_FINE_TICK_NS", 3600 * 10**9)
    record(project)
    assert recalled(project) is None


def test_a_run_that_warns_or_changes_something_is_not_recorded(project):
    project.write({".agents/skills/pdf": None})
    record(project)
    assert recalled(project) is None
    write(project.home, skill("pdf", ".claude/skills/pdf"))
    assert "warning" in record(project).err
    assert recalled(project) is None


def test_a_run_that_had_to_ask_git_is_not_recorded(project):
    project.write({"skills/own/a.log": "Git says whether this ignored file is tracked all the same."})
    record(project)
    assert recalled(project) is None


@pytest.mark.parametrize("damage", [b"", b"\xff" * 9, b"N"])
def test_a_damaged_record_is_passed_over(project, damage):
    record(project)
    [file] = project.cache.glob("memos/idle-*")
    file.write_bytes(damage)
    assert recalled(project) is None


def test_a_record_that_is_cut_short_is_passed_over(project):
    record(project)
    assert recalled(project) is not None
    [file] = project.cache.glob("memos/idle-*")
    with file.open("r+b") as stream:
        marshal.load(stream)
        marshal.load(stream)
        stream.truncate()
    assert recalled(project) is None


def test_a_hint_is_repeated(project):
    (project.project / ".roo").mkdir()
    (project.home / ".roo").mkdir()
    time.sleep(0.06)
    first, second = (project.spawn("sync", prelude=LOADED) for _ in range(2))
    assert "hint:" in first.err
    assert second.text == first.text.replace("True\n", "False\n")


def test_the_version_loads_no_command(me):
    result = me.spawn("--version", prelude=LOADED)
    assert (result.out, result.err) == (me("--version").out, "False\n")
