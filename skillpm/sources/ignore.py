"""Git's ignore files: where they are, and which paths their patterns match.

Each name is matched by `fnmatch`, which never backtracks. A whole pattern made into one regular expression can take
years over `*a*a*a*a*a*a*a*a*a*a*b`.
"""

import codecs
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from skillpm.util import fs
from skillpm.util.limits import Limit

IGNORE_BYTES = Limit("SKILLPM_MAX_IGNORE_KB", 100, "kB", 1000)
IGNORE_STEPS = Limit("SKILLPM_MAX_IGNORE_STEPS", 100_000_000, "steps")
"""A step is about the work of looking for a word in a short path. The other costs are measured against that."""
_CHARACTERS_A_STEP = 32
_STEPS_TO_START_A_MATCH = 20
_STEPS_TO_COMPILE_A_BYTE = 50

_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class _Pattern(NamedTuple):
    globs: tuple[str, ...]
    """One for each step of a path, in git's syntax. `**` stands for any number of steps."""
    length: int
    negated: bool
    folders_only: bool
    literal: str
    """Text that is in every path that matches. Looking for it spares most patterns from being compiled."""


class IgnoreFile(NamedTuple):
    path: Path
    base: str
    """The folder that its patterns start from, with forward slashes and a closing one."""
    size: int
    patterns: tuple[_Pattern, ...]
    """The last line first, since it has the last word."""


Rules = tuple[IgnoreFile, ...]
"""The ignore files that apply in a folder, the nearest first."""


class Matcher:
    """Matches the paths of one source, within a limit on the work."""

    def __init__(self) -> None:
        self._steps_left = IGNORE_STEPS.value

    def verdict(self, rules: Rules, path: str, is_folder: bool) -> bool | None:
        """Return True if `path` is ignored, False if a `!` line keeps it, and None if no line matches it."""
        for file in rules:
            relative = _bytewise(os.fsencode(path[len(file.base) :]))
            steps_a_scan = 1 + len(relative) // _CHARACTERS_A_STEP
            self._spend(len(file.patterns) * steps_a_scan, file.path)
            for pattern in file.patterns:
                if pattern.literal not in relative or (pattern.folders_only and not is_folder):
                    continue
                self._spend(_STEPS_TO_START_A_MATCH + pattern.length * steps_a_scan, file.path)
                if _matches(pattern.globs, relative.split("/")):
                    return not pattern.negated
        return None

    def rules_above(self, folder: Path, checkout: Path) -> Rules:
        """Return the rules of `checkout` for `folder`, less its own .gitignore.

        There are none if the folder is ignored.
        """
        rules = self.with_file((), _exclude_file(checkout), checkout)
        parent = checkout
        for name in folder.relative_to(checkout).parts:
            # Git does not read a .gitignore that is a link.
            if not fs.is_link(parent / ".gitignore"):
                rules = self.with_file(rules, parent / ".gitignore", parent)
            parent = parent / name
            if self.verdict(rules, parent.as_posix(), is_folder=True):
                return ()
        return rules

    def with_file(self, rules: Rules, path: Path, base: Path) -> Rules:
        """Return these rules, overruled by those of the file at `path` if there is one."""
        if not os.path.isfile(path):
            return rules
        room = IGNORE_BYTES.value - sum(file.size for file in rules)
        with path.open("rb") as file:
            data = file.read(room + 1)
        if len(data) > room:
            raise IGNORE_BYTES.exceeded(f"{path}, with the ignore files above it,")
        self._spend(len(data) * _STEPS_TO_COMPILE_A_BYTE, path)
        return with_patterns(rules, data, path, base)

    def _spend(self, steps: int, file: Path) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise IGNORE_STEPS.exceeded(f"the work of applying {file}")


def with_patterns(rules: Rules, data: bytes, path: Path, base: Path) -> Rules:
    """Return these rules, overruled by the lines in `data`, which are from the file at `path`."""
    patterns = _parse_file(data)
    if not patterns:
        return rules
    return (IgnoreFile(path, base.as_posix().rstrip("/") + "/", len(data), patterns), *rules)


def _bytewise(data: bytes) -> str:
    """Return text with one character for each byte, since git matches bytes."""
    return data.decode("latin-1")


def _exclude_file(checkout: Path) -> Path:
    git_folder = checkout / ".git"
    # In a worktree or a submodule, `.git` is a file that names the real folder. Worktrees share one `info`.
    if os.path.isfile(git_folder):
        git_folder = checkout / _first_line(git_folder).removeprefix("gitdir: ")
        if os.path.isfile(git_folder / "commondir"):
            git_folder = git_folder / _first_line(git_folder / "commondir")
    return git_folder / "info" / "exclude"


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()


@lru_cache(64)
def _parse_file(data: bytes) -> tuple[_Pattern, ...]:
    lines = _bytewise(data.removeprefix(codecs.BOM_UTF8)).split("\n")
    patterns = [_parse_line(line.removesuffix("\r")) for line in reversed(lines)]
    return tuple(pattern for pattern in patterns if pattern)


def _parse_line(line: str) -> _Pattern | None:
    text = line.rstrip(" ")
    if text.endswith("\\") and text != line:
        text += " "  # an escaped space counts
    if text.startswith("#"):
        return None

    negated = text.startswith("!")
    folders_only = text.endswith("/")
    text = text.removeprefix("!").removesuffix("/")
    if not text:
        return None

    globs = text.removeprefix("/").split("/")
    if "/" not in text:
        globs = ["**", text]
    if globs[-1] == "**":
        globs[-1:] = ["**", "*"]  # what is inside a folder, and not the folder itself

    before_brackets = text.partition("[")[0]
    literal = max(re.split(r"[*?/\\]", before_brackets), key=len)
    return _Pattern(tuple(globs), len(text), negated, folders_only, literal)


def _matches(globs: Sequence[str], names: Sequence[str]) -> bool:
    if len(globs) == 2 and globs[0] == "**":
        return _matches_name(globs[1], names[-1])

    # How many names the globs so far can have used up.
    positions = [0]
    for glob in globs:
        if glob == "**":
            positions = list(range(positions[0], len(names)))
        else:
            positions = [at + 1 for at in positions if at < len(names) and _matches_name(glob, names[at])]
        if not positions:
            return False
    return len(names) in positions


def _matches_name(glob: str, name: str) -> bool:
    translated = _for_fnmatch(glob)
    return translated is not None and fnmatchcase(name, translated)


@lru_cache(32768)
def _for_fnmatch(glob: str) -> str | None:
    """Translate a glob to the syntax of `fnmatch`. Return None for a broken one, which in git matches nothing."""
    pieces = []
    for token in re.finditer(r"\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+\]|\\.|.", glob, re.DOTALL):
        text = token[0]
        if text in ("[", "\\"):
            return None
        if text.startswith("["):
            pieces.append(_brackets_for_fnmatch(text))
        elif text in ("\\*", "\\?", "\\["):
            pieces.append(f"[{text[1]}]")
        else:
            pieces.append(text[-1])
    return "".join(pieces)


def _brackets_for_fnmatch(brackets: str) -> str:
    brackets = re.sub(r"^\[\^", "[!", brackets)
    brackets = re.sub(r"\[:([a-z]+):\]", lambda name: _POSIX_CLASSES.get(name[1], ""), brackets)
    return re.sub(r"\\(.)", r"\1", brackets)
