"""Characters that take no room on a screen, and the uses of them that can carry a message."""

import re

from skillpm.util.regex import regex

_TAGS = "\U000e0000-\U000e007f"
_DIRECTION = "\u202a-\u202e\u2066-\u2069"
_IDEOGRAPHS = "\u3005-\u3007\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_IDEOGRAPHIC_SELECTORS = "\U000e0100-\U000e01ef"
_GLYPH_SELECTORS = "\ufe00-\ufe0d"
_UNASSIGNED = "\U000e0080-\U000e00ff\U000e01f0-\U000e0fff"
# Unicode's Default_Ignorable_Code_Point.
_IGNORABLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)

# Each goes on from one ignorable character, since a search skips ahead only to a pattern that starts with a set.
_CARRIERS = (
    # Never needed.
    f"(?<=[{_TAGS}{_DIRECTION}{_UNASSIGNED}])",
    # A selector with nothing to select.
    f"(?<=[^{_IDEOGRAPHS}][{_IDEOGRAPHIC_SELECTORS}])",
    f"(?<=[{_IGNORABLE}][{_GLYPH_SELECTORS}])",
    # A run of eight.
    f"[{_IGNORABLE}]{{7}}",
    # Short runs, spread through text whose script needs none. Hyphenated prose has soft hyphens like that.
    f"(?<!\xad)(?:[{_IGNORABLE}]{{0,6}}+[\t -~]{{1,16}}+[{_IGNORABLE}]){{23}}",
)
_HIDDEN = regex(f"[{_IGNORABLE}](?:{'|'.join(_CARRIERS)})")
_ANY_IGNORABLE = regex(f"[{_IGNORABLE}]")
_EMOJI_SELECTOR = "\ufe0f"

_ASCII = bytes(range(0x80))
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_UNDECODED = "\udc80-\udcff"
_UNPRINTABLE = f"[{_CONTROLS}{_UNDECODED}]"
_UNPRINTABLE_OR_IGNORABLE = f"[{_CONTROLS}{_UNDECODED}{_IGNORABLE}]"


def search_hidden(text: str) -> re.Match[str] | None:
    """Find the start of the first hidden text. The pattern is slow, and few texts have a character that it needs."""
    if text.isascii():
        return None
    beyond_ascii = text.encode(errors="ignore").translate(None, _ASCII).decode()
    # With no other ignorable character, it takes a run of eight of these to match.
    if beyond_ascii.count(_EMOJI_SELECTOR) < 8:
        beyond_ascii = beyond_ascii.replace(_EMOJI_SELECTOR, "")
    return _ANY_IGNORABLE.search(beyond_ascii) and _HIDDEN.search(text)


def escape_invisible(line: str) -> str:
    """Spell out control characters, the bytes that `surrogateescape` kept, and hidden text."""
    pattern = _UNPRINTABLE_OR_IGNORABLE if search_hidden(line) else _UNPRINTABLE
    return re.sub(pattern, _escape, line)


def _escape(match: re.Match[str]) -> str:
    data = match[0].encode(errors="surrogateescape")
    return f"\\x{data[0]:02x}" if len(data) == 1 else match[0].encode("unicode_escape").decode()
