"""Never half a skill: each command is stopped at every filesystem step."""

import itertools
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.support.builders import read, skill, write
from tests.support.needs import need
from tests.support.plugins import plugin

PRECIOUS = b"the user's own work"
MEMBERS = (".", "api")


def version(name, body):
    return skill(name, f"src/{name}", body=body, files={f"{body}.md": body})


def install(me):
    me.write(version("b", "one") | {".claude/skills/b/SKILL.md": PRECIOUS})
    return "install ./src/b --force"


def update(me):
    me.write({"src/a": None} | version("a", "two"))
    return "update"


def remove(me):
    return "remove a"


def patch(me):
    write(me.copy("a"), {"mine.md": PRECIOUS})
    return "patch a"


def make_editable(me):
    write(me.copy("a"), {"one.md": "patched"})
    me("patch a")
    write(me.copy("a"), {"notes/mine.md": PRECIOUS})
    return "install -e ./src/a -y"


def import_(me):
    lock = json.dumps({"skills": {"b": {"source": "./src/b", "sourceType": "local"}}})
    me.write(version("b", "one") | skill("b", ".agents/skills/b", body=PRECIOUS.decode()) | {"skills-lock.json": lock})
    return "import --force"


def import_handmade(me):
    me.write(skill("b", ".claude/skills/b", body=PRECIOUS.decode()))
    return "import b"


def undo_import(me):
    me(import_handmade(me))
    return "undo -y"


def install_plugin(me):
    me.write(plugin("kit", "one", at="kit", files={"commands/go.md": "Go.\n"}))
    return "install ./kit --plugin kit"


def update_plugin(me):
    me(install_plugin(me))
    me.write(plugin("kit", "one", "two", at="kit", files={"commands/go.md": "Go on.\n"}))
    return "update -y"


def update_parts(me):
    def kit(word):
        servers = json.dumps({word: {"type": "http", "url": f"https://{word}.example"}})
        return plugin("kit", "one", at="kit", files={"commands/go.md": word, ".mcp.json": servers})

    me.write(kit("old") | {".gemini/settings.json": b"// " + PRECIOUS + b"\n{}"})
    me("install ./kit --plugin kit -a gemini-cli -y")
    me.write(kit("new") | skill("one", "kit/skills/one", body="new"))
    return "update -y"


def install_with_need(me):
    needs = "metadata:\n  requires-skills: base\n"
    me.write(skill("top", "pair/top", extra=needs) | skill("base", "pair/base"))
    return "install ./pair -s top"


def install_personal(me):
    me.write(version("b", "one"))
    return "install ./src/b --personal"


def disable(me):
    return "disable a"


def update_members(me):
    me.write({"api/skillpm.toml": ""} | skill("b", "api/src/b"))
    me("install ./src/b -C api")
    me.edit("skillpm.toml", "[skills]", 'members = ["api"]\n\n[skills]')
    me.write(skill("b", "api/src/b", body="two"))
    return update(me)


def undo(me):
    me(install(me))
    return "undo"


def copies(me):
    folders = [me.project / member / agent for member in MEMBERS for agent in (".claude", ".agents")]
    return {path: read(path) for folder in folders for path in folder.glob("skills/*/")}


def of_member(me, member, found):
    return {path: files for path, files in found.items() if path.parents[2] == me.project / member}


