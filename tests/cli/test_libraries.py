"""`python:NAME` and `npm:NAME`: skills that ship inside a project's installed libraries."""

import json
import re
import shutil

import pytest

from tests.support.builders import Link, skill, write

SITE = ".venv/lib/python3.12/site-packages"
TOOLS = "allowed-tools: Bash\n"


def wheel(site, name, version, files, direct_url=None):
    """As pip leaves it, in place of any other version."""
    for old in [*site.glob(f"{name}-*.dist-info"), *site.glob(name)]:
        shutil.rmtree(old)
    info = f"{name}-{version}.dist-info"
    files = files | {f"{info}/METADATA": f"Metadata-Version: 2.4\r\nName: {name}\r\nVersion: {version}\r\n"}
    if direct_url:
        files[f"{info}/direct_url.json"] = json.dumps(direct_url)
    write(site, files | {f"{info}/RECORD": "".join(f"{path},,\r\n" for path in files)})


def shipped(name, package="web", **options):
    return skill(name, f"{package}/.agents/skills/{name}", **options)


def web(me, version, site=SITE, **options):
    wheel(me.project / site, "web", version, shipped("web", body=f"for {version}\n", **options))


def editable(site, name, project, import_root=None):
    files = {f"_{name}.pth": f"{import_root}\n" if import_root else "import a_finder\n"}
    wheel(site, name, "1.0", files, {"url": project.as_uri(), "dir_info": {"editable": True}})


def package(folder, version, files):
    shutil.rmtree(folder, ignore_errors=True)
    return write(folder, {"package.json": json.dumps({"version": version}), **files})


def kinds(result):
    return [problem["kind"] for problem in result.json["problems"]]


def run_hints(me, result):
    for command in re.findall(r"hint: `skillpm ([^`]+)`", result.err):
        me(command)


def test_a_wheels_skill_is_pinned_by_version_with_no_path_of_this_machine(me):
    marker = me.root / "ran"
    files = shipped("web", files={"run.py": "", "__pycache__/run.pyc": "x"})
    wheel(me.project / SITE, "web", "1.0", files | {"web/__init__.py": f"open({str(marker)!r}, 'w')"})
    result = me("install python:web")
    assert "+ web  python:web @ 1.0" in result.out
    assert me.manifest["skills"] == {"web": "python:web"}
    assert (me.pins["web"]["release"], me.pins["web"]["path"]) == ("1.0", "web/.agents/skills/web")
    assert sorted(path.name for path in me.copy("web").iterdir()) == ["SKILL.md", "run.py"]
    assert not marker.exists()
    me("remove web")


@pytest.mark.parametrize(
    "site", [".venv/Lib/site-packages", ".venv/lib64/python3.13t/site-packages", "../env/lib/pypy3.11/site-packages"]
)
def test_a_teammate_with_another_layout_is_as_locked(me, machine, site):
    web(me, "1.0")
    me("install python:web")
    me.write({".gitignore": ".venv\n"})
    me.commit()
    mate = machine().clone(me)
    web(mate, "1.0", site)
    mate("sync --locked", env={"VIRTUAL_ENV": str(mate.root / "env")})
    assert mate.body("web") == "for 1.0\n"


def test_the_projects_environment_comes_before_the_active_one(me):
    web(me, "1.0")
    web(me, "2.0", "../env/lib/python3.12/site-packages")
    me("install python:web", env={"VIRTUAL_ENV": str(me.root / "env")})
    assert me.body("web") == "for 1.0\n"


def test_the_folder_of_an_earlier_python_is_passed_over(me):
    web(me, "1.0", ".venv/lib/python3.11/site-packages")
    web(me, "2.0")
    assert "web-1.0.dist-info, web-2.0.dist-info" in me("install python:web", 2).err
    me.write({".venv/pyvenv.cfg": "home = /usr/bin\nversion_info = 3.12.1\n"})
    me("install python:web")
    assert me.body("web") == "for 2.0\n"


@pytest.mark.parametrize("typed", ["my-web-kit", "My_Web.Kit", "my__web-KIT"])
def test_a_python_name_has_one_spelling(me, typed):
    wheel(me.project / SITE, "My.Web_kit", "1.0", shipped("web"))
    me(f"install python:{typed}")
    assert me.manifest["skills"] == {"web": "python:my-web-kit"}


