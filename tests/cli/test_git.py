import os
import shutil
import sys

import pytest

from tests.support.builders import Link, Repo, read, skill, write


@pytest.mark.parametrize(
    "source",
    [
        "acme/skills@pdf",
        "github:acme/skills/skills/pdf",
        "acme/skills#main@pdf",
        "https://github.com/acme/skills/tree/main/skills/pdf",
        "https://github.com/acme/skills/blob/main/skills/pdf/SKILL.md?plain=1#L3",
        "https://raw.githubusercontent.com/acme/skills/refs/heads/main/skills/pdf/SKILL.md",
        "https://skills.sh/acme/skills/pdf",
    ],
)
def test_forms_that_people_paste(me, upstream, source):
    me(f"install '{source}'")
    me.write({"skillpm.toml": f'[skills]\npdf = "{source}"\n', "skillpm.lock": None})
    me("sync")
    assert (me.pins["pdf"]["source"], me.pins["pdf"]["commit"]) == (upstream.url, upstream.head)
    me("verify")


def test_branch_with_a_slash(me, upstream):
    upstream.git("switch", "-qc", "feature/x")
    upstream.commit(skill("y"))
    upstream.git("switch", "-q", "main")
    me("install https://github.com/acme/skills/tree/feature/x/skills/y")
    assert me.manifest["skills"]["y"] == {"source": "acme/skills", "path": "skills/y", "ref": "feature/x"}


@pytest.mark.parametrize("digits", [40, 8])
def test_commit_id(me, upstream, digits):
    first = upstream.head
    upstream.commit(skill("pdf", body="two\n"))
    me(f"install acme/skills#{first[:digits]} -s pdf")
    me("update")
    assert (me.body("pdf"), me.pins["pdf"]["commit"]) == ("one\n", first)


@pytest.mark.parametrize(("filters", "v2"), [(False, True), (False, False), ("only", False)])
def test_servers_with_fewer_abilities(me, machine, server, filters, v2):
    repo = server.repo("team/skills", skill("a", body="one\n") | skill("b"), "git.example.com", filters=False)
    repo.git("config", "uploadpack.allowFilter", bool(filters))
    server.git_v2 = v2
    me(f"install {repo.url} -s a")
    me.commit()
    repo.commit(skill("a", body="two\n"))
    mate = machine().clone(me)
    mate("sync")
    assert mate.body("a") == "one\n"


def test_gitlab_tree_url_and_gist(me, server):
    server.repo("group/sub/project", skill("a") | skill("b"), "git.example.com")
    server.repo("abc123", skill("g", ""), "gist.github.com")
    me("install 'https://git.example.com/group/sub/project/-/tree/main/skills/a?ref_type=heads'")
    me("install https://gist.github.com/someone/abc123")
    assert me.installed() == ["a", "g"]


def test_autocrlf_changes_nothing(me, machine, upstream):
    me("install acme/skills -s pdf")
    other = machine()
    other.git("config", "--global", "core.autocrlf", "true")
    other("install acme/skills -s pdf")
    assert other.snapshot() == me.snapshot()


def test_inside_a_git_hook_the_callers_repository_is_untouched(me, upstream):
    me.git("init", "-q")
    dot_git = me.project / ".git"
    before = read(dot_git, ())
    env = {"GIT_DIR": dot_git, "GIT_INDEX_FILE": dot_git / "index", "GIT_OBJECT_DIRECTORY": dot_git / "objects"}
    me("install acme/skills -s pdf", env={name: str(path) for name, path in env.items()})
    assert read(dot_git, ()) == before


def test_link_to_the_users_machine_lfs_and_submodule_are_refused(me, server):
    secret = write(me.home, {"secret": "hunter2"}) / "secret"
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"
    repo = server.repo("acme/odd", skill("a", files={"key": Link(secret)}) | skill("b", files={"m.bin": pointer}))
    repo.commit(skill("c") | skill("d"))
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head},skills/c/sub")
    repo.git("commit", "-qm", "submodule")
    assert "skills/a/key is a link that leaves the source" in me("install acme/odd -s a", 2).err
    assert "m.bin is a Git LFS pointer" in me("install acme/odd -s b", 2).err
    assert "skills/c/sub is a git submodule" in me("install acme/odd -s c", 2).err
    me("install acme/odd -s d")


def assert_secret_kept(me, *results):
    files = read(me.project, ()) | read(me.cache, ())
    assert not [path for path, data in files.items() if "s3cret" in path or b"s3cret" in data]
    assert not [result for result in results if "s3cret" in result.text]


