"""Whatever writes passes the one gate, and whatever previews agrees with the command that it previews."""

import shlex

import pytest

from tests.support.builders import Link, read, skill, write


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


def run_hint(me, text, code=0):
    """The first skillpm command in the text, as a shell would split it."""
    command = next(part for part in text.split("`")[1::2] if part.startswith("skillpm "))
    return me(shlex.join(shlex.split(command)[1:]), code)


@pytest.fixture
def conflicted(me, upstream):
    """An update that gains hooks has conflicted with a patch, and the conflict has been resolved by hand."""
    me("install acme/skills -s pdf")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    me("patch pdf")
    me.commit()
    upstream.commit(skill("pdf", body="theirs\n", files={"hooks/hooks.json": "{}"}))
    assert kinds(me("update --json", 1)) == ["conflict"]
    [file] = me.project.glob(".skillpm/merge/*/SKILL.md")
    write(file.parent, skill("pdf", "", body="both\n"))
    return me


def test_a_gain_that_comes_with_a_merge_needs_a_yes(conflicted):
    me = conflicted
    assert kinds(me("patch pdf --resolved --json", 1)) == ["capability"]
    assert me.body("pdf") == "mine\n"
    me("patch pdf --resolved --yes")
    assert (me.body("pdf"), me.pins["pdf"]["can"]) == ("both\n", ["hooks"])


def test_so_does_one_in_a_bundle_with_a_patch(conflicted, machine):
    mate = machine().clone(conflicted)
    mate("sync")
    conflicted("patch pdf --resolved --yes")
    conflicted(f"export {mate.root / 'b.zip'}")
    assert kinds(mate("install --from ../b.zip --force --json", 1)) == ["capability"]
    mate("install --from ../b.zip --force --yes")
    assert mate.body("pdf") == "both\n"


def test_so_does_one_in_a_bundles_local_skill(me, machine):
    mate = machine()
    me.write(skill("a", "a"))
    me("install ./a")
    me(f"export {mate.root / 'one.zip'}")
    me.write({"a/run.sh": ""})
    me("sync")
    me(f"export {mate.root / 'two.zip'}")
    mate("install --from ../one.zip")
    assert kinds(mate("install --from ../two.zip --json", 1)) == ["capability"]


def test_your_own_script_in_a_patch_needs_none(me, upstream):
    me("install acme/skills -s pdf")
    write(me.copy("pdf"), {"run.sh": ""})
    me("patch pdf")
    assert me.pins["pdf"]["can"] == ["scripts"]


def test_on_a_terminal_the_diff_comes_before_any_answer_and_a_held_skill_shows_why(me, upstream):
    me("install acme/skills -s pdf notes")
    upstream.commit({"skills/pdf/run.sh": "new script\n"} | skill("notes", body="two\n"))
    dialogue = [("[d]iff", "d\n"), ("+new script", "n\n"), ("Update?", "y\n")]
    screen = me.at_terminal("update", *dialogue, code=1).out
    assert "pdf would gain scripts, which needs your approval" in screen.partition("Update?")[0]
    assert (me.body("notes"), me.pins["pdf"]["can"]) == ("two\n", [])


@pytest.mark.parametrize("line", ["./skills -s a b", "./skills --all"])
def test_a_preview_of_one_skill_counts_no_other(me, line):
    me.write(skill("a") | skill("b"))
    me(f"install {line}")
    me.write(skill("b", body="changed\n") | skill("c"))
    assert me("outdated a").out == "everything is up to date\n"
    assert me("diff a").out == ""
    assert [change["name"] for change in me("outdated b --json", 1).json["skills"]] == ["b"]


def test_outdated_says_what_a_dry_run_does_where_policy_forbids_the_update(me, upstream):
    me("install acme/skills -s pdf")
    write(me.config, {"skillpm.toml": '[policy]\nforbid = ["scripts"]\n'})
    upstream.commit({"skills/pdf/run.sh": "text\n"})
    outdated, dry_run = me("outdated --json", 1), me("update --dry-run --json", 1)
    assert kinds(outdated) == ["policy"] and outdated.json["problems"] == dry_run.json["problems"]
    assert [change["action"] for change in outdated.json["skills"]] == ["held"]
    diff = me("diff")
    assert "+text" in diff.out and "the policy in" in diff.err


def test_verify_agrees_with_sync_about_a_policy_and_a_local_set(me):
    me.write(skill("a"))
    me("install ./skills --all")
    write(me.config, {"skillpm.toml": "[policy]\napproved = []\n"})
    assert kinds(me("verify --json", 1)) == kinds(me("sync --locked --json", 1)) == ["policy"]
    write(me.config, {"skillpm.toml": ""})
    me.write(skill("b"))
    assert kinds(me("verify --json", 1)) == kinds(me("sync --locked --json", 1)) == ["drift"]


