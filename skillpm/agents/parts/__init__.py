"""Translates a plugin's servers, subagents, commands and hooks for the agents that do not load it as Claude Code does.

Start with `translate.py`. Each agent's formats are one module, and `common.py` has what they share.
"""