@pytest.mark.parametrize("variable", ["GH_TOKEN", "GITHUB_TOKEN"])
def test_token_goes_to_github_alone_and_is_never_stored(me, server, upstream, variable):
    server.logins = {"github.com/acme": "x-access-token:s3cret", "git.example.com": "nobody:knows"}
    other = server.repo("a/b", skill("x"), "git.example.com")
    me.git("config", "--global", "credential.helper", "store")
    assert "GH_TOKEN" in me("install acme/skills -s pdf", 2).err
    me.env[variable] = "s3cret"
    assert_secret_kept(me, me("install acme/skills -s pdf -v"), me(f"install {other.url}", 2))
    assert not [seen for seen in server.seen if "example" in seen.url and "Authorization" in seen.headers]
    assert not (me.home / ".git-credentials").exists()


def test_token_does_not_follow_git_through_a_redirect(me, server):
    server.repo("a/b", skill("x"), "git.example.com")
    server.logins = {"git.example.com": "nobody:knows"}
    target = {"Location": "https://git.example.com/a/b.git/info/refs?service=git-upload-pack"}
    server.put("https://github.com/acme/moved.git/info/refs", lambda handler: handler.reply(302, headers=target))
    me("install acme/moved", 2, env={"GH_TOKEN": "s3cret"})
    elsewhere = [seen for seen in server.seen if "example" in seen.url]
    assert elsewhere and not [seen for seen in elsewhere if "Authorization" in seen.headers]


def test_password_in_a_url_or_from_gits_own_helper(me, server):
    repo = server.repo("a/b", skill("x"), "git.example.com")
    server.logins = {"git.example.com": "me:s3cret"}
    wrong = me("install https://me:s3cret2@git.example.com/a/b.git", 2)
    assert_secret_kept(me, wrong, me("install https://me:s3cret@git.example.com/a/b.git"))
    repo.commit(skill("x", body="two\n"))
    me("update", 2)
    me.git("config", "--global", "credential.helper", "store")
    write(me.home, {".git-credentials": "https://me:s3cret@git.example.com\n"})
    me("update")
    assert me.body("x") == "two\n"


@pytest.fixture
def ssh(me, tmp_path):
    """Stands in for ssh: it asks on the terminal while its key is locked, then runs the command here."""
    repo = Repo(tmp_path / "ssh/ops/skills.git")
    repo.commit(skill("triage", body="one\n"))
    script = f"""
import os, sys
if os.environ.get("LOCKED"):
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
        os.write(terminal, b"Enter passphrase: ")
        assert os.read(terminal, 99).strip() == b"open"
    except (OSError, AssertionError):
        sys.exit("git@git.example.com: Permission denied (publickey).")
assert "git@git.example.com" in sys.argv
os.chdir({str(tmp_path / "ssh")!r})
os.execvp("sh", ["sh", "-c", sys.argv[-1].replace("git-", "git ")])
"""
    write(tmp_path, {"ssh.py": script})
    me.env |= {"GIT_SSH_COMMAND": f"{sys.executable} {tmp_path / 'ssh.py'}", "GIT_SSH_VARIANT": "ssh"}
    return repo


def test_ssh_source_is_updated_over_ssh(me, ssh, server):
    me("install git@git.example.com:ops/skills.git")
    ssh.commit(skill("triage", body="two\n"))
    me("update")
    assert (me.body("triage"), me.pins["triage"]["source"]) == ("two\n", "git@git.example.com:ops/skills.git")
    assert not server.seen


def test_passphrase_is_asked_only_on_a_terminal(me, ssh):
    me.env["LOCKED"] = "1"
    assert "ssh-add" in me.spawn("install git@git.example.com:ops/skills.git", 2).err
    me.at_terminal("install git@git.example.com:ops/skills.git", ("passphrase", "open\n"), ("passphrase", "open\n"))
    assert me.installed() == ["triage"]


def test_insteadof_applies(me, tmp_path):
    Repo(tmp_path / "mirror/acme/x.git").commit(skill("x"))
    me.git("config", "--global", f"url.{(tmp_path / 'mirror').as_uri()}/.insteadOf", "https://github.com/")
    me("install acme/x")
    assert me.pins["x"]["source"] == "https://github.com/acme/x.git"


