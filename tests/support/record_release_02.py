"""Stores what release 0.2.0 (commit 43bd96c) writes and answers. The tests read the result, and never run this.

It was run once, from the repository's root:

    mkdir ../source && git archive 43bd96c | tar -x -C ../source
    python -m venv ../release && ../release/bin/pip install ../source
    python -m tests.support.record_release_02 ../release ../source/docs
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from tests.cli.test_libraries import web
from tests.support import stored, tours
from tests.support.builders import Exe, skill, write
from tests.support.plugins import catalogue, full_plugin, plugin
from tests.support.record_release import LINES, SITE, Recorder, describe_interface, pdf, record_sources
from tests.support.server import serve_folder

COMMAND = "---\ndescription: Go.\n---\nGo.\n"
ONE = "plugins/kit/skills/one"

# Stops the command at the first rename after one copy of the plugin's skill has changed and before the other has.
_KILL_HALFWAY = """
import os, pathlib, sys
from skillpm.__main__ import main
copies = [pathlib.Path(folder, "skills/two/SKILL.md") for folder in (".agents", ".claude/skills/kit")]
def hook(event, details):
    if event == "os.rename" and len({copy.read_text() for copy in copies}) == 2:
        os._exit(137)
sys.addaudithook(hook)
main()
"""


def slides(text):
    files = {}
    for home in (".agents", ".claude"):
        files |= skill("slides", f"{home}/skills/slides", body=f"{text}Built for {home}.\n")
    return files


def publish_skills(server):
    needs = "metadata:\n  requires-skills: {}\n"
    files = pdf("one\n") | skill("notes", body=LINES)
    files |= skill("release", extra=needs.format("changelog")) | skill("planner", extra=needs.format("calendar"))
    for name in ("changelog", "calendar", "review", "served", "triage"):
        files |= skill(name)
    server.repo("acme/platform", skill("logs") | skill("pods") | skill("experimental-x"))

    inner = server.repo("acme/inner", skill("nested"))
    outer = server.repo("acme/outer", {".gitmodules": f'[submodule "inner"]\npath = inner\nurl = {inner.url}\n'})
    outer.git("update-index", "--add", "--cacheinfo", f"160000,{inner.head},inner")
    outer.git("commit", "-qm", "change")
    return server.repo("acme/skills", files), server.repo("acme/builds", slides(LINES))


def publish_plugins(server):
    far = server.repo("acme/far", plugin("far", "away", at=""))
    elsewhere = {"name": "far", "source": {"source": "url", "url": far.url, "sha": far.head}}
    described = {"name": "bare", "source": "./plugins/bare", "strict": False, "description": "Has no manifest."}
    files = catalogue("kit", "base", "office", "extras", elsewhere, described)
    files |= full_plugin("kit", "two", dependencies=["base"]) | skill("one", ONE, body=LINES)
    files |= plugin("base", "basics") | plugin("office", "letters", "sheets") | full_plugin("extras", "extra")
    files |= skill("plain", "plugins/bare/skills/plain") | {"plugins/bare/commands/go.md": COMMAND}
    market = server.repo("acme/market", files)
    market.git("tag", "office--v1.2.0")
    return market


def publish_catalogue(recorder, server):
    """Publish three versions of `tide`, and yank the last."""
    author = recorder.machine(server)
    for version in ("1.0.0", "2.0.0", "2.1.0"):
        extra = f'metadata:\n  version: "{version}"\n'
        author.write(skill("tide", body=f"{version}\n", extra=extra, files={"run.sh": Exe("true\n")}) | skill("moon"))
        author("index build ./skills -o site --title Team")
    author("index yank site tide 2.1.0 --reason 'wrong tables'")
    serve_folder(server, SITE, author.project / "site")
    recorder.keep("catalogue", author.project / "site")


class Recorder02(Recorder):
    prefix = "0.2/"

    def keep_machine(self, state, me, without=()):
        """Store a project and its user's home, with a placeholder for each key that is made from a path."""
        self.placeholders = {key: placeholder for placeholder, key in stored.path_keys(me).items()}
        self.keep(f"{state}/project", me.project, without)
        self.keep(f"{state}/home", me.home, without)
        if (me.project / ".git").exists():
            self.keep(f"{state}/git-info", me.project / ".git/info")


class History:
    """Makes changes, and stores what `undo` must bring back before each one."""

    def __init__(self, recorder, me, state):
        self.recorder, self.me, self.state = recorder, me, state
        self.steps = []

    def change(self, line, undo="undo"):
        self._begin(undo)
        self.me(line)

    def edit(self, path, words):
        self._begin(None)
        self.me.edit(path, "line 2\n", f"{words}\n")

    def _begin(self, undo):
        before = f"before/{self.state}/{len(self.steps):02}"
        self.recorder.keep_machine(before, self.me, without=(".skillpm", "consent", "history", "displaced"))
        self.steps.append(undo)

    def finish(self):
        self.recorder.keep_machine(self.state, self.me)
        steps = write(self.me.root / "steps", {self.state: json.dumps(self.steps)})
        self.recorder.keep("steps", steps)


