"""What other installers have recorded. A new installer is a new row in `_LOCKS`."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from skillpm.agents.folders import install_folder
from skillpm.agents.survey import FoundCopy, Survey
from skillpm.agents.table import AGENTS
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.regex import regex
from skillpm.util.yaml import load_document

_BARE = regex(r"\w[\w-]*/[^:]+")


@frozen
class PeerSkill:
    tool: str
    folder: str
    source: str
    path: str | None = None
    ref: str | None = None
    commit: str | None = None

    @property
    def needs_host(self) -> bool:
        """Return whether the source is a bare OWNER/NAME.

        A reader adds the host where its installer's format implies one.
        """
        return bool(_BARE.fullmatch(self.source))


@frozen
class Peers:
    skills: list[PeerSkill]
    left: list[str]
    """A description of each thing in their locks that cannot be imported as a skill."""
    unreadable: list[str]


_Entry = PeerSkill | str
"""A skill, or a description of something else in a lock."""


@frozen
class _PeerLock:
    in_project: str
    of_user: tuple[str, ...]
    read: Callable[[Any, Path], Iterator[_Entry]]
    """Given the parsed file and its path. It takes the file's shape on trust, and may raise any of `_BAD_LOCK`."""


_BAD_LOCK = (ValueError, TypeError, KeyError, AttributeError, RecursionError, OSError, SkillpmError)


def read_peers(scope: Scope) -> Peers:
    skills, left, unreadable = [], [], []
    for lock in _LOCKS:
        for path in _lock_files(lock, scope):
            try:
                document = _load(scope.contain(path))
                for entry in list(lock.read(document, path)):
                    if isinstance(entry, str):
                        left.append(f"{fs.pretty(path)}: {entry}")
                    elif _checked(entry).needs_host:
                        left.append(f"{fs.pretty(path)}: {_without_host(entry)}")
                    else:
                        skills.append(entry)
            except _BAD_LOCK as error:
                unreadable.append(f"{fs.pretty(path)} could not be read: {_cause(error)}")
    for skill in _gh_skills(scope):
        if skill.needs_host:
            left.append(f"{skill.tool}: {_without_host(skill)}")
        else:
            skills.append(skill)
    return Peers(skills, left, unreadable)


def _without_host(skill: PeerSkill) -> str:
    return f"{skill.folder} is from {skill.source}, on a host that was not recorded; install it by its full address"


def agent_folders(scope: Scope) -> dict[Path, str]:
    """Return every folder that an agent installs into, with an agent that stands for it."""
    folders = {}
    # Backwards, so that of the agents that share a folder the first is the one that stays.
    for agent in reversed([AGENTS["universal"], *AGENTS.values()]):
        folder = install_folder(agent, scope)
        if folder:
            folders[folder] = agent.id
    return folders


def _lock_files(lock: _PeerLock, scope: Scope) -> list[Path]:
    if scope.kind == "project":
        names = [lock.in_project]
    else:
        state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        names = [name.format(state=state) for name in lock.of_user]
    paths = [scope.root / os.path.expanduser(name) for name in names]
    return [path for path in paths if os.path.isfile(path)]


def _checked(skill: PeerSkill) -> PeerSkill:
    given = [value for value in vars(skill).values() if value is not None]
    if not skill.source or not all(map(_is_text, given)):
        raise ValueError(f"the entry {skill.folder} is malformed")
    return skill


def _is_text(value: object) -> bool:
    """Return whether a manifest can hold the value as text. JSON and YAML can spell a NUL or half a surrogate pair."""
    return isinstance(value, str) and "\0" not in value and fs.is_utf8(value)


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    one_line = " ".join(str(error).split())
    return one_line[:200]


def _load(path: Path) -> Any:
    text = fs.decode(path.read_bytes(), "it")
    if path.suffix == ".json":
        return json.loads(text)
    if path.suffix in (".yaml", ".yml"):
        return load_document(text)
    return tomllib.loads(text)


def _manifest_beside(lock: Path, name: str) -> Any:
    path = lock.with_name(name)
    if path.is_file() and not fs.is_link(path):
        return _load(path)
    return {}


def _npx_skills(lock: Any, path: Path) -> Iterator[_Entry]:
    for name, entry in lock["skills"].items():
        kind = entry["sourceType"]
        source = _npx_source(entry, path)
        if kind in ("github", "gitlab", "git", "local", "well-known"):
            yield PeerSkill("npx skills", name, source, path=entry.get("skillPath"), ref=entry.get("ref"))
        else:
            yield f"{name} has a source of the kind {kind}"


def _npx_source(entry: Any, lock: Path) -> str:
    kind = entry["sourceType"]
    if kind == "local":
        return str(lock.parent / entry["source"])
    source: str = entry.get("sourceUrl") or entry["source"]
    if kind in ("git", "gitlab") and source.startswith("http") and not source.endswith(".git"):
        return f"git+{source}"
    return _on_github(source) if kind == "github" else source


