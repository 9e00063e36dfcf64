"""`skillpm list`, `verify`, `agents` and `cache`: the commands that report on this machine."""

from enum import StrEnum
from functools import partial
from typing import Annotated

from typer import Argument

from skillpm.cli.options import Agents, How, Offline, Output, Where, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import describe_can, describe_origin
from skillpm.cli.render.text import Cell, say, shorten, table
from skillpm.errors import count, size
from skillpm.ops import verify as verifying
from skillpm.ops.agents import KnownAgents, list_agents
from skillpm.ops.cache import CacheSize, measure_cache
from skillpm.ops.listing import Listing, list_skills

_STATES = {"ok": "green", "unmanaged": "dim"}


class CacheAction(StrEnum):
    info = "info"
    dir = "dir"
    clean = "clean"


def list_(output: Output, where: Where, agents: Agents = None) -> int:
    """List every skill that each agent sees, managed or not.

    Example: skillpm list -a claude-code
    """
    listing = list_skills(start(where, output), agents or ())
    body = partial(_print_listing, verbose=output.verbose)
    return finish(listing, output, body, lambda _: "" if listing.skills else "no skills; `skillpm install` adds some")


def verify(output: Output, where: Where, offline: Offline = False) -> int:
    """Check, offline, that the manifest, the lock and every installed file agree.

    Example: skillpm sync --locked && skillpm verify
    """

    def summary(verdict: verifying.Verdict) -> str:
        checked = (
            f"{count(verdict.skills, 'skill')} ({count(verdict.files, 'file')} in {count(verdict.copies, 'folder')})"
        )
        return f"{count(len(verdict.problems), 'problem')} in {checked}" if verdict.problems else f"verified {checked}"

    return finish(verifying.verify(start(where, output, How(offline=offline))), output, lambda _: None, summary)


def agents(
    output: Output,
    where: Where,
    active: Annotated[bool, flag("--active", help="Only those that are chosen or on this machine.")] = False,
) -> int:
    """List the known agents and their folders.

    Example: skillpm agents --active
    """
    known = list_agents(start(where, output))
    if active:
        known = KnownAgents([agent for agent in known.agents if agent.chosen or agent.detected])
    return finish(known, output, partial(_print_agents, system=where.system))


def cache(
    output: Output,
    action: Annotated[
        CacheAction, Argument(metavar="ACTION", help="Its size, its folder, or empty it.")
    ] = CacheAction.info,
) -> int:
    """Show the cache's size, or empty it. Installed skills do not depend on it.

    Example: skillpm cache clean
    """

    def body(cache: CacheSize) -> None:
        if cache.cleaned:
            say(f"freed {size(cache.bytes)}")
            return
        say(cache.path)
        if action is CacheAction.info:
            table([[name, size(used)] for name, used in {**cache.parts, "total": cache.bytes}.items()], indent="  ")

    return finish(measure_cache(clean=action is CacheAction.clean), output, body)


def _print_listing(listing: Listing, *, verbose: bool) -> None:
    rows: list[list[Cell]] = []
    for skill in listing.skills:
        readers = [f"{id} (shadowed)" if id in skill.shadowed_for else id for id in skill.agents]
        rows.append(
            [
                (skill.name, "bold"),
                skill.scope,
                (skill.state, _STATES.get(skill.state, "yellow")),
                describe_origin(skill.origin) if skill.origin else "",
                (shorten(describe_can(skill.can), 200 if verbose else 32), "yellow"),
                f"{skill.tokens.always:,} + {skill.tokens.on_use:,}" if skill.tokens else "",
                ", ".join(skill.folders if verbose else readers),
            ]
        )
    if rows:
        table([[(title, "dim") for title in ("skill", "scope", "state", "source", "can", "tokens", "seen by")], *rows])
        totals = ", ".join(f"{one.tokens:,} for {one.id}" for one in listing.agents if one.skills)
        say(("tokens are estimates, always loaded + on use" + (totals and f"; always loaded in all: {totals}"), "dim"))


def _print_agents(known: KnownAgents, *, system: bool) -> None:
    rows: list[list[Cell]] = [
        [(title, "dim") for title in ("agent", "name", "project", "system" if system else "user", "")]
    ]
    for agent in sorted(known.agents, key=lambda one: not (one.chosen or one.detected)):
        marks = ["chosen"] * agent.chosen + ["on this machine"] * agent.detected
        folder = agent.system if system else agent.user
        rows.append([(agent.id, "bold"), agent.name, agent.project, folder or "-", (", ".join(marks), "green")])
    table(rows)
