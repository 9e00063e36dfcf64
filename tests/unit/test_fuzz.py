"""The parsers, on mangled input: each gives a sound result or an expected error, and what it writes it reads back."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillpm.cli.pasted import translate
from skillpm.content.capabilities import capabilities
from skillpm.content.extract import path_faults
from skillpm.content.files import Content, from_bytes
from skillpm.content.frontmatter import declared_name, parse_frontmatter, rename, typed
from skillpm.content.lint.validate import validate
from skillpm.content.needs import declared_needs
from skillpm.content.patch import apply_patch
from skillpm.content.patch_writer import make_patch
from skillpm.model.edits import Edits
from skillpm.model.requirement import Requirement
from skillpm.model.source import COMMIT, CONTROL, Selection, Source
from skillpm.model.syntax import as_repository, parse_source
from skillpm.policy.rules import parse_policy
from skillpm.project.lockfile import read_lock, render_lock
from skillpm.project.manifest import parse_manifest
from skillpm.project.manifest_writer import render_manifest
from skillpm.sources.git.errors import GitError
from skillpm.sources.git.refs import parse_refs, split_pasted
from skillpm.sources.git.tree import GitTree
from skillpm.sources.git.versions import best_tag, newer_tag
from skillpm.util.errors import SkillpmError
from tests.support.needs import has

pytestmark = pytest.mark.slow

fuzz = settings(max_examples=400)
STORED = Path(__file__).parents[1] / "data/format-1"
ID = "0123456789" * 4
PIECES = (
    *"\n\r\t\0 \"'\\/:@#?&=%*!|>-+.,[]{}0a\u00e9\ufeff\u2028\x85",
    *("\r\n", "..", "://", ".git", "%2e", "%0a", "%ff", "---\n", "name: ", "&x ", "*x", "<<: ", "9" * 30, "true"),
)


@st.composite
def mangled(draw, *samples, pieces=PIECES):
    """A valid text, with a few spans of it cut out, replaced or doubled."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.randoms(use_true_random=False)).randint(0, len(text))
        end = start + draw(st.sampled_from([0, 0, 1, 2, 5, 30]))
        text = text[:start] + draw(st.sampled_from(["", text[start:end] * 2, *pieces])) + text[end:]
    return text


def content(files):
    return Content({path: from_bytes(data, executable=mode) for path, (data, mode) in files.items()})


SOURCES = (
    *("acme/skills/a/b@pdf#v1", "github:acme/x.skill", "./a/b.zip", "C:\\a", "git@example.com:a/b.git#main"),
    *("https://me:secret@github.com/a/b/tree/x/y", "https://example.com/a.zip?x=1&token=secret", "file:///a/b.git"),
    *("ssh://git@example.com:22/a", "https://gitlab.com/a/b/-/blob/x/y?ref_type=tags", "https://skills.sh/a/b/c"),
    *("https://example.com/a/_git/b?version=GBx&path=/y", "git+https://[::1]:8/a", "https://gist.github.com/a/b"),
    *("https://github.com/a/b/blob/x/y.zip", "https://example.com/.well-known/skills/", "gitlab:a/b"),
    *("python:My_Web", "npm:@a/b", "https://example.com/a/b#x@y", "https://example.com/a/b/src/branch/x/y"),
)


@fuzz
@given(mangled(*SOURCES))
@example("https://example.com/a.zip?x &token=secret")
@example("https://example.com/a.git #main")
@example("https://gitlab.com")
@example("file:///")
@example("https://example.com//.well-known/skills/")
def test_a_source_is_safe_to_hand_to_git_and_its_label_parses_back(text):
    try:
        spec = as_repository(text) or parse_source(text)
    except SkillpmError:
        return
    source, select = spec.source, spec.select
    assert not source.location.startswith("-") and not (select.ref or "").startswith("-")
    assert not CONTROL.search(source.location + (select.ref_and_path or ""))
    assert ".." not in (select.path or "").split("/")
    again = parse_source(source.label).source
    assert (again.kind, again.location, again.name) == (source.kind, source.location, source.name)


LINES = (
    "$ npx -y skills@latest add acme/skills --skill 'a b' c -a codex --yes \\\n -g # why",
    "pnpm dlx skills add https://me:secret@example.com/a.git --skill=pdf --all",
    "gh skill install acme/skills pdf@v1 --agent codex --scope user --force",
    "claude plugin install kit@market -y -s user",
    "claude plugin install kit --marketplace acme/market@v1",
    "/plugin marketplace add https://git.example.com/a/b#v1 --sparse a b",
    "$skill-installer install the pdf skill from the .curated folder --name x",
)


