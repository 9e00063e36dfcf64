"""`import`: takes over another installer's skills, Claude Code's plugins and hand-made folders.

Start at `command.py`, which makes one request of `skills.py`, `plugins.py` and `handmade.py`. `ancestor.py` finds the
version that a skill's copy was made from.
"""
