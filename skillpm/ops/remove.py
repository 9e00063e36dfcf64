"""`remove`: take skills out of the manifest, the lock and every folder."""

from collections.abc import Sequence

from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State
from skillpm.ops.request import Request
from skillpm.ops.transact import transact
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope.manifest_editor import ManifestEditor


def remove(run: Run, names: Sequence[str]) -> Report:
    command = " ".join(["remove", *names])

    def ask(state: State, fetcher: Fetcher) -> Request:
        if state.finished != command:
            held = {path.name for path in state.receipts}
            state.require_names(name for name in names if name not in held)
        manifest = state.manifest
        editor = ManifestEditor(state.manifest_data)
        for name in names:
            sets = {one: state.lock.sets[one].skills for one in manifest.sets if one in state.lock.sets}
            if name in manifest.sets and name not in manifest.skills and name not in state.lock.skills:
                editor.drop("sets", name)
                going = manifest.members(name, sets.get(name, ()))
            else:
                going = [name]
                editor.drop("skills", name)
                for one, offered in sets.items():
                    if name in manifest.sets[one].included(offered):
                        editor.extend("exclude", [name], "sets", one)
            for skill in going:
                editor.drop("patches", skill)
        return Request(command, state.manifest_data and editor.finish(), focus=names, all_or_nothing=True)

    return transact(run, ask)
