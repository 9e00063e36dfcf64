"""A skill in a submodule is installed at the commit that its parent pins."""

import pytest

from tests.support.builders import Link, read, skill

Y = "https://git.example.com/team/y.git"


def point(parent, pointers):
    """Commit these submodules, each a URL and a commit by its path, in place of any others."""
    sections = [f'[submodule "{path}"]\n\tpath = {path}\n\turl = {url}\n' for path, (url, _) in pointers.items()]
    (parent.path / ".gitmodules").write_text("".join(sections))
    parent.git("add", ".gitmodules")
    for path, (_, commit) in pointers.items():
        (parent.path / path).mkdir(parents=True, exist_ok=True)
        parent.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    parent.git("commit", "-qm", "point", "--allow-empty")
    parent.head = parent.git("rev-parse", "HEAD")


def asked(server, host="git.example.com"):
    return [seen.url for seen in server.seen if seen.url.startswith(host)]


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


@pytest.fixture
def y(server):
    return server.repo("team/y", skill("y", "", body="pinned\n"), host="git.example.com")


@pytest.fixture
def parent(server, y):
    parent = server.repo("acme/kit", skill("x") | skill("odd", "skills/named-otherwise"))
    point(parent, {"skills/y": (Y, y.head)})
    y.pinned = y.head
    y.commit(skill("y", "", body="later\n"))
    return parent


@pytest.mark.parametrize(
    "words",
    [
        *("acme/kit -s y", "acme/kit@y", "acme/kit -s skills/y", "acme/kit -s skills", "acme/kit/skills/y"),
        *("acme/kit --all", "acme/kit -s '*'", "https://github.com/acme/kit/tree/main/skills/y"),
    ],
)
def test_it_installs_and_restores_at_the_parents_pointer(me, machine, parent, y, words):
    me(f"install {words}")
    pin = me.pins["y"]
    assert (pin["commit"], pin["path"]) == (parent.head, "skills/y")
    assert (pin["submodule"], pin["submodule-commit"]) == (Y, y.pinned)
    me.commit()
    point(parent, {"skills/y": (Y, y.head)})
    mate = machine().clone(me)
    mate("sync --locked")
    mate("verify")
    assert me.body("y") == mate.body("y") == "pinned\n"


def test_it_is_listed_and_picked(me, parent):
    assert "y    What y does." in me("install acme/kit --list").out
    me.at_terminal("install acme/kit", ("What y does", "y \r"))
    assert me.installed() == ["y"]


def test_a_manifest_may_name_it_alone(me, parent):
    me.write({"skillpm.toml": '[skills]\ny = "acme/kit"\n'})
    me("sync")
    assert me.body("y") == "pinned\n"


@pytest.mark.parametrize("words", ["-s y", "--all"])
def test_update_follows_the_parents_pointer_alone(me, parent, y, words):
    me(f"install acme/kit {words}")
    before = me.lock
    parent.commit({"README.md": "unrelated"})
    me("update")
    assert me.lock == before
    point(parent, {"skills/y": (Y, y.head)})
    me("outdated", 1)
    me("update")
    assert me.body("y") == "later\n" and me.pins["y"]["submodule-commit"] == y.head


def test_update_moves_to_a_new_address_with_the_same_bytes(me, server, parent):
    me("install acme/kit -s y")
    moved = server.repo("acme/y", skill("y", "", body="pinned\n"))
    point(parent, {"skills/y": (moved.url, moved.head)})
    me("update")
    assert me.pins["y"]["submodule"] == moved.url


@pytest.mark.parametrize("word", ["x", "odd", "skills/x"])
def test_another_skill_costs_what_it_would_with_no_submodule(machine, server, y, word):
    files = skill("x", extra="requires: [python]\n") | skill("odd", "skills/named-otherwise")
    server.repo("acme/plain", files)
    point(server.repo("acme/kit", files), {"skills/y": (Y, y.head)})
    requests = []
    for name in ("plain", "kit"):
        me, mate = machine(), machine()
        server.reset()
        me(f"install acme/{name} -s {word}")
        me("update")
        me.commit()
        mate.clone(me)("sync")
        requests.append(len(server.seen))
    assert requests[0] == requests[1] and not asked(server)


def test_a_submodule_may_hold_many_skills_or_one_of_another_name(me, machine, server, parent, y):
    pack = server.repo("acme/pack", skill("a", extra="requires: [b]\n") | skill("b") | skill("t", "tests/t"))
    point(parent, {"skills/pack": (pack.url, pack.head), "skills/y": (Y, y.head), "skills/why": (Y, y.pinned)})
    me("install acme/kit -s a")
    assert me.installed() == ["a", "b"] and me.pins["b"]["path"] == "skills/pack/skills/b"
    before = me.pins["b"]
    pack.commit(skill("a", body="two\n", extra="requires: [b]\n"))
    point(parent, {"skills/pack": (pack.url, pack.head)})
    me("update")
    assert me.body("a") == "two\n" and me.pins["b"] == before
    me.commit()
    machine().clone(me)("sync --locked")
    (other := machine())("install acme/kit -s skills/pack")
    assert other.installed() == ["a", "b"]


def test_one_that_lies_where_no_skill_does_is_read_only_when_named(me, server, y):
    point(server.repo("acme/kit", skill("x")), {"vendor/y": (Y, y.head), "tests/skills/y": (Y, y.head)})
    me("install acme/kit --all")
    assert me.installed() == ["x"] and not asked(server)
    me("install acme/kit -s y")
    assert me.pins["y"]["path"] == "vendor/y"


