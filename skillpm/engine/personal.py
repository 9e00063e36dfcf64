"""A person's own choices in a project, laid over the team's.

Each is a *layer*: a manifest with its lock. The team's is resolved first and alone, so that nothing personal
reaches its files.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from skillpm.engine.placement import Placement
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Lock, Pin
from skillpm.skill.names import skill_name


class Choices(NamedTuple):
    """What the personal choices come to, by the names of copies."""

    personal: Collection[str] = ()
    disabled: Mapping[str, str] = {}
    """Each with the name that `enable` takes, which for a plugin's skill is the plugin's."""


def choices_in(placement: Placement, lock: Lock, team: Lock) -> Choices:
    personal = [names_of(key, pin) for key, pin in lock.skills.items() if key not in team.skills]
    disabled = placement.disabled(lock.skills)
    return Choices(
        set().union(*personal),
        {name: skill_name(key) for key, pin in disabled.items() for name in names_of(key, pin)},
    )


def names_of(key: str, pin: Pin | None) -> set[str]:
    """All that a pin's copies can be called."""
    members = pin.plugin.included if pin and pin.plugin else ()
    return {skill_name(key), *(member.name for member in members)}


def taken_by(manifest: Manifest, pins: Mapping[str, Pin | None]) -> set[str]:
    """The names that a layer uses."""
    return {*manifest.skills, *manifest.sets}.union(*(names_of(key, pin) for key, pin in pins.items()))


def displaced(manifest: Manifest, lock: Lock, taken: Collection[str]) -> set[str]:
    """The personal skills and sets that give way to the team's. They keep their entries and pins, and have no copy."""
    names = {name for name in (*manifest.skills, *manifest.sets) if name in taken}
    for key, pin in lock.skills.items():
        if pin.set in names or not names_of(key, pin).isdisjoint(taken):
            names.add(skill_name(key))
    return names


def joined_manifest(team: Manifest, personal: Manifest, lock: Lock, without: Collection[str]) -> Manifest:
    """`personal` has the team's agents and dirs among its own, and `lock` is its lock."""
    skills = {name: entry for name, entry in personal.skills.items() if name not in without}
    sets = {name: entry for name, entry in personal.sets.items() if name not in without}
    disabled = personal.disabled
    if team.vendor:
        own = {*skills, *sets, *_except(lock.skills, without)}
        disabled = tuple(name for name in disabled if name in own)
    return team._replace(
        agents=personal.agents,
        dirs=personal.dirs,
        skills={**team.skills, **skills},
        sets={**team.sets, **sets},
        patches=(*team.patches, *_except(personal.patches, without)),
        allow_hidden={**personal.allow_hidden, **team.allow_hidden},
        disabled=disabled,
    )


def joined_lock(team: Lock, personal: Lock, without: Collection[str]) -> Lock:
    skills = {key: personal.skills[key] for key in _except(personal.skills, without)}
    sets = {name: personal.sets[name] for name in _except(personal.sets, without)}
    return Lock({**skills, **team.skills}, {**sets, **team.sets}, team.rivals)


def with_disabled_renamed(manifest: bytes | None, renamed: Mapping[str, str]) -> bytes:
    from skillpm.scope.manifest_editor import ManifestEditor

    editor = ManifestEditor(manifest)
    for old, new in renamed.items():
        editor.extend("disabled", [new])
        editor.drop("disabled", old)
    return editor.finish()


def _except(keys: Iterable[str], names: Collection[str]) -> list[str]:
    return [key for key in keys if skill_name(key) not in names]
