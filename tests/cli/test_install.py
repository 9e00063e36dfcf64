import os
import stat

import pytest

from tests.support.builders import Exe, Link, read, skill, skill_md, write, zip_of
from tests.support.needs import has


def test_install_writes_manifest_lock_and_plain_copies(me, server):
    repo = server.repo("acme/skills", skill("pdf", files={"notes.txt": Exe("x")}) | skill("other"))
    umask = os.umask(0o077)
    try:
        result = me("install acme/skills -s pdf")
    finally:
        os.umask(umask)
    assert result.out.startswith(f" + pdf  acme/skills @ {repo.head[:7]}")
    assert result.out.endswith("\nInstalled 1 skill for Claude Code, Codex, Cursor and others\n")
    assert (me.project / "skillpm.toml").read_text() == (
        'agents = ["universal", "claude-code"]\n\n[skills]\npdf = "acme/skills"\n'
    )
    expected = {"source": repo.url, "commit": repo.head, "path": "skills/pdf", "executable": ["notes.txt"]}
    assert expected.items() <= me.pins["pdf"].items()
    for folder in (".agents/skills", ".claude/skills"):
        copy = me.copy("pdf", folder)
        assert read(copy) == read(repo.path / "skills/pdf")
        if has("file modes"):
            assert [stat.S_IMODE((copy / name).stat().st_mode) for name in ("", "SKILL.md", "notes.txt")] == [
                0o755,
                0o644,
                0o755,
            ]


def test_folder_zip_and_url_in_one_command(me, server):
    me.write(skill("style", "team/style") | {"notes.zip": zip_of(skill("notes", "notes"))})
    url = server.put("https://example.com/tide.skill", zip_of(skill("tide", "")))
    me(f"install ./team/style notes.zip {url}")
    assert me.manifest["skills"] == {"style": "./team/style", "notes": "./notes.zip", "tide": url}
    assert me.installed() == ["notes", "style", "tide"]


def test_one_bad_source_installs_nothing(me, upstream):
    me.write(skill("good", "good") | skill("bad", "bad", files={"key": Link("/etc/hostname")}))
    assert "nothing was changed" in me("install ./good ./bad", 2).out
    assert sorted(os.listdir(me.project)) == ["bad", "good"]


def test_commands_from_npx_readmes_work_as_pasted(me, server):
    server.repo("acme/skills", skill("Convex Best Practices", "skills/convex") | skill("b") | skill("c"))
    me('add https://github.com/acme/skills --skill "Convex Best Practices" b -a claude-code codex --copy -y')
    assert me.installed() == ["b", "convex-best-practices"]
    assert me.manifest["agents"] == ["claude-code", "codex"]


@pytest.mark.parametrize("flags", ["-s '*'", "-y"])
def test_every_skill(me, upstream, flags):
    me(f"install acme/skills {flags}")
    assert me.installed() == ["notes", "pdf"]


def test_many_skills_and_no_terminal_names_the_flag(me, upstream):
    error = me.spawn("install acme/skills", 1).err
    assert "has 2 skills: notes, pdf" in error and "-s notes" in error


def test_picker_searches_and_installs(me, upstream):
    me.at_terminal("install acme/skills", ("What pdf does", "pd"), ("pd", " \r"))
    assert me.installed() == ["pdf"]


def test_picker_puts_the_typed_name_before_other_matches(me, server):
    server.repo("acme/art", skill("a-pdf-viewer") | skill("canvas") | skill("pdf"))
    me.at_terminal("install acme/art", ("What pdf does", "pdf \r"))
    assert me.installed() == ["pdf"]


def test_list_changes_nothing(me, upstream):
    assert me("install acme/skills --list").out == "notes  What notes does.\npdf    What pdf does.\n2 skills\n"
    assert not os.listdir(me.project)


def test_unknown_names_suggest_the_nearest(me, upstream):
    assert "did you mean notes?" in me("install acme/skills -s ntoes", 2).err
    assert "did you mean claude-code?" in me("install acme/skills -s pdf -a claude", 2).err
    assert "did you mean main?" in me("install acme/skills -s pdf --ref mian", 2).err


def test_unknown_flag_changes_nothing(me, upstream):
    result = me("install acme/skills -s pdf --dryrun --json", 2).json
    assert result["problems"][0]["kind"] == "usage" and not result["ok"]
    assert not os.listdir(me.project)


def test_dry_run_changes_nothing(me, upstream):
    assert " + pdf" in me("install acme/skills -s pdf --dry-run").out
    assert not os.listdir(me.project)


def test_two_sources_one_name_and_both_ways_out(me, server, upstream, machine):
    other = server.repo("other/skills", skill("pdf", body="theirs\r\nname: untouched\n"))
    me("install acme/skills -s pdf")
    error = me("install other/skills -s pdf -y", 1).err
    assert all(word in error for word in ("acme/skills", "other/skills", "--as", "--force"))
    me("install other/skills -s pdf --as their-pdf")
    original = (other.path / "skills/pdf/SKILL.md").read_bytes()
    assert read(me.copy("their-pdf")) == {"SKILL.md": original.replace(b"name: pdf", b"name: their-pdf")}
    assert me.manifest["skills"]["their-pdf"] == {"source": "other/skills", "skill": "pdf"}
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    mate("verify")
    me("install other/skills -s pdf --force")
    assert me.pins["pdf"]["hash"] == me.pins["their-pdf"]["hash"] != me.pins["their-pdf"]["installed"]


