"""Rows as Claude Code and Codex write them in their records of a session."""

import json
from datetime import UTC, datetime, timedelta


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def line(days, **row):
    return json.dumps({"timestamp": ago(days).isoformat(), **row}, separators=(",", ":")) + "\n"


def claude_call(name, cwd, days):
    call = {"type": "tool_use", "name": "Skill", "input": {"skill": name}}
    return line(days, type="assistant", cwd=str(cwd), message={"content": [call]})


def claude_use(folder, days):
    text = {"type": "text", "text": f"Base directory for this skill: {folder}\n\nDo the thing."}
    loaded = line(days, type="user", isMeta=True, message={"content": [text]})
    return claude_call(folder.name, folder.parents[2], days) + loaded


def codex_read(path, cwd, days):
    item = {"cwd": cwd.as_uri(), "parsed_cmd": [{"type": "read", "name": "SKILL.md", "path": path}]}
    return line(days, type="event_msg", payload={"item": item})
