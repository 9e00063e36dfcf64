"""docs/files.md, docs/reference.md and docs/upgrading.md."""

from tests.stories.examples import example
from tests.support import stored
from tests.support.guide import DOCS, blocks_in, follow


def test_the_lock_is_as_shown(me, server):
    server.repo("acme/skills", example("pdf"))
    me("install acme/skills -s pdf")
    follow(me, "files.md", "Read the lock")


def test_the_manifest_is_valid(me):
    [manifest] = blocks_in("files.md", "toml")
    me.write({"skillpm.toml": manifest})
    assert "triage" in me("list").out


def test_an_error_is_a_json_document(me):
    document = me("install ./missing --json", code=2).json
    [problem] = document["problems"]
    assert (document["ok"], document["exit_code"], problem["kind"]) == (False, 2, "not-found")
    page = (DOCS / "reference.md").read_text("utf-8")
    assert [key for key in [*document, *problem] if f"`{key}`" not in page] == []


def test_a_project_of_the_earlier_release_carries_on(me):
    stored.restore("project", me.project)
    follow(me, "upgrading.md", "Upgrade")
    assert "verified 12 skills" in me("verify").text
