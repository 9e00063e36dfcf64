import shutil

import pytest

from tests.support.builders import Exe, skill, zip_of
from tests.support.server import serve_folder


def faults(me, code=2, **options):
    return [
        (found["skill"], found["kind"]) for found in me("verify --upstream --json", code, **options).json["problems"]
    ]


def commit_in_a_fork(repo, files):
    """As GitHub keeps a pull request's commit: served by its id, and on no branch."""
    repo.git("checkout", "-q", "--detach")
    commit = repo.commit(files)
    repo.git("update-ref", "refs/pull/1/head", commit)
    repo.git("checkout", "-q", "main")
    return commit


def test_an_honest_lock_passes_though_upstream_has_moved_on(me, upstream, market, server):
    me.write(skill("own"))
    url = server.put("https://example.com/one.zip", zip_of(skill("zipped")))
    for source in ("acme/skills --all", "acme/market --plugin kit -y", "./skills/own", url):
        me(f"install {source}")
    upstream.commit(skill("pdf", body="two\n"))
    before = me.snapshot()
    assert me("verify --upstream").out == "verified 4 skills and 1 plugin (18 files in 11 folders), here and upstream\n"
    assert me.snapshot() == before


def test_a_commit_from_a_fork_fails_and_update_mends_it(me, upstream):
    fork = commit_in_a_fork(upstream, skill("pdf", body="force push\n"))
    me(f"install acme/skills -s pdf --ref {fork}")
    assert "with the ref taken out of the manifest's entry" in me("verify --upstream", 2).err
    me.write({"skillpm.toml": '[skills]\npdf = "acme/skills"\n'})
    me.edit("skillpm.lock", f'ref = "{fork}"\n', "")
    me("sync --locked")
    me("verify")
    assert me("verify --upstream", 2).err == (
        f"error: pdf is pinned to {fork}, which no branch or tag of acme/skills has in its history\n"
        "hint: it may be a fork's commit, or the history was rewritten; "
        "`skillpm update pdf` pins what the source has now\n"
    )
    me("update pdf")
    me("verify --upstream")


def test_the_ref_of_a_pull_request_is_not_the_repositorys_history(me, upstream):
    commit_in_a_fork(upstream, skill("pdf", body="two\n"))
    me("install acme/skills -s pdf --ref refs/pull/1/head")
    assert faults(me) == [("pdf", "mismatch")]


@pytest.mark.parametrize("filters", [True, False])
def test_a_commit_on_another_branch_passes_until_that_is_deleted(me, server, filters):
    repo = server.repo("acme/skills", skill("pdf"), filters=filters)
    repo.git("checkout", "-qb", "next")
    commit = repo.commit(skill("pdf", body="two\n"))
    repo.commit(skill("pdf", body="three\n"))
    repo.git("checkout", "-q", "main")
    me(f"install acme/skills -s pdf --ref {commit}")
    me("verify --upstream")
    repo.git("branch", "-qD", "next")
    assert faults(me) == [("pdf", "mismatch")]


def test_a_hash_that_was_edited_fails_though_the_cache_has_such_a_skill(me, upstream):
    first = upstream.head
    second = upstream.commit(skill("pdf", body="two\n"))
    me("install acme/skills -s pdf")
    me.edit("skillpm.lock", second, first)
    me("verify")
    assert f"the lock pins other files for pdf than acme/skills at {first[:14]} has" in me("verify --upstream", 2).err
    me("update pdf")
    me("verify --upstream")


def test_a_file_that_only_the_lock_makes_executable_fails(me, server):
    server.repo("acme/skills", skill("pdf", files={"a.sh": Exe("a\n"), "b.sh": "b\n"}))
    me("install acme/skills")
    me.edit("skillpm.lock", '["a.sh"]', '["a.sh", "b.sh"]')
    me("sync --force")
    assert faults(me) == [("pdf", "mismatch")]


def test_a_source_that_cannot_be_reached_is_no_pass_with_a_warm_cache(me, upstream, server):
    me("install acme/skills -s pdf")
    me("install " + server.put("https://example.com/one.zip", zip_of(skill("zipped"))))
    me("verify --upstream")
    server.up = False
    assert faults(me) == [("pdf", "unreachable"), ("zipped", "unreachable")]
    assert "could not check pdf upstream" in me("verify --upstream", 2).err


def test_a_url_that_has_changed_fails(me, server):
    me("install " + server.put("https://example.com/one.zip", zip_of(skill("zipped"))))
    server.put("https://example.com/one.zip", zip_of(skill("zipped", body="two\n")))
    assert faults(me) == [("zipped", "mismatch")]


def test_a_sites_earlier_file_passes_for_as_long_as_it_is_served(me, machine, server):
    author = machine()

    def publish(body):
        author.write(skill("pdf", body=body))
        author("index build ./skills -o site")
        return serve_folder(server, "https://example.com/skills", author.project / "site")

    me(f"install {publish('one')} -s pdf")
    publish("two")
    me("verify --upstream")
    del server.files[f"example.com/skills/{me.pins['pdf']['file']}"]
    assert faults(me) == [("pdf", "unreachable")]


def test_a_local_source_that_is_gone_is_no_pass(me):
    outside = me.root / "elsewhere"
    me.write({f"../elsewhere/{path}": text for path, text in skill("own").items()})
    me(f"install {outside}")
    shutil.rmtree(outside)
    me("verify")
    assert faults(me) == [("own", "missing")]


def test_the_root_asks_for_its_members(me, upstream):
    fork = commit_in_a_fork(upstream, skill("pdf", body="two\n"))
    me.write({"skillpm.toml": 'members = ["web"]\n', "web/skillpm.toml": ""})
    me(f"install acme/skills -s pdf --ref {fork} -C web")
    [found] = me("verify --upstream --json", 2).json["problems"]
    assert (found["member"], found["skill"], found["kind"]) == ("web", "pdf", "mismatch")


def test_without_git_a_history_that_github_will_not_compare_is_no_pass(me, upstream):
    me("install acme/skills -s pdf")
    me("verify --upstream", env={"PATH": ""})
    upstream.commit(skill("pdf", body="two\n"))
    assert "could not be read in full" in me("verify --upstream", 2, env={"PATH": ""}).err


def test_offline_is_refused(me):
    assert "cannot be used with --offline" in me("verify --upstream --offline", 2).err
