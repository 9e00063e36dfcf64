"""From a plugin's files to the entries that give its parts to other agents, with what each must go without."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import settings_folder
from skillpm.agents.parts import codex, copilot, editors, gemini, opencode
from skillpm.agents.parts.common import Destination, LeftOut, Output
from skillpm.agents.parts.runner import runner_command, runner_file, runner_script
from skillpm.agents.table import AGENTS
from skillpm.content.files import Content
from skillpm.content.plugin.components import manifest_of
from skillpm.content.plugin.parts import Extra, Hook, Part, Server, extras_of, parts_of
from skillpm.model.entry import Entry, Slot
from skillpm.project.scope import Scope
from skillpm.util import fs


class _Format(NamedTuple):
    translate: Callable[[Part, Destination], Output]
    register: Callable[[Content, Sequence[Part], Destination, Path], tuple[Output, list[Part]]] | None = None
    """Returns the entries that make the agent load a plugin where it lies, and the parts that it gets so."""


_FORMATS = {
    "codex": _Format(codex.translate),
    "cursor": _Format(editors.for_cursor),
    "gemini-cli": _Format(gemini.translate),
    "github-copilot": _Format(copilot.translate, copilot.register),
    "opencode": _Format(opencode.translate),
    "vscode": _Format(editors.for_vscode),
}


class Verdict(NamedTuple):
    agent: str
    part: Part | Extra
    left_out: str = ""
    """Why the agent does not get the part. Empty if it does."""
    slots: tuple[Slot, ...] = ()
    """Those through which the agent gets it."""


class Translation(NamedTuple):
    entries: list[Entry]
    verdicts: list[Verdict]


def translate(scope: Scope, root: Path, plugin: Content, agents: Iterable[str]) -> Translation:
    """Translate the plugin that lies at `root` for those of the agents whose settings skillpm knows."""
    parts, extras = parts_of(plugin), extras_of(plugin)
    translation = Translation([], [])
    runs: list[Verdict] = []
    for agent in agents:
        folder = settings_folder(AGENTS[agent], scope)
        if folder is None:
            continue
        destination = _destination(scope, root, folder)
        output: Output = []
        if manifest_of(plugin).get("defaultEnabled") is False:
            verdicts = [Verdict(agent, part, "the plugin starts switched off") for part in parts]
        else:
            register = _FORMATS[agent].register
            registration, in_place = register(plugin, parts, destination, root) if register else ([], [])
            output, verdicts = _translate_parts(agent, [part for part in parts if part not in in_place], destination)
            runs += [verdict for verdict in verdicts if not verdict.left_out]
            output += registration
            verdicts += [Verdict(agent, part, slots=_slots(registration)) for part in in_place]
        translation.entries.extend(Entry(slot, value, root.name, agent) for slot, value in output)
        translation.verdicts.extend(verdicts)
        translation.verdicts.extend(Verdict(agent, extra, "only Claude Code is known to load it") for extra in extras)

    programs = [each.part for each in runs if isinstance(each.part, Server | Hook) and "command" in each.part.keys]
    if programs:
        in_order = [part for part in parts if isinstance(part, Server | Hook) and part in programs]
        script = runner_script(scope, root, in_order)
        translation.entries.append(Entry(Slot(runner_file(root)), script, root.name, runs[0].agent))
    return translation


def _destination(scope: Scope, root: Path, folder: Path) -> Destination:
    is_project = scope.kind == "project"
    spelled = root.relative_to(scope.root) if is_project else root
    return Destination(root.name, folder, spelled.as_posix(), runner_command(scope, root), is_project)


def _translate_parts(agent: str, parts: Iterable[Part], destination: Destination) -> tuple[Output, list[Verdict]]:
    values: dict[Slot, object] = {}
    items: dict[Slot, list[object]] = {}
    verdicts = []
    for part in parts:
        try:
            if not fs.is_utf8(json.dumps(part, ensure_ascii=False)):
                raise LeftOut("its text is not valid Unicode")
            output = _FORMATS[agent].translate(part, destination)
            if any(slot in values for slot, _ in output):
                raise LeftOut("another part of the plugin has its name")
        except LeftOut as reason:
            verdicts.append(Verdict(agent, part, str(reason)))
            continue
        for slot, value in output:
            if slot.mark:
                items.setdefault(slot, []).extend(value)
            else:
                values[slot] = value
        verdicts.append(Verdict(agent, part, slots=_slots(output)))
    return [*values.items(), *items.items()], verdicts


def _slots(output: Output) -> tuple[Slot, ...]:
    return tuple(slot for slot, _ in output)
