"""Looking through a skill's bytes for what a reviewer could miss. Every pattern is bounded, so the time is linear."""

import posixpath
import re
from collections.abc import Callable, Iterator

from skillpm.skill.content import Content, File
from skillpm.skill.rules import Finding, finding

SCRIPT_ENDINGS = (
    *(".py", ".sh", ".bash", ".zsh", ".fish", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua"),
    *(".r", ".ps1", ".psm1", ".bat", ".cmd", ".vbs", ".applescript", ".command"),
)
_OVERLAP = 2000
_BLOB = 1000

# Patterns are over UTF-8 bytes. Tag characters, then bidirectional embeddings, overrides and isolates.
_HIDDEN = rb"\xf3\xa0[\x80\x81][\x80-\xbf]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"
# The three emoji that are spelt with tag characters.
_FLAGS = [
    f"\U0001f3f4{''.join(chr(0xE0000 + ord(c)) for c in code)}\U000e007f".encode()
    for code in ("gbeng", "gbsct", "gbwls")
]
# Joiners and variation selectors belong in emoji and in many scripts, but not after ASCII or in runs.
_ZERO_WIDTH = (
    rb"\xe2\x80\x8b|\xe2\x81[\xa0-\xa4]|\xef\xbb\xbf(?<=[^\n]...)|\xe2\x80[\x8c\x8d](?<=[ -~]...)"
    rb"|(?:\xf3\xa0[\x84-\x87].|\xef\xb8[\x80-\x8f]){3}"
)
_TO_SHELL = (
    rb"(?<!\w)(?:curl|wget|irm|iwr|invoke-webrequest|invoke-restmethod) (?:\\\r?\n|[^\n|`]){1,300}+\|\s{0,9}+"
    rb"(?:sudo (?:-\w{1,9} ){0,3})?(?:\w{1,30}=\S{1,60}+ ){0,3}(?:/usr)?(?:/bin/)?"
    rb"(?:(?:ba|z|da)?sh\b(?! {0,9}\|)|iex\b|invoke-expression|python3?(?: -)?(?: |\r?$)(?!-[cm]|\S{1,99}\.py))"
    rb"|(?:sh|source|eval) (?:-\w{1,9} )?[\"']?[<$]\((?:curl|wget) |iex ?\(.{0,60}(?:downloadstring|irm |iwr )"
)
_CREDENTIALS = (
    rb"(?<![\w-])(?:cat|cp|scp|tar|zip|base64|curl|open|read\w{0,12}|get-content|send|upload)\b[^\n>]{0,100}?"
    rb"(?:\.ssh/id_\w{1,20}+(?!\.pub)|\.aws/credentials|\.netrc|\.git-credentials|\.gnupg|\.docker/config\.json"
    rb"|\.kube/config|gh/hosts\.yml|\.credentials\.json|\.codex/auth\.json|/etc/shadow)"
    rb"|security (?:find-(?:generic|internet)-password|dump-keychain)"
)
_CREDENTIAL_WORDS = (b".ssh/id_", b"credentials", b".netrc", b".gnupg", b"/config", b"hosts.yml", b"auth.json")
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_PICTURES = (b"iVBORw0KGg", b"/9j/", b"R0lGOD", b"UklGR", b"d09G")  # PNG, JPEG, GIF, WebP and WOFF
_MASK = bytes(ord("x") if byte in _BASE64 else byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_PROGRAM = re.compile(rb"\x7fELF|MZ..\x00|\0asm|\xca\xfe\xba\xbe|[\xce\xcf]\xfa\xed\xfe|..\r\n[\0-\3]\0\0\0", re.DOTALL)


def hidden_text(content: Content) -> list[Finding]:
    """The findings that block an install."""
    found = []
    for path, file in sorted(content.files.items()):
        if _hidden(path.encode(errors="replace")) is not None:
            found.append(finding("hidden-text", path, 1, "its name has invisible or direction-changing characters"))
        found += _scan(path, file, _BLOCKING)
    return found


def risks(content: Content) -> list[Finding]:
    """The findings that only warn."""
    found = []
    for path, file in sorted(content.files.items()):
        if is_program(file):
            found.append(finding("compiled-program", path, 1, "is a compiled program"))
        # A signature is a long encoded blob by nature.
        found += _scan(path, file, _WARNING[:-1] if path.endswith((".sig", ".sigstore.json")) else _WARNING)
    return found


def unread_files(content: Content) -> list[str]:
    """The files that are not text throughout, and so were not checked throughout."""
    return [path for path, file in sorted(content.files.items()) if not all(map(is_text, file.chunks()))]


def is_program(file: File) -> bool:
    return bool(_PROGRAM.match(file.head))


def is_text(data: bytes) -> bool:
    """A few stray bytes do not make text binary, or one NUL would hide a file from these checks."""
    text = data.decode(errors="replace")
    return text.count("\ufffd") + text.count("\0") <= len(text) // 20


def _hidden(block: bytes) -> int | None:
    if block.isascii():
        return None
    for flag in _FLAGS:
        block = block.replace(flag, b" " * len(flag))
    return _search(_HIDDEN, block)


def _zero_width(block: bytes) -> int | None:
    return None if block.isascii() else _search(_ZERO_WIDTH, block)


def _near(words: tuple[bytes, ...], pattern: bytes) -> Callable[[bytes], int | None]:
    """Tries a slow pattern only near one of the words."""

    def search(block: bytes) -> int | None:
        block, hits = block.lower(), []
        for word in words:
            end = 0
            while (at := block.find(word, end)) >= 0:
                start, end = max(at - 200, 0), at + 600
                if found := re.compile(pattern, re.MULTILINE).search(block, start, end + 600):
                    hits.append(found.start())
                    break
        return min(hits, default=None)

    return search


def _blob(block: bytes) -> int | None:
    mask = block.translate(_MASK)
    if b"x" * 60 not in mask:
        return None
    for run in re.finditer(rb"(?<!x)(?:x{60,}+(?:\r?\n *+)?)++", mask):
        text = block[run.start() : run.end()]
        # A long run of letters alone is data such as DNA.
        if len(text) >= _BLOB and re.search(rb"\d", text) and not text.startswith(_PICTURES):
            return run.start()
    return None


def _search(pattern: bytes, block: bytes) -> int | None:
    found = re.search(pattern, block)
    return found.start() if found else None


_Check = tuple[str, Callable[[bytes], int | None], str]
_BLOCKING: list[_Check] = [("hidden-text", _hidden, "has invisible tag characters or a bidirectional override")]
_WARNING: list[_Check] = [
    ("zero-width", _zero_width, "has zero-width characters"),
    (
        "download-to-shell",
        _near((b"curl ", b"wget ", b"iex", b"invoke-expression"), _TO_SHELL),
        "pipes a download to a shell",
    ),
    (
        "reads-credentials",
        _near((*_CREDENTIAL_WORDS, b"/etc/shadow", b"-password", b"dump-keychain"), _CREDENTIALS),
        "reads a store of credentials",
    ),
    ("encoded-blob", _blob, f"has {_BLOB:,} or more characters of encoded data"),
]


def _scan(path: str, file: File, checks: list[_Check]) -> Iterator[Finding]:
    """The first finding of each check. Blocks overlap, so that nothing hides at an edge."""
    always = posixpath.splitext(path)[1].lower() in (".md", ".txt", *SCRIPT_ENDINGS)
    line, tail, left = 1, b"", list(checks)
    for chunk in file.chunks():
        block = tail + chunk
        if not (always or is_text(block[:4096]) or is_text(block[-4096:])):
            tail = b""
            continue
        for check in list(left):
            rule, search, message = check
            if (at := search(block)) is not None and (always or is_text(block[max(at - 500, 0) : at + 500])):
                left.remove(check)
                yield finding(rule, path, line + block.count(b"\n", 0, at), message)
        tail = block[-_OVERLAP:]
        line += block.count(b"\n") - tail.count(b"\n")
