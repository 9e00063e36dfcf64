"""The promises, over random sequences of what a team does.

Nothing here predicts what a command will do. Each promise is a statement about the files before and after one.
"""

import hashlib
import itertools
import os
import re

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.builders import Exe, as_bytes, read, skill, write
from tests.support.idle import recalled, record

NAMES = ("a", "b")
FOLDERS = (".claude/skills", ".agents/skills")
names = st.sampled_from(NAMES)
rarely = st.sampled_from([False, False, True])


def published(name, version):
    files = {f"v{version}.md": name, "setup.sh": Exe('touch "$HOME/ran"\n')}
    return skill(name, "", body=f"version {version}\n", files=files)


def version_of(files):
    return int(re.search(rb"version (\d+)", files["SKILL.md"])[1])


def hash_of(files):
    listing = "".join(f"{hashlib.sha256(as_bytes(files[path])).hexdigest()}  {path}\n" for path in sorted(files))
    return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


class Team(RuleBasedStateMachine):
    def __init__(self, machine, server):
        super().__init__()
        self.me = machine()
        self.server = server
        self.numbers = itertools.count(1)
        self.source = f"acme/{self.me.root.name}"
        self.repo = server.repo(self.source, {})
        self.newest = {}
        self.unrecorded = {}
        """By path, the bytes of each file that the user wrote and that no patch holds."""
        self.forbidden = False
        self.rewritten = False
        self.has_undone = False
        """An undo may have put edits back."""
        self.asked_before = server.addresses

    @initialize(both=st.booleans())
    def start(self, both):
        for name in NAMES:
            self.publish(name)
        self.me.write({"skillpm.toml": 'agents = ["universal", "claude-code"]\n'})
        self.me.commit()
        self.me.git("branch", "other")
        for name in NAMES[: 1 + both]:
            self.install(name, force=False)

    # What can be seen

    def copies(self):
        paths = [self.me.copy(name, folder) for folder in FOLDERS for name in self.me.installed(folder)]
        return {path: read(path) for path in paths}

    def pins(self):
        return self.me.pins if (self.me.project / "skillpm.lock").exists() else {}

    def is_as_locked(self):
        pins = self.pins().items()
        wanted = {
            self.me.copy(name, folder): pin.get("installed", pin["hash"]) for name, pin in pins for folder in FOLDERS
        }
        return {path: hash_of(files) for path, files in self.copies().items()} == wanted

    def is_newest(self, name, pin):
        is_alive = pin["commit"] in self.repo.git("rev-list", "HEAD")
        return is_alive and pin["hash"] == hash_of(published(name, self.newest[name]))

    # What must hold across every command

    def run(self, line):
        """Whether the command succeeded."""
        copies, pins = self.copies(), self.pins()
        has_an_excuse = self.unrecorded or self.forbidden or self.rewritten or self.has_undone or line == "undo"
        result = self.me(f"{line} --json", None if has_an_excuse else 0)
        code = result.code
        self.check_nothing_was_lost(line)
        if line.startswith(("sync", "patch")):
            assert {name: pin["commit"] for name, pin in self.pins().items()} == {
                name: pin["commit"] for name, pin in pins.items()
            }
        if self.forbidden:
            assert all(copies.get(path) == files for path, files in self.copies().items())
        if code and not result.json.get("applied"):
            assert (self.copies(), self.pins()) == (copies, pins)
        return code == 0

    def check_nothing_was_lost(self, line):
        backups = read(self.me.home / ".local/state/skillpm/displaced", ()).values()
        patches = b"".join(read(self.me.project / "skillpm-patches").values())
        for path, data in list(self.unrecorded.items()):
            if line.startswith("patch") and data in patches:
                del self.unrecorded[path]
            elif not path.exists():
                assert "--force" in line and data in backups
                del self.unrecorded[path]

    # What people and upstream do

    @rule(name=names)
    def publish(self, name):
        gone = {f"skills/{name}": None} if name in self.newest else {}
        self.newest[name] = next(self.numbers)
        files = published(name, self.newest[name])
        self.repo.commit(gone | {f"skills/{name}/{path}": data for path, data in files.items()})

    @rule()
    def force_push(self):
        self.repo.git("commit", "-q", "--amend", "-m", f"rewritten {next(self.numbers)}")
        self.repo.git("reflog", "expire", "--expire=now", "--all")
        self.repo.git("prune")
        self.rewritten = True

    @rule(forbid=rarely)
    def set_policy(self, forbid):
        write(self.me.config, {"skillpm.toml": '[policy]\nforbid = ["scripts"]\n' * forbid})
        self.forbidden = forbid

    @precondition(lambda self: self.me.installed())
    @rule(pick=st.integers(0, 1), in_git_folder=rarely)
    def edit(self, pick, in_git_folder):
        number = next(self.numbers)
        path = self.me.copy(self.me.installed()[-pick]) / (".git" if in_git_folder else "") / f"mine{number}.md"
        self.unrecorded[path] = f"my edit {number}.\n".encode()
        write(path.parent, {path.name: self.unrecorded[path]})

    @rule()
    def switch_branch(self):
        self.me.git("add", "-A", "skillpm*")
        self.me.git("commit", "-qm", "change", "--allow-empty")
        self.me.git("checkout", "-q", "main" if self.me.git("branch", "--show-current") == "other" else "other")

    @rule(name=names, force=rarely)
    def install(self, name, force):
        if self.run(f"install {self.source} -s {name}" + " --force" * force):
            assert self.is_newest(name, self.pins()[name])

    @rule(force=rarely, cold=st.booleans())
    def sync(self, force, cold):
        if cold:
            self.me("cache clean")
        if self.run("sync --locked" + " --force" * force):
            assert self.is_as_locked()

    @precondition(lambda self: self.me.installed())
    @rule()
    def sync_from_a_hook_while_git_tracks_a_copy(self):
        copy = self.me.copy(self.me.installed()[0])
        if (copy / ".git").exists():
            return
        files = read(copy)
        self.me.git("add", "-f", copy)
        self.me("sync --hook --locked", None)
        assert read(copy) == files
        self.me.git("rm", "-rqf", "--cached", copy)
        if copy.name not in self.pins():
            self.me.write({copy: None})  # as git would, on the way back
            self.unrecorded = {path: data for path, data in self.unrecorded.items() if path.exists()}
        self.check_nothing_was_lost("sync")

    @rule()
    def update(self):
        is_current = all(self.is_newest(name, pin) for name, pin in self.pins().items())
        assert is_current or self.me("outdated", None).code != 0
        if self.run("update"):
            assert all(self.is_newest(name, pin) for name, pin in self.pins().items())
            assert self.is_as_locked()
            self.me("outdated")

    @precondition(lambda self: self.pins())
    @rule(pick=st.integers(0, 1))
    def patch(self, pick):
        self.run(f"patch {sorted(self.pins())[-pick]}")

    @precondition(lambda self: self.pins())
    @rule(pick=st.integers(0, 1), force=rarely)
    def remove(self, pick, force):
        name = sorted(self.pins())[-pick]
        if self.run(f"remove {name}" + " --force" * force):
            assert name not in {*self.pins(), *self.me.installed()}

    @precondition(lambda self: os.name != "nt" and self.is_as_locked())
    @rule(settle=st.booleans())
    def sync_and_record_it(self, settle):
        record(self.me, settle=settle)

    @rule()
    def undo(self):
        self.run("undo")
        self.has_undone = True

    @rule(name=names)
    def install_and_undo(self, name):
        before = self.me.snapshot()
        if self.run(f"install {self.source} -s {name}") and self.me.snapshot() != before and not self.forbidden:
            self.me("undo")
            after = self.me.snapshot()
            assert {path for path in {*before, *after} if before.get(path) != after.get(path)} <= {
                f"{folder}/.gitignore" for folder in FOLDERS
            }

    # What must hold at all times

    @invariant()
    def every_copy_is_one_whole_version_and_the_users_files(self):
        for path, files in self.copies().items():
            upstreams = {name: data for name, data in files.items() if not name.startswith("mine")}
            assert upstreams == {name: as_bytes(data) for name, data in published(path.name, version_of(files)).items()}

    @invariant()
    def verify_passes_exactly_when_all_is_as_locked_and_allowed(self):
        is_sound = self.is_as_locked() and not (self.forbidden and self.pins())
        self.me("verify", 0 if is_sound else 1)

    @invariant()
    def the_quick_path_answers_only_as_the_full_one_would(self):
        answer = recalled(self.me) if os.name != "nt" else None
        if answer is not None:
            before = self.me.snapshot()
            assert self.me("sync").out == answer
            assert self.me.snapshot() == before

    @invariant()
    def nothing_was_run_and_only_the_source_was_contacted(self):
        assert not (self.me.home / "ran").exists()
        asked = self.server.addresses - self.asked_before
        assert all(address.startswith(f"github.com/{self.source}.git/") for address in asked)


@pytest.mark.parametrize("count", [2, pytest.param(15, marks=pytest.mark.slow)])
def test_random_histories_keep_the_promises(machine, server, count):
    # Shrinking a history takes minutes, and one of 30 steps can be read as it is.
    histories = settings(max_examples=count, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Team(machine, server), settings=histories)
