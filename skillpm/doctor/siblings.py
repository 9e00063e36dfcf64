"""A skill that another needs beside it, and the fewest commands that put such skills there."""

from collections.abc import Iterable
from typing import NamedTuple

from skillpm.doctor.upstream import Address
from skillpm.project.scope import Scope


class Sibling(NamedTuple):
    name: str
    """The folder that it must be installed as."""
    address: Address
    agents: tuple[str, ...] | None
    """None means the scope's."""
    is_personal: bool = False
    is_elsewhere: bool = False
    """Whether it is in another repository, which is not contacted until the user agrees."""

    @property
    def needs_alias(self) -> bool:
        return self.name != self.address.name


def install_words(siblings: list[Sibling]) -> list[str]:
    """Return the arguments of one `install` command for these siblings."""
    first = siblings[0]
    words = list(dict.fromkeys(sibling.address.source for sibling in siblings))
    selected = [sibling.address.word for sibling in siblings if sibling.address.word]
    if selected:
        words += ["-s", *selected]
    if first.needs_alias:
        words += ["--as", first.name]
    if first.address.ref:
        words += ["--ref", first.address.ref]
    if first.agents is not None:
        words += ["--only", *first.agents]
    return words


def commands(scope: Scope, siblings: Iterable[Sibling]) -> dict[Sibling, str]:
    """Map each sibling to the command that installs it. Several share one, where they can."""
    groups: dict[tuple[object, ...], list[Sibling]] = {}
    for sibling in sorted(dict.fromkeys(siblings), key=lambda sibling: sibling.name):
        group = groups.setdefault(_shared_by_a_command(sibling), [])
        if group and group[-1].name == sibling.name:
            group = groups.setdefault((sibling,), [])  # one command cannot take two skills of one name
        group.append(sibling)
    found = {}
    for group in groups.values():
        layer = scope.personal if group[0].is_personal else scope.team
        found.update(dict.fromkeys(group, layer.command("install", *install_words(group))))
    return found


def _shared_by_a_command(sibling: Sibling) -> tuple[object, ...]:
    address = sibling.address
    if sibling.needs_alias:
        return (sibling,)
    source = address.source if address.word else None
    return source, address.ref, sibling.agents, sibling.is_personal
