"""Checks what one copy of a skill refers to or declares: against where it lies, and then against its source."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import install_folder
from skillpm.agents.table import AGENTS
from skillpm.content.references import Reference, ReferenceKind, split_at_skill
from skillpm.doctor.left_out import marketplace_at, plugin_command, whole_only_command
from skillpm.doctor.missing_requirements import DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.doctor.siblings import Sibling, install_words
from skillpm.doctor.upstream import Address, Upstream, is_same_skill
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, install_name
from skillpm.project.scope import find_scope
from skillpm.sources.commands import source_as_typed
from skillpm.util import fs
from skillpm.util.errors import shell
from skillpm.util.paths import is_below, join

_AUTHORS = "only its author can fix that"
_BY_NAME = (ReferenceKind.NAMED, ReferenceKind.CALLED, ReferenceKind.SOURCE_ROOT)
"""An agent finds such a skill by its name, wherever it lies."""


class _Wanted(NamedTuple):
    """A skill of the same source that would fix a reference."""

    name: str
    folder: str
    shown: str
    is_declared: bool = False


class ReferenceChecker:
    def __init__(self, surroundings: Surroundings, subject: Subject) -> None:
        self._surroundings = surroundings
        self._subject = subject
        self._scope = surroundings.scope
        self._pin = subject.artifact.pin
        self._path = subject.artifact.path
        """In its source."""
        self._agents = subject.package.agents
        self._folder = subject.path.parent

    def missing_requirements(
        self, references: Sequence[Reference], declared: Sequence[str]
    ) -> Iterator[MissingRequirement]:
        references = [reference for reference in references if not self._is_met(reference)]
        declared = [name for name in declared if not self._surroundings.finds_skill(self._folder, name)]
        if not references and not declared:
            return
        upstream = self._surroundings.upstreams.of(self._subject.package.name, self._pin)
        if upstream is None:
            yield from self._without_source(references, declared)
            return
        found = [(self._declared(upstream, name), SKILL_FILE) for name in declared]
        found += [(self._check(upstream, reference), reference.place) for reference in references]
        upstream.fetch_names([result.folder for result, _ in found if isinstance(result, _Wanted)])
        for result, place in found:
            requirement = self._with_sibling(upstream, result) if isinstance(result, _Wanted) else result
            if requirement:
                yield requirement._replace(place=place)

    def _is_met(self, reference: Reference) -> bool:
        if reference.kind in _BY_NAME:
            name = reference.targets[0]
            return name == self._subject.alias_of or self._surroundings.finds_skill(self._folder, name)
        if reference.kind is ReferenceKind.PLUGIN_ROOT:
            return PLUGIN_MANIFEST in self._subject.content.files
        return any(map(self._surroundings.exists, self._places(reference)))

    def _places(self, reference: Reference) -> list[Path]:
        if reference.kind is ReferenceKind.UPWARD:
            return [Path(os.path.normpath(self._subject.path / target)) for target in reference.targets]
        start = Path.home() if reference.kind is ReferenceKind.HOME_FOLDER else self._scope.project
        if start is None:
            return []
        folder, name, inside = split_at_skill(reference.targets[0])
        return [fs.real(start / folder) / name / inside]

    def _check(self, upstream: Upstream, reference: Reference) -> MissingRequirement | _Wanted | None:
        if reference.kind is ReferenceKind.NAMED:
            return self._named(upstream, reference)
        if reference.kind is ReferenceKind.PLUGIN_ROOT:
            return self._in_plugin(upstream, reference)
        if reference.kind in (ReferenceKind.CALLED, ReferenceKind.SOURCE_ROOT):
            return self._by_folder_name(upstream, reference, *reference.targets)
        if reference.kind is ReferenceKind.UPWARD:
            return self._upward(upstream, reference)
        return self._in_agent_folder(upstream, reference)

    def _declared(self, upstream: Upstream, name: str) -> MissingRequirement | _Wanted | None:
        folder = upstream.folder_of(name, near=self._path)
        if folder is None:
            cause = f"which {self._pin.source.label} does not have"
            fix = f"`skillpm search {name}` may find it elsewhere"
            return MissingRequirement(DoctorRule.SKILL, self._subject.name, name, cause, fix, is_declared=True)
        if self._surroundings.installed_as(self._folder, self._pin, folder):
            return None
        return _Wanted(name, folder, name, is_declared=True)

    def _named(self, upstream: Upstream, reference: Reference) -> _Wanted | None:
        name, plugin = reference.targets
        beside = upstream.folder_called(name, near=self._path)
        folders = list(dict.fromkeys(filter(None, [beside, *upstream.skills_called(name)])))
        meant = [folder for folder in folders if plugin == upstream.folder_name(self._plugin_root(upstream, folder))]
        if not meant and beside and self._is_skill_name(upstream, reference, beside):
            meant = [beside]
        if not meant or self._surroundings.installed_as(self._folder, self._pin, meant[0]):
            return None
        return _Wanted(name, meant[0], reference.text)

    @staticmethod
    def _is_skill_name(upstream: Upstream, reference: Reference, folder: str) -> bool:
        """Return whether PLUGIN:NAME means a skill, though the plugin is not named as its folder.

        A name of several words is no coincidence.
        """
        name, plugin = reference.targets
        if "-" in name:
            return reference.is_firm or "-" in plugin
        root = upstream.plugin_folder(folder)
        return reference.is_firm and root is not None and upstream.plugin_name(root) == plugin

    def _by_folder_name(self, upstream: Upstream, reference: Reference, name: str, inside: str = "") -> _Wanted | None:
        folder = self._folder_called(upstream, name)
        if folder is None or folder == self._path or not upstream.has_skill(folder, inside):
            return None
        if self._surroundings.installed_as(self._folder, self._pin, folder):
            return None
        return _Wanted(name, folder, reference.text)

    def _in_plugin(self, upstream: Upstream, reference: Reference) -> MissingRequirement | None:
        path = join(self._plugin_root(upstream, self._path), reference.targets[0])
        if not upstream.has(path):
            return None
        return self._out_of_reach(upstream, reference, path, "which is set only for a plugin")

    def _upward(self, upstream: Upstream, reference: Reference) -> MissingRequirement | _Wanted | None:
        for place in self._places(reference):
            wanted = self._in_folder(upstream, place, self._folder)
            if wanted:
                return wanted
        for target in reference.targets:
            path = posixpath.normpath(f"{self._path}/{target}")
            if upstream.has(path) and not is_below(self._path, path):
                return self._out_of_reach(
                    upstream, reference._replace(text=target), path, "which is not installed with the skill"
                )
        if not reference.is_firm:
            return None
        cause = f"which {self._pin.source.label} does not have"
        return MissingRequirement(DoctorRule.PATH, self._subject.name, reference.text, cause, _AUTHORS)

    def _in_folder(self, upstream: Upstream, place: Path, skills_folder: Path) -> _Wanted | None:
        """Return the skill that would fill this place, if it were installed in that folder."""
        if skills_folder not in place.parents:
            return None
        name, _, inside = place.relative_to(skills_folder).as_posix().partition("/")
        folder = self._folder_called(upstream, name)
        if folder is None or not upstream.has_skill(folder, inside):
            return None
        return _Wanted(name, folder, f"../{name}")

    def _folder_called(self, upstream: Upstream, name: str) -> str | None:
        if name in (self._subject.alias_of or self._subject.name, upstream.folder_name(self._path)):
            return self._path
        return upstream.folder_called(name, near=self._path)

    def _in_agent_folder(self, upstream: Upstream, reference: Reference) -> MissingRequirement | _Wanted | None:
        agent_folder, name, inside = split_at_skill(reference.targets[0])
        folder = self._folder_called(upstream, name)
        if folder is None or not upstream.has_skill(folder, inside) or install_name(name) != name:
            return None
        shown = reference.text.removesuffix(f"/{inside}")
        start = Path.home() if reference.kind is ReferenceKind.HOME_FOLDER else self._scope.project
        if start and fs.real(start / agent_folder) / self._subject.name in self._surroundings.artifacts:
            return _Wanted(name, folder, shown)

        return self._in_other_folder(reference, shown, name, upstream.address(folder, self._pin.select.ref))

    def _in_other_folder(self, reference: Reference, shown: str, name: str, address: Address) -> MissingRequirement:
        at_home = reference.kind is ReferenceKind.HOME_FOLDER
        is_this_scope = self._scope.kind == ("user" if at_home else "project")
        agent = self._agent_of(split_at_skill(reference.targets[0])[0], at_home=at_home)
        agents: tuple[str, ...] | None = (agent,) if agent else None
        if is_this_scope:
            agents = self._surroundings.only_for(name, self._agents, agents)
        words = install_words([Sibling(name, address, agents)])
        if agent is None:
            words += ["--dir", shown.removesuffix(f"/{name}")]
        if at_home:
            words.insert(0, "-g")
        elif self._surroundings.scope_for(self._subject, name).is_personal:
            words.insert(0, "--personal")
        whose = "agent's" if is_this_scope else "scope's"
        where = "" if at_home or is_this_scope else ", in each project,"
        fix = f"`skillpm install{self._scope.directory_flag} {shell(*words)}`{where} puts it there"
        return MissingRequirement(
            DoctorRule.PATH, self._subject.name, shown, f"which is in another {whose} folder", fix
        )

    def _agent_of(self, folder: str, *, at_home: bool) -> str | None:
        """Return an agent whose skills are installed in this folder, preferring one that is in use."""
        user = find_scope("user", self._scope.cwd)
        for agent in (*self._surroundings.placement.agents_in_play(), *AGENTS.values()):
            if at_home and install_folder(agent, user) == Path.home() / folder:
                return agent.id
            if not at_home and agent.project == folder:
                return agent.id
        return None

    def _out_of_reach(self, upstream: Upstream, reference: Reference, path: str, cause: str) -> MissingRequirement:
        return MissingRequirement(
            DoctorRule.PATH, self._subject.name, reference.text, cause, self._how_to_reach(upstream, path)
        )

    def _how_to_reach(self, upstream: Upstream, path: str) -> str:
        pin = self._pin
        if self._subject.artifact.is_part:
            command = whole_only_command(self._scope, self._surroundings.manifest, self._subject.package)
            return f"only Claude Code can load the whole plugin; {command} installs it for Claude Code alone"
        name = upstream.plugin_with(self._path, path)
        if name:
            marketplace = marketplace_at(pin.source, pin.select)
            command = plugin_command(self._scope, marketplace, [name], self._surroundings.placement.agents)
            return f"it comes with the plugin {name}, which {command} installs whole for Claude Code"
        plugin = upstream.plugin_folder(self._path)
        if plugin and (is_below(path, plugin) or plugin.startswith("..")):
            return f"it comes only with the whole plugin {upstream.plugin_name(plugin)}"
        return f"it comes only with a whole copy of {pin.source.label}"

    def _with_sibling(self, upstream: Upstream, wanted: _Wanted) -> MissingRequirement:
        name = wanted.name
        requirement = MissingRequirement(
            DoctorRule.SKILL, self._subject.name, wanted.shown, is_declared=wanted.is_declared
        )
        if install_name(name) != name:
            cause = "which is not a name that a skill can be installed under"
            return requirement._replace(rule=DoctorRule.PATH, cause=cause, fix=_AUTHORS)
        holder = self._surroundings.by_name.get(name)
        if holder and holder.is_part:
            # Installed alone as well, it would need the folder that the plugin's skill has.
            return requirement._replace(
                rule=DoctorRule.PATH, cause=f"which is in the plugin {holder.package}", fix=_AUTHORS
            )
        address = upstream.address(wanted.folder, self._pin.select.ref)
        if self._is_taken(wanted, address):
            fix = f"rename that one, then run {self._scope.command('doctor')} for the next step"
            return requirement._replace(rule=DoctorRule.PATH, cause=f"but {name} here is another skill", fix=fix)
        layer = self._surroundings.scope_for(self._subject, name)
        sibling = Sibling(name, address, self._surroundings.only_for(name, self._agents), layer.is_personal)
        alias = self._surroundings.installed_as(self._folder, self._pin, wanted.folder)
        if alias and alias != name:
            return requirement._replace(rule=DoctorRule.ALIAS, cause=f"which is installed as {alias}", sibling=sibling)
        return requirement._replace(sibling=sibling)

    def _is_taken(self, wanted: _Wanted, address: Address) -> bool:
        holder = self._surroundings.by_name.get(wanted.name)
        if holder is None:
            return self._surroundings.exists(self._folder / wanted.name)
        if address.word is None:
            return source_as_typed(self._scope, holder.pin.source) != address.source
        return holder.pin.source != self._pin.source or not is_same_skill(holder.path, wanted.folder)

    def _without_source(self, references: Sequence[Reference], declared: Sequence[str]) -> Iterator[MissingRequirement]:
        name = self._subject.name
        commit = self._pin.revision.lock_keys.get("commit")
        words = [source_as_typed(self._scope, self._pin.source), "--list", *(["--ref", commit] if commit else [])]
        fix = f"{self._scope.command('install', *words)} reads its source, and then doctor can tell"
        for needed in declared:
            yield MissingRequirement(DoctorRule.SKILL, name, needed, "which is not installed", fix, is_declared=True)
        for reference in references:
            if reference.kind is ReferenceKind.UPWARD and reference.is_firm:
                yield MissingRequirement(
                    DoctorRule.PATH, name, reference.text, "which is not there", fix, place=reference.place
                )
            elif reference.kind not in _BY_NAME or reference.is_firm:
                yield MissingRequirement(
                    DoctorRule.UNCHECKED, name, reference.text, "which could not be checked", fix, place=reference.place
                )

    @staticmethod
    def _plugin_root(upstream: Upstream, folder: str) -> str:
        """Return the folder of the plugin that holds a skill.

        A marketplace can describe a plugin that has no manifest, whose skills are in `skills`.
        """
        return upstream.plugin_folder(folder) or posixpath.dirname(posixpath.dirname(folder)) or "."
