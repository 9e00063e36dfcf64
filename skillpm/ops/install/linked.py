"""`--with-linked`: the siblings that the chosen skills refer to, taken as the printed commands would take them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillpm.doctor.linked import PendingSkill, linked_siblings
from skillpm.doctor.siblings import Sibling
from skillpm.doctor.upstream import Upstreams
from skillpm.model.source import Revision, Source
from skillpm.ops.install.add import Addition, EntryOptions, current_entry, skill_addition
from skillpm.ops.select.arguments import parse_argument
from skillpm.ops.select.skills import Choice, choose
from skillpm.ops.select.targets import Targets, edit_targets
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import read_state
from skillpm.project.request import Install
from skillpm.sources.base import Snapshot
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import count, some


def linked_additions(
    session: ScopeSession,
    named: Mapping[str, Choice],
    targets: Targets,
    options: EntryOptions,
    *,
    take: bool,
    offer: bool,
) -> list[Addition]:
    """Return the skills that these refer to.

    With `take`, all in the same source. With `offer`, also those declared in another: all or none, as the user says.
    """
    run = session.run
    may_ask = offer and run.ui.interactive and not (run.yes or run.dry_run)
    if not (take or may_ask):
        return []
    state = read_state(run.scope).edited(run.scope.layer, edit_targets(session.state, targets))
    choices: dict[str, Choice] = {}
    opened: dict[tuple[Source, Revision], Snapshot] = {}

    def candidate(name: str, choice: Choice, options: EntryOptions) -> PendingSkill:
        choices[name] = choice
        tree = choice.read(name)
        opened[tree.pin.source, tree.pin.revision] = choice.snapshot
        entry = options.applied(tree.package.requirement, current_entry(session.state, name))
        package = replace(tree.package, agents=entry.agents, deps=entry.deps, layer=run.scope.layer)
        return PendingSkill(package, tree.content)

    def read(sibling: Sibling) -> PendingSkill:
        source, ref, word, _ = sibling.address
        [choice] = choose(session, [parse_argument(run, source, ref)], [word] if word else [], Diagnostics()).skills
        return candidate(sibling.name, choice, EntryOptions(only=sibling.agents or ()))

    chosen = [candidate(name, choice, options) for name, choice in named.items()]
    siblings = linked_siblings(state, run.scope, Upstreams(session.store, run.scope, opened), chosen, read)
    if take:
        siblings = [sibling for sibling in siblings if not sibling.is_elsewhere]
    elif not siblings or not _agrees(session, siblings):
        return []
    for sibling in siblings:
        if sibling.is_elsewhere:
            read(sibling)
    return [
        skill_addition(session.state, each.name, choices[each.name], Install(), EntryOptions(only=each.agents or ()))
        for each in siblings
    ]


def _agrees(session: ScopeSession, siblings: Sequence[Sibling]) -> bool:
    """Ask once about them all. Each one from another repository is named, however many there are."""
    beside = sorted(each.name for each in siblings if not each.is_elsewhere)
    elsewhere = sorted(f"{each.name} from {each.address.source}" for each in siblings if each.is_elsewhere)
    sentences = []
    if beside:
        sentences.append(f"This refers to {count(len(beside), 'other skill')} of its source: {some(beside, 12)}")
    if elsewhere:
        sentences.append(f"This needs {', '.join(elsewhere)}")
    question = ". ".join(sentences)
    them = "them" if len(siblings) > 1 else "it"
    return session.trust.ask(question, f"{question}. Install {them} too?")
