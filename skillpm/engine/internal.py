"""Skills with `metadata.internal: true`, which are installed only when they are named."""

from collections.abc import Sequence

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.base import Snapshot
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Skill, path_word, says_internal
from skillpm.source import Selection, Source


def is_listed_as_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """Whether the skill is known to be internal without downloading it."""
    return snapshot.finder.is_internal(skill)


def is_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """Whether the skill is internal. A source with an index of its own does not say, so its skill is downloaded."""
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


def only_internal_error(notices: Sequence[str]) -> SkillpmError:
    message = "nothing was chosen, since an internal skill is installed only when it is named"
    return SkillpmError(message, notices[0], kind=ErrorKind.CHOICE, details=notices[1:20])
