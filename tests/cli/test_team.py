"""`init --team` and `init --github`: the files that a team commits."""

import json

import pytest

COMMIT = "a" * 40
ADDRESS = f"git+https://git.example/acme/skillpm@{COMMIT}"
EVERY_AGENT = "-a claude-code -a codex -a github-copilot -a gemini-cli -a cursor"
LAUNCHER = ".agents/skillpm/start.sh"
THEIRS = (
    '\ufeff{\r\n\t// ours\r\n\t"model": "opus",\r\n'
    '\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}], "Stop": []},\r\n}'
)


@pytest.fixture
def team(me, upstream):
    me("install acme/skills -s pdf")
    me.commit()
    return me


def new_files(me):
    return me.git("ls-files", "--others", "--exclude-standard").split()


def test_it_writes_a_launcher_and_each_agents_hook(team):
    result = team(f"init --team {EVERY_AGENT} --from {ADDRESS}")
    assert result.out == (
        " + .agents/skillpm/.gitattributes\n"
        " + .agents/skillpm/start.sh\n"
        " + .claude/settings.json\n"
        " + .codex/hooks.json\n"
        " + .cursor/hooks.json\n"
        " + .gemini/settings.json\n"
        " + .github/hooks/skillpm.json\n"
        "7 files changed\n"
    )
    assert "in Codex, each teammate must once trust the folder and approve the hook with /hooks" in result.err
    assert team.manifest["team"] == {"start-hooks": True, "skillpm": ADDRESS}
    assert json.loads((team.project / ".cursor/hooks.json").read_text())["version"] == 1
    assert str(team.root) not in "".join(str(data) for data in team.snapshot().values())


def test_its_hint_stages_all_that_it_wrote_even_where_git_ignores_that(team):
    team.write({".gitignore": ".claude/\n.agents/\n"})
    team.commit()
    command = team("init --team").err.split("`")[1]
    assert command.startswith("git add -f ")
    team.git(*command.split()[1:])
    staged = team.git("diff", "--cached", "--name-only").split()
    assert staged == [".agents/skillpm/.gitattributes", LAUNCHER, ".claude/settings.json", "skillpm.toml"]


@pytest.mark.parametrize("ignored", ["", ".claude/\n"])
def test_its_hint_stages_what_it_took_out(team, ignored):
    team("init --team")
    team.commit()
    team.write({".git/info/exclude": ignored})
    team.git(*team("init --no-team").err.split("`")[1].split()[1:])
    assert team.git("diff", "--name-only") == ""


def test_a_change_to_the_manifest_alone_is_one_to_commit(team):
    team("init --team")
    assert "commit these changes" not in team("init --team").err
    assert "commit these changes" in team("init --team -a opencode").err


def test_it_can_be_previewed_repeated_undone_and_taken_out(team):
    team.write({".claude/settings.json": THEIRS.encode(), ".gemini/settings.json": "{}"})
    team("install -a gemini-cli")
    before = team.snapshot()
    assert " ~ .claude/settings.json" in team("init --team --dry-run").out
    assert team.snapshot() == before

    team("init --team")
    after = team.snapshot()
    assert b"// ours" in (team.project / ".claude/settings.json").read_bytes()
    assert team("init --team").out == "no hook or workflow needed to change\n"
    assert team.snapshot() == after

    assert "restored  .claude/settings.json" in team("undo").out
    assert team.snapshot() == before
    team("init --team")
    team("init --no-team")
    assert team.snapshot() == before
    team("undo")
    assert team.snapshot() == after


def test_a_teammate_can_take_it_out_or_move_it_to_another_commit(team, machine):
    before = team.git("rev-parse", "HEAD").strip()
    team(f"init --team --github --from {ADDRESS}")
    team.commit()
    mate = machine().clone(team)
    mate(f"init --team --from https://git.example/acme/skillpm@{'b' * 40}")
    assert COMMIT not in "".join(str(data) for data in mate.snapshot().values())
    mate("init --no-team --no-github")
    assert mate.git("diff", before) == ""


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', '{"hooks": {"SessionStart": {}}}', "[]", b"\xff\xfe{"])
def test_a_settings_file_that_is_not_valid_is_named_and_left(team, text):
    team.write({".claude/settings.json": text})
    before = (team.project / ".claude/settings.json").read_bytes()
    result = team("init --team -a codex", 1)
    assert "error: .claude/settings.json was left as it is: " in result.err
    assert (team.project / ".claude/settings.json").read_bytes() == before
    assert (team.project / ".codex/hooks.json").exists()


