"""What a plugin holds, in a few words, and what that lets it do."""

from collections.abc import Iterable

from skillpm.skill.capabilities import capabilities, of_prompt_file
from skillpm.skill.content import PLUGIN_MANIFEST, Content
from skillpm.skill.plugin import components, runners
from skillpm.skill.references import Kind, references

_FOR_OTHER_AGENTS = {"rules/": "rules", ".app.json": "an .app.json"}


def besides_skills(tree: Content) -> list[str]:
    """Such as `3 commands` and `1 hook`."""
    return [*components.counted(tree), *runners.counted(runners.of_plugin(tree))]


def for_other_agents(tree: Content) -> list[str]:
    """Parts that Claude Code does not load, and that no skills folder can hold."""
    return [words for start, words in _FOR_OTHER_AGENTS.items() if any(path.startswith(start) for path in tree.files)]


def needs_a_whole_copy(tree: Content, skills: Iterable[Content]) -> bool:
    """False where it has nothing but skills that stay inside their folders."""
    if besides_skills(tree):
        return True
    outward = (Kind.UPWARD, Kind.PLUGIN_ROOT)
    return any(reference.kind in outward for skill in skills for reference in references(skill))


def plugin_capabilities(copies: Iterable[Content]) -> tuple[str, ...]:
    """Those of a skill, and those of the parts that only a plugin has."""
    found: set[str] = set()
    for copy in copies:
        found.update(capabilities(copy))
        if any(path.lower() == PLUGIN_MANIFEST for path in copy.files):
            found.update(runner.kind.capability for runner in runners.runners(copy))
            for path in components.files_of(copy, components.COMMANDS):
                found.update(of_prompt_file(copy.files[path].read()))
    return tuple(sorted(found))
