"""`install SOURCE`: finds the entries for the skills that were chosen."""

from collections.abc import Sequence

from skillpm.doctor.left_out import left_out_notices
from skillpm.model.names import check_name
from skillpm.model.report import Report
from skillpm.model.requirement import Requirement
from skillpm.ops.install.add import Addition, EntryOptions, add, checked_hash, skill_addition, warn_of_sources
from skillpm.ops.install.linked import linked_additions
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument, parse_argument
from skillpm.ops.select.skills import Choice, Chosen, choose, installable, plugins_of
from skillpm.ops.select.targets import Targets, typed_hash
from skillpm.ops.session import ScopeSession
from skillpm.project.request import Install
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once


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
    sources = [parse_argument(run, text, ref, version, names_for="install") for text in texts]
    alias = alias or _own_alias(sources, skills)
    options.check(run.scope)
    notes = Diagnostics()
    selection: Once[Chosen] = Once()
    is_plain = not (alias or hash or options.editable)

    def select(session: ScopeSession) -> list[Addition]:
        # Once only, though the request may be made twice: a picker must not come up again.
        chosen, picked = selection.get(None, lambda: choose(session, sources, skills, notes, with_plugins=is_plain))
        session.diagnostics.extend(notes)
        warn_of_sources(session, sources)
        alone = [choice for choice in chosen if not _comes_with(choice, picked)]
        named = _by_name(installable(alone, session.diagnostics), alias)
        session.diagnostics.hint(*_left_out_of_plugins(session, list(named.values()), targets))
        goal = Install(hash=checked_hash(hash, len(named), "skill"))
        additions = [_addition(session, name, choice, goal, options) for name, choice in named.items()]
        if picked:
            from skillpm.ops.install.plugins import picked_additions

            additions += picked_additions(session, picked, options)
        may_offer = all(choice.by_name for choice in chosen)
        return additions + linked_additions(session, named, targets, options, take=with_linked, offer=may_offer)

    return add(run, select, targets)


def _comes_with(choice: Choice, plugins: Sequence[tuple[SourceArgument, str]]) -> bool:
    """Return whether a skill is in one of the plugins that were picked with it."""
    names = {name for typed, name in plugins if typed.source == choice.source}
    return bool(names) and not names.isdisjoint(plugins_of(choice.snapshot, choice.skill))


def _addition(session: ScopeSession, name: str, choice: Choice, goal: Install, options: EntryOptions) -> Addition:
    addition = skill_addition(session.state, name, choice, goal, options)
    if not (isinstance(addition.entry, Requirement) and addition.entry.editable):
        return addition
    from skillpm.ops.install.editable import with_edits_moved

    return with_edits_moved(session, addition, choice)


def _left_out_of_plugins(session: ScopeSession, choices: Sequence[Choice], targets: Targets) -> list[str]:
    manifest = session.state.manifest
    agents = session.placement.agents
    if targets.agents:
        agents = (*(agents if manifest.agents or session.scope.is_personal else ()), *targets.agents)
    return left_out_notices(
        session.scope, manifest, [(choice.snapshot, choice.skill.path) for choice in choices], agents
    )


def _own_alias(sources: Sequence[SourceArgument], skills: Sequence[str]) -> str | None:
    """Return the alias of an entry that was typed by its name, so that it keeps that name."""
    aliases = [typed.looked_up for typed in sources if typed.looked_up not in (None, typed.select.skill)]
    if aliases and (len(sources) > 1 or skills):
        raise SkillpmError(
            f"{aliases[0]} gives the skill another name", "install it in a command of its own", kind=ErrorKind.USAGE
        )
    return aliases[0] if aliases else None


def _by_name(choices: Sequence[Choice], alias: str | None) -> dict[str, Choice]:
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
        named[name] = choice
    return named


def _place(choice: Choice) -> str:
    if choice.skill.path == ".":
        return choice.source.label
    return f"{choice.source.label} ({choice.skill.path})"
