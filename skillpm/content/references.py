"""Finds what a skill's text refers to outside its own folder. The caller checks whether that exists."""

import posixpath
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from skillpm.content.files import Content, folders_of
from skillpm.model.names import SKILL_FILE
from skillpm.util.regex import regex

PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"

_MAX_FILE_BYTES = 1_000_000
_MAX_MENTIONS = 20_000
_CONTEXT = 300
_SCRIPTS = (".py", ".sh", ".bash", ".zsh", ".ps1", ".js", ".mjs", ".cjs", ".ts", ".rb")

# Each starts with a literal, which the search skips to, and each repeat is bounded, so a scan is linear.
_PATH = r"[\w.@+%/-]{1,300}"
_UPWARD = regex(rf"\.\./{_PATH}")
_IN_PLUGIN = regex(rf"""CLAUDE_PLUGIN_ROOT\}}?"?/({_PATH})""")
_IN_SKILLS_FOLDER = regex(rf"/skills/{_PATH}")
_FROM_ROOT = regex(rf"skills/{_PATH}")
_AFTER_COLON = regex(r":(?<=[a-z0-9]:)([a-z][a-z0-9-]{0,63}+)(?![\w:/=]|\.\w)")
_SLASH_COMMAND = regex(r"""/(?<![^\s`*("']/)([a-z][a-z0-9-]{0,63}+)(?![\w:/]|\.\w)""")
_SKILL_AFTER_NAME = regex(r" [Ss]kill\b")
_FENCE = regex(r"^[ \t>]{0,20}(`{3,20}|~{3,20})([^`\n]{0,200})$", re.MULTILINE)

# These are matched against the text just before a mention.
_VARIABLE = regex(r"""(\$\w{1,60}"?|[})>]"?|[\s("'`]\.)/$""")
_LINK_OPENING = regex(r"(\]\(<?|^ {0,3}\[[^\]]{1,100}\]: {1,9}<?)(\./|\$\{CLAUDE_SKILL_DIR\}/|\{baseDir\}/)?$")
_HOME = r'(~|\$HOME|\$\{HOME\})"?/'
_AGENT_FOLDER = regex(rf"(?<![\w./}}>~-])(?:{_HOME}|\./)?(\.[a-z][\w-]{{0,30}}(?:/[a-z]{{1,20}})?)$")
_PATH_START = regex(r"""(^|[\s("'`])(@|\./)?$""")
_MARKED_NAME = regex(r"""(?:[`*"]([a-z][a-z0-9-]{0,63})[`*"]{1,3}|\b[Tt]he ([a-z0-9]+-[a-z0-9-]+))$""")
_PLUGIN_NAME = regex(r"(?<![\w.:/@-])(/?)([a-z][a-z0-9-]{0,63})$")


class ReferenceKind(Enum):
    UPWARD = auto()
    """A path that leaves the skill through `../`."""
    PLUGIN_ROOT = auto()
    PROJECT_FOLDER = auto()
    """A path in an agent's folder, such as `.claude/skills/x/y`."""
    HOME_FOLDER = auto()
    """The same below `~`."""
    SOURCE_ROOT = auto()
    """A path from the root of the author's repository, such as `skills/x/y`."""
    NAMED = auto()
    """`plugin:name`."""
    CALLED = auto()
    """`/name`, or "the `name` skill"."""


class Reference(NamedTuple):
    kind: ReferenceKind
    text: str
    """As a message shows it."""
    targets: tuple[str, ...]
    """For SOURCE_ROOT, a skill's name and a path in it. For NAMED, a skill's name and its plugin's.
    For CALLED, a skill's name.

    For the other kinds, the paths that it may mean, the likeliest first.
    """
    is_firm: bool
    """Whether it is clearly a real reference. If not, it may be an example, and counts only if its target exists."""
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class _ScannedText:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self.is_markdown = file.endswith(".md")

    def before(self, position: int, most: int = _CONTEXT) -> str:
        """Return the text before this position, on the same line."""
        return self.text[max(0, position - most) : position].rpartition("\n")[2]

    def after(self, position: int) -> str:
        return self.text[position : position + _CONTEXT].partition("\n")[0]

    def is_in_block(self, position: int) -> bool:
        """Return whether this position is in a script, or in a fenced code block."""
        return not self.is_markdown or bisect(self._fences, position) % 2 == 1

    def reference(
        self, position: int, kind: ReferenceKind, text: str, *targets: str, is_firm: bool = False
    ) -> Reference:
        return Reference(kind, text, targets, is_firm, self.file, bisect(self._line_ends, position) + 1)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    @cached_property
    def _fences(self) -> list[int]:
        """Return the positions at which code blocks open and close, in turn."""
        edges = []
        opening = ""
        for match in _FENCE.finditer(self.text):
            if not opening:
                opening = match[1]
                edges.append(match.start())
            elif match[1].startswith(opening) and not match[2].strip():
                opening = ""
                edges.append(match.start())
        return edges


def references(content: Content) -> list[Reference]:
    """Return each distinct reference, at its first mention.

    A firm mention is preferred to an earlier one that is not.
    """
    own = {".", *content.files, *folders_of(content.files)}
    found: dict[tuple[ReferenceKind, tuple[str, ...]], Reference] = {}
    for reference in islice(_mentions(content, own), _MAX_MENTIONS):
        if reference is None:
            continue
        key = (reference.kind, reference.targets)
        if key not in found or (reference.is_firm and not found[key].is_firm):
            found[key] = reference
    return _without_search_paths(list(found.values()))


def _without_search_paths(found: list[Reference]) -> list[Reference]:
    """Drop a file that is named in several agents' folders, since the skill is then only listing where to look."""
    times_named = Counter(_file_meant(reference) for reference in found)
    repeated = {file for file, times in times_named.items() if file and times > 1}
    return [reference for reference in found if _file_meant(reference) not in repeated]