def record_team(recorder, me, skills):
    me.write({"skillpm.toml": 'agents = ["codex", "claude-code"]\n', ".gitignore": ".venv\n", "api/README": "API.\n"})
    web(me, "1.0")
    me.commit()
    me("init -C api")
    history = History(recorder, me, "team")
    history.change("install acme/skills -s pdf notes release")
    history.change("install acme/skills -s planner --no-deps")
    history.change("install acme/skills -s review --only claude-code")
    history.change("install acme/skills -s served --only mcp")
    history.change("install acme/platform --all --exclude 'experimental-*'")
    history.change("install acme/builds -s slides")
    history.change("install acme/outer/inner -s nested")
    history.change("install python:web")
    history.change(f"install {SITE} -s tide --version '>=1,<2'")
    history.change("install acme/market --plugin kit far bare -y")
    history.change("install acme/market --plugin office --version '>=1.2,<2' --exclude sheets")
    history.change("install acme/market --plugin extras --skills-only --as more")
    for name, copy in [
        ("notes", ".claude/skills/notes"),
        ("slides", ".claude/skills/slides"),
        ("kit", ".agents/skills/one"),
    ]:
        history.edit(f"{copy}/SKILL.md", f"our {name}")
        history.change(f"patch {name}")
    history.change("install acme/skills -s pdf -C api", "undo -C api")
    history.change("install acme/market --plugin kit -y -C api", "undo -C api")
    skills.commit(pdf("two\n"))
    history.change("update pdf")
    me("export ../bundle/skills.zip")
    recorder.keep("bundle", me.root / "bundle")

    skills.commit(skill("triage", body=LINES))
    history.change("install acme/skills -s triage --personal")
    history.edit(".claude/skills/triage/SKILL.md", "my triage")
    history.change("patch triage")
    history.change("install --personal -a roo")
    history.change("disable pods office")
    history.change("install acme/skills -s review --personal -C api", "undo -C api")
    me("verify")
    me.commit()
    history.finish()


def record_user(recorder, me):
    history = History(recorder, me, "user")
    history.change("install -g acme/skills -s release -a codex claude-code", "undo -g")
    history.change("install -g acme/builds -s slides", "undo -g")
    history.change("install -g acme/market --plugin kit -y", "undo -g")
    history.change("remove -g two", "undo -g")
    history.change("disable -g slides", "undo -g")
    me("verify -g")
    history.finish()


def record_state(recorder):
    server = recorder.server()
    skills, builds = publish_skills(server)
    market = publish_plugins(server)
    publish_catalogue(recorder, server)
    me = recorder.machine(server)
    record_team(recorder, me, skills)
    record_user(recorder, recorder.machine(server))

    vendor = recorder.machine(server)
    vendor.write({"skillpm.toml": "vendor = true\n"})
    vendor("install acme/builds -s slides")
    vendor("install acme/market --plugin kit -y")
    recorder.keep("vendored", vendor.project)

    market.commit(skill("two", "plugins/kit/skills/two", body="newer\n"))
    me("update kit -y", 137, program=("python", "-P", "-c", _KILL_HALFWAY))
    recorder.keep_machine("interrupted", me)
    me("sync")
    recorder.keep_machine("finished", me)

    theirs = LINES.replace("line 2\n", "theirs\n")
    market.commit(skill("one", ONE, body=theirs))
    builds.commit(slides(theirs))
    me("update kit slides -y", 1)
    recorder.keep_machine("merging", me)
    skills.commit(pdf("three\n"))
    record_sources(recorder, server)


def is_documented(fact, words):
    """Return whether the manual has each name in a fact. Only `ServedSkills` is a class that users call."""
    names = re.findall(r"\w+", fact.partition(" ")[0])
    is_constructor = re.match(r"[A-Z]\w+\(", fact) and names[0] != "ServedSkills"
    return words.issuperset(names) and not is_constructor


def record_interface(recorder, docs):
    interface = describe_interface(recorder, "_build_app", [*tours.TOURS, *tours.TOURS_02])
    pages = "".join((docs / page).read_text() for page in ("api.md", "reference.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", pages))))
    interface["python"] = [fact for fact in interface["python"] if is_documented(fact, words)]
    (stored.DATA["0.2"] / stored.INTERFACE).write_text(json.dumps(interface, indent=1) + "\n")


def main():
    stored.DATA["0.2"].mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        recorder = Recorder02(Path(sys.argv[1]).absolute(), Path(folder).resolve())
        record_state(recorder)
        recorder.save(stored.DATA["0.2"])
        record_interface(recorder, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
