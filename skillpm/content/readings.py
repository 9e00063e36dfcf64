"""A file's text as agents come to read it: decoded by its byte-order mark, and with JSON and YAML escapes undone."""

import codecs
import itertools
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from skillpm.content.files import Content, File
from skillpm.content.frontmatter import loose_block
from skillpm.model.names import PLUGIN_MANIFEST
from skillpm.util.regex import regex
from skillpm.util.yaml import YamlError, YamlReader

OPENAI_SETTINGS = "agents/openai.yaml"

Unescape = Callable[[str], str]

_JSON_SETTINGS = regex(r"(^|/)(\.[\w-]+-plugin/[^/]+|plugin|hooks|\.?mcp|\.lsp)\.json$")
_JSON_PATH = regex(r'"(?:\$\{claude_plugin_root\}/)?([^"]{1,1024}\.json)"')
_ESCAPE = regex(r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(\r?\n[ \t]*)|[^\n])")


def parsed_files(content: Content) -> dict[str, Unescape]:
    """Return the files that agents parse, each with the function that undoes its escapes."""
    named = _named_by_plugin(content)
    parsed: dict[str, Unescape] = {}
    for path in content.files:
        lower = path.lower()
        if lower.endswith(".md"):
            parsed[path] = _unescape_frontmatter
        elif lower.endswith(OPENAI_SETTINGS):
            parsed[path] = _unescape_yaml
        elif lower in named or _JSON_SETTINGS.search(lower):
            parsed[path] = unescape
    return parsed


def readings(file: File, undo_escapes: Unescape | None) -> Iterator[Iterable[bytes]]:
    """Yield the file's own bytes, and then each other text that can be read from it, as UTF-8."""
    chunks = file.chunks()
    head = next(chunks, b"")
    yield itertools.chain([head], chunks)
    if is_wide_text(head):
        decoded = codecs.iterdecode(file.chunks(), _encoding(head), errors="replace")
        yield (text.encode() for text in decoded)
    may_have_escapes = b"\\" in head or file.size > len(head)
    if undo_escapes and may_have_escapes:
        yield [undo_escapes(text_of(file)).encode(errors="replace")]


def text_of(file: File) -> str:
    data = file.read()
    return data.decode(_encoding(data), errors="replace")


def is_wide_text(head: bytes) -> bool:
    """Return whether a file is UTF-16 or UTF-32.

    Noise that starts with the same bytes has three errors in a hundred.
    """
    encoding = _encoding(head)
    if encoding == "utf-8-sig":
        return False
    text = head.decode(encoding, errors="replace")
    return text.count("\ufffd") <= 1 + len(text) // 100


def unescape(text: str) -> str:
    """Undo every escape that names a character, wherever it is, so the text need not be valid."""
    text = _ESCAPE.sub(_character, text)
    # JSON spells a character beyond U+FFFF as two escapes, which this joins.
    return text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig"


def _character(escape: re.Match[str]) -> str:
    code, line_break = escape.groups()
    if line_break:
        return ""
    if not code:
        return escape[0]
    number = int(code[1:], 16)
    # A new line would shift the line numbers of findings.
    if number == ord("\n") or number > 0x10FFFF:
        return " "
    return chr(number)


def _unescape_frontmatter(text: str) -> str:
    first_line, block = loose_block(text)
    return "\n" * (first_line - 1) + _unescape_yaml(block)


def _unescape_yaml(text: str) -> str:
    """Return the scalars in double quotes, each on its own line of the text.

    A backslash in any other is plain to see.
    """
    if "\\" not in text:
        return ""
    reader = YamlReader()
    try:
        reader.read(text)
    except YamlError:
        before, quote, after = text.partition('"')
        return before + quote + unescape(after)
    lines: dict[int, str] = {}
    for line, value in reader.double_quoted:
        lines[line] = lines.get(line, "") + " " + value.replace("\n", " ")
    return "\n".join(lines.get(line, "") for line in range(max(lines, default=0) + 1))


def _named_by_plugin(content: Content) -> set[str]:
    """Return the JSON files that a plugin's manifest names, since it can keep hooks and servers in any of them."""
    named: set[str] = set()
    for path, file in content.files.items():
        if path.lower() == PLUGIN_MANIFEST:
            manifest = unescape(text_of(file)).replace("\\/", "/").lower()
            named.update(map(posixpath.normpath, _JSON_PATH.findall(manifest)))
    return named
