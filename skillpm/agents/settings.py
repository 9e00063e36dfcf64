"""Reads an agent's own settings. They may have come with a clone, so no shape is taken for granted."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillpm.agents.folders import expand
from skillpm.agents.survey import Survey
from skillpm.agents.table import Agent
from skillpm.util import fs, jsonc

_MAX_BYTES = 1_000_000


class Settings:
    """One agent's files, each read once."""

    def __init__(self, agent: Agent, survey: Survey) -> None:
        self.agent = agent
        self.project = survey.project
        self._survey = survey
        self._files: dict[Path, dict[str, Any]] = {}

    def path(self, template: str) -> Path | None:
        path = expand(self.agent, template, self.project)
        return Path(path) if path else None

    def read(self, template: str) -> dict[str, Any]:
        path = self.path(template)
        return self.read_at(path) if path else {}

    def read_at(self, path: Path, max_bytes: int = _MAX_BYTES) -> dict[str, Any]:
        """Parse a settings file. Empty if it is absent or unreadable; the survey records an unreadable one."""
        if path not in self._files:
            self._files[path] = {}
            try:
                self._files[path] = read_settings(path, max_bytes)
            except (OSError, ValueError, RecursionError) as error:
                cause = getattr(error, "strerror", error)
                self._survey.unreadable.append(f"could not read the agent's settings in {fs.pretty(path)}: {cause}")
        return self._files[path]


def setting(values: Any, key: str) -> Any:
    """Return the value at a key with dots between its steps, or None."""
    for step in key.split("."):
        values = as_table(values).get(step)
    return values


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_or_empty(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Return the value if it is a printable string, and so safe to use in a path. Otherwise empty."""
    return value if isinstance(value, str) and value.isprintable() else ""


def parse_jsonc(data: bytes) -> dict[str, Any]:
    """Parse a JSON object, allowing comments and trailing commas as most agents do."""
    with suppress(ValueError):
        return as_table(json.loads(data))
    return jsonc.loads(data.decode())


def read_settings(path: Path, max_bytes: int = _MAX_BYTES) -> dict[str, Any]:
    if not os.path.isfile(path):
        return {}
    if path.stat().st_size > max_bytes:
        raise ValueError(f"it is over {max_bytes:,} bytes")
    data = path.read_bytes()
    if path.suffix == ".toml":
        return tomllib.loads(data.decode("utf-8-sig"))
    return parse_jsonc(data)
