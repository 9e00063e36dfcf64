"""A skill's text as HTML that stays text, with each character that a reader could not see spelt out."""

import re
from html import escape

from skillpm.content.files import File
from skillpm.content.readings import text_of
from skillpm.model.names import SKILL_FILE

LARGEST_SHOWN = 2_000_000

_PLAIN = bytes([*b"\t\n", *range(0x20, 0x7F)])
_EMOJI = "\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
_INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
)
_UNASSIGNED = "\ud800-\uf8ff\U000e0000-\U0010ffff"
_SUSPECT = re.compile(f"[{_CONTROLS}{_INVISIBLE}{_UNASSIGNED}]")
_HIDDEN = re.compile(
    f"{_SUSPECT.pattern}"
    # These are part of an emoji: its colour, a keycap, and what joins two into one.
    f"(?<![{_EMOJI}]\ufe0f)(?!(?<=\ufe0f)\u20e3)(?!(?<=[{_EMOJI}\ufe0f]\u200d)[{_EMOJI}])"
)


def visible(text: str) -> str:
    """Escape text for use between tags, and spell out its hidden characters. Not safe for an attribute."""
    html = escape(text, quote=False)
    return _HIDDEN.sub(_mark, html) if may_hide(text) else html


def count_hidden(text: str) -> int:
    return len(_HIDDEN.findall(text)) if may_hide(text) else 0


def code(text: str) -> str:
    return f"<code>{visible(text)}</code>"


def numbered(text: str, *, anchors: bool = False) -> str:
    """Return the text with line numbers. With `anchors`, a link can lead to a line, as `#L7`."""
    lines = visible(text).removesuffix("\n").split("\n")
    if anchors:
        spans = [f'<span id="L{number}">{line}\n</span>' for number, line in enumerate(lines, 1)]
    else:
        spans = [f"<span>{line}\n</span>" for line in lines]
    return f'<pre class="numbered">{"".join(spans)}</pre>'


def readable_text(path: str, file: File) -> str | None:
    """Return the file's text, or None if it is binary. SKILL.md is always shown."""
    text = text_of(file)
    # A shell runs a script in spite of a NUL, so one alone must not keep it from being read.
    is_binary = "\0" in text and text.count("\0") + text.count("\ufffd") > len(text) / 20
    if is_binary and path != SKILL_FILE:
        return None
    return text.replace("\r\n", "\n")


def may_hide(text: str) -> bool:
    """Return whether text has a hidden character or an emoji's, without a slow search of all its plain ASCII."""
    if text.isascii() and text.isprintable():
        return False
    others = text.encode(errors="surrogatepass").translate(None, _PLAIN)
    return bool(others and _SUSPECT.search(others.decode(errors="surrogatepass")))


def _mark(character: re.Match[str]) -> str:
    return f'<mark title="A hidden character">U+{ord(character[0]):04X}</mark>'
