"""Version ranges over the tags of a plugin, which are spelt NAME--vX.Y.Z."""

from tests.support.builders import skill


def test_a_tag_with_two_hyphens_is_a_version(me, server):
    repo = server.repo("acme/tools", skill("one", body="one\n"))
    repo.git("tag", "one--v1.0.0")
    repo.commit(skill("one", body="two\n"))
    repo.git("tag", "one--v2.0.0")
    me("install acme/tools -s one --version 1")
    assert me.body("one") == "one\n"
