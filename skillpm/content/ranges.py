"""Version ranges as text: translating npm's syntax into Python's, and moving a range up to a newer version."""

import re
from collections.abc import Sequence

from skillpm.util.regex import regex

_PART = regex(r"(\^|~|[<>]=?|=)?\s*v?(\d+)(?:\.(\d+|[x*]))?(?:\.(\d+|[x*]))?(-[\w.]+)?", re.ASCII)
_CLAUSE = regex(r"(?P<operator>[~^<>=!]*)(?P<gap>\s*v?)(?P<numbers>\d+(?:\.\d+)*)(?P<rest>[^\s,]*)", re.ASCII)


def from_npm(text: str) -> str | None:
    """Translate a range into Python's syntax. Return None if that cannot express it, as with `||`."""
    text = re.sub(r"^(\S+) +- +(\S+)$", r">=\1 <=\2", text.strip())
    if text in ("", "*", "x"):
        return "*"
    if len(text) > 200 or _PART.sub("", text).strip():
        return None
    return ",".join(_translated(match) for match in _PART.finditer(text))


def moved_up(text: str, release: Sequence[int]) -> str:
    """Return a range in the same style that has this release: for 2.3.1, `^1.0` becomes `^2.3`, and `<2` `<3`."""

    def moved(clause: re.Match[str]) -> str:
        operator, gap, rest = clause["operator"], clause["gap"], clause["rest"]
        if operator in ("!=", ">"):
            return clause[0]
        old = [int(part) for part in clause["numbers"].split(".")]
        new = [*release, *[0] * len(old)][: len(old)]
        wildcard = rest if rest.startswith((".x", ".*")) else ""
        if operator == "<":
            step = max((index for index, number in enumerate(old) if number), default=0)
            new[step:] = [new[step] + 1, *[0] * (len(old) - step - 1)]
        elif operator in ("<=", "==") and not wildcard:
            new = list(release)
        return f"{operator}{gap}{_version(new)}{wildcard}"

    return _CLAUSE.sub(moved, text)


def _translated(match: re.Match[str]) -> str:
    operator, *parts, suffix = match.groups()
    numbers = [int(part) for part in parts if part and part.isdigit()]
    low = _version(numbers)
    if suffix:
        low += ".dev0" if suffix[1].isdigit() else suffix
    is_partial = len(numbers) < 3
    if operator == "^":
        return f">={low},<{_next(_through_first_nonzero(numbers))}"
    if operator == "~":
        return f">={low},<{_next(numbers[:2])}"
    if operator in (None, "="):
        return f"=={low}.*" if is_partial else f"=={low}"
    if is_partial and operator == ">":
        return f">={_next(numbers)}"
    if is_partial and operator == "<=":
        return f"<{_next(numbers)}"
    return f"{operator}{low}"


def _through_first_nonzero(numbers: list[int]) -> list[int]:
    for index, number in enumerate(numbers):
        if number:
            return numbers[: index + 1]
    return numbers


def _next(numbers: list[int]) -> str:
    return _version([*numbers[:-1], numbers[-1] + 1])


def _version(numbers: list[int]) -> str:
    return ".".join(map(str, numbers))
