"""The plugins that lie in an agent's skills folders, and why one that takes them whole may not load one."""

import os
from functools import cached_property
from pathlib import Path

from skillpm.agents.folders import read_folders
from skillpm.agents.found import plugin_manifest, plugins_in
from skillpm.agents.obstacles import Obstacle, plugin_distrust
from skillpm.agents.own_plugins import OwnPlugin, installed_plugins, plugin_switches
from skillpm.agents.settings import Settings
from skillpm.agents.survey import FoundCopy, Survey, differ
from skillpm.content.plugin.components import starts_disabled
from skillpm.util import fs
from skillpm.util.errors import shell


class PluginFolders:
    def __init__(self, settings: Settings, survey: Survey, *, trusting: bool) -> None:
        self._settings = settings
        self._agent = settings.agent
        self._survey = survey
        self._trusting = trusting

    @cached_property
    def found(self) -> dict[Path, FoundCopy]:
        """Return the plugins by path, highest precedence first. Empty for an agent that takes no plugin whole."""
        if not self._agent.takes_plugins:
            return {}
        plugins: dict[Path, FoundCopy] = {}
        for scope, folder in read_folders(self._agent, self._survey.project):
            for plugin in plugins_in(self._settings, self._survey, folder, scope):
                plugins.setdefault(plugin.path, plugin)
        return plugins

    def holding(self, skill: FoundCopy) -> FoundCopy | None:
        """Return the plugin that a skill is loaded as a part of."""
        if not skill.plugin or skill.scope == "plugin":
            return None
        return next((self.found[folder] for folder in skill.path.parents if folder in self.found), None)

    def obstacle(self, plugin: FoundCopy) -> Obstacle | None:
        """Return why the agent cannot load this plugin, apart from a clash of names."""
        id = f"{plugin.plugin}@skills-dir"
        is_on, file = plugin_switches(self._settings).get(id, (True, None))
        if file and not is_on:
            where = f"enabledPlugins in {fs.pretty(file)}"
            return Obstacle("switched-off", f"it is switched off by {where}", f"take {id} out of {where}")
        if file is None and starts_disabled(plugin_manifest(self._settings, plugin) or {}):
            return Obstacle(
                "switched-off", "its author has it start switched off", f"run `claude plugin enable {shell(id)}`"
            )
        project = self._survey.project
        if plugin.scope != "project" or project is None:
            return None
        for folder in project.parents:
            if plugin.path.parent == folder / self._agent.project:
                reason = "it takes a project's plugins only from the folder that it is started in"
                return Obstacle("unreadable", reason, f"start {self._agent.name} in {os.path.relpath(folder)}")
        return None if self._trusting else self._distrust

    def winner_over(self, plugin: FoundCopy) -> OwnPlugin | FoundCopy | None:
        """Return the plugin of the same name that wins over this one.

        The agent's own wins even while it is switched off.
        """
        for installed in self._installed:
            if installed.name == plugin.plugin:
                return installed
        first = next(other for other in self.found.values() if other.plugin == plugin.plugin)
        return None if first.path == plugin.path else first

    def is_shadowed(self, plugin: FoundCopy) -> bool:
        """Return whether another plugin wins over this one. An identical copy does not count."""
        winner = self.winner_over(plugin)
        if isinstance(winner, FoundCopy):
            return differ([winner, plugin])
        return winner is not None

    def loaded(self) -> list[FoundCopy]:
        return [plugin for plugin in self.found.values() if not self.obstacle(plugin) and not self.winner_over(plugin)]

    @cached_property
    def _installed(self) -> list[OwnPlugin]:
        return list(installed_plugins(self._settings))

    @cached_property
    def _distrust(self) -> Obstacle | None:
        return plugin_distrust(self._settings)
