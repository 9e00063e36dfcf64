"""Each agent's start hook: where it is declared, and how it answers the agent."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

LAUNCHER = ".agents/skillpm/start.sh"
_TIMEOUT = 300
"""Seconds, for a first restore on a slow link. A dead network is given up on long before."""

Json = dict[str, Any]


class Launch(NamedTuple):
    """Two commands that run the launcher for one agent."""

    in_project: str
    """For sh, in the project's folder."""
    anywhere: str
    """For any shell, Windows's included, in any folder of the repository. Git runs it with its own sh."""


class News(NamedTuple):
    """What a sync at an agent's start has to say."""

    has_changed: bool
    for_model: str
    """The new skills, for an agent that lists them only at its next start."""
    for_user: str


class StartHook(NamedTuple):
    file: str
    event: str
    declare: Callable[[Launch], Json]
    answer: Callable[[News], Json]
    approval: str
    """What a teammate must agree to before it runs."""
    preamble: str = "{}"


def _declare_for_claude(launch: Launch) -> Json:
    command = f'cd "${{CLAUDE_PROJECT_DIR:-.}}" && {launch.in_project}'
    return {"matcher": "startup|resume", "hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT}]}


def _declare_for_codex(launch: Launch) -> Json:
    hook = {"type": "command", "command": launch.anywhere, "timeout": _TIMEOUT}
    return {"matcher": "startup|resume", "hooks": [hook]}


def _declare_for_copilot(launch: Launch) -> Json:
    return {"type": "command", "bash": launch.anywhere, "powershell": launch.anywhere, "timeoutSec": _TIMEOUT}


def _declare_for_gemini(launch: Launch) -> Json:
    return {"hooks": [{"name": "skillpm", "type": "command", "command": launch.anywhere, "timeout": _TIMEOUT * 1000}]}


def _declare_for_cursor(launch: Launch) -> Json:
    return {"command": launch.anywhere, "timeout": _TIMEOUT}


def _answer_claude(news: News) -> Json:
    reload = {"hookEventName": "SessionStart", "reloadSkills": True}
    return {"hookSpecificOutput": news.has_changed and reload, "systemMessage": news.for_user}


def _answer_with_context(news: News) -> Json:
    context = {"hookEventName": "SessionStart", "additionalContext": news.for_model}
    return {"hookSpecificOutput": news.for_model and context, "systemMessage": news.for_user}


def _answer_codex(news: News) -> Json:
    """Tell the model too what is meant for the user, since `codex exec` shows no message."""
    return _answer_with_context(news._replace(for_model=_both(news)))


def _both(news: News) -> str:
    notes = [news.for_model, news.for_user and f"Tell the user: {news.for_user}"]
    return "\n".join(filter(None, notes))


def _answer_through_model(key: str) -> Callable[[News], Json]:
    """Answer an agent that shows the user nothing of a hook's output."""
    return lambda news: {key: _both(news)}


_VERSION_1 = '{"version": 1}'
_TRUST = "trust the folder"

START_HOOKS: Mapping[str, StartHook] = {
    "claude-code": StartHook(".claude/settings.json", "SessionStart", _declare_for_claude, _answer_claude, _TRUST),
    "codex": StartHook(
        ".codex/hooks.json",
        "SessionStart",
        _declare_for_codex,
        _answer_codex,
        f"{_TRUST} and approve the hook with /hooks",
    ),
    "github-copilot": StartHook(
        ".github/hooks/skillpm.json",
        "sessionStart",
        _declare_for_copilot,
        _answer_through_model("additionalContext"),
        _TRUST,
        _VERSION_1,
    ),
    "gemini-cli": StartHook(".gemini/settings.json", "SessionStart", _declare_for_gemini, _answer_with_context, _TRUST),
    "cursor": StartHook(
        ".cursor/hooks.json",
        "sessionStart",
        _declare_for_cursor,
        _answer_through_model("additional_context"),
        _TRUST,
        _VERSION_1,
    ),
}
