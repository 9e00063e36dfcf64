"""Markdown as HTML that runs nothing, loads nothing and hides nothing.

An agent reads the source, so a reviewer must see all of it: a link shows its target, and a block that would lose a
word in rendering, as a table loses its extra cells, is shown as it was written.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any
from urllib.parse import quote, unquote

import pyromark

from skillpm.index.catalogue.text import code, count_hidden, may_hide, numbered, visible
from skillpm.util.limits import MARKDOWN_BYTES

# The parser always reads HTML. So this unassigned character goes into each tag and entity, which then are plain text.
_BREAK = "\ufff0"
_TAG_START = re.compile(r"<(?=[!?/]|[A-Za-z](?![^\s<>:@]*+[:@][^\s<>]*+>))")  # but not that of an autolink
_ENTITY_START = re.compile(r"&(?=#?\w++;)")
_DEEPEST = 20
_SAFE_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SEPARATORS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_WRITTEN_NUMBER = re.compile(rb"[\s>]*+(\d{1,9})[.)]")
_LINK_TARGET = re.compile(r"\]\([^()]*\)")
_HEADING_MARK = re.compile(r"^#+[ \t]+")
_TAG = re.compile(r'<(?:li value="|[^>]*+>)')
"""An item's number is left, since a reader sees it."""
_EMPTY_ELEMENTS = {"SoftBreak": "\n", "HardBreak": "<br>", "Rule": "<hr>"}
_TAGS = {"Paragraph": "p", "Emphasis": "em", "Strong": "strong", "BlockQuote": "blockquote", "TableRow": "tr"}


def render_markdown(text: str, path: str, pages: Mapping[str, str]) -> str:
    """Render Markdown as HTML. `path` is the file's own in its skill, and `pages` has each readable file's address."""
    if len(text) > MARKDOWN_BYTES.value or _BREAK in text:
        return numbered(text)
    renderer = _Renderer(text, path, pages)
    parts = []
    done = 0
    for start, end, html in renderer.blocks():
        # The definition of a link leaves no event.
        parts.append(_as_written(renderer.source(done, start)))
        source = renderer.source(start, end)
        marks_all = not renderer.may_hide or html.count("<mark ") >= count_hidden(source)
        parts.append(html if marks_all and _shows_each_word(source, html) else _as_written(source))
        done = end
    parts.append(_as_written(renderer.source(done, None)))
    return "\n".join(filter(None, parts))


def _as_written(source: str) -> str:
    text = source.strip("\n")
    return f"<pre>{visible(text)}</pre>" if text.strip(" \t\n") else ""


def _shows_each_word(source: str, html: str) -> bool:
    shown = _TAG.sub(" ", html).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    # Most blocks keep their letters in order, which is far quicker to see.
    if source.encode().translate(None, _SEPARATORS) == shown.encode().translate(None, _SEPARATORS):
        return True
    return Counter(_WORD.findall(source)) <= Counter(_WORD.findall(shown))


def _anchor(title: str) -> str:
    """Return a heading's id as GitHub makes it, after a prefix that keeps it apart from the page's own ids."""
    return "text-" + re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