def test_sync_follows_the_library_and_locked_names_both_versions(me):
    web(me, "1.0")
    me("install python:web")
    web(me, "2.0")
    before = me.snapshot()
    for command in ("sync --locked", "verify"):
        assert "web is locked at python:web 1.0, but 2.0 is installed" in me(command, 1).err
    assert "1.0 -> 2.0" in me("outdated", 1).out
    assert me.snapshot() == before
    assert me("sync --offline").text == " ~ web  python:web  1.0 -> 2.0\nUpdated 1 skill\n"
    assert me.body("web") == "for 2.0\n"
    me("verify")


@pytest.mark.parametrize("flags", ["", "--all"])
def test_a_new_version_with_the_same_files_moves_the_lock(me, flags):
    package(me.project / "node_modules/kit", "1.0.0", skill("a"))
    me(f"install npm:kit {flags}")
    package(me.project / "node_modules/kit", "1.0.1", skill("a"))
    assert "1.0.0, but 1.0.1 is installed" in me("sync --locked", 1).err
    me("sync")
    assert "1.0.0" not in (me.project / "skillpm.lock").read_text()
    me("sync --locked")


def test_locked_leaves_the_lock_alone_where_a_set_takes_no_skill(me):
    package(me.project / "node_modules/kit", "1.0.0", skill("a"))
    me("install npm:kit --all --exclude a")
    package(me.project / "node_modules/kit", "2.0.0", skill("a"))
    me("sync --locked")
    assert (me.lock["version"], me.lock["sets"]["kit-set"]["release"]) == (2, "1.0.0")


@pytest.mark.parametrize("flags", ["", "--all"])
def test_a_hook_does_not_take_a_pulled_lock_back_to_the_old_library(me, machine, flags):
    web(me, "1.0")
    me(f"install python:web {flags}")
    mate = machine()
    web(mate, "2.0")
    mate(f"install python:web {flags}")
    shutil.copy(mate.project / "skillpm.lock", me.project)
    assert "python:web is locked at 2.0, but 1.0 is installed" in me("sync --hook", None).err
    assert (me.lock, me.body("web")) == (mate.lock, "for 1.0\n")
    web(me, "2.0")
    me("sync --hook")
    assert (me.lock, me.body("web")) == (mate.lock, "for 2.0\n")


def test_a_new_version_that_gains_a_capability_waits_for_a_yes(me):
    web(me, "1.0")
    me("install python:web")
    web(me, "2.0", extra=TOOLS)
    assert kinds(me("sync --json", 1)) == ["capability"]
    assert (me.body("web"), me.pins["web"]["release"]) == ("for 1.0\n", "1.0")
    me("sync --yes")
    assert me.body("web") == "for 2.0\n"


def test_a_set_follows_what_comes_and_goes_through_the_gate(me):
    kit = me.project / "node_modules/kit"
    package(kit, "1.0.0", skill("a") | skill("b"))
    me("install npm:kit --all")
    package(kit, "2.0.0", skill("a") | skill("c") | skill("d", extra=TOOLS))
    assert "d would gain the tool Bash" in me("sync", 1).err
    assert me.installed() == ["a", "c"]
    me("sync --yes")
    assert me.installed() == ["a", "c", "d"]
    me("verify")


def test_a_skill_that_a_new_version_needs_passes_the_gate_too(me):
    kit = me.project / "node_modules/kit"
    package(kit, "1.0.0", skill("a"))
    me("install npm:kit")
    package(kit, "2.0.0", skill("a", extra="requires: [b]\n") | skill("b", extra=TOOLS))
    assert "b would gain the tool Bash" in me("sync", 1).err
    assert "b" not in me.installed()
    me("sync --yes")
    assert me.installed() == ["a", "b"]


def test_a_patch_is_carried_to_the_next_version(me):
    kit = me.project / "node_modules/kit"
    package(kit, "1.0.0", skill("a", files={"notes.md": "theirs\n"}))
    me("install npm:kit")
    me.write({".claude/skills/a/notes.md": "mine\n"})
    me("patch a")
    package(kit, "2.0.0", skill("a", body="two\n", files={"notes.md": "theirs\n"}))
    me("sync")
    assert (me.body("a"), (me.copy("a") / "notes.md").read_text()) == ("two\n", "mine\n")


