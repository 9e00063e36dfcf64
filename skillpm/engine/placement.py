"""Where each skill's copies go."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.builds import build_for
from skillpm.agents.folders import default_agents, detect, install_folders
from skillpm.agents.table import AGENTS, Agent
from skillpm.errors import SkillpmError
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import SCOPES_AGENTS, Pin
from skillpm.scope.scope import Scope
from skillpm.skill.names import build_key, skill_name


class Placement:
    def __init__(self, scope: Scope, manifest: Manifest, disabled: Collection[str] = ()) -> None:
        self._scope = scope.team
        self._disabled = frozenset(disabled)
        self._manifest = manifest
        self._folders: dict[tuple[str, ...], dict[Path, str | None]] = {}
        self.agents = default_agents(scope) if manifest.agents is None else manifest.agents
        """The scope's own."""

    def builds(self, name: str, pin: Pin | None) -> dict[Path, str | None]:
        """The one answer to where a skill belongs: each place, with the name of the build that is made for it."""
        name = skill_name(name)
        requirement = self._manifest.skills.get(name)
        agents = pin.agents if pin else None
        if requirement and pin is None:
            agents = requirement.agents
        folders = self._folders_of(agents or (SCOPES_AGENTS,))
        if not folders and self._manifest.entries:
            raise SkillpmError(f"{fs.pretty(self._scope.manifest)} has no agent and no dir", "add one with -a or --dir")
        return {folder / name: build for folder, build in folders.items()}

    def paths(self, name: str, pin: Pin | None) -> list[Path]:
        if pin and pin.plugin:
            return list(self._of_plugin(name, pin))
        return list(self.builds(name, pin))

    def is_disabled(self, name: str, pin: Pin | None) -> bool:
        return skill_name(name) in self._disabled or (pin is not None and pin.set in self._disabled)

    def disabled(self, pins: Mapping[str, Pin]) -> dict[str, Pin]:
        return {key: pin for key, pin in pins.items() if self.is_disabled(key, pin)} if self._disabled else {}

    def wanted(self, pins: Mapping[str, Pin]) -> dict[Path, Pin]:
        """The places of the skills that are not disabled."""
        disabled = self.disabled(pins)
        return self.places({key: pin for key, pin in pins.items() if key not in disabled} if disabled else pins)

    def places(self, pins: Mapping[str, Pin]) -> dict[Path, Pin]:
        """At each place, the pin of its own build if there is one, and else the skill's; or that of a plugin's copy."""
        wanted = {}
        for name, pin in pins.items():
            if pin.build is None and pin.plugin is None:
                for path, build in self.builds(name, pin).items():
                    wanted[path] = pins.get(build_key(name, build), pin)
        for name in sorted(name for name, pin in pins.items() if pin.plugin):
            wanted = self._of_plugin(name, pins[name]) | wanted
        return wanted

    def plugin_copies(self, pins: Mapping[str, Pin]) -> dict[Path, str]:
        """Each place that has a plugin or one of its skills, with the plugin's name."""
        return {path: name for name, pin in pins.items() if pin.plugin for path in self._of_plugin(name, pin)}

    def agents_of(self, agents: tuple[str, ...] | None) -> list[str]:
        """An entry's or a pin's agents, with the scope's filled in."""
        groups = [self.agents if id == SCOPES_AGENTS else (id,) for id in agents or (SCOPES_AGENTS,)]
        return list(dict.fromkeys(id for group in groups for id in group))

    def folders(self) -> list[Path]:
        """Every folder that some skill may go into."""
        return list(self._folders_of(self._every_agent()))

    def dirs(self) -> list[Path]:
        """Those that the manifest names by their paths."""
        return install_folders(self._scope, (), self._manifest.dirs)

    def agents_in_play(self) -> list[Agent]:
        """The chosen agents, and any other on this machine."""
        chosen = [AGENTS[id] for id in self.agents_of(self._every_agent())]
        return list(dict.fromkeys([*chosen, *self.detected]))

    @cached_property
    def detected(self) -> list[Agent]:
        """The agents on this machine."""
        return detect(self._scope.project)

    def _of_plugin(self, name: str, pin: Pin) -> dict[Path, Pin]:
        """An agent that loads a plugin from its skills folder gets it whole, and any other its skills."""
        from skillpm.scope.parts import member_pins, whole_pin

        whole, members = whole_pin(name, pin), member_pins(name, pin)
        takers = [id for id in self.agents_of(pin.agents) if AGENTS[id].takes_plugins]
        takes_whole = install_folders(self._scope, takers, ())
        copies = {}
        for path in self.builds(name, pin):
            if whole and path.parent in takes_whole:
                copies[path] = whole
            else:
                copies.update({path.with_name(member): part for member, part in members.items()})
        return copies

    def _every_agent(self) -> tuple[str, ...]:
        of_entries = [id for entry in self._manifest.entries for id in entry.agents or ()]
        return tuple(dict.fromkeys([SCOPES_AGENTS, *of_entries]))

    def _folders_of(self, agents: tuple[str, ...]) -> dict[Path, str | None]:
        """`dirs` go with the scope's agents, so an entry that names its own has neither."""
        if agents not in self._folders:
            folders: dict[Path, str | None] = {}
            for id in self.agents_of(agents):
                [folder] = install_folders(self._scope, [id], ())
                folders.setdefault(folder, build_for(AGENTS[id]))
            for folder in self.dirs() if SCOPES_AGENTS in agents else ():
                folders.setdefault(folder, None)
            self._folders[agents] = folders
        return self._folders[agents]