@pytest.mark.parametrize("url", ["../y.git", "../../team/y", "./../y.git/", '"../y.git" ; a comment'])
def test_a_relative_url_starts_at_the_parent_and_has_its_login(me, server, y, url):
    parent = server.repo("team/kit", {"README.md": "kit"}, host="git.example.com")
    point(parent, {"y": (url, y.head)})
    server.logins["git.example.com/"] = "me:s3cret"
    me("install https://me:s3cret@git.example.com/team/kit.git")
    assert me.body("y") == "pinned\n"
    assert not [path for path, data in read(me.project, ()).items() if b"s3cret" in data]


def test_the_parents_login_goes_to_no_other_host(me, server, parent):
    server.logins["git.example.com/"] = "me:s3cret"
    assert kinds(me("install https://me:s3cret@github.com/acme/kit.git -s y --json", 2)) == ["unreachable"]


def test_the_policy_must_allow_its_address_before_it_is_contacted(me, server, parent):
    me.write({"skillpm.toml": '[policy]\nsources = ["github.com/acme"]\n'})
    assert kinds(me("install acme/kit -s y --json", 1)) == ["policy"]
    assert f"does not allow {Y}" in me("install acme/kit --all").err
    assert me.installed() == ["odd", "x"] and not asked(server)


def test_a_later_policy_stops_it_though_it_is_cached(me, parent):
    me("install acme/kit -s y")
    me("remove y")
    me.config.mkdir(parents=True, exist_ok=True)
    policy = me.config / "skillpm.toml"
    policy.write_text('[policy]\nsources = ["github.com/acme"]\n')
    assert kinds(me("undo --json", 1)) == ["policy"]
    policy.rename(policy.with_suffix(".off"))
    me("undo")
    policy.with_suffix(".off").rename(policy)
    assert kinds(me("sync --json", 1)) == ["policy"]
    assert f"does not allow {Y}" in me("audit", 1).text


def test_an_address_on_this_machine_is_refused(me, server, parent, y):
    served = server.repo("y", skill("y", ""), host="127.0.0.1")
    hosts = ["127.0.0.1", "localhost", "LOCALHOST.", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:7f00:1]"]
    urls = [f"https://{host}:{server.port}/y.git" for host in hosts]
    urls += [f"http://127.0.0.1:{server.port}/y.git", f"ssh://127.0.0.1:{server.port}/y.git"]
    urls += [str(served.path), served.path.as_uri(), "team/y", "~/y"]
    for url in urls:
        point(parent, {"skills/y": (url, served.head)})
        [problem] = me("install acme/kit -s y --json", 2).json["problems"]
        assert problem["kind"] == "refused" and "on this machine" in problem["message"], url
    assert {seen.url.partition("/")[0] for seen in server.seen} == {"github.com"}


@pytest.mark.parametrize("url", ["ext::true", "http://git.example.com/team/y.git", "../../../y.git", f'"{Y}#main"', ""])
def test_an_address_that_is_no_repository_is_refused(me, server, parent, y, url):
    point(parent, {"skills/y": (url, y.head)})
    assert kinds(me("install acme/kit -s y --json", 2)) == ["refused"]
    assert not asked(server)


def test_a_parent_on_loopback_may_point_there_and_one_on_disk_not_to_disk(me, server):
    served = server.repo("y", skill("y", ""), host="127.0.0.1")
    parent = server.repo("kit", skill("x"), host="127.0.0.1")
    point(parent, {"skills/y": ("../y.git", served.head)})
    assert "on this machine" in me(f"install {parent.path.as_uri()} -s y", 2).err
    me(f"install http://127.0.0.1:{server.port}/kit.git -s y")
    assert me.installed() == ["y"]


def test_a_set_keeps_a_member_whose_submodule_cannot_be_read(me, server, parent, y):
    me("install acme/kit --all")
    point(parent, {"skills/y": (Y, y.head)})
    server.logins["git.example.com/"] = "me:s3cret"
    [problem] = me("update --json", 2).json["problems"]
    assert problem["skill"] == "y" and "could not check" in problem["message"]
    assert me.body("y") == "pinned\n"


def test_no_link_leads_from_one_repository_into_the_other(me, server, y):
    y.commit({"theirs": Link("../x/SKILL.md")})
    parent = server.repo("acme/kit", skill("x") | skill("z", files={"theirs": Link("../y/SKILL.md")}))
    point(parent, {"skills/y": (Y, y.head)})
    assert kinds(me("install acme/kit -s '*' --json", 1)) == ["refused", "refused"]
    assert me.installed() == ["x"]


def test_it_works_offline_once_cached_and_travels_in_a_bundle(me, machine, server, parent):
    me("install acme/kit -s y")
    me("export all.zip")
    me("remove y")
    server.up = False
    me("install acme/kit -s y --offline")
    (mate := machine())(f"install --from {me.project}/all.zip --offline")
    assert mate.lock == me.lock and mate.body("y") == "pinned\n"


def test_without_git_it_says_so_and_nothing_is_lost(me, machine, parent, tmp_path):
    me("install acme/kit --all")
    no_git = {"PATH": str(tmp_path / "empty")}
    assert "needs git" in me("update", 2, env=no_git).err
    assert me.installed() == ["odd", "x", "y"]
    me.commit()
    assert "needs git" in machine().clone(me)("sync", 2, env=no_git).err
