"""`https://NAME@host/`, where NAME either picks a stored login or is a token."""

import pytest

from tests.support.builders import Exe, skill, write, zip_of

STORED = "https://private:other@github.com\nhttps://work:right@github.com\n"


@pytest.fixture
def stored(me):
    write(me.home, {".gitconfig": "[credential]\nhelper = store\n", ".git-credentials": STORED})
    return me.home / ".git-credentials"


def test_a_name_picks_the_stored_login(me, server, upstream, stored):
    server.logins = {"github.com/acme": "work:right"}
    me("install https://work@github.com/acme/skills.git -s pdf")
    assert not [seen for seen in server.seen if seen.status == 401 and "Authorization" in seen.headers]
    assert sorted(stored.read_text().split()) == STORED.split()


def test_a_name_with_no_stored_login_erases_no_other(me, server, upstream, stored):
    server.logins = {"github.com/acme": "third:secret"}
    me("install https://third@github.com/acme/skills.git -s pdf", 2)
    assert stored.read_text() == STORED


@pytest.mark.parametrize(("accepted", "code"), [("s3cret:", 0), ("another:", 2)])
def test_a_bare_token_reaches_the_server_alone(me, server, upstream, stored, accepted, code):
    server.logins = {"github.com/acme": accepted}
    write(me.home, {"askpass": Exe(f'#!/bin/sh\necho "$@" >> "{me.home}/prompts"\n')})
    env = {"GIT_ASKPASS": str(me.home / "askpass"), "GIT_TRACE": str(me.home / "trace")}
    result = me("install https://s3cret@github.com/acme/skills.git -s pdf", code, env=env)
    assert "s3cret" not in result.text
    assert not [path for path in me.root.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_a_name_takes_its_password_from_netrc_for_a_download(me, server):
    server.put("https://example.com/pdf.zip", zip_of(skill("pdf", "")))
    server.logins = {"example.com": "work:right"}
    write(me.home, {".netrc": "machine example.com login work password right\n"})
    me("install https://work@example.com/pdf.zip")
    assert me.installed() == ["pdf"]
