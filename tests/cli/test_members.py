"""A monorepo: a root, and members with manifests and locks of their own."""

import json
import tomllib

import pytest

from tests.support.builders import skill
from tests.support.needs import needs

HIDDEN = "\U000e0041"


@pytest.fixture
def web(me):
    return me.project / "packages/web"


@pytest.fixture
def api(me):
    return me.project / "packages/api"


@pytest.fixture
def monorepo(me, upstream, web, api):
    """The root has notes, and each of two members has pdf."""
    me.write({"skillpm.toml": 'agents = ["claude-code"]\nmembers = ["packages/*"]\n', "packages/docs/README.md": "x"})
    me("install acme/skills -s notes")
    for member in (web, api):
        member.mkdir()
        me("init", cwd=member)
        me("install acme/skills -s pdf", cwd=member)
    me.commit()


def toml(file):
    return tomllib.loads(file.read_text())


def copies(root):
    return sorted(path.parent.relative_to(root).as_posix() for path in root.glob("**/.*/skills/*/SKILL.md"))


def body(member):
    return (member / ".claude/skills/pdf/SKILL.md").read_text().split("---\n")[2]


def run_hint(me, hint, code=0):
    return me(hint.split("`")[1].removeprefix("skillpm "), code)


def test_init_starts_a_manifest_here_and_adds_it_to_the_roots_members(me, upstream, web):
    me("install acme/skills -s notes")
    web.mkdir(parents=True)
    me("init --dry-run", cwd=web)
    assert not (web / "skillpm.toml").exists()
    me("init -C packages/web")
    assert me.manifest["members"] == ["packages/web"]
    assert "was there already" in me("init", cwd=web).out
    me("undo")
    assert "members" not in me.manifest and not (web / "skillpm.toml").exists()


def test_init_alone_starts_a_project(me):
    me("init -a codex")
    assert me.manifest == {"agents": ["codex"], "skills": {}}
    me("verify")


def test_init_leaves_a_root_whose_pattern_covers_the_folder(me, monorepo):
    assert me.manifest["members"] == ["packages/*"]


def test_a_member_follows_the_roots_agents_until_it_names_its_own(me, monorepo, web, api):
    assert "agents" not in toml(web / "skillpm.toml")
    me("install -a roo", cwd=api)
    me.edit("skillpm.toml", '"claude-code"', '"codex"')
    me("sync")
    assert copies(web) == [".agents/skills/pdf"]
    assert copies(api) == [".claude/skills/pdf", ".roo/skills/pdf"]


def test_a_member_takes_the_roots_vendor_unless_it_sets_its_own(me, monorepo):
    me.edit("skillpm.toml", "members", "vendor = true\nmembers")
    me.edit("packages/api/skillpm.toml", "[skills]", "vendor = false\n[skills]")
    me("sync")
    untracked = me.git("status", "--porcelain", "-uall")
    assert "packages/web/.claude/skills/pdf/SKILL.md" in untracked and "api/.claude" not in untracked


def test_sync_restores_every_member_and_asks_each_source_once(me, machine, server, monorepo):
    alone = machine().clone(me)
    server.reset()
    alone("sync", cwd=alone.project / "packages/web")
    for_one = len(server.seen)
    mate = machine().clone(me)
    mate("sync --locked")
    assert copies(mate.project) == copies(me.project) and len(copies(mate.project)) == 3
    server.reset()
    assert mate("sync").out.splitlines()[-1] == "2 members with nothing to report"
    assert not server.seen
    mate("update")
    assert len(server.seen) <= for_one


def test_update_moves_each_members_own_lock_and_one_undo_takes_it_all_back(me, monorepo, upstream, web, api):
    upstream.commit(skill("pdf", body="two\n"))
    rows = me("outdated --json", 1).json["skills"]
    assert [(row["member"], row["name"]) for row in rows] == [("packages/api", "pdf"), ("packages/web", "pdf")]
    me("update pdf")
    assert (body(web), body(api)) == ("two\n", "two\n")
    assert list(me.pins) == ["notes"]
    me("undo")
    assert (body(web), body(api)) == ("one\n", "one\n")
    assert me.git("status", "--porcelain") == ""


def test_undo_at_the_root_changes_nothing_if_one_member_would_lose_an_edit(me, monorepo, upstream, web, api):
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    me.edit("packages/web/.claude/skills/pdf/SKILL.md", "two", "mine")
    assert me("undo --json", 1).json["problems"][0]["kind"] == "edited"
    assert body(api) == "two\n"


def test_a_name_that_no_project_has_is_an_error(me, monorepo):
    assert me("update nope --json", 2).json["problems"][0]["kind"] == "not-found"


def test_one_broken_member_does_not_stop_the_others(me, machine, monorepo):
    mate = machine().clone(me)
    mate.write({"packages/api/skillpm.toml": "[skills"})
    [problem] = mate("sync --json", 2).json["problems"]
    assert problem["member"] == "packages/api"
    assert body(mate.project / "packages/web") == "one\n"


