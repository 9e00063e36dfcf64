"""A scope's files as they were read at one moment: its layers, and its receipts.

A layer is a manifest with its lock. The team's comes first. The personal one is laid over it, and may use only the
names that the team's has left free.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from skillpm.content.files import from_bytes
from skillpm.model.edits import Edits
from skillpm.model.names import PinKey
from skillpm.model.package import Lock, Package
from skillpm.model.requirement import Requirement
from skillpm.project.lockfile import read_lock
from skillpm.project.manifest import Manifest, parse_manifest
from skillpm.project.receipts import ENTRY_RECEIPTS, RECEIPTS, Receipts, parse_receipts
from skillpm.project.scope import LOCK, MANIFEST, Scope
from skillpm.project.workspace import Inherited, inherited_by
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.util.frozen import frozen


@frozen
class Layer:
    scope: Scope
    """Says where its files are."""
    manifest_data: bytes | None
    lock_data: bytes | None
    inherited: Inherited | None = None
    """What a member takes from its root."""
    below: "Layer | None" = None
    edits: Edits = field(default_factory=Edits)
    """Changes that `manifest` has and `manifest_data` does not."""

    @property
    def name(self) -> str:
        return self.scope.layer

    @cached_property
    def own_manifest(self) -> Manifest:
        """Return the manifest without what it inherits."""
        file = fs.pretty(self.scope.manifest)
        if self.manifest_data is None and self.lock.packages:
            raise SkillpmError(f"{file} is missing, though {LOCK} is there", f"restore it, or delete {LOCK} too")
        return parse_manifest(self.manifest_data, file, is_personal=self.scope.is_personal, edits=self.edits)

    @cached_property
    def manifest(self) -> Manifest:
        own, inherited = self.own_manifest, self.inherited
        if inherited is None:
            return own
        agents = inherited.agents if own.agents is None else own.agents
        return own._replace(agents=agents, vendor=own.vendor if own.has_vendor_key else inherited.vendor)

    @cached_property
    def lock(self) -> Lock:
        return _cached_lock(self.lock_data, fs.pretty(self.scope.lock), self.name)

    @property
    def stack(self) -> list["Layer"]:
        """Return the layers below it, and then itself."""
        return [*self.below.stack, self] if self.below else [self]

    def names(self, packages: Iterable[Package]) -> set[str]:
        """Return the names that it takes, if it has these packages."""
        return {*self.manifest.packages, *self.manifest.sets}.union(*(package.names for package in packages))

    def shadowed_by(self, taken: Collection[str]) -> set[str]:
        """Return its packages and sets that give way to these names. They keep their entries, and have no copy."""
        if not taken:
            return set()
        names = {name for name in (*self.manifest.packages, *self.manifest.sets) if name in taken}
        packages = self.lock.packages.values()
        return names | {each.name for each in packages if each.set in names or not each.names.isdisjoint(taken)}


@frozen
class State:
    layers: tuple[Layer, ...]
    receipts_data: bytes | None
    entry_receipts_data: bytes | None = None
    finished: str | None = field(default=None, compare=False)
    """The interrupted command that this run began by finishing."""

    @property
    def scope(self) -> Scope:
        return self.layers[0].scope

    @property
    def manifest(self) -> Manifest:
        """Return the entries that are in force, with the first layer's settings."""
        return self._joined[0]

    @property
    def lock(self) -> Lock:
        """Return the packages and sets that are in force."""
        return self._joined[1]

    @cached_property
    def _joined(self) -> tuple[Manifest, Lock]:
        first, *rest = self.layers
        manifest, lock = first.manifest, first.lock
        for layer in rest:
            is_empty = not (layer.manifest.entries or layer.lock.packages)
            shadowed = layer.shadowed_by(() if is_empty else first.names(lock.packages.values()))
            manifest = _with_manifest(manifest, layer, shadowed)
            packages = _without(layer.lock.packages, shadowed) | dict(lock.packages)
            lock = lock._replace(packages=packages, sets=_without(layer.lock.sets, shadowed) | dict(lock.sets))
        return manifest, lock

    @property
    def is_layered(self) -> bool:
        """Return whether anything lies over the first layer."""
        return any(layer.manifest_data is not None or layer.lock_data or layer.edits for layer in self.layers[1:])

    def layer(self, name: str) -> Layer:
        return next(layer for layer in self.layers if layer.name == name)

    def layer_of(self, name: str) -> Layer:
        """Return the layer that has the package or the set which is in force under this name, or else the first."""
        if name in self.lock.packages:
            return self.layer(self.lock.packages[name].layer)
        in_force = name in self.manifest.packages or name in self.manifest.sets
        having = [layer for layer in self.layers if name in layer.manifest.packages or name in layer.manifest.sets]
        return having[0] if in_force else self.layers[0]

    def only(self, layer: str) -> "State":
        """Return the state as a command sees it that is about one layer."""
        return replace(self, layers=(self.layer(layer),))

    def edited(self, name: str, edits: Edits) -> "State":
        """Return the state as it will be once these edits are made to one layer's manifest."""
        if not edits:
            return self
        layers: list[Layer] = []
        for layer in self.layers:
            own_edits = layer.edits + edits if layer.name == name else layer.edits
            layers.append(replace(layer, edits=own_edits, below=layers[-1] if layers else layer.below))
        return replace(self, layers=tuple(layers))

    @cached_property
    def receipts(self) -> Receipts:
        return parse_receipts(self.scope.team, self.receipts_data)

    @cached_property
    def written(self) -> Mapping[str, set[str]]:
        """Return the hashes that the receipts record, by the name of the folder. A lower layer's are left out."""
        below = self.layers[0].below
        taken = below.names(below.lock.packages.values()) if below else ()
        hashes: dict[str, set[str]] = {}
        for path, receipt in self.receipts.items():
            if path.name not in taken:
                hashes.setdefault(path.name, set()).add(receipt.hash)
        return hashes

    @property
    def names(self) -> frozenset[str]:
        """Return every package and set that the scope knows of."""
        manifest, lock = self.manifest, self.lock
        return frozenset([*manifest.packages, *manifest.sets, *lock.packages, *lock.sets, *self.written])

    def entry(self, name: str) -> Requirement | None:
        """Return what asks for the package with this name: its own entry, or one made from its pin."""
        package = self.lock.packages.get(name)
        if name in self.manifest.packages or package is None:
            return self.manifest.packages.get(name)
        return package.requirement._replace(agents=package.agents, deps=package.deps, set=package.set)

    def patch_file(self, key: PinKey) -> Path:
        return self.layer_of(key.name).scope.patch_file(key)

    def require_manifest(self) -> None:
        if self.layers[0].manifest_data is None and not self.manifest.entries and not self.receipts:
            raise SkillpmError(
                f"there is no {MANIFEST} in {self.scope.root}",
                f"{self.scope.command('install', 'SOURCE')} starts one{self._other_scope}",
                kind=ErrorKind.NOT_FOUND,
            )

    def require_names(self, names: Iterable[str]) -> None:
        known = {*self.manifest.packages, *self.manifest.sets, *self.lock.packages}
        for name in names:
            if name in known:
                continue
            plugins = some(self.lock.holders_of(name))
            if plugins:
                message = f"{name} is a skill of the plugin {plugins}, which has one version for all its skills"
                raise SkillpmError(message, f"name {plugins} instead", kind=ErrorKind.NOT_FOUND)
            raise SkillpmError(
                f"{name} is not in {fs.pretty(self.scope.manifest)}{suggest(name, known)}",
                f"this scope has {some(sorted(known), 8) or 'no skills'}{self._other_scope}",
                kind=ErrorKind.NOT_FOUND,
            )

    @property
    def _other_scope(self) -> str:
        return "; -g means your own skills" if self.scope.kind == "project" else ""


