"""A lock from 0.2 lists fewer capabilities than are found in the same files today."""

import pytest

from tests.support.builders import skill
from tests.support.plugins import MANIFEST, catalogue, plugin, under

SUBAGENT = {"agents/helper.md": "---\nname: helper\ndescription: Helps.\ntools: Bash\n---\nHelp.\n"}
COMMAND = {"commands/status.md": "!`git status`\n"}
SOURCES = (
    skill("go", "go", files={"scripts/main.go": "package main\n"})
    | skill("py", "py", files={"run.py": "pass\n", ".lsp.json": "{}"})
    | skill("both", "both", files={MANIFEST: '{"name": "both"}'} | SUBAGENT | COMMAND)
    | under("market", catalogue("kit") | plugin("kit", "one", files={"Makefile": "all:\n"} | SUBAGENT | COMMAND))
)
TOML = """\
agents = ["universal", "claude-code"]

[skills]
go = "./go"
py = "./py"
both = "./both"

[plugins]
kit = "./market"
"""
# As skillpm 0.2 wrote it for those sources.
LOCK = """\
# Written by skillpm. Commit it, and leave the editing to skillpm.
version = 2

[skills.both]
source = "./both"
path = "."
hash = "sha256:eb7252c6146ddd8e7bce0522a7db94bcba19da486f1eb5f22ad2f138b446b90f"
can = ["plugin"]

[skills.go]
source = "./go"
path = "."
hash = "sha256:d11decd269d2de0a219f5391b9b4faa6028184ba49a357513070680e9acbebf6"
can = []

[skills.py]
source = "./py"
path = "."
hash = "sha256:3fc6519fa4b22d2f4a8475a3c7fc690036ef7bd113afe8f3c4f7072b36d5f335"
can = ["scripts"]

[plugins.kit]
source = "./market"
path = "plugins/kit"
hash = "sha256:e7486e3cf410db5d53e731c98eb9d927b365855669aa7f83f60ddb7f49b15366"
can = ["plugin", "shell"]
whole = "sha256:e7486e3cf410db5d53e731c98eb9d927b365855669aa7f83f60ddb7f49b15366"

[plugins.kit.marketplace]
source = "./market"

[plugins.kit.skills]
one = { path = "skills/one", hash = "sha256:cecd89209bf609a937ef2a814b25d7e75bc5e38944caccdddf21d317d72a9b06" }

# End of lock.
"""
FALSE_CLAIMS = [
    ('can = ["scripts"]', "can = []"),
    ('["plugin", "shell"]', '["plugin"]'),
    ("can = []", 'can = ["hooks"]'),
]


@pytest.fixture
def upgraded(me):
    """A project whose skills are installed, and whose lock is 0.2's."""
    me.write(SOURCES | {"skillpm.toml": TOML})
    me("sync --yes")
    assert {name: pin["can"] for name, pin in me.pins.items()} == {
        "go": ["scripts"],
        "py": ["lsp", "scripts"],
        "both": ["plugin", "shell", "tools:Bash"],
    }
    me.write({"skillpm.lock": LOCK})
    return me


@pytest.mark.parametrize("line", ["verify", "sync", "sync --locked"])
def test_the_lock_passes_and_stays_as_it_is(upgraded, line):
    upgraded(line)
    assert (upgraded.project / "skillpm.lock").read_text("utf-8") == LOCK


def test_a_shell_line_in_a_subagent_need_not_be_listed(me):
    me.write(catalogue("kit") | plugin("kit", "one", files={"agents/helper.md": "!`ls`\n"}))
    me("install . --plugin kit --yes")
    me.edit("skillpm.lock", '["plugin", "shell"]', '["plugin"]')
    me("verify")


def test_what_the_installed_files_had_is_no_gain(upgraded):
    upgraded.write({"go/notes.md": "New.\n", "market/plugins/kit/README.md": "New.\n"})
    upgraded("update")
    assert upgraded.pins["go"]["can"] == ["scripts"]
    assert upgraded.lock["plugins"]["kit"]["can"] == ["plugin", "scripts", "shell", "tools:Bash"]


@pytest.mark.parametrize(("old", "new"), FALSE_CLAIMS)
def test_a_list_that_no_release_wrote_fails(upgraded, old, new):
    upgraded.edit("skillpm.lock", old, new)
    assert upgraded("verify", 1).err.count("but its files have") == 1


@pytest.mark.parametrize("line", ["sync", "sync --locked"])
def test_a_fresh_clone_installs_the_lock_unasked_and_leaves_it(me, line):
    me.write(SOURCES | {"skillpm.toml": TOML, "skillpm.lock": LOCK})
    me(line)
    assert me.installed(".agents/skills") == ["both", "go", "one", "py"]
    assert (me.project / "skillpm.lock").read_text("utf-8") == LOCK


@pytest.mark.parametrize(("old", "new"), FALSE_CLAIMS)
def test_a_fresh_clone_refuses_a_list_that_no_release_wrote(me, old, new):
    me.write(SOURCES | {"skillpm.toml": TOML, "skillpm.lock": LOCK.replace(old, new)})
    assert "but its files have" in me("sync --locked --yes", 1).err
