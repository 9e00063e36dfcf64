"""The `.gitignore` and `.gitattributes` beside a project's skills: git leaves them out or, if vendored, takes them.

Projects can share a skills folder, so each keeps to a block of its own. A block names its project by the path from
the folder, which holds in a clone. The unnamed block is for the usual project, two folders up. Version 0.1 writes that
one from anywhere, so it can also hold another project's rules.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.errors import SkillpmError
from skillpm.scope.receipts import RECEIPTS, parse_receipts
from skillpm.scope.scope import MANIFEST, STATE, Scope
from skillpm.scope.tables import read_table
from skillpm.skill.content import LITTER

_USUAL = "../.."
_UNNAMED = ""
_BLOCK = re.compile(
    r"^# skillpm: (?:managed skills|skills of the project at (?P<owner>[./]+))[^\n]*\n"
    r"(?P<rules>(?:(?!# skillpm: )[^\n]*\n)*)"
    r"# skillpm: end\r?\n?",
    re.MULTILINE,
)
_IGNORE_ITSELF = "/.gitignore"
# Together these match every name but those that start with `.en`: a `.env` that a person puts in a skill holds
# secrets, so their own rules still decide on it.
_ALL_BUT_ENV = ("[!.]*", ".[!e]*", ".e[!n]*")


@dataclass(frozen=True)
class _GitFile:
    """A person's text, and between its two parts the rules of each block, by owner."""

    head: str
    blocks: Mapping[str, list[str]]
    tail: str
    newline: str


def stale_git_files(root: Path, folders: Iterable[Path], managed: Iterable[Path], vendor: bool) -> dict[Path, bytes]:
    """What each file that is out of date for the project at `root` should hold. Empty means that it should go."""
    names_in: dict[Path, list[str]] = {folder: [] for folder in folders}
    for path in managed:
        names_in.setdefault(path.parent, []).append(path.name)

    stale = {}
    for folder, names in names_in.items():
        for file_name, rules in _rules(sorted(names), vendor).items():
            path = folder / file_name
            # Git does not read one that is a link, and neither may we.
            old = b"" if path.is_symlink() else fs.read_bytes(path) or b""
            if not old and not rules:
                continue
            file = _parse(old)
            blocks = _with_rules(file.blocks, rules, root, folder)
            if file_name == ".gitignore":
                blocks = _ignoring_itself(file, blocks)
            new = _render(file, blocks)
            if new.replace(b"\r\n", b"\n") != old.replace(b"\r\n", b"\n"):
                stale[path] = new
    return stale


def write_git_files(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        if data:
            fs.write_atomic(path, data)
        else:
            path.unlink(missing_ok=True)


def _rules(names: list[str], vendor: bool) -> dict[str, list[str]]:
    """The lines for each file. A skill's name needs no escape, as it has only letters, digits, `_` and `-`."""
    if not vendor:
        return {".gitignore": [f"/{name}/" for name in names], ".gitattributes": []}
    return {
        ".gitignore": _unignore_rules(names),
        ".gitattributes": [f"/{name}/** -text -filter -ident" for name in names],
    }


def _unignore_rules(names: list[str]) -> list[str]:
    """These outrank the ignore files of the folders above, such as one with `dist/`."""
    if not names:
        return []
    litter = [name.replace("\r", "[[:cntrl:]]") for name in sorted(LITTER - {".git"})]
    rules = ["!/.gitattributes", "!/.gitignore"]
    for name in names:
        rules.append(f"!/{name}/")
        rules += [f"!/{name}/**/{pattern}" for pattern in _ALL_BUT_ENV]
        rules += [f"/{name}/**/{pattern}" for pattern in litter]
    return rules


def _unignores(rules: list[str]) -> bool:
    return any(rule.startswith("!") for rule in rules)


def _skill_of(rule: str) -> str:
    return rule.lstrip("!/").partition("/")[0]


def _with_rules(blocks: Mapping[str, list[str]], rules: list[str], root: Path, folder: Path) -> dict[str, list[str]]:
    """The blocks, with `rules` in place of all that the project at `root` had in them."""
    owner = Path(os.path.relpath(root, folder)).as_posix()
    updated = {key: [rule for rule in lines if rule != _IGNORE_ITSELF] for key, lines in blocks.items()}
    unnamed = updated.get(_UNNAMED, [])
    own_names = set(map(_skill_of, rules))
    # A teammate's version 0.1 would delete rules for vendored skills from the unnamed block of a `.gitignore`.
    if owner == _USUAL and not _unignores(rules):
        others = [rule for rule in unnamed if _skill_of(rule) not in own_names]
        updated[_UNNAMED] = rules + _of_other_projects(others, root, folder, own_names)
        updated.pop(owner, None)
    else:
        updated[_UNNAMED] = _of_other_projects(unnamed, root, folder, own_names)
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
        return set(read_table(lock.read_bytes(), str(lock), hint="").table("skills").values)
    return set()


def _ignoring_itself(file: _GitFile, blocks: dict[str, list[str]]) -> dict[str, list[str]]:
    """A `.gitignore` stays out of git, unless it has a person's lines or a clone needs its rules."""
    has_other_text = bool((file.head + file.tail).strip())
    if not blocks or has_other_text or any(map(_unignores, blocks.values())):
        return blocks
    first = next(iter(blocks))
    return blocks | {first: [_IGNORE_ITSELF, *blocks[first]]}


def _parse(data: bytes) -> _GitFile:
    text = data.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    matches = list(_BLOCK.finditer(text))
    blocks: dict[str, list[str]] = {}
    for match in matches:
        blocks.setdefault(match["owner"] or _UNNAMED, []).extend(match["rules"].splitlines())
    start = matches[0].start() if matches else len(text)
    return _GitFile(text[:start], blocks, _BLOCK.sub("", text[start:]), newline)


def _render(file: _GitFile, blocks: Mapping[str, list[str]]) -> bytes:
    lines = []
    if blocks and file.head and not file.head.endswith("\n"):
        lines.append("")
    for owner, rules in blocks.items():
        title = "managed skills" if owner == _UNNAMED else f"skills of the project at {owner}"
        lines += [f"# skillpm: {title} (generated; edit outside this block)", *rules, "# skillpm: end"]
    text = file.head + "".join(line + file.newline for line in lines) + file.tail
    return text.encode(errors="surrogateescape")
