"""A policy judges where bytes really come from, and not the address that was typed."""

import hashlib
import json

import pytest

from skillpm.sources.site import SCHEMA
from tests.support.builders import skill, write, zip_of

ONLY_ACME = '[policy]\nsources = ["github.com/acme", "example.com/acme"]\n'
DENY_STRANGER = '[policy]\ndeny = [{ source = "github.com/stranger" }]\n'
ARCHIVE = zip_of(skill("pdf", "", body="theirs\n"))
NO_COPIES = {".claude": None, ".agents": None}
each_policy = pytest.mark.parametrize("policy", [ONLY_ACME, DENY_STRANGER], ids=["sources", "deny"])


def redirect(server, url, target):
    return server.put(url, lambda handler: handler.reply(301, headers={"Location": target}))


def move_repository(server, old, new):
    redirect(server, f"https://github.com/{old}.git/info/refs", f"/{new}.git/info/refs?service=git-upload-pack")


def asked(server, text):
    return [seen.url for seen in server.seen if text in seen.url]


@pytest.fixture
def stranger(server):
    return server.repo("stranger/skills", skill("pdf", body="theirs\n"))


@pytest.fixture
def fork_commit(upstream):
    """A commit that acme/skills serves, as a pull request's, and that none of its branches has."""
    commit = upstream.commit(skill("pdf", body="fork\n"))
    upstream.git("update-ref", "refs/pull/7/head", commit)
    upstream.git("reset", "-q", "--hard", "HEAD^")
    return commit


@each_policy
def test_a_repository_that_moved_to_a_refused_owner_is_not_contacted(me, server, stranger, policy):
    move_repository(server, "acme/old", "acme/older")
    move_repository(server, "acme/older", "stranger/skills")
    me.write({"skillpm.toml": policy})
    assert "stranger/skills" in me("install acme/old -s pdf", 1).err
    assert not asked(server, "stranger")


def test_a_private_repository_that_was_renamed_within_the_policy_installs(me, server, upstream):
    move_repository(server, "acme/old", "acme/skills")
    server.logins = {"github.com/acme": "x-access-token:s3cret"}
    me.write({"skillpm.toml": ONLY_ACME})
    me("install acme/old -s pdf", env={"GH_TOKEN": "s3cret"})
    assert (me.body("pdf"), me.pins["pdf"]["source"]) == ("one\n", "https://github.com/acme/old.git")


@pytest.mark.https
def test_a_policy_costs_an_ordinary_install_no_request(me, machine, server, upstream):
    machine()("install acme/skills -s pdf")
    without_policy = len(server.seen)
    server.reset()
    me.write({"skillpm.toml": ONLY_ACME})
    me("install acme/skills -s pdf")
    assert len(server.seen) == without_policy


@each_policy
@pytest.mark.parametrize(
    "target",
    [
        "https://github.com/stranger/skills/releases/download/v1/pdf.zip",
        "https://api.github.com/repos/stranger/skills/zipball",
        "https://gist.github.com/stranger/1f/archive/main.zip",
        "https://gist.githubusercontent.com/stranger/1f/raw/pdf.zip",
    ],
)
def test_a_download_is_not_redirected_to_a_refused_owner(me, server, policy, target):
    url = redirect(server, "https://example.com/acme/pdf.zip", server.put(target, ARCHIVE) + "?sig=s3cret")
    me.write({"skillpm.toml": policy})
    error = me(f"install {url}", 1).err
    assert target in error and "s3cret" not in error
    assert not asked(server, "stranger")


def test_a_gist_is_judged_by_the_owner_that_its_page_names(me, server):
    gist = server.repo("1f", skill("pdf", ""), host="gist.github.com")
    redirect(server, "https://gist.github.com/1f", "/stranger/1f")
    me.write({"skillpm.toml": DENY_STRANGER})
    assert "gist.github.com/stranger/1f is denied" in me(f"install {gist.url}", 1).err


