"""The pipeline stopped after the check, for a skill that is to be used and not installed."""

from dataclasses import replace

from skillpm.agents.placement import Placement
from skillpm.content.pinned import PinnedTree
from skillpm.doctor.diagnosis import diagnose, findings
from skillpm.doctor.missing_requirements import DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.doctor.upstream import Upstreams
from skillpm.installer.fetch import load_tree
from skillpm.model.names import TEAM, PinKey
from skillpm.model.requirement import Requirement
from skillpm.ops.pipeline import check_locked, preview
from skillpm.ops.select.skills import Choice
from skillpm.ops.select.targets import Targets, edit_targets
from skillpm.ops.session import ScopeSession, in_scope, offline_session
from skillpm.project.layers import State
from skillpm.project.request import Install, Mode, Request
from skillpm.sources import cache
from skillpm.util.errors import some

TemporaryInstall = dict[str, PinnedTree]
"""The skill that was asked for, and those that it declares."""


def try_chosen(session: ScopeSession, choice: Choice, targets: Targets, hash: str | None) -> TemporaryInstall:
    """Resolve and check the skill as if the project were empty."""
    state, name = session.state, choice.skill.name
    empty = State((replace(state.layers[0], manifest_data=None, lock_data=None),), None)
    allowed = [f"{skill}={hash}" for skill, hash in sorted(state.manifest.allow_hidden)]
    edits = edit_targets(empty, replace(targets, allow_hidden=[*allowed, *targets.allow_hidden]))
    edits.add(Requirement(name, choice.source, choice.select))
    alone = replace(in_scope(session, empty), diagnostics=session.diagnostics)
    plan = preview(alone, Request("use", {name: Install(choice.skill.path, hash=hash)}, Mode.ALL_OR_NOTHING, edits))
    trees = {name: replace(plan.trees[PinKey(name)], package=package) for name, package in plan.checked.items()}
    _diagnose(alone, plan.state, trees)
    return trees


def try_locked(session: ScopeSession, name: str, targets: Targets) -> TemporaryInstall:
    """Check the skill as the lock pins it, with its patch, whether or not it has a copy."""
    locked = session.state.lock.packages
    names = [name]
    for needer in names:
        names += [other for other, package in locked.items() if needer in package.required_by and other not in names]
    trees = {each: load_tree(session.store, locked[each], PinKey(each)) for each in names}
    if targets.allow_hidden:
        allowances = edit_targets(session.state.only(TEAM), targets)
        session = replace(session, state=session.state.edited(TEAM, allowances))
    packages = [locked[each] for each in names]
    session.diagnostics.warn(*session.run.policies.warnings)
    session.diagnostics.extend(
        check_locked(session, packages, {tree.key: tree for tree in trees.values()}, arrive=True)
    )
    _diagnose(session, session.state, trees)
    return trees


def _diagnose(session: ScopeSession, state: State, trees: TemporaryInstall) -> None:
    """Say what an install would say that these skills need, where they lie with no others beside them."""
    folder = cache.cache_folder() / cache.USED / "trial"
    subjects = [
        Subject(folder / name, tree.package, tree.package.skills[name], tree.content) for name, tree in trees.items()
    ]
    packages = {subject.name: subject.package for subject in subjects}
    artifacts = {subject.path: subject.artifact for subject in subjects}
    planned = {subject.path: subject.content for subject in subjects}
    with offline_session(session.run) as offline:
        upstreams = Upstreams(in_scope(offline, state).store, session.scope, session.store.snapshots)
        surroundings = Surroundings(
            session.scope, state.manifest, Placement(state), packages, artifacts, planned, upstreams
        )
        diagnosis = diagnose(surroundings, subjects)
    for found in findings(session.scope, [_without_install(missing) for missing in diagnosis.missing]):
        session.diagnostics.warn("; ".join(filter(None, [found.message, found.mend])))
    for text, names in diagnosis.compatibility.items():
        session.diagnostics.hint(f"compatibility of {some(names, 3)}: {text}")


def _without_install(lack: MissingRequirement) -> MissingRequirement:
    """Drop the advice to install another skill, which would not put it beside this one."""
    if lack.sibling or (lack.rule is DoctorRule.SKILL and not lack.cause):
        return lack._replace(cause="which is not beside it here", sibling=None, fix="")
    return lack
