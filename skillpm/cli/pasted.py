"""Another installer's command, as a README gives it, in skillpm's words. It is only parsed: nothing is run or read."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from skillpm.model.source import ARCHIVE, CONTROL
from skillpm.model.syntax import LOCAL, NAME, as_repository, parse_source, split_plugin_id
from skillpm.util.errors import ErrorKind, SkillpmError, listed, shell
from skillpm.util.regex import regex


class Pasted(NamedTuple):
    args: list[str]
    """A whole command line of skillpm's."""
    left_out: list[str]
    """The line's flags that would have agreed to something for the user."""

    @property
    def notice(self) -> str:
        text = f"running as: skillpm {shell(*self.args)}"
        if self.left_out:
            text += f"  # ignored {listed(self.left_out)} in the pasted line; flags of your own go before it"
        return text


class _Takes(Enum):
    NOTHING = auto()
    ONE = auto()
    MANY = auto()
    """Each word up to the next flag."""


class _Flag(NamedTuple):
    name: str
    takes: _Takes = _Takes.NOTHING
    becomes: str | None = None
    """skillpm's flag for it, where it needs no more thought."""


class _Line(NamedTuple):
    command: str
    words: list[str]
    """Those that belong to no flag."""
    flags: dict[str, list[str]]

    def value(self, flag: str) -> str | None:
        return self.flags[flag][-1] if flag in self.flags else None


class _Form(NamedTuple):
    programs: Sequence[str]
    verbs: Sequence[str]
    flags: Mapping[str, _Flag]
    translate: Callable[[_Line], list[str]]


def translate(args: Sequence[str]) -> Pasted | None:
    """Translate the line that is pasted among the arguments of `install`. Return None if there is none.

    A line is one quoted argument, or all the arguments from its first word on. What is outside it is skillpm's own.
    """
    for position, word in enumerate(args):
        before, after = args[:position], args[position + 1 :]
        is_quoted = len(word.split()) > 1
        words = word.split() if is_quoted else args[position:]
        if _is_pasted(words, is_quoted=is_quoted, is_first=not before):
            pasted = _translate(_split(word) if is_quoted else words)
            own = [*before, *after] if is_quoted else before
            return pasted._replace(args=[*pasted.args, *own])
        if word == "--" or not args[0].startswith("-"):
            break
    return None


def _is_pasted(words: Sequence[str], *, is_quoted: bool, is_first: bool) -> bool:
    """Return whether the words are another installer's command.

    Words that might also be skills' names or an archive's have to match a whole form.
    """
    command = _without_runner(words)
    if _find_form(command):
        return True
    if is_quoted and ARCHIVE.search(words[-1]):
        return False
    has_runner = command != list(words) and (is_quoted or command[:1] == ["skills"] or words[0] == "$")
    programs = (program for form in _FORMS for program in form.programs if program != "skills")
    names_a_program = any(_starts_with(command[:-1], program) for program in programs)
    return (is_quoted or is_first) and (has_runner or names_a_program)


def _without_runner(words: Sequence[str]) -> list[str]:
    """Strip a prompt and a package runner, so that `$ npx -y skills@latest add x` becomes `skills add x`."""
    rest = list(words[1:] if _starts_with(words, "$") else words)
    runner = next((runner.split() for runner in _RUNNERS if _starts_with(rest, runner)), None)
    if runner is None:
        return rest
    rest = rest[len(runner) :]
    while rest and rest[0] in _RUNNER_FLAGS:
        rest.pop(0)
    return [rest[0].partition("@")[0], *rest[1:]] if rest else []


def _find_form(words: Sequence[str]) -> tuple[_Form, str] | None:
    for form in _FORMS:
        for command in (f"{program} {verb}".strip() for program in form.programs for verb in form.verbs):
            if _starts_with(words, command):
                return form, command
    return None


def _starts_with(words: Sequence[str], start: str) -> bool:
    return list(words[: len(start.split())]) == start.split()


