"""What a search adds to start-up."""

import random

from tests.benchmarks.lab import table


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
                f'{noise.choice(words)}-{index} = {{ path = "p", summary = "{" ".join(noise.sample(words, 10))}" }}\n'
                for index in range(1000)
            )
            machine.write(
                {f"index/{number}.toml": f'source = "acme/r{number}"\nseen = 2026-01-31\n[skills]\n' + "".join(lines)}
            )
        machine.write({"skillpm.toml": 'indexes = ["./index"]\n'})
    table([f"Search, beyond a start of {start * 1000:.0f} ms", "First time", "After that", "With two typos"], *rows)
