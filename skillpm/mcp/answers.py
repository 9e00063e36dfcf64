"""The text of each tool's answer. Each is bounded, whatever the number and the size of the skills."""

import math
import posixpath
from collections.abc import Sequence
from itertools import islice

from skillpm.content.loaded import LoadedSkill
from skillpm.mcp.library import Library
from skillpm.mcp.served import ServedSkills
from skillpm.util.diagnostics import Diagnostic
from skillpm.util.errors import ErrorKind, SkillpmError, count, size, some

_RESULTS = 8
_SKILLS_A_PAGE = 50
_SEARCHED_CHARACTERS = 400
_LISTED_CHARACTERS = 160
_PAGE_BYTES = 20_000
"""About 5,000 tokens, the most that the specification advises for a skill's body."""
_OPENING_BYTES = 6_000
_LARGEST_FILE = 8_000_000
_MOST_HEADINGS = 100
_MOST_FILES = 50
_MOST_REASONS = 5
_NO_SKILLS = "No skill is served. The user can add one with `skillpm install SOURCE --only mcp`."


def search(served: ServedSkills, query: str) -> str:
    library = served.library()
    found = (skill for skill in library.search(query, len(library.skills)) if skill.is_listed)
    lines = [_row(skill, _SEARCHED_CHARACTERS) for skill in islice(found, _RESULTS)]
    if not library.skills:
        lines = [_NO_SKILLS]
    elif not lines:
        lines = ["No skill matches. Try other words, or list_skills."]
    return "\n".join([*lines, *_left_out(library)])


def listing(served: ServedSkills, page: int) -> str:
    library = served.library()
    skills = sorted((skill for skill in library.skills if skill.is_listed), key=lambda skill: skill.name)
    pages = max(1, math.ceil(len(skills) / _SKILLS_A_PAGE))
    _require_page(page, pages)
    start = (page - 1) * _SKILLS_A_PAGE
    rows = [_row(skill, _LISTED_CHARACTERS) for skill in skills[start : start + _SKILLS_A_PAGE]]
    heading = f"{count(len(skills), 'skill')}, page {page} of {pages}" if library.skills else _NO_SKILLS
    return "\n".join([heading, *rows, *_left_out(library)])


def instructions(served: ServedSkills, name: str) -> str:
    skill, folder = served.load(name)
    lines = [f"Skill: {skill.name}", f"Folder: {folder}"]
    others = skill.files[1:]
    if others:
        lines.append(f"Files there, for read_skill_file: {some(others, _MOST_FILES)}")
    if len(skill.body.encode(errors="replace")) <= _PAGE_BYTES:
        return "\n".join([*lines, "", skill.body])
    opening = _pages(skill.body, _OPENING_BYTES)[0]
    return "\n".join([*lines, "", opening, *_outline(skill)])


def part(served: ServedSkills, name: str, path: str, section: str, page: int) -> str:
    if bool(path) == bool(section):
        raise SkillpmError("give either path or section", kind=ErrorKind.USAGE)
    skill, folder = served.load(name)
    if section:
        text = skill.section(section)
    else:
        # A model that was told the folder may well give a file's whole path.
        text = _text_of(skill, path.replace("\\", "/").removeprefix(f"{folder.as_posix()}/"))
    pages = _pages(text, _PAGE_BYTES)
    _require_page(page, len(pages))
    if len(pages) == 1:
        return text
    return f"{pages[page - 1]}\n[page {page} of {len(pages)}]"


def refusal(error: Diagnostic) -> str:
    lines = [error.message, *error.details[:_MOST_REASONS]]
    if error.hint and error.exit_code == 1:
        lines.append(f"Tell the user, who can fix it: {error.hint}")
    elif error.hint:
        lines.append(error.hint)
    return "\n".join(lines)


def _row(skill: LoadedSkill, most: int) -> str:
    description = " ".join(skill.description.split())
    if len(description) > most:
        description = description[: most - 1] + "…"
    return f"- {skill.name}: {description}"


def _left_out(library: Library) -> list[str]:
    lines = [f"Not served: {reason}" for reason in library.refused[:_MOST_REASONS]]
    if len(library.refused) > _MOST_REASONS:
        lines.append(f"Not served: {len(library.refused) - _MOST_REASONS:,} more")
    return lines


def _outline(skill: LoadedSkill) -> list[str]:
    lines = [f"[This is the opening of about {skill.tokens.on_use:,} tokens. read_skill_file has all, as SKILL.md.]"]
    try:
        sections = skill.outline
    except SkillpmError as error:
        return [*lines, f"[{error.message}]"]
    if sections:
        lines.append("Sections, for read_skill_file:")
    for section in sections[:_MOST_HEADINGS]:
        lines.append(f"{'  ' * (section.level - 1)}- {section.title[:_LISTED_CHARACTERS]} ({section.tokens:,} tokens)")
    if len(sections) > _MOST_HEADINGS:
        lines.append(f"and {len(sections) - _MOST_HEADINGS:,} more")
    return lines


def _text_of(skill: LoadedSkill, path: str) -> str:
    hint = "it is in the folder that load_skill names"
    file = skill.content.files.get(posixpath.normpath(path))
    if file and file.size > _LARGEST_FILE:
        raise SkillpmError(f"{path} has {size(file.size)}, too much to read here", hint, kind=ErrorKind.LIMIT)
    data = skill.read(path)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    if b"\0" in data:
        raise SkillpmError(f"{path} is not text ({size(len(data))})", hint, kind=ErrorKind.INVALID)
    return data.decode("utf-8-sig", errors="replace")


def _pages(text: str, most_bytes: int) -> Sequence[str]:
    """Split text into pages. Each ends with a whole line, unless one line is longer than a page."""
    pages = []
    start = 0
    while start < len(text):
        page = text[start : start + most_bytes].encode(errors="replace")[:most_bytes].decode(errors="ignore")
        if start + len(page) < len(text) and "\n" in page:
            page = page[: page.rindex("\n") + 1]
        pages.append(page)
        start += len(page)
    return pages or [""]


def _require_page(page: int, pages: int) -> None:
    if not 1 <= page <= pages:
        raise SkillpmError(f"there is no page {page}; the last is {pages}", kind=ErrorKind.NOT_FOUND)
