"""`-s FOLDER`, where the folder holds several skills."""

import pytest

from tests.cli.test_sites import SITE, entry, publish
from tests.support.builders import skill, skill_md, zip_of

OFFICE = skill("pdf", "office/pdf") | skill("docx", "office/word/docx")
FILES = OFFICE | skill("paint", "art/paint") | skill("sample", "office/tests/sample")


@pytest.fixture(params=["git", "folder", "zip", "download"])
def source(request, me, server):
    server.repo("acme/kit", FILES)
    me.write({f"kit/{path}": text for path, text in FILES.items()} | {"kit.zip": zip_of(FILES)})
    download = server.put("https://example.com/kit.zip", zip_of(FILES))
    return {"git": "acme/kit", "folder": "./kit", "zip": "kit.zip", "download": download}[request.param]


@pytest.mark.parametrize("word", ["office", "./office/"])
def test_a_folder_gives_its_skills(me, source, word):
    me(f"install {source} -s {word}")
    assert me.installed() == ["docx", "pdf"]
    assert me.manifest["skills"]["docx"]["path"] == "office/word/docx"
    me("sync --locked")


def test_the_root_of_a_site_gives_its_skills(me, server):
    publish(server, *(entry(server, name, skill_md(name)) for name in "ab"))
    me(f"install {SITE} -s .")
    me("sync --locked")
    assert me.installed() == ["a", "b"]


@pytest.mark.parametrize(
    "word, names", [("office", ["docx", "pdf"]), ("office/word", ["docx"]), ("office/pdf", ["pdf"])]
)
def test_the_only_folder_of_an_archive_can_be_named(me, word, names):
    me.write({"kit.zip": zip_of(OFFICE)})
    me(f"install kit.zip -s {word}")
    assert me.installed() == names


@pytest.mark.parametrize("word, names", [("office", ["office"]), ("./office", ["docx", "pdf"])])
def test_a_bare_word_is_first_a_name(me, server, word, names):
    server.repo("acme/kit", FILES | skill("office"))
    me(f"install acme/kit -s {word}")
    assert me.installed() == names


def test_the_folders_own_skill_is_kept_against_a_namesake(me, server):
    repo = server.repo("acme/kit", FILES | skill("pdf", body="another\n"))
    me("install acme/kit -s office")
    repo.commit(skill("pdf", "office/pdf", body="newer\n"))
    me("update")
    assert me.body("pdf") == "newer\n"


def test_a_folder_is_looked_for_below_the_sources_path(me, server):
    server.repo("acme/kit", FILES)
    me("install acme/kit/office -s word")
    assert me.installed() == ["docx"]


def test_a_folder_with_no_skill_is_not_found(me, server):
    server.repo("acme/kit", FILES | {"docs/a.md": "a"})
    assert me("install acme/kit -s docs --json", 2).json["problems"][0]["kind"] == "not-found"


def test_one_skill_that_is_refused_does_not_hold_up_the_folder(me, server):
    server.repo("acme/kit", FILES | {"office/pdf/a\\b": "x"})
    assert "pdf" in me("install acme/kit -s office", 1).err
    assert me.installed() == ["docx"]
