"""Decides which folder gets which artifact."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from skillpm.agents.builds import build_for
from skillpm.agents.folders import default_agents, detect, find_agent, install_folders, plugins_folder, settings_folder
from skillpm.agents.table import AGENTS, Agent
from skillpm.model.names import PinKey
from skillpm.model.package import EVERYONE_ELSE, PLUGIN_HOSTS, SCOPES_AGENTS, Artifact, Package
from skillpm.model.requirement import Requirement
from skillpm.project import trust_store
from skillpm.project.layers import State
from skillpm.project.manifest import Manifest
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError

PARTS = "parts"
"""The topic under which a user has agreed that plugins' parts go to every agent."""


class Placement:
    """The places of a scope's packages, for the agents and folders that its layers name."""

    def __init__(self, state: State) -> None:
        first, *rest = layers = state.layers[-1].stack
        for layer in layers:
            require_known_agents(layer.manifest, fs.pretty(layer.scope.manifest))
        self._state = state
        self._scope = first.scope
        self._manifest = state.manifest
        self._dirs = [text for layer in layers for text in layer.manifest.dirs]
        self._disabled = frozenset(state.manifest.disabled if len(state.layers) > 1 else ())
        self._audiences: dict[tuple[str, ...], dict[Path, list[str]]] = {}
        own = default_agents(first.scope) if first.manifest.agents is None else first.manifest.agents
        added = [id for layer in rest for id in layer.manifest.agents or ()]
        self.agents = tuple(dict.fromkeys([*own, *added]))
        """The scope's own agents."""

    def places(self, packages: Iterable[Package]) -> dict[Path, Artifact]:
        """Return the artifact at each place, as if no package were disabled. The first to claim a place keeps it."""
        places: dict[Path, Artifact] = {}
        for package in packages:
            by_audience: dict[str, list[Artifact]] = {}
            for artifact in package.artifacts:
                by_audience.setdefault(artifact.audience, []).append(artifact)
            for folder, audiences in self.audiences(package.agents).items():
                audience = next((each for each in audiences if each in by_audience), EVERYONE_ELSE)
                for artifact in by_audience.get(audience, ()):
                    places.setdefault(fs.child(folder, artifact.name), artifact)
            root = self.plugin_root(package)
            if root:
                places[root] = by_audience[PLUGIN_HOSTS][0]
        return places

    def plugin_root(self, package: Package) -> Path | None:
        """Return the place of the whole copy from which other agents than Claude Code get a plugin's parts."""
        root = self._root_for(package)
        return None if root is None or package.name in self.waiting else root

    def takers_at(self, path: Path, package: Package | None) -> frozenset[str]:
        """Return the agents that get a plugin's parts from the copy at this path. None loads skills from there."""
        return frozenset(self._takers(package) if package and path == self.plugin_root(package) else ())

    @cached_property
    def waiting(self) -> Collection[str]:
        """The plugins whose parts wait for a yes, in a checkout that was set up when only Claude Code got those."""
        state = self._state
        if not (state.receipts_data or state.manifest.vendor):
            return ()
        roots = {name: self._root_for(package) for name, package in state.lock.packages.items()}
        rootless = [name for name, root in roots.items() if root and not os.path.lexists(root)]
        return () if not rootless or trust_store.agreed(self._scope.root, PARTS) else rootless

    def wanted(self, packages: Iterable[Package]) -> dict[Path, Artifact]:
        """Return the places of the packages that are not disabled."""
        return self.places(package for package in packages if not self.is_disabled(package))

    def plugin_copies(self, packages: Iterable[Package]) -> dict[Path, str]:
        """Return each place that has a plugin or one of its skills, with the plugin's name."""
        places = self.places(package for package in packages if package.holds_skills)
        return {path: artifact.package for path, artifact in places.items()}

    def pins_in_use(self, package: Package) -> set[PinKey]:
        """Return the keys of the pins that some folder gets files from, and that of the package's own."""
        if len(package.pins) == 1:
            return set(package.pins)
        return {PinKey(package.name), *(artifact.key for artifact in self.places([package]).values())}

    def disabled(self, packages: Iterable[Package]) -> list[Package]:
        return [package for package in packages if self.is_disabled(package)] if self._disabled else []

    def is_disabled(self, package: Package | Requirement) -> bool:
        return package.name in self._disabled or package.set in self._disabled

    def audiences(self, agents: tuple[str, ...] | None) -> Mapping[Path, Sequence[str]]:
        """Return the folders of these agents, each with the audiences that it belongs to, the most specific first.

        `dirs` go with the scope's agents, so a package that names its own has neither.
        """
        agents = agents or (SCOPES_AGENTS,)
        if agents not in self._audiences:
            self._audiences[agents] = self._find_audiences(agents)
        if not self._audiences[agents] and self._manifest.entries:
            raise SkillpmError(f"{fs.pretty(self._scope.manifest)} has no agent and no dir", "add one with -a or --dir")
        return self._audiences[agents]

    def agents_of(self, agents: tuple[str, ...] | None) -> list[str]:
        """Return an entry's or a package's agents, with the scope's filled in."""
        groups = [self.agents if id == SCOPES_AGENTS else (id,) for id in agents or (SCOPES_AGENTS,)]
        return list(dict.fromkeys(id for group in groups for id in group))

    def folders(self) -> list[Path]:
        """Return every folder that some package may go into."""
        return list(self._find_audiences(self._every_agent()))

    def dirs(self) -> list[Path]:
        """Return the folders that a manifest names by their paths."""
        return install_folders(self._scope, (), self._dirs)

    def agents_in_play(self) -> list[Agent]:
        """Return the chosen agents, and any other on this machine."""
        chosen = [AGENTS[id] for id in self.agents_of(self._every_agent())]
        return list(dict.fromkeys([*chosen, *self.detected]))

    @cached_property
    def detected(self) -> list[Agent]:
        """Return the agents on this machine."""
        return detect(self._scope.project)

    def _root_for(self, package: Package) -> Path | None:
        if package.whole is None or not self._takers(package):
            return None
        return self._scope.contain(plugins_folder(self._scope)) / package.name

    def _takers(self, package: Package) -> list[str]:
        return [id for id in self.agents_of(package.agents) if settings_folder(AGENTS[id], self._scope)]

    def _every_agent(self) -> tuple[str, ...]:
        of_entries = [id for entry in self._manifest.entries for id in entry.agents or ()]
        return tuple(dict.fromkeys([SCOPES_AGENTS, *of_entries]))

    def _find_audiences(self, agents: tuple[str, ...]) -> dict[Path, list[str]]:
        folders: dict[Path, list[str]] = {}
        for id in self.agents_of(agents):
            [folder] = install_folders(self._scope, [id], ())
            audiences = folders.setdefault(folder, [build_for(AGENTS[id]) or EVERYONE_ELSE])
            if AGENTS[id].takes_plugins:
                audiences.insert(0, PLUGIN_HOSTS)
        for folder in self.dirs() if SCOPES_AGENTS in agents else ():
            folders.setdefault(folder, [])
        return folders


def require_known_agents(manifest: Manifest, file: str) -> None:
    """Raise if the manifest names an agent that the table lacks."""
    for agents in (manifest.agents, *(entry.agents for entry in manifest.entries)):
        for agent in agents or ():
            try:
                find_agent(agent)
            except SkillpmError as error:
                raise SkillpmError(f"{file}: {error.message}", error.hint, kind=ErrorKind.INVALID) from None
