"""`index check`, `refresh`, `add` and `remove`: keeping an index true, and choosing the ones to search."""

import datetime
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import open_fetcher, read_state
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.choose import typed_source
from skillpm.ops.registry import index_address, read_index
from skillpm.ops.replay import recover
from skillpm.ops.supply import noting
from skillpm.ops.transact import exclusive
from skillpm.outcome import Outcome, Problem, problem
from skillpm.registry.index_file import UNKNOWN_LICENSE, IndexFile, Pointer, parse_index_file, render_index_file
from skillpm.registry.ranking import COMMON_WORDS, words_of
from skillpm.resolvers.fetcher import Fetcher, Snapshot
from skillpm.scope import journal
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.scope.swap import fingerprint
from skillpm.skill import licenses
from skillpm.skill.names import install_name
from skillpm.skill.tree import join
from skillpm.source import parse_source

_KEYWORDS = 10


@dataclass(frozen=True)
class IndexChange:
    file: str
    source: str
    added: list[str]
    removed: list[str]
    changed: list[str]


@dataclass(frozen=True)
class Indexed(Outcome):
    sources: int
    skills: int
    changes: list[IndexChange] = field(default_factory=list)


@dataclass(frozen=True)
class Indexes(Outcome):
    manifest: str
    indexes: Sequence[str]


def check(run: Run, folder: Path) -> Indexed:
    files, problems = _read_folder(run, folder)
    if not (files or problems):
        raise SkillpmError(f"{folder} has no .toml file", "give the folder of an index", kind=ErrorKind.NOT_FOUND)
    skills = sum(len(one.skills) for one in files.values())
    return Indexed(len(files), skills, problems=problems)


def refresh(run: Run, folder: Path, texts: Sequence[str] = (), *, descriptions: bool = False) -> Indexed:
    """Every source in the index, or just the given ones, which may be new to it."""
    files, unreadable = _read_folder(run, folder)
    if unreadable or not (files or texts):
        return check(run, folder)
    places = {one.source.location: path for path, one in files.items()}
    jobs = {} if texts else dict(files)
    for source in (typed_source(run, text) for text in texts):
        name = install_name(source.github or source.location.rpartition("://")[2].removesuffix(".git"))
        path = places.get(source.location, run.scope.cwd / folder / f"{name}.toml")
        if source.location not in places and (path in files or path in jobs):
            raise SkillpmError(f"{fs.pretty(path)} is another source's", "rename that file", kind=ErrorKind.COLLISION)
        if source.path or source.skill or source.ref_and_path:
            raise SkillpmError(f"an index lists a whole source, not a part of {source.label}", "give just that")
        new = IndexFile(source, datetime.date.min, ())
        jobs[path] = files.get(path) or parse_index_file(render_index_file(new), source.label)
    failures: dict[str, Problem] = {}
    changes: list[IndexChange] = []
    warnings: list[str] = []

    def rebuild(fetcher: Fetcher, path: Path, old: IndexFile) -> None:
        with noting(failures, old.source.label, checking=True):
            snapshot = fetcher.open(old.source)
            new = IndexFile(old.source, datetime.date.today(), _pointers(snapshot, old.skills, descriptions))
            warnings.extend(snapshot.finder.warnings)
            if not run.dry_run:
                fs.write_atomic(path, render_index_file(new))
            files[path] = new
            changes.append(_change(path, old, new))

    with open_fetcher(run) as fetcher:
        fetcher.side_by_side({old.source: partial(rebuild, fetcher, path, old) for path, old in jobs.items()})
    problems = [replace(one, hint="the entries of such a source stay as they were") for one in failures.values()]
    skills = sum(len(one.skills) for one in files.values())
    return Indexed(len(files), skills, sorted(changes, key=lambda one: one.file), problems=problems, warnings=warnings)


