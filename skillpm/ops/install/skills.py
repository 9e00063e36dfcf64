"""`install SOURCE`: add skills to the manifest, pin them, and put them in place, all or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from skillpm import fs
from skillpm.engine.choose import Choice, choose, installable
from skillpm.engine.flow import change
from skillpm.engine.report import Report
from skillpm.engine.request import Install, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.state import State
from skillpm.engine.targets import Targets, check_targets, edit_targets, typed_hash
from skillpm.engine.typed import Typed, typed_source
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.install.entries import EntryOptions, spread_notice
from skillpm.ops.install.linked import Linked, linked_skills
from skillpm.ops.install.warnings import source_warnings
from skillpm.outcome import Outcome
from skillpm.scope.requirement import Requirement
from skillpm.skill.discover import Finder
from skillpm.skill.names import check_name

if TYPE_CHECKING:
    from skillpm.scope.manifest_editor import ManifestEditor


def install(
    run: Run,
    texts: Sequence[str],
    *,
    skills: Sequence[str] = (),
    targets: Targets,
    options: EntryOptions,
    alias: str | None = None,
    ref: str | None = None,
    version: str | None = None,
    hash: str | None = None,
    with_linked: bool = False,
) -> Report:
    if hash is not None:
        hash = typed_hash(hash, "--hash")
    if alias is not None:
        check_name(alias, "--as")
    sources = [typed_source(run, text, ref, version, names=True) for text in texts]
    alias = alias or _own_alias(sources, skills)
    check_targets(run.scope, targets)
    options.check(run.scope)
    chosen: tuple[list[Choice], Outcome] | None = None
    linked: dict[str, Linked] | None = None

    def make_request(session: ScopeSession) -> Request:
        nonlocal chosen, linked
        state = session.state
        state.manifest  # noqa: B018 - a mistake in it is reported before any wait
        # Once only, though the request may be made twice: a picker must not come up again.
        chosen = chosen or choose(session, sources, skills)
        choices, notes = chosen
        choices, left_out = installable(choices)
        named = _by_name(run, state, choices, alias)
        if hash and len(named) != 1:
            raise SkillpmError(f"--hash names one skill, and {len(named)} were chosen", "choose one with -s")
        hints = [*notes.hints, *_left_out_of_plugins(state, choices, targets)]
        hints += spread_notice(session, targets, named)
        warnings = [*notes.warnings, *source_warnings(run.scope, sources)]
        draft = partial(request_for, state, named, replace(notes, problems=left_out, warnings=warnings, hints=hints))
        if linked is None:
            linked = linked_skills(session, draft, take=with_linked, offer=all(choice.by_name for choice in choices))
        return draft(linked)

    def request_for(state: State, named: Mapping[str, Choice], notes: Outcome, linked: Mapping[str, Linked]) -> Request:
        editor = edit_targets(state, targets)
        _release_names(state, editor, named)
        entries = [Requirement(name, choice.source, choice.select) for name, choice in named.items()]
        editor.put_skills(options.applied(entry, _current(state, entry.name)) for entry in entries)
        goals = {name: Install(choice.skill.path, hash=hash) for name, choice in named.items()}
        for name, sibling in linked.items():
            editor.put_skills([sibling.entry(name, _current(state, name))])
            goals[name] = Install(sibling.choice.skill.path)
        command = " ".join(["install", *goals])
        return Request(command, goals, Mode.ALL_OR_NOTHING, manifest=editor.finish(), notes=notes)

    return change(run.with_fresh_policies(), make_request)


def add_targets(run: Run, targets: Targets) -> Report:
    """`install` with no source: a sync, after adding agents or folders."""
    return change(run, lambda session: Request("install", manifest=edit_targets(session.state, targets).finish()))


def _left_out_of_plugins(state: State, choices: Sequence[Choice], targets: Targets) -> list[str]:
    if not any(choice.snapshot.membership for choice in choices):
        return []
    from skillpm.engine.plugins.left_out import left_out_notices

    agents = [*(state.manifest.agents or ()), *targets.agents] or state.placement.agents
    return left_out_notices(state.scope, state.manifest, choices, agents)


def _own_alias(sources: Sequence[Typed], skills: Sequence[str]) -> str | None:
    """An entry that is typed by its name keeps that name."""
    aliases = [typed.looked_up for typed in sources if typed.looked_up not in (None, typed.select.skill)]
    if aliases and (len(sources) > 1 or skills):
        raise SkillpmError(
            f"{aliases[0]} gives the skill another name", "install it in a command of its own", kind=ErrorKind.USAGE
        )
    return aliases[0] if aliases else None


def _by_name(run: Run, state: State, choices: Sequence[Choice], alias: str | None) -> dict[str, Choice]:
    if alias and len(choices) != 1:
        message = f"--as names one skill, and {len(choices)} were chosen"
        raise SkillpmError(message, "choose one with -s", kind=ErrorKind.INVALID)
    named: dict[str, Choice] = {}
    for choice in choices:
        name = alias or choice.skill.name
        rival = named.get(name, choice)
        if (rival.source, rival.skill) != (choice.source, choice.skill):
            raise SkillpmError(
                f"{name} is in both {_place(rival)} and {_place(choice)}",
                "install them one at a time, the second with --as NAME",
                kind=ErrorKind.COLLISION,
            )
        if not run.force:
            _require_free(state, name, choice)
        named[name] = choice
    return named


def _require_free(state: State, name: str, choice: Choice) -> None:
    current = _current(state, name)
    if current is None:
        return
    if (current.source, current.upstream_name) == (choice.source, choice.skill.name) and not current.plugin:
        return
    if _follows_a_rename(current, choice):
        return
    other = f"the plugin {name}" if current.plugin else name
    manifest = fs.pretty(state.scope.manifest)
    raise SkillpmError(
        f"{name} from {choice.source.label} collides with {other} from {current.source.label}, in {manifest}",
        "add --as NAME to have both, or --force to replace the one that is there",
        kind=ErrorKind.COLLISION,
    )


def _follows_a_rename(current: Requirement, choice: Choice) -> bool:
    """Whether the source that it came from has no skill of its old name, which this one then stands in for."""
    if current.plugin or current.source != choice.source:
        return False
    return current.upstream_name not in Finder(choice.snapshot.tree).named


def _current(state: State, name: str) -> Requirement | None:
    """What has the name now: an entry of its own, or a member of a set."""
    pin = state.lock.skills.get(name)
    if name not in state.manifest.skills and pin and pin.set in state.manifest.sets:
        return Requirement(name, pin.source, pin.select, pin.agents, pin.deps, pin.set)
    if name not in state.manifest.skills and pin and pin.plugin:
        return pin.requirement(name)
    return state.manifest.skills.get(name)


def _release_names(state: State, editor: "ManifestEditor", named: Mapping[str, Choice]) -> None:
    """A skill that replaces another source's takes neither its place in a set nor its patch."""
    for name, choice in named.items():
        current = _current(state, name)
        if current and current.set and name != choice.skill.name and _follows_a_rename(current, choice):
            editor.extend("exclude", [choice.skill.name], "sets", current.set)
        if current is None or (current.source == choice.source and not current.plugin):
            continue
        editor.drop("patches", name)
        if current.set:
            editor.extend("exclude", [name], "sets", current.set)


def _place(choice: Choice) -> str:
    if choice.skill.path == ".":
        return choice.source.label
    return f"{choice.source.label} ({choice.skill.path})"
