"""`audit`: risks, permissions and policy, for every skill that an agent can see or for a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillpm import fs
from skillpm.agents.collisions import Copy, Survey
from skillpm.agents.folders import read_folders
from skillpm.agents.table import AGENTS
from skillpm.engine.run import Run
from skillpm.engine.state import State, agents_in_play, open_fetcher, read_state, target_folders
from skillpm.errors import SkillpmError
from skillpm.ops.choose import choose, open_typed, typed_source
from skillpm.ops.findings import Findings
from skillpm.outcome import problem
from skillpm.scope.scope import with_wider
from skillpm.skill.audit import hidden_text, is_text, risks
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import HAS_MODES, SKILL_FILE, Content, walk
from skillpm.skill.permissions import exposed
from skillpm.skill.rules import Finding, finding

_CONTENT = ("hidden-text", "zero-width", "download-to-shell", "reads-credentials", "encoded-blob", "compiled-program")


@dataclass(frozen=True)
class Audited:
    name: str
    place: str
    hash: str
    can: tuple[str, ...]
    unread: list[str]
    """Files that are not text."""


@dataclass(frozen=True)
class Audit(Findings):
    checked: list[str]
    """The rules that were applied."""
    skills: list[Audited] = field(default_factory=list)


def audit_installed(run: Run) -> Audit:
    result = _start(run, *(("link", "writable", "owner") if HAS_MODES else ("link",)))
    states = list(map(read_state, with_wider(run.scope)))
    survey = Survey(run.scope.own_project)
    allowed = {pair for state in states for pair in state.manifest.allow_hidden.items()}
    owners = {
        folder / name: pin
        for state in states
        for folder in target_folders(state.scope, state.manifest)
        for name, pin in state.lock.skills.items()
    }
    seen: set[tuple[str, str]] = set()
    for copy in _visible(run, states, survey):
        name, place = copy.path.name, fs.pretty(copy.path)
        try:
            result.findings.extend(exposed(copy.path, system=copy.scope == "system"))
            if (name, copy.content.hash) in seen and not run.policies:
                continue
            seen.add((name, copy.content.hash))
            found = _examine(run, result, name, place, copy.content, (name, copy.content.hash) in allowed)
            links = [path for path, entry in walk(copy.path) if not entry.is_file(follow_symlinks=False)]
            found += [finding("link", path, 1, "is a link or a device, and was not read") for path in links]
            try:
                if copy.path in owners:
                    run.check_source(owners[copy.path].source)
            except SkillpmError as error:
                found.append(finding("policy", SKILL_FILE, 1, error.message))
            result.findings.extend(replace(one, file=f"{place}/{one.file}") for one in found)
        except (SkillpmError, OSError) as error:
            failure = problem(error, name)
            result.problems.append(replace(failure, message=f"could not check {place}: {failure.message}"))
    hint = "run the audit as a user who can read it"
    result.problems.extend(problem(SkillpmError(text, hint)) for text in dict.fromkeys(survey.unreadable))
    return replace(result, findings=list(dict.fromkeys(result.findings)))


def audit_sources(run: Run, texts: Sequence[str], words: Sequence[str] = (), ref: str | None = None) -> Audit:
    result = _start(run)
    with open_fetcher(run, own=True) as fetcher:
        for source in (typed_source(run, text, ref, names=True) for text in texts):
            choices, notes = choose(run, fetcher, [source], words or ([] if source.skill else ["*"]))
            snapshot = open_typed(run, fetcher, source)
            result.problems.extend(problem(SkillpmError(f"could not check: {text}")) for text in notes.warnings)
            for skill in (choice.skill for choice in choices):
                place = source.label + ("" if skill.path == "." else f"/{skill.path}")
                try:
                    found = _examine(run, result, skill.name, place, snapshot.content(skill.path), False)
                    result.findings.extend(replace(one, file=f"{place}/{one.file}") for one in found)
                except SkillpmError as error:
                    result.problems.append(replace(problem(error, skill.name), message=f"could not check: {error}"))
    return result


def _start(run: Run, *more: str) -> Audit:
    return Audit([], [*_CONTENT, *more, *(["policy"] if run.policies else [])])


def _examine(run: Run, result: Audit, name: str, place: str, content: Content, allowed: bool) -> list[Finding]:
    can = capabilities(content)
    unread = [path for path, file in sorted(content.files.items()) if not is_text(file.head)]
    result.skills.append(Audited(name, place, content.hash, can, unread))
    found = [*(hidden_text(content) if "hidden-text" in can and not allowed else ()), *risks(content)]
    breaches = [text for policy in run.policies for text in policy.breaches(content.hash, can)]
    return found + [finding("policy", SKILL_FILE, 1, f"{name} {text}") for text in breaches]


def _visible(run: Run, states: Sequence[State], survey: Survey) -> list[Copy]:
    """Every agent's folders count, since an agent may be installed tomorrow."""
    scope = run.scope
    project = scope.own_project
    in_play = agents_in_play(scope, states[0].manifest)

    def folders() -> Iterator[tuple[str, Path, int]]:
        for state in reversed(states):
            yield from ((state.scope.kind, one, 1) for one in target_folders(state.scope, state.manifest))
        for agent in AGENTS.values():
            for kind, folder in read_folders(agent, project):
                # A plain `skills/` is an author's folder, unless the agent that reads it is here.
                plain = kind == "project" and not any(part.startswith(".") for part in folder.parts[-3:])
                if (kind == "system" or scope.kind != "system") and (agent in in_play or not plain):
                    yield kind, folder, agent.depth

    return list(dict.fromkeys(copy for kind, folder, depth in folders() for copy in survey.scan(folder, kind, depth)))
