"""The script beside a plugin's folder that starts its servers and hooks as Claude Code would.

An agent's settings name only this script. So they have none of the plugin's text, which the agent might expand, and in
a repository they have no path of this machine.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from shlex import quote

from skillpm.agents.parts.common import VARIABLE, runner_id, words_of
from skillpm.agents.team.files import path_in_repository
from skillpm.content.plugin.parts import Hook, Server
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.regex import regex

_NAME = regex(r"[A-Za-z_][A-Za-z0-9_]*")
_HEAD = r"""#!/bin/sh
# Starts the servers and hooks of the plugin in the folder of the same name. skillpm writes this file.
CLAUDE_PLUGIN_ROOT=$(CDPATH= cd "${0%.sh}" 2>/dev/null && pwd) || exit 0
CLAUDE_PLUGIN_DATA=${XDG_DATA_HOME:-$HOME/.local/share}/skillpm/plugin-data/${CLAUDE_PLUGIN_ROOT##*/}
CLAUDE_PROJECT_DIR=@PROJECT@
export CLAUDE_PLUGIN_ROOT CLAUDE_PLUGIN_DATA CLAUDE_PROJECT_DIR
unset GIT_CONFIG_PARAMETERS GIT_DIR GIT_PREFIX GIT_WORK_TREE
mkdir -p "$CLAUDE_PLUGIN_DATA" 2>/dev/null
cd "$CLAUDE_PROJECT_DIR" || exit 0

# Claude Code gives the model a hook's plain text. Gemini CLI takes only JSON.
if [ "$2" = as-context ]; then
    text=$(sh "$CLAUDE_PLUGIN_ROOT.sh" "$1") || exit
    case $(printf %s "$text" | tr -d ' \t\r\n') in "" | "{"*) printf %s "$text"; exit ;; esac
    text=$(printf '%s\n' "$text" | tr '\000-\011\013-\037' ' ' | sed 's/[\\"]/\\&/g; s/$/\\n/' | tr -d '\n')
    printf '{"hookSpecificOutput": {"additionalContext": "%s"}}\n' "$text"
    exit
fi

case $1 in
"""


def runner_file(root: Path) -> Path:
    return root.with_name(f"{root.name}.sh")


def runner_command(scope: Scope, root: Path) -> tuple[str, ...]:
    """Return the command that runs the script.

    Git runs an alias at the top of the repository, and with its own sh on Windows.
    """
    script, project = runner_file(root), path_in_repository(scope)
    if project is None and not fs.WINDOWS:
        return ("sh", str(script))
    path = Path(project, script.relative_to(scope.root)) if project else script
    word = f"'{path.as_posix()}'"
    return ("git", "-c", f"alias.skillpm-plugin=!test ! -f {word} || exec sh {word}", "skillpm-plugin")


def runner_script(scope: Scope, root: Path, parts: Iterable[Server | Hook]) -> str:
    project = "${CLAUDE_PROJECT_DIR:-$PWD}"
    if scope.kind == "project":
        project = "${CLAUDE_PLUGIN_ROOT%" + "/*" * len(root.relative_to(scope.root).parts) + "}"
    cases = {runner_id(part): _command(part) for part in parts}
    lines = [f"{id}) exec {command} ;;\n" for id, command in cases.items()]
    return "".join([_HEAD.replace("@PROJECT@", project), *lines, "esac\n"])


def _command(part: Server | Hook) -> str:
    keys = part.keys
    if isinstance(part, Hook) and "args" not in keys:
        return f"{'bash' if keys.get('shell') else 'sh'} -c {quote(keys['command'])}"
    variables = keys["env"] if isinstance(keys.get("env"), Mapping) else {}
    settings = [f"{name}={_word(str(value))}" for name, value in variables.items() if _NAME.fullmatch(name)]
    return " ".join(["env", "--", *settings, *map(_word, words_of(keys))])


def _word(text: str) -> str:
    """Return one word for sh, in which only `${NAME}` and `${NAME:-default}` are expanded."""
    pieces, end = [], 0
    for match in VARIABLE.finditer(text):
        default = re.sub(r'([\\"$`])', r"\\\1", match[2] or "")
        literal = text[end : match.start()]
        pieces.append(literal and quote(literal))
        pieces.append(f'"${{{match[1]}:-"{default}"}}"')
        end = match.end()
    return "".join([*pieces, text[end:] and quote(text[end:])]) or "''"
