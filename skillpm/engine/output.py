"""Guards for the commands that write an archive or a site, for others to have."""

from collections.abc import Iterable
from pathlib import Path

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.resolvers.secrets import untracked_secrets


def archive_path(run: Run, file: Path) -> Path:
    """An earlier archive may be replaced; anything else there is somebody's work."""
    target = fs.real(run.scope.cwd / fs.expand_user(file))
    if target.exists() and not run.force:
        with target.open("rb") as old:
            start = old.read(2)
        if start not in (b"PK", b""):
            message = f"{file} exists and is not a ZIP"
            raise SkillpmError(message, "choose another name, or --force", kind=ErrorKind.COLLISION)
    return target


def refuse_secrets(name: str, folder: Path, paths: Iterable[str]) -> None:
    """For a skill whose files come from a folder on this machine."""
    secrets = untracked_secrets(folder, paths)
    if secrets:
        raise SkillpmError(
            f"{name} has {some(secrets)}, which is named like a secret, so it was not published",
            f"list it in a .gitignore in {fs.pretty(folder)} to leave it out; if it is no secret, have git track it",
            kind=ErrorKind.FINDING,
        )


def refuse_secrets_in_patch(name: str, copy: Path, added: Iterable[str]) -> None:
    """A patch is committed and exported, though the copy that it was made from is not."""
    secrets = untracked_secrets(copy, added)
    if secrets:
        raise SkillpmError(
            f"the patch of {name} would hand out {some(secrets)}, which is named like a secret",
            f"move it out of {fs.pretty(copy)}; if it is no secret, have git track it with `git add -f`",
            kind=ErrorKind.FINDING,
        )
