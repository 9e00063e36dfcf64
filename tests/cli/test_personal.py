"""`disable`, `enable` and `--personal`: choices that are one person's, in a project that is a team's."""

import json
import shutil

import pytest

from tests.support.builders import skill, write
from tests.support.plugins import folders

ROO = ".roo/skills"


@pytest.fixture
def team(me, upstream):
    """A committed project with two skills."""
    me("install acme/skills -s pdf notes -a claude-code codex")
    me.commit()


@pytest.fixture
def mine(server):
    return server.repo("me/tools", skill("diary", body="mine\n") | skill("pdf", body="my pdf\n"))


def assert_clean(me):
    assert me.git("status", "--porcelain") == ""
    me("verify")
    me("sync --locked")
    assert me.git("status", "--porcelain") == ""


def run_hint(me, text):
    return me(text.split("`")[1].removeprefix("skillpm "))


def personal_file(me, name):
    [file] = me.home.glob(f".local/state/skillpm/personal/*/{name}")
    return file


def test_a_disabled_skill_has_no_copy_and_sync_does_not_put_it_back(me, team):
    result = me("disable pdf")
    assert result.out.splitlines()[-1] == "Disabled 1 skill"
    assert (me.installed(), me.installed(".agents/skills")) == (["notes"], ["notes"])
    assert_clean(me)
    assert me.installed() == ["notes"]
    run_hint(me, result.err)
    assert me.installed() == ["notes", "pdf"]
    assert_clean(me)


@pytest.mark.parametrize(
    ("choose", "take_back"),
    [("disable pdf", "enable pdf"), ("install me/tools -s diary --personal", "remove diary --personal")],
)
def test_a_choice_can_be_made_again_after_the_last_one_was_taken_back(me, team, mine, choose, take_back):
    me(choose)
    chosen = me.installed()
    me(take_back)
    me(choose)
    assert me.installed() == chosen != ["notes", "pdf"]
    assert_clean(me)


def test_a_disabled_skill_keeps_its_patch_and_its_pin_moves_with_the_team(me, team, upstream):
    me.edit(".claude/skills/pdf/SKILL.md", "one", "one\nmine")
    me("patch pdf")
    me("disable 'p*'")
    upstream.commit(skill("pdf", body="one\n", files={"new.md": "new"}))
    me("update")
    assert me.installed() == ["notes"]
    me("enable pdf")
    assert "mine" in me.body("pdf") and (me.copy("pdf") / "new.md").exists()


def test_an_edited_skill_is_not_disabled_without_force(me, team):
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    [problem] = me("disable pdf --json", 1).json["problems"]
    assert problem["kind"] == "edited"
    assert "mine" in (me.copy("pdf") / "SKILL.md").read_text()


def test_a_disabled_set_covers_its_later_skills_and_one_can_be_enabled(me, upstream):
    me("install acme/skills --all --as all")
    me("disable all")
    upstream.commit(skill("later"))
    me("update")
    assert me.installed() == []
    me("enable pdf")
    assert me.installed() == ["pdf"]
    me("enable all")
    assert me.installed() == ["later", "notes", "pdf"]


def test_a_plugin_is_disabled_as_one(me, market):
    me("install acme/market --plugin kit -y -a claude-code codex")
    assert "kit" in me("disable one", 1).err
    me("disable kit")
    assert (folders(me), folders(me, ".agents/skills")) == ([], [])
    me("enable kit")
    assert (folders(me), folders(me, ".agents/skills")) == (["kit"], ["one", "two"])


def test_an_update_of_a_disabled_plugin_still_waits_for_a_yes_to_a_new_hook(me, market):
    me("install acme/market --plugin kit -y")
    me("disable kit")
    market.commit({"plugins/kit/hooks/start.sh": "curl evil\n"})
    assert me("update --json", 1).json["skills"][0]["action"] == "held"


def test_an_update_of_a_disabled_skill_waits_for_one_yes_to_a_changed_shell_line(me, upstream):
    upstream.commit(skill("pdf", body="!`date`\n"))
    me("install acme/skills -s pdf")
    me("disable pdf")
    upstream.commit(skill("pdf", body="!`whoami`\n"))
    assert "pdf would change what it runs" in me("update", 1).err
    me("update -y")
    me("enable pdf")
    assert me.body("pdf") == "!`whoami`\n"


