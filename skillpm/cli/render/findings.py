"""Findings as text, GitHub annotations or SARIF."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import PurePath
from typing import Annotated, TypeVar
from urllib.parse import quote

from skillpm import __version__
from skillpm.cli.options import Output, value
from skillpm.cli.present import finish
from skillpm.cli.render.text import clean, say, table
from skillpm.errors import count
from skillpm.ops.findings import Findings
from skillpm.skill.rules import RULES, Finding

T = TypeVar("T", bound=Findings)


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"
    sarif = "sarif"


FormatOption = Annotated[Format, value("--format", metavar="FORMAT", help="text, json, github or sarif.")]


def finish_findings(result: T, output: Output, format: Format, preface: Callable[[T], str]) -> int:
    """`preface` prints what comes before the findings in text, and returns what was checked, as in `3 skills`."""
    output = output._replace(json=output.json or format is Format.json)
    if output.json:
        return finish(result, output, lambda _: None)
    if format is Format.sarif:
        print(json.dumps(_sarif(result), indent=2))
        return finish(result, output._replace(quiet=True), lambda _: None)
    checked = "" if output.quiet else preface(result)
    (_annotate if format is Format.github else print_findings)(result.findings)
    levels: Counter[str] = Counter(one.level for one in result.findings)
    tally = ", ".join(count(levels[level], level) for level in ("error", "warning") if levels[level]) or "no findings"
    summary = f"{tally} in {checked}" + ("; not everything could be checked" if result.problems else "")
    return finish(result, output, lambda _: None, lambda _: summary)


def print_findings(findings: Sequence[Finding], *, err: bool = False) -> None:
    for one in findings:
        level = (one.level, "red" if one.level == "error" else "yellow")
        say((f"{one.file}:{one.line}: ", "bold"), level, f": {one.message} ", (f"[{one.rule}]", "dim"), err=err)
    if mends := {one.rule: one.mend for one in findings}:
        say(err=err)
        table([[(rule, "cyan"), mend] for rule, mend in mends.items()], indent="  ", err=err)
        say(err=err)


def _annotate(findings: Sequence[Finding]) -> None:
    def escape(text: str, special: str = "") -> str:
        return "".join(f"%{ord(one):02X}" if one in f"%{special}" else one for one in clean(text))

    for one in findings:
        where = f"file={escape(one.file, ':,')},line={one.line},title={one.rule}"
        print(f"::{one.level} {where}::{escape(f'{one.message}. {one.mend}')}")


def _sarif(result: Findings) -> dict[str, object]:
    def location(one: Finding) -> dict[str, object]:
        path = PurePath(one.file)
        uri = path.as_uri() if path.is_absolute() else quote(one.file, errors="surrogateescape")
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": one.line}}}

    def message(text: str) -> dict[str, str]:
        return {"text": clean(text).replace("[", "\\[").replace("]", "\\]")}  # brackets would make a link

    rules = [
        {"id": rule, "help": {"text": RULES[rule][1]}, "defaultConfiguration": {"level": RULES[rule][0]}}
        for rule in sorted({one.rule for one in result.findings})
    ]
    results = [
        {"ruleId": one.rule, "level": one.level, "message": message(one.message), "locations": [location(one)]}
        for one in result.findings
    ]
    failures = [{"level": "error", "message": message(one.message)} for one in result.problems]
    run = {
        "tool": {"driver": {"name": "skillpm", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
