"""What a skill's text names: hosts, shell commands and other skills. None of these lists can be complete."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from skillpm.content.references import Reference, ReferenceKind, split_at_skill
from skillpm.util.regex import regex

_HOST = regex(
    r"""(?:(?:https?|s?ftp|wss?|ssh|git)://(?:[^\s/?#\\"'`<>]{0,200}@)?|git@)(\w[\w.-]{0,252}|\[[\da-f:.]{2,45}\])""",
    re.IGNORECASE,
)
_SHELL_BLOCK = regex(
    r"[ \t>]*+(?:```|~~~)[`~ ]*+(?:(?:ba|z|fi)?sh|shell|console|terminal|powershell|pwsh|ps1|bat|cmd)\b", re.IGNORECASE
)
# A name of one word is ordinary prose, unless it is in backticks or typed as a command.
_SKILL_NAME = regex(r"(?<![\w./-])(?:([a-z0-9]++(?:-[a-z0-9]++)++)|/([a-z0-9-]++)(?!/)|`([a-z0-9]++)`)(?!\w)")
_NAME_BYTES = re.sub(rb"[^a-z0-9-]", b" ", bytes(range(256)))
"""A table for `bytes.translate`, which turns all that no name has into spaces."""


class Place(NamedTuple):
    file: str
    line: int


def hosts(texts: Mapping[str, str]) -> dict[str, Place]:
    """Return the host of each URL in these files, with its first mention."""
    found: dict[str, Place] = {}
    for place, line in _lines(texts, "://", "t@", "T@"):
        for host in _HOST.findall(line):
            found.setdefault(host.lower().rstrip(".-"), place)
    return found


def shell_blocks(texts: Mapping[str, str]) -> list[Place]:
    """Return where each Markdown code block that is labelled as shell commands starts."""
    return [place for place, line in _lines(_markdown(texts), "```", "~~~") if _SHELL_BLOCK.match(line)]


def skills(texts: Mapping[str, str], references: Collection[Reference], known: Collection[str]) -> dict[str, Place]:
    """Return each known skill that is named, and any other that is clearly referred to, with its first mention."""
    found: dict[str, Place] = {}
    for path, text in _markdown(texts).items():
        # The pattern is slow, so it runs only on the lines that may have a new name.
        sought = frozenset(known).intersection(_words(text)).difference(found)
        for place, line in _lines({path: text}, *sought):
            for name in _names(line):
                if name in sought:
                    found.setdefault(name, place)
    for reference in references:
        name = _skill_meant(reference)
        is_clear = reference.is_firm and (reference.kind is ReferenceKind.NAMED or reference.text.endswith("/SKILL.md"))
        if name in known or (name and is_clear):
            found.setdefault(name, Place(reference.file, reference.line))
    return found


def _words(text: str) -> list[str]:
    """Return each stretch of the text that could be a skill's name: letters and digits, joined by single hyphens."""
    spaced = f"{text} ".encode(errors="replace").translate(_NAME_BYTES).decode()
    return spaced.replace("--", " ").replace("- ", " ").split()


def _names(text: str) -> Iterator[str]:
    return map("".join, _SKILL_NAME.findall(text))


def _skill_meant(reference: Reference) -> str:
    target = reference.targets[0]
    match reference.kind:
        case ReferenceKind.NAMED | ReferenceKind.CALLED | ReferenceKind.SOURCE_ROOT:
            return target
        case ReferenceKind.UPWARD if not target.startswith("../../"):
            return target.split("/")[1]
        case _:
            return split_at_skill(f"/{target}")[1]


def _markdown(texts: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in texts.items() if path.lower().endswith(".md")}


def _lines(texts: Mapping[str, str], *signs: str) -> Iterator[tuple[Place, str]]:
    """Yield the lines that have one of these signs, which spares the others a slow pattern."""
    for path, text in texts.items():
        number, position = 1, 0
        for start, end in sorted({span for sign in signs for span in _lines_with(sign, text)}):
            number += text.count("\n", position, start)
            position = start
            yield Place(path, number), text[start:end]


def _lines_with(sign: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (position := text.find(sign, end)) >= 0:
        end = text.find("\n", position)
        end = len(text) if end < 0 else end
        yield text.rfind("\n", 0, position) + 1, end