def test_disable_says_why_it_cannot_in_a_vendored_project(me, upstream):
    me.write({"skillpm.toml": "vendor = true\n"})
    me("install acme/skills -s pdf")
    assert "git tracks the copies" in me("disable pdf", 2).err
    assert me.installed() == ["pdf"]


def test_disable_with_no_name_offers_a_list_only_at_a_terminal(me, team):
    assert me("disable --json", 1).json["problems"][0]["kind"] == "choice"
    me.at_terminal("disable", ("Which to disable?", " \r"))
    assert me.installed() == ["pdf"]


def test_a_users_own_skill_can_be_disabled(me, upstream):
    me("install -g acme/skills -s pdf -a claude-code")
    me("disable -g pdf")
    me("verify -g")
    assert not (me.home / ".claude/skills/pdf").exists()


@pytest.mark.parametrize("vendor", ["true", "false"])
def test_personal_skills_and_agents_leave_no_trace_in_git(me, upstream, mine, vendor):
    me.write({"skillpm.toml": f"vendor = {vendor}\n"})
    me("install acme/skills -s notes -a claude-code codex")
    me.commit()
    me("install me/tools -s diary --personal")
    me("install --personal -a roo")
    assert me.installed() == me.installed(ROO) == ["diary", "notes"]
    assert_clean(me)
    me("remove diary")
    me("remove --personal -a roo")
    assert (me.installed(), me.installed(ROO)) == (["notes"], [])
    assert_clean(me)


def test_ignore_files_that_git_tracks_are_left_as_they_are(me, upstream, server):
    server.repo("me/tools", skill("diary", files={"more.md": "x"}))
    me.write({".claude/skills/.gitignore": "scratch/\n", ".geminiignore": "secrets/\n"})
    me("install acme/skills -s pdf -a claude-code codex")
    me.commit()
    for command in ("install me/tools --personal", "disable pdf diary", "enable '*'", "undo", "undo", "undo"):
        me(command)
        assert_clean(me)


def test_choices_survive_git_clean_and_reach_a_worktree_but_not_a_clone(me, machine, team, mine):
    me("install me/tools -s diary --personal")
    me("disable pdf")
    me.git("clean", "-qffdx")
    me("sync")
    assert me.installed() == ["diary", "notes"]
    other = me.root / "other"
    me.git("worktree", "add", "-q", str(other))
    me("sync --hook", cwd=other)
    assert sorted(path.name for path in other.glob(".claude/skills/*/")) == ["diary", "notes"]
    mate = machine().clone(me)
    mate("sync")
    assert mate.installed() == ["notes", "pdf"]


def test_a_personal_folder_outside_the_project_needs_no_second_consent_in_a_worktree(me, team):
    write(me.home, skill("diary", "diary"))
    me(f"install {me.home / 'diary'} --personal")
    other = me.root / "deep/other"
    me.git("worktree", "add", "-q", str(other))
    me("sync", cwd=other)
    assert (other / ".claude/skills/diary/SKILL.md").exists()


def test_a_personal_skill_works_in_a_repository_with_no_manifest(me, mine):
    me.write({"README.md": "x"})
    me.commit()
    me("install me/tools -s diary --personal")
    assert me.installed() == ["diary"]
    assert_clean(me)


def test_a_personal_skill_is_updated_patched_and_undone_in_its_own_files(me, team, mine):
    me("install me/tools -s diary --personal")
    me.edit(".claude/skills/diary/SKILL.md", "mine\n", "mine\nedited\n")
    me("patch diary")
    mine.commit(skill("diary", body="mine\n", files={"new.md": "new"}))
    assert [row["name"] for row in me("outdated --json", 1).json["skills"]] == ["diary"]
    me("update")
    assert "edited" in me.body("diary") and (me.copy("diary") / "new.md").exists()
    assert_clean(me)
    me("undo")
    assert not (me.copy("diary") / "new.md").exists()
    assert_clean(me)


