"""What the process is given: its streams, its folder and its arguments."""

import os
import shlex
import subprocess
import sys

import pytest

from skillpm.cli.main import _COMMANDS
from tests.support.builders import skill
from tests.support.needs import WINDOWS, need

NOT_UTF8 = b"\xff".decode(errors="surrogateescape")
NOT_UTF8_AS_SHOWN = r"\xed\xb3\xbf" if WINDOWS else r"\xff"  # on Windows it is half of a UTF-16 pair
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def in_shell(me, script):
    """Run a script in which `skillpm` is a real process."""
    need("a POSIX shell")
    function = f'skillpm() {{ {shlex.quote(sys.executable)} -P -m skillpm "$@"; }}'
    command = ["sh", "-c", f"{function}\n{script}"]
    return subprocess.run(
        command, cwd=me.project, env=me.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def local(me):
    me.write(skill("a", "a"))


@pytest.mark.parametrize("line", ["list", "list --json", "--version", "show ./a --file SKILL.md"])
def test_a_closed_standard_output_is_an_error(me, local, line):
    done = in_shell(me, f"skillpm {line} >&-")
    assert done.returncode == 2
    assert done.stderr == (
        "error: could not write to standard output: it is closed\n"
        "hint: send it to a file or a pipe that can take it; any change that the command made still stands\n"
    )


@needs_full_device
@pytest.mark.parametrize("line", ["list", "agents --json", "remove nothing --json", "validate a --format sarif"])
def test_a_full_standard_output_is_an_error(me, local, line):
    done = in_shell(me, f"skillpm {line} >/dev/full")
    error, hint = done.stderr.splitlines()
    assert done.returncode == 2
    assert error == "error: could not write to standard output: No space left on device"
    assert hint.startswith("hint: ")


@pytest.mark.parametrize("redirection", [">&-", pytest.param(">/dev/full", marks=needs_full_device)])
def test_help_that_cannot_be_printed_is_an_error(me, redirection):
    done = in_shell(me, f"skillpm --help {redirection}")
    assert done.returncode == 2
    assert [line.partition(":")[0] for line in done.stderr.splitlines()] == ["error", "hint"]


@pytest.mark.parametrize("redirection", ["2>&-", ">&- 2>&-", pytest.param("2>/dev/full", marks=needs_full_device)])
def test_a_notice_that_cannot_be_printed_fails_the_command(me, local, redirection):
    me("install ./a")
    assert me("diff").err == "nothing would change\n"
    done = in_shell(me, f"skillpm diff {redirection}")
    assert (done.returncode, done.stdout) == (2, "")


def test_closed_streams_that_a_command_does_not_use_do_no_harm(me, upstream):
    assert in_shell(me, "skillpm install acme/skills -s pdf -q <&- >&- 2>&-").returncode == 0
    assert me.installed() == ["pdf"]
    me("verify")


def test_a_question_with_standard_input_closed_is_an_error(me, upstream):
    done = in_shell(me, "skillpm install acme/skills <&-")
    assert (done.returncode, done.stderr) == (1, me("install acme/skills", 1).err)


@pytest.mark.parametrize("line", ["list", "sync -g", "new b", "list -C .."])
def test_a_deleted_current_folder_is_an_error(me, line):
    done = in_shell(me, f"mkdir gone && cd gone && rmdir ../gone && skillpm {line}")
    assert done.returncode == 2
    assert done.stderr == (
        "error: the current folder has been deleted\nhint: change to a folder that exists, then run the command again\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "install ./a --dir {}",
        "install ./{}",
        "install ./a --all --exclude {}",
        "install acme/skills --ref {}",
        "install --from {}",
        "new b -d {}",
        "index add ./{}",
        "index build ./a -o site --title {}",
    ],
)
def test_an_argument_that_cannot_be_stored_is_refused(me, local, line):
    before = me.snapshot()
    [problem] = me.spawn(line.format(NOT_UTF8) + " --json", 2).json["problems"]
    assert problem["kind"] == "usage"
    assert f"{NOT_UTF8_AS_SHOWN} is not UTF-8" in problem["message"]
    assert me.snapshot() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a filesystem that takes any bytes in a name")
def test_a_current_folder_that_cannot_be_stored_is_refused(me):
    folder = me.project / NOT_UTF8
    folder.mkdir()
    [problem] = me.spawn("install -g --dir skills --json", 2, cwd=folder).json["problems"]
    assert problem["kind"] == "invalid"
    assert "is not UTF-8" in problem["message"]
    assert not (me.config / "skillpm.toml").exists()


@pytest.mark.parametrize("name", _COMMANDS)
@pytest.mark.slow
def test_a_command_loads_no_other_command(me, name):
    spy = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    subcommand = "check" if _COMMANDS[name].has_subcommands else ""
    loaded = set(me.spawn(f"{name} {subcommand} --no-such-flag", 2, prelude=spy).err.split())
    modules = {command.module for command in _COMMANDS.values() if f"skillpm.cli.{command.module}" in loaded}
    assert modules == {_COMMANDS[name].module}
