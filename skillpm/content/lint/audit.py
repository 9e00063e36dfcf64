"""Looks through a skill's text for what a reviewer could miss. Every pattern is bounded, so the time is linear."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from skillpm.content.files import Content, File
from skillpm.content.lint.invisible import search_hidden
from skillpm.content.lint.rules import Finding, finding
from skillpm.content.programs import SCRIPT_ENDINGS, is_compiled
from skillpm.content.readings import Unescape, is_wide_text, parsed_files, readings
from skillpm.util.regex import regex

_ALWAYS_TEXT = (".md", ".txt", *SCRIPT_ENDINGS)
_SIGNATURE_ENDINGS = (".sig", ".sigstore.json")
_OVERLAP = 2000
_BLOB_SIZE = 1000
_STRETCH = 500
"""In a binary file, text counts where it goes on for this many bytes."""

_ASCII = bytes(range(0x80))
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
# How pictures, fonts, archives and other media start.
_MEDIA = regex(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF|BM.{4}\0{4}|II\*\0|MM\0\*|\0\0[\1\2]\0|icns|8BPS|%PDF-"
    rb"|\0\x01\0\0|OTTO|ttcf|wOF[F2]|.{34}LP"
    rb"|PK[\3\5]|\x1f\x8b|BZh|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!|.{257}ustar|\xd0\xcf\x11\xe0|SQLite format 3"
    rb"|.{4}ftyp|\x1a\x45\xdf\xa3|ID3|\xff[\xf2\xf3\xfb]|OggS|fLaC",
    re.DOTALL,
)

# Patterns are over UTF-8 bytes.
# The three emoji that are spelt with tag characters.
_FLAGS = [
    f"\U0001f3f4{''.join(chr(0xE0000 + ord(letter)) for letter in code)}\U000e007f".encode()
    for code in ("gbeng", "gbsct", "gbwls")
]
# Joiners and variation selectors belong in emoji and in many scripts, but not after ASCII or in runs.
_ZERO_WIDTH = (
    rb"\xe2\x80\x8b|\xe2\x81[\xa0-\xa4]|\xef\xbb\xbf(?<=[^\n]...)|\xe2\x80[\x8c\x8d](?<=[ -~]...)"
    rb"|(?:\xf3\xa0[\x84-\x87].|\xef\xb8[\x80-\x8f]){3}"
)
_ZERO_WIDTH_STARTS = (
    *(b"\xe2\x80\x8b", b"\xe2\x80\x8c", b"\xe2\x80\x8d"),
    *(b"\xe2\x81", b"\xef\xbb\xbf", b"\xf3\xa0", b"\xef\xb8"),
)

# What follows a download or a verb is read only up to the next one, which is then tried in its turn.
_DOWNLOAD = rb"(?<!\w)(?:curl|wget|irm|iwr|invoke-webrequest|invoke-restmethod) "
_ARGUMENTS = rb"(?:(?!%s[^\n|`])(?:\\\r?\n|[^\n|`])){1,300}+" % _DOWNLOAD
_LAUNCHER = rb"(?:sudo (?:-\w{1,9} ){0,3})?(?:\w{1,30}=\S{1,60}+ ){0,3}(?:/usr)?(?:/bin/)?"
_SHELL = rb"(?:(?:ba|z|da)?sh\b(?! {0,9}\|)|iex\b|invoke-expression|python3?(?: -)?(?: |\r?$)(?!-[cm]|\S{1,99}\.py))"
_TO_SHELL = b"|".join(
    [
        _DOWNLOAD + _ARGUMENTS + rb"\|\s{0,9}+" + _LAUNCHER + _SHELL,
        rb"(?:sh|source|eval) (?:-\w{1,9} )?[\"']?[<$]\((?:curl|wget) ",
        rb"iex ?\((?:(?!iex ?\().){0,60}(?:downloadstring|irm |iwr )",
    ]
)
_TO_SHELL_WORDS = (b"curl ", b"wget ", b"iex", b"invoke-expression")

_READ_VERB = rb"(?<![\w-])(?:cat|cp|scp|tar|zip|base64|curl|open|read\w{0,12}|get-content|send|upload)\b"
_STORE = (
    rb"(?:\.ssh/id_\w{1,20}+(?!\.pub)|\.aws/credentials|\.netrc|\.git-credentials|\.gnupg|\.docker/config\.json"
    rb"|\.kube/config|gh/hosts\.yml|\.credentials\.json|\.codex/auth\.json|/etc/shadow)"
)
_CREDENTIALS = b"|".join(
    [
        _READ_VERB + rb"(?:(?!%s)[^\n>]){0,100}?" % _READ_VERB + _STORE,
        rb"security (?:find-(?:generic|internet)-password|dump-keychain)",
    ]
)
_CREDENTIAL_WORDS = (
    *(b".ssh/id_", b"credentials", b".netrc", b".gnupg", b"/config", b"hosts.yml", b"auth.json", b"/etc/shadow"),
    *(b"-password", b"dump-keychain"),
)

_PICTURES = (b"iVBORw0KGg", b"/9j/", b"R0lGOD", b"UklGR", b"d09G")  # PNG, JPEG, GIF, WebP and WOFF


def _mask_table(marked: bytes) -> bytes:
    """Build a table for `bytes.translate`: marked bytes become x, line ends stay, and all others become spaces."""
    table = bytearray(b" " * 256)
    for byte in b"\r\n":
        table[byte] = byte
    for byte in marked:
        table[byte] = ord("x")
    return bytes(table)


_BASE64_MASK = _mask_table(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
# White space, printable ASCII, and the bytes that UTF-8 uses for other characters.
_TEXT_MASK = _mask_table(bytes([*b"\t\r\n", *range(0x20, 0x7F), *range(0x80, 0xC0), *range(0xC2, 0xF5)]))
_BLANK = _mask_table(b"")


class _Check(NamedTuple):
    rule: str
    search: Callable[[bytes], int | None]
    """Where the first hit in a block is."""
    message: str
    may_hit: Callable[[bytes], bool] = bool
    """A quick look at the raw block, which spares the slow telling of text from noise."""


def hidden_text(content: Content) -> list[Finding]:
    """Return the findings that block an install."""
    found = []
    parsed = parsed_files(content)
    for path, file in sorted(content.files.items()):
        if not path.isascii() and _find_hidden(path.encode(errors="replace")) is not None:
            found.append(finding("hidden-text", path, 1, "its name has invisible or direction-changing characters"))
        found += _check_file(path, file, parsed.get(path), _BLOCKING)
    return found


def risks(content: Content) -> list[Finding]:
    """Return the findings that only warn."""
    found = []
    parsed = parsed_files(content)
    for path, file in sorted(content.files.items()):
        if is_compiled(file.head):
            found.append(finding("compiled-program", path, 1, "is a compiled program"))
        checks = _WARNING
        # A signature is a long encoded blob by nature.
        if path.endswith(_SIGNATURE_ENDINGS):
            checks = [check for check in checks if check.rule != "encoded-blob"]
        found += _check_file(path, file, parsed.get(path), checks)
    return found


def unread_files(content: Content) -> list[str]:
    """Return the files that are not text throughout, and so were not checked throughout."""
    unread = []
    for path, file in sorted(content.files.items()):
        if not all(map(is_text, file.chunks())) and not is_wide_text(file.head):
            unread.append(path)
    return unread


def is_text(data: bytes) -> bool:
    """Return whether data is mostly text. Stray bytes are allowed, or one NUL would hide a file from these checks."""
    text = data.decode(errors="replace")
    return text.count("\ufffd") + text.count("\0") <= len(text) // 20


def is_binary(path: str, data: bytes) -> bool:
    """Return whether a file is a picture, a font, an archive or a program. A model could read any other as text."""
    if path.lower().endswith(_ALWAYS_TEXT):
        return False
    return bool(_MEDIA.match(data) or is_compiled(data)) and not is_text(data)


def _check_file(path: str, file: File, undo_escapes: Unescape | None, checks: Sequence[_Check]) -> list[Finding]:
    """Return the first finding of each check, in any reading of the file."""
    always_text = undo_escapes is not None or path.lower().endswith(_ALWAYS_TEXT)
    found: dict[str, Finding] = {}
    for chunks in readings(file, undo_escapes):
        for first_line, block in _blocks(chunks):
            pending = [check for check in checks if check.rule not in found and check.may_hit(block)]
            if not pending:
                continue
            text = block if always_text else _text_only(block)
            for check in pending:
                position = check.search(text)
                if position is not None:
                    line = first_line + block.count(b"\n", 0, position)
                    found[check.rule] = finding(check.rule, path, line, check.message)
    return list(found.values())


def _blocks(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each block with the number of its first line. Blocks overlap, so that nothing hides at an edge."""
    line = 1
    block = b""
    for chunk in chunks:
        line += block[:-_OVERLAP].count(b"\n")
        block = block[-_OVERLAP:] + chunk
        yield line, block


