"""The table of commands, and the one place where errors become output."""

import importlib
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple

import typer

from skillpm import __version__
from skillpm.cli.render.text import OutputError, say
from skillpm.ops.select.addresses import without_secrets
from skillpm.util.errors import ErrorKind, SkillpmError


class _Command(NamedTuple):
    module: str
    functions: str
    """Their names, with spaces between. Several are subcommands."""
    heading: str
    """Where --help lists the command."""

    @property
    def has_subcommands(self) -> bool:
        return " " in self.functions


# Only the module of the command that is run gets imported, and --version needs none.
_COMMANDS = {
    "install": _Command("install", "install", "Every day"),
    "sync": _Command("sync", "sync", "Every day"),
    "update": _Command("update", "update", "Every day"),
    "list": _Command("list_", "list_", "Every day"),
    "search": _Command("search", "search", "Every day"),
    "remove": _Command("remove", "remove", "Every day"),
    "show": _Command("show", "show", "Look closer"),
    "outdated": _Command("outdated", "outdated", "Look closer"),
    "diff": _Command("diff", "diff", "Look closer"),
    "verify": _Command("verify", "verify", "Look closer"),
    "doctor": _Command("doctor", "doctor", "Look closer"),
    "audit": _Command("audit", "audit", "Look closer"),
    "use": _Command("use", "use", "Look closer"),
    "patch": _Command("patch", "patch", "Make them yours"),
    "disable": _Command("disable", "disable", "Make them yours"),
    "enable": _Command("disable", "enable", "Make them yours"),
    "undo": _Command("undo", "undo", "Make them yours"),
    "init": _Command("init", "init", "Set up"),
    "import": _Command("import_", "import_", "Set up"),
    "export": _Command("export", "export", "Set up"),
    "hooks": _Command("hooks", "hooks", "Set up"),
    "mcp": _Command("mcp", "mcp", "Set up"),
    "agents": _Command("agents", "agents", "Set up"),
    "cache": _Command("cache", "cache", "Set up"),
    "new": _Command("new", "new", "Write and publish"),
    "validate": _Command("validate", "validate", "Write and publish"),
    "pack": _Command("pack", "pack", "Write and publish"),
    "index": _Command("index", "build yank check refresh add remove list", "Write and publish"),
}
# What people type who come from npm, pip or `npx skills`. --help leaves these out.
_ALIASES = {
    "add": "install",
    "a": "install",
    "i": "install",
    "ls": "list",
    "rm": "remove",
    "uninstall": "remove",
    "upgrade": "update",
    "find": "search",
    "info": "show",
    "check": "outdated",
}
_MANY_VALUED = ("-s", "--skill", "-a", "--agent", "--only", "--plugin", "--lock")
# `npx skills add` takes these, and they ask for what skillpm always does.
_ALWAYS_ON = ("--copy", "--full-depth")


