"""What is done with a copy, for each way in which pin, disk and receipt can stand to one another."""

from pathlib import Path

import pytest

from skillpm.installer.actions import Verb, decide, to_take
from skillpm.installer.copies import Copy, Found, Shape
from skillpm.model.package import Package, Pin
from skillpm.model.source import Revision, Selection, Source
from skillpm.project.receipts import Receipt

PINNED = Receipt({"SKILL.md": "1" * 64}, ())
OLDER = Receipt({"SKILL.md": "2" * 64}, ())
MINE = Receipt({"SKILL.md": "3" * 64}, ())
CHMODDED = Receipt(PINNED.digests, ("SKILL.md",))
[PIN] = Package("a", Pin(Source("local", "./a"), Selection(), Revision(), PINNED.hash)).artifacts


def copy(pin, files, receipt, shape=Shape.FOLDER, path="one/a"):
    return Copy(Path(path), pin, files and Found(files, shape), receipt, Path(path).name)


def verb(action):
    return action.verb.name.lower() + " and back up" * action.keep_backup


# fmt: off
TABLE = [
    # wanted, disk,  receipt, shape,              state,     sync,      with --force,          in a hook, if tracked
    (PIN,  None,     None,   Shape.FOLDER,       "missing", "install", "install",             "install"),
    (PIN,  None,     OLDER,  Shape.FOLDER,       "missing", "install", "install",             "install"),
    (PIN,  PINNED,   None,   Shape.FOLDER,       "ok",      "keep",    "keep",                "keep"),
    (PIN,  PINNED,   OLDER,  Shape.FOLDER,       "ok",      "keep",    "keep",                "keep"),
    (PIN,  OLDER,    OLDER,  Shape.FOLDER,       "stale",   "replace", "replace",             "spare"),
    (PIN,  CHMODDED, None,   Shape.FOLDER,       "stale",   "replace", "replace",             "spare"),
    (PIN,  CHMODDED, PINNED, Shape.FOLDER,       "edited",  "block",   "replace and back up", "spare"),
    (PIN,  MINE,     PINNED, Shape.FOLDER,       "edited",  "block",   "replace and back up", "spare"),
    (PIN,  MINE,     None,   Shape.FOLDER,       "foreign", "block",   "replace and back up", "spare"),
    (None, None,     OLDER,  Shape.FOLDER,       "missing", "forget",  "forget",              "forget"),
    (None, OLDER,    OLDER,  Shape.FOLDER,       "stale",   "remove",  "remove",              "forget"),
    (None, MINE,     OLDER,  Shape.FOLDER,       "edited",  "block",   "remove and back up",  "forget"),
    (PIN,  PINNED,   None,   Shape.CLONE,        "foreign", "block",   "replace and back up", "spare"),
    (PIN,  PINNED,   PINNED, Shape.CLONE,        "ok",      "keep",    "keep",                "keep"),
    (PIN,  OLDER,    OLDER,  Shape.CLONE,        "edited",  "block",   "replace and back up", "spare"),
    (None, OLDER,    OLDER,  Shape.CLONE,        "edited",  "block",   "remove and back up",  "forget"),
    (PIN,  PINNED,   None,   Shape.LINK,         "ok",      "keep",    "keep",                "keep"),
    (PIN,  OLDER,    OLDER,  Shape.LINK,         "foreign", "block",   "replace and back up", "spare"),
    (None, OLDER,    OLDER,  Shape.LINK,         "foreign", "forget",  "forget",              "forget"),
    (PIN,  PINNED,   None,   Shape.LINK_TO_COPY, "stale",   "replace", "replace",             "spare"),
    (PIN,  PINNED,   PINNED, Shape.EXPOSED,      "stale",   "replace", "replace",             "spare"),
    (PIN,  MINE,     None,   Shape.SOURCE,       "foreign", "block",   "block",               "spare"),
    (PIN,  MINE,     None,   Shape.OWN_SOURCE,   "stale",   "keep",    "keep",                "keep"),
    (None, OLDER,    OLDER,  Shape.SOURCE,       "foreign", "forget",  "forget",              "forget"),
]
# fmt: on


@pytest.mark.parametrize("row", TABLE)
def test_each_copy_has_one_state_and_one_action(row):
    subject = copy(*row[:4])
    actions = [decide(subject), decide(subject, force=True), decide(subject, spare=True)]
    assert (subject.state, *map(verb, actions)) == row[4:]


@pytest.mark.parametrize(("shape", "expected"), [(Shape.FOLDER, "replace"), (Shape.CLONE, "block")])
def test_recorded_edits_need_no_backup_but_a_git_folder_is_never_recorded(shape, expected):
    assert verb(decide(copy(PIN, MINE, PINNED, shape), adopt=True)) == expected


def test_a_skill_that_is_blocked_in_one_folder_is_displaced_in_no_other():
    edited, stale, missing = copy(PIN, MINE, OLDER), copy(PIN, OLDER, OLDER, path="two/a"), copy(PIN, None, None)
    other = copy(PIN, OLDER, OLDER, path="one/b")
    taken = to_take([decide(subject) for subject in (edited, stale, missing, other)], held=())
    assert [(action.copy, action.verb) for action in taken] == [
        (edited, Verb.BLOCK),
        (missing, Verb.INSTALL),
        (other, Verb.REPLACE),
    ]


def test_a_held_skill_gets_no_action():
    other = decide(copy(PIN, None, None, path="one/b"))
    assert to_take([decide(copy(PIN, None, None)), other], held={"a"}) == [other]
