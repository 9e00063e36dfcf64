"""Short descriptions of what a plugin contains, and its capabilities."""

import posixpath
from collections.abc import Iterable

from skillpm.content import autorun
from skillpm.content.files import Content
from skillpm.content.plugin import components
from skillpm.content.plugin.formats import as_list, parse_document
from skillpm.content.references import ReferenceKind, references
from skillpm.util.errors import SkillpmError, count

_FOR_OTHER_AGENTS = {"rules/": "rules", ".app.json": "an .app.json"}
_HOOKS = "hooks/hooks.json"
_SERVERS = "mcp.json"
_VARIABLES = (b"${CLAUDE_PLUGIN_DATA}", b"${CLAUDE_PLUGIN_ROOT}", b"${user_config.")


def in_words(skills: int, whole: Content | None) -> str:
    """Return a summary such as `14 skills, 1 hook`. `whole` is None if only the plugin's skills are installed."""
    extras = besides_skills(whole) if whole else []
    if extras and not skills:
        return ", ".join(extras)
    return ", ".join([count(skills, "skill"), *extras])


def besides_skills(tree: Content) -> list[str]:
    """Return phrases such as `3 commands` and `1 hook`, for the plugin's parts that are not skills."""
    return [*components.counted(tree), *autorun.counted(_runners(tree))]


def _runners(tree: Content) -> list[autorun.Runner]:
    foreign = _in_other_formats(tree)
    return autorun.of_plugin(Content({path: file for path, file in tree.files.items() if path not in foreign}))


def for_other_agents(tree: Content) -> list[str]:
    """Describe the parts that Claude Code does not load, and that no skills folder can hold."""
    parts = [words for start, words in _FOR_OTHER_AGENTS.items() if any(path.startswith(start) for path in tree.files)]
    return [*parts, *_in_other_formats(tree).values()]


def _in_other_formats(tree: Content) -> dict[str, str]:
    """Return a description of each hooks or servers file that Claude Code ignores, by path."""
    files = {}
    if _HOOKS in tree.files and _has_cursors_events(tree.files[_HOOKS].read()):
        files[_HOOKS] = "hooks in Cursor's format"
    named = as_list(components.manifest_of(tree).get("mcpServers"))
    is_named = any(isinstance(path, str) and posixpath.normpath(path) == _SERVERS for path in named)
    if _SERVERS in tree.files and ".mcp.json" not in tree.files and not is_named:
        files[_SERVERS] = f"servers in {_SERVERS}"
    return files


def _has_cursors_events(data: bytes) -> bool:
    """Return whether a hooks file is in Cursor's format, which spells `SessionStart` as `sessionStart`."""
    try:
        events = parse_document(data, _HOOKS).get("hooks")
    except SkillpmError:
        return False
    return isinstance(events, dict) and bool(events) and all(event[:1].islower() for event in events)


def needs_a_whole_copy(tree: Content, skills: Iterable[Content]) -> bool:
    """Return whether the plugin has more than skills, or a skill that refers to files outside its own folder."""
    if _runners(tree) or any(components.files_of(tree, kind) for kind in components.KINDS):
        return True
    outward = (ReferenceKind.UPWARD, ReferenceKind.PLUGIN_ROOT)
    return any(reference.kind in outward for skill in skills for reference in references(skill))


def relies_on_its_manifest(tree: Content, skills: Iterable[Content]) -> bool:
    """Return whether plain skills would lose an inline command, an off switch or the plugin's variables."""
    manifest = components.manifest_of(tree)
    if components.inline_commands(manifest) or components.starts_disabled(manifest):
        return True
    texts = (file.read() for skill in skills for path, file in skill.files.items() if path.endswith(".md"))
    return any(variable in text for text in texts for variable in _VARIABLES)
