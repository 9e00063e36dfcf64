"""`skillpm validate` and `audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import Directory, How, Offline, Output, Ref, Skills, Sources, Where, flag
from skillpm.cli.present import start
from skillpm.cli.render.changes import describe_can
from skillpm.cli.render.findings import Format, FormatOption, finish_findings
from skillpm.cli.render.text import say, table
from skillpm.errors import count, some
from skillpm.ops.audit import Audit, audit_installed, audit_sources


def validate(
    output: Output,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH...", help="Skills, trees or archives; if none, the project's own.", show_default=False),
    ] = None,
    format: FormatOption = Format.text,
    upload: Annotated[bool, flag("--upload", help="Also warn of fields that a claude.ai upload refuses.")] = False,
    directory: Directory = None,
) -> int:
    """Check skills against the specification, and report every fault.

    Example: skillpm validate skills/ --strict
    """
    from skillpm.ops.validate import validate_paths

    result = validate_paths(start(Where(directory=directory), output, scoped=False), paths or (), upload=upload)
    return finish_findings(result, output, format, lambda _: count(result.skills, "skill"))


def audit(
    output: Output,
    where: Where,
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
    run = start(where, output, How(offline=offline), scoped=not sources)

    def preface(result: Audit) -> str:
        if sources or output.verbose:
            table([[(one.name, "bold"), one.hash, (describe_can(one.can), "yellow")] for one in result.skills])
        say(("checked for: " + ", ".join(result.checked), "dim"))
        if unread := [f"{one.name}/{path}" for one in result.skills for path in one.unread]:
            say((f"not read, since they are not text: {some(unread, len(unread) if output.verbose else 3)}", "dim"))
        return count(len(result.skills), "skill")

    result = audit_sources(run, sources, skills or (), ref) if sources else audit_installed(run)
    return finish_findings(result, output, format, preface)