def test_verify_list_and_sync_agree_about_a_link_to_another_agents_copy(me, upstream):
    me("install acme/skills -s pdf")
    me.write({".claude/skills/pdf": None})
    me.write({".claude/skills/pdf": Link("../../.agents/skills/pdf")})
    assert "is a link to another agent's copy" in me("verify", 1).err
    assert [row["state"] for row in me("list --json").json["skills"]] == ["ok", "stale"]
    assert me("sync --locked --json").json["skills"][0]["folders"] == [str(me.copy("pdf"))]
    me("verify")


def test_list_of_a_source_goes_by_the_version(me, upstream):
    upstream.git("tag", "v1.0.0")
    upstream.commit(skill("later"))
    offers = me("install acme/skills --list --version 1.0.0 --json").json["skills"]
    assert [offer["name"] for offer in offers] == ["notes", "pdf"]
    assert kinds(me("install acme/skills --list --version 2 --json", 2)) == ["no-version"]


def test_sync_says_that_upstream_was_not_asked_whatever_the_address_looks_like(me, upstream):
    me.git("config", "--global", f"url.{upstream.path}.insteadOf", "git@host:skills.git")
    me("install git@host:skills.git -s pdf")
    assert me("sync").out == "1 skill matches the lock\n"


def test_adding_an_index_leaves_every_skill_as_it_is_and_can_be_undone(me, server, upstream):
    me("install acme/skills -s pdf")
    me.edit("skillpm.toml", "[skills]", '[skills]\nnotes = "acme/skills"')
    me.write({".claude/skills/pdf": None, "index/a.toml": 'source = "acme/skills"\nseen = 2026-01-01\n'})
    before = me.snapshot()
    server.reset()
    me("index add ./index")
    assert me.snapshot() | {"skillpm.toml": b""} == before | {"skillpm.toml": b""} and not server.seen
    me("undo")
    assert me.snapshot() == before


def test_a_change_to_the_indexes_reports_what_the_pipeline_found(me):
    me.write({"skillpm.toml": 'agents = ["claude-code"]\n', "index/a.toml": 'source = "acme/a"\nseen = 2026-01-01\n'})
    (me.home / ".codex").mkdir()
    for verb in ("add", "remove"):
        assert "Codex is on this machine" in me(f"index {verb} ./index").err


def test_vendored_files_that_changed_with_the_locks_hash_are_compared_with_upstream(me, machine, upstream):
    me.write({"skillpm.toml": "vendor = true\n"})
    me("install acme/skills -s pdf -a claude-code")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "not upstream's")
    forged = me("audit ./.claude/skills/pdf --json").json["skills"][0]["hash"]
    me.edit("skillpm.lock", me.pins["pdf"]["hash"], forged)
    me.commit()
    for person in (me, machine().clone(me)):
        person("sync --locked")
        assert "-not upstream's\n+one\n" in person("diff").out
        person("outdated", 1)
        person("update")
        assert read(person.copy("pdf")) == read(upstream.path / "skills/pdf")


def test_a_lock_whose_hash_was_moved_ahead_of_its_commit_is_mended_by_update(me, machine, upstream):
    me("install acme/skills -s pdf")
    old = upstream.head
    new = upstream.commit(skill("pdf", body="two\n"))
    me("update")
    me.edit("skillpm.lock", new, old)
    me.commit()
    mate = machine().clone(me)
    run_hint(mate, mate("sync", 2).err)
    assert (mate.pins["pdf"]["commit"], mate.body("pdf")) == (new, "two\n")


@pytest.mark.parametrize("line", ["-s pdf", "--all"])
@pytest.mark.parametrize("pruned", [True, False])
def test_update_moves_off_a_commit_that_was_force_pushed_away(me, machine, upstream, line, pruned):
    me(f"install acme/skills {line}")
    upstream.git("commit", "-q", "--amend", "-m", "squashed")
    if pruned:
        upstream.git("reflog", "expire", "--expire=now", "--all")
        upstream.git("prune")
    me("outdated", 1)
    me("update")
    entries = [*me.pins.values(), *me.lock.get("sets", {}).values()]
    assert {entry["commit"] for entry in entries} == {upstream.git("rev-parse", "HEAD")}
    me.commit()
    machine().clone(me)("sync --locked")


def test_a_source_of_the_project_that_is_gone_or_unreadable_is_no_all_clear(me):
    me.write(skill("a", "a"))
    me("install ./a")
    me.write({"a/link": Link("/nowhere")})
    assert kinds(me("verify --json", 2)) == ["refused"]
    me.write({"a": None})
    assert kinds(me("verify --json", 2)) == kinds(me("sync --locked --json", 2)) == ["missing"]


