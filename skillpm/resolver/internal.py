"""Skills with `metadata.internal: true`, which are installed only when they are named."""

from collections.abc import Sequence

from skillpm.content.discover import Skill, says_internal
from skillpm.model.names import SKILL_FILE
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection, Source
from skillpm.project.scope import Scope
from skillpm.sources.base import Snapshot
from skillpm.sources.commands import install_hint
from skillpm.util.errors import ErrorKind, SkillpmError


def is_listed_as_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """Return whether the skill is known to be internal without downloading it."""
    return snapshot.finder.is_internal(skill)


def is_internal(snapshot: Snapshot, skill: Skill) -> bool:
    """Return whether the skill is internal.

    A source with an index of its own does not say, so its skill is downloaded.
    """
    if snapshot.descriptions is None:
        return is_listed_as_internal(snapshot, skill)
    try:
        return says_internal(snapshot.content(skill.path).files[SKILL_FILE].head)
    except SkillpmError:
        return False  # installing it meets the same error, and reports it


def left_out_notice(scope: Scope, source: Source, select: Selection, skill: Skill) -> str:
    entry = Requirement(skill.name, source, select._replace(path=select.path and skill.path, skill=None))
    return f"{skill.name} is internal, and was left out; {install_hint(scope, entry)} installs it"


def only_internal_error(notices: Sequence[str]) -> SkillpmError:
    message = "nothing was chosen, since an internal skill is installed only when it is named"
    return SkillpmError(message, notices[0], kind=ErrorKind.CHOICE, details=notices[1:20])
