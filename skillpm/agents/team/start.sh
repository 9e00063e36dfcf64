#!/bin/sh
# Installs the skills that skillpm.lock pins. The agents' start hooks run this, each with its own id.
# `skillpm init --team` writes it. It never stops an agent from starting.
from='@ADDRESS@'
agent=$1
cd "$(dirname "$0")/../.." || exit 0
exec </dev/null
PATH=$PATH:$HOME/.local/bin

# Copilot also runs Claude Code's hooks.
if [ "$agent" = claude-code ] && [ -n "$COPILOT_CLI" ]; then
    [ -f .github/hooks/skillpm.json ] && exit 0
    agent=github-copilot
fi

# Syncs with this command and ends, unless it is too old or is another program of that name.
# What the user is told to run starts with the same command, since skillpm may not be on their PATH.
try() {
    case $("$@" --version 2>/dev/null) in
    "skillpm 0."[012].*) ;;
    "skillpm "[0-9]*) "$@" sync --start "$agent" | sed "s|; run \`skillpm |; run \`$* |"; exit 0 ;;
    esac
}

tell() {
    case $agent in
    github-copilot) printf '{"additionalContext": "Tell the user: %s"}\n' "$1" ;;
    cursor) printf '{"additional_context": "Tell the user: %s"}\n' "$1" ;;
    *) printf '{"systemMessage": "%s"}\n' "$1" ;;
    esac
    exit 0
}

has() { command -v "$1" >/dev/null; }

# Asks skillpm's repository, and waits for eight seconds at most.
is_reachable() {
    url=${from#git+}
    git ls-remote "${url%@*}" HEAD >/dev/null 2>&1 &
    asking=$!
    (sleep 8; kill $asking) >/dev/null 2>&1 &
    timer=$!
    wait $asking 2>/dev/null
    answer=$?
    kill $timer 2>/dev/null
    return $answer
}

try skillpm
missing="this project's skills were not synced"
[ -n "$from" ] || tell "$missing: install skillpm 0.3 or later, and run skillpm sync"
has uvx || has pipx || tell "$missing: install uv or pipx, or run pip install $from && skillpm sync"
export GIT_TERMINAL_PROMPT=0
# The package index can be silent while the repository answers.
export UV_HTTP_TIMEOUT=8 UV_HTTP_CONNECT_TIMEOUT=8 UV_HTTP_RETRIES=0 PIP_TIMEOUT=8 PIP_RETRIES=0
has uvx && run="uvx --from" || run="pipx run --spec"
try uvx --offline --from "$from" skillpm
is_reachable && try $run "$from" skillpm
tell "skillpm could not be fetched, so this project's skills were not synced; run $run $from skillpm sync"
