import pytest

from tests.support.builders import Link, skill, skill_md, tar_of, zip_of


def rules(me, line="", code=None):
    return [(one["rule"], one["file"], one["line"]) for one in me(f"validate {line} --json", code).json["findings"]]


def properties(number):
    lines = "".join(f"    p{n}: {{type: string}}\n" for n in range(number))
    return f"x-agent-parameters:\n  type: object\n  properties:\n{lines}"


FINE = [
    "license: MIT\ncompatibility: Needs git\nmetadata:\n  version: 1.0\nallowed-tools: Bash(git add:*) Read\n",
    "argument-hint: [file]\nuser-invocable: false\nhooks:\n  Stop: []\nx-team: {a: [b]}\n",
    "metadata: {openclaw: {requires: {bins: [git]}}}\n",
    "tools: inherit\n",
    "tools: [a, b]\n",
    f"x-agent-tools: {[f't{n}' for n in range(15)]}\n" + properties(12),
]


@pytest.mark.parametrize("extra", FINE)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_what_is_fine(me, extra, ending):
    me.write({"a/SKILL.md": skill_md("a", extra=extra).replace("\n", ending)})
    assert me("validate --strict").out == "no findings in 1 skill\n"


@pytest.mark.parametrize(
    ("text", "rule", "line", "code"),
    [
        ("Just text.\n", "frontmatter", 1, 1),
        (skill_md("a", extra="license: a: b\n"), "yaml", 4, 1),
        (skill_md("a", extra="license: " + "[" * 30 + "]" * 30 + "\n"), "frontmatter-limit", 4, 1),
        (skill_md("a", body="caf\xe9").encode("latin-1"), "encoding", 5, 1),
        ("---\ndescription: x\n---\nx", "name", 1, 1),
        (skill_md("b"), "name-folder", 2, 1),
        ("---\nname: a\n---\nx", "description", 1, 1),
        (f"---\nname: a\ndescription: {'x' * 1025}\n---\nx", "description", 3, 1),
        ("---\nname: a\ndescription: [x]\n---\nx", "description", 3, 1),
        (skill_md("a", extra='compatibility: ""\n'), "compatibility", 4, 1),
        (skill_md("a", extra=f"compatibility: {'x' * 501}\n"), "compatibility", 4, 1),
        (skill_md("a", extra="metadata: x\n"), "metadata", 4, 1),
        (skill_md("a", extra="metadata:\n  tags: [x]\n"), "metadata", 4, 1),
        (skill_md("a", body=" \n"), "empty-body", 5, 1),
        (skill_md("a", body="One\nand [two](two.md).\n"), "missing-file", 6, 1),
        (skill_md("a", body="![x][y]\n\n[y]: gone.png\n"), "missing-file", 5, 1),
        (skill_md("a", extra=f"x-agent-tools: {[f't{n}' for n in range(16)]}\n"), "agent-tools", 4, 1),
        (skill_md("a", extra=properties(13)), "agent-parameters", 4, 1),
        (skill_md("a", extra="x-agent-parameters: {type: array}\n"), "agent-parameters", 4, 1),
        ("---\nname: a\ndescription: |\n  x\n  y\n---\nx", "description-lines", 3, 0),
        (skill_md("a", body="x\n" * 501), "long-body", 5, 0),
        (skill_md("a", body="word " * 4100), "long-body", 5, 0),
        (skill_md("a", extra="licence: MIT\n"), "unknown-key", 4, 0),
        ("\ufeff" + skill_md("a"), "byte-order-mark", 1, 0),
        ("---\nname: a\ndescription: Use <b>\n---\nx", "upload-refuses", 3, 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_rule(me, text, rule, line, code):
    me.write({"a/SKILL.md": text})
    assert rules(me, "a", code) == [(rule, "a/SKILL.md", line)]
    me("validate a --strict", 1)


@pytest.mark.parametrize("name", ["A", "a_b", "-a", "a-", "a--b", "a b", "a" * 65])
def test_bad_names(me, name):
    me.write({f"{name}/SKILL.md": skill_md(f'"{name}"')})
    assert [rule for rule, _, _ in rules(me, code=1)] == ["name"]


def test_links_that_are_not_faults_and_a_chain_that_is(me):
    body = (
        "[a](references/my%20notes.md#top) [b](<references/my notes.md>) [c](references/) [d](#x) [e](https://x/y)\n"
        "`[f](gone.md)` [g](../other/SKILL.md) [h](${CLAUDE_SKILL_DIR}/references/my%20notes.md) [i]({{url}})\n\n"
        "- item\n  ```\n  [j](gone.md)\n  ```\n\nText\n\n    [k](gone.md)\n\n<!-- [l](gone.md) -->\n"
    )
    me.write(skill("a", "a", body, files={"references/my notes.md": "\n[more](more.md)", "references/more.md": "x"}))
    assert rules(me, code=0) == [("deep-reference", "a/references/my notes.md", 2)]


def test_every_fault_at_once_as_text(me):
    me.write(skill("A", "skills/a", "", "licence: x\n") | {"skills/b/skill.md": "x"})
    assert me("validate skills", 1).out.splitlines()[:5] == [
        "skills/b/skill.md:1: error: is not spelt SKILL.md, so agents ignore it [file-name]",
        "skills/a/SKILL.md:2: error: the name 'A' is not lower-case words joined by single hyphens [name]",
        "skills/a/SKILL.md:2: error: the name is 'A', but the folder is 'a' [name-folder]",
        "skills/a/SKILL.md:4: warning: no agent documents the key licence; did you mean license? [unknown-key]",
        "skills/a/SKILL.md:6: error: there are no instructions [empty-body]",
    ]


def test_a_skill_that_cannot_be_installed(me):
    me.write(skill("b", "a", files={"x": Link("/etc/passwd")}))
    assert [rule for rule, _, _ in rules(me, "a/SKILL.md", 1)] == ["files", "name-folder"]


def test_archives(me):
    me.write({"flat.zip": zip_of(skill("a", "")), "wrapped.tgz": tar_of(skill("a", "b"))})
    assert rules(me, "flat.zip wrapped.tgz", 1) == [("name-folder", "wrapped.tgz/SKILL.md", 2)]


def test_upload_takes_only_the_standard_fields(me):
    me.write(skill("a", "a", extra="model: x\n"))
    assert (rules(me), rules(me, "--upload")) == ([], [("upload-refuses", "a/SKILL.md", 4)])


def test_finding_no_skill_is_not_a_pass_and_installed_ones_are_not_yours(me, server):
    server.repo("acme/skills", skill("a", body=""))
    me.write({"skillpm.toml": "vendor = true\n"})
    me("install acme/skills")
    assert "no skill to check" in me("validate", 2).err
    assert "does not exist" in me("validate nowhere", 2).err
    me("validate .claude", 1)


def test_annotations_and_sarif_keep_a_skill_s_text_as_text(me):
    me.write(skill("a", "x,y/a", extra='"100%\\n::error::[k]": x\n'))
    assert me("validate --format github").out.splitlines()[0] == (
        "::warning file=x%2Cy/a/SKILL.md,line=1,title=unknown-key::no agent documents the key 100%25\\n::error::[k]. "
        "Correct the spelling, move it under metadata, or start it with x-."
    )
    [run] = me("validate --format sarif").json["runs"]
    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "x%2Cy/a/SKILL.md"}
    assert result["message"]["text"].endswith("\\[k\\]") and run["tool"]["driver"]["rules"][0]["id"] == "unknown-key"


def test_aliases_that_explode_are_refused(me):
    levels = "".join(f"x-{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(15))
    me.write(skill("a", "a", extra="x-0: &l0 x\n" + levels))
    assert [rule for rule, _, _ in rules(me, code=1)] == ["frontmatter-limit"]
