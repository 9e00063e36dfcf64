"""Findings as a SARIF document, which code scanning reads."""

from pathlib import PurePath
from urllib.parse import quote

from skillpm import __version__
from skillpm.cli.render.text import clean
from skillpm.content.lint.rules import RULES, Finding
from skillpm.ops.common.findings import Findings


def as_sarif(result: Findings) -> dict[str, object]:
    broken_rules = sorted({finding.rule for finding in result.findings})
    driver = {"name": "skillpm", "version": __version__, "rules": [_rule(name) for name in broken_rules]}
    failures = [{"level": "error", "message": _message(problem.message)} for problem in result.problems]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": [_result(finding) for finding in result.findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str) -> dict[str, object]:
    rule = RULES[name]
    return {
        "id": name,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": f"{rule.title}. {rule.fix}"},
        "help": {"text": rule.fix},
        "defaultConfiguration": {"level": rule.level},
    }


def _result(finding: Finding) -> dict[str, object]:
    location = {"artifactLocation": {"uri": _uri(finding.file)}, "region": {"startLine": finding.line}}
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": _message(finding.message),
        "locations": [{"physicalLocation": location}],
    }


def _uri(file: str) -> str:
    path = PurePath(file)
    if path.is_absolute():
        return path.as_uri()
    return quote(file, errors="surrogateescape")


def _message(text: str) -> dict[str, str]:
    # Brackets would make a link.
    return {"text": clean(text).replace("[", "\\[").replace("]", "\\]")}
