"""What skillpm knows of each agent: where it keeps skills, which copies it loads, and what its settings say.

Start at `table.py`, which has a row for each agent. `placement.py` decides which folder gets which artifact, and
`view.py` works out what one agent loads. `usage.py` reads which skills were used, and `peers.py` the records of other
installers.
"""
