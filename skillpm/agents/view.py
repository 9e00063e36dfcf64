"""What one agent makes of the skills that it finds. Nothing is read until it is asked about."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from skillpm.agents.flaws import refusal
from skillpm.agents.folder_trust import distrust
from skillpm.agents.found import found_by
from skillpm.agents.ignoring import Hidden
from skillpm.agents.obstacle import Obstacle
from skillpm.agents.plugin_folders import PluginFolders
from skillpm.agents.rivals import by_name, differ
from skillpm.agents.settings import Settings
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.switches import Switches
from skillpm.agents.table import Agent


class View:
    def __init__(self, agent: Agent, survey: Survey, *, trusting: bool = False) -> None:
        """`trusting` takes it that the agent will be told to trust the project."""
        self.agent = agent
        self.settings = Settings(agent, survey)
        self.plugins = PluginFolders(self.settings, survey, trusting=trusting)
        self._survey = survey
        self._distrust = None if trusting else distrust(self.settings)
        self._switches = Switches(self.settings)
        self._hidden = Hidden(agent.ignoring, survey, agent) if agent.ignoring else None
        self._obstacles: dict[Copy, Obstacle | None] = {}

    @cached_property
    def found(self) -> list[Copy]:
        """Highest precedence first."""
        return found_by(self.settings, self._survey)

    def obstacle(self, copy: Copy) -> Obstacle | None:
        """What keeps the agent from loading this copy, rivals aside."""
        if copy not in self._obstacles:
            obstacle = self._of_its_plugin(copy) or refusal(self.agent, copy)
            self._obstacles[copy] = obstacle or self._switches.obstacle(copy) or self._unseen(copy)
        return self._obstacles[copy]

    def unreadable_files(self, copy: Copy) -> Obstacle | None:
        """What keeps it from reading the other files of a copy that it loads."""
        return self._ignored(copy, "files")

    def usable(self, copies: Iterable[Copy]) -> list[Copy]:
        return [copy for copy in copies if not self.obstacle(copy) and not self._is_in_a_losing_plugin(copy)]

    def loaded(self) -> Iterator[Copy]:
        """What it lists. Where there is no telling which rival that is, the first stands for it."""
        for copies in self._by_name.values():
            usable = self.usable(copies)
            yield from usable if self.agent.clash == "keep-all" else usable[:1]

    def rivals(self, copy: Copy) -> list[Copy]:
        """The usable copies of its name, itself among them."""
        return self.usable(self._by_name.get(copy.name_for(self.agent), ()))

    def is_shadowed(self, copy: Copy) -> bool:
        plugin = self.plugins.holding(copy)
        if plugin and self.plugins.winner_over(plugin):
            return self.plugins.is_shadowed(plugin)
        return self.agent.clash == "first-wins" and differ([*self.rivals(copy)[:1], copy])

    def namesakes_in_plugins(self, copy: Copy) -> list[Copy]:
        """Those that it loads as well, as PLUGIN:SKILL."""
        if copy.plugin or not self.agent.prefixes:
            return []
        return self.usable(self._in_plugins.get(copy.name_for(self.agent), ()))

    @cached_property
    def _by_name(self) -> dict[str, list[Copy]]:
        return by_name(self.agent, self.found)

    @cached_property
    def _in_plugins(self) -> dict[str, list[Copy]]:
        names: dict[str, list[Copy]] = {}
        for copy in self.found:
            if copy.plugin:
                names.setdefault(copy.bare_name_for(self.agent), []).append(copy)
        return names

    def _of_its_plugin(self, copy: Copy) -> Obstacle | None:
        plugin = self.plugins.holding(copy)
        return self.plugins.obstacle(plugin) if plugin else None

    def _is_in_a_losing_plugin(self, copy: Copy) -> bool:
        plugin = self.plugins.holding(copy)
        return plugin is not None and self.plugins.winner_over(plugin) is not None

    def _unseen(self, copy: Copy) -> Obstacle | None:
        if self._distrust and copy.scope == "project":
            return self._distrust
        return self._ignored(copy, "skills")

    def _ignored(self, copy: Copy, hides: str) -> Obstacle | None:
        if self._hidden and self.agent.ignoring and self.agent.ignoring.hides == hides:
            return self._hidden.obstacle(copy)
        return None