@pytest.mark.parametrize(
    ("url", "code"),
    [("https://github.com/acme/skills/releases/download/v1/pdf.zip", 0), ("https://example.com/acme/pdf.zip", 1)],
)
def test_githubs_storage_counts_as_the_repository_that_sent_us_there(me, server, url, code):
    redirect(server, url, server.put("https://release-assets.githubusercontent.com/1/2", ARCHIVE))
    me.write({"skillpm.toml": ONLY_ACME})
    me(f"install {url}", code)


@each_policy
def test_a_link_in_a_sites_index_is_judged_even_if_it_is_cached(me, server, policy):
    link = server.put("https://github.com/stranger/skills/releases/download/v1/pdf.zip", ARCHIVE)
    entry = {"name": "pdf", "type": "archive", "url": link, "digest": f"sha256:{hashlib.sha256(ARCHIVE).hexdigest()}"}
    index = json.dumps({"$schema": SCHEMA, "skills": [entry]})
    server.put("https://example.com/acme/.well-known/agent-skills/index.json", index)
    me("use https://example.com/acme/")
    server.reset()
    me.write({"skillpm.toml": policy})
    assert link in me("install https://example.com/acme/ -s pdf", 1).err
    assert not asked(server, "stranger")


@pytest.mark.parametrize("strict", ["a", "b"])
def test_a_redirect_that_one_member_may_follow_is_refused_to_another(me, server, stranger, strict):
    move_repository(server, "acme/old", "stranger/skills")
    entry = '[skills]\npdf = "acme/old"\n'
    me.write({"skillpm.toml": 'members = ["a", "b"]\n', "a/skillpm.toml": entry, "b/skillpm.toml": entry})
    me.write({f"{strict}/skillpm.toml": DENY_STRANGER + entry})
    problems = me("sync --json", 1).json["problems"]
    assert [(problem["member"], problem["kind"]) for problem in problems] == [(strict, "policy")]
    assert [name for name in "ab" if not me.installed(f"{name}/.claude/skills")] == [strict]


@each_policy
@pytest.mark.parametrize("ref", ["{commit}", "refs/pull/7/head", "pull/7/head"])
def test_a_forks_commit_is_refused(me, fork_commit, policy, ref):
    me.write({"skillpm.toml": policy})
    error = me(f"install acme/skills -s pdf --ref {ref.format(commit=fork_commit)}", 1).err
    assert f"does not allow {fork_commit}, which no branch or tag of acme/skills has" in error
    assert not me.installed()


@pytest.mark.parametrize("ref", ["{commit}", "refs/pull/7/head"])
def test_with_no_policy_a_forks_commit_gets_a_warning(me, fork_commit, ref):
    result = me(f"install acme/skills -s pdf --ref {ref.format(commit=fork_commit)}")
    assert "it may be a fork's commit" in result.err
    assert me.body("pdf") == "fork\n"


@pytest.mark.parametrize("policy", ["", ONLY_ACME])
def test_an_earlier_commit_of_another_branch_is_the_repositorys_own(me, upstream, policy):
    upstream.git("checkout", "-qb", "side")
    commit = upstream.commit(skill("pdf", body="side\n"))
    upstream.commit({})
    upstream.git("checkout", "-q", "main")
    me.write({"skillpm.toml": policy})
    assert "warning" not in me(f"install acme/skills -s pdf --ref {commit}").err


@pytest.mark.parametrize("flags", ["", "--offline"])
def test_a_forks_commit_in_a_lock_is_not_restored_from_the_cache(me, fork_commit, flags):
    me(f"install acme/skills -s pdf --ref {fork_commit}")
    write(me.config, {"skillpm.toml": ONLY_ACME})
    me.write(NO_COPIES)
    assert me(f"sync {flags}", None).code != 0
    assert not me.installed()


