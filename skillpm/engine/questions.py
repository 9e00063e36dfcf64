"""What needs a person's yes before it is installed: capabilities that grow, and whatever runs by itself."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.engine.abilities import HIDDEN_TEXT, capabilities_of
from skillpm.engine.request import Goal, Install, Update
from skillpm.engine.session import Job
from skillpm.engine.values import Held, Question, hold
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.resolvers.kinds import is_editable, moves_unasked
from skillpm.scope.pin import Pin
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import Content
from skillpm.skill.names import skill_name

_MAY_RUN = frozenset({"hooks", "lsp", "mcp", "plugin"})


class Review(NamedTuple):
    waiting: Held | None = None
    runs: Sequence[str] = ()
    """What will run by itself, and is news to this user."""
    fingerprint: str | None = None
    needs_yes: bool = False


def review_of(job: Job, name: str, goal: Goal | None, pin: Pin, content: Content, can: tuple[str, ...]) -> Review:
    gains = _unseen(job, name, pin, can) if job.run.automatic else _gains(job, name, goal, pin, can)
    review = Review() if _MAY_RUN.isdisjoint(can) else _what_runs(job, name, goal, pin, content)
    key = f"{name} {pin.result}"
    if not (gains or review.needs_yes) or job.trust.answer(key):
        return review
    news = f"{name} would gain {some(sorted(gains), 20)}"
    if not gains:
        is_known = name in job.state.lock.skills and not job.run.automatic
        news = (
            f"{name} would change its hooks, servers or programs"
            if is_known
            else f"{name} has hooks or servers that start by themselves"
        )
    hint = _how_to_agree(job, name, goal)
    error = SkillpmError(f"{news}, which needs your approval", hint, kind=ErrorKind.CAPABILITY, details=review.runs)
    question = Question(key, f"{news}. Allow that?", [f"{name} {line}" for line in review.runs])
    return review._replace(waiting=hold(name, error)._replace(question=question))


def _what_runs(job: Job, name: str, goal: Goal | None, pin: Pin, content: Content) -> Review:
    from skillpm.engine.running import Running, as_locked, has_had, running_in

    running = running_in(job.placement, name, pin, content)
    if not running.runners:
        return Review()
    locked = job.state.lock.skills
    old = locked.get(name) or locked.get(skill_name(name))
    before = running
    if job.run.automatic:
        before = running if has_had(job, name, pin, running) else Running()
    elif pin.plugin and not (old and old.plugin and old.asked_source == pin.asked_source):
        before = Running()
    elif old and _may_differ(job, pin, old) and not _is_the_users_doing(job, name, goal, pin, old):
        before = as_locked(job, name)
    news = running.news_since(before)
    if not news and pin.plugin and not has_had(job, name, pin, running):
        return Review(runs=running.news_since(Running()), fingerprint=running.fingerprint)
    return Review(runs=news, fingerprint=running.fingerprint, needs_yes=bool(news))


def _may_differ(job: Job, pin: Pin, old: Pin) -> bool:
    """A sync restores what the lock pins with no question. A command that brings a plugin to a new agent does ask."""
    may_reach_more = job.request.edits_a_manifest or pin.agents != old.agents
    return pin != old or (pin.plugin is not None and may_reach_more)


def _how_to_agree(job: Job, name: str, goal: Goal | None) -> str:
    if job.run.automatic:
        return f"look at the change, then run {job.scope.command('sync')}"
    if isinstance(goal, Update):
        return f"read the change with {job.scope.command('diff', skill_name(name))}, then run this again with --yes"
    if name not in job.state.lock.skills and isinstance(goal, Install):
        return "to allow that, run this again with --yes"
    return "run this again on a terminal, which offers the diff before it asks; or with --yes"


def _unseen(job: Job, name: str, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """A run that nobody started takes only what this user has had installed before."""
    unseen = job.trust.unseen(name, pin.source, can)
    for hash in job.state.written.get(skill_name(name), ()) if unseen else ():
        copy = job.store.on_disk(name, hash)
        if copy:
            unseen -= set(capabilities(copy))
    return unseen


def _gains(job: Job, name: str, goal: Goal | None, pin: Pin, can: tuple[str, ...]) -> set[str]:
    """What the skill can do that nobody has agreed to."""
    abilities = set(can) - {HIDDEN_TEXT}  # which has an allowance of its own
    locked = job.state.lock.skills
    old = locked.get(name) or locked.get(skill_name(name))
    if not abilities or _is_the_users_doing(job, name, goal, pin, old):
        return set()
    if old is None:
        comes_unasked = pin.set in job.state.lock.sets or pin.needed_by or pin.build
        is_update = isinstance(goal, Update) or (moves_unasked(pin.source) and not isinstance(goal, Install))
        return abilities if is_update and comes_unasked else set()
    had = old.can
    if old != pin:
        # The installed copy is a better witness than the lock, which may have been edited to claim more.
        copy = job.store.locked(name) if old.plugin else job.store.on_disk(name, old.result)
        if copy:
            had = capabilities_of(name, old, copy.with_modes(old.executable))
    return set() if had is None else abilities - set(had)


def _is_the_users_doing(job: Job, name: str, goal: Goal | None, pin: Pin, old: Pin | None) -> bool:
    """Whether the user wrote these bytes, or asked for exactly them."""
    if isinstance(goal, Install) and goal.hash:
        return True
    if old is None or old == pin or name in job.request.pins.skills:
        return False
    if name in job.request.patches:
        return old.upstream == pin.upstream
    if isinstance(goal, Install) and goal.path and old.asked_source != pin.asked_source:
        return True  # another skill, which was asked for by name
    return is_editable(pin.source) and not job.manifest.inherits(pin.set) and not isinstance(goal, Update)
