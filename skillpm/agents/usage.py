"""Reads which skills were used from the records that agents keep. Another agent is a function and a row in `READERS`.

The records hold whole conversations, and no agent promises their format. So only names, paths and times are taken,
and a line of any other shape is skipped.
"""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from skillpm.agents.folders import expand
from skillpm.agents.settings import as_table, as_text, list_or_empty, setting
from skillpm.agents.table import Agent
from skillpm.model.names import SKILL_FILE
from skillpm.util import fs
from skillpm.util.regex import regex

_MAX_LINE_BYTES = 2_000_000
_BASE_DIRECTORY = regex(r"^Base directory for this skill: (.+)", re.MULTILINE)

Rows = Iterator[tuple[datetime, dict[str, Any]]]


class Use(NamedTuple):
    name: str
    """As the agent spells it, which may be PLUGIN:NAME."""
    path: str
    """The skill's folder, or else the folder that the agent ran in. Empty if the record has neither."""
    time: datetime


@dataclass
class History:
    """What one agent's records say."""

    uses: set[Use] = field(default_factory=set)
    """A set, since agents write some rows more than once."""
    oldest: datetime | None = None
    error: str = ""
    """Why some of the records could not be read."""

    def extend_back_to(self, time: datetime) -> None:
        self.oldest = min(time, self.oldest or time)


class Reader(NamedTuple):
    places: tuple[str, ...]
    """The folders that hold the records, as in the table of agents."""
    pattern: str
    """Matches the names of their files."""
    read: Callable[[Path, History], Iterator[Use]]


def read_history(agent: Agent) -> History:
    """Read all the records of an agent that is in `READERS`."""
    reader, history = READERS[agent.id], History()

    def fail(error: OSError) -> None:
        history.error = f"{fs.pretty(Path(error.filename))}: {error.strerror}"

    files: list[Path] = []
    for place in reader.places:
        top = expand(agent, place, None)
        if top and os.path.lexists(top):
            found = (Path(folder, name) for folder, _, names in os.walk(top, onerror=fail) for name in names)
            files += [file for file in found if file.match(reader.pattern)]
    written = []
    for file in files:
        try:
            if file.stat().st_size:
                written.append(file)
                history.uses.update(use for use in reader.read(file, history) if use.name)
        except (OSError, sqlite3.Error) as error:
            history.error = f"{fs.pretty(file)}: {getattr(error, 'strerror', error)}"
    if written and not (history.oldest or history.error):
        history.error = f"{fs.pretty(written[0])}: it has no session that skillpm understands"
    return history


def _rows(file: Path, history: History, *markers: bytes) -> Rows:
    """Yield a session's first row that has a time, and each later one that has a marker. No other line is parsed."""
    has_started = False
    for line in _lines(file):
        if has_started and not any(map(line.__contains__, markers)):
            continue
        row = _parse(line)
        if time := _parse_time(row.get("timestamp") or row.get("startTime")):
            has_started = True
            history.extend_back_to(time)
            yield time, row


def _lines(file: Path) -> Iterator[bytes]:
    """Yield a file's lines. One that is too long comes in pieces, which are then skipped like any damaged line."""
    with file.open("rb", buffering=1 << 20) as stream:
        while line := stream.readline(_MAX_LINE_BYTES):
            yield line


def _parse(data: bytes) -> dict[str, Any]:
    try:
        return as_table(json.loads(data))
    except (ValueError, RecursionError):
        return {}


def _parse_time(value: Any) -> datetime | None:
    """Parse an ISO 8601 time, or milliseconds since 1970. None for what no session can have."""
    try:
        time = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value / 1000, UTC)
        return time.astimezone(UTC) if 2000 < time.year < 3000 else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _text(row: Any, key: str) -> str:
    return as_text(setting(row, key))


def _message(content: Any) -> str:
    """Return the first text of a message, which is a string or a list of blocks."""
    text = setting(content[0], "text") if isinstance(content, list) and content else content
    return text if isinstance(text, str) else ""


def _use_of_folder(folder: str, time: datetime) -> Use:
    return Use(os.path.basename(folder), as_text(folder), time)


def _use_of_file(path: str, cwd: str, time: datetime) -> Iterator[Use]:
    if os.path.basename(path) == SKILL_FILE:
        file = os.path.join(cwd, os.path.expanduser(path))
        yield _use_of_folder(os.path.dirname(os.path.normpath(file)), time)


