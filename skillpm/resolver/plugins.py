"""Pins plugins: first each marketplace is asked where they are, and then each of those sources."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from skillpm.content.discover import Skill
from skillpm.content.files import Content
from skillpm.content.plugin.components import declared_plugins
from skillpm.content.plugin.cut import cut_from, included_skills
from skillpm.content.plugin.files import pictures_left_out, submodules_left_out
from skillpm.content.plugin.holdings import needs_a_whole_copy, relies_on_its_manifest
from skillpm.content.plugin.layout import PluginLayout
from skillpm.content.ranges import from_npm
from skillpm.content.tree import Tree
from skillpm.model.kinds import PACKAGE_KINDS, PLUGIN
from skillpm.model.names import PLUGIN_MANIFEST, PinKey
from skillpm.model.package import Cut, Package, Pin, TreeLayout, whole_cut
from skillpm.model.requirement import Requirement, is_included
from skillpm.model.source import Selection, Spec
from skillpm.project.request import Install
from skillpm.resolver.inputs import Answer, Inputs, Pinned, Query, Wanted
from skillpm.resolver.marketplaces import Listed, at_revision, files_to_fetch, find_plugin, layout_of, open_plugin
from skillpm.resolver.pins import as_pinned, pin_is_current, stay_at_moved_tag
from skillpm.resolver.renames import Candidate, Renames, head_of
from skillpm.sources.base import Snapshot
from skillpm.sources.fetcher import for_each_source
from skillpm.util.errors import ErrorKind, SkillpmError, some
from skillpm.util.paths import join


def pin_all(inputs: Inputs, queries: Sequence[Query]) -> Mapping[str, Answer]:
    """Find each plugin in its marketplace, and pin the tree that has its files."""
    answers: dict[str, Answer] = {}
    found: dict[str, Listed] = {}

    def find_each(queries: list[Query]) -> None:
        for query in queries:
            wanted = query.requirement
            try:
                listed = find_plugin(inputs.fetcher, wanted.source, wanted.select, wanted.upstream_name)
                if query.wanted.revision:
                    listed = at_revision(inputs.fetcher, listed, query.wanted.revision)
                found[wanted.name] = listed
            except (SkillpmError, OSError) as error:
                answers[wanted.name] = _gone(inputs, query, error) or error

    def pin_each(queries: list[Query]) -> None:
        _fetch_ahead(inputs, [found[query.requirement.name] for query in queries])
        for query in queries:
            name = query.requirement.name
            try:
                answers[name] = _pin(inputs, query, found[name])
            except (SkillpmError, OSError) as error:
                answers[name] = error

    for_each_source([(query.requirement.source, query) for query in queries], find_each)
    admitted = []
    for query in queries:
        name = query.requirement.name
        try:
            if name in found:
                inputs.store.admit(name, found[name].source)
                admitted.append((found[name].source, query))
        except SkillpmError as error:
            answers[name] = error
    for_each_source(admitted, pin_each, preload=inputs.fetcher.preload)
    return answers


def dependencies(inputs: Inputs, wanted: Wanted, pinned: Pinned, locked: Sequence[str] | None) -> list[Wanted]:
    """Return the plugins of its own marketplace that this one declares. No other marketplace is contacted unasked."""
    package = pinned.package
    source, select = package.asked_source, package.requirement.select._replace(version=None, skill=None)
    needs = []
    for dependency in declared_plugins(inputs.store.base(PinKey(package.name), package.pin)):
        if dependency.marketplace and dependency.marketplace != inputs.fetcher.open(source, select).marketplace.name:
            continue
        version = from_npm(dependency.version)
        has_range = version not in (None, "*") and source.has_refs and not select.ref_and_path
        own_select = select._replace(ref=None, version=version) if has_range else select
        requirement = Requirement(dependency.name, source, own_select, kind=PLUGIN, skills_only=package.skills_only)
        moves = wanted.goal is not None or dependency.name not in inputs.locked.packages
        needs.append(Wanted(requirement, moves=moves))
    return needs


def with_artifacts(inputs: Inputs, package: Package) -> Package:
    tree = inputs.store.installed(PinKey(package.name), package.pin)
    is_unmoved = package == inputs.locked.packages.get(package.name)
    is_asked_for = isinstance(inputs.request.goal(package.name), Install)
    return with_hashes(package, tree, stays_plain=package.whole is None and is_unmoved and not is_asked_for)


def with_hashes(package: Package, tree: Content, *, stays_plain: bool = False) -> Package:
    """Return a plugin with the hash of each artifact that its altered tree gives.

    With `stays_plain`, its manifest alone earns it no whole copy, so that upgrading skillpm changes no lock.
    """
    skills = included_skills(package, tree)
    whole = cut_from(tree, whole_cut(package.pin.layout, skills))
    has_whole = not package.skills_only and (
        needs_a_whole_copy(whole, skills.values())
        or (not stays_plain and relies_on_its_manifest(whole, skills.values()))
    )
    hashes = tuple((name, content.hash) for name, content in skills.items())
    return replace(package, skill_hashes=hashes, whole=whole.hash if has_whole else None)


def tree_layout(found: PluginLayout) -> TreeLayout:
    return TreeLayout(tuple(sorted(found.skills.items())), found.manifest, PLUGIN_MANIFEST)


def _gone(inputs: Inputs, query: Query, error: SkillpmError | OSError) -> SkillpmError | None:
    """Return an error if the marketplace can be read, and no longer has a plugin that is locked."""
    wanted = query.requirement
    is_not_found = isinstance(error, SkillpmError) and error.kind is ErrorKind.NOT_FOUND
    if query.old is None or not is_not_found:
        return None
    try:
        marketplace = inputs.fetcher.open(wanted.source, wanted.select._replace(version=None, skill=None)).marketplace
        if marketplace.may_have(wanted.upstream_name):
            return None
    except (SkillpmError, OSError):
        return None
    message = f"{wanted.upstream_name} is no longer in {wanted.source.label}"
    hint = f"it stays in the lock until you run {inputs.scope.command('remove', wanted.name)}"
    return SkillpmError(message, hint, kind=ErrorKind.GONE)


def _fetch_ahead(inputs: Inputs, plugins: Sequence[Listed]) -> None:
    """Fetch the plugins' files in one batch for each tree. Any error is met again, plugin by plugin."""
    paths: dict[Tree, list[str]] = {}
    for listed in plugins:
        with suppress(SkillpmError, OSError):
            snapshot = open_plugin(inputs.fetcher, listed)
            paths.setdefault(snapshot.tree, []).extend(files_to_fetch(snapshot, listed))
    for tree, wanted in paths.items():
        with suppress(SkillpmError, OSError):
            tree.prefetch(wanted)


