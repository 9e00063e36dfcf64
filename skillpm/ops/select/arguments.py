"""A source as it was typed on the command line: parsing it, spelling it for a manifest, and opening it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillpm.model.kinds import SKILL
from skillpm.model.names import install_name
from skillpm.model.requirement import Requirement
from skillpm.model.source import Selection, Source, Spec
from skillpm.model.syntax import LOCAL, NAME, as_repository, narrow, parse_source
from skillpm.ops.run import Run
from skillpm.ops.select.addresses import as_typed
from skillpm.ops.select.lookup import look_up, own_entry
from skillpm.ops.session import Session
from skillpm.project.layers import read_state
from skillpm.project.scope import Scope, git_root
from skillpm.sources.base import Snapshot
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen

EVERY = "*"
"""The word for all of a source's skills or plugins."""
_MAY_BE_ANOTHER_KIND = (ErrorKind.UNREACHABLE, ErrorKind.NOT_A_SKILL, ErrorKind.POLICY, ErrorKind.FAILED)
"""The failures that leave open whether an address is another kind of source."""


@frozen
class SourceArgument:
    """A source from the command line, spelt as the scope's manifest would hold it."""

    source: Source
    select: Selection
    indexed_path: str | None = None
    """Where an index last saw `select.skill`, which may be stale."""
    repository: Spec | None = None
    """What else the address may mean. The snapshot has the source that it turned out to be."""
    looked_up: str | None = None
    """The name that was typed, where the address came from a file, so that nobody has agreed to it by typing it."""

    @property
    def readings(self) -> list[Spec]:
        """The sources that the address may mean, in the order to try them.

        A page of a repository is tried as that repository first: a raw SKILL.md would come without the files beside it.
        """
        plain = Spec(self.source, self.select)
        if self.repository is None:
            return [plain]
        repository = narrow(self.repository, version=self.select.version)
        if repository.select.ref_and_path:
            return [repository, plain]
        return [plain, repository]


def parse_argument(
    run: Run, text: str, ref: str | None = None, version: str | None = None, *, names_for: str = ""
) -> SourceArgument:
    """Parse a source. For the command `names_for`, a bare name is looked up in the manifest and the indexes."""
    if names_for and NAME.fullmatch(text):
        return _from_name(run, text, ref, version, names_for)
    spec = _parse_from_cwd(run.scope, text)
    repository = as_repository(text)
    if as_typed(text) != [text]:
        spec, repository = _with_secrets(run, text, spec, repository)
    if repository and _must_be_a_repository(repository, ref, version):
        spec, repository = repository, None
    if repository and any(entry.source == spec.source for entry in read_state(run.scope).manifest.entries):
        repository = None  # an earlier install has settled which kind of source it is
    spec = _narrowed(spec, ref, version)
    return SourceArgument(spec.source, spec.select, repository=repository)


def stored_readings(text: str) -> list[Spec]:
    """Parse what was typed as a manifest would, where any parameter but a known credential is part of the address."""
    readings = []
    for address in as_typed(text):
        with suppress(SkillpmError):  # its message would quote the secret
            readings.append(parse_source(address))
    return readings


def _with_secrets(run: Run, text: str, spec: Spec, repository: Spec | None) -> tuple[Spec, Spec | None]:
    """Give both readings of a public address what was typed with it, for this run's requests."""
    address, *others = as_typed(text)
    if others:
        message = f"two addresses of {spec.source.label} differ only in what may be a secret, which is not saved"
        raise SkillpmError(message, f"if it is none, write both in {run.scope.manifest.name}", kind=ErrorKind.USAGE)
    if not stored_readings(text):
        raise SkillpmError(f"the part of {text} that may be a secret is not valid in a URL", kind=ErrorKind.INVALID)
    whole = parse_source(address).source
    state = read_state(run.scope)
    known = [entry.source for entry in state.manifest.entries] + [pin.source for pin in state.lock.pins.values()]
    if whole != spec.source and whole in known:
        return Spec(whole, spec.select), None
    if spec.source.kind != "url":
        return Spec(replace(spec.source, private_url=whole.private_url), spec.select), None
    spec = Spec(replace(spec.source, private_url=address), spec.select)
    if repository is None or as_repository(address) is None:
        return spec, None
    return spec, Spec(replace(repository.source, private_url=whole.private_url), repository.select)