@pytest.mark.parametrize("flags", ["", "--all"])
@pytest.mark.parametrize(
    ("source", "gone", "said"),
    [
        ("python:web", ".venv", "this project has no .venv to find python:web in"),
        ("python:web", f"{SITE}/web-1.0.dist-info", "python:web is not installed in .venv"),
        ("npm:kit", "node_modules", "this project has no node_modules to find npm:kit in"),
        ("npm:kit", "node_modules/kit", "npm:kit is not installed in node_modules"),
    ],
)
def test_a_missing_library_is_an_error_that_loses_nothing(me, source, gone, said, flags):
    web(me, "1.0")
    package(me.project / "node_modules/kit", "1.0.0", skill("a"))
    me(f"install {source} {flags}")
    me.write({gone: None})
    before = me.snapshot()
    for command in ("sync", "sync --locked", "sync --force", "verify", "update"):
        assert said in me(command, 2).err
    assert set(kinds(me("sync --json", 2))) == {"missing"}
    assert me.snapshot() == before


def test_a_version_without_the_skill_keeps_the_copy(me):
    web(me, "1.0")
    me("install python:web")
    wheel(me.project / SITE, "web", "0.9", {"web/__init__.py": ""})
    assert kinds(me("sync --json", 1)) == ["gone"]
    assert me.body("web") == "for 1.0\n"


def test_a_bundle_restores_without_the_library(me, machine):
    web(me, "1.0")
    me("install python:web")
    me(f"export {me.root}/bundle.zip")
    other = machine()
    assert "so it stays at its locked version" in other(f"install --from {me.root}/bundle.zip").err
    assert other.body("web") == "for 1.0\n"


def test_another_locks_pin_needs_the_same_version_here(me, machine):
    web(me, "1.0")
    me("install python:web")
    other = machine()
    other.write({"team/skillpm.lock": (me.project / "skillpm.lock").read_text()})
    web(other, "2.0")
    assert "python:web is locked at 1.0, but 2.0 is installed" in other("install --from ./team", 2).err


@pytest.mark.parametrize("layout", ["src", "flat"])
def test_an_editable_install_has_the_wheels_path_and_follows_edits(me, layout):
    root = me.project / "lib" / ("src" if layout == "src" else "")
    write(root, shipped("web", body="one\n") | {"web/__init__.py": ""})
    me.write(skill("used", "lib/.agents/skills/used") | skill("sample", "lib/examples/sample"))
    editable(me.project / SITE, "web", me.project / "lib", root if layout == "src" else None)
    me("install python:web -s '*'")
    assert {name: pin["path"] for name, pin in me.pins.items()} == {"web": "web/.agents/skills/web"}
    write(root, shipped("web", body="two\n"))
    assert "python:web has changed since web was locked" in me("verify", 1).err
    me("sync")
    assert me.body("web") == "two\n"


@pytest.mark.parametrize("source", ["python:web", "npm:web"])
def test_a_library_that_leads_out_of_the_project_needs_consent(me, source):
    private = package(me.home / "private", "1.0.0", shipped("web") | skill("web") | {"web/__init__.py": ""})
    editable(me.project / SITE, "web", private)
    me.write({"node_modules/web": Link(private), "skillpm.toml": f'[skills]\nweb = "{source}"\n'})
    assert kinds(me("sync --json", 1)) == ["consent"]
    me("sync --yes")
    assert me.installed() == ["web"]
    assert str(me.root) not in (me.project / "skillpm.lock").read_text()


def test_nothing_outside_a_library_is_read(me):
    write(me.home, skill("private"))
    package(me.project / "node_modules/kit", "1.0.0", {"skills": Link(me.home / "skills")})
    assert "skills in npm:kit is a link that leaves the library" in me("install npm:kit", 2).err
    wheel(me.project / SITE, "web", "1.0", {})
    rows = [f"{home}/skills/private/SKILL.md,,\n" for home in ("../../../../../home", me.home)]
    me.write({f"{SITE}/web-1.0.dist-info/RECORD": "".join(rows)})
    assert "python:web 1.0 has no skill" in me("install python:web", 2).err


@pytest.mark.parametrize("at", ["", "skills/a", "skills/deep/a", "dist/skills/a", ".agents/skills/a"])
def test_a_scoped_package_behind_pnpms_link(me, at):
    store = ".pnpm/@acme+kit@1.0.0/node_modules/@acme/kit"
    package(me.project / "node_modules" / store, "1.0.0", skill("a", at) | {"node_modules/.bin/x": Link("/bin/sh")})
    me.write({"node_modules/@acme/kit": Link(f"../{store}")})
    assert "warning" not in me("install npm:@acme/kit").err
    assert (me.pins["a"]["source"], me.pins["a"]["path"]) == ("npm:@acme/kit", at or ".")
    assert not (me.copy("a") / "node_modules").exists()


