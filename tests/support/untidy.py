"""Skills as untidy as people have them, and which of them each agent was seen to leave out."""

import json

from tests.support.builders import skill, write

AGENTS = ("claude-code", "codex", "github-copilot", "gemini-cli", "opencode", "pi")


def _with(frontmatter):
    return f"---\n{frontmatter}\n---\nBody.\n"


# A folder, its SKILL.md, and the agents that do not load it.
SKILLS = {
    "plain": (_with("name: plain\ndescription: D"), ""),
    "no-name": (_with("description: D"), "gemini-cli opencode"),
    "no-description": (_with("name: no-description"), "codex gemini-cli opencode pi"),
    "empty": (_with("name: empty\ndescription: ''"), "codex pi"),
    "no-frontmatter": ("# Title\n", "codex github-copilot gemini-cli opencode pi"),
    "blank-first": ("\n" + _with("name: blank-first\ndescription: D"), "codex github-copilot gemini-cli opencode pi"),
    "marked": ("\ufeff" + _with("name: marked\ndescription: D"), "codex"),
    "crlf": (_with("name: crlf\ndescription: D").replace("\n", "\r\n"), ""),
    "at-limit": (_with(f"name: at-limit\ndescription: {'d' * 1024}"), ""),
    "long": (_with(f"name: long\ndescription: {'d' * 1025}"), "github-copilot"),
    "long-name": (_with(f"name: {'n' * 65}\ndescription: D"), "codex github-copilot"),
    "spaced": (_with("name: Odd Name_1\ndescription: D"), ""),
    "accent": (_with("name: café\ndescription: D"), "github-copilot"),
    "renamed": (_with("name: other-name\ndescription: D"), ""),
    "colon": (_with("name: colon\ndescription: Use when: asked"), "github-copilot pi"),
    "bracket": (_with("name: bracket\ndescription: D\nargument-hint: [a] [b]"), "github-copilot opencode pi"),
    "tab": (_with("name: tab\ndescription: D\nmetadata:\n\ta: b"), "codex github-copilot pi"),
    "quote": (_with('name: quote\ndescription: "unclosed'), "codex github-copilot opencode pi"),
    "stray": (_with("name: stray\ndescription: D\n(pasted)"), "codex github-copilot opencode pi"),
    "twice": (_with("name: twice\ndescription: D\ndescription: E"), "codex github-copilot opencode pi"),
    "plain/examples/inner": (_with("name: inner\ndescription: D"), "claude-code github-copilot gemini-cli pi"),
    "group/grouped": (_with("name: grouped\ndescription: D"), "claude-code gemini-cli"),
    "1/2/3/4/5/six": (_with("name: six\ndescription: D"), "claude-code gemini-cli"),
    "1/2/3/4/5/6/seven": (_with("name: seven\ndescription: D"), "claude-code codex gemini-cli"),
    ".dotted": (_with("name: dotted\ndescription: D"), "codex github-copilot gemini-cli pi"),
}
# The file in the home folder, and what it holds to switch off the skill `unwanted`, in either scope.
SWITCHES = {
    "claude-code": (".claude/settings.json", '{"skillOverrides": {"unwanted": "off", "plain": "on"}}'),
    "codex": (".codex/config.toml", '[[skills.config]]\nname = "unwanted"\nenabled = false\n'),
    "github-copilot": (".copilot/settings.json", '{"disabledSkills": ["unwanted"]}'),
    "gemini-cli": (".gemini/settings.json", '{"skills": {"disabled": ["unwanted"]}} // A comment'),
    "opencode": (".config/opencode/opencode.jsonc", '{"permission": {"skill": {"*": "allow", "unw*": "deny",}}}'),
    "pi": (".pi/agent/settings.json", '{"skills": ["-skills/unwanted"]}'),
}


def folder_of(agent):
    return ".claude/skills" if agent == "claude-code" else ".agents/skills"


def lay_out(top, agent):
    """Returns the folders that the agent loads."""
    folder = top / folder_of(agent)
    write(folder, {f"{name}/SKILL.md": text for name, (text, _) in SKILLS.items()})
    return {folder / name for name, (_, without) in SKILLS.items() if agent not in without.split()}


def switch_off(me, top, agent):
    file, text = SWITCHES[agent]
    write(top, skill("unwanted", f"{folder_of(agent)}/unwanted"))
    write(me.home, {file: text})
    if agent == "pi":
        me.write({".pi/settings.json": text})


def trust(me):
    project = str(me.project)
    decisions = {
        ".claude.json": {"projects": {me.project.as_posix(): {"hasTrustDialogAccepted": True}}},
        ".gemini/trustedFolders.json": {project: "TRUST_FOLDER"},
        ".pi/agent/trust.json": {project: True},
    }
    write(me.home, {file: json.dumps(decision) for file, decision in decisions.items()})


def listed_for(me, agent):
    """The folders that `list` says the agent loads, less its built-in skills."""
    rows = me(f"list -a {agent} --json").json["skills"]
    rows = [skill for row in rows for skill in (row["skills"] if row["holds"] else [row])]
    rows = [row for row in rows if agent in row["agents"] and row["scope"] != "builtin"]
    return {me.root / folder for row in rows for folder in row["folders"]}
