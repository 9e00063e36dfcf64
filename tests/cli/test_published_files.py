"""Which local files go to others, by git's ignore rules and by their modes."""

import zipfile

import pytest

from tests.support.builders import read, skill, write
from tests.support.needs import WINDOWS, needs

SECRET = "hunter2"
with_modes = pytest.mark.skipif(WINDOWS, reason="Windows keeps no modes")


@pytest.fixture
def author(me):
    me.write(skill("tide", "skills/tide"))
    me.commit()
    write(me.home, {".config/git/ignore": ".envrc\ndrafts/\n"})
    return me


def packed(me, name="tide"):
    with zipfile.ZipFile(me.project / f"{name}.zip") as archive:
        return archive.namelist()


@pytest.mark.parametrize("rules", ["default", "core.excludesFile", "info/exclude"])
def test_publishing_leaves_out_what_git_ignores(author, rules):
    name = ".envrc" if rules == "default" else "mine.md"
    if rules == "core.excludesFile":
        author.git("config", "--global", rules, str(write(author.home, {"hidden": name}) / "hidden"))
    if rules == "info/exclude":
        author.write({".git/info/exclude": name})
    author.write({f"skills/tide/{name}": SECRET})
    author("pack skills/tide")
    author("index build ./skills -o site")
    assert packed(author) == ["tide/SKILL.md"]
    assert name not in str(read(author.project / "site"))


def test_a_site_leaves_out_a_skill_that_git_ignores(author):
    author.write(skill("plan", "skills/drafts/plan"))
    result = author("index build ./skills -o site --json").json
    assert [published["name"] for published in result["skills"]] == ["tide"]
    assert result["warnings"] == ["./skills: left out what git ignores: drafts/plan/SKILL.md"]


@needs("git")
@pytest.mark.parametrize("ignored", [None, "dist/", "*"])
def test_the_global_rules_reach_a_folder_that_no_repository_holds(me, ignored):
    write(me.home, {".config/git/ignore": ".envrc\n"})
    me.write(skill("tide", "dist/tide", files={".envrc": SECRET}))
    if ignored:
        me.git("init", "-q")
        me.write({".gitignore": ignored})
    assert "left out what git ignores: .envrc" in me("pack dist/tide").err
    assert packed(me) == ["tide/SKILL.md"]


@with_modes
def test_a_link_does_not_publish_an_ignored_file(author):
    author.write({"skills/tide/.envrc": SECRET})
    (author.project / "skills/tide/settings").symlink_to(".envrc")
    author("pack skills/tide")
    author("index build ./skills -o site")
    assert packed(author) == ["tide/SKILL.md"]
    assert SECRET not in str(read(author.project / "site"))


def test_a_tracked_file_is_published_whatever_the_global_rules(author):
    author.write({"skills/tide/.envrc": "use nix"})
    author.git("add", "-f", "skills")
    author("pack skills/tide --strict")
    assert packed(author) == ["tide/.envrc", "tide/SKILL.md"]


@pytest.mark.parametrize(
    "line", ["pack skills/tide", "index build ./skills -o site", "index build ./skillpm.lock -o site", "export all.zip"]
)
def test_publishing_names_an_untracked_file(author, line):
    author.write({"skills/tide/token.json": "{}"})
    author("install ./skills/tide")
    [warning] = author(f"{line} --json").json["warnings"]
    assert "includes what git does not track" in warning
    assert warning.endswith("token.json")


@pytest.mark.parametrize("line", ["index build ./skillpm.lock -o out", "export out"])
def test_a_pin_with_an_ignored_file_is_installed_but_not_published(author, line):
    author.write({"skills/tide/.envrc": SECRET})
    author("install ./skills/tide")
    assert (author.copy("tide") / ".envrc").exists()
    assert "tide is pinned with .envrc, which git ignores" in author(line, 1).err
    assert not (author.project / "out").exists()
    author.write({"skills/tide/.gitignore": ".envrc\n"})
    author("sync")
    author(line)


def test_a_patch_holds_no_file_that_git_ignores(author, server):
    server.repo("acme/skills", skill("pdf"))
    author("install acme/skills")
    write(author.copy("pdf"), {".envrc": SECRET})
    assert ".envrc" in author("patch pdf", None).text
    assert not [path for path in author.project.rglob("*.patch") if SECRET in path.read_text()]


@with_modes
@pytest.mark.parametrize("closed", ["keys", "keys/mine"])
@pytest.mark.parametrize("line", ["install ./skills/tide", "pack skills/tide", "index build ./skills -o site"])
def test_a_file_closed_to_others_is_not_copied(author, line, closed):
    author.write({"skills/tide/keys/mine": SECRET})
    (author.project / "skills/tide" / closed).chmod(0o700)
    assert f"only its owner may read {closed} in" in author(line, 1).err
    everything = read(author.root, ())
    assert [path for path in everything if SECRET in str(everything[path])] == ["project/skills/tide/keys/mine"]


@with_modes
def test_a_pinned_file_closed_to_others_still_syncs_but_is_not_exported(author):
    author.write({"skills/tide/mine": SECRET})
    author("install ./skills/tide")
    (author.project / "skills/tide/mine").chmod(0o600)
    author("sync --locked")
    author("sync")
    assert "only its owner may read mine" in author("export all.zip", 1).err


@with_modes
def test_a_strict_umask_marks_no_file_as_private(author):
    author.write({"skills/tide/notes.md": "Notes."})
    for file in (author.project / "skills/tide").iterdir():
        file.chmod(0o600)
    author("pack skills/tide")
    assert packed(author) == ["tide/SKILL.md", "tide/notes.md"]


def test_the_hint_for_a_private_file_in_an_edited_copy_works(me, upstream):
    me("install acme/skills -s pdf")
    me.write({".claude/skills/pdf/token.json": "x", ".claude/skills/pdf/mine.md": "Mine.\n"})
    (me.copy("pdf") / "token.json").chmod(0o600)
    assert "move it out of that folder" in me("patch pdf", 1).text
    (me.copy("pdf") / "token.json").rename(me.root / "token.json")
    me("patch pdf")
