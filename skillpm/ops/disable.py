"""`disable` and `enable`: take a skill's copies away for this person alone, and bring them back."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from skillpm.model.edits import Edits
from skillpm.model.names import PERSONAL, TEAM
from skillpm.model.report import Report
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.installed import by_source, described, is_source
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import State, read_state
from skillpm.project.request import Keep, Mode, Request
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest

_KEY = "disabled"


def disable(run: Run, patterns: Sequence[str]) -> Report:
    names = choose_names(run, patterns, "disable", lambda state, name: not _is_disabled(state, name))
    return disable_names(run, names, undo=["enable", *(patterns or names)])


def disable_names(run: Run, names: Sequence[str], undo: Sequence[str]) -> Report:
    """Disable exactly these. `undo` is the command to suggest for bringing them back."""

    def make_request(session: ScopeSession) -> Request:
        state, edits = session.state, Edits()
        require_not_vendored(state, names)
        new = [name for name in names if not _is_disabled(state, name)]
        if new:
            edits.extend(_KEY, new)
            session.diagnostics.hint(f"this is for you alone; {run.scope.command(*undo)} undoes it")
        elif names:
            session.diagnostics.hint(f"{some(names)} was disabled already")
        return _request(state, "disable", names, edits)

    return change(run, make_request, sees_all=True)


def enable(run: Run, patterns: Sequence[str]) -> Report:
    names = choose_names(run, patterns, "enable", _is_disabled)

    def make_request(session: ScopeSession) -> Request:
        state, edits = session.state, Edits()
        if not any(_is_disabled(state, name) for name in with_set_members(state, names)):
            session.diagnostics.hint(f"{some(names)} {'was' if len(names) == 1 else 'were'} not disabled")
        for set_name in sorted(set(state.manifest.disabled).difference(names)):
            members = state.lock.members_of(set_name)
            if not set(members).isdisjoint(names):
                edits.drop(_KEY, set_name)
                edits.extend(_KEY, sorted(members))
        for name in with_set_members(state, names):
            edits.drop(_KEY, name)
        return _request(state, "enable", names, edits)

    return change(run, make_request, sees_all=True)


def _request(state: State, verb: str, names: Sequence[str], edits: Edits) -> Request:
    goals = dict.fromkeys(with_set_members(state, names), Keep())
    return Request(" ".join([verb, *names]), goals, Mode.ALL_OR_NOTHING, edits, layer=PERSONAL)


def choose_names(run: Run, patterns: Sequence[str], verb: str, is_open: Callable[[State, str], bool]) -> list[str]:
    """Return the names that the patterns match. With none, a person at a terminal picks among those that `is_open`."""
    if run.scope.kind == "system":
        hint = f"{run.scope.command('remove', 'NAME')} takes a skill out for everyone"
        raise SkillpmError("skills in the system scope cannot be disabled or enabled", hint, kind=ErrorKind.USAGE)
    state = read_state(run.scope)
    state.require_manifest()
    known = _described(state)
    if patterns:
        return list(dict.fromkeys(name for pattern in patterns for name in _matching(state, known, pattern)))
    choices = {name: about for name, about in known.items() if is_open(state, name)}
    if not choices:
        raise SkillpmError(f"there is nothing to {verb}", kind=ErrorKind.NOT_FOUND)
    picked = run.ui.pick(f"Which to {verb}?", choices) if run.ui.interactive else ()
    if not picked:
        hint = f"name some, as in {run.scope.command(verb, next(iter(choices)))}"
        raise SkillpmError(f"nothing was chosen to {verb}, of {some(list(choices), 8)}", hint, kind=ErrorKind.CHOICE)
    return list(picked)


def _described(state: State) -> dict[str, str]:
    """Return each name that can be given, with where it is from."""
    known = dict.fromkeys(state.manifest.disabled, "no longer in this scope")
    return dict(sorted((known | described(state)).items()))


def _matching(state: State, known: dict[str, str], pattern: str) -> list[str]:
    if is_source(pattern):
        names = by_source(state, pattern).names
    else:
        names = [name for name in known if fnmatchcase(name, pattern)]
    if names:
        return names
    plugins = state.lock.holders_of(pattern)
    if plugins:
        message = (
            f"{pattern} is a skill of the plugin {some(plugins)}, which can only be disabled or enabled as a whole"
        )
        hint = f"name {plugins[0]} instead; or {state.scope.command('remove', pattern)} takes just that skill out"
        raise SkillpmError(message, hint, kind=ErrorKind.CHOICE)
    message = f"nothing in this scope matches {pattern}{suggest(pattern, known)}"
    raise SkillpmError(message, f"it has {some(list(known), 8) or 'no skills'}", kind=ErrorKind.NOT_FOUND)


def require_not_vendored(state: State, names: Sequence[str]) -> None:
    vendored = [name for name in names if state.manifest.vendor and state.layer_of(name).name == TEAM]
    if vendored:
        raise SkillpmError(
            f"{some(vendored)} cannot be disabled: with vendor = true in {fs.pretty(state.scope.manifest)}, "
            "git tracks the copies, and would show them as deleted",
            f"switch it off in your agent's own settings; or {state.scope.command('remove', *vendored)}, for everyone",
            kind=ErrorKind.REFUSED,
        )


def _is_disabled(state: State, name: str) -> bool:
    package = state.lock.packages.get(name)
    return name in state.manifest.disabled or (package is not None and package.set in state.manifest.disabled)


def with_set_members(state: State, names: Sequence[str]) -> list[str]:
    return sorted({*names, *(name for name, package in state.lock.packages.items() if package.set in names)})
