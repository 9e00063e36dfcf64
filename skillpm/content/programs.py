"""Tells scripts and compiled programs from inert files, and hashes the files that could change what a command does."""

import json
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from skillpm.content.files import Content, File, from_bytes
from skillpm.util.regex import regex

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
_COMPILED = regex(b"|".join(_MAGIC_NUMBERS), re.DOTALL)

# These patterns are matched against a whole ending or a whole name, in lower case.
_LANGUAGE = regex(
    r"""
    (ba|z|k|c|tc|da|fi|xon)?sh | bats | nu | elv | awk | sed | tcl | expect | command | envrc        # shells
    | ps[md]?1 | bat | cmd | vb[aes]? | bas | wsf | hta | ahk | au3 | applescript | scpt | jxa       # desktops
    | [cm]?[jt]sx? | vue | svelte | astro | coffee | elm | purs | res | gs | wat                     # the web
    | py[wxz]? | rb | rake | gemspec | p[lm] | raku | php | phar | luau? | r | jl | m | sas | wls?   # interpreted
    | [ch](pp|xx)? | cc | hh | cuh? | mm | ino | asm | s | f | f(77|90|95|03|08) | cob | cbl | pas | ad[abs]
    | go | rs | zig | nims? | d | v | sv | vhdl? | cr | odin | mojo | swift | dart | gd | hx | sol | move | cairo
    | java | kts? | scala | sc | groovy | clj[cs]? | bb | csx? | fsx? | apex | abap                  # virtual machines
    | l?hs | mli? | exs? | erl | escript | gleam | lisp | el | scm | rkt | lean | vim                # functional
    | sql | tf | bicep | nix | nf | smk | wdl | cwl | glsl | hlsl | wgsl | metal                     # special purposes
    | ipynb | rmd | qmd | livemd | nb | mlx                                                          # notebooks
    | mk | mak | just | cmake | ninja | gradle | sbt | bazel | bzl | dockerfile | (cs|fs|vb|vcx)proj # recipes
    """,
    re.VERBOSE,
)
_RECIPE = regex(
    r"""
    \.justfile | (taskfile|(docker-)?compose)(\..+)?\.ya?ml | \.pre-commit-config\.yaml | \.?mise\.toml
    | (package|composer|deno)\.jsonc? | (pyproject|cargo|pixi)\.toml | requirements.*\.txt | setup\.cfg | tox\.ini
    | cmakelists\.txt | meson\.build | configure(\.ac)? | (pom|build)\.xml | go\.mod | sconstruct | pkgbuild
    """,
    re.VERBOSE,
)
# Such as `Makefile` and `Dockerfile.dev`.
_RECIPE_FAMILY = regex(
    r"((gnu)?make|just|docker|container|rake|gem|pod|brew|pip|proc|snake|vagrant|jenkins|earth|tilt)file(\..+)?"
)
_INERT_ENDING = regex(
    r"""
    md | markdown | mdx | txt | rst | adoc | rtf | pdf                          # prose
    | png | jpe?g | gif | webp | avif | svg | ico | bmp | tiff?                 # pictures
    | [ot]tf | ttc | woff2? | eot                                               # fonts
    | json[cl5]? | ndjson | ya?ml | toml | ini | xml | xsd | [ct]sv | parquet   # data
    | gitkeep | keep | gitignore | gitattributes
    """,
    re.VERBOSE,
)
_INERT_NAME = regex(r"readme|licen[cs]e|copying|notice|authors|changelog|version")
_TEMPLATE = regex(r"\.(template|tmpl|tpl|j2|jinja2?|hbs|example|sample|in)$")
_PROGRAM_FOLDERS = frozenset({"scripts", "bin"})

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico", ".svg")
_FONTS = (".ttf", ".otf", ".woff", ".woff2", ".eot")
_PROSE_NAME = regex(r"(licen[cs]e|notice|copying|readme|changelog|authors|ofl)(\.txt)?")
_VERSION_NUMBER = regex(rb"\s*v?\d+(\.\d+)*\s*")
_PACKAGE_FILES = ("plugin.json", "package.json", "gemini-extension.json")
_INERT_KEYS = (
    *("version", "description", "displayName", "author", "keywords"),
    *("license", "homepage", "repository", "skills"),
)


def is_compiled(head: bytes) -> bool:
    """Return whether a file's first bytes are those of a compiled program."""
    return bool(_COMPILED.match(head))


def is_code(path: str, head: bytes) -> bool:
    """Return whether a file is a script or a program by its name and first bytes, whatever its mode."""
    return path.lower().endswith((*SCRIPT_ENDINGS, ".jar")) or head.startswith(b"#!") or is_compiled(head)


def is_source_or_recipe(path: str) -> bool:
    """Return whether a path names source code, a notebook, a build recipe, or an unknown file among programs."""
    folder, name = posixpath.split(path.lower())
    name = _TEMPLATE.sub("", name)
    _, dot, ending = name.rpartition(".")
    if _RECIPE.fullmatch(name):
        return True
    inert = _INERT_ENDING if dot else _INERT_NAME
    if inert.fullmatch(ending):
        return False
    if _RECIPE_FAMILY.fullmatch(name) or (dot and _LANGUAGE.fullmatch(ending)):
        return True
    return not _PROGRAM_FOLDERS.isdisjoint(folder.split("/"))


def program_digests(content: Content, commands: Iterable[str]) -> dict[str, str]:
    """Return a digest for each file that could change what these commands do: all but those known to be inert."""
    text = " ".join(commands).lower()
    patterns = [posixpath.basename(word) for word in re.findall(r"[\w./*?-]+", text) if "*" in word]
    digests = {}
    for path, file in content.files.items():
        name = posixpath.basename(path).lower()
        is_named = name in text or any(fnmatchcase(name, pattern) for pattern in patterns)
        if file.executable:
            digests[path] = f"{file.digest} executable"
        elif is_named:
            digests[path] = file.digest
        elif name in _PACKAGE_FILES:
            digests[path] = _digest_without_inert_keys(file)
        elif not _is_inert(name, file):
            digests[path] = file.digest
    return digests


def _is_inert(name: str, file: File) -> bool:
    if name == "version":
        return bool(_VERSION_NUMBER.fullmatch(file.head))
    if not name.endswith((*_PROSE, *_PICTURES, *_FONTS)) and not _PROSE_NAME.fullmatch(name):
        return False
    return not file.head.startswith(b"#!") and not is_compiled(file.head)


def _digest_without_inert_keys(file: File) -> str:
    """Hash a package's JSON file without its version and its prose, so that a release alone changes nothing."""
    try:
        document = json.loads(file.read())
    except (ValueError, RecursionError):
        return file.digest
    if not isinstance(document, dict):
        return file.digest
    kept = {key: value for key, value in document.items() if key not in _INERT_KEYS}
    return from_bytes(json.dumps(kept).encode()).digest
