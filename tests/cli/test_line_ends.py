"""CRLF that git or an editor brings stays out of pins and patches, and CRLF that is meant stays in."""

import pytest

from tests.support.builders import read, skill, write, zip_of

CRLF = b"one\r\ntwo\r\n"
LF = b"one\ntwo\n"


@pytest.mark.parametrize(
    ("autocrlf", "attributes", "installed"),
    [
        ("true", "", LF),
        ("input", "", LF),
        ("false", "", CRLF),
        ("false", "* text=auto", LF),
        ("false", "*.txt text eol=lf", LF),
        ("true", "*.txt -text", CRLF),
        ("true", "*.txt eol=crlf", CRLF),
    ],
)
def test_a_local_skill_is_pinned_as_a_clone_on_linux_would_have_it(me, autocrlf, attributes, installed):
    me.git("init", "-q")
    me.git("config", "core.autocrlf", autocrlf)
    me.write(skill("a", files={"notes.txt": CRLF, "data.bin": b"\0" + CRLF}) | {".gitattributes": attributes})
    me("install ./skills/a")
    assert read(me.copy("a"))["notes.txt"] == installed
    assert read(me.copy("a"))["data.bin"] == b"\0" + CRLF
    me("sync --locked")
    me("verify")


def test_a_file_that_was_committed_with_crlf_keeps_it(me):
    me.write(skill("a", files={"notes.txt": CRLF}))
    me.commit()
    me.git("config", "core.autocrlf", "true")
    me("install ./skills/a")
    assert read(me.copy("a"))["notes.txt"] == CRLF


def test_a_folder_outside_git_keeps_its_crlf(me):
    me.write(skill("a", files={"notes.txt": CRLF}))
    me("install ./skills/a")
    assert read(me.copy("a"))["notes.txt"] == CRLF


@pytest.mark.parametrize(("original", "saved"), [("\n", "\r\n"), ("\r\n", "\n")], ids=["crlf", "lf"])
def test_one_word_saved_with_other_line_ends_is_a_patch_of_one_line(me, original, saved):
    me.write({"a.zip": zip_of(skill("a", files={"notes.txt": original.join(["one", "two", "three", ""])}))})
    me("install a.zip")
    write(me.copy("a"), {"notes.txt": saved.join(["one", "deux", "three", ""])})
    me("patch a")
    patch = me.snapshot()["skillpm-patches/a.patch"].decode().splitlines()
    assert [line for line in patch if line.startswith(("+", "-"))][2:] == ["-two", "+deux"]
    assert read(me.copy("a", ".agents/skills"))["notes.txt"].decode() == original.join(["one", "deux", "three", ""])
    me("verify")


def test_piped_output_is_utf8_with_the_files_own_line_ends(me):
    def piped(line):
        process = me.start(line, text=False, env={"LANG": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"})
        return process.communicate(timeout=120)[0]

    text = "tide \u6f6e\nebb\r\n".encode()
    me.write({"a.zip": zip_of(skill("a", files={"notes.txt": text}))})
    me("install a.zip")
    assert piped("show a --file notes.txt") == text
    write(me.copy("a"), {"more.txt": "flood \u6f6e\n"})
    assert "\n+flood \u6f6e\n".encode() in piped("diff --local")
