"""The options that `install` writes into each entry, and the notice when `-a` would reach further than they do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from skillpm.agents.folders import find_agent, install_folders
from skillpm.engine.session import ScopeSession
from skillpm.engine.targets import Targets, typed_agents
from skillpm.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.scope.requirement import Requirement, SetRequirement
from skillpm.scope.scope import Scope

Entry = TypeVar("Entry", Requirement, SetRequirement)


@dataclass(frozen=True)
class EntryOptions:
    """What is not given stays as the entry has it."""

    only: Sequence[str] = ()
    """Agents, in place of the scope's. `*` gives the entry back to the scope's."""
    deps: bool | None = None

    def check(self, scope: Scope) -> None:
        install_folders(scope, [id for id in self.only if id != "*"], ())

    def applied(self, entry: Entry, current: Entry | None) -> Entry:
        agents = current.agents if current else None
        if "*" in self.only:
            agents = None
        elif self.only:
            agents = tuple(dict.fromkeys(self.only))
        deps = self.deps
        if deps is None:
            deps = current.deps if current else True
        return entry._replace(agents=agents, deps=deps)


def spread_notice(session: ScopeSession, targets: Targets, named: Collection[str]) -> list[str]:
    """`-a` adds an agent to the whole scope, which whoever names one skill may not mean. A terminal is asked first."""
    run, state = session.run, session.state
    others = sorted(
        name
        for name, pin in state.lock.skills.items()
        if pin.agents is None and not pin.build and name not in named and pin.set not in named
    )
    if not others:
        return []
    served = install_folders(run.scope, state.placement.agents, state.manifest.dirs)
    new = [id for id in typed_agents(run.scope, targets) if install_folders(run.scope, [id], ())[0] not in served]
    if not new:
        return []
    agents = some([find_agent(id).name for id in new])
    notice = f"-a also gives {agents} your {count(len(others), 'other skill')} ({some(others)})"
    instead = f"--only {shell(*new)} would install only the skills that you name, for only those agents"
    if run.ui.interactive and not run.dry_run and not session.trust.ask(notice, f"{notice}; {instead}. Go on?"):
        raise SkillpmError("nothing was installed", instead, kind=ErrorKind.CHOICE)
    return [f"{notice}; {instead}"]