def _on_github(source: str) -> str:
    return f"github:{source}" if _BARE.fullmatch(source) else source


def _apm(lock: Any, path: Path) -> Iterator[_Entry]:
    for entry in lock["dependencies"] or ():
        source = _apm_source(entry, path)
        files = [file.split("/") for file in entry.get("deployed_files") or ()]
        for name in _skill_names(files):
            yield PeerSkill(
                "apm",
                name,
                source,
                path=entry.get("virtual_path"),
                ref=entry.get("resolved_ref"),
                commit=entry.get("resolved_commit"),
            )
        others = [parts for parts in files if "skills" not in parts]
        if others:
            yield f"{entry['repo_url']} also has {len(others)} files that are not skills"
    dependencies = _manifest_beside(path, "apm.yml").get("dependencies") or {}
    if dependencies.get("mcp"):
        yield "its MCP servers"


def _skill_names(files: list[list[str]]) -> list[str]:
    """Return the distinct names that follow `skills` in these paths, each given as its parts."""
    names = [parts[parts.index("skills") + 1] for parts in files if "skills" in parts[:-1]]
    return list(dict.fromkeys(names))


def _apm_source(entry: Any, lock: Path) -> str:
    if entry.get("local_path"):
        return str(lock.parent / entry["local_path"])
    host = entry.get("host", "github.com")
    if entry.get("port"):
        host += f":{entry['port']}"
    return f"https://{host}/{entry['repo_url']}.git"


def _dotagents(lock: Any, path: Path) -> Iterator[_Entry]:
    manifest = _manifest_beside(path, "agents.toml")
    for name, entry in lock.get("skills", {}).items():
        source = entry["source"]
        if source.startswith("path:"):
            yield PeerSkill("dotagents", name, str(path.parent / source.removeprefix("path:")))
            continue
        yield PeerSkill(
            "dotagents",
            name,
            entry.get("resolved_url") or _dotagents_source(source, manifest),
            path=entry.get("resolved_path"),
            ref=entry.get("resolved_ref"),
            commit=entry.get("resolved_commit"),
        )
    for key in ("mcp", "hooks", "subagents", "plugins", "trust"):
        if manifest.get(key):
            yield f"its {key} entries"


def _dotagents_source(source: str, manifest: Any) -> str:
    is_github = manifest.get("defaultRepositorySource", "github") == "github"
    return _on_github(source) if is_github else source


def _agr(lock: Any, path: Path) -> Iterator[_Entry]:
    manifest = _manifest_beside(path, "agr.toml")
    templates = {"github": "https://github.com/{owner}/{repo}.git"}
    for source in manifest.get("source", ()):
        templates[source["name"]] = source["url"]
    for entry in lock.get("skill", ()):
        if "path" in entry:
            yield PeerSkill("agr", entry["installed-name"], str(path.parent / entry["path"]))
            continue
        owner, *middle, name = entry["handle"].split("/")
        repo = middle[0] if middle else manifest.get("default_repo", "skills")
        template = templates[entry.get("source", "github")]
        url = template.replace("{owner}", owner).replace("{repo}", repo)
        yield PeerSkill("agr", entry.get("installed-name", name), f"{url}#@{name}", commit=entry.get("commit"))
    for key in ("ralph", "package"):
        if lock.get(key):
            yield f"its {key} entries"


def _gh_skills(scope: Scope) -> Iterator[PeerSkill]:
    """Yield the skills of `gh skill`, which keeps no lock in a project and writes the source into each SKILL.md."""
    survey = Survey(None)
    for folder in agent_folders(scope):
        for copy in survey.scan(folder, scope.kind):
            metadata = _gh_metadata(copy)
            source = _on_github(metadata.get("github-repo", "")) or metadata.get("local-path")
            if not source:
                continue
            if source.startswith("https://"):
                source = f"git+{source}"
            ref = metadata.get("github-ref", "").removeprefix("refs/heads/").removeprefix("refs/tags/")
            yield PeerSkill("gh skill", copy.path.name, source, path=metadata.get("github-path"), ref=ref or None)


def _gh_metadata(copy: FoundCopy) -> dict[str, str]:
    # Parsing YAML is slow, and few skills have these keys.
    if b"github-repo" not in copy.head and b"local-path" not in copy.head:
        return {}
    metadata = copy.frontmatter.fields.get("metadata")
    if not isinstance(metadata, dict):
        return {}
    return {key: value for key, value in metadata.items() if _is_text(value)}


_LOCKS = (
    _PeerLock("skills-lock.json", ("~/.agents/.skill-lock.json", "{state}/skills/.skill-lock.json"), _npx_skills),
    _PeerLock("apm.lock.yaml", ("~/.apm/apm.lock.yaml",), _apm),
    _PeerLock("agents.lock", ("~/.agents/agents.lock",), _dotagents),
    _PeerLock("agr.lock", ("~/.agr/agr.lock",), _agr),
)
