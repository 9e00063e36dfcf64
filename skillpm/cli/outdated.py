"""`skillpm outdated`."""

from collections.abc import Sequence

from skillpm.cli.members import with_members
from skillpm.cli.options import Names, OutputFlags, ReviewFormat, ReviewFormatOption, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.markdown import as_markdown
from skillpm.cli.render.text import say, write
from skillpm.ops import outdated as ops
from skillpm.ops.common.review import Review, member_path
from skillpm.ops.run import Run
from skillpm.util.errors import count


def outdated(
    output: OutputFlags, scope: ScopeFlags, names: Names = None, format: ReviewFormatOption = ReviewFormat.text
) -> int:
    """List the skills that have a newer version.

    A skill counts only if its own files have changed. Nothing is installed, and
    the exit code is 1 if there is an update. NAME is an installed skill, plugin
    or set; with none, all are checked.

    Example: skillpm outdated
    """
    if format is ReviewFormat.json:
        output = output._replace(json=True)
    run = start(scope, output)
    if format is ReviewFormat.markdown and not output.json:
        return _as_a_body(run, output, names or ())

    def tell(found: ops.Outdated) -> int:
        return finish(found, output, body=_print_outdated, summary=_summary(found))

    return with_members(run, output, ops.outdated, tell, names or ())


def _as_a_body(run: Run, output: OutputFlags, names: Sequence[str]) -> int:
    def command(each: Run, own_names: Sequence[str]) -> ops.OutdatedInFull:
        return ops.outdated_in_full(each, own_names, member_path(run.scope, each.scope))

    def print_body(found: ops.OutdatedInFull) -> None:
        review = Review(found.reviewed, diagnostics=found.diagnostics)
        write(as_markdown(review, _out_of_reach(found)))

    return with_members(
        run, output, command, lambda found: finish(found, output, body=print_body), names, tell_as_one=True
    )


def _print_outdated(found: ops.Outdated) -> None:
    print_changes(found.skills)
    for line in _out_of_reach(found):
        say(f" {line}")


def _out_of_reach(found: ops.Outdated) -> list[str]:
    lines = [f"{name} has {tag}, outside its version range" for name, tag in found.newer.items()]
    lines += [f"{name} is pinned to {ref}, and upstream has a newer version" for name, ref in found.pinned.items()]
    return lines


def _summary(found: ops.Outdated) -> str:
    held = [change for change in found.skills if change.action in ("held", "failed")]
    if found.skills:
        available = f"{count(len(found.skills), 'update')} available"
        return f"{available}; {len(held)} cannot be installed" if held else available
    if found.yanked and len(found.yanked) == len(found.problems):
        return f"nothing to update, but the lock has {count(len(found.yanked), 'yanked version')}"
    if found.problems:
        return "not everything could be checked"
    if found.pinned:
        return f"nothing to update, but {count(len(found.pinned), 'pinned skill')} could be newer"
    return "everything is up to date"
