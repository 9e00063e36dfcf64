"""Receipts: what skillpm last wrote where. They tell a stale copy from an edited one."""

import json
import os
from collections.abc import Mapping
from dataclasses import field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from skillpm.content.files import Content, folders_of, hash_of, is_skill_or_plugin
from skillpm.model.names import check_name
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen

VERSION = 1
RECEIPTS = "receipts.json"
ENTRY_RECEIPTS = "entries.json"


@frozen
class Receipt:
    digests: Mapping[str, str] = field(default_factory=dict)
    executable: tuple[str, ...] = ()
    link: str = ""
    """The target, where a link was written and no files."""

    @cached_property
    def hash(self) -> str:
        return hash_of(self.digests)

    @cached_property
    def paths(self) -> list[str]:
        """Return the paths of its files and of the folders that hold them."""
        return sorted([*self.digests, *folders_of(self.digests)])


Receipts = Mapping[Path, Receipt]
_ByFolder = dict[str, dict[str, Receipt | None]]
"""By the key of a skills folder, and then by name."""


def receipt_for(content: Content) -> Receipt:
    return Receipt(content.digests, content.executable)


def with_changes(receipts: Receipts, changes: Mapping[Path, Receipt | None]) -> dict[Path, Receipt]:
    changed = dict(receipts)
    for path, receipt in changes.items():
        if receipt:
            changed[path] = receipt
        else:
            changed.pop(path, None)
    return changed


def encode_receipts(scope: Scope, receipts: Mapping[Path, Receipt | None]) -> dict[str, Any]:
    return {scope.key(path): receipt and _encode_receipt(receipt) for path, receipt in receipts.items()}


def _encode_receipt(receipt: Receipt) -> dict[str, Any]:
    return {"link": receipt.link} if receipt.link else {"files": receipt.digests, "executable": receipt.executable}


def decode_receipts(scope: Scope, rows: Any) -> dict[Path, Receipt | None]:
    """Decode receipts. Raise ValueError, TypeError, KeyError or AttributeError for what skillpm did not write."""
    return _by_path(scope, _decode_rows(rows))


def _by_path(scope: Scope, folders: _ByFolder) -> dict[Path, Receipt | None]:
    receipts = {}
    for key, by_name in folders.items():
        folder = scope.contain(scope.root / key)
        receipts.update({fs.child(folder, name): receipt for name, receipt in by_name.items()})
    return receipts


def _decode_rows(rows: Any) -> _ByFolder:
    folders: _ByFolder = {}
    # A skill's copies are mostly alike, and then share one receipt.
    latest: dict[str, tuple[Any, Receipt | None]] = {}
    for key, row in rows.items():
        folder, name = os.path.split(key)
        if name not in latest or latest[name][0] != row:
            latest[check_name(name, RECEIPTS)] = row, _decode_receipt(key, row)
        folders.setdefault(folder, {})[name] = latest[name][1]
    return folders


def _decode_receipt(key: str, row: Any) -> Receipt | None:
    if not row:
        return None
    if "link" in row:
        return Receipt(link=str(row["link"]))
    receipt = Receipt(dict(row["files"]), tuple(row["executable"]))
    if not (is_skill_or_plugin(receipt.digests) and receipt.hash):
        raise ValueError(f"{key} is not a skill")
    return receipt


def parse_receipts(scope: Scope, data: bytes | None) -> dict[Path, Receipt]:
    if data is None:
        return {}
    file = fs.pretty(scope.state / RECEIPTS)
    hint = f"delete {file}; the next sync takes over every copy that matches the lock, and touches no other"
    try:
        folders = _decode_file(data)
        if folders is None:
            raise SkillpmError(f"{file} was written by a newer skillpm", "upgrade skillpm", kind=ErrorKind.INVALID)
        return {path: receipt for path, receipt in _by_path(scope, folders).items() if receipt}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise SkillpmError(f"{file} is damaged", hint, kind=ErrorKind.INVALID) from None
    except SkillpmError as error:
        raise SkillpmError(f"{file}: {error.message}", hint, kind=error.kind) from None


@lru_cache(1)
def _decode_file(data: bytes) -> _ByFolder | None:
    """Decode the file once, though a change reads it several times. Return None if its version is too new."""
    document = json.loads(data)
    return None if document["version"] > VERSION else _decode_rows(document["skills"])


def render_receipts(scope: Scope, receipts: Receipts) -> bytes:
    return json.dumps({"version": VERSION, "skills": encode_receipts(scope, receipts)}, sort_keys=True).encode()