def _split(text: str) -> list[str]:
    """Split a line into words as a shell would. Raise if a shell would do more than split it."""

    def check(match: re.Match[str]) -> str:
        if match["operator"]:
            raise _needs_a_shell(match["operator"])
        return " " if match["blank"] else match[0]

    try:
        return shlex.split(_SHELL_TOKEN.sub(check, text.strip()))
    except ValueError:
        raise _usage("the pasted line has a quote that is not closed", "paste the whole line") from None


def _translate(words: Sequence[str]) -> Pasted:
    command = _without_runner(words)
    found = _find_form(command)
    if found is None:
        raise _usage(f"`{' '.join(words[:3])} ...` is not a line that skillpm can install from", _KNOWN)
    form, name = found
    flags = {**_OWN_FLAGS, **form.flags}
    line = _parse(name, command[len(name.split()) :], flags)
    args = form.translate(line)
    for flag in dict.fromkeys(flags.values()):
        if flag.becomes and flag.name in line.flags:
            args += _with_values(flag, line.flags[flag.name])
    return Pasted(args, [flag for flag in ("--yes", "--force") if flag in line.flags])


def _with_values(flag: _Flag, values: Sequence[str]) -> list[str]:
    assert flag.becomes
    if flag.takes is _Takes.ONE:
        return [word for value in values for word in (flag.becomes, value)]
    return [flag.becomes, *values]


def _parse(command: str, words: Sequence[str], flags: Mapping[str, _Flag]) -> _Line:
    line = _Line(command, [], {})
    rest = list(words)
    for word in words:
        if _OPERATOR.search(word):
            raise _needs_a_shell(word)
        if CONTROL.search(word):
            raise _usage("the pasted line has a control character", "paste one line at a time")
    while rest:
        word = rest.pop(0)
        if not word.startswith("-"):
            line.words.append(word)
            continue
        spelling, equals, attached = word.partition("=")
        flag = flags.get(spelling)
        if flag is None:
            hint = "leave it out; put skillpm's own flags before the pasted line"
            raise _usage(f"skillpm cannot take {spelling} in `{command}`", hint)
        values = [_plain(attached)] if equals else _pop_values(rest, flag.takes)
        if bool(values) == (flag.takes is _Takes.NOTHING):
            cause = "takes no value" if values else "needs a value"
            raise _usage(f"{spelling} in `{command}` {cause}", "paste the line as its README has it")
        line.flags.setdefault(flag.name, []).extend(values)
    return line


def _pop_values(words: list[str], takes: _Takes) -> list[str]:
    most = {_Takes.NOTHING: 0, _Takes.ONE: 1, _Takes.MANY: len(words)}[takes]
    values: list[str] = []
    while words and len(values) < most and not words[0].startswith("-"):
        values.append(words.pop(0))
    return values


def _plain(value: str) -> str:
    """Return a piece of a word, or raise if it is empty or could pass for a flag."""
    if not value or value.startswith("-"):
        raise _usage(f"{value!r} in the pasted line cannot be a name", "paste the line as its README has it")
    return value


def _one_word(line: _Line, what: str) -> str:
    if len(line.words) != 1:
        message = f"`{line.command}` takes one {what}, and the pasted line has {len(line.words)}"
        raise _usage(message, "paste one command, with nothing after it")
    return line.words[0]


def _scope(line: _Line) -> list[str]:
    """Return the flags for the line's scope. With none named, that is skillpm's usual one, not the other tool's."""
    scope = line.value("--scope") or "project"
    if scope not in _SCOPES:
        raise _usage(f"skillpm has no scope {scope}", f"give --scope {' or '.join(_SCOPES)}")
    return _SCOPES[scope]


def _only(line: _Line) -> list[str]:
    """Return `--only` with the line's agents. Its `*` means the scope's agents, and so gives no flag."""
    agents = [_AGENT_NAMES.get(agent, agent) for agent in line.flags.get("--agent", ())]
    return ["--only", *agents] if agents and "*" not in agents else []


