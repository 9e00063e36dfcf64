"""docs/team.md. Its merges are in test_reviews.py."""

import pytest
import yaml

from tests.stories.examples import example
from tests.support.builders import read, skill
from tests.support.guide import DOCS, blocks_in, follow

PAGE = "team.md"


def pdf(paper, how):
    return example("pdf", body=f"Use {paper}.\n\nFill in forms by {how}.\n")


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", pdf("A4", "hand"))


def test_a_skill_is_shared_updated_and_patched(me, machine, repo):
    me.git("init", "-q")
    follow(me, PAGE, "Add a skill for the team")
    repo.commit(pdf("A4", "script"))
    mate = machine().clone(me)
    follow(mate, PAGE, "Get the team's skills")
    assert "by hand" in mate.body("pdf")

    follow(me, PAGE, "See an update, then take it")
    follow(me, PAGE, "Keep your own edits")
    repo.commit(pdf("A5", "script"))
    follow(me, PAGE, "Settle a conflict with upstream")
    follow(me, PAGE, "Undo a change")
    assert me.body("pdf") == "Use Letter or A5.\n\nFill in forms by script.\n"


def test_start_hooks_are_added_and_taken_out(me, server, repo):
    server.repo("acme/skillpm", {"README.md": "skillpm"})
    me("install acme/skills -s pdf")
    me.commit()
    follow(me, PAGE, "Install the skills when an agent starts")
    me("doctor")
    assert (me.project / ".codex/hooks.json").exists()
    me("init --no-team")
    assert not (me.project / ".codex/hooks.json").exists()
    follow(me, "reviews.md", "Use GitHub Actions")


def test_a_project_is_synced_by_git_checked_vendored_and_exported(me, machine, server, repo):
    me("install acme/skills -s pdf")
    me.commit()
    follow(me, PAGE, "Sync automatically")
    follow(machine().clone(me), PAGE, "Check the skills in CI")
    follow(me, PAGE, "Commit the installed copies")
    me.commit()

    server.up = False
    machine().clone(me)("verify")
    (me.root / "offline-project").mkdir()
    follow(me, PAGE, "Move skills to a machine with no network", env={"XDG_CACHE_HOME": str(me.root / "empty")})


def test_sets_come_from_a_source_and_from_a_lock(me, machine, server, repo):
    server.repo("acme/platform", skill("deploy") | skill("triage") | skill("experimental-bot"))
    starter = machine()
    starter("install acme/skills -s pdf")
    server.repo("acme/starter", read(starter.project, without=(".skillpm", ".agents", ".claude")))
    follow(me, PAGE, "Share a set of skills between repositories")
    assert me.installed() == ["deploy", "pdf", "triage"]


def test_the_pre_commit_example_names_hooks_that_exist():
    [config] = blocks_in(PAGE, "yaml")
    [repo] = yaml.safe_load(config)["repos"]
    offered = yaml.safe_load((DOCS.parent / ".pre-commit-hooks.yaml").read_text("utf-8"))
    assert {hook["id"] for hook in repo["hooks"]} <= {hook["id"] for hook in offered}
