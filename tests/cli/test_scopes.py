import pytest

from skillpm import __version__
from tests.support.builders import Link, skill, write
from tests.support.needs import needs


def test_project_root_is_the_nearest_manifest_or_the_git_root(me, upstream):
    me.write({"a/b/keep": "", "sub/skillpm.toml": "", "sub/deep/keep": ""} | skill("x", "a/x"))
    write(me.root, {"skillpm.toml": "above the git root, so never read"})
    me.git("init", "-q")
    me("install ../x", cwd=me.project / "a/b")
    me("-C sub/deep install acme/skills -s pdf")
    assert me.manifest["skills"] == {"x": "./a/x"}
    assert me.installed("sub/.claude/skills") == ["pdf"]


def test_home_is_the_user_scope_and_never_a_project(me, upstream):
    write(me.home, {".git/HEAD": "", "work/keep": ""})
    assert "user scope" in me("install acme/skills -s pdf", cwd=me.home).err
    me("install acme/skills -s notes", cwd=me.home / "work")
    assert "pdf" in (me.config / "skillpm.toml").read_text()
    assert (me.home / "work/skillpm.toml").exists() and not (me.home / "skillpm.toml").exists()


def test_user_scope_uses_detected_agents_or_the_default(me, machine, upstream):
    me.spawn("install -g acme/skills -s pdf")
    assert 'agents = ["universal", "claude-code"]' in (me.config / "skillpm.toml").read_text()
    other = machine()
    (other.home / ".roo").mkdir()
    other("install --user acme/skills -s pdf")
    assert [path.parts[-3] for path in other.home.glob(".*/skills/pdf")] == [".roo"]


def test_claude_config_dir_and_a_linked_skills_folder(me, upstream):
    write(me.home, {"dotfiles/skills/keep": "", "claude/skills": Link("../dotfiles/skills")})
    me("install -g acme/skills -s pdf -a claude-code", env={"CLAUDE_CONFIG_DIR": str(me.home / "claude")})
    assert (me.home / "claude/skills").is_symlink()
    assert sorted(path.name for path in (me.home / "dotfiles/skills").iterdir()) == ["keep", "pdf"]


def test_later_agents_and_dirs_are_added_and_a_hint_says_so(me, upstream):
    (me.home / ".roo").mkdir()
    assert "skillpm install -a roo" in me("install acme/skills -s pdf").err
    assert me("install -a roo --dir bots/skills").err == ""
    assert me.manifest["agents"] == ["universal", "claude-code", "roo"] and me.manifest["dirs"] == ["bots/skills"]
    assert me.installed(".roo/skills") == me.installed("bots/skills") == ["pdf"]


def test_shadowing_follows_each_agents_order(me, upstream):
    write(me.home, skill("pdf", ".claude/skills/pdf") | skill("pdf", ".agents/skills/other-folder"))
    me("install acme/skills -s pdf -a claude-code gemini-cli codex windsurf --strict", 1)
    assert not me.installed()
    me("install acme/skills -s pdf -a claude-code gemini-cli codex windsurf")
    outcomes = [warning.split("; ")[1] for warning in me("sync --strict --json", 1).json["warnings"]]
    assert outcomes == [
        "Claude Code loads ~/.claude/skills/pdf",
        "Gemini CLI loads .agents/skills/pdf",
        "Codex lists both",
        "the vendor of Windsurf does not say which it loads",
    ]


def test_identical_copies_do_not_collide(me, upstream):
    me("install -g acme/skills -s pdf")
    me("install acme/skills -s pdf -a cursor claude-code --strict")
    assert me("sync --strict").err == ""


@pytest.mark.parametrize("other", ["pod_logs", pytest.param("Pod-Logs", marks=needs("names that differ only in case"))])
def test_look_alikes(me, other):
    me.write(skill("pod-logs", "src") | skill(other, f".claude/skills/{other}"))
    assert "look alike" in me("install ./src").err


def test_list_shows_managed_and_unmanaged_with_state(me, upstream):
    me("install acme/skills -s pdf notes -a claude-code")
    write(me.home, skill("pdf", ".claude/skills/pdf"))
    write(me.copy("notes"), {"x": ""})
    rows = [(one["name"], one["scope"], one["state"], one["shadowed_for"]) for one in me("list --json").json["skills"]]
    assert rows == [
        ("notes", "project", "edited", []),
        ("pdf", "project", "ok", ["claude-code"]),
        ("pdf", "user", "unmanaged", []),
    ]
    assert "claude-code (shadowed)" in me("list").out


def test_agents_and_cache(me, upstream):
    (me.home / ".cursor").mkdir()
    agents = me("agents --json").json["agents"]
    assert len(agents) == 81 and "cursor" in [one["id"] for one in agents if one["detected"]]
    me("install acme/skills -s pdf")
    assert me("cache dir").out == f"{me.cache}\n"
    assert me("cache clean --json").json["bytes"] > 0 == me("cache --json").json["bytes"]
    me("verify")


def test_version_and_completion(me):
    assert me("--version").out == f"skillpm {__version__}\n"
    env = {"_SKILLPM_COMPLETE": "complete_bash", "COMP_WORDS": "skillpm install -a claude", "COMP_CWORD": "3"}
    assert me.spawn("", env=env).out.split() == ["claude-code"]
