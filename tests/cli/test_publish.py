import json
import os
import zipfile

import pytest

from tests.support.builders import Exe, read, skill
from tests.support.needs import has
from tests.support.server import serve_folder

SITE = "https://example.com/team"


def listed(me):
    index = json.loads((me.project / "site/.well-known/agent-skills/index.json").read_text())
    return [one["name"] for one in index["skills"]]


def test_from_new_to_a_hosted_catalogue(me, machine, server):
    me("new skills/release-notes")
    me("validate")
    hash = me("pack skills/release-notes -o release-notes.skill").out.strip()
    me("index build ./skills -o site --title 'Our skills'")
    serve_folder(server, SITE, me.project / "site")
    user, late = machine(), machine()
    user(f"install {SITE} -s release-notes --hash {hash}")
    user.commit()
    first = user.body("release-notes")

    me.edit("skills/release-notes/SKILL.md", "## Example", "## Sample")
    me("index build ./skills -o site")
    server.files.clear()
    serve_folder(server, SITE, me.project / "site")
    late.clone(user)("sync --locked")
    assert late.body("release-notes") == first
    late("update")
    assert "## Sample" in late.body("release-notes")


@pytest.mark.parametrize("name", ["a", "123", "yes", "two-words", "deep/er/x"])
def test_a_new_skill_passes_strict_validation_once_it_is_written(me, name):
    me(f"new {name} -d 'Says: \"this\", #that and é.'")
    assert "the body still has text" in me(f"validate {name} --strict", 1).out
    file = me.project / name / "SKILL.md"
    file.write_text(file.read_text("utf-8").partition("## Steps")[0] + "Do it.\n", "utf-8")
    me(f"validate {name} --strict")
    assert me(f"show ./{name} --json").json["description"] == 'Says: "this", #that and é.'


@pytest.mark.parametrize("name", ["Bad", "a_b", "'two words'", "x" * 65, "'!!'"])
def test_new_refuses_a_bad_name(me, name):
    assert "cannot be a skill's name" in me(f"new {name}", 2).err and not me.snapshot()


def test_new_overwrites_nothing(me):
    me.write({"a/SKILL.md": "mine"})
    me("new a", 1)
    assert me.snapshot() == {"a/SKILL.md": b"mine"}


def test_packed_bytes_depend_only_on_the_content(me, machine):
    files = skill("a", "a", files={"z.md": "z", "run.sh": Exe("x")})
    me.write(files)
    (other := machine()).write(dict(reversed(files.items())) | {"a/.DS_Store": "litter"})
    os.utime(other.project / "a/z.md", (1, 1))
    (other.project / "a/z.md").chmod(0o640)
    hash = me("pack a").out.strip()
    other("pack a")
    assert (me.project / "a.zip").read_bytes() == (other.project / "a.zip").read_bytes()
    assert zipfile.ZipFile(me.project / "a.zip").namelist() == ["a/SKILL.md", "a/run.sh", "a/z.md"]
    assert me("pack a --flat -o flat.skill").out.strip() == hash
    assert zipfile.ZipFile(me.project / "flat.skill").namelist() == ["SKILL.md", "run.sh", "z.md"]
    me(f"install a.zip --hash {hash}")
    assert me.pins["a"].get("executable") == (["run.sh"] if has("file modes") else None)


def test_packing_inside_the_skill_twice_gives_one_hash(me):
    me.write(skill("a", "a"))
    assert len({me("pack .", cwd=me.project / "a").out for _ in range(2)}) == 1


@pytest.mark.parametrize("body", ["", "[x](missing.md)", "hidden \u202e text"])
def test_an_invalid_skill_is_not_packed(me, body):
    me.write(skill("a", "a", body=body))
    result = me("pack a", 1)
    assert "a/SKILL.md:" in result.err and not result.out and not (me.project / "a.zip").exists()


def test_pack_warns_of_what_an_upload_refuses_and_keeps_other_files(me):
    me.write(skill("a", "a", extra="model: x\n") | {"notes.txt": "mine"})
    assert "upload refuses the fields model" in me("pack a").err
    me("pack a -o notes.txt", 1)
    assert (me.project / "notes.txt").read_text() == "mine"


def test_a_site_is_reproducible_and_never_packs_itself(me):
    me.write(skill("a", ""))
    me("index build . -o site")
    first = read(me.project / "site")
    me("index build . -o site")
    assert read(me.project / "site") == first


def test_a_repository_is_a_source(me, upstream):
    me("index build acme/skills -o site --exclude 'no*'")
    assert listed(me) == ["pdf"]


def test_a_lock_is_published_with_its_aliases_and_patches(me, machine, server, upstream):
    me("install acme/skills -s pdf --as ours")
    me.edit(".claude/skills/ours/SKILL.md", "one", "patched")
    me("patch ours")
    upstream.commit(skill("pdf", body="later"))
    me("index build ./skillpm.lock -o site")
    (other := machine())(f"index build {me.project}/skillpm.lock -o site")
    assert read(other.project / "site") == read(me.project / "site")
    other(f"install {serve_folder(server, SITE, me.project / 'site')}")
    assert read(other.copy("ours")) == read(me.copy("ours"))


@pytest.mark.parametrize("bad", [skill("b_c"), skill("b", body="\u202e"), {"skills/b/SKILL.md": "no frontmatter"}])
def test_one_unfit_skill_stops_the_build(me, bad):
    me.write(skill("a") | bad)
    assert "cannot be published" in me("index build ./skills -o site", 1).err
    assert not (me.project / "site").exists()
    me("index build ./skills -o site --exclude 'b*'")
    assert listed(me) == ["a"]


def test_somebodys_own_page_is_kept(me):
    me.write(skill("a") | {"site/index.html": "mine"})
    me("index build ./skills -o site", 1)
    assert read(me.project / "site") == {"index.html": b"mine"}


def test_a_lock_is_published_by_its_bare_file_name(me, upstream):
    me("install acme/skills -s pdf")
    me("index build skillpm.lock -o site")
    assert (me.project / "site/skill/pdf.html").is_file()
