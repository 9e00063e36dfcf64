"""What to take from a source when no skill was named: its only skill, or those that are picked from a list."""

from collections.abc import Sequence

from skillpm.engine.internal import is_internal, is_listed_as_internal, left_out_notice, only_internal_error
from skillpm.engine.run import Run
from skillpm.engine.typed import EVERY
from skillpm.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.outcome import Outcome
from skillpm.resolvers.base import Snapshot
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.discover import Skill
from skillpm.skill.tree import join


def default_words(run: Run, snapshot: Snapshot, notes: Outcome, with_internal: bool) -> Sequence[str]:
    """The words to choose by when none was typed. Where the source has several skills, the user is asked."""
    finder, label = snapshot.finder, snapshot.source.label
    root = finder.at(finder.under)
    if root:
        if len(finder.folders) > 1:
            notes.hints.append(f"{root.name} holds other skills, which came with it; --list shows them")
        return ["."]
    plugins = sorted(snapshot.marketplace.offered) if snapshot.membership else []
    if plugins and not finder.named:
        raise _only_plugins_error(label, plugins)
    finder.require_any()
    internal = {} if with_internal else _internal_skills(run.scope, snapshot)
    names = sorted(finder.named.keys() - internal.keys())
    if not names:
        raise only_internal_error(list(internal.values()))
    if run.yes and len(names) > 1:
        return [EVERY]
    notes.hints.extend(internal.values())
    if len(names) == 1:
        return names
    if run.ui.interactive:
        return _pick(run, snapshot, [skill for skill in finder.offered() if skill.name not in internal])
    raise _no_choice_error(label, names, plugins)


def _only_plugins_error(label: str, plugins: Sequence[str]) -> SkillpmError:
    return SkillpmError(
        f"{label} has no skill, but {count(len(plugins), 'plugin')}: {some(plugins, 12)}",
        f"choose with --plugin {shell(plugins[0])}, or read about them with --list",
        kind=ErrorKind.CHOICE,
    )


def _no_choice_error(label: str, names: Sequence[str], plugins: Sequence[str]) -> SkillpmError:
    choose_one = f"choose with -s {shell(names[0])}"
    if plugins:
        choose_one += f" or --plugin {shell(plugins[0])}"
    return SkillpmError(
        f"{label} has {count(len(names), 'skill')}: {some(names, 12)}",
        f"{choose_one}, take them all with -s {shell(EVERY)}, or read about them with --list",
        kind=ErrorKind.CHOICE,
    )


def fetch_descriptions(snapshot: Snapshot) -> None:
    """Fetch in one request all the files that a list of the source's skills and plugins is made from."""
    if snapshot.membership:
        folders = snapshot.finder.folders
        skill_files = [join(folder, SKILL_FILE) for folder in folders]
        snapshot.tree.prefetch([*skill_files, *snapshot.membership.files_to_read(folders)])


def plugins_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    """The names of the plugins that have this skill, or a mirror of it that is not offered itself."""
    membership, finder = snapshot.membership, snapshot.finder
    if membership is None:
        return []
    paths = [skill.path, *(mirror.path for mirror in finder.mirrors(skill))]
    return list(dict.fromkeys(entry.name for path in paths for entry in membership.plugins_of(path)))


def _internal_skills(scope: Scope, snapshot: Snapshot) -> dict[str, str]:
    """For each internal skill, by name, the notice that says how to install it."""
    finder = snapshot.finder
    # A site's skills are not all downloaded just to be offered.
    check = is_internal if len(finder.named) == 1 else is_listed_as_internal
    notices = {}
    for name, rivals in sorted(finder.named.items()):
        skill = finder.best(rivals)[0]
        if check(snapshot, skill):
            notices[name] = left_out_notice(scope, snapshot.source, snapshot.select, skill)
    return notices


def _pick(run: Run, snapshot: Snapshot, skills: Sequence[Skill]) -> Sequence[str]:
    """Ask which skills to take. They are grouped and labelled by plugin, so that typing its name finds them."""
    names = [skill.name for skill in skills]
    plugins = {skill: ", ".join(plugins_of(snapshot, skill)) for skill in skills}
    options = {}
    for skill in sorted(skills, key=lambda skill: (not plugins[skill], plugins[skill])):
        word = skill.name if names.count(skill.name) == 1 else f"./{skill.path}"
        group = f"[{plugins[skill]}] " if plugins[skill] else ""
        options[word] = group + snapshot.finder.description(skill)
    picked = run.ui.pick(f"Which skills from {snapshot.source.label}?", options)
    if not picked:
        raise SkillpmError("no skill was chosen", "space selects a skill, and enter confirms", kind=ErrorKind.CHOICE)
    return picked
