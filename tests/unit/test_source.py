import pytest

from skillpm.model.source import Selection, Source, Spec
from skillpm.model.syntax import as_repository, parse_source
from skillpm.util.errors import SkillpmError

REPO = "https://github.com/o/r.git"


def spec(kind, location, *select, **more):
    return Spec(Source(kind, location), Selection(*select, **more))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o/r/sub/dir#feature%2Fx", spec("git", REPO, "feature/x", "sub/dir")),
        ("o/r@pdf#v1", spec("git", REPO, "v1", skill="pdf")),
        ("o/r#pdf@1.2.3", spec("git", REPO, "pdf@1.2.3")),
        (" github.com/o/r/ ", spec("git", REPO)),
        ("https://www.github.com/o/r?tab=readme-ov-file#readme", spec("git", REPO)),
        ("https://github.com/o/r/commit/abcdef1", spec("git", REPO, "abcdef1")),
        ("https://github.com/o/r/releases/tag/v1", spec("git", REPO, "v1")),
        ("https://github.com/o/r/archive/refs/tags/v1.tar.gz", spec("git", REPO, "refs/tags/v1")),
        ("https://codeload.github.com/o/r/zip/main", spec("git", REPO, "main")),
        (
            "https://github.com/o/r/blob/main/a.skill",
            spec("url", "https://raw.githubusercontent.com/o/r/main/a.skill"),
        ),
        ("git@github.com:o/r.git#v1", spec("git", "git@github.com:o/r.git", "v1")),
        ("ssh://git@host:2222/a/b", spec("git", "ssh://git@host:2222/a/b")),
        ("gitlab:a/b/c", spec("git", "https://gitlab.com/a/b/c.git")),
        ("git+https://host/a", spec("git", "https://host/a")),
        ("https://host/o/_git/r?path=/p&version=GBdev", spec("git", "https://host/o/_git/r", "dev", "p")),
        ("https://bitbucket.org/o/r/src/tag/x/", spec("git", "https://bitbucket.org/o/r.git", ref_and_path="tag/x")),
        ("https://bitbucket.org/o/r/src", spec("git", "https://bitbucket.org/o/r.git")),
        (
            "https://codeberg.org/o/r/raw/tag/v1/x/SKILL.md",
            spec("git", "https://codeberg.org/o/r.git", ref_and_path="refs/tags/v1/x"),
        ),
        ("https://codeberg.org/o/r/raw/tag/v1/x.zip", spec("url", "https://codeberg.org/o/r/raw/tag/v1/x.zip")),
        ("https://gitlab.com/a/b/src/c", spec("git", "https://gitlab.com/a/b/src/c.git")),
        ("npm:skills.git", spec("git", "npm:skills.git")),
        ("C:\\skills\\x", spec("local", "C:\\skills\\x")),
        ("~/x#y", spec("local", "~/x#y")),
    ],
)
def test_forms(text, expected):
    assert parse_source(text) == expected
    assert parse_source(expected.source.label).source == expected.source


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://a.ghe.com/o/r/tree/v1/x%20y", spec("git", "https://a.ghe.com/o/r.git", ref_and_path="v1/x y")),
        (
            "https://host:3000/git/o/r/src/tag/v1",
            spec("git", "https://host:3000/git/o/r.git", ref_and_path="refs/tags/v1"),
        ),
        ("https://host/src/tree", spec("git", "https://host/src/tree")),
        ("https://host", None),
        ("https://host/o/r?id=1", None),
        ("https://host/o/r/raw/main/SKILL.md?token=secret", None),
        ("https://github.com/user-attachments/files/1/x", None),
    ],
)
def test_a_download_that_may_be_a_repository(text, expected):
    assert parse_source(text).source.kind == "url"
    assert as_repository(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "o/r/../x", "o/r#--upload-pack=x", "o/r#a:b", "ext::sh -c x", "-oProxyCommand=x:y", "ftp://host/x"),
        *("ssh://-oProxyCommand=x/y", "ssh://-o@host/y", "https://host:x/y", "https://[/x", "a/b\n--c", "git://h/x"),
    ],
)
def test_refused(text):
    with pytest.raises(SkillpmError):
        parse_source(text)
