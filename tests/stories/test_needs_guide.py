"""docs/needs.md."""

import pytest

from tests.stories.examples import example
from tests.support.guide import blocks_in, follow

PAGE = "needs.md"


@pytest.fixture(autouse=True)
def repo(server):
    release = example("release", extra="metadata:\n  requires-skills: changelog\n")
    slides = example("slides", body="For charts, read [sheets](../sheets/SKILL.md).\n")
    deploy = example("deploy", extra="metadata:\n  requires-commands: acmectl\n")
    return server.repo("acme/skills", release | slides | deploy | example("changelog", "sheets"))


def test_declared_skills_come_and_go_with_their_skill(me):
    follow(me, PAGE, "Install a skill that needs others")
    me("remove release")
    assert me.installed() == []


def test_linked_skills_are_offered(me):
    follow(me, PAGE, "Install the skills that one links to")
    me("doctor")


def test_doctor_finds_a_missing_skill_and_program(me):
    me("install acme/skills -s slides deploy")
    follow(me, PAGE, "Find out why a skill does not work")


def test_a_declared_variable_is_missed(me):
    [frontmatter] = blocks_in(PAGE, "yaml")
    me.write(example("deploy", extra=frontmatter) | example("changelog"))
    assert "SERVICE_TOKEN" in me("install ./skills -s deploy").err
