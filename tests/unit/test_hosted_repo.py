"""The commits that the test server writes by itself are what git would have written."""

from tests.support.builders import Exe, Repo


def test_its_trees_are_gits_and_git_can_take_over(server, tmp_path):
    first = {"a/b": "1", "a.b": "2", "a0": Exe("3"), "gone/x": "", "é": b"\0"}
    hosted, plain = server.repo("acme/x", first), Repo(tmp_path / "plain")
    plain.commit(first)
    for repo in (hosted, plain):
        repo.commit({"gone/x": None, "a/b": "4"})
    assert hosted.git("log", "--format=%T %an %ae %s") == plain.git("log", "--format=%T %an %ae %s")
    assert hosted.git("status", "--porcelain") == hosted.git("fsck", "--strict") == ""
