"""Sets: every skill in a source, or every skill that another lock pins."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.other_lock import read_other_lock
from skillpm.ops.pins import Pinner, Wanted
from skillpm.ops.supply import noting
from skillpm.scope.lock import Pin, SetPin
from skillpm.scope.manifest import Manifest, SetWant
from skillpm.skill.extract import prefetch


@dataclass(frozen=True)
class _Offer:
    pin: SetPin
    paths: Mapping[str, str] = field(default_factory=dict)
    pins: Mapping[str, Pin] = field(default_factory=dict)
    faults: Mapping[str, SkillpmError] = field(default_factory=dict)


def expand(pinner: Pinner, manifest: Manifest, moving: Collection[str]) -> dict[str, Wanted]:
    """The members that their source must answer for. Those of another lock are pinned here."""
    members: dict[str, list[str]] = {name: [] for name in manifest.sets}
    for name, locked in pinner.old.skills.items():
        members.get(locked.set or "", []).append(name)
    asking: dict[str, str | None] = {}
    for name, want in manifest.sets.items():
        old = pinner.old.sets.get(name)
        old = old if old and old.want == want.unfiltered else None
        whole = old is None or name in moving or (want.source.kind == "local" and want.key == "source")
        lacking = old and any(one not in pinner.old.skills for one in manifest.members(name, old.skills))
        if whole or (want.key == "from" and any(one in moving for one in members[name])):
            asking[name] = None
        elif old and lacking:
            asking[name] = old.commit
    offers = _ask(pinner, manifest, asking, moving)

    wanted: dict[str, Wanted] = {}
    owners = {name: source.location for name, source in manifest.skills.items()}
    for set_name, want in sorted(manifest.sets.items(), key=lambda item: item[0] not in pinner.old.sets):
        old, offer = pinner.old.sets.get(set_name), offers.get(set_name)
        fits = old is not None and old.want == want.unfiltered
        if offer is None and not (old and fits):
            pinner.sets |= {set_name: old} if old else {}
            for name in set(members[set_name]) - manifest.skills.keys():
                pinner.hold(name)
            continue
        offer = offer or _Offer(pinner.old.sets[set_name])
        whole = not fits or set_name in moving
        follows = whole or (want.source.kind == "local" and want.key == "source")
        same = old and fits and (not follows or want.included(old.skills) == want.included(offer.pin.skills))
        kept = pinner.sets[set_name] = replace(old, via=offer.pin.via) if old and same else offer.pin
        for name in want.included(kept.skills):
            pin = pinner.old.skills.get(name)
            taken = offer.pins.get(name) or (pin if want.key == "from" and pin and pin.set == set_name else None)
            location = taken.source.location if taken else want.source.location
            with noting(pinner.problems, name):
                if name in owners:
                    _check_rival(name, set_name, owners[name], location if taken or want.key == "source" else None)
                elif want.key == "source":
                    fresh = pin is None or not pin.satisfies(name, want.source)
                    commit = offer.pin.commit if fresh and not want.source.version else None
                    path = offer.paths.get(name) if fresh else None
                    wanted[name] = Wanted(want.source, whole or name in moving, path, commit, set_name)
                else:
                    _take(pinner, name, set_name, offer, whole or name in moving)
                owners.setdefault(name, location)
    return wanted


def _ask(
    pinner: Pinner, manifest: Manifest, asking: Mapping[str, str | None], moving: Collection[str]
) -> dict[str, _Offer]:
    offers: dict[str, _Offer] = {}

    def read(names: list[str]) -> None:
        for name in names:
            with noting(pinner.problems, name, checking=name in moving and name in pinner.old.sets):
                try:
                    offers[name] = _read(pinner, name, manifest.sets[name], asking[name])
                except SkillpmError as error:
                    if error.kind is not ErrorKind.MISSING or name in moving or name not in pinner.old.sets:
                        raise

    admitted = {}
    for name in asking:
        with noting(pinner.problems, name):
            pinner.supply.trust.admit(name, source := manifest.sets[name].source)
            admitted[name] = source
    pinner.supply.by_source(admitted, read)
    return offers


def _read(pinner: Pinner, name: str, want: SetWant, commit: str | None) -> _Offer:
    snapshot = pinner.supply.fetcher.open(replace(want.source, version=None) if commit else want.source, commit)
    if want.key == "from":
        other = read_other_lock(pinner.supply.run, snapshot)
        names = tuple(sorted({*other.pins, *other.faults}))
        return _Offer(SetPin(want.unfiltered, snapshot.commit, names, other.via), pins=other.pins, faults=other.faults)
    finder, old = snapshot.finder, pinner.old.sets.get(name)
    if old and old.want == want.unfiltered and old.commit and old.commit == snapshot.commit and not commit:
        return _Offer(old)
    if not want.exclude and want.source.kind != "local":
        prefetch(snapshot.tree, finder.folders)
    paths = {skill.name: skill.path for skill in finder.every()}
    pinner.warnings += finder.warnings
    # A member that can no longer be told from a twin has not gone.
    unsettled = {one for one in finder.named if old and one in old.skills}
    return _Offer(SetPin(want.unfiltered, snapshot.commit, tuple(sorted({*paths, *unsettled}))), paths)


def _take(pinner: Pinner, name: str, set_name: str, offer: _Offer, moving: bool) -> None:
    old, new = pinner.old.skills.get(name), offer.pins.get(name)
    if old and old.set == set_name:
        pinner.pins[name] = old
        if not moving or not (offer.pins or offer.faults):
            return
    if new is None:
        raise offer.faults.get(name) or SkillpmError(
            f"{name} is no longer in the set {set_name}",
            f"`skillpm update {set_name}` follows the set",
            kind=ErrorKind.GONE,
        )
    if not (old and old.set == set_name and (old.upstream, old.source.location) == (new.upstream, new.source.location)):
        pinner.pins[name] = replace(new, set=set_name)


def _check_rival(name: str, set_name: str, first: str, second: str | None) -> None:
    if second not in (None, first):
        raise SkillpmError(
            f"{name} from {second}, in the set {set_name}, collides with {name} from {first}",
            f'leave it out with --exclude {name}, or with exclude = ["{name}"] under [sets.{set_name}]',
            kind=ErrorKind.COLLISION,
        )
