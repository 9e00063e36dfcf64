"""Pins skills, each with its builds."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillpm.content.discover import Finder, Skill
from skillpm.content.extract import prefetch
from skillpm.content.files import Content, File
from skillpm.content.needs import skill_needs
from skillpm.content.tree import Tree
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, PinKey
from skillpm.model.package import EditablePin, Package, Pin
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection
from skillpm.project.request import Install
from skillpm.resolver.builds import find_builds, may_have_builds
from skillpm.resolver.inputs import Answer, Inputs, Pinned, Query, Wanted
from skillpm.resolver.pins import as_pinned, is_confirmed, pin_is_current, stay_at_moved_tag
from skillpm.resolver.renames import renames_in
from skillpm.sources.base import Snapshot
from skillpm.sources.commands import install_hint
from skillpm.sources.fetcher import for_each_source
from skillpm.sources.kinds import is_followed, is_own_work
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.paths import is_below


def pin_all(inputs: Inputs, queries: Sequence[Query]) -> Mapping[str, Answer]:
    """Ask each skill's source what it has, sources side by side."""
    answers: dict[str, Answer] = {}

    def ask(of_source: list[Query]) -> None:
        if not is_followed(of_source[0].requirement.source):
            _fetch_ahead(inputs, of_source)
        for query in of_source:
            try:
                answers[query.wanted.name] = _pin(inputs, query)
            except (SkillpmError, OSError) as error:
                answers[query.wanted.name] = error

    for_each_source([(query.requirement.source, query) for query in queries], ask, preload=inputs.fetcher.preload)
    return answers


def dependencies(inputs: Inputs, wanted: Wanted, pinned: Pinned, locked: Sequence[str] | None) -> list[Wanted]:
    """Return the skills that this one declares, to be taken from its own source and revision."""
    names = _declared(inputs, pinned.package) if locked is None else locked
    if not names:
        return []
    pin, snapshot = pinned.package.pin, _snapshot_around(inputs, wanted, pinned)
    # A tag is a version of the whole source, but in a catalogue each skill has numbers of its own.
    select = Selection(ref=snapshot.select.ref, version=snapshot.select.version if snapshot.source.has_refs else None)
    needs = []
    for name in names:
        sibling = posixpath.normpath(f"{pin.path}/../{name}")
        is_beside = name not in inputs.locked.packages and f"{sibling}/{SKILL_FILE}" in snapshot.tree.entries
        path = sibling if is_beside else None
        needs.append(Wanted(Requirement(name, pin.source, select), moves=True, path=path, revision=snapshot.revision))
    return needs


def with_artifacts(inputs: Inputs, package: Package) -> Package:
    """Return the skill as it is, since each of its trees is one artifact."""
    return package


def _declared(inputs: Inputs, package: Package) -> list[str]:
    names = skill_needs(inputs.store.source(PinKey(package.name), package.pin).files[SKILL_FILE].read()).skills
    # What a set excludes stays out, whoever needs it.
    entry = inputs.manifest.sets.get(package.set or "")
    return entry.included(names) if entry else list(names)


def _snapshot_around(inputs: Inputs, wanted: Wanted, pinned: Pinned) -> Snapshot:
    if pinned.snapshot:
        return pinned.snapshot
    if wanted.moves and not pinned.stays_behind:
        return _open(inputs, wanted)
    pin = pinned.package.pin
    inputs.store.admit(wanted.name, pin.source)
    return inputs.fetcher.open(pin.source, pin.select._replace(path=None), pin.revision)


def _fetch_ahead(inputs: Inputs, queries: Sequence[Query]) -> None:
    """Fetch what the queries will need in one batch for each tree. Any error is met again, skill by skill."""
    fetcher = inputs.fetcher
    folders: dict[Tree, list[str]] = {}
    unconfirmed = []
    for query in queries:
        with suppress(SkillpmError, OSError):
            snapshot = _open(inputs, query.wanted)
            old = query.old.pin if query.old else None
            if old and old.revision != snapshot.revision_of(old.path) and not is_confirmed(fetcher, old):
                unconfirmed.append(old)
            if old and fetcher.verified_revisions.confirms(old, snapshot.revision_of(old.path)):
                continue
            path = query.likely_path
            likely = [path] if path else snapshot.finder.likely(query.requirement.upstream_name)
            folders.setdefault(snapshot.tree, []).extend(likely)
    for tree, paths in folders.items():
        with suppress(SkillpmError, OSError):
            prefetch(tree, paths)
    if unconfirmed:
        fetcher.resolver(unconfirmed[0].source).prefetch(unconfirmed)


def _open(inputs: Inputs, wanted: Wanted) -> Snapshot:
    requirement = wanted.requirement
    select = requirement.select
    if select.version and not requirement.set:
        select = select._replace(skill=requirement.upstream_name)
    return inputs.fetcher.open(requirement.source, select, wanted.revision)


