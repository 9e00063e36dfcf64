"""docs/sources.md."""

import pytest

from tests.stories.examples import example
from tests.support.builders import zip_of
from tests.support.guide import follow

PAGE = "sources.md"


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", example("pdf") | example("letters", "sheets", at="skills/office"))


def test_sources_of_several_kinds(me, server, repo):
    me.write(example("triage", at="team"))
    server.put("https://example.com/changelog.zip", zip_of(example("changelog")))
    follow(me, PAGE, "Name a source")


def test_a_folder_of_skills_is_chosen(me, repo):
    follow(me, PAGE, "Choose skills from a source")


def test_a_line_is_pasted(me, repo):
    follow(me, PAGE, "Paste a line from a README")


def test_a_range_keeps_out_the_next_major_version(me, repo):
    for version in ("1.2.0", "1.3.0", "2.0.0"):
        repo.commit(example("pdf", body=version))
        repo.git("tag", f"v{version}")
    follow(me, PAGE, "Stay within a range of versions")
    assert me.body("pdf") == "1.3.0"


def test_an_unknown_host_is_asked_what_it_is(me, server):
    server.repo("ops/skills", example("deploy"), host="git.example.com")
    follow(me, PAGE, "Install from your own git server")


def test_each_agent_gets_its_build(me, server):
    claude = example("slides", at=".claude/skills", body="Start from .claude/skills/slides.\n")
    others = example("slides", at=".agents/skills", body="Start from .agents/skills/slides.\n")
    server.repo("acme/builds", claude | others)
    follow(me, PAGE, "Install a skill that is built for each agent")
