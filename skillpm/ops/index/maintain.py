"""`index check` and `index refresh`: keep the files of an index true."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from skillpm.index.index_file import IndexFile, parse_index_file, render_index_file
from skillpm.index.pointers import refreshed
from skillpm.model.names import install_name
from skillpm.model.source import Spec
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument, parse_argument
from skillpm.ops.session import open_session
from skillpm.sources.fetcher import for_each_source
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, Diagnostics, Outcome, could_not_check, failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class IndexChange:
    file: str
    source: str
    added: list[str]
    removed: list[str]
    changed: list[str]
    without_summary: list[str]


@frozen
class Indexed(Outcome):
    sources: int
    skills: int
    changes: list[IndexChange] = field(default_factory=list)
    plugins: int = 0


def check(run: Run, folder: Path) -> Indexed:
    files, problems = _read_folder(run, folder)
    if not files and not problems:
        raise SkillpmError(f"{folder} has no .toml file", "give the folder of an index", kind=ErrorKind.NOT_FOUND)
    return replace(_totals(files), diagnostics=Diagnostics(problems))


def refresh(run: Run, folder: Path, texts: Sequence[str] = (), *, descriptions: bool = False) -> Indexed:
    """Rebuild the file of every source in the index, or of just the given ones, which may be new to it."""
    files, unreadable = _read_folder(run, folder)
    if unreadable or not (files or texts):
        return check(run, folder)
    to_rebuild = _files_for(run, folder, files, texts) if texts else dict(files)
    changes: list[IndexChange] = []
    diagnostics = Diagnostics()

    def rebuild(paths: list[Path]) -> None:
        for path in paths:
            old = to_rebuild[path]
            try:
                snapshot = session.fetcher.open(old.spec.source, old.spec.select)
                new = refreshed(old, snapshot, descriptions=descriptions)
                if not run.dry_run:
                    fs.write_atomic(path, render_index_file(new))
            except (SkillpmError, OSError) as error:
                cause = could_not_check(error, old.spec.source.label)
                diagnostics.add(replace(cause, hint="the entries of such a source stay as they were"))
                continue
            diagnostics.warn(*snapshot.finder.warnings)
            files[path] = new
            changes.append(_change(path, old, new))

    with open_session(run) as session:
        for_each_source([(index.spec.source, path) for path, index in to_rebuild.items()], rebuild)
    changes.sort(key=lambda change: change.file)
    return replace(_totals(files), changes=changes, diagnostics=diagnostics)


def _files_for(run: Run, folder: Path, files: Mapping[Path, IndexFile], texts: Sequence[str]) -> dict[Path, IndexFile]:
    """Return the file of each typed source: the one that it has, or an empty one."""
    paths = {index.spec.source: path for path, index in files.items()}
    chosen: dict[Path, IndexFile] = {}
    for text in texts:
        typed = parse_argument(run, text)
        source = typed.source
        name = install_name(source.github or source.location.rpartition("://")[2].removesuffix(".git"))
        path = paths.get(source, run.scope.cwd / folder / f"{name}.toml")
        if source not in paths and (path in files or path in chosen):
            raise SkillpmError(f"{fs.pretty(path)} is another source's", "rename that file", kind=ErrorKind.COLLISION)
        if typed.select.path or typed.select.skill or typed.select.ref_and_path:
            raise SkillpmError(f"an index lists a whole source, not a part of {source.label}", "give just that")
        chosen[path] = files.get(path) or _empty_file(typed)
    return chosen


def _empty_file(typed: SourceArgument) -> IndexFile:
    """Return an empty index file. It is written and read back, so that its source is held to the rules of an index."""
    empty = IndexFile(Spec(typed.source, typed.select), datetime.date.min, ())
    return parse_index_file(render_index_file(empty), typed.source.label)


def _read_folder(run: Run, folder: Path) -> tuple[dict[Path, IndexFile], list[Diagnostic]]:
    top = run.scope.cwd / folder
    paths = [top] if top.is_file() else sorted(top.glob("*.toml"))
    files: dict[Path, IndexFile] = {}
    first_with: dict[str, Path] = {}
    problems = []
    for path in paths:
        try:
            index = parse_index_file(path.read_bytes(), fs.pretty(path))
            first = first_with.setdefault(index.spec.source.location.lower(), path)
            if first != path:
                raise SkillpmError(f"{fs.pretty(path)} has the same source as {first.name}", "keep one of them")
            files[path] = index
        except SkillpmError as error:
            problems.append(replace(failure(error), code=ErrorKind.FINDING, exit_code=1))
    return files, problems


def _totals(files: Mapping[Path, IndexFile]) -> Indexed:
    skills = sum(len(index.skills) for index in files.values())
    plugins = sum(len(index.plugins) for index in files.values())
    return Indexed(len(files), skills, plugins=plugins)


def _by_name(index: IndexFile) -> dict[str, object]:
    skills: dict[str, object] = {skill.name: skill for skill in index.skills}
    return skills | {f"{plugin.name} (plugin)": plugin for plugin in index.plugins}


def _change(path: Path, old: IndexFile, new: IndexFile) -> IndexChange:
    before, after = _by_name(old), _by_name(new)
    return IndexChange(
        file=str(path),
        source=old.spec.source.label,
        added=sorted(after.keys() - before.keys()),
        removed=sorted(before.keys() - after.keys()),
        changed=sorted(name for name in before.keys() & after.keys() if before[name] != after[name]),
        without_summary=new.without_summary,
    )
