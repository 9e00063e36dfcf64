"""What a plugin lacks because it lies in a skills folder, and was not put there by Claude Code's own installer."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from skillpm.agents.folders import install_folder
from skillpm.agents.table import AGENTS
from skillpm.content import autorun
from skillpm.content.files import Content
from skillpm.content.plugin.formats import parse_document
from skillpm.doctor.missing_requirements import DoctorRule, MissingRequirement, Subject, Surroundings
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import SkillpmError, shell, some

_HOST = AGENTS["claude-code"]
_PACKAGE_FILE = "package.json"
_BUN = "bun install --frozen-lockfile --ignore-scripts --cwd"
_NPM = "npm ci --ignore-scripts --prefix"
# In the order in which Claude Code looks for them.
_LOCKFILES = {"bun.lock": _BUN, "bun.lockb": _BUN, "npm-shrinkwrap.json": _NPM, "package-lock.json": _NPM}


def missing_node_packages(surroundings: Surroundings, subject: Subject) -> Iterator[MissingRequirement]:
    """Yield the command that fetches a whole plugin's locked Node packages, unless they are there."""
    command = next((command for name, command in _LOCKFILES.items() if name in subject.content.files), None)
    if not subject.artifact.is_whole or command is None or not _has_dependencies(subject.content):
        return
    if not surroundings.exists(subject.path / "node_modules"):
        place = fs.pretty(subject.path)
        argument = f"~/{shell(place[2:])}" if place.startswith("~/") else shell(place)
        yield MissingRequirement(
            DoctorRule.PACKAGES,
            subject.name,
            f"the Node packages of {place}",
            "which skillpm does not fetch",
            f"run `{command} {argument}`",
            is_declared=True,
            place=_PACKAGE_FILE,
        )


def _has_dependencies(plugin: Content) -> bool:
    if _PACKAGE_FILE not in plugin.files:
        return False
    try:
        package = parse_document(plugin.files[_PACKAGE_FILE].read(), _PACKAGE_FILE)
    except SkillpmError:
        return False
    return any(package.get(key) for key in ("dependencies", "optionalDependencies", "workspaces"))


def project_notes(scope: Scope, subjects: Iterable[Subject]) -> Iterator[str]:
    """Say what Claude Code does not load of these copies because they are a project's."""
    folder = install_folder(_HOST, scope) if scope.kind == "project" else None
    if folder is None:
        return
    plugins = [each for each in subjects if each.artifact.is_whole and each.path.parent == fs.real(folder)]
    for plugin in plugins:
        if any(runner.kind is autorun.MONITOR for runner in autorun.of_plugin(plugin.content)):
            yield f"{_HOST.name} starts no monitor of a project's plugin; install {plugin.name} with -g to have those"
    here = fs.real(Path.cwd())
    if plugins and scope.root in here.parents:
        names = some([plugin.name for plugin in plugins])
        yield f"{_HOST.name} loads {names} only when it is started in the project's top folder, not in this one"
