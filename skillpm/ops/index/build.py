"""`index build`: publish a folder, a repository or a lock as a static site."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from skillpm.content.extract import listing
from skillpm.content.files import Content
from skillpm.content.loaded import LoadedSkill
from skillpm.content.plugin.cut import artifact_content
from skillpm.index.catalogue.folder import own_origin, own_title, require_own_pages, require_room_for_pages
from skillpm.index.publish import Catalogue, Published, add_skills, read_catalogue, require_publishable, write_site
from skillpm.model.names import SKILL_FILE, TEAM, PinKey
from skillpm.model.package import Artifact, Package
from skillpm.model.requirement import is_included
from skillpm.ops.common.own_address import installed_address, pinned_origin
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import EVERY, SourceArgument, open_argument, parse_argument
from skillpm.ops.select.skills import Choice, choose
from skillpm.ops.session import ScopeSession, Session, in_scope, open_session
from skillpm.policy.publishing import check_pinned_files, git_warnings, refuse_secrets
from skillpm.project.drift import require_no_drift
from skillpm.project.layers import read_state
from skillpm.project.scope import LOCK
from skillpm.resolver.inherit import read_other_lock
from skillpm.sources.git.sharing import GitStatus, git_status
from skillpm.sources.kinds import own_work_path
from skillpm.sources.local import FolderSnapshot
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome, failure
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.paths import join

_Loaders = Mapping[str, Callable[[], Content]]


@frozen
class Built(Outcome):
    folder: str
    skills: list[Published]


def build(
    run: Run, text: str, output: Path, *, title: str = "", origin: str = "", exclude: Sequence[str] = ()
) -> Built:
    """Write a catalogue of a source's skills.

    All or nothing, since a skill that is left out looks to its users as if it had been withdrawn.
    """
    folder = fs.real(run.scope.cwd / fs.expand_user(output))
    typed = parse_argument(run, text)
    require_room_for_pages(folder)
    earlier = _earlier(run, folder)
    origin = pinned_origin(run, origin) if origin else own_origin(folder) or installed_address()
    with open_session(run, reading=True) as session:
        diagnostics = Diagnostics()
        if (typed.select.path or typed.select.ref_and_path or typed.source.location).endswith(LOCK):
            loaders = _locked(in_scope(session, read_state(run.scope).only(TEAM)), typed, exclude, diagnostics)
        else:
            loaders = _found(session, typed, folder, exclude, diagnostics)
        if not loaders:
            raise SkillpmError(f"there is no skill to publish in {text}", "check --exclude", kind=ErrorKind.NOT_FOUND)
        skills, errors = [], []
        for name in sorted(loaders):
            try:
                skills.append(LoadedSkill(name, loaders[name]()))
                require_publishable(skills[-1])
            except (SkillpmError, OSError) as error:
                errors.append(failure(error, name))
        if errors:
            hint = "nothing was written; --exclude NAME leaves a skill out"
            return Built(str(folder), [], diagnostics=Diagnostics.of(errors=errors, hints=[hint]))
        if not run.force:
            require_own_pages(folder, skills)
        catalogue, of_versions = add_skills(folder, earlier, skills)
    published = write_site(folder, title or own_title(folder) or "Agent Skills", catalogue, origin=origin)
    hint = "put that folder, with its .well-known, on any HTTPS host; keep it between builds, so that old locks restore"
    diagnostics.warn(*of_versions)
    diagnostics.hint(hint)
    if not origin:
        diagnostics.hint("--from URL tells its readers which git repository to get skillpm from")
    return Built(str(folder), published, diagnostics=diagnostics)


def _earlier(run: Run, folder: Path) -> Catalogue:
    try:
        return read_catalogue(folder)
    except SkillpmError:
        if run.force:
            return Catalogue((), {})
        raise


def _found(
    session: Session, typed: SourceArgument, output: Path, exclude: Sequence[str], diagnostics: Diagnostics
) -> _Loaders:
    choices = choose(session, [typed], [] if typed.select.skill else [EVERY], diagnostics, with_internal=True).skills
    included = [choice for choice in choices if is_included(choice.skill.name, exclude)]
    status = _git_status(included, output)
    loaders = {
        choice.skill.name: partial(_found_content, choice, output, status.ignored)
        for choice in included
        if join(choice.skill.path, SKILL_FILE) not in status.ignored
    }
    diagnostics.warn(*git_warnings(typed.source.label, status))
    return loaders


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


def _locked(session: ScopeSession, typed: SourceArgument, exclude: Sequence[str], diagnostics: Diagnostics) -> _Loaders:
    """Return what the lock puts on disk, with its aliases and patches."""
    scope = session.scope
    packages: Mapping[str, Package | SkillpmError]
    if own_work_path(typed.source, scope.base) == fs.real(scope.lock):
        require_no_drift(session.state)
        packages = session.state.lock.packages
    else:
        packages = read_other_lock(scope, open_argument(session, typed)).packages
    packages = {name: package for name, package in packages.items() if is_included(name, exclude)}
    session.store.fetch({PinKey(name): each.pin for name, each in packages.items() if isinstance(each, Package)})
    loaders: dict[str, Callable[[], Content]] = {}
    for name, package in packages.items():
        if isinstance(package, SkillpmError):
            loaders[name] = partial(_raise, package)
            continue
        if package.holds_skills:
            diagnostics.warn(f"{name} is a {package.kind}, and a catalogue has only its skills")
        for skill in package.skills.values():
            if is_included(skill.name, exclude):
                loaders[skill.name] = partial(_locked_content, session, skill, diagnostics)
    return loaders


def _raise(error: SkillpmError) -> Content:
    raise error


def _locked_content(session: ScopeSession, skill: Artifact, diagnostics: Diagnostics) -> Content:
    content = artifact_content(skill, session.store.installed(skill.key, skill.pin))
    paths = [join(skill.folder, path) for path in content.files]
    diagnostics.warn(*check_pinned_files(session.scope, skill.name, skill.pin, paths))
    return content