def _pin(inputs: Inputs, query: Query) -> Pinned:
    wanted, old = query
    requirement = wanted.requirement
    snapshot = _open(inputs, wanted)
    if isinstance(wanted.goal, Install) and wanted.goal.hash:
        snapshot = snapshot.with_hash(requirement.upstream_name, wanted.goal.hash)
    is_in_place = old is not None and query.likely_path == old.pin.path
    is_current = old is not None and is_in_place and _are_current(inputs, old, snapshot)
    if old and is_current and not _may_gain_builds(query, old, snapshot):
        return Pinned(old)
    if old and not is_current and not wanted.path and snapshot.has_moved_tag(old.pin):
        return stay_at_moved_tag(inputs, old)

    paths = _paths(inputs, query, snapshot, _find(inputs, query, snapshot))
    if old and paths == {key.build: pin.path for key, pin in old.pins.items()} and _are_current(inputs, old, snapshot):
        return Pinned(old)
    pins = {build: _new_pin(inputs, query, snapshot, build, path) for build, path in paths.items()}
    package = Package(wanted.name, pins.pop(""), pins).with_options_of(requirement)
    if old and old.pin.path != package.pin.path and not package.builds:
        move = f"from {old.pin.path} to {package.pin.path} in {package.pin.source.label}"
        inputs.diagnostics.warn(f"{old.name} moved {move}, and skillpm now takes it from there", package=old.name)
    return Pinned(package, snapshot)


def _are_current(inputs: Inputs, old: Package, snapshot: Snapshot) -> bool:
    return all(pin_is_current(inputs.store, pin, snapshot) for pin in old.pins.values())


def _may_gain_builds(query: Query, old: Package, snapshot: Snapshot) -> bool:
    """Return whether to look for builds again. Upgrading skillpm alone must not trigger this."""
    if not may_have_builds(old.pin.path, query.requirement.select.path or "."):
        return False
    return isinstance(query.wanted.goal, Install) or snapshot.revision_of(old.pin.path) != old.pin.revision


def _paths(inputs: Inputs, query: Query, snapshot: Snapshot, found: str) -> dict[str, str]:
    """Return the path of each of the package's trees, by build. Its own is the one with no name."""
    requirement, goal = query.requirement, query.wanted.goal
    under = requirement.select.path or "."
    if requirement.editable or (isinstance(goal, Install) and (goal.hash or goal.recorded)):
        return {"": found}  # exactly these bytes were asked for
    builds = find_builds(snapshot, under, requirement.upstream_name, found)
    patched = _patched_paths(inputs, requirement, snapshot, builds)
    own = patched.get("") or (_usual_path(snapshot, requirement, found) if builds else found)
    differing = {
        build: path for build, path in builds.items() if snapshot.content(path).hash != snapshot.content(own).hash
    }
    old = inputs.locked.packages.get(requirement.name)
    new = sorted(differing.keys() - old.builds.keys()) if old and old.pin.patch else []
    if new or (differing and old is None and PinKey(requirement.name) in inputs.manifest.patches):
        warning = f"{requirement.name} has several builds, and its patch is for {own} alone"
        inputs.diagnostics.warn(warning, package=requirement.name)
    return {**differing, **patched, "": own}


def _usual_path(snapshot: Snapshot, requirement: Requirement, found: str) -> str:
    """Return the build that an install by name would choose. It serves every agent that has none of its own."""
    try:
        return Finder(snapshot.tree, requirement.select.path or ".").find(requirement.upstream_name).path
    except SkillpmError as error:
        if error.kind is not ErrorKind.CHOICE:
            raise
        return found


def _patched_paths(
    inputs: Inputs, requirement: Requirement, snapshot: Snapshot, builds: Mapping[str, str]
) -> dict[str, str]:
    """Return the path of each build that has a patch. A patch stays with its tree, which must still be there."""
    old = inputs.locked.packages.get(requirement.name)
    locked = {key.build: pin.path for key, pin in old.pins.items()} if old else builds
    paths = {}
    for key in inputs.manifest.patches:
        path = locked.get(key.build) if key.name == requirement.name else None
        if path is None or not (builds or key.build or (old and old.builds)):
            continue
        if snapshot.has_skill(path):
            paths[key.build] = path
        elif old and old.builds:
            raise SkillpmError(
                f"you patched {path}, which is no longer in {snapshot.source.label}, so {key.name} stays as it was",
                f"{inputs.scope.command('patch', str(key), '--drop')} discards the patch",
                kind=ErrorKind.CONFLICT,
            )
    return paths


