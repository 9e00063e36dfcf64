"""The cache stays within its limit, and never pulls an entry from under another run."""

import os
import random
import subprocess
import sys

import pytest

from skillpm.content.files import Content, from_bytes
from skillpm.model.syntax import parse_source
from skillpm.sources import cache
from skillpm.sources.git.repository import Repository
from skillpm.sources.http import Web
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.progress import Progress

READER = """
import sys
from skillpm.sources import cache
content = cache.recall(sys.argv[1])
print("recalled", flush=True)
sys.stdin.read()
print(len(content.files["data"].read()))
"""


@pytest.fixture(autouse=True)
def one_megabyte(server):
    cache.trim()
    os.environ["SKILLPM_MAX_CACHE_MB"] = "1"


def store(seed, size=400_000):
    """Cache a skill. The lower the seed, the longer ago it was used."""
    content = Content({"data": from_bytes(random.Random(seed).randbytes(size))})
    cache.remember(content)
    os.utime(cache.cache_folder() / "skills" / content.hash.removeprefix("sha256:"), (seed, seed))
    return content.hash


def cached(*hashes):
    return [cache.recall(hash) is not None for hash in hashes]


def test_forget_drops_one_skill_and_may_be_repeated():
    old, new = store(1), store(2)
    cache.forget(old)
    cache.forget(old)
    assert cached(old, new) == [False, True]


def test_the_least_recently_used_goes_first():
    first, second, third = store(1), store(2), store(3)
    cache.recall(first)
    cache.trim()
    assert cached(first, second, third) == [True, False, True]


def test_a_run_that_added_nothing_does_not_trim():
    os.environ["SKILLPM_MAX_CACHE_MB"] = "10"
    large = store(1, 2_000_000)
    cache.trim()
    os.environ["SKILLPM_MAX_CACHE_MB"] = "1"
    cache.recall(large)
    cache.trim()
    assert cached(large) == [True]


def test_downloads_count(server):
    web = Web(Progress(), offline=False)
    web.get(parse_source(server.put("https://example.com/large", os.urandom(1_500_000))).source)
    web.close()
    cache.trim()
    assert fs.size_of(cache.cache_folder()) <= 1_000_000


def test_repositories_count(server):
    repo = server.repo("acme/large", {"data": os.urandom(1_500_000)}, filters=False)
    Repository(parse_source(repo.url).source, Progress(), offline=False).resolve(None)
    assert fs.size_of(cache.cache_folder()) > 1_000_000
    cache.trim()
    assert fs.size_of(cache.cache_folder()) <= 1_000_000


def test_what_another_run_is_reading_stays_until_it_ends():
    large = store(1, 2_000_000)
    command = [sys.executable, "-c", READER, large]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        assert reader.stdout.readline() == "recalled\n"
        cache.forget(large)
        cache.trim()
        assert reader.communicate()[0] == "2000000\n"
    store(2)
    cache.trim()
    assert cached(large) == [False]


def test_a_run_that_was_killed_long_ago_holds_nothing():
    marker = cache.cache_folder() / "runs" / "killed"
    fs.write_atomic(marker, b"")
    os.utime(marker, (0, 0))
    large = store(1, 2_000_000)
    cache.trim()
    assert cached(large) == [False]


def test_a_bad_limit_fails_before_anything_is_added():
    os.environ["SKILLPM_MAX_CACHE_MB"] = "lots"
    with pytest.raises(SkillpmError, match="SKILLPM_MAX_CACHE_MB") as caught:
        store(1)
    assert caught.value.kind is ErrorKind.FAILED
