"""Decides what may be installed: by the policies' rules, and by the user's consent.

`check.py` has the checks that no answer can waive, going by `rules.py` and `denylist.py`. `consent.py` is the one gate
for whatever needs a yes, and `trust.py` remembers which sources and folders have had one.
"""
