"""`disable` and `enable`: take a skill's copies away for this person alone, and bring them back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from skillpm import fs
from skillpm.engine.flow import change
from skillpm.engine.matching import described
from skillpm.engine.report import Report
from skillpm.engine.request import Keep, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State, read_state
from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.outcome import Outcome
from skillpm.scope.manifest_editor import ManifestEditor
from skillpm.skill.names import skill_name

_KEY = "disabled"


def disable(run: Run, patterns: Sequence[str]) -> Report:
    names = _chosen(run, patterns, "disable", lambda state, name: not _is_disabled(state, name))

    def edit(state: State, editor: ManifestEditor, notes: Outcome) -> None:
        _require_not_vendored(state, names)
        new = [name for name in names if not _is_disabled(state, name)]
        if new:
            editor.extend(_KEY, new)
            notes.hints.append(f"this is for you alone; {run.scope.command('enable', *(patterns or new))} undoes it")
        else:
            notes.hints.append(f"{some(names)} was disabled already")

    return _change(run, "disable", names, edit)


def enable(run: Run, patterns: Sequence[str]) -> Report:
    names = _chosen(run, patterns, "enable", _is_disabled)

    def edit(state: State, editor: ManifestEditor, notes: Outcome) -> None:
        if not any(_is_disabled(state, name) for name in _with_members(state, names)):
            notes.hints.append(f"{some(names)} was not disabled")
        for set_name in set(state.manifest.disabled).difference(names):
            members = _members(state, set_name)
            if not members.isdisjoint(names):
                editor.drop(_KEY, set_name)
                editor.extend(_KEY, sorted(members))
        for name in _with_members(state, names):
            editor.drop(_KEY, name)

    return _change(run, "enable", names, edit)


def _change(run: Run, verb: str, names: list[str], edit: Callable[[State, ManifestEditor, Outcome], None]) -> Report:
    def make_request(session: ScopeSession) -> Request:
        state = session.state
        text = state.personal.manifest_data
        editor = ManifestEditor(text)
        notes = Outcome()
        edit(state, editor, notes)
        goals = dict.fromkeys(_with_members(state, names), Keep())
        request = Request(" ".join([verb, *names]), goals, Mode.ALL_OR_NOTHING, notes=notes)
        return request if editor.finish() == (text or b"") else replace(request, personal=editor.finish())

    return change(run, make_request, sees_both=True)


def _chosen(run: Run, patterns: Sequence[str], verb: str, is_open: Callable[[State, str], bool]) -> list[str]:
    """With no pattern, a person at a terminal picks among those that `is_open`."""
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
    """Each name that can be given, with where it is from."""
    known = dict.fromkeys(state.manifest.disabled, "no longer in this scope")
    return dict(sorted((known | described(state)).items()))


def _matching(state: State, known: dict[str, str], pattern: str) -> list[str]:
    names = [name for name in known if fnmatchcase(name, pattern)]
    if names:
        return names
    plugins = state.plugins_with(pattern)
    if plugins:
        message = (
            f"{pattern} is a skill of the plugin {some(plugins)}, which can only be disabled or enabled as a whole"
        )
        hint = f"name {plugins[0]} instead; or {state.scope.command('remove', pattern)} takes just that skill out"
        raise SkillpmError(message, hint, kind=ErrorKind.CHOICE)
    message = f"nothing in this scope matches {pattern}{suggest(pattern, known)}"
    raise SkillpmError(message, f"it has {some(list(known), 8) or 'no skills'}", kind=ErrorKind.NOT_FOUND)


def _is_disabled(state: State, name: str) -> bool:
    return state.placement.is_disabled(name, state.lock.skills.get(name))


def _members(state: State, set_name: str) -> set[str]:
    return {skill_name(key) for key, pin in state.lock.skills.items() if pin.set == set_name}


def _with_members(state: State, names: Sequence[str]) -> list[str]:
    return sorted(set(names).union(*(_members(state, name) for name in names)))


def _require_not_vendored(state: State, names: Sequence[str]) -> None:
    vendored = [name for name in names if state.manifest.vendor and not state.is_personal(name)]
    if vendored:
        raise SkillpmError(
            f"{some(vendored)} cannot be disabled: with vendor = true in {fs.pretty(state.scope.manifest)}, "
            "git tracks the copies, and would show them as deleted",
            f"switch it off in your agent's own settings; or {state.scope.command('remove', *vendored)}, for everyone",
            kind=ErrorKind.REFUSED,
        )
