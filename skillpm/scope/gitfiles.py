"""The `.gitignore` and `.gitattributes` beside a project's skills: git leaves them out or, if vendored, takes them.

Projects can share a skills folder, so each keeps to a block of its own. A block names its project by the path from
the folder, which holds in a clone. The unnamed block is for the usual project, two folders up. Version 0.1 writes that
one from anywhere, so it can also hold another project's rules.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from skillpm import fs
from skillpm.errors import SkillpmError
from skillpm.scope.blocks import UNNAMED, MarkedFile, read_marked
from skillpm.scope.receipts import RECEIPTS, Receipt, Receipts, parse_receipts
from skillpm.scope.scope import MANIFEST, STATE, Scope
from skillpm.scope.tables import read_table
from skillpm.skill.content import LITTER
from skillpm.skill.secret_names import is_named_like_a_secret

_USUAL = "../.."
_SPECIAL_TO_GIT = re.compile(r"[\\*?\[]| $")


def stale_git_files(
    root: Path, folders: Iterable[Path], managed: Receipts, vendor: bool, generated: Collection[Path] = ()
) -> dict[Path, bytes]:
    """What each file that is out of date for the project at `root` should hold. Empty means that it should go.

    `generated` are other files of skillpm's, which a `.gitignore` beside them covers along with itself.
    """
    receipts_in: dict[Path, dict[str, Receipt]] = {folder: {} for folder in folders}
    receipts_in.update(fs.by_folder(managed))

    stale = {}
    for folder, receipts in receipts_in.items():
        for file_name, rules in _rules(receipts, vendor).items():
            path = folder / file_name
            # Git does not read one that is a link, and neither may we.
            file = read_marked(path)
            if not file.data and not rules:
                continue
            blocks = _with_rules(file.blocks, rules, root, folder)
            if file_name == ".gitignore":
                blocks = _ignoring_itself(file, blocks, [each.name for each in generated if each.parent == folder])
            new = file.render(blocks)
            if file.differs_from(new):
                stale[path] = new
    return stale


def is_ignored_beside(path: Path, stale: Mapping[Path, bytes]) -> bool:
    """Whether the `.gitignore` beside a file names it, once the stale files are written."""
    gitignore = path.with_name(".gitignore")
    if gitignore in stale:
        return f"/{path.name}".encode() in stale[gitignore].splitlines()
    if not os.path.isfile(gitignore):
        return False
    return any(f"/{path.name}" in rules for rules in read_marked(gitignore).blocks.values())


def write_git_files(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        if data:
            fs.write_atomic(path, data)
        else:
            path.unlink(missing_ok=True)


def _rules(receipts: Mapping[str, Receipt], vendor: bool) -> dict[str, list[str]]:
    """The lines for each file. A skill's name needs no escape, as it has only letters, digits, `_` and `-`."""
    names = sorted(receipts)
    if not (vendor and names):
        return {".gitignore": [f"/{name}/" for name in names], ".gitattributes": []}
    unignored = ["!/.gitattributes", "!/.gitignore"]
    for name in names:
        unignored += _unignore_rules(name, receipts[name].digests)
    return {
        ".gitignore": unignored,
        ".gitattributes": [f"/{name}/** -text -filter -ident" for name in names],
    }


def _unignore_rules(name: str, files: Iterable[str]) -> list[str]:
    """These outrank the ignore files of the folders above, such as one with `dist/`.

    A person's own rules still decide on a file that they add, and on one that is named like a secret.
    """
    paths: set[str] = set()
    for file in files:
        paths.update(f"{folder}/" for folder in PurePosixPath(name, file).parents[:-1])
        if not is_named_like_a_secret(file):
            paths.add(f"{name}/{file}")
    litter = [each.replace("\r", "[[:cntrl:]]") for each in sorted(LITTER - {".git"})]
    return [
        *(f"!/{_escaped(path)}" for path in sorted(paths)),
        *(f"/{name}/**/{pattern}" for pattern in litter),
    ]


def _escaped(path: str) -> str:
    """A rule has no way to spell a line break, so a wildcard stands for each character that may be one."""
    literal = _SPECIAL_TO_GIT.sub(r"\\\g<0>", path)
    return "".join(char if char.isprintable() else "*" for char in literal)


def _unignores(rules: list[str]) -> bool:
    return any(rule.startswith("!") for rule in rules)


def _skill_of(rule: str) -> str:
    return rule.lstrip("!/").partition("/")[0]


def _with_rules(blocks: Mapping[str, list[str]], rules: list[str], root: Path, folder: Path) -> dict[str, list[str]]:
    """The blocks, with `rules` in place of all that the project at `root` had in them."""
    owner = Path(os.path.relpath(root, folder)).as_posix()
    # No skill's name starts with a dot. The rules for skillpm's own files are put back afterwards.
    updated = {key: [rule for rule in lines if not rule.startswith("/.")] for key, lines in blocks.items()}
    unnamed = updated.get(UNNAMED, [])
    own_names = set(map(_skill_of, rules))
    # A teammate's version 0.1 would delete rules for vendored skills from the unnamed block of a `.gitignore`.
    if owner == _USUAL and not _unignores(rules):
        others = [rule for rule in unnamed if _skill_of(rule) not in own_names]
        updated[UNNAMED] = rules + _of_other_projects(others, root, folder, own_names)
        updated.pop(owner, None)
    else:
        updated[UNNAMED] = _of_other_projects(unnamed, root, folder, own_names)
        updated[owner] = rules
    return {key: lines for key, lines in sorted(updated.items()) if lines}


def _of_other_projects(rules: list[str], root: Path, folder: Path, own_names: Collection[str]) -> list[str]:
    """Those of the unnamed block's rules that are for a skill of some other project around `folder`."""
    if not rules:
        return []
    names: set[str] = set()
    for project in (folder, *folder.parents):
        if project == root or not os.path.isfile(project / MANIFEST):
            continue
        try:
            names |= _skills_of_project(project, folder)
        except (SkillpmError, OSError):
            # Any of the rest could be its own.
            names |= set(map(_skill_of, rules)).difference(own_names)
    return [rule for rule in rules if _skill_of(rule) in names]


def _skills_of_project(project: Path, folder: Path) -> set[str]:
    scope = Scope("project", project, project / STATE, project, project)
    receipts = scope.own(RECEIPTS)
    if receipts.is_file():
        return {path.name for path in parse_receipts(scope, receipts.read_bytes()) if path.parent == folder}
    # A fresh clone has no receipts, though it may have a committed block.
    lock = scope.contain(scope.lock)
    if project == folder.parent.parent and lock.is_file():
        top = read_table(lock.read_bytes(), str(lock), hint="")
        names = set(top.table("skills").values)
        for name, plugin in top.table("plugins").tables():
            names.update([name, *plugin.table("skills").values])
        return names
    return set()


def _ignoring_itself(file: MarkedFile, blocks: dict[str, list[str]], beside: list[str]) -> dict[str, list[str]]:
    """A `.gitignore` stays out of git, unless it has a person's lines or a clone needs its rules."""
    if not blocks or file.has_other_text or any(map(_unignores, blocks.values())):
        return blocks
    first = next(iter(blocks))
    return blocks | {first: [*(f"/{name}" for name in (".gitignore", *beside)), *blocks[first]]}
