"""`skillpm list`."""

from functools import partial

from skillpm.cli.list_locks import LockFiles, list_lock_files
from skillpm.cli.options import Agents, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import describe_capabilities, describe_origin
from skillpm.cli.render.text import heading_row, say, shorten, table
from skillpm.errors import some
from skillpm.ops.list_.listing import Listing, list_skills
from skillpm.ops.list_.rows import Listed, Refusal

_STATE_STYLES = {"ok": "green", "unmanaged": "dim"}


def list_(output: OutputFlags, scope: ScopeFlags, agents: Agents = None, locks: LockFiles = None) -> int:
    """List every skill that each agent sees, managed or not.

    Example: skillpm list -a claude-code
    """
    if locks:
        return list_lock_files(output, scope, agents, locks)
    listing = list_skills(start(scope, output), agents or ())
    if not listing.skills:
        return finish(listing, output, summary="no skills; `skillpm install` adds some")
    return finish(listing, output, body=partial(_print_listing, verbose=output.verbose))


def _print_listing(listing: Listing, *, verbose: bool) -> None:
    rows = [heading_row("skill", "scope", "state", "source", "can", "tokens", "seen by")]
    for skill in listing.skills:
        state = (skill.state, _STATE_STYLES.get(skill.state, "yellow"))
        source = describe_origin(skill.origin) if skill.origin else ""
        if skill.pinned:
            source += " (pinned)"
        capabilities = shorten(describe_capabilities(skill.can), 200 if verbose else 32)
        tokens = f"{skill.tokens.always:,} + {skill.tokens.on_use:,}" if skill.tokens else ""
        seen_by = ", ".join(skill.folders if verbose else _readers(skill))
        rows.append([(skill.name, "bold"), skill.scope, state, source, (capabilities, "yellow"), tokens, seen_by])
    table(rows, below=[[], *(_holdings(skill, verbose=verbose) for skill in listing.skills)])
    for line in _refusals(listing):
        say((line, "yellow"))
    say((_token_note(listing), "dim"))


def _holdings(plugin: Listed, *, verbose: bool) -> list[str]:
    """The line below a plugin's row."""
    if not plugin.holds:
        return []
    names = [skill.name for skill in plugin.skills]
    line = f"  a plugin with {plugin.holds}"
    return [f"{line}: {some(names, len(names))}" if verbose and names else line]


def _readers(skill: Listed) -> list[str]:
    readers = [agent for agent in skill.agents if agent not in skill.shadowed_for]
    readers += [f"{agent} (shadowed)" for agent in skill.shadowed_for]
    readers += [f"{refusal.agent} ({refusal.rule})" for refusal in skill.refused_by]
    return list(dict.fromkeys(readers))


def _refusals(listing: Listing) -> list[str]:
    """A line for each agent and reason."""
    names: dict[Refusal, list[str]] = {}
    for skill in listing.skills:
        for refusal in skill.refused_by:
            names.setdefault(refusal, []).append(skill.name)
        for member in skill.skills:
            for refusal in member.refused_by:
                if refusal not in skill.refused_by:
                    names.setdefault(refusal, []).append(f"{skill.name}:{member.name}")
    return [f"{refusal.agent} does not load {some(skills)}: {refusal.reason}" for refusal, skills in names.items()]


def _token_note(listing: Listing) -> str:
    note = "tokens are estimates, always loaded + on use"
    totals = [f"{agent.tokens:,} for {agent.id}" for agent in listing.agents if agent.skills]
    if totals:
        note += f"; always loaded in all: {', '.join(totals)}"
    return note
