"""`skillpm doctor`."""

import shutil
import sys
import textwrap
from itertools import zip_longest

from skillpm.cli.members import with_members
from skillpm.cli.options import Agents, ChangeFlags, Offline, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import count_kinds
from skillpm.cli.render.text import Cell, clean, table
from skillpm.ops import doctor as ops
from skillpm.util.errors import count, some

_NOTE = "note"
_NARROWEST = 30


def doctor(output: OutputFlags, scope: ScopeFlags, agents: Agents = None, offline: Offline = False) -> int:
    """Find out why a skill does not work, and how to fix it.

    It checks that each agent will load each skill, and that the files, skills,
    programs and variables that a skill needs are there. It changes nothing, and
    the exit code is 1 if it finds a problem.

    Example: skillpm doctor -a claude-code
    """

    def tell(checkup: ops.Checkup) -> int:
        if not output.json:
            _print_checkup(checkup, output)
        return finish(checkup, output, summary=_summary(checkup))

    run = start(scope, output, ChangeFlags(offline=offline))
    return with_members(run, output, lambda each, _: ops.doctor(each, agents or ()), tell)


def _print_checkup(checkup: ops.Checkup, output: OutputFlags) -> None:
    used = max(map(len, [_NOTE, *(finding.rule for finding in checkup.findings)])) + 2
    rows: list[list[Cell]] = []
    for finding, following in zip_longest(checkup.findings, checkup.findings[1:]):
        rows += _wrapped((finding.rule, "yellow"), finding.message, used)
        if output.verbose:
            rows += [["", (f"  {detail}", "dim")] for detail in finding.details]
        if following is None or following.mend != finding.mend:
            rows += [["", (line, "cyan")] for line in _mend_lines(finding.mend, used)]
    if not output.quiet:
        for prose in checkup.compatibility:
            rows += _wrapped((_NOTE, "dim"), f"{some(prose.skills, 3)}: {prose.text}", used)
        for note in checkup.notes:
            rows.append([(_NOTE, "dim"), note])  # on one line, since it has a command
    if rows:
        table(rows)


def _wrapped(label: Cell, text: str, used: int) -> list[list[Cell]]:
    first, *rest = _lines(text, used)
    rows: list[list[Cell]] = [[label, first]]
    rows += [["", line] for line in rest]
    return rows


def _mend_lines(mend: str, used: int) -> list[str]:
    """Wrap a fix for the terminal. One with a command is never broken, so that it can be copied."""
    text = f"fix: {mend}"
    return [text] if "`" in mend else _lines(text, used)


def _lines(text: str, used: int) -> list[str]:
    if not sys.stdout.isatty():
        return [text]
    width = max(shutil.get_terminal_size().columns - used, _NARROWEST)
    return textwrap.wrap(clean(text), width, break_long_words=False, break_on_hyphens=False)


def _summary(checkup: ops.Checkup) -> str:
    tally = count(len(checkup.findings), "finding") if checkup.findings else "no findings"
    checked = count_kinds(checkup.kinds)
    return f"{tally} in {checked}, for {some(checkup.agents, 4) or 'no agent'}"
