"""`install --all` and `install --from`: add a set, or restore a bundle."""

import itertools
from collections.abc import Mapping, Sequence

from skillpm.engine.bundle import MARKER
from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.request import Install, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.engine.targets import Targets, edit_targets
from skillpm.engine.typed import open_typed, typed_source
from skillpm.ops.install.bundle import restore_request
from skillpm.ops.install.entries import EntryOptions, spread_notice
from skillpm.ops.install.warnings import source_warnings
from skillpm.outcome import Outcome
from skillpm.scope.requirement import SetRequirement
from skillpm.scope.scope import LOCK
from skillpm.skill.names import check_name, install_name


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
    sources = [typed_source(run, text, ref, version) for text in texts]

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        editor = edit_targets(state, targets)
        sets = dict(state.manifest.sets)
        goals = {}
        for typed in sources:
            snapshot = open_typed(session, typed)
            if inherits and MARKER in snapshot.tree.entries:
                return restore_request(session, snapshot, targets, options, exclude)
            select = snapshot.select._replace(ref=None) if version else snapshot.select
            entry = SetRequirement(name or "", snapshot.source, select, inherits, tuple(exclude))
            entry = _merged(entry._replace(name=name or _name_for(state, sets, entry)), sets)
            entry = options.applied(entry, sets.get(entry.name))
            sets[entry.name] = entry
            editor.put_set(entry)
            goals[entry.name] = Install()
        option = "--from" if inherits else "--all"
        command = " ".join(["install", option, *(typed.source.label for typed in sources)])
        notes = Outcome(warnings=source_warnings(run.scope, sources), hints=spread_notice(session, targets, goals))
        return Request(command, goals, Mode.ALL_OR_NOTHING, manifest=editor.finish(), notes=notes)

    return change(run.with_fresh_policies(), make_request)


def _merged(entry: SetRequirement, sets: Mapping[str, SetRequirement]) -> SetRequirement:
    """A set that is installed again goes on excluding what it did."""
    before = sets[entry.name].exclude if entry.name in sets else ()
    return entry._replace(exclude=tuple(dict.fromkeys([*before, *entry.exclude])))


def _name_for(state: State, sets: Mapping[str, SetRequirement], entry: SetRequirement) -> str:
    for other in sets.values():
        if (other.inherits, other.source, other.select.path) == (entry.inherits, entry.source, entry.select.path):
            return other.name
    stem = install_name(entry.source.github or entry.source.name.removesuffix(LOCK) + "-set")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in sets and name not in state.lock.skills)
