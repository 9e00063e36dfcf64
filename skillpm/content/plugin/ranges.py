"""Translates npm's version ranges, in which plugins declare their dependencies, into skillpm's syntax."""

import re

_PART = re.compile(r"(\^|~|[<>]=?|=)?\s*v?(\d+)(?:\.(\d+|[x*]))?(?:\.(\d+|[x*]))?(-[\w.]+)?", re.ASCII)


def from_npm(text: str) -> str | None:
    """Translate a range into skillpm's syntax. Return None if that cannot express it, as with `||`."""
    text = re.sub(r"^(\S+) +- +(\S+)$", r">=\1 <=\2", text.strip())
    if text in ("", "*", "x"):
        return "*"
    if len(text) > 200 or _PART.sub("", text).strip():
        return None
    return ",".join(_translated(match) for match in _PART.finditer(text))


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
