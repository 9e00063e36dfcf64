"""`diff`: the text that `update` would change, or that you have edited."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillpm import fs
from skillpm.engine.flow import assess
from skillpm.engine.run import Run
from skillpm.engine.session import in_scope, open_session
from skillpm.engine.updating import is_named, preview_request
from skillpm.engine.values import Loaded, Versions
from skillpm.engine.versions import around_conflicts, around_edits, around_update
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, problem
from skillpm.scope.copies import differences
from skillpm.scope.receipts import receipt_for
from skillpm.skill.patch import make_patch


@dataclass(frozen=True)
class Difference:
    name: str
    folder: str | None
    files: list[str]
    text: str


@dataclass(frozen=True)
class Differences(Outcome):
    skills: list[Difference]


def diff(run: Run, names: Sequence[str] = ()) -> Differences:
    with open_session(replace(run, dry_run=True)) as opened:
        session = in_scope(opened)
        assessment = assess(session, preview_request(session, names))
        pairs = list(around_update(assessment, [name for name in assessment.moved() if is_named(assessment, name)]))
        pairs += around_conflicts(assessment)
        result = Differences(list(map(_difference, pairs)), warnings=assessment.warnings())
    result.warnings.extend(pair.warning for pair in pairs if pair.warning)
    unresolved = assessment.resolution.every_problem()
    for found in assessment.problems():
        # Reading a change is how a person settles what the gate holds, so a verdict does not fail the reading.
        is_verdict = found not in unresolved and isinstance(assessment.contents.get(found.skill or ""), Loaded)
        if not is_verdict:
            result.problems.append(found)
        elif found.kind is not ErrorKind.CAPABILITY:
            result.warnings.append(found.message)
    return result


def diff_local(run: Run, names: Sequence[str] = ()) -> Differences:
    result = Differences([])
    with open_session(run) as opened:
        session = in_scope(opened)
        session.state.require_manifest()
        session.state.require_names(names)
        for name, pin in session.state.lock.skills.items():
            if pin.build or (names and name not in names and pin.set not in names):
                continue
            try:
                result.skills.extend(map(_difference, around_edits(session, name)))
            except (SkillpmError, OSError) as error:
                result.problems.append(problem(error, name))
    return result


def _difference(pair: Versions) -> Difference:
    folder = fs.pretty(pair.folder) if pair.folder else None
    files = differences(receipt_for(pair.after), receipt_for(pair.before))
    # A plugin's paths are those of its tree, whichever copy was edited.
    prefix = folder if folder and not pair.is_plugin else pair.name
    return Difference(pair.name, folder, files, make_patch(pair.before, pair.after, readable=f"{prefix}/"))
