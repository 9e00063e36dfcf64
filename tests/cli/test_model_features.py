"""The promises, over random histories of a monorepo with a plugin, needs, a library and personal choices.

As in test_model.py, nothing predicts what a command will do.
"""

import itertools
import random
import re

import pytest

from tests.cli.test_libraries import SITE, wheel
from tests.cli.test_model import hash_of, published, version_of
from tests.support.builders import Exe, as_bytes, read, skill, write
from tests.support.plugins import catalogue, hooks, plugin, under

PROJECTS = (".", "api")
FOLDERS = (".claude/skills", ".agents/skills", ".skillpm-mcp/skills")
SKILLS = {"top": "skills", "base": "skills", "solo": "skills", "one": "plugins/kit/skills", "two": "plugins/kit/skills"}
NAMES = ("top", "base", "solo", "kit", "web", "every")
INSTALLS = (
    "acme/tools -s top",
    "acme/tools -s top --only mcp",
    "acme/tools -s base",
    "acme/tools -s solo --only codex",
    "acme/tools/skills --all --as every",
    "acme/tools --plugin kit",
    "acme/tools --plugin kit --only mcp claude-code",
    "python:web",
)


def files_of(name, version):
    """`top` needs `base`."""
    needs = "metadata:\n  requires-skills: base\n" if name == "top" else ""
    return published(name, version) | skill(name, "", body=f"version {version}\n", extra=needs)


