"""The kinds of package. Each is a row here, and a module in `resolver/` that is named for its table."""

from typing import NamedTuple

from skillpm.model.names import PLUGIN_MANIFEST

SKILL = "skill"
PLUGIN = "plugin"


class PackageKind(NamedTuple):
    table: str
    """Holds its entries, in a manifest and in a lock."""
    keys: tuple[str, ...] = ()
    """The keys of `requirement.py` that its entries may have, besides those of every kind."""
    holds_skills: bool = False
    """Whether its tree holds several skills, any of which can be excluded. If not, each of its trees is one skill."""
    defining_file: str | None = None
    """What a tree that holds skills must have to be of this kind."""
    via_marketplace: bool = False
    """Whether the manifest names a marketplace, which says where the files are."""


PACKAGE_KINDS = {
    SKILL: PackageKind("skills", keys=("editable",)),
    PLUGIN: PackageKind(
        "plugins", keys=("skills-only",), holds_skills=True, defining_file=PLUGIN_MANIFEST, via_marketplace=True
    ),
}


def package_tables() -> list[str]:
    return [kind.table for kind in PACKAGE_KINDS.values()]