def test_github_without_git_gives_the_same_lock(me, machine, upstream):
    upstream.git("tag", "-am", "v1", "v1")
    upstream.commit(skill("pdf", body="two\n") | {".gitattributes": "* text=auto eol=lf\n/tests export-ignore\n"})
    bare = machine()
    for line in ("install acme/skills -s pdf", "install acme/skills#v1 -s notes"):
        me(line)
        bare(line, env={"PATH": str(bare.home)})
    assert bare.snapshot() == me.snapshot()
    assert "needs git" in bare("install https://git.example.com/a.git", 2, env={"PATH": str(bare.home)}).err


@pytest.mark.parametrize("rule", ["*.txt export-ignore", "skills/pdf/a.txt export-subst", "*.txt eol=crlf"])
def test_without_git_a_skill_that_an_archive_could_alter_is_refused(me, upstream, rule):
    upstream.commit({"skills/pdf/a.txt": "$Format:%H$\n", ".gitattributes": rule})
    assert "needs git" in me("install acme/skills -s pdf", 2, env={"PATH": str(me.home)}).err


def test_private_github_without_git(me, server, upstream):
    server.logins = {"github.com/acme": "x-access-token:s3cret", "api.github.com": "s3cret"}
    server.put(f"https://codeload.github.com/acme/skills/tar.gz/{upstream.head}", lambda handler: handler.reply(404))
    tarball = f"https://api.github.com/repos/acme/skills/tarball/{upstream.head}"
    server.put(tarball, lambda handler: handler.archive("acme", "skills", "", upstream.head))
    assert_secret_kept(me, me("install acme/skills -s pdf", env={"PATH": str(me.home), "GH_TOKEN": "s3cret"}))
    assert me.installed() == ["pdf"]


def test_a_rewritten_history_fails_only_its_own_skill(me, machine, upstream):
    me("install acme/skills -s notes")
    upstream.commit(skill("pdf", body="two\n"))
    me("install acme/skills -s pdf")
    me.commit()
    upstream.git("reset", "-q", "--hard", "HEAD~")
    upstream.git("reflog", "expire", "--expire=now", "--all")
    upstream.git("gc", "-q", "--prune=now")
    mate = machine().clone(me)
    assert "does not have the commit" in mate("sync", 2).err
    assert mate.installed() == ["notes"]


@pytest.mark.parametrize("damage", ["garble", "halve", "lock"])
def test_a_damaged_cache_heals(me, upstream, damage):
    me("install acme/skills -s pdf")
    for index, path in enumerate(sorted(path for path in me.cache.rglob("*") if path.is_file())):
        if damage == "garble":
            data = path.read_bytes()
            path.chmod(0o644)
            path.write_bytes(data[: len(data) // 2] + b"\xff" * 8 + data[len(data) // 2 + 8 :])
        elif damage == "halve" and (index % 2 or path.parent.name == "skills"):
            path.unlink()
        elif path.name == "shallow":
            path.with_name("shallow.lock").touch()
    shutil.rmtree(me.project / ".claude")
    me("sync")
    upstream.commit(skill("notes", body="two\n"))
    me("install acme/skills -s notes")
    assert (me.body("pdf"), me.body("notes")) == ("one\n", "two\n")


def test_a_blob_over_the_limit(me, upstream):
    upstream.commit({"skills/pdf/big": os.urandom(1_500_000)})
    assert "over the limit of 1 MB" in me("install acme/skills -s pdf", 2, env={"SKILLPM_MAX_SKILL_MB": "1"}).err


@pytest.mark.parametrize(
    "settings",
    [
        "safe.bareRepository=explicit fetch.prune=true fetch.pruneTags=true fetch.all=true transfer.fsckObjects=true",
        "core.autocrlf=true core.quotePath=true color.ui=always core.abbrev=7 fetch.writeCommitGraph=true",
        "protocol.version=0 submodule.recurse=true",
    ],
)
def test_a_persons_own_git_settings_change_nothing(me, upstream, settings):
    for setting in settings.split():
        me.git("config", "--global", *setting.split("="))
    me("install acme/skills -s pdf")
    me("cache clean")
    me.write({".claude": None, ".agents": None})
    me("sync --locked")
    assert me.body("pdf") == "one\n"
    upstream.commit(skill("pdf", body="two\n"))
    me("update")
    assert (me.copy("pdf") / "SKILL.md").read_bytes().endswith(b"---\ntwo\n")


def test_a_skill_with_many_files_and_equal_ones_arrives_whole(me, server):
    files = {f"notes/{number}.md": str(number % 70) for number in range(150)}
    server.repo("acme/long", skill("long", files=files))
    me("install acme/long")
    assert {path: (me.copy("long") / path).read_text() for path in files} == files
