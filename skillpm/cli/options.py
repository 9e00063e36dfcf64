"""The flags that commands share. A command takes a group by having a parameter of that class."""

import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, BadParameter, Option

from skillpm.agents.table import AGENTS
from skillpm.cli.completion import complete_skill
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope.scope import Scope, ScopeKind, find_scope

_COMMON = "Common options"


def flag(*names: str, help: str, panel: str | None = None) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False)


def value(*names: str, metavar: str, help: str, **more: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False, **more)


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


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"
    sarif = "sarif"


class ReviewFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


Agents = Annotated[
    list[str] | None,
    value(
        "-a",
        "--agent",
        metavar="AGENT...",
        help="Such as claude-code; `skillpm agents` lists them.",
        autocompletion=_complete_agent,
    ),
]
Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="SOURCE...", help="owner/repo, a URL, ./folder, an archive or a skill's name.", show_default=False
    ),
]
Skills = Annotated[
    list[str] | None, value("-s", "--skill", metavar="SKILL...", help="Names or paths; '*' is each one there is now.")
]
Names = Annotated[
    list[str] | None,
    Argument(
        metavar="NAME...",
        help="Installed skills or sets; all, if none.",
        autocompletion=complete_skill,
        show_default=False,
    ),
]
FormatOption = Annotated[Format, value("--format", metavar="FORMAT", help="text, json, github or sarif.")]
ReviewFormatOption = Annotated[
    ReviewFormat, value("--format", metavar="FORMAT", help="text, json, or markdown for a pull request's body.")
]
Ref = Annotated[str | None, value("--ref", metavar="REF", help="A branch, tag or commit.")]
Directory = Annotated[
    Path | None, value("-C", metavar="DIR", help="Run as if started in DIR.", rich_help_panel=_COMMON)
]
Offline = Annotated[bool, flag("--offline", help="Use only the cache and local sources.")]
Personal = Annotated[
    bool, flag("--personal", help="For you alone in this project. No file that git tracks is changed.")
]
DryRun = Annotated[bool, flag("--dry-run", help="Say what would change, and change nothing.")]
_Force = Annotated[bool, flag("--force", help="Replace even folders that you wrote or edited, keeping a backup.")]


class ScopeFlags(NamedTuple):
    """Which scope the command works on."""

    user: Annotated[
        bool, flag("-g", "--global", "--user", help="Your own skills, not the project's.", panel=_COMMON)
    ] = False
    system: Annotated[bool, flag("--system", help="The library that root manages for everyone.", panel=_COMMON)] = False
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

    yes: Annotated[bool, flag("-y", "--yes", help="Answer yes to questions. Never implies --force.")] = False
    force: _Force = False
    dry_run: DryRun = False
    offline: Offline = False


class OutputFlags(NamedTuple):
    """How the result is told."""

    json: Annotated[bool, flag("--json", help="Print one JSON document, errors included.", panel=_COMMON)] = False
    strict: Annotated[bool, flag("--strict", help="Make warnings fail.", panel=_COMMON)] = False
    quiet: Annotated[bool, flag("-q", "--quiet", help="Print only warnings and errors.", panel=_COMMON)] = False
    verbose: Annotated[bool, flag("-v", "--verbose", help="Print more.", panel=_COMMON)] = False


_FlagGroup = type[ScopeFlags | ChangeFlags | OutputFlags]


def expand_flag_groups(command: Callable[..., int]) -> Callable[..., int]:
    """The command as typer must see it: with a parameter for each flag of a group, in place of the group."""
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
