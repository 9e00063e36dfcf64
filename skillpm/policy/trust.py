"""What a project may do unasked. Its files may have come with a clone or a pull."""

from collections.abc import Iterable
from functools import cached_property

from skillpm.model.source import Source
from skillpm.model.ui import UI
from skillpm.project import trust_store
from skillpm.project.request import Trigger
from skillpm.project.scope import Scope, main_checkout
from skillpm.sources.kinds import is_own_work, outside_path
from skillpm.util.errors import ErrorKind, SkillpmError

_INSTALLED = "installed"
_SYNCED = "synced"
"""Records a run in a scope that has no source yet."""


class Trust:
    """It lasts for a whole run, so that nothing is asked twice."""

    def __init__(self, scope: Scope, ui: UI, trigger: Trigger, *, yes: bool, dry_run: bool) -> None:
        self._scope = scope
        self._ui = ui
        self._trigger = trigger
        self._yes = yes
        self._dry_run = dry_run
        self._answers: dict[str, bool] = {}
        self._typed_paths: set[str] = set()
        self._named: set[str] | None = None

    def limit_yes_to(self, names: Iterable[str] | None) -> None:
        """Make --yes cover only the skills and sets that the command names. None is the whole scope."""
        self._named = None if names is None else set(names)

    def note_typed(self, source: Source) -> None:
        """Record a path as agreed to, since the user typed it."""
        path = outside_path(self._scope, source)
        if path:
            self._typed_paths.add(str(path))

    def admit(self, name: str, source: Source, set_name: str | None = None, *, is_locked: bool) -> None:
        """Raise unless this package's source may be read, asking first if need be."""
        self.require_known(name, source, is_locked=is_locked)
        path = outside_path(self._scope, source)
        if path is None or str(path) in self._typed_paths or str(path) in self._agreed_paths:
            return
        if is_own_work(source) and not path.exists():
            return
        is_named = self._named is None or not self._named.isdisjoint([name, set_name])
        question = f"This project wants to copy {name} from {path}. Allow that?"
        if not (self.ask(str(path), question) if is_named else self._answers.get(str(path))):
            message = f"{name} comes from {path}, which is not a part of this project"
            raise SkillpmError(message, self._how_to_allow(is_locked=is_locked or not is_named), kind=ErrorKind.CONSENT)
        if not self._dry_run:
            trust_store.agree(self._scope.root, "paths", [str(path)])

    def _how_to_allow(self, *, is_locked: bool) -> str:
        sync = self._scope.command("sync", "--yes")
        if is_locked:
            return f"{sync} allows it"
        if self._scope.manifest.exists():
            return f"--yes allows it: add that to an install, or run {sync}"
        return "run this again with --yes to allow it"

    def require_known(self, name: str, source: Source, *, is_locked: bool) -> None:
        """Raise if a run that nobody started meets a source that no run by hand has used, and gets no yes."""
        if self._trigger.may_use_new_sources or source.location in self._seen:
            return
        # An author who adds a folder to the manifest has not locked it yet, as a teammate would have.
        is_own_folder = is_own_work(source) and not is_locked and not outside_path(self._scope, source)
        if is_own_folder and self._trigger is Trigger.WATCH:
            return
        if not self.ask(source.location, f"Use the new source {source.label}?"):
            hint = f"look at the change, then run {self._scope.command('sync')}"
            message = f"{name} comes from {source.label}, a source that is new here"
            raise SkillpmError(message, hint, kind=ErrorKind.CONSENT)

    def unseen(self, name: str, source: Source, can: Iterable[str]) -> set[str]:
        """Return the capabilities that no run by hand has installed this skill with."""
        return {capability for capability in can if _capability_key(name, source, capability) not in self._seen}

    def has_installed(self, name: str) -> bool:
        return f"{_INSTALLED} {name}" in self._seen

    def answer(self, key: str) -> bool | None:
        """Return the answer to a question, or None if it has not been asked."""
        return True if self._yes else self._answers.get(key)

    def record(self, key: str, answer: bool) -> None:
        self._answers[key] = answer

    def remember(self, sources: Iterable[Source], skills: Iterable[tuple[str, Source, Iterable[str]]]) -> None:
        """Keep for later runs the sources that this one used, and the skills that it wrote with what each can do."""
        root = self._scope.root
        used = {_SYNCED, *(source.location for source in sources)}
        for name, source, can in skills:
            used.update([source.location, f"{_INSTALLED} {name}"])
            used.update(_capability_key(name, source, capability) for capability in can)
        if used - self._seen:
            trust_store.agree(main_checkout(root), "seen", used)
        if self._typed_paths:
            trust_store.agree(self._scope.manifest.parent, "paths", self._typed_paths)

    def ask(self, key: str, question: str) -> bool:
        if key not in self._answers:
            self.record(key, self._yes or self._ui.confirm(question))
        return self._answers[key]

    @cached_property
    def _seen(self) -> set[str]:
        return trust_store.agreed(main_checkout(self._scope.root), "seen")

    @cached_property
    def _agreed_paths(self) -> set[str]:
        return agreed_paths(self._scope)


def agreed_paths(scope: Scope) -> set[str]:
    """Return the folders outside a project that it may use. Those of personal skills hold in every worktree."""
    return trust_store.agreed(scope.root, "paths") | trust_store.agreed(scope.personal.manifest.parent, "paths")


def _capability_key(name: str, source: Source, capability: str) -> str:
    return f"{source.location} {name} {capability}"
