"""Where each agent keeps skills, and which copy it loads. A new agent is a new row.

The ids are those of `npx skills`. Rows with a `switch` are checked against the agent itself by `.ci/agents`.
Others with `reads` follow the vendor's documentation or code; the rest follow that installer's table and are
unconfirmed. In paths, `{home}` is the agent's `home` variable or its default, and `{user}` is its `user` folder.
"""

import sys
from typing import Literal, NamedTuple

Flaw = Literal[
    "no-frontmatter",
    "byte-order-mark",
    "bad-yaml",
    "no-name",
    "long-name",
    "odd-name",
    "no-description",
    "empty-description",
    "long-description",
]
ANY_DEPTH = 32


class Switch(NamedTuple):
    """The setting of an agent's own that turns a skill off."""

    form: Literal["names", "states", "rules", "permissions", "patterns"]
    key: str
    files: tuple[str, ...]
    """A later file overrides an earlier one."""


class TrustFiles(NamedTuple):
    """The files in which an agent records whether it trusts a project enough to load its skills."""

    file: str
    settings: str
    waiver: tuple[str, object]
    """The key and the value in `settings` that trust every folder."""
    variable: str = ""
    """An environment variable that decides instead."""


class Ignoring(NamedTuple):
    """How an agent obeys `.gitignore`."""

    hides: Literal["skills", "files"]
    """`skills`: it does not find them, by the ignore files in their folder. `files`: it finds them, but will not read
    their other files, by those of the project."""
    override: str
    """The ignore file of its own that outranks git's, in that same place."""


class Agent(NamedTuple):
    id: str
    name: str
    project: str
    """Where skills are installed for it, in a project."""
    user: str | None
    """The same for a user."""
    detect: tuple[str, ...] = ()
    """The agent is on this machine if any of these exists."""
    home: tuple[str, str] = ("", "~")
    """An environment variable, and the folder to take when that is not set."""
    moved_user: str | None = None
    """Replaces `user` while the `home` variable is set."""
    former_user: str | None = None
    """Where `user` once was. The agent still reads it, and a sync takes skillpm's own copies out of it."""
    reads: tuple[str, ...] = ()
    """`scope:path`, highest precedence first. `parents` is the project and each folder above it in its repository;
    a platform's name marks an administrator's folder there."""
    clash: Literal["first-wins", "keep-all", "varies", "unknown"] = "unknown"
    """What it does with two skills of one name."""
    identity: Literal["folder", "name", "name-or-folder"] = "folder"
    """What it knows a skill by: its folder, or the name in its SKILL.md."""
    depth: int = 1
    """How far below a skills folder it looks."""
    nested: bool = False
    """Whether it also looks inside a skill."""
    dotted: bool = False
    """Whether it also looks in folders whose names start with a dot."""
    refuses: tuple[Flaw, ...] = ()
    repairs: tuple[Literal["colon", "bracket", "tab"], ...] = ()
    """The mistakes in YAML that it tolerates, though it refuses others."""
    switch: Switch | None = None
    trust: TrustFiles | None = None
    ignoring: Ignoring | None = None
    plugins: Literal["registered", "cached", "enabled", "extensions", "packages"] | None = None
    """How it keeps the plugins that it has installed itself. Their skills rank last."""
    prefixes: bool = False
    """Whether it calls a plugin's skill PLUGIN:SKILL, and so knows a plugin that lies in a skills folder."""
    takes_plugins: bool = False
    """Whether it loads such a plugin whole, with its commands, subagents, hooks and servers."""
    plugin_trust: tuple[str, str] | None = None
    """The file that says whether it trusts a project enough to load such a plugin there: as a rule, and while its
    `home` variable is set."""
    uninstall: str = ""
    """Its command that removes a plugin of its own."""
    adds_server: str = ""
    """Its command that registers `skillpm mcp`, for every project."""
    settings: tuple[str, str] | None = None
    """The folder of the settings that skillpm may keep entries in: in a project, and for a user."""
    beside_settings: tuple[str, ...] = ()
    """A project's files outside that folder that skillpm may keep entries in too."""
    approves: Literal["hooks", "subagents"] | None = None
    """What it does not use until the user has approved each one."""
    other_settings: tuple[str, ...] = ()
    """Further files in which a person may have a server, which one of a plugin's must not override."""


MCP = Agent("mcp", "skillpm mcp", ".skillpm-mcp/skills", "~/.skillpm-mcp/skills", clash="first-wins")
"""skillpm's own server. No other agent reads its folder, and it is chosen only by name."""

