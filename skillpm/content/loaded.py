"""A skill as a host reads it, a level at a time: metadata, then the body or a section, then bundled files."""

import os
import posixpath
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from skillpm.content.capabilities import capabilities, tool_list
from skillpm.content.files import Content, File, from_stream, is_executable, read_span, walk
from skillpm.content.frontmatter import Frontmatter, parse_frontmatter, typed
from skillpm.content.markdown import headings
from skillpm.content.tokens import Tokens, estimate_tokens, token_cost
from skillpm.model.names import SKILL_FILE, install_name, tool_name
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.frozen import frozen, frozen_no_eq
from skillpm.util.limits import MARKDOWN_BYTES

_LEVELS = range(1, 7)


@frozen
class Section:
    title: str
    level: int
    line: int
    tokens: int


@frozen_no_eq
class LoadedSkill:
    name: str
    origin: Path | Content
    """Its folder, or its files if it is not on disk. Only SKILL.md is read until more is asked for."""

    @cached_property
    def content(self) -> Content:
        if isinstance(self.origin, Content):
            return self.origin
        files = {}
        for path, _ in walk(self.origin):
            file = _file_inside(self.origin, path)
            if file:
                files[path] = file
        return Content(files)

    @cached_property
    def _head(self) -> Frontmatter:
        return parse_frontmatter(self.read(SKILL_FILE))

    @property
    def description(self) -> str:
        return self._head.text("description")

    @property
    def tool_name(self) -> str:
        """Return the name as a tool's: `pod-logs` becomes `pod_logs`."""
        return tool_name(self.name)

    @property
    def fields(self) -> Mapping[str, Any]:
        """Return the frontmatter, with every scalar as a string."""
        return self._head.fields

    @property
    def is_listed(self) -> bool:
        """Return whether a model is to be told of it. With `disable-model-invocation`, only a person asks for it."""
        return str(self.fields.get("disable-model-invocation")).lower() != "true"

    @property
    def tools(self) -> list[str]:
        """Return the names in `tools` and `x-agent-tools` as they are declared, including `inherit` and `all`."""
        return list(dict.fromkeys(tool_list([self.fields.get("tools"), self.fields.get("x-agent-tools")])))

    @property
    def allowed_tools(self) -> list[str]:
        """Return the tools that the skill asks to use with no prompt."""
        return tool_list(self.fields.get("allowed-tools"))

    @property
    def parameters(self) -> dict[str, Any] | None:
        """Return the JSON Schema in `x-agent-parameters`."""
        schema = typed(self.fields.get("x-agent-parameters"))
        return schema if isinstance(schema, dict) else None

    @cached_property
    def can(self) -> tuple[str, ...]:
        return capabilities(self.content)

    @property
    def tokens(self) -> Tokens:
        return token_cost(self.name, self._head)

    @property
    def body(self) -> str:
        return self._head.body

    @property
    def outline(self) -> list[Section]:
        return [section for section, _ in self._sections]

    @property
    def files(self) -> list[str]:
        return sorted(self.content.files, key=lambda path: (path != SKILL_FILE, path))

    def section(self, title: str) -> str:
        """Return a heading and all below it, ignoring case and punctuation. Sections with one title are joined."""
        wanted = _title_key(title)
        texts = [text for section, text in self._sections if _title_key(section.title) == wanted]
        if texts:
            return "".join(texts)
        titles = [section.title for section in self.outline]
        message = f"{self.name} has no section called {title}{suggest(title, titles)}"
        raise SkillpmError(message, f"it has {some(titles, 12) or 'no headings'}", kind=ErrorKind.NOT_FOUND)

    def read(self, path: str) -> bytes:
        return self._file(path).read()

    def copy(self, path: str, destination: str | os.PathLike[str]) -> Path:
        """Copy a bundled file to a new file, or into a folder. Nothing is overwritten."""
        file = self._file(path)
        target = Path(destination)
        if target.is_dir():
            target /= posixpath.basename(path)
        mode = 0o777 if file.executable else 0o666
        with open(target, "xb", opener=partial(os.open, mode=mode)) as output:
            output.writelines(file.chunks())
        return target

    def _file(self, path: str) -> File:
        inner = posixpath.normpath(path.replace("\\", "/"))
        origin = self.origin
        file = origin.files.get(inner) if isinstance(origin, Content) else _file_inside(origin, inner)
        if file:
            return file
        message = f"{self.name} has no file {path} inside it{suggest(path, self.files)}"
        raise SkillpmError(message, "a path or a link that leaves the skill is not followed", kind=ErrorKind.NOT_FOUND)

    @cached_property
    def _sections(self) -> list[tuple[Section, str]]:

        data = self.body.encode()
        if len(data) > MARKDOWN_BYTES.value:
            raise MARKDOWN_BYTES.exceeded(f"the body of {self.name}, to be read by sections,")
        # The parser ends a line at a lone CR too.
        lines = data.splitlines(keepends=True)
        # Going backwards, this is where a section of each level would end.
        ends = dict.fromkeys(_LEVELS, len(lines))
        sections = []
        for heading in reversed(headings(self.body)):
            start = heading.line - 1
            text = b"".join(lines[start : ends[heading.level]]).decode()
            for level in _LEVELS:
                if level >= heading.level:
                    ends[level] = start
            section = Section(heading.title, heading.level, self._head.body_line + start, estimate_tokens(text))
            sections.append((section, text))
        return sections[::-1]


def _title_key(title: str) -> str:
    return install_name(title) or title


def _file_inside(folder: Path, path: str) -> File | None:
    """Return the regular file that a path leads to, unless that is outside the folder."""
    if "\0" in path:
        return None
    place = fs.real(folder / path)
    if not fs.is_inside(place, fs.real(folder)) or not os.path.isfile(place):
        return None
    return from_stream(partial(read_span, place), executable=is_executable(place.stat().st_mode))
