"""`[policy]`: which sources, capabilities and hashes are allowed. Several may apply, and each must be met."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.scope.tables import Table
from skillpm.skill.capabilities import KINDS
from skillpm.skill.content import HASH
from skillpm.source import LIBRARY_KINDS, Source, python_name

_LOCAL = "local"
_EVERY_TOOL = ("tools:all", "tools:inherit", "tools:*")


class Policy(NamedTuple):
    file: str
    sources: tuple[str, ...] | None
    forbid: tuple[str, ...]
    approved: frozenset[str] | None

    def check_source(self, source: Source) -> None:
        if self.sources is None or any(_covers(pattern, source) for pattern in self.sources):
            return
        hint = f"it allows {some(self.sources, 10) or 'none'}; its owner can add to `sources`"
        raise SkillpmError(f"the policy in {self.file} does not allow {source.label}", hint, kind=ErrorKind.POLICY)

    def breaches(self, hash: str, can: Sequence[str]) -> Iterator[str]:
        banned = [capability for capability in can if any(_forbids(rule, capability) for rule in self.forbid)]
        if banned:
            yield f"has {some(banned)}, which the policy in {self.file} forbids"
        if self.approved is not None and hash not in self.approved:
            yield f"is {hash}, which the policy in {self.file} has not approved"


def read_policy(table: Table) -> Policy | None:
    if not table.values:
        return None
    table.only("sources", "forbid", "approved")
    return Policy(table.file, _read_sources(table), _read_forbid(table), _read_approved(table))


def _read_sources(table: Table) -> tuple[str, ...] | None:
    patterns = table.texts("sources")
    for pattern in patterns or ():
        starts_with_host = re.search(r"\.|^localhost\b|^\[", _segments(pattern)[0])
        if pattern not in (_LOCAL, "*") and not starts_with_host and not _is_for_libraries(pattern):
            raise table.fault(f"policy.sources has {pattern!r}; start it with a host, as in github.com/{pattern}")
    return patterns


def _read_forbid(table: Table) -> tuple[str, ...]:
    rules = table.texts("forbid") or ()
    for rule in rules:
        if rule not in KINDS and not rule.startswith("tools:"):
            advice = suggest(rule, KINDS) or f"; it takes {', '.join(KINDS)}"
            raise table.fault(f"policy.forbid has {rule!r}{advice}")
    return rules


def _read_approved(table: Table) -> frozenset[str] | None:
    hashes = table.texts("approved")
    if hashes is None:
        return None
    for hash in hashes:
        if not HASH.fullmatch(hash):
            raise table.fault(f"policy.approved has {hash!r}, which is not sha256: and 64 digits")
    return frozenset(hashes)


def _covers(pattern: str, source: Source) -> bool:
    if source.library:
        return _covers_library(pattern, source)
    if pattern == _LOCAL or not source.has_host:
        return pattern == _LOCAL and not source.has_host
    if _is_for_libraries(pattern):
        return False
    wanted, have = _segments(pattern), _segments(source.location)
    if ":" not in wanted[0]:
        have[0] = re.sub(r":\d+$", "", have[0])
    # A server would resolve `..` and so serve another owner's files.
    if any(part.partition(";")[0] == ".." for part in have):
        return False
    return len(have) >= len(wanted) and all(map(fnmatchcase, have, wanted))


def _is_for_libraries(pattern: str) -> bool:
    kind, colon, _ = pattern.partition(":")
    return bool(colon) and kind in LIBRARY_KINDS


def _covers_library(pattern: str, source: Source) -> bool:
    """`python:fastapi`, `npm:@acme/*` or `npm:*`. As with a host's owners, `npm:@acme` covers all that is below it."""
    kind, colon, name = pattern.partition(":")
    if not colon or kind != source.kind:
        return False
    wanted = python_name(name) if kind == "python" else name
    return not wanted or fnmatchcase(source.library, wanted) or fnmatchcase(source.library, f"{wanted}/*")


def _segments(address: str) -> list[str]:
    """The host and then the path, alike for HTTPS and SSH."""
    address = address.lower().partition("?")[0]
    has_port = re.match(r"[^/:@]+:\d+(/|$)", address) and not address.endswith(".git")
    if "://" in address:
        address = address.partition("://")[2]
    elif not has_port:
        address = address.replace(":", "/", 1)  # git@host:path
    host, _, path = address.partition("/")
    parts = re.split(r"[/\\]", unquote(path).removesuffix(".git"))
    return [host.rpartition("@")[2], *filter(None, parts)]


def _forbids(rule: str, capability: str) -> bool:
    """`tools:Bash` covers `Bash(git:*)`, and a skill that asks for every tool has each one."""
    rule, capability = rule.lower(), capability.lower()
    if not capability.startswith("tools:"):
        return rule == capability
    if capability in _EVERY_TOOL:
        return rule.startswith("tools")
    if rule == "tools" or rule.startswith(f"{capability}("):
        return True
    without_arguments = capability.partition("(")[0]
    return fnmatchcase(capability, rule) or fnmatchcase(without_arguments, rule)
