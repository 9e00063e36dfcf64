"""The indexes that a run may search, and the source that a bare name stands for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from skillpm.engine.run import Run
from skillpm.engine.session import open_fetcher
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError, shell, some
from skillpm.registry.indexes import IndexEntry, IndexReader, Registry
from skillpm.scope.scope import Scope, with_wider
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.names import install_name
from skillpm.source import Spec
from skillpm.syntax import parse_source


@contextmanager
def index_reader(run: Run, *, refresh: bool) -> Iterator[IndexReader]:
    with open_fetcher(run) as fetcher:
        yield IndexReader(fetcher, offline=run.offline, refresh=refresh)


def open_registry(run: Run, *, refresh: bool = False) -> Registry:
    named = [(scope.base, text) for scope in with_wider(run.scope) for text in read_state(scope).manifest.indexes]
    with index_reader(run, refresh=refresh) as reader:
        return Registry(reader, named)


def look_up(run: Run, word: str) -> tuple[Spec, str]:
    """The source of a bare name, and the path at which an index last saw it. It is never guessed."""
    if (run.scope.cwd / word / SKILL_FILE).is_file():
        hint = f"write ./{word} for the folder; `skillpm search {word}` shows the others"
        raise SkillpmError(f"{word} could mean the folder here or a skill in an index", hint, kind=ErrorKind.CHOICE)
    registry = open_registry(run)
    if registry.unread:
        raise registry.unread[0]  # that index may have the name too
    for warning in registry.warnings:
        run.ui.tell(warning)
    name = install_name(word)
    entries = registry.named(name)
    if not entries:
        raise _unknown(registry, word)
    entry = entries[0] if len(entries) == 1 else _pick(run, name, entries)
    run.ui.tell(f"{name} is in {entry.source}")
    spec = parse_source(entry.source)
    return Spec(spec.source, spec.select._replace(skill=name)), entry.path


def install_command(scope: Scope, entry: IndexEntry) -> str:
    return f"skillpm install{scope.flag} {shell(entry.source, '-s', entry.name)}"


def _unknown(registry: Registry, word: str) -> SkillpmError:
    message = f"no index has a skill called {word}"
    near = list(dict.fromkeys(entry.name for entry in registry.search(word, 3)))
    if near:
        message += f"; did you mean {some(near)}?"
    hint = "`skillpm search WORDS` finds skills; a folder is written ./NAME"
    return SkillpmError(message, hint, kind=ErrorKind.NOT_FOUND)


def _pick(run: Run, name: str, entries: Sequence[IndexEntry]) -> IndexEntry:
    if run.ui.interactive:
        options = {entry.source: entry.description or entry.keywords for entry in entries}
        picked = run.ui.pick_one(f"Which {name}?", options)
        for entry in entries:
            if entry.source == picked:
                return entry
    raise SkillpmError(
        f"{len(entries)} sources offer a skill called {name}",
        "name the source, as those lines do",
        kind=ErrorKind.CHOICE,
        details=[install_command(run.scope, entry) for entry in entries],
    )
