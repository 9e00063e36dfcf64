"""Pinning plugins: first each marketplace is asked where they are, and then each of those sources."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from skillpm.engine.plugins.locate import Listed, at_revision, files_to_fetch, find_plugin, layout_of, open_plugin
from skillpm.engine.session import Job
from skillpm.engine.standing import stands, with_pinned_modes
from skillpm.engine.values import Query, Resolved, moved_tag
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.resolvers.base import Snapshot
from skillpm.resolvers.fetcher import for_each_source
from skillpm.scope.pin import Member, Pin, PluginPin
from skillpm.scope.requirement import PluginOptions, Requirement
from skillpm.skill.plugin.files import submodules_left_out
from skillpm.skill.plugin.layout import Layout
from skillpm.skill.tree import Tree, join
from skillpm.source import Selection, Spec

Answer = Resolved | SkillpmError | OSError


def pin_plugins(job: Job, queries: Sequence[Query]) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    found: dict[str, Listed] = {}

    def find_each(queries: list[Query]) -> None:
        for query in queries:
            wanted = query.requirement
            try:
                listed = find_plugin(job, wanted.source, wanted.select, wanted.upstream_name)
                if query.wanted.revision:
                    listed = at_revision(job, listed, query.wanted.revision)
                found[wanted.name] = listed
            except (SkillpmError, OSError) as error:
                answers[wanted.name] = _gone(job, query, error) or error

    def pin_each(queries: list[Query]) -> None:
        _fetch_ahead(job, [found[query.requirement.name] for query in queries])
        for query in queries:
            name = query.requirement.name
            try:
                answers[name] = _pin(job, query, found[name])
            except (SkillpmError, OSError) as error:
                answers[name] = error

    for_each_source([(query.requirement.source, query) for query in queries], find_each)
    admitted = []
    for query in queries:
        name = query.requirement.name
        try:
            if name in found:
                job.admit(name, found[name].source)
                admitted.append((found[name].source, query))
        except SkillpmError as error:
            answers[name] = error
    for_each_source(admitted, pin_each, preload=["yaml"])
    return answers


def _gone(job: Job, query: Query, error: SkillpmError | OSError) -> SkillpmError | None:
    """Where the marketplace can be read, and no longer has a plugin that is locked."""
    wanted = query.requirement
    is_not_found = isinstance(error, SkillpmError) and error.kind is ErrorKind.NOT_FOUND
    if query.old is None or not is_not_found:
        return None
    try:
        marketplace = job.fetcher.open(wanted.source, wanted.select._replace(version=None, skill=None)).marketplace
        if marketplace.may_have(wanted.upstream_name):
            return None
    except (SkillpmError, OSError):
        return None
    message = f"{wanted.upstream_name} is no longer in {wanted.source.label}"
    hint = f"it stays installed until you run {job.scope.command('remove', wanted.name)}"
    return SkillpmError(message, hint, kind=ErrorKind.GONE)


def _fetch_ahead(job: Job, plugins: Sequence[Listed]) -> None:
    """One batch for each tree. Any error is met again, plugin by plugin."""
    paths: dict[Tree, list[str]] = {}
    for listed in plugins:
        with suppress(SkillpmError, OSError):
            snapshot = open_plugin(job, listed)
            paths.setdefault(snapshot.tree, []).extend(files_to_fetch(snapshot, listed))
    for tree, wanted in paths.items():
        with suppress(SkillpmError, OSError):
            tree.prefetch(wanted)


def _pin(job: Job, query: Query, listed: Listed) -> Resolved:
    requirement, old = query.requirement, query.old
    name, path = requirement.name, listed.origin.path
    snapshot = open_plugin(job, listed)
    is_alias = name not in (requirement.upstream_name, listed.entry.name)
    layout = layout_of(snapshot, listed, name if is_alias else None)
    plugin = _plugin_pin(requirement, layout)
    is_in_place = old is not None and (old.source, old.path) == (snapshot.source, path)
    if old and is_in_place and _is_laid_out_alike(old, plugin) and stands(job, old, snapshot):
        # What is left out is no part of the hash, so upstream can add to it while the pin stays.
        has_moved_on = old.revision != snapshot.revision_of(path)
        return Resolved(name, old, warnings=list(_too_deep(job, name, old, layout)) if has_moved_on else [])
    if old and is_in_place and not query.wanted.path and snapshot.has_moved_tag(old):
        return moved_tag(name, old)

    content = snapshot.as_shared(path, snapshot.plugin_content(path, plugin.folders))
    content = with_pinned_modes(snapshot, path, content, old)
    pin = Pin(
        source=replace(snapshot.source, private_url=None),
        select=_selection(requirement, snapshot, listed),
        revision=snapshot.revision_of(path),
        hash=content.hash,
        executable=content.executable,
        plugin=plugin,
        agents=requirement.agents,
        deps=requirement.deps,
    )
    job.store.add(pin.source, content)
    job.fetcher.sightings.add(pin.source, pin.revision, pin.path, content)
    warnings = [*_renamed(requirement, listed), *_remarks(name, old, pin, snapshot), *_doubles(name, layout)]
    warnings += _too_deep(job, name, pin, layout)
    return Resolved(name, pin, warnings=warnings, snapshot=snapshot)


def _plugin_pin(requirement: Requirement, layout: Layout) -> PluginPin:
    """The hashes of its copies follow once any patch is applied."""
    marketplace = Spec(replace(requirement.source, private_url=None), requirement.select._replace(skill=None))
    members = tuple(Member(name, folder) for name, folder in layout.skills.items())
    return PluginPin(marketplace, members, layout.manifest, requirement.plugin or PluginOptions())


def _selection(requirement: Requirement, snapshot: Snapshot, listed: Listed) -> Selection:
    # An entry's sha is the marketplace's to move, so the pin is not held at it as at a ref.
    ref = snapshot.select.ref
    if listed.origin.source and ref == snapshot.revision.id:
        ref = None
    alias_of = requirement.upstream_name if requirement.upstream_name != requirement.name else None
    return Selection(ref=ref, path=listed.origin.path, skill=alias_of, version=listed.version)


def _is_laid_out_alike(old: Pin, plugin: PluginPin) -> bool:
    assert old.plugin
    return (old.plugin.skills, old.plugin.manifest) == (plugin.skills, plugin.manifest)


def _renamed(requirement: Requirement, listed: Listed) -> Iterator[str]:
    if listed.entry.name != requirement.upstream_name:
        label = requirement.source.label
        yield f"{requirement.upstream_name} is now called {listed.entry.name} in {label}; skillpm uses the new name"


def _remarks(name: str, old: Pin | None, pin: Pin, snapshot: Snapshot) -> Iterator[str]:
    assert pin.plugin
    if old and old.source != pin.source:
        yield f"{name} moved from {old.source.label} to {pin.source.label}, and skillpm now takes it from there"
    submodules = submodules_left_out(*snapshot.locate(pin.path), pin.plugin.folders)
    if submodules:
        yield f"{name} comes without its git submodule {some(submodules)}"


def _too_deep(job: Job, name: str, pin: Pin, layout: Layout) -> Iterator[str]:
    if not layout.too_deep:
        return
    paths = [f"./{join(pin.path, folder)}" for folder in layout.too_deep]
    command = job.scope.command("install", pin.source.label, "-s", paths[0])
    yield (
        f"{name} comes without {', '.join(layout.too_deep)}: a plugin's skills are not looked for that deep; "
        f"each can be installed by its path, as in {command}"
    )


def _doubles(name: str, layout: Layout) -> Iterator[str]:
    for folder, skill in layout.doubles.items():
        yield f"{name} comes without {folder}, whose skill is called {skill} as the one in {layout.skills[skill]} is"
