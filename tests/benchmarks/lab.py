"""Scratch machines behind the simulated link, and whole commands measured on them."""

import itertools
import json
import os
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass

import trustme

from tests.benchmarks.link import Link, StreamingHandler
from tests.support.machine import Machine
from tests.support.server import Server, tls_context

# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import json, os, resource, signal, sys, time
report, cap, *command = sys.argv[1:]
if int(cap):
    resource.setrlimit(resource.RLIMIT_AS, (int(cap), int(cap)))
start = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0)
signal.signal(signal.SIGALRM, lambda *_: os.killpg(child, signal.SIGKILL))
signal.alarm(600)
_, status, usage = os.wait4(child, 0)
cpu = usage.ru_utime + usage.ru_stime
with open(report, "w") as file:
    json.dump([time.perf_counter() - start, cpu, usage.ru_maxrss * 1024, os.waitstatus_to_exitcode(status)], file)
"""


class Failed(Exception):
    pass


@dataclass
class Cost:
    seconds: float
    memory: int
    """Of the largest process."""
    received: int
    requests: int
    text: str = ""
    cpu: float = 0

    @property
    def cell(self):
        return f"{self.seconds:.2f} s, {self.memory / 1e6:.0f} MB"


class Lab:
    def __init__(self, root, runs):
        self.root, self.runs, self._numbers = root, runs, itertools.count()
        authority = trustme.CA()
        authority.cert_pem.write_to_path(root / "ca.pem")
        self.server = Server(root / "server", tls_context(authority), StreamingHandler)
        self.link = Link(self.server.port)

    def machine(self):
        machine = Machine(self.root / f"machine{next(self._numbers)}", self.link.port, self.root / "ca.pem")
        trusted = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"), machine.env["SSL_CERT_FILE"])
        machine.env |= trusted | {"DO_NOT_TRACK": "1", "HTTPS_PROXY": machine.env["https_proxy"]}
        machine.git("init", "-q")
        return machine

    def measure(self, machine, line, *, cwd=None, codes=(0,), cap=0):
        os.sync()
        self.server.reset()
        self.link.received, report = 0, self.root / "cost.json"
        done = subprocess.run(
            [sys.executable, "-IS", "-c", _METER, report, str(cap), *shlex.split(line)],
            cwd=cwd or machine.project,
            env=machine.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=True,
        )
        seconds, cpu, memory, status = json.loads(report.read_text())
        print(f"{seconds:7.2f} s  {line[:70]}", file=sys.stderr)
        if status not in codes:
            raise Failed(f"`{line[:200]}` exited {status}: {done.stdout[-600:]}")
        return Cost(seconds, memory, self.link.received, len(self.server.seen), done.stdout, cpu)

    def repeat(self, machine, line, times=1, **options):
        return median([self.measure(machine, line, **options) for _ in range(self.runs * times)])


def take_turns(runs, number):
    """Advance each generator a job at a time, so that a drift in the machine's speed hits all alike.

    The order is reversed in every other run, since the first to do a job warms the disk's cache for the rest.
    """
    order = runs[::-1] if number % 2 else runs
    for _ in itertools.zip_longest(*order):
        pass


def median(costs):
    return Cost(
        *(
            statistics.median(getattr(one, key) for one in costs)
            for key in ("seconds", "memory", "received", "requests")
        )
    )


def require(condition, message):
    if not condition:
        raise Failed(message)


def table(*rows):
    print("\n".join("| " + " | ".join(map(str, row)) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])))
    print(flush=True)
