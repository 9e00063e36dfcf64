"""`[policy]`: which sources, capabilities and hashes are allowed. Several may apply, and each must be met."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote

from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.scope.tables import Table
from skillpm.skill.capabilities import KINDS
from skillpm.skill.content import HASH
from skillpm.source import Source

_LOCAL = "local"


@dataclass(frozen=True)
class Policy:
    file: str
    sources: tuple[str, ...] | None
    forbid: tuple[str, ...]
    approved: frozenset[str] | None

    def check_source(self, source: Source) -> None:
        if self.sources is not None and not any(_covers(pattern, source) for pattern in self.sources):
            hint = f"it allows {some(self.sources, 10) or 'none'}; its owner can add to `sources`"
            raise SkillpmError(f"the policy in {self.file} does not allow {source.label}", hint, kind=ErrorKind.POLICY)

    def breaches(self, hash: str, can: Sequence[str]) -> Iterator[str]:
        if banned := [one for one in can if any(_forbids(rule, one) for rule in self.forbid)]:
            yield f"has {some(banned)}, which the policy in {self.file} forbids"
        if self.approved is not None and hash not in self.approved:
            yield f"is {hash}, which the policy in {self.file} has not approved"


def read_policy(table: Table) -> Policy | None:
    table.only("sources", "forbid", "approved")
    sources, forbid, approved = table.texts("sources"), table.texts("forbid") or (), table.texts("approved")
    for pattern in sources or ():
        if not (pattern in (_LOCAL, "*") or re.search(r"\.|^localhost\b|^\[", _segments(pattern)[0])):
            raise table.fault(f"policy.sources has {pattern!r}; start it with a host, as in github.com/{pattern}")
    for rule in forbid:
        if rule not in KINDS and not rule.startswith("tools:"):
            raise table.fault(f"policy.forbid has {rule!r}{suggest(rule, KINDS) or '; it takes ' + ', '.join(KINDS)}")
    for hash in approved or ():
        if not HASH.fullmatch(hash):
            raise table.fault(f"policy.approved has {hash!r}, which is not sha256: and 64 digits")
    return (
        Policy(table.file, sources, forbid, None if approved is None else frozenset(approved)) if table.values else None
    )


def _covers(pattern: str, source: Source) -> bool:
    if source.kind == "local" or source.location.startswith("file://"):
        return pattern == _LOCAL
    wanted, have = _segments(pattern), _segments(source.location)
    if ":" not in wanted[0]:
        have[0] = re.sub(r":\d+$", "", have[0])
    # A server would resolve `..` and so serve another owner's files.
    plain = not any(part.partition(";")[0] == ".." for part in have)
    return plain and pattern != _LOCAL and len(have) >= len(wanted) and all(map(fnmatchcase, have, wanted))


def _segments(address: str) -> list[str]:
    """The host and then the path, alike for HTTPS and SSH."""
    scheme, _, rest = address.lower().partition("?")[0].partition("://")
    if not rest:
        rest = (
            scheme
            if re.match(r"[^/:@]+:\d+(/|$)", scheme) and not scheme.endswith(".git")
            else scheme.replace(":", "/", 1)
        )
    host, _, path = rest.partition("/")
    parts = re.split(r"[/\\]", unquote(path).removesuffix(".git"))
    return [host.rpartition("@")[2], *filter(None, parts)]


def _forbids(rule: str, capability: str) -> bool:
    """`tools:Bash` covers `Bash(git:*)`, and a skill that asks for every tool has each one."""
    rule, capability = rule.lower(), capability.lower()
    if not capability.startswith("tools:"):
        return rule == capability
    if capability in ("tools:all", "tools:inherit", "tools:*"):
        return rule.startswith("tools")
    bare = capability.partition("(")[0]
    return (
        rule == "tools" or fnmatchcase(capability, rule) or fnmatchcase(bare, rule) or rule.startswith(f"{capability}(")
    )
