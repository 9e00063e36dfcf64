"""Files that are probably a secret, and so must not be published by accident."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from skillpm.errors import SkillpmError

_SECRET_NAMES = (
    *(".env", ".env.*", "*.env"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"),
    *("credentials", "credentials.json", "client_secret*.json", "service[-_]account*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
    *(".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass"),
)
_EXAMPLE_WORDS = frozenset({"example", "sample", "template", "dist"})


def untracked_secrets(folder: Path, paths: Iterable[str]) -> list[str]:
    """Those of `paths`, which are relative to `folder`, that are named like a secret and that git does not track."""
    suspects = [path for path in paths if _is_named_like_a_secret(path)]
    return sorted(path for path in suspects if not _is_tracked(folder / path))


def _is_named_like_a_secret(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if not _EXAMPLE_WORDS.isdisjoint(name.split(".")):
        return False
    return any(fnmatchcase(name, glob) for glob in _SECRET_NAMES)


def _is_tracked(file: Path) -> bool:
    # It imports subprocess, which a skill with no such name does without.
    from skillpm.resolvers.git.checkout import normalized, tracked_below

    try:
        # Git is asked beside the file, which may lie in a submodule.
        return normalized(file.name) in tracked_below(file.parent)
    except SkillpmError:
        return False
