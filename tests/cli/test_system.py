import os
import tempfile
from pathlib import Path

import pytest

from tests.support.builders import read, skill, write
from tests.support.machine import Machine
from tests.support.needs import needs

pytestmark = needs("root")

# The interpreter may lie in a folder that only root can read, so everything is loaded first.
AS_NOBODY = """
import encodings.utf_8_sig, filelock, grp, importlib, os, pkgutil, pwd, skillpm, tomlkit, yaml
for module in pkgutil.walk_packages(skillpm.__path__, "skillpm."):
    if not module.name.startswith(("skillpm.__main__", "skillpm.mcp.")):
        importlib.import_module(module.name)
skillpm.cli.main.execute(["cache", "dir", "-q"])
os.setgroups([]); os.setgid(65534); os.setuid(65534)
"""


@pytest.fixture
def root(server, authority):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        root = Machine(Path(folder), server.port, authority[0])
        root.write(skill("a", "a", files={"deep/x.md": "x"}))
        root.library = root.root / "srv/skills"
        yield root


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_a_library_is_root_s_and_readable_whatever_the_umask(root, umask):
    root.spawn(f"install --system ./a --dir {root.library}", umask=umask)
    paths = [path for top in ("srv", "etc") for path in (root.root / top, *(root.root / top).rglob("*"))]
    assert {(path.stat().st_uid, path.stat().st_mode & 0o777) for path in paths} == {(0, 0o755), (0, 0o644)}
    root.spawn("verify --system", prelude=AS_NOBODY)
    assert root("list --json").json["skills"][0]["scope"] == "system"


def test_without_the_rights_nothing_changes(root):
    write(root.root, {"etc/skillpm/x": "", "srv/skills/x": ""})
    for folder in ("etc/skillpm", "srv/skills", "home"):
        (root.root / folder).chmod(0o777)
    before = read(root.root, ())
    assert "needs root" in root.spawn(f"install --system ./a --dir {root.library}", 2, prelude=AS_NOBODY).err
    assert read(root.root, ()) == before


def test_the_agents_own_folders_are_the_default(root):
    [change] = root("install --system ./a --dry-run --json").json["skills"]
    assert change["folders"] == ["/etc/claude-code/.claude/skills/a", "/etc/codex/skills/a"]
    assert "has no system folder" in root("install --system ./a -a cursor", 2).err


def test_audit_flags_another_owner_or_group_and_sync_mends_the_skill(root):
    root(f"install --system ./a --dir {root.library}")
    os.chown(root.library / "a/deep/x.md", 65534, 0)
    (root.library / "a").chmod(0o775)
    assert {one["rule"] for one in root("audit --system --strict --json", 1).json["findings"]} == {"owner", "writable"}
    root("sync --system")
    root("audit --system --strict")
    root.library.parent.chmod(0o777)
    assert "can be written by anyone" in root("audit --system --strict", 1).out
    assert "could be swapped" in root("sync --system").err


@pytest.mark.parametrize("closed", ["", "a", "a/deep/x.md"])
def test_audit_exits_2_where_it_could_not_look(root, closed):
    root(f"install --system ./a --dir {root.library}")
    (root.library / closed).chmod(0o700)
    assert "could not" in root.spawn("audit --system --strict --json", 2, prelude=AS_NOBODY).out


def test_collisions_include_an_administrator_s_folder(root):
    write(root.root, skill("a", "etc-codex/skills/a", body="other"))
    prelude = (
        "from skillpm.agents.table import AGENTS as A\n"
        f"A['codex'] = A['codex']._replace(reads=(*A['codex'].reads[:-1], 'posix:{root.root}/etc-codex/skills'))"
    )
    assert "etc-codex/skills/a; Codex lists both" in root.spawn("install ./a -a codex", prelude=prelude).err


def test_an_idle_sync_succeeds_in_a_read_only_project(root, upstream):
    root.commit()
    root("install acme/skills -s pdf")
    root("install acme/skills -s notes --personal")
    assert "2 skills match the lock" in root.spawn("sync --locked", prelude=AS_NOBODY).text


def test_sync_succeeds_in_a_read_only_clone_whose_vendored_copies_match(root, upstream, market):
    root.write({"skillpm.toml": "vendor = true\n"})
    root("install acme/skills -s pdf -a codex")
    root("install acme/market --plugin kit -y")
    root.commit()
    root.git("clean", "-xdfq")
    assert root.spawn("sync --locked", prelude=AS_NOBODY).text == "1 skill and 1 plugin match the lock\n"
    root.git("rm", "-rq", ".agents/skills/pdf")
    assert "Permission denied" in root.spawn("sync --locked", 2, prelude=AS_NOBODY).err


def test_verify_runs_with_a_read_only_home_cache_and_project(root):
    root("install ./a")
    root.spawn("verify", prelude=AS_NOBODY)


def test_a_library_takes_no_editable_skill(root):
    assert "a cannot be editable" in root.spawn(f"install --system -e ./a --dir {root.library}", None).err
    assert not os.path.lexists(root.library / "a")
