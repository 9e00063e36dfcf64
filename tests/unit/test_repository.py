"""What a repository can say of its history and its refs, and what that costs."""

import json
import os
import subprocess

import pytest

from skillpm.model.syntax import parse_source
from skillpm.sources import cache
from skillpm.sources.git.github import ArchivedRepository
from skillpm.sources.git.known import is_fixed
from skillpm.sources.git.repository import Repository
from skillpm.sources.http import Web
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.progress import Progress

SERVERS = ("filters", "no filters", "no tree filter", "old protocol")


def opened(repo, offline=False):
    """The repository as a new run sees it."""
    return Repository(parse_source(repo.url).source, Progress(), offline)


def has_in_history(repo, commit):
    repository = opened(repo)
    return repository.has_in_history(commit, repository.resolve(None))


def advance(repo, commits):
    for number in range(commits):
        repo.git("commit", "-qm", f"step {number}", "--allow-empty")


@pytest.fixture(params=SERVERS)
def any_server(request, server):
    repo = server.repo("acme/skills", {"a": "one"}, filters=request.param in ("filters", "no tree filter"))
    if request.param == "no tree filter":
        repo.git("config", "uploadpackfilter.tree.allow", "false")
    server.git_v2 = request.param != "old protocol"
    return repo


def test_an_ancestor_is_in_the_history(any_server):
    advance(any_server, 3)
    assert has_in_history(any_server, any_server.head)


@pytest.mark.parametrize(("was_cached", "still_served"), [(True, False), (False, False), (False, True)])
def test_a_commit_that_was_force_pushed_away_is_not(any_server, was_cached, still_served):
    old = any_server.commit({"a": "two"})
    if was_cached:
        opened(any_server).resolve(None)
    any_server.git("commit", "-q", "--amend", "-m", "rewritten")
    advance(any_server, 2)
    if still_served:
        any_server.git("config", "uploadpack.allowAnySHA1InWant", "true")
    else:
        any_server.git("reflog", "expire", "--expire=now", "--all")
        any_server.git("gc", "-q", "--prune=now")
    assert not has_in_history(any_server, old)


def test_a_distant_ancestor_is_found_whatever_the_dates(upstream):
    os.environ["GIT_COMMITTER_DATE"] = "2001-01-01T00:00:00Z"
    advance(upstream, 40)
    assert has_in_history(upstream, upstream.head)


def test_the_tip_and_its_parent_cost_no_request(server, upstream):
    advance(upstream, 1)
    repository = opened(upstream)
    tip = repository.resolve(None)
    server.reset()
    assert repository.has_in_history(tip, tip)
    assert repository.has_in_history(upstream.head, tip)
    assert not server.seen


def test_only_commits_are_fetched_and_only_once(server, upstream):
    first = upstream.head
    second = upstream.commit({f"docs/{number}/a.md": os.urandom(500) for number in range(200)})
    advance(upstream, 3)
    repository = opened(upstream)
    tip = repository.resolve(None)
    server.reset()
    assert repository.has_in_history(first, tip)
    assert server.sent < 3000
    server.reset()
    assert repository.has_in_history(second, tip)
    assert opened(upstream).has_in_history(first, tip)
    assert not server.seen


def test_an_old_pin_is_traced_only_to_the_last_tip_that_had_it(server, upstream):
    advance(upstream, 3)
    assert has_in_history(upstream, upstream.head)
    advance(upstream, 1)
    repository = opened(upstream)
    tip = repository.resolve(None)
    server.reset()
    assert repository.has_in_history(upstream.head, tip)
    assert not server.seen


def test_the_old_commits_files_can_still_be_read(any_server):
    old = any_server.head
    any_server.commit({"a": "two"})
    advance(any_server, 2)
    assert has_in_history(any_server, old)
    repository = opened(any_server)
    assert repository.trees([old])[old].file("a").read() == b"one"
    repository.close()


def test_a_network_failure_is_no_answer_and_offline_leaves_the_pin(server, upstream):
    advance(upstream, 3)
    tip = opened(upstream).resolve(None)
    server.up = False
    assert opened(upstream, offline=True).has_in_history("0" * 40, tip)
    with pytest.raises(SkillpmError) as caught:
        opened(upstream).has_in_history("0" * 40, tip)
    assert caught.value.kind is ErrorKind.UNREACHABLE


@pytest.mark.parametrize(("status", "expected"), [("ahead", True), ("diverged", False), (None, False)])
def test_without_git_github_is_asked_to_compare(server, upstream, status, expected):
    old, tip = "1" * 40, "2" * 40
    if status:
        server.put(f"https://api.github.com/repos/acme/skills/compare/{old}...{tip}", json.dumps({"status": status}))
    web = Web(Progress(), offline=False)
    assert ArchivedRepository(parse_source(upstream.url).source, web).has_in_history(old, tip) is expected
    web.close()


@pytest.mark.parametrize("learn", ["resolve", "list", "list without git"])
def test_a_ref_that_was_seen_is_known_whatever_it_looks_like(upstream, monkeypatch, learn):
    upstream.git("tag", "-am", "stable", "stable")
    upstream.git("tag", "light")
    upstream.git("branch", "v1.2.3")
    upstream.git("branch", "deadbeef")
    expected = {"stable": True, "light": True, "v1.2.3": False, "deadbeef": False}
    if learn == "resolve":
        for ref in expected:
            opened(upstream).resolve(ref)
    elif learn == "list":
        assert opened(upstream).refs
    else:
        web = Web(Progress(), offline=False)
        assert ArchivedRepository(parse_source(upstream.url).source, web).refs
        web.close()
    monkeypatch.delattr(subprocess, "Popen")
    assert {ref: opened(upstream).is_fixed(ref) for ref in expected} == expected


def test_a_ref_that_was_never_seen_goes_by_its_look():
    fixed = ["a" * 40, "1234abc", "v1", "v1.2.3", "1.2.3", "v2.0.0-rc.1", "kit--v1.0.0", "pdf@1.2", "refs/tags/x"]
    moving = ["main", "HEAD", "feature/x", "1.x", "v1.x", "release-1.2", "v2-dev", "refs/heads/v1.2.3"]
    assert [ref for ref in fixed + moving if is_fixed("https://example.com/a.git", ref)] == fixed


def test_damaged_notes_are_no_notes(upstream):
    advance(upstream, 3)
    assert has_in_history(upstream, upstream.head)
    opened(upstream).resolve("main")
    for note in cache.entries_in("seen"):
        fs.write_atomic(note, b"\xff[")
    assert has_in_history(upstream, upstream.head)
    assert not opened(upstream).is_fixed("main")