def test_a_link_out_of_the_project_is_not_written_through(team):
    outside = team.home / "settings.json"
    outside.write_text("{}")
    (team.project / ".claude/settings.json").symlink_to(outside)
    assert "where a project may not write" in team("init --team", 2).err
    assert outside.read_text() == "{}"


def test_a_file_that_was_adapted_is_left_by_other_commands_and_replaced_only_by_force(team):
    team(f"init --team --github --from {ADDRESS}")
    workflow = ".github/workflows/skills-update.yml"
    team.edit(workflow, "17 6 * * 1", "0 0 1 * *")
    for line in ("sync", "verify", "install acme/skills -s notes"):
        assert workflow not in team(line).text
    assert f"{workflow} is not as skillpm writes it" in team("init --github", 1).err
    team("init --github --force")
    assert "17 6 * * 1" in (team.project / workflow).read_text()
    [backup] = team.state.glob("displaced/*/skills-update.yml")
    assert "0 0 1 * *" in backup.read_text()


def test_copilots_own_setup_steps_are_kept_and_the_step_to_add_is_given(team):
    workflow = ".github/workflows/copilot-setup-steps.yml"
    team.write({workflow: "name: Ours\n"})
    step = f"`- run: pipx run --spec {ADDRESS} skillpm sync --locked`"
    assert step in team(f"init --github --from {ADDRESS}", 1).err
    assert step not in team("init --no-github", 1).err
    assert (team.project / workflow).read_text() == "name: Ours\n"
    team.write({workflow: step})
    assert step not in team(f"init --github --from {ADDRESS}", 1).err


def test_each_flag_looks_only_at_its_own_files(team):
    team(f"init --team --github --from {ADDRESS}")
    team.write({".github/workflows/skills-check.yml": "name: Ours\n"})
    team("init --team")
    team("init --team --force")
    assert (team.project / ".github/workflows/skills-check.yml").read_text() == "name: Ours\n"


def test_force_takes_out_an_edited_file_that_was_left(team):
    team("init --team")
    team.write({LAUNCHER: "date\n"})
    assert "--force removes it" in team("init --no-team", 1).err
    team("init --no-team --force")
    assert new_files(team) == []


def test_an_agent_that_is_added_later_gets_its_hook(team):
    team("init --team")
    team.commit()
    assert "commit" in team("install -a gemini-cli").err
    assert new_files(team) == [".gemini/settings.json"]


def test_on_a_terminal_it_asks_for_the_agents(team):
    team.at_terminal("init --team", ("Which agents", "gemini"), ("gemini", " \r"))
    assert team.manifest["agents"] == ["universal", "claude-code", "gemini-cli"]


def test_a_branch_is_pinned_to_its_commit(team, server):
    own = server.repo("acme/skillpm", {"README.md": "skillpm"})
    team("init --github --from https://github.com/acme/skillpm")
    address = f"git+https://github.com/acme/skillpm@{own.git('rev-parse', 'HEAD').strip()}"
    for workflow in (team.project / ".github/workflows").iterdir():
        assert f"pipx install {address}\n" in workflow.read_text()


@pytest.mark.parametrize(
    "address",
    ["http://git.example/x", "skillpm", "https://a/$(id)", "../x"],
)
def test_an_address_that_cannot_be_shared_is_refused(team, address):
    result = team(f"init --team --from '{address}@{COMMIT}'", 2)
    assert "can be committed" in result.err
    assert new_files(team) == []


@pytest.mark.parametrize("login", ["me:hunter2", "hunter2"])
def test_a_login_in_the_address_is_never_written(team, login):
    result = team(f"init --team --from https://{login}@git.example/acme/skillpm@{COMMIT}")
    assert team.manifest["team"]["skillpm"] == ADDRESS
    assert "hunter2" not in result.text + str(team.snapshot())


@pytest.mark.parametrize(
    ("url", "is_used"), [("https://git.example/acme/skillpm", True), ("file:///x", False), ("https://t@h/x", False)]
)
def test_the_address_is_where_this_copy_came_from(team, monkeypatch, tmp_path, url, is_used):
    record = tmp_path / "site/skillpm-0.3.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: skillpm\n")
    (record / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT}}))
    monkeypatch.syspath_prepend(record.parent)
    result = team("init --team")
    assert team.manifest["team"].get("skillpm") == (ADDRESS if is_used else None)
    assert ("only told to install it" in result.err) is not is_used
    team("init --github", 0 if is_used else 2)


def test_it_needs_a_repository(me):
    assert "run `git init` first" in me("init --team", 2).err


def test_the_first_install_in_a_repository_mentions_it_once(me, upstream):
    me.git("init", "-q")
    assert "`skillpm init --team`" in me("install acme/skills -s pdf").err
    assert "--team" not in me("install acme/skills -s notes").err
