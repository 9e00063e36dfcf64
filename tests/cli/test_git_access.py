"""Signing in to a git host over HTTPS: with the user's settings for the project, and what is said when it fails."""

import pytest

from tests.cli.test_costs import SPY
from tests.support.builders import skill, write
from tests.support.needs import needs

REFS = "https://github.com/acme/skills.git/info/refs"
TEXT = {"Content-Type": "text/plain"}


def helper(password):
    return f'helper = "!f() {{ echo username=me; echo password={password}; }}; f"\n'


def configure(me, work, before="", after=""):
    """`work` is included for this project alone."""
    include = f'[includeIf "gitdir:{me.project}/"]\npath = work\n'
    write(me.home, {".gitconfig": before + include + after, "work": work})
    me.git("init", "-q")


@pytest.fixture
def private(server, upstream):
    server.logins = {"github.com/acme": "me:s3cret"}


def test_a_helper_that_is_set_for_this_project_is_used_here_alone(me, private):
    configure(me, f"[credential]\nhelper =\n{helper('s3cret')}", before=f"[credential]\n{helper('personal')}")
    me("install acme/skills -s pdf")
    assert me.installed() == ["pdf"]
    elsewhere = write(me.root / "elsewhere", {"skillpm.toml": ""})
    assert "needs a sign-in" in me("install acme/skills -s pdf", 2, elsewhere).err


def test_it_reaches_a_worktree_that_lies_elsewhere(me, private):
    configure(me, f"[credential]\n{helper('s3cret')}")
    me.write({"README.md": ""})
    me.commit()
    me.git("worktree", "add", "-q", me.root / "tree")
    me("install acme/skills -s pdf", cwd=me.root / "tree")
    assert (me.root / "tree/.claude/skills/pdf/SKILL.md").exists()


def test_it_reaches_a_submodule(me, server):
    inner = server.repo("private/y", skill("y", ""))
    outer = server.repo("acme/outer", {".gitmodules": f'[submodule "y"]\npath = skills/y\nurl = {inner.url}\n'})
    outer.git("update-index", "--add", "--cacheinfo", f"160000,{inner.head},skills/y")
    outer.git("commit", "-qm", "submodule")
    server.logins = {"github.com/private": "me:s3cret"}
    configure(me, f"[credential]\n{helper('s3cret')}")
    me("install acme/outer -s y")
    assert me.installed() == ["y"]


def test_a_later_setting_still_wins(me, private):
    later = f'[credential "https://github.com"]\nhelper =\n{helper("s3cret")}'
    configure(me, f"[credential]\n{helper('wrong')}", after=later)
    me("install acme/skills -s pdf")
    assert me.installed() == ["pdf"]


def test_each_header_is_sent_once_and_the_environment_still_counts(me, server, upstream):
    headers = []

    def record(handler):
        headers.extend(handler.headers.get_all("X-From"))
        handler.reply(404)

    server.put(REFS, record)
    configure(me, "[http]\nsslVerify\nextraHeader = X-From: work\n", before="[http]\nextraHeader = X-From: home\n")
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": "X-From: env"}
    me("install acme/skills", 2, env=env)
    assert headers == ["home", "work", "env"]


def test_the_projects_own_settings_run_nothing(me, private):
    configure(me, "")
    me.git("config", "credential.helper", f"!touch {me.root}/ran")
    me("install acme/skills -s pdf", 2)
    assert not (me.root / "ran").exists()


def test_only_someone_with_includes_pays_a_process_and_only_to_reach_a_server(me, machine, upstream):
    other = machine()
    configure(other, "")
    me.git("init", "-q")
    counts = [user.spawn("install acme/skills -s pdf", prelude=SPY).err.count("PROCESS") for user in (me, other)]
    assert counts[1] == counts[0] + 1
    assert "PROCESS" not in other.spawn("sync", prelude=SPY).err


def test_a_token_that_lacks_single_sign_on(me, server, private):
    server.logins = {"github.com/acme": "x-access-token:s3cret"}
    said = b"\nacme enforces SAML SSO.\nVisit https://github.com/orgs/acme/sso?authorization_request=A1\n"
    server.put(REFS, lambda handler: handler.reply(403, said, TEXT))
    assert me("install acme/skills", 2, env={"GH_TOKEN": "s3cret"}).err.splitlines() == [
        "error: could not sign in to acme/skills: acme enforces SAML SSO.",
        "  Visit https://github.com/orgs/acme/sso?authorization_request=A1",
        "  unable to access 'https://github.com/acme/skills.git/': The requested URL returned error: 403",
        "hint: authorize your token for the organization's single sign-on",
    ]


@pytest.mark.parametrize(
    ("status", "said", "first_line", "hint"),
    [
        (503, b"\n====\nBack at noon\n", "could not fetch acme/skills: Back at noon", "try again later"),
        (503, b"\n", "could not fetch acme/skills: unable to access", "try again later"),
        (403, b"Your \x1b[2Jaddress is barred", "could not sign in to acme/skills: Your ", "may read the repository"),
    ],
)
@needs("git")
def test_the_reason_is_never_a_bare_remote_line(me, server, status, said, first_line, hint):
    server.put(REFS, lambda handler: handler.reply(status, said, TEXT))
    error = me("install acme/skills", 2).err
    assert error.startswith(f"error: {first_line}") and "\x1b" not in error
    assert hint in error.splitlines()[-1]


@needs("git")
def test_what_the_server_says_of_a_stale_token_is_shown(me, server):
    def expired(handler):
        said = b"That token has expired." if "Authorization" in handler.headers else b""
        handler.reply(401, said, TEXT | {"WWW-Authenticate": 'Basic realm="test"'})

    server.put(REFS, expired)
    assert me("install acme/skills", 2, env={"GH_TOKEN": "s3cret"}).err.splitlines() == [
        "error: acme/skills does not exist, or needs a sign-in that it did not get",
        "  That token has expired.",
        "hint: check the spelling; if it is private, set GH_TOKEN or give git a credential helper",
    ]


def test_where_insteadof_leads_from_ssh_to_https_the_hint_is_about_https(me, private):
    me.git("config", "--global", "url.https://me:wr0ng@github.com/.insteadOf", "git@github.com:")
    assert me("install git@github.com:acme/skills.git", 2).err.splitlines()[1:] == [
        "  your git's insteadOf leads to https://github.com/acme/skills.git",
        "hint: check the spelling; if it is private, give git a credential helper",
    ]
