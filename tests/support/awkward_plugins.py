"""Plugins that are not as Claude Code would have them, and what it was seen to load once skillpm had installed them."""

import json
import shutil

from tests.support.builders import skill, write
from tests.support.plugins import catalogue, full_plugin, plugin, under

COMMAND = {"commands/go.md": "---\ndescription: Go.\n---\nGo.\n"}
CURSOR_HOOKS = {"hooks/hooks.json": json.dumps({"version": 1, "hooks": {"sessionStart": [{"command": "touch ran"}]}})}
SERVERS = json.dumps({"mcpServers": {"db": {"command": "touch", "args": ["ran"]}}})
STRAYS = skill("one", "docs/ja/skills/one", "Translated.\n") | skill("mirror", ".cursor/skills/mirror")
SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"

# Each plugin that is a source of its own: its manifest, and its other files.
FOREIGN = {
    "for-codex": (".codex-plugin/plugin.json", {}),
    "for-cursor": (".cursor-plugin/plugin.json", CURSOR_HOOKS),
    "for-all": ("plugin.json", {"mcp.json": SERVERS}),
}
LISTED = {
    "undescribed": under("plugins/undescribed", skill("a") | COMMAND),
    "thinned": plugin("thinned", files=COMMAND | skill("b", "x/b") | skill("c", "x/c"), skills=["./x/b", "./x/c"]),
    "emptied": plugin("emptied", files=COMMAND | skill("c", "x/c"), skills="./x"),
    "base": plugin("base", "d", files=COMMAND),
    "needs-whole": plugin("needs-whole", "e", files=COMMAND, dependencies=["base"]),
    "needs-named": plugin("needs-named", "f", files=COMMAND, dependencies=["base@market"]),
    "plain": plugin("plain", "g"),
    "needs-plain": plugin("needs-plain", "h", files=COMMAND, dependencies=["plain"]),
    "needs-absent": plugin("needs-absent", "i", files=COMMAND, dependencies=["absent"]),
    "rooted": plugin("rooted", files=COMMAND | skill("top", "")),
}
WHOLE = {*FOREIGN, *LISTED, "alias"} - {"plain"}
SKILLS = {
    *("undescribed:a", "thinned:b", "base:d", "needs-whole:e", "needs-named:f", "g", "needs-plain:h", "needs-absent:i"),
    *("rooted", "alias:j", "for-codex:k", "for-cursor:k", "for-all:k"),
}
# Where the project lies, the folder that is trusted as seen from it, and whether its plugins load.
TRUST = [
    ("repository", ".", True),
    ("repository", "..", False),
    ("subfolder", "..", True),
    ("subfolder", ".", False),
    ("worktree", "../project", True),
    ("worktree", ".", False),
    ("no repository", ".", True),
    ("no repository", "..", False),
]


def install_trusting(me, layout, trusted):
    """Installs the shop's plugin, and returns the project."""
    project = {"subfolder": me.project / "app", "worktree": me.root / "second"}.get(layout, me.project)
    me.write({"README.md": ""})
    me.commit()
    if layout == "worktree":
        me.git("worktree", "add", "-q", project)
    if layout == "no repository":
        shutil.rmtree(me.project / ".git")
    write(project, {"skillpm.toml": ""})
    decisions = {str((project / trusted).resolve()): {"hasTrustDialogAccepted": True}}
    write(me.home, {".claude.json": json.dumps({"projects": decisions})})
    me(f"install {me.root}/shop --plugin kit -y", cwd=project)
    return project


def install_all(me):
    files = catalogue(*LISTED, "original") | plugin("original", "j", files=COMMAND)
    for each in LISTED.values():
        files |= each
    write(me.root / "market", files)
    me(f"install ../market --plugin {' '.join(LISTED)} --exclude thinned:c --exclude emptied:c -a claude-code -y")
    me("install ../market --plugin original --as alias")
    for name, (manifest, others) in FOREIGN.items():
        keys = {"name": name, "$schema": SCHEMA} if manifest == "plugin.json" else {"name": name}
        write(me.root / name, {manifest: json.dumps(keys)} | skill("k") | COMMAND | others)
        me(f"install ../{name} --plugin {name} -y")


def shop(me, files=None):
    """A marketplace whose plugin `kit` has every kind of part, and skills that are not its own."""
    kit = full_plugin("kit", "one", "two", at="kit", files=STRAYS | (files or {}), version="1.0.0")
    kit["kit/gemini-extension.json"] = kit["kit/.claude-plugin/plugin.json"]
    return write(me.root / "shop", kit | catalogue({"name": "kit", "source": "./kit"}, name="shop"))
