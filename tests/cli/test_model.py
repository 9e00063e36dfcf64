"""The five promises, checked against a model over random sequences of what a team does.

A copy of a skill is a pair: upstream's version, and the text of the `mine.md` that a person added, if any.
"""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.builders import Exe, as_bytes, read, skill, write

NAMES = ("a", "b")
FOLDERS = (EDITED, _) = (".claude/skills", ".agents/skills")
picks = st.integers(0, 1)


def files(name, version, mine=None):
    more = {f"v{version}.md": name, "setup.sh": Exe('touch "$HOME/ran"\n')} | ({"mine.md": mine} if mine else {})
    return skill(name, "", body=f"version {version}\n", files=more)


class Team(RuleBasedStateMachine):
    def __init__(self, machine, server):
        super().__init__()
        self.me, self.server, self.numbers = machine(), server, itertools.count(1)
        self.source = f"acme/{self.me.root.name}"
        self.repo, self.upstream = server.repo(self.source, {}), {}
        self.pins, self.disk, self.written, self.history, self.displaced = {}, {}, {}, [], []
        self.branch, self.parked = "main", {}
        server.reset()

    @initialize(both=st.booleans())
    def start(self, both):
        for name in NAMES:
            self.publish(name)
        self.me.write({"skillpm.toml": 'agents = ["universal", "claude-code"]\n'})
        self.me.commit()
        self.me.git("branch", "other")
        for name in NAMES[: 1 + both]:
            self.install(name, False)

    def edits(self):
        return {name: copy for (folder, name), copy in self.disk.items() if copy != self.written[folder, name]}

    def parts(self):
        """The manifest, the lock, each patch and each copy of a skill."""
        found = {path: data for path, data in self.me.snapshot().items() if path.startswith("skillpm")}
        return found | self.disk

    def change(self, line, pins, *, about=None, forced=(), recorded=False):
        """Run a command that aims at `pins`. One that is `about` a skill does nothing if that skill is held."""
        edits, before = self.edits(), (self.parts(), self.pins, dict(self.written))
        held = {name for name, copy in edits.items() if name not in forced and copy != pins.get(name)}
        self.me(line, 1 if held else 0)
        if about in held:
            assert self.parts() == before[0]
            return
        self.displaced += [edits[name][1] for name in forced if name in edits and not recorded]
        self.pins = pins | {name: self.pins[name] for name in held if name in pins and name in self.pins}
        for place in itertools.product(FOLDERS, set(NAMES) - held):
            for copies in (self.disk, self.written):
                copies.pop(place, None)
                copies |= {place: pins[place[1]]} if place[1] in pins else {}
        if (after := self.parts()) != before[0]:
            self.history = [*self.history, (*before, after, dict(self.written))][-20:]

    def newest(self, *names):
        return self.pins | {name: (self.upstream[name], self.pins.get(name, (0, None))[1]) for name in names}

    @rule(name=st.sampled_from(NAMES))
    def publish(self, name):
        gone = {f"skills/{name}": None} if name in self.upstream else {}
        version = self.upstream[name] = next(self.numbers)
        self.repo.commit(gone | {f"skills/{name}/{path}": data for path, data in files(name, version).items()})

    @rule(name=st.sampled_from(NAMES), force=st.booleans())
    def install(self, name, force):
        line = f"install {self.source} -s {name}" + " --force" * force
        self.change(line, self.newest(name), about=name, forced=[name] * force)

    @rule(force=st.sampled_from([False, False, True]), cold=st.booleans())
    def sync(self, force, cold):
        if cold and not self.edits():  # a merge of edits needs the version that they were made on
            self.me("cache clean")
        self.change("sync --locked" + " --force" * force, self.pins, forced=NAMES * force)

    @rule()
    def update(self):
        stale = any(self.upstream[name] != version for name, (version, _) in self.pins.items())
        self.me("outdated", int(stale))
        self.change("update", self.newest(*self.pins))

    @precondition(lambda self: self.disk)
    @rule(pick=picks)
    def edit(self, pick):
        name = sorted({name for _, name in self.disk})[-pick]
        write(self.me.copy(name, EDITED), {"mine.md": (text := f"edit {next(self.numbers)}\n")})
        self.disk[EDITED, name] = self.disk[EDITED, name][0], text

    @precondition(lambda self: self.edits().keys() & self.pins.keys())
    @rule(pick=picks)
    def patch(self, pick):
        name = sorted(self.edits().keys() & self.pins.keys())[-pick]
        (version, pinned), mine, base = self.pins[name], self.disk[EDITED, name][1], self.written[EDITED, name]
        if pinned in (base[1], mine) and (base == self.pins[name] or self.me(f"diff --local {name}", None).code == 0):
            pins = self.pins | {name: (version, mine)}
            self.change(f"patch {name}", pins, forced=[name], recorded=True)
        elif (version, mine) != self.pins[name]:
            assert "--force installs the pin" in self.me(f"patch {name}", 1).err

    @precondition(lambda self: self.pins)
    @rule(pick=picks, force=st.booleans())
    def remove(self, pick, force):
        name = sorted(self.pins)[-pick]
        rest = {other: pin for other, pin in self.pins.items() if other != name}
        self.change(f"remove {name}" + " --force" * force, rest, about=name, forced=[name] * force)

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        now, (before, pins, written, after, written_after) = self.parts(), self.history[-1]
        touched = {part for part in {*before, *after} if before.get(part) != after.get(part)}
        lossy = any(
            now.get(part) not in (before.get(part), after.get(part)) and (part in now or isinstance(part, str))
            for part in touched
        )
        self.me("undo --offline", int(lossy))
        if not lossy:
            self.history.pop()
            self.pins = pins if "skillpm.lock" in touched else self.pins
            now = {part: copy for part, copy in (now | {part: before.get(part) for part in touched}).items() if copy}
            self.disk = {part: copy for part, copy in now.items() if isinstance(part, tuple)}
            self.written = {
                part: (self.written if written.get(part) == written_after.get(part) else written)[part]
                for part in self.disk
            }
        assert self.parts() == now

    @rule()
    def switch_branch(self):
        self.me.git("add", "-A", "skillpm*")
        self.me.git("commit", "-qm", "change", "--allow-empty")
        self.branch = "other" if self.branch == "main" else "main"
        self.me.git("checkout", "-q", self.branch)
        self.pins, self.parked = self.parked, self.pins

    @invariant()
    def every_copy_is_whole_and_is_the_version_that_the_model_has(self):
        found = {(folder, name) for folder in FOLDERS for name in self.me.installed(folder)}
        assert found == self.disk.keys()
        for (folder, name), copy in self.disk.items():
            expected = {path: as_bytes(data) for path, data in files(name, *copy).items()}
            assert read(self.me.copy(name, folder)) == expected

    @invariant()
    def verify_passes_exactly_when_disk_and_pins_agree(self):
        wanted = {(folder, name): pin for folder in FOLDERS for name, pin in self.pins.items()}
        self.me("verify", int(self.disk != wanted))

    @invariant()
    def what_force_displaced_is_kept(self):
        kept = read(self.me.project / ".skillpm/displaced", ()).values()
        self.displaced = [text for text in self.displaced if text not in {mine for _, mine in self.disk.values()}]
        assert all(text.encode() in kept for text in self.displaced)

    @invariant()
    def nothing_was_run_and_only_the_source_was_contacted(self):
        assert not (self.me.home / "ran").exists()
        assert all(seen.url.startswith(f"github.com/{self.source}.git/") for seen in self.server.seen)


def test_random_histories_keep_the_promises(machine, server):
    run_state_machine_as_test(lambda: Team(machine, server), settings=settings(max_examples=15, stateful_step_count=30))
