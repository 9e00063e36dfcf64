"""A skill with `metadata.internal: true` is installed only when it is named."""

import pytest

from tests.cli.test_one_flow import run_hint
from tests.cli.test_sites import SITE, entry, publish
from tests.support.builders import skill, skill_md

INTERNAL = "metadata:\n  internal: true\n"
FILES = skill("pdf") | skill("notes") | skill("release", extra=INTERNAL)
NOTICE = "release is internal, and was left out"


@pytest.fixture
def kit(server):
    return server.repo("acme/kit", FILES)


@pytest.mark.parametrize("flags", ["--all", "-s '*'", "-y", "-s skills", "--ref main --all"])
def test_it_is_left_out_with_the_command_that_gets_it(me, kit, flags):
    text = me(f"install acme/kit {flags}").text
    assert me.installed() == ["notes", "pdf"] and text.count(NOTICE) == 1
    run_hint(me, text[text.index(NOTICE) :])
    assert NOTICE not in me("update").text
    assert me.installed() == ["notes", "pdf", "release"]


@pytest.mark.parametrize("words", ["acme/kit -s '*' release", "acme/kit@release", "acme/kit/skills/release"])
def test_naming_it_installs_it(me, kit, words):
    assert NOTICE not in me(f"install {words}").text
    assert "release" in me.installed()


@pytest.mark.parametrize("flags", ["--all", "-s '*'", "-y"])
def test_a_sites_index_does_not_hide_the_mark(me, server, flags):
    publish(
        server, entry(server, "pdf", skill_md("pdf")), entry(server, "release", skill_md("release", extra=INTERNAL))
    )
    assert NOTICE in me(f"install {SITE} {flags}").text
    assert me.installed() == ["pdf"]


def test_the_picker_does_not_offer_it(me, kit):
    screen = me.at_terminal("install acme/kit", ("What pdf does", "pdf \r")).text
    assert "What release does" not in screen and NOTICE in screen


@pytest.mark.parametrize("flags", ["", "-s '*'"])
def test_a_source_with_no_other_skill_installs_nothing(me, server, flags):
    server.repo("acme/kit", skill("release", extra=INTERNAL))
    [problem] = me(f"install acme/kit {flags} --json", 1).json["problems"]
    assert problem["kind"] == "choice" and not me.installed()
    run_hint(me, problem["hint"])
    assert me.installed() == ["release"]


@pytest.mark.parametrize("extra", ["metadata:\n  internal: false\n", "internal: true\n", "metadata: internal\n"])
def test_nothing_else_is_the_mark(me, server, extra):
    server.repo("acme/kit", skill("release", extra=extra))
    me("install acme/kit --all")
    assert me.installed() == ["release"]


def test_a_set_keeps_one_that_it_has_and_takes_no_new_one(me, server):
    repo = server.repo("acme/kit", skill("pdf") | skill("notes"))
    me("install acme/kit --all")
    repo.commit(skill("notes", body="two\n", extra=INTERNAL) | skill("release", extra=INTERNAL))
    assert NOTICE in me("update").text
    assert me.installed() == ["notes", "pdf"] and me.body("notes") == "two\n"


def test_a_released_lock_that_holds_one_stands(me):
    me.write({f"kit/{path}": text for path, text in FILES.items()})
    me("install ./kit --all")
    me("install ./kit -s release")
    # As the release wrote them: the skill is a member of the set.
    me.edit("skillpm.toml", 'release = "./kit"\n', "")
    me.edit("skillpm.lock", '["notes", "pdf"]', '["notes", "pdf", "release"]')
    me.edit("skillpm.lock", 'path = "skills/release"\n', 'path = "skills/release"\nset = "kit-set"\n')
    before = me.snapshot()
    for command in ("sync --locked", "sync", "update"):
        assert NOTICE not in me(command).text
    assert me.snapshot() == before and "release" in me.installed()


def test_it_is_listed_audited_and_published(me, kit):
    assert "release" in me("install acme/kit --list").out
    assert "release" in [one["name"] for one in me("audit acme/kit --json").json["skills"]]
    me("index build acme/kit -o site")
    assert "release" in (me.project / "site/.well-known/agent-skills/index.json").read_text()