def test_hand_written_skill_is_kept_even_with_yes(me, upstream):
    me.write(skill("pdf", ".claude/skills/pdf", body="mine\n"))
    before = me.snapshot()
    assert "was not installed by skillpm" in me("install acme/skills -s pdf notes -y", 1).err
    assert me.snapshot() == before


def test_force_keeps_what_it_displaces_and_only_touches_the_named_skill(me, upstream):
    me("install acme/skills -s notes")
    me.write(skill("pdf", ".claude/skills/pdf", body="mine\n") | {".claude/skills/notes/mine.txt": "edit"})
    [kept] = me("install acme/skills -s pdf --force --json").json["kept"]
    assert read(kept) == {"SKILL.md": skill_md("pdf", "mine\n").encode()}
    assert me.body("pdf") == "one\n"
    assert (me.copy("notes") / "mine.txt").exists()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_order_and_line_endings_survive(me, upstream, ending):
    text = '\ufeff# Ours.\nagents = [\n  "codex",  # main\n]\n\n[skills]\n# Why.\npdf = "acme/skills"  # keep\n'
    me.write({"skillpm.toml": text.replace("\n", ending)})
    me("install acme/skills -s notes")
    me("remove notes")
    assert me.snapshot()["skillpm.toml"] == text.replace("\n", ending).encode()
    me("install acme/skills -s pdf --ref main")
    assert b'pdf = { source = "acme/skills", ref = "main" }  # keep' in me.snapshot()["skillpm.toml"]


@pytest.mark.parametrize(
    "text",
    [
        '[skills.pdf]\nsource = "acme/skills"',
        'skills = { pdf = "acme/skills" }',
        'skills.pdf = "acme/skills"',
        '[skills]\npdf.source = "acme/skills"\n',
        '[skills]\npdf = { source = "acme/skills" }\n',
    ],
)
def test_every_toml_spelling_can_be_edited(me, upstream, text):
    me.write({"skillpm.toml": text})
    me("install acme/skills -s notes pdf --ref main")
    assert me.manifest["skills"] == {name: {"source": "acme/skills", "ref": "main"} for name in ("pdf", "notes")}
    me("remove pdf")
    assert list(me.manifest["skills"]) == ["notes"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("---\nname: odd\ndescription: Use when: asked\n---\nx", "odd/SKILL.md:3 has invalid YAML"),
        ("\ufeff---\r\nname: odd\r\ndescription: x\r\n---\r\nx", "odd/SKILL.md:1 starts with a byte-order mark"),
        ("---\ndescription: a --- b\nname: odd\n---\nx", ""),
        ("---\nname: odd\n---\nx", "has no description"),
    ],
)
def test_untidy_frontmatter_is_installed_unchanged(me, text, warning):
    me.write({"src/SKILL.md": text})
    error = me("install ./src").err
    assert warning in error and bool(warning) == bool(error)
    assert read(me.copy("odd")) == {"SKILL.md": text.encode()}


def test_names_in_any_script(me):
    me.write(skill("文档", "src/a") | skill("表格", "src/b") | skill("../Evil: name", "src/c") | skill("yes", "src/d"))
    me("install ./src -s '*'")
    assert me.installed() == ["evil-name", "yes", "文档", "表格"]
    me("verify")


def test_text_from_a_skill_stays_text(me):
    me.write({"src/SKILL.md": '---\nname: a\ndescription: "\\e[2J[bold]x\\u202e"\n---\n'})
    assert me("install ./src --list").out.startswith("a  \\x1b[2J[bold]x\\u202e\n")


def test_a_folder_that_is_its_own_source_is_never_removed(me):
    me.write(skill("mine", ".claude/skills/mine"))
    me("install ./.claude/skills/mine")
    me.write(skill("mine", ".claude/skills/mine", body="two\n"))
    me("sync")
    assert me.body("mine") == "two\n"
    me.commit()
    assert ".claude/skills/mine/SKILL.md" in me.git("ls-files")
    me("remove mine --force")
    assert (me.installed(), me.installed(".agents/skills")) == (["mine"], [])


def test_a_project_that_is_itself_a_skill_settles(me):
    me.write(skill("root", ""))
    me("install .")
    assert me("sync --locked").out == "1 skill matches the lock\n"
    assert list(read(me.copy("root"))) == ["SKILL.md"]


def test_a_source_outside_the_project_needs_each_users_consent(me, machine):
    write(me.root, skill("far", "far"))
    assert "teammates will not have it" in me("install ../far").err
    me("sync")
    me.commit()
    mate = machine().clone(me)
    write(mate.root, skill("far", "far"))
    assert "--yes" in mate("sync", 1).err
    assert not mate.installed()
    mate("sync --yes")
    mate("sync")
    assert mate.installed() == ["far"]


@pytest.mark.parametrize(
    "manifest",
    [
        "",
        '[skills]\nold = "./old" # why\n\n# mine\n[policy]\nforbid = []\n',
        'skills = { old = "./old" }\n',
        'skills.old = "./old"\nvendor = false\n',
        '[skills.old]\nsource = "./old"\n',
        '[skills]\n[skills.old]\nsource = "./old"\n',
    ],
)
def test_many_skills_join_a_manifest_however_it_is_laid_out(me, manifest):
    me.write(skill("old", "old") | skill("a") | skill("b") | skill("c") | {"skillpm.toml": manifest})
    me("install ./skills -s '*'")
    assert me.manifest["skills"].keys() - {"old"} == {"a", "b", "c"}
    assert all(line in (me.project / "skillpm.toml").read_text() for line in manifest.splitlines() if "#" in line)
    me("verify")
