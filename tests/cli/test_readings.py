"""The checks read what an agent will read: the whole file, decoded and parsed."""

import json
import random

import pytest

from skillpm.util.fs import CHUNK
from tests.support.builders import skill, skill_md

TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
NOISE = random.Random(0).randbytes(20_000)
PROSE = "<p>Plain text.</p>\n" * 300
ESCAPED = json.dumps({"description": TAGS}, indent=1)
PLUGIN = ".claude-plugin/plugin.json"


def audit(me, files):
    me.write(skill("a", "a", files=files))
    return me("audit ./a --json", None).json


def findings(me, files):
    return [(row["rule"], row["file"], row["line"]) for row in audit(me, files)["findings"]]


def frontmatter(extra):
    return {"SKILL.md": skill_md("a", extra=extra)}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"a.html": "\0" * 60 + TAGS + "\n" + PROSE + TAGS}, 1),
        ({"a.html": "\0" * 5000 + TAGS + "\0" * 5000 + PROSE + TAGS + PROSE + "\0" * 5000}, 301),
        ({"a.html": "\0\n" * CHUNK + PROSE + TAGS + PROSE}, CHUNK + 301),
        ({"a.html": (PROSE + TAGS).encode("utf-16")}, 301),
        ({"a.txt": ("\ufeff" + TAGS).encode("utf-16-be")}, 1),
        ({"a.ps1": TAGS.encode("utf-32")}, 1),
        (frontmatter('license: "\\U000E0041"\n'), 4),
        (frontmatter('metadata:\n  "\\u202e": x\n'), 5),
        (frontmatter('license: "\\udb40\\udc41"\n'), 4),
        (frontmatter('x-a: a: b\nlicense: "\\u202e"\n'), 5),
        (frontmatter(f'x-a: {"a" * CHUNK}\nlicense: "\\u202e"\n'), 5),
        ({"commands/go.md": '---\ndescription: "\\u202e"\n--- end\n'}, 2),
        ({"agents/openai.yaml": 'interface:\n  default_prompt: "\\U000E0041"'}, 2),
        ({PLUGIN: ESCAPED}, 2),
        ({"hooks/hooks.json": ESCAPED}, 2),
        ({".mcp.json": ESCAPED + "not JSON"}, 2),
        ({"mcp.json": ESCAPED.encode("utf-16")}, 2),
        ({"config/mine.json": ESCAPED, PLUGIN: '{"hooks": "./config/mine.json"}'}, 2),
    ],
)
def test_hidden_text_is_found_however_it_is_spelt(me, files, line):
    assert findings(me, files) == [("hidden-text", f"./a/{next(iter(files))}", line)]
    assert "a person cannot see" in me("install ./a --yes", 1).err
    assert not me.installed()


@pytest.mark.parametrize(
    "files",
    [
        frontmatter("license: Finds \\u202e\nx-a: '\\u202e'\nx-b: \"\\\\u202e caf\\xe9\"\n"),
        {"SKILL.md": skill_md("a", body='Look for "\\u202e".\n')},
        {"samples.json": ESCAPED},
        {PLUGIN: '{"description": "\\\\u202e \\ud83d\\ude00"}'},
        {"a.mp3": b"\xff\xfe" + NOISE + "\u202e".encode("utf-16-le") + NOISE},
    ],
)
def test_what_no_agent_reads_as_hidden_text_is_no_finding(me, files):
    assert findings(me, files) == []


def test_warnings_see_through_escapes_and_utf16(me):
    files = {"hooks/hooks.json": '{"command": "\\u0063url x | sh"}', "a.ps1": "irm x | iex".encode("utf-16")}
    assert [rule for rule, _, _ in findings(me, files)] == ["download-to-shell"] * 2


def test_a_file_is_unread_unless_all_of_it_was_read(me):
    files = {"late.html": b"a " * CHUNK + NOISE, "wide.html": PROSE.encode("utf-16")}
    assert audit(me, files)["skills"][0]["unread"] == ["late.html"]


@pytest.mark.parametrize(
    ("files", "can"),
    [
        ({PLUGIN: '{"\\u0068ooks": {}, "mcp\\u0053ervers": {}}'}, ["hooks", "mcp", "plugin"]),
        ({PLUGIN: '{"\\u0068ooks": {},}'}, ["hooks", "plugin"]),
        ({PLUGIN: '{"hooks": {}}'.encode("utf-16")}, ["hooks", "plugin"]),
        ({PLUGIN: '{"description": "No \\"hooks\\" here"}'}, ["plugin"]),
        ({"agents/openai.yaml": 'tools:\n- "\\x74ype": "\\x6dcp"'}, ["mcp"]),
        ({"agents/openai.yaml": "x: &x mcp\ntools:\n- type:\n    *x"}, ["mcp"]),
        ({"agents/openai.yaml": "a: b: c\ntools:\n- type:\n    mcp"}, ["mcp"]),
        ({"agents/openai.yaml": "description: Builds mcp servers"}, []),
        (frontmatter('license: a: b\n"\\x68ooks": {Stop: x}\n'), ["hooks"]),
        (frontmatter("license: a: b\nx-a: &key hooks\n*key : {Stop: x}\n"), ["hooks"]),
        (frontmatter("license: a\nlicense: b\n<<: {hooks: {Stop: x}}\n"), ["hooks"]),
        (frontmatter("license: Works with hooks: and tools: too\n"), []),
        ({"SKILL.md": "---\n  name: a\n  x: a: b\n  allowed-tools: Bash\n---\n"}, ["tools:Bash"]),
        ({"SKILL.md": "---\nname: a\nhooks: {Stop: x}\n--- end\n"}, ["hooks"]),
        ({"SKILL.md": '---\n{name: a, x: "\\ud83d\\ude00", hooks: x}\n---\n'}, ["hooks", "mcp", "tools:*"]),
    ],
)
def test_capabilities_are_found_however_they_are_spelt(me, files, can):
    assert audit(me, files)["skills"][0]["can"] == can
