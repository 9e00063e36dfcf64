"""`install`: add skills to the manifest, pin them, and put them in place, all or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from skillpm import fs
from skillpm.agents.folders import find_agent, install_folder, install_folders
from skillpm.agents.table import AGENTS
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State, chosen_agents, outside_path
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.choose import Choice, choose, spell_path, typed_source
from skillpm.ops.request import Request
from skillpm.ops.transact import transact
from skillpm.resolvers.fetcher import Fetcher
from skillpm.scope import consent
from skillpm.skill.content import HASH
from skillpm.skill.names import check_name
from skillpm.source import Source

if TYPE_CHECKING:
    from skillpm.scope.manifest_editor import ManifestEditor


@dataclass(frozen=True)
class Targets:
    """What an install adds to the manifest besides skills."""

    agents: Sequence[str] = ()
    dirs: Sequence[str] = ()
    allow_hidden: Sequence[str] = ()
    """Each is NAME=HASH."""


def install(
    run: Run,
    texts: Sequence[str],
    *,
    skills: Sequence[str] = (),
    targets: Targets = Targets(),
    alias: str | None = None,
    ref: str | None = None,
    version: str | None = None,
    hash: str | None = None,
) -> Report:
    if hash is not None:
        hash = _typed_hash(hash, "--hash")
    if alias is not None:
        check_name(alias, "--as")
    sources = [typed_source(run, text, ref, version, names=True) for text in texts]
    # Once only, though the request may be made twice: a picker must not come up again.
    choose_once = cache(lambda fetcher: choose(run, fetcher, sources, skills))

    def ask(state: State, fetcher: Fetcher) -> Request:
        _additions(run, state, targets)  # so that a mistake is reported before any wait
        choices, notes = choose_once(fetcher)
        editor = edit_targets(run, state, targets)
        named = _name(run, state, choices, alias)
        if hash and len(named) != 1:
            raise SkillpmError(f"--hash names one skill, and {len(named)} were chosen", "choose one with -s")
        _make_way(state, editor, named)
        editor.put_skills({name: choice.want for name, choice in named.items()})
        return Request(
            " ".join(["install", *named]),
            editor.finish(),
            moving=named,
            chosen={name: choice.skill.path for name, choice in named.items()},
            focus=named if texts else None,
            all_or_nothing=bool(texts),
            hash=hash,
            warnings=[*notes.warnings, *source_warnings(run, sources)],
            hints=notes.hints,
        )

    return remember_consent(run, sources, transact(run, ask))


def edit_targets(run: Run, state: State, targets: Targets) -> "ManifestEditor":
    from skillpm.scope.manifest_editor import ManifestEditor

    agents, dirs, allowed = _additions(run, state, targets)
    editor = ManifestEditor(state.manifest_data)
    editor.extend("agents", agents)
    if dirs:
        editor.extend("dirs", dirs)
    for name, hash in allowed.items():
        editor.put_text("allow-hidden", name, hash)
    return editor


def _additions(run: Run, state: State, targets: Targets) -> tuple[list[str], list[str], dict[str, str]]:
    """The agents, the folders and the hashes with hidden text, each checked and spelt for the manifest."""
    scope, manifest = run.scope, state.manifest
    agents = [find_agent(id).id for id in targets.agents if id != "*"]
    if "*" in targets.agents:
        agents += [agent.id for agent in AGENTS.values() if install_folder(agent, scope)]
    dirs = [
        spell_path(run, scope.contain(scope.cwd / fs.expand_user(text))).removeprefix("./") for text in targets.dirs
    ]
    install_folders(scope, agents, dirs)
    if manifest.agents is None and (manifest.skills or not (agents or (dirs and scope.kind == "system"))):
        agents = [*chosen_agents(scope, manifest), *agents]
    allowed = {
        check_name(name, "--allow-hidden"): _typed_hash(hash, "--allow-hidden NAME=")
        for name, _, hash in (text.partition("=") for text in targets.allow_hidden)
    }
    return agents, dirs, allowed


def _typed_hash(text: str, option: str) -> str:
    if not HASH.fullmatch(hash := "sha256:" + text.strip().lower().removeprefix("sha256:")):
        raise SkillpmError(
            f"{text!r} is not a hash", f"give {option} sha256: and 64 hex digits", kind=ErrorKind.INVALID
        )
    return hash


def source_warnings(run: Run, sources: Sequence[Source]) -> list[str]:
    warnings = []
    for source in sources:
        if outside_path(run.scope, source):
            warnings.append(f"{source.label} is outside this project, so teammates will not have it")
        if source.private_url:
            way = "git's credential helper" if source.kind == "git" else "a login in ~/.netrc"
            warnings.append(f"the credential in the address of {source.label} is not saved; later fetches need {way}")
    return warnings


def remember_consent(run: Run, sources: Sequence[Source], report: Report) -> Report:
    if report.applied and (paths := [str(path) for one in sources if (path := outside_path(run.scope, one))]):
        consent.agree(run.scope.root, "paths", paths)
    return report


def _name(run: Run, state: State, choices: Sequence[Choice], alias: str | None) -> dict[str, Choice]:
    if alias and len(choices) != 1:
        raise SkillpmError(
            f"--as names one skill, and {len(choices)} were chosen", "choose one with -s", kind=ErrorKind.INVALID
        )
    named: dict[str, Choice] = {}
    for choice in choices:
        name, want = alias or choice.skill.name, choice.want
        if name in named and (named[name].want.location, named[name].skill) != (want.location, choice.skill):
            raise SkillpmError(
                f"{name} is in both {_place(named[name])} and {_place(choice)}",
                "install them one at a time, the second with --as NAME",
                kind=ErrorKind.COLLISION,
            )
        old = _current(state, name)
        if old and (old.location, old.skill or name) != (want.location, want.skill) and not run.force:
            raise SkillpmError(
                f"{name} from {want.label} collides with {name} from {old.label}, in {fs.pretty(run.scope.manifest)}",
                "add --as NAME to have both, or --force to replace the one that is there",
                kind=ErrorKind.COLLISION,
            )
        named[name] = choice
    return named


def _current(state: State, name: str) -> Source | None:
    pin = state.lock.skills.get(name)
    return state.manifest.skills.get(name) or (pin.source if pin and pin.set in state.manifest.sets else None)


def _make_way(state: State, editor: "ManifestEditor", named: Mapping[str, Choice]) -> None:
    """A skill that replaces another source's takes neither its place in a set nor its patch."""
    for name, choice in named.items():
        if (old := _current(state, name)) and old.location != choice.want.location:
            editor.drop("patches", name)
            if name not in state.manifest.skills:
                editor.extend("exclude", [name], "sets", state.lock.skills[name].set or "")


def _place(choice: Choice) -> str:
    return choice.want.label + ("" if choice.skill.path == "." else f" ({choice.skill.path})")
