"""`index build`: publish a folder, a repository or a lock as a static site."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.choose import Choice, choose
from skillpm.engine.drift import require_no_drift
from skillpm.engine.inherit import read_other_lock
from skillpm.engine.output import check_pinned_files, git_warnings, refuse_secrets
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession, Session, in_scope, open_session
from skillpm.engine.typed import EVERY, Typed, open_typed, typed_source
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome, problem
from skillpm.registry.catalogue.folder import require_own_pages, require_room_for_pages
from skillpm.registry.publish import (
    Catalogue,
    Published,
    add_skills,
    read_catalogue,
    require_publishable,
    write_site,
)
from skillpm.resolvers.git.sharing import GitStatus, git_status
from skillpm.resolvers.kinds import editable_path
from skillpm.resolvers.local import FolderSnapshot
from skillpm.scope.pin import Pin
from skillpm.scope.requirement import is_included
from skillpm.scope.scope import LOCK
from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.extract import listing
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.names import build_of
from skillpm.skill.tree import join

_Loaders = Mapping[str, Callable[[], Content]]


@dataclass(frozen=True)
class Built(Outcome):
    folder: str
    skills: list[Published]


def build(run: Run, text: str, output: Path, *, title: str = "", exclude: Sequence[str] = ()) -> Built:
    """All or nothing, since a skill that is left out looks to its users as if it had been withdrawn."""
    folder = fs.real(run.scope.cwd / fs.expand_user(output))
    typed = typed_source(run, text)
    require_room_for_pages(folder)
    earlier = _earlier(run, folder)
    with open_session(run, reading=True) as session:
        warnings: list[str] = []
        if (typed.select.path or typed.select.ref_and_path or typed.source.location).endswith(LOCK):
            loaders = _locked(in_scope(session), typed, exclude, warnings)
        else:
            loaders, warnings = _found(session, typed, folder, exclude)
        if not loaders:
            raise SkillpmError(f"there is no skill to publish in {text}", "check --exclude", kind=ErrorKind.NOT_FOUND)
        skills, problems = [], []
        for name in sorted(loaders):
            try:
                skills.append(LoadedSkill(name, loaders[name]()))
                require_publishable(skills[-1])
            except (SkillpmError, OSError) as error:
                problems.append(problem(error, name))
        if problems:
            hint = "nothing was written; --exclude NAME leaves a skill out"
            return Built(str(folder), [], problems=problems, hints=[hint])
        if not run.force:
            require_own_pages(folder, skills)
        catalogue, of_versions = add_skills(folder, earlier, skills)
    published = write_site(folder, title or "Agent Skills", catalogue)
    hint = "put that folder, with its .well-known, on any HTTPS host; keep it between builds, so that old locks restore"
    return Built(str(folder), published, warnings=[*warnings, *of_versions], hints=[hint])


def _earlier(run: Run, folder: Path) -> Catalogue:
    try:
        return read_catalogue(folder)
    except SkillpmError:
        if run.force:
            return Catalogue((), {})
        raise


def _found(session: Session, typed: Typed, output: Path, exclude: Sequence[str]) -> tuple[_Loaders, list[str]]:
    choices, notes = choose(session, [typed], [] if typed.select.skill else [EVERY], with_internal=True)
    included = [choice for choice in choices if is_included(choice.skill.name, exclude)]
    status = _git_status(included, output)
    loaders = {
        choice.skill.name: partial(_found_content, choice, output, status.ignored)
        for choice in included
        if join(choice.skill.path, SKILL_FILE) not in status.ignored
    }
    return loaders, [*notes.warnings, *git_warnings(typed.source.label, status)]


def _git_status(choices: Sequence[Choice], output: Path) -> GitStatus:
    """Ask git about the files of these skills, which come from one source, if that is a folder of the user's."""
    if not choices or not isinstance(choices[0].snapshot, FolderSnapshot):
        return GitStatus(set(), set())
    tree, root = choices[0].snapshot.tree, choices[0].snapshot.folder
    assert root
    paths = [join(choice.skill.path, path) for choice in choices for path in listing(tree, choice.skill.path)]
    return git_status(root, [path for path in paths if not fs.is_inside(root / path, output)])


def _found_content(choice: Choice, output: Path, ignored: Collection[str]) -> Content:
    skill, snapshot = choice.skill, choice.snapshot
    files = snapshot.content(skill.path).files
    kept = {path: file for path, file in files.items() if join(skill.path, path) not in ignored}
    content = snapshot.as_shared(skill.path, Content(kept))
    if snapshot.folder is None:
        return content
    home = snapshot.folder / skill.path
    if fs.is_inside(home, output):
        raise SkillpmError(f"{skill.name} lies inside the output folder", "give -o a folder of its own")
    # The site may lie inside a skill, and must not be packed into itself.
    files = {path: file for path, file in content.files.items() if not fs.is_inside(home / path, output)}
    refuse_secrets(skill.name, home, files)
    return Content(files)


def _locked(session: ScopeSession, typed: Typed, exclude: Sequence[str], warnings: list[str]) -> _Loaders:
    """What the lock puts on disk, with its aliases and patches."""
    scope = session.scope
    skills: Mapping[str, Pin | SkillpmError]
    if editable_path(typed.source, scope.base) == fs.real(scope.lock):
        require_no_drift(session.state)
        skills = session.state.lock.skills
    else:
        skills = read_other_lock(scope, open_typed(session, typed)).skills
    skills = {name: pin for name, pin in skills.items() if is_included(name, exclude) and not build_of(name)}
    session.store.fetch({name: pin for name, pin in skills.items() if isinstance(pin, Pin)})
    return {name: partial(_locked_content, session, name, pin, warnings) for name, pin in skills.items()}


def _locked_content(session: ScopeSession, name: str, pin: Pin | SkillpmError, warnings: list[str]) -> Content:
    if isinstance(pin, SkillpmError):
        raise pin
    content = session.store.installed(name, pin)
    warnings += check_pinned_files(session.scope, name, pin, content.files)
    return content
