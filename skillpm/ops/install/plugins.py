"""`install --plugin`: add plugins to the manifest, pin them, and put their copies in place, all or nothing."""

from collections.abc import Sequence

from skillpm.engine.flow import change
from skillpm.engine.plugins.adding import Pick, PluginChoices, add_plugins
from skillpm.engine.report import Report
from skillpm.engine.request import Install, Mode, Request
from skillpm.engine.run import Run
from skillpm.engine.session import ScopeSession
from skillpm.engine.targets import Targets, check_targets, edit_targets, typed_hash
from skillpm.errors import SkillpmError
from skillpm.ops.install.entries import EntryOptions, spread_notice
from skillpm.ops.install.warnings import source_warnings
from skillpm.outcome import Outcome
from skillpm.skill.names import check_name


def install_plugins(
    run: Run,
    picks: Sequence[Pick],
    choices: PluginChoices,
    targets: Targets,
    options: EntryOptions,
    hash: str | None = None,
) -> Report:
    if hash is not None:
        hash = typed_hash(hash, "--hash")
    if choices.alias is not None:
        check_name(choices.alias, "--as")
    check_targets(run.scope, targets)
    options.check(run.scope)

    def make_request(session: ScopeSession) -> Request:
        editor = edit_targets(session.state, targets)
        notes = Outcome(warnings=source_warnings(run.scope, list(dict.fromkeys(pick.marketplace for pick in picks))))
        added = add_plugins(session, editor, picks, choices, options.applied, notes)
        if hash and len(added.plugins) != 1:
            raise SkillpmError(f"--hash names one plugin, and {len(added.plugins)} were chosen", "name just one")
        notes.hints.extend(spread_notice(session, targets, added.goals))
        goals = {**added.goals, **{name: Install(path, hash=hash) for name, path in added.plugins.items()}}
        command = " ".join(["install", *added.plugins])
        return Request(command, goals, Mode.ALL_OR_NOTHING, manifest=editor.finish(), notes=notes)

    return change(run.with_fresh_policies(), make_request)
