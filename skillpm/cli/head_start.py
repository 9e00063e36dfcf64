"""Sends a command's first requests before its code is loaded, so that the two waits overlap.

Only the plainest command lines qualify, in a project that is under no policy. When in doubt there is no head start:
the command then makes the same requests itself.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from skillpm.model.source import Selection, Source
from skillpm.model.syntax import parse_source
from skillpm.project.scope import MANIFEST, Scope, find_scope, folders_above, system_configs, user_config
from skillpm.sources import cache
from skillpm.util import fs
from skillpm.util.errors import SkillpmError

_PLAIN_FLAGS = {"-q", "--quiet", "-y", "--yes", "--json"}
_FLAGS = {
    "install": {*_PLAIN_FLAGS, "-s", "--skill", "-a", "--agent", "--plugin", "--all", "-l", "--list"},
    "update": _PLAIN_FLAGS,
    "sync": {*_PLAIN_FLAGS, "--locked"},
}
_MOST_SOURCES = 8

_Refs = Mapping[Source, Collection[str | None]]
"""What to fetch of each source: refs, commits, or None for its default branch."""


@contextmanager
def first_requests(argv: Sequence[str]) -> Iterator[bool]:
    """Begin the command's fetches, and end those that it leaves. Yield whether it is known to have work to do."""
    with ExitStack() as stack:
        has_work = False
        with suppress(SkillpmError, OSError, ValueError):  # the command reports it
            has_work = _begin(argv[0], argv[1:], stack)
        yield has_work


def _begin(command: str, words: Sequence[str], stack: ExitStack) -> bool:
    flags = {word for word in words if word.startswith("-")}
    if not flags <= _FLAGS[command]:
        return False
    scope = find_scope()
    if scope.kind != "project" or _may_have_policy(scope):
        return False
    wanted: _Refs = {}
    if command == "install" and words:
        wanted = _to_install(scope, words[0])
    elif command != "install" and flags.issuperset(words) and not scope.personal.manifest.exists():
        wanted = _to_update(scope) if command == "update" else _to_restore(scope)
    sources = [source for source in wanted if wanted[source] and _is_plain_repository(source)][:_MOST_SOURCES]
    if sources:
        from skillpm.sources.git import head_start

        stack.callback(head_start.abandon)
        for source in sources:
            head_start.begin(source, scope.base, wanted[source])
    return bool(wanted)


def _is_plain_repository(source: Source) -> bool:
    return source.kind == "git" and source.location.startswith("https://") and not source.private_url


def _may_have_policy(scope: Scope) -> bool:
    """Return False only if no manifest that reaches the project can spell the key, even with an escape."""
    folders = [*system_configs(), user_config(), *folders_above(scope.root), scope.root]
    manifests = [fs.read_bytes(folder / MANIFEST) or b"" for folder in folders]
    return any(b"policy" in data or b"\\" in data for data in manifests)


def _to_install(scope: Scope, text: str) -> _Refs:
    """Go by an address that names a repository and nothing else: no secret, no ref, and no folder that is here."""
    if not set(text).isdisjoint("@#?;& ") or "/" not in text or (scope.cwd / text).exists():
        return {}
    source, select = parse_source(text)
    return {source: [None]} if select == Selection() else {}


def _to_update(scope: Scope) -> _Refs:
    from skillpm.project.manifest import parse_manifest

    entries = parse_manifest(fs.read_bytes(scope.contain(scope.manifest)), MANIFEST).entries
    on_branches = [entry for entry in entries if not (entry.select.version or entry.select.ref_and_path)]
    return {entry.source: [entry.select.ref] for entry in on_branches}


def _to_restore(scope: Scope) -> _Refs:
    """Return a new checkout's sources, each with the commits that the cache lacks and the manifest agrees to."""
    if scope.state.exists() or any(scope.root.glob(".*/skills/*")):
        return {}
    from skillpm.project.layers import read_state

    state = read_state(scope)
    commits: dict[Source, set[str]] = {}
    for name, package in state.lock.packages.items():
        entry, pin = state.manifest.packages.get(name) or state.manifest.sets.get(package.set or ""), package.pin
        of_source = commits.setdefault(pin.source, set())
        if entry and entry.source == pin.source and pin.revision.id and not cache.has(pin.hash):
            of_source.add(pin.revision.id)
    return commits
