"""`doctor` on a project's automatic sync, and `sync --locked` on what an agent will not load."""

import re
import shlex

import pytest

from tests.support import untidy
from tests.support.builders import write
from tests.support.plugins import catalogue, full_plugin

LAUNCHER = ".agents/skillpm/start.sh"
SETTINGS = ".claude/settings.json"


@pytest.fixture
def project(me, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    return me


@pytest.fixture
def team(project):
    project("init --team")
    project.commit()
    return project


def mended(me):
    """Returns doctor's findings, having run their fixes and seen that none is left."""
    findings = me("doctor --json", 1).json["findings"]
    for finding in findings:
        assert finding["rule"] == "auto-sync"
        [(program, line)] = re.findall(r"`(git|skillpm) ([^`]*)`", finding["mend"])
        me.git(*shlex.split(line)) if program == "git" else me(line)
    me.git("commit", "-q", "--allow-empty", "-m", "Mend")
    me("doctor")
    return [finding["message"] for finding in findings]


def test_a_sound_or_adapted_set_up_is_no_finding(team):
    assert team("doctor").text == "no findings in 1 skill, for universal, claude-code\n"
    team.edit(SETTINGS, "300", "600")
    team("doctor")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({LAUNCHER: None}, f"{LAUNCHER}, which the start hooks need, is missing"),
        ({SETTINGS: None}, f"{SETTINGS} has no start hook"),
        ({SETTINGS: '{"model": "opus"}'}, f"{SETTINGS} has no start hook"),
        ({LAUNCHER: b"#!/bin/sh\r\n"}, f"{LAUNCHER} has Windows's line endings, which sh cannot run"),
    ],
)
def test_a_broken_start_hook_is_found(team, files, message):
    team.write(files)
    assert mended(team) == [message]


def test_a_launcher_whose_line_endings_alone_changed_is_mended(team):
    team.write({LAUNCHER: (team.project / LAUNCHER).read_bytes().replace(b"\n", b"\r\n")})
    assert len(mended(team)) == 1


def test_a_settings_file_that_is_not_valid_is_found(team):
    team.write({SETTINGS: '{"hooks": '})
    assert f"a start hook cannot be read, since {SETTINGS} is not valid: " in team("doctor", 1).out


def test_hooks_that_teammates_would_not_get_are_found(project):
    project.write({SETTINGS: "{}", ".gitignore": ".codex/\n"})
    project.commit()
    project("init --team -a codex")
    ignored, uncommitted = mended(project)
    assert ignored == "git ignores the start hooks in .codex/hooks.json, so teammates lack them"
    assert uncommitted.startswith("no commit has ") and LAUNCHER in uncommitted and SETTINGS in uncommitted


def test_gits_hooks_that_lost_their_block_or_their_python_are_found(project):
    project("hooks install")
    project.write({".git/hooks/post-merge": "#!/bin/sh\n"})
    assert mended(project) == [
        "git does not sync this project, since skillpm's lines are gone from .git/hooks/post-merge"
    ]
    project.git("config", "skillpm.python", "/gone/python")
    assert mended(project) == [
        "git does not sync this project, since the Python that its hooks run is gone: /gone/python"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"skillpm.toml": 'vendor = true\n[skills]\npdf = "acme/skills"\n'},
        {".pre-commit-config.yaml": "skillpm-sync"},
    ],
)
def test_a_project_that_nothing_syncs_gets_a_note_and_passes(project, files):
    assert "`skillpm init --team`" in project("doctor").out
    project.write(files)
    project("sync" if files else "hooks install")
    assert project("doctor --json").json["notes"] == []


def test_a_locked_sync_warns_of_what_an_agent_here_will_not_load(project, machine, server):
    server.repo("acme/plugins", catalogue("kit") | full_plugin("kit", "tidy"))
    project("install acme/plugins --plugin kit -y")
    project.commit()
    assert "warning" not in machine().clone(project)("sync --locked").err

    runner = machine().clone(project)
    write(runner.home, {".claude.json": "{}", ".claude/settings.json": "{}", ".gemini/settings.json": "{}"})
    warnings = runner("sync --locked").err
    assert "Claude Code does not load .claude/skills/kit: Claude Code has not been told to trust" in warnings
    assert "Gemini CLI does not load .agents/skills/" in warnings
    assert "warning" not in runner("sync --locked").err

    untidy.trust(runner)
    runner.git("clean", "-qffdx")
    assert "Claude Code" not in runner("sync --locked", env={"GEMINI_CLI_TRUST_WORKSPACE": "true"}).err
