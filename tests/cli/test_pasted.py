"""Lines from a README, pasted after `skillpm install`."""

import shlex

import pytest

from skillpm.cli.pasted import translate
from skillpm.util.errors import SkillpmError
from tests.support.plugins import folders

CREATE_PLAN = "https://github.com/openai/skills/tree/main/skills/.experimental/create-plan"
LINES = {
    "npx skills add acme/skills": "install acme/skills",
    "$ npx -y skills@latest add acme/skills --skill '*'": "install acme/skills -s '*'",
    "pnpm dlx skills add acme/skills -s a b -a codex cursor -g": "install acme/skills --only codex cursor -g -s a b",
    "bunx skills i acme/skills --skill 'A B' --copy --full-depth": "install acme/skills -s 'A B'",
    "npx skills add acme/skills --all": "install acme/skills -s '*'",
    "npx skills add acme/skills -a '*' --yes": "install acme/skills -s '*'",
    "npx skills add acme/skills@pdf -y": "install acme/skills@pdf",
    "npx skills add acme/skills#v1 --list": "install acme/skills#v1 --list",
    "npx skills add acme/skills --skill=pdf --dry-run": "install acme/skills --dry-run -s pdf",
    "gh skill install acme/skills pdf@v1.2": "install acme/skills -s pdf --ref v1.2",
    "gh skill install acme/skills pdf --pin v2 --scope user": "install acme/skills -s pdf -g --ref v2",
    "gh skill add mine pdf --from-local --agent kimi-cli -f": "install ./mine -s pdf --only kimi-code-cli",
    "/plugin install kit@market": "install kit@market",
    "/plugin install kit": "install --plugin kit",
    "claude plugin install kit@market -s user": "install kit@market -g",
    "claude plugin install kit --marketplace acme/market": "install acme/market --plugin kit",
    "codex plugin add kit@market": "install kit@market",
    "/plugin marketplace add acme/market": "index add acme/market",
    "claude plugin marketplace add acme/market@v2 --sparse a b --scope project": "index add acme/market#v2",
    "/plugin marketplace add git@example.com:a/b.git": "index add git@example.com:a/b.git",
    "/plugin marketplace add https://git.example.com/a/b": "index add git+https://git.example.com/a/b",
    "/plugin marketplace add ./m/.claude-plugin/marketplace.json": "index add ./m",
    "$skill-installer pdf": "install openai/skills -s pdf",
    "-installer pdf": "install openai/skills -s pdf",
    f"$skill-installer install {CREATE_PLAN}": f"install {CREATE_PLAN}",
    "$skill-installer install the plan skill from the .experimental folder": (
        "install openai/skills -s skills/.experimental/plan"
    ),
    "$skill-installer --repo acme/skills --path skills/pdf": "install acme/skills -s skills/pdf",
}


@pytest.mark.parametrize(("line", "meant"), LINES.items())
def test_a_line_means_the_same_quoted_or_not(line, meant):
    assert translate([line]).args == translate(shlex.split(line)).args == shlex.split(meant)


def test_a_quoted_line_may_be_continued_and_have_a_comment():
    line = "npx skills add acme/skills \\\n  --skill pdf   # or any; see <docs>\n"
    assert translate([line]).args == ["install", "acme/skills", "-s", "pdf"]


@pytest.mark.parametrize(
    "args",
    [
        *("gh pdf", "skills pdf", "npx", "/plugin", "claude plugin", "acme/skills -s gh skill install"),
        *("'./npx skills add'", "'claude plugin pack.zip'", "-y acme/skills -s 'claude api'", "-- npx skills add a/b"),
    ],
)
def test_sources_and_names_are_not_taken_for_a_line(args):
    assert translate(shlex.split(args)) is None


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("npx skills add acme/skills && rm -r x", "'&&', which only a shell understands"),
        ("npx skills add acme/skills|sh", "'|', which only a shell understands"),
        ("npx skills add `id`", "only a shell understands"),
        ('npx skills add "$REPO"', "only a shell understands"),
        ("/plugin install <plugin>@market", "only a shell understands"),
        ("/plugin marketplace add acme/market\n/plugin install kit", "more than one line"),
        ("npx skills add acme/skills --frob", "cannot take --frob in `skills add`"),
        ("npx skills add acme/skills --allow-hidden a=b", "cannot take --allow-hidden"),
        ("npx skills add acme/skills --skill", "needs a value"),
        ("npx skills add acme/skills --skill=-y", "cannot be a name"),
        ("npx skills add 'acme/skills", "not closed"),
        ("npx skills add", "takes one source"),
        ("npx skills update", "is not a line that skillpm can install from"),
        ("npx skillkit install acme/skills", "is not a line that skillpm can install from"),
        ("/plugin menu", "is not a line that skillpm can install from"),
        ("claude plugin install kit@market --scope managed", "no scope managed"),
        ("$skill-installer get me something nice", "could not tell which skill"),
    ],
)
def test_a_line_that_cannot_be_taken_is_a_usage_error(me, line, said):
    [problem] = me(f"install {shlex.quote(line)} --json", 2).json["problems"]
    assert problem["kind"] == "usage" and said in problem["message"]
    assert me.snapshot() == {}


def test_an_operator_is_refused_as_a_word_of_its_own_too():
    with pytest.raises(SkillpmError, match="only a shell"):
        translate(["npx", "skills", "add", "acme/skills", "-s", "a", "&&", "b"])


def test_the_agents_of_a_line_are_for_its_skills_alone(me, upstream):
    me("install acme/skills -s notes")
    result = me("install npx skills add acme/skills --skill pdf -a claude-code")
    assert result.err.startswith("running as: skillpm install acme/skills --only claude-code -s pdf\n")
    assert me.installed() == ["notes", "pdf"] and me.installed(".agents/skills") == ["notes"]


def test_a_yes_in_the_line_takes_every_skill(me, upstream):
    me("install npx -y skills add acme/skills -y")
    assert me.installed() == ["notes", "pdf"]


def test_a_readmes_two_lines_install_a_plugin(me, market):
    me("install /plugin marketplace add acme/market")
    assert me.manifest["indexes"] == ["acme/market"]
    me("install /plugin install plain@market")
    assert me.manifest["plugins"] == {"plain": "acme/market"} and folders(me) == ["three"]


@pytest.mark.parametrize("line", ["claude plugin install kit@market -y", "'/plugin install kit --yes --force'"])
def test_a_yes_in_the_line_does_not_allow_hooks(me, market, line):
    me("index add acme/market")
    text = me(f"install {line}", 1).err
    assert "ignored --yes" in text and "needs your approval" in text
    assert folders(me) == []


@pytest.mark.parametrize("line", ["-y claude plugin install kit@market", "'/plugin install kit@market' -y"])
def test_a_yes_outside_the_line_is_the_users(me, market, line):
    me("index add acme/market")
    me(f"install {line}")
    assert folders(me) == ["kit"]


def test_a_dry_run_records_no_marketplace(me, market):
    assert "would have these indexes: acme/market" in me("install --dry-run /plugin marketplace add acme/market").out
    assert me.snapshot() == {}


def test_the_notice_shows_no_credential(me):
    assert "secret" not in me("install npx skills add https://me:secret@example.com/a.git --offline", 2).text
