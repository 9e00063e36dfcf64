"""`use`: check one skill, put its files in the cache, and make a prompt of it."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpm.content.as_written import with_lost_modes
from skillpm.content.files import Content, litter_in, read_folder, write_folder
from skillpm.content.loaded import LoadedSkill
from skillpm.model.report import Origin, origin
from skillpm.ops.common.temporary_install import TemporaryInstall, try_chosen, try_locked
from skillpm.ops.run import Run
from skillpm.ops.select.arguments import SourceArgument, open_argument, parse_argument
from skillpm.ops.select.skills import Choice, choose, fetch_descriptions
from skillpm.ops.select.targets import Targets, check_targets, typed_hash
from skillpm.ops.session import ScopeSession, open_scope
from skillpm.sources import cache
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, Diagnostics, Outcome
from skillpm.util.errors import ErrorKind, SkillpmError, count, shell, some
from skillpm.util.frozen import frozen


@frozen
class Used(Outcome):
    name: str
    origin: Origin | None
    folder: str
    needs: list[str]
    """The skills that it declares, which lie beside it."""
    prompt: str


def use(
    run: Run,
    text: str,
    word: str | None = None,
    *,
    ref: str | None = None,
    version: str | None = None,
    hash: str | None = None,
    allow_hidden: Sequence[str] = (),
) -> Outcome:
    """Return a skill as a prompt, or only the reasons why not.

    A bare name that the lock has means the pinned version.
    """
    hash = None if hash is None else typed_hash(hash, "--hash")
    targets = Targets(allow_hidden=allow_hidden)
    check_targets(run.scope, targets)
    with open_scope(replace(run, dry_run=True, refreshes_policies=True)) as session:
        locked = session.state.lock.packages.get(text)
        if locked and not (locked.holds_skills or word or ref or version) and hash in (None, locked.pin.hash):
            name, trees = text, try_locked(session, text, targets)
        else:
            choice = _choose_one(session, parse_argument(run, text, ref, version, names_for="use"), word)
            name, trees = choice.skill.name, try_chosen(session, choice, targets, hash)
        outcome = Outcome(diagnostics=Diagnostics([_for_use(run, found) for found in session.diagnostics]))
        if outcome.exit_code(strict=run.strict):
            return outcome
        folder = _lay_out({key: tree.content for key, tree in trees.items()}) / name
        used = _used(name, folder, trees, outcome.diagnostics)
    if not folder.is_dir():
        message = f"the cache is too small to keep the files of {name}"
        raise SkillpmError(message, "raise SKILLPM_MAX_CACHE_MB", kind=ErrorKind.LIMIT)
    return used


def _choose_one(session: ScopeSession, typed: SourceArgument, word: str | None) -> Choice:
    if word is None and not typed.select.skill:
        word = _pick(session, typed)
    choices = choose(session, [typed], [word] if word else [], Diagnostics(), with_internal=True).skills
    if len(choices) != 1:
        message = f"use takes one skill, and {some([choice.skill.name for choice in choices])} were chosen"
        raise SkillpmError(message, "name one with -s", kind=ErrorKind.CHOICE)
    return choices[0]


def _pick(session: ScopeSession, typed: SourceArgument) -> str | None:
    """Ask which skill to use. Return None where there is nothing to choose between."""
    snapshot = open_argument(session, replace(typed, select=typed.select._replace(version=None)))
    finder, label = snapshot.finder, snapshot.source.label
    if finder.at(finder.under):
        return None
    fetch_descriptions(snapshot)
    options = {skill.name: finder.description(skill) for skill in finder.offered()}
    if len(options) == 1:
        return None
    ui = session.run.ui
    picked = ui.pick_one(f"Which skill from {label}?", options) if ui.interactive else None
    if picked is None:
        message = f"{label} has {count(len(options), 'skill')}: {some(list(options), 12)}"
        raise SkillpmError(message, f"choose one, as with {shell('-s', min(options))}", kind=ErrorKind.CHOICE)
    return picked


def _for_use(run: Run, found: Diagnostic) -> Diagnostic:
    """Reword a hint that adds a flag to `install`, since this command takes the same flag."""
    if found.code is not ErrorKind.FINDING or not found.hint:
        return found
    return replace(found, hint=found.hint.replace(run.scope.command("install"), "this command"))


def _lay_out(skills: Mapping[str, Content]) -> Path:
    """Return a folder of the cache that holds exactly these skills.

    One that an agent has changed since is left to it.
    """
    files = {f"{name}/{path}": file for name, content in skills.items() for path, file in content.files.items()}
    whole = Content(files)
    key = whole.hash[-12:]
    parent = fs.real(cache.cache_folder()) / cache.USED
    parent.mkdir(parents=True, exist_ok=True)
    for folder in sorted(parent.glob(f"{key}-*")):
        cache.note_use(folder)
        found = with_lost_modes(read_folder(folder), whole.executable)
        if (found.hash, found.executable) == (whole.hash, whole.executable) and not litter_in(folder):
            return folder
    cache.note_growth()
    folder = Path(tempfile.mkdtemp(prefix=f"{key}-", dir=parent))
    cache.note_use(folder)
    for name, content in skills.items():
        write_folder(content, folder / name)
    return folder


def _used(name: str, folder: Path, trees: TemporaryInstall, diagnostics: Diagnostics) -> Used:
    needs = sorted(trees.keys() - {name})
    skill = LoadedSkill(name, trees[name].content)
    lines = [
        f"Follow the skill below, which is called {name}. If you have no task for it yet, ask for one.",
        f"Its files are in {folder}",
        "A relative path in it starts from that folder.",
        *(f"It needs the skill {other}, which is in {folder.with_name(other)}" for other in needs),
    ]
    paragraphs = ["\n".join(lines), skill.description.strip(), skill.body.strip("\r\n")]
    prompt = "\n\n".join(filter(None, paragraphs)).replace("\r\n", "\n") + "\n"
    return Used(name, origin(trees[name].package), str(folder), needs, prompt, diagnostics=diagnostics)
