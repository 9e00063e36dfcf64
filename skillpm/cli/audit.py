"""`skillpm audit`."""

from pathlib import Path

from typer import BadParameter

from skillpm.cli.options import (
    ChangeFlags,
    Format,
    FormatOption,
    Offline,
    OutputFlags,
    Ref,
    ScopeFlags,
    Skills,
    Sources,
)
from skillpm.cli.present import start
from skillpm.cli.render.changes import describe_capabilities
from skillpm.cli.render.findings import finish_findings
from skillpm.cli.render.text import Cell, say, table
from skillpm.errors import some
from skillpm.ops.audit import Audit, audit_installed, audit_sources


def audit(
    output: OutputFlags,
    scope: ScopeFlags,
    sources: Sources = None,
    skills: Skills = None,
    ref: Ref = None,
    format: FormatOption = Format.text,
    offline: Offline = False,
) -> int:
    """Check every skill that an agent can see, or a source, for hidden text, risks and breaches of policy.

    Example: skillpm audit anthropics/skills -s pdf
    """
    if not sources and (skills or ref):
        raise BadParameter("give the source first, as in: skillpm audit owner/repo -s NAME")
    run = start(scope, output, ChangeFlags(offline=offline), announce_scope=not sources)
    result = audit_sources(run, sources, skills or (), ref) if sources else audit_installed(run)

    def preface() -> None:
        if sources or output.verbose:
            _print_skills(result)
        _print_coverage(result, verbose=output.verbose)

    base = run.scope.base if sources else Path.cwd()
    skills_audited = len(result.skills)
    return finish_findings(
        result, output, format, skills=skills_audited, here=run.scope.cwd, base=base, preface=preface
    )


def _print_skills(result: Audit) -> None:
    rows: list[list[Cell]] = []
    for skill in result.skills:
        rows.append([(skill.name, "bold"), skill.hash, (describe_capabilities(skill.can), "yellow")])
    table(rows)


def _print_coverage(result: Audit, *, verbose: bool) -> None:
    say((f"checked for: {', '.join(result.checked)}", "dim"))
    unread = [f"{skill.name}/{path}" for skill in result.skills for path in skill.unread]
    if unread:
        most = len(unread) if verbose else 3
        say((f"not read, since they are not text: {some(unread, most)}", "dim"))
