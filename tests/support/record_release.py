"""Stores what release 0.1.0 (commit 38a9fd1) writes and answers. The tests read the result, and never run this.

It was run once, from the repository's root:

    mkdir ../source && git archive 38a9fd1 | tar -x -C ../source
    python -m venv ../release && ../release/bin/pip install ../source
    python -m tests.support.record_release ../release

Nothing that it wrote is ever made again with a later version. A later release gets files of its own.
"""

import hashlib
import io
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import trustme

from tests.support import python_names, stored, tours
from tests.support.builders import Exe, Link, Repo, git, skill, write, zip_of
from tests.support.machine import Machine, Result
from tests.support.server import Server, serve_folder, tls_context

LINES = "".join(f"line {number}\n" for number in range(20))
SITE = "https://example.com/team"
DOWNLOAD = "https://example.com/deploy.zip"

# Stops the command at the first rename after one agent's copy of pdf has changed and before the other's has.
_KILL_HALFWAY = """
import os, pathlib, sys
from skillpm.__main__ import main
top = pathlib.Path.home() if "-g" in sys.argv else pathlib.Path()
def hook(event, details):
    if event == "os.rename":
        if len({(top / agent / "skills/pdf/SKILL.md").read_text() for agent in (".agents", ".claude")}) == 2:
            os._exit(137)
sys.addaudithook(hook)
main()
"""

_DESCRIBE_COMMANDS = """
import json, sys, typer
from skillpm.cli import main
commands = {}
def describe(command, words):
    switches, valued, choices = ["-h", "--help"], [], {}
    for parameter in command.params:
        if parameter.param_type_name == "option":
            (switches if parameter.is_flag else valued).extend(parameter.opts + parameter.secondary_opts)
            if hasattr(parameter.type, "choices"):
                choices[parameter.opts[0]] = list(parameter.type.choices)
    commands[" ".join(words)] = {"switches": switches, "valued": valued, "choices": choices}
    for name, inner in getattr(command, "commands", {}).items():
        describe(inner, [*words, name])
describe(typer.main.get_command(getattr(main, sys.argv[1])("")), [])
print(json.dumps({"commands": commands, "aliases": main._ALIASES, "ignored by install": main._ALWAYS_ON}))
"""


class Released(Machine):
    """A machine on which the command is the release."""

    def __init__(self, venv, *args):
        super().__init__(*args)
        self.venv = venv

    def __call__(self, line, code=0, env=None, program=("skillpm",)):
        command = [self.venv / "bin" / program[0], *program[1:], *shlex.split(line)]
        options = {"cwd": self.project, "env": self.env | (env or {}), "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert code in (None, done.returncode), f"{line}: exit {done.returncode}\n{done.stdout}{done.stderr}"
        return Result(done.returncode, done.stdout, done.stderr)

    def kill_halfway(self, line):
        self(line, 137, program=("python", "-P", "-c", _KILL_HALFWAY))


class Recorder:
    prefix = ""

    def __init__(self, venv, root):
        self.venv, self.root = venv, root
        self.entries = {}
        self.placeholders = {}
        authority = trustme.CA()
        authority.cert_pem.write_to_path(root / "ca.pem")
        self.tls = tls_context(authority)

    def server(self):
        return Server(Path(tempfile.mkdtemp(dir=self.root)), self.tls)

    def machine(self, server):
        return Released(self.venv, Path(tempfile.mkdtemp(dir=self.root)), server.port, self.root / "ca.pem")

    def keep(self, state, folder, without=()):
        """Caches are left out, since any version may throw them away."""
        self._add(state, folder, folder)
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if {".git", ".cache", *without}.isdisjoint(name.parts):
                self._add(f"{state}/{name}", path, folder)

    def keep_result(self, state, folder):
        self.keep(state, folder, without=(".skillpm", ".local"))

    def _add(self, name, path, top):
        name = self.prefix + stored.substitute(name.encode(), self.placeholders).decode()
        info, data = tarfile.TarInfo(name), b""
        if path.is_symlink():
            info.type, info.linkname = tarfile.SYMTYPE, os.readlink(path)
        elif path.is_dir():
            info.type = tarfile.DIRTYPE
        else:
            data = stored.substitute(path.read_bytes(), self.placeholders)
            if top.name == "home":
                data = data.replace(bytes(top), stored.HOME)
        assert bytes(self.root) not in data + info.linkname.encode(), f"{name} has a path of this machine"
        info.mode, info.size = path.lstat().st_mode & 0o777, len(data)
        info.mtime = path.lstat().st_mtime
        self.entries[name] = (info, data)

    def save(self, folder):
        with tarfile.open(folder / stored.ARCHIVE, "w:xz") as archive:
            for info, data in self.entries.values():
                archive.addfile(info, io.BytesIO(data))


def pdf(body):
    return skill("pdf", body=body, files={"run.sh": Exe("true\n"), "crlf.txt": "a\r\nb\r\n", "é.png": b"\0\xff"})


def publish_sources(recorder, server):
    skills = server.repo("acme/skills", pdf("one\n") | skill("notes", body=LINES) | skill("brand") | skill("old"))
    skills.git("tag", "v1.0.0")
    server.repo("acme/platform", skill("logs") | skill("pods") | skill("experimental-x"))
    server.put(DOWNLOAD, zip_of(skill("deploy", "", files={"run.sh": Exe("true\n")})))

    author = recorder.machine(server)
    author.write(skill("tide", files={"table.md": "High.\n", "run.sh": Exe("true\n")}) | skill("moon"))
    author("index build ./skills -o site --title Team")
    serve_folder(server, SITE, author.project / "site")
    recorder.keep("catalogue", author.project / "site")

    server.repo("acme/guides", skill("style", body=LINES) | skill("tone"))
    company = recorder.machine(server)
    company.project = company.project.rename(server.root / "github.com/acme/set.git")
    company.write(skill("welcome", "team/welcome") | {"zipped.zip": zip_of(skill("zipped", ""))})
    company("install acme/guides@style ./team/welcome zipped.zip")
    company.edit(".claude/skills/style/SKILL.md", "line 5\n", "the company's\n")
    company("patch style")
    Repo(company.project)
    company.commit()
    return skills


def make_history(recorder, me, state, top, skills):
    """The same changes in either scope. Before each one, what `undo` must bring back is stored."""
    flag = "-g" if state == "home" else ""
    house = "~/team/house" if state == "home" else "./team/house"
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}
    other_lock = ".agents/.skill-lock.json" if state == "home" else "skills-lock.json"
    write(top, {f".agents/{path}": data for path, data in pdf("one\n").items()})
    write(top, {".claude/skills/pdf": Link("../../.agents/skills/pdf")})
    write(top, {other_lock: json.dumps({"version": 1, "skills": {"pdf": entry}})})
    write(top, skill("house", "team/house") | skill("notes", ".claude/skills/notes", body="my own\n"))
    done = []

    def change(line):
        recorder.keep_result(f"before/{state}/{len(done):02}", top)
        me(f"{line} {flag}")
        done.append(line)

    change("import")
    change("install acme/skills -s notes old --force")
    change("install acme/skills -s brand --as our-brand --version '>=1,<2'")
    change(f"install {DOWNLOAD} {house} https://github.com/acme/guides/tree/main/skills/tone")
    change(f"install {SITE} -s tide")
    change("install acme/platform --all --exclude 'experimental-*'")
    change("install --from acme/set")
    for agent in (".agents", ".claude"):
        notes = skill("notes", "", body=LINES.replace("line 2\n", "mine\n"), files={"mine.sh": Exe("true\n")})
        write(top / agent / "skills/notes", notes)
    change("patch notes")
    change("remove old")
    skills.commit(pdf("two\n"))
    change("update pdf")
    me(f"verify {flag}")
    recorder.keep(state, top)


