"""Starting a run from the flags, and ending it with output and an exit code."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from skillpm.cli.options import How, Output, Where
from skillpm.cli.render.terminal import Terminal
from skillpm.cli.render.text import say
from skillpm.engine.run import Run
from skillpm.errors import some
from skillpm.outcome import Outcome, Problem

T = TypeVar("T", bound=Outcome)


def start(where: Where, output: Output, how: How | None = None, *, scoped: bool = True) -> Run:
    how = how or How()
    person = Terminal(quiet=output.quiet, verbose=output.verbose, may_ask=not output.json)
    run = Run(where.scope(), person, how.yes, how.force, how.dry_run, how.offline, output.strict)
    if run.scope.kind != "project" and not (where.user or where.system) and scoped:
        person.tell(f"this folder is not a project, so the {run.scope.kind} scope is meant")
    return run


def finish(outcome: T, output: Output, body: Callable[[T], None], summary: Callable[[T], str] | None = None) -> int:
    code = outcome.exit_code(strict=output.strict)
    if output.json:
        document = {"ok": code == 0, "exit_code": code, **vars(outcome)}
        print(json.dumps(document, indent=2, default=_as_json))
        return code
    if not output.quiet:
        body(outcome)
    for warning in outcome.warnings:
        say(("warning: ", "yellow"), warning, err=True)
    _print_problems(outcome.problems)
    if summary and not output.quiet and (line := summary(outcome)):
        say(line)
    hints = [problem.hint for problem in outcome.problems] + ([] if output.quiet else outcome.hints)
    for hint in dict.fromkeys(filter(None, hints)):
        say(("hint: ", "cyan"), hint, err=True)
    return code


def _print_problems(problems: Sequence[Problem]) -> None:
    """One source's failure is told once, however many skills it concerns."""
    skills: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for problem in problems:
        skills.setdefault((problem.message, problem.details), []).extend(filter(None, [problem.skill]))
    for (message, details), names in skills.items():
        about = f"{some(names)}: " if any(name not in message for name in names) else ""
        say(("error: ", "red"), about, message, err=True)
        for line in details:
            say("  ", line, err=True)


def _as_json(value: object) -> object:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"{type(value).__name__} is not part of the JSON output")
    return vars(value)