def _claude_code(file: Path, history: History) -> Iterator[Use]:
    """Yield each call of a command or a plugin's subagent. A skill's call gives way to the row that has its folder."""
    calls: dict[str, list[Use]] = {}
    for time, row in _rows(file, history, b'"skill":', b'"subagent_type":', b"<command-name>", b"Base directory for"):
        content, names = setting(row, "message.content"), []
        if row.get("type") == "assistant":
            inputs = [setting(block, "input") for block in list_or_empty(content)]
            names = [_text(each, "skill") for each in inputs]
            names += [name for each in inputs if ":" in (name := _text(each, "subagent_type"))]
        elif row.get("isMeta") and (match := _BASE_DIRECTORY.match(_message(content))):
            use = _use_of_folder(match[1], time)
            del calls.get(use.name, [])[-1:]
            yield use
        elif row.get("type") == "user":
            names = re.findall(r"^<command-name>/([^<]+)<", _message(content), re.MULTILINE)
        for name in names:
            calls.setdefault(name.rpartition(":")[2], []).append(Use(name, _text(row, "cwd"), time))
    for uses in calls.values():
        yield from uses


def _codex(file: Path, history: History) -> Iterator[Use]:
    for time, row in _rows(file, history, b'"SKILL.md"', b"<skill>"):
        typed = re.match(r"<skill>\n<name>.*</name>\n<path>(.*)</path>", _message(setting(row, "payload.content")))
        if typed and setting(row, "payload.role") == "user":
            yield from _use_of_file(typed[1], "", time)
        for command in list_or_empty(setting(row, "payload.item.parsed_cmd")):
            with suppress(ValueError):
                cwd = url2pathname(urlsplit(_text(row, "payload.item.cwd")).path)
                if setting(command, "type") == "read":
                    yield from _use_of_file(_text(command, "path"), cwd, time)


def _copilot(file: Path, history: History) -> Iterator[Use]:
    for time, row in _rows(file, history, b'"skill.invoked"'):
        if row.get("type") == "skill.invoked":
            name = ":".join(filter(None, [_text(row, "data.pluginName"), _text(row, "data.name")]))
            yield Use(name, os.path.dirname(_text(row, "data.path")), time)


def _gemini(file: Path, history: History) -> Iterator[Use]:
    chats = next((folder for folder in file.parents if folder.name == "chats"), file.parent)
    project = as_text(os.fsdecode(fs.read_bytes(chats.parent / ".project_root") or b"").strip())
    for time, row in _rows(file, history, b'"activate_skill"', b'"text":"/'):
        if row.get("type") == "user" and (typed := re.match(r"/(\S+)", _message(row.get("content")))):
            yield Use(typed[1], project, time)
        for call in list_or_empty(row.get("toolCalls")):
            if setting(call, "name") == "activate_skill":
                yield Use(_text(call, "args.name"), project, time)


def _opencode(file: Path, history: History) -> Iterator[Use]:
    # Even a read-only connection would create the write-ahead log, unless it is told that there is none.
    mode = "mode=ro" if os.path.exists(f"{file}-wal") else "immutable=1"
    query = """
        SELECT part.time_created, CAST(data AS BLOB), directory FROM part LEFT JOIN session ON session.id = session_id
        WHERE (instr(data, '"skill"') OR instr(data, 'Base directory for')) AND length(data) < ?
    """
    with closing(sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True)) as database:
        [oldest] = database.execute("SELECT min(time_created) FROM session").fetchone()
        if start := _parse_time(oldest):
            history.extend_back_to(start)
        for created, data, cwd in database.execute(query, [_MAX_LINE_BYTES]):
            part, time = _parse(data), _parse_time(created)
            if time and part.get("tool") == "skill":
                yield Use(_text(part, "state.input.name"), _text(part, "state.metadata.dir") or as_text(cwd), time)
            elif time and (typed := _BASE_DIRECTORY.search(_message(part.get("text")))):
                yield _use_of_folder(typed[1], time)


def _pi(file: Path, history: History) -> Iterator[Use]:
    cwd = ""
    for time, row in _rows(file, history, b'SKILL.md"', b"<skill name="):
        cwd = cwd or _text(row, "cwd")
        content = setting(row, "message.content")
        if typed := re.match(r'<skill name="[^"]*" location="([^"]*)"', _message(content)):
            yield from _use_of_file(typed[1], cwd, time)
        for block in list_or_empty(content):
            if setting(block, "name") == "read":
                yield from _use_of_file(_text(block, "arguments.path"), cwd, time)


READERS = {
    "claude-code": Reader(("{home}/projects",), "*.jsonl", _claude_code),
    "codex": Reader(("{home}/sessions", "{home}/archived_sessions"), "rollout-*.jsonl", _codex),
    "github-copilot": Reader(("{home}/session-state",), "events.jsonl", _copilot),
    "gemini-cli": Reader(("{home}/.gemini/tmp",), "session-*.jsonl", _gemini),
    "opencode": Reader(("$XDG_DATA_HOME/opencode", "~/.local/share/opencode"), "opencode/opencode.db", _opencode),
    "pi": Reader(("{home}/sessions",), "*.jsonl", _pi),
}
