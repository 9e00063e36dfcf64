"""Local folders, with git itself as the oracle."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.sources.folder import FolderTree
from skillpm.sources.secrets import untracked_secrets
from skillpm.util import fs
from tests.support.builders import Repo, git, write

FILES = ("ab", "b.c", "B1", "a b ", "#a", "!b", "ß", "a/a/b", "a/b/a", "a/b/b.c", "a/ab", "b/a", "b/b/b/a")
GLOBS = ("a", "b", "*", "**", "?", "a*", "*b", "*.c", "[ab]", "[!a]*", "[^b]", "[a-c]?", "[[:upper:]][[:digit:]]")
ODD_GLOBS = ("\\#a", "#a", "\\!b", "a b\\ ", "ab  ", "\\a", "[", "[]a]", "b\\.c", "a**", "ß", "??")


@st.composite
def lines(draw):
    steps = draw(st.lists(st.sampled_from(GLOBS), min_size=1, max_size=3) | st.tuples(st.sampled_from(ODD_GLOBS)))
    start = draw(st.sampled_from(["", "", "/", "!", "!/"]))
    if "a**" in steps:
        start = start.rstrip("/")  # in `/a**` git lets the stars cross a slash, which its manual says that they do not
    return start + "/".join(steps) + draw(st.sampled_from(["", "", "/", "\r"]))


@settings(max_examples=200)
@given(root_lines=st.lists(lines(), max_size=4), inner_lines=st.lists(lines(), max_size=2))
def test_patterns_match_as_in_git(tmp_path, root_lines, inner_lines):
    if not (tmp_path / "repo").exists():
        write(Repo(tmp_path / "repo").path, dict.fromkeys(FILES, ""))
    rules = {".gitignore": "\n".join(root_lines) + "\n", "a/.gitignore": "\n".join(inner_lines) + "\n"}
    folder = write(tmp_path / "repo", rules)
    listing = git(folder, "ls-files", "-z", "--others", "--exclude-standard")
    assert set(FolderTree(folder, "repo").entries) == set(listing.split("\0")[:-1])


@pytest.mark.parametrize("path", [".env", ".env.local", "prod.env", "keys/Server.PEM", "id_rsa", "a/credentials.json"])
def test_a_name_like_a_secret_counts_until_git_tracks_it(tmp_path, path):
    folder = write(tmp_path / "repo/skill", {path: "x"})
    assert untracked_secrets(folder, [path]) == [path]
    repo = Repo(tmp_path / "repo")
    assert untracked_secrets(folder, [path]) == [path]
    repo.commit({})
    assert untracked_secrets(folder, [path]) == []


def test_examples_and_public_keys_are_no_secrets(tmp_path):
    paths = [".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "credentials.md", "SKILL.md"]
    assert untracked_secrets(write(tmp_path / "skill", dict.fromkeys(paths, "")), paths) == []


@pytest.mark.parametrize("size", [1, fs.CHUNK - 1, fs.CHUNK, fs.CHUNK + 1])
def test_a_file_that_is_read_again_shows_a_change_at_its_end(tmp_path, size):
    earlier, file = b"a" * size, tmp_path / "file"
    for data in (earlier + b"a", earlier[:-1], earlier[:-1] + b"b"):
        file.write_bytes(data)
        assert fs.read_again(file, earlier) == data
    file.write_bytes(earlier)
    assert fs.read_again(file, earlier) is earlier