def _skills_add(line: _Line) -> list[str]:
    source = _one_word(line, "source")
    names_a_skill = parse_source(source).select.skill or "--skill" in line.flags
    # There, a yes with no skill named takes them all.
    takes_all = "--all" in line.flags or "--yes" in line.flags
    if takes_all and not names_a_skill and "--list" not in line.flags:
        return ["install", source, "-s", "*", *_only(line)]
    return ["install", source, *_only(line)]


def _gh_skill_install(line: _Line) -> list[str]:
    if len(line.words) not in (1, 2):
        raise _usage(f"`{line.command}` takes a repository and one skill", "paste one command, with nothing after it")
    source = line.words[0]
    if "--from-local" in line.flags and not LOCAL.match(source):
        source = f"./{source}"
    parse_source(source)
    args = ["install", source]
    for word in line.words[1:]:
        skill, at, ref = word.partition("@")
        args += ["-s", _plain(skill), *(["--ref", _plain(ref)] if at else [])]
    if "--all" in line.flags:
        args += ["-s", "*"]
    return [*args, *_only(line), *_scope(line)]


def _plugin_install(line: _Line) -> list[str]:
    plugin = _one_word(line, "plugin")
    marketplace = line.value("--marketplace")
    if marketplace:
        return ["install", _marketplace(marketplace), "--plugin", plugin, *_scope(line)]
    if split_plugin_id(plugin):
        return ["install", plugin, *_scope(line)]
    if not _PLUGIN_NAME.fullmatch(plugin):
        hint = "write PLUGIN@MARKETPLACE, or name its source: skillpm install SOURCE --plugin NAME"
        raise _usage(f"{plugin} is not a plugin's name", hint)
    return ["install", "--plugin", plugin, *_scope(line)]


def _marketplace_add(line: _Line) -> list[str]:
    return ["index", "add", _marketplace(_one_word(line, "source")), *_scope(line)]


def _marketplace(text: str) -> str:
    """Spell a marketplace's address for skillpm.

    To an agent, `owner/repo@x` is a ref, and an address that names no file is a repository's.
    """
    if LOCAL.match(text):
        return text.removesuffix("/.claude-plugin/marketplace.json") or text
    if ":" not in text:
        return text.replace("@", "#", 1)
    repository = as_repository(text)
    if repository and not repository.select.ref_and_path and not text.endswith(".json"):
        return f"git+{text}"
    return text


def _skill_installer(line: _Line) -> list[str]:
    """Translate a `$skill-installer` line.

    It is a request to an agent, so the address or the name may stand in a sentence.
    """
    words = [word for word in line.words if word.lower() not in _FILLERS]
    folders = [word for word in words if word in _CODEX_FOLDERS]
    words = [word for word in words if word not in folders]
    words += [*line.flags.get("--repo", ()), *line.flags.get("--url", ())]
    if len(words) != 1:
        raise _usage("could not tell which skill the pasted line asks for", "give just its name or its address")
    if not NAME.fullmatch(words[0]):
        parse_source(words[0])
        return ["install", words[0]]
    skill = f"skills/{folders[0]}/{words[0]}" if folders else words[0]
    return ["install", "openai/skills", "-s", skill]


def _needs_a_shell(operator: str) -> SkillpmError:
    if not operator.strip():
        return _usage("more than one line was pasted", "paste one line at a time")
    message = f"the pasted line has {operator!r}, which only a shell understands, and skillpm runs nothing"
    return _usage(message, "paste one command at a time, with any <placeholder> or variable filled in")


def _usage(message: str, hint: str) -> SkillpmError:
    return SkillpmError(message, hint, kind=ErrorKind.USAGE)


def _flags(*rows: tuple[str, _Takes, str | None]) -> dict[str, _Flag]:
    """Return the flags by each of their spellings.

    A row has a flag's spellings with its name last, what it takes, and what it becomes.
    """
    flags: dict[str, _Flag] = {}
    for spellings, takes, becomes in rows:
        flags |= dict.fromkeys(spellings.split(), _Flag(spellings.split()[-1], takes, becomes))
    return flags


