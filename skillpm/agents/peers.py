"""What other installers have recorded. A new installer is a new row in `_READERS`."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillpm import fs
from skillpm.agents.collisions import Survey
from skillpm.agents.folders import install_folder
from skillpm.agents.table import AGENTS
from skillpm.errors import SkillpmError
from skillpm.scope.scope import Scope
from skillpm.skill.frontmatter import parse_frontmatter


@dataclass(frozen=True)
class PeerSkill:
    tool: str
    folder: str
    source: str
    path: str | None = None
    ref: str | None = None
    commit: str | None = None


@dataclass(frozen=True)
class Peers:
    skills: list[PeerSkill] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """What they have that is not a skill."""
    unreadable: list[str] = field(default_factory=list)


_Found = Iterator[PeerSkill | str]


def read_peers(scope: Scope) -> Peers:
    peers = Peers()
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    for project_file, user_files, reader in _READERS:
        names = [project_file] if scope.kind == "project" else [name.format(state=state) for name in user_files]
        for path in (scope.root / os.path.expanduser(name) for name in names):
            if not path.is_file():
                continue
            try:
                for item in list(reader(_load(scope.contain(path)), path)):
                    if isinstance(item, str):
                        peers.left.append(f"{fs.pretty(path)}: {item}")
                    elif all(isinstance(value, str | None) for value in vars(item).values()) and item.source:
                        peers.skills.append(item)
                    else:
                        raise ValueError(f"the entry {item.folder} is malformed")
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError, SkillpmError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
                peers.unreadable.append(f"{fs.pretty(path)} could not be read: {cause}")
    peers.skills.extend(_gh_skill(scope))
    return peers


def agent_folders(scope: Scope) -> dict[Path, str]:
    """Every folder that an agent installs into, with an agent that stands for it."""
    agents = [AGENTS["universal"], *AGENTS.values()]
    return {folder: agent.id for agent in reversed(agents) if (folder := install_folder(agent, scope))}


def _load(path: Path) -> Any:
    text = fs.decode(path.read_bytes(), "it")
    if path.suffix not in (".yaml", ".yml"):
        return json.loads(text) if path.suffix == ".json" else tomllib.loads(text)
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def _beside(lock: Path, name: str) -> Any:
    """The manifest that goes with a lock, if there is one."""
    path = lock.with_name(name)
    return _load(path) if path.is_file() and not path.is_symlink() else {}


def _npx_skills(lock: Any, path: Path) -> _Found:
    for name, entry in lock["skills"].items():
        kind = entry["sourceType"]
        source = str(path.parent / entry["source"]) if kind == "local" else entry.get("sourceUrl") or entry["source"]
        if kind in ("git", "gitlab") and source.startswith("http") and not source.endswith(".git"):
            source = f"git+{source}"
        if kind in ("github", "gitlab", "git", "local", "well-known"):
            yield PeerSkill("npx skills", name, source, entry.get("skillPath"), entry.get("ref"))
        else:
            yield f"{name} has a source of the kind {kind}"


def _apm(lock: Any, path: Path) -> _Found:
    for entry in lock["dependencies"] or ():
        files = [file.split("/") for file in entry.get("deployed_files") or ()]
        names = dict.fromkeys(parts[parts.index("skills") + 1] for parts in files if "skills" in parts[:-1])
        host = entry.get("host", "github.com") + (f":{entry['port']}" if entry.get("port") else "")
        local = entry.get("local_path")
        source = str(path.parent / local) if local else f"https://{host}/{entry['repo_url']}.git"
        for name in names:
            yield PeerSkill(
                "apm", name, source, entry.get("virtual_path"), entry.get("resolved_ref"), entry.get("resolved_commit")
            )
        if others := sum("skills" not in parts for parts in files):
            yield f"{entry['repo_url']} also has {others} files that are not skills"
    if (_beside(path, "apm.yml").get("dependencies") or {}).get("mcp"):
        yield "its MCP servers"


def _dotagents(lock: Any, path: Path) -> _Found:
    for name, entry in lock.get("skills", {}).items():
        source = entry["source"]
        if source.startswith("path:"):
            yield PeerSkill("dotagents", name, str(path.parent / source.removeprefix("path:")))
        else:
            where = (entry.get(f"resolved_{key}") for key in ("path", "ref", "commit"))
            yield PeerSkill("dotagents", name, entry.get("resolved_url", source), *where)
    manifest = _beside(path, "agents.toml")
    yield from (f"its {key} entries" for key in ("mcp", "hooks", "subagents", "plugins", "trust") if manifest.get(key))


def _agr(lock: Any, path: Path) -> _Found:
    manifest = _beside(path, "agr.toml")
    urls = {"github": "https://github.com/{owner}/{repo}.git"} | {
        one["name"]: one["url"] for one in manifest.get("source", ())
    }
    for entry in lock.get("skill", ()):
        if "path" in entry:
            yield PeerSkill("agr", entry["installed-name"], str(path.parent / entry["path"]))
            continue
        owner, *middle, name = entry["handle"].split("/")
        repo = middle[0] if middle else manifest.get("default_repo", "skills")
        url = urls[entry.get("source", "github")].replace("{owner}", owner).replace("{repo}", repo)
        yield PeerSkill("agr", entry.get("installed-name", name), f"{url}#@{name}", commit=entry.get("commit"))
    yield from (f"its {key} entries" for key in ("ralph", "package") if lock.get(key))


def _gh_skill(scope: Scope) -> Iterator[PeerSkill]:
    """`gh skill` keeps no lock in a project: it writes the source into each SKILL.md."""
    survey = Survey(None)
    for copy in (copy for folder in agent_folders(scope) for copy in survey.scan(folder, scope.kind)):
        marked = b"github-repo" in copy.head or b"local-path" in copy.head
        if marked and isinstance(metadata := parse_frontmatter(copy.head).fields.get("metadata"), dict):
            text = {key: value for key, value in metadata.items() if isinstance(value, str)}
            if source := text.get("github-repo") or text.get("local-path"):
                ref = text.get("github-ref", "").removeprefix("refs/heads/").removeprefix("refs/tags/")
                source = f"git+{source}" if source.startswith("https://") else source
                yield PeerSkill("gh skill", copy.path.name, source, text.get("github-path"), ref or None)


# The file in a project, the files of the user, and what reads them.
_READERS: tuple[tuple[str, tuple[str, ...], Callable[[Any, Path], _Found]], ...] = (
    ("skills-lock.json", ("~/.agents/.skill-lock.json", "{state}/skills/.skill-lock.json"), _npx_skills),
    ("apm.lock.yaml", ("~/.apm/apm.lock.yaml",), _apm),
    ("agents.lock", ("~/.agents/agents.lock",), _dotagents),
    ("agr.lock", ("~/.agr/agr.lock",), _agr),
)
