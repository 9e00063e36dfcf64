"""Decides which packages a scope gets, and at which pins. It writes nothing.

Start at `resolve.py`, which takes each layer through one worklist. `sets.py` and `dependencies.py` add requirements to
it, `pinning.py` hands each requirement to its kind of package (`skills.py`, `plugins.py`), and `patches.py` carries the
user's patches over to the new pins.
"""
