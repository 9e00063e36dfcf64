"""The table of commands, and the one place where errors become output."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from skillpm import __version__
from skillpm.cli.options import Output, with_groups
from skillpm.cli.present import finish
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, problem

# Command: module, function (several are subcommands), heading in --help.
# Only the module of the command that is run gets imported.
_COMMANDS = {
    "install": ("install", "install", "Install"),
    "sync": ("sync", "sync", "Install"),
    "update": ("sync", "update", "Install"),
    "remove": ("sync", "remove", "Install"),
    "patch": ("patch", "patch", "Install"),
    "undo": ("undo", "undo", "Install"),
    "search": ("find", "search", "Look"),
    "show": ("find", "show", "Look"),
    "outdated": ("preview", "outdated", "Look"),
    "diff": ("preview", "diff", "Look"),
    "list": ("status", "list_", "Look"),
    "verify": ("status", "verify", "Look"),
    "audit": ("check", "audit", "Look"),
    "new": ("author", "new", "Write"),
    "validate": ("check", "validate", "Write"),
    "pack": ("author", "pack", "Write"),
    "index": ("index", "build check refresh add remove", "Write"),
    "export": ("transfer", "export", "This machine"),
    "import": ("transfer", "import_", "This machine"),
    "hooks": ("hooks", "hooks", "This machine"),
    "agents": ("status", "agents", "This machine"),
    "cache": ("status", "cache", "This machine"),
}
_ALIASES = {"add": "install", "a": "install", "i": "install", "ls": "list", "rm": "remove"}
_MANY_VALUED = ("-s", "--skill", "-a", "--agent")
# `npx skills add` takes these, and they ask for what skillpm always does.
_ALWAYS_ON = ("--copy", "--full-depth")


def execute(argv: Sequence[str]) -> int:
    args = _normalise(argv)
    try:
        code = _build(args[0] if args else "")(args or ["--help"], prog_name="skillpm", standalone_mode=False)
        sys.stdout.flush()
        return int(code or 0)
    except typer.Abort:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        command = f"skillpm {args[0]}" if args and args[0] in _COMMANDS else "skillpm"
        failure = problem(SkillpmError(error.format_message(), f"see `{command} --help`", kind=ErrorKind.USAGE))
    except (SkillpmError, OSError) as error:
        failure = problem(error)
    return finish(
        Outcome(problems=[failure]), Output(json="--json" in args or "--format=json" in "=".join(args)), lambda _: None
    )


def _version(wanted: bool) -> None:
    if wanted:
        print(f"skillpm {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The package manager for Agent Skills.

    Example: skillpm install anthropics/skills -s pdf
    """


def _build(name: str) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=name not in _COMMANDS,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for one in [name] if name in _COMMANDS else _COMMANDS:
        file, functions, heading = _COMMANDS[one]
        module = importlib.import_module(f"skillpm.cli.{file}")
        if " " not in functions:
            app.command(one, rich_help_panel=heading)(with_groups(getattr(module, functions)))
            continue
        app.add_typer(group := typer.Typer(help=module.HELP), name=one, rich_help_panel=heading)
        for function in functions.split():
            group.command(function)(with_groups(getattr(module, function)))
    return app


def _normalise(argv: Sequence[str]) -> list[str]:
    """Put the command first, wherever it was typed, and repeat -s or -a before each of its values."""
    args = list(argv)
    words = [i for i, word in enumerate(args) if not word.startswith("-") and args[i - 1 : i] != ["-C"]]
    if not words or (command := _ALIASES.get(args[words[0]], args[words[0]])) not in _COMMANDS:
        return args
    result, option = [command], None
    if " " in _COMMANDS[command][1]:
        result.append(args.pop(words[1]) if words[1:] else "--help")
    del args[words[0]]
    for index, word in enumerate(args):
        if word == "--":
            return result + args[index:]
        if word.startswith("-"):
            option = name if (name := word.partition("=")[0]) in _MANY_VALUED else None
        elif option and result[-1] != option:
            result.append(option)
        if not (command == "install" and word in _ALWAYS_ON):
            result.append(word)
    return result
