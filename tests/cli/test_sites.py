import hashlib
import json

import pytest

from tests.support.builders import Exe, read, skill, skill_md, tar_of, zip_of

SITE = "https://example.com"
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


def entry(server, name, data, at=None, site=SITE, **more):
    data = data.encode() if isinstance(data, str) else data
    digest = hashlib.sha256(data).hexdigest()
    url = at or f"{digest[:8]}.bin"
    server.put(at or f"{site}/.well-known/agent-skills/{url}", data)
    kind = "skill-md" if data.startswith(b"---") else "archive"
    return {"name": name, "type": kind, "description": f"On {name}.", "url": url, "digest": f"sha256:{digest}"} | more


def publish(server, *entries, site=SITE, schema=SCHEMA):
    server.put(f"{site}/.well-known/agent-skills/index.json", json.dumps({"$schema": schema, "skills": entries}))


def downloads(server):
    return [one.url for one in server.seen if not one.url.endswith("index.json")]


def test_each_kind_of_file_installs(me, server):
    publish(
        server,
        entry(server, "lone", skill_md("lone"), extra="ignored"),
        entry(server, "zipped", zip_of(skill("zipped", "", files={"run.sh": Exe("x")}))),
        entry(server, "far", tar_of(skill("far", "")), at="https://cdn.example.com/far.tgz"),
    )
    me(f"install {SITE} -s '*'")
    assert me.installed() == ["far", "lone", "zipped"]
    assert me.pins["zipped"]["executable"] == ["run.sh"]
    assert me.manifest["skills"]["far"] == SITE and "file" not in me.pins["far"]


def test_listing_and_choosing_download_no_other_skill(me, server):
    publish(server, *(entry(server, name, skill_md(name)) for name in "abc"))
    assert "On b." in me(f"install {SITE} --list").out and not downloads(server)
    me(f"install {SITE} -s b")
    assert len(downloads(server)) == 1


@pytest.mark.parametrize("end", ["", "/", "/.well-known/agent-skills/index.json", "/.well-known/agent-skills/"])
def test_every_spelling_is_one_source(me, server, end):
    publish(server, entry(server, "a", skill_md("a")))
    me(f"install {SITE}{end}")
    assert me.manifest["skills"] == {"a": SITE}


def test_a_path_has_its_own_index_and_not_the_hosts(me, server):
    publish(server, entry(server, "a", skill_md("a")))
    assert "index.json below it" in me(f"install {SITE}/docs", 2).err
    server.put(f"{SITE}/docs", "<html>")
    publish(server, entry(server, "b", skill_md("b"), site=f"{SITE}/docs"), site=f"{SITE}/docs")
    me(f"install {SITE}/docs")
    assert me.installed() == ["b"]


def test_a_wrong_digest_is_refused_before_unpacking(me, server):
    publish(server, entry(server, "a", b"PK\x03\x04 not even a zip", digest="sha256:" + "0" * 64))
    text = me(f"install {SITE}", 2).err
    assert "was not opened" in text and "expected sha256:000" in text and not me.snapshot()


def test_update_downloads_only_when_the_digest_moves(me, server):
    publish(server, entry(server, "a", skill_md("a", "one")))
    me(f"install {SITE}")
    me("cache clean")
    server.reset()
    before = me.snapshot()
    me("update")
    assert server.seen and not downloads(server) and me.snapshot() == before
    publish(server, entry(server, "a", skill_md("a", "two")))
    me("outdated", 1)
    me("update")
    assert me.body("a") == "two"


def test_an_old_lock_restores_while_its_file_is_there(me, machine, server):
    publish(server, old := entry(server, "a", skill_md("a", "one")))
    me(f"install {SITE}")
    me.commit()
    publish(server, entry(server, "a", skill_md("a", "two")))
    (other := machine().clone(me))("sync --locked")
    assert other.body("a") == "one"
    del server.files[f"example.com/.well-known/agent-skills/{old['url']}"]
    assert "not what the lock pins" in (late := machine().clone(me))("sync", 2).err and not late.installed()


@pytest.mark.parametrize(
    "file",
    ["../other/a", "//cdn.example.com/a", "%2e%2e/a", "https://cdn.example.com/a", "/team/../a", "@cdn.example.com/a"],
)
def test_a_lock_cannot_lead_out_of_its_site(me, machine, server, file):
    publish(server, entry(server, "a", skill_md("a"), site=f"{SITE}/team"), site=f"{SITE}/team")
    me(f"install {SITE}/team/")
    me.edit("skillpm.lock", me.pins["a"]["file"], file)
    me.commit()
    server.reset()
    machine().clone(me)("sync")
    assert all(one.url.startswith("example.com/team/.well-known/") for one in server.seen)


def test_the_older_format(me, server):
    files = skill("a", "", files={"refs/my notes.md": "notes"})
    server.put(f"{SITE}/.well-known/agent-skills/index.json", "<html>a page for every address")
    server.put(f"{SITE}/.well-known/skills/index.json", json.dumps({"skills": [{"name": "a", "files": list(files)}]}))
    for path, text in files.items():
        server.put(f"{SITE}/.well-known/skills/a/{path}", text)
    me(f"install {SITE}")
    assert read(me.copy("a")) == {path: text.encode() for path, text in files.items()}
    server.put(f"{SITE}/.well-known/skills/a/refs/my notes.md", "new")
    me("update")
    assert read(me.copy("a"))["refs/my notes.md"] == b"new"