def _pin(inputs: Inputs, query: Query, listed: Listed) -> Pinned:
    requirement, old = query.requirement, query.old
    name, path = requirement.name, listed.location.path
    snapshot = open_plugin(inputs.fetcher, listed)
    is_alias = name not in (requirement.upstream_name, listed.entry.name)
    found = layout_of(snapshot, listed, name if is_alias else None)
    layout = tree_layout(found)
    warn = partial(inputs.diagnostics.warn, package=name)
    if old and (old.pin.source, old.pin.path) == (snapshot.source, path):
        stays_unmerged = _stays_unmerged(query, found, snapshot)
        if (old.pin.layout == layout or stays_unmerged) and pin_is_current(inputs.store, old.pin, snapshot):
            if old.pin.layout != layout:
                warn(f"{name} is locked without all that its marketplace entry says; install it again to take that")
            # What is left out is no part of the hash, so upstream can add to it while the pin stays.
            if old.pin.revision != snapshot.revision_of(path):
                warn(*_too_deep(inputs, name, old.pin, found))
            return Pinned(old)
        if not query.wanted.path and snapshot.has_moved_tag(old.pin):
            return stay_at_moved_tag(inputs, old)
    content = as_pinned(snapshot, path, snapshot.plugin_content(path, layout.folders), old.pin if old else None)
    pin = Pin(
        source=snapshot.source.public,
        select=_selection(requirement, snapshot, listed),
        revision=snapshot.revision_of(path),
        hash=content.hash,
        executable=content.executable,
        layout=layout,
    )
    inputs.store.add_pinned(pin, content, snapshot)
    if old and old.pin.source != pin.source:
        warn(f"{name} moved from {old.pin.source.label} to {pin.source.label}, and skillpm now takes it from there")
    submodules = submodules_left_out(*snapshot.locate(path), layout.folders)
    if submodules:
        warn(f"{name} comes without its git submodule {some(submodules)}")
    pictures = pictures_left_out(*snapshot.locate(path), layout.folders)
    if pictures:
        warn(f"{name} comes without {some(pictures)}, kept in Git LFS and used by no skill")
    warn(*_renamed(requirement, listed), *_doubles(name, found), *_too_deep(inputs, name, pin, found))
    if old:
        requirement = _with_renamed_exclusions(inputs, requirement, old, layout, content)
    marketplace = Spec(requirement.source.public, requirement.select._replace(skill=None))
    return Pinned(Package(name, pin, kind=PLUGIN, marketplace=marketplace).with_options_of(requirement), snapshot)