def unsaved_warning(scope: Scope, source: Source) -> str:
    """Say that a part of the typed address serves this run alone."""
    way = source.traits.sign_in
    warning = f"the credential in the address of {source.label} is not saved; later fetches need {way}"
    if source.kind == "url" and not {"?", ";"}.isdisjoint(source.private_url or ""):
        warning += f"; to keep a parameter that is no secret, write the whole address in {scope.manifest.name}"
    return warning


def _from_name(run: Run, name: str, ref: str | None, version: str | None, command: str) -> SourceArgument:
    own = own_entry(run, install_name(name))
    if own and own.kind != SKILL:
        hint = f"give the source that has it, {own.source.label}"
        raise SkillpmError(f"{own.name} is a {own.kind} here, and not a skill", hint, kind=ErrorKind.USAGE)
    if own:
        return from_entry(own, ref, version)
    spec, indexed_path = look_up(run, name, command)
    spec = _narrowed(spec, ref, version)
    return SourceArgument(spec.source, spec.select, indexed_path)


def _must_be_a_repository(repository: Spec, ref: str | None, version: str | None) -> bool:
    """Return whether the command asks for something that only a repository has."""
    if ref or repository.select.skill:
        return True
    return bool(version) and repository.select != Selection()


def _narrowed(spec: Spec, ref: str | None, version: str | None) -> Spec:
    if version and (ref or spec.select.ref):
        raise _ref_and_range_error()
    return narrow(spec, ref=ref, version=version)


def from_entry(entry: Requirement, ref: str | None, version: str | None) -> SourceArgument:
    """Return the source of a manifest's entry. A ref or a range that is typed takes the place of the entry's."""
    if ref and version:
        raise _ref_and_range_error()
    select = entry.select._replace(skill=entry.upstream_name)
    if ref or version:
        select = select._replace(ref=None, version=None)
    spec = narrow(Spec(entry.source, select), ref=ref, version=version)
    return SourceArgument(spec.source, spec.select, looked_up=entry.name)


def spell_path(scope: Scope, path: Path) -> str:
    """Return the path as this scope's manifest should hold it: relative, under `~`, or absolute."""
    # A user's manifest that is linked into a dotfiles repository travels with that repository.
    travels_along = fs.is_inside(path, git_root(scope.base) or scope.base)
    is_for_a_team = scope.kind == "project" and not scope.is_personal
    if travels_along or (is_for_a_team and path.drive == scope.root.drive):
        relative = Path(os.path.relpath(path, scope.base)).as_posix()
        return relative if relative.partition("/")[0] in (".", "..") else f"./{relative}"
    home = fs.real(Path.home())
    if fs.is_inside(path, home):
        return Path("~", path.relative_to(home)).as_posix()
    return path.as_posix()


def open_argument(session: Session, typed: SourceArgument, words: Sequence[str] = ()) -> Snapshot:
    """Open the first reading of the address that works.

    A version range is met by the tags of the first skill in `words`, if it has any of its own.
    """
    readings = typed.readings
    if typed.looked_up:
        session.trust.admit(typed.looked_up, typed.source, is_locked=False)
    else:
        session.trust.note_typed(typed.source)
    try:
        return _open_reading(session, readings[0], words)
    except SkillpmError as error:
        if len(readings) == 1 or error.kind not in _MAY_BE_ANOTHER_KIND:
            raise
        first = error
    try:
        return _open_reading(session, readings[1], words)
    except SkillpmError as error:
        details = [*first.details, error.message]
        raise SkillpmError(first.message, first.hint, kind=first.kind, details=details) from None


def _open_reading(session: Session, spec: Spec, words: Sequence[str]) -> Snapshot:
    source, select = spec
    if select.version and words and not select.skill:
        select = select._replace(skill=install_name(words[0]) or None)
    try:
        return session.fetcher.open(source, select)
    except SkillpmError as error:
        if source.github and (session.scope.cwd / source.github).is_dir():
            error.hint = f"owner/repo means GitHub; for the folder here, write ./{source.github}"
        raise


def _parse_from_cwd(scope: Scope, text: str) -> Spec:
    spec = parse_source(text)
    path = own_work_path(spec.source, scope.cwd)
    if path is None or not LOCAL.match(spec.source.location):
        return spec
    if path.exists():
        return parse_source(spell_path(scope, path))
    if text.endswith(".skill") and text.count("/") == 1 and text[0].isalnum():
        return parse_source(f"github:{text}")
    raise SkillpmError(f"{text} does not exist", "check the path", kind=ErrorKind.NOT_FOUND)


def _ref_and_range_error() -> SkillpmError:
    return SkillpmError("a version range and a ref cannot both be given", "keep one", kind=ErrorKind.USAGE)