def interrupt(recorder, me, state, top, line):
    me.kill_halfway(line)
    recorder.keep(state, top)
    me("sync -g" if "-g" in line else "sync")
    recorder.keep_result(f"finished/{state}", top)


def record_state(recorder):
    server = recorder.server()
    skills = publish_sources(recorder, server)
    user, me = recorder.machine(server), recorder.machine(server)
    make_history(recorder, user, "home", user.home, skills)
    skills.commit(pdf("one\n"))
    make_history(recorder, me, "project", me.project, skills)
    me("export ../bundle/skills.zip")
    recorder.keep("bundle", me.root / "bundle")

    vendor = recorder.machine(server)
    vendor.write({"skillpm.toml": "vendor = true\n", ".claude/skills/.gitattributes": "*.psd binary\n"})
    vendor("install acme/skills -s pdf -a claude-code --dir bots")
    recorder.keep("vendored", vendor.project)
    record_consent(recorder, vendor)

    skills.commit(pdf("three\n"))
    interrupt(recorder, user, "home-interrupted", user.home, "update pdf -g")
    interrupt(recorder, me, "interrupted", me.project, "update pdf")
    interrupt(recorder, me, "interrupted-undo", me.project, "undo")

    skills.commit(skill("notes", body=LINES.replace("line 2\n", "theirs\n")))
    me("update notes", 1)
    recorder.keep("merging", me.project)
    record_sources(recorder, server)


def record_consent(recorder, me):
    """The names of these files begin with a hash of the project's path, which is left off."""
    prefix = hashlib.sha256(bytes(me.project)).hexdigest()[:32]
    files = me.home.glob(f".local/state/skillpm/consent/{prefix}-*")
    agreed = {path.name.removeprefix(f"{prefix}-"): path.read_bytes() for path in files}
    recorder.keep("consent", write(me.root / "consent", agreed))


def record_sources(recorder, server):
    bundles = recorder.root / "bundles"
    bundles.mkdir()
    for repo in server.root.glob("github.com/acme/*.git"):
        git(repo, "bundle", "create", bundles / f"{repo.stem}.bundle", "main", "--tags")
    recorder.keep("git", bundles)
    downloads = {address: data for address, data in server.files.items() if isinstance(data, bytes)}
    recorder.keep("web", write(recorder.root / "web", downloads))


def describe_interface(recorder, app_builder, all_tours):
    python = [recorder.venv / "bin/python", "-P"]
    interface = json.loads(subprocess.check_output([*python, "-c", _DESCRIBE_COMMANDS, app_builder]))
    interface["python"] = json.loads(subprocess.check_output([*python, python_names.__file__]))
    interface["tours"] = {}
    for tour in all_tours:
        server = recorder.server()
        interface["tours"][tour.__name__] = tours.answers(tour, recorder.machine(server), server)
    return interface


def main():
    with tempfile.TemporaryDirectory() as folder:
        recorder = Recorder(Path(sys.argv[1]).absolute(), Path(folder).resolve())
        record_state(recorder)
        recorder.save(stored.DATA["0.1"])
        interface = describe_interface(recorder, "_build", tours.TOURS)
        (stored.DATA["0.1"] / stored.INTERFACE).write_text(json.dumps(interface, indent=1) + "\n")


if __name__ == "__main__":
    main()
