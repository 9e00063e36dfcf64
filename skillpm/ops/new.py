"""`new`: start a skill."""

import json
import os
from pathlib import Path

from skillpm.content.extract import windows_faults
from skillpm.content.files import Content, from_bytes
from skillpm.content.frontmatter import rename
from skillpm.content.lint.rules import Finding
from skillpm.content.lint.validate import BODY_PROMPTS, DESCRIPTION_PROMPT, validate
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.model.syntax import LOCAL
from skillpm.ops.common.findings import shown_path
from skillpm.ops.run import Run
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome
from skillpm.util.errors import ErrorKind, SkillpmError, shell
from skillpm.util.frozen import frozen

_TEMPLATE = """---
name:
description: {description}
# To say what it needs, take the # from these lines, and give names with spaces between.
# metadata:
#   requires-skills: other-skill owner/repo@skill-from-elsewhere
#   requires-commands: git jq
#   requires-env: SERVICE_TOKEN
---

# {title}

## Steps

1. {prompts[0]}
2. {prompts[1]}

## Example

{prompts[2]}
"""


@frozen
class Created(Outcome):
    name: str
    file: str


def new(run: Run, path: Path, description: str | None = None) -> Created:
    # Asked first, since Windows makes a device of such a name when it completes the path.
    warnings = windows_faults(".", [] if path.name == ".." else [path.name])
    if warnings and fs.WINDOWS:
        raise SkillpmError(warnings[0], "choose another name", kind=ErrorKind.INVALID)
    folder = Path(os.path.abspath(run.scope.cwd / fs.expand_user(path)))
    name = folder.name
    data = _skill_file(name, description or DESCRIPTION_PROMPT)
    findings = validate(Content({SKILL_FILE: from_bytes(data)}), name)
    for finding in findings:
        if finding.level == "error":
            raise _refusal(name, finding)
    file = folder / SKILL_FILE
    if os.path.lexists(file):
        message = f"{fs.pretty(file)} exists, and is left as it is"
        raise SkillpmError(message, "choose another name", kind=ErrorKind.COLLISION)
    fs.write_atomic(file, data)
    warnings += [finding.message for finding in findings if finding.rule != "placeholder"]
    return Created(name, str(file), diagnostics=Diagnostics.of(warnings=warnings, hints=[_next_steps(run, folder)]))


def _skill_file(name: str, description: str) -> bytes:
    quoted = json.dumps(" ".join(description.split()), ensure_ascii=False)
    text = _TEMPLATE.format(description=quoted, title=name.replace("-", " ").capitalize(), prompts=BODY_PROMPTS)
    return rename(text.encode(errors="replace"), install_name(name) or "unnamed")


def _refusal(name: str, finding: Finding) -> SkillpmError:
    if finding.rule not in ("name", "name-folder"):
        return SkillpmError(finding.message, finding.mend, kind=ErrorKind.INVALID)
    example = install_name(name.replace("_", "-"))[:64] or "my-skill"
    hint = f"use lower-case letters, digits and hyphens, such as {example}"
    return SkillpmError(f"{name!r} cannot be a skill's name", hint, kind=ErrorKind.INVALID)


def _next_steps(run: Run, folder: Path) -> str:
    place = shown_path(run, folder)
    source = place if LOCAL.match(place) else f"./{place}"
    flag = run.scope.directory_flag
    return (
        f"edit it, then `skillpm validate{flag} {shell(place)} --strict` and `skillpm install{flag} -e {shell(source)}`"
    )