class History:
    def __init__(self, machine, server, seed):
        self.machine, self.server, self.me = machine, server, machine()
        self.random = random.Random(seed)
        self.numbers = itertools.count(1)
        self.newest = {}
        self.unrecorded = {}
        """By path, the bytes of each file that the user wrote and that no patch holds."""
        self.denied = None
        """The hash of a version that the policy denies."""
        self.agreed = set()
        """Each project, with a version of the hook's script that a yes was given to there."""
        self.repo = server.repo("acme/tools", catalogue("kit") | plugin("kit", files=hooks()))
        self.change_the_hook()
        for name in [*SKILLS, "web"]:
            self.publish(name)
        manifest = 'agents = ["codex", "claude-code"]\nmembers = ["api"]\n'
        self.me.write({"skillpm.toml": manifest, "api/skillpm.toml": "", ".gitignore": ".venv\n"})
        self.me.commit()
        for _ in range(3):
            self.install()
        self.commit()
        self.me.git("branch", "other")

    # What can be seen

    def copies(self, machine=None):
        """By path, each skill's files. Those inside a whole plugin count too."""
        root = (machine or self.me).project
        folders = [root / project / folder for project in PROJECTS for folder in FOLDERS]
        files = [file for folder in folders for file in folder.rglob("SKILL.md")]
        return {file.parent.relative_to(root).as_posix(): read(file.parent) for file in files}

    def hook_scripts(self, machine=None):
        """Each project that has the plugin's hook, with the script that would start there."""
        root = (machine or self.me).project
        files = {project: root / project / ".claude/skills/kit/hooks/start.sh" for project in PROJECTS}
        return {(project, file.read_text()) for project, file in files.items() if file.exists()}

    def teams_files(self):
        generated = (".skillpm", ".claude", ".agents", ".codex", ".skillpm-mcp", ".geminiignore")
        files = read(self.me.project, (".git", ".venv", *generated))
        return files, self.me.git("status", "--porcelain", "--untracked-files=all")

    def personal_files(self):
        files = read(self.me.home, (".cache", "displaced"))
        return {path: data for path, data in files.items() if "/personal/" in path}

    def everything(self):
        return self.copies(), self.teams_files()[0], self.personal_files()

    def has_denied(self, files):
        upstreams = {path: data for path, data in files.items() if not path.startswith("mine")}
        return hash_of(upstreams) == self.denied

    # What must hold across every command

    def run(self, line, project="."):
        print(f"skillpm -C {project} {line}")
        before, teams = self.everything(), self.teams_files()
        result = self.me(f"{line} -C {project}", None)
        print(result.code, result.text)
        copies = self.copies()
        self.check_nothing_was_lost(line)
        self.check_nothing_new_starts(line, result)
        if line.startswith(("disable", "enable")) or "--personal" in line:
            assert self.teams_files() == teams
        for path, files in copies.items():
            upstreams = {name: data for name, data in files.items() if not name.startswith("mine")}
            whole = files_of(path.rpartition("/")[2], version_of(files))
            assert upstreams == {name: as_bytes(data) for name, data in whole.items()}
            assert (path in before[0] and self.has_denied(before[0][path])) or not self.has_denied(files), path
        assert not (self.me.home / "ran").exists()
        assert all(address.startswith("github.com/acme/tools.git/") for address in self.server.addresses)
        return result

    def change(self, line, project="."):
        """Now and then it is previewed first, or undone afterwards."""
        before = self.everything()
        if self.rarely():
            self.run(f"{line} --dry-run", project)
            assert self.everything() == before
        result = self.run(line, project)
        if self.everything() != before and self.rarely() and not self.denied:
            assert self.run("undo", project).code == 0
            assert self.everything() == before
            return None
        return result

    def check_nothing_was_lost(self, line):
        backups = read(self.me.home / ".local/state/skillpm/displaced", ()).values()
        files = self.teams_files()[0] | self.personal_files()
        patches = b"".join(data for path, data in files.items() if path.endswith(".patch"))
        for path, data in list(self.unrecorded.items()):
            if line.startswith("patch") and data in patches:
                del self.unrecorded[path]
            elif not path.exists():
                assert "--force" in line and data in backups, path
                del self.unrecorded[path]

    def check_nothing_new_starts(self, line, result):
        """A script that is new to a project was shown, by a command that said yes and was about the plugin."""
        new = self.hook_scripts() - self.agreed
        if new:
            assert " -y" in line
            assert line.startswith(("sync", "update")) or "kit" in line
            assert "hooks/start.sh" in result.text
        self.agreed |= new

    def check_an_all_clear(self):
        """It means that no copy is edited or denied, and that there is nothing to restore."""
        if self.run("verify").code:
            return False
        before = self.everything()
        assert not any(map(self.has_denied, before[0].values()))
        assert self.run("sync --locked").code == 0
        assert self.everything() == before
        return True

    # What people and upstream do

    def rarely(self):
        return self.random.random() < 0.25

    def yes(self):
        return "" if self.rarely() else " -y"

    def force(self):
        return " --force" * self.rarely()

    def choose(self, *extra):
        """A project, and as a rule a name that it has."""
        project = self.random.choice(PROJECTS)
        listed = self.me(f"list --json -C {project}", None).out
        names = [name for name in (*NAMES, *extra) if f'"{name}"' in listed]
        return project, self.random.choice(names or NAMES)

    def publish(self, name=None):
        name = name or self.random.choice([*SKILLS, "web"])
        print("publish", name)
        gone = {f"{SKILLS.get(name)}/{name}": None} if name in self.newest else {}
        self.newest[name] = next(self.numbers)
        if name == "web":
            self.install_library(self.me)
        else:
            self.repo.commit(gone | under(f"{SKILLS[name]}/{name}", files_of(name, self.newest[name])))

    def change_the_hook(self):
        print("change the hook")
        self.repo.commit({"plugins/kit/hooks/start.sh": Exe(f'touch "$HOME/ran" # {next(self.numbers)}\n')})

    def pull_a_hook(self):
        """A teammate takes the newest plugin, and their manifest and lock arrive here."""
        self.change_the_hook()
        mate = self.machine()
        names = [name for name in ("skillpm.toml", "skillpm.lock") if (self.me.project / name).exists()]
        mate.write({name: data for name, data in self.teams_files()[0].items() if name.startswith("skillpm")})
        self.install_library(mate)
        if mate("install acme/tools --plugin kit -y", None).code == 0 and not mate.manifest.get("patches"):
            self.me.write({name: (mate.project / name).read_bytes() for name in names})
            self.run(self.random.choice(["sync", "sync --locked", "install acme/tools -s solo -y", "enable '*'"]))

    def install_library(self, machine):
        files = under("web/.agents/skills/web", files_of("web", self.newest["web"]))
        wheel(machine.project / SITE, "web", f"{self.newest['web']}.0", files)

    def set_policy(self):
        name = self.random.choice(list(self.newest))
        self.denied = None if self.denied else hash_of(files_of(name, self.newest[name]))
        print("deny", self.denied and name)
        policy = f'[policy]\ndeny = [{{ hash = "{self.denied}" }}]\n' if self.denied else ""
        write(self.me.config, {"skillpm.toml": policy})

    def edit(self):
        if not self.copies():
            return
        copy, number = self.random.choice(sorted(self.copies())), next(self.numbers)
        print("edit", copy)
        path = self.me.project / copy / f"mine{number}.md"
        self.unrecorded[path] = f"my edit {number}.\n".encode()
        path.write_bytes(self.unrecorded[path])
        if not self.rarely():
            name = "kit" if path.parent.name in ("one", "two") else path.parent.name
            self.change(f"patch {name}", "api" if copy.startswith("api/") else ".")

    def commit(self):
        self.me.git("add", "-A")
        self.me.git("commit", "-qm", "change", "--allow-empty")

    def switch_branch(self):
        print("switch")
        self.me.git("add", "-A", "--", ".", ":!*.claude/*", ":!*.agents/*", ":!*.skillpm-mcp/*")
        self.me.git("commit", "-qm", "change", "--allow-empty")
        self.me.git("checkout", "-qf", "main" if self.me.git("branch", "--show-current") == "other" else "other")
        self.sync()

    def install(self):
        line = f"install {self.random.choice(INSTALLS)} -y" + " --personal" * (self.random.random() < 0.4)
        self.change(line + self.force(), self.random.choice(PROJECTS))

    def remove(self):
        project, name = self.choose("one")
        self.change(f"remove {name} -y{self.force()}", project)

    def disable(self):
        project, name = self.choose()
        result = self.change(f"disable {name}{self.force()}", project)
        if result and result.code == 0:
            assert not any((self.me.project / project / folder / name).exists() for folder in FOLDERS)

    def enable(self):
        self.change("enable '*'", self.random.choice(PROJECTS))

    def undo(self):
        self.run("undo", self.random.choice(PROJECTS))

    def sync(self):
        if self.rarely():
            self.me("cache clean")
        result = self.change(f"sync{self.yes()}{self.force()}")
        if result and result.code == 0:
            assert self.check_an_all_clear()

    def update(self):
        result = self.change(f"update{self.yes()}")
        if result and result.code == 0:
            assert all(
                version_of(files) == self.newest[path.rpartition("/")[2]] for path, files in self.copies().items()
            )
            assert self.run("outdated").code == 0

    def doctor(self):
        """A skill has the one that it needs beside it, or `doctor` says so."""
        copies = self.copies()
        lacking = [path for path in copies if path.endswith("/top") and re.sub("top$", "base", path) not in copies]
        if [path for path in lacking if not path.startswith("api/")]:
            assert "base" in self.run("doctor").text

    def restore_elsewhere(self):
        """A teammate's clone and a bundle give the same bytes, and nothing personal."""
        if not self.check_an_all_clear():
            return
        self.commit()
        mate, offline = self.machine().clone(self.me), self.machine()
        self.install_library(mate)
        first_sync = mate("sync --locked -q")
        assert first_sync.text.count("hooks/start.sh") >= len(self.hook_scripts(mate))
        theirs, mine = self.copies(mate), self.copies()
        assert all(mine[path] == theirs[path] for path in mine.keys() & theirs.keys())
        assert theirs == mine or self.personal_files()
        bundle = offline.root / "bundle.zip"
        if self.run(f"export {bundle}").code == 0 and any(not path.startswith("api/") for path in theirs):
            offline(f"install --from {bundle} --offline -y")
            assert self.copies(offline) == {path: theirs[path] for path in theirs if not path.startswith("api/")}

    def step(self):
        common = [self.install, self.remove, self.disable, self.edit, self.sync, self.publish]
        rare = [self.enable, self.undo, self.update, self.set_policy, self.switch_branch, self.restore_elsewhere]
        upstream = [self.change_the_hook, self.pull_a_hook, self.pull_a_hook]
        self.random.choice([*common, *common, self.install, *rare, *upstream, self.check_an_all_clear])()
        self.doctor()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_histories_keep_the_promises(machine, server, seed):
    history = History(machine, server, seed)
    for _ in range(30):
        history.step()
