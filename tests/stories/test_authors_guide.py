"""docs/authors.md."""

from tests.support.guide import follow

PAGE = "authors.md"


def test_a_skill_is_written_packed_and_published(me):
    follow(me, PAGE, "Writing and publishing skills")
    me("install ./release-notes.skill")
