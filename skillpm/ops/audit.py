"""`audit`: risks, permissions and policy, for every skill that an agent can see or for a source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.table import AGENTS, Agent
from skillpm.engine.builds import other_builds
from skillpm.engine.choose import EVERY, Choice, choose, typed_source
from skillpm.engine.findings import Findings
from skillpm.engine.run import Run
from skillpm.engine.session import open_session
from skillpm.engine.state import State, read_state
from skillpm.errors import SkillpmError
from skillpm.outcome import problem
from skillpm.resolvers.git.checkout import tracked_files
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope, with_wider
from skillpm.skill.audit import hidden_text, risks, unread_files
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import HAS_MODES, SKILL_FILE, Content, walk
from skillpm.skill.litter import check_litter
from skillpm.skill.names import skill_name
from skillpm.skill.permissions import exposed
from skillpm.skill.rules import Finding, finding
from skillpm.skill.validate_folder import found_below

_CONTENT_RULES = (
    "hidden-text",
    "zero-width",
    "download-to-shell",
    "reads-credentials",
    "encoded-blob",
    "compiled-program",
)
_FOLDER_RULES = ("link", "unhashed-code")
_PERMISSION_RULES = ("writable", "owner")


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
    result = _empty_audit(run, installed=True)
    states = [read_state(scope) for scope in with_wider(run.scope)]
    survey = Survey(run.scope.own_project)
    allowed_hidden = {(skill_name(key), hash) for state in states for key, hash in state.manifest.allow_hidden.items()}
    pins = _pins_by_copy(states)
    examined: set[tuple[str, str]] = set()
    for copy in _visible_copies(run, states, survey):
        name = copy.path.name
        place = fs.pretty(copy.path)
        try:
            # Permissions and litter are not hashed, so they can differ between copies of one version.
            result.findings.extend(exposed(copy.path, system=copy.scope == "system"))
            result.findings.extend(found_below(place, _litter_findings(copy.path)))
            version = (name, copy.content.hash)
            if version in examined and not run.policies:
                continue
            examined.add(version)
            audited = _describe(name, place, copy.content)
            result.skills.append(audited)
            findings = _content_findings(run, audited, copy.content, allow_hidden=version in allowed_hidden)
            findings += _link_findings(copy.path)
            findings += _source_findings(run, pins.get(copy.path))
            result.findings.extend(found_below(place, findings))
        except (SkillpmError, OSError) as error:
            failure = problem(error, name)
            result.problems.append(replace(failure, message=f"could not check {place}: {failure.message}"))
    for message in dict.fromkeys(survey.unreadable):
        result.problems.append(
            problem(
                SkillpmError(message, "run the audit as a user who can read all of it, or move away what is no skill")
            )
        )
    return replace(result, findings=list(dict.fromkeys(result.findings)))


def audit_sources(run: Run, texts: Sequence[str], words: Sequence[str] = (), ref: str | None = None) -> Audit:
    result = _empty_audit(run, installed=False)
    with open_session(run, reading=True) as session:
        for text in texts:
            typed = typed_source(run, text, ref, names=True)
            wanted = words if words or typed.select.skill else [EVERY]
            choices, notes = choose(session, [typed], wanted, with_internal=True)
            for warning in notes.warnings:
                result.problems.append(problem(SkillpmError(f"could not check: {warning}")))
            for choice in choices:
                _audit_choice(run, choice, result)
    return result


def _audit_choice(run: Run, choice: Choice, result: Audit) -> None:
    skill, label = choice.skill, choice.source.label
    seen = set()
    try:
        for path in _trees_of(choice):
            content = choice.snapshot.content(path)
            if content.hash in seen:
                continue
            seen.add(content.hash)
            place = label if path == "." else f"{label}/{path}"
            audited = _describe(skill.name, place, content)
            result.skills.append(audited)
            result.findings.extend(found_below(place, _content_findings(run, audited, content, allow_hidden=False)))
    except SkillpmError as error:
        result.problems.append(replace(problem(error, skill.name), message=f"could not check: {error}"))


def _trees_of(choice: Choice) -> Iterator[str]:
    yield choice.skill.path
    yield from other_builds(choice.snapshot, choice.select.path or ".", choice.skill.path)


def _empty_audit(run: Run, *, installed: bool) -> Audit:
    rules = list(_CONTENT_RULES)
    if installed:
        rules += _FOLDER_RULES
    if installed and HAS_MODES:
        rules += _PERMISSION_RULES
    if run.policies:
        rules.append("policy")
    return Audit(findings=[], checked=rules)


def _describe(name: str, place: str, content: Content) -> Audited:
    return Audited(name, place, content.hash, capabilities(content), unread_files(content))


def _content_findings(run: Run, skill: Audited, content: Content, *, allow_hidden: bool) -> list[Finding]:
    findings = []
    if "hidden-text" in skill.can and not allow_hidden:
        findings += hidden_text(content)
    findings += risks(content)
    for policy in run.policies:
        for breach in policy.breaches(skill.hash, skill.can):
            findings.append(finding("policy", SKILL_FILE, 1, f"{skill.name} {breach}"))
    return findings


def _litter_findings(copy: Path) -> list[Finding]:
    folder = fs.real(copy)
    return check_litter(folder, partial(tracked_files, folder))


def _link_findings(copy: Path) -> list[Finding]:
    links = [path for path, entry in walk(copy) if not entry.is_file(follow_symlinks=False)]
    return [finding("link", path, 1, "is a link or a device, and was not read") for path in links]


def _source_findings(run: Run, pin: Pin | None) -> list[Finding]:
    if pin is None:
        return []
    try:
        run.check_pin(pin)
    except SkillpmError as error:
        return [finding("policy", SKILL_FILE, 1, error.message)]
    return []


def _pins_by_copy(states: Sequence[State]) -> dict[Path, Pin]:
    pins = {}
    for state in states:
        pins.update(state.placement.wanted(state.lock.skills))
    return pins


def _visible_copies(run: Run, states: Sequence[State], survey: Survey) -> list[Copy]:
    """Every agent's folders count, since an agent may be installed tomorrow."""
    copies = []
    for state in reversed(states):
        for folder in state.placement.folders():
            copies += survey.scan(folder, state.scope.kind)
    in_play = states[0].placement.agents_in_play()
    for agent in AGENTS.values():
        for kind, folder in _folders_of(agent, run.scope, is_here=agent in in_play):
            copies += survey.scan(folder, kind, agent.depth, dotted=agent.dotted)
    return list(dict.fromkeys(copies))


def _folders_of(agent: Agent, scope: Scope, *, is_here: bool) -> Iterator[tuple[str, Path]]:
    """Each with its kind of scope."""
    for kind, folder in read_folders(agent, scope.own_project):
        if scope.kind == "system" and kind != "system":
            continue
        # A plain `skills/` is an author's folder, unless the agent that reads it is here.
        is_plain = kind == "project" and not any(part.startswith(".") for part in folder.parts[-3:])
        if is_here or not is_plain:
            yield kind, folder
