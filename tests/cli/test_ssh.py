"""Git sources over SSH, against a real sshd."""

import os

import pytest

from tests.support.builders import skill, write
from tests.support.sshd import Sshd, lacking

NEEDED = bool(os.environ.get("CI"))
BANNER = (
    "*********\nAuthorized use only. Sign in with SSO.\nRepository or page not found? Ask the help desk.\n*********\n"
)
KEY_HINT = "hint: check that the host knows your SSH key; `ssh-add` unlocks a key with a passphrase"


@pytest.fixture
def sshd(me, tmp_path):
    if lacking():
        (pytest.fail if NEEDED else pytest.skip)(f"needs {lacking()}")
    sshd = Sshd(tmp_path / "sshd")
    sshd.greet(BANNER)
    me.env["GIT_SSH_COMMAND"] = sshd.command()
    yield sshd
    sshd.stop()


@pytest.fixture
def repo(sshd):
    return sshd.repo("ops/skills", skill("triage", body="one\n"))


def test_install_restore_and_update(me, machine, server, sshd, repo):
    assert "Authorized" not in me(f"install {repo.url}").text
    assert (me.pins["triage"]["source"], me.pins["triage"]["commit"]) == (repo.url, repo.head)
    me.commit()
    repo.commit(skill("triage", body="two\n"))
    mate = machine().clone(me)
    mate.env["GIT_SSH_COMMAND"] = sshd.command()
    mate("sync --locked")
    assert mate.body("triage") == "one\n"
    mate("update")
    assert mate.body("triage") == "two\n"
    assert not server.seen


def test_a_refused_key_is_the_reason_and_not_the_banner(me, sshd, repo):
    me.env["GIT_SSH_COMMAND"] = sshd.command(sshd.new_key("stranger"))
    error, hint = me(f"install {repo.url}", 2).err.splitlines()
    assert error.startswith(f"error: could not sign in to {repo.url}: ")
    assert error.endswith("@127.0.0.1: Permission denied (publickey).")
    assert hint == KEY_HINT


def test_a_key_that_ssh_will_not_use_is_named(me, sshd, repo):
    sshd.key.chmod(0o644)
    assert f'Load key "{sshd.key}": bad permissions' in me(f"install {repo.url}", 2).err.splitlines()[0]


def test_a_passphrase_is_asked_only_on_a_terminal(me, sshd, repo):
    locked = sshd.new_key("locked", "open sesame")
    write(sshd.root, {"user.pub": locked.with_suffix(".pub").read_text()})
    me.env["GIT_SSH_COMMAND"] = sshd.command(locked)
    assert KEY_HINT in me.spawn(f"install {repo.url}", 2).err
    me.at_terminal(f"install {repo.url}", *[("passphrase for", "open sesame\n")] * 2)
    assert me.installed() == ["triage"]


def test_an_unknown_or_changed_host_key(me, sshd, repo):
    write(sshd.root, {"known_hosts": ""})
    unknown = me(f"install {repo.url}", 2).err
    assert "Host key verification failed" in unknown and "known_hosts" in unknown and "ssh-add" not in unknown
    sshd.trust(sshd.new_key("former"))
    assert "has changed" in me(f"install {repo.url}", 2).err.splitlines()[0]


def test_a_missing_repository_or_ref(me, sshd, repo):
    assert "does not appear to be a git repository" in me(f"install {sshd.url}none.git", 2).err.splitlines()[0]
    [problem] = me(f"install {repo.url}#nope --json", 2).json["problems"]
    assert problem["kind"] == "not-found"


def test_a_host_that_is_down(me, sshd, repo):
    sshd.stop()
    assert me(f"install {repo.url}", 2).err.splitlines() == [
        f"error: could not fetch {repo.url}: ssh: connect to host 127.0.0.1 port {sshd.port}: Connection refused",
        "hint: check the address, and that ssh reaches the host",
    ]


@pytest.mark.parametrize(
    ("said", "reason", "hint"),
    [
        ("ERROR: Repository not found.\n", "Repository not found.", "the account of your SSH key"),
        (
            "remote: \nremote: =====\nremote: \nremote: ERROR: That project could not be found.\nremote: \n",
            "That project could not be found.",
            "the account of your SSH key",
        ),
        (
            "ERROR: acme enforces SAML SSO.\nVisit https://example.com/sso\n",
            "acme enforces SAML SSO.\n  Visit https://example.com/sso",
            "authorize your SSH key",
        ),
        ("Unauthorized\n", "Unauthorized", "that ssh reaches the host"),
    ],
)
def test_the_servers_own_reason(me, sshd, repo, said, reason, hint):
    sshd.refuse(said)
    error, _, given_hint = me(f"install {repo.url}", 2).err.partition("\nhint: ")
    assert error.endswith(f"{repo.url}: {reason}")
    assert hint in given_hint


def test_where_insteadof_leads_to_ssh_the_hint_is_about_ssh(me, sshd, repo):
    me.git("config", "--global", f"url.{sshd.url}.insteadOf", "https://github.com/")
    stranger = {"GIT_SSH_COMMAND": sshd.command(sshd.new_key("stranger")), "GH_TOKEN": "s3cret"}
    error, route, hint = me("install ops/skills", 2, env=stranger).err.splitlines()
    assert error.endswith("Permission denied (publickey).")
    assert route == f"  your git's insteadOf leads to ssh://127.0.0.1:{sshd.port}{repo.path}"
    assert hint == KEY_HINT
    me("install ops/skills")
    assert me.pins["triage"]["source"] == "https://github.com/ops/skills.git"


def test_a_key_that_is_set_for_this_project_is_used(me, sshd, repo):
    del me.env["GIT_SSH_COMMAND"]
    me.git("config", "--global", "core.sshCommand", sshd.command(sshd.new_key("personal")))
    me.git("config", "--global", f"includeIf.gitdir:{me.project}/.path", "work")
    me.git("config", "--file", me.home / "work", "core.sshCommand", sshd.command())
    me.git("init", "-q")
    me(f"install {repo.url}")
    assert me.installed() == ["triage"]
    assert KEY_HINT in me(f"install -g {repo.url}", 2).err
