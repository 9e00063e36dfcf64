"""How much of its prompt an agent gives to the list of skills, where its vendor says. A new budget is a new row."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from skillpm.agents.settings import setting
from skillpm.agents.survey import FoundCopy
from skillpm.agents.table import MCP
from skillpm.agents.view import View
from skillpm.content.frontmatter import Frontmatter, parse_frontmatter
from skillpm.content.plugin.components import COMMANDS, files_of
from skillpm.content.tokens import estimate_tokens
from skillpm.util.errors import some
from skillpm.util.frozen import frozen


@frozen
class _Budget:
    """An agent's limits, in characters. A share of the context window is taken at four characters a token."""

    total: int
    basis: str
    """Where `total` comes from, for the warning."""
    built_in: int = 0
    """What the agent's own skills take of `total`."""
    markup: int = 0
    """What each skill takes besides its name and description."""
    per_description: int | None = None
    max_skills: int | None = None
    lists_path: bool = False
    fields: tuple[str, ...] = ("description",)
    variable: str = ""
    """The environment variable that sets another `total`."""
    hidden_by: str = ""
    """The frontmatter field that keeps a skill off the list when it is true."""
    lists_commands: bool = False
    """Whether the commands of the plugins that it loads are in that list too."""
    names_only: tuple[str, str] | None = None
    """A file and a key in it. Unless that is false, the agent lists no descriptions, and so cuts none."""


class _Row(NamedTuple):
    """A skill in an agent's list."""

    name: str
    description: str
    path: str


_BUDGETS = {
    "claude-code": _Budget(
        total=30_000,
        basis="for its default model",
        built_in=6500,
        per_description=1536,
        fields=("description", "when_to_use"),
        variable="SLASH_COMMAND_TOOL_CHAR_BUDGET",
        hidden_by="disable-model-invocation",
        lists_commands=True,
    ),
    "codex": _Budget(
        total=21_700,
        basis="2% of its default model's window",
        per_description=1024,
        lists_path=True,
        names_only=("{home}/config.toml", "features.omit_skill_descriptions"),
    ),
    "github-copilot": _Budget(total=15_000, basis="its default", markup=100, variable="SKILL_CHAR_BUDGET"),
    "openclaw": _Budget(total=18_000, basis="its default", max_skills=150),
}
_UNKNOWN = _Budget(total=0, basis="")
_MAX_DIGITS = 9


def listing_tokens(view: View) -> int:
    if view.agent is MCP:
        return 0
    rows = _whole_list(view, _budget(view))
    return sum(estimate_tokens(f"{row.name}: {row.description}{row.path}") for row in rows)


def over_budget(view: View, asked: Sequence[FoundCopy] | None = None) -> Iterator[str]:
    """Yield a warning for each of the agent's limits that its skills exceed.

    With `asked`, only those copies' descriptions are reported. The total is always that of every skill.
    """
    budget = _budget(view)
    if not budget.total:
        return
    yield from _description_warnings(view, budget, view.loaded() if asked is None else asked)
    yield from _total_warnings(view, budget)


def _description_warnings(view: View, budget: _Budget, copies: Iterable[FoundCopy]) -> Iterator[str]:
    limit = budget.per_description
    if not limit:
        return
    too_long = [row.name for row in _rows(view, budget, copies) if len(row.description) > limit]
    if too_long:
        yield f"{view.agent.name} cuts the description of {some(too_long)} at {limit:,} characters"


def _total_warnings(view: View, budget: _Budget) -> Iterator[str]:
    name = view.agent.name
    rows = list(_whole_list(view, budget))
    sizes = (len(row.name + row.description[: budget.per_description] + row.path) + budget.markup for row in rows)
    size = budget.built_in + sum(sizes)
    if rows and size > budget.total:
        own = f" with about {budget.built_in:,} for its own" if budget.built_in else ""
        yield (
            f"the skills that {name} lists take {size:,} characters{own}, over its {budget.total:,} "
            f"({budget.basis}), so it would cut descriptions"
        )
    if budget.max_skills and len(rows) > budget.max_skills:
        yield f"{name} lists at most {budget.max_skills} skills, and sees {len(rows):,}"


def budget_fix(view: View) -> str:
    """Return advice for getting back under the agent's budget."""
    budget = _budget(view)
    fix = "shorten descriptions, or remove the skills that it does not need"
    if budget.variable:
        return f"{fix}; or raise {budget.variable}"
    if budget.names_only:
        return f"{fix}; or turn {budget.names_only[1]} back on"
    return fix


def _budget(view: View) -> _Budget:
    """Return the agent's budget, as changed by its settings and environment variables."""
    budget = _BUDGETS.get(view.agent.id, _UNKNOWN)
    if budget.names_only:
        file, key = budget.names_only
        if setting(view.settings.read(file), key) is not False:
            return replace(budget, total=0, fields=())
    given = os.environ.get(budget.variable, "")
    if given.isdecimal() and len(given) <= _MAX_DIGITS and int(given):
        return replace(budget, total=int(given), basis=budget.variable)
    return budget


def _whole_list(view: View, budget: _Budget) -> Iterator[_Row]:
    yield from _rows(view, budget, view.loaded())
    if not budget.lists_commands:
        return
    for plugin in view.plugins.loaded():
        for name, frontmatter in _commands(plugin):
            yield from _row(budget, f"{plugin.plugin}:{name}", frontmatter, "")


def _commands(plugin: FoundCopy) -> list[tuple[str, Frontmatter]]:

    try:
        content = plugin.content
        paths = files_of(content, COMMANDS)
        return [(PurePosixPath(path).stem, parse_frontmatter(content.files[path].head)) for path in paths]
    except OSError:
        return []


def _rows(view: View, budget: _Budget, copies: Iterable[FoundCopy]) -> Iterator[_Row]:
    for copy in copies:
        # The folder that skills share is named once, above the list.
        path = f" (file: r0/{copy.path.name}/SKILL.md)" if budget.lists_path else ""
        yield from _row(budget, copy.name_for(view.agent), copy.frontmatter, path)


def _row(budget: _Budget, name: str, frontmatter: Frontmatter, path: str) -> Iterator[_Row]:
    if budget.hidden_by and frontmatter.text(budget.hidden_by).lower() == "true":
        return
    texts = [frontmatter.text(field) for field in budget.fields]
    yield _Row(name, " ".join(text for text in texts if text), path)
