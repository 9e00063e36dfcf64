"""A secret in a typed address serves one run, and is neither stored nor shown."""

import os
from unittest import mock

import pytest

from skillpm import api
from tests.support.builders import read, skill, zip_of

URL = "https://example.com/download"
SECRET = "hunter2"


def archive(name):
    return zip_of(skill(name, name))


def assert_kept(me, *results):
    assert SECRET not in f"{[result.text for result in results]}{read(me.project, ())}{read(me.home, ())}"


@pytest.mark.parametrize("part", ["?access_key={}", "?{}", "?v=1;k={}", "?v=1&code={}", "#key={}"])
def test_any_unknown_parameter_serves_one_run(me, server, part):
    server.put(URL, archive("tide"))
    result = me(f"install '{URL}{part.format(SECRET)}' -v")
    assert me.manifest["skills"]["tide"] == URL + ("?v=1" if "v=1" in part else "")
    assert "is not saved" in result.err
    assert (SECRET in server.seen[0].url) == part.startswith("?")
    assert_kept(me, result, me(f"remove '{URL}{part.format(SECRET)}'"), me("undo"))


@pytest.mark.parametrize(
    "line",
    [
        "install 'https://example.com/a.zip;session={}'",
        "install 'https://me:a/{}@example.com/a.zip'",
        "install 'http://example.com/a.zip?k={}' --json",
        "install 'ssh://me:{}@example.com/a.git'",
        "install me:{}@github.com/a/b",
        "install 'acme/absent#key={}'",
        "install '--from=https://example.com/skillpm.lock?k={}'",
        "install 'npx skills add \"https://example.com/a.zip?k={}&j=1\"'",
        "remove 'https://me:{}@example.com/a.git' --json",
        "index remove 'https://example.com/?k={}'",
        "list 'https://example.com/?k={}'",
        "'https://example.com/?k={}'",
    ],
)
def test_no_error_quotes_a_secret(me, line):
    assert_kept(me, me(line.format(SECRET), 2))


def test_a_login_given_to_remove_stays_out_of_the_history(me, server):
    server.repo("a/b", skill("tide"), host="git.example.com")
    url = f"https://me:{SECRET}@git.example.com/a/b.git"
    assert_kept(me, me(f"install {url}"), me(f"remove {url}"))
    assert_kept(me, me("undo"))
    assert me.installed() == ["tide"]


def test_a_manifests_parameters_still_tell_sources_apart(me, server):
    server.put(URL, lambda request: request.reply(200, archive("one" if "id=1" in request.path else "two")))
    me.write({"skillpm.toml": f'[skills]\none = "{URL}?id=1"\ntwo = "{URL}?id=2"\n'})
    me("sync")
    assert "not saved" not in me(f"install '{URL}?id=2'").text
    me(f"remove '{URL}?id=1'")
    assert me.manifest["skills"] == {"two": f"{URL}?id=2"}


def test_a_pattern_or_a_description_is_not_taken_for_an_address(me):
    assert "matches kit:pdf-?x" in me("remove 'kit:pdf-?x'", 2).err
    me(f"new tide -d 'Reads {URL}?id=1'")
    assert f"{URL}?id=1" in str(read(me.project))


def test_two_addresses_that_would_be_saved_as_one_are_refused(me):
    assert "differ only in what may be a secret" in me(f"install '{URL}?id=1' '{URL}?id=2'", 2).err


def test_the_python_api_saves_no_secret(me, server):
    server.put(URL, archive("tide"))
    with mock.patch.dict(os.environ, me.env, clear=True):
        report = api.install(f"{URL}?k={SECRET}", directory=me.project)
    assert SECRET in server.seen[0].url
    assert SECRET not in repr(report)
    assert_kept(me)


def test_a_parameter_in_the_path_is_sent_and_not_saved(me, server):
    url = server.put("https://example.com/a.zip;session=hunter2", zip_of(skill("a", "")))
    assert "hunter2" not in me(f"install '{url}'").text
    assert me.manifest["skills"] == {"a": "https://example.com/a.zip"}


def test_a_login_is_not_repeated_when_the_address_lacks_its_scheme(me):
    text = me("install ann:s3cret@example.com/acme/skills.git --offline", 2).text
    assert "'example.com/acme/skills.git'" in text
    assert "s3cret" not in text
