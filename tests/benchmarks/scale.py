"""skillpm alone: many skills, large sources, input past the limits, and search."""

import gzip
import io
import random
import shutil
import tarfile
import zipfile

from tests.benchmarks.lab import median, require, table
from tests.support.builders import skill, skill_md, zip_of


def _skills(number):
    files = {}
    for index in range(number):
        more = {f"references/{part}.md": f"Part {part} of {index}.\n" * 100 for part in range(4)}
        files |= skill(f"skill-{index}", body=f"Step {index}.\n" * 300, files=more)
    return files


def _cell(cost):
    return f"{cost.seconds:.2f} s, {cost.memory / 1e6:.0f} MB"


def many(lab):
    """Five files a skill, for two agents. The largest source has 20,000 files."""
    columns = []
    for number in (40, 400, 4000):
        lab.server.repo(source := f"acme/skills-{number}", _skills(number)).git("repack", "-adq")
        lines = {
            "Install all": f"install {source} -s '*'",
            "Restore from the cache": "sync",
            "Sync, nothing to do": "sync",
            "Verify": "verify",
            "List": "list",
            "Update, nothing new": "update",
            "Remove one": "remove skill-1",
            "Install one, empty cache": f"install {source} -s skill-1",
        }
        costs = {job: [] for job in lines}
        for _ in range(lab.runs):
            machine = lab.machine()
            for job, line in lines.items():
                if job.startswith("Restore"):
                    machine.write(dict.fromkeys([".agents", ".claude", ".skillpm"]))
                if job.startswith("Install one"):
                    require(len(machine.installed()) == number - 1, "skills are missing")
                    shutil.rmtree(machine.root)
                    machine = lab.machine()
                costs[job].append(lab.measure(machine, f"skillpm {line}"))
        columns.append({job: median(found) for job, found in costs.items()})
    rows = [
        [job, *(_cell(one[job]) for one in columns), f"{columns[2][job].seconds / columns[1][job].seconds:.1f}"]
        for job in columns[0]
    ]
    table(["Job", "40 skills", "400", "4,000", "4,000 / 400"], *rows)


def downloads(lab):
    rows = []
    for megabytes in (1, 90):
        files = skill(name := f"big-{megabytes}", "", files={"data.bin": random.Random(0).randbytes(megabytes * 10**6)})
        lab.server.repo(f"acme/{name}", files)
        costs = []
        for source in (lab.server.put(f"https://example.com/{name}.zip", zip_of(files)), f"acme/{name}"):
            machine = lab.machine()
            machine.env["https_proxy"] = f"http://127.0.0.1:{lab.server.port}"  # only memory matters here
            costs.append(lab.measure(machine, f"skillpm install {source}"))
        rows.append([f"{megabytes} MB", *(f"{one.memory / 1e6:.0f} MB" for one in costs)])
    table(["Download", "Peak memory, ZIP", "Peak memory, git"], *rows)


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
            costs.append(lab.measure(machine, f"skillpm {line}", code=code, cap=500 * 10**6))
            require(sign in costs[-1].text, f"{what}: {costs[-1].text}")
        rows.append([what, _cell(median(costs))])
    table(["Input, under a 500 MB cap", "Refused in"], *rows)


def search(lab):
    machine, noise = lab.machine(), random.Random(0)
    start = lab.repeat(machine, "skillpm cache dir", 3).seconds
    words = ["".join(noise.choices("etaoinshrdlucmfw", k=noise.randint(4, 11))) for _ in range(30_000)]
    rows = []
    for label in ("The shipped index", "With 100,000 more entries"):
        first = lab.measure(machine, "skillpm search pdf forms")
        later = (lab.repeat(machine, f"skillpm search {query}", 3) for query in ("pdf forms", "tailwnd desing"))
        rows.append([label, *(f"{(one.seconds - start) * 1000:,.0f} ms" for one in (first, *later))])
        for number in range(100):
            lines = (
                f'{noise.choice(words)}-{index} = {{ path = "p", keywords = "{" ".join(noise.sample(words, 10))}" }}\n'
                for index in range(1000)
            )
            machine.write(
                {f"index/{number}.toml": f'source = "acme/r{number}"\nseen = 2026-01-31\n[skills]\n' + "".join(lines)}
            )
        machine.write({"skillpm.toml": 'indexes = ["./index"]\n'})
    table([f"Search, beyond a start of {start * 1000:.0f} ms", "First time", "After that", "With two typos"], *rows)
