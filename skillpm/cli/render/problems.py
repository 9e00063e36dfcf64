"""Errors as text. One source's failure is told once, however many skills it concerns, and a hint follows its errors."""

from collections.abc import Sequence

from skillpm.cli.render.text import Cell, say
from skillpm.util.diagnostics import Diagnostic
from skillpm.util.errors import some


def print_errors(
    errors: Sequence[Diagnostic], *, prefix: Cell = ("error: ", "red"), indent: str = "", hints: bool = True
) -> None:
    by_hint: dict[str, dict[tuple[str, tuple[str, ...]], list[str]]] = {}
    for error in errors:
        names = by_hint.setdefault(error.hint, {}).setdefault((error.message, error.details), [])
        if error.package:
            names.append(error.package)
    for hint, alike in by_hint.items():
        for (message, details), names in alike.items():
            names_them_all = all(name in message for name in names)
            subject = "" if names_them_all else f"{some(names)}: "
            say(indent, prefix, subject, message, err=True)
            for line in details:
                say(indent, "  ", line, err=True)
        if hint and hints:
            say(indent, ("hint: ", "cyan"), hint, err=True)
