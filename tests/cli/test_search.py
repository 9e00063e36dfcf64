from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.support.builders import skill, write
from tests.support.server import serve_folder

ROOT = Path(__file__).parents[2]
INDEX = "https://example.com/team.toml"


def index_file(source="acme/skills", **skills):
    rows = "".join(f'{name.replace("_", "-")} = {{ path = "{path}" }}\n' for name, path in skills.items())
    return f'source = "{source}"\nseen = 2026-01-31\n[skills]\n{rows}'


def names(result):
    return [one["name"] for one in result.json["skills"]]


def test_a_right_skill_is_in_the_first_five_for_nine_queries_in_ten(me, server):
    rows = [line.split("\t") for line in (ROOT / "tests/data/search-queries.tsv").read_text().splitlines()[1:]]
    missed = [
        query
        for query, right in rows
        if not any(fnmatchcase(name, one) for name in names(me(f"search {query} -n 5 --json")) for one in right.split())
    ]
    assert len(rows) == 40 and len(missed) <= 4, missed
    assert not server.seen


@pytest.mark.parametrize("query", ["brainstorming", "BRAINSTORMINGS", "brainstroming", "brianstorming", "rainstorming"])
def test_plurals_case_and_typos_are_forgiven(me, query):
    assert "brainstorming" in names(me(f"search {query} -n 3 --json"))


@pytest.mark.parametrize("query", ["'\"'", "'*'", "'qzqzq NEAR(zqzqz'", "qqqqzzzz", "''", "x" * 5000])
def test_query_syntax_is_only_text(me, query):
    assert me(f"search {query} --json").json["ok"]


def test_from_search_to_an_installed_and_locked_skill(me, server):
    repo = server.repo("anthropics/skills", skill("pdf") | skill("mcp-builder"))
    assert me("search mcp builder -n 1").out.splitlines()[-1] == "  skillpm install anthropics/skills -s mcp-builder"
    assert "mcp-builder is in anthropics/skills" in me("install mcp-builder").err
    assert me.manifest["skills"] == {"mcp-builder": "anthropics/skills"}
    assert me.pins["mcp-builder"]["commit"] == repo.head
    assert "installed (project)" in me("search mcp builder -n 1").out


def test_the_same_name_from_another_source_is_not_marked_installed(me, upstream):
    me("install acme/skills -s pdf")
    assert me("search pdf -n 1 --json").json["skills"][0]["installed"] == []


def test_a_name_that_several_sources_offer_is_never_guessed(me, server):
    server.repo("getsentry/skills", skill("brand-guidelines"))
    text = me("install brand-guidelines --yes", 1).err
    assert "install anthropics/skills -s brand-guidelines" in text and "getsentry/skills -s brand-guidelines" in text
    assert not me.snapshot() and not server.seen
    me.at_terminal("install brand-guidelines --yes", ("Which brand-guidelines?", "getsentry"), ("getsentry", "\r"))
    assert me.manifest["skills"] == {"brand-guidelines": "getsentry/skills"}


def test_an_unknown_name_suggests_near_ones(me):
    assert "did you mean brainstorming" in me("install brianstorming", 2).err


def test_a_name_is_not_looked_up_where_a_skill_folder_has_it(me, server):
    me.write(skill("pdf", "pdf"))
    assert "./pdf" in me("install pdf", 1).err
    assert not server.seen


def test_a_bare_name_in_a_manifest_says_how_to_look_it_up(me):
    me.write({"skillpm.toml": '[skills]\npdf = "pdf"\n'})
    assert "`skillpm install pdf` looks it up" in me("sync", 2).err


def test_a_stale_path_is_followed_by_name(me, server):
    server.repo("anthropics/skills", skill("mcp-builder", "moved/here") | skill("other", "skills/mcp-builder"))
    me("install mcp-builder")
    assert me.pins["mcp-builder"]["path"] == "moved/here"


def test_the_indexed_path_settles_a_tie(me, server):
    server.repo("acme/skills", skill("twin", "a/twin", body="a") | skill("twin", "b/twin", body="b"))
    me(f"index add {server.put(INDEX, index_file(twin='b/twin'))}")
    me("install twin")
    assert me.body("twin") == "b"


def test_own_index_is_cached_and_asked_conditionally(me, server):
    server.put(INDEX, index_file(zebra_care="z"))
    me(f"index add {INDEX} -g")
    server.reset()
    assert names(me("search zebras --json"))[0] == "zebra-care" and not server.seen
    me("search zebra --refresh")
    assert [one.status for one in server.seen] == [304]
    server.put(INDEX, index_file(zebra_food="z"))
    assert names(me("search zebra --refresh --json"))[0] == "zebra-food"
    server.up = False
    result = me("search zebra --refresh --json")
    assert names(result)[0] == "zebra-food" and "cached copy" in result.json["warnings"][0]
    me(f"index remove {INDEX} -g")
    assert "zebra-food" not in names(me("search zebra --json"))


