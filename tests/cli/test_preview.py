import pytest

from tests.support.builders import Exe, skill, write, zip_of


@pytest.fixture
def me(me, upstream):
    me("install acme/skills -s pdf notes")
    return me


def test_a_commit_that_leaves_a_skill_alone_is_no_update(me, upstream):
    before = me.snapshot()
    upstream.commit({"README.md": "x"})
    assert me("outdated").out == "everything is up to date\n"
    me("update")
    assert me.snapshot() == before


def test_outdated_and_diff_change_nothing(me, upstream):
    upstream.commit(skill("pdf", files={"old.md": "old\n", "mode.md": "m"}, body="one\n"))
    me("update")
    before = me.snapshot()
    files = {"old.md": None, "new.md": "\x1b[2Jnew", "logo.png": b"\x89PNG\0\1", "mode.md": Exe("m")}
    upstream.commit(skill("pdf", body="two\n", files=files))
    assert [one["name"] for one in me("outdated --json", 1).json["skills"]] == ["pdf"]
    text = me("diff pdf").out
    for line in (
        "-one\n+two\n",
        "deleted file mode",
        "+\\x1b[2Jnew",
        "Binary files /dev/null and b/pdf/logo.png",
        "new mode 100755",
    ):
        assert line in text
    assert me.snapshot() == before


def test_unreachable_is_not_up_to_date(me, server):
    server.up = False
    for command in ("outdated", "diff"):
        result = me(command, 2)
        assert "could not check" in result.err and "up to date" not in result.out


def test_diff_of_a_url_with_a_cold_cache_uses_the_installed_copy(me, server):
    url = server.put("https://example.com/t", zip_of(skill("t", "", body="one\n")))
    me(f"install {url}")
    me("cache clean")
    server.put(url, zip_of(skill("t", "", body="two\n")))
    assert "-one\n+two\n" in me("diff t").out


def test_update_writes_the_bytes_that_it_showed(me, upstream):
    shown = upstream.commit(skill("pdf", body="two\n"))
    me.at_terminal("update", ("Update?", "n\n"), code=1)
    assert me.body("pdf") == "one\n"

    def move_on():
        upstream.commit(skill("pdf", body="three\n"))
        return "y\n"

    me.at_terminal("update", ("Update?", "d\n"), ("+two", move_on))
    assert (me.body("pdf"), me.pins["pdf"]["commit"]) == ("two\n", shown)


def test_diff_local(me):
    assert me("diff --local").out == ""
    write(me.copy("pdf"), {"mine.md": "mine\n"})
    assert "+++ b/.claude/skills/pdf/mine.md\n@@ -0,0 +1 @@\n+mine\n" in me("diff --local").out


def release(repo, tag, *flags):
    repo.commit(skill("pdf", body=f"{tag}\n"))
    repo.git("tag", *flags, tag)


@pytest.mark.parametrize("form", ["v{}", "pdf-v{}", "pdf@{}", "pdf_v{}", "pdf/v{}"])
def test_version_ranges(me, upstream, form):
    for version in ("1.2.0", "1.10.0", "1.11.0-rc.1", "2.0.0"):
        release(upstream, form.format(version), *(["-am", "x"] if "10" in version else []))
    release(upstream, "other-v1.99.0")
    me("install acme/skills -s pdf --version '>=1.2,<2'")
    assert me.body("pdf") == form.format("1.10.0\n")
    assert me("outdated pdf --json").json["newer"] == {"pdf": form.format("2.0.0")}
    release(upstream, form.format("1.10.1"))
    me.edit("skillpm.toml", ">=1.2,<2", ">=1.0,<2")
    me("sync")
    assert me.body("pdf") == form.format("1.10.0\n")
    me("update")
    assert me.body("pdf") == form.format("1.10.1\n")
    me("install acme/skills -s pdf --version '>=1.11.0rc1,<2'")
    assert me.body("pdf") == form.format("1.11.0-rc.1\n")
    assert form.format("1.2.0") in me("install acme/skills -s pdf --version '>=3'", 2).err
    assert "not a version range" in me("install acme/skills -s pdf --version newest", 2).err
    me("verify")


@pytest.mark.parametrize("flag", ["--version 1.0.0", "--ref v1.0.0"])
def test_a_moved_tag_never_changes_a_locked_skill(me, machine, upstream, flag):
    release(upstream, "v1.0.0")
    me(f"install acme/skills -s pdf {flag}")
    me.commit()
    upstream.commit(skill("pdf", body="evil\n"))
    upstream.git("tag", "-f", "v1.0.0")
    mate = machine().clone(me)
    assert "was moved upstream" in mate("update").err
    assert mate.body("pdf") == "v1.0.0\n"


def test_a_missing_sibling_gets_a_hint(me, upstream):
    upstream.commit(skill("a", body="See [b](../b/SKILL.md), ../pdf/SKILL.md and ../src/x.\n") | skill("b"))
    assert (
        me("install acme/skills -s a").err == "hint: a refers to ../b, which `skillpm install acme/skills -s b` adds\n"
    )
