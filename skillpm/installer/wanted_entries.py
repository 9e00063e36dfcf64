"""Works out which entries a scope should have: for a plan, or once a recorded change has been taken again."""

from skillpm.agents.placement import Placement
from skillpm.agents.team.files import team_entries
from skillpm.installer.entries import Wanted
from skillpm.installer.plan import Plan
from skillpm.model.entry import TEAM_SETUP, Entry
from skillpm.model.package import TEAM
from skillpm.project.layers import State


def wanted_by_plan(before: State, plan: Plan, *, force: bool) -> Wanted:
    wanted = _of_team(before, plan.state, everything=plan.request.sets_up_team)
    return wanted._replace(is_forced=lambda owner: force and plan.request.sets_up_team)


def wanted_after_replay(before: State, after: State) -> Wanted:
    return _of_team(before, after, everything=False)


def _of_team(before: State, after: State, *, everything: bool) -> Wanted:
    """Return the entries of the team's set-up that a change of the manifest affects. People may adapt the others."""
    old, new = _set_up_by(before), _set_up_by(after)
    return Wanted(
        entries=[entry for entry in new if everything or entry not in old],
        former=[entry for entry in old if entry not in new],
        frozen=(),
        newcomers=(),
        team_files={entry.slot.file for entry in [*old, *new]},
        may_commit=lambda owner: owner == TEAM_SETUP,
        is_forced=lambda owner: False,
    )


def _set_up_by(state: State) -> list[Entry]:
    team = state.only(TEAM)
    return team_entries(team.scope, team.manifest.team, Placement(team).agents) if team.manifest.team.keys else []
