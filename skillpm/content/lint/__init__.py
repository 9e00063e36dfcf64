"""The checks of `validate` and `audit`.

Start at `rules.py`, the table of rules. `validate.py` checks the specification, and `audit.py` looks for hidden text.
"""
