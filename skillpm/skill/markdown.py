"""A Markdown file's links and headings, as CommonMark reads them: nothing inside code counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

# The parser can take quadratic time within one paragraph, so a long one is read in pieces.
_PIECE = 2000
_MAX_COMMENT = 2000
_COMMENT_START = re.compile(r"^<!--", re.MULTILINE)


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    line: int


def headings(text: str) -> list[Heading]:
    """Less those inside a list or a quotation."""
    tokens = _blocks(text, {})
    found = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and token.level == 0:
            level = int(token.tag.removeprefix("h"))
            found.append(Heading(tokens[index + 1].content, level, token.map[0] + 1))
    return found


def may_have_links(text: str) -> bool:
    return "](" in text or "]:" in text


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
                [inline] = parser.parseInline(piece, references)
                yield from _links_in(inline, line)
            line += piece.count("\n")


def _links_in(inline: Token, line: int) -> Iterator[tuple[int, str]]:
    for token in inline.children or ():
        if token.type in ("softbreak", "hardbreak"):
            line += 1
        elif token.type == "link_open":
            yield line, str(token.attrs.get("href", ""))
        elif token.type == "image":
            yield line, str(token.attrs.get("src", ""))


def _blocks(text: str, references: dict[str, object]) -> list[Token]:
    # With HTML on, Markdown between tags such as <example> would go unread.
    parser = MarkdownIt(options_update={"html": False}).enable("table").disable("inline")
    return parser.parse(_without_comments(text), references)


def _without_comments(text: str) -> str:
    """Each comment that starts a line leaves only its line ends."""
    parts = []
    done = 0
    closing = 0
    for opening in _COMMENT_START.finditer(text):
        if opening.start() < done:
            continue
        if closing < opening.end():
            closing = text.find("-->", opening.end())
        if closing < 0:
            break
        if closing - opening.end() <= _MAX_COMMENT:
            parts.append(text[done : opening.start()])
            parts.append("\n" * text.count("\n", opening.start(), closing))
            done = closing + len("-->")
    parts.append(text[done:])
    return "".join(parts)


def _pieces(text: str) -> Iterator[str]:
    """Cut at line ends, where there are any."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        last_break = text.rfind("\n", start, end)
        if end < len(text) and last_break >= 0:
            end = last_break + 1
        yield text[start:end]
        start = end