def _stays_unmerged(query: Query, found: PluginLayout, snapshot: Snapshot) -> bool:
    """Return whether a lock keeps a manifest that its entry was not merged into. An upgrade alone moves no pin."""
    if query.old is None or isinstance(query.wanted.goal, Install):
        return False
    pin = query.old.pin
    unmerged = tree_layout(found)._replace(manifest=found.unmerged)
    return pin.layout == unmerged and pin.revision == snapshot.revision_of(pin.path)


def _with_renamed_exclusions(
    inputs: Inputs, entry: Requirement, old: Package, layout: TreeLayout, tree: Content
) -> Requirement:
    """Exclude the new name of each excluded skill that the plugin has renamed."""
    has = dict(layout.skills)
    gone = {name: folder for name, folder in old.excluded.items() if name not in has}
    arrivals = [Skill(name, has[name]) for name in has.keys() - {*old.skills, *old.excluded}]
    if not gone or not arrivals or entry.name not in inputs.manifest.packages:
        return entry

    def files_in(content: Content, folder: str) -> Content:
        return cut_from(content, Cut(folder, frozenset(), frozenset()))

    def read(skill: Skill) -> Candidate:
        return Candidate(skill, head_of(files_in(tree, skill.path)), partial(files_in, tree, skill.path))

    renames = Renames(lambda: map(read, arrivals))
    try:
        old_tree = inputs.store.source(PinKey(old.name), old.pin)
    except SkillpmError:
        return entry  # the report names each skill that is new
    for name, folder in gone.items():
        new = renames.of_content(name, files_in(old_tree, folder))
        if new and is_included(new.name, entry.exclude):
            entry = entry._replace(exclude=(*entry.exclude, new.name))
            inputs.edits.extend("exclude", [new.name], PACKAGE_KINDS[entry.kind].table, entry.name)
            warning = f"{name} was renamed to {new.name} in {entry.name}, which now excludes that name too"
            inputs.diagnostics.warn(warning, package=entry.name)
    return entry


def _selection(requirement: Requirement, snapshot: Snapshot, listed: Listed) -> Selection:
    # An entry's sha is the marketplace's to move, so the pin is not held at it as at a ref.
    ref = snapshot.select.ref
    if listed.location.source and ref == snapshot.revision.id:
        ref = None
    alias_of = requirement.upstream_name if requirement.upstream_name != requirement.name else None
    return Selection(ref=ref, path=listed.location.path, skill=alias_of, version=listed.version)


def _renamed(requirement: Requirement, listed: Listed) -> Iterator[str]:
    if listed.entry.name != requirement.upstream_name:
        label = requirement.source.label
        yield f"{requirement.upstream_name} is now called {listed.entry.name} in {label}; skillpm uses the new name"


def _too_deep(inputs: Inputs, name: str, pin: Pin, layout: PluginLayout) -> Iterator[str]:
    if not layout.too_deep:
        return
    paths = [f"./{join(pin.path, folder)}" for folder in layout.too_deep]
    command = inputs.scope.command("install", pin.source.label, "-s", paths[0])
    yield (
        f"{name} comes without {', '.join(layout.too_deep)}: a plugin's skills are not looked for that deep; "
        f"each can be installed by its path, as in {command}"
    )


def _doubles(name: str, layout: PluginLayout) -> Iterator[str]:
    for folder, skill in layout.doubles.items():
        yield f"{name} comes without {folder}, whose skill is called {skill} as the one in {layout.skills[skill]} is"