def test_a_hint_about_a_member_runs_from_the_root(me, monorepo, web):
    me.edit("packages/web/.claude/skills/pdf/SKILL.md", "one", "mine")
    result = me("verify", 1)
    assert "packages/web:" in result.out
    run_hint(me, result.err)
    assert body(web) == "one\n"
    assert me("verify --json").json["skills"] == 3


@pytest.mark.parametrize("listed", ['members = ["packages/*"]', ""])
def test_the_roots_policy_binds_a_manifest_below_it(me, upstream, web, listed):
    me.write({"skillpm.toml": f'{listed}\n[policy]\nsources = ["local"]\n', "packages/web/skillpm.toml": ""})
    assert me("install acme/skills -s pdf --json", None, cwd=web).json["problems"][0]["kind"] == "policy"


def test_a_source_that_one_member_may_use_is_still_refused_to_another(me, monorepo, upstream, web, api):
    upstream.commit(skill("pdf", body="two\n"))
    me.edit("packages/web/skillpm.toml", "[skills]", '[policy]\nsources = ["local"]\n[skills]')
    problems = me("update --json", None).json["problems"]
    assert {(problem["member"], problem["kind"]) for problem in problems} == {("packages/web", "policy")}
    assert (body(web), body(api)) == ("one\n", "two\n")


def test_audit_and_doctor_look_into_each_member(me, monorepo):
    me.write({"packages/web/.claude/skills/odd/SKILL.md": f"---\nname: odd\n---\n{HIDDEN}"})
    [finding] = me("audit --json", 1).json["findings"]
    assert (finding["member"], finding["rule"]) == ("packages/web", "hidden-text")
    [result] = json.loads(me("audit --format sarif", 1).out)["runs"][0]["results"]
    assert "packages/web/.claude/skills/odd" in json.dumps(result)
    assert "in 4 skills" in me("audit", 1).out
    me.write({"packages/web/.claude/skills/pdf": None})
    assert {finding["member"] for finding in me("doctor --json", 1).json["findings"]} == {"packages/web"}


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_a_tracked_manifest_that_is_no_member_is_named(me, monorepo, command):
    me.write({"tools/x/skillpm.toml": "", "fixtures/y/skillpm.toml": "", "scratch/skillpm.toml": ""})
    me.git("add", "tools", "fixtures")
    me.edit("skillpm.toml", '"packages/*"', '"packages/*", "!fixtures/*"')
    [problem] = me(f"{command} --json", 1).json["problems"]
    assert "tools/x/skillpm.toml" in problem["message"]
    run_hint(me, problem["hint"])
    me(command)


def test_a_project_with_no_members_is_only_warned_of_a_manifest_below_it(me, upstream):
    me("install acme/skills -s pdf")
    me.write({"tools/x/skillpm.toml": ""})
    me.commit()
    [warning] = me("verify --json").json["warnings"]
    assert "tools/x/skillpm.toml was not checked" in warning


def test_the_hooks_sync_every_member(me, machine, monorepo, upstream):
    mate = machine().clone(me)
    mate("sync")
    mate("hooks install")
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    me.commit()
    mate.git("pull", "-q")
    assert body(mate.project / "packages/api") == "two\n"


@needs("links")
def test_a_folder_behind_a_link_is_no_member(me, monorepo):
    outside = me.root / "outside"
    outside.mkdir()
    (outside / "skillpm.toml").write_text('[skills]\npdf = "acme/skills"\n')
    (me.project / "packages/link").symlink_to(outside)
    assert "reached through a link" in me("sync", 1).err
    assert [path.name for path in outside.iterdir()] == ["skillpm.toml"]


@pytest.mark.parametrize("pattern", ["../other", "/etc", ".", "packages/**", "C:\\\\x", ""])
def test_a_pattern_must_be_for_folders_below(me, pattern):
    me.write({"skillpm.toml": f'members = ["{pattern}"]\n'})
    assert me("sync --json", 2).json["problems"][0]["kind"] == "invalid"


@pytest.mark.parametrize("pattern", ["./packages/web/", "packages\\\\web", "packages/w?b"])
def test_a_pattern_may_be_written_as_people_write_paths(me, upstream, web, pattern):
    manifests = {
        "skillpm.toml": f'members = ["{pattern}"]\n',
        "packages/web/skillpm.toml": 'skills.pdf = "acme/skills"',
    }
    me.write(manifests)
    me("sync")
    assert body(web) == "one\n"


def test_a_listed_folder_with_no_manifest_is_reported(me):
    me.write({"skillpm.toml": 'members = ["gone"]\n'})
    assert "the member gone has no skillpm.toml" in me("sync", 1).err


def test_a_repository_inside_the_root_is_still_bound_by_its_policy(me, upstream, web):
    me.write({"skillpm.toml": '[policy]\nsources = ["local"]\n', "packages/web/skillpm.toml": ""})
    me.commit()
    me.git("init", "-q", web)
    assert "does not allow acme/skills" in me("install acme/skills -s pdf", 1, cwd=web).err
