"""Names that files with a secret in them usually have."""

import fnmatch

from skillpm.util.regex import regex

_SECRET_NAMES = (
    *(".env", ".env.*", "*.env"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"),
    *("credentials", "credentials.json", "client_secret*.json", "service[-_]account*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
    *(".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass"),
)
_SECRET_NAME = regex("|".join(map(fnmatch.translate, _SECRET_NAMES)))
_EXAMPLE_WORDS = frozenset({"example", "sample", "template", "dist"})


def is_named_like_a_secret(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if not _EXAMPLE_WORDS.isdisjoint(name.split(".")):
        return False
    return bool(_SECRET_NAME.match(name))
