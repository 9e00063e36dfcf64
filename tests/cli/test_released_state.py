"""This version carries on from what release 0.1.0 left behind. See tests/support/stored.py for the states.

Each state is laid out at another path, and under another HOME, than the one at which the release wrote it.
"""

import hashlib
import os
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import stored
from tests.support.builders import read, skill, write
from tests.support.machine import Machine
from tests.support.server import serve_folder

AGENT_FOLDERS = (".agents/skills", ".claude/skills")
NAMES = ["deploy", "house", "logs", "notes", "our-brand", "pdf", "pods", "style", "tide", "tone", "welcome", "zipped"]
BEFORE_THE_PATCH = "07"
# skillpm's records, and the files that it works out afresh on each run.
BOOKKEEPING = {".skillpm", ".local", ".cache", ".git", ".gitignore", ".gitattributes", ".ignore", ".geminiignore"}


@dataclass(frozen=True)
class Scope:
    machine: Machine
    state: str
    top: Path
    """The project, or the home."""
    config: Path
    flag: str

    def __call__(self, line, code=0):
        return self.machine(f"{line} {self.flag}", code)

    @property
    def lock(self):
        return (self.config / "skillpm.lock").read_bytes()

    @property
    def pins(self):
        return tomllib.loads(self.lock.decode())["skills"]

    def text(self, name):
        [text] = {(self.top / folder / name / "SKILL.md").read_text() for folder in AGENT_FOLDERS}
        return text


def lay_out(me, state):
    if state.startswith("home"):
        return Scope(me, state, stored.restore(state, me.home, me.home), me.config, "-g")
    return Scope(me, state, stored.restore(state, me.project), me.project, "")


