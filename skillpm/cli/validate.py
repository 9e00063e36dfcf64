"""`skillpm validate`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import Directory, Format, FormatOption, OutputFlags, ScopeFlags, argument, flag
from skillpm.cli.present import start
from skillpm.cli.render.findings import finish_findings
from skillpm.model.kinds import SKILL
from skillpm.ops.validate import validate_paths


def validate(
    output: OutputFlags,
    paths: Annotated[
        list[Path] | None,
        argument("PATH..."),
    ] = None,
    format: FormatOption = Format.text,
    upload: Annotated[bool, flag("--upload", help="Also warn of fields that a claude.ai upload refuses.")] = False,
    directory: Directory = None,
) -> int:
    """Check that skills follow the Agent Skills specification.

    PATH is a skill's folder, a folder of skills, or an archive. With none, it
    checks the skills that are written in this project. Each fault comes with a
    way to fix it.

    Example: skillpm validate skills/ --strict
    """
    run = start(ScopeFlags(directory=directory), output, announce_scope=False)
    result = validate_paths(run, paths or (), upload=upload)
    here = run.scope.cwd
    return finish_findings(result, output, format, checked={SKILL: result.skills}, here=here, base=here)
