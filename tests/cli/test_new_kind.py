"""A kind of package, or of source, is one row and one module. This file adds one of each, and uses the commands on it.

A shelf is every skill below a folder of a source, pinned as one tree. A gem is a library in a project's gems/ folder.
"""

import sys
from dataclasses import replace

import pytest

from skillpm.content.plugin.cut import included_skills
from skillpm.model.kinds import PACKAGE_KINDS, PackageKind
from skillpm.model.names import PinKey
from skillpm.model.package import Package, Pin, TreeLayout
from skillpm.model.source_kinds import SOURCE_KINDS, SourceKind
from skillpm.resolver.inputs import Pinned
from skillpm.sources.libraries.resolver import Library, LibraryResolver
from tests.support.builders import skill


class Shelves:
    """Stands for the module resolver/shelves.py."""

    def pin_all(self, inputs, queries):
        return {query.wanted.name: self.pin(inputs, query.requirement) for query in queries}

    def pin(self, inputs, wanted):
        snapshot, path = inputs.fetcher.open(wanted.source, wanted.select), wanted.select.path
        names = sorted(file.split("/")[-2] for file in snapshot.tree.below(path) if file.endswith("/SKILL.md"))
        layout = TreeLayout(tuple((name, name) for name in names))
        tree = snapshot.plugin_content(path, layout.folders)
        select = snapshot.select._replace(path=path)
        pin = Pin(snapshot.source, select, snapshot.revision_of(path), tree.hash, tree.executable, layout=layout)
        inputs.store.add_pinned(pin, tree, snapshot)
        return Pinned(Package(wanted.name, pin, kind="shelf").with_options_of(wanted), snapshot)

    def dependencies(self, inputs, wanted, pinned, locked):
        return []

    def with_artifacts(self, inputs, package):
        skills = included_skills(package, inputs.store.installed(PinKey(package.name), package.pin))
        return replace(package, skill_hashes=tuple((name, files.hash) for name, files in skills.items()))


@pytest.fixture
def shelf(me, upstream, monkeypatch):
    monkeypatch.setitem(PACKAGE_KINDS, "shelf", PackageKind("shelves", holds_skills=True))
    monkeypatch.setitem(sys.modules, "skillpm.resolver.shelves", Shelves())
    me.write({"skillpm.toml": '[shelves]\noffice = { source = "acme/skills", path = "skills" }\n'})
    return me("sync")


def test_it_is_installed_and_described_as_what_it_is(me, shelf):
    assert me.installed() == ["notes", "pdf"]
    assert "1 shelf" in shelf.out
    assert "shelf: 2 skills" in me("list").out
    assert "verified 1 shelf" in me("verify --upstream").text
    assert "no findings in 1 shelf" in me("audit").text
    assert "no findings in 1 shelf" in me("doctor").text
    assert [each["name"] for each in me("show office --json").json["skills"]] == ["notes", "pdf"]
    assert me("show pdf --json").json["part_of"] == "office"


def test_a_teammate_restores_it_from_the_lock(me, machine, shelf, upstream):
    me.commit()
    upstream.commit(skill("pdf", body="two\n"))
    teammate = machine()
    teammate.clone(me)
    teammate("sync --locked")
    assert teammate.body("pdf") == "one\n"


def test_an_update_carries_its_patch_over(me, shelf, upstream):
    me.edit(".claude/skills/notes/SKILL.md", "one", "mine")
    me("patch office")
    upstream.commit(skill("pdf", body="two\n"))
    assert "office" in me("outdated", code=1).out
    me("update")
    assert (me.body("pdf"), me.body("notes")) == ("two\n", "mine\n")


def test_one_of_its_skills_is_removed_and_that_is_undone(me, shelf):
    assert "pdf is now excluded from the shelf office" in me("remove pdf").text
    assert me.installed() == ["notes"]
    me("undo")
    assert me.installed() == ["notes", "pdf"]
    me("remove office")
    assert me.installed() == []


def test_it_clashes_with_a_skill_of_the_same_name(me, shelf):
    assert "the skill pdf and the shelf office would both put pdf" in me("install acme/skills -s pdf", code=1).text


def test_it_is_disabled_and_bundled(me, machine, shelf):
    me("export all.zip")
    me("disable office")
    assert me.installed() == []
    other = machine()
    other(f"install --offline --from {(me.project / 'all.zip').as_posix()}")
    assert other.installed() == ["notes", "pdf"]


class GemResolver(LibraryResolver):
    @staticmethod
    def find(source, base):
        root = base / "gems" / source.library
        return Library((root / "VERSION").read_text(), root, ["skills"])


def test_a_new_kind_of_source_is_typed_locked_followed_and_judged_by_a_policy(me, monkeypatch):
    row = SourceKind("libraries.gem:GemResolver", "release", name=r"\w+", normalize=str.lower, followed=True)
    monkeypatch.setitem(SOURCE_KINDS, "gem", row)
    monkeypatch.setitem(sys.modules, "skillpm.sources.libraries.gem", sys.modules[__name__])
    me.write(skill("ship", "gems/rails/skills/ship") | {"gems/rails/VERSION": "1.0"})
    assert "gem:rails @ 1.0" in me("install gem:Rails -s ship").out
    me("sync --locked")
    me.write(skill("ship", "gems/rails/skills/ship", body="two\n") | {"gems/rails/VERSION": "2.0"})
    assert "1.0 -> 2.0" in me("sync").out
    me.write({"skillpm.toml": (me.project / "skillpm.toml").read_text() + '[policy]\nsources = ["gem:rake"]\n'})
    assert "gem:rails" in me("sync", code=1).err