def split_at_skill(path: str) -> tuple[str, str, str]:
    """Split `.claude/skills/x/y/z` into the folder `.claude/skills`, the skill `x` and `y/z` inside it."""
    above, _, below = path.partition("/skills/")
    name, _, inside = below.partition("/")
    return f"{above}/skills", name, inside


def _file_meant(reference: Reference) -> tuple[str, str] | None:
    """Return the skill's name and the path inside it, for a path in an agent's folder."""
    if reference.kind not in (ReferenceKind.PROJECT_FOLDER, ReferenceKind.HOME_FOLDER):
        return None
    return split_at_skill(reference.targets[0])[1:]


def _mentions(content: Content, own: set[str]) -> Iterator[Reference | None]:
    """Yield a reference for each match of a pattern. A false match gives None, so that it counts towards the limit."""
    for path in sorted(content.files, key=lambda path: (path != SKILL_FILE, path)):
        file = content.files[path]
        if not path.endswith((".md", *_SCRIPTS)) or file.size > _MAX_FILE_BYTES:
            continue
        text = _ScannedText(path, file.read().decode(errors="replace"))
        yield from (_upward(text, match, own) for match in _UPWARD.finditer(text.text))
        yield from (_in_plugin(text, match) for match in _IN_PLUGIN.finditer(text.text))
        yield from (_in_agent_folder(text, match) for match in _IN_SKILLS_FOLDER.finditer(text.text))
        yield from (_from_root(text, match) for match in _FROM_ROOT.finditer(text.text))
        if text.is_markdown:
            yield from (_named(text, match) for match in _AFTER_COLON.finditer(text.text))
        if path == SKILL_FILE:  # in other files, a name is mostly "see also"
            yield from (_slash_command(text, match) for match in _SLASH_COMMAND.finditer(text.text))
            yield from (_called_a_skill(text, match) for match in _SKILL_AFTER_NAME.finditer(text.text))


def _upward(text: _ScannedText, match: re.Match[str], own: set[str]) -> Reference | None:
    before = text.before(match.start(), 120)
    if re.match(r"[\w./]", before[-1:]) and not _VARIABLE.search(before):
        return None
    written = _normalise_path(match[0])
    if posixpath.basename(written) == "..":
        return None
    beside_file = posixpath.normpath(posixpath.join(posixpath.dirname(text.file), written))
    if beside_file in own:
        return None
    # Agents are told to take paths from the skill's folder, so either start will do.
    targets = [path for path in dict.fromkeys([beside_file, written]) if path.startswith("../")]
    if not targets:
        return None
    is_firm = beside_file in targets and _is_firm_path(text, match, written)
    return text.reference(match.start(), ReferenceKind.UPWARD, targets[0], *targets, is_firm=is_firm)


def _is_firm_path(text: _ScannedText, match: re.Match[str], path: str) -> bool:
    """Return whether the path is a link's target outside code, or a Markdown file that prose names in backticks."""
    if text.is_in_block(match.start()):
        return False
    before = text.before(match.start())
    if not _LINK_OPENING.search(before[-120:]):
        return path.endswith(".md") and before.endswith("`")
    is_whole = text.after(match.end())[:1] in ")#?> \r"
    return is_whole and before.count("`") % 2 == 0


def _in_plugin(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    path = _normalise_path(match[1])
    if path.startswith((".", "/")) and not re.match(r"\.\w", path):
        return None
    return text.reference(match.start(), ReferenceKind.PLUGIN_ROOT, f"{PLUGIN_ROOT}/{path}", path)


def _in_agent_folder(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    folder = _AGENT_FOLDER.search(text.before(match.start(), 70))
    if folder is None:
        return None
    path = _normalise_path(folder[2] + match[0])
    # With no file after it, the folder is named as a place to install to.
    if not split_at_skill(path)[2]:
        return None
    is_in_home = bool(folder[1])
    if is_in_home:
        return text.reference(match.start(), ReferenceKind.HOME_FOLDER, f"~/{path}", path)
    return text.reference(match.start(), ReferenceKind.PROJECT_FOLDER, path, path)


def _from_root(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    if not _PATH_START.search(text.before(match.start(), 3)):
        return None
    name, _, inside = _normalise_path(match[0]).removeprefix("skills/").partition("/")
    if not inside or name == "..":
        return None
    return text.reference(match.start(), ReferenceKind.SOURCE_ROOT, f"skills/{name}", name, inside)


def _named(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    plugin = _PLUGIN_NAME.search(text.before(match.start(), 70))
    if plugin is None:
        return None
    name = match[1].rstrip("-")
    line = text.before(match.start()) + text.after(match.end())
    slash, plugin_name = plugin.groups()
    is_firm = bool(slash) or "skill" in line.lower()
    return text.reference(
        match.start(), ReferenceKind.NAMED, f"{plugin_name}:{name}", name, plugin_name, is_firm=is_firm
    )


def _slash_command(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    if text.is_in_block(match.start()):
        return None  # there it is mostly a path or a route
    return text.reference(match.start(), ReferenceKind.CALLED, match[0], match[1])


def _called_a_skill(text: _ScannedText, match: re.Match[str]) -> Reference | None:
    marked = _MARKED_NAME.search(text.before(match.start(), 70))
    if marked is None:
        return None
    name = marked[1] or marked[2]
    return text.reference(match.start(), ReferenceKind.CALLED, name, name)


def _normalise_path(written: str) -> str:
    """Decode and normalise a path from the text, dropping a full stop that ends the sentence."""
    path = unquote(written)
    if not path.endswith("/.."):
        path = path.rstrip(".")
    return posixpath.normpath(path.replace("\0", ""))
