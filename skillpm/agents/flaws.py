"""The flaws in a SKILL.md for which agents refuse a skill. The agent table says which agent refuses which."""

import codecs
import re
from collections.abc import Iterator

from skillpm.agents.obstacle import Obstacle
from skillpm.agents.survey import Copy
from skillpm.agents.table import Agent, Flaw
from skillpm.content.frontmatter import loose_block
from skillpm.model.names import SKILL_FILE
from skillpm.util import fs
from skillpm.util.yaml import YamlError, load_mapping

_MAX_NAME = 64
_MAX_DESCRIPTION = 1024
_USUAL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.: -]*")
_KEY = r"^([ \t]*+[\w-]++:)[ \t]++"
_REPAIRS = {
    "colon": (re.compile(_KEY + r"""[^"'\n][^\n]*:(?:[ \t\r][^\n]*)?$""", re.MULTILINE), r"\1 text"),
    "bracket": (re.compile(_KEY + r"[\[{@`][^\n]*", re.MULTILINE), r"\1 text"),
    "tab": (re.compile(r"^\t+", re.MULTILINE), " "),
}
_REASON_AND_FIX: dict[Flaw, tuple[str, str]] = {
    "no-frontmatter": (
        "it does not start with frontmatter",
        "put a name and a description between --- lines at the top of",
    ),
    "byte-order-mark": ("it starts with a byte-order mark", "take the mark out of"),
    "bad-yaml": ("its frontmatter is not valid YAML", "correct the frontmatter in"),
    "no-name": ("it has no name", "add a name to"),
    "long-name": (f"its name is over {_MAX_NAME} characters", "shorten the name in"),
    "odd-name": ("its name is not plain ASCII", "use only a-z, 0-9 and - for the name in"),
    "no-description": ("it has no description", "add a description to"),
    "empty-description": ("its description is empty", "add a description to"),
    "long-description": (f"its description is over {_MAX_DESCRIPTION:,} characters", "shorten the description in"),
}


def refusal(agent: Agent, copy: Copy) -> Obstacle | None:
    minded = set(agent.refuses)
    if agent.identity == "name":
        minded.add("no-name")
    if not minded:
        return None
    for flaw in _flaws(agent, copy):
        if flaw in minded:
            reason, edit = _REASON_AND_FIX[flaw]
            return Obstacle("refused", reason, f"{edit} {fs.pretty(copy.path / SKILL_FILE)}")
    return None


def _flaws(agent: Agent, copy: Copy) -> Iterator[Flaw]:
    frontmatter = copy.frontmatter
    faults = {fault.rule for fault in frontmatter.faults}
    if "frontmatter" in faults:
        yield "no-frontmatter"
    if copy.head.startswith(codecs.BOM_UTF8):
        yield "byte-order-mark"
    if "yaml" in faults and not _is_repaired(agent, copy):
        yield "bad-yaml"

    name = frontmatter.text("name")
    if not name:
        yield "no-name"
    elif not _USUAL_NAME.fullmatch(name):
        yield "odd-name"
    if len(name) > _MAX_NAME:
        yield "long-name"

    description = frontmatter.text("description")
    if not description and not frontmatter.as_written("description"):
        yield "no-description"
    elif not description:
        yield "empty-description"
    elif len(description) > _MAX_DESCRIPTION:
        yield "long-description"


def _is_repaired(agent: Agent, copy: Copy) -> bool:
    """Whether the frontmatter is valid YAML once the mistakes that this agent tolerates are corrected."""
    _, block = loose_block(copy.head.decode(errors="replace"))
    for repair in agent.repairs:
        mistake, replacement = _REPAIRS[repair]
        block = mistake.sub(replacement, block)
    try:
        load_mapping(block)
    except YamlError:
        return False
    return True
