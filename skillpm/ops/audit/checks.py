"""What an audit returns, and each of its checks."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from skillpm import fs
from skillpm.engine.denial import Denied, denied_content, denied_pin, way_out
from skillpm.engine.findings import Findings
from skillpm.engine.gate import MAY_RUN
from skillpm.engine.run import Run
from skillpm.engine.session import in_scope, open_session
from skillpm.engine.state import State
from skillpm.errors import SkillpmError
from skillpm.outcome import problem
from skillpm.resolvers.git.checkout import tracked_files
from skillpm.skill.audit import hidden_text, risks, unread_files
from skillpm.skill.capabilities import capabilities
from skillpm.skill.content import HAS_MODES, PLUGIN_MANIFEST, SKILL_FILE, Content, walk
from skillpm.skill.litter import check_litter
from skillpm.skill.plugin.runners import runners
from skillpm.skill.rules import Finding, finding

_CONTENT_RULES = (
    "hidden-text",
    "zero-width",
    "download-to-shell",
    "reads-credentials",
    "encoded-blob",
    "compiled-program",
)
_ALLOWED = "which is allowed by [allow-hidden] in the manifest"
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
    runs: list[str]
    """Each hook's command and each server, as text."""
    is_plugin: bool = False


@dataclass(frozen=True)
class Audit(Findings):
    checked: list[str]
    """The rules that were applied."""
    skills: list[Audited] = field(default_factory=list)


def empty_audit(run: Run, *, installed: bool) -> Audit:
    rules = list(_CONTENT_RULES)
    if installed:
        rules += _FOLDER_RULES
    if installed and HAS_MODES:
        rules += _PERMISSION_RULES
    if run.policies:
        rules.append("policy")
    return Audit(findings=[], checked=rules, warnings=run.policy_warnings)


def describe(name: str, place: str, content: Content) -> Audited:
    can = capabilities(content)
    runs = [runner.text for runner in runners(content)] if MAY_RUN.intersection(can) else []
    return Audited(name, place, content.hash, can, unread_files(content), runs, "plugin" in can)


def could_not_check(result: Audit, name: str, place: str, error: SkillpmError | OSError) -> None:
    failure = problem(error, name)
    result.problems.append(replace(failure, message=f"could not check {place}: {failure.message}"))


def content_findings(run: Run, skill: Audited, content: Content, *, allow_hidden: bool) -> list[Finding]:
    findings = [*text_findings(skill, content, allow_hidden=allow_hidden), *policy_findings(run, skill)]
    return findings + denial_findings(skill, denied_content(run.policies, content))


def denial_findings(skill: Audited, denied: Denied | None) -> list[Finding]:
    file = PLUGIN_MANIFEST if skill.is_plugin else SKILL_FILE
    return [finding("policy", file, 1, denied.message(skill.name))] if denied else []


def text_findings(skill: Audited, content: Content, *, allow_hidden: bool) -> list[Finding]:
    hidden = hidden_text(content) if "hidden-text" in skill.can else []
    if allow_hidden:
        hidden = [replace(found, level="warning", message=f"{found.message}, {_ALLOWED}") for found in hidden]
    return hidden + risks(content)


def policy_findings(run: Run, skill: Audited) -> list[Finding]:
    file = PLUGIN_MANIFEST if skill.is_plugin else SKILL_FILE
    breaches = [breach for policy in run.policies for breach in policy.breaches(skill.hash, skill.can)]
    return [finding("policy", file, 1, f"{skill.name} {breach}") for breach in breaches]


def litter_findings(copy: Path) -> list[Finding]:
    folder = fs.real(copy)
    return check_litter(folder, partial(tracked_files, folder))


def link_findings(copy: Path) -> list[Finding]:
    links = [path for path, entry in walk(copy) if not entry.is_file(follow_symlinks=False)]
    return [finding("link", path, 1, "is a link or a device, and was not read") for path in links]


def pin_findings(run: Run, state: State, key: str, skill: Audited, result: Audit) -> list[Finding]:
    """What the policies say of the pin that a copy is installed under. The way out of a denial joins the hints."""
    pin = state.lock.skills[key]
    denied = denied_pin(run.policies, pin, partial(_upstream_files, run, state, key))
    if denied:
        result.hints.append(way_out(state, key, denied))
        return denial_findings(skill, denied)
    try:
        run.check_pin(pin)
    except SkillpmError as error:
        return [finding("policy", SKILL_FILE, 1, error.message)]
    return []


def _upstream_files(run: Run, state: State, key: str) -> Content:
    with open_session(run) as session:
        return in_scope(session, state).store.source(key, state.lock.skills[key])
