"""Addresses on hosts that skillpm does not know, which only their server can tell from a download."""

import pytest

from tests.support.builders import skill, skill_md, zip_of
from tests.support.needs import needs

HOST = "git.example.com"
URL = f"https://{HOST}/group/repo"
PAGE = b"<!doctype html><html><body>A repository</body></html>"


@pytest.fixture
def repo(server):
    repo = server.repo("group/repo", skill("pdf", body="tag\n", files={"more.md": "x"}) | skill("notes"), host=HOST)
    repo.git("tag", "v1.0.0")
    repo.tagged = repo.head
    repo.git("checkout", "-qb", "feature/x")
    repo.commit(skill("pdf", body="feature\n"))
    repo.git("checkout", "-q", "main")
    repo.commit(skill("pdf", body="main\n"))
    return repo


@pytest.mark.parametrize("answer", ["404", "page", "sign-in"])
def test_a_repository_with_no_dot_git_is_settled_in_the_manifest(me, machine, server, repo, answer):
    if answer != "404":
        server.put(URL, PAGE if answer == "page" else lambda handler: handler.reply(403))
    me(f"install {URL} -s pdf")
    assert me.manifest["skills"] == {"pdf": f"git+{URL}"}
    assert me.pins["pdf"]["commit"] == repo.head
    me.commit()
    server.reset()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.body("pdf") == "main\n"
    assert all("git-upload-pack" in seen.url for seen in server.seen)


@pytest.mark.parametrize(
    ("words", "body"),
    [
        ("/ -s pdf", "main"),
        ("?tab=readme-ov-file#usage -s pdf", "main"),
        ("#feature/x -s pdf", "feature"),
        ("#v1.0.0@pdf", "tag"),
        (" --ref feature/x -s pdf", "feature"),
        (" --version 1 -s pdf", "tag"),
        (" --all --exclude notes", "main"),
        ("/releases/tag/v1.0.0 -s pdf", "tag"),
        ("/commit/{tagged} -s pdf", "tag"),
    ],
)
def test_such_a_repository_takes_what_any_other_does(me, repo, words, body):
    me(f"install {URL}{words.format(tagged=repo.tagged)}")
    assert me.body("pdf") == f"{body}\n"
    me("verify")


@pytest.mark.parametrize(
    ("page", "ref", "body"),
    [
        ("tree/feature/x/skills/pdf", "feature/x", "feature"),
        ("blob/main/skills/pdf/SKILL.md?plain=1#L3", "main", "main"),
        ("raw/v1.0.0/skills/pdf/SKILL.md", "v1.0.0", "tag"),
        ("src/feature/x/skills/pdf/", "feature/x", "feature"),
        ("src/main/skills/pdf/more.md", "main", "main"),
        ("src/branch/feature/x/skills/pdf", "refs/heads/feature/x", "feature"),
        ("src/tag/v1.0.0/skills/pdf/SKILL.md", "refs/tags/v1.0.0", "tag"),
        ("src/commit/{tagged}/skills/pdf", "{tagged}", "tag"),
        ("raw/branch/main/skills/pdf/SKILL.md", "refs/heads/main", "main"),
    ],
)
def test_a_page_gives_the_repository_the_ref_and_the_path(me, server, repo, page, ref, body):
    address = f"{URL}/{page.format(tagged=repo.tagged)}"
    server.put(address, skill_md("pdf") if page.startswith("raw") else PAGE)
    me(f"install {address}")
    entry = {"source": f"{URL}.git", "path": "skills/pdf", "ref": ref.format(tagged=repo.tagged)}
    assert me.manifest["skills"] == {"pdf": entry}
    assert me.body("pdf") == f"{body}\n" and (me.copy("pdf") / "more.md").exists()
    me("sync --locked")


def test_commands_that_only_read_take_such_addresses_too(me, repo):
    assert "notes" in me(f"install {URL} --list").out
    assert f"{URL}.git" in me(f"show {URL}/src/branch/main/skills/pdf").out
    assert len(me(f"audit {URL} --json").json["skills"]) == 2


def test_a_login_in_the_address_reaches_git_and_is_not_saved(me, server, repo):
    server.logins[HOST] = "me:hunter2"
    result = me(f"install https://me:hunter2@{HOST}/group/repo -s pdf")
    assert me.manifest["skills"] == {"pdf": f"git+{URL}"}
    assert "hunter2" not in result.text + str(me.lock)


@pytest.mark.parametrize(
    "path",
    ["group/download", "files/v1/raw/main/SKILL.md", "group/repo/raw/main/pdf.md", "group/repo/raw/main/pdf.zip"],
)
@pytest.mark.parametrize("has_git", [True, False])
def test_a_download_stays_a_download(me, server, repo, path, has_git):
    data = zip_of(skill("pdf", "")) if path.endswith(".zip") else skill_md("pdf")
    address = server.put(f"https://{HOST}/{path}", data)
    me(f"install {address}", env={} if has_git else {"PATH": ""})
    assert me.manifest["skills"] == {"pdf": address}


def test_a_stored_address_of_a_raw_file_goes_on_meaning_that_file(me, machine, server, repo):
    address = server.put(f"{URL}/raw/branch/main/skills/pdf/SKILL.md", skill_md("pdf", "lone\n"))
    me.write({"skillpm.toml": f'[skills]\npdf = "{address}"\n'})
    me("sync")
    me.commit()
    mate = machine().clone(me)
    for command in ("sync --locked", "update", f"install {address}"):
        mate(command)
        assert (mate.lock, mate.body("pdf")) == (me.lock, "lone\n")
    assert not any("git-upload-pack" in seen.url for seen in server.seen)


def test_a_manifest_with_the_plain_address_is_told_how_to_write_it(me, repo):
    me.write({"skillpm.toml": f'[skills]\npdf = "{URL}"\n'})
    assert f"if it is a git repository, that is written git+{URL}" in me("sync", 2).err


@pytest.mark.parametrize("answers_everything", [False, True])
@needs("git")
def test_an_address_that_is_neither_says_what_both_tries_met(me, server, answers_everything):
    if answers_everything:
        server.put(URL, PAGE)
        server.put(f"{URL}/info/refs", PAGE)
    error = me(f"install {URL}", 2).err
    assert "index.json below it" in error and f"git+{URL}" in error.partition("hint:")[0]
    assert me.snapshot() == {}


def test_a_page_of_a_branch_that_is_not_there_says_so(me, repo):
    assert "has no branch, tag or commit called mian" in me(f"install {URL}/tree/mian/skills/pdf", 2).err
    assert "called mian" in me(f"install {URL}/src/branch/mian/skills/pdf", 2).err


def test_the_policy_holds_for_both_tries(me, server, repo):
    me.write({"skillpm.toml": '[policy]\nsources = ["github.com"]\n'})
    assert "does not allow" in me(f"install {URL} -s pdf", 1).err
    assert not server.seen
