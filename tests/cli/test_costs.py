"""The fast path, by counting bytes, requests, processes and imports."""

import random
import threading

from tests.support.builders import skill, zip_of

SPY = """
import atexit, sys
sys.addaudithook(lambda event, args: event == "subprocess.Popen" and print("PROCESS", file=sys.stderr))
atexit.register(lambda: print("MODULES", *sys.modules, file=sys.stderr))
"""


def test_one_skill_from_a_70_mb_repository_moves_under_1_mb(me, server):
    noise = random.Random(1)
    files = {f"assets/{n}.bin": noise.randbytes(7_000_000) for n in range(10)}
    for n in range(200):
        files |= skill(f"s{n}", body=noise.randbytes(10_000).hex())
    repo = server.repo("acme/big", {".gitattributes": "*.bin -delta"})
    repo.git("config", "core.compression", "0")
    repo.commit(files)
    me("install acme/big -s s7")
    assert server.sent < 100_000


def test_a_restore_takes_two_fetches_a_repository_and_none_when_warm(me, machine, server, upstream):
    me("install acme/skills -s pdf")
    upstream.commit(skill("notes", files={f"{n}.md": str(n) for n in range(30)}))
    me("install acme/skills -s notes")
    me.commit()
    mate = machine().clone(me)
    server.reset()
    mate("sync")
    assert sum("info/refs" in seen.url for seen in server.seen) == 2
    mate.git("clean", "-qffdx")
    server.reset()
    assert "PROCESS" not in mate.spawn("sync", prelude=SPY).err
    assert not server.seen and mate.installed() == ["notes", "pdf"]


def test_sync_with_nothing_to_do_starts_and_imports_nothing(me, server, upstream):
    me.write(skill("a", "a") | {"b.zip": zip_of(skill("b", ""))})
    me(f"install acme/skills@pdf ./a b.zip {server.put('https://example.com/c', zip_of(skill('c', '')))} -a codex")
    words = set(me.spawn("sync", prelude=SPY).err.split())
    assert "skillpm.ops.sync" in words
    assert not words & {"PROCESS", "httpx", "yaml", "tomlkit", "rich", "filelock", "pydantic"}
    assert "skillpm.content.capabilities" not in words


def test_a_locked_sync_with_nothing_to_do_asks_no_agent(me, upstream):
    me("install acme/skills -s pdf")
    words = set(me.spawn("sync --locked", prelude=SPY).err.split())
    assert "skillpm.ops.sync" in words
    assert not words & {"PROCESS", "skillpm.agents.obstacles", "skillpm.doctor"}


def test_following_a_library_that_has_not_changed_starts_and_imports_nothing(me):
    me.write(skill("a", "node_modules/kit/skills/a") | {"node_modules/kit/package.json": '{"version": "1.0.0"}'})
    me("install npm:kit -a codex")
    words = set(me.spawn("sync", prelude=SPY).err.split())
    assert "skillpm.ops.sync" in words
    assert words & {"PROCESS", "httpx", "yaml", "tomlkit", "rich", "filelock"} == set()


def test_sources_are_fetched_side_by_side(me, server):
    meeting = threading.Barrier(3, timeout=20)

    def together(name):
        return lambda handler: (meeting.wait(), handler.reply(200, zip_of(skill(name, ""))))

    me("install " + " ".join(server.put(f"https://example.com/{name}", together(name)) for name in "abc"))
    assert len(server.seen) == 3


def test_eight_installs_at_once(me, server):
    server.repo("acme/many", {path: text for n in range(8) for path, text in skill(f"s{n}").items()})
    processes = [me.start(f"install acme/many -s s{n}") for n in range(8)]
    errors = [process.communicate(timeout=120)[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, errors
    assert len(me.manifest["skills"]) == len(me.pins) == len(me.installed()) == 8
    me("verify")


def test_an_update_after_a_restore_fetches_no_tree_again(me, machine, server, upstream):
    upstream.commit({f"docs/{n}/{n}.md": str(n) for n in range(400)})
    me("install acme/skills -s pdf")
    me.commit()
    (mate := machine().clone(me))("sync")
    server.reset()
    mate("update")
    assert len(server.seen) == 3 and server.sent < 2000


def test_an_update_with_nothing_new_reads_no_installed_file_again(me, upstream):
    me("install acme/skills -s pdf")
    spy = "import sys; sys.addaudithook(lambda event, args: event == 'open' and print(args[0], file=sys.stderr))"
    me("sync")
    opened = me.spawn("update", prelude=spy).err.splitlines()
    assert any(path.endswith("skillpm.lock") for path in opened)
    assert not [path for path in opened if path.endswith("SKILL.md")]
