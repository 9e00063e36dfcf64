"""Checks the links in SKILL.md and in the Markdown files that it leads to, and the paths that leave a skill."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from skillpm.content.files import Content, folders_of
from skillpm.content.frontmatter import Frontmatter
from skillpm.content.lint.rules import Finding, finding
from skillpm.content.markdown import links, may_have_links
from skillpm.content.needs import declared_needs
from skillpm.content.references import Reference, ReferenceKind, references, split_at_skill
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE
from skillpm.util.limits import MARKDOWN_BYTES
from skillpm.util.regex import regex

_SKILL_FOLDER = regex(r"^(\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/")
_NOT_BUNDLED = regex(r"^([A-Za-z][\w+.-]{0,30}:|[/~]|www\.|$)|[{<$]")


def check_links(head: Frontmatter, content: Content) -> Iterator[Finding]:
    existing = {".", *content.files, *folders_of(content.files)}
    mentioned = cache(lambda: _file_names_in(head.body))
    room = MARKDOWN_BYTES.value
    queue = [SKILL_FILE]
    seen = {SKILL_FILE}
    for path in queue:
        text = _markdown(head, content, path)
        if not may_have_links(text):
            continue
        size = content.files[path].size
        if size > room:
            message = MARKDOWN_BYTES.exceeded("was not checked for broken links: with it, the skill's Markdown").message
            yield finding("unchecked-links", path, 1, message)
            continue
        room -= size
        for line, link in links(text):
            target, places = _meanings(path, link)
            if not places:
                continue
            place = next((place for place in places if place in existing), None)
            if place is None:
                yield finding("missing-file", path, line, f"the link to {target} leads to no file in the skill")
            elif place not in seen and place in content.files and place.endswith(".md"):
                seen.add(place)
                queue.append(place)
                if path != SKILL_FILE and posixpath.basename(place) not in mentioned():
                    yield finding("deep-reference", path, line, f"{place} is reached only through another file")


def check_outside_paths(head: Frontmatter, content: Content) -> Iterator[Finding]:
    """Report paths that will not exist once the skill is installed.

    Links to other skills pass: install offers those.
    """
    found = references(content)
    name = head.text("name")
    skills = {name, *declared_needs(head).skills}
    for reference in found:
        if reference.kind is ReferenceKind.UPWARD and reference.text.endswith(f"/{SKILL_FILE}"):
            skills.add(reference.text.split("/")[1])
    for reference in found:
        cause = _why_absent(reference, name, skills - {".."}, content)
        if cause:
            yield finding("outside-path", reference.file, reference.line, f"{reference.text} {cause}")


def _why_absent(reference: Reference, name: str, skills: set[str], content: Content) -> str | None:
    if reference.kind is ReferenceKind.UPWARD and reference.is_firm:
        first, _, rest = reference.text.removeprefix("../").partition("/")
        is_a_bare_folder = not rest and "." not in first
        if first not in skills and not is_a_bare_folder:
            return "is not installed with the skill"
    if reference.kind is ReferenceKind.PLUGIN_ROOT and PLUGIN_MANIFEST not in content.files:
        return "exists only where the whole plugin is installed"
    if reference.kind in (ReferenceKind.PROJECT_FOLDER, ReferenceKind.HOME_FOLDER):
        _, skill, inside = split_at_skill(reference.targets[0])
        if skill == name and inside in content.files:
            return "exists for only some agents, and in one scope"
    return None


def _file_names_in(text: str) -> set[str]:
    return {posixpath.basename(word) for word in set(re.findall(r"[\w./-]+", text))}


def _markdown(head: Frontmatter, content: Content, path: str) -> str:
    if path == SKILL_FILE:
        # Empty lines stand for the frontmatter, so that line numbers are the file's.
        return "\n" * (head.body_line - 1) + head.body
    return content.files[path].read().decode("utf-8-sig", "replace")


def _meanings(path: str, link: str) -> tuple[str, list[str]]:
    """Return a link's target, and the paths in the skill that it may mean: none, if it is not to a bundled file."""
    target = unquote(re.split("[#?]", link, maxsplit=1)[0])
    start = "" if _SKILL_FOLDER.match(target) else posixpath.dirname(path)
    target = _SKILL_FOLDER.sub("", target)
    place = posixpath.normpath(posixpath.join(start, target))
    if _NOT_BUNDLED.search(target) or place.split("/")[0] == "..":
        return target, []
    # Agents are told to take paths from the skill's folder, so either start will do.
    return target, [place, posixpath.normpath(target)]
