"""`[policy] from`: the further policies that a manifest's own leads to, on this machine or fetched."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillpm.content.extract import follow
from skillpm.model.source import Source, Spec
from skillpm.policy.rules import Policies, Policy, parse_shared_policy
from skillpm.project.scope import MANIFEST
from skillpm.sources.answers import Answer, is_fresh, recall_answer, remember_answer, seconds_old
from skillpm.sources.base import Context, Snapshot
from skillpm.sources.cache import place_for
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.kinds import own_work_path
from skillpm.util import fs
from skillpm.util.diagnostics import failure
from skillpm.util.errors import ErrorKind, SkillpmError, count
from skillpm.util.limits import INDEX_BYTES
from skillpm.util.once import Once
from skillpm.util.paths import join
from skillpm.util.progress import Progress

_LONGEST_CHAIN = 10
_FORMS = f"`from` takes a repository or a folder with a {MANIFEST}, or the address of a .toml file"
# Sources are fetched side by side, and each asks the policies first.
_one_at_a_time = threading.Lock()


class _Link(NamedTuple):
    policy: Policy
    origin: Path | Spec
    """Its file on this machine, or where it was fetched from."""


class PolicyReader(NamedTuple):
    progress: Progress
    offline: bool
    refresh: bool
    """Ask upstream even about a policy that was cached within the hour."""
    fetched: Once[Policy]

    def with_chains(self, policies: Sequence[tuple[Path, Policy]]) -> list[Policy]:
        """Return each file's policy, the widest first, and after it those that it leads to."""
        links: dict[Path | Spec, Policy] = {}
        for file, policy in policies:
            wider = tuple(found for found in links.values() if found.judges_sources)
            chain = [_Link(policy, fs.real(file))]
            while chain[-1].policy.parent and chain[-1].origin not in links:
                origin = _next_origin(chain)
                chain.append(_Link(links.get(origin) or self._read(origin, chain[-1].policy, wider), origin))
            for link in chain:
                links.setdefault(link.origin, link.policy)
        return list(links.values())

    def _read(self, origin: Path | Spec, named_by: Policy, wider: tuple[Policy, ...]) -> Policy:
        try:
            if isinstance(origin, Path):
                return _local_policy(origin)
            _permit(wider, origin.source)
            with _one_at_a_time:
                return self.fetched.get((origin, self.refresh), partial(self._fetch, origin, wider))
        except (SkillpmError, OSError) as error:
            cause = failure(error)
            message = f"could not read the policy that {named_by.file} names: {cause.message}"
            raise SkillpmError(message, cause.hint, kind=cause.code, details=cause.details) from None

    def _fetch(self, spec: Spec, wider: tuple[Policy, ...]) -> Policy:
        """Fetch a policy, or take the cached copy if it does not arrive.

        One that arrives with a mistake fails the run.
        """
        label = _label(spec)
        place = place_for("indexes", f"policy {spec.source.location} {spec.select}")
        cached = recall_answer(place)
        if cached and is_fresh(place) and (self.offline or not self.refresh):
            return parse_shared_policy(cached.data, label)
        try:
            data = self._download(spec, wider)
        except (SkillpmError, OSError) as error:
            if cached is None:
                raise
            age = _describe_age(seconds_old(place))
            warning = f"the policy in {label} is a copy from {age} ago: {failure(error).message}"
            return parse_shared_policy(cached.data, label)._replace(warning=warning)
        policy = parse_shared_policy(data, label)
        remember_answer(place, Answer("", data))
        return policy

    def _download(self, spec: Spec, wider: tuple[Policy, ...]) -> bytes:
        if self.offline:
            message = f"{_label(spec)} cannot be asked offline"
            raise SkillpmError(message, "run `skillpm sync` once with the network", kind=ErrorKind.UNREACHABLE)
        context = Context(
            Path(),
            self.progress,
            offline=False,
            own_files=tuple,
            in_project=False,
            permit=partial(_permit, wider),
            source_policies=lambda: Policies(wider).on_sources,
        )
        with Fetcher(context) as fetcher:
            return _manifest_in(fetcher.open(spec.source, spec.select))


def _permit(wider: Sequence[Policy], source: Source) -> None:
    for policy in wider:
        policy.check_source(source)


def _next_origin(chain: Sequence[_Link]) -> Path | Spec:
    policy, origin = chain[-1]
    assert policy.parent
    parent: Path | Spec = policy.parent
    if isinstance(origin, Spec):
        _require_far(policy, origin.source, policy.parent.source)
    else:
        path = own_work_path(policy.parent.source, origin.parent)
        if path:
            parent = fs.real(path / MANIFEST) if path.is_dir() else path
    way = " -> ".join([*(link.policy.file for link in chain), _label(parent)])
    hint = "take `from` out of one of them"
    if any(link.origin == parent for link in chain):
        raise SkillpmError(f"these policies form a cycle: {way}", hint, kind=ErrorKind.INVALID)
    if len(chain) > _LONGEST_CHAIN:
        raise SkillpmError(f"over {_LONGEST_CHAIN} policies lead to one another: {way}", hint, kind=ErrorKind.LIMIT)
    return parent


def _require_far(policy: Policy, fetched_from: Source, parent: Source) -> None:
    is_far = fetched_from.has_host and not fetched_from.is_loopback
    if not parent.has_host or (is_far and parent.is_loopback):
        raise SkillpmError(
            f"the policy in {policy.file} was fetched, so it cannot lead to {parent.label} on this machine",
            "its owner needs to give `from` a repository's or a URL's full address",
            kind=ErrorKind.REFUSED,
        )


def _local_policy(file: Path) -> Policy:
    if not file.is_file():
        raise SkillpmError(f"{fs.pretty(file)} is not a file", _FORMS, kind=ErrorKind.NOT_FOUND)
    return parse_shared_policy(file.read_bytes(), fs.pretty(file))


def _manifest_in(snapshot: Snapshot) -> bytes:
    tree = snapshot.tree
    path = snapshot.select.path or "."
    if path == "." and tree.name.endswith(".toml") and tree.name in tree.entries:
        path = tree.name  # the source is that one file
    wanted = path if path.endswith(".toml") else join(path, MANIFEST)
    target = follow(tree, wanted)
    if target not in tree.entries or tree.entries[target].kind != "file":
        raise SkillpmError(f"{tree.label} has no {wanted}", _FORMS, kind=ErrorKind.NOT_FOUND)
    file = tree.file(target)
    if file.size > INDEX_BYTES.value:
        raise INDEX_BYTES.exceeded(f"{wanted} in {tree.label}")
    return file.read()


def _label(origin: Path | Spec) -> str:
    if isinstance(origin, Path):
        return fs.pretty(origin)
    source, select = origin
    if select.ref_and_path:
        return source.page(select.ref_and_path)
    path = f"/{select.path}" if select.path else ""
    ref = f"#{select.ref}" if select.ref else ""
    return source.label + path + ref


def _describe_age(seconds: float) -> str:
    minutes = max(int(seconds // 60), 0)
    if minutes < 60:
        return count(minutes, "minute")
    if minutes < 48 * 60:
        return count(minutes // 60, "hour")
    return count(minutes // (24 * 60), "day")
