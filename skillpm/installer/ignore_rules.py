"""The `.gitignore` and `.gitattributes` beside a project's skills: git leaves them out or, if vendored, takes them.

Projects can share a skills folder, so each keeps to a block of its own. A block names its project by the path from
the folder, which holds in a clone. The unnamed block is for the usual project, two folders up.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from skillpm.content.files import LITTER
from skillpm.content.secret_names import is_named_like_a_secret
from skillpm.project.blocks import UNNAMED, MarkedFile, read_marked, with_block
from skillpm.project.receipts import Receipt, Receipts
from skillpm.project.scope import MANIFEST
from skillpm.util import fs
from skillpm.util.regex import regex

_USUAL = "../.."
_SPECIAL_TO_GIT = regex(r"[\\*?\[]| $")


def stale_git_files(
    root: Path, folders: Iterable[Path], managed: Receipts, vendor: bool, generated: Collection[Path] = ()
) -> dict[Path, bytes]:
    """Return what each file that is out of date for the project at `root` should hold. Empty means that it should go.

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
    """Return whether the `.gitignore` beside a file names it, once the stale files are written."""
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
    """Return the lines for each file. A skill's name needs no escape, as it has only letters, digits, `_` and `-`."""
    names = sorted(receipts)
    if not (vendor and names):
        return {
            ".gitignore": [f"/{name}" if receipts[name].link else f"/{name}/" for name in names],
            ".gitattributes": [],
        }
    unignored = ["!/.gitattributes", "!/.gitignore"]
    for name in names:
        unignored += [f"!/{name}"] if receipts[name].link else _unignore_rules(name, receipts[name].digests)
    return {
        ".gitignore": unignored,
        ".gitattributes": [f"/{name}/** -text -filter -ident" for name in names],
    }


def _unignore_rules(name: str, files: Iterable[str]) -> list[str]:
    """Return the rules that make git take a vendored skill, whatever a folder above ignores, such as `dist/`.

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
    """Escape a path for an ignore rule.

    A rule has no way to spell a line break, so a wildcard stands for each character that may be one.
    """
    literal = _SPECIAL_TO_GIT.sub(r"\\\g<0>", path)
    return "".join(char if char.isprintable() else "*" for char in literal)


def _unignores(rules: list[str]) -> bool:
    return any(rule.startswith("!") for rule in rules)


def _with_rules(blocks: Mapping[str, list[str]], rules: list[str], root: Path, folder: Path) -> dict[str, list[str]]:
    """Return the blocks, with `rules` in place of all that the project at `root` had in them."""
    owner = Path(os.path.relpath(root, folder)).as_posix()
    if owner == _USUAL and owner not in blocks:
        owner = UNNAMED
    if not os.path.lexists(folder.parent.parent / MANIFEST):
        # Release 0.1 wrote an unnamed block from any depth. With no usual project there, it can only be this one's.
        blocks = {key: lines for key, lines in blocks.items() if key != UNNAMED}
    # No skill's name starts with a dot. The rules for skillpm's own files are put back afterwards.
    others = {key: [rule for rule in lines if not rule.startswith("/.")] for key, lines in blocks.items()}
    return with_block(others, owner, rules)


def _ignoring_itself(file: MarkedFile, blocks: dict[str, list[str]], beside: list[str]) -> dict[str, list[str]]:
    """Add the rules by which a `.gitignore` ignores itself, unless it has a person's lines or a clone needs it."""
    if not blocks or file.has_other_text or any(map(_unignores, blocks.values())):
        return blocks
    first = next(iter(blocks))
    return blocks | {first: [*(f"/{name}" for name in (".gitignore", *beside)), *blocks[first]]}
