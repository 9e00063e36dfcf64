"""`install --all` and `install --from`: add a set, or restore a bundle."""

import itertools
from collections.abc import Mapping, Sequence

from skillpm.model.names import check_name, install_name
from skillpm.model.report import Report
from skillpm.model.requirement import SetRequirement
from skillpm.ops.install.add import Addition, EntryOptions, add, warn_of_sources
from skillpm.ops.install.bundle import restore_request
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import open_argument, parse_argument
from skillpm.ops.select.targets import Targets
from skillpm.ops.session import ScopeSession
from skillpm.project.bundle import MARKER
from skillpm.project.layers import State
from skillpm.project.request import Request
from skillpm.project.scope import LOCK


def install_sets(
    run: Run,
    texts: Sequence[str],
    targets: Targets,
    options: EntryOptions,
    *,
    inherits: bool,
    exclude: Sequence[str] = (),
    name: str | None = None,
    ref: str | None = None,
    version: str | None = None,
) -> Report:
    if name is not None:
        check_name(name, "--as")
    options.check(run.scope)
    sources = [parse_argument(run, text, ref, version) for text in texts]

    def select(session: ScopeSession) -> list[Addition] | Request:
        sets = dict(session.state.manifest.sets)
        additions = []
        for typed in sources:
            snapshot = open_argument(session, typed)
            if inherits and MARKER in snapshot.tree.entries:
                return restore_request(session, snapshot, targets, options, exclude)
            selection = snapshot.select._replace(ref=None) if version else snapshot.select
            entry = SetRequirement(name or "", snapshot.source, selection, inherits, tuple(exclude))
            entry = _merged(entry._replace(name=name or _name_for(session.state, sets, entry)), sets)
            sets[entry.name] = options.applied(entry, sets.get(entry.name))
            additions.append(Addition(sets[entry.name]))
        warn_of_sources(session, sources)
        return additions

    return add(run, select, targets)


def _merged(entry: SetRequirement, sets: Mapping[str, SetRequirement]) -> SetRequirement:
    """Add the exclusions that the set already has, so that installing it again keeps them."""
    before = sets[entry.name].exclude if entry.name in sets else ()
    return entry._replace(exclude=tuple(dict.fromkeys([*before, *entry.exclude])))


def _name_for(state: State, sets: Mapping[str, SetRequirement], entry: SetRequirement) -> str:
    for other in sets.values():
        if (other.inherits, other.source, other.select.path) == (entry.inherits, entry.source, entry.select.path):
            return other.name
    stem = install_name(entry.source.github or entry.source.name.removesuffix(LOCK) + "-set")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in sets and name not in state.lock.packages)
