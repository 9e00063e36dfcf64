"""`[policy]`: which sources, capabilities and hashes are allowed. Several may apply, and each must be met."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from skillpm.model.names import CAPABILITY_KINDS
from skillpm.model.package import Package
from skillpm.model.requirement import read_spec
from skillpm.model.source import HASH, Source, SourceRules, Spec
from skillpm.model.source_kinds import library_kinds
from skillpm.project.manifest import parse_policy_table
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.toml import Table

_LOCAL = "local"
_EVERY_TOOL = ("tools:all", "tools:inherit", "tools:*")
# Where GitHub serves OWNER/REPO: each host, and what comes before the owner in the path.
_GITHUB_PREFIXES = (
    ["github.com"],
    ["www.github.com"],
    ["ssh.github.com"],
    ["codeload.github.com"],
    ["raw.githubusercontent.com"],
    ["media.githubusercontent.com", "media"],
    ["api.github.com", "repos"],
)
_GIST_HOSTS = ("gist.github.com", "gist.githubusercontent.com")


class Denial(NamedTuple):
    """One entry of `deny`."""

    file: str
    hash: str | None
    source: str | None
    """A pattern, as in `sources`."""
    reason: str | None

    @property
    def verdict(self) -> str:
        """What follows the name of the thing that it matches."""
        text = f"is denied by the policy in {self.file}"
        return f"{text}: {self.reason}" if self.reason else text

    def covers(self, source: Source) -> bool:
        """Return whether it denies the source, in any spelling that leads to the same files."""
        if self.source is None:
            return False
        if _covers(self.source, source):
            return True
        if not source.has_host:
            return False
        pattern = _as_meant(self.source)
        if source.has_refs and any(_lies_in(pattern, spelling) for spelling in _as_served(source)):
            return True
        return any(_matches(pattern, spelling) for spelling in _as_served(source))


class Policy(NamedTuple):
    file: str
    sources: tuple[str, ...] | None
    forbid: tuple[str, ...]
    approved: frozenset[str] | None
    deny: tuple[Denial, ...] = ()
    parent: Spec | None = None
    """Its `from`."""
    warning: str = ""
    """For a fetched one, that it is an old copy."""

    @property
    def denied_sources(self) -> tuple[str, ...]:
        return tuple(denial.source for denial in self.deny if denial.source)

    @property
    def judges_sources(self) -> bool:
        return self.sources is not None or bool(self.denied_sources)

    def denial_of_source(self, source: Source) -> Denial | None:
        return next((denial for denial in self.deny if denial.covers(source)), None)

    def check_source(self, source: Source) -> None:
        denial = self.denial_of_source(source)
        if denial:
            hint = "use another source, or ask the policy's owner"
            raise SkillpmError(f"{source.label} {denial.verdict}", hint, kind=ErrorKind.POLICY)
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
    table.only("sources", "forbid", "approved", "deny", "from")
    return Policy(
        table.file,
        _read_sources(table),
        _read_forbid(table),
        _read_approved(table),
        _read_deny(table),
        _read_parent(table),
    )


def _read_sources(table: Table) -> tuple[str, ...] | None:
    patterns = table.texts("sources")
    for pattern in patterns or ():
        _require_pattern(table, "sources", pattern)
    return patterns


def _require_pattern(table: Table, key: str, pattern: str) -> None:
    starts_with_host = re.search(r"\.|^localhost\b|^\[", _segments(pattern)[0])
    if pattern not in (_LOCAL, "*") and not starts_with_host and not _is_for_libraries(pattern):
        example = f"github.com/{pattern.removeprefix('github:')}"
        raise table.fault(f"policy.{key} has {pattern!r}; start it with a host, as in {example}")


def _read_deny(table: Table) -> tuple[Denial, ...]:
    rows = table.values.get("deny", [])
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise table.fault('policy.deny must be a list of tables, as in [{ hash = "sha256:...", reason = "..." }]')
    return tuple(_read_denial(table._replace(values=row, prefix="policy.deny.")) for row in rows)


def _read_denial(entry: Table) -> Denial:
    entry.only("hash", "source", "reason")
    hash, source = entry.text("hash"), entry.text("source")
    if (hash is None) == (source is None):
        raise entry.fault("each entry of policy.deny needs either hash or source")
    if hash is not None and not HASH.fullmatch(hash):
        raise entry.fault(f"policy.deny has {hash!r}, which is not sha256: and 64 digits")
    if source is not None and source.startswith((".", "/", "~")):
        raise entry.fault(f'policy.deny has the path {source!r}; deny its hash, or "local" for every folder')
    if source is not None:
        _require_pattern(entry, "deny", source)
    return Denial(entry.file, hash, source, " ".join((entry.text("reason") or "").split()) or None)


def _read_parent(table: Table) -> Spec | None:
    if "from" not in table.values:
        return None
    spec = read_spec(table, "from")
    if spec.source.library or spec.select.skill:
        raise table.fault("policy.from must be a repository, a URL or a folder")
    return spec


def _read_forbid(table: Table) -> tuple[str, ...]:
    rules = table.texts("forbid") or ()
    for rule in rules:
        if rule not in CAPABILITY_KINDS and not rule.startswith("tools:"):
            advice = suggest(rule, CAPABILITY_KINDS) or f"; it takes {', '.join(CAPABILITY_KINDS)}"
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
    address = _segments(source.location)
    return _matches(pattern, address) or _matches(pattern, _on_github(address))


def _matches(pattern: str, address: Sequence[str]) -> bool:
    if pattern == _LOCAL or _is_for_libraries(pattern):
        return False
    wanted = _segments(pattern)
    have = list(address)
    if ":" not in wanted[0]:
        have[0] = re.sub(r":\d+$", "", have[0])
    # A server would resolve `..` and so serve another owner's files.
    if any(part.partition(";")[0] == ".." for part in have):
        return False
    return len(have) >= len(wanted) and all(map(fnmatchcase, have, wanted))


def _on_github(address: list[str]) -> list[str]:
    """Spell any address of a GitHub repository as github.com/OWNER/REPO. Other addresses stay as they are."""
    for prefix in _GITHUB_PREFIXES:
        if address[: len(prefix)] == prefix:
            path = address[len(prefix) :]
            return ["github.com", *(part.removesuffix(".git") for part in path)]
    return address


def _as_meant(pattern: str) -> str:
    """Return a denial's pattern without what a pasted address may have besides: a ref, a usual port, GitHub's www."""
    if pattern == _LOCAL or _is_for_libraries(pattern):
        return pattern
    host, *parts = _segments(pattern.partition("#")[0])
    host = re.sub(r"\.?(:443|:22)?$", "", host)
    if host in ("www.github.com", "ssh.github.com"):
        host = "github.com"
    return "https://" + "/".join([host, *parts])


def _lies_in(pattern: str, repository: list[str]) -> bool:
    """Return whether a denial names a part of this repository. It then denies the whole, rather than nothing."""
    wanted = _segments(pattern)
    is_about_downloads = wanted[len(repository) :][:1] == ["releases"]
    return len(repository) > 1 and wanted[: len(repository)] == repository and not is_about_downloads


def _as_served(source: Source) -> Iterator[list[str]]:
    """Yield the address as its server would take it, with no port or `..`, and then under its owner on GitHub."""
    host, *parts = _segments(source.location)
    host = re.sub(r"\.?(:\d+)?$", "", host)
    path = posixpath.normpath("/" + "/".join(part.partition(";")[0] for part in parts))
    parts = [part for part in path.split("/") if part]
    yield [host, *parts]
    # Only a denial goes by a gist's owner: the id alone finds the gist, so the name proves nothing.
    yield _on_github(["github.com" if host in _GIST_HOSTS else host, *parts])


def _is_for_libraries(pattern: str) -> bool:
    kind, colon, _ = pattern.partition(":")
    return bool(colon) and kind in library_kinds()


def _covers_library(pattern: str, source: Source) -> bool:
    """Return whether a pattern such as `python:fastapi` or `npm:*` covers a library.

    `npm:@acme` covers all below it.
    """
    kind, colon, name = pattern.partition(":")
    if not colon or kind != source.kind:
        return False
    wanted = source.traits.normalize(name)
    return not wanted or fnmatchcase(source.library, wanted) or fnmatchcase(source.library, f"{wanted}/*")


def _segments(address: str) -> list[str]:
    """Split an address into its host and the parts of its path, alike for HTTPS and SSH."""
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
    """Return whether a rule forbids a capability.

    `tools:Bash` covers `Bash(git:*)`, and a skill that asks for every tool has each one.
    """
    rule, capability = rule.lower(), capability.lower()
    if not capability.startswith("tools:"):
        return rule == capability
    if capability in _EVERY_TOOL:
        return rule.startswith("tools")
    if rule == "tools" or rule.startswith(f"{capability}("):
        return True
    without_arguments = capability.partition("(")[0]
    return fnmatchcase(capability, rule) or fnmatchcase(without_arguments, rule)


def parse_policy(data: bytes | None, file: str) -> Policy | None:
    table = parse_policy_table(data, file)
    return read_policy(table) if table else None


def parse_shared_policy(data: bytes, file: str) -> Policy:
    """Parse a manifest that `from` names. One with no policy is more likely the wrong file than meant to allow all."""
    table = parse_policy_table(data, file)
    if table is None:
        raise SkillpmError(
            f"{file}: it has no [policy]", f"edit {file}, then run the command again", kind=ErrorKind.INVALID
        )
    return read_policy(table) or Policy(file, None, (), None)


class Policies(tuple[Policy, ...]):
    """All the policies that apply to a scope, the widest first. Each must be met."""

    @property
    def warnings(self) -> list[str]:
        return [policy.warning for policy in self if policy.warning]

    @property
    def denies(self) -> bool:
        return any(policy.deny for policy in self)

    @property
    def approves_by_hash(self) -> bool:
        return any(policy.approved is not None for policy in self)

    def require_fixed_content(self, package: Package) -> None:
        """Raise for an editable skill under a policy that judges files, since those can change at any moment."""
        if not package.pin.editable:
            return
        for policy in self:
            if policy.forbid or policy.approved is not None or any(denial.hash for denial in policy.deny):
                message = f"{package.name} cannot be editable, since the policy in {policy.file} judges a skill's files"
                raise SkillpmError(message, "install it again with --no-editable", kind=ErrorKind.POLICY)

    @property
    def on_sources(self) -> tuple[SourceRules, ...]:
        rules = [SourceRules(each.file, each.sources, each.denied_sources) for each in self if each.judges_sources]
        return tuple(rules)

    def check_source(self, source: Source) -> None:
        for policy in self:
            policy.check_source(source)

    def check_sources_of(self, package: Package) -> None:
        for source in package.sources if self else ():
            self.check_source(source)
