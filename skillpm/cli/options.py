"""The flags that commands share. A command takes a group by having a parameter of that class."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, BadParameter, Option

from skillpm.agents.table import AGENTS
from skillpm.cli.completion import complete_skill
from skillpm.project.scope import Scope, ScopeKind, find_scope
from skillpm.util.errors import ErrorKind, SkillpmError

_COMMON = "Common options"
CHANGE_PANEL = "How to make the change"


def flag(*names: str, help: str, panel: str | None = None) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False)


def value(*names: str, metavar: str, help: str, panel: str | None = None, **more: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **more)


def argument(metavar: str, complete: Callable[..., list[str]] | None = None) -> Any:
    """Declare an argument that --help does not list.

    The command's own text explains it, since typer's table of arguments would show its Python type.
    """
    return Argument(metavar=metavar, autocompletion=complete, hidden=True)


def agent_option(help: str, panel: str | None = None) -> Any:
    return value("-a", "--agent", metavar="AGENT...", help=help, panel=panel, autocompletion=_complete_agent)


def require_utf8(*arguments: str | list[str] | None) -> None:
    """Refuse arguments that could not be stored, before any work is done."""
    for argument in arguments:
        words = [argument] if isinstance(argument, str) else argument
        for word in words or ():
            try:
                word.encode()
            except UnicodeEncodeError:
                typed = os.fsencode(word).decode(errors="backslashreplace")
                raise SkillpmError(
                    f"the argument {typed} is not UTF-8, so it cannot be stored",
                    "type it in UTF-8; if it names a file or a folder, rename that first",
                    kind=ErrorKind.USAGE,
                ) from None


def _complete_agent(incomplete: str) -> list[str]:
    return [agent for agent in AGENTS if agent.startswith(incomplete)]


def unused_option(help: str) -> Any:
    return value("--unused", metavar="PERIOD", help=help, parser=_parse_period)


def _parse_period(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,3})([hdw])", text)
    if not match:
        raise BadParameter(f"{text} is not a period; give hours, days or weeks, as in 12h, 30d or 8w")
    return int(match[1]) * {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}[match[2]]


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"
    sarif = "sarif"


class ReviewFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


Agents = Annotated[list[str] | None, agent_option("Only these agents; `skillpm agents` lists them.")]
Sources = Annotated[
    list[str] | None,
    argument("SOURCE..."),
]
Skills = Annotated[
    list[str] | None,
    value("-s", "--skill", metavar="SKILL...", help="Which of the source's skills, by name or path; '*' for all."),
]
Names = Annotated[
    list[str] | None,
    argument("NAME...", complete_skill),
]
FormatOption = Annotated[
    Format, value("--format", metavar="FORMAT", help="text (the default), json, github (annotations) or sarif.")
]
ReviewFormatOption = Annotated[
    ReviewFormat, value("--format", metavar="FORMAT", help="text (the default), json, or markdown for a pull request.")
]
Ref = Annotated[str | None, value("--ref", metavar="REF", help="Use this branch, tag or commit.")]
Directory = Annotated[Path | None, value("-C", metavar="DIR", help="Run as if started in DIR.", panel=_COMMON)]
_OFFLINE = "Use no network: only the cache and local files."
_DRY_RUN = "Say what would change, and change nothing."
Offline = Annotated[bool, flag("--offline", help=_OFFLINE)]
DryRun = Annotated[bool, flag("--dry-run", help=_DRY_RUN)]


class ScopeFlags(NamedTuple):
    """Which scope the command works on."""

    user: Annotated[
        bool,
        flag(
            "-g",
            "--global",
            "--user",
            help="Work on your own skills, which every project sees, not on this project's.",
            panel=_COMMON,
        ),
    ] = False
    system: Annotated[
        bool, flag("--system", help="Work on the skills that an administrator installs for all users.", panel=_COMMON)
    ] = False
    directory: Directory = None

    def find(self) -> Scope:
        if self.user and self.system:
            raise BadParameter("give --global or --system, not both")
        if self.directory is None or not self.directory.is_absolute():
            _require_current_folder()
        scope = find_scope(self._kind, self.directory)
        if self.directory is None or self.directory == Path():
            return scope
        return replace(scope, reached_by=self.directory.as_posix())

    @property
    def _kind(self) -> ScopeKind:
        if self.system:
            return "system"
        return "user" if self.user else "project"


def _require_current_folder() -> None:
    try:
        Path.cwd()
    except FileNotFoundError:
        raise SkillpmError(
            "the current folder has been deleted",
            "change to a folder that exists, then run the command again",
            kind=ErrorKind.FILESYSTEM,
        ) from None


class ChangeFlags(NamedTuple):
    """What the command may do to make its change."""

    yes: Annotated[
        bool, flag("-y", "--yes", help="Answer yes to questions. Does not imply --force.", panel=CHANGE_PANEL)
    ] = False
    force: Annotated[
        bool,
        flag("--force", help="Replace even folders that you wrote or edited. A backup is kept.", panel=CHANGE_PANEL),
    ] = False
    dry_run: Annotated[bool, flag("--dry-run", help=_DRY_RUN, panel=CHANGE_PANEL)] = False
    offline: Annotated[bool, flag("--offline", help=_OFFLINE, panel=CHANGE_PANEL)] = False


class OutputFlags(NamedTuple):
    """How the result is told."""

    json: Annotated[bool, flag("--json", help="Print one JSON document, errors included.", panel=_COMMON)] = False
    strict: Annotated[bool, flag("--strict", help="Treat warnings as errors.", panel=_COMMON)] = False
    quiet: Annotated[bool, flag("-q", "--quiet", help="Print only warnings and errors.", panel=_COMMON)] = False
    verbose: Annotated[bool, flag("-v", "--verbose", help="Print more detail.", panel=_COMMON)] = False


_FlagGroup = type[ScopeFlags | ChangeFlags | OutputFlags]


def expand_flag_groups(command: Callable[..., int]) -> Callable[..., int]:
    """Return the command as typer must see it: with a parameter for each flag of a group, in place of the group."""
    groups: dict[str, _FlagGroup] = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.annotation in (ScopeFlags, ChangeFlags, OutputFlags):
            groups[parameter.name] = parameter.annotation
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    # Commands declare the most common group first, and --help lists it last.
    for group in reversed(groups.values()):
        parameters += _parameters_of(group)

    def expanded(**arguments: Any) -> int:
        for name, group in groups.items():
            flags = {field: arguments.pop(field) for field in group._fields}
            arguments[name] = group(**flags)
        return command(**arguments)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    expanded.__doc__ = command.__doc__
    return expanded


def _parameters_of(group: _FlagGroup) -> list[inspect.Parameter]:
    parameters = []
    for name, annotation in group.__annotations__.items():
        default = group._field_defaults[name]
        parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        parameters.append(parameter)
    return parameters
