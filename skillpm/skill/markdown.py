"""A Markdown file's links and headings, as CommonMark reads them: nothing inside code counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

# The parser can take quadratic time within one paragraph, so a long one is read in pieces.
_PIECE = 2000


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    line: int


def headings(text: str) -> list[Heading]:
    tokens = _blocks(text, {})
    return [
        Heading(tokens[index + 1].content, int(token.tag[1]), token.map[0] + 1)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]


def links(text: str) -> Iterator[tuple[int, str]]:
    """The line and the target of each link and image."""
    references: dict[str, object] = {}
    parser = MarkdownIt(options_update={"maxNesting": 6}).disable(["emphasis", "html_inline", "entity", "autolink"])
    for block in _blocks(text, references):
        if block.type != "inline" or not block.map:
            continue
        line = block.map[0] + 1
        for piece in _pieces(block.content):
            if "](" in piece or (references and "]" in piece):
                inner = 0
                for token in parser.parseInline(piece, references)[0].children or ():
                    inner += token.type in ("softbreak", "hardbreak")
                    if token.type in ("link_open", "image"):
                        yield line + inner, str(token.attrs.get("href") or token.attrs.get("src") or "")
            line += piece.count("\n")


def _blocks(text: str, references: dict[str, object]) -> list[Token]:
    # With HTML on, Markdown between tags such as <example> would go unread.
    parser = MarkdownIt(options_update={"html": False}).enable("table").disable("inline")
    return parser.parse(re.sub(r"(?ms)^<!--.{0,2000}?-->", lambda found: "\n" * found[0].count("\n"), text), references)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        yield text[start:end]
        start = end