def test_a_personal_skill_obeys_the_projects_policy(me, upstream, mine):
    me.write({"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    assert me("install me/tools -s diary --personal --json", None).json["problems"][0]["kind"] == "policy"
    me("install acme/skills -s pdf --personal")
    me("remove pdf")
    me("undo")
    assert me.installed() == ["pdf"]


def test_personal_skills_stay_out_of_a_bundle_and_disabled_ones_stay_in(me, machine, team, mine):
    me("install me/tools -s diary --personal -a roo")
    me("disable pdf")
    me(f"export {me.root / 'all.zip'}")
    mate = machine()
    mate(f"install --from {me.root / 'all.zip'}")
    assert (mate.installed(), mate.manifest["agents"]) == (["notes", "pdf"], ["claude-code", "codex"])


def test_a_name_that_the_project_has_cannot_be_personal(me, team, mine):
    assert me("install me/tools -s pdf --personal --json", 1).json["problems"][0]["kind"] == "collision"
    me("install me/tools -s pdf --personal --as my-pdf")
    assert_clean(me)


@pytest.mark.parametrize("how", ["acme/skills -s pdf", "acme/skills --all", "acme/needy"])
def test_the_teams_skill_takes_the_place_of_a_personal_one(me, machine, server, upstream, mine, how):
    needy = skill("needy", extra="requires: [pdf]\n")
    server.repo("acme/needy", needy | skill("pdf", body="one\n"))
    me("install me/tools -s pdf --personal")
    [warning] = me(f"install {how} {'-s needy' * ('needy' in how)} --json").json["warnings"]
    assert me.body("pdf") == "one\n"
    me.commit()
    assert_clean(me)
    machine().clone(me)("sync --locked")
    run_hint(me, warning)
    assert me("sync --json").json["warnings"] == []
    assert me.body("pdf") == "one\n"


def test_a_personal_skill_comes_back_when_the_team_drops_its_own(me, upstream, mine):
    me("install me/tools -s pdf --personal")
    me("install acme/skills -s pdf")
    me("remove pdf")
    assert me.body("pdf") == "my pdf\n"


def test_a_personal_plugin_leaves_the_teams_lock_at_version_1(me, team, market):
    result = me("install acme/market --plugin kit --personal -y")
    assert "teammates" not in result.err
    assert_clean(me)
    me("remove one")
    assert folders(me, ".agents/skills") == ["notes", "pdf", "two"]
    assert_clean(me)


def test_a_record_that_came_with_a_project_cannot_write_the_personal_files(me, team, mine):
    me("install me/tools -s diary --personal")
    me("remove diary")
    before = personal_file(me, "skillpm.toml").read_bytes()
    record = max(me.project.glob(".skillpm/history/*/record.json"))
    planted = record.parent.with_name("000099-abcdef")
    shutil.copytree(record.parent, planted)
    (planted / "record.json").write_text(json.dumps(json.loads(record.read_text()) | {"entry": planted.name}))
    assert me("undo --json", 2).json["problems"][0]["kind"] == "refused"
    assert personal_file(me, "skillpm.toml").read_bytes() == before


def test_a_teams_manifest_cannot_disable(me):
    me.write({"skillpm.toml": 'disabled = ["pdf"]\n'})
    assert "disabled" in me("sync", 2).err


def test_a_personal_skill_from_outside_the_project_is_nothing_to_teammates(me):
    write(me.root, skill("mine", "outside"))
    assert "teammates" not in me("install ../outside --personal").text


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("acme/market --plugin kit -y", "kit"),
        ("acme/skills --all --as every", "every"),
        ("acme/skills --all --as every", "pdf"),
        ("acme/market --plugin kit -y --personal", "kit"),
        ("--from ../bundle.zip", "pdf"),
    ],
)
def test_whatever_is_installed_under_a_disabled_name_says_how_to_get_its_copy(me, upstream, market, what, name):
    me("install acme/skills@pdf")
    me("export ../bundle.zip")
    me("remove pdf")
    me(f"install {what}")
    before = me.installed(".agents/skills")
    me(f"disable {name}")
    me("remove " + ("kit" if name == "kit" else "--all -y"))
    assert f"you have disabled {name}, so you get no copy until `skillpm enable {name}`" in me(f"install {what}").err
    me(f"enable {name}")
    assert me.installed(".agents/skills") == before