def test_a_workspaces_libraries_are_found_above_but_not_beyond_its_repository(me):
    me.git("init", "-q")
    web(me, "1.0")
    package(me.project / "node_modules/kit", "1.0.0", skill("a"))
    package(me.root / "node_modules/stray", "1.0.0", skill("b"))
    me.write({"app/skillpm.toml": "", "app/node_modules/.keep": ""})
    me("install python:web npm:kit", cwd=me.project / "app")
    assert me.installed("app/.claude/skills") == ["a", "web"]
    assert "npm:stray is not installed" in me("install npm:stray", 2, cwd=me.project / "app").err


def test_a_bare_kind_lists_what_there_is_with_commands_that_run(me):
    web(me, "1.0")
    wheel(me.project / SITE, "plain", "1.0", {"plain/__init__.py": ""})
    package(me.project / "node_modules/@acme/kit", "1.0.0", skill("a") | skill("b"))
    package(me.project / "node_modules/plain", "1.0.0", {"skills/index.js": ""})
    me.write({"node_modules/broken/package.json": "{"} | skill("c", "node_modules/broken/skills/c"))
    result = me("install python: npm:")
    assert result.text == (
        "web  python:web     What web does.\n"
        "a    npm:@acme/kit  What a does.\n"
        "b    npm:@acme/kit  What b does.\n"
        "3 skills\n"
        "warning: skipped: npm:broken is not properly installed: its package.json is not a JSON object\n"
        "hint: `skillpm install python:web` installs web\n"
        "hint: `skillpm install npm:@acme/kit --all` installs its 2 skills\n"
    )
    assert me.installed() == []
    run_hints(me, result)
    assert me.installed() == ["a", "b", "web"]


@pytest.mark.parametrize(
    ("patterns", "allowed"),
    [
        (["local", "*", "github.com"], []),
        (["python:*"], ["python:my-web"]),
        (["python:My_Web", "npm:kit"], ["python:my-web", "npm:kit"]),
        (["npm:@acme/*"], ["npm:@acme/kit"]),
        (["npm:@acme", "python:my"], ["npm:@acme/kit"]),
        (["npm:"], ["npm:kit", "npm:@acme/kit"]),
    ],
)
def test_a_policy_names_the_libraries_that_it_allows(me, patterns, allowed):
    wheel(me.project / SITE, "my_web", "1.0", shipped("web"))
    package(me.project / "node_modules/kit", "1.0.0", skill("a"))
    package(me.project / "node_modules/@acme/kit", "1.0.0", skill("b"))
    me.write({"skillpm.toml": f"[policy]\nsources = {json.dumps(patterns)}\n"})
    for source in ("python:my-web", "npm:kit", "npm:@acme/kit"):
        result = me(f"install {source}", 0 if source in allowed else 1)
        assert (f"does not allow {source}" in result.err) == (source not in allowed)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("python:web==1.0", "is not a library's name"),
        ("npm:kit@1.0.0", "is not a library's name"),
        ("npm:../../etc", "is not a library's name"),
        ("npm:@acme/..", "is not a library's name"),
        ("python:web#main", "is not a library's name"),
        ("python: --all", "names no library"),
        ("python:web --ref main", "is not a git source"),
        ("python:web -g", "only a project can have its skills"),
        ("python: -g", "means the libraries of a project"),
    ],
)
def test_what_is_not_a_projects_library_is_refused(me, words, said):
    web(me, "1.0")
    assert said in me(f"install {words}", 2).err


@pytest.mark.parametrize(
    ("file", "data"),
    [
        ("METADATA", b"\xff\x00"),
        ("METADATA", "Version: \x1b[2J\n"),
        ("RECORD", None),
        ("direct_url.json", '{"url": "file:///gone", "dir_info": {"editable": true}}'),
    ],
)
def test_a_damaged_library_is_named(me, file, data):
    web(me, "1.0")
    me.write({f"{SITE}/web-1.0.dist-info/{file}": data})
    assert "python:web is not properly installed" in me("install python:web", 2).err
