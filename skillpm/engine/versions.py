"""Two versions of a skill, for a person to compare: either side of an update, or of their own edits."""

from collections.abc import Iterable, Iterator

from skillpm.engine.plan import Assessment
from skillpm.engine.session import ScopeSession
from skillpm.engine.values import Held, Loaded, Versions
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers import cache
from skillpm.scope.copies import Copy, CopyState, Shape
from skillpm.scope.pin import Pin
from skillpm.skill.as_written import only_edits
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name

_NOTHING = Content({})


def around_update(assessment: Assessment, names: Iterable[str]) -> Iterator[Versions]:
    """For skills that move. One whose new version could not be loaded has a problem, and is left out."""
    job = assessment.job
    locked = job.state.lock.skills
    names = list(names)
    job.store.fetch({name: locked[name] for name in names if name in locked})
    for name in names:
        loaded = assessment.contents.get(name)
        if name in assessment.resolution.skills and not isinstance(loaded, Loaded):
            continue
        after = loaded.content if isinstance(loaded, Loaded) else _NOTHING
        try:
            old_key = name if name in locked else skill_name(name)
            before = _pinned(job, old_key, locked[old_key]) if old_key in locked else _NOTHING
            yield Versions(name, before, after)
        except SkillpmError:
            warning = f"{name}: the pinned version is not available, so all its files show as new"
            yield Versions(name, _NOTHING, after, warning=warning)


def around_conflicts(assessment: Assessment) -> Iterator[Versions]:
    """Upstream's own change, for each skill whose patch it conflicts with."""
    job = assessment.job
    for name, skill in assessment.resolution.skills.items():
        if isinstance(skill, Held) and skill.merge and name in job.state.lock.skills:
            before = job.store.base(name, job.state.lock.skills[name])
            yield Versions(name, before, job.store.base(name, skill.merge.pin))


def update_text(assessment: Assessment, names: Iterable[str]) -> str:
    from skillpm.skill.patch import make_patch

    pairs = around_update(assessment, names)
    return "".join(make_patch(pair.before, pair.after, readable=f"{pair.name}/") for pair in pairs)


def around_edits(session: ScopeSession, name: str) -> list[Versions]:
    """Each different edit of a locked skill, with the version that it was made from."""
    state = session.state
    pins = state.pins_of(name)
    disk = state.disk(pins)
    edited = [copy for copy in disk.survey(state.placement.wanted(pins)) if _is_edited(copy)]
    if pins[name].plugin:
        from skillpm.engine.plugins.edits import plugin_edits

        return plugin_edits(session, name, pins[name], disk, edited)
    edits: dict[object, Versions] = {}
    for copy in edited:
        content = disk.content(copy.path)
        assert content is not None
        before = _made_from(session, copy, pins[copy.key])
        after = only_edits(content, before)
        key = (copy.key, after.hash, after.executable)
        edit = edits.get(key) or Versions(copy.key, before, after, copy.path)
        edits[key] = edit._replace(seen={**edit.seen, copy.path: content.hash})
    return list(edits.values())


def _pinned(session: ScopeSession, name: str, pin: Pin) -> Content:
    copy = session.store.on_disk(name, pin.result)
    return copy.with_modes(pin.executable) if copy else session.store.installed(name, pin)


def _is_edited(copy: Copy) -> bool:
    if copy.found is None or copy.found.shape not in (Shape.FOLDER, Shape.CLONE):
        return False
    return copy.state is not CopyState.OK and copy.found.files != copy.receipt


def _made_from(session: ScopeSession, copy: Copy, pin: Pin) -> Content:
    name, receipt = copy.key, copy.receipt
    if receipt is None or receipt.hash == pin.result:
        return session.store.installed(name, pin)
    older = cache.recall(receipt.hash) or session.store.on_disk(name, receipt.hash)
    if older:
        return older.with_modes(receipt.executable)
    raise SkillpmError(
        f"{name} has moved to another version since you edited it, and the version that you edited is no longer cached",
        f"{session.scope.command('sync', '--force')} installs that version, and keeps a backup of your edits",
        kind=ErrorKind.CONFLICT,
    )