@fuzz
@given(mangled(*LINES, pieces=(*PIECES, " -y ", " --force ", "@-y", "=-y", " && ", "$(", "`", " -- ")), st.booleans())
@example("gh skill install a/b x@--yes", True)
@example("$ $", False)
def test_a_pasted_line_never_agrees_to_anything_or_reaches_for_a_shell(line, is_quoted):
    pasted = None
    with suppress(SkillpmError):
        pasted = translate([line] if is_quoted else line.split(" "))
    if pasted is None:
        return
    assert pasted.args[0] in ("install", "index")
    assert not CONTROL.search(pasted.notice) or not is_quoted
    if is_quoted or not line.startswith("-"):
        assert {"-y", "--yes", "--force", "--", "&&"}.isdisjoint(pasted.args)
        assert not [word for word in pasted.args if "$" in word or "`" in word]


SKILLS = (
    "---\nname: a\ndescription: Does: this\nallowed-tools: Bash(git:*) Read\nmetadata:\n  k: v\n---\n# A\n[b](b.md)\n",
    "\ufeff---\r\nx: &x {a: [1, 2.5, null]}\r\nname: 'a'\r\ndescription: >-\r\n  Two\r\n  lines\r\ny: *x\r\n---\r\n",
    "---\nname: a\nx-agent-parameters: {type: object, properties: {a: {}}}\ntools:\n- name: a\n---\n!`ls`\n",
)


@fuzz
@given(mangled(*SKILLS), st.sampled_from(["utf-8", "utf-8", "cp1252"]))
@example("---\nname:\r a\n---\n", "utf-8")
@example("---\nname: >\n  a\n\n  b\n---\n", "utf-8")
def test_any_skill_file_is_read_checked_and_renamed(text, encoding):
    head = parse_frontmatter(data := text.encode(encoding, "replace"))
    skill = content({"SKILL.md": (data, False)})
    assert all(1 <= one.line <= len(data.splitlines()) + 2 for one in validate(skill, "a"))
    assert json.dumps([typed(head.fields), capabilities(skill)])
    if not head.faults:
        assert declared_name(data) == head.text("name")
    renamed = parse_frontmatter(rename(data, "other"))
    assert renamed.body == head.body
    assert renamed.text("name") == "other" or "name" not in head.lines or not head.text("name") or head.faults


NEEDY = (
    "---\nname: a\nmetadata:\n  requires-skills: b, c/d acme/tools@e\n  requires-commands: git jq\n---\n",
    "---\nname: a\nmetadata:\n  openclaw: {requires: {skills: [b], bins: [git], anyBins: [x], env: [KEY]}}\n---\n",
    "---\nname: a\nrequires: [b, c/d]\ndepends: acme/tools@e\nmetadata:\n  requires-env: KEY\n---\n",
)


