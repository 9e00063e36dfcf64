"""What a project may do unasked. Its files may have come with a clone or a pull."""

from collections.abc import Iterable
from functools import cached_property

from skillpm.engine.run import Run
from skillpm.engine.state import State, outside_path
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.scope import consent
from skillpm.source import Source


class Trust:
    def __init__(self, run: Run, state: State, allowed: set[str]) -> None:
        """`allowed` outlives a second draft of the same run, so that nothing is asked twice."""
        self._run, self._state, self._allowed = run, state, allowed
        self._taken: set[str] = set()

    def admit(self, name: str, source: Source) -> None:
        """Before a source is read."""
        run = self._run
        self.expect(name, source)
        path = outside_path(run.scope, source)
        if path is None or str(path) in self._allowed or (source.kind == "local" and not path.exists()):
            return
        if str(path) not in consent.agreed(run.scope.root, "paths"):
            if not self.agrees(str(path), f"This project wants to copy {name} from {path}. Allow that?"):
                message = f"{name} comes from {path}, which is not a part of this project"
                raise SkillpmError(message, "`skillpm sync --yes` allows it", kind=ErrorKind.CONSENT)
            if not run.dry_run:
                consent.agree(run.scope.root, "paths", [str(path)])
        self._allowed.add(str(path))

    def expect(self, name: str, source: Source) -> None:
        """A run that nobody started uses only the sources that a run by hand has used."""
        run = self._run
        if not run.automatic or source.location in self._seen:
            return
        # An author who adds a folder to the manifest has not locked it yet, as a teammate would have.
        authored = (
            source.kind == "local" and name not in self._state.lock.skills and not outside_path(run.scope, source)
        )
        if (authored and run.automatic == "watch") or self.agrees(
            source.location, f"Use the new source {source.label}?"
        ):
            return
        hint = f"look at the change, then run `skillpm sync{run.scope.flag}`"
        raise SkillpmError(f"{name} comes from {source.label}, a source that is new here", hint, kind=ErrorKind.CONSENT)

    def agrees(self, key: str, question: str) -> bool:
        if key in self._allowed or self._run.yes or self._run.ui.confirm(question):
            self._allowed.add(key)
        return key in self._allowed

    def unseen(self, name: str, source: Source, can: Iterable[str]) -> set[str]:
        return {one for one in can if f"{source.location} {name} {one}" not in self._seen}

    def take(self, name: str, source: Source, can: Iterable[str] = ()) -> None:
        self._taken.update([source.location, *(f"{source.location} {name} {one}" for one in can)])

    def remember(self) -> None:
        if self._taken - self._seen:
            consent.agree(consent.main_checkout(self._run.scope.root), "seen", self._taken)

    @cached_property
    def _seen(self) -> set[str]:
        return consent.agreed(consent.main_checkout(self._run.scope.root), "seen")
