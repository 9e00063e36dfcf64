"""`outdated`: what `update` would move, and what lies beyond its reach."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from skillpm.installer.plan import Plan
from skillpm.model.names import TEAM
from skillpm.model.package import Lock, Package
from skillpm.model.report import Change
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection
from skillpm.ops.common.review import Reviewed, review_update, warnings_for
from skillpm.ops.pipeline import preview
from skillpm.ops.report.summary import describe_change
from skillpm.ops.run import Run
from skillpm.ops.select.updates import beyond_ranges, is_named, latest_hints, named_moves, preview_request
from skillpm.ops.session import ScopeSession, open_scope
from skillpm.project.layers import State
from skillpm.project.request import Request, Trigger
from skillpm.resolver.inputs import Inputs, Pinned, Wanted
from skillpm.resolver.pinning import pin_wanted
from skillpm.resolver.provenance import yanked_pins
from skillpm.sources.commands import install_hint
from skillpm.sources.kinds import is_fixed
from skillpm.util.diagnostics import Diagnostic, Outcome
from skillpm.util.errors import ErrorKind
from skillpm.util.frozen import frozen


@frozen
class Outdated(Outcome):
    skills: list[Change]
    newer: dict[str, str]
    """By skill or set, the newest tag that lies outside its range."""
    pinned: dict[str, str]
    """By skill, the commit or tag that the manifest holds it at, where upstream has other files now."""
    yanked: list[str]
    """The skills whose pinned versions their catalogues have withdrawn. Each has a problem that says why."""

    def exit_code(self, *, strict: bool = False) -> int:
        return max(bool(self.skills), super().exit_code(strict=strict))


@frozen
class OutdatedInFull(Outdated):
    reviewed: list[Reviewed]


def outdated(run: Run, names: Sequence[str] = ()) -> Outdated:
    with open_scope(replace(run, dry_run=True, refreshes_policies=True)) as session:
        return _outdated(session, preview(session, preview_request(session, names)))


def outdated_in_full(run: Run, names: Sequence[str] = (), member: str | None = None) -> OutdatedInFull:
    """Add all that a reviewer needs. It is for the team to read, so personal skills stay out."""
    with open_scope(replace(run, dry_run=True, refreshes_policies=True), TEAM) as session:
        plan = preview(session, preview_request(session, names))
        rows = review_update(session, plan, member)
        found = _outdated(session, plan)
    found.diagnostics.warn(*warnings_for(rows))
    return OutdatedInFull(**vars(found), reviewed=rows)


def _outdated(session: ScopeSession, plan: Plan) -> Outdated:
    diagnostics, scope = session.diagnostics, session.scope
    errors = {error.package: error for error in diagnostics.errors}
    changes = [_change(plan, name, errors.get(name)) for name in named_moves(plan)]
    asked_for = [each for name, each in plan.resolution.packages.items() if name not in errors and not each.required_by]
    sets = [each.set for each in asked_for if each.set and plan.request.goal(each.set)]
    newer = beyond_ranges(session, {*sets, *(each.name for each in asked_for)})
    diagnostics.hint(*latest_hints(session.state, newer))
    pinned = _beyond_fixed_refs(session, asked_for)
    locked = [package for name, package in plan.locked.items() if is_named(plan, name)]
    of_yanks = yanked_pins(session.state, session.store, locked, troubled=errors)
    diagnostics.extend(of_yanks)
    if any(change.action not in ("held", "failed") for change in changes):
        diagnostics.hint(f"{scope.command('diff')} shows the changes; {scope.command('update')} installs them")
    yanked = [str(error.package) for error in of_yanks if error.code is ErrorKind.GONE]
    return Outdated(changes, newer, pinned, yanked, diagnostics=diagnostics)


def _change(plan: Plan, name: str, error: Diagnostic | None) -> Change:
    new = plan.resolution.packages.get(name)
    if new:
        loaded = [key for key in new.pins if key in plan.trees]
        new = new.with_pins({key: replace(new.pins[key], can=plan.trees[key].can) for key in loaded})
    return describe_change(plan, name, new, error)


def _beyond_fixed_refs(session: ScopeSession, packages: Iterable[Package]) -> dict[str, str]:
    """Ask the source of each package that is held at a commit or a tag what it has with no ref."""
    state, diagnostics = session.state, session.diagnostics
    fixed = {each.name: each for each in packages if _is_fixed(each) and not state.manifest.inherits(each.set)}
    wanted = [Wanted(_without_ref(package), moves=True, path=package.pin.path) for package in fixed.values()]
    inputs = Inputs(
        state.layers[0],
        Request("outdated"),
        Lock(),
        session.store,
        session.placement.is_disabled,
        Trigger.PERSON,
        dry_run=True,
    )
    pinned = {}
    for name, newest in sorted(pin_wanted(inputs, wanted).items()):
        ref = fixed[name].requirement.select.ref
        if isinstance(newest, Pinned) and newest.package.pin.hash != fixed[name].pin.hash:
            pinned[name] = str(ref)
            diagnostics.hint(_how_to_unpin(state, fixed[name], newest.package.pin.path))
        elif newest.error and newest.error.code is ErrorKind.NOT_FOUND:
            diagnostics.warn(f"{name} is pinned to {ref}, and upstream no longer has it")
        elif newest.error:
            diagnostics.add(replace(newest.error, message=f"could not check: {newest.error.message}"))
    return pinned


def _is_fixed(package: Package) -> bool:
    """Return whether what the manifest asks for is a commit or a tag. For a plugin, that is its marketplace's ref."""
    asked = package.requirement
    return is_fixed(replace(package.pin, source=asked.source, select=asked.select))


def _without_ref(package: Package) -> Requirement:
    asked = package.requirement
    path = asked.select.path if package.marketplace else None
    return asked._replace(select=Selection(skill=asked.select.skill, path=path))


def _how_to_unpin(state: State, package: Package, path: str) -> str:
    name = package.name
    scope = state.layer_of(name).scope
    if package.set:
        return f"to unpin the set {package.set}, take the ref out of its entry, and run {scope.command('sync')}"
    entry = _without_ref(package)._replace(exclude=(), skills_only=False)
    if not package.marketplace and state.manifest.packages[name].select.path is not None:
        entry = entry._replace(select=entry.select._replace(path=path))
    return f"{install_hint(scope, entry)} unpins {name}, and takes what upstream has now"
