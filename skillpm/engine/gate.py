"""The one gate for whatever needs a yes: commands that would run, and capabilities that grow.

It judges the files of each copy that is about to be written, and never what the pin calls them.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from skillpm import fs
from skillpm.engine.abilities import HIDDEN_TEXT, capabilities_of
from skillpm.engine.actions import Action, blocked_names
from skillpm.engine.approvals import approvals, was_synced
from skillpm.engine.drift import is_true_claim
from skillpm.engine.plan import Assessment
from skillpm.engine.request import Goal, Install, Update
from skillpm.engine.run import Trigger
from skillpm.engine.running import Approval, Running, running_in_copies, running_in_copy
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Loaded, Passed, Question, Verdict, hold
from skillpm.engine.versions import update_text
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.resolvers.kinds import editable_path, is_editable, moves_unasked
from skillpm.scope.copies import CopyState
from skillpm.scope.parts import content_for
from skillpm.scope.pin import Pin
from skillpm.scope.scope import git_root
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name

MAY_RUN = frozenset({"hooks", "lsp", "mcp", "plugin", "shell"})
"""Files with none of these capabilities run nothing."""


class _News(NamedTuple):
    """What would run in a package's new copies that the user has not had before."""

    lines: Sequence[str] = ()
    needs_yes: bool = False
    approvals: Sequence[Approval] = ()
    """What to remember once the copies are written."""


def gate(assessment: Assessment, *, may_ask: bool) -> Assessment:
    """Hold each package that needs a yes and does not get one."""
    actions: dict[str, list[Action]] = {}
    for action in assessment.survey.actions:
        actions.setdefault(action.name, []).append(action)
    verdicts: dict[str, Verdict] = dict(assessment.verdicts)
    passed = {key: verdict for key, verdict in verdicts.items() if isinstance(verdict, Passed) and verdict.arrives}
    questions = {}
    for key, verdict in passed.items():
        news = _news(assessment, key, verdict, actions.get(skill_name(key), []))
        verdicts[key] = verdict._replace(runs=news.lines, approvals=news.approvals)
        question = _question(assessment, key, verdict, news)
        if question:
            questions[key] = question
    if may_ask:
        _ask(assessment, questions)
    for key, question in questions.items():
        if not (assessment.is_about(key) and assessment.job.trust.answer(question.key)):
            verdicts[key] = _waiting(assessment, key, question)
    return assessment._replace(verdicts=verdicts)


def _question(assessment: Assessment, key: str, passed: Passed, news: _News) -> Question | None:
    job, can = assessment.job, passed.can or ()
    goal = assessment.resolution.goals.get(key)
    gains = _unseen(job, key, passed.pin, can) if job.run.automatic else _gains(assessment, key, goal, passed.pin, can)
    if gains:
        text = f"{key} would gain {some(sorted(gains), 20)}"
    elif not news.needs_yes:
        return None
    elif skill_name(key) in job.state.written or _moves_while_disabled(job, key, passed.pin):
        text = f"{key} would change what it runs"
    else:
        text = f"{key} has hooks or servers that start by themselves"
    return Question(f"{key} {passed.pin.result}", text, news.lines)


def _news(assessment: Assessment, key: str, passed: Passed, actions: Sequence[Action]) -> _News:
    """Compare what each new copy runs with what is installed, and with each yes that the user gave before."""
    if MAY_RUN.isdisjoint(passed.can or ()):
        return _News()
    job = assessment.job
    copies = _new_copies(assessment, key, passed.pin, actions)
    present = [action.copy for action in actions if action.copy.found and action.copy.receipt]
    installed = [running_in_copy(assessment.survey.disk.content(copy.path) or Content({})) for copy in present]
    seen = [*(running.approval for running in installed), *approvals(job.scope)]
    given = [running.approval for running in copies.values()]
    unseen = {label: running for label, running in copies.items() if not running.is_covered_by(seen)}
    if not unseen:
        return _News(approvals=given)

    lines = _described(unseen, installed)
    locked = _in_locked_version(job, key)
    if _is_projects_own(job, passed.pin) or (_is_own_edit(job, key, passed.pin) and _all_covered(locked, seen)):
        return _News(lines, approvals=given)
    as_locked = [running.approval for running in locked]
    may_start = [*seen, *as_locked] if _is_first_sync(job) else seen
    starts_unasked = not _all_covered([running.self_starting for running in unseen.values()], may_start)
    if present:
        is_a_change = any(copy.state is not CopyState.OK for copy in present)
    else:
        is_a_change = skill_name(key) in job.state.lock.skills and not _all_covered(unseen.values(), as_locked)
    return _News(lines, starts_unasked or is_a_change, given)


