"""The flags that commands share. A command takes a group by having a parameter of that class."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, BadParameter, Option

from skillpm.scope.scope import Scope, find_scope

_COMMON = "Common options"


def flag(*names: str, help: str, panel: str | None = None) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False)


def value(*names: str, metavar: str, help: str, **more: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False, **more)


def _complete_agent(incomplete: str) -> list[str]:
    from skillpm.agents.table import AGENTS

    return [id for id in AGENTS if id.startswith(incomplete)]


def complete_skill(incomplete: str) -> list[str]:
    from skillpm.engine.state import read_state
    from skillpm.errors import SkillpmError

    try:
        return [name for name in read_state(find_scope()).lock.skills if name.startswith(incomplete)]
    except (SkillpmError, OSError):
        return []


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
Ref = Annotated[str | None, value("--ref", metavar="REF", help="A branch, tag or commit.")]
Directory = Annotated[
    Path | None, value("-C", metavar="DIR", help="Run as if started in DIR.", rich_help_panel=_COMMON)
]
Offline = Annotated[bool, flag("--offline", help="Use only the cache and local sources.")]
DryRun = Annotated[bool, flag("--dry-run", help="Say what would change, and change nothing.")]


class Where(NamedTuple):
    user: Annotated[
        bool, flag("-g", "--global", "--user", help="Your own skills, not the project's.", panel=_COMMON)
    ] = False
    system: Annotated[bool, flag("--system", help="The library that root manages for everyone.", panel=_COMMON)] = False
    directory: Directory = None

    def scope(self) -> Scope:
        if self.user and self.system:
            raise BadParameter("give --global or --system, not both")
        return find_scope("system" if self.system else "user" if self.user else "project", self.directory)


class How(NamedTuple):
    yes: Annotated[bool, flag("-y", "--yes", help="Answer yes to questions. Never implies --force.")] = False
    force: Annotated[bool, flag("--force", help="Replace even folders that you wrote or edited, keeping a backup.")] = (
        False
    )
    dry_run: DryRun = False
    offline: Offline = False


class Output(NamedTuple):
    json: Annotated[bool, flag("--json", help="Print one JSON document, errors included.", panel=_COMMON)] = False
    strict: Annotated[bool, flag("--strict", help="Make warnings fail.", panel=_COMMON)] = False
    quiet: Annotated[bool, flag("-q", "--quiet", help="Print only warnings and errors.", panel=_COMMON)] = False
    verbose: Annotated[bool, flag("-v", "--verbose", help="Print more.", panel=_COMMON)] = False


def with_groups(command: Callable[..., int]) -> Callable[..., int]:
    """The command as typer must see it, with each group spread into its flags."""
    groups = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if (group := parameter.annotation) in (Where, How, Output):
            groups[parameter.name] = group
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    for group in reversed(groups.values()):
        for name, annotation in group.__annotations__.items():
            default = group._field_defaults[name]
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )

    def spread(**flags: Any) -> int:
        packed = {name: group(*(flags.pop(one) for one in group._fields)) for name, group in groups.items()}
        return command(**packed, **flags)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    spread.__doc__ = command.__doc__
    return spread
