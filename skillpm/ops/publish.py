"""`index build`: a static site with a well-known index, archives named by content, and a catalogue page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import open_fetcher, read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops import notices
from skillpm.ops.choose import choose, open_typed, typed_source
from skillpm.ops.other_lock import read_other_lock
from skillpm.ops.supply import Supply, noting
from skillpm.outcome import Outcome, Problem, problem
from skillpm.registry import catalogue
from skillpm.resolvers import site
from skillpm.resolvers.fetcher import Fetcher, local_path
from skillpm.resolvers.folder import FolderTree
from skillpm.scope.lock import Pin
from skillpm.scope.manifest import is_included
from skillpm.scope.scope import LOCK
from skillpm.skill.content import Content, from_stream
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.pack import zip_chunks
from skillpm.source import Source


@dataclass(frozen=True)
class Published:
    name: str
    hash: str
    file: str
    digest: str


@dataclass(frozen=True)
class Built(Outcome):
    folder: str
    skills: list[Published]


def build(run: Run, text: str, output: Path, *, title: str = "", exclude: Sequence[str] = ()) -> Built:
    """All or nothing, since a skill that is left out looks to its users as if it had been withdrawn."""
    folder, source = fs.real(run.scope.cwd / fs.expand_user(output)), typed_source(run, text)
    page = fs.read_bytes(folder / "index.html")
    if page and catalogue.MARK.encode() not in page and not run.force:
        message = f"{fs.pretty(folder / 'index.html')} is not a page that skillpm made"
        raise SkillpmError(message, "choose another folder, or --force to replace it", kind=ErrorKind.COLLISION)
    problems: dict[str, Problem] = {}
    notes = Outcome()
    with open_fetcher(run, own=True) as fetcher:
        if (source.path or source.ref_and_path or source.location).endswith(LOCK):
            contents = _locked(run, fetcher, source, exclude, problems)
        else:
            contents = _found(run, fetcher, source, folder, exclude, problems, notes)
        skills = [LoadedSkill(name, content) for name, content in sorted(contents.items())]
        for skill in skills:
            with noting(problems, skill.name):
                _check(skill)
        if problems:
            hint = "nothing was written; --exclude NAME leaves a skill out"
            return Built(str(folder), [], problems=list(problems.values()), hints=[hint])
        if not skills:
            raise SkillpmError(f"there is no skill to publish in {text}", "check --exclude", kind=ErrorKind.NOT_FOUND)
        published = [_archive(skill, folder) for skill in skills]
        rows = [
            {
                "name": one.name,
                "type": "archive",
                "description": " ".join(skill.description.split())[:1024],
                "url": one.file.rpartition("/")[2],
                "digest": one.digest,
            }
            for skill, one in zip(skills, published, strict=True)
        ]
        index = json.dumps({"$schema": site.SCHEMA, "skills": rows}, indent=2) + "\n"
        # The index comes after the files that it names. Without .nojekyll, GitHub Pages drops dot-folders.
        fs.write_atomic(folder / site.FOLDERS[0] / "index.json", index.encode())
        fs.write_atomic(folder / ".nojekyll", b"")
        html = catalogue.render(title or "Agent Skills", skills, {one.name: one.file for one in published})
        fs.write_atomic(folder / "index.html", html.encode(errors="replace"))
    hint = "put that folder, with its .well-known, on any HTTPS host; keep it between builds, so that old locks restore"
    return Built(str(folder), published, warnings=notes.warnings, hints=[hint])


def _found(
    run: Run,
    fetcher: Fetcher,
    source: Source,
    output: Path,
    exclude: Sequence[str],
    problems: dict[str, Problem],
    notes: Outcome,
) -> dict[str, Content]:
    choices, found = choose(run, fetcher, [source], [] if source.skill else ["*"])
    notes.warnings.extend(found.warnings)
    snapshot, contents = open_typed(run, fetcher, source), {}
    for skill in (one.skill for one in choices if is_included(one.skill.name, exclude)):
        with noting(problems, skill.name):
            files = snapshot.content(skill.path).files
            if isinstance(tree := snapshot.tree, FolderTree):
                if fs.is_inside(home := tree.root / skill.path, output):
                    raise SkillpmError(f"{skill.name} lies inside the output folder", "give -o a folder of its own")
                # The site may lie inside a skill, and must not be packed into itself.
                files = {path: file for path, file in files.items() if not fs.is_inside(home / path, output)}
            contents[skill.name] = Content(files)
    return contents


def _locked(
    run: Run, fetcher: Fetcher, source: Source, exclude: Sequence[str], problems: dict[str, Problem]
) -> dict[str, Content]:
    """What the lock puts on disk, with its aliases and patches."""
    state = read_state(run.scope)
    if source.kind == "local" and local_path(run.scope.base, source) == fs.real(run.scope.lock):
        notices.require_no_drift(state)
        pins: Mapping[str, Pin] = state.lock.skills
    else:
        other = read_other_lock(run, open_typed(run, fetcher, source))
        problems |= {name: problem(fault, name) for name, fault in other.faults.items() if is_included(name, exclude)}
        pins = other.pins
    supply, contents = Supply(run, state, fetcher), {}
    supply.fetch(pins := {name: pin for name, pin in pins.items() if is_included(name, exclude)})
    for name, pin in pins.items():
        with noting(problems, name):
            contents[name] = supply.installed(name, pin)
    return contents


def _check(skill: LoadedSkill) -> None:
    for fault, cause in (
        (not site.NAME.fullmatch(skill.name), "has a name that is not 1 to 64 ASCII letters, digits and hyphens"),
        (not skill.description, "has no description"),
        ("hidden-text" in skill.can, "has text that a model reads and a person cannot see"),
    ):
        if fault:
            raise SkillpmError(f"{skill.name} {cause}, so it cannot be published", kind=ErrorKind.FINDING)


def _archive(skill: LoadedSkill, folder: Path) -> Published:
    digest = from_stream(lambda: zip_chunks(skill.content.files)).digest
    file = f"{site.FOLDERS[0]}/{skill.name}-{digest[:16]}.zip"
    fs.write_atomic(folder / file, zip_chunks(skill.content.files))
    return Published(skill.name, skill.content.hash, file, f"sha256:{digest}")
