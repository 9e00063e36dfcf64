"""Finds the skills that skillpm made of plugins' commands, for an agent that has no commands."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.installer.copies import CopyState
from skillpm.model.names import SKILL_FILE
from skillpm.project.entry_receipts import digest_of, parse_entry_receipts
from skillpm.project.layers import State
from skillpm.project.settings_file import open_settings, read_text
from skillpm.util import fs


class CommandSkill(NamedTuple):
    plugin: str
    state: CopyState


def command_skills(state: State) -> dict[Path, CommandSkill]:
    """Return each such skill by the real path of its folder."""
    skills = {}
    for slot, receipt in parse_entry_receipts(state.scope, state.entry_receipts_data).slots.items():
        if slot.file.name == SKILL_FILE and receipt.digests and receipt.owner in state.lock.packages:
            condition = CopyState.EDITED
            with suppress(OSError, ValueError):
                text = open_settings(slot, read_text(slot.file), ()).get(slot)
                if text is None:
                    condition = CopyState.MISSING
                elif digest_of(text) in receipt.digests:
                    condition = CopyState.OK
            skills[fs.real(slot.file.parent)] = CommandSkill(receipt.owner, condition)
    return skills
