"""The name that a skill is installed under, and which names hosts cannot tell apart."""

import re
import unicodedata

from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.regex import regex

_MAX_BYTES = 200
_PLAIN = regex(r"[a-z0-9_]+(-[a-z0-9_]+)*")

SKILL_FILE = "SKILL.md"
PLUGIN_CATALOGUE = ".claude-plugin/marketplace.json"
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
CAPABILITY_KINDS = ("hidden-text", "hooks", "lsp", "mcp", "plugin", "scripts", "shell", "tools")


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
