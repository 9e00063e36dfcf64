"""From verdicts to all that a run will do: the new lock, the actions on copies, and what is in the way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillpm.engine import actions as deciding
from skillpm.engine.actions import Action, Verb
from skillpm.engine.blocked import why_blocked
from skillpm.engine.request import Install, Update
from skillpm.engine.session import Job
from skillpm.engine.survey import Surveyed
from skillpm.engine.values import Held, Loaded, Passed, Resolution, Resolved, Verdict
from skillpm.errors import ErrorKind
from skillpm.outcome import Problem
from skillpm.scope.pin import Lock, Pin, SetPin
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name


class Assessment(NamedTuple):
    """What the stages up to `check` found. A preview stops here."""

    job: Job
    resolution: Resolution
    survey: Surveyed
    contents: Mapping[str, Loaded | Held]
    verdicts: Mapping[str, Verdict]

    def is_about(self, key: str) -> bool:
        """Return whether the command names this skill, or the whole scope. Any other is a bystander."""
        return self.survey.focus is None or skill_name(key) in self.survey.focus

    def moved(self) -> list[str]:
        """The skills whose pins would come, go or move, if every check passed."""
        locked = self.job.state.lock.skills
        going = locked.keys() - self.resolution.skills.keys()
        moving = [name for name, skill in self.resolution.resolved().items() if skill.pin != locked.get(name)]
        return sorted([*going, *moving])

    def problems(self) -> list[Problem]:
        """The first of each skill's."""
        of_verdicts = [verdict.problem for verdict in self.verdicts.values() if isinstance(verdict, Held)]
        first: dict[str, Problem] = {}
        for found in (*self.resolution.every_problem(), *filter(None, of_verdicts)):
            name = skill_name(found.skill or "")
            # Where a policy has stopped an earlier stage too, the check has the better advice.
            if name not in first or (found.kind is ErrorKind.POLICY and first[name].kind is ErrorKind.POLICY):
                first[name] = replace(found, skill=name, hint=self.job.scope.aimed(found.hint, "update"))
        return [first[name] for name in sorted(first)]

    def warnings(self) -> list[str]:
        of_skills = [text for skill in self.resolution.resolved().values() for text in skill.warnings]
        return [*self.job.run.policy_warnings, *self.resolution.warnings, *of_skills]


class Plan(NamedTuple):
    assessment: Assessment
    lock: Lock
    passed: Mapping[str, Passed]
    actions: Sequence[Action]
    problems: Sequence[Problem]

    @property
    def job(self) -> Job:
        return self.assessment.job

    def layers(self) -> Sequence["Plan"]:
        """As it concerns the files of each, the team's first."""
        if self.job.layers is None:
            return [self]
        from skillpm.engine.layers import shares

        return shares(self, *self.job.layers)

    def content(self, name: str) -> Content:
        """Of a skill that arrives, or the tree of a plugin."""
        loaded = self.assessment.contents[name]
        assert isinstance(loaded, Loaded)
        return loaded.content

    def copy_content(self, action: Action) -> Content:
        """Of a copy that is written."""
        pin = action.copy.pin
        if pin is None or pin.part is None:
            return self.content(action.key)
        from skillpm.scope.parts import content_for

        return content_for(pin, self.content(action.key))

    def resolved(self, name: str) -> Resolved:
        """Of a skill that passed."""
        skill = self.assessment.resolution.skills[name]
        assert isinstance(skill, Resolved)
        return skill

    def changed_copies(self) -> set[Path]:
        """Those that are written, and those of a skill that was asked for again."""
        changed = set()
        for action in self.actions:
            is_asked_for = isinstance(self.job.request.goal(action.name), Install)
            if action.writes or (is_asked_for and action.copy.pin):
                changed.add(action.copy.path)
        return changed

    def newly_pinned(self) -> list[str]:
        locked = self.job.state.lock.skills
        return [name for name, verdict in self.passed.items() if verdict.pin != locked.get(name)]


def make_plan(assessment: Assessment) -> Plan:
    job, resolution = assessment.job, assessment.resolution
    locked = job.state.lock.skills
    candidates = [
        action for action in assessment.survey.actions if not isinstance(resolution.skills.get(action.name), Held)
    ]
    held, crowded_out = _held_or_crowded_out(assessment, _held(assessment, deciding.blocked_names(candidates)))
    verdicts = assessment.verdicts.items()
    passed = {key: verdict for key, verdict in verdicts if isinstance(verdict, Passed) and skill_name(key) not in held}
    pins: dict[str, Pin] = {key: pin for key, pin in locked.items() if skill_name(key) in held}
    pins.update({name: verdict.pin for name, verdict in passed.items()})
    blocked = [why_blocked(job.scope, action.copy) for action in candidates if action.verb is Verb.BLOCK]
    actions = deciding.plan(candidates, held)
    problems = [*assessment.problems(), *blocked, *crowded_out]
    return Plan(assessment, Lock(pins, _sets(assessment, held)), passed, actions, problems)


def _sets(assessment: Assessment, held: set[str]) -> dict[str, SetPin]:
    """A new member that an update holds is not yet the set's, or the next sync would take it unasked."""
    resolution, locked = assessment.resolution, assessment.job.state.lock
    waiting = {name for name in held - locked.skills.keys() if isinstance(resolution.goals.get(name), Update)}
    sets = {}
    for name, pin in resolution.sets.items():
        old = locked.sets.get(name)
        newcomers = waiting.difference(old.skills) if old else set()
        sets[name] = pin._replace(skills=tuple(skill for skill in pin.skills if skill not in newcomers))
        if old and newcomers.intersection(pin.skills) and old.satisfies(pin) and sets[name].skills == old.skills:
            sets[name] = old
    return sets


def _held_or_crowded_out(assessment: Assessment, held: set[str]) -> tuple[set[str], list[Problem]]:
    """What is held keeps the folders of its old version, so whatever was to take one over waits too."""
    job = assessment.job
    new = {name: skill.pin for name, skill in assessment.resolution.resolved().items()}
    if not held or not any(pin.plugin for pin in (*new.values(), *job.state.lock.skills.values())):
        return held, []
    from skillpm.engine.plugins.clashes import crowded_out

    problems: list[Problem] = []
    while True:
        waiting = crowded_out(job, new, held)
        if not waiting:
            return held, problems
        problems += waiting.values()
        held = _held(assessment, set(), {*held, *waiting})


def _held(assessment: Assessment, blocked: set[str], already: Collection[str] = ()) -> set[str]:
    """The skills that stay as they were, each with all of its builds."""
    locked = assessment.job.state.lock.skills
    moving = {skill_name(key) for key in assessment.moved()}
    held = {skill_name(key) for key, verdict in assessment.verdicts.items() if isinstance(verdict, Held)}
    held.update(already)
    # A blocked skill keeps its pin, so that the lock goes on saying what its folders were made from.
    held.update(name for name in blocked & moving if name in locked and name in assessment.verdicts)
    needed = assessment.resolution.needed_by
    while True:
        stuck = held & moving
        # What an old version needs stays with it. A new version and what only it needs come together, or not at all.
        staying = {name for name in moving & locked.keys() if not stuck.isdisjoint(locked[name].needed_by)}
        needless = {name for name, needers in needed.items() if name not in locked and stuck.issuperset(needers)}
        lacking = {needer for name in held - locked.keys() for needer in needed.get(name, ())} & moving
        more = staying | needless | lacking
        if more <= held:
            return held
        held |= more
