"""Finds out whether installed skills will work: what they refer to, what they need, and how to fix what is missing.

Start at `diagnosis.py`. `references.py` checks one skill against its `Surroundings` and its source (`upstream.py`).
"""