def test_an_index_that_cannot_be_read_is_no_all_clear(me, server):
    me.write({"skillpm.toml": f'indexes = ["{INDEX}"]\n'})
    result = me("search pdf --json", 2)
    assert names(result)[0] == "pdf" and INDEX in result.json["problems"][0]["message"]
    assert INDEX in me("install pdf", 2).err


def test_a_broken_local_index_names_its_file(me):
    me.write({"skillpm.toml": 'indexes = ["./idx"]\n', "idx/a.toml": "source = "})
    assert "idx/a.toml" in me("search pdf", 2).err


def test_folders_repositories_and_sites_are_indexes(me, server):
    me.write({"idx/a.toml": index_file(zebra_a="z")} | skill("zebra-c"))
    server.repo("acme/index", {"lists/b.toml": index_file(zebra_b="z"), "pyproject.toml": "other = 1"})
    me("index build ./skills -o site")
    for address in ("./idx", "acme/index/lists", serve_folder(server, "https://example.com", me.project / "site")):
        me(f"index add {address}")
    found = {one["name"]: one for one in me("search zebra --json --offline").json["skills"]}
    assert {"zebra-a", "zebra-b", "zebra-c"} <= found.keys()
    assert found["zebra-c"]["description"] == "What zebra-c does."
    me("install zebra-c")
    assert me.manifest["skills"] == {"zebra-c": "https://example.com"}


def test_an_index_cannot_point_at_this_machine(me, server):
    for source in ("/etc", "file:///etc"):
        assert "others can reach" in me(f"index add {server.put(INDEX, index_file(source, a='a'))}", 2).err
    assert not me.snapshot()


def test_a_damaged_database_is_made_again(me):
    expected = me("search pdf").out
    for damage in (lambda data: data[: len(data) // 2], lambda data: b"junk", lambda data: b""):
        [file] = me.cache.glob("indexes/*.db")
        file.write_bytes(damage(file.read_bytes()))
        assert me("search pdf").out == expected


def test_the_shipped_index_is_valid_and_holds_no_descriptions(me):
    assert me(f"index check {ROOT / 'registry-index'} --json").json["skills"] > 1000
    assert not [file for file in ROOT.glob("registry-index/*.toml") if "description =" in file.read_text()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (index_file(ok="../x"), "leaves its source"),
        (index_file(Bad="x"), "cannot be a skill's name"),
        (index_file().replace("2026-01-31", '"soon"'), "must be a date"),
        (index_file("acme/first"), "same source"),
        ("sourse = 1", "did you mean source"),
    ],
)
def test_check_reports_each_faulty_file(me, text, cause):
    me.write({"registry-index/a.toml": index_file("acme/first", ok="x"), "registry-index/b.toml": text})
    assert cause in me("index check", 1).err


def test_check_of_nothing_is_no_pass(me):
    me("index check", 2)


def test_refresh_follows_sources_and_keeps_what_it_cannot_reach(me, upstream):
    upstream.commit({"LICENSE": "MIT License\n"} | skill("own", extra="license: Apache-2.0\n"))
    upstream.commit(skill("shut", files={"LICENSE.txt": "Terms of our own."}))
    kept = index_file("acme/gone", old="old")
    old = index_file(pdf="was/here", dropped="x").replace('"was/here"', '"was/here", keywords = "chosen"')
    write(me.project / "registry-index", {"a.toml": old, "b.toml": kept})
    result = me("index refresh --json", 2).json
    assert "could not check" in result["problems"][0]["message"]
    [change] = result["changes"]
    assert (change["added"], change["removed"], change["changed"]) == (["notes", "own", "shut"], ["dropped"], ["pdf"])
    text = (me.project / "registry-index/a.toml").read_text()
    assert 'license = "MIT"\n' in text and 'pdf = { path = "skills/pdf", keywords = "chosen" }' in text
    assert 'own = { path = "skills/own", license = "Apache-2.0" }' in text and "What" not in text
    assert 'shut = { path = "skills/shut", license = "NOASSERTION" }' in text
    assert (me.project / "registry-index/b.toml").read_text() == kept
    me("index check")


def test_refresh_adds_a_source(me, upstream):
    me("index refresh mine acme/skills --descriptions --dry-run")
    assert not me.snapshot()
    me("index refresh mine acme/skills --descriptions")
    assert 'description = "What pdf does."' in (me.project / "mine/acme-skills.toml").read_text()
