"""`init --team` and `init --github`: write the files that install a team's skills with no step of a teammate's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skillpm.agents.placement import Placement
from skillpm.agents.table import AGENTS
from skillpm.agents.team.files import path_in_repository, team_entries
from skillpm.agents.team.start_hooks import START_HOOKS
from skillpm.model.entry import Entry
from skillpm.model.report import Report
from skillpm.ops.common.own_address import FROM_HINT, installed_address, pinned_origin
from skillpm.ops.pipeline import change
from skillpm.ops.run import Run
from skillpm.ops.select.targets import Targets, edit_targets
from skillpm.ops.session import ScopeSession
from skillpm.project.layers import read_state
from skillpm.project.manifest import TeamSetup
from skillpm.project.request import Request
from skillpm.project.scope import Scope, git_root
from skillpm.sources.git.checkout import matched_by_ignore_rules, tracked_files
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, listed
from skillpm.util.frozen import frozen

_OFFERED = (*START_HOOKS, "opencode")
_COPILOT_SETUP = "copilot-setup-steps.yml"


@frozen
class Choices:
    """What was typed. None leaves a thing as it is."""

    start_hooks: bool | None
    workflows: bool | None
    address: str | None
    agents: Sequence[str]


def set_up(run: Run, choices: Choices) -> Report:
    scope = run.scope
    _require_repository(scope, choices)
    state = read_state(scope).only(scope.layer)
    setup = _chosen_setup(run, state.manifest.team, choices)
    agents = choices.agents
    if choices.start_hooks and not agents and run.ui.interactive and not run.yes:
        agents = run.ui.pick("Which agents does your team use?", {id: AGENTS[id].name for id in _OFFERED})
    team_agents: list[str] = []

    def make_request(session: ScopeSession) -> Request:
        edits = edit_targets(session.state, Targets(agents))
        if setup.keys:
            edits.put("team", setup.keys)
        else:
            edits.drop("team", "")
        team_agents[:] = Placement(session.state.edited(scope.layer, edits)).agents
        return Request("init", {}, edits=edits, sets_up_team=_named_entries(scope, choices, setup.address, team_agents))

    report = change(run, make_request)
    has_new_manifest = fs.read_bytes(scope.manifest) != state.layers[0].manifest_data
    if report.applied and (report.settings or has_new_manifest):
        report.diagnostics.hint(_how_to_commit(scope, report))
    if choices.workflows and _copilot_lacks_a_sync(scope, report):
        step = f"- run: pipx run --spec {setup.address} skillpm sync --locked"
        report.diagnostics.hint(f"to keep your {_COPILOT_SETUP}, add this step after its checkout: `{step}`")
    if choices.start_hooks:
        report.diagnostics.hint(*_what_is_left(scope, setup, team_agents))
    return report


def _named_entries(scope: Scope, choices: Choices, address: str, agents: Sequence[str]) -> list[Entry]:
    """Return the entries that the flags name, so that `--team --force` leaves an edited workflow alone."""
    added = TeamSetup(choices.start_hooks is True, choices.workflows is True, address)
    removed = TeamSetup(choices.start_hooks is False, choices.workflows is False)
    unwanted = [entry._replace(value=None) for entry in team_entries(scope, removed, agents)]
    return [*team_entries(scope, added, agents), *unwanted]


def _require_repository(scope: Scope, choices: Choices) -> None:
    path = path_in_repository(scope)
    top = git_root(scope.root) if scope.kind == "project" else None
    if top is None:
        hint = "run `git init` first" if scope.kind == "project" else "run this in your team's repository"
        raise SkillpmError("a team's files belong in a git repository", hint, kind=ErrorKind.USAGE)
    if choices.start_hooks and path is None:
        hint = "run this at the top of the repository, with this folder among its members"
        raise SkillpmError("this folder's path has a character that a hook cannot spell", hint, kind=ErrorKind.USAGE)
    if choices.workflows and path != ".":
        hint = "run this there; the workflows cover its members too"
        raise SkillpmError("GitHub reads workflows only at the top of a repository", hint, kind=ErrorKind.USAGE)


def _chosen_setup(run: Run, old: TeamSetup, choices: Choices) -> TeamSetup:
    start_hooks = old.start_hooks if choices.start_hooks is None else choices.start_hooks
    workflows = old.workflows if choices.workflows is None else choices.workflows
    if not (start_hooks or workflows):
        return TeamSetup()
    address = pinned_origin(run, choices.address) if choices.address else old.address or installed_address()
    if workflows and not address:
        typed = run.ui.ask_text("The address of skillpm's git repository")
        if not typed:
            raise SkillpmError("the workflows must say where to get skillpm", FROM_HINT, kind=ErrorKind.USAGE)
        address = pinned_origin(run, typed)
    return TeamSetup(start_hooks, workflows, address)


def _copilot_lacks_a_sync(scope: Scope, report: Report) -> bool:
    """Return whether the team's own set-up steps were left. Copilot reads no second file."""
    is_left = any(_COPILOT_SETUP in error.message for error in report.diagnostics.errors)
    return is_left and b"skillpm sync" not in (fs.read_bytes(scope.root / ".github/workflows" / _COPILOT_SETUP) or b"")


def _how_to_commit(scope: Scope, report: Report) -> str:
    changed = [scope.manifest, scope.lock, *(Path(each.file) for each in report.settings if each.commit)]
    tracked = tracked_files(scope.root, changed)
    files = [file for file in changed if file.exists() or file in tracked]
    words = "add -f" if matched_by_ignore_rules(scope.root, files) else "add"
    return f"commit these changes; {scope.git_command(words, files)} stages them"


def _what_is_left(scope: Scope, setup: TeamSetup, agents: Sequence[str]) -> Iterator[str]:
    by_approval: dict[str, list[str]] = {}
    for id in agents:
        if id in START_HOOKS:
            by_approval.setdefault(START_HOOKS[id].approval, []).append(AGENTS[id].name)
    for approval, names in by_approval.items():
        yield f"in {listed(names)}, each teammate must once {approval}"

    without_hook = [AGENTS[id].name for id in agents if id not in START_HOOKS and id != "universal"]
    if without_hook:
        yield f"skillpm has no start hook for {listed(without_hook)}, whose users run {scope.command('sync')}"
    if "universal" in agents and len(START_HOOKS.keys() & agents) < 2:
        command = scope.command("init", "--team", "-a", "cursor" if "codex" in agents else "codex")
        yield f"only an agent that the manifest names gets a hook; {command} adds one"
    if not setup.address:
        command = scope.command("init", "--team", "--from", "URL")
        yield f"a teammate who lacks skillpm is only told to install it; {command} has it fetched from that repository"
