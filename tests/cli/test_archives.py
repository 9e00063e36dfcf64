import gzip
import io
import os
import tarfile

import pytest

from tests.support.builders import Exe, Link, read, skill, skill_md, tar_of, zip_of

MD = skill_md("a")
both_kinds = pytest.mark.parametrize("pack", [zip_of, tar_of])


@both_kinds
@pytest.mark.parametrize("at", ["", "a", "./a-1.2/skills/a"])
def test_flat_and_wrapped(me, pack, at):
    me.write({"x.zip": pack(skill("a", at, files={"run": Exe("x")}))})
    me("install x.zip")
    assert me.pins["a"]["executable"] == ["run"]


def test_finder_zip(me):
    data = zip_of({"a/SKILL.md": MD, "a/rXXn": Exe("x"), "a/.DS_Store": "", "__MACOSX/a/._SKILL.md": ""})
    me.write({"a.zip": data.replace(b"rXXn", "rün".encode())})
    me("install a.zip")
    assert sorted(read(me.copy("a"))) == ["SKILL.md", "rün"]
    assert os.access(me.copy("a") / "rün", os.X_OK)


def test_backslashes_separate_in_a_zip(me):
    me.write({"a.skill": zip_of({"a\\SKILL.md": MD, "a\\scripts\\run": Exe("x")})})
    me("install a.skill")
    assert me.pins["a"]["executable"] == ["scripts/run"]


@both_kinds
@pytest.mark.parametrize(
    ("entries", "named"),
    [
        ([("../evil", "x")], "../evil"),
        ([("/abs/evil", "x")], "/abs/evil"),
        ([("C:/evil", "x")], "C:/evil"),
        ([("twice", "1"), ("twice", "2")], "twice is in the archive twice"),
        ([("Read.md", "1"), ("read.md", "2")], "read.md and Read.md"),
        ([("Dir/a", "1"), ("dir/b", "2")], "dir and Dir"),
        ([("\u00e9", "1"), ("e\u0301", "2")], "accents"),
        ([("x", "1"), ("x/y", "2")], "x is both a file and a folder"),
        ([("bell\a", "1")], "bell\\x07"),
        ([(".GIT/config", "1")], ".GIT/config"),
        ([("out", Link("../../secret"))], "out is a link that leaves the source"),
        ([("loop", Link("loop"))], "loop is a link that never ends"),
        ([("d/self", Link(".."))], "d/self is a link to a folder that holds it"),
    ],
)
def test_unsafe_entries_are_refused_by_name(me, pack, entries, named):
    me.write({"a.zip": pack([("SKILL.md", MD), *entries])})
    assert named in me("install a.zip", 2).err
    assert os.listdir(me.project) == ["a.zip"]


@both_kinds
def test_links_inside_the_source_become_copies(me, pack):
    files = skill("a", files={"ref": Link("../../shared"), "one.md": Link("ref/x.md")}) | {"shared/x.md": "shared"}
    me.write({"a.zip": pack(files)})
    me("install a.zip")
    assert read(me.copy("a")) == {"SKILL.md": MD.encode(), "one.md": b"shared", "ref/x.md": b"shared"}
    assert not (me.copy("a") / "ref").is_symlink()


@both_kinds
def test_damaged_archive(me, pack):
    data = pack(skill("a", "", files={"big": os.urandom(5000)}))
    for damaged in (data[:-30], data[:2000], data[:1000] + b"\0\1\2\3" + data[1004:]):
        me.write({"a.zip": damaged})
        assert "is damaged" in me("install a.zip", 2).err


@both_kinds
def test_limits_apply_to_the_chosen_skill_alone(me, pack):
    many = {f"f{n}": "" for n in range(10)}
    me.write({"a.zip": pack(skill("big", files={"zeros": bytes(2_000_000)}) | skill("many", files=many) | skill("ok"))})
    me.env |= {"SKILLPM_MAX_SKILL_MB": "1", "SKILLPM_MAX_FILES": "10"}
    assert "over the limit of 1 MB" in me("install a.zip -s big", 2).err
    assert "over the limit of 10 files" in me("install a.zip -s many", 2).err
    assert "over the limit of 5 entries" in me("install a.zip -s ok", 2, env={"SKILLPM_MAX_ENTRIES": "5"}).err
    me("install a.zip -s ok")


@pytest.mark.parametrize(("kind", "message"), [(tarfile.REGTYPE, "over the limit"), (tarfile.XHDTYPE, "too large")])
def test_a_tar_bomb_is_refused_from_its_header(me, kind, message):
    info = tarfile.TarInfo("bomb")
    info.size, info.type = 8_000_000_000, kind
    me.write({"a.tgz": gzip.compress(info.tobuf() + bytes(4096))})
    assert message in me("install a.tgz", 2).err


def test_hard_link_in_a_tar(me):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        me.write(skill("a", "a"))
        (me.project / "a/d").mkdir()
        os.link(me.project / "a/SKILL.md", me.project / "a/d/twin.md")
        archive.add(me.project / "a", "a")
    me.write({"a.tgz": buffer.getvalue()})
    me("install a.tgz")
    assert read(me.copy("a"))["d/twin.md"] == MD.encode()
