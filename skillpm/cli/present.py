"""Starting a run from the flags, and ending it with output and an exit code."""

import dataclasses
import json
from collections.abc import Callable
from typing import TypeVar

from typer import BadParameter

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags
from skillpm.cli.render.problems import print_problems
from skillpm.cli.render.terminal import Terminal
from skillpm.cli.render.text import say, write
from skillpm.engine.run import Run
from skillpm.outcome import Outcome

T = TypeVar("T", bound=Outcome)


def start(
    scope: ScopeFlags, output: OutputFlags, change: ChangeFlags | None = None, *, announce_scope: bool = True
) -> Run:
    """With `announce_scope`, say so when no flag named a scope and there is no project here."""
    change = change or ChangeFlags()
    terminal = Terminal(quiet=output.quiet, verbose=output.verbose, may_ask=not output.json)
    run = Run(
        scope=scope.find(),
        ui=terminal,
        yes=change.yes,
        force=change.force,
        dry_run=change.dry_run,
        offline=change.offline,
        strict=output.strict,
    )
    was_named = scope.user or scope.system
    if announce_scope and not was_named and run.scope.kind != "project":
        terminal.tell(f"this folder is not a project, so the {run.scope.kind} scope is used")
    return run


def as_personal(run: Run) -> Run:
    if run.scope.kind != "project":
        raise BadParameter("--personal is for a project; the skills that -g installs are yours alone already")
    return dataclasses.replace(run, scope=run.scope.personal)


def finish(outcome: T, output: OutputFlags, *, body: Callable[[T], None] | None = None, summary: str = "") -> int:
    """Print the outcome, and return the exit code. `body` comes before any warnings and errors, and `summary` after."""
    code = outcome.exit_code(strict=output.strict)
    if output.json:
        return print_json(outcome, code)
    if body and not output.quiet:
        body(outcome)
    for warning in outcome.warnings:
        say(("warning: ", "yellow"), warning, err=True)
    print_problems(outcome.problems)
    if summary and not output.quiet:
        say(summary)
    _print_hints(outcome, quiet=output.quiet)
    return code


def print_json(outcome: Outcome, code: int) -> int:
    document = {"ok": code == 0, "exit_code": code, **vars(outcome)}
    write(json.dumps(document, indent=2, default=_as_json) + "\n")
    return code


def _print_hints(outcome: Outcome, *, quiet: bool) -> None:
    hints = [problem.hint for problem in outcome.problems]
    if not quiet:
        hints += outcome.hints
    for hint in dict.fromkeys(hints):
        if hint:
            say(("hint: ", "cyan"), hint, err=True)


def _as_json(value: object) -> object:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"{type(value).__name__} is not part of the JSON output")
    return vars(value)
