"""How to ask each real agent what it loads, have it install a plugin, and have it read a file."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from tests.agents.model import Model
from tests.support import untidy
from tests.support.builders import write

INSTALLED = os.environ.get("REAL_AGENTS", "")
PYTHON_TOOLS = os.environ.get("PYTHON_TOOLS", "")


class Driver:
    program = ""
    """Below `node_modules`. No agent is ever looked for on PATH."""

    def __init__(self, me):
        self.me = me
        self.project = me.project
        self.path = f"{INSTALLED}/node/bin:/usr/bin:/bin"
        self.env = {}
        """More variables, for the agent and all that it starts."""
        self.prompt = ["hi"]
        self.printed = ""
        """Both streams of the last run."""

    def invocation(self, *args, env=None):
        """Return the arguments of `subprocess.Popen` that start the agent."""
        variables = {"PATH": self.path, "HOME": str(self.me.home), "DO_NOT_TRACK": "1"}
        return {
            "args": [Path(INSTALLED, "node_modules", self.program), *map(str, args)],
            "cwd": self.project,
            "env": variables | self.env | (env or {}),
            "text": True,
        }

    def run(self, *args, env=None):
        # Some of them exit before a pipe has taken all that they print.
        with tempfile.TemporaryFile("w+") as output:
            done = subprocess.run(
                **self.invocation(*args, env=env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                timeout=180,
            )
            output.seek(0)
            printed = output.read()
        self.printed = printed + done.stderr
        assert done.returncode == 0, printed[-2000:] + done.stderr[-2000:]
        return printed

    def obey(self, mend):
        """Run the command of this agent's own that a mend has in backticks."""
        program, *args = shlex.split(mend.split("`")[1])
        assert program == Path(self.program).name
        self.run(*args)

    def heard(self, *calls):
        """All that the agent sends to a model which calls these tools."""
        with Model(calls) as model:
            self.converse(model.url)
        return model.heard

    def first_request(self):
        """Return what the model is sent in the first turn."""
        with Model() as model:
            self.converse(model.url)
        return next(json.dumps(request, ensure_ascii=False) for request in model.requests if request.get("tools"))

    def run_command(self, plugin, name, argument):
        """Return all that the model is sent when the user types one of a plugin's commands."""
        self.prompt = self.command(plugin, name, argument)
        return self.heard()

    def command(self, plugin, name, argument):
        return [f"/{plugin}:{name} {argument}"]

    def trust(self):
        """Trust the project's folder as a user would."""
        untidy.trust(self.me)

    def approve_hooks(self):
        """Approve the project's hooks as a user would. For most agents, trusting the folder does that."""

    def approve_subagents(self):
        """Approve the project's subagents as a user would. Only Gemini CLI asks."""

    def call_server(self, server, calls):
        """Each request to a model which calls these tools of an MCP server."""
        with Model((self.mcp_tool.format(server=server, tool=tool), arguments) for tool, arguments in calls) as model:
            self.converse(model.url, server)
        return [json.dumps(request) for request in model.requests if request.get("tools")]

    def install_plugin(self, marketplace):
        self.run("plugin", "marketplace", "add", marketplace)
        self.run("plugin", "install", "kit@shop")

    def disable_plugin(self):
        self.run("plugin", "disable", "kit@shop")


