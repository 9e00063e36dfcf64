"""The comparison as an SVG bar chart, with a linear scale for each job."""

from tests.benchmarks.peers import JOBS

_STYLE = """text { font: 13px system-ui, sans-serif; fill: #1f2328 } .job { font-weight: 600 }
rect { fill: #9aa4b0 } .skillpm { fill: #0b6bcb } .page { fill: #fff }"""


def draw(results):
    parts, height = [], 44 + 18 * len(results)
    for index, job in enumerate(JOBS):
        longest = max(jobs[job].seconds for jobs in results.values() if jobs[job])
        left, top = 16 + 430 * (index % 2), 26 + height * (index // 2)
        parts.append(f'<text class="job" x="{left}" y="{top}">{job}</text>')
        for row, (name, jobs) in enumerate(results.items(), 1):
            y, cost = top + 4 + 18 * row, jobs[job]
            width = max(270 * cost.seconds / longest, 1) if cost else 0
            parts += [
                f'<text x="{left}" y="{y}">{name}</text>',
                f'<rect class="{name}" x="{left + 76}" y="{y - 11}" width="{width:.1f}" height="13"/>',
                f'<text x="{left + 82 + width:.1f}" y="{y}">{f"{cost.seconds:.2f} s" if cost else "failed"}</text>',
            ]
    size = f'width="870" height="{3 * height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img"><title>Seconds for each job</title>'
    return "\n".join([head, f"<style>{_STYLE}</style>", f'<rect class="page" {size}/>', *parts, "</svg>", ""])
