"""What --help says, and that its examples run."""

import re

import pytest

from skillpm.cli.main import _COMMANDS
from tests.support.builders import skill
from tests.support.plugins import catalogue, plugin

GROUPS = ["", *(name for name, row in _COMMANDS.items() if row.has_subcommands)]
COMMANDS = [
    f"{name} {function}" if row.has_subcommands else name
    for name, row in _COMMANDS.items()
    for function in row.functions.split()
]
# What must have been run for a command's examples to make sense.
BEFORE = {
    "enable": "disable pdf",
    "index yank": "index build ./skills -o site",
    "index check": "index refresh registry-index anthropics/skills",
    "index remove": "index add obra/superpowers -g",
}


def help_of(me, command):
    return me(f"{command} --help", env={"COLUMNS": "80"}).out


def examples_in(text):
    """Without a remark after two spaces, or the program that the output is piped to."""
    lines = re.search(r"Examples?:(.*?)\n\s*\n", text, re.S)[1].strip().splitlines()
    return [re.split(r"  | \| ", line.strip())[0] for line in lines]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_offers_json_and_shows_no_python_type(me, command):
    text = help_of(me, command)
    assert "--json" in text
    assert not re.search(r"<(str|path|int)>", text)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_explains_each_argument(me, command):
    usage, _, rest = help_of(me, command).strip().partition("\n")
    explanation = rest.partition("Example")[0]
    for argument in set(re.findall(r"[A-Z]{2,}", usage)) - {"OPTIONS"}:
        assert argument in explanation


@pytest.mark.parametrize("command", GROUPS + COMMANDS)
@pytest.mark.slow
def test_the_examples_run(machine, server, command):
    server.repo("anthropics/skills", skill("pdf") | skill("docx"))
    server.repo("obra/superpowers", catalogue("superpowers") | plugin("superpowers", "planning"))
    for example in examples_in(help_of(machine(), command)):
        assert example.startswith(f"skillpm {command}")
        me = machine()
        prepare(me, command)
        me(example.removeprefix("skillpm "))


def prepare(me, command):
    me.write(skill("deploy", extra='metadata:\n  version: "1.1.0"\n') | {"packages/web/README.md": ""})
    if command != "new":
        me.write(skill("release-notes"))
    if command == "import":
        me.write(skill("pdf", at=".agents/skills/pdf"))
        entry = '{"source": "anthropics/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}'
        me.write({"skills-lock.json": f'{{"version": 1, "skills": {{"pdf": {entry}}}}}'})
        return
    me("install anthropics/skills -s pdf docx")
    me.commit()
    if command == "patch":
        me.edit(".claude/skills/pdf/SKILL.md", "the thing", "another thing")
    if command in BEFORE:
        me(BEFORE[command])


def test_flags_that_do_not_go_together_are_not_called_an_invalid_value(me):
    assert me("patch pdf --drop --resolved", 2).err == (
        "error: give --drop or --resolved, not both\nhint: see `skillpm patch --help`\n"
    )
