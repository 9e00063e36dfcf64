"""Skills with `metadata.internal: true`, which are installed only when they are named."""

from skillpm.errors import SkillpmError
from skillpm.resolvers.base import Snapshot
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Skill, path_word, says_internal
from skillpm.source import Selection, Source


def is_listed_as_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """As far as finding the skill has told."""
    return snapshot.finder.is_internal(skill)


def is_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """A source's own index does not say, so there this downloads the skill."""
    if snapshot.descriptions is None:
        return is_listed_as_internal(snapshot, skill)
    try:
        return says_internal(snapshot.content(skill.path).files[SKILL_FILE].head)
    except SkillpmError:
        return False  # installing it meets the same error, and reports it


def left_out_notice(scope: Scope, source: Source, select: Selection, skill: Skill) -> str:
    # Few installs need this module.
    from skillpm.engine.upstream import source_as_typed

    words = [source_as_typed(scope, source), "-s", path_word(skill) if select.path else skill.name]
    if select.version:
        words += ["--version", select.version]
    elif select.ref:
        words += ["--ref", select.ref]
    return f"{skill.name} is internal, and was left out; {scope.command('install', *words)} installs it"
