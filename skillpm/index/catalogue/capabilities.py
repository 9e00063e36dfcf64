"""What a skill can do, in a reader's words."""

from collections.abc import Sequence

from skillpm.index.catalogue.text import code

# A tag for its card, and a sentence for its page.
_WORDS = {
    "hidden-text": ("has hidden text", "A model reads it, and a person cannot see it."),
    "scripts": ("has scripts", "The agent may run them."),
    "shell": ("runs commands on load", "They run before the agent reads the instructions."),
    "hooks": ("registers hooks", "They run by themselves, on the agent's events."),
    "mcp": ("uses MCP servers", "They give the agent more tools."),
    "lsp": ("runs language servers", "They start by themselves."),
    "plugin": ("is a plugin", "It may bring commands, subagents and hooks."),
    "tools": ("asks for tools", ""),
}
_NONE_FOUND = (
    "<p>No script files, hooks, servers or tools were found.</p>"
    "<p>Its instructions can still tell the agent to download or run anything.</p>"
)


def capability_tags(capabilities: Sequence[str]) -> str:
    return " ".join(_tag(kind) for kind in _kinds(capabilities))


def capability_list(capabilities: Sequence[str]) -> str:
    tools = [code(name.removeprefix("tools:")) for name in capabilities if name.startswith("tools:")]
    items = []
    for kind in _kinds(capabilities):
        detail = ", ".join(tools) if kind == "tools" else _WORDS[kind][1]
        items.append(f"<li>{_tag(kind)} {detail}</li>")
    if not items:
        return _NONE_FOUND
    return f"<ul>{''.join(items)}</ul>"


def _kinds(capabilities: Sequence[str]) -> list[str]:
    kinds = {name.partition(":")[0] for name in capabilities}
    return sorted(kinds, key=list(_WORDS).index)


def _tag(kind: str) -> str:
    return f'<span class="tag can">{_WORDS[kind][0]}</span>'
