"""`remove`: take skills out of the manifest, the lock and every folder."""

from collections.abc import Sequence

from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.request import Keep, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.scope.manifest_editor import ManifestEditor


def remove(run: Run, names: Sequence[str]) -> Report:
    command = " ".join(["remove", *names])

    def make_request(session: ScopeSession) -> Request:
        state = session.state
        if state.finished != command:
            state.require_names(name for name in names if name not in state.written)
        editor = ManifestEditor(state.manifest_data)
        for name in names:
            if _is_a_set(state, name):
                _drop_set(state, editor, name)
            else:
                _drop_skill(state, editor, name)
        manifest = editor.finish() if state.manifest_data else None
        return Request(command, dict.fromkeys(names, Keep()), Mode.ALL_OR_NOTHING, manifest=manifest)

    return change(run, make_request)


def _is_a_set(state: State, name: str) -> bool:
    return name in state.manifest.sets and name not in state.manifest.skills and name not in state.lock.skills


def _drop_set(state: State, editor: ManifestEditor, name: str) -> None:
    editor.drop("sets", name)
    for member in state.manifest.members(name, _offered(state, name)):
        editor.drop("patches", member)


def _drop_skill(state: State, editor: ManifestEditor, name: str) -> None:
    editor.drop("skills", name)
    editor.drop("patches", name)
    for entry in state.manifest.sets.values():
        if name in entry.included(_offered(state, entry.name)):
            editor.extend("exclude", [name], "sets", entry.name)


def _offered(state: State, set_name: str) -> Sequence[str]:
    return state.lock.sets[set_name].skills if set_name in state.lock.sets else ()
