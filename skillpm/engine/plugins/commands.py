"""The words of a command that installs plugins, for hints."""

from collections.abc import Mapping

from skillpm.engine.session import Job
from skillpm.engine.upstream import source_as_typed
from skillpm.scope.pin import Pin
from skillpm.scope.scope import Scope
from skillpm.source import Spec


def marketplace_words(scope: Scope, spec: Spec) -> list[str]:
    source, select = spec
    if select.ref_and_path:
        return [source.page(select.ref_and_path)]
    address = source_as_typed(scope, source)
    if select.path not in (None, ".") and (source.github or not source.has_refs):
        address += f"/{select.path}"
    if select.version:
        return [address, "--version", select.version]
    return [address, "--ref", select.ref] if select.ref else [address]


def install_words(job: Job, pins: Mapping[str, Pin]) -> list[str]:
    """For plugins of one marketplace, with all that this command has added to the manifest for them."""
    name, first = next(iter(pins.items()))
    assert first.plugin
    words = marketplace_words(job.scope, first.plugin.marketplace)
    words += ["--plugin", *(pin.select.skill or other for other, pin in pins.items())]
    if first.select.skill:
        words += ["--as", name]
    before = job.state.manifest
    agents = [id for id in job.manifest.agents or () if id not in (before.agents or ())]
    if agents:
        words += ["-a", *agents]
    if first.agents and name not in before.skills:
        words += ["--only", *first.agents]
    if first.plugin.options.skills_only:
        words.append("--skills-only")
    if not first.deps:
        words.append("--no-deps")
    for other, pin in pins.items():
        had = before.skills[other].plugin if other in before.skills else None
        for pattern in pin.options.exclude if pin.options else ():
            if had is None or pattern not in had.exclude:
                words += ["--exclude", f"{other}:{pattern}"]
    return [*words, "--yes"] if job.run.yes else words
