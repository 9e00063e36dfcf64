import base64

import pytest

from tests.support.builders import Exe, Link, skill, write

BODY = "# Guide\r\nTop.\r\n## Fill forms\nOne \x1b[31m.\n```\n# not a heading\n```\n### Deep\nTwo.\n## Last\nEnd"
FILES = {"scripts/fill.py": Exe("print()\n"), "logo.png": b"\x89PNG\xff\r\n"}


@pytest.fixture(params=["installed", "source"])
def pdf(request, me, upstream):
    upstream.commit(skill("pdf", body=BODY, extra="license: MIT\nmetadata:\n  version: 1.0\n", files=FILES))
    if request.param == "source":
        return "acme/skills -s pdf"
    me("install acme/skills -s pdf")
    return "pdf --offline"


def test_the_overview(me, pdf, upstream):
    before = me.snapshot()
    shown = me(f"show {pdf} --json").json
    assert [(one["title"], one["level"], one["line"]) for one in shown["outline"]] == [
        ("Guide", 1, 8),
        ("Fill forms", 2, 10),
        ("Deep", 3, 15),
        ("Last", 2, 17),
    ]
    assert shown["origin"]["commit"] == upstream.head and shown["can"] == ["scripts"]
    assert shown["tokens"] == {"always": 5, "on_use": -(-len(BODY) // 4)}
    text = me(f"show {pdf}").out
    assert all(part in text for part in ("What pdf does.", "metadata.version", "MIT", "Fill forms", "scripts/fill.py*"))
    assert me.snapshot() == before


def test_parts_are_raw_when_piped(me, pdf):
    assert me(f"show {pdf} --section fill-forms").out == BODY[BODY.index("## Fill") : BODY.index("## Last")]
    assert me(f"show {pdf} --section GUIDE").out == BODY
    assert me(f"show {pdf} --files").out == "SKILL.md\nlogo.png\nscripts/fill.py\n"
    assert me.start(f"show {pdf} --file logo.png", text=False).communicate()[0] == FILES["logo.png"]
    assert base64.b64decode(me(f"show {pdf} --file logo.png --json").json["base64"]) == FILES["logo.png"]
    assert "did you mean Last" in me(f"show {pdf} --section lasst", 2).err


def test_a_terminal_gets_text_and_no_control_codes(me, pdf):
    assert "One \\x1b[31m." in me.at_terminal(f"show {pdf} --file SKILL.md").out
    assert "is not text" in me.at_terminal(f"show {pdf} --file logo.png", code=2).out


@pytest.mark.parametrize("path", ["../other/SKILL.md", "out", "{project}/secret"])
def test_a_file_outside_the_skill_is_not_read(me, path):
    mine = skill("mine", ".claude/skills/mine", files={"out": Link("../../../secret")})
    me.write(mine | skill("other", ".claude/skills/other") | {"secret": "classified"})
    result = me(f"show mine --file {path.format(project=me.project)}", 2)
    assert not result.out and "leaves the skill" in result.err


def test_an_edit_is_shown_and_pointed_out(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf", ".agents/skills"), {"mine.md": "x"})
    assert "differs from its locked version" in me("show pdf").err


def test_a_user_skill_is_found_from_a_project(me, upstream):
    me("install acme/skills -s pdf -g")
    assert me("show pdf --json").json["origin"]["source"] == "acme/skills"


def long_skill(name, length, extra=""):
    return {
        f".claude/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {'d' * length}\n{extra}---\n{'b' * 400}"
    }


def test_list_gives_tokens_and_each_agents_total(me):
    me.write(long_skill("aa", 396) | long_skill("bb", 796) | long_skill("cc", 96, "disable-model-invocation: true\n"))
    listing = me("list -a claude-code --json --strict").json
    assert listing["skills"][0]["tokens"] == {"always": 100, "on_use": 100}
    assert listing["agents"] == [{"id": "claude-code", "skills": 3, "tokens": 300}]
    assert "300 for claude-code" in me("list").out


def test_list_warns_where_a_budget_would_cut(me):
    me.write(long_skill("long", 1537))
    assert "cuts the description of long at 1,536" in me("list").err
    for number in range(22):
        me.write(long_skill(f"s{number}", 1000))
    assert "over its 30,000" in me("list").err
    assert "over its" not in me("list", env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "40000"}).err
