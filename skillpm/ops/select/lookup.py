"""The indexes that a run may search, and the source that a bare name stands for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from skillpm.index.indexes import IndexEntry, IndexReader, Registry
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.model.requirement import Requirement
from skillpm.model.source import Spec
from skillpm.model.syntax import parse_source
from skillpm.ops.run import Run
from skillpm.ops.session import open_fetcher
from skillpm.project.layers import read_state
from skillpm.project.scope import Scope, with_wider
from skillpm.util.errors import ErrorKind, SkillpmError, shell, some


@contextmanager
def index_reader(run: Run, *, refresh: bool) -> Iterator[IndexReader]:
    with open_fetcher(run) as fetcher:
        yield IndexReader(fetcher, offline=run.offline, refresh=refresh)


def named_indexes(run: Run) -> list[tuple[Scope, str]]:
    return [(scope, text) for scope in with_wider(run.scope) for text in read_state(scope).manifest.indexes]


def open_registry(run: Run, *, refresh: bool = False) -> Registry:
    named = [(scope.base, text) for scope, text in named_indexes(run)]
    with index_reader(run, refresh=refresh) as reader:
        return Registry(reader, named)


def complete_registry(run: Run) -> Registry:
    """Open the indexes, and raise if one cannot be read, since it may have the name that is looked up."""
    registry = open_registry(run)
    if registry.unread:
        raise registry.unread[0]
    return registry


def own_entry(run: Run, name: str) -> Requirement | None:
    """Return what this scope's manifest has under a name, by an entry of its own or through a set."""
    state = read_state(run.scope)
    if name in state.manifest.packages or not state.manifest.sets:
        return state.manifest.packages.get(name)
    package = state.lock.packages.get(name)
    entry = state.manifest.sets.get(package.set or "") if package else None
    if package is None or entry is None:
        return None
    return package.requirement if entry.inherits else entry.member(name)


def look_up(run: Run, word: str, command: str) -> tuple[Spec, str]:
    """Return the source of a bare name, and the path at which an index last saw it. It is never guessed."""
    if (run.scope.cwd / word / SKILL_FILE).is_file():
        hint = f"write ./{word} for the folder; `skillpm search {word}` shows the others"
        raise SkillpmError(f"{word} could mean the folder here or a skill in an index", hint, kind=ErrorKind.CHOICE)
    registry = complete_registry(run)
    for warning in registry.warnings:
        run.ui.tell(warning)
    name = install_name(word)
    entries = [entry for entry in registry.named(name) if not entry.is_plugin]
    if not entries:
        raise _unknown(run.scope, registry, word)
    entry = entries[0] if len(entries) == 1 else _pick(run, name, entries, command)
    run.ui.tell(f"{name} is in {entry.source}")
    spec = parse_source(entry.source)
    return Spec(spec.source, spec.select._replace(skill=name)), entry.path


def install_command(scope: Scope, entry: IndexEntry, command: str = "install") -> str:
    option = "--plugin" if entry.is_plugin else "-s"
    return f"skillpm {command}{scope.flag} {shell(entry.source, option, entry.name)}"


def _unknown(scope: Scope, registry: Registry, word: str) -> SkillpmError:
    message = f"no index has a skill called {word}"
    plugins = registry.named(install_name(word))
    if plugins:
        commands = [install_command(scope, entry) for entry in plugins]
        hint = "name the marketplace too, as in one of the commands above"
        return SkillpmError(f"{message}, but a plugin has that name", hint, kind=ErrorKind.NOT_FOUND, details=commands)
    found, _ = registry.search(word, 10)
    skills = [entry.name for entry in found if not entry.is_plugin]
    near = list(dict.fromkeys(skills))[:3]
    if near:
        message += f"; did you mean {some(near)}?"
    hint = "`skillpm search WORDS` finds skills; a folder is written ./NAME"
    return SkillpmError(message, hint, kind=ErrorKind.NOT_FOUND)


def _pick(run: Run, name: str, entries: Sequence[IndexEntry], command: str) -> IndexEntry:
    if run.ui.interactive:
        options = {entry.source: entry.about for entry in entries}
        picked = run.ui.pick_one(f"Which {name}?", options)
        for entry in entries:
            if entry.source == picked:
                return entry
    raise SkillpmError(
        f"{len(entries)} sources offer a skill called {name}",
        "name the source too, as in one of the commands above",
        kind=ErrorKind.CHOICE,
        details=[install_command(run.scope, entry, command) for entry in entries],
    )
