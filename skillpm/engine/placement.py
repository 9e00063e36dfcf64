"""Where each skill's copies go."""

from collections.abc import Mapping
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import default_agents, detect, install_folders
from skillpm.agents.table import AGENTS, Agent
from skillpm.errors import SkillpmError
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope


class Placement:
    def __init__(self, scope: Scope, manifest: Manifest) -> None:
        self._scope = scope
        self._manifest = manifest
        self._folders: dict[tuple[str, ...], list[Path]] = {}
        self.agents = default_agents(scope) if manifest.agents is None else manifest.agents
        """The scope's own."""

    def paths(self, name: str, pin: Pin | None) -> list[Path]:
        """The one answer to where a skill belongs."""
        entry = self._manifest.skills.get(name) or self._manifest.sets.get((pin and pin.set) or "")
        agents = entry.agents if entry and entry.agents is not None else self.agents
        folders = self._folders_of(agents)
        if entry and not folders:
            raise SkillpmError(f"{fs.pretty(self._scope.manifest)} has no agent and no dir", "add one with -a or --dir")
        return [folder / name for folder in folders]

    def wanted(self, pins: Mapping[str, Pin]) -> dict[Path, Pin]:
        return {path: pin for name, pin in pins.items() for path in self.paths(name, pin)}

    def folders(self) -> list[Path]:
        """Every folder that some skill may go into."""
        return self._folders_of(self._every_agent())

    def dirs(self) -> list[Path]:
        """Those that the manifest names by their paths."""
        return self._folders_of(())

    def agents_in_play(self) -> list[Agent]:
        """The chosen agents, and any other on this machine."""
        chosen = [AGENTS[id] for id in self._every_agent()]
        return list(dict.fromkeys([*chosen, *detect(self._scope.project)]))

    def _every_agent(self) -> tuple[str, ...]:
        of_entries = [id for entry in self._manifest.entries for id in entry.agents or ()]
        return tuple(dict.fromkeys([*self.agents, *of_entries]))

    def _folders_of(self, agents: tuple[str, ...]) -> list[Path]:
        if agents not in self._folders:
            self._folders[agents] = install_folders(self._scope, agents, self._manifest.dirs)
        return self._folders[agents]
