"""`index add`, `index remove` and `index list`: choose the indexes that are searched."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from skillpm.index.indexes import index_address
from skillpm.model.edits import Edits
from skillpm.model.names import TEAM
from skillpm.model.source import Spec, redact
from skillpm.model.syntax import parse_source
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.addresses import as_typed
from skillpm.ops.select.arguments import parse_argument, unsaved_warning
from skillpm.ops.select.lookup import index_reader, install_command, named_indexes
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State, read_state
from skillpm.project.request import Request
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError, count, some
from skillpm.util.frozen import frozen


@frozen
class Indexes(Outcome):
    manifest: str
    indexes: Sequence[str]
    dry_run: bool = False


@frozen
class IndexInUse:
    source: str
    scope: str
    marketplace: str | None
    """Its name, if it is one."""
    skills: int
    plugins: int


@frozen
class IndexesInUse(Outcome):
    indexes: list[IndexInUse]


def add(run: Run, text: str) -> Indexes:
    address, spec = _address(run, text)
    with index_reader(run, refresh=True) as reader:
        entries = list(reader.read(run.scope.base, spec).load())  # so that a bad one is not recorded
    result = _edit(run, f"index add {text}", lambda state, edits: edits.extend("indexes", [address]))
    if spec.source.private_url:
        result.diagnostics.warn(unsaved_warning(run.scope, spec.source))
    plugins = [entry for entry in entries if entry.is_plugin]
    if plugins:
        first = install_command(run.scope, plugins[0])
        result.diagnostics.hint(f"it has {count(len(plugins), 'plugin')}; `{first}` installs the first")
    return result


def list_(run: Run) -> IndexesInUse:
    """List the indexes of this scope and of the wider ones."""
    result = IndexesInUse([])
    with index_reader(run, refresh=False) as reader:
        for scope, text in named_indexes(run):
            entries = []
            try:
                index = reader.read(scope.base, parse_source(text))
                entries = list(index.load())
                result.diagnostics.warn(*filter(None, [index.warning]))
            except (SkillpmError, OSError) as error:
                cause = failure(error)
                result.diagnostics.add(replace(cause, message=f"could not read the index {text}: {cause.message}"))
            plugins = [entry for entry in entries if entry.is_plugin]
            name = plugins[0].marketplace if plugins else None
            result.indexes.append(IndexInUse(redact(text), scope.kind, name, len(entries) - len(plugins), len(plugins)))
    return result


def remove(run: Run, text: str) -> Indexes:
    address, _ = _address(run, text)

    def drop(state: State, edits: Edits) -> None:
        known = state.manifest.indexes
        if address not in known:
            message = f"{text} is not an index of {fs.pretty(run.scope.manifest)}"
            raise SkillpmError(message, f"it has {some(known) or 'none'}", kind=ErrorKind.NOT_FOUND)
        edits.drop("indexes", address)

    return _edit(run, f"index remove {text}", drop)


def _address(run: Run, text: str) -> tuple[str, Spec]:
    """Return the index as the manifest spells it, and as it is to be read in this run."""
    run.scope.require_rights()
    for address in as_typed(text):
        if address in read_state(run.scope).manifest.indexes:
            return address, parse_source(address)
    typed = parse_argument(run, text)
    address = index_address(Spec(typed.source, typed.select))
    source, select = parse_source(address)
    return address, Spec(replace(source, private_url=typed.source.private_url), select)


def _edit(run: Run, command: str, edit: Callable[[State, Edits], None]) -> Indexes:
    """Make a change to the manifest that leaves every skill as it is."""
    indexes: Sequence[str] = ()

    def make_request(session: ScopeSession) -> Request:
        nonlocal indexes
        edits = Edits()
        edit(session.state, edits)
        indexes = session.state.edited(TEAM, edits).manifest.indexes
        return Request(command, goals={}, edits=edits, skip=session.state.names)

    report = change(run, make_request, sees_all=True)
    return Indexes(str(run.scope.manifest), indexes, run.dry_run, diagnostics=report.diagnostics)