class ClaudeCode(Driver):
    program = "@anthropic-ai/claude-code-linux-x64/claude"
    mcp_tool = "mcp__{server}__{tool}"

    def converse(self, url, server=None):
        env = {"ANTHROPIC_API_KEY": "mock", "ANTHROPIC_BASE_URL": url}
        tools = [f"mcp__{server}"] if server else ["Read", "Skill"]
        self.run("-p", *self.prompt, "--allowedTools", *tools, env=env)

    def loads(self):
        """It gives the model no paths, so rivals are told apart by their descriptions."""
        listing = self.heard().partition("available for use with the Skill tool:")[2].partition("\\n\\n- ")[2]
        loaded = set()
        for line in listing.partition("\\n\\n")[0].split("\\n- "):
            plugin, _, name = line.split()[0].removesuffix(":").rpartition(":")
            pattern = f"**/{plugin}/**/skills/{name}/SKILL.md" if plugin else f"skills/{name}/SKILL.md"
            files = [file for top in (self.me.home, self.project) for file in (top / ".claude").glob(pattern)]
            if len(files) > 1:
                files = [file for file in files if line.partition(": ")[2] in file.read_text()]
            loaded.update(file.parent for file in files)
        return loaded

    def delegation(self, plugin, name):
        return "Agent", {"subagent_type": f"{plugin}:{name}", "description": "Ask", "prompt": "Begin."}

    def session(self, *calls, tools=()):
        """What it says that it started with, and all that it sent to the model."""
        with Model(calls) as model:
            env = {"ANTHROPIC_API_KEY": "mock", "ANTHROPIC_BASE_URL": model.url}
            flags = ["--output-format", "stream-json", "--verbose", "--allowedTools", "Skill", *tools]
            lines = map(json.loads, self.run("-p", "hi", *flags, env=env).splitlines())
        return next(line for line in lines if line.get("subtype") == "init"), model.heard

    def plugins(self):
        """The folder of each that it loads, by its id, and the errors."""
        started, _ = self.session()
        folders = {row["source"]: Path(row["path"]) for row in started["plugins"] if row["path"] != "builtin"}
        return folders, started.get("plugin_errors", [])

    def read(self, name, file):
        return self.heard(("Skill", {"skill": name}), ("Read", {"file_path": str(file)}))


