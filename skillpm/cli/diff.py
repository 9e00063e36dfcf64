"""`skillpm diff`."""

from collections.abc import Sequence
from typing import Annotated

from typer import BadParameter

from skillpm.cli.members import with_members
from skillpm.cli.options import (
    ChangeFlags,
    Names,
    Offline,
    OutputFlags,
    ReviewFormat,
    ReviewFormatOption,
    ScopeFlags,
    flag,
    value,
)
from skillpm.cli.present import finish, start
from skillpm.cli.render.markdown import as_markdown
from skillpm.cli.render.text import print_diff, write
from skillpm.ops import diff as ops
from skillpm.ops.common.review import Review, member_path
from skillpm.ops.run import Run


def diff(
    output: OutputFlags,
    scope: ScopeFlags,
    names: Names = None,
    local: Annotated[bool, flag("--local", help="Show your own edits that `skillpm patch` has not saved.")] = False,
    base: Annotated[
        str | None,
        value("--base", metavar="REF", help="Show how the skills changed since this git branch, tag or commit."),
    ] = None,
    format: ReviewFormatOption = ReviewFormat.text,
    offline: Offline = False,
) -> int:
    """Show what an update would change, line by line.

    NAME is an installed skill, plugin or set; with none, all are shown.

    Examples:
      skillpm diff pdf
      skillpm diff --local
      skillpm diff --base main --format markdown
    """
    if local and (base is not None or format is ReviewFormat.markdown):
        raise BadParameter("--local cannot be used with --base or --format markdown")
    if format is ReviewFormat.json:
        output = output._replace(json=True)
    is_markdown = format is ReviewFormat.markdown and not output.json
    run = start(scope, output, ChangeFlags(offline=offline))

    def tell(found: ops.Differences | Review) -> int:
        if is_markdown and isinstance(found, Review):
            return finish(found, output, body=lambda review: write(as_markdown(review)))
        text = "".join(skill.text for skill in found.skills)
        reason = None if text else _why_no_text(found, local, base)
        if reason and not output.json:
            run.ui.tell(reason)
        return finish(found, output, body=lambda _: print_diff(text))

    def compare(each: Run, own_names: Sequence[str]) -> ops.Differences | Review:
        member = member_path(run.scope, each.scope)
        if local:
            return ops.diff_local(each, own_names)
        if is_markdown:
            return ops.review_of_update(each, own_names, member)
        return ops.diff(each, own_names, member)

    if base is None:
        return with_members(run, output, compare, tell, names or (), tell_as_one=True)
    since = ops.since(run, base, names or ())
    return with_members(
        run, output, lambda each, _: ops.diff_since(each, since), tell, also=since.members, tell_as_one=True
    )


def _why_no_text(found: ops.Differences | Review, local: bool, base: str | None) -> str | None:
    if found.skills and base is not None:
        return f"the lock has changed since {base}, but no skill's text has"
    if found.skills or found.problems:
        return None
    if base is not None:
        return f"no skill's version has changed since {base}"
    return "no edits" if local else "nothing would change"
