"""Running a command for a project and its members, and telling the results as one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from skillpm.cli.options import OutputFlags
from skillpm.cli.present import as_document, finish, print_json
from skillpm.cli.render.text import say
from skillpm.model.report import Report
from skillpm.ops.common.workspace import Project, Visit, left_out, visit_each, workspace_of
from skillpm.ops.run import Run
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError, count

T = TypeVar("T", bound=Outcome)
Command = Callable[[Run, Sequence[str]], T]


def with_members(
    run: Run,
    output: OutputFlags,
    command: Command[T],
    tell: Callable[[T], int],
    names: Sequence[str] = (),
    *,
    also: Sequence[Project] = (),
    is_a_check: bool = False,
    tell_as_one: bool = False,
) -> int:
    """Run a command for the project and each member, print the results, and return the exit code.

    `tell` prints one project's result and gives its exit code. A command that `is_a_check` also names the manifests
    that it does not reach. With `tell_as_one`, the results are joined and told once, for output whose rows say where
    they are from. `also` has projects to visit besides today's members.
    """
    workspace = workspace_of(run.scope)
    workspace.projects.extend(project for project in also if project not in workspace.projects)
    notes = left_out(run.scope, workspace) if is_a_check else Outcome()
    hint = "correct `members` in the manifest"
    notes.diagnostics.extend(failure(SkillpmError(fault, hint, kind=ErrorKind.DRIFT)) for fault in workspace.faults)
    if len(workspace.projects) == 1:
        outcome = command(run, names)
        outcome.diagnostics.extend(notes.diagnostics)
        return tell(outcome)
    visits = visit_each(run, workspace.projects, command, names)
    if not (output.json or tell_as_one):
        return max(_tell_each(visits, output, tell), finish(notes, output))
    results = [*visits, Visit(None, notes)]
    code = max(visit.outcome.exit_code(strict=output.strict) for visit in results)
    first = next((visit.outcome for visit in results if type(visit.outcome) is not Outcome), results[0].outcome)
    if output.json:
        documents = [(visit.member, as_document(visit.outcome)) for visit in results]
        return print_json(_joined(as_document(first), documents, label_rows=True), code)
    values = _joined(vars(first), [(visit.member, vars(visit.outcome)) for visit in results], label_rows=False)
    values["diagnostics"] = Diagnostics([found for visit in results for found in visit.outcome.diagnostics])
    return max(code, _tell(dataclasses.replace(first, **values), output, tell))


def _tell_each(visits: Iterable[Visit], output: OutputFlags, tell: Callable[[T], int]) -> int:
    """Print each project's result, and return the worst exit code. Members with nothing to tell are only counted."""
    codes = [0]
    uneventful = 0
    for member, outcome in visits:
        has_trouble = bool(outcome.exit_code(strict=True))
        if member and not (has_trouble or _has_changes(outcome) or output.verbose):
            uneventful += 1
            continue
        if has_trouble or not output.quiet:
            say((f"{member or 'the root'}:", "bold"), err=output.quiet)
        codes.append(_tell(outcome, output, tell))
    if uneventful and not output.quiet:
        say(f"{count(uneventful, 'member')} with nothing to report")
    return max(codes)


def _tell(outcome: Outcome, output: OutputFlags, tell: Callable[[T], int]) -> int:
    failed_outright = type(outcome) is Outcome
    return finish(outcome, output) if failed_outright else tell(cast(T, outcome))


def _has_changes(outcome: Outcome) -> bool:
    is_changed = isinstance(outcome, Report) and any(change.action != "unchanged" for change in outcome.skills)
    return is_changed or bool(outcome.hints)


def _joined(
    first: Mapping[str, Any], results: Sequence[tuple[str | None, Mapping[str, Any]]], *, label_rows: bool
) -> dict[str, Any]:
    """Join the results' lists and tables, and add up their numbers. Any other value is the first one's."""
    values = dict(first)
    for key, value in first.items():
        parts = [(member, result[key]) for member, result in results if key in result]
        if isinstance(value, bool):
            values[key] = any(part for _, part in parts)
        elif isinstance(value, int):
            values[key] = sum(part for _, part in parts)
        elif isinstance(value, dict):
            values[key] = {_below(member, name): item for member, part in parts for name, item in part.items()}
        elif isinstance(value, list):
            values[key] = _joined_rows(parts, label_rows=label_rows)
    return values


def _joined_rows(parts: Sequence[tuple[str | None, list[Any]]], *, label_rows: bool) -> list[Any]:
    """Concatenate the projects' rows. Text that several projects give is kept once."""
    rows: list[Any] = []
    for member, part in parts:
        for row in part:
            if isinstance(row, str):
                if row not in rows:
                    rows.append(row)
            else:
                rows.append({**vars(row), "member": member} if label_rows else row)
    return rows


def _below(member: str | None, name: str) -> str:
    return f"{member}/{name}" if member else name
