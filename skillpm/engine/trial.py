"""The flow stopped after the check, for a skill that is to be used and not installed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpm.engine.check import check
from skillpm.engine.choose import Choice
from skillpm.engine.diagnosis import diagnose, findings
from skillpm.engine.flow import examine
from skillpm.engine.lacks import Lack, Layout, Rule, Subject
from skillpm.engine.request import Install, Keep, Mode, Request
from skillpm.engine.session import Job, ScopeSession, in_scope, start_job
from skillpm.engine.targets import Targets, edit_targets
from skillpm.engine.upstream import Upstreams, offline_session
from skillpm.engine.values import Held, Loaded, Passed, Resolution, Resolved, Verdict
from skillpm.errors import some
from skillpm.outcome import Problem
from skillpm.resolvers import cache
from skillpm.scope.pin import Pin
from skillpm.scope.requirement import Requirement
from skillpm.skill.content import Content


class Checked(NamedTuple):
    pin: Pin
    content: Content


class Trial(NamedTuple):
    skills: Mapping[str, Checked]
    """The one that was asked for, and those that it declares."""
    problems: list[Problem]
    warnings: list[str]
    hints: Sequence[str] = ()


def try_chosen(session: ScopeSession, choice: Choice, targets: Targets, hash: str | None) -> Trial:
    """As an install into this scope if it had no skills, so that none of them is fetched or in the way."""
    state, name = session.state, choice.skill.name
    empty = replace(state, manifest_data=None, lock_data=None, receipts_data=None, personal_data=None)
    editor = edit_targets(empty, replace(targets, allow_hidden=[*_allowed(session), *targets.allow_hidden]))
    editor.put_skills([Requirement(name, choice.source, choice.select)])
    goals = {name: Install(choice.skill.path, hash=hash)}
    assessment = examine(in_scope(session, empty), Request("use", goals, Mode.ALL_OR_NOTHING, editor.finish()))
    trial = _trial(assessment.verdicts, assessment.contents, assessment.problems(), assessment.warnings())
    return _with_lacks(assessment.job, assessment.resolution, trial)


def try_locked(session: ScopeSession, name: str, targets: Targets) -> Trial:
    """As the lock pins it, with its patch, whether or not it has a copy."""
    pins = session.state.lock.skills
    names = [name]
    for needer in names:
        names += [key for key, pin in pins.items() if needer in pin.needed_by and key not in names]
    goals = dict.fromkeys(names, Keep())
    manifest = edit_targets(session.state.team, targets).finish() if targets.allow_hidden else None
    job = start_job(session, Request("use", goals, manifest=manifest))
    resolution = Resolution({key: Resolved(key, pins[key]) for key in names}, goals, {}, {}, (), ())
    contents = {key: Loaded(job.store.installed(key, pins[key]), arrives=True) for key in names}
    verdicts = check(job, resolution, contents)
    problems = [verdict.problem for verdict in verdicts.values() if isinstance(verdict, Held) and verdict.problem]
    return _with_lacks(job, resolution, _trial(verdicts, contents, problems, job.run.policy_warnings))


def _with_lacks(job: Job, resolution: Resolution, trial: Trial) -> Trial:
    """What an install would say that these skills need, where they lie with no others beside them."""
    folder = cache.cache_folder() / cache.USED / "trial"
    subjects = [Subject(folder / name, skill.pin, skill.content) for name, skill in trial.skills.items()]
    pins = {subject.path: subject.pin for subject in subjects}
    planned = {subject.path: subject.content for subject in subjects}
    opened = {skill.pin: skill.snapshot for skill in resolution.resolved().values() if skill.snapshot}
    with offline_session(job.run) as session:
        layout = Layout(job.scope, job.manifest, job.placement, pins, planned, Upstreams(session, opened))
        diagnosis = diagnose(layout, subjects)
    lacks = [_without_install(lack) for lack in diagnosis.lacks if lack.rule is not Rule.BUILD]
    lines = ["; ".join(filter(None, [found.message, found.mend])) for found in findings(job.scope, lacks)]
    hints = [f"compatibility of {some(names, 3)}: {text}" for text, names in diagnosis.compatibility.items()]
    return trial._replace(warnings=[*trial.warnings, *lines], hints=hints)


def _without_install(lack: Lack) -> Lack:
    """Installing another skill would not put it beside this one."""
    if lack.sibling or (lack.rule is Rule.SKILL and not lack.cause):
        return lack._replace(cause="which is not beside it here", sibling=None, mend="")
    return lack


def _allowed(session: ScopeSession) -> list[str]:
    return [f"{name}={hash}" for name, hash in session.state.manifest.allow_hidden.items()]


def _trial(
    verdicts: Mapping[str, Verdict], contents: Mapping[str, Loaded | Held], problems: list[Problem], warnings: list[str]
) -> Trial:
    skills = {}
    for name, verdict in verdicts.items():
        loaded = contents.get(name)
        if isinstance(verdict, Passed) and isinstance(loaded, Loaded) and verdict.pin.build is None:
            skills[name] = Checked(verdict.pin, loaded.content)
            warnings = [*warnings, *verdict.warnings]
    return Trial(skills, problems, warnings)