def test_an_older_index_cannot_name_a_file_outside_the_skill(me, server):
    index = {"skills": [{"name": "a", "files": ["SKILL.md", "../../x"]}]}
    server.put(f"{SITE}/.well-known/skills/index.json", json.dumps(index))
    assert "leads out of the skill" in me(f"install {SITE}", 2).err and not downloads(server)


def test_bad_entries_are_skipped_aloud(me, server):
    good = entry(server, "a", skill_md("a"))
    publish(
        server, good, good | {"name": "b", "type": "video"}, good | {"name": "../c"}, 7, good | {"name": "d", "url": 1}
    )
    assert len(me(f"install {SITE} -s '*' --json").json["warnings"]) == 4 and me.installed() == ["a"]


@pytest.mark.parametrize("text", ["[]", "{", '{"skills": 3}', '{"$schema": "later", "skills": []}', "[" * 99999])
def test_an_index_that_cannot_be_understood_is_an_error(me, server, text):
    server.put(f"{SITE}/.well-known/agent-skills/index.json", text)
    assert "index.json" in me(f"install {SITE}", 2).err


@pytest.mark.parametrize("url", ["http://127.0.0.1:1/a", "file:///etc/hostname"])
def test_an_entry_must_be_https(me, server, url):
    publish(server, entry(server, "a", skill_md("a"), url=url))
    assert "not HTTPS" in me(f"install {SITE}", 2).err


def test_a_login_reaches_the_site_and_no_other_host(me, server):
    server.logins["example.com/"] = "me:secret"
    publish(server, entry(server, "a", skill_md("a")), entry(server, "b", skill_md("b"), "https://cdn.example.com/b"))
    me("install https://me:secret@example.com -s a b")
    assert [one.headers.get("Authorization") for one in server.seen if one.url.startswith("cdn")] == [None]
    assert not any(b"secret" in data for data in read(me.root, ()).values())


def test_a_set_follows_a_site(me, server):
    publish(server, first := entry(server, "a", skill_md("a")))
    me(f"install {SITE} --all")
    publish(server, first, entry(server, "b", skill_md("b")))
    me("update")
    assert me.installed() == ["a", "b"]


def test_import_adopts_what_came_from_a_site(me, server):
    publish(server, entry(server, "a", skill_md("a")))
    lock = {"skills": {"a": {"source": "example.com", "sourceUrl": SITE, "sourceType": "well-known"}}}
    me.write(skill("a", ".agents/skills/a") | {"skills-lock.json": json.dumps(lock)})
    me("import")
    assert me.manifest["skills"] == {"a": SITE}


PAGE = f"{SITE}/acme/skills/a"
ARCHIVE = "/api/v1/agent-skills/acme/a/archive"


@pytest.fixture
def hub(server):
    """Publishes a version as ClawHub does: each skill's page has an index, and the archives are served by its API."""
    archives = {}
    server.put(SITE + ARCHIVE, lambda handler: handler.reply(200, archives[handler.path]))

    def release(body, query):
        url = f"{ARCHIVE}?{query}"
        archives[url] = zip_of(skill("a", "", body=body))
        digest = f"sha256:{hashlib.sha256(archives[url]).hexdigest()}"
        publish(server, {"name": "a", "type": "archive", "url": url, "digest": digest}, site=PAGE)

    release("one", "version=1.0.0")
    return release


def test_an_old_lock_restores_an_archive_that_is_not_below_the_page(me, machine, hub):
    me(f"install {PAGE}")
    assert (me.lock["version"], me.pins["a"]["file"]) == (2, f"{ARCHIVE}?version=1.0.0")
    me.commit()
    hub("two", "version=2.0.0%2Bb")
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.body("a") == "one"
    mate("update")
    assert (mate.body("a"), mate.pins["a"]["file"]) == ("two", f"{ARCHIVE}?version=2.0.0%2Bb")


def test_a_released_lock_without_that_address_stays_as_it_is(me, machine, hub):
    me(f"install {PAGE}")
    me.edit("skillpm.lock", f'file = "{ARCHIVE}?version=1.0.0"\n', "")
    me.edit("skillpm.lock", "version = 2", "version = 1")
    me.commit()
    mate = machine().clone(me)
    mate("sync")
    mate("update")
    assert mate.body("a") == "one" and not mate.git("status", "--porcelain")


def test_a_signed_address_is_not_kept(me, hub):
    hub("one", "version=1&signature=s3cret")
    me(f"install {PAGE}")
    assert "file" not in me.pins["a"]


def test_the_policy_judges_an_address_that_only_the_lock_gives(me, machine, server, hub):
    me(f"install {PAGE}")
    me.edit("skillpm.toml", "[skills]", '[policy]\nsources = ["example.com/acme"]\n[skills]')
    me.commit()
    hub("two", "version=2.0.0")
    mate = machine().clone(me)
    server.reset()
    assert f"does not allow {SITE}{ARCHIVE}" in mate("sync", 1).err
    assert not any(ARCHIVE in url for url in downloads(server)) and not mate.installed()
    mate.edit("skillpm.toml", '"example.com/acme"', '"example.com/acme", "example.com/api/v1/agent-skills/acme"')
    mate("sync")
    assert mate.body("a") == "one"
