"""`skillpm search`."""

import shutil
import sys
import textwrap
from functools import partial
from typing import Annotated

import typer
from typer import BadParameter

from skillpm.cli.main import execute
from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags, argument, flag, require_utf8, value
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import Cell, one_line, say, shorten
from skillpm.ops import search as ops
from skillpm.util.errors import count

_LONGEST_SUMMARY = 160


def search(
    output: OutputFlags,
    scope: ScopeFlags,
    words: Annotated[list[str], argument("WORDS...")],
    limit: Annotated[int, value("-n", "--limit", metavar="N", help="Show this many; 10 if not given.")] = 10,
    online: Annotated[bool, flag("--online", help="Also send the words to skills.sh, a public directory.")] = False,
    refresh: Annotated[
        bool, flag("--refresh", help="Fetch the indexes that you added now; by default, once an hour.")
    ] = False,
    offline: Offline = False,
) -> int:
    """Find skills and plugins.

    WORDS say what the skill should do, or give its name. skillpm searches the
    list of public skills that it comes with, and any that you added with
    `skillpm index add`. On a terminal, you can then pick a result to read or
    install.

    Example: skillpm search pdf forms
    """
    if not 1 <= limit <= 1_000_000:
        raise BadParameter("--limit takes a number from 1 to 1000000")
    if online and offline:
        raise BadParameter("give --online or --offline, not both")
    if online:
        require_utf8(words)
    run = start(scope, output, ChangeFlags(offline=offline), announce_scope=False)
    found = ops.search(run, " ".join(words), limit, refresh=refresh, online=online)
    if not found.skills:
        advice = "try other or fewer words" if online else "try other words, or --online to ask skills.sh too"
        return finish(found, output, summary=f"no skill matches; {advice}")
    offers_a_choice = run.ui.interactive and sys.stdout.isatty() and not output.quiet
    if not offers_a_choice:
        found.diagnostics.hint(f"`{found.skills[0].command}` installs the first")
    code = finish(found, output, body=partial(_print_matches, numbered=offers_a_choice))
    if offers_a_choice:
        return max(code, _offer(found.skills, _flags(scope, offline)))
    return code


def _print_matches(found: ops.Matches, *, numbered: bool) -> None:
    digits = len(str(len(found.skills)))
    indent = " " * (digits + 2 if numbered else 2)
    for word, guess in found.corrections.items():
        say(f'showing results for "{guess}" in place of "{word}"', err=True)
    directory = None
    for number, skill in enumerate(found.skills, 1):
        if skill.directory != directory:
            directory = skill.directory
            say((f"from {directory}:", "dim"))
        label = f"{number:{digits}}  " if numbered else ""
        say((label, "dim"), *_title(skill))
        for line in _summary_lines(skill.summary, len(indent)):
            say(indent, line)


def _title(skill: ops.Match) -> list[Cell]:
    title: list[Cell] = [(skill.name, "bold"), "  ", (skill.source, "cyan")]
    if skill.marketplace is not None:
        title.append(("  plugin", "dim"))
    if skill.installs:
        title.append((f"  {count(skill.installs, 'install')}", "dim"))
    if skill.installed:
        title.append((f"  installed ({', '.join(skill.installed)})", "green"))
    return title


def _summary_lines(summary: str, indent: int) -> list[str]:
    text = shorten(one_line(summary), _LONGEST_SUMMARY)
    width = shutil.get_terminal_size().columns - indent - 1 if sys.stdout.isatty() else _LONGEST_SUMMARY
    return textwrap.wrap(text, max(width, 20))


def _offer(skills: list[ops.Match], flags: list[str]) -> int:
    """Ask until a skill is installed, or the answer is empty. Each choice runs the command that one would type."""
    numbered = {str(number): skill for number, skill in enumerate(skills, 1)}
    while True:
        answer = _ask("Type a number to read or install that one, or press Enter to leave")
        if answer in ("", "q"):
            return 0
        if answer not in numbered:
            say(f"no result has that number; the last is {len(skills)}", err=True)
            continue
        skill = numbered[answer]
        action = _ask(f"{skill.name}: [r]ead, [i]nstall, or Enter to go back")
        if action in ("r", "read"):
            _read(skill, flags)
            action = _ask(f"{skill.name}: [i]nstall, or Enter to go back")
        if action in ("i", "install"):
            say((skill.command, "dim"), err=True)
            return _run("install", skill, flags)


def _read(skill: ops.Match, flags: list[str]) -> None:
    is_shown = _run("show", skill, flags) == 0
    if is_shown and skill.marketplace is None:
        say()
        _run("show", skill, [*flags, "--file", "SKILL.md"])


def _run(command: str, skill: ops.Match, flags: list[str]) -> int:

    option = "-s" if skill.marketplace is None else "--plugin"
    return execute([command, skill.source, option, skill.name, *flags])


def _ask(question: str) -> str:
    answer: str = typer.prompt(question, default="", show_default=False, err=True)
    return answer.strip().lower()


def _flags(scope: ScopeFlags, offline: bool) -> list[str]:
    switches = {"-g": scope.user, "--system": scope.system, "--offline": offline}
    flags = [name for name, is_on in switches.items() if is_on]
    if scope.directory:
        flags += ["-C", str(scope.directory)]
    return flags
