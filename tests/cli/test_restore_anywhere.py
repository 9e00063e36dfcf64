"""A restore works on every teammate's machine, or says what really stops it."""

import base64
import os
import shlex

import pytest

from tests.support.builders import GIT, Exe, git, read, skill, write
from tests.support.needs import needs

pytestmark = [needs("git"), needs("a POSIX shell")]

TOKEN = {"GH_TOKEN": "s3cret"}
ENCODED = base64.b64encode(b"x-access-token:s3cret").decode()
REFS = "https://github.com/acme/skills.git/info/refs"
LIMITING = b"ERR GitHub is temporarily limiting some unauthenticated downloads. Please retry later or authenticate."
STUB = "echo 'xcode-select: note: No developer tools were found' >&2; exit 1"
OLD_GIT = f"""case " $* " in
*" --version "*) echo git version 2.25.1; exit;;
*" fetch "*) echo "error: unknown option stdin" >&2; exit 129;;
esac
exec {shlex.quote(GIT or "")} "$@"
"""


def intercept(server, answer):
    """Let `answer` reply to a request for a repository, by returning the arguments of a reply."""

    class Intercepting(server.RequestHandlerClass):
        def backend(self, env, body):
            reply = answer(self)
            return self.reply(*reply) if reply else super().backend(env, body)

    server.RequestHandlerClass = Intercepting


def by_status(handler):
    return None if handler.headers["Authorization"] == f"Basic {ENCODED}" else (429,)


def in_the_protocol(handler):
    if handler.command == "POST" and by_status(handler):
        packet = b"%04x%s" % (len(LIMITING) + 4, LIMITING)
        return 200, packet, {"Content-Type": "application/x-git-upload-pack-result"}
    return None


def program(me, name, script):
    write(me.home, {f"bin/{name}": Exe(f"#!/bin/sh\n{script}\n")})
    me.env["PATH"] = f"{me.home / 'bin'}{os.pathsep}{me.env['PATH']}"


def ssh(me, script):
    program(me, "ssh", f'echo "$*" >> ~/ssh-log\n{script}')
    me.env |= {"GIT_SSH_COMMAND": str(me.home / "bin/ssh"), "GIT_SSH_VARIANT": "simple"}


def ssh_to(me, repo):
    ssh(me, f"exec git upload-pack {shlex.quote(str(repo.path))}")


@pytest.mark.parametrize("throttle", [by_status, in_the_protocol])
def test_throttling_is_met_with_the_token(me, server, upstream, throttle):
    intercept(server, throttle)
    assert me("install acme/skills -s pdf", 2).err.endswith("hint: set GH_TOKEN, or try again later\n")
    program(me, "git", f'echo "$*" >> ~/git-log\nexec {shlex.quote(GIT)} "$@"')
    said = me.spawn("install acme/skills -s pdf", env=TOKEN).text
    assert me.installed() == ["pdf"]
    assert "fetch" in (me.home / "git-log").read_text()
    written = [said.encode(), *(file.read_bytes() for file in me.root.rglob("*") if file.is_file())]
    assert not any(secret.encode() in data for data in written for secret in ("s3cret", ENCODED))


@pytest.mark.parametrize("follows", [None, "http.followRedirects", "http.https://github.com/acme.followRedirects"])
def test_the_token_does_not_follow_a_redirect_to_another_host(me, server, follows):
    server.repo("acme/skills", skill("pdf"), host="example.com")
    moved = (301, b"", {"Location": "https://example.com/acme/skills.git/info/refs?service=git-upload-pack"})
    server.put(REFS, lambda handler: handler.reply(*by_status(handler) or moved))
    if follows:
        me.git("config", "--global", follows, "true")
    me("install acme/skills -s pdf", env=TOKEN)
    assert {seen.url.split("/")[0] for seen in server.seen if "Authorization" in seen.headers} == {"github.com"}


@pytest.mark.parametrize("way", ["source", "insteadOf"])
def test_another_host_that_throttles_gets_no_token(me, server, way):
    repo = server.repo("acme/skills", skill("pdf"), host="example.com")
    intercept(server, by_status)
    me.git("config", "--global", "url.https://example.com/.insteadOf", "https://github.com/")
    ssh_to(me, repo)
    error = me(f"install {repo.url if way == 'source' else 'acme/skills'}", 2, env=TOKEN).err
    assert error.endswith("hint: try again later\n")
    assert not any("Authorization" in seen.headers for seen in server.seen)
    assert not (me.home / "ssh-log").exists()


@pytest.mark.parametrize(("method", "status"), [("GET", 502), ("POST", 503), ("GET", 429)])
def test_a_passing_error_is_tried_again(me, server, method, status):
    repo = server.repo("acme/skills", skill("pdf"), host="example.com")
    replies = [(status,)]
    intercept(server, lambda handler: handler.command == method and replies and replies.pop())
    me(f"install {repo.url}")
    assert (me.installed(), replies) == (["pdf"], [])


def test_a_lasting_error_is_tried_three_times(me, server, upstream):
    intercept(server, lambda handler: (502,))
    assert "502" in me("install acme/skills", 2).err
    assert len(server.seen) == 3