@fuzz
@given(mangled(*NEEDY))
@example("---\nname: a\nrequires: [acme/..@b, acme/tools@_]\n---\n")
def test_a_need_is_a_plain_name_and_never_leads_to_this_machine(text):
    needs = declared_needs(parse_frontmatter(text.encode()))
    for name in (*needs.skills, *(name for _, name in needs.elsewhere)):
        assert re.fullmatch(r"\w[\w-]*", name)
    for repository, _ in needs.elsewhere:
        assert re.fullmatch(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", repository)
    assert json.dumps([fault.message for fault in validate(content({"SKILL.md": (text.encode(), False)}), "a")])


@st.composite
def mistyped(draw, name):
    """A stored file, mangled as text or with one value of another type."""
    text = (STORED / name).read_text()
    if draw(st.booleans()):
        return draw(mangled(text, pieces=(*PIECES, "\n<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b\n"))).encode()
    lines = text.split("\n")
    index = draw(st.sampled_from([index for index, line in enumerate(lines) if " = " in line]))
    value = draw(st.sampled_from(["1", "true", '""', "[]", "[1]", '[""]', "{}", "[{}]", "2026-01-31", '"\\u0000"']))
    lines[index] = f"{lines[index].partition(' = ')[0]} = {value}"
    return "\n".join(lines).encode()


@fuzz
@given(mistyped("skillpm.toml"))
def test_a_manifest_that_is_read_is_edited_or_clearly_refused(data):
    try:
        before, _ = parse_manifest(data, "file"), parse_policy(data, "file")
    except SkillpmError as error:
        assert error.message.startswith("file")
        return
    new = {
        name: Requirement(name, parse_source(text).source, Selection()) for name, text in [("a1", "a/b"), ("a2", "./c")]
    }
    edits = Edits()
    for entry in new.values():
        edits.add(entry)
    try:
        edited = render_manifest(data, edits)
    except SkillpmError:
        with pytest.raises(tomllib.TOMLDecodeError):
            tomllib.loads(data.decode("utf-8-sig"))
        return
    assert parse_manifest(edited, "file").packages == {**before.packages, **new}
    assert parse_manifest(data, "file", edits=edits).packages == {**before.packages, **new}


@fuzz
@given(mistyped("skillpm.lock"))
def test_a_lock_that_is_read_is_written_back_with_the_same_pins(data):
    try:
        lock = read_lock(data, "file")
    except SkillpmError as error:
        assert error.message.startswith("file")
        return
    assert tomllib.loads((text := render_lock(lock)).decode())["version"] == 2
    assert (read_lock(text, "file").packages, read_lock(text, "file").sets) == (lock.packages, lock.sets)


LINES = [b"a\n", b"b\n", b"\n", b"a\r\n", b"\r", b"a", b"\0", b"\xff", b"-- a\n", b"@@ -1 +1 @@\n", b"\\ x\n"]
_FILE = st.tuples(st.lists(st.sampled_from(LINES), max_size=14).map(b"".join), st.booleans())
_FORBIDDEN_ON_WINDOWS = ['q"', "end "] if has("names that Windows forbids") else []
_OTHERS = dict.fromkeys(["a", "a b/c", "\u00e9 b", *_FORBIDDEN_ON_WINDOWS], _FILE)
versions = st.fixed_dictionaries({"SKILL.md": _FILE}, optional=_OTHERS).map(content)


@fuzz
@given(versions, versions)
def test_a_patch_turns_the_old_files_into_the_new(old, new):
    result = apply_patch(patch, old, "file") if (patch := make_patch(old, new)) else old
    assert (result.hash, result.executable) == (new.hash, new.executable)


OLD = content({"SKILL.md": (b"a\nb\nc", False), "gone": (b"x\n", False), "bin": (b"\0a", False)})
NEW = content({"SKILL.md": (b"a\nB\nc\n", True), "new/file": (b"y\n", False), "bin": (b"\0b", False)})


@fuzz
@given(mangled(make_patch(OLD, NEW), make_patch(OLD, NEW).replace("new/file", "../../x")))
def test_a_mangled_patch_never_leads_out_of_the_skill(patch):
    with suppress(SkillpmError):
        result = apply_patch(patch, OLD, "file")
        assert "SKILL.md" in result.files and not path_faults(result.files)


REFS = f"{ID}\tHEAD\n{ID}\trefs/heads/a/b\n{ID}\trefs/tags/v1.2.3\n{ID}\trefs/tags/a@2.0rc1^{{}}\n"


@fuzz
@given(mangled(REFS, f"001e# service=git-upload-pack\n0000003f{ID} HEAD\0thin-pack\n003f{ID} refs/tags/a-v1\n0000"))
def test_a_listing_of_refs_gives_commits_and_nothing_that_git_could_take_for_an_option(text):
    refs, source = parse_refs(text.encode()), Source("git", "x.git")
    select = Selection(skill="a", version="*", ref_and_path="a/b/c")
    assert all(COMMIT.fullmatch(commit) for commit in refs.values())
    assert all(f"refs/tags/{tag}" in refs for tag in [newer_tag(source, select, refs, lambda *_: ())] if tag)
    with suppress(SkillpmError):
        assert f"refs/tags/{(tag := best_tag(source, select, refs, lambda *_: ()))}" in refs
        assert parse_source(f"acme/skills#{tag.replace('@', '-')}").select.ref
    with suppress(SkillpmError):
        assert split_pasted(source, select, refs).ref in ("a", "a/b", "a/b/c")


@fuzz
@given(st.lists(st.tuples(st.sampled_from([b"100644", b"100755", b"120000"]), st.binary(min_size=1)), max_size=4))
@example([(b"100644", b"a\tb\nc"), (b"120000", b"a\tb\nc")])
def test_a_tree_keeps_each_name_whatever_its_bytes(rows):
    rows = [(mode, name.replace(b"\0", b"/")) for mode, name in rows]
    listing = b"".join(b"%s blob %s\t%s\0" % (mode, ID.encode(), name) for mode, name in rows)
    tree, names = GitTree(SimpleNamespace(source=parse_source("a/x").source), listing), [name for _, name in rows]
    kinds = {path.encode(errors="surrogateescape"): entry.kind for path, entry in tree.entries.items()}
    assert {name: kind == "duplicate" for name, kind in kinds.items()} == {one: names.count(one) > 1 for one in names}


@fuzz
@given(mangled("warning: x\n", "", "hint: y\nfatal: \n"), mangled("a.git/': failed\n"))
def test_gits_error_becomes_one_line_with_no_credential(before, after):
    error = GitError(128, f"{before}\nfatal: unable to access 'https://me:secret@example.com/{after}".encode())
    assert error.message and "\n" not in error.message and "secret" not in error.text
