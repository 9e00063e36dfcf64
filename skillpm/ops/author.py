"""`new` and `pack`: starting a skill, and making its archive."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import own_files
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.bundle import writable_output
from skillpm.ops.findings import Findings
from skillpm.ops.validate import check_folder, shown_path
from skillpm.outcome import Outcome
from skillpm.resolvers.folder import FolderTree
from skillpm.skill.audit import hidden_text
from skillpm.skill.content import SKILL_FILE, Content, from_bytes
from skillpm.skill.discover import Finder
from skillpm.skill.extract import extract
from skillpm.skill.frontmatter import rename
from skillpm.skill.names import install_name
from skillpm.skill.pack import zip_chunks
from skillpm.skill.tree import join
from skillpm.skill.validate import validate

_DESCRIPTION = "Say here what the skill does and when to use it, since an agent chooses by this line alone."
_TEMPLATE = """---
name:
description: {description}
---

# {title}

## Steps

1. Tell the agent what to do, as you would a capable colleague who is new to this.
2. Keep this file short. Put detail in `references/` and programs in `scripts/`, and link to them from here.

## Example

Give one request, and the result that you would want.
"""


@dataclass(frozen=True)
class Created(Outcome):
    name: str
    file: str


@dataclass(frozen=True)
class Packed(Findings):
    file: str | None = None
    hash: str | None = None
    bytes: int = 0


def new(run: Run, path: Path, description: str | None = None) -> Created:
    folder = Path(os.path.abspath(run.scope.cwd / fs.expand_user(path)))
    name, line = folder.name, json.dumps(" ".join((description or _DESCRIPTION).split()), ensure_ascii=False)
    text = _TEMPLATE.format(description=line, title=name.replace("-", " ").capitalize())
    data = rename(text.encode(errors="replace"), install_name(name) or "unnamed")
    findings = validate(Content({SKILL_FILE: from_bytes(data)}), name)
    if errors := [one for one in findings if one.level == "error"]:
        if errors[0].rule.startswith("name"):
            near = install_name(name.replace("_", "-"))[:64] or "my-skill"
            hint = f"use lower-case letters, digits and hyphens, such as {near}"
            raise SkillpmError(f"{name!r} cannot be a skill's name", hint, kind=ErrorKind.INVALID)
        raise SkillpmError(errors[0].message, errors[0].mend, kind=ErrorKind.INVALID)
    if os.path.lexists(file := folder / SKILL_FILE):
        raise SkillpmError(
            f"{fs.pretty(file)} exists, and is left as it is", "choose another name", kind=ErrorKind.COLLISION
        )
    fs.write_atomic(file, data)
    place = shown_path(run, folder)
    hint = f"edit it, then `skillpm validate {place} --strict` and `skillpm install {'./' * place[0].isalnum()}{place}`"
    return Created(name, str(file), warnings=[one.message for one in findings], hints=[hint])


def pack(run: Run, path: Path, file: Path | None = None, *, flat: bool = False) -> Packed:
    folder = fs.real(run.scope.cwd / fs.expand_user(path))
    folder = folder.parent if folder.name == SKILL_FILE else folder
    if not (folder / SKILL_FILE).is_file():
        raise SkillpmError(f"{path} has no {SKILL_FILE}", "give the folder of one skill", kind=ErrorKind.NOT_FOUND)
    target = writable_output(run, file or Path(f"{folder.name}.zip"))
    # An archive that an earlier run left in the skill's own folder is no part of the skill.
    earlier = (str(folder / f"{folder.name}{ending}") for ending in (".zip", ".skill"))
    tree = FolderTree(folder, shown_path(run, folder), {str(target), *earlier, *own_files(run.scope)})
    if (skill := Finder(tree).at(".")) is None:
        raise SkillpmError(f"a .gitignore in {path} leaves out its {SKILL_FILE}", "mend that", kind=ErrorKind.NOT_FOUND)
    findings = list(check_folder(tree, ".", upload=not flat))
    content = Content({}) if any(one.level == "error" for one in findings) else extract(tree, ".")
    result = Packed([replace(one, file=join(tree.label, one.file)) for one in (*findings, *hidden_text(content))])
    if result.exit_code(strict=run.strict):
        return result
    files = {name if flat else f"{skill.name}/{name}": one for name, one in content.files.items()}
    fs.write_atomic(target, zip_chunks(files), shared=True)
    return replace(result, file=str(target), hash=content.hash, bytes=target.stat().st_size)
