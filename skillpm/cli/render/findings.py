"""Findings, in each format that --format offers."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.cli.options import Format, OutputFlags
from skillpm.cli.present import finish
from skillpm.cli.render.changes import count_kinds
from skillpm.cli.render.sarif import as_sarif
from skillpm.cli.render.text import clean, say, table, write
from skillpm.content.lint.rules import Finding
from skillpm.ops.common.findings import Findings
from skillpm.project.scope import git_root
from skillpm.util import fs
from skillpm.util.errors import count


def finish_findings(
    result: Findings,
    output: OutputFlags,
    format: Format,
    *,
    checked: Mapping[str, int],
    here: Path,
    base: Path,
    preface: Callable[[], None] | None = None,
) -> int:
    """Print the findings in the chosen format, and return the exit code.

    `checked` has the number of packages of each kind. `preface` prints what a person reads before the findings. `here`
    is the folder that the command is for, and `base` the one that the findings' paths start from.
    """
    if output.json or format is Format.json:
        return finish(result, output._replace(json=True))
    if format in (Format.sarif, Format.github):
        root = git_root(here) or here
        findings = [replace(finding, file=_path_from(root, finding.file, base)) for finding in result.findings]
        result = replace(result, findings=findings)
    if format is Format.sarif:
        write(json.dumps(as_sarif(result), indent=2) + "\n")
        return finish(result, output._replace(quiet=True))
    if preface and not output.quiet:
        preface()
    if format is Format.github:
        _print_annotations(result.findings)
    else:
        print_findings(result.findings)
    return finish(result, output, summary=_summary(result, count_kinds(checked)))


def print_findings(findings: Sequence[Finding], *, err: bool = False) -> None:
    if not findings:
        return
    for finding in findings:
        place = (f"{finding.file}:{finding.line}: ", "bold")
        level = (finding.level, "red" if finding.level == "error" else "yellow")
        say(place, level, f": {finding.message} ", (f"[{finding.rule}]", "dim"), err=err)
    mends = {finding.rule: finding.mend for finding in findings}
    say(err=err)
    table([[(rule, "cyan"), mend] for rule, mend in mends.items()], indent="  ", err=err)
    say(err=err)


def _path_from(root: Path, file: str, base: Path) -> str:
    """Return a finding's path from the repository's root, which is where GitHub looks for it."""
    start, _, rest = file.partition("/")
    if start == "~":
        path = fs.real(Path.home()) / rest
    elif os.path.lexists(base / start):
        path = Path(os.path.normpath(base / file))
    else:
        return file  # it is in a remote source
    if fs.is_inside(path, root):
        path = path.relative_to(root)
    return path.as_posix()


def _summary(result: Findings, checked: str) -> str:
    levels: Counter[str] = Counter(finding.level for finding in result.findings)
    parts = [count(levels[level], level) for level in ("error", "warning") if levels[level]]
    tally = ", ".join(parts) or "no findings"
    line = f"{tally} in {checked}"
    if result.problems:
        line += "; not everything could be checked"
    return line


def _print_annotations(findings: Sequence[Finding]) -> None:
    """Print the findings as workflow commands of GitHub Actions."""
    for finding in findings:
        file = _percent_encode(finding.file, "%:,")
        message = _percent_encode(f"{finding.message}. {finding.mend}", "%")
        write(f"::{finding.level} file={file},line={finding.line},title={finding.rule}::{message}\n")


def _percent_encode(text: str, special: str) -> str:
    codes = {ord(character): f"%{ord(character):02X}" for character in special}
    return clean(text).translate(codes)
