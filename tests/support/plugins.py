"""Plugins and marketplaces, as files."""

import json

from tests.support.builders import Exe, skill, write

MANIFEST = ".claude-plugin/plugin.json"
CATALOGUE = ".claude-plugin/marketplace.json"
START = '"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh" now'


def under(folder, files):
    return {f"{folder}/{path}" if folder else path: data for path, data in files.items()}


def hooks(command=START, event="SessionStart"):
    return {"hooks/hooks.json": json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})}


def plugin(name, *skills, at=None, files=None, **keys):
    """One that has only these skills and files, below the folder `at` (plugins/NAME by default, "" for the root)."""
    own = {MANIFEST: json.dumps({"name": name, **keys})}
    for each in skills:
        own |= skill(each)
    return under(f"plugins/{name}" if at is None else at, own | (files or {}))


def full_plugin(name, *skills, at=None, files=None, **keys):
    """With a hook and its script, a command, a subagent and an MCP server."""
    parts = hooks() | {
        "hooks/start.sh": Exe("#!/bin/sh\necho hello\n"),
        "commands/go.md": "---\ndescription: Go.\n---\nGo.\n",
        "agents/helper.md": "---\nname: helper\ndescription: Helps.\n---\nHelp.\n",
        ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "npx", "args": ["-y", "db-server"]}}}),
    }
    return plugin(name, *skills, at=at, files=parts | (files or {}), **keys)


def catalogue(*entries, name="market", path=CATALOGUE, **keys):
    """An entry is a plugin's name, which means its folder in plugins/, or all of its keys."""
    rows = [{"name": entry, "source": f"./plugins/{entry}"} if isinstance(entry, str) else entry for entry in entries]
    return {path: json.dumps({"name": name, "owner": {"name": "Acme"}, "plugins": rows, **keys})}


def folders(me, folder=".claude/skills"):
    return sorted(path.name for path in (me.project / folder).glob("*/"))


def claude_knows(me, **marketplaces):
    """Claude Code's list of marketplaces. Each is owner/repo, or the table that it keeps of a source."""
    known = {}
    for name, source in marketplaces.items():
        known[name] = {"source": {"source": "github", "repo": source} if isinstance(source, str) else source}
    write(me.home, {".claude/plugins/known_marketplaces.json": json.dumps(known)})