class _Renderer:
    """Writes every tag itself. The only attributes from the text are a number, a checked address and an anchor."""

    def __init__(self, text: str, path: str, pages: Mapping[str, str]) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._text = _ENTITY_START.sub(f"&{_BREAK}", _TAG_START.sub(f"<{_BREAK}", text))
        self._data = self._text.encode()
        self._folder = posixpath.dirname(path)
        self._pages = pages
        self._anchors: Counter[str] = Counter()
        # Each open element, and the HTML before it in its parent.
        self._open: list[tuple[Any, list[str]]] = []
        self.may_hide = may_hide(text)
        self._show = _visible if self.may_hide else _escaped

    def source(self, start: int, end: int | None) -> str:
        return _restored(self._data[start:end].decode())

    def blocks(self) -> Iterator[tuple[int, int, str]]:
        """Yield each top-level block: the offset of its first line, that of its end, and its HTML."""
        parts: list[str] = []
        last_end = 0
        show = self._show
        events: Iterator[tuple[Any, Any]] = pyromark.events_with_range(
            self._text, options=pyromark.Options.ENABLE_TABLES
        )
        for event, span in events:
            if isinstance(event, str):
                parts.append(_EMPTY_ELEMENTS[event])
            elif "Text" in event:
                parts.append(show(event["Text"]))
            elif "Start" in event:
                self._open.append((event["Start"], parts))
                parts = []
                continue
            elif "End" in event:
                inside = "".join(parts)
                element, parts = self._open.pop()
                # What is nested too deeply to read is left out, so that its block is shown as it was written.
                if len(self._open) < _DEEPEST:
                    parts.append(self._element(element, inside, span["start"], last_end))
            else:
                [text] = event.values()
                parts.append(f"<code>{show(text)}</code>" if "Code" in event else show(text))
            last_end = span["end"]
            if not self._open:
                yield self._data.rfind(b"\n", 0, span["start"]) + 1, last_end, parts.pop()

    def _element(self, element: Any, inside: str, start: int, inside_end: int) -> str:
        kind, details = _variant(element)
        match kind:
            case "TableCell":
                tag = "th" if self._open[-1][0] == "TableHead" else "td"
            case "Item" if number := _WRITTEN_NUMBER.match(self._data, start):
                return f'<li value="{int(number[1])}">{inside}</li>'
            case "Item":
                tag = "li"
            case "List":
                tag = "ul" if details is None else "ol"
            case "CodeBlock":
                info = _restored(_variant(details)[1] or "")
                label = f"<small>{visible(info)}</small>" if info else ""
                return f"<pre>{label}<code>{inside}</code></pre>"
            case "Heading":
                return self._heading(int(details["level"][1]), self.source(start, inside_end), inside)
            case "Link":
                return self._link(details, inside)
            case "Image":
                return self._image(details, self.source(start, inside_end).removeprefix("!["))
            case "TableHead":
                return f"<thead><tr>{inside}</tr></thead><tbody>"
            case "Table":
                return f'<div class="wide" tabindex="0"><table>{inside}</tbody></table></div>'
            case _:
                tag = _TAGS.get(kind, "pre")
        return f"<{tag}>{inside}</{tag}>"

    def _image(self, image: Mapping[str, str], description: str) -> str:
        """Name an image, with a link to its page if it is one of the skill's files."""
        source = _restored(image["dest_url"])
        page = self._page(source)
        is_in_link = any(_variant(element)[0] == "Link" for element, _ in self._open)
        label = f'<a href="{page}">Image</a>' if page and not is_in_link else "Image"
        return f'<span class="image">{label}: {visible(description)}{_target(source, image["title"])}</span>'

    def _heading(self, level: int, source: str, inside: str) -> str:
        """Render a heading two levels down, since the page itself uses h1 and h2."""
        anchor = _anchor(_LINK_TARGET.sub("", _HEADING_MARK.sub("", source)))
        earlier = self._anchors[anchor]
        self._anchors[anchor] += 1
        if earlier:
            anchor += f"-{earlier}"
        tag = f"h{min(level + 2, 6)}"
        return f'<{tag} id="{escape(anchor)}">{inside}</{tag}>'

    def _link(self, link: Mapping[str, str], label: str) -> str:
        """Render a link. Its target is shown after it, unless the label already is the target."""
        target = _restored(link["dest_url"])
        if link["link_type"] == "Email":
            target = f"mailto:{target}"
        ending = _target(target, link["title"])
        if label in (visible(target), code(target)) and not link["title"]:
            ending = f"<span hidden>{ending}</span>"
        address = self._address(target)
        if address is None:
            return label + ending
        return f'<a href="{escape(address)}" rel="nofollow">{label}</a>{ending}'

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


def _variant(value: str | dict[str, Any]) -> tuple[str, Any]:
    """Return the name and the data of one of the parser's enumerations."""
    if isinstance(value, str):
        return value, None
    [item] = value.items()
    return item


def _restored(text: str) -> str:
    return text.replace(_BREAK, "")


def _visible(text: str) -> str:
    return visible(_restored(text))


def _escaped(text: str) -> str:
    """Do as `_visible` does, for a document with no hidden character."""
    return text.replace(_BREAK, "").replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _target(address: str, title: str) -> str:
    text = f"{address} {_restored(title)}".strip(" ")
    return f' <span class="target">({visible(text)})</span>'
