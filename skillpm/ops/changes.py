"""The files behind pins that move, for a person to read before they are written."""

from collections.abc import Iterator
from contextlib import suppress

from skillpm.errors import SkillpmError
from skillpm.ops.pins import Pinner
from skillpm.ops.supply import noting
from skillpm.skill.content import Content


def moved(pinner: Pinner) -> list[str]:
    old, new = pinner.supply.state.lock.skills, pinner.pins
    return [name for name in sorted({*old, *new}) if old.get(name) != new.get(name)]


def versions(pinner: Pinner) -> Iterator[tuple[str, Content, Content]]:
    """Each moving skill before and after. One that cannot be had gets a problem instead."""
    supply, old = pinner.supply, pinner.supply.state.lock.skills
    names = moved(pinner)
    for pins in (old, pinner.pins):
        supply.fetch({name: pins[name] for name in names if name in pins})
    for name in names:
        with noting(pinner.problems, name):
            before = after = Content({})
            if name in old:
                copy = supply.on_disk(name, old[name].result)
                before = copy.with_modes(old[name].executable) if copy else before
                with suppress(SkillpmError):
                    before = before if copy else supply.installed(name, old[name])
                if not before.files:
                    pinner.warnings.append(f"{name}: the pinned version cannot be had, so all its files show as new")
            if name in pinner.pins:
                after = supply.installed(name, pinner.pins[name], pinner.patches.get(name))
            yield name, before, after


def changes_text(pinner: Pinner) -> str:
    from skillpm.skill.patch import make_patch

    return "".join(make_patch(before, after, readable=f"{name}/") for name, before, after in versions(pinner))
