"""A project goes from Linux to Windows and back. Git is this machine's, with the settings of Git for Windows."""

import subprocess

import pytest

from tests.support.builders import Exe, read, skill
from tests.support.needs import needs
from tests.support.windows import check_out, under_wine, without_modes, without_modes_or_git

pytestmark = needs("file modes")
SCRIPT = Exe("#!/bin/sh\necho ran\n")
ON_WINDOWS = pytest.mark.parametrize("run", [without_modes, without_modes_or_git, under_wine])


def on_linux(machine, line):
    return machine(line)


def lock_of(machine):
    """As it was committed."""
    command = ["git", "-C", machine.project, "cat-file", "blob", "HEAD:skillpm.lock"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def reword(file, old, new, line_end):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new), newline=line_end)


def do_a_days_work(machine, run, line_end):
    run(machine, "sync --locked")
    run(machine, "verify")
    reword(machine.project / "skills/deploy/SKILL.md", "Do the thing", "Do it well", line_end)
    assert "mode" not in run(machine, "sync").text
    run(machine, "install ./skills/later")
    run(machine, "install acme/tools -s lint")
    reword(machine.copy("pdf") / "SKILL.md", "two", "deux", line_end)
    run(machine, "patch pdf")
    run(machine, "verify")
    machine.commit()


@ON_WINDOWS
def test_the_same_work_on_either_system_gives_the_same_lock(machine, server, run):
    files = {"run.sh": SCRIPT}
    server.repo("acme/tools", skill("pdf", body="one\ntwo\nthree\n", files=files) | skill("lint", files=files))
    origin = machine()
    origin.write(skill("deploy", files=files | {"run.cmd": "echo ran\r\n"}) | skill("later", files=files))
    origin("install ./skills/deploy")
    origin("install acme/tools -s pdf")
    origin.commit()

    linux = machine().clone(origin)
    do_a_days_work(linux, on_linux, "\n")
    windows = check_out(machine(), origin)
    assert (windows.project / "skills/deploy/run.sh").read_bytes() == b"#!/bin/sh\r\necho ran\r\n"
    do_a_days_work(windows, run, "\r\n")
    assert lock_of(windows) == lock_of(linux) != lock_of(origin)

    origin.git("pull", "-q", "--ff-only", windows.project)
    origin("sync --locked")
    origin("verify")
    assert origin.snapshot() == linux.snapshot()
    for name in ("deploy", "later", "pdf", "lint"):
        assert subprocess.run([origin.copy(name) / "run.sh"], capture_output=True).stdout == b"ran\n"


@ON_WINDOWS
def test_a_script_that_is_written_on_windows_runs_on_linux(machine, run):
    origin = machine()
    origin.write({"README.md": "Ours.\n"})
    origin.commit()
    windows = check_out(machine(), origin)
    windows.write({name: text.replace("\n", "\r\n") for name, text in skill("a", files={"run.sh": SCRIPT}).items()})
    windows.git("add", "--chmod=+x", "skills/a/run.sh")
    run(windows, "install ./skills/a")
    windows.commit()

    origin.git("pull", "-q", "--ff-only", windows.project)
    origin("sync --locked")
    assert read(origin.copy("a")) == read(origin.project / "skills/a")
    assert subprocess.run([origin.copy("a") / "run.sh"], capture_output=True).stdout == b"ran\n"


@ON_WINDOWS
def test_a_link_that_git_checked_out_as_a_file_is_still_followed(machine, run):
    origin = machine()
    origin.write(skill("a", files={"notes.md": "Notes.\n"}))
    (origin.project / "skills/a/alias.md").symlink_to("notes.md")
    origin("install ./skills/a")
    origin.commit()
    windows = check_out(machine(), origin)
    assert (windows.project / "skills/a/alias.md").read_text() == "notes.md"
    run(windows, "sync --locked")
    assert (windows.copy("a") / "alias.md").read_bytes() == b"Notes.\n"