_APPS = {"darwin": "~/Library/Application Support", "win32": "$APPDATA"}.get(sys.platform, "~/.config")

# fmt: off
_OPENCODE_SETTINGS = (
    "{home}/opencode/opencode.json", "{home}/opencode/opencode.jsonc", "opencode.json", "opencode.jsonc",
    ".opencode/opencode.json", ".opencode/opencode.jsonc",
)
AGENTS = {agent.id: agent for agent in (
    Agent(
        "claude-code", "Claude Code", ".claude/skills", "{home}/skills", ("{home}",),
        ("CLAUDE_CONFIG_DIR", "~/.claude"),
        reads=(
            "linux:/etc/claude-code/.claude/skills", "darwin:/Library/Application Support/ClaudeCode/.claude/skills",
            "win32:C:/Program Files/ClaudeCode/.claude/skills", "user:{home}/skills", "parents:.claude/skills",
            "user:{home}/skills/synced",
        ),
        clash="first-wins", identity="folder", depth=1, dotted=True, plugins="registered", prefixes=True,
        takes_plugins=True, plugin_trust=("~/.claude.json", "{home}/.claude.json"),
        uninstall="claude plugin uninstall --keep-data",
        adds_server="claude mcp add --scope user skillpm -- skillpm mcp",
        switch=Switch(
            "states", "skillOverrides",
            ("{home}/settings.json", ".claude/settings.json", ".claude/settings.local.json"),
        ),
    ),
    Agent(
        "codex", "Codex", ".agents/skills", "~/.agents/skills", ("{home}", "/etc/codex"), ("CODEX_HOME", "~/.codex"),
        reads=(
            "parents:.codex/skills", "parents:.agents/skills", "user:{home}/skills", "user:~/.agents/skills",
            "builtin:{home}/skills/.system", "posix:/etc/codex/skills",
        ),
        clash="keep-all", identity="name-or-folder", depth=6, nested=True, plugins="cached", prefixes=True,
        uninstall="codex plugin remove", adds_server="codex mcp add skillpm -- skillpm mcp",
        refuses=("no-frontmatter", "byte-order-mark", "bad-yaml", "long-name", "no-description", "empty-description"),
        repairs=("colon", "bracket"),
        switch=Switch("rules", "skills.config", ("{home}/config.toml",)),
        settings=(".codex", "{home}"), other_settings=("{home}/config.toml",),
        approves="hooks",
    ),
    Agent(
        "cursor", "Cursor", ".agents/skills", "~/.agents/skills", ("~/.cursor",),
        reads=(
            "project:.agents/skills", "project:.cursor/skills", "project:.claude/skills", "project:.codex/skills",
            "user:~/.agents/skills", "user:~/.cursor/skills", "user:~/.claude/skills", "user:~/.codex/skills",
        ),
        clash="unknown", identity="folder", depth=6, settings=(".cursor", "~/.cursor"),
        other_settings=("~/.cursor/mcp.json",),
    ),
    Agent(
        "github-copilot", "GitHub Copilot", ".agents/skills", "~/.agents/skills", ("{home}",),
        ("COPILOT_HOME", "~/.copilot"), "{home}/skills",
        reads=(
            "parents:.github/skills", "parents:.agents/skills", "parents:.claude/skills", "user:{home}/skills",
            "user:{user}",
        ),
        clash="first-wins", identity="name-or-folder", depth=ANY_DEPTH, plugins="enabled",
        uninstall="copilot plugin uninstall",
        refuses=("no-frontmatter", "bad-yaml", "long-name", "odd-name", "long-description"),
        switch=Switch("names", "disabledSkills", ("{home}/settings.json",)),
        settings=(".github/copilot", "{home}"), other_settings=("{home}/mcp-config.json",),
        beside_settings=(".github/mcp.json",),
    ),
    Agent(
        "gemini-cli", "Gemini CLI", ".agents/skills", "{home}/.agents/skills", ("{home}/.gemini",),
        ("GEMINI_CLI_HOME", "~"),
        reads=(
            "project:.agents/skills", "project:.gemini/skills", "user:{home}/.agents/skills",
            "user:{home}/.gemini/skills",
        ),
        clash="first-wins", identity="name", depth=1, plugins="extensions", uninstall="gemini extensions uninstall",
        adds_server="gemini mcp add --scope user skillpm skillpm mcp",
        refuses=("no-frontmatter", "no-name", "no-description"),
        switch=Switch("names", "skills.disabled", ("{home}/.gemini/settings.json", ".gemini/settings.json")),
        trust=TrustFiles(
            "{home}/.gemini/trustedFolders.json", "{home}/.gemini/settings.json",
            ("security.folderTrust.enabled", False), "GEMINI_CLI_TRUST_WORKSPACE",
        ),
        ignoring=Ignoring("files", ".geminiignore"),
        settings=(".gemini", "{home}/.gemini"), other_settings=("{home}/.gemini/settings.json",),
        approves="subagents",
    ),
    Agent(
        "opencode", "OpenCode", ".agents/skills", "~/.agents/skills", ("{home}/opencode",),
        ("XDG_CONFIG_HOME", "~/.config"),
        reads=(
            "parents:.opencode/skills", "user:{home}/opencode/skills", "parents:.agents/skills",
            "user:~/.agents/skills", "parents:.claude/skills", "user:~/.claude/skills",
        ),
        clash="varies", identity="name", depth=ANY_DEPTH, nested=True, dotted=True,
        refuses=("no-frontmatter", "bad-yaml", "no-name", "no-description"),
        repairs=("colon", "tab"),
        switch=Switch("permissions", "permission.skill", _OPENCODE_SETTINGS),
        settings=(".opencode", "{home}/opencode"), other_settings=_OPENCODE_SETTINGS,
    ),
    Agent(
        "pi", "Pi", ".agents/skills", "~/.agents/skills", ("{home}",), ("PI_CODING_AGENT_DIR", "~/.pi/agent"),
        reads=("project:.pi/skills", "parents:.agents/skills", "user:{home}/skills", "user:~/.agents/skills"),
        clash="first-wins", identity="name-or-folder", depth=ANY_DEPTH, plugins="packages", uninstall="pi remove",
        refuses=("no-frontmatter", "bad-yaml", "no-description", "empty-description"),
        switch=Switch("patterns", "skills", ("{home}/settings.json", ".pi/settings.json")),
        trust=TrustFiles("{home}/trust.json", "{home}/settings.json", ("defaultProjectTrust", "always")),
        ignoring=Ignoring("skills", ".ignore"),
    ),
    Agent(
        "amp", "Amp", ".agents/skills", "~/.agents/skills", ("{home}/amp",), ("XDG_CONFIG_HOME", "~/.config"),
        reads=(
            "user:~/.config/agents/skills", "user:~/.agents/skills", "user:~/.config/amp/skills",
            "parents:.agents/skills", "parents:.claude/skills", "user:~/.claude/skills",
            "user:~/.claude/plugins/cache",
        ),
        clash="first-wins", identity="name", depth=5,
    ),
    Agent(
        "windsurf", "Windsurf", ".agents/skills", "~/.agents/skills", ("~/.codeium/windsurf",),
        reads=(
            "project:.devin/skills", "project:.windsurf/skills", "project:.agents/skills", "project:.claude/skills",
            "user:~/.config/devin/skills", "user:~/.codeium/windsurf/skills", "user:~/.agents/skills",
            "user:~/.claude/skills", "linux:/etc/windsurf/skills",
            "darwin:/Library/Application Support/Windsurf/skills", "win32:C:/ProgramData/Windsurf/skills",
        ),
        clash="unknown", identity="name", depth=1,
    ),
    Agent(
        "cline", "Cline", ".agents/skills", "~/.agents/skills", ("{home}",), ("CLINE_DIR", "~/.cline"),
        reads=(
            "user:~/.agents/skills", "user:{home}/skills", "project:.agents/skills", "project:.claude/skills",
            "project:.cline/skills", "project:.clinerules/skills",
        ),
        clash="first-wins", identity="name-or-folder", depth=1,
    ),
    Agent(
        "goose", "Goose", ".agents/skills", "~/.agents/skills", ("{home}/goose",), ("XDG_CONFIG_HOME", "~/.config"),
        reads=(
            "project:.agents/skills", "project:.goose/skills", "project:.claude/skills", "user:~/.agents/skills",
            "user:{home}/goose/skills", "user:~/.claude/skills", "user:~/.config/agents/skills",
        ),
        clash="first-wins", identity="name", depth=6,
    ),
    Agent(
        "openclaw", "OpenClaw", ".agents/skills", "~/.agents/skills", ("{home}", "~/.clawdbot", "~/.moltbot"),
        ("OPENCLAW_STATE_DIR", "~/.openclaw"), "{home}/skills",
        reads=(
            "project:skills", "project:.agents/skills", "user:~/.agents/skills", "user:{home}/skills",
        ),
        clash="first-wins", identity="name-or-folder", depth=6,
    ),
    Agent("vscode", "VS Code", ".agents/skills", "~/.agents/skills", settings=(".vscode", f"{_APPS}/Code/User")),
    MCP,
    Agent("adal", "AdaL", ".adal/skills", "~/.adal/skills", ("~/.adal",)),
    Agent("aider-desk", "AiderDesk", ".aider-desk/skills", "~/.aider-desk/skills", ("~/.aider-desk",)),
    Agent("antigravity", "Antigravity", ".agents/skills", "~/.gemini/config/skills", ("~/.gemini/antigravity",),
          former_user="~/.gemini/antigravity/skills"),
    Agent("antigravity-cli", "Antigravity CLI", ".agents/skills", "~/.gemini/antigravity-cli/skills",
          ("~/.gemini/antigravity-cli",)),
    Agent("astrbot", "AstrBot", "data/skills", "~/.astrbot/data/skills", ("./data/skills", "~/.astrbot")),
    Agent("augment", "Augment", ".augment/skills", "~/.augment/skills", ("~/.augment",)),
    Agent("autohand-code", "Autohand Code CLI", ".autohand/skills", "{home}/skills",
          ("{home}",), ("AUTOHAND_HOME", "~/.autohand")),
    Agent("bob", "IBM Bob", ".bob/skills", "~/.bob/skills", ("~/.bob",)),
    Agent("codearts-agent", "CodeArts Agent", ".codeartsdoer/skills", "~/.codeartsdoer/skills", ("~/.codeartsdoer",)),
    Agent("codebuddy", "CodeBuddy", ".codebuddy/skills", "~/.codebuddy/skills", ("./.codebuddy", "~/.codebuddy")),
    Agent("codemaker", "Codemaker", ".codemaker/skills", "~/.codemaker/skills", ("~/.codemaker",)),
    Agent("codestudio", "Code Studio", ".codestudio/skills", "~/.codestudio/skills", ("~/.codestudio",)),
    Agent("command-code", "Command Code", ".commandcode/skills", "~/.commandcode/skills", ("~/.commandcode",)),
    Agent("continue", "Continue", ".continue/skills", "~/.continue/skills", ("./.continue", "~/.continue")),
    Agent("cortex", "Cortex Code", ".cortex/skills", "~/.snowflake/cortex/skills", ("~/.snowflake/cortex",)),
    Agent("crush", "Crush", ".crush/skills", "~/.config/crush/skills", ("~/.config/crush",)),
    Agent("deepagents", "Deep Agents", ".agents/skills", "~/.deepagents/agent/skills", ("~/.deepagents",)),
    Agent("devin", "Devin for Terminal", ".devin/skills", "{home}/devin/skills",
          ("{home}/devin",), ("XDG_CONFIG_HOME", "~/.config")),
    Agent("dexto", "Dexto", ".agents/skills", "~/.agents/skills", ("~/.dexto",)),
    Agent("droid", "Droid", ".agents/skills", "~/.factory/skills", ("~/.factory",)),
    Agent("eve", "Eve", "agent/skills", None, ()),
    Agent("firebender", "Firebender", ".agents/skills", "~/.firebender/skills", ("~/.firebender",)),
    Agent("forgecode", "ForgeCode", ".forge/skills", "~/.forge/skills", ("~/.forge",)),
    Agent("fx", "fx", ".agents/skills", "~/.agents/skills", ("~/.fx",)),
    Agent("grok", "Grok Build", ".grok/skills", "{home}/skills", ("{home}",), ("GROK_HOME", "~/.grok")),
    Agent("hermes-agent", "Hermes Agent", ".hermes/skills", "{home}/skills", ("{home}",), ("HERMES_HOME", "~/.hermes")),
    Agent("iflow-cli", "iFlow CLI", ".iflow/skills", "~/.iflow/skills", ("~/.iflow",)),
    Agent("inference-sh", "inference.sh", ".inferencesh/skills", "~/.inferencesh/skills", ("~/.inferencesh",)),
    Agent("jazz", "Jazz", ".jazz/skills", "~/.jazz/skills", ("~/.jazz", "./.jazz")),
    Agent("junie", "Junie", ".junie/skills", "~/.junie/skills", ("~/.junie",)),
    Agent("kilo", "Kilo Code", ".agents/skills", "~/.kilo/skills", ("~/.kilo", "~/.kilocode")),
    Agent("kimchi", "Kimchi", ".kimchi/skills", "~/.config/kimchi/harness/skills", ("~/.config/kimchi",)),
    Agent("kimi-code-cli", "Kimi Code CLI", ".agents/skills", "~/.agents/skills", ("~/.kimi-code", "~/.kimi")),
    Agent("kiro-cli", "Kiro CLI", ".kiro/skills", "~/.kiro/skills", ("~/.kiro",)),
    Agent("kode", "Kode", ".kode/skills", "~/.kode/skills", ("~/.kode",)),
    Agent("lingma", "Lingma", ".lingma/skills", "~/.lingma/skills", ("~/.lingma",)),
    Agent("loaf", "Loaf", ".agents/skills", "~/.agents/skills", ("~/.loaf",)),
    Agent("mcpjam", "MCPJam", ".mcpjam/skills", "~/.mcpjam/skills", ("~/.mcpjam",)),
    Agent("minimax-code", "MiniMax Code", ".minimax/skills", "~/.minimax/skills",
          ("~/.minimax", "/Applications/MiniMax Code.app")),
    Agent("mistral-vibe", "Mistral Vibe", ".vibe/skills", "{home}/skills", ("{home}",), ("VIBE_HOME", "~/.vibe")),
    Agent("moxby", "Moxby", ".moxby/skills", "~/.moxby/skills", ("~/.moxby",)),
    Agent("mux", "Mux", ".mux/skills", "~/.mux/skills", ("~/.mux",)),
    Agent("neovate", "Neovate", ".neovate/skills", "~/.neovate/skills", ("~/.neovate",)),
    Agent("ona", "Ona", ".ona/skills", "~/.ona/skills", ("~/.ona",)),
    Agent("openhands", "OpenHands", ".openhands/skills", "~/.openhands/skills", ("~/.openhands",)),
    Agent("pochi", "Pochi", ".pochi/skills", "~/.pochi/skills", ("~/.pochi",)),
    Agent("posit-assistant", "Posit Assistant", ".posit/assistant/skills", "~/.posit/assistant/skills",
          ("~/.posit/assistant", "~/.positai")),
    Agent("promptscript", "PromptScript", ".agents/skills", None, ("./.promptscript", "./promptscript.yaml")),
    Agent("qoder", "Qoder", ".qoder/skills", "~/.qoder/skills", ("~/.qoder",)),
    Agent("qoder-cn", "Qoder CN", ".qoder/skills", "~/.qoder-cn/skills", ("~/.qoder-cn",)),
    Agent("qwen-code", "Qwen Code", ".qwen/skills", "~/.qwen/skills", ("~/.qwen",)),
    Agent("reasonix", "Reasonix", ".reasonix/skills", "~/.reasonix/skills", ("~/.reasonix",)),
    Agent("replit", "Replit", ".agents/skills", "{home}/agents/skills",
          ("./.replit",), ("XDG_CONFIG_HOME", "~/.config")),
    Agent("roo", "Roo Code", ".roo/skills", "~/.roo/skills", ("~/.roo",)),
    Agent("rovodev", "Rovo Dev", ".rovodev/skills", "~/.rovodev/skills", ("~/.rovodev",)),
    Agent("sarvam-code", "Sarvam Code", ".agents/skills", "~/.agents/skills",
          ("{home}",), ("SARVAM_HOME", "~/.sarvam")),
    Agent("tabnine-cli", "Tabnine CLI", ".tabnine/agent/skills", "~/.tabnine/agent/skills", ("~/.tabnine",)),
    Agent("terramind", "Terramind", ".terramind/skills", "~/.terramind/skills", ("~/.terramind",)),
    Agent("tinycloud", "Tinycloud", ".tinycloud/skills", "~/.tinycloud/skills", ("~/.tinycloud",)),
    Agent("trae", "Trae", ".trae/skills", "~/.trae/skills", ("~/.trae",)),
    Agent("trae-cn", "Trae CN", ".trae/skills", "~/.trae-cn/skills", ("~/.trae-cn",)),
    Agent("universal", "Universal", ".agents/skills", "~/.agents/skills", ()),
    Agent("warp", "Warp", ".agents/skills", "~/.agents/skills", ("~/.warp",)),
    Agent("zcode", "ZCode", ".zcode/skills", "~/.zcode/skills", ("~/.zcode", "/Applications/ZCode.app")),
    Agent("zed", "Zed", ".agents/skills", "~/.agents/skills",
          ("{home}/zed", "$APPDATA/Zed", "$FLATPAK_XDG_CONFIG_HOME/zed"), ("XDG_CONFIG_HOME", "~/.config")),
    Agent("zencoder", "Zencoder", ".zencoder/skills", "~/.zencoder/skills", ("~/.zencoder",)),
    Agent("zenflow", "Zenflow", ".zencoder/skills", "~/.zencoder/skills", ("~/.zencoder",)),
)}
# fmt: on