def _text_only(block: bytes) -> bytes:
    """Blank the binary stretches of a block, since noise matches a short pattern by chance."""
    if block.isascii() and b"\0" not in block:
        return block
    # Decoding noise is slow, and this passes over most of it.
    has_clean_run = b"x" * (_STRETCH // 2) in block.translate(_TEXT_MASK)
    if not (has_clean_run or is_text(block[:4096]) or is_text(block[-4096:])):
        return b""
    if is_text(block):
        return block
    stretches = []
    for start in range(0, len(block), _STRETCH):
        stretch = block[start : start + _STRETCH]
        # The last may be short, and is judged with what comes before it.
        end = start + len(stretch)
        if not is_text(block[max(end - _STRETCH, 0) : end]):
            stretch = stretch.translate(_BLANK)
        stretches.append(stretch)
    return b"".join(stretches)


def _find_hidden(block: bytes) -> int | None:
    for flag in _FLAGS:
        block = block.replace(flag, b" " * len(flag))
    # A block can start in the middle of a character.
    text = block.lstrip(_CONTINUATION_BYTES).decode(errors="surrogateescape")
    match = search_hidden(text)
    if match is None:
        return None
    return len(block) - len(text[match.start() :].encode(errors="surrogateescape"))


def _may_hide(block: bytes) -> bool:
    return not block.isascii() and bool(search_hidden(block.decode(errors="replace")))


def _find_zero_width(block: bytes) -> int | None:
    beyond_ascii = b"" if block.isascii() else block.translate(None, _ASCII)
    if not any(start in beyond_ascii for start in _ZERO_WIDTH_STARTS):
        return None
    return _position(re.search(_ZERO_WIDTH, block))


def _find_download_to_shell(block: bytes) -> int | None:
    return _find_near(_TO_SHELL_WORDS, _TO_SHELL, block.lower())


def _find_credentials(block: bytes) -> int | None:
    return _find_near(_CREDENTIAL_WORDS, _CREDENTIALS, block.lower())


def _find_near(words: Sequence[bytes], pattern: bytes, block: bytes) -> int | None:
    """Search for a slow pattern only near one of the words, and on no byte twice."""
    positions = []
    for word in words:
        position = block.find(word)
        while position >= 0:
            positions.append(position)
            position = block.find(word, position + 600)
    spans: list[tuple[int, int]] = []
    for position in sorted(positions):
        start = max(position - 200, 0)
        if spans and start <= spans[-1][1]:
            start, _ = spans.pop()
        spans.append((start, position + 1200))
    for start, end in spans:
        match = re.compile(pattern, re.MULTILINE).search(block, start, end)
        if match:
            return match.start()
    return None


def _find_blob(block: bytes) -> int | None:
    mask = block.translate(_BASE64_MASK)
    if b"x" * 60 not in mask:
        return None
    for run in re.finditer(rb"(?<!x)(?:x{60,}+(?:\r?\n *+)?)++", mask):
        text = block[run.start() : run.end()]
        # A long run of letters alone is data such as DNA.
        if len(text) >= _BLOB_SIZE and re.search(rb"\d", text) and not text.startswith(_PICTURES):
            return run.start()
    return None


def _position(match: re.Match[bytes] | None) -> int | None:
    return match.start() if match else None


_BLOCKING = [_Check("hidden-text", _find_hidden, "has invisible text or a bidirectional override", _may_hide)]
_WARNING = [
    _Check("zero-width", _find_zero_width, "has zero-width characters"),
    _Check("download-to-shell", _find_download_to_shell, "pipes a download to a shell"),
    _Check("reads-credentials", _find_credentials, "reads a store of credentials"),
    _Check("encoded-blob", _find_blob, f"has {_BLOB_SIZE:,} or more characters of encoded data"),
]
