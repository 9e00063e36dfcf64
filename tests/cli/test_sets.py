import zipfile

import pytest

from tests.support.builders import Link, Repo, read, skill, write, zip_of


def test_a_set_moves_only_on_update(me, upstream, server):
    me("install acme/skills --all --exclude 'exp-*'")
    assert me.manifest["sets"] == {"acme-skills": {"source": "acme/skills", "exclude": ["exp-*"]}}
    upstream.commit({"skills/notes": None} | skill("new") | skill("exp-one"))
    server.reset()
    me("sync --locked")
    assert me.installed() == ["notes", "pdf"] and not server.seen
    changes = me("outdated --json", 1).json["skills"]
    assert [(one["name"], one["action"]) for one in changes] == [("new", "added"), ("notes", "removed")]
    me("sync -U")
    assert me.installed() == ["new", "pdf"]
    me("verify")


def test_removing_a_member_excludes_it_and_including_it_again_moves_nothing(me, upstream):
    me("install acme/skills --all")
    before = me.snapshot()
    me("remove pdf")
    upstream.commit(skill("pdf", body="two\n"))
    assert me.installed() == ["notes"]
    me.edit("skillpm.toml", 'exclude = ["pdf"]\n', "")
    me("sync")
    assert me.snapshot() == before
    me("update pdf")
    assert me.body("pdf") == "two\n"
    me("remove acme-skills")
    assert not me.installed() and "sets" not in me.lock


def test_sets_collide_by_name(me, server, upstream):
    server.repo("other/skills", skill("pdf") | skill("x"))
    me("install acme/skills --all")
    assert "--exclude pdf" in me("install other/skills --all", 1).err
    me("install other/skills --all --exclude pdf")
    me("install other/skills -s pdf", 1)
    me("install other/skills -s pdf --force")
    me("verify")
    assert me.manifest["sets"]["acme-skills"]["exclude"] == ["pdf"]


def test_a_local_set_follows_its_folder(me):
    me.write(skill("a"))
    me("install ./skills --all")
    me.write(skill("b"))
    me("sync --locked", 1)
    me("sync")
    assert me.installed() == ["a", "b"]


@pytest.fixture
def company(machine, server, upstream):
    """A published scope with an alias, a patch, a folder and a ZIP."""
    company = machine()
    company.project = company.project.rename(server.root / "github.com/acme/set.git")
    company.write(skill("own", "team/own", body="one\n") | {"z.zip": zip_of(skill("z", ""))})
    company("install acme/skills -s pdf --as paper")
    company("install acme/skills@notes ./team/own z.zip")
    write(company.copy("notes"), {"ours.md": 'a """ \\ b\r\n'})
    company("patch notes")
    company.repo = Repo(company.project)
    company.commit()
    return company


def test_from_takes_pins_aliases_patches_and_own_folders(me, machine, company, upstream):
    upstream.commit(skill("pdf", body="two\n"))
    me.git("init", "-q")
    me("install --from acme/set")
    assert read(me.project / ".claude") == read(company.project / ".claude")
    write(me.copy("notes"), {"mine.md": "x"})
    me("patch notes")
    me.commit()
    mate = machine().clone(me)
    mate("sync --locked")
    assert mate.snapshot() == me.snapshot()
    me("outdated")
    upstream.commit(skill("notes", body="two\n"))
    company("update")
    company("remove z")
    company.commit()
    me("update")
    assert (me.installed(), me.body("paper"), me.body("notes")) == (["notes", "own", "paper"], "two\n", "two\n")
    assert sorted(read(me.copy("notes"))) == ["SKILL.md", "mine.md", "ours.md"]
    assert me.pins["own"] == mate.pins["own"]
    me("verify")


