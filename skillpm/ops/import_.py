"""`import`: adopt the skills that another installer put here. Its own files are left alone."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillpm.agents.peers import PeerSkill, agent_folders, read_peers
from skillpm.engine.report import Report
from skillpm.engine.run import Run
from skillpm.engine.state import State
from skillpm.errors import ErrorKind, SkillpmError, some
from skillpm.ops.choose import spell_path
from skillpm.ops.install import Targets, edit_targets
from skillpm.ops.request import Request
from skillpm.ops.supply import Supply, noting
from skillpm.ops.transact import transact
from skillpm.outcome import Problem, problem
from skillpm.resolvers.fetcher import Fetcher, local_path
from skillpm.scope.plan import differences
from skillpm.scope.receipts import receipt_for
from skillpm.skill.content import SKILL_FILE, Content, read_folder
from skillpm.skill.endings import match_endings
from skillpm.skill.frontmatter import parse_frontmatter
from skillpm.skill.names import install_name
from skillpm.skill.patch import make_patch
from skillpm.source import COMMIT, Source, narrow, parse_source

# What an installer leaves out of a skill, or adds to it.
_OWN_DOING = {"npx skills": ("metadata.json",), "agr": (".agr.json",)}


@dataclass(frozen=True)
class _Adoption:
    want: Source
    path: str
    commit: str | None
    agents: list[str]
    patch: str = ""
    differs: bool = False


def import_(run: Run, names: Sequence[str] = (), *, keep_edits: bool = False) -> Report:
    problems: dict[str, Problem] = {}

    def ask(state: State, fetcher: Fetcher) -> Request:
        peers = read_peers(run.scope)
        known = {install_name(one.folder): one for one in reversed(peers.skills)}
        if unknown := [name for name in names if name not in known]:
            raise SkillpmError(
                f"no other installer has {some(unknown)} here", "leave out the names", kind=ErrorKind.NOT_FOUND
            )
        if not known:
            hint = "it reads what npx skills, gh skill, apm, dotagents and agr record; -g looks at your own skills"
            message = peers.unreadable[0] if peers.unreadable else "there is nothing to import here"
            raise SkillpmError(message, hint, details=peers.left)
        problems.clear()
        problems.update({text: problem(SkillpmError(text, "mend it, and import again")) for text in peers.unreadable})
        fresh = {
            name: one for name, one in sorted(known.items()) if name not in {*state.manifest.skills, *state.lock.skills}
        }
        taken = _examine(
            Supply(run, state, fetcher),
            {n: one for n, one in fresh.items() if n in (names or known)},
            keep_edits,
            problems,
        )
        if not taken:
            return Request("import", focus=(), warnings=peers.left)
        editor = edit_targets(
            run, state, Targets(list(dict.fromkeys(id for one in taken.values() for id in one.agents)))
        )
        editor.put_skills({name: one.want for name, one in taken.items()})
        if patches := {name: one.patch.encode() for name, one in taken.items() if one.patch}:
            editor.extend("patches", patches)
        return Request(
            "import",
            editor.finish(),
            chosen={name: one.path for name, one in taken.items()},
            commits={name: one.commit for name, one in taken.items() if one.commit},
            patches=patches,
            adopted=[name for name, one in taken.items() if one.patch or not one.differs],
            focus=taken,
            warnings=[f"not carried over from {text}" for text in peers.left],
            hints=["the other installer's own files are as they were; delete them once you no longer use it"],
        )

    report = transact(run, ask)
    return replace(report, problems=[*problems.values(), *report.problems])


def _examine(
    supply: Supply, peers: dict[str, PeerSkill], keep_edits: bool, problems: dict[str, Problem]
) -> dict[str, _Adoption]:
    run, sources, taken = supply.run, {}, {}
    for name, peer in peers.items():
        with noting(problems, name):
            source = parse_source(peer.source)
            if source.kind == "local":
                source = parse_source(spell_path(run, local_path(run.scope.base, source)))
            source = narrow(source, ref=peer.ref if source.kind == "git" else None, path=peer.path)
            supply.trust.admit(name, source)
            sources[name] = source

    def examine(names: list[str]) -> None:
        for name in names:
            with noting(problems, name):
                taken[name] = _adoption(supply, name, peers[name], sources[name], keep_edits)

    supply.by_source(sources, examine)
    return dict(sorted(taken.items()))


def _adoption(supply: Supply, name: str, peer: PeerSkill, source: Source, keep_edits: bool) -> _Adoption:
    run = supply.run
    commit = peer.commit if peer.commit and COMMIT.fullmatch(peer.commit) and source.kind == "git" else None
    snapshot = supply.fetcher.open(replace(source, path=None), commit)
    finder = snapshot.finder
    skill = finder.at(source.path or ".") or finder.find(source.skill or name)
    upstream = snapshot.content(skill.path)
    by_path = skill.path != "." and finder.likely(skill.name) != [skill.path]
    want = replace(snapshot.source, path=skill.path if by_path else None, skill=skill.name)
    places = {folder / name: id for folder, id in agent_folders(run.scope).items() if os.path.lexists(folder / name)}
    copies = {copy.hash: copy for path in places if (copy := _read_copy(run, path, peer, upstream))}
    agents = sorted(places.values(), key=lambda id: id != "universal")
    adoption = _Adoption(want, skill.path, commit, agents)
    different = [copy for hash, copy in copies.items() if hash != upstream.hash]
    if not different or run.force:
        return replace(adoption, differs=bool(different))
    if keep_edits and len(different) == 1 and skill.name == name:
        return replace(adoption, patch=make_patch(upstream, different[0]), differs=True)
    files = sorted({row for copy in different for row in differences(receipt_for(copy), receipt_for(upstream))})
    why = "it was edited" if commit else f"it was edited or upstream has moved ({peer.tool} records no commit)"
    raise SkillpmError(
        f"{name} was not imported: it differs from {source.label} in {some(files)}, so {why}",
        "--keep-edits records the difference as a patch; --force takes upstream's files and keeps a backup",
        kind=ErrorKind.EDITED,
        details=files if len(files) > 5 else (),
    )


def _read_copy(run: Run, path: Path, peer: PeerSkill, upstream: Content) -> Content | None:
    """An installed copy, less what its installer is known to do to every skill."""
    if not (folder := run.scope.contain(path)).is_dir():
        return None
    files = dict(match_endings(read_folder(folder), upstream.digests).files)
    for own in _OWN_DOING.get(peer.tool, ()):
        if own not in upstream.files:
            files.pop(own, None)
        files = {name: file for name, file in upstream.files.items() if name.rpartition("/")[2] == own} | files
    if (
        peer.tool == "gh skill"
        and SKILL_FILE in files
        and _unstamped(files[SKILL_FILE].read()) == _unstamped(upstream.files[SKILL_FILE].read())
    ):
        files[SKILL_FILE] = upstream.files[SKILL_FILE]
    return Content(files).with_modes(upstream.executable)


def _unstamped(data: bytes) -> tuple[object, ...]:
    head = parse_frontmatter(data)
    fields = dict(head.fields)
    metadata = fields.pop("metadata", None) or {}
    if isinstance(metadata, dict):
        metadata = {
            key: value for key, value in metadata.items() if not key.startswith("github-") and key != "local-path"
        }
    return fields, metadata, head.body.strip()
