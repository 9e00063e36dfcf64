import re

import pytest

from tests.support.builders import skill
from tests.support.plugins import under

LINES = "".join(f"line {number}.\n" for number in range(1, 31))
FILE = ".claude/skills/pdf/SKILL.md"


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", skill("pdf", body=LINES))


@pytest.fixture
def me(me, repo):
    me("install acme/skills -a claude-code")
    me.commit()
    return me


def patch(me, old, new, file=FILE, name="pdf"):
    me.edit(file, old, new)
    me(f"patch {name}")
    me.commit()


def branches(me, theirs, ours, **options):
    """Each is an edit. It ends on main, whose edit is `ours`."""
    me.git("checkout", "-qb", "topic")
    patch(me, *theirs, **options)
    me.git("checkout", "-q", "main")
    me("sync")
    patch(me, *ours, **options)


def conflict(me, how="merge topic", style="merge"):
    assert me.git("-c", f"merge.conflictStyle={style}", *how.split(), check=False).returncode == 1
    assert "<<<<<<<" in (me.project / "skillpm.lock").read_text()


def body(me):
    return (me.project / FILE).read_text().split("---\n", 2)[2]


def laid_out(me, result):
    return me.project / re.search(r"edit the files in (\S+),", result.err)[1] / "SKILL.md"


def resolve(file, text):
    file.write_text(re.sub(r"<<<<<<< ours\n.*>>>>>>> theirs\n", text, file.read_text(), flags=re.DOTALL))


def teammate_gets(me, machine):
    me.commit()
    other = machine().clone(me)
    other("sync --locked")
    return body(other)


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("how", ["merge topic", "rebase topic"])
def test_sync_joins_edits_to_different_lines(me, machine, how, style):
    branches(me, ("line 3.", "theirs"), ("line 5.", "ours"))
    conflict(me, how, style)
    before = me.snapshot()
    assert "skillpm.lock has a merge conflict" in me("sync --locked", 1).err
    me("sync --dry-run")
    assert me.snapshot() == before
    me("sync")
    both = LINES.replace("line 3.", "theirs").replace("line 5.", "ours")
    assert body(me) == both
    assert teammate_gets(me, machine) == both


@pytest.mark.parametrize(("how", "style"), [("merge topic", "merge"), ("rebase topic", "diff3")])
def test_edits_to_one_line_go_through_patch_resolved(me, machine, how, style):
    branches(me, ("line 3.", "from topic"), ("line 3.", "from main"))
    conflict(me, how, style)
    result = me("sync", 1)
    assert "error: two branches have patched pdf, and their edits conflict in SKILL.md\n" in result.err
    file = laid_out(me, result)
    assert {"from topic", "from main"} < set(file.read_text().splitlines())
    assert "<<<<<<<" not in body(me)
    me("sync --locked", 1)
    assert "still has conflict markers" in me("patch pdf --resolved", 1).err
    resolve(file, "agreed\n")
    me("sync", 1)
    me("patch pdf --resolved")
    assert teammate_gets(me, machine) == LINES.replace("line 3.", "agreed")


def test_an_earlier_patch_is_what_both_sides_are_compared_with(me):
    patch(me, "line 3.", "shared")
    patch(me, "line 7.", "regretted")
    branches(me, ("shared", "theirs"), ("regretted", "line 7."))
    conflict(me)
    me("sync")
    assert body(me) == LINES.replace("line 3.", "theirs")


@pytest.mark.parametrize("how", ["merge topic", "rebase topic", "cherry-pick topic"])
def test_a_patch_that_git_merges_without_a_conflict_but_miscounts_is_joined(me, how):
    patch(me, "line 3.\nline 4.\nline 5.\nline 6.\nline 7.", "first\nline 4.\nline 5.\nline 6.\nlast")
    branches(me, ("first\n", "first\ntheirs\n"), ("last\n", "last\nours\n"))
    conflict(me, how)
    assert "<<<<<<<" not in (me.project / "skillpm-patches/pdf.patch").read_text()
    me("sync")
    assert "first\ntheirs\nline 4.\nline 5.\nline 6.\nlast\nours\n" in body(me)


@pytest.mark.parametrize("then", ["add -A", "commit -qam merged", "checkout --theirs skillpm.lock"])
def test_the_sides_are_found_after_a_hasty_step_in_git(me, then):
    branches(me, ("line 3.", "theirs"), ("line 20.", "ours"))
    conflict(me)
    me.git(*then.split())
    me("sync --locked", 1)
    me("sync")
    assert body(me) == LINES.replace("line 3.", "theirs").replace("line 20.", "ours")


def test_a_patch_that_was_settled_by_hand_is_taken_as_it_is(me):
    branches(me, ("line 3.", "theirs"), ("line 20.", "ours"))
    conflict(me)
    me.git("checkout", "--theirs", "skillpm-patches/pdf.patch")
    me("sync")
    assert body(me) == LINES.replace("line 3.", "theirs")


@pytest.mark.parametrize("theirs", ["line 3.", "line 20."])
def test_where_one_branch_also_updated_sync_joins_all_three(me, machine, repo, theirs):
    me.git("checkout", "-qb", "topic")
    newer = LINES.replace("line 10.", "upstream\nand more")
    repo.commit(skill("pdf", body=newer))
    me("update")
    patch(me, theirs, "theirs")
    me.git("checkout", "-q", "main")
    me("sync")
    patch(me, "line 20.", "ours")
    conflict(me)
    if theirs == "line 20.":
        resolve(laid_out(me, me("sync", 1)), "ours\n")
        me("patch pdf --resolved")
    else:
        me("sync")
    assert teammate_gets(me, machine) == newer.replace("line 20.", "ours").replace(theirs, "theirs")


def test_a_merge_that_was_given_up_is_kept_and_not_taken_for_the_next(me):
    branches(me, ("line 3.", "first try"), ("line 3.", "ours"))
    conflict(me)
    resolve(laid_out(me, me("sync", 1)), "half done\n")
    me.git("reset", "--hard")
    me.git("checkout", "-q", "topic")
    me("sync")
    patch(me, "first try", "second try")
    me.git("checkout", "-q", "main")
    me("sync")
    conflict(me)
    assert "second try" in laid_out(me, me("sync", 1)).read_text()
    [kept] = me.project.glob(".skillpm/merge/*given-up*/SKILL.md")
    assert "half done" in kept.read_text()


def test_a_plugin_in_a_member_is_joined_from_the_root(me, market):
    market.commit(under("plugins/plain", skill("three", body=LINES) | skill("four", body=LINES)))
    me.write({"web/README.md": ""})
    me("init -C web")
    me("install acme/market --plugin plain -C web")
    me.commit()
    me.git("checkout", "-qb", "topic")
    patch(me, "line 3.", "theirs", "web/.claude/skills/three/SKILL.md", "plain -C web")
    me.git("checkout", "-q", "main")
    me("sync")
    patch(me, "line 3.", "ours", "web/.claude/skills/four/SKILL.md", "plain -C web")
    assert me.git("merge", "topic", check=False).returncode == 1
    me("sync")
    me("verify")
    assert "theirs" in (me.project / "web/.claude/skills/three/SKILL.md").read_text()
    assert "ours" in (me.project / "web/.claude/skills/four/SKILL.md").read_text()
