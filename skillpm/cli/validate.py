"""`skillpm validate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillpm.cli.options import Directory, Format, FormatOption, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import start
from skillpm.cli.render.findings import finish_findings
from skillpm.ops.validate import validate_paths


def validate(
    output: OutputFlags,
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
    run = start(ScopeFlags(directory=directory), output, announce_scope=False)
    result = validate_paths(run, paths or (), upload=upload)
    return finish_findings(result, output, format, skills=result.skills, here=run.scope.cwd, base=run.scope.cwd)