def subscribe(run: Run, text: str, *, wanted: bool) -> Indexes:
    scope = run.scope
    scope.require_rights()
    address = text if text in read_state(scope).manifest.indexes else index_address(typed_source(run, text))
    if wanted:
        list(read_index(run, scope.base, parse_source(address), refresh=True).load())
    with exclusive(run):
        recover(run)
        state = read_state(scope)
        old, known = state.manifest_data, state.manifest.indexes
        if not (wanted or address in known):
            hint = f"it has {some(known) or 'none'}"
            raise SkillpmError(f"{text} is not an index of {fs.pretty(scope.manifest)}", hint, kind=ErrorKind.NOT_FOUND)
        editor = ManifestEditor(old)
        if wanted:
            editor.extend("indexes", [address])
        else:
            editor.drop("indexes", address)
        if (new := editor.finish()) != old:
            write = journal.Write(scope.contain(scope.manifest), None if old is None else fingerprint(old), new, False)
            journal.commit(scope, f"index {'add' if wanted else 'remove'} {address}", [write], {})
    return Indexes(str(scope.manifest), read_state(scope).manifest.indexes)


def _read_folder(run: Run, folder: Path) -> tuple[dict[Path, IndexFile], list[Problem]]:
    files: dict[Path, IndexFile] = {}
    owners: dict[str, Path] = {}
    problems = []
    top = run.scope.cwd / folder
    for path in [top] if top.is_file() else sorted(top.glob("*.toml")):
        try:
            index = parse_index_file(path.read_bytes(), fs.pretty(path))
            if (first := owners.setdefault(index.source.location.lower(), path)) != path:
                raise SkillpmError(f"{fs.pretty(path)} has the same source as {first.name}", "keep one of them")
            files[path] = index
        except SkillpmError as error:
            problems.append(replace(problem(error), kind=ErrorKind.FINDING, exit_code=1))
    return files, problems


def _pointers(snapshot: Snapshot, old: Sequence[Pointer], descriptions: bool) -> list[Pointer]:
    """Keywords that a skill already has are kept, since a person may have chosen them."""
    finder, tree, before = snapshot.finder, snapshot.tree, {one.name: one for one in old}
    skills = finder.every()
    heads = {skill: finder.frontmatter(skill) for skill in skills}
    words = {skill: words_of(head.text("description")) for skill, head in heads.items()}
    spread = Counter(word for one in words.values() for word in set(one))
    texts = {folder: _license_file(snapshot, folder) for folder in {".", *(skill.path for skill in skills)}}
    tree.prefetch(filter(None, texts.values()))
    found = {folder: path and licenses.recognise_license(tree.file(path).head) for folder, path in texts.items()}
    pointers = []
    for skill, head in heads.items():
        field, was = head.text("license"), before.get(skill.name)
        # A skill that has terms of its own is not under its repository's.
        nearest = found[skill.path] if texts[skill.path] else licenses.recognise_license(field.encode())
        license = licenses.declared_license(field) or nearest or (not (field or texts[skill.path]) and found["."])
        keywords = was.keywords if was and was.keywords else _keywords(skill.name, words[skill], spread)
        described = descriptions or any(one.description for one in old)
        description = " ".join(head.text("description").split()) if described else ""
        pointers.append(Pointer(skill.name, skill.path, keywords, license or UNKNOWN_LICENSE, description))
    return pointers


def _license_file(snapshot: Snapshot, folder: str) -> str | None:
    paths = (join(folder, name) for name in licenses.FILES)
    return next((path for path in paths if (entry := snapshot.tree.entries.get(path)) and entry.kind == "file"), None)


def _keywords(name: str, words: Sequence[str], spread: Mapping[str, int]) -> str:
    """The words that set it apart within its source, sorted so that they are no quotation."""
    counts = Counter(word for word in words if len(word) > 2 and word not in COMMON_WORDS and word not in name)
    best = sorted(counts, key=lambda word: -counts[word] / (1 + math.log(spread[word])))
    return " ".join(sorted(best[:_KEYWORDS]))


def _change(path: Path, old: IndexFile, new: IndexFile) -> IndexChange:
    before, after = ({one.name: one for one in index.skills} for index in (old, new))
    changed = [name for name in before.keys() & after.keys() if before[name] != after[name]]
    added, removed = after.keys() - before.keys(), before.keys() - after.keys()
    return IndexChange(str(path), old.source.label, sorted(added), sorted(removed), sorted(changed))
