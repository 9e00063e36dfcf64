"""How soon input past each limit is refused."""

import gzip
import io
import shutil
import tarfile
import zipfile

from tests.benchmarks.lab import median, require, table
from tests.support.builders import skill, skill_md, zip_of


def _zip_bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("SKILL.md", skill_md("a"))
        with archive.open("zeros", "w") as file:
            file.writelines(bytes(10**6) for _ in range(1000))
    return buffer.getvalue()


def _tar(sizes):
    """Each member's header, and none of the data that it promises."""
    members = [tarfile.TarInfo(f"f{index}") for index in range(len(sizes))]
    for member, size in zip(members, sizes, strict=True):
        member.size = size
    return gzip.compress(b"".join(member.tobuf() for member in members) + bytes(1024), 1)


def limits(lab):
    machine, server = lab.machine(), lab.server
    many_files = skill("a", "", files={f"f{index}": "" for index in range(10_000)})
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    machine.write(
        {
            "bomb.zip": _zip_bomb(),
            "files.zip": zip_of(many_files),
            "entries.zip": zip_of({f"f{index}": "" for index in range(50_001)}),
            "entries.tgz": _tar([0] * 50_001),
            "bomb.tgz": _tar([2 * 10**9]),
        }
        | skill("large", "large", files={"data": ""})
        | skill("long", "long", extra=f"x-text: {'x' * 10**7}\n")
        | skill("deep", "deep", extra=f"x-deep: {'[' * 30_000}\n")
        | skill("laughs", "laughs", extra=laughs)
    )
    with (machine.project / "large/data").open("wb") as file:
        file.truncate(10**10)
    server.repo("acme/files", many_files).git("repack", "-adq")
    server.repo("acme/bomb", skill("a", "", files={"zeros": bytes(150 * 10**6)})).git("repack", "-adq")
    for path in ("huge.zip", ".well-known/agent-skills/index.json"):
        server.put(f"https://example.com/{path}", lambda handler: handler.reply(200, b"", {"Content-Length": 10**10}))
    rows = []
    for what, line, code, sign in (
        ("A folder of 10 GB", "install ./large", 2, "limit"),
        ("A ZIP that unpacks to 1 GB", "install bomb.zip", 2, "limit"),
        ("A tar that unpacks to 2 GB", "install bomb.tgz", 2, "limit"),
        ("A git file of 150 MB", "install acme/bomb", 2, "limit"),
        ("A skill of 10,001 files in a ZIP", "install files.zip", 2, "limit"),
        ("The same in git", "install acme/files", 2, "limit"),
        ("A ZIP of 50,001 entries", "install entries.zip", 2, "limit"),
        ("A tar of 50,001 entries", "install entries.tgz", 2, "limit"),
        ("A download of 10 GB", "install https://example.com/huge.zip", 2, "limit"),
        ("An index of 10 GB", "install https://example.com", 2, "limit"),
        ("Frontmatter of 10 MB", "validate long", 1, "frontmatter-limit"),
        ("Frontmatter 30,000 deep", "validate deep", 1, "nest"),
        ("Aliases that double 40 times", "validate laughs", 1, "frontmatter-limit"),
    ):
        costs = []
        for _ in range(lab.runs):
            shutil.rmtree(machine.cache, ignore_errors=True)
            costs.append(lab.measure(machine, f"skillpm {line}", codes=(code,), cap=500 * 10**6))
            require(sign in costs[-1].text, f"{what}: {costs[-1].text}")
        rows.append([what, median(costs).cell])
    table(["Input, under a 500 MB cap", "Refused in"], *rows)
