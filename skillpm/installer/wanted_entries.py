"""Works out which entries a scope should have: from a plan, or from the copies on disk after a replay."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.agents.team.files import team_entries
from skillpm.content.files import Content
from skillpm.content.plugin.cut import artifact_content
from skillpm.installer.actions import Verb
from skillpm.installer.copies import CopyState
from skillpm.installer.entries import Owner, WantedEntries
from skillpm.installer.plan import Plan
from skillpm.installer.scan import open_disk
from skillpm.installer.writes import lock_changes
from skillpm.model.entry import TEAM_SETUP, Entry
from skillpm.model.names import TEAM, PinKey
from skillpm.model.package import Package
from skillpm.project.layers import State
from skillpm.project.request import Trigger
from skillpm.sources.store import ContentStore

_Roots = Mapping[Path, tuple[Package, Content]]


def wanted_by_plan(before: State, plan: Plan, store: ContentStore, trigger: Trigger, *, force: bool) -> WantedEntries:
    request, state = plan.request, plan.state
    changes_team = bool(state.layers[0].edits) or lock_changes(plan, state.layers[0])
    may_commit = changes_team and trigger is Trigger.PERSON and request.layer == TEAM

    places = _root_places(plan.placement, plan.packages)
    roots = {}
    for action in (action for action in plan.actions if action.copy.path in places):
        path, artifact = action.copy.path, action.copy.artifact
        if action.verb is Verb.KEEP:
            roots[path] = (places[path], plan.scan.disk.content(path) or Content({}))
        elif action.writes and artifact and artifact.key in plan.arriving:
            roots[path] = (places[path], plan.files_for(action))
    frozen = {*plan.held, *(package.name for path, package in places.items() if path not in roots)}

    wanted = _wanted(before, state, plan.packages, roots, frozen, may_commit, sets_up_team=request.sets_up_team)
    former = _of_plugins(before, dict(_unsynced_roots(before, plan, store))) if may_commit else []

    def owner(name: str) -> Owner:
        is_named = bool(request.sets_up_team) if name == TEAM_SETUP else plan.is_about(name)
        return wanted.owner(name)._replace(is_forced=force and is_named)

    return wanted._replace(former=[*wanted.former, *former], owner=owner)


def wanted_by_copies(
    before: State, after: State, is_allowed: Callable[[str, Content], bool], *, may_commit: bool
) -> WantedEntries:
    """Return the entries of each whole copy that is allowed and is as skillpm wrote it. Freeze the others'."""
    placement, disk = Placement(after), open_disk(after)
    places = _root_places(placement, after.lock.packages)
    roots = {}
    for copy in disk.survey(placement.wanted(places.values())):
        if copy.path in places and copy.state in (CopyState.OK, CopyState.STALE):
            content = disk.content(copy.path) or Content({})
            if is_allowed(copy.path.name, content):
                roots[copy.path] = (places[copy.path], content)
    frozen = {package.name for path, package in places.items() if path not in roots and path in after.receipts}
    return _wanted(before, after, after.lock.packages, roots, frozen, may_commit, sets_up_team=())


def _wanted(
    before: State,
    after: State,
    packages: Mapping[str, Package],
    roots: _Roots,
    frozen: Collection[str],
    may_commit: bool,
    *,
    sets_up_team: Sequence[Entry],
) -> WantedEntries:
    """Return the plugins' entries, and those of the team's set-up that the change affects. The rest may be adapted."""
    old, new = _set_up_by(before), _set_up_by(after)
    parts = _of_plugins(after, roots)
    committed = [*old, *new, *(entry for entry in parts if after.manifest.vendor and not entry.is_personal)]
    placement = Placement(after)
    absent = {*placement.waiting, *(name for name, each in packages.items() if _lacks_root(each, placement, roots))}

    def owner(name: str) -> Owner:
        return Owner(
            is_frozen=name in frozen,
            is_absent=name in absent,
            is_new=name in packages and name not in before.lock.packages,
            may_commit=name == TEAM_SETUP or (may_commit and name not in absent),
        )

    return WantedEntries(
        entries=[*sets_up_team, *(entry for entry in new if entry not in old), *parts],
        former=[entry for entry in old if entry not in new],
        team_files={entry.slot.file for entry in committed},
        owner=owner,
    )


def _lacks_root(package: Package, placement: Placement, roots: _Roots) -> bool:
    root = placement.plugin_root(package)
    return root is not None and root not in roots


def _set_up_by(state: State) -> list[Entry]:
    team = state.only(TEAM)
    return team_entries(team.scope, team.manifest.team, Placement(team).agents) if team.manifest.team.keys else []


def _root_places(placement: Placement, packages: Mapping[str, Package]) -> dict[Path, Package]:
    roots = ((placement.plugin_root(package), package) for package in packages.values())
    return {root: package for root, package in roots if root and not placement.is_disabled(package)}


def _unsynced_roots(before: State, plan: Plan, store: ContentStore) -> Iterator[tuple[Path, tuple[Package, Content]]]:
    """Yield the locked version of each plugin that this checkout has not had yet, unless it just stays disabled."""
    for package in before.lock.packages.values():
        root = plan.before.plugin_root(package)
        stays_off = plan.placement.is_disabled(package) and plan.packages.get(package.name) == package
        if root and root not in before.receipts and not stays_off:
            tree = store.if_available(PinKey(package.name), package.pin)
            if tree:
                yield root, (package, artifact_content(package.artifacts[0], tree))


def _of_plugins(state: State, roots: _Roots) -> Sequence[Entry]:
    if not roots:
        return []
    from skillpm.installer.plugin_entries import plugin_entries

    return list(plugin_entries(state, roots))
