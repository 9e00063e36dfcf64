"""docs/files.md, docs/reference.md and docs/upgrading.md."""

from tests.stories.examples import example
from tests.support import stored
from tests.support.guide import blocks_in, follow


def test_the_lock_is_as_shown(me, server):
    server.repo("acme/skills", example("pdf"))
    follow(me, "files.md", "Read the lock")


def test_the_manifest_is_valid(me):
    [manifest] = blocks_in("files.md", "toml")
    me.write({"skillpm.toml": manifest})
    assert "triage" in me("list").out


def test_an_error_is_a_json_document(me):
    follow(me, "reference.md", "Use the output in a script")


def test_a_project_of_the_earlier_release_carries_on(me):
    stored.restore("project", me.project)
    follow(me, "upgrading.md", "Upgrade")
