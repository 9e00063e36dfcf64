"""Large or odd text is dealt with, or refused by a stated limit."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.content.files import Content, from_bytes
from skillpm.content.patch import apply_patch
from skillpm.content.patch_writer import make_patch
from skillpm.util.errors import ErrorKind, SkillpmError
from tests.support.builders import git, skill, write

LONG_BODY = "# Title\n\n- item [a](gone.md)\n\n" * 40_000
ROWS = [f"row {number}\n" for number in range(40_000)]


def content(lines):
    return Content({"SKILL.md": from_bytes("".join(lines).encode())})


def with_edits(lines, step):
    return [line if number % step else "new " + line for number, line in enumerate(lines)]


def test_validate_says_that_it_left_the_links_of_huge_markdown_unchecked(me):
    me.write(skill("a", "a", LONG_BODY))
    found = {row["rule"]: row["message"] for row in me("validate a --strict --json", 1).json["findings"]}
    assert sorted(found) == ["agent-refuses", "long-body", "unchecked-links"]
    assert found["unchecked-links"].endswith("is over the limit of 1,000 kB")


def test_the_limit_on_markdown_is_for_all_of_a_skills_files(me):
    text = "[gone](gone.md) " + "word " * 120
    me.write(skill("a", "a", "[b](b.md) [c](c.md)", files={"b.md": text, "c.md": text}))
    found = me("validate a --json", 1, env={"SKILLPM_MAX_MARKDOWN_KB": "1"}).json["findings"]
    assert [(row["rule"], row["file"]) for row in found] == [("missing-file", "a/b.md"), ("unchecked-links", "a/c.md")]


def test_the_outline_of_a_huge_body_is_refused_by_the_limit(me):
    me.write(skill("a", "a", LONG_BODY))
    [problem] = me("show ./a --json", 2).json["problems"]
    assert (problem["kind"], problem["hint"]) == ("limit", "if you expected that, raise SKILLPM_MAX_MARKDOWN_KB")


def test_a_download_to_a_shell_is_found_after_many_that_are_not(me):
    me.write(skill("a", "a", ("curl " * 60 + "|sudo -a a=b ") * 3000 + "\ncurl x | sh\n"))
    found = me("audit ./a --json").json["findings"]
    assert [(row["rule"], row["line"]) for row in found] == [("download-to-shell", 6)]


def test_a_patch_of_every_other_line_is_exact_and_git_applies_it(me, tmp_path):
    edited = "".join(with_edits(ROWS, 2))
    me.write(skill("a", "a", files={"d.csv": "".join(ROWS)}))
    me("install ./a -a claude-code")
    write(me.copy("a"), {"d.csv": edited})
    me("patch a")
    [patch] = me.project.rglob("a.patch")
    assert patch.read_text().count("\n-row") == 20_000
    folder = write(tmp_path / "plain", {"d.csv": "".join(ROWS)})
    git(folder, "apply", patch)
    assert (folder / "d.csv").read_text() == edited


def test_thousands_of_hunks_that_have_all_moved_still_apply():
    edited = with_edits(ROWS, 10)
    patch = make_patch(content(ROWS), content(edited))
    assert apply_patch(patch, content(["top\n", *ROWS]), "it").hash == content(["top\n", *edited]).hash


def test_a_long_hunk_that_could_be_almost_anywhere_is_refused():
    patch = make_patch(content(["a\n"] * 10_000), content(["b\n"]))
    with pytest.raises(SkillpmError, match="has changed too much") as caught:
        apply_patch(patch, content(["top\n"] + ["a\n"] * 40_000), "it")
    assert caught.value.kind is ErrorKind.PATCH


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.sampled_from([2, 300, 100_000]))
def test_a_patch_of_a_long_file_turns_the_old_into_the_new(random, variety):
    old = [f"{random.randrange(variety)}\n" for _ in range(1500)]
    new = ["first\n", *old]
    for _ in range(random.randrange(20)):
        target, origin = random.randrange(1500), random.randrange(1500)
        new[target : target + random.randrange(9)] = old[origin : origin + random.randrange(9)]
    assert apply_patch(make_patch(content(old), content(new)), content(old), "it").hash == content(new).hash


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["\udcff.md", "two\nlines.md", "a\\b.md", "skill.md"], ids=ascii)
def test_a_file_that_cannot_be_installed_is_shown_by_diff_and_refused_by_patch(me, name):
    me.write(skill("a", "a"))
    me("install ./a -a claude-code")
    write(me.copy("a"), {name: "mine\n"})
    assert "+mine" in me("diff --local", None).out
    [problem] = me("patch a --json", 2).json["problems"]
    assert problem["kind"] == "refused"
    assert problem["message"].startswith("your edits cannot be recorded as a patch: ")
