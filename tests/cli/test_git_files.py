"""The `.gitignore` and `.gitattributes` beside a project's skills."""

import pytest

from skillpm.sources.git.checkout import ignored_files
from tests.support.builders import read, skill

SHARED = "sub/.claude/skills"
VENDOR = "vendor = true\n"


def unnamed_block(*rules):
    start = "# skillpm: managed skills (generated; edit outside this block)"
    return "".join(f"{line}\n" for line in (start, *rules, "# skillpm: end"))


def share_a_folder(me, outer="", inner=""):
    """The outer project has `m` and the inner one `n`, in the same folder. Returns the inner project."""
    me.git("init", "-q")
    me.write(skill("m", "src/m") | skill("n", "sub/n"))
    me.write({"skillpm.toml": f'{outer}agents = []\ndirs = ["{SHARED}"]\n', "sub/skillpm.toml": inner})
    me("install ./src/m")
    me("install ./n -a claude-code", cwd=me.project / "sub")
    return me.project / "sub"


def untracked(me, folder):
    listing = me.git("ls-files", "--others", "--exclude-standard", folder)
    return [name.removeprefix(f"{folder}/") for name in listing.splitlines()]


def test_the_usual_project_writes_the_unnamed_block(me):
    me.write(skill("a") | skill("b"))
    me("install ./skills/a ./skills/b")
    assert me.copy(".gitignore").read_text() == unnamed_block("/.gitignore", "/a/", "/b/")
    me("remove a")
    assert me.copy(".gitignore").read_text() == unnamed_block("/.gitignore", "/b/")


def test_projects_that_share_a_folder_keep_each_others_ignore_rules(me):
    inner = share_a_folder(me)
    before = me.snapshot()
    for project in (me.project, inner):
        me("sync", cwd=project)
        assert me.snapshot() == before
    assert untracked(me, SHARED) == []
    me("remove n", cwd=inner)
    assert untracked(me, SHARED) == []
    me("remove m")
    assert read(me.project / SHARED) == {}


def test_projects_that_share_a_folder_keep_each_others_attributes_in_a_clone(me, machine):
    share_a_folder(me, VENDOR, VENDOR)
    me.commit()
    mate = machine().clone(me)
    for project in (mate.project, mate.project / "sub"):
        mate("sync", cwd=project)
        assert mate.git("status", "--short") == ""
    for name in ("m", "n"):
        assert mate.git("check-attr", "text", f"{SHARED}/{name}/SKILL.md").endswith("unset")


@pytest.mark.parametrize(("outer", "inner", "vendored"), [(VENDOR, "", "m"), ("", VENDOR, "n")])
def test_of_two_projects_in_a_folder_only_the_vendored_one_is_committed(me, outer, inner, vendored):
    share_a_folder(me, outer, inner)
    assert untracked(me, SHARED) == [".gitattributes", ".gitignore", f"{vendored}/SKILL.md"]


@pytest.mark.parametrize("command", ["sync", "remove b"])
def test_an_unnamed_block_at_another_depth_is_taken_over(me, command):
    me.write(skill("a") | skill("b") | {"skillpm.toml": 'agents = []\ndirs = ["out"]\n'})
    me("install ./skills/a ./skills/b")
    me.write({"out/.gitignore": "*.tmp\n" + unnamed_block("/a/", "/b/", "/gone/") + "*.bak\n"})
    me(command)
    assert me.copy(".gitignore", "out").read_text().splitlines() == [
        "*.tmp",
        "# skillpm: skills of the project at .. (generated; edit outside this block)",
        *(f"/{name}/" for name in me.installed("out")),
        "# skillpm: end",
        "*.bak",
    ]


def test_a_vendored_skill_is_committed_whole_whatever_the_root_ignores(me, machine, server):
    files = {"dist/run.js": "x", "a.log": "x", ".editorconfig": "x", ".config/b": "x", "Icons/c.svg": "x"}
    files |= {"dist/[id].js": "x", "dist/a b/#é!.log": "x", "no\u00a0break.log": "x"}
    server.repo("acme/tools", skill("tool", files=files))
    me.write({"skillpm.toml": VENDOR, ".gitignore": "dist/\n*.log\ntool\n.*\n!/.claude\n!/.agents\n!/.gitignore\n"})
    me("install acme/tools")
    me.commit()
    mate = machine().clone(me)
    mate("verify")
    mate("sync")
    assert read(mate.copy("tool")) == read(me.copy("tool"))
    assert mate.git("status", "--short", "--ignored", ".claude") == ""


def test_litter_and_ignored_files_that_a_person_adds_to_a_vendored_skill_stay_out_of_git(me, upstream):
    me.write({"skillpm.toml": VENDOR, ".gitignore": ".env*\n*.pem\nnotes.txt\n"})
    me("install acme/skills@pdf")
    me.commit()
    names = ("scripts/__pycache__/a.pyc", ".DS_Store", "Icon\r", ".env", "scripts/.env.local", "a.pem", "notes.txt")
    me.write({f".claude/skills/pdf/{name}": "x" for name in names})
    assert me.git("status", "--short") == ""


def test_a_secret_in_the_source_of_a_vendored_skill_is_left_to_the_persons_rules(me, server):
    server.repo("acme/tools", skill("tool", files={"key.pem": "x"}))
    me.write({"skillpm.toml": VENDOR, ".gitignore": "*.pem\n"})
    me.git("init")
    assert "git add -f" in me("install acme/tools").text
    me.commit()
    assert "key.pem" not in me.git("ls-files")


def test_turning_vendor_off_leaves_only_the_ignore_rules(me, upstream):
    me.write({"skillpm.toml": VENDOR})
    me("install acme/skills@pdf")
    assert me.copy(".gitattributes").read_text() == unnamed_block("/pdf/** -text -filter -ident")
    me.edit("skillpm.toml", VENDOR, "")
    me("sync")
    assert me.copy(".gitignore").read_text() == unnamed_block("/.gitignore", "/pdf/")
    assert not me.copy(".gitattributes").exists()


@pytest.mark.parametrize("more_paths", [0, 60])
def test_ignored_files_are_those_that_git_would_not_take(me, more_paths):
    me.write({".gitignore": "/hidden/\n*.log\n*.pyc\n", "hidden/a/SKILL.md": "x", "hidden/other/SKILL.md": "x"})
    me.write({f"shown/b/{name}": "x" for name in ("SKILL.md", "new.log", "tracked.log", "__pycache__/c.pyc")})
    paths = [me.project / name for name in ("hidden/a", "shown/b", *(f"shown/{n}" for n in range(more_paths)))]
    assert ignored_files(me.project, paths) == []
    me.git("init", "-q")
    me.git("add", "-f", "shown/b/tracked.log")
    assert ignored_files(me.project, paths) == [me.project / "hidden/a/SKILL.md", me.project / "shown/b/new.log"]