class Codex(Driver):
    program = ".bin/codex"
    mcp_tool = "mcp__{server}.{tool}"

    def converse(self, url, server=None):
        provider = f'model_providers.mock={{name="mock", base_url="{url}", wire_api="responses"}}'
        # It does not wait for a server otherwise, and the mock has answered before any has started.
        waiting = ["-c", f"mcp_servers.{server}.required=true"] if server else []
        self.run("exec", *waiting, "-c", provider, "-c", "model_provider=mock", "-m", "mock", *self.prompt)

    def command(self, plugin, name, argument):
        return [f"${plugin}-{name} {argument}"]

    def delegation(self, plugin, name):
        return "multi_agent_v1.spawn_agent", {"agent_type": f"{plugin}-{name}", "message": "Begin."}

    def trust(self):
        self.configure(f'[projects.{json.dumps(str(self.me.project))}]\ntrust_level = "trusted"')

    def configure(self, table):
        """Add a table to the user's settings."""
        file = self.me.home / ".codex/config.toml"
        file.parent.mkdir(exist_ok=True)
        with file.open("a") as settings:
            settings.write(f"\n{table}\n")

    def hooks(self):
        """Return the hooks that `/hooks` would show."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        with subprocess.Popen(**self.invocation("app-server"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
            server.communicate(timeout=60)
        return answer["result"]["data"][0]["hooks"]

    def approve_hooks(self):
        for hook in self.hooks():
            if hook["trustStatus"] == "untrusted":
                self.configure(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"')

    def listing(self):
        return self.run("debug", "prompt-input", "hi").partition("<skills_instructions>")[2].partition("</skills")[0]

    def loads(self):
        listing = self.listing()
        roots = dict(re.findall(r"`(r\d+)` = `(.*?)`", listing))
        paths = {Path(roots[root], path) for root, path in re.findall(r"\(file: (r\d+)/(.*?)/SKILL.md\)", listing)}
        return {path for path in paths if ".system" not in path.parts}

    def install_plugin(self, marketplace):
        self.run("plugin", "marketplace", "add", marketplace)
        self.run("plugin", "add", "kit@shop")

    def disable_plugin(self):
        self.me.edit(self.me.home / ".codex/config.toml", "enabled = true", "enabled = false")

    def read(self, name, file):
        return self.heard(("exec_command", {"cmd": f"cat {file}"}))


class Copilot(Driver):
    program = "@github/copilot-linux-x64/copilot"
    mcp_tool = "{server}-{tool}"

    def converse(self, url, server=None):
        provider = {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_PROVIDER_TYPE": "anthropic"}
        env = provider | {"COPILOT_PROVIDER_API_KEY": "mock", "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true"}
        self.run("-p", *self.prompt, *(["--allow-tool", server] if server else []), env=env)

    def run_command(self, plugin, name, argument):
        """With `-p` it passes a command on as text, and the model loads it as a skill."""
        self.prompt = self.command(plugin, name, argument)
        return self.heard(("skill", {"skill": name}))

    def delegation(self, plugin, name):
        return "task", {"agent_type": f"{plugin}:{name}", "name": name, "description": "Ask", "prompt": "Begin."}

    def trust(self):
        write(self.me.home, {".copilot/config.json": json.dumps({"trustedFolders": [str(self.me.project)]})})

    def loads(self, env=None):
        rows = json.loads(self.run("skill", "list", "--json", env=env))
        return {Path(row["path"]) for row in rows if row["enabled"] and row["source"] != "builtin"}

    def read(self, name, file):
        return self.heard(("skill", {"skill": name}), ("view", {"path": str(file)}))


class Gemini(Driver):
    program = ".bin/gemini"
    mcp_tool = "mcp_{server}_{tool}"

    def converse(self, url, server=None):
        file = self.me.home / ".gemini/settings.json"
        settings = json.loads(file.read_text()) if file.exists() else {}
        settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        write(self.me.home, {".gemini/settings.json": json.dumps(settings)})
        tools = f"mcp_{server}_*" if server else "activate_skill"
        env = {"GEMINI_API_KEY": "mock", "GOOGLE_GEMINI_BASE_URL": url}
        self.run("-m", "gemini-2.5-pro", "--allowed-tools", tools, "-p", *self.prompt, env=env)

    def approve_subagents(self):
        files = self.project.glob(".gemini/agents/*.md")
        hashes = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        write(self.me.home, {".gemini/acknowledgments/agents.json": json.dumps({str(self.project): hashes})})

    def delegation(self, plugin, name):
        return "invoke_agent", {"agent_name": f"{plugin}-{name}", "prompt": "Begin."}

    def loads(self):
        listing = self.run("skills", "list")
        return {Path(path) for path in re.findall(r"\[Enabled\].*?Location: +([^\n]+)/SKILL.md", listing, re.DOTALL)}

    def install_plugin(self, marketplace):
        write(self.me.home, {".gemini/trustedFolders.json": json.dumps({str(self.me.root): "TRUST_FOLDER"})})
        self.run("extensions", "install", marketplace / "kit", "--consent")

    def disable_plugin(self):
        self.run("extensions", "disable", "kit", "--scope", "workspace")

    def read(self, name, file):
        return self.heard(("activate_skill", {"name": name}), ("read_file", {"file_path": str(file)}))


class OpenCode(Driver):
    program = "opencode-linux-x64-baseline/bin/opencode"
    mcp_tool = "{server}_{tool}"

    def converse(self, url, server=None):
        options = {"baseURL": url, "apiKey": "mock"}
        config = {"provider": {"anthropic": {"options": options, "models": {"mock": {}}}}}
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        self.run("run", "--pure", "-m", "anthropic/mock", *self.prompt, env=env)

    def command(self, plugin, name, argument):
        return ["--command", f"{plugin}-{name}", argument]

    def delegation(self, plugin, name):
        return "task", {"subagent_type": f"{plugin}-{name}", "description": "Ask", "prompt": "Begin."}

    def loads(self):
        """`debug skill` also lists what the model is never told of."""
        return {Path(path) for path in re.findall(r"<location>(?:file://)?(/[^<]*)/SKILL.md</location>", self.heard())}

    def read(self, name, file):
        return self.heard(("skill", {"name": name}), ("read", {"filePath": str(file)}))


class Pi(Driver):
    program = ".bin/pi"

    def converse(self, url):
        provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "mock", "models": [{"id": "mock"}]}
        write(self.me.home, {".pi/agent/models.json": json.dumps({"providers": {"mock": provider}})})
        self.run("--offline", "--provider", "mock", "--model", "mock", "-p", "hi")

    def loads(self):
        return {Path(path) for path in re.findall(r"<location>(/[^<]*)/SKILL.md</location>", self.heard())}

    def install_plugin(self, marketplace):
        self.run("install", marketplace / "kit")

    def disable_plugin(self):
        self.run("remove", self.me.root / "shop/kit")

    def read(self, name, file):
        return self.heard(("read", {"path": str(file)}))


DRIVERS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "github-copilot": Copilot,
    "gemini-cli": Gemini,
    "opencode": OpenCode,
    "pi": Pi,
}
