"""The flow stopped after the check, for a skill that is to be used and not installed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from skillpm.engine.check import check
from skillpm.engine.choose import Choice
from skillpm.engine.flow import assess
from skillpm.engine.request import Install, Keep, Mode, Request
from skillpm.engine.session import ScopeSession, in_scope, start_job
from skillpm.engine.targets import Targets, edit_targets
from skillpm.engine.values import Held, Loaded, Passed, Resolution, Resolved, Verdict
from skillpm.outcome import Problem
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


def try_chosen(session: ScopeSession, choice: Choice, targets: Targets, hash: str | None) -> Trial:
    """As an install into this scope if it had no skills, so that none of them is fetched or in the way."""
    state, name = session.state, choice.skill.name
    empty = replace(state, manifest_data=None, lock_data=None, receipts_data=None, personal_data=None)
    editor = edit_targets(empty, replace(targets, allow_hidden=[*_allowed(session), *targets.allow_hidden]))
    editor.put_skills([Requirement(name, choice.source, choice.select)])
    goals = {name: Install(choice.skill.path, hash=hash)}
    assessment = assess(in_scope(session, empty), Request("use", goals, Mode.ALL_OR_NOTHING, editor.finish()))
    return _trial(assessment.verdicts, assessment.contents, assessment.problems(), assessment.warnings())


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
    return _trial(verdicts, contents, problems, [])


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
