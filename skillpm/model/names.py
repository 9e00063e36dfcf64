"""Names: of skills, pins, layers and well-known files, and which of them hosts cannot tell apart."""

import re
import unicodedata
from typing import NamedTuple

from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.regex import regex

_MAX_BYTES = 200
_PLAIN = regex(r"[a-z0-9_]+(-[a-z0-9_]+)*")

TEAM = "team"
PERSONAL = "personal"
"""The two layers."""
SKILL_FILE = "SKILL.md"
PLUGIN_CATALOGUE = ".claude-plugin/marketplace.json"
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
CAPABILITY_KINDS = ("hidden-text", "hooks", "lsp", "mcp", "plugin", "scripts", "shell", "tools")


class PinKey(NamedTuple):
    """Identifies one of a package's pins. Users spell it `x`, or `x@claude` for a build."""

    name: str
    build: str = ""

    def __str__(self) -> str:
        return f"{self.name}@{self.build}" if self.build else self.name


def parse_pin_key(text: str, where: str) -> PinKey:
    return PinKey(*(check_name(part, where) for part in text.split("@", 1)))


def install_name(text: str) -> str:
    """Normalize a name to lower case. Letters of any script, digits and `_` stay, and each other run becomes `-`."""
    if len(text) <= _MAX_BYTES and _PLAIN.fullmatch(text):
        return text
    lower = unicodedata.normalize("NFKC", text[:1000]).lower()
    # A change of case can undo the normal form.
    lower = unicodedata.normalize("NFKC", lower)
    hyphenated = "".join(character if _is_kept(character) else "-" for character in lower)
    name = re.sub("-+", "-", hyphenated).strip("-")
    shortened = name.encode()[:_MAX_BYTES].decode(errors="ignore")
    return shortened.rstrip("-")


def check_name(name: str, where: str) -> str:
    if not name or install_name(name) != name:
        raise SkillpmError(
            f"{where}: {name!r} cannot be a skill's name",
            f"use lower-case letters, digits and hyphens, such as {install_name(name) or 'my-skill'}",
            kind=ErrorKind.INVALID,
        )
    return name


def tool_name(name: str) -> str:
    """Return the name as hosts spell it for a tool: `Pod-Logs` is `pod_logs`."""
    return install_name(name).replace("-", "_")


def _is_kept(character: str) -> bool:
    if character.isalnum() or character == "_":
        return True
    # Indic and Thai letters need their marks. Variation selectors are marks too, but invisible.
    return unicodedata.category(character)[0] == "M" and "VARIATION" not in unicodedata.name(character, "")
