"""`import`: takes over the skills that another installer put here, or the plugins that Claude Code has installed.

Start at `skills.py` or `plugins.py`. `origin.py` finds the version that a skill's copy was made from.
"""
