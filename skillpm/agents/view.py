"""Which skills one agent finds and loads, and why it skips the others. Files are read only when needed."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from skillpm.agents.found import found_by
from skillpm.agents.ignoring import IgnoreFiles
from skillpm.agents.obstacles import Obstacle, Switches, distrust, refusal
from skillpm.agents.plugin_folders import PluginFolders
from skillpm.agents.settings import Settings
from skillpm.agents.survey import FoundCopy, Survey, by_name, differ
from skillpm.agents.table import Agent


class View:
    def __init__(self, agent: Agent, survey: Survey, *, trusting: bool = False) -> None:
        """Set up the agent's view. With `trusting`, assume that it trusts the project."""
        self.agent = agent
        self.settings = Settings(agent, survey)
        self.plugins = PluginFolders(self.settings, survey, trusting=trusting)
        self._survey = survey
        self._distrust = None if trusting else distrust(self.settings)
        self._switches = Switches(self.settings)
        self._ignore_files = IgnoreFiles(agent.ignoring, survey, agent) if agent.ignoring else None
        self._obstacles: dict[FoundCopy, Obstacle | None] = {}

    @cached_property
    def found(self) -> list[FoundCopy]:
        """Return every skill that the agent finds, loaded or not, highest precedence first."""
        return found_by(self.settings, self._survey)

    def obstacle(self, copy: FoundCopy) -> Obstacle | None:
        """Return why the agent cannot load this copy, apart from a clash of names."""
        if copy not in self._obstacles:
            self._obstacles[copy] = self._first_obstacle(copy)
        return self._obstacles[copy]

    def unreadable_files(self, copy: FoundCopy) -> Obstacle | None:
        """Return why the agent cannot read the other files of a skill that it loads."""
        return self._ignored(copy, "files")

    def usable(self, copies: Iterable[FoundCopy]) -> list[FoundCopy]:
        return [copy for copy in copies if not self.obstacle(copy) and not self._is_in_a_losing_plugin(copy)]

    def loaded(self) -> Iterator[FoundCopy]:
        """Yield the skills that the agent lists.

        If it is not known which of several rivals it picks, the first is given.
        """
        for copies in self._by_name.values():
            usable = self.usable(copies)
            if self.agent.clash == "keep-all":
                yield from usable
            else:
                yield from usable[:1]

    def rivals(self, copy: FoundCopy) -> list[FoundCopy]:
        """Return the usable copies that have this copy's name, including itself."""
        return self.usable(self._by_name.get(copy.name_for(self.agent), ()))

    def is_shadowed(self, copy: FoundCopy) -> bool:
        plugin = self.plugins.holding(copy)
        if plugin and self.plugins.winner_over(plugin):
            return self.plugins.is_shadowed(plugin)
        return self.agent.clash == "first-wins" and differ([*self.rivals(copy)[:1], copy])

    def namesakes_in_plugins(self, copy: FoundCopy) -> list[FoundCopy]:
        """Return the skills in plugins that have this copy's name. The agent loads them too, as PLUGIN:SKILL."""
        if copy.plugin or not self.agent.prefixes:
            return []
        return self.usable(self._in_plugins.get(copy.name_for(self.agent), ()))

    @cached_property
    def _by_name(self) -> dict[str, list[FoundCopy]]:
        return by_name(self.agent, self.found)

    @cached_property
    def _in_plugins(self) -> dict[str, list[FoundCopy]]:
        names: dict[str, list[FoundCopy]] = {}
        for copy in self.found:
            if copy.plugin:
                names.setdefault(copy.bare_name_for(self.agent), []).append(copy)
        return names

    def _plugin_obstacle(self, copy: FoundCopy) -> Obstacle | None:
        plugin = self.plugins.holding(copy)
        return self.plugins.obstacle(plugin) if plugin else None

    def _is_in_a_losing_plugin(self, copy: FoundCopy) -> bool:
        plugin = self.plugins.holding(copy)
        return plugin is not None and self.plugins.winner_over(plugin) is not None

    def _first_obstacle(self, copy: FoundCopy) -> Obstacle | None:
        obstacle = self._plugin_obstacle(copy) or refusal(self.agent, copy) or self._switches.obstacle(copy)
        if obstacle:
            return obstacle
        if self._distrust and copy.scope == "project":
            return self._distrust
        return self._ignored(copy, "skills")

    def _ignored(self, copy: FoundCopy, hides: str) -> Obstacle | None:
        if self._ignore_files and self.agent.ignoring and self.agent.ignoring.hides == hides:
            return self._ignore_files.obstacle(copy)
        return None
