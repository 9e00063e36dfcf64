"""Starting a run from the flags, and ending it with output and an exit code."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from typer import BadParameter

from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags
from skillpm.cli.render.problems import print_errors
from skillpm.cli.render.terminal import Terminal
from skillpm.cli.render.text import say, write
from skillpm.ops.run import Run
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import SkillpmError
from skillpm.util.idle_recorder import doubt

T = TypeVar("T", bound=Outcome)


def start(
    scope: ScopeFlags, output: OutputFlags, change: ChangeFlags | None = None, *, announce_scope: bool = True
) -> Run:
    """Make the run that the flags describe.

    With `announce_scope`, say so when no flag named a scope and there is no project here.
    """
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
        return print_json(as_document(outcome), code)
    if body and not output.quiet:
        body(outcome)
    for warning in outcome.warnings:
        doubt()
        say(("warning: ", "yellow"), warning, err=True)
    print_errors(outcome.diagnostics.errors)
    if output.quiet:
        return code
    if summary:
        say(summary)
    for hint in outcome.hints:
        say(("hint: ", "cyan"), hint, err=True)
    return code


def fail(error: SkillpmError | OSError, output: OutputFlags) -> int:
    """Print an error that ended a command, and return the exit code."""
    return finish(Outcome(diagnostics=Diagnostics([failure(error)])), output)


def as_document(outcome: Outcome) -> dict[str, Any]:
    """Return an outcome's keys in the JSON output."""
    own = {key: value for key, value in vars(outcome).items() if key != "diagnostics"}
    return {"problems": outcome.problems, "warnings": outcome.warnings, "hints": outcome.hints, **own}


def print_json(document: Mapping[str, Any], code: int) -> int:
    write(json.dumps({"ok": code == 0, "exit_code": code, **document}, indent=2, default=_as_json) + "\n")
    return code


def _as_json(value: object) -> object:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"{type(value).__name__} is not part of the JSON output")
    return vars(value)
