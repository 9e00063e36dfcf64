"""Four tools over standard input and output. What is said of them here is in every prompt, so it is short."""

import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from skillpm import __version__
from skillpm.mcp import answers
from skillpm.mcp.served import ServedSkills
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import SkillpmError

_INSTRUCTIONS = (
    "The user has installed skills here: instructions, references and scripts for particular tasks. They are not "
    "listed in your prompt. Before you start a task that a skill might cover, call search_skills. If a result fits, "
    "call load_skill and follow it."
)
_READS_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def serve(directory: Path) -> None:
    served = ServedSkills(directory)
    server = MCPServer("skillpm", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tool = server.tool(annotations=_READS_ONLY)

    # The package would run plain functions on several threads at once. These run in turn, on one.
    @tool
    async def search_skills(query: str) -> CallToolResult:
        """Find the user's installed skills for a task, from a few keywords. Try this before starting a task."""
        return _result(partial(answers.search, served, query))

    @tool
    async def list_skills(page: int = 1) -> CallToolResult:
        """List every installed skill, a page at a time."""
        return _result(partial(answers.listing, served, page))

    @tool
    async def load_skill(name: str) -> CallToolResult:
        """Get a skill's instructions, its files, and the folder that its scripts are in."""
        return _result(partial(answers.instructions, served, name))

    @tool
    async def read_skill_file(name: str, path: str = "", section: str = "", page: int = 1) -> CallToolResult:
        """Read a skill's file by its path inside the skill, or a section of its instructions by the heading."""
        return _result(partial(answers.part, served, name, path, section, page))

    # There is nothing to clean up, and an exception would wait for the thread that reads standard input.
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)
    server.run()


def _result(answer: Callable[[], str]) -> CallToolResult:
    try:
        text = answer()
        is_error = False
    except (SkillpmError, OSError) as error:
        text = answers.refusal(failure(error))
        is_error = True
    return CallToolResult(content=[TextContent(type="text", text=fs.as_utf8(text))], is_error=is_error)