def execute(argv: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    if os.name == "nt":
        argv = [_without_single_quotes(word) for word in argv]
    try:
        with without_secrets(argv) as public:
            return _run(public)
    except BrokenPipeError:
        return 1
    except OutputError as error:
        # Never as JSON, which goes to standard output. If standard error is what failed, only the exit code is left.
        with suppress(OutputError, BrokenPipeError):
            _report(error.as_failure(), as_json=False)
        return 2


def _run(argv: Sequence[str]) -> int:
    args = list(argv)
    try:
        args = _normalise(_with_pasted_line(argv)) or ["--help"]
        app = _build_app(args[0])
        code = app(args, prog_name="skillpm", standalone_mode=False)
        return int(code or 0)
    except typer.Abort:
        typer.echo(err=True)  # ends the line of the question
        return 130
    except typer.TyperException as error:
        command = f"skillpm {args[0]}" if args[0] in _COMMANDS else "skillpm"
        misuse = SkillpmError(_usage_message(error), f"see `{command} --help`", kind=ErrorKind.USAGE)
        return _report(misuse, as_json=_asks_for_json(args))
    except UnicodeEncodeError as error:
        # Arguments are checked up front, but a path that is stored in full also has the names of the folders above it.
        return _report(_unstorable(error), as_json=_asks_for_json(args))
    except (SkillpmError, OSError) as error:
        return _report(error, as_json=_asks_for_json(args))


def _usage_message(error: typer.TyperException) -> str:
    # typer would put "Invalid value:" before a command's own complaint, which is seldom about a value.
    if isinstance(error, typer.BadParameter) and error.param is None:
        return error.message
    return error.format_message()


def _without_single_quotes(word: str) -> str:
    """Strip the single quotes around a word. The manual writes `-s '*'`, and cmd.exe passes those quotes on."""
    if len(word) > 1 and word[0] == word[-1] == "'":
        return word[1:-1]
    return word


def _unstorable(error: UnicodeEncodeError) -> SkillpmError:
    lines_before = error.object.count("\n", 0, error.start)
    line = error.object.split("\n")[lines_before]
    return SkillpmError(
        f"a name that is not UTF-8 cannot be stored: {line.strip()}",
        "rename that file or folder, then run the command again",
        kind=ErrorKind.INVALID,
    )


def _report(error: SkillpmError | OSError, *, as_json: bool) -> int:
    from skillpm.cli.options import OutputFlags
    from skillpm.cli.present import fail

    return fail(error, OutputFlags(json=as_json))


def _asks_for_json(args: Sequence[str]) -> bool:
    """Read from the words themselves, since they may not have parsed. Joining them finds `--format json` too."""
    return "--json" in args or "--format=json" in "=".join(args)


def _version(wanted: bool) -> None:
    if wanted:
        say(f"skillpm {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The package manager for Agent Skills.

    A skill is a folder of instructions for an AI agent. skillpm copies skills to
    where your agents look for them, and records their versions so that your team
    gets the same.

    Words that the commands use:
      manifest  skillpm.toml: which skills you want, and for which agents
      lock      skillpm.lock: the exact version of each, called its pin
      source    where a skill comes from, such as a git repository
      set       all the skills of one source, installed and updated together
      plugin    skills bundled with commands, hooks and servers
      scope     whose skills: the project's, yours (-g) or the system's

    Examples:
      skillpm install anthropics/skills -s pdf   Install a skill in this project
      skillpm install --help                     Read about one command
    """


def _build_app(first_word: str) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=first_word not in _COMMANDS,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if first_word in _COMMANDS:
        _add_command(app, first_word)
    elif first_word != "--version":
        # Help, completion and "did you mean" need them all.
        for name in _COMMANDS:
            _add_command(app, name)
        for alias in _ALIASES:
            _add_command(app, alias)
    return app


def _add_command(app: typer.Typer, name: str) -> None:
    from skillpm.cli.options import expand_flag_groups

    command = _COMMANDS[_ALIASES.get(name, name)]
    module = importlib.import_module(f"skillpm.cli.{command.module}")
    if not command.has_subcommands:
        function = getattr(module, command.functions)
        app.command(name, rich_help_panel=command.heading, hidden=name in _ALIASES)(expand_flag_groups(function))
        return
    group = typer.Typer(help=module.HELP)
    for subcommand in command.functions.split():
        function = getattr(module, subcommand, None) or getattr(module, f"{subcommand}_")  # as in list_
        group.command(subcommand)(expand_flag_groups(function))
    app.add_typer(group, name=name, rich_help_panel=command.heading)


def _with_pasted_line(argv: Sequence[str]) -> Sequence[str]:
    """Replace another installer's command, given to `install`, with the arguments that it stands for."""
    rest = list(argv)
    typed = _pop_first_word(rest) or ""
    if _ALIASES.get(typed, typed) != "install":
        return argv
    from skillpm.cli.pasted import translate

    pasted = translate(rest)
    if pasted is None:
        return argv
    if {"-q", "--quiet"}.isdisjoint(pasted.args):
        say(pasted.notice, err=True)
    return pasted.args


def _normalise(argv: Sequence[str]) -> list[str]:
    """Rearrange the arguments for typer: the command first, wherever it was typed, and one value to an option."""
    rest = list(argv)
    typed = _pop_first_word(rest) or ""
    name = _ALIASES.get(typed, typed)
    if name not in _COMMANDS:
        return list(argv)
    command = [name]
    if _COMMANDS[name].has_subcommands:
        subcommand = _pop_first_word(rest)
        command.append("--help" if subcommand is None else subcommand)

    end = rest.index("--") if "--" in rest else len(rest)
    options = _repeat_many_valued(rest[:end])
    if name == "install":
        options = [word for word in options if word not in _ALWAYS_ON]
    return command + options + rest[end:]


def _pop_first_word(args: list[str]) -> str | None:
    """Take out the first argument that is neither an option nor the folder after -C."""
    previous = None
    for position, word in enumerate(args):
        if not word.startswith("-") and previous != "-C":
            return args.pop(position)
        previous = word
    return None


def _repeat_many_valued(args: Sequence[str]) -> list[str]:
    """Rewrite `-s pdf docx` as `-s pdf -s docx`."""
    result: list[str] = []
    option = ""
    for word in args:
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif option in _MANY_VALUED and result[-1] != option:
            result.append(option)
        result.append(word)
    return result
