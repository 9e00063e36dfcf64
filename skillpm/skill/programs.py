"""Telling scripts and compiled programs from other files."""

import re

SCRIPT_ENDINGS = (
    *(".py", ".sh", ".bash", ".zsh", ".fish", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua"),
    *(".r", ".ps1", ".psm1", ".bat", ".cmd", ".vbs", ".applescript", ".command"),
)
_MAGIC_NUMBERS = (
    rb"\x7fELF",
    rb"MZ..\x00",  # Windows
    rb"\0asm",
    rb"\xca\xfe\xba\xbe",  # Java, and macOS for several processors
    rb"[\xce\xcf]\xfa\xed\xfe",  # macOS
    rb"..\r\n[\0-\3]\0\0\0",  # Python's bytecode
)
_COMPILED = re.compile(b"|".join(_MAGIC_NUMBERS), re.DOTALL)


def is_compiled(head: bytes) -> bool:
    """Going by a file's first bytes."""
    return bool(_COMPILED.match(head))


def is_code(path: str, head: bytes) -> bool:
    """Going by a file's name and first bytes, whatever its mode."""
    return path.lower().endswith((*SCRIPT_ENDINGS, ".jar")) or head.startswith(b"#!") or is_compiled(head)