def _new_pin(inputs: Inputs, query: Query, snapshot: Snapshot, build: str, path: str) -> Pin:
    requirement = query.requirement
    old = query.old.pins.get(PinKey(requirement.name, build)) if query.old else None
    content = as_pinned(snapshot, path, snapshot.content(path), old)
    asked = requirement.select.ref_and_path
    if not asked and not is_below(path, requirement.select.path or "."):
        asked = requirement.select.path
    alias_of = requirement.upstream_name if requirement.upstream_name != requirement.name else None
    if requirement.editable:
        folder = _linkable_folder(inputs, requirement, snapshot, path)
        content = _with_pending_writes(inputs, requirement.name, folder, content)
    pin = (EditablePin if requirement.editable else Pin)(
        source=snapshot.source.public,
        select=snapshot.select._replace(path=path, skill=alias_of, ref_and_path=None),
        revision=snapshot.revision_of(path),
        hash=content.hash,
        executable=content.executable,
        asked=asked,
    )
    inputs.store.add_pinned(pin, content, snapshot)
    return pin


def _with_pending_writes(inputs: Inputs, name: str, folder: Path, content: Content) -> Content:
    """Return a folder's files as they will be after the request's own writes to it."""
    writes = [write for write in inputs.request.sources if write.package == name]
    written = {write.path.relative_to(folder).as_posix(): write.new for write in writes}
    return Content({path: file for path, file in {**content.files, **written}.items() if isinstance(file, File)})


def _linkable_folder(inputs: Inputs, requirement: Requirement, snapshot: Snapshot, path: str) -> Path:
    """Return the skill's folder. Raise unless a link to it would give agents that plain skill."""
    name, scope = requirement.name, inputs.scope
    folder = snapshot.folder / path if snapshot.folder and is_own_work(snapshot.source) else None
    hint = "install it without --editable"
    if folder is None:
        cause = f"{snapshot.source.label} is not a folder on this machine"
    elif scope.kind == "system":
        cause = "the system's skills must not change when a user's folder does"
    elif requirement.upstream_name != name:
        cause = f"its own name is {requirement.upstream_name}, and a link cannot give it another"
    elif PinKey(name) in inputs.manifest.patches:
        cause = "it has a patch"
        hint = f"{scope.command('install', '-e', snapshot.source.label)} moves that to the source"
    elif (folder / PLUGIN_MANIFEST).exists():
        cause = "it is a plugin too"
    elif scope.kind == "project" and fs.is_inside(scope.root, folder):
        cause = "the link would lie inside the skill itself"
        hint = "add -g to link it from your own skills"
    else:
        return folder
    raise SkillpmError(f"{name} cannot be editable, since {cause}", hint, kind=ErrorKind.REFUSED)


def _find(inputs: Inputs, query: Query, snapshot: Snapshot) -> str:
    """Return the skill's path: where it is likely to be, or else wherever it has gone."""
    wanted_name = query.requirement.upstream_name
    finder = snapshot.finder
    nearest = finder.at(query.likely_path) if query.likely_path else None
    nearest = nearest or finder.at(finder.under)
    if nearest and nearest.name == wanted_name:
        return nearest.path
    if finder.under != "." and not finder.folders:
        finder = Finder(snapshot.tree)
    try:
        nearest = finder.find(wanted_name)
    except SkillpmError as error:
        if error.kind is not ErrorKind.NOT_FOUND or not (query.old or nearest):
            raise
    if nearest and nearest.name == wanted_name:
        return nearest.path
    raise _renamed(inputs, query, snapshot, finder) or _not_there(inputs, query, nearest)


def _renamed(inputs: Inputs, query: Query, snapshot: Snapshot, finder: Finder) -> SkillpmError | None:
    requirement, old = query.requirement, query.old
    new = renames_in(snapshot, finder).of_package(inputs, old) if old else None
    if old is None or new is None:
        return None
    # An address that was pasted has the ref and the path in one, and only the pin has them apart.
    select = old.pin.select if requirement.select.ref_and_path else requirement.select
    select = select._replace(skill=new.name, path=select.path and new.path)
    # Under its old name it keeps its patch, its agents, and whatever people have disabled.
    command = install_hint(inputs.scope, Requirement(old.name, requirement.source, select))
    keeps = "its name here and your patch" if old.pin.patch else "its name here"
    return SkillpmError(
        f"{requirement.upstream_name} was renamed to {new.name} in {requirement.source.label}",
        f"{command} switches to it, and keeps {keeps}",
        kind=ErrorKind.GONE,
    )


def _not_there(inputs: Inputs, query: Query, nearest: Skill | None) -> SkillpmError:
    requirement = query.requirement
    wanted_name, label = requirement.upstream_name, requirement.source.label
    remove = inputs.scope.command("remove", requirement.name)
    if nearest is None:
        message = f"{wanted_name} is no longer in {label}"
        return SkillpmError(message, f"it stays in the lock until you run {remove}", kind=ErrorKind.GONE)
    return SkillpmError(
        f"{label} has no skill called {wanted_name}: the one in {nearest.path} is called {nearest.name}",
        f'to keep it as {requirement.name}, add skill = "{nearest.name}" to its entry; else {remove}',
        kind=ErrorKind.GONE if query.old else ErrorKind.NOT_FOUND,
    )
