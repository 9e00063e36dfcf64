"""What an audit returns, and each of its checks."""

from dataclasses import field, replace
from functools import partial
from pathlib import Path

from skillpm.content.autorun import runners
from skillpm.content.capabilities import capabilities
from skillpm.content.files import HAS_MODES, Content, walk
from skillpm.content.lint.audit import hidden_text, risks, unread_files
from skillpm.content.lint.litter import check_litter
from skillpm.content.lint.rules import Finding, finding
from skillpm.model.kinds import SKILL
from skillpm.model.names import PLUGIN_MANIFEST, SKILL_FILE, PinKey
from skillpm.model.package import Pin
from skillpm.ops.common.findings import Findings
from skillpm.ops.run import Run
from skillpm.ops.session import in_scope, open_session
from skillpm.policy.consent import MAY_RUN
from skillpm.policy.denylist import Denied, denied_content, denied_pin, way_out
from skillpm.project.layers import State
from skillpm.sources.git.checkout import tracked_files
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, failure
from skillpm.util.errors import SkillpmError
from skillpm.util.frozen import frozen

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


@frozen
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
    kind: str = SKILL


@frozen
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
    return Audit(findings=[], checked=rules, diagnostics=Diagnostics.of(warnings=run.policies.warnings))


def describe(name: str, place: str, content: Content) -> Audited:
    can = capabilities(content)
    runs = [runner.text for runner in runners(content)] if MAY_RUN.intersection(can) else []
    return Audited(name, place, content.hash, can, unread_files(content), runs, "plugin" in can)


def report_unchecked(result: Audit, name: str, place: str, error: SkillpmError | OSError) -> None:
    cause = failure(error, name)
    result.diagnostics.add(replace(cause, message=f"could not check {place}: {cause.message}"))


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


def pin_findings(run: Run, state: State, key: PinKey, skill: Audited, result: Audit) -> list[Finding]:
    """Return what the policies say of the pin that a copy is installed under.

    The way out of a denial joins the hints.
    """
    package = state.lock.packages[key.name]
    denied = denied_pin(run.policies, package, key, partial(_upstream_files, run, state))
    if denied:
        result.diagnostics.hint(way_out(state, package, denied))
        return denial_findings(skill, denied)
    try:
        run.policies.check_sources_of(package)
    except SkillpmError as error:
        return [finding("policy", SKILL_FILE, 1, error.message)]
    return []


def _upstream_files(run: Run, state: State, key: PinKey, pin: Pin) -> Content:
    with open_session(run) as session:
        return in_scope(session, state).store.source(key, pin)