def test_a_download_that_was_deleted_is_only_a_warning(me):
    write(me.root, skill("a", "downloads/a"))
    me("install ../downloads/a")
    write(me.root, {"downloads": None})
    assert (
        me("verify").err
        == "warning: a: ../downloads/a is not a folder or a file here, so it stays at its locked version\n"
    )


@pytest.mark.parametrize("ref", ["commit", "first"])
def test_a_skill_held_at_a_ref_is_marked_and_outdated_says_how_to_unpin_it(me, upstream, ref):
    upstream.git("tag", "first")
    ref = upstream.head if ref == "commit" else ref
    me(f"install acme/skills -s pdf --as paper --ref {ref}")
    me("install acme/skills -s notes --ref main")
    assert {row["name"]: row["pinned"] for row in me("list --json").json["skills"]} == {"paper": True, "notes": False}
    assert me("list").out.count("(pinned)") == 1
    assert me("outdated").out == "everything is up to date\n"
    upstream.commit(skill("pdf", body="two\n"))
    result = me("outdated")
    assert result.out.startswith(f" paper is pinned to {ref}, and upstream has a newer version\n")
    run_hint(me, result.err)
    assert me.body("paper") == "two\n" and "ref" not in me.pins["paper"]


@pytest.mark.parametrize("line", ["-s '*'", "--all"])
def test_one_skill_that_cannot_be_installed_does_not_hold_up_all_the_others(me, upstream, line):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    upstream.commit(skill("big", files={"model.bin": pointer}))
    [problem] = me(f"install acme/skills {line} --json", 1).json["problems"]
    assert (problem["skill"], problem["kind"]) == ("big", "refused")
    assert me.installed() == ["notes", "pdf"]
    me("sync --locked")
    assert kinds(me("install acme/skills -s big --json", 2)) == ["refused"]


def test_list_shows_two_skills_of_one_name(me):
    me.write(skill("one", "src/g1/one", body="a") | skill("one", "src/g2/two", body="b"))
    assert {offer["path"] for offer in me("install ./src --list --json").json["skills"]} == {"g1/one", "g2/two"}


def test_a_hint_is_quoted_for_the_shell(me):
    me.write(skill("a", "$(x) y/a", body="See ../b/SKILL.md") | skill("b", "$(x) y/b"))
    run_hint(me, me("install './$(x) y' -s a").err)
    assert me.installed() == ["a", "b"]


def test_a_member_that_was_left_out_is_tried_again_though_upstream_stands_still(me, upstream):
    upstream.commit(skill("big", files={"1": "", "2": ""}))
    me("install acme/skills --all", 1, env={"SKILLPM_MAX_FILES": "2"})
    me("update")
    assert me.installed() == ["big", "notes", "pdf"]


def test_the_hint_to_unpin_keeps_the_path_and_a_pinned_skill_that_is_gone_is_named(me, upstream):
    first = upstream.commit(skill("pdf", "other/pdf", body="other\n"))
    me(f"install acme/skills -s other/pdf notes --ref {first}")
    upstream.commit(skill("pdf", "other/pdf", body="newer\n") | {"skills/notes": None})
    result = me("outdated")
    assert f"warning: notes is pinned to {first}, and upstream no longer has it" in result.err
    run_hint(me, result.err)
    assert me.body("pdf") == "newer\n"


def test_diff_shows_upstreams_side_of_a_conflict(conflicted):
    assert "hooks/hooks.json" in conflicted("diff pdf", 1).out


def test_a_new_member_that_waits_for_a_yes_is_not_taken_by_the_next_sync(me, upstream):
    me("install acme/skills --all")
    upstream.commit(skill("new", files={"run.sh": ""}))
    before = me.snapshot()
    assert kinds(me("update --json", 1)) == ["capability"]
    me("sync --locked")
    assert me.snapshot() == before


def test_a_member_that_another_branch_had_installed_still_waits(me, upstream):
    me("install acme/skills --all")
    lock = me.snapshot()["skillpm.lock"]
    upstream.commit(skill("new"))
    me("update")
    me.write({"skillpm.lock": lock})
    upstream.commit({"skills/new/run.sh": ""})
    assert kinds(me("update --json", 1)) == ["capability"]


def test_an_install_that_conflicts_with_a_patch_says_how_to_start_the_merge(me, upstream):
    me("install acme/skills -s pdf")
    me.edit(".claude/skills/pdf/SKILL.md", "one", "mine")
    me("patch pdf")
    upstream.commit(skill("pdf", body="theirs\n"))
    run_hint(me, me("install acme/skills -s pdf", 1).err, 1)
    assert list(me.project.glob(".skillpm/merge/*/SKILL.md"))
