"""What a team commits so that each teammate's agent installs the skills: a launcher, start hooks and workflows.

`files.py` gives them as entries, from the templates beside it. `start_hooks.py` has a row for each agent.
"""
