"""`install --all` and `install --from`: add a set, or restore a bundle."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State
from skillpm.ops import bundle
from skillpm.ops.choose import open_typed, typed_source
from skillpm.ops.install import Targets, edit_targets, remember_consent, source_warnings
from skillpm.ops.request import Request
from skillpm.ops.transact import transact
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.manifest import SetWant
from skillpm.skill.names import check_name, install_name


def install_set(
    run: Run,
    key: Literal["source", "from"],
    texts: Sequence[str],
    targets: Targets,
    *,
    exclude: Sequence[str] = (),
    name: str | None = None,
    ref: str | None = None,
    version: str | None = None,
) -> Report:
    sources = [typed_source(run, text, ref, version) for text in texts]

    def ask(state: State, fetcher: Fetcher) -> Request:
        editor, sets, added = edit_targets(run, state, targets), dict(state.manifest.sets), []
        for source in sources:
            snapshot = open_typed(run, fetcher, source)
            if key == "from" and bundle.MARKER in snapshot.tree.entries:
                return bundle.restore_request(run, state, snapshot, targets, exclude)
            want = SetWant(key, replace(snapshot.source, ref=None) if version else snapshot.source)
            label = check_name(name, "--as") if name else _name_for(state, sets, want)
            before = sets[label].exclude if label in sets else ()
            sets[label] = replace(want, exclude=tuple(dict.fromkeys([*before, *exclude])))
            editor.put_set(label, sets[label])
            added.append(label)
        command = " ".join(["install", "--all" if key == "source" else "--from", *(one.label for one in sources)])
        warnings = source_warnings(run, sources)
        return Request(command, editor.finish(), moving=added, focus=added, all_or_nothing=True, warnings=warnings)

    return remember_consent(run, sources, transact(run, ask))


def _name_for(state: State, sets: dict[str, SetWant], want: SetWant) -> str:
    source = want.source
    for name, other in sets.items():
        if (other.key, other.source.location, other.source.path) == (want.key, source.location, source.path):
            return name
    stem = install_name(source.github or source.name.removesuffix("skillpm.lock") + "-set")
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(sets) + len(state.lock.skills) + 2))
    return next(name for name in names if name not in sets and name not in state.lock.skills)