@pytest.mark.parametrize("refusal", [(401, b"", {"WWW-Authenticate": "Basic"}), (429,)])
def test_ssh_is_tried_and_the_lock_is_the_same_for_all(me, machine, server, upstream, refusal):
    me("install acme/skills -s pdf")
    me.commit()
    intercept(server, lambda handler: refusal)
    mate, author = machine().clone(me), machine()
    for person, command in ((mate, "sync --locked"), (author, "install acme/skills -s pdf")):
        ssh_to(person, upstream)
        person(command)
        assert (person.installed(), person.lock, person.manifest) == (["pdf"], me.lock, me.manifest)
        assert (person.home / "ssh-log").read_text().startswith("git@github.com git-upload-pack 'acme/skills.git'")


@pytest.mark.parametrize("script", ["echo 'Permission denied (publickey).' >&2; exit 255", "exec sleep 600"])
def test_ssh_that_fails_or_hangs_leaves_the_error_as_it_was(me, server, upstream, script):
    server.logins = {"github.com/acme": "me:s3cret"}
    ssh(me, script)
    assert me("install acme/skills", 2, env={"SKILLPM_TIMEOUT": "3"}).err.splitlines() == [
        "error: acme/skills does not exist, or needs a sign-in that it did not get",
        "hint: check the spelling; if it is private, set GH_TOKEN or give git a credential helper",
    ]


@pytest.mark.parametrize(("script", "cause"), [(STUB, "No developer tools"), (OLD_GIT, "git 2.25 is too old")])
def test_with_an_unusable_git_github_works_and_another_host_names_the_cause(
    me, machine, server, upstream, script, cause
):
    me("install acme/skills -s pdf")
    me.commit()
    mate = machine().clone(me)
    program(mate, "git", script)
    mate.spawn("sync --locked")
    assert mate.installed() == ["pdf"]
    other = server.repo("acme/other", skill("x"), host="example.com")
    error, hint = mate.spawn(f"install {other.url}", 2).err.splitlines()
    assert cause in error
    assert hint == "hint: install git 2.31 or later"


@pytest.mark.parametrize("protocol", ["0", "2"])
def test_a_sha256_repository_is_named(me, protocol):
    folder = write(me.root / "new", skill("pdf"))
    git(folder, "init", "-q", "--object-format=sha256")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "first")
    me.git("config", "--global", "protocol.version", protocol)
    assert "is a SHA-256 repository" in me(f"install {folder.as_uri()}", 2).err
    me(f"install {folder}")


def test_automatic_sync_survives_husky(me, upstream):
    stub = Exe('#!/bin/sh\n. "$(dirname "$0")/h"\n')
    generated = {f".husky/_/{name}": stub for name in ("post-checkout", "post-merge", "post-rewrite")}
    generated[".husky/_/h"] = 'own=".husky/$(basename "$0")"\n[ ! -f "$own" ] || sh -e "$own" "$@"\n'
    me.write(generated | {".husky/_/.gitignore": "*\n", ".husky/post-checkout": "touch ../theirs-ran\n"})
    before = read(me.project / ".husky", ())
    me("install acme/skills -s pdf")
    me.commit()
    me.git("config", "core.hooksPath", ".husky/_")
    me("hooks install")
    me("hooks install")
    me.commit()
    me.git("branch", "earlier")
    me("install acme/skills -s notes")
    me.commit()
    me.write(generated)
    me.git("switch", "-q", "earlier")
    assert me.installed() == ["pdf"]
    assert (me.root / "theirs-ran").exists()
    me("hooks remove")
    assert read(me.project / ".husky", ()) == before


@pytest.fixture
def shared_style(me):
    me.write(skill("style", "shared/style") | {"web/README.md": ""})
    me.commit()
    me("init")
    me("init -C web")
    assert "outside" not in me("install ../shared/style -C web").text
    me.commit()


def test_a_member_uses_a_folder_of_its_workspace(me, machine, shared_style):
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.installed("web/.claude/skills") == ["style"]


@pytest.mark.parametrize("stranger", ["not listed", "another repository"])
def test_the_folder_is_still_outside_for_a_stranger(me, machine, shared_style, stranger):
    mate = machine().clone(me)
    if stranger == "not listed":
        mate.write({"skillpm.toml": ""})
    else:
        mate.git("init", "-q", "web")
    assert "not a part of this project" in mate("sync --locked -C web", 1).err


def test_two_branches_that_each_add_a_skill_merge_cleanly(me, upstream):
    upstream.commit(skill("axe") | skill("zip"))
    me("install acme/skills -s pdf notes")
    me.commit()
    for name in ("axe", "zip"):
        me.git("switch", "-qc", name, "main")
        me(f"install acme/skills -s {name}")
        me.commit()
    me.git("merge", "--no-edit", "axe")
    me("sync --locked")
    assert list(me.manifest["skills"]) == me.installed() == ["axe", "notes", "pdf", "zip"]


@pytest.mark.parametrize(("old", "new"), [("bd", "abcde"), ("db", "dbace")])
def test_an_entry_goes_in_order_only_in_a_sorted_table_and_comments_keep_their_entries(me, old, new):
    def manifest(names):
        lines = [f'# why\n{name} = "./{name}"  # note\n' if name in old else f'{name} = "./{name}"\n' for name in names]
        return f"agents = ['claude-code']\n\n[skills]  # ours\n{''.join(lines)}\n# the end\n"

    for name in new:
        me.write(skill(name, name))
    me.write({"skillpm.toml": manifest(old)})
    me("install ./e ./a ./c")
    assert (me.project / "skillpm.toml").read_text() == manifest(new)
