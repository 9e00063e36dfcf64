"""`skillpm audit`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import BadParameter

from skillpm.cli.members import with_members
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
    value,
)
from skillpm.cli.present import start
from skillpm.cli.render.changes import describe_capabilities
from skillpm.cli.render.findings import finish_findings
from skillpm.cli.render.text import Cell, say, table
from skillpm.ops.audit.checks import Audit
from skillpm.ops.audit.plugins import audit_plugins
from skillpm.ops.audit.skills import audit_installed, audit_sources
from skillpm.util.errors import some


def audit(
    output: OutputFlags,
    scope: ScopeFlags,
    sources: Sources = None,
    skills: Skills = None,
    plugins: Annotated[
        list[str] | None, value("--plugin", metavar="NAME...", help="Check these plugins of the source.")
    ] = None,
    ref: Ref = None,
    format: FormatOption = Format.text,
    offline: Offline = False,
) -> int:
    """Check skills for hidden text, risky commands and policy breaches.

    With no SOURCE, it checks every skill that an agent can see here. Give a
    SOURCE (owner/repo, a URL, ./folder or an archive) to check skills before you
    install them.

    Examples:
      skillpm audit
      skillpm audit anthropics/skills -s pdf
    """
    if not sources and (skills or plugins or ref):
        raise BadParameter("give the source first, as in: skillpm audit owner/repo -s NAME")
    if skills and plugins:
        raise BadParameter("--plugin checks all of a plugin's skills, so leave out -s")
    run = start(scope, output, ChangeFlags(offline=offline), announce_scope=not sources)
    base = run.scope.base if sources else Path.cwd()

    def tell(result: Audit) -> int:
        def preface() -> None:
            if sources or output.verbose:
                _print_skills(result)
            _print_coverage(result, verbose=output.verbose)

        checked = Counter(each.kind for each in result.skills)
        return finish_findings(result, output, format, checked=checked, here=run.scope.cwd, base=base, preface=preface)

    if sources and plugins:
        return tell(audit_plugins(run, sources, plugins, ref))
    if sources:
        return tell(audit_sources(run, sources, skills or (), ref))
    if format is Format.json:
        output = output._replace(json=True)
    return with_members(run, output, lambda each, _: audit_installed(each), tell, is_a_check=True, tell_as_one=True)


def _print_skills(result: Audit) -> None:
    rows: list[list[Cell]] = []
    for skill in result.skills:
        rows.append([(skill.name, "bold"), skill.hash, (describe_capabilities(skill.can), "yellow")])
    table(rows, below=[[f"  {text}" for text in skill.runs] for skill in result.skills])


def _print_coverage(result: Audit, *, verbose: bool) -> None:
    say((f"checked for: {', '.join(result.checked)}", "dim"))
    unread = [f"{skill.name}/{path}" for skill in result.skills for path in skill.unread]
    if unread:
        most = len(unread) if verbose else 3
        say((f"not read, since they are not text: {some(unread, most)}", "dim"))