def _all_covered(runs: Iterable[Running], given: Sequence[Approval]) -> bool:
    return all(running.is_covered_by(given) for running in runs)


def _described(unseen: Mapping[str, Running], installed: Sequence[Running]) -> list[str]:
    """Describe what is new in each copy. A whole plugin speaks for what its skills run on use."""
    lines = []
    for label, running in unseen.items():
        shown = running.self_starting if label and "" in unseen else running
        before = max((old.approval for old in installed), key=lambda old: len(old & shown.approval), default=())
        lines += [label + line for line in shown.changes_since(before)]
    return lines


def _new_copies(assessment: Assessment, key: str, pin: Pin, actions: Sequence[Action]) -> dict[str, Running]:
    """Read the copies that are written, and those of another installer's that are taken over as they lie."""
    job, loaded = assessment.job, assessment.contents[key]
    assert isinstance(loaded, Loaded)
    if _moves_while_disabled(job, key, pin):
        return _in_all_copies(job, key, pin, loaded.content)
    new = [action.copy for action in actions if action.key == key and (action.writes or not action.copy.receipt)]
    return running_in_copies([copy.pin for copy in new if copy.pin], loaded.content)


def _in_locked_version(job: Job, key: str) -> list[Running]:
    """Return what the lock's version runs. One that cannot be had counts as one in which nothing does."""
    locked = job.state.lock.skills
    key = key if key in locked else skill_name(key)
    tree = job.store.locked(key) if key in locked else None
    return [] if tree is None else list(_in_all_copies(job, key, locked[key], tree).values())


def _in_all_copies(job: Job, key: str, pin: Pin, tree: Content) -> dict[str, Running]:
    pins = job.state.placement.places({key: pin}).values() if pin.plugin else [pin]
    return running_in_copies(pins, tree)


def _moves_while_disabled(job: Job, key: str, pin: Pin) -> bool:
    """Return whether the lock gets a new version, for teammates and for `enable`, of which no copy is written now."""
    return job.is_disabled(key, pin) and job.state.lock.skills.get(key) not in (None, pin)


def _is_first_sync(job: Job) -> bool:
    """Return whether this is a fresh clone in CI or a container, where nobody can be asked."""
    run, goals = job.run, job.request.goals
    is_a_sync = goals is None or all(isinstance(goals.get(name), Update) for name in job.state.names)
    return is_a_sync and not (run.ui.interactive or run.automatic or run.root_was_synced or was_synced(job.scope))


def _is_projects_own(job: Job, pin: Pin) -> bool:
    """Return whether the source is a folder of the project, which is trusted as its code is."""
    folder, base = editable_path(pin.source, job.scope.base), job.scope.base
    if folder is None or job.run.trigger is Trigger.HOOK:
        return False
    return folder.is_dir() and fs.is_inside(folder, base) and git_root(folder) == git_root(base)


def _is_own_edit(job: Job, key: str, pin: Pin) -> bool:
    """Return whether this command only records the user's edits to the locked version."""
    old = job.state.lock.skills.get(key)
    is_recording = key in job.request.patches and key not in job.request.pins.skills
    return is_recording and old is not None and old.upstream == pin.upstream