def read_state(scope: Scope, earlier: State | None = None) -> State:
    """Read every layer, whichever one the scope names. Receipts that are as they were `earlier` are shared."""
    scope = scope.team
    manifest, lock = (fs.read_bytes(scope.contain(file)) for file in (scope.manifest, scope.lock))
    layers = [Layer(scope, manifest, lock, inherited_by(scope))]
    if scope.kind != "system":
        own = scope.personal
        layers.append(Layer(own, fs.read_bytes(own.manifest), fs.read_bytes(own.lock), below=layers[0]))
    receipts = fs.read_again(scope.own(RECEIPTS), earlier.receipts_data if earlier else None)
    return State(tuple(layers), receipts, fs.read_bytes(scope.own(ENTRY_RECEIPTS)))


def read_patch(scope: Scope, key: PinKey) -> bytes:
    """Read one of the patches of the layer that the scope names."""
    path = scope.patch_file(key)
    data = fs.read_bytes(path)
    if data is None:
        hint = f"whoever made it needs to commit it; {scope.command('patch', key.name, '--drop')} goes on without it"
        raise SkillpmError(f"the patch {fs.pretty(path)} is missing", hint, kind=ErrorKind.NOT_FOUND)
    return data


def patch_hash(patch: bytes | None) -> str | None:
    return None if patch is None else f"sha256:{from_bytes(patch).digest}"


@lru_cache(8)
def _cached_lock(data: bytes | None, file: str, layer: str) -> Lock:
    """Parse a lock once, though a run reads its layer again with edits."""
    return read_lock(data, file, layer)


def _with_manifest(joined: Manifest, layer: Layer, shadowed: Collection[str]) -> Manifest:
    own = layer.manifest
    packages, sets = _without(own.packages, shadowed), _without(own.sets, shadowed)
    disabled = own.disabled
    if joined.vendor:
        # Git tracks the lower layer's copies, and would show a disabled one as deleted.
        own_names = {*packages, *sets, *_without(layer.lock.packages, shadowed)}
        disabled = tuple(name for name in disabled if name in own_names)
    return joined._replace(
        packages={**joined.packages, **packages},
        sets={**joined.sets, **sets},
        patches=(*joined.patches, *(key for key in own.patches if key.name not in shadowed)),
        allow_hidden=joined.allow_hidden | own.allow_hidden,
        disabled=disabled,
    )


T = TypeVar("T")


def _without(table: Mapping[str, T], names: Collection[str]) -> dict[str, T]:
    return {name: value for name, value in table.items() if name not in names}
