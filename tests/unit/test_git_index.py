"""Reading git's index without git."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillpm.sources.git.index import read_index
from tests.support.builders import Repo, git

FILES = ["a", "caf\u00e9.md", "deep/" + "x" * 130, "deep/y", *("n" * length for length in range(1, 10))]


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({name: name for name in FILES})
    repo.git("update-index", "--chmod=+x", "deep/y")
    return repo


def as_git_lists(folder):
    return sorted(git(folder, "-c", "core.quotePath=false", "ls-files", "--stage").splitlines())


def as_we_read(folder):
    return sorted(f"{file.mode:o} {file.blob.hex()} 0\t{name}" for name, file in read_index(folder).items())


@pytest.mark.parametrize("version", [2, 3, 4])
def test_each_version_reads_as_git_lists_it(repo, version):
    if version > 2:
        repo.git("update-index", "--skip-worktree", "a")
    repo.git("update-index", f"--index-version={version}")
    assert as_we_read(repo.path) == as_git_lists(repo.path)


def test_a_worktree_has_an_index_of_its_own(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "other")
    assert as_we_read(tmp_path / "other") == as_git_lists(tmp_path / "other") != as_git_lists(repo.path)


def test_an_index_with_longer_ids_tracks_nothing(tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256")
    (tmp_path / "a").write_text("a")
    git(tmp_path, "add", "a")
    assert not read_index(tmp_path)


@pytest.mark.parametrize("version", [2, 4])
def test_a_damaged_index_is_no_error(repo, version):
    repo.git("update-index", f"--index-version={version}")
    index = repo.path / ".git/index"
    sound = index.read_bytes()

    @settings(max_examples=100, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, len(sound)), st.binary(max_size=4), st.sampled_from([0, 1, 4, len(sound)]))
    def check(start, inserted, removed):
        index.write_bytes(sound[:start] + inserted + sound[start + removed :])
        assert all(len(file.blob) == 20 for file in read_index(repo.path).values())

    check()
