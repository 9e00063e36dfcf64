"""What a local folder leaves out, and that every clone agrees on it."""

import zipfile

import pytest

from tests.cli.test_costs import SPY
from tests.support.builders import Repo, git, read, skill, write


def files_of(me, name="a"):
    return sorted(read(me.copy(name)))


@pytest.fixture
def checkout(me):
    me.git("init", "-q")
    return me


@pytest.mark.parametrize("place", [".gitignore", "skills/.gitignore", ".git/info/exclude"])
def test_ignore_files_count_up_to_the_git_root(checkout, place):
    checkout.write({place: ".env\nbuild/\n"} | skill("a", files={".env": "KEY=1", "build/x": "", "kept.md": ""}))
    checkout("install ./skills/a")
    assert files_of(checkout) == ["SKILL.md", "kept.md"]


def test_an_ignored_file_is_not_packed(checkout):
    checkout.write({".gitignore": "/skills/*/notes.txt\n"} | skill("a", files={"notes.txt": ""}))
    checkout("pack skills/a -o a.zip")
    assert zipfile.ZipFile(checkout.project / "a.zip").namelist() == ["a/SKILL.md"]


def test_a_clone_gets_the_same_hash(checkout, machine):
    checkout.write({".gitignore": "lib/\n", ".git/info/exclude": "*.txt\n"})
    checkout.write(skill("a", files={"lib/deep/tracked.py": "", "lib/local.py": "", "team.txt": "", "mine.txt": ""}))
    checkout.git("add", "-f", "skills/a/lib/deep/tracked.py", "skills/a/team.txt")
    checkout("install ./skills/a")
    checkout.commit()
    mate = machine().clone(checkout)
    mate("sync --locked")
    assert files_of(checkout) == files_of(mate) == ["SKILL.md", "lib/deep/tracked.py", "team.txt"]


def test_the_folders_own_gitignore_has_the_last_word(checkout):
    files = {".gitignore": "!kept.log\ntracked.tmp\n", "kept.log": "", "other.log": "", "tracked.tmp": ""}
    checkout.write({".gitignore": "*.log\n"} | skill("a", files=files))
    checkout.git("add", "-f", "skills/a/tracked.tmp")
    checkout("install ./skills/a")
    assert files_of(checkout) == [".gitignore", "SKILL.md", "kept.log"]


@pytest.mark.parametrize("rule", ["skills/", "/skills/a", "*"])
def test_a_folder_that_is_itself_ignored_is_taken_whole(checkout, rule):
    checkout.write({".gitignore": f"{rule}\n*.log\n"} | skill("a", files={"x.log": ""}))
    checkout("install ./skills/a")
    assert files_of(checkout) == ["SKILL.md", "x.log"]


def test_outside_a_checkout_no_rule_above_counts(me):
    me.write({".gitignore": "*.log\n"} | skill("a", files={"x.log": ""}))
    me("install ./skills/a")
    assert files_of(me) == ["SKILL.md", "x.log"]


def test_rules_do_not_reach_into_a_repository_of_its_own(checkout):
    checkout.write({".gitignore": "*.log\n"})
    Repo(checkout.project / "skills/a").commit(skill("a", "", files={"x.log": ""}))
    checkout("install ./skills -s a")
    assert files_of(checkout) == ["SKILL.md", "x.log"]


def test_a_worktree_uses_its_repositorys_exclude_file(checkout):
    checkout.write(skill("a") | {".git/info/exclude": "*.log\n"})
    checkout.commit()
    worktree = checkout.root / "worktree"
    git(checkout.project, "worktree", "add", "-q", worktree)
    write(worktree, {"skills/a/x.log": ""})
    checkout("install ./skills/a", cwd=worktree)
    assert sorted(read(worktree / ".claude/skills/a")) == ["SKILL.md"]


def test_git_is_not_asked_when_no_rule_drops_anything(checkout):
    checkout.write({".gitignore": "*.log\nnode_modules/\n"} | skill("a"))
    checkout("install ./skills/a")
    assert "PROCESS" not in checkout.spawn("sync", prelude=SPY).err


def test_where_git_cannot_say_what_it_tracks_nothing_is_guessed(checkout):
    checkout.write({".gitignore": "*.log\n", ".git/index": "damaged"} | skill("a", files={"x.log": ""}))
    error = checkout("install ./skills/a --json", 2).json["problems"][0]
    assert error["kind"] == "failed"
    assert "git could not say whether it tracks" in error["message"]


@pytest.mark.parametrize("line", ["[z-a]", "[", "x\\", "[[:nothing:]]", "!", "*a" * 30 + "*[b]", "**/" * 300 + "[b]"])
def test_a_broken_or_pathological_line_leaves_the_others_working(me, line):
    me.write(skill("a", files={".gitignore": f"{line}\n*.log\n", "x.log": "", "a" * 70: ""}))
    me("install ./skills/a")
    assert files_of(me) == [".gitignore", "SKILL.md", "a" * 70]


@pytest.mark.parametrize(
    ("rules", "env", "variable"),
    [
        ("x\n" * 60_000, {}, "SKILLPM_MAX_IGNORE_KB"),
        ("[x]\n" * 60, {"SKILLPM_MAX_IGNORE_STEPS": "100"}, "SKILLPM_MAX_IGNORE_STEPS"),
    ],
    ids=["size", "work"],
)
def test_ignore_files_past_a_limit_are_refused(me, rules, env, variable):
    me.write(skill("a", files={".gitignore": rules}))
    error = me("install ./skills/a --json", 2, env=env).json["problems"][0]
    assert error["kind"] == "limit"
    assert variable in error["hint"]
