"""Everything that releases 0.1.0 and 0.2.0 offered is still offered. Additions pass, and any loss fails."""

import os
import re

import pytest

from skillpm import api
from tests.support import python_names, stored, tours
from tests.support.builders import skill

RELEASES = {release: stored.interface(release) for release in stored.DATA}


def across_releases(key):
    """Return each name that any release has under a key of its record."""
    return sorted({name for released in RELEASES.values() for name in released[key]})


def records(key, name):
    """Return what each release that has the name recorded of it."""
    return [released[key][name] for released in RELEASES.values() if name in released[key]]


def first_unknown_flag(me, words):
    """The parser stops at the first flag that it does not know, so nothing is run.

    That is `--zz-first` after a switch, and `--zz-second` after a flag that takes `--zz-first` as its value.
    """
    text = me(f"{words} --zz-first --zz-second", 2).text
    return re.search(r"No such option:? '?(-[\w-]+)", text)[1]


def lost(released, now):
    return sorted(set(released) - set(now))


# `index` alone only prints its help.
@pytest.mark.parametrize("command", [command for command in across_releases("commands") if command != "index"])
def test_a_command_keeps_its_flags(me, command):
    expected = {}
    for flags in records("commands", command):
        expected |= dict.fromkeys(flags["switches"], "--zz-first") | dict.fromkeys(flags["valued"], "--zz-second")
    assert {flag: first_unknown_flag(me, f"{command} {flag}") for flag in expected} == expected


@pytest.mark.parametrize("release", RELEASES)
def test_a_flag_keeps_its_choices(me, release):
    me.write(skill("pdf"))
    me("install ./skills/pdf")
    for command, flags in RELEASES[release]["commands"].items():
        subject = "./skills/pdf" if command in ("audit", "validate") else "pdf"
        for flag, choices in flags["choices"].items():
            for choice in choices:
                assert me(f"{command} {subject} {flag} {choice}", code=None).code == 0


@pytest.mark.parametrize("alias", across_releases("aliases"))
def test_an_alias_keeps_its_command(me, alias):
    [command] = set(records("aliases", alias))
    assert f"Usage: skillpm {command} " in me(f"{alias} --help").out


@pytest.mark.parametrize("flag", across_releases("ignored by install"))
def test_install_still_accepts_the_flags_of_npx_skills(me, flag):
    assert first_unknown_flag(me, f"install {flag}") == "--zz-first"


@pytest.mark.parametrize("tour", [*tours.TOURS, *tours.TOURS_02])
@pytest.mark.slow
def test_json_keeps_its_keys_kinds_and_exit_codes(me, server, tour):
    now = tours.answers(tour, me, server)
    losses = {}
    for line, released in [pair for answers in records("tours", tour.__name__) for pair in answers.items()]:
        answer = now[line]
        found = lost(released["kinds"], answer["kinds"]) + lost(released["keys"], answer["keys"])
        if answer["exit"] != released["exit"]:
            found.insert(0, f"exit {released['exit']}, now {answer['exit']} with {answer['kinds']}")
        if found:
            losses[line] = found
    assert losses == {}


def test_a_lack_of_rights_keeps_its_kind(me, monkeypatch):
    """No tour can provoke this one for root."""
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)
    me.write(skill("pdf"))
    [problem] = me("install ./skills/pdf --system -a claude-code --json", 2).json["problems"]
    assert problem["kind"] == "rights"


def test_python_keeps_its_names_parameters_and_members():
    promised = [fact for fact in across_releases("python") if not fact.endswith(" is required")]
    # The manual has a Report only as something that is returned.
    promised = [fact for fact in promised if not fact.startswith("Report(")]
    assert lost(promised, python_names.facts()) == []


def test_no_released_python_call_needs_another_argument():
    released_calls = {fact.partition("(")[0] for fact in across_releases("python") if "(" in fact}
    released_calls |= {fact.removesuffix(" is a method") for fact in across_releases("python")}
    required = [fact for fact in python_names.facts() if fact.endswith(" is required")]
    new = lost(required, across_releases("python"))
    assert [fact for fact in new if fact.partition("(")[0] in released_calls] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_python_report_has_the_keys_of_the_json_as_attributes(me, release):
    me.write(skill("pdf"))
    report = api.install("./skills/pdf", directory=me.project)
    keys = RELEASES[release]["tours"]["changing"]["sync"]["keys"]
    for prefix, thing in (("skills[].", report.skills[0]), ("skills[].after.", report.skills[0].after)):
        names = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
        assert lost(filter(str.isidentifier, names), dir(thing)) == []
    assert (report.scope, report.skills[0].action, report.exit_code()) == ("project", "added", 0)


def test_a_python_error_keeps_its_attributes(me):
    with pytest.raises(api.SkillpmError) as caught:
        api.install("./absent", directory=me.project)
    error = caught.value
    assert (error.kind, error.exit_code, error.details) == ("not-found", 2, ())
    assert error.message == str(error)
    assert isinstance(error.hint, str)