def _ask(assessment: Assessment, questions: Mapping[str, Question]) -> None:
    """Ask about each update by itself, and once about all the rest. Nobody is asked about a bystander."""
    job = assessment.job
    blocked = blocked_names(assessment.survey.actions)
    groups: dict[str, list[str]] = {}
    for key, question in questions.items():
        if assessment.is_about(key) and skill_name(key) not in blocked and job.trust.answer(question.key) is None:
            is_update = isinstance(assessment.resolution.goals.get(key), Update)
            groups.setdefault(skill_name(key) if is_update else "", []).append(key)
    for keys in groups.values():
        details = [f"{key} {line}" for key in keys for line in questions[key].details]
        text = "; ".join(questions[key].text for key in keys)
        if len(keys) > 1:
            details = [line for key in keys for line in (questions[key].text, *_indented(questions[key].details))]
            text = f"{some(keys)} need your approval"
        answer = job.run.ui.confirm_change(f"{text}. Allow that?", details, partial(_diff, assessment, keys))
        for key in keys:
            job.trust.record(questions[key].key, answer)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _diff(assessment: Assessment, keys: Sequence[str]) -> str:
    """Show what would change. After a pull the lock has moved already, so the installed copy is the old side."""
    from skillpm.skill.patch import make_patch

    moved = set(assessment.moved())
    text = update_text(assessment, [key for key in keys if key in moved])
    shown = set()
    for action in assessment.survey.actions:
        pin, loaded = action.copy.pin, assessment.contents.get(action.key)
        if action.key in moved or action.key not in keys or not action.writes:
            continue
        if pin and isinstance(loaded, Loaded) and pin.result not in shown:
            shown.add(pin.result)
            before = assessment.survey.disk.content(action.copy.path) or Content({})
            text += make_patch(before, content_for(pin, loaded.content), readable=f"{action.copy.path.name}/")
    return text


def _waiting(assessment: Assessment, key: str, question: Question) -> Held:
    job, goal = assessment.job, assessment.resolution.goals.get(key)
    if job.run.automatic or not assessment.is_about(key):
        hint = f"look at the change, then run {job.scope.command('sync')}"
    elif isinstance(goal, Update) and key in assessment.moved():
        hint = f"read the change with {job.scope.command('diff', skill_name(key))}, then run this again with --yes"
    elif key not in job.state.lock.skills and isinstance(goal, Install):
        hint = "to allow that, run this again with --yes"
    else:
        hint = "run this again on a terminal, which offers the diff before it asks; or with --yes"
    message = f"{question.text}, which needs your approval"
    return hold(key, SkillpmError(message, hint, kind=ErrorKind.CAPABILITY, details=question.details))


def _unseen(job: Job, name: str, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """A run that nobody started takes only what this user has had installed before."""
    unseen = job.trust.unseen(name, pin.source, can)
    for hash in job.state.written.get(skill_name(name), ()) if unseen else ():
        copy = job.store.on_disk(name, hash)
        if copy:
            unseen -= set(capabilities(copy))
    return unseen


def _gains(assessment: Assessment, name: str, goal: Goal | None, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """What the skill can do that nobody has agreed to."""
    job, loaded = assessment.job, assessment.contents.get(name)
    abilities = set(can) - {HIDDEN_TEXT}  # which has an allowance of its own
    locked = job.state.lock.skills
    old = locked.get(name) or locked.get(skill_name(name))
    if not abilities or _is_the_users_doing(job, name, goal, pin, old):
        return set()
    if old is None:
        comes_unasked = pin.set in job.state.lock.sets or pin.needed_by or pin.build
        is_update = isinstance(goal, Update) or (moves_unasked(pin.source) and not isinstance(goal, Install))
        return abilities if is_update and comes_unasked else set()
    if old == pin and isinstance(loaded, Loaded) and is_true_claim(name, old, loaded.content, can):
        return set()
    had = old.can
    if old != pin:
        # The installed copy is a better witness than the lock, which may have been edited to claim more.
        copy = job.store.locked(name) if old.plugin else job.store.on_disk(name, old.result)
        if copy:
            had = capabilities_of(name, old, copy.with_modes(old.executable))
    return set() if had is None else abilities - set(had)


def _is_the_users_doing(job: Job, name: str, goal: Goal | None, pin: Pin, old: Pin | None) -> bool:
    """Whether the user wrote these bytes, or asked for exactly them."""
    if isinstance(goal, Install) and goal.hash:
        return True
    if old is None or old == pin or name in job.request.pins.skills:
        return False
    if name in job.request.patches:
        return old.upstream == pin.upstream
    if isinstance(goal, Install) and goal.path and old.asked_source != pin.asked_source:
        return True  # another skill, which was asked for by name
    return is_editable(pin.source) and not job.manifest.inherits(pin.set) and not isinstance(goal, Update)
