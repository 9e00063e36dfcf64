"""Finds the programs and variables that a plugin's MCP servers need, and that this machine lacks."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator

from skillpm.agents.parts.common import PROVIDED, VARIABLE
from skillpm.content.plugin.formats import text_in
from skillpm.content.plugin.parts import Server, parts_of
from skillpm.doctor.missing_requirements import DoctorFinding, DoctorRule, Subject
from skillpm.project.scope import Scope
from skillpm.util.errors import listed

_EXPANDED_KEYS = ("command", "args", "env", "url", "headers")


def unmet_by_servers(scope: Scope, subjects: Iterable[Subject]) -> Iterator[DoctorFinding]:
    wholes = {subject.name: subject for subject in subjects if subject.artifact.is_whole}
    for name, whole in wholes.items():
        for server in (part for part in parts_of(whole.content) if isinstance(part, Server)):
            needs = f"the MCP server {server.name} of {name} needs"
            program, variables = _missing_program(scope, whole, server), _unset_variables(server)
            if program:
                yield DoctorFinding(DoctorRule.PROGRAM, (name,), None, f"{needs} {program}", "install what is missing")
            if variables:
                message = f"{needs} {listed(variables)}, not set in the environment"
                yield DoctorFinding(
                    DoctorRule.VARIABLE, (name,), None, message, "set what is missing where the agent starts"
                )


def _unset_variables(server: Server) -> list[str]:
    """Return those that have no default. A server with no address never starts, and so needs none."""
    if not (server.keys.get("command") or server.keys.get("url")):
        return []
    text = json.dumps([server.keys.get(key) for key in _EXPANDED_KEYS])
    required = dict.fromkeys(match[1] for match in VARIABLE.finditer(text) if match[2] is None)
    return [name for name in required if name not in PROVIDED and not os.environ.get(name)]


def _missing_program(scope: Scope, whole: Subject, server: Server) -> str:
    """Describe a server's program if it is missing. One that an unknown value names is not judged."""
    written = text_in(dict(server.keys), "command")
    values = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(whole.path), "CLAUDE_PROJECT_DIR": str(scope.root)}
    program = VARIABLE.sub(lambda match: values.get(match[1]) or match[2] or match[0], written)
    if not program or "${" in program or "\0" in program:
        return ""
    if not os.path.dirname(program):
        return "" if shutil.which(program) else f"{written}, not found on PATH"
    if not os.path.isabs(program) and scope.kind != "project":
        return ""  # it depends on where the agent starts
    path = scope.root / program
    return "" if os.path.isfile(path) or shutil.which(str(path)) else f"{written}, which does not exist"
