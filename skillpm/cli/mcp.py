"""`skillpm mcp`."""

import sys
from typing import Annotated

from skillpm.agents.table import AGENTS, MCP
from skillpm.api import skills_for
from skillpm.cli.options import Directory, ScopeFlags, flag
from skillpm.cli.present import as_document, print_json
from skillpm.util.diagnostics import Outcome
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class _Served(Outcome):
    skills: list[str]
    refused: list[str]


def mcp(
    json: Annotated[bool, flag("--json", help="List the skills that it would serve, as JSON, and exit.")] = False,
    directory: Directory = None,
) -> int:
    """Let an agent search for skills and load them on demand.

    This is an MCP (Model Context Protocol) server, which your agent starts. It
    serves the skills that you installed with `--only mcp`, and they take no
    room in the agent's context until it asks for them. Run it in a terminal to
    see how to register it with your agent.

    Example: skillpm mcp --json
    """
    scope = ScopeFlags(directory=directory).find()
    if json:
        library = skills_for(MCP.id, directory=scope.cwd)
        served = _Served(sorted(skill.name for skill in library.skills), list(library.refused))
        return print_json(as_document(served), 0)
    try:
        from skillpm.mcp.server import serve
    except ImportError as error:
        raise SkillpmError(
            f"`skillpm mcp` needs the extra `mcp`, which is not installed ({error})",
            "in a clone of skillpm, run the one for the tool that installed it: `uv tool install --force '.[mcp]'`, "
            "`pipx install --force '.[mcp]'` or `pip install '.[mcp]'`",
            kind=ErrorKind.MISSING,
        ) from None
    if sys.stdin.isatty():
        raise SkillpmError(
            "`skillpm mcp` is for an agent to start, not a terminal",
            "to register it with your agent, run the matching command above",
            kind=ErrorKind.USAGE,
            details=[agent.adds_server for agent in AGENTS.values() if agent.adds_server],
        )
    serve(scope.cwd)
    return 0
