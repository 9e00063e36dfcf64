"""Markdown as HTML that runs nothing, loads nothing and hides nothing.

An agent reads the source, so a reviewer must see all of it: a link shows its target, and a block that would lose a
word in rendering, as a table loses its extra cells, is shown as it was written.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape, unescape
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from skillpm.index.catalogue.text import HIDDEN, code, numbered, visible
from skillpm.util.limits import MARKDOWN_BYTES

# The parser can take quadratic time within one paragraph.
_LONGEST_PARAGRAPH = 10_000
_MARKUP = re.compile(r"[\n\\`*_\[<]")
_SAFE_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_ITEM_NUMBER = re.compile(r'<li value="(\d+)">')
_LINK_TARGET = re.compile(r"\]\([^()]*\)")
_TAG = re.compile(r"<[^>]*>")


class _Parser(MarkdownIt):
    """Leaves every address as it was written. `_Renderer` decides which become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser(options_update={"html": False}).enable("table").disable(["inline", "entity"])


def render_markdown(text: str, path: str, pages: Mapping[str, str]) -> str:
    """Render Markdown as HTML. `path` is the file's own in its skill, and `pages` has each readable file's address."""
    if len(text) > MARKDOWN_BYTES.value:
        return numbered(text)
    lines = re.split(r"\r\n?|\n", text)
    renderer = _Renderer(path, pages)
    parts = []
    done = 0
    for start, end, tokens in _top_blocks(_PARSER.parse(text, renderer.references)):
        # The definition of a link leaves no token.
        parts.append(_as_written(lines[done:start]))
        html = renderer.render(tokens)
        if not _shows_all("\n".join(lines[start:end]), html):
            html = _as_written(lines[start:end])
        parts.append(html)
        done = end
    parts.append(_as_written(lines[done:]))
    return "\n".join(filter(None, parts))


def _top_blocks(tokens: Sequence[Token]) -> Iterator[tuple[int, int, Sequence[Token]]]:
    """Yield each top-level block: its first line, the line after its last, and its tokens."""
    first = 0
    for index, token in enumerate(tokens):
        if token.level == 0 and token.nesting <= 0:
            start, end = tokens[first].map or (0, 0)
            yield start, end, tokens[first : index + 1]
            first = index + 1


def _as_written(lines: Sequence[str]) -> str:
    text = "\n".join(lines).strip("\n")
    return f"<pre>{visible(text)}</pre>" if text.strip(" \t\n") else ""


def _shows_all(source: str, html: str) -> bool:
    shown = unescape(_TAG.sub(" ", _ITEM_NUMBER.sub(r" \1 ", html)))
    source_words, shown_words = _WORD.findall(source), _WORD.findall(shown)
    has_all_words = source_words == shown_words or Counter(source_words) <= Counter(shown_words)
    return has_all_words and html.count("<mark ") >= len(HIDDEN.findall(source))


def _anchor(title: str) -> str:
    """Return a heading's id as GitHub makes it, after a prefix that keeps it apart from the page's own ids."""
    return "text-" + re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


class _Renderer:
    """Writes every tag itself. The only attributes from the text are a number, a checked address and an anchor."""

    def __init__(self, path: str, pages: Mapping[str, str]) -> None:
        self.references: dict[str, Any] = {}
        self._folder = posixpath.dirname(path)
        self._pages = pages
        self._anchors: Counter[str] = Counter()
        self._link_endings: list[str] = []

    def render(self, tokens: Sequence[Token]) -> str:
        return "".join(self._token(tokens, index) for index in range(len(tokens)))

    def _token(self, tokens: Sequence[Token], index: int) -> str:
        token = tokens[index]
        match token.type:
            case "inline":
                return self._inline(token.content)
            case "text" | "text_special":
                return visible(token.content)
            case "softbreak":
                return "\n"
            case "code_inline":
                return code(token.content)
            case "fence" | "code_block":
                label = f"<small>{visible(token.info)}</small>" if token.info.strip() else ""
                return f"<pre>{label}{code(token.content)}</pre>"
            case "heading_open":
                return self._open_heading(token, tokens[index + 1].content)
            case "heading_close":
                return f"</{_heading_tag(token)}>"
            case "link_open":
                return self._open_link(token, tokens[index + 1].content)
            case "link_close":
                return self._link_endings.pop()
            case "image":
                return self._image(token)
            case "list_item_open" if token.info:
                return f'<li value="{int(token.info)}">'
            case "table_open":
                return '<div class="wide" tabindex="0"><table>'
            case "table_close":
                return "</table></div>"
        if token.hidden:
            return ""
        return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"

    def _inline(self, text: str) -> str:
        if len(text) > _LONGEST_PARAGRAPH or not _MARKUP.search(text):
            return visible(text)
        return self.render(_PARSER.inline.parse(text, _PARSER, self.references, []))

    def _image(self, token: Token) -> str:
        """Name an image, with a link to its page if it is one of the skill's files."""
        page = self._page(str(token.attrs["src"]))
        label = f'<a href="{page}">Image</a>' if page and not self._link_endings else "Image"
        return f'<span class="image">{label}: {visible(token.content)}{_target(token, "src")}</span>'

    def _open_heading(self, token: Token, title: str) -> str:
        anchor = _anchor(_LINK_TARGET.sub("", title))
        earlier = self._anchors[anchor]
        self._anchors[anchor] += 1
        if earlier:
            anchor += f"-{earlier}"
        return f'<{_heading_tag(token)} id="{escape(anchor)}">'

    def _open_link(self, token: Token, label: str) -> str:
        """Start a link. Its target is shown after it, unless the label already is the target."""
        target = str(token.attrs["href"])
        ending = _target(token, "href")
        if label == target and "title" not in token.attrs:
            ending = f"<span hidden>{ending}</span>"
        address = self._address(target)
        if address is None:
            self._link_endings.append(ending)
            return ""
        self._link_endings.append(f"</a>{ending}")
        return f'<a href="{escape(address)}" rel="nofollow">'

    def _address(self, target: str) -> str | None:
        if _SAFE_ADDRESS.match(target):
            return quote(target, safe="%/:?#[]@!$&'()*+,;=", errors="replace")
        path, _, fragment = target.partition("#")
        anchor = f"#{quote(_anchor(unquote(fragment)))}" if fragment else ""
        if not path:
            return anchor or None
        page = self._page(path)
        return page + anchor if page else None

    def _page(self, path: str) -> str | None:
        return self._pages.get(posixpath.normpath(posixpath.join(self._folder, unquote(path))))


def _heading_tag(token: Token) -> str:
    """Return the tag for a heading, two levels down, since the page itself uses h1 and h2."""
    return f"h{min(int(token.tag[1]) + 2, 6)}"


def _target(token: Token, key: str) -> str:
    text = f"{token.attrs[key]} {token.attrs.get('title', '')}".strip(" ")
    return f' <span class="target">({visible(text)})</span>'
