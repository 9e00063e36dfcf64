"""`disable --unused`: find the skills that no agent has used, say what they cost, and ask."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from skillpm.model.package import Lock
from skillpm.model.report import Report
from skillpm.ops.disable import choose_names, disable_names, require_not_vendored, with_set_members
from skillpm.ops.list_.listing import Listing, list_skills
from skillpm.ops.list_.rows import Listed
from skillpm.ops.list_.usage import with_usage
from skillpm.ops.run import Run
from skillpm.project.layers import read_state
from skillpm.util.diagnostics import Diagnostics
from skillpm.util.errors import ErrorKind, SkillpmError, count, some


def disable_unused(run: Run, patterns: Sequence[str], period: timedelta) -> Report:
    """Disable this scope's packages that had no use in the period. With patterns, only those that match."""
    state = read_state(run.scope)
    asked = with_set_members(state, choose_names(run, patterns or ["*"], "disable", lambda *_: True))
    everything = replace(list_skills(run), diagnostics=Diagnostics())
    listing = with_usage(everything, run.scope, period)
    rows = _own_rows(listing, run)
    # Copies that differ have a row each, and a use of any of them keeps the package.
    others = Counter(row.name for row in _own_rows(everything, run)) - Counter(row.name for row in rows)
    costs = {row.name: row.prompt_tokens for row in rows if row.name in asked and row.name not in others}
    kept = {
        "installed since": {row.name for row in rows if row.usage and row.usage.verdict == "new"},
        "edited": {row.name for row in rows if row.state in ("edited", "foreign")},
    }
    names = set(costs).difference(*kept.values())
    kept["needed by a skill that stays"] = needed = _needed_by_others(state.lock, names)
    going = sorted(names - needed, key=lambda name: (-costs[name], name))
    require_not_vendored(state, going)

    for records in listing.records:
        run.ui.tell(str(records))
    for reason, staying in kept.items():
        if staying & costs.keys():
            run.ui.tell(f"kept, as {reason}: {some(sorted(staying & costs.keys()))}")
    if going:
        _ask(run, {name: costs[name] for name in going})
    else:
        run.ui.tell("there is no unused skill to disable")
    report = disable_names(run, going, undo=["undo"])
    report.diagnostics.extend(listing.diagnostics.items)
    if costs and not going:
        report.diagnostics.hint(f"{run.scope.command('disable', 'NAME')} switches off a skill that was kept")
    return report


def _own_rows(listing: Listing, run: Run) -> list[Listed]:
    return [row for row in listing.skills if row.origin and row.scope == run.scope.kind and not row.root]


def _needed_by_others(lock: Lock, names: set[str]) -> set[str]:
    """Return those of the names that some other package requires, directly or not."""
    going = set(names)
    while needed := {name for name in going if not going.issuperset(lock.packages[name].required_by)}:
        going -= needed
    return names - going


def _ask(run: Run, costs: dict[str, int]) -> None:
    """Show what each package costs, and raise unless the user agrees to disable them all."""
    width = max(map(len, costs))
    for name, tokens in costs.items():
        run.ui.tell(f"  {name:{width}}  {count(tokens, 'token')}")
    saving = f"about {count(sum(costs.values()), 'token')} in every prompt"
    run.ui.tell(f"{len(costs):,} unused; disabling them saves {saving}")
    if not (run.yes or run.dry_run or run.ui.confirm(f"Disable {some(list(costs))}?")):
        hint = "" if run.ui.interactive else "to disable them, run this again with --yes"
        raise SkillpmError(f"{some(list(costs))} stayed enabled", hint, kind=ErrorKind.CHOICE)
