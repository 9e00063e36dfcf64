"""What a project may do unasked. Its files may have come with a clone or a pull."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run, Trigger
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.resolvers.kinds import is_editable, local_path
from skillpm.scope import consent
from skillpm.scope.scope import Scope, main_checkout
from skillpm.skill.names import skill_name
from skillpm.source import Source

_SYNCED = "synced"
"""Records a run in a scope that has no source yet."""


class Trust:
    """It lasts for a whole run, so that nothing is asked twice."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._answers: dict[str, bool] = {}
        self._typed_paths: set[str] = set()
        self._named: set[str] | None = None

    def limit_yes_to(self, names: Iterable[str] | None) -> None:
        """Make --yes cover only the skills and sets that the command names. None is the whole scope."""
        self._named = None if names is None else set(names)

    def extend_yes_to(self, names: Iterable[str]) -> None:
        """Make it cover the members of those sets too."""
        if self._named is not None:
            self._named.update(names)

    def note_typed(self, source: Source) -> None:
        """Whoever types a path has agreed to it."""
        path = outside_path(self._run.scope, source)
        if path:
            self._typed_paths.add(str(path))

    def admit(self, name: str, source: Source, *, is_locked: bool) -> None:
        """Before a source is read."""
        self.require_known(name, source, is_locked=is_locked)
        path = outside_path(self._run.scope, source)
        if path is None or str(path) in self._typed_paths or str(path) in self._agreed_paths:
            return
        if is_editable(source) and not path.exists():
            return
        is_named = self._named is None or skill_name(name) in self._named
        question = f"This project wants to copy {name} from {path}. Allow that?"
        if not (self.ask(str(path), question) if is_named else self._answers.get(str(path))):
            message = f"{name} comes from {path}, which is not a part of this project"
            raise SkillpmError(message, self._how_to_allow(is_locked=is_locked or not is_named), kind=ErrorKind.CONSENT)
        if not self._run.dry_run:
            consent.agree(self._run.scope.root, "paths", [str(path)])

    def _how_to_allow(self, *, is_locked: bool) -> str:
        sync = self._run.scope.command("sync", "--yes")
        if is_locked:
            return f"{sync} allows it"
        if self._run.scope.manifest.exists():
            return f"--yes allows it: add that to an install, or run {sync}"
        return "run this again with --yes to allow it"

    def require_known(self, name: str, source: Source, *, is_locked: bool) -> None:
        """A run that nobody started uses only the sources that a run by hand has used."""
        run = self._run
        if not run.automatic or source.location in self._seen:
            return
        # An author who adds a folder to the manifest has not locked it yet, as a teammate would have.
        is_own_folder = is_editable(source) and not is_locked and not outside_path(run.scope, source)
        if is_own_folder and run.trigger is Trigger.WATCH:
            return
        if not self.ask(source.location, f"Use the new source {source.label}?"):
            hint = f"look at the change, then run {run.scope.command('sync')}"
            message = f"{name} comes from {source.label}, a source that is new here"
            raise SkillpmError(message, hint, kind=ErrorKind.CONSENT)

    def unseen(self, name: str, source: Source, can: Iterable[str]) -> set[str]:
        """The capabilities that no run by hand has installed this skill with."""
        return {capability for capability in can if _capability_key(name, source, capability) not in self._seen}

    def answer(self, key: str) -> bool | None:
        """None, for a question that has not been asked."""
        return True if self._run.yes else self._answers.get(key)

    def record(self, key: str, answer: bool) -> None:
        self._answers[key] = answer

    def remember(self, sources: Iterable[Source], skills: Iterable[tuple[str, Source, Iterable[str]]]) -> None:
        """Keep for later runs the sources that this one used, and the skills that it wrote with what each can do."""
        root = self._run.scope.root
        used = {_SYNCED, *(source.location for source in sources)}
        for name, source, can in skills:
            used.add(source.location)
            used.update(_capability_key(name, source, capability) for capability in can)
        if used - self._seen:
            consent.agree(main_checkout(root), "seen", used)
        if self._typed_paths:
            consent.agree(self._run.scope.manifest.parent, "paths", self._typed_paths)

    def ask(self, key: str, question: str) -> bool:
        if key not in self._answers:
            self.record(key, self._run.yes or self._run.ui.confirm(question))
        return self._answers[key]

    @cached_property
    def _seen(self) -> set[str]:
        return consent.agreed(main_checkout(self._run.scope.root), "seen")

    @cached_property
    def _agreed_paths(self) -> set[str]:
        """Those of personal skills are kept with the personal manifest, so that they hold in every worktree."""
        scope = self._run.scope
        return consent.agreed(scope.root, "paths") | consent.agreed(scope.personal.manifest.parent, "paths")


def outside_path(scope: Scope, source: Source) -> Path | None:
    """Where a project's source is, if that is on this machine but not in the project."""
    if scope.kind != "project":
        return None
    path = local_path(source, scope.base)
    # Only a plain folder counts as inside: a repository there can borrow its objects from any other on the machine.
    if path and is_editable(source) and fs.is_inside(path, scope.root):
        return None
    return path


def _capability_key(name: str, source: Source, capability: str) -> str:
    return f"{source.location} {name} {capability}"
