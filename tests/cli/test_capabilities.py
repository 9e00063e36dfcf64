import pytest

from tests.support.builders import Exe, skill, zip_of
from tests.support.plugins import hooks, under

SCRIPT = {"skills/pdf/run.py": "x"}
MANIFEST = {".claude-plugin/plugin.json": "{}"}
SUBAGENT = {"agents/helper.md": "---\nname: helper\ntools: Bash, Read\n---\nHelp.\n"}


@pytest.mark.parametrize(
    ("more", "can"),
    [
        ({}, []),
        ({"body": "Wow!`code` and `!` too"}, []),
        ({"files": {"a.py": ""}}, ["scripts"]),
        ({"files": {"tool": Exe("x")}}, ["scripts"]),
        ({"files": {"tool.txt": "#!/bin/sh"}}, ["scripts"]),
        ({"body": "Status: !`git status`"}, ["shell"]),
        ({"body": "```!\nls\n```"}, ["shell"]),
        ({"files": skill("b", "inner", "!`ls`")}, ["shell"]),
        ({"extra": '"\\x68ooks": {Stop: x}\n'}, ["hooks"]),
        ({"extra": "license: a: b\nhooks:\n  Stop: x\n"}, ["hooks"]),
        ({"extra": "allowed-tools: Bash(git add:*) Read\n"}, ["tools:Bash(git add:*)", "tools:Read"]),
        ({"extra": "allowed-tools: A, B\ntools: inherit\n"}, ["tools:A", "tools:B", "tools:inherit"]),
        ({"extra": "x-agent-tools:\n  - logs\n  - {name: pods}\n"}, ["tools:logs", "tools:pods"]),
        ({"files": {"mcp.json": "{}", ".claude-plugin/plugin.json": "{}"}}, ["mcp", "plugin"]),
        ({"files": {"agents/openai.yaml": 'dependencies:\n  tools:\n  - type: "mcp"'}}, ["mcp"]),
        ({"files": {".lsp.json": "{}"}}, ["lsp"]),
        ({"files": SUBAGENT}, []),
        ({"files": MANIFEST | SUBAGENT}, ["plugin", "tools:Bash", "tools:Read"]),
        ({"files": MANIFEST | {"commands/go.md": "!`ls`"}}, ["plugin", "shell"]),
        ({"files": dict.fromkeys(MANIFEST, '{"commands": {"go": {"content": "!`ls`"}}}')}, ["plugin", "shell"]),
    ],
)
def test_what_a_skill_can_do(me, more, can):
    me.write({"a.zip": zip_of(skill("a", "", **more))})
    me("install a.zip")
    assert me.pins["a"]["can"] == me("list --json").json["skills"][0]["can"] == can
    me("verify")


@pytest.mark.parametrize(
    "path",
    [
        *("scripts/main.go", "src/lib.rs", "App.TSX", "setup.sh.tmpl", "tour.ipynb"),
        *("Makefile", "justfile", "docker/Dockerfile.dev", "package.json", "CMakeLists.txt"),
        *("scripts/run", "bin/tool.unheard-of"),
    ],
)
def test_a_policy_against_scripts_covers_every_language_and_recipe(me, path):
    me.write({"skillpm.toml": '[policy]\nforbid = ["scripts"]\n', "a.zip": zip_of(skill("a", "", files={path: "x"}))})
    assert "a has scripts, which the policy" in me("install a.zip", 1).err
    assert not me.installed()


def test_prose_pictures_fonts_and_data_are_not_scripts(me):
    paths = ["LICENSE", "go", "docs/Dockerfile.md", "docs/main.go.md", "genes.fasta", "theme.css", "form.docx"]
    paths += [f"scripts/{name}" for name in ("README", "notes.md", "a.png", "a.woff2", "a.csv", "a.json", ".gitkeep")]
    me.write(skill("a", "a", files=dict.fromkeys(paths, "x")))
    me("install ./a")
    assert me.pins["a"]["can"] == []


def test_it_is_shown_at_install_and_in_list(me):
    me.write(skill("a", "a", extra="allowed-tools: Read\n", files={"a.sh": ""}))
    assert me("install ./a").out.splitlines()[0] == " + a  ./a  scripts, tools (Read)"
    assert "scripts, tools (Read)" in me("list").out


def test_gains_are_named_in_a_plain_sentence(me, upstream):
    me("install acme/skills -s pdf")
    upstream.commit(under("skills/pdf", MANIFEST | hooks("date")))
    assert "pdf would gain hooks and a plugin manifest, which needs your approval" in me("update", 1).err


def test_a_gain_waits_for_a_yes_while_the_others_go_on(me, upstream):
    me("install acme/skills -s pdf notes")
    upstream.commit(SCRIPT | skill("notes", body="two\n"))
    assert "gains scripts" in me("outdated", 1).out
    assert "pdf would gain scripts" in me("update", 1).err
    assert (me.body("notes"), me.pins["pdf"]["can"], (me.copy("pdf") / "run.py").exists()) == ("two\n", [], False)
    me("install acme/skills -s pdf", 1)
    me.at_terminal("update", ("Allow that?", "n\n"), code=1)
    me.at_terminal("update", ("Allow that?", "y\n"), ("Update?", "y\n"))
    assert me.pins["pdf"]["can"] == ["scripts"]
    upstream.commit({"skills/pdf/more.py": "x"})
    me("update")


def test_a_new_member_of_a_set_waits_too(me, upstream):
    me("install acme/skills --all")
    upstream.commit(skill("new", files={"a.py": ""}))
    me("update", 1)
    assert "new" not in me.installed()
    me("update --yes")
    assert "new" in me.installed()
    me("verify")


def test_editing_can_hides_nothing(me, machine, upstream):
    upstream.commit(SCRIPT)
    me("install acme/skills -s pdf")
    me.edit("skillpm.lock", '["scripts"]', "[]")
    assert "its files have [scripts]" in me("verify", 1).err
    me.commit()
    mate = machine().clone(me)
    mate("sync", 1)
    mate("sync --locked --yes", 1)
    assert not mate.installed()
    me("update")
    me("verify")


def test_widening_can_beforehand_lets_nothing_through(me, upstream):
    me("install acme/skills -s pdf")
    me.edit("skillpm.lock", "can = []", 'can = ["scripts"]')
    me("verify", 1)
    upstream.commit(SCRIPT)
    me("update", 1)


def test_an_entry_without_can_is_neither_drift_nor_a_gain(me, machine, upstream):
    upstream.commit(SCRIPT)
    me("install acme/skills -s pdf")
    me.edit("skillpm.lock", 'can = ["scripts"]\n', "")
    me.commit()
    mate = machine().clone(me)
    for line in ("sync --locked", "verify", "outdated", "update"):
        mate(line)
    assert mate.pins["pdf"]["can"] == ["scripts"]