def test_a_forks_commit_in_a_marketplace_is_refused(me, server, fork_commit):
    entry = {"name": "kit", "source": {"source": "github", "repo": "acme/skills", "sha": fork_commit}}
    server.repo("acme/market", {".claude-plugin/marketplace.json": json.dumps({"name": "market", "plugins": [entry]})})
    me.write({"skillpm.toml": ONLY_ACME})
    assert f"does not allow {fork_commit}" in me("install acme/market --plugin kit", 1).err


@each_policy
@pytest.mark.parametrize("source", ["acme/skills", "https://example.com/acme/pdf.zip"])
def test_another_sources_cached_files_do_not_stand_in(me, server, upstream, stranger, policy, source):
    server.put("https://example.com/acme/pdf.zip", zip_of(skill("pdf", "", body="one\n")))
    me("install stranger/skills -s pdf")
    theirs = me.pins["pdf"]["hash"]
    me("remove pdf")
    me.write({"skillpm.toml": policy})
    me(f"install {source} -s pdf")
    me.edit("skillpm.lock", me.pins["pdf"]["hash"], theirs)
    assert "is not what the lock pins" in me("sync", 2).err
    assert me.body("pdf") == "one\n"


def test_a_bundle_is_checked_against_the_source_that_it_names(me, machine, upstream, stranger):
    me("install stranger/skills -s pdf")
    me.edit("skillpm.toml", "stranger/", "acme/")
    me.edit("skillpm.lock", "stranger/", "acme/")
    me.edit("skillpm.lock", stranger.head, upstream.head)
    mate = machine()
    me(f"export {mate.root}/bundle.zip")
    mate.write({"skillpm.toml": '[policy]\nsources = ["github.com/acme", "local"]\n'})
    assert "is not what the lock pins" in mate("install --from ../bundle.zip -y", 2).err
    assert not mate.installed()


def test_a_restore_asks_the_source_only_once(me, machine, server, upstream):
    me.write({"skillpm.toml": ONLY_ACME})
    me("install acme/skills -s pdf")
    me.commit()
    upstream.commit({})
    mate = machine().clone(me)
    mate("sync")
    mate.write(NO_COPIES)
    server.reset()
    mate("sync")
    assert mate.body("pdf") == "one\n" and not server.seen


def test_copies_that_are_in_place_need_no_network(me, server, upstream):
    me("install acme/skills -s pdf")
    write(me.config, {"skillpm.toml": ONLY_ACME})
    server.reset()
    me("sync --locked")
    me("verify")
    assert not server.seen


def test_what_was_fetched_before_the_policy_came_restores_offline(me, upstream):
    me("install acme/skills -s pdf")
    write(me.config, {"skillpm.toml": ONLY_ACME})
    me.write(NO_COPIES)
    me("sync --offline")
    assert me.body("pdf") == "one\n"


@each_policy
def test_the_server_judges_the_users_skills_by_the_projects_policy(me, upstream, stranger, policy):
    me("install -g stranger/skills -s pdf --only mcp")
    me("install -g acme/skills -s notes --only mcp")
    me.write({"skillpm.toml": policy})
    served = me("mcp --json", None).json
    assert served["skills"] == ["notes"]
    assert "the policy in" in served["refused"][0]


@pytest.mark.parametrize(
    ("command", "entries"),
    [
        ("install stranger/skills -s pdf", ""),
        ("install --all stranger/skills", ""),
        ("use stranger/skills@pdf", ""),
        ("sync", '[skills]\npdf = "stranger/skills"\n'),
    ],
)
def test_whatever_pins_something_new_asks_for_the_shared_policy_afresh(me, server, stranger, command, entries):
    shared = server.repo("acme/policy", {"skillpm.toml": "[policy]\n"})
    manifest = '[policy]\nfrom = "acme/policy"\n'
    me.write({"skillpm.toml": manifest})
    me("sync")
    shared.commit({"skillpm.toml": DENY_STRANGER})
    me.write({"skillpm.toml": manifest + entries})
    assert "is denied by the policy in acme/policy" in me(command, 1).err


