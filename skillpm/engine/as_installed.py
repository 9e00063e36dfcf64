"""The check that `verify` makes, on pins as they are locked and copies as they lie. No source is read."""

from collections.abc import Iterable, Mapping

from skillpm.engine.actions import Action, Verb
from skillpm.engine.check import check
from skillpm.engine.load import load_in_place
from skillpm.engine.request import Mode, Request
from skillpm.engine.session import ScopeSession, start_job
from skillpm.engine.survey import Surveyed
from skillpm.engine.values import Held, Resolution, Resolved
from skillpm.outcome import Problem
from skillpm.scope.copies import Copy, CopyState, Disk
from skillpm.scope.pin import Pin


def action_on(copy: Copy) -> Action:
    return Action(copy, Verb.KEEP if copy.state is CopyState.OK else Verb.BLOCK)


def breaches(session: ScopeSession, pins: Mapping[str, Pin], disk: Disk, copies: Iterable[Copy]) -> dict[str, Problem]:
    """By key, what a policy has against each of these pins."""
    if not session.run.policies:
        return {}
    skills = {key: Resolved(key, pin) for key, pin in pins.items()}
    resolution = Resolution(skills, goals={}, needed_by={}, sets={}, problems=(), warnings=())
    survey = Surveyed([action_on(copy) for copy in copies], disk, tracked=(), focus=None)
    job = start_job(session, Request("verify", mode=Mode.LOCKED))
    verdicts = check(job, resolution, load_in_place(survey, skills))
    return {key: verdict.problem for key, verdict in verdicts.items() if isinstance(verdict, Held) and verdict.problem}