def stop_everywhere(me, line, fault, atomic, roots, stride=1):
    need("fork")
    saved = Path(tempfile.mkdtemp(dir=me.root.parent))
    for index, root in enumerate(roots):
        shutil.copytree(root, saved / str(index), symlinks=True)

    def everything():
        return [data for root in roots for data in read(root, ()).values()]

    old, had_precious = copies(me), any(PRECIOUS in data for data in everything())
    driver = [sys.executable, "-B", "-m", "tests.support.faults", me.project, fault, str(atomic), *shlex.split(line)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(driver, cwd=Path(__file__).parents[2], env=me.env, **pipes) as runner:
        assert runner.stdout.readline() == "0\n"
        new, finished = copies(me), me.snapshot()
        assert old != new
        for step in itertools.count(1, stride):
            for index, root in enumerate(roots):
                shutil.rmtree(root)
                shutil.copytree(saved / str(index), root, symlinks=True)
            print(step, file=runner.stdin, flush=True)
            status, reached, exchanged = json.loads(runner.stdout.readline())
            assert status in (0, 2, 137), step
            if not reached:
                assert status == 0 and step > 5
                # Without this, a change to how skillpm calls `exchange` would leave half of the sweeps testing nothing.
                assert exchanged or all(old[path] == new[path] for path in old.keys() & new.keys())
            now = copies(me)
            for path in {*old, *new, *now}:
                assert now.get(path) in (old.get(path), new.get(path), *([] if atomic else [None])), (step, path)
            for name, data in me.snapshot().items():
                assert name not in ("skillpm.toml", "skillpm.lock") or tomllib.loads(data.decode())
            pending = me.is_pending()
            if pending:
                # A change that had begun is finished by any command, with no --force.
                me("sync", None)
            elif me.snapshot().get("skillpm.lock") != finished.get("skillpm.lock") or now != new:
                # Each member is a change of its own: all of it has happened, or none.
                assert now != new, step
                for member in MEMBERS:
                    assert of_member(me, member, now) in (of_member(me, member, old), of_member(me, member, new)), step
                me(line)
            else:
                me("sync", 0 if "skillpm.toml" in finished else None)
            if pending and "api/skillpm.toml" in finished:
                me(line)  # for the members that had not begun
            assert me.snapshot() == finished, step
            assert not had_precious or any(PRECIOUS in data for data in everything()), step
            if not reached:
                return


@pytest.mark.parametrize(
    ("prepare", "fault", "atomic"),
    [(update, "kill", True), (install, "kill", False), (undo, "full", True), (update_plugin, "one-error", True)],
)
def test_stopped_at_every_seventh_step(me, prepare, fault, atomic):
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, prepare(me), fault, atomic, [me.root], stride=7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "atomic"), [("kill", True), ("kill", False), ("full", True), ("full", False), ("one-error", True)]
)
@pytest.mark.parametrize("prepare", [install, update, remove, patch, import_, install_plugin, undo])
def test_stopped_at_every_step(me, prepare, fault, atomic):
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, prepare(me), fault, atomic, [me.root])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize(
    "prepare", [update_plugin, update_parts, install_with_need, install_personal, disable, update_members]
)
def test_plugins_needs_personal_choices_and_members_stopped_at_every_step(me, prepare, fault):
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, prepare(me), fault, True, [me.root])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("prepare", [make_editable, import_handmade, undo_import])
def test_stopped_while_writing_to_an_editable_source(me, prepare, fault):
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, prepare(me), fault, True, [me.root])


@pytest.mark.slow
def test_stopped_while_undoing_the_first_install(me):
    me.git("init")
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, "undo", "kill", True, [me.root])


@pytest.fixture
def other_filesystem(tmp_path):
    places = [Path("/dev/shm"), Path("/var/tmp")]
    others = [place for place in places if place.is_dir() and place.stat().st_dev != tmp_path.stat().st_dev]
    if not others:
        pytest.skip("needs a second filesystem at /dev/shm or /var/tmp")
    with tempfile.TemporaryDirectory(dir=others[0]) as folder:
        yield Path(folder)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_with_the_cache_on_another_filesystem(me, other_filesystem, fault):
    me.env["XDG_CACHE_HOME"] = str(other_filesystem)
    me.write(version("a", "one"))
    me("install ./src/a")
    stop_everywhere(me, update(me), fault, True, [me.root, other_filesystem])


def test_user_state_on_another_filesystem(me, other_filesystem):
    me.env["XDG_STATE_HOME"] = str(other_filesystem)
    me.write(version("a", "one"))
    write(me.home, {".claude/skills/a/SKILL.md": PRECIOUS})
    [kept] = me("install -g ./src/a --force --json").json["kept"]
    assert read(kept) == {"SKILL.md": PRECIOUS}
    update(me)
    me("sync -g")
    assert sorted(read(me.home / ".claude")) == ["skills/a/SKILL.md", "skills/a/two.md"]
    me("remove -g a")
    assert not read(me.home / ".claude")
