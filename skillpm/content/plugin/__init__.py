"""Plugins: how they are described, which skills and other parts they have, and the copies that are made of them.

Start at `marketplace.py`, which finds the plugins in a source. `layout.py` finds the skills of one, and `cut.py` makes
its copies.
"""
