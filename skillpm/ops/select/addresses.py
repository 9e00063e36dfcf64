"""Takes the secrets out of typed addresses, once, before a command sees its arguments.

A command gets only public addresses, so nothing that it stores or prints can hold a secret. The code that fetches or
matches a source asks `as_typed` for the rest.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote

from skillpm.util.regex import regex

_HARMLESS = frozenset(
    {"ref", "ref_type", "at", "branch", "tag", "sha", "version", "v", "path", "slug", "job"}
    | {"raw", "dl", "download", "inline", "format", "$format", "api-version", "plain", "tab"}
)
"""The parameters that only select a file or its form. Any other may be a secret."""
_FREE_TEXT = ("-d", "--description", "--reason", "--title")
"""The options whose value is written for others to read."""
_ADDRESS = regex(
    r"""
    (?P<option>--[\w-]+=)?
    (?:
        (?P<scheme>[A-Za-z][\w+:.-]*://)
        (?:(?P<login>[^/?\#]*|[^/?\#@\[]*:(?!\d*[/?\#]).*?)@)?  # a password may have a slash that nobody escaped
      | (?!npm:)(?P<bare_login>[^/\s]+(?=@[\w.-]+\.[a-z]+/)|[^/\s]+:[^/\s]+(?=@[\w.-]+:))@
      | (?=\w[\w@-]*[./:]\S*=)  # with no scheme and no parameter, it may be a pattern such as kit:pdf-?
    )
    (?P<path>[^?\#]*)
    (?:\?(?P<query>[^\#]*))?
    (?:\#(?P<fragment>.*))?
    """,
    re.VERBOSE | re.DOTALL,
)
_WORD = regex(r"""(?<=")[^"\s]+(?=")|(?<=')[^'\s]+(?=')|[^\s"']\S*""")
_typed: ContextVar[Mapping[str, Sequence[str]]] = ContextVar("typed")


@contextmanager
def without_secrets(arguments: Sequence[str]) -> Iterator[list[str]]:
    """Give the arguments with only public addresses, and keep the typed ones for `as_typed` until the block ends."""
    typed: dict[str, list[str]] = {}

    def clean(word: str) -> str:
        address = _ADDRESS.fullmatch(word.strip())
        if address is None:
            return word
        public = _public(address)
        typed.setdefault(public, []).append(_private(address))
        return (address["option"] or "") + public

    cleaned = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if previous in _FREE_TEXT or argument.partition("=")[0] in _FREE_TEXT:
            cleaned.append(argument)
        elif _ADDRESS.fullmatch(argument.strip()):
            cleaned.append(clean(argument))
        else:
            # A pasted command is one argument, with an address among its words.
            cleaned.append(_WORD.sub(lambda word: clean(word[0]), argument))
    token = _typed.set(typed)
    try:
        yield cleaned
    finally:
        _typed.reset(token)


def as_typed(public: str) -> list[str]:
    """Return the addresses that were typed for this one. They must never be stored or shown."""
    typed = _typed.get({})
    # A pasted command's address may have been marked as git's since.
    addresses = typed.get(public) or typed.get(public.removeprefix("git+")) or [public]
    return list(dict.fromkeys(addresses))


def _public(address: re.Match[str]) -> str:
    scheme = address["scheme"] or ""
    user = (address["login"] or "").partition(":")[0]
    login = f"{user}@" if user and scheme.endswith("ssh://") else ""
    path = re.sub(r"[;&][^/;&=]*=[^/;]*", "", address["path"])
    parameters = re.split(r"[&;?]", address["query"] or "")
    query = "&".join(pair for pair in parameters if pair.partition("=")[0].strip().lower() in _HARMLESS)
    fragment = re.sub(r"(^|[&;?])[^&;?]*=.*", "", address["fragment"] or "", flags=re.DOTALL)
    return scheme + login + path + _after("?", query) + _after("#", fragment)


def _private(address: re.Match[str]) -> str:
    scheme = address["scheme"] or ("https://" if address["bare_login"] else "")
    login = address["login"] or address["bare_login"]
    before_host = f"{quote(login, safe='%:', errors='replace')}@" if login else ""
    return scheme + before_host + address.string[address.start("path") :]


def _after(mark: str, text: str) -> str:
    return mark + text if text else ""