def contents(folder):
    """Each link's target, and each file's bytes and whether it is executable."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if not BOOKKEEPING.isdisjoint(name.parts):
            continue
        if path.is_symlink():
            found[name.as_posix()] = os.readlink(path)
        elif path.is_file():
            found[name.as_posix()] = (path.read_bytes(), os.access(path, os.X_OK))
    return found


def give_up_edits(scope):
    """Undoing a patch brings back the edits that it recorded, and `undo` will not lose those."""
    for folder in AGENT_FOLDERS:
        shutil.rmtree(scope.top / folder / "notes")
        stored.restore(f"before/{scope.state}/06/{folder}/notes", scope.top / folder / "notes")


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


@pytest.fixture
def released(tmp_path):
    """Gives the contents of a stored state."""
    return lambda state: contents(stored.restore(state, tmp_path / "released" / state))


@pytest.fixture
def sources(server, tmp_path):
    return stored.serve_sources(server, tmp_path / "bundles")


@pytest.fixture(params=["project", "home"])
def scope(request, me):
    return lay_out(me, request.param)


def test_it_verifies_and_a_sync_changes_nothing(scope, server):
    before = contents(scope.top)
    assert scope("verify --json").json["skills"] == len(NAMES)
    for line in ("sync --locked", "sync"):
        rows = scope(f"{line} --json").json["skills"]
        assert {row["name"]: row["action"] for row in rows} == dict.fromkeys(NAMES, "unchanged")
        assert contents(scope.top) == before
    assert not server.seen


def test_a_cold_restore_gives_the_same_bytes_though_upstream_has_moved(scope, sources):
    before = contents(scope.top)
    write(scope.top, dict.fromkeys([*AGENT_FOLDERS, ".local" if scope.flag else ".skillpm"]))
    scope("sync --locked")
    assert contents(scope.top) == before
    scope("verify")


def test_receipts_tell_an_edit_from_a_copy_that_may_go(scope):
    scope("remove deploy")
    assert not list(scope.top.glob(".*/skills/deploy"))
    write(scope.top, {".claude/skills/pdf/crlf.txt": "mine"})
    assert kinds(scope("sync --json", 1)) == ["edited"]
    assert (scope.top / ".claude/skills/pdf/crlf.txt").read_text() == "mine"


def test_update_moves_only_what_changed_carries_the_patch_and_is_undone(scope, sources):
    before, old_pins = contents(scope.top), scope.pins
    upstream = sources["skills"]
    notes = upstream.path / "skills/notes/SKILL.md"
    upstream.commit({notes: notes.read_text().replace("theirs\n", "line 2\n").replace("line 9\n", "theirs\n")})
    scope("update")
    assert [name for name in NAMES if scope.pins[name]["hash"] != old_pins[name]["hash"]] == ["notes", "pdf"]
    assert "the company's\n" in scope.text("style")
    assert scope.text("pdf").endswith("three\n")
    assert "mine\n" in scope.text("notes") and "theirs\n" in scope.text("notes")
    assert b"\nversion = 2\n" in scope.lock
    scope("verify")
    scope("undo")
    assert contents(scope.top) == before


def test_undo_goes_all_the_way_back_with_no_cache_or_network(scope, server, released):
    """The history has an import that replaced a link, a --force, a patch, a removal and an update."""
    steps = stored.folders(f"before/{scope.state}")
    assert len(steps) == 10
    for step in reversed(steps):
        scope("undo")
        assert contents(scope.top) == released(f"before/{scope.state}/{step}"), step
        if step == BEFORE_THE_PATCH:
            give_up_edits(scope)
    assert (scope.top / ".claude/skills/pdf").is_symlink()
    assert (scope.top / ".claude/skills/notes/SKILL.md").read_text().endswith("my own\n")
    assert "nothing to undo" in scope("undo", 2).err
    assert not server.seen


def test_new_history_stacks_on_the_old_in_a_project_that_moves_again(me, machine, released):
    lay_out(me, "project")
    me("remove tide")
    other = machine()
    other.project = me.project.rename(other.root / "moved")
    other("undo")
    assert contents(other.project) == released("project")
    other("undo")
    assert contents(other.project) == released("before/project/09")


def test_what_force_displaced_is_still_kept_after_later_changes(scope):
    scope("remove notes")
    assert any(data.endswith(b"my own\n") for data in read(scope.machine.root, without=()).values())


@pytest.mark.parametrize("state", ["interrupted", "interrupted-undo", "home-interrupted"])
def test_an_interrupted_change_is_finished(me, server, released, state):
    scope = lay_out(me, state)
    assert "drift" in kinds(scope("verify --json", 1))
    scope("sync")
    assert contents(scope.top) == released(f"finished/{state}")
    scope("verify")
    assert not server.seen


@pytest.mark.parametrize(("state", "earlier"), [("interrupted", "project"), ("home-interrupted", "home")])
def test_an_interrupted_change_is_undone(me, released, state, earlier):
    scope = lay_out(me, state)
    scope("undo")
    assert contents(scope.top) == released(earlier)


def test_a_merge_under_way_is_resolved(me, sources):
    scope = lay_out(me, "merging")
    merged_with = sources["skills"].git("rev-parse", "HEAD")
    sources["skills"].commit(skill("notes", body="later\n"))
    assert kinds(me("patch notes --resolved --json", 1)) == ["conflict"]
    [file] = me.project.glob(".skillpm/merge/*/SKILL.md")
    write(file.parent, skill("notes", "", body="both\n"))
    me("patch notes --resolved")
    assert (me.body("notes"), scope.pins["notes"]["commit"]) == ("both\n", merged_with)
    assert os.access(me.copy("notes") / "mine.sh", os.X_OK)
    me("verify")


def test_a_bundle_installs_offline(me, server, released):
    stored.restore("bundle", me.root)
    me("install --from ../skills.zip --offline")
    for folder in AGENT_FOLDERS:
        assert contents(me.project / folder) == released(f"project/{folder}")
    me("verify")
    assert not server.seen


def test_a_catalogue_installs_to_the_same_pin_and_is_searched(me, server, tmp_path):
    site = serve_folder(server, "https://example.com/team", stored.restore("catalogue", tmp_path / "site"))
    me(f"install {site} -s tide moon")
    assert me.installed() == ["moon", "tide"]
    assert me.pins["tide"] == tomllib.loads(stored.files("project")["skillpm.lock"].decode())["skills"]["tide"]
    me(f"index add {site}")
    assert me("search moon --json").json["skills"][0]["source"] == site


def test_a_catalogue_that_is_built_again_keeps_the_files_that_old_locks_pin(me):
    stored.restore("catalogue", me.project / "site")
    archives = {name: data for name, data in stored.files("catalogue").items() if "/tide-" in name}
    me.write(skill("tide", body="newer\n"))
    me("index build ./skills -o site")
    assert archives and archives.items() <= read(me.project / "site").items()


def test_generated_ignore_rules_are_kept_up_and_taken_out(me):
    lay_out(me, "project")
    me.commit()
    me.write(skill("extra"))
    me("install ./skills/extra")
    assert me.git("status", "--porcelain", "--", *AGENT_FOLDERS) == ""
    me("remove deploy")
    me.write(skill("deploy", ".claude/skills/deploy"))
    assert me.git("status", "--porcelain", "-uall", "--", *AGENT_FOLDERS) == "?? .claude/skills/deploy/SKILL.md"


def test_a_vendored_clone_keeps_its_bytes_and_the_users_attributes(me, machine):
    lay_out(me, "vendored")
    me.commit()
    mate = machine()
    mate.git("config", "--global", "core.autocrlf", "true")
    mate.clone(me)
    mate("sync --locked --offline")
    mate("verify")
    assert contents(mate.copy("pdf")) == contents(me.copy("pdf")) == contents(mate.copy("pdf", "bots"))
    assert mate.git("status", "--porcelain", "--", ":!*/.gitignore", ":!*/.gitattributes") == ""
    me("remove pdf")
    assert (me.project / ".claude/skills/.gitattributes").read_text() == "*.psd binary\n"


def test_a_source_that_the_user_agreed_to_is_not_asked_about_again(me, sources):
    vendored = stored.files("vendored")
    me.write({name: vendored[name] for name in ("skillpm.toml", "skillpm.lock")})
    assert kinds(me("sync --hook --json", 1)) == ["consent"]
    project = hashlib.sha256(bytes(me.project)).hexdigest()[:32]
    agreed = {f"{project}-{name}": data for name, data in stored.files("consent").items()}
    write(me.home / ".local/state/skillpm/consent", agreed)
    me("sync --hook")
    assert me.installed() == ["pdf"]


def test_a_copied_home_syncs_and_leaves_the_first_alone(me, machine):
    lay_out(me, "home")
    before = contents(me.home)
    other = machine()
    shutil.copytree(me.home, other.home, symlinks=True, dirs_exist_ok=True)
    other("sync -g --locked")
    other("verify -g")
    assert contents(other.home) == before
    assert contents(me.home) == before
