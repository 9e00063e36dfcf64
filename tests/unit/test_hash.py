import itertools
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.content.files import Content, from_bytes
from tests.support.builders import Exe, Repo, skill, tar_of, write, zip_of

PIPELINE = r"find . -type f -printf '%P\0' | LC_ALL=C sort -z | xargs -0 sha256sum -- | sha256sum"

word = st.text("ab -._é文+", min_size=1, max_size=3)
paths = st.builds(
    lambda folders, name: "".join(f"{one}d/" for one in folders) + f"{name}f", st.lists(word, max_size=2), word
)
contents = st.binary(max_size=40) | st.sampled_from([Exe("#!/bin/sh\n"), "a\r\nb\n"])


def test_folder_zip_tar_and_git_give_the_shell_pipelines_hash(machine, tmp_path):
    numbers = itertools.count()

    @settings(max_examples=15)
    @given(st.dictionaries(paths, contents, max_size=6))
    def check(extra):
        me, files = machine(), skill("a", "", files=extra)
        me.write({"a.zip": zip_of(files), "a.tgz": tar_of(files)})
        folder = write(me.project / "folder", files)
        (repo := Repo(tmp_path / f"repo{next(numbers)}")).commit(files)
        shell = subprocess.check_output(PIPELINE, shell=True, cwd=folder, text=True)
        for source in ("./folder", "a.zip", "a.tgz", repo.url):
            me(f"install {source} --force")
            assert me.pins["a"]["hash"] == f"sha256:{shell[:64]}"
            assert me.pins["a"].get("executable", []) == sorted(p for p in files if isinstance(files[p], Exe))

    check()


def test_the_boundary_between_name_and_bytes_counts():
    assert Content({"a": from_bytes(b"bc")}).hash != Content({"ab": from_bytes(b"c")}).hash
