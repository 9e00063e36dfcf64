"""`index add` and `index remove`: choose the indexes that are searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skillpm import fs
from skillpm.engine.choose import typed_source
from skillpm.engine.flow import change
from skillpm.engine.lookup import index_reader
from skillpm.engine.request import Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State, read_state
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.outcome import Outcome
from skillpm.registry.indexes import index_address
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.source import Spec
from skillpm.syntax import parse_source


@dataclass(frozen=True)
class Indexes(Outcome):
    manifest: str
    indexes: Sequence[str]


def add(run: Run, text: str) -> Indexes:
    address = _address(run, text)
    with index_reader(run, refresh=True) as reader:
        list(reader.read(run.scope.base, parse_source(address)).load())  # so that a bad one is not recorded
    return _edit(run, f"index add {address}", lambda state, editor: editor.extend("indexes", [address]))


def remove(run: Run, text: str) -> Indexes:
    address = _address(run, text)

    def drop(state: State, editor: ManifestEditor) -> None:
        known = state.manifest.indexes
        if address not in known:
            message = f"{text} is not an index of {fs.pretty(run.scope.manifest)}"
            raise SkillpmError(message, f"it has {some(known) or 'none'}", kind=ErrorKind.NOT_FOUND)
        editor.drop("indexes", address)

    return _edit(run, f"index remove {address}", drop)


def _address(run: Run, text: str) -> str:
    run.scope.require_rights()
    if text in read_state(run.scope).manifest.indexes:
        return text
    typed = typed_source(run, text)
    return index_address(Spec(typed.source, typed.select))


def _edit(run: Run, command: str, edit: Callable[[State, ManifestEditor], None]) -> Indexes:
    """A change to the manifest that leaves every skill as it is."""

    def make_request(session: ScopeSession) -> Request:
        editor = ManifestEditor(session.state.manifest_data)
        edit(session.state, editor)
        return Request(command, goals={}, manifest=editor.finish(), skip=session.state.names)

    change(run, make_request)
    return Indexes(str(run.scope.manifest), read_state(run.scope).manifest.indexes)