_SHELL_TOKEN = regex(
    r"""(?P<blank>\\\r?\n|(?<!\S)\#[^\n]*)|'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?P<operator>[;&|<>()]+|\r?\n)"""
)
_OPERATOR = regex(r"^[;&|<>]+$|[$`]")
_PLUGIN_NAME = regex(r"\w[\w.-]*")
_RUNNERS = ("npx", "pnpx", "bunx", "pnpm dlx", "yarn dlx", "bun x", "npm exec")
_RUNNER_FLAGS = ("-y", "--yes", "--bun", "--")
_SCOPES = {"project": [], "user": ["-g"], "local": ["--personal"]}
_AGENT_NAMES = {"kimi-cli": "kimi-code-cli", "antigravity2.0": "antigravity"}
_CODEX_FOLDERS = (".curated", ".experimental", ".system")
_FILLERS = ("install", "to", "the", "skill", "from", "folder")
_KNOWN = "it takes npx skills add, gh skill install, /plugin install, /plugin marketplace add and $skill-installer"

_OWN_FLAGS = _flags(
    # A stranger wrote the line, so these two are taken and left out.
    ("-y --yes", _Takes.NOTHING, None),
    ("--force", _Takes.NOTHING, None),
    ("-g --global", _Takes.NOTHING, "-g"),
    ("-q --quiet", _Takes.NOTHING, "-q"),
    ("-v --verbose", _Takes.NOTHING, "-v"),
    ("-h --help", _Takes.NOTHING, "--help"),
    *((flag, _Takes.NOTHING, flag) for flag in ("--json", "--dry-run", "--offline", "--strict", "--skills-only")),
    ("--only", _Takes.MANY, "--only"),
    ("--exclude", _Takes.ONE, "--exclude"),
    ("--as", _Takes.ONE, "--as"),
)
"""skillpm's own, which may follow any line."""

_PLUGIN_PROGRAMS = ("/plugin", "/plugins", "claude plugin", "claude plugins", "codex plugin", "copilot plugin")
_FORMS = (
    _Form(
        ["skills"],
        ["add", "a", "install", "i"],
        _flags(
            ("-s --skill", _Takes.MANY, "-s"),
            ("-a --agent", _Takes.MANY, None),
            ("-l --list", _Takes.NOTHING, "--list"),
            ("--all", _Takes.NOTHING, None),
            ("--copy", _Takes.NOTHING, None),
            ("--full-depth", _Takes.NOTHING, None),
            ("--metadata", _Takes.ONE, None),
        ),
        _skills_add,
    ),
    _Form(
        ["gh skill", "gh skills"],
        ["install", "add"],
        _flags(
            ("--agent", _Takes.ONE, None),
            ("--scope", _Takes.ONE, None),
            ("--pin", _Takes.ONE, "--ref"),
            ("--dir", _Takes.ONE, "--dir"),
            ("-f --force", _Takes.NOTHING, None),
            ("--all", _Takes.NOTHING, None),
            ("--from-local", _Takes.NOTHING, None),
            ("--allow-hidden-dirs", _Takes.NOTHING, None),
        ),
        _gh_skill_install,
    ),
    _Form(
        _PLUGIN_PROGRAMS,
        ["install", "i", "add"],
        _flags(("-s --scope", _Takes.ONE, None), ("--marketplace", _Takes.ONE, None)),
        _plugin_install,
    ),
    _Form(
        _PLUGIN_PROGRAMS,
        ["marketplace add", "market add"],
        _flags(("--scope", _Takes.ONE, None), ("--sparse", _Takes.MANY, None)),
        _marketplace_add,
    ),
    _Form(
        # Outside single quotes, a shell takes $skill for a variable and leaves the rest.
        ["$skill-installer", "-installer"],
        [""],
        _flags(
            ("--repo", _Takes.ONE, None),
            ("--url", _Takes.ONE, None),
            ("--path", _Takes.MANY, "-s"),
            ("--ref", _Takes.ONE, "--ref"),
            ("--name", _Takes.ONE, "--as"),
            ("--method", _Takes.ONE, None),
        ),
        _skill_installer,
    ),
)