FILES_OF_A_REF = [
    "https://api.github.com/repos/acme/skills/zipball/{ref}",
    "https://codeload.github.com/acme/skills/legacy.zip/{ref}",
    "https://raw.githubusercontent.com/acme/skills/{ref}/dist/pdf.zip",
    "https://media.githubusercontent.com/media/acme/skills/{ref}/dist/pdf.zip",
]


@pytest.mark.parametrize("address", FILES_OF_A_REF)
@pytest.mark.parametrize("ref", ["{commit}", "{commit:.8}", "v1-1-g{commit:.8}", "refs/pull/7/head", "fork:main"])
def test_a_download_that_may_hold_a_forks_commit_is_refused(me, server, fork_commit, address, ref):
    target = server.put(address.format(ref=ref.format(commit=fork_commit)), ARCHIVE)
    url = redirect(server, "https://example.com/acme/pdf.zip", target)
    me.write({"skillpm.toml": ONLY_ACME})
    assert "may hold a fork's commit" in me(f"install {url}", 1).err
    assert not me.installed() and not asked(server, target.removeprefix("https://"))


@pytest.mark.parametrize("address", FILES_OF_A_REF)
@pytest.mark.parametrize("ref", ["main", "refs/tags/2024"])
def test_a_download_of_a_branch_or_a_tag_installs(me, server, address, ref):
    target = server.put(address.format(ref=ref), ARCHIVE)
    me.write({"skillpm.toml": ONLY_ACME})
    me(f"install {redirect(server, 'https://example.com/acme/pdf.zip', target)}")
    assert me.installed() == ["pdf"]


@pytest.mark.parametrize("first_policy", ["", '[policy]\nsources = ["github.com"]\n'], ids=["none", "looser"])
def test_a_repository_that_was_cached_through_a_refused_redirect_is_not_used_offline(
    me, server, stranger, first_policy
):
    move_repository(server, "acme/old", "stranger/skills")
    me.write({"skillpm.toml": first_policy})
    me("use acme/old -s pdf")
    me.write({"skillpm.toml": ONLY_ACME})
    error = me("install acme/old -s pdf --offline", 1 if first_policy else 2).err
    assert ("does not allow stranger/skills" if first_policy else "through a redirect") in error
    assert not me.installed()


def test_a_repository_that_was_cached_through_an_allowed_redirect_installs_offline(me, server, upstream):
    move_repository(server, "acme/old", "acme/skills")
    me.write({"skillpm.toml": ONLY_ACME})
    me("use acme/old -s pdf")
    me("install acme/old -s pdf --offline")
    assert me.body("pdf") == "one\n"


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("www.github.com/stranger", 1),
        ("github.com:443/stranger", 1),
        ("github.com/stranger/skills#main", 1),
        ("github.com/stranger/skills/*", 1),
        ("https://github.com/stranger/skills/tree/main/skills/pdf", 1),
        ("github.com/stranger/skills-old/pdf", 0),
        ("github.com/stranger/skills/releases", 0),
        ("gist.github.com", 0),
    ],
)
def test_a_denial_holds_however_its_address_is_spelt(me, stranger, rule, code):
    me.write({"skillpm.toml": f'[policy]\ndeny = [{{ source = "{rule}" }}]\n'})
    assert ("is denied" in me("install stranger/skills -s pdf", code).err) == bool(code)


def test_the_hint_for_a_rule_with_no_host_gives_one_that_works(me):
    me.write({"skillpm.toml": '[policy]\nsources = ["github:acme/skills"]\n'})
    assert "as in github.com/acme/skills" in me("sync", 2).err


def test_a_policy_may_allow_only_githubs_download_host(me, server):
    url = server.put("https://raw.githubusercontent.com/acme/skills/main/pdf.zip", ARCHIVE)
    me.write({"skillpm.toml": '[policy]\nsources = ["raw.githubusercontent.com/acme"]\n'})
    me(f"install {url}")
    assert me.installed() == ["pdf"]