@pytest.mark.parametrize("form", ["acme/set", "{path}", "{path}/skillpm.lock", "https://example.com/set.zip"])
def test_a_new_machine_in_one_command(me, server, company, form):
    server.put("https://example.com/set.zip", zip_of(read(company.project, (".git", ".skillpm", ".claude", ".agents"))))
    me(f"install -g --from {form.format(path=company.project)}")
    me("verify -g")
    assert read(me.home / ".claude/skills/notes") == read(company.copy("notes"))
    assert len(list(me.home.glob(".claude/skills/*"))) == 4


def test_a_cycle_is_named(me, server, company):
    me.project = me.project.rename(server.root / "github.com/acme/app.git")
    Repo(me.project)
    me("install --from acme/set")
    me.commit()
    company.git("remote", "add", "origin", "git@github.com:acme/set.git")
    assert "cycle: this scope -> acme/app -> acme/set" in company("install --from acme/app", 2).err
    assert "cycle" in company("install --from .", 2).err


def test_export_restores_offline_and_keeps_the_sources(me, company, server, upstream):
    company(f"export {me.root / 'one.zip'}")
    company("cache clean")
    company(f"export {me.root / 'two.zip'}")
    assert (me.root / "one.zip").read_bytes() == (me.root / "two.zip").read_bytes()
    server.reset()
    me("install -g --from ../one.zip --offline")
    me("verify -g")
    assert not server.seen
    assert read(me.home / ".claude/skills/notes") == read(company.copy("notes"))
    upstream.commit(skill("notes", body="two\n"))
    me("update -g notes")
    assert sorted(read(me.home / ".claude/skills/notes")) == ["SKILL.md", "ours.md"]


def test_a_tampered_bundle_installs_nothing(me, company):
    company(f"export {me.root / 'b.zip'}")
    with zipfile.ZipFile(me.root / "b.zip") as bundle:
        files = {name: bundle.read(name).replace(b"one\n", b"evil\n") for name in bundle.namelist()}
    write(me.root, {"b.zip": zip_of(files)})
    assert "is not what its lock pins" in me("install --from ../b.zip", 2).err
    assert not me.snapshot()


def test_links_into_dotfiles_are_written_through(me, machine, server, upstream):
    dotfiles = server.repo("me/dotfiles", {"skillpm/skillpm.toml": ""} | skill("own", "mine/own"))
    write(me.config, {name: Link(dotfiles.path / "skillpm" / name) for name in ("skillpm.toml", "skillpm.lock")})
    me(f"install -g acme/skills@pdf {dotfiles.path}/mine/own")
    assert (me.config / "skillpm.toml").is_symlink() and (me.config / "skillpm.lock").is_symlink()
    dotfiles.commit({})
    new = machine()
    new("install -g --from me/dotfiles")
    assert read(new.home / ".claude") == read(me.home / ".claude")


def test_a_set_does_not_take_the_name_of_another_sources_set_unless_forced(me, upstream):
    me("install acme/skills --all --as kit")
    me.write(skill("own", "mine/own"))
    refused = me("install ./mine --all --as kit", code=1)
    assert "the set kit from ./mine collides with the one from acme/skills" in refused.err
    assert me.installed() == ["notes", "pdf"]
    me("install ./mine --all --as kit --force")
    assert me.installed() == ["own"]


def test_a_set_does_not_take_the_name_of_a_plugin(me):
    me.write(skill("a", "kit/skills/a") | {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'})
    me.write(skill("own", "mine/own"))
    me("install ./kit --plugin kit")
    refused = me("install ./mine --all --as kit", code=1)
    assert "the set kit collides with the plugin kit" in refused.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sets]\nall = { source = "acme/skills@pdf" }', "sets.all names one skill, pdf"),
        ('[sets]\n"" = { source = "acme/skills" }', "a set needs a name"),
        ('[skills]\npdf = { source = "acme/skills", skill = "!!" }', "skills.pdf.skill has no letter or digit"),
    ],
)
def test_an_entry_that_cannot_mean_what_it_says_is_refused(me, text, message):
    me.write({"skillpm.toml": text})
    assert message in me("sync", code=2).err
