import pytest

from skillpm.errors import SkillpmError
from skillpm.source import Source, parse_source

REPO = "https://github.com/o/r.git"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o/r/sub/dir#feature%2Fx", Source("git", REPO, "feature/x", "sub/dir")),
        ("o/r@pdf#v1", Source("git", REPO, "v1", skill="pdf")),
        ("o/r#pdf@1.2.3", Source("git", REPO, "pdf@1.2.3")),
        (" github.com/o/r/ ", Source("git", REPO)),
        ("https://www.github.com/o/r?tab=readme-ov-file#readme", Source("git", REPO)),
        ("https://github.com/o/r/commit/abcdef1", Source("git", REPO, "abcdef1")),
        ("https://github.com/o/r/releases/tag/v1", Source("git", REPO, "v1")),
        ("https://github.com/o/r/archive/refs/tags/v1.tar.gz", Source("git", REPO, "refs/tags/v1")),
        ("https://codeload.github.com/o/r/zip/main", Source("git", REPO, "main")),
        (
            "https://github.com/o/r/blob/main/a.skill",
            Source("url", "https://raw.githubusercontent.com/o/r/main/a.skill"),
        ),
        ("git@github.com:o/r.git#v1", Source("git", "git@github.com:o/r.git", "v1")),
        ("ssh://git@host:2222/a/b", Source("git", "ssh://git@host:2222/a/b")),
        ("gitlab:a/b/c", Source("git", "https://gitlab.com/a/b/c.git")),
        ("git+https://host/a", Source("git", "https://host/a")),
        ("https://host/o/_git/r?path=/p&version=GBdev", Source("git", "https://host/o/_git/r", "dev", "p")),
        ("C:\\skills\\x", Source("local", "C:\\skills\\x")),
        ("~/x#y", Source("local", "~/x#y")),
    ],
)
def test_forms(text, expected):
    assert (source := parse_source(text)) == expected
    assert parse_source(source.label).location == source.location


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
