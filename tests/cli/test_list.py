"""`list` as a person reads it; and disabled, personal and a root's skills in `show`, `doctor` and completion."""

import pytest

from tests.support.builders import Exe, skill

FOOT = "\nestimated tokens in every prompt"
HEADINGS = "             tokens/prompt  tokens/use\n"


@pytest.fixture
def mixed(me, upstream, server):
    server.repo("me/tools", skill("diary"))
    me("install acme/skills -s pdf notes -a claude-code")
    me("install me/tools --personal")
    me("disable pdf")


@pytest.fixture
def package(me, upstream):
    me("install acme/skills -s pdf notes -a claude-code")
    me.write({"web/x": ""})
    me.commit()
    me("init", cwd=me.project / "web")
    return me.project / "web"


def body(result):
    return result.out.partition(FOOT)[0]


def test_skills_are_grouped_by_scope_and_a_shared_source_is_said_once(me, mixed, upstream):
    me.write(skill("a", files={"run.sh": Exe("")}) | skill("b") | skill("own", ".claude/skills/own"))
    me("install ./skills/a ./skills/b")
    me("install -g acme/skills -s pdf -a claude-code")
    diary = me("show diary --json").json["origin"]["commit"]
    assert body(me("list")) == (
        "project: seen by claude-code\n"
        f"{HEADINGS}"
        f"  from acme/skills @ {upstream.head[:7]}\n"
        "    notes                6           1\n"
        "    pdf                                 disabled\n"
        "  from other sources\n"
        "    a                    4           4  ./skills/a  scripts\n"
        "    b                    4           4  ./skills/b\n"
        "    (total)              8           8\n"
        "  not installed by skillpm\n"
        "    own                  5           4\n"
        "\n"
        "project, personal: seen by claude-code\n"
        f"{HEADINGS}"
        f"  from me/tools @ {diary[:7]}\n"
        "    diary                6           4\n"
        "\n"
        "user: seen by claude-code\n"
        f"{HEADINGS}"
        f"  from acme/skills @ {upstream.head[:7]}\n"
        "    pdf                  5           1\n"
    )


def test_a_line_says_where_it_differs_from_its_heading(me, upstream):
    upstream.commit(skill("third"))
    me("install acme/skills -s '*' -a claude-code codex")
    upstream.commit(skill("pdf", body="two\n"))
    me("update pdf")
    me("remove third -a codex")
    me.edit(".claude/skills/third/SKILL.md", "thing", "other")
    assert body(me("list")).splitlines()[4:6] == [
        f"    pdf                  5           1  @ {upstream.head[:7]}",
        "    third                6           4  edited  seen by claude-code",
    ]


def test_on_a_terminal_no_line_wraps_and_the_longest_name_keeps_its_state(me):
    name = "n" * 64
    me.write(skill(name, extra="allowed-tools: Read Write Bash(git:*) Edit\n", files={"run.sh": Exe("")}))
    me("install ./skills -a claude-code")
    me.edit(f".claude/skills/{name}/SKILL.md", "thing", "other")
    lines = me.at_terminal("list", columns=80).out.splitlines()
    assert lines[3] == f"    {name}  edited..."
    assert max(map(len, lines)) <= 80
    assert "Write)" in me.at_terminal("list -v", columns=80).out


def test_the_json_tells_what_is_disabled_and_what_is_personal(me, mixed):
    rows = [(row["name"], row["state"], row["personal"], row["agents"]) for row in me("list --json").json["skills"]]
    assert rows == [
        ("diary", "ok", True, ["claude-code"]),
        ("notes", "ok", False, ["claude-code"]),
        ("pdf", "disabled", False, []),
    ]
    assert me("list -a roo --json").json["skills"] == []


def test_a_disabled_plugin_is_listed_and_shown_with_its_skills(me, market):
    me("install acme/market --plugin kit -y")
    me("disable kit")
    assert me("list").out.rstrip().splitlines()[3:] == [
        "    kit                                 disabled  plugin: 2 skills  hooks, mcp, scripts",
        "      one",
        "      two",
    ]
    assert [each["name"] for each in me("show kit --json").json["skills"]] == ["one", "two"]
    assert me("show one --json").json["disabled"]


def test_in_a_member_the_roots_skills_are_the_roots(me, package, upstream):
    me("disable pdf")
    assert body(me("list", cwd=package)) == (
        "the root (..): seen by claude-code\n"
        f"{HEADINGS}"
        f"  from acme/skills @ {upstream.head[:7]}\n"
        "    notes                6           1\n"
        "    pdf                                 disabled\n"
    )
    assert {row["root"] for row in me("list --json", cwd=package).json["skills"]} == {".."}
    for name in ("notes", "pdf"):
        assert me(f"show {name} --json", cwd=package).json["origin"]["source"] == "acme/skills"


def test_show_says_that_a_skill_is_disabled_or_personal(me, mixed):
    assert "state   disabled\n" in me("show pdf").out
    assert "state   personal\n" in me("show diary").out


def test_show_finds_a_disabled_skill_of_the_users_from_a_project(me, upstream):
    me("install -g acme/skills -s pdf")
    me("disable -g pdf")
    me("cache clean")
    assert me("show pdf --file SKILL.md").out.endswith("one\n")


def test_doctor_checks_personal_skills_and_says_that_it_left_out_disabled_ones(me, mixed):
    assert me("doctor").out == "note  disabled, and so not checked: pdf\nno findings in 2 skills, for claude-code\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("show", ["diary", "notes", "pdf"]),
        ("uninstall", ["diary", "notes", "pdf"]),
        ("remove --personal", ["diary"]),
        ("disable", ["diary", "notes"]),
        ("enable", ["pdf"]),
        ("remove -g", []),
    ],
)
def test_a_shell_offers_the_names_that_the_command_takes(me, mixed, typed, offered):
    words = f"skillpm {typed} "
    env = {"_SKILLPM_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(len(words.split()))}
    assert me.spawn("", env=env).out.split() == offered
