"""`index add`, `index remove` and `index list`: choose the indexes that are searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from skillpm import fs
from skillpm.engine.addresses import as_typed
from skillpm.engine.flow import change
from skillpm.engine.lookup import index_reader, install_command, named_indexes
from skillpm.engine.request import Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State, read_manifest, read_state
from skillpm.engine.typed import typed_source, unsaved_warning
from skillpm.errors import ErrorKind, SkillpmError, count, some
from skillpm.outcome import Outcome, problem
from skillpm.registry.indexes import index_address
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.source import Spec, redact
from skillpm.syntax import parse_source


@dataclass(frozen=True)
class Indexes(Outcome):
    manifest: str
    indexes: Sequence[str]
    dry_run: bool = False


@dataclass(frozen=True)
class IndexInUse:
    source: str
    scope: str
    marketplace: str | None
    """Its name, if it is one."""
    skills: int
    plugins: int


@dataclass(frozen=True)
class IndexesInUse(Outcome):
    indexes: list[IndexInUse]


def add(run: Run, text: str) -> Indexes:
    address, spec = _address(run, text)
    with index_reader(run, refresh=True) as reader:
        entries = list(reader.read(run.scope.base, spec).load())  # so that a bad one is not recorded
    result = _edit(run, f"index add {text}", lambda state, editor: editor.extend("indexes", [address]))
    if spec.source.private_url:
        result = replace(result, warnings=[unsaved_warning(run.scope, spec.source)])
    plugins = [entry for entry in entries if entry.is_plugin]
    if not plugins:
        return result
    hint = f"it has {count(len(plugins), 'plugin')}; `{install_command(run.scope, plugins[0])}` installs the first"
    return replace(result, hints=[hint])


def list_(run: Run) -> IndexesInUse:
    """This scope's, and those of the wider ones."""
    result = IndexesInUse([])
    with index_reader(run, refresh=False) as reader:
        for scope, text in named_indexes(run):
            entries = []
            try:
                index = reader.read(scope.base, parse_source(text))
                entries = list(index.load())
                result.warnings.extend(filter(None, [index.warning]))
            except (SkillpmError, OSError) as error:
                cause = problem(error)
                result.problems.append(replace(cause, message=f"could not read the index {text}: {cause.message}"))
            plugins = [entry for entry in entries if entry.is_plugin]
            name = plugins[0].marketplace if plugins else None
            result.indexes.append(IndexInUse(redact(text), scope.kind, name, len(entries) - len(plugins), len(plugins)))
    return result


def remove(run: Run, text: str) -> Indexes:
    address, _ = _address(run, text)

    def drop(state: State, editor: ManifestEditor) -> None:
        known = state.manifest.indexes
        if address not in known:
            message = f"{text} is not an index of {fs.pretty(run.scope.manifest)}"
            raise SkillpmError(message, f"it has {some(known) or 'none'}", kind=ErrorKind.NOT_FOUND)
        editor.drop("indexes", address)

    return _edit(run, f"index remove {text}", drop)


def _address(run: Run, text: str) -> tuple[str, Spec]:
    """Return the index as the manifest spells it, and as it is to be read in this run."""
    run.scope.require_rights()
    for address in as_typed(text):
        if address in read_state(run.scope).manifest.indexes:
            return address, parse_source(address)
    typed = typed_source(run, text)
    address = index_address(Spec(typed.source, typed.select))
    source, select = parse_source(address)
    return address, Spec(replace(source, private_url=typed.source.private_url), select)


def _edit(run: Run, command: str, edit: Callable[[State, ManifestEditor], None]) -> Indexes:
    """A change to the manifest that leaves every skill as it is."""
    manifest = b""

    def make_request(session: ScopeSession) -> Request:
        nonlocal manifest
        editor = ManifestEditor(session.state.manifest_data)
        edit(session.state, editor)
        manifest = editor.finish()
        return Request(command, goals={}, manifest=manifest, skip=session.state.names)

    change(run, make_request)
    file = str(run.scope.manifest)
    return Indexes(file, read_manifest(manifest, file).indexes, run.dry_run)
